#include "frontend/graphdef/assertions.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

static void write_words(ir_text *message, const char *words, size_t length) {
    // An error has no room for more.
    int shown = (int)(length < sizeof(wf_error) ? length : sizeof(wf_error));
    if (shown > 0) {
        ir_write(message, "%s%.*s", ir_text_string(message)[0] == '\0' ? "" : " ", shown, words);
    }
}

// The constant strings among the data, with "..." in place of each other tensor.
static const char *read_message(const graphdef_node *node) {
    ir_text message = {node->context};
    for (size_t i = 1; i < node->values.count; i++) {
        const wf_tensor *data = node->values.items[i].tensor;
        size_t count = 0;
        const byte_span *strings = data == NULL ? NULL : known_strings(data->node, &count);
        if (strings == NULL) {
            write_words(&message, "...", strlen("..."));
        }
        for (size_t j = 0; strings != NULL && j < count; j++) {
            write_words(&message, strings[j].data, strings[j].length);
        }
    }
    return ir_text_string(&message);
}

void graphdef_assert(const graphdef_node *node, wf_tensor *condition, const char *message) {
    // This defines the condition's size now, so that a run checks it before the nodes that follow.
    wf_assert(condition, message, condition);
    IR_PUSH(node->context, &node->entry->assertions,
            (graphdef_assertion){condition, message, node->context->origin});
}

graphdef_values import_assertion(graphdef_node *node) {
    if (node->values.count == 0) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has no condition");
    }
    // These describe the data, of which only the strings are shown.
    attribute_find(node, "T");
    attribute_find(node, "summarize");
    wf_tensor *condition = operand_of_rank(node, 0, 0, "the condition");
    ir_origin *origin = graphdef_blame(node->context, node->proto);
    origin->operands = describe_operands(node->graph, WF_LIST(condition));
    wf_tensor *is_skipped = node->plan->is_skipped;
    if (is_skipped != NULL && is_skipped->node != condition->node) {
        condition = wf_logical_or(condition, is_skipped);
    }
    graphdef_assert(node, condition, read_message(node));
    return (graphdef_values){0};
}

static int compare_sequences(const void *left, const void *right) {
    size_t a = (*(const graphdef_entry *const *)left)->sequence;
    size_t b = (*(const graphdef_entry *const *)right)->sequence;
    return (a > b) - (a < b);
}

graphdef_assertions graphdef_assertions_behind(const graphdef_plan *plan, const char *name) {
    ir_context *context = plan->context;
    IR_ARRAY(const graphdef_entry *) found = {0};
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
        IR_PUSH(context, &found, entry);
        for (size_t i = 0; i < entry->proto->n_input; i++) {
            IR_PUSH(context, &pending, entry->proto->input[i]);
        }
    }
    if (found.count > 1) {
        qsort((void *)found.items, found.count, sizeof(*found.items), compare_sequences);
    }
    graphdef_assertions assertions = {0};
    for (size_t i = 0; i < found.count; i++) {
        for (size_t j = 0; j < found.items[i]->assertions.count; j++) {
            IR_PUSH(context, &assertions, found.items[i]->assertions.items[j]);
        }
    }
    return assertions;
}

wf_tensor *graphdef_true(wf_graph *graph) {
    return tensor_new(graph, ir_scalar(graph->ir, WF_BOOL, true));
}

wf_tensor *graphdef_guard(graphdef_assertions assertions, wf_tensor *tensor) {
    ir_context *context = context_of(tensor);
    const ir_origin *origin = context->origin;
    for (size_t i = 0; i < assertions.count; i++) {
        context->origin = assertions.items[i].origin;
        tensor = wf_assert(assertions.items[i].condition, assertions.items[i].message, tensor);
    }
    context->origin = origin;
    return tensor;
}
