#include "frontend/inspect/plan_words.h"

#include <stdlib.h>

#include "ir/build.h"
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

static bool is_made_by_copies(const ir_node *node) {
    return node->op == IR_CONCAT || node->op == IR_PACK;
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
    if (steps.count == 0 || (!store->computes && is_made_by_copies(whole))) {
        IR_PUSH(reader->context, &steps, whole);
    }
    return steps;
}

static const char *step_words(ir_context *context, const fusion_store *store, const ir_node *step) {
    if (step == store->whole && !store->computes && !is_made_by_copies(step)) {
        return "copy";
    }
    if (is_outer_product(step) || (step->op == IR_REDUCE && is_outer_product(step->operands[0]))) {
        return "dot";
    }
    if (ir_op_has(step->op, IR_HAS_COMBINER)) {
        return ir_format(context, "%s %s", ir_ops[step->op].name,
                         ir_combiners[step->combiner].name);
    }
    return step->op == IR_CALL ? ir_format(context, "call %s", ir_routines[step->routine].name)
                               : ir_ops[step->op].name;
}

part_list parts_of(const plan_reader *reader, const fusion_stage *stage) {
    ir_context *context = reader->context;
    part_list parts = {0};
    ir_map known = {0};
    for (size_t i = 0; i < stage->stores.count; i++) {
        node_list steps = steps_of(reader, stage->stores.items[i]);
        for (size_t j = 0; j < steps.count; j++) {
            const void *operation = operation_of(steps.items[j]);
            operation_part *part = ir_map_get(&known, (const void *)&operation, sizeof(operation));
            if (part == NULL) {
                part =
                    ir_copy(context, &(operation_part){steps.items[j], {context}}, sizeof(*part));
                ir_map_put(context, &known, (const void *)&operation, sizeof(operation), part);
                IR_PUSH(context, &parts, part);
            }
            add_word(&part->primitives,
                     step_words(context, stage->stores.items[i], steps.items[j]));
        }
    }
    return parts;
}

ir_shape shape_for_user(const plan_reader *reader, const ir_node *node) {
    return reader->drops_axis[node->id] ? ir_shape_remove(&node->shape, node->axis) : node->shape;
}

const char *value_type_words(const plan_reader *reader, const ir_node *node) {
    ir_shape shape = shape_for_user(reader, node);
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
