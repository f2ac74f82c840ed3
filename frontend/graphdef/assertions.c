#include "frontend/graphdef/assertions.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

typedef struct graphdef_assertion {
    wf_tensor *condition;
    const char *message;
    const ir_origin *origin;
    size_t sequence; // it rises in the order of building
} graphdef_assertion;

// The value of a string constant, or NULL for any other node.
static const Pb__Tensor *string_constant(const Pb__Node *proto) {
    const Pb__Tensor *tensor = NULL;
    for (size_t i = 0; i < proto->n_attribute && strcmp(proto->op, "Const") == 0; i++) {
        const Pb__Attribute *attribute = proto->attribute[i];
        if (strcmp(attribute->key, "value") == 0 && attribute->value != NULL) {
            tensor = attribute->value->tensor;
        }
    }
    return tensor != NULL && tensor->type == GRAPHDEF_STRING ? tensor : NULL;
}

bool graphdef_is_message(const graphdef_entry *entry) {
    return !entry->is_operand && string_constant(entry->proto) != NULL;
}

static void write_words(ir_text *message, const char *words, size_t length) {
    // An error has no room for more.
    int shown = (int)(length < sizeof(wf_error) ? length : sizeof(wf_error));
    if (shown > 0) {
        ir_write(message, "%s%.*s", ir_text_string(message)[0] == '\0' ? "" : " ", shown, words);
    }
}

// The strings among the data, with "..." in place of each other tensor.
static const char *read_message(const graphdef_plan *plan, const Pb__Node *proto) {
    ir_text message = {plan->context};
    for (size_t i = 1; i < proto->n_input; i++) {
        graphdef_reference data = graphdef_resolve(plan, proto->input[i]);
        const Pb__Tensor *text = string_constant(data.entry->proto);
        if (!data.is_control && text == NULL) {
            write_words(&message, "...", strlen("..."));
        }
        for (size_t j = 0; !data.is_control && text != NULL && j < text->n_strings; j++) {
            write_words(&message, (const char *)text->strings[j].data, text->strings[j].len);
        }
    }
    return ir_text_string(&message);
}

void graphdef_import_assertion(const graphdef_plan *plan, graphdef_entry *entry,
                               graphdef_node *node) {
    if (node->operands.count == 0) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has no condition");
    }
    // These describe the data, of which only the strings are shown.
    attribute_find(node, "T");
    attribute_find(node, "summarize");
    graphdef_assertion *assertion = IR_NEW(plan->context, graphdef_assertion);
    *assertion = (graphdef_assertion){operand_of_rank(node, 0, 0, "the condition"),
                                      read_message(plan, entry->proto), node->context->origin,
                                      entry->sequence};
    // This defines the condition's size now, so that a run checks it before the nodes that follow.
    wf_assert(assertion->condition, assertion->message, assertion->condition);
    entry->assertion = assertion;
}

static int compare_sequences(const void *left, const void *right) {
    size_t a = ((const graphdef_assertion *)left)->sequence;
    size_t b = ((const graphdef_assertion *)right)->sequence;
    return (a > b) - (a < b);
}

wf_tensor *graphdef_guard(const graphdef_plan *plan, const char *name, wf_tensor *tensor) {
    ir_context *context = plan->context;
    IR_ARRAY(graphdef_assertion) found = {0};
    IR_ARRAY(const char *) pending = {0};
    ir_map seen = {0};
    IR_PUSH(context, &pending, name);
    while (pending.count > 0) {
        graphdef_reference at = graphdef_resolve(plan, pending.items[--pending.count]);
        const graphdef_entry *entry = at.entry;
        if (at.cut != NULL || !entry->is_guarded ||
            ir_map_get(&seen, &entry->sequence, sizeof(entry->sequence)) != NULL) {
            continue;
        }
        ir_map_put(context, &seen, &entry->sequence, sizeof(entry->sequence), entry);
        if (entry->assertion != NULL) {
            IR_PUSH(context, &found, *entry->assertion);
        }
        for (size_t i = 0; i < entry->proto->n_input; i++) {
            IR_PUSH(context, &pending, entry->proto->input[i]);
        }
    }
    if (found.count > 1) {
        qsort(found.items, found.count, sizeof(*found.items), compare_sequences);
    }
    for (size_t i = 0; i < found.count; i++) {
        context->origin = found.items[i].origin;
        tensor = wf_assert(found.items[i].condition, found.items[i].message, tensor);
    }
    context->origin = NULL;
    return tensor;
}
