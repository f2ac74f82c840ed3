// Shapes as tensors, which fold to symbolic sizes as they are built.
#include "frontend/builder.h"
#include "ir/build.h"

static const ir_node *vector_of(ir_graph *graph, wf_dtype dtype, const ir_shape *elements) {
    ir_shape shape = {1, {ir_size_constant(graph->context, elements->rank)}};
    return ir_sizes(graph, dtype, &shape, elements->sizes);
}

wf_tensor *wf_dim(wf_tensor *x, int axis) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    const ir_size *size = axis_size(x, resolve_axis(x, axis));
    if (size == NULL) {
        FAIL_INVALID(x, "axis %d of %s is ragged: use wf_ragged_row_lengths()", axis, type_of(x));
    }
    return size_tensor(x->graph, WF_INT64, size);
}

wf_tensor *wf_shape_of(wf_tensor *x) {
    BEGIN_OP(x);
    return tensor_new(x->graph, vector_of(x->graph->ir, WF_INT64, &x->node->shape));
}

wf_tensor *wf_size_of(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    const ir_size *count = ir_shape_count(context_of(x), &x->node->shape);
    // Arithmetic on sizes wraps, but a run that tests a condition notices an overflow.
    const ir_size *most = ir_size_constant(context_of(x), INT64_MAX - 1);
    const ir_node *size = size_tensor(x->graph, WF_INT64, count)->node;
    return tensor_new(
        x->graph, ir_size_atom(count) != NULL
                      ? size
                      : require_at_most(size, count, most, "%T has too many elements", x->node));
}

wf_tensor *wf_rank_of(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return size_tensor(x->graph, WF_INT64, ir_size_constant(context_of(x), wf_tensor_rank(x)));
}

wf_tensor *wf_ensure_shape(wf_tensor *x, wf_sizes shape) {
    BEGIN_OP(x);
    ir_shape asked = resolve_shape(x->graph, &shape, "the shape");
    ir_shape wanted = asked;
    for (int axis = 0; axis < asked.rank && axis < x->node->shape.rank; axis++) {
        wanted.sizes[axis] =
            size_or_default(x->graph, asked.sizes[axis], x->node->shape.sizes[axis]);
    }
    return tensor_new(x->graph, require_shape(x->node, &wanted, "%T does not have the shape %S",
                                              x->node, &asked));
}

// Broadcasting two shapes -----------------------------------------------------------------------

typedef struct shape_pair {
    wf_graph *graph;
    wf_dtype dtype;
    ir_shape shapes[2];
    ir_shape result;
} shape_pair;

static shape_pair read_shapes(wf_tensor *shape_x, wf_tensor *shape_y) {
    match_dtypes(&shape_x, &shape_y, IR_INTEGER);
    expect_rank(shape_x, 1, "a shape");
    expect_rank(shape_y, 1, "a shape");
    shape_pair pair = {shape_x->graph, shape_x->node->dtype};
    pair.shapes[0] = resolve_shape(pair.graph, &WF_SIZES(shape_x), "a shape");
    pair.shapes[1] = resolve_shape(pair.graph, &WF_SIZES(shape_y), "a shape");
    pair.result = broadcast_shape(&pair.shapes[0], &pair.shapes[1]);
    return pair;
}

// A vector that is the result of an operation on the pair, given that its shapes broadcast.
static wf_tensor *checked_vector(const shape_pair *pair, const ir_shape *elements) {
    const ir_node *vector = vector_of(pair->graph->ir, pair->dtype, elements);
    for (size_t i = 0; i < IR_COUNT(pair->shapes); i++) {
        const ir_shape *shape = &pair->shapes[i];
        vector = require_valid_shape(vector, shape);
        for (int back = 1; back <= shape->rank; back++) {
            const ir_size *size = shape->sizes[shape->rank - back];
            const ir_size *wanted = pair->result.sizes[pair->result.rank - back];
            vector = require_broadcasts(vector, size, wanted, "cannot broadcast %S with %S",
                                        &pair->shapes[0], &pair->shapes[1]);
        }
    }
    return tensor_new(pair->graph, vector);
}

wf_tensor *wf_broadcast_args(wf_tensor *shape_x, wf_tensor *shape_y) {
    BEGIN_OP(shape_x, shape_y);
    shape_pair pair = read_shapes(shape_x, shape_y);
    return checked_vector(&pair, &pair.result);
}

// The axes of the result along which the shape has size 1. An axis whose symbolic size is that of
// the result is not among them: if it turns out to be 1, a sum over it would change nothing.
static wf_tensor *repeated_axes(const shape_pair *pair, const ir_shape *shape) {
    ir_shape axes = {0};
    int added_axes = pair->result.rank - shape->rank;
    for (int axis = 0; axis < pair->result.rank; axis++) {
        bool is_repeated = axis < added_axes;
        if (!is_repeated) {
            const ir_size *size = shape->sizes[axis - added_axes];
            is_repeated = size == pair->result.sizes[axis] ? ir_size_is(size, 1)
                                                           : size_is_one(pair->graph, size);
        }
        if (is_repeated && !ir_shape_equal(&pair->shapes[0], &pair->shapes[1])) {
            axes.sizes[axes.rank++] = ir_size_constant(pair->graph->ir->context, axis);
        }
    }
    return checked_vector(pair, &axes);
}

wf_list wf_broadcast_gradient_args(wf_tensor *shape_x, wf_tensor *shape_y) {
    BEGIN_OP_RETURNING(call_failure_list(&call), NULL, OPERANDS(shape_x, shape_y));
    shape_pair pair = read_shapes(shape_x, shape_y);
    wf_tensor *axes[] = {repeated_axes(&pair, &pair.shapes[0]),
                         repeated_axes(&pair, &pair.shapes[1])};
    return wf_list_of(IR_COUNT(axes), axes);
}
