// Each helper fills in a draft.
#include "ir/build.h"
#include "ir/loops.h"

#include <math.h>

#include "ir/view.h"

enum {
    // Builders wrap a scalar in two or three views. Looking no further keeps passes linear.
    MAX_SPLAT_VIEWS = 8
};

static const ir_shape scalar_shape = {0};

static const ir_node *add_with_operand(const ir_node *x, ir_node draft) {
    draft.operand_count = 1;
    draft.operands = &x;
    return ir_add_node(x->graph, &draft);
}

static const ir_size *constant_beside(const ir_node *x, int64_t value) {
    return ir_size_constant(x->graph->context, value);
}

const ir_node *ir_input(ir_graph *graph, const char *name, wf_dtype dtype, const ir_shape *shape) {
    return ir_add_node(graph, &(ir_node){IR_INPUT, .dtype = dtype, .shape = *shape, .text = name});
}

const ir_node *ir_constant(ir_graph *graph, wf_dtype dtype, const ir_shape *shape,
                           const void *data) {
    return ir_add_node(graph,
                       &(ir_node){IR_CONSTANT, .dtype = dtype, .shape = *shape, .data = data});
}

const ir_node *ir_scalar(ir_graph *graph, wf_dtype dtype, uint64_t bits) {
    uint64_t parts[] = {bits, 0};
    return ir_constant(graph, dtype, &scalar_shape, parts);
}

const ir_node *ir_splat(ir_graph *graph, wf_dtype dtype, const ir_shape *shape, uint64_t bits) {
    return ir_broadcast(ir_scalar(graph, dtype, bits), shape);
}

const ir_node *ir_splat_like(const ir_node *like, double value) {
    uint64_t bits = ir_bits_from_double(ir_dtype_part(like->dtype), value);
    return ir_splat(like->graph, like->dtype, &like->shape, bits);
}

const ir_node *ir_sizes(ir_graph *graph, wf_dtype dtype, const ir_shape *shape,
                        const ir_size *const *elements) {
    ir_node draft = {IR_SIZES, .dtype = dtype, .shape = *shape, .sizes = elements};
    int64_t count = ir_fixed_count(&draft);
    IR_ASSERT(graph->context, count >= 0);
    draft.size_count = (size_t)count;
    return ir_add_node(graph, &draft);
}

const ir_node *ir_size_scalar(ir_graph *graph, wf_dtype dtype, const ir_size *value) {
    return ir_sizes(graph, dtype, &scalar_shape, &value);
}

const ir_node *ir_unset(ir_graph *graph, wf_dtype dtype, const ir_shape *shape) {
    return ir_add_node(graph, &(ir_node){IR_UNSET, .dtype = dtype, .shape = *shape});
}

const ir_node *ir_iota(ir_graph *graph, wf_dtype dtype, const ir_size *length) {
    return ir_add_node(graph, &(ir_node){IR_IOTA, .dtype = dtype, .shape = {1, {length}}});
}

const ir_node *ir_reshape(const ir_node *x, const ir_shape *shape) {
    return add_with_operand(x, (ir_node){IR_RESHAPE, .shape = *shape});
}

const ir_node *ir_insert_axis(const ir_node *x, int axis) {
    ir_shape shape = ir_shape_insert(&x->shape, axis, constant_beside(x, 1));
    return ir_reshape(x, &shape);
}

const ir_node *ir_remove_axis(const ir_node *x, int axis) {
    ir_shape shape = ir_shape_remove(&x->shape, axis);
    return ir_reshape(x, &shape);
}

const ir_node *ir_transpose(const ir_node *x, const uint8_t *permutation) {
    ir_node draft = {IR_TRANSPOSE};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        draft.permutation[axis] = permutation[axis];
    }
    return add_with_operand(x, draft);
}

const ir_node *ir_transpose_matrices(const ir_node *x) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    ir_swap_last_axes(x->shape.rank, permutation);
    return ir_transpose(x, permutation);
}

const ir_node *ir_slice(const ir_node *x, const ir_shape *shape, const ir_size *const *starts,
                        const ir_size *const *steps) {
    const ir_size *sizes[2 * IR_MAX_RANK] = {0};
    int rank = shape->rank;
    for (int axis = 0; axis < rank; axis++) {
        sizes[axis] = starts[axis];
        sizes[rank + axis] = steps == NULL ? constant_beside(x, 1) : steps[axis];
    }
    return add_with_operand(
        x, (ir_node){IR_SLICE, .shape = *shape, .size_count = 2 * (size_t)rank, .sizes = sizes});
}

const ir_node *ir_slice_axis(const ir_node *x, int axis, const ir_size *start,
                             const ir_size *length, const ir_size *step) {
    const ir_size *starts[IR_MAX_RANK] = {0};
    const ir_size *steps[IR_MAX_RANK] = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        starts[i] = i == axis ? start : constant_beside(x, 0);
        steps[i] = i == axis && step != NULL ? step : constant_beside(x, 1);
    }
    ir_shape shape = ir_shape_replace(&x->shape, axis, length);
    return ir_slice(x, &shape, starts, steps);
}

const ir_node *ir_broadcast(const ir_node *x, const ir_shape *shape) {
    ir_shape padded = x->shape;
    while (padded.rank < shape->rank) {
        padded = ir_shape_insert(&padded, 0, constant_beside(x, 1));
    }
    x = padded.rank == x->shape.rank ? x : ir_reshape(x, &padded);
    return add_with_operand(x, (ir_node){IR_BROADCAST, .shape = *shape});
}

const ir_node *ir_windows(const ir_node *x, int axis, ir_window window) {
    const ir_size *sizes[IR_WINDOW_SIZES] = {window.count, window.length, window.stride,
                                             window.dilation};
    return add_with_operand(
        x, (ir_node){IR_WINDOWS, .axis = axis, .size_count = IR_WINDOW_SIZES, .sizes = sizes});
}

const ir_node *ir_require(const ir_node *x, ir_condition condition) {
    size_t count = 2 + condition.value_count;
    const ir_size **sizes = IR_NEW_ARRAY(x->graph->context, const ir_size *, count);
    sizes[0] = condition.left;
    sizes[1] = condition.right;
    for (size_t i = 0; i < condition.value_count; i++) {
        sizes[2 + i] = condition.values[i];
    }
    return add_with_operand(x, (ir_node){IR_REQUIRE, .relation = condition.relation,
                                         .size_count = count, .sizes = sizes,
                                         .text = condition.cause});
}

const ir_node *ir_identity(const ir_node *x) {
    return add_with_operand(x, (ir_node){IR_IDENTITY, .part = (int)x->graph->nodes.count});
}

const ir_node *ir_unary(ir_op op, const ir_node *x) {
    return add_with_operand(x, (ir_node){op});
}

const ir_node *ir_binary(ir_op op, const ir_node *x, const ir_node *y) {
    return ir_add_node(x->graph, &(ir_node){op, 2, (const ir_node *[]){x, y}});
}

const ir_node *ir_select(const ir_node *condition, const ir_node *yes, const ir_node *no) {
    return ir_add_node(condition->graph,
                       &(ir_node){IR_SELECT, 3, (const ir_node *[]){condition, yes, no}});
}

const ir_node *ir_cast(const ir_node *x, wf_dtype dtype) {
    return x->dtype == dtype ? x : add_with_operand(x, (ir_node){IR_CAST, .dtype = dtype});
}

const ir_node *ir_bitcast(const ir_node *x, wf_dtype dtype) {
    return add_with_operand(x, (ir_node){IR_BITCAST, .dtype = dtype});
}

const ir_node *ir_check(const ir_node *ok, const ir_node *value, const char *cause,
                        const ir_size *bound) {
    const ir_node *operands[] = {ok, value};
    return ir_add_node(ok->graph, &(ir_node){IR_CHECK, 2, operands, .size_count = bound != NULL,
                                             .sizes = &bound, .text = cause});
}

const ir_node *ir_philox(const ir_node *counter_low, const ir_node *counter_high,
                         const ir_node *key, const ir_node *word) {
    const ir_node *operands[] = {counter_low, counter_high, key, word};
    return ir_add_node(counter_low->graph, &(ir_node){IR_PHILOX, IR_COUNT(operands), operands});
}

const ir_node *ir_concat(const ir_node *const *pieces, size_t count, int axis) {
    return ir_add_node(pieces[0]->graph, &(ir_node){IR_CONCAT, count, pieces, .axis = axis});
}

const ir_node *ir_reduce(const ir_node *x, ir_combiner combiner, int axis) {
    return add_with_operand(x, (ir_node){IR_REDUCE, .axis = axis, .combiner = combiner});
}

const ir_node *ir_reduce_pair(const ir_node *first, const ir_node *second, ir_combiner combiner,
                              int axis, int part) {
    return ir_add_node(first->graph, &(ir_node){IR_REDUCE, 2, (const ir_node *[]){first, second},
                                                .axis = axis, .part = part, .combiner = combiner});
}

const ir_node *ir_scan(const ir_node *x, ir_combiner combiner, int axis, bool exclusive) {
    return add_with_operand(
        x, (ir_node){IR_SCAN, .axis = axis, .exclusive = exclusive, .combiner = combiner});
}

const ir_node *ir_gather(const ir_node *values, const ir_node *indices, int axis) {
    const ir_node *operands[] = {values, indices};
    return ir_add_node(values->graph, &(ir_node){IR_GATHER, 2, operands, .axis = axis});
}

const ir_node *ir_scatter(const ir_node *initial, const ir_node *indices, const ir_node *updates,
                          ir_combiner combiner, int axis) {
    const ir_node *operands[] = {initial, indices, updates};
    return ir_add_node(initial->graph,
                       &(ir_node){IR_SCATTER, 3, operands, .axis = axis, .combiner = combiner});
}

const ir_node *ir_segment(const ir_node *values, const ir_node *starts, const ir_node *ends,
                          ir_combiner combiner, int axis) {
    const ir_node *operands[] = {values, starts, ends};
    return ir_add_node(values->graph,
                       &(ir_node){IR_SEGMENT, 3, operands, .axis = axis, .combiner = combiner});
}

const ir_node *ir_call(ir_graph *graph, ir_routine routine, const ir_node *first,
                       const ir_node *second, const ir_size *size) {
    const ir_node *operands[] = {first, second};
    size_t count = first == NULL ? 0 : 1 + (size_t)(second != NULL);
    return ir_add_node(graph, &(ir_node){IR_CALL, count, operands, .routine = routine,
                                         .size_count = size != NULL, .sizes = &size});
}

const ir_node *ir_call_with(ir_routine routine, const ir_node *const *operands,
                            const ir_size *size) {
    return ir_add_node(operands[0]->graph,
                       &(ir_node){IR_CALL, (size_t)ir_routine_operand_count(routine), operands,
                                  .routine = routine, .size_count = size != NULL, .sizes = &size});
}

const ir_node *ir_dot(const ir_node *x, const ir_node *y) {
    return ir_binary(IR_DOT, x, y);
}

double ir_estimated_count(const ir_node *node) {
    return ir_size_estimate(ir_shape_count(node->graph->context, &node->shape));
}

int64_t ir_fixed_count(const ir_node *node) {
    // The shape rules have refused any product that overflows, unless it also has a zero.
    uint64_t count = 1;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int64_t size = 0;
        if (!ir_size_is_constant(node->shape.sizes[axis], &size)) {
            return -1;
        }
        count *= (uint64_t)size;
    }
    return (int64_t)count;
}

const ir_size *ir_as_size(const ir_node *node) {
    ir_graph *graph = node->graph;
    node = ir_reshape(node, &scalar_shape);
    node = ir_dtype_is(node->dtype, IR_UNSIGNED) ? ir_cast(node, WF_INT64) : node;
    const ir_size *const *known = ir_known_elements(node);
    if (known != NULL) {
        return known[0];
    }
    const ir_size *symbol = ir_map_get(&graph->size_symbols, &node->id, sizeof(node->id));
    if (symbol == NULL ||
        !ir_scope_is_within(graph->scope,
                            ir_symbol_definition(graph, ir_size_atom(symbol))->scope)) {
        symbol = ir_size_fresh_symbol(graph->context, "$");
        add_with_operand(node, (ir_node){IR_DEFINE_SIZE, .size_count = 1, .sizes = &symbol});
    }
    return symbol;
}

bool ir_is_splat(const ir_node *node, uint64_t *bits) {
    for (int i = 0; i < MAX_SPLAT_VIEWS && ir_ops[node->op].kind == IR_VIEW; i++) {
        node = node->operands[0];
    }
    bool is_splat = node->op == IR_CONSTANT && ir_fixed_count(node) == 1 &&
                    !ir_dtype_is(node->dtype, IR_COMPLEX);
    if (is_splat && bits != NULL) {
        *bits = ir_bits_load(node->dtype, node->data, 0);
    }
    return is_splat;
}

bool ir_is_splat_of(const ir_node *node, double value) {
    uint64_t bits = 0;
    if (!ir_is_splat(node, &bits)) {
        return false;
    }
    double held = ir_bits_to_double(node->dtype, bits);
    return held == value &&
           (!ir_dtype_is(node->dtype, IR_FLOAT) || !signbit(held) == !signbit(value));
}

const ir_node *ir_is_not_negative(const ir_node *x) {
    return ir_binary(IR_LESS_EQUAL, ir_splat_like(x, 0), x);
}
