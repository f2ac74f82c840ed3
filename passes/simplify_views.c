// Shape inference has moved every condition to the graph, so a view may be dropped with its own.
#include "passes/simplify_views.h"

#include "ir/build.h"
#include "ir/view.h"

const ir_node *before_broadcast(const ir_node *node) {
    return node->op == IR_BROADCAST ? node->operands[0] : node;
}

const ir_node *simplified_broadcast(const ir_node *x, const ir_shape *shape) {
    return ir_broadcast(before_broadcast(x), shape);
}

static ir_shape unit_shape(ir_context *context, int rank) {
    ir_shape shape = {rank};
    for (int axis = 0; axis < rank; axis++) {
        shape.sizes[axis] = ir_size_constant(context, 1);
    }
    return shape;
}

static const ir_node *merged_reshape(const ir_node *x, const ir_shape *shape) {
    return ir_reshape(x->op == IR_RESHAPE ? x->operands[0] : x, shape);
}

static const ir_node *reshape(const ir_node *x, const ir_shape *shape) {
    x = x->op == IR_RESHAPE ? x->operands[0] : x;
    if (x->op != IR_BROADCAST) {
        return ir_reshape(x, shape);
    }
    const ir_node *source = x->operands[0];
    ir_shape narrow = unit_shape(x->graph->context, shape->rank);
    if (ir_same_long_axes(&x->shape, shape)) {
        ir_long_axes from = ir_long_axes_of(&x->shape);
        ir_long_axes to = ir_long_axes_of(shape);
        for (int i = 0; i < from.shape.rank; i++) {
            narrow.sizes[to.axes[i]] = source->shape.sizes[from.axes[i]];
        }
    }
    // Otherwise only a single element can be reshaped first.
    return ir_same_long_axes(&source->shape, &narrow)
               ? simplified_broadcast(merged_reshape(source, &narrow), shape)
               : ir_reshape(x, shape);
}

const ir_node *simplified_transpose(const ir_node *x, const uint8_t *permutation) {
    const ir_node *source = before_broadcast(x);
    ir_shape narrow = ir_shape_permute(&source->shape, permutation);
    ir_shape wide = ir_shape_permute(&x->shape, permutation);
    source = ir_reorders_elements(&source->shape, permutation) ? ir_transpose(source, permutation)
                                                               : merged_reshape(source, &narrow);
    return simplified_broadcast(source, &wide);
}

// A slice that is not built yet.
typedef struct window {
    const ir_node *x;
    ir_shape shape;
    const ir_size *starts[IR_MAX_RANK];
    const ir_size *steps[IR_MAX_RANK];
} window;

// Where each piece of a concat starts along the axis, and then where the last ends.
static const ir_size *const *offsets_of(const ir_node *concat, ir_map *cache) {
    ir_context *context = concat->graph->context;
    const ir_size **offsets = (const ir_size **)ir_map_get(cache, &concat->id, sizeof(concat->id));
    if (offsets == NULL) {
        offsets = IR_NEW_ARRAY(context, const ir_size *, concat->operand_count + 1);
        offsets[0] = ir_size_constant(context, 0);
        for (size_t i = 0; i < concat->operand_count; i++) {
            offsets[i + 1] =
                ir_size_add(offsets[i], concat->operands[i]->shape.sizes[concat->axis]);
        }
        ir_map_put(context, cache, &concat->id, sizeof(concat->id), (const void *)offsets);
    }
    return offsets;
}

// Each of these moves the window to an operand of its node, or returns false.

static bool enter_slice(window *view) {
    const ir_node *inner = view->x;
    int rank = inner->shape.rank;
    // Larger steps are left apart, because their product may overflow.
    for (int axis = 0; axis < rank; axis++) {
        const ir_size *step = inner->sizes[rank + axis];
        if (!ir_size_is(step, 1) && !ir_size_is(step, -1)) {
            return false;
        }
    }
    for (int axis = 0; axis < rank; axis++) {
        const ir_size *step = inner->sizes[rank + axis];
        view->starts[axis] =
            ir_size_add(inner->sizes[axis], ir_size_multiply(step, view->starts[axis]));
        view->steps[axis] = ir_size_multiply(step, view->steps[axis]);
    }
    view->x = inner->operands[0];
    return true;
}

static bool enter_concat(window *view, ir_map *piece_offsets) {
    const ir_node *concat = view->x;
    int axis = concat->axis;
    const ir_size *first = view->starts[axis];
    const ir_size *span =
        ir_size_multiply(view->steps[axis], ir_size_offset(view->shape.sizes[axis], -1));
    const ir_size *low = ir_size_minimum(first, ir_size_add(first, span));
    const ir_size *high = ir_size_maximum(first, ir_size_add(first, span));
    // A forward slice that may be empty has its last element before its first.
    if (view->steps[axis]->range.low > 0) {
        low = first;
        high = ir_size_add(first, span);
    }
    const ir_size *const *offsets = offsets_of(concat, piece_offsets);
    size_t piece = 0;
    for (size_t end = concat->operand_count; end - piece > 1;) {
        size_t middle = (piece + end) / 2;
        if (ir_size_at_most(offsets[middle], low)) {
            piece = middle;
        } else {
            end = middle;
        }
    }
    if (!ir_size_at_most(offsets[piece], low) ||
        !ir_size_at_most(ir_size_offset(high, 1), offsets[piece + 1])) {
        return false;
    }
    view->starts[axis] = ir_size_subtract(first, offsets[piece]);
    view->x = concat->operands[piece];
    return true;
}

// The window's shape shrinks to 1 along the axes that are repeated.
static bool enter_broadcast(window *view) {
    const ir_node *source = view->x->operands[0];
    window inner = *view;
    for (int axis = 0; axis < source->shape.rank; axis++) {
        const ir_size *size = source->shape.sizes[axis];
        if (ir_size_is(size, 1)) {
            inner.shape.sizes[axis] = inner.steps[axis] = size;
            inner.starts[axis] = ir_size_constant(size->context, 0);
        } else if (size != view->x->shape.sizes[axis]) {
            return false;
        }
    }
    inner.x = source;
    *view = inner;
    return true;
}

static bool enter_operand(window *view, ir_map *piece_offsets) {
    switch (view->x->op) {
    case IR_SLICE:
        return enter_slice(view);
    case IR_CONCAT:
        return enter_concat(view, piece_offsets);
    case IR_BROADCAST:
        return enter_broadcast(view);
    default:
        return false;
    }
}

static const ir_node *slice(const ir_node *draft, ir_map *piece_offsets) {
    // A limit keeps the pass linear where many slices look into one long chain of concatenations.
    const int most_levels = 16;
    window view = {draft->operands[0], draft->shape};
    int rank = draft->shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        const ir_size *length = draft->shape.sizes[axis];
        view.starts[axis] = draft->sizes[axis];
        view.steps[axis] = ir_size_is(length, 1) ? length : draft->sizes[rank + axis];
    }
    bool is_empty = ir_size_is(ir_shape_count(view.x->graph->context, &view.shape), 0);
    int levels = is_empty ? 0 : most_levels;
    while (levels > 0 && enter_operand(&view, piece_offsets)) {
        levels--;
    }
    return simplified_broadcast(ir_slice(view.x, &view.shape, view.starts, view.steps),
                                &draft->shape);
}

static const ir_node *concat(const ir_node *draft) {
    IR_ARRAY(const ir_node *) pieces = {0};
    for (size_t i = 0; i < draft->operand_count; i++) {
        const ir_node *piece = draft->operands[i];
        bool is_last_chance = pieces.count == 0 && i + 1 == draft->operand_count;
        if (!ir_size_is(piece->shape.sizes[draft->axis], 0) || is_last_chance) {
            IR_PUSH(piece->graph->context, &pieces, piece);
        }
    }
    const ir_node *result = ir_concat(pieces.items, pieces.count, draft->axis);
    // A piece that was dropped may have given the other axes their sizes.
    return ir_reshape(result, &draft->shape);
}

const ir_node *simplified_view(const ir_node *draft, ir_map *piece_offsets) {
    const ir_node *x = draft->operands[0];
    switch (draft->op) {
    case IR_RESHAPE:
        return reshape(x, &draft->shape);
    case IR_TRANSPOSE:
        return simplified_transpose(x, draft->permutation);
    case IR_SLICE:
        return slice(draft, piece_offsets);
    case IR_BROADCAST:
        return simplified_broadcast(x, &draft->shape);
    case IR_CONCAT:
        return concat(draft);
    default:
        return ir_add_node(x->graph, draft);
    }
}
