#include "frontend/graphdef/support.h"

#include <string.h>

#include "frontend/graphdef/ops.h"

typedef struct search {
    ir_context *context;
    graphdef_lack_visitor *visit;
    void *argument;
} search;

static void search_dtypes(const search *job, const Pb__Node *node, bool takes_lists) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Pb__Value *value = node->attribute[i]->value;
        if (value == NULL || !value->has_type || node->attribute[i]->key[0] == '_') {
            continue;
        }
        const char *missing = graphdef_missing_dtype(job->context, value->type);
        bool is_list = takes_lists && value->type == GRAPHDEF_VARIANT &&
                       (strcmp(node->attribute[i]->key, "T") == 0 ||
                        strcmp(node->attribute[i]->key, "element_dtype") == 0);
        if (missing != NULL && !is_list) {
            job->visit(job->argument, GRAPHDEF_LACKS_DTYPE, missing, node);
        }
    }
}

static void search_plan(const search *job, const graphdef_plan *plan) {
    for (size_t i = 0; i < plan->entries.count; i++) {
        const graphdef_entry *entry = plan->entries.items[i];
        bool is_built = entry->state == ENTRY_LISTED;
        const graphdef_op *op = is_built ? graphdef_find_op(entry->proto->op) : NULL;
        if (is_built && op == NULL) {
            job->visit(job->argument, GRAPHDEF_LACKS_OP, entry->proto->op, entry->proto);
        }
        if (is_built ||
            (graphdef_declares_input(entry) && entry->cuts != NULL && entry->cuts->is_needed)) {
            search_dtypes(job, entry->proto, op != NULL && op->value_adapter != NULL);
        }
    }
}

void graphdef_visit_missing(const graphdef_plan *plan, graphdef_lack_visitor *visit,
                            void *argument) {
    search job = {plan->context, visit, argument};
    search_plan(&job, plan);
    for (size_t i = 0; i < plan->library->bodies.count; i++) {
        search_plan(&job, plan->library->bodies.items[i]);
    }
}

bool graphdef_declares_variable(const char *op) {
    return strcmp(op, "VarHandleOp") == 0 || strcmp(op, "Variable") == 0 ||
           strcmp(op, "VariableV2") == 0;
}

// Names, each listed once after a heading.
typedef struct name_list {
    const char *heading;
    ir_map seen;
    ir_text text;
} name_list;

typedef struct findings {
    name_list ops;
    name_list dtypes;
    bool has_variables;
    const Pb__Node *first;
} findings;

static void note(void *argument, graphdef_lack lack, const char *name, const Pb__Node *node) {
    findings *found = argument;
    name_list *list = lack == GRAPHDEF_LACKS_OP ? &found->ops : &found->dtypes;
    if (ir_map_get(&list->seen, name, strlen(name)) == NULL) {
        ir_write(&list->text, "%s%s", list->seen.count == 0 ? list->heading : ", ", name);
        ir_map_put(list->text.context, &list->seen, name, strlen(name), node);
    }
    found->has_variables |= graphdef_declares_variable(name) ||
                            strcmp(name, "ReadVariableOp") == 0 ||
                            strcmp(name, "ResourceGather") == 0;
    found->first = found->first == NULL ? node : found->first;
}

void graphdef_check_support(const graphdef_plan *plan) {
    ir_context *context = plan->context;
    findings found = {.ops = {"unsupported ops: ", .text = {context}},
                      .dtypes = {"unsupported dtypes: ", .text = {context}}};
    graphdef_visit_missing(plan, note, &found);
    if (found.first != NULL) {
        bool has_both = found.ops.seen.count > 0 && found.dtypes.seen.count > 0;
        graphdef_blame(context, found.first);
        ir_fail(context, WF_UNIMPLEMENTED, "%s%s%s%s",
                found.has_variables ? "the graph has variables: freeze it with export_graph.py; "
                                    : "",
                ir_text_string(&found.ops.text), has_both ? "; " : "",
                ir_text_string(&found.dtypes.text));
    }
}
