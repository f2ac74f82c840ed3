// A sum looks down through the new graph, so a sum along several axes is merged one at a time.
#include "passes/merge_sums.h"

#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rewrite.h"
#include "ir/view.h"
#include "passes/simplify_views.h"

enum {
    // How many nodes one sum looks at. It keeps the pass linear, and the recursion shallow.
    MOST_VISITS = 128,
    // Up to this inner size, multiplying again costs no more than reading a stored product.
    SHORT_INNER_AXIS = 16,
};

// Merged forms ------------------------------------------------------------------------------------

static const ir_node *simplified_move_axis(const ir_node *x, int from, int to) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    ir_move_axis(x->shape.rank, from, to, permutation);
    return simplified_transpose(x, permutation);
}

const ir_node *fold_batch_into(const ir_node *x, int batch, int axis) {
    int place = axis - (batch < axis);
    x = simplified_move_axis(x, batch, place);
    ir_shape narrow = before_broadcast(x)->shape;
    narrow.sizes[place] = x->shape.sizes[place];
    narrow.sizes[place + 1] = x->shape.sizes[place + 1];
    const ir_node *joined = merge_axes(simplified_broadcast(x, &narrow), place, place + 2);
    ir_shape wide = ir_shape_remove(&x->shape, place);
    wide.sizes[place] = joined->shape.sizes[place];
    return simplified_broadcast(joined, &wide);
}

static const ir_node *transposed(const ir_node *x) {
    return simplified_move_axis(x, x->shape.rank - 1, x->shape.rank - 2);
}

// The left operand is mostly a transpose, and so joins its axes most cheaply without it.
const ir_node *sum_of_dots(const ir_node *x, const ir_node *y, int batch) {
    int inner = y->shape.rank - 2;
    const ir_node *left = transposed(fold_batch_into(transposed(x), batch, inner));
    return ir_dot(left, fold_batch_into(y, batch, inner));
}

// Sums over a batch -------------------------------------------------------------------------------

// A multiplication or a division, by one number for each member of the batch.
typedef struct scaling {
    ir_op op;
    const ir_node *vector;
    const struct scaling *outer; // the one that is applied after it
} scaling;

typedef struct search {
    const ir_map *shared; // the ids of the new nodes that have several users
    int *visits;
    int axis;
    const scaling *scale;
    bool is_shared; // whether the dot will be computed anyway
} search;

static const ir_node *merged_sum(const ir_node *x, search from);

static bool is_repeated_along(const ir_node *x, int axis) {
    return before_broadcast(x)->shape.sizes[axis] != x->shape.sizes[axis];
}

// A scale may join a product but never enter a sum, where an infinite one would make NaN of terms
// that differ in sign.
static const ir_node *merge_into_dot(const ir_node *dot, search from) {
    const ir_node *x = dot->operands[0];
    const ir_node *y = dot->operands[1];
    int inner = dot->shape.rank - 2;
    if (from.axis >= inner || is_repeated_along(x, from.axis) || is_repeated_along(y, from.axis) ||
        (from.is_shared && ir_size_estimate(y->shape.sizes[inner]) > SHORT_INNER_AXIS)) {
        return NULL;
    }
    if (from.scale != NULL && !ir_size_is(y->shape.sizes[inner], 1)) {
        return NULL;
    }
    for (const scaling *scale = from.scale; scale != NULL; scale = scale->outer) {
        y = ir_binary(scale->op, y, spread_along(scale->vector, &y->shape, from.axis));
    }
    return ir_insert_axis(sum_of_dots(x, y, from.axis), from.axis);
}

// A scale would also have to reach the zeros, since it may not be finite.
static const ir_node *merge_into_scatter(const ir_node *scatter, search from) {
    const ir_node *updates = scatter->operands[2];
    const ir_size *length = scatter->shape.sizes[scatter->axis];
    if (scatter->combiner != IR_COMBINE_SUM || !ir_is_splat_of(scatter->operands[0], 0) ||
        from.axis == scatter->axis || from.scale != NULL ||
        ir_size_estimate(updates->shape.sizes[scatter->axis]) > ir_size_estimate(length)) {
        return NULL;
    }
    const ir_node *indices = fold_batch_into(scatter->operands[1], from.axis, scatter->axis);
    updates = fold_batch_into(updates, from.axis, scatter->axis);
    ir_shape shape = ir_shape_remove(&scatter->shape, from.axis);
    const ir_node *sum =
        ir_scatter(ir_splat(updates->graph, updates->dtype, &shape, 0), indices, updates,
                   IR_COMBINE_SUM, scatter->axis - (from.axis < scatter->axis));
    return ir_insert_axis(sum, from.axis);
}

// The axis of a reshape's operand that is its own `axis`, or -1.
static int axis_before_reshape(const ir_node *reshape, int axis) {
    ir_context *context = reshape->graph->context;
    const ir_shape *from = &reshape->operands[0]->shape;
    const ir_size *outer = ir_shape_product(context, &reshape->shape, 0, axis);
    for (int i = 0; i < from->rank; i++) {
        if (from->sizes[i] == reshape->shape.sizes[axis] &&
            ir_shape_product(context, from, 0, i) == outer) {
            return i;
        }
    }
    return -1;
}

static const ir_node *merge_through_view(const ir_node *view, search from) {
    ir_shape shape =
        ir_shape_replace(&view->shape, from.axis, ir_size_constant(view->graph->context, 1));
    bool is_reshape = view->op == IR_RESHAPE;
    from.axis = is_reshape ? axis_before_reshape(view, from.axis) : view->permutation[from.axis];
    const ir_node *sum = from.axis < 0 ? NULL : merged_sum(view->operands[0], from);
    if (sum == NULL) {
        return NULL;
    }
    return is_reshape ? ir_reshape(sum, &shape) : simplified_transpose(sum, view->permutation);
}

// The elements of a tensor that varies along no other axis, or NULL.
static const ir_node *as_vector_along(const ir_node *x, int axis) {
    const ir_node *source = before_broadcast(x);
    ir_shape vector = {1, {source->shape.sizes[axis]}};
    bool is_vector = ir_shape_count(x->graph->context, &source->shape) == vector.sizes[0];
    return is_vector ? ir_reshape(source, &vector) : NULL;
}

static const ir_node *merge_through_scaling(const ir_node *x, search from) {
    bool is_first = x->op == IR_MULTIPLY && as_vector_along(x->operands[0], from.axis) != NULL;
    scaling scale = {x->op, as_vector_along(x->operands[!is_first], from.axis), from.scale};
    from.scale = &scale;
    return scale.vector == NULL ? NULL : merged_sum(x->operands[is_first], from);
}

// For an addition or a concat. Its operands must all merge, or else nothing is gained.
static const ir_node *merge_each_operand(const ir_node *x, search from) {
    ir_graph *graph = x->graph;
    const ir_node **sums = IR_NEW_ARRAY(graph->context, const ir_node *, x->operand_count);
    bool has_merged = false;
    for (size_t i = 0; i < x->operand_count; i++) {
        const ir_node *operand = x->operands[i];
        bool is_zero = from.scale == NULL && ir_is_splat_of(operand, 0);
        ir_shape shape =
            ir_shape_replace(&operand->shape, from.axis, ir_size_constant(graph->context, 1));
        sums[i] = is_zero ? ir_splat(graph, x->dtype, &shape, 0) : merged_sum(operand, from);
        has_merged |= !is_zero;
        if (sums[i] == NULL) {
            return NULL;
        }
    }
    ir_node draft = *x;
    draft.operands = sums;
    return has_merged ? ir_add_node(graph, &draft) : NULL;
}

// The sum of x, with the axis kept, or NULL if it doesn't end in dots and scatters.
static const ir_node *merged_sum(const ir_node *x, search from) {
    if (++*from.visits > MOST_VISITS) {
        return NULL;
    }
    from.is_shared |= ir_map_get(from.shared, &x->id, sizeof(x->id)) != NULL;
    switch (x->op) {
    case IR_DOT:
        return merge_into_dot(x, from);
    case IR_SCATTER:
        return merge_into_scatter(x, from);
    case IR_RESHAPE:
    case IR_TRANSPOSE:
        return merge_through_view(x, from);
    case IR_MULTIPLY:
    case IR_DIVIDE:
        return merge_through_scaling(x, from);
    case IR_CONCAT:
        return x->axis == from.axis ? NULL : merge_each_operand(x, from);
    case IR_ADD:
        return from.scale != NULL ? NULL : merge_each_operand(x, from);
    default:
        return NULL;
    }
}

// Norms of outer products -------------------------------------------------------------------------

static bool is_plain_sum(const ir_node *node) {
    return node->op == IR_REDUCE && node->combiner == IR_COMBINE_SUM && node->size_count == 0 &&
           ir_dtype_is(node->dtype, IR_FLOAT);
}

// Whether each element of the node is the sum of a run of its operand's, in order.
static bool sums_runs(const ir_node *node) {
    if (!is_plain_sum(node)) {
        return node->op == IR_RESHAPE;
    }
    return ir_size_is(
        ir_shape_product(node->graph->context, &node->shape, node->axis, node->shape.rank), 1);
}

typedef struct wide_squares {
    const ir_node *sum;
    const ir_node *least;
} wide_squares;

static wide_squares squares_along(const ir_node *x, int axis) {
    x = ir_cast(x, WF_FLOAT64);
    const ir_node *squares = ir_binary(IR_MULTIPLY, x, x);
    return (wide_squares){ir_reduce(squares, IR_COMBINE_SUM, axis),
                          ir_reduce(squares, IR_COMBINE_MINIMUM, axis)};
}

// An infinity on one side and a zero on the other make NaN, which the sums alone would hide.
static const ir_node *product_of_squares(wide_squares left, wide_squares right) {
    const ir_node *extremes = ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, left.sum, right.least),
                                        ir_binary(IR_MULTIPLY, left.least, right.sum));
    return ir_select(ir_binary(IR_EQUAL, extremes, extremes),
                     ir_binary(IR_MULTIPLY, left.sum, right.sum), extremes);
}

// NULL unless the sum is that of the squares of each of a batch of outer products.
static const ir_node *factored_norm(const ir_node *sum) {
    ir_context *context = sum->graph->context;
    const ir_node *square = sum;
    for (int level = 0; level < 2 * IR_MAX_RANK && sums_runs(square); level++) {
        square = square->operands[0];
    }
    if (square->op != IR_MULTIPLY || square->operands[0] != square->operands[1] ||
        square->dtype != WF_FLOAT32) {
        return NULL;
    }
    const ir_node *dot = square->operands[0];
    dot = dot->op == IR_RESHAPE ? dot->operands[0] : dot;
    int rows = dot->shape.rank - 2;
    if (dot->op != IR_DOT || !ir_size_is(dot->operands[1]->shape.sizes[rows], 1) ||
        ir_shape_product(context, &dot->shape, 0, rows) != ir_shape_count(context, &sum->shape)) {
        return NULL;
    }
    if (ir_shape_product(context, &dot->shape, rows, rows + 2)->range.low <= 0) {
        return NULL;
    }
    const ir_node *norm = product_of_squares(squares_along(transposed(dot->operands[0]), rows + 1),
                                             squares_along(dot->operands[1], rows + 1));
    return ir_reshape(ir_cast(norm, WF_FLOAT32), &sum->shape);
}

// The pass ----------------------------------------------------------------------------------------

static const ir_node *merge_node(ir_rewriter *rewriter, const ir_node *old) {
    ir_map *shared = rewriter->state;
    const ir_node *node = ir_rewrite_copy(rewriter, old);
    if (is_plain_sum(node)) {
        const ir_node *merged =
            merged_sum(node->operands[0], (search){shared, &(int){0}, node->axis});
        merged = merged != NULL ? merged : factored_norm(node);
        node = merged != NULL ? merged : node;
    }
    if (rewriter->uses[old->id] > 1) {
        ir_map_put(rewriter->context, shared, &node->id, sizeof(node->id), node);
    }
    return node;
}

const ir_graph *merge_sums(const ir_graph *graph, const pass_options *options) {
    (void)options;
    bool may_merge = ir_graph_has(graph, IR_REDUCE) &&
                     (ir_graph_has(graph, IR_DOT) || ir_graph_has(graph, IR_SCATTER));
    return may_merge ? ir_rewrite(graph, merge_node, &(ir_map){0}) : graph;
}
