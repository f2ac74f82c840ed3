// Turns the sizes and axes that users pass, as numbers or as tensors, into the IR's.
#include <inttypes.h>
#include <limits.h>

#include "frontend/builder.h"
#include "ir/build.h"

enum {
    // Each is a symbol, and the offsets of a split are sums of them all.
    MAX_COMPUTED_SIZES = 64,
    // Enough for a shape that is joined from a few others, and it keeps building linear.
    MAX_PACKING_STEPS = 8,
};

wf_size wf_size_from_number(int64_t number) {
    return (wf_size){.number = number};
}

wf_size wf_size_from_tensor(wf_tensor *tensor) {
    return (wf_size){.tensor = tensor, .is_tensor = true};
}

static bool comes_from_data(const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (ir_symbol_is_computed(size->leaves[i])) {
            return true;
        }
    }
    return false;
}

// The symbol, if the size is just a value that was read from a tensor.
static const ir_atom *as_computed_symbol(const ir_size *size) {
    return comes_from_data(size) && size->leaves[0]->size == size ? size->leaves[0] : NULL;
}

const ir_size *size_asks_for_default(const ir_size *size) {
    if (as_computed_symbol(size) == NULL) {
        return ir_size_constant(size->context, ir_size_is(size, -1));
    }
    return ir_size_equal(size, ir_size_constant(size->context, -1));
}

const ir_size *size_or_default(wf_graph *graph, const ir_size *size, const ir_size *fallback) {
    const ir_atom *symbol = as_computed_symbol(size);
    if (symbol == NULL) {
        return ir_size_is(size, -1) ? fallback : size;
    }
    // Choosing among tensors gives one new symbol. A choice among sizes is a polynomial, and the
    // product of several would have exponentially many terms.
    const ir_node *value = ir_cast(ir_symbol_definition(graph->ir, symbol)->operands[0], WF_INT64);
    const ir_node *asks = ir_binary(IR_EQUAL, value, ir_splat_like(value, -1));
    return ir_as_size(ir_select(asks, ir_size_scalar(graph->ir, WF_INT64, fallback), value));
}

const ir_size *size_direction(const ir_size *size) {
    const ir_size *is_negative = ir_size_less(size, ir_size_constant(size->context, 0));
    return ir_size_offset(ir_size_scale(is_negative, -2), 1);
}

const ir_size *steps_to_cover(const ir_size *span, const ir_size *stride) {
    return ir_size_ceil_divide(ir_size_maximum(span, ir_size_constant(span->context, 0)),
                               ir_size_maximum(stride, ir_size_constant(span->context, 1)));
}

wf_tensor *size_tensor(wf_graph *graph, wf_dtype dtype, const ir_size *size) {
    return tensor_new(graph, ir_size_scalar(graph->ir, dtype, size));
}

int64_t known_size(wf_graph *graph, const ir_size *size, const char *what) {
    int64_t value = 0;
    if (ir_size_is_constant(size, &value)) {
        return value;
    }
    for (size_t i = 0; i < graph->ir->inputs.count && !comes_from_data(size); i++) {
        const ir_node *input = graph->ir->inputs.items[i];
        for (int axis = 0; axis < input->shape.rank; axis++) {
            if (ir_size_uses(size, input->shape.sizes[axis])) {
                ir_fail(size->context, WF_UNIMPLEMENTED,
                        "%s must be known when the graph is built, but depends on the size %s: "
                        "bind axis %d of input \"%s\" to a number",
                        what, ir_size_text(input->shape.sizes[axis]), axis, input->text);
            }
        }
    }
    ir_fail(size->context, WF_UNIMPLEMENTED,
            "%s must be known when the graph is built, but depends on a tensor's values", what);
}

bool size_is_one(wf_graph *graph, const ir_size *size) {
    const ir_size *is_one = ir_size_equal(size, ir_size_constant(size->context, 1));
    return known_size(graph, is_one, "which axes have size 1") != 0;
}

// An element of a constant that is too long for the graph to fold, or NULL for any other node.
static const ir_size *constant_element(const ir_node *node, int64_t index) {
    uint64_t bits = 0;
    if (node->op == IR_CONSTANT) {
        bits = ir_bits_load(node->dtype, node->data, index);
    } else if (!ir_is_splat(node, &bits)) {
        return NULL;
    }
    return ir_size_constant(node->graph->context, ir_bits_to_integer(node->dtype, bits));
}

// Whether the node's elements are just those of its operands, in order and of a known number.
static bool is_plain_packing(const ir_node *node) {
    bool is_plain = node->condition_count == 0 &&
                    (node->op == IR_RESHAPE || (node->op == IR_CONCAT && node->axis == 0));
    for (size_t i = 0; is_plain && i < node->operand_count; i++) {
        is_plain = ir_fixed_count(node->operands[i]) >= 0;
    }
    return is_plain;
}

// Moves back to the node that the element comes from, so
// that a size stays the same size after it is packed into a shape with others.
static const ir_node *source_of_element(const ir_node *node, int64_t *index) {
    for (int step = 0; step < MAX_PACKING_STEPS && is_plain_packing(node); step++) {
        size_t piece = 0;
        for (; *index >= ir_fixed_count(node->operands[piece]); piece++) {
            *index -= ir_fixed_count(node->operands[piece]);
        }
        node = node->operands[piece];
    }
    return node;
}

// The value that one element has when the graph runs, which may need a symbol.
static const ir_size *computed_element(const wf_tensor *tensor, int64_t index, const char *what) {
    ir_context *context = context_of(tensor);
    if (ir_fixed_count(tensor->node) > MAX_COMPUTED_SIZES) {
        ir_fail(context, WF_UNIMPLEMENTED,
                "%s must be a constant if it has more than %d elements, as %s has", what,
                MAX_COMPUTED_SIZES, type_of(tensor));
    }
    const ir_node *source = source_of_element(tensor->node, &index);
    ir_shape flat = {1, {ir_shape_count(context, &source->shape)}};
    return ir_as_size(ir_slice_axis(ir_reshape(source, &flat), 0, ir_size_constant(context, index),
                                    ir_size_constant(context, 1), NULL));
}

size_vector tensor_sizes(wf_tensor *tensor, const char *what) {
    ir_context *context = context_of(tensor);
    if (tensor->weak.kind != WEAK_NONE) {
        tensor = with_dtype(tensor, WF_INT64);
    }
    const ir_node *node = tensor->node;
    if (!ir_dtype_is(node->dtype, IR_INTEGER)) {
        FAIL_INVALID(tensor, "%s must be of an integer dtype, not %s", what, type_of(tensor));
    }
    int64_t count = known_size(tensor->graph, ir_shape_count(context, &node->shape),
                               ir_format(context, "the length of %s", what));
    // One number can fill a tensor of any length, and listing it would take all of memory.
    const int most_sizes = 1 << 20;
    if (count > most_sizes) {
        ir_fail(context, WF_UNIMPLEMENTED, "%s can have at most %d elements, unlike %s", what,
                most_sizes, type_of(tensor));
    }
    const ir_size *const *known = ir_known_elements(node);
    IR_ARRAY(const ir_size *) sizes = {0};
    for (int64_t i = 0; i < count; i++) {
        const ir_size *size = known != NULL ? known[i] : constant_element(node, i);
        IR_PUSH(context, &sizes, size != NULL ? size : computed_element(tensor, i, what));
    }
    return (size_vector){sizes.count, sizes.items};
}

const ir_size *resolve_size(wf_graph *graph, wf_size size, const char *what) {
    if (!size.is_tensor) {
        return ir_size_constant(graph->ir->context, size.number);
    }
    tensor_check(graph, size.tensor);
    expect_rank(size.tensor, 0, what);
    return tensor_sizes(size.tensor, what).items[0];
}

size_vector resolve_sizes(wf_graph *graph, const wf_sizes *sizes, const char *what) {
    ir_context *context = graph->ir->context;
    if (sizes->count < 0 || sizes->count > WF_MAX_SIZES) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s cannot have %d items", what, sizes->count);
    }
    IR_ARRAY(const ir_size *) result = {0};
    for (int i = 0; i < sizes->count; i++) {
        wf_size item = sizes->items[i];
        if (!item.is_tensor || wf_tensor_rank(item.tensor) == 0) {
            IR_PUSH(context, &result, resolve_size(graph, item, what));
            continue;
        }
        tensor_check(graph, item.tensor);
        expect_rank(item.tensor, 1, what);
        size_vector elements = tensor_sizes(item.tensor, what);
        for (size_t j = 0; j < elements.count; j++) {
            IR_PUSH(context, &result, elements.items[j]);
        }
    }
    return (size_vector){result.count, result.items};
}

const ir_size *count_as_size(wf_tensor *count, const ir_size *most) {
    const ir_size *size = tensor_sizes(count, "the number of results").items[0];
    size = ir_size_maximum(size, ir_size_constant(size->context, 0));
    return most != NULL ? ir_size_minimum(size, most) : size;
}

ir_shape resolve_shape(wf_graph *graph, const wf_sizes *sizes, const char *what) {
    size_vector list = resolve_sizes(graph, sizes, what);
    if (list.count > WF_MAX_RANK) {
        ir_fail(graph->ir->context, WF_UNIMPLEMENTED, "%s has %zu axes, and the most is %d", what,
                list.count, WF_MAX_RANK);
    }
    ir_shape shape = {(int)list.count};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = list.items[axis];
    }
    return shape;
}

size_vector resolve_sizes_per_axis(wf_tensor *x, const wf_sizes *sizes, int count,
                                   const char *what) {
    size_vector list = resolve_sizes(x->graph, sizes, what);
    int needed = count * wf_tensor_rank(x);
    if (list.count != (size_t)needed) {
        FAIL_INVALID(x, "%s must have %d values for %s, not %zu", what, needed, type_of(x),
                     list.count);
    }
    return list;
}

int64_t tensor_known_integer(wf_tensor *tensor, const char *what) {
    size_vector sizes = tensor_sizes(tensor, what);
    if (sizes.count != 1) {
        FAIL_INVALID(tensor, "%s must be one integer, not %s", what, type_of(tensor));
    }
    return known_size(tensor->graph, sizes.items[0], what);
}

static int narrow_axis(const wf_tensor *tensor, int64_t axis) {
    if (axis < INT_MIN || axis > INT_MAX) {
        FAIL_INVALID(tensor, "axis %" PRId64 " is out of range", axis);
    }
    return (int)axis;
}

int tensor_known_axis(wf_tensor *tensor, const char *what) {
    return narrow_axis(tensor, tensor_known_integer(tensor, what));
}

wf_axes tensor_known_axes(wf_tensor *tensor, const char *what) {
    size_vector sizes = tensor_sizes(tensor, what);
    if (sizes.count > WF_MAX_RANK) {
        FAIL_INVALID(tensor, "%s cannot have %zu items", what, sizes.count);
    }
    wf_axes axes = {(int)sizes.count};
    for (int i = 0; i < axes.count; i++) {
        axes.items[i] = narrow_axis(tensor, known_size(tensor->graph, sizes.items[i], what));
    }
    return axes;
}

static int resolve_axis_among(const wf_tensor *x, int axis, int rank) {
    if (axis < -rank || axis >= rank) {
        FAIL_INVALID(x, "axis %d is out of range for %s", axis, type_of(x));
    }
    return axis < 0 ? axis + rank : axis;
}

int resolve_axis(const wf_tensor *x, int axis) {
    return resolve_axis_among(x, axis, wf_tensor_rank(x));
}

int resolve_new_axis(const wf_tensor *x, int axis) {
    return resolve_axis_among(x, axis, wf_tensor_rank(x) + 1);
}

bool axes_contain(const wf_axes *axes, int axis) {
    for (int i = 0; i < axes->count; i++) {
        if (axes->items[i] == axis) {
            return true;
        }
    }
    return false;
}

int axes_count(const wf_tensor *x, wf_axes axes) {
    int count = axes.all ? wf_tensor_rank(x) : axes.count;
    if (count < 0 || count > WF_MAX_RANK) {
        FAIL_INVALID(x, "a list of axes cannot have %d items", count);
    }
    return count;
}

wf_axes resolve_axes(const wf_tensor *x, wf_axes axes) {
    int count = axes_count(x, axes);
    wf_axes result = {0};
    for (; result.count < count; result.count++) {
        int axis = axes.all ? result.count : resolve_axis(x, axes.items[result.count]);
        if (axes_contain(&result, axis)) {
            FAIL_INVALID(x, "axis %d of %s is listed twice", axis, type_of(x));
        }
        result.items[result.count] = axis;
    }
    return result;
}

wf_axes resolve_permutation(const wf_tensor *x, wf_axes permutation) {
    wf_axes axes = resolve_axes(x, permutation);
    if (axes.count != wf_tensor_rank(x)) {
        FAIL_INVALID(x, "a permutation of %d axes does not fit %s", axes.count, type_of(x));
    }
    for (int axis = 0; permutation.all && axis < axes.count; axis++) {
        axes.items[axis] = axes.count - 1 - axis;
    }
    return axes;
}
