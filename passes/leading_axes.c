#include "passes/leading_axes.h"

static const ir_size *const *slice_sizes(ir_context *context, const ir_node *draft, int added) {
    int rank = draft->shape.rank;
    const ir_size **sizes = IR_NEW_ARRAY(context, const ir_size *, 2 * (size_t)rank);
    for (int axis = 0; axis < rank; axis++) {
        int from = axis - added;
        sizes[axis] = from < 0 ? ir_size_constant(context, 0) : draft->sizes[from];
        sizes[rank + axis] =
            from < 0 ? ir_size_constant(context, 1) : draft->sizes[rank - added + from];
    }
    return sizes;
}

const ir_node *add_with_leading_axes(ir_node draft, int added) {
    ir_graph *graph = draft.operands[0]->graph;
    draft.axis += added;
    for (int axis = draft.shape.rank - 1; axis >= 0; axis--) {
        int from = axis < added ? axis : added + draft.permutation[axis - added];
        draft.permutation[axis] = (uint8_t)from;
    }
    if (draft.op == IR_SLICE) {
        draft.sizes = slice_sizes(graph->context, &draft, added);
        draft.size_count = 2 * (size_t)draft.shape.rank;
    }
    return ir_add_node(graph, &draft);
}
