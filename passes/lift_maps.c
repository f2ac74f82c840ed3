// The shape rules let an element be taken, and a map be finished, only at the innermost level that
// the value depends on. That level's axis is then already in place, so both become nothing.
#include "passes/lift_maps.h"

#include "ir/build.h"
#include "ir/rewrite.h"

static const ir_size *length_at(const ir_maps *maps, int level) {
    return maps == NULL ? NULL : maps->lengths[level];
}

// The shape with a leading axis for each of the maps.
static ir_shape lifted_shape(const ir_shape *shape, const ir_maps *maps) {
    ir_shape result = *shape;
    for (int level = IR_MAX_MAP_DEPTH; level-- > 0;) {
        if (maps->lengths[level] != NULL) {
            result = ir_shape_insert(&result, 0, maps->lengths[level]);
        }
    }
    return result;
}

// The lifted operand, repeated along those of the maps that it doesn't depend on.
static const ir_node *align(const ir_rewriter *rewriter, const ir_node *old, const ir_maps *maps) {
    ir_maps own = {0};
    for (int level = 0; level < IR_MAX_MAP_DEPTH; level++) {
        own.lengths[level] = length_at(old->maps, level);
        if (own.lengths[level] == NULL && maps->lengths[level] != NULL) {
            own.lengths[level] = ir_size_constant(rewriter->context, 1);
        }
    }
    ir_shape narrow = lifted_shape(&old->shape, &own);
    ir_shape wide = lifted_shape(&old->shape, maps);
    return ir_broadcast(ir_reshape(ir_rewritten(rewriter, old), &narrow), &wide);
}

static const ir_node *lift_slice(const ir_node *operand, const ir_node *old,
                                 const ir_shape *shape) {
    ir_context *context = operand->graph->context;
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    int added = shape->rank - old->shape.rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        int from = axis - added;
        starts[axis] = from < 0 ? ir_size_constant(context, 0) : old->sizes[from];
        steps[axis] = from < 0 ? ir_size_constant(context, 1) : old->sizes[old->shape.rank + from];
    }
    return ir_slice(operand, shape, starts, steps);
}

static const ir_node *lift_node(ir_rewriter *rewriter, const ir_node *old) {
    if (old->op == IR_ELEMENT) {
        return ir_rewritten(rewriter, old->operands[0]);
    }
    if (old->op == IR_MAP) {
        ir_maps maps = old->maps == NULL ? (ir_maps){0} : *old->maps;
        maps.lengths[old->level] = old->sizes[0];
        return align(rewriter, old->operands[0], &maps);
    }
    if (old->maps == NULL) {
        return ir_rewrite_copy(rewriter, old);
    }
    if (old->op == IR_DEFINE_SIZE) {
        ir_fail(rewriter->context, WF_UNIMPLEMENTED,
                "a size inside a map depends on the element's values, but the results for all "
                "elements must have one shape");
    }
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = align(rewriter, old->operands[i], old->maps);
    }
    ir_node draft = *old;
    draft.operands = operands;
    draft.shape = lifted_shape(&old->shape, old->maps);
    if (old->op == IR_SLICE) {
        return lift_slice(operands[0], old, &draft.shape);
    }
    int added = draft.shape.rank - old->shape.rank;
    draft.axis += added;
    for (int axis = 0; axis < draft.shape.rank; axis++) {
        int from = axis < added ? axis : added + old->permutation[axis - added];
        draft.permutation[axis] = (uint8_t)from;
    }
    return ir_add_node(rewriter->graph, &draft);
}

const ir_graph *lift_maps(const ir_graph *graph, const pass_options *options) {
    (void)options;
    return ir_graph_has(graph, IR_MAP) || ir_graph_has(graph, IR_ELEMENT)
               ? ir_rewrite(graph, lift_node, NULL)
               : graph;
}
