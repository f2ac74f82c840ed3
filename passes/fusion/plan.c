#include "passes/fusion/plan.h"

#include "ir/loop.h"

const char *fusion_home_name(const fusion_home *home) {
    ir_context *context = home->node->graph->context;
    switch (home->place) {
    case FUSION_INPUT:
        return ir_format(context, "input%zu", home->port);
    case FUSION_OUTPUT:
        return ir_format(context, "output%zu", home->port);
    case FUSION_CONSTANT:
        return ir_format(context, "constant%zu", home->node->id);
    default:
        return ir_format(context, "t%zu", home->node->id);
    }
}

fusion_fold fusion_fold_of(const ir_node *node, const ir_shape *index, int depth,
                           ir_map *variables) {
    ir_context *context = node->graph->context;
    const ir_size *whole = node->operands[node->op == IR_SCATTER ? 1 : 0]->shape.sizes[node->axis];
    bool is_blocked = node->op == IR_REDUCE && node->size_count > 0;
    const ir_size *extent = is_blocked ? node->sizes[0] : whole;
    size_t key[] = {extent->id, (size_t)depth, node->op};
    const ir_size *variable = ir_map_get(variables, key, sizeof(key));
    if (variable == NULL) {
        variable = ir_size_variable(ir_format(context, "r%zu", variables->count), extent);
        ir_map_put(context, variables, key, sizeof(key), variable);
    }
    loop_range range = {ir_size_constant(context, 0), whole, 1};
    if (is_blocked) {
        range = loop_range_tile(range, index->sizes[node->axis], extent);
    }
    const ir_size *length = ir_size_subtract(range.end, range.start);
    const ir_size *position =
        ir_size_is(length, 1) ? range.start : ir_size_add(range.start, variable);
    return (fusion_fold){variable, length, ir_shape_replace(index, node->axis, position)};
}

const ir_size *fusion_usual_length(const ir_node *segment) {
    // Two symbolic sizes have one estimate, but segments usually hold several elements.
    const int64_t least = 8;
    ir_context *context = segment->graph->context;
    const ir_size *count =
        ir_size_maximum(segment->shape.sizes[segment->axis], ir_size_constant(context, 1));
    return ir_size_maximum(
        ir_size_floor_divide(segment->operands[0]->shape.sizes[segment->axis], count),
        ir_size_constant(context, least));
}

bool fusion_is_call(const fusion_store *store) {
    return store->value->op == IR_CALL && store->computes;
}

bool fusion_is_whole_call(const fusion_store *store) {
    return fusion_is_call(store) && !ir_routine_runs_in_tiles(store->value->routine);
}

const ir_node *without_reshapes(const ir_node *node) {
    while (node->op == IR_RESHAPE) {
        node = node->operands[0];
    }
    return node;
}

const ir_size *fusion_write_position(const fusion_store *store, const ir_shape *index) {
    const ir_node *whole = store->write.home->node;
    ir_context *context = whole->graph->context;
    return ir_size_add(ir_shape_flatten(context, &whole->shape, &store->offset),
                       ir_shape_flatten(context, &whole->shape, index));
}

static void print_store(ir_text *text, const fusion_store *store) {
    static const char *const places[] = {
        [FUSION_OUTPUT] = "memory",
        [FUSION_MEMORY] = "memory",
        [FUSION_SCRATCH] = "scratch",
        [FUSION_REGISTERS] = "registers",
    };
    const fusion_home *home = store->write.home;
    const ir_node *value = store->value;
    ir_write(text, "    %s %s in %s = %s(", fusion_home_name(home),
             ir_type_text(text->context, home->node->dtype, &home->node->shape),
             places[home->place], ir_ops[value->op].name);
    for (size_t i = 0; i < store->reads.count; i++) {
        ir_write(text, "%s%s", i == 0 ? "" : ", ", fusion_home_name(store->reads.items[i].home));
    }
    ir_write(text, "): %s\n", home->reason);
}

void fusion_print(ir_text *text, const fusion_plan *plan) {
    for (size_t k = 0; k < plan->kernels.count; k++) {
        const fusion_kernel *kernel = plan->kernels.items[k];
        ir_write(text, "kernel%zu: %s rows\n", kernel->id, ir_size_text(kernel->rows));
        for (size_t s = 0; s < kernel->stages.count; s++) {
            const fusion_stage *stage = kernel->stages.items[s];
            ir_write(text, "  stage %zu over %s\n", s,
                     ir_shape_text(text->context, &stage->stores.items[0]->domain));
            for (size_t i = 0; i < stage->stores.count; i++) {
                print_store(text, stage->stores.items[i]);
            }
        }
    }
}
