// Gives values the leading axes of maps that they don't vary with.
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/lifting/lifter.h"

batch batch_of(const lifter *state, const ir_node *old) {
    return (batch){ir_rewritten(state->rewriter, old), state->nodes[old->id].maps};
}

map_set maps_of_operands(const lifter *state, const ir_node *old) {
    map_set maps = 0;
    for (size_t i = 0; i < old->operand_count; i++) {
        maps |= state->nodes[old->operands[i]->id].maps;
    }
    return maps;
}

ir_shape batched_shape(const ir_shape *shape, const ir_scope *scope, map_set maps) {
    ir_shape result = *shape;
    for (; scope != NULL; scope = scope->outer) {
        if ((maps & map_at(scope)) != 0) {
            result = ir_shape_insert(&result, 0, ir_loop_limit(scope->loop));
        }
    }
    return result;
}

// The shape of x with an axis for each of the maps, of the map's length if it is in `repeated`.
static ir_shape widened_shape(batch x, const ir_scope *scope, map_set maps, map_set repeated) {
    ir_context *context = x.node->graph->context;
    IR_ASSERT(context, (x.maps & ~maps) == 0);
    ir_shape shape = x.node->shape;
    for (; scope != NULL; scope = scope->outer) {
        map_set map = map_at(scope);
        if ((maps & ~x.maps & map) != 0) {
            shape = ir_shape_insert(&shape, count_maps(x.maps & (map - 1)),
                                    (repeated & map) != 0 ? ir_loop_limit(scope->loop)
                                                          : ir_size_constant(context, 1));
        }
    }
    return shape;
}

const ir_node *with_unit_axes(batch x, const ir_scope *scope, map_set maps) {
    ir_shape shape = widened_shape(x, scope, maps, 0);
    return ir_reshape(x.node, &shape);
}

const ir_node *aligned(batch x, const ir_scope *scope, map_set maps) {
    if (x.maps == maps) {
        return x.node;
    }
    ir_shape shape = widened_shape(x, scope, maps, maps);
    return x.node->op == IR_UNSET ? ir_unset(x.node->graph, x.node->dtype, &shape)
                                  : ir_broadcast(with_unit_axes(x, scope, maps), &shape);
}
