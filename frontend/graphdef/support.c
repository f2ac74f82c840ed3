#include "frontend/graphdef/support.h"

#include <string.h>

#include "frontend/graphdef/ops.h"

// Names, each listed once after a heading.
typedef struct name_list {
    const char *heading;
    ir_map seen;
    ir_text text;
} name_list;

typedef struct survey {
    ir_context *context;
    name_list ops;
    name_list dtypes;
    const Pb__Node *first;
} survey;

static void note(survey *found, name_list *list, const char *name, const Pb__Node *node) {
    if (ir_map_get(&list->seen, name, strlen(name)) == NULL) {
        ir_write(&list->text, "%s%s", list->seen.count == 0 ? list->heading : ", ", name);
        ir_map_put(found->context, &list->seen, name, strlen(name), node);
    }
    found->first = found->first == NULL ? node : found->first;
}

static void note_dtypes(survey *found, const Pb__Node *node, bool takes_lists) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Pb__Value *value = node->attribute[i]->value;
        if (value == NULL || !value->has_type || node->attribute[i]->key[0] == '_') {
            continue;
        }
        const char *missing = graphdef_missing_dtype(found->context, value->type);
        bool is_list = takes_lists && value->type == GRAPHDEF_VARIANT &&
                       (strcmp(node->attribute[i]->key, "T") == 0 ||
                        strcmp(node->attribute[i]->key, "element_dtype") == 0);
        if (missing != NULL && !is_list) {
            note(found, &found->dtypes, missing, node);
        }
    }
}

static bool has_variables(const survey *found) {
    static const char *const ops[] = {"VarHandleOp", "ReadVariableOp", "ResourceGather", "Variable",
                                      "VariableV2"};
    for (size_t i = 0; i < IR_COUNT(ops); i++) {
        if (ir_map_get(&found->ops.seen, ops[i], strlen(ops[i])) != NULL) {
            return true;
        }
    }
    return false;
}

static void survey_plan(survey *found, const graphdef_plan *plan) {
    for (size_t i = 0; i < plan->entries.count; i++) {
        const graphdef_entry *entry = plan->entries.items[i];
        bool is_built = entry->state == ENTRY_LISTED;
        const graphdef_op *op = is_built ? graphdef_find_op(entry->proto->op) : NULL;
        if (is_built && op == NULL) {
            note(found, &found->ops, entry->proto->op, entry->proto);
        }
        if (is_built ||
            (graphdef_declares_input(entry) && entry->cuts != NULL && entry->cuts->is_needed)) {
            note_dtypes(found, entry->proto, op != NULL && op->value_adapter != NULL);
        }
    }
}

void graphdef_check_support(const graphdef_plan *plan) {
    ir_context *context = plan->context;
    survey found = {.context = context,
                    .ops = {"unsupported ops: ", .text = {context}},
                    .dtypes = {"unsupported dtypes: ", .text = {context}}};
    survey_plan(&found, plan);
    for (size_t i = 0; i < plan->library->bodies.count; i++) {
        survey_plan(&found, plan->library->bodies.items[i]);
    }
    if (found.first != NULL) {
        bool has_both = found.ops.seen.count > 0 && found.dtypes.seen.count > 0;
        graphdef_blame(context, found.first);
        ir_fail(context, WF_UNIMPLEMENTED, "%s%s%s%s",
                has_variables(&found) ? "the graph has variables: freeze it with export_graph.py; "
                                      : "",
                ir_text_string(&found.ops.text), has_both ? "; " : "",
                ir_text_string(&found.dtypes.text));
    }
}
