// An ordinary node does for each element what it did for one: its axes move behind those of maps.
#include "ir/build.h"
#include "passes/leading_axes.h"
#include "passes/lifting/lifter.h"

static batch add_batched(const lifter *state, const ir_node *old, const batch *operands,
                         map_set maps) {
    const ir_node **nodes =
        IR_NEW_ARRAY(state->rewriter->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        nodes[i] = aligned(operands[i], old->scope, maps);
    }
    ir_node draft = *old;
    draft.operands = nodes;
    draft.shape = batched_shape(&old->shape, old->scope, maps);
    return (batch){add_with_leading_axes(draft, count_maps(maps)), maps};
}

// x, with one value in all idle elements.
static batch fill_idle(const lifter *state, const ir_node *old, batch x, map_set maps,
                       double value) {
    batch mask = mask_for(state, old->scope, maps);
    if (mask.node == NULL) {
        return x;
    }
    x = (batch){aligned(x, old->scope, maps), maps};
    return select_by_mask(mask, x, (batch){ir_splat_like(x.node, value), maps}, old->scope);
}

// Whether the node rearranges or updates a value of its own masked loop that is still as it was.
static bool continues_carried_value(const lifter *state, const ir_node *old) {
    if (old->op != IR_RESHAPE && old->op != IR_SCATTER) {
        return false;
    }
    const ir_node *carried = state->nodes[old->operands[0]->id].unchanged;
    return carried != NULL && carried->scope == old->scope;
}

// Whether the node searches tables that all the elements share.
static bool shares_its_tables(const ir_node *old, const batch *operands) {
    bool shares = old->op == IR_CALL && ir_routine_searches(old->routine) && old->shape.rank == 1;
    for (size_t i = 0; shares && i + 1 < old->operand_count; i++) {
        shares = operands[i].maps == 0;
    }
    return shares;
}

// The keys of all the elements make one row, so the tables aren't repeated for each.
static batch search_together(const ir_node *old, const batch *operands) {
    ir_context *context = old->graph->context;
    const ir_node **nodes = IR_NEW_ARRAY(context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        nodes[i] = operands[i].node;
    }
    batch keys = operands[old->operand_count - 1];
    nodes[old->operand_count - 1] =
        ir_reshape(keys.node, &(ir_shape){1, {ir_shape_count(context, &keys.node->shape)}});
    return (batch){ir_reshape(ir_call_with(old->routine, nodes, NULL), &keys.node->shape),
                   keys.maps};
}

batch lift_operation(lifter *state, const ir_node *old) {
    map_set maps = maps_of_operands(state, old);
    if (maps == 0 && old->op != IR_CHECK) {
        return (batch){ir_rewrite_copy(state->rewriter, old)};
    }
    if (old->op == IR_DOT) {
        return lift_dot(state, old);
    }
    batch *operands = IR_NEW_ARRAY(state->rewriter->context, batch, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = batch_of(state, old->operands[i]);
    }
    if (shares_its_tables(old, operands)) {
        return search_together(old, operands);
    }
    if (old->op == IR_CHECK) {
        maps |= activity_in(state, old->scope)->mask.maps;
        operands[0] = fill_idle(state, old, operands[0], maps, true);
    }
    if (continues_carried_value(state, old)) {
        state->nodes[old->id].unchanged = state->nodes[old->operands[0]->id].unchanged;
        // Dropping the updates of idle elements lets the scatter work in place. A select wouldn't.
        if (old->op == IR_SCATTER) {
            operands[1] = fill_idle(state, old, operands[1], maps, -1);
        }
    }
    return add_batched(state, old, operands, maps);
}
