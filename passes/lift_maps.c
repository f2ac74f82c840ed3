#include "passes/lift_maps.h"

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

// A set of the maps around a node: a bit for each depth.
typedef uint64_t map_set;

static map_set map_of(const ir_scope *scope) {
    return (map_set)1 << scope->depth;
}

static bool is_map(const ir_scope *scope) {
    bool only_stacks = ir_loop_is_counted(scope->loop);
    for (size_t i = 1; i < scope->end->operand_count; i++) {
        only_stacks &= scope->end->operands[i]->op == IR_STACK;
    }
    return only_stacks;
}

static ir_shape lifted_shape(ir_shape shape, const ir_scope *scope, map_set own, map_set wanted) {
    for (; scope != NULL; scope = scope->outer) {
        const ir_size *length = ir_loop_limit(scope->loop);
        if ((wanted & map_of(scope)) != 0) {
            length = (own & map_of(scope)) != 0 ? length : ir_size_constant(length->context, 1);
            shape = ir_shape_insert(&shape, 0, length);
        }
    }
    return shape;
}

static const ir_node *align(const ir_rewriter *rewriter, const ir_node *old, const ir_scope *scope,
                            map_set wanted) {
    const map_set *maps = rewriter->state;
    ir_shape narrow = lifted_shape(old->shape, scope, maps[old->id], wanted);
    ir_shape wide = lifted_shape(old->shape, scope, wanted, wanted);
    return ir_broadcast(ir_reshape(ir_rewritten(rewriter, old), &narrow), &wide);
}

static const ir_node *move_axis(const ir_node *x, int from, int to) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    for (int axis = 0, next = 0; axis < x->shape.rank; axis++) {
        next += next == from;
        permutation[axis] = (uint8_t)(axis == to ? from : next++);
    }
    return ir_transpose(x, permutation);
}

static const ir_node *lift_operation(ir_rewriter *rewriter, const ir_node *old, map_set maps) {
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = align(rewriter, old->operands[i], old->scope, maps);
    }
    ir_node draft = *old;
    draft.operands = operands;
    draft.shape = lifted_shape(old->shape, old->scope, maps, maps);
    int added = draft.shape.rank - old->shape.rank;
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    draft.axis += added;
    for (int axis = 0; axis < draft.shape.rank; axis++) {
        int from = axis - added;
        draft.permutation[axis] = (uint8_t)(from < 0 ? axis : added + old->permutation[from]);
        if (old->op == IR_SLICE) {
            starts[axis] = from < 0 ? ir_size_constant(rewriter->context, 0) : old->sizes[from];
            steps[axis] = from < 0 ? ir_size_constant(rewriter->context, 1)
                                   : old->sizes[old->shape.rank + from];
        }
    }
    return old->op == IR_SLICE ? ir_slice(operands[0], &draft.shape, starts, steps)
                               : ir_add_node(rewriter->graph, &draft);
}

static const ir_node *lift_node(ir_rewriter *rewriter, const ir_node *old) {
    map_set *maps = rewriter->state;
    for (size_t i = 0; i < old->operand_count && old->op != IR_END; i++) {
        maps[old->id] |= maps[old->operands[i]->id];
    }
    const ir_scope *scope = old->op == IR_END || old->op == IR_RESULT
                                ? old->operands[old->op == IR_RESULT]->scope
                                : old->scope;
    if (!ir_op_shapes_a_loop(old->op) || !is_map(scope)) {
        if (maps[old->id] != 0 && (ir_op_shapes_a_loop(old->op) || old->op == IR_DEFINE_SIZE)) {
            ir_fail(rewriter->context, WF_UNIMPLEMENTED, "a loop or a size depends on an element");
        }
        return maps[old->id] == 0 ? ir_rewrite_copy(rewriter, old)
                                  : lift_operation(rewriter, old, maps[old->id]);
    }
    int outer = __builtin_popcountll(maps[old->id] & ~map_of(scope));
    if (old->op == IR_ELEMENT) {
        maps[old->id] |= map_of(scope);
        const ir_node *rows = ir_rewritten(rewriter, old->operands[0]);
        return ir_insert_axis(move_axis(rows, outer + old->axis, outer), outer + 1 + old->axis);
    }
    if (old->op == IR_STACK) {
        const ir_node *rows =
            align(rewriter, old->operands[0], scope, maps[old->id] | map_of(scope));
        maps[old->id] &= ~map_of(scope);
        return move_axis(ir_remove_axis(rows, outer + 1 + old->axis), outer, outer + old->axis);
    }
    return old->op == IR_END ? NULL : ir_rewritten(rewriter, old->operands[old->op == IR_RESULT]);
}

const ir_graph *lift_maps(const ir_graph *graph, const pass_options *options) {
    (void)options;
    map_set *maps = IR_NEW_ARRAY(graph->context, map_set, graph->nodes.count);
    return ir_graph_has(graph, IR_LOOP) ? ir_rewrite(graph, lift_node, maps) : graph;
}
