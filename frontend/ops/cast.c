// Conversions of values and of bits between dtypes, and the parts of complex numbers.
#include <limits.h>
#include <math.h>

#include "frontend/builder.h"
#include "frontend/ops/elementwise.h"
#include "ir/build.h"

static bool is_complex(const wf_tensor *x) {
    return ir_dtype_is(x->node->dtype, IR_COMPLEX);
}

wf_tensor *wf_complex(wf_tensor *real, wf_tensor *imag) {
    BEGIN_ELEMENTWISE(wf_complex, real, imag);
    return apply_binary(IR_MAKE_COMPLEX, IR_FLOAT, real, imag);
}

wf_tensor *wf_real(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_real, x);
    expect_dtype(x, IR_NUMBER);
    return is_complex(x) ? apply_unary(IR_REAL_PART, IR_COMPLEX, x) : wf_identity(x);
}

wf_tensor *wf_imag(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_imag, x);
    expect_dtype(x, IR_NUMBER);
    return is_complex(x) ? apply_unary(IR_IMAGINARY_PART, IR_COMPLEX, x) : wf_zeros_like(x);
}

wf_tensor *wf_conj(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_conj, x);
    expect_dtype(x, IR_BOOLEAN | IR_NUMBER);
    return is_complex(x) ? wf_complex(wf_real(x), wf_negative(wf_imag(x))) : wf_identity(x);
}

wf_tensor *wf_complex_abs(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_complex_abs, x);
    expect_dtype(x, IR_COMPLEX);
    return apply_binary(IR_HYPOT, IR_FLOAT, wf_real(x), wf_imag(x));
}

wf_tensor *wf_angle(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_angle, x);
    expect_dtype(x, IR_FLOAT | IR_COMPLEX);
    if (is_complex(x)) {
        return wf_atan2(wf_imag(x), wf_real(x));
    }
    return wf_where(wf_less(x, number(x, 0)), number(x, M_PI), wf_zeros_like(x));
}

wf_tensor *wf_cast(wf_tensor *x, wf_dtype dtype) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    if (wf_tensor_kind(x) != WF_DENSE) {
        return with_flat_values(x, wf_cast(flat_values(x), dtype));
    }
    expect_known_dtype(context_of(x), dtype);
    if (x->weak.kind == WEAK_FLOAT) {
        x = with_dtype(x, WF_FLOAT64);
    }
    if (x->node->dtype == dtype) {
        return wf_identity(x);
    }
    if (dtype == WF_STRING || x->node->dtype == WF_STRING) {
        ir_fail(context_of(x), WF_UNIMPLEMENTED, "cannot cast %s to %s: use %s()", type_of(x),
                wf_dtype_name(dtype), dtype == WF_STRING ? "wf_as_string" : "wf_string_to_number");
    }
    if (ir_dtype_is(dtype, IR_COMPLEX)) {
        wf_dtype part = ir_dtype_part(dtype);
        return wf_complex(wf_cast(x, part),
                          is_complex(x) ? wf_cast(wf_imag(x), part) : number(x, 0));
    }
    if (is_complex(x)) {
        return wf_cast(wf_real(x), dtype);
    }
    return dtype == WF_BOOL ? wf_not_equal(x, number(x, 0))
                            : tensor_new(x->graph, ir_cast(x->node, dtype));
}

wf_tensor *wf_to_float(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_to_float, x);
    return wf_cast(x, WF_FLOAT32);
}

wf_tensor *wf_to_double(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_to_double, x);
    return wf_cast(x, WF_FLOAT64);
}

wf_tensor *wf_to_int32(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_to_int32, x);
    return wf_cast(x, WF_INT32);
}

wf_tensor *wf_to_int64(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_to_int64, x);
    return wf_cast(x, WF_INT64);
}

static int64_t bits_in(wf_dtype dtype) {
    return CHAR_BIT * (int64_t)wf_dtype_size(dtype);
}

static wf_dtype unsigned_like(wf_dtype dtype) {
    return ir_dtype_of(IR_UNSIGNED, wf_dtype_size(dtype));
}

// Cuts each word into narrower ones along a new last axis, the least significant first.
static const ir_node *split_words(const ir_node *words, wf_dtype narrow) {
    int axis = words->shape.rank;
    const ir_size *count =
        ir_size_constant(words->graph->context, bits_in(words->dtype) / bits_in(narrow));
    ir_shape shape = ir_shape_insert(&words->shape, axis, count);
    const ir_node *copies = ir_broadcast(ir_insert_axis(words, axis), &shape);
    const ir_node *shifts =
        ir_binary(IR_MULTIPLY, axis_indices(words->graph, words->dtype, &shape, axis),
                  ir_splat_like(copies, (double)bits_in(narrow)));
    return ir_cast(ir_binary(IR_SHIFT_RIGHT, copies, shifts), narrow);
}

// Joins each run of consecutive words into a wider one, in a result of this shape.
static const ir_node *join_words(const ir_node *words, wf_dtype wide, const ir_shape *shape) {
    ir_context *context = words->graph->context;
    int64_t count = bits_in(wide) / bits_in(words->dtype);
    ir_shape runs = ir_shape_insert(shape, shape->rank, ir_size_constant(context, count));
    const ir_node *widened = ir_cast(ir_reshape(words, &runs), wide);
    const ir_node *joined = NULL;
    for (int64_t i = 0; i < count; i++) {
        const ir_node *word = ir_slice_axis(widened, shape->rank, ir_size_constant(context, i),
                                            ir_size_constant(context, 1), NULL);
        word = ir_binary(IR_SHIFT_LEFT, word,
                         ir_splat_like(word, (double)(i * bits_in(words->dtype))));
        joined = i == 0 ? word : ir_binary(IR_OR, joined, word);
    }
    return ir_remove_axis(joined, shape->rank);
}

// The bytes of reals as reals of another dtype, in a shape that has as many bytes.
static const ir_node *bitcast_reals(const ir_node *x, wf_dtype dtype, const ir_shape *shape) {
    const ir_node *words = ir_bitcast(x, unsigned_like(x->dtype));
    if (bits_in(dtype) < bits_in(x->dtype)) {
        words = split_words(words, unsigned_like(dtype));
    } else if (bits_in(dtype) > bits_in(x->dtype)) {
        words = join_words(words, unsigned_like(dtype), shape);
    }
    return ir_bitcast(ir_reshape(words, shape), dtype);
}

wf_tensor *wf_bitcast(wf_tensor *x, wf_dtype dtype) {
    BEGIN_OP(x);
    ir_context *context = context_of(x);
    expect_known_dtype(context, dtype);
    expect_dtype(x, IR_NUMBER);
    if (!ir_dtype_is(dtype, IR_NUMBER)) {
        FAIL_INVALID(x, "cannot read the bytes of %s as %ss", type_of(x), wf_dtype_name(dtype));
    }
    const ir_node *node = x->node;
    ir_shape shape = node->shape;
    if (bits_in(dtype) < bits_in(node->dtype)) {
        shape = ir_shape_insert(&shape, shape.rank,
                                ir_size_constant(context, bits_in(node->dtype) / bits_in(dtype)));
    } else if (bits_in(dtype) > bits_in(node->dtype)) {
        expect_rank_at_least(x, 1, "an operand that is read as a wider dtype");
        const ir_size *ratio = ir_size_constant(context, bits_in(dtype) / bits_in(node->dtype));
        shape.sizes[shape.rank - 1] = ratio;
        node = require_shape(node, &shape, "to be read as %s, %T needs a last size of %Z",
                             wf_dtype_name(dtype), node, ratio);
        shape = ir_shape_remove(&shape, shape.rank - 1);
    }
    node = is_complex(x) ? ir_unary(IR_UNPACK_COMPLEX, node) : node;
    if (!ir_dtype_is(dtype, IR_COMPLEX)) {
        return tensor_new(x->graph, bitcast_reals(node, dtype, &shape));
    }
    shape = ir_shape_insert(&shape, shape.rank, ir_size_constant(context, 2));
    return tensor_new(x->graph,
                      ir_unary(IR_PACK_COMPLEX, bitcast_reals(node, ir_dtype_part(dtype), &shape)));
}
