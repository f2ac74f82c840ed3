#include "frontend/inspect/plan_words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/build.h"
#include "ir/print.h"
#include "passes/expand_dots.h"

static bool is_plain_reduction(const ir_node *node) {
    return node->op == IR_REDUCE && node->size_count == 0;
}

plan_reader *read_plan(ir_context *context, const fusion_plan *plan) {
    const ir_graph *graph = plan->graph;
    plan_reader *reader = IR_NEW(context, plan_reader);
    *reader =
        (plan_reader){context, plan, .drops_axis = IR_NEW_ARRAY(context, bool, graph->nodes.count)};
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        const void *operation = operation_of(node);
        if (!fusion_is_view(node)) {
            ir_map_put(context, &reader->working, (const void *)&operation, sizeof(operation),
                       node);
        }
        reader->drops_axis[id] = is_plain_reduction(node) && is_outer_product(node->operands[0]);
        if (node->op == IR_RESHAPE && is_plain_reduction(node->operands[0])) {
            const ir_node *reduction = node->operands[0];
            ir_shape dropped = ir_shape_remove(&reduction->shape, reduction->axis);
            reader->drops_axis[reduction->id] |= ir_shape_equal(&node->shape, &dropped);
        }
    }
    return reader;
}

bool is_hidden(const plan_reader *reader, const ir_node *node) {
    const void *operation = operation_of(node);
    return fusion_is_view(node) &&
           (node->origin == NULL ||
            ir_map_get(&reader->working, (const void *)&operation, sizeof(operation)) != NULL);
}

const ir_node *past_hidden(const plan_reader *reader, const ir_node *node) {
    while (reader->plan->home_of[node->id] == NULL && is_hidden(reader, node)) {
        node = node->operands[0];
    }
    return node;
}

static int compare_ids(const void *first, const void *second) {
    size_t a = (*(const ir_node *const *)first)->id;
    size_t b = (*(const ir_node *const *)second)->id;
    return (a > b) - (a < b);
}

node_list steps_of(const plan_reader *reader, const fusion_store *store) {
    node_list steps = {0};
    for (size_t i = 0; i < store->computed.count; i++) {
        const ir_node *node = store->computed.items[i];
        if (!is_hidden(reader, node) || (store->computes && node == store->value)) {
            IR_PUSH(reader->context, &steps, node);
        }
    }
    if (steps.count > 1) {
        qsort((void *)steps.items, steps.count, sizeof(*steps.items), compare_ids);
    }
    const ir_node *whole = store->body != NULL ? store->body->loop : store->whole;
    if (steps.count == 0 ||
        (!store->computes && (whole->op == IR_CONCAT || whole->op == IR_PACK))) {
        IR_PUSH(reader->context, &steps, whole);
    }
    return steps;
}

void list_operations(const plan_reader *reader, const fusion_stage *stage, word_list *list,
                     ir_map *seen) {
    for (size_t i = 0; i < stage->stores.count; i++) {
        node_list steps = steps_of(reader, stage->stores.items[i]);
        for (size_t j = 0; j < steps.count; j++) {
            const void *operation = operation_of(steps.items[j]);
            if (ir_map_get(seen, (const void *)&operation, sizeof(operation)) == NULL) {
                ir_map_put(reader->context, seen, (const void *)&operation, sizeof(operation),
                           stage);
                add_word(list, operation_words(reader->context, steps.items[j]));
            }
        }
    }
}

const char *value_type_words(const plan_reader *reader, const ir_node *node) {
    ir_shape shape =
        reader->drops_axis[node->id] ? ir_shape_remove(&node->shape, node->axis) : node->shape;
    return type_words(reader->context, node->dtype, &shape);
}

const char *home_words(const plan_reader *reader, const fusion_home *home) {
    const ir_graph *graph = reader->plan->graph;
    switch (home->place) {
    case FUSION_INPUT:
        return input_words(reader->context, graph->inputs.items[home->port]);
    case FUSION_OUTPUT:
        return named(reader->context, "output", graph->outputs.items[home->port].name);
    default:
        return fusion_home_name(home);
    }
}

bool is_literal(const fusion_home *home) {
    return home->place == FUSION_CONSTANT && ir_fixed_count(home->node) == 1;
}

// The operation that reads the home, and the one that it is fused into, if that is another.
static const char *user_words(const plan_reader *reader, const fusion_store *user,
                              const fusion_home *home) {
    ir_context *context = reader->context;
    node_list steps = steps_of(reader, user);
    const ir_node *last = steps.items[steps.count - 1];
    for (size_t i = 0; home != NULL && i < steps.count; i++) {
        const ir_node *step = steps.items[i];
        for (size_t j = 0; j < step->operand_count && !fusion_is_view(step); j++) {
            const ir_node *source = step->operands[j];
            while (reader->plan->home_of[source->id] == NULL && fusion_is_view(source)) {
                source = source->operands[0];
            }
            if (reader->plan->home_of[source->id] == home &&
                operation_of(step) != operation_of(last)) {
                return ir_format(context, "%s (fused into %s)", operation_words(context, step),
                                 operation_words(context, last));
            }
        }
    }
    return operation_words(context, last);
}

static const char *figure_words(ir_context *context, double figure) {
    int64_t tenths = llround(fmin(figure, 100) * 10);
    return tenths >= 100 || tenths % 10 == 0
               ? ir_format(context, "%.0f", figure)
               : ir_format(context, "%" PRId64 ".%" PRId64, tenths / 10, tenths % 10);
}

void list_symbols(word_list *list, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (!ir_symbol_is_computed(size->leaves[i])) {
            add_word(list, ir_spell_size(list->context, size->leaves[i]->size));
        }
    }
}

static void list_shape_symbols(word_list *list, const ir_node *node) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        list_symbols(list, node->shape.sizes[axis]);
    }
}

// Those that the decision had to guess at.
static const char *symbol_words(const plan_reader *reader, const fusion_cause *cause) {
    word_list symbols = {reader->context};
    if (cause->condition != NULL) {
        list_symbols(&symbols, cause->condition->left);
        list_symbols(&symbols, cause->condition->right);
    }
    if (cause->user != NULL) {
        list_shape_symbols(&symbols, cause->user->value);
        for (size_t i = 0; i < cause->user->reads.count; i++) {
            list_shape_symbols(&symbols, cause->user->reads.items[i].home->node);
        }
    }
    return join_words(&symbols, false);
}

static const char *field_words(const plan_reader *reader, const fusion_cause *cause,
                               const fusion_home *subject, const char *field) {
    if (strcmp(field, "user") == 0) {
        return user_words(reader, cause->user, cause->home != NULL ? cause->home : subject);
    }
    if (strcmp(field, "size") == 0) {
        return ir_spell_size(reader->context, cause->size);
    }
    if (strcmp(field, "figure") == 0) {
        return figure_words(reader->context, cause->figure);
    }
    return strcmp(field, "symbols") == 0 ? symbol_words(reader, cause)
                                         : explain(reader, cause->earlier, NULL);
}

static const char *fill_in(const plan_reader *reader, const fusion_cause *cause,
                           const fusion_home *subject, const char *pattern) {
    ir_text text = {reader->context};
    for (const char *open = strchr(pattern, '{'); open != NULL; open = strchr(pattern, '{')) {
        const char *close = strchr(open, '}');
        const char *field = ir_format(reader->context, "%.*s", (int)(close - open - 1), open + 1);
        ir_write(&text, "%.*s%s", (int)(open - pattern), pattern,
                 field_words(reader, cause, subject, field));
        pattern = close + 1;
    }
    ir_write(&text, "%s", pattern);
    return ir_text_string(&text);
}

const char *explain(const plan_reader *reader, const fusion_cause *cause,
                    const fusion_home *subject) {
    const char *clause = fill_in(reader, cause, subject, fusion_reasons[cause->reason].explanation);
    if (cause->home == NULL || cause->home == subject) {
        return clause;
    }
    return ir_format(reader->context, "%s must be complete, since %s",
                     home_words(reader, cause->home), clause);
}

const char *advise(const plan_reader *reader, const fusion_cause *cause) {
    const char *advice = fusion_reasons[cause->reason].advice;
    bool applies = advice != NULL && symbol_words(reader, cause)[0] != '\0';
    return applies ? fill_in(reader, cause, NULL, advice) : NULL;
}
