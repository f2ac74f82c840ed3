// Each complex node becomes its two parts. One that only moves numbers also gets a form that moves
// them as pairs, for users that want them so. A form that nothing uses is dropped afterwards.
#include "passes/split_complex.h"

#include <float.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

typedef struct complex_value {
    const ir_node *real;
    const ir_node *imaginary;
    const ir_node *packed; // float[..., 2], or NULL if only joining the parts would give that
} complex_value;

typedef struct complex_split {
    complex_value *values; // by old id
    bool *is_output;
} complex_split;

static bool is_complex(const ir_node *node) {
    return ir_dtype_is(node->dtype, IR_COMPLEX);
}

static complex_value operand_value(const ir_rewriter *rewriter, const ir_node *old,
                                   size_t operand) {
    return ((const complex_split *)rewriter->state)->values[old->operands[operand]->id];
}

static const ir_node *part_of(const ir_node *packed, int part) {
    ir_context *context = packed->graph->context;
    int last = packed->shape.rank - 1;
    return ir_remove_axis(ir_slice_axis(packed, last, ir_size_constant(context, part),
                                        ir_size_constant(context, 1), NULL),
                          last);
}

static complex_value from_packed(const ir_node *packed) {
    const ir_node *real = part_of(packed, 0);
    return (complex_value){real, part_of(packed, 1), packed};
}

static const ir_node *to_packed(complex_value value) {
    if (value.packed != NULL) {
        return value.packed;
    }
    int last = value.real->shape.rank;
    const ir_node *real = ir_insert_axis(value.real, last);
    return ir_concat((const ir_node *[]){real, ir_insert_axis(value.imaginary, last)}, 2, last);
}

static ir_shape with_pairs(ir_context *context, const ir_shape *shape) {
    return ir_shape_insert(shape, shape->rank, ir_size_constant(context, 2));
}

// A single number becomes two scalars, which later passes can see the values of.
static complex_value split_constant(ir_graph *graph, const ir_node *old) {
    wf_dtype part = ir_dtype_part(old->dtype);
    if (ir_fixed_count(old) != 1) {
        ir_shape shape = with_pairs(graph->context, &old->shape);
        return from_packed(ir_constant(graph, part, &shape, old->data));
    }
    uint64_t bits[] = {ir_bits_load(part, old->data, 0), ir_bits_load(part, old->data, 1)};
    const ir_node *real = ir_splat(graph, part, &old->shape, bits[0]);
    complex_value value = {real, ir_splat(graph, part, &old->shape, bits[1])};
    if (old->shape.rank < IR_MAX_RANK) {
        ir_shape shape = with_pairs(graph->context, &old->shape);
        value.packed = bits[0] == bits[1] ? ir_splat(graph, part, &shape, bits[0])
                                          : ir_constant(graph, part, &shape, old->data);
    }
    return value;
}

// a * b + c * d, or their difference. Nodes are built one statement at a time, here and below, so
// that their order doesn't depend on the C compiler.
static const ir_node *combine_products(ir_op product, ir_op op, const ir_node *a, const ir_node *b,
                                       const ir_node *c, const ir_node *d) {
    const ir_node *first = ir_binary(product, a, b);
    return ir_binary(op, first, ir_binary(product, c, d));
}

// `product` is a multiply or a dot.
static complex_value multiply(ir_op product, complex_value x, complex_value y) {
    const ir_node *real =
        combine_products(product, IR_SUBTRACT, x.real, y.real, x.imaginary, y.imaginary);
    return (complex_value){
        real, combine_products(product, IR_ADD, x.real, y.imaginary, x.imaginary, y.real)};
}

static const ir_node *larger_magnitude(complex_value x) {
    const ir_node *real = ir_unary(IR_ABS, x.real);
    return ir_binary(IR_MAXIMUM, real, ir_unary(IR_ABS, x.imaginary));
}

// One half where a sum of two parts could overflow, and one elsewhere.
static const ir_node *safe_scale(complex_value x, complex_value y) {
    const double half = 0.5;
    const ir_node *largest = larger_magnitude(x);
    largest = ir_binary(IR_MAXIMUM, largest, larger_magnitude(y));
    double limit = half * (largest->dtype == WF_FLOAT32 ? FLT_MAX : DBL_MAX);
    const ir_node *is_huge = ir_binary(IR_LESS, ir_splat_like(largest, limit), largest);
    const ir_node *one = ir_splat_like(largest, 1);
    return ir_select(is_huge, ir_splat_like(largest, half), one);
}

// The scaled parts, in their order where `keeps_order` holds and swapped elsewhere.
static complex_value arrange(complex_value x, const ir_node *scale, const ir_node *keeps_order) {
    const ir_node *real = ir_binary(IR_MULTIPLY, x.real, scale);
    const ir_node *imaginary = ir_binary(IR_MULTIPLY, x.imaginary, scale);
    const ir_node *first = ir_select(keeps_order, real, imaginary);
    return (complex_value){first, ir_select(keeps_order, imaginary, real)};
}

// Smith's method, which squares nothing. With the parts arranged so that |c| >= |d|, and r = d / c:
//     (a + bi) / (c + di) = ((a + b r) + (b - a r) i) / (c + d r)
// Swapping the parts of both numbers conjugates their quotient.
static complex_value divide(complex_value x, complex_value y) {
    const ir_node *scale = safe_scale(x, y);
    const ir_node *magnitude = ir_unary(IR_ABS, y.imaginary);
    const ir_node *keeps_order = ir_binary(IR_LESS_EQUAL, magnitude, ir_unary(IR_ABS, y.real));
    x = arrange(x, scale, keeps_order);
    y = arrange(y, scale, keeps_order);
    // Avoiding 0 / 0 lets a division by zero give infinities, as it does in C.
    const ir_node *is_zero = ir_binary(IR_EQUAL, y.real, ir_splat_like(y.real, 0));
    const ir_node *ratio =
        ir_select(is_zero, y.imaginary, ir_binary(IR_DIVIDE, y.imaginary, y.real));
    const ir_node *divisor = ir_binary(IR_ADD, y.real, ir_binary(IR_MULTIPLY, y.imaginary, ratio));
    const ir_node *real = ir_binary(IR_ADD, x.real, ir_binary(IR_MULTIPLY, x.imaginary, ratio));
    real = ir_binary(IR_DIVIDE, real, divisor);
    const ir_node *cross = ir_binary(IR_MULTIPLY, x.real, ratio);
    const ir_node *imaginary = ir_binary(IR_SUBTRACT, x.imaginary, cross);
    imaginary = ir_select(keeps_order, imaginary, ir_binary(IR_SUBTRACT, cross, x.imaginary));
    return (complex_value){real, ir_binary(IR_DIVIDE, imaginary, divisor)};
}

// The node applied to one part of each complex operand.
static const ir_node *apply_to_part(const ir_rewriter *rewriter, const ir_node *old, int part) {
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        complex_value value = operand_value(rewriter, old, i);
        operands[i] = part == 0 ? value.real : value.imaginary;
        if (!is_complex(old->operands[i])) {
            operands[i] = ir_rewritten(rewriter, old->operands[i]);
        }
    }
    ir_node draft = *old;
    draft.operands = operands;
    return ir_add_node(rewriter->graph, &draft);
}

// Whether the node can work on pairs. One that is stored anyway gains even by joining its operands.
static bool moves_pairs(const ir_rewriter *rewriter, const ir_node *old) {
    if (old->shape.rank == IR_MAX_RANK) {
        return false;
    }
    if (ir_ops[old->op].kind == IR_VIEW || old->op == IR_GATHER || old->op == IR_SCAN) {
        return operand_value(rewriter, old, 0).packed != NULL;
    }
    return old->op == IR_CONCAT || old->op == IR_SCATTER;
}

// The node with a last axis that holds both parts, and that it leaves alone.
static const ir_node *apply_to_pairs(const ir_rewriter *rewriter, const ir_node *old) {
    ir_context *context = rewriter->context;
    const ir_node **operands = IR_NEW_ARRAY(context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        if (is_complex(old->operands[i])) {
            operands[i] = to_packed(operand_value(rewriter, old, i));
        } else {
            const ir_node *indices = ir_rewritten(rewriter, old->operands[i]);
            ir_shape shape = with_pairs(context, &indices->shape);
            operands[i] = ir_broadcast(ir_insert_axis(indices, indices->shape.rank), &shape);
        }
    }
    int rank = old->shape.rank;
    ir_node draft = *old;
    draft.operands = operands;
    draft.shape = with_pairs(context, &old->shape);
    draft.permutation[rank] = (uint8_t)rank;
    const ir_size *starts_and_steps[2 * IR_MAX_RANK];
    if (old->op == IR_SLICE) {
        for (int axis = 0; axis <= rank; axis++) {
            starts_and_steps[axis] = axis < rank ? old->sizes[axis] : ir_size_constant(context, 0);
            starts_and_steps[rank + 1 + axis] =
                axis < rank ? old->sizes[rank + axis] : ir_size_constant(context, 1);
        }
        draft.sizes = starts_and_steps;
        draft.size_count += 2;
    }
    return ir_add_node(rewriter->graph, &draft);
}

static complex_value product_along_axis(const ir_rewriter *rewriter, const ir_node *old) {
    complex_value x = operand_value(rewriter, old, 0);
    const ir_node *operands[] = {x.real, x.imaginary, NULL, NULL};
    for (size_t i = 1; i < old->operand_count; i++) { // a segment's starts and ends
        operands[i + 1] = ir_rewritten(rewriter, old->operands[i]);
    }
    ir_node draft = *old;
    draft.combiner = IR_COMBINE_COMPLEX_PRODUCT;
    draft.operand_count++;
    draft.operands = operands;
    const ir_node *real = ir_add_node(x.real->graph, &draft);
    draft.part = 1;
    return (complex_value){real, ir_add_node(x.real->graph, &draft)};
}

static complex_value split_element(const ir_rewriter *rewriter, const ir_node *old) {
    const ir_node *packed = operand_value(rewriter, old, 0).packed;
    if (packed != NULL) {
        return from_packed(ir_element(rewriter->graph->scope->loop, packed, old->axis));
    }
    const ir_node *real = apply_to_part(rewriter, old, 0);
    return (complex_value){real, apply_to_part(rewriter, old, 1)};
}

static complex_value split_value(ir_rewriter *rewriter, const ir_node *old) {
    switch (old->op) {
    case IR_INPUT:
        return from_packed(ir_unary(IR_UNPACK_COMPLEX, ir_rewrite_copy(rewriter, old)));
    case IR_CONSTANT:
        return split_constant(rewriter->graph, old);
    case IR_PACK_COMPLEX:
        return from_packed(ir_rewritten(rewriter, old->operands[0]));
    case IR_MAKE_COMPLEX:
        return (complex_value){ir_rewritten(rewriter, old->operands[0]),
                               ir_rewritten(rewriter, old->operands[1])};
    case IR_ELEMENT:
        return split_element(rewriter, old);
    case IR_MULTIPLY:
    case IR_DOT:
        return multiply(old->op, operand_value(rewriter, old, 0), operand_value(rewriter, old, 1));
    case IR_DIVIDE:
        return divide(operand_value(rewriter, old, 0), operand_value(rewriter, old, 1));
    default:
        break;
    }
    if (old->combiner == IR_COMBINE_PRODUCT) {
        return product_along_axis(rewriter, old);
    }
    const ir_node *packed = moves_pairs(rewriter, old) ? apply_to_pairs(rewriter, old) : NULL;
    // Two transposes would be traded for one of the result, which would then have to be stored.
    // A scan is stored, so that its parts cost nothing more.
    if (packed != NULL && (old->op == IR_TRANSPOSE || old->op == IR_SCAN)) {
        return from_packed(packed);
    }
    const ir_node *real = apply_to_part(rewriter, old, 0);
    return (complex_value){real, apply_to_part(rewriter, old, 1), packed};
}

static const ir_node *split_node(ir_rewriter *rewriter, const ir_node *old) {
    if (is_complex(old)) {
        const complex_split *split = rewriter->state;
        complex_value value = split->values[old->id] = split_value(rewriter, old);
        return split->is_output[old->id] ? ir_unary(IR_PACK_COMPLEX, to_packed(value)) : NULL;
    }
    if (old->operand_count == 0 || !is_complex(old->operands[0])) {
        return ir_rewrite_copy(rewriter, old);
    }
    complex_value operand = operand_value(rewriter, old, 0);
    if (old->op == IR_EQUAL || old->op == IR_NOT_EQUAL) {
        const ir_node *real = apply_to_part(rewriter, old, 0);
        return ir_binary(old->op == IR_EQUAL ? IR_AND : IR_OR, real,
                         apply_to_part(rewriter, old, 1));
    }
    if (old->op == IR_UNPACK_COMPLEX) {
        return to_packed(operand);
    }
    return old->op == IR_REAL_PART ? operand.real : operand.imaginary;
}

const ir_graph *split_complex(const ir_graph *graph, const pass_options *options) {
    size_t count = graph->nodes.count;
    bool has_complex = false;
    for (size_t id = 0; id < count; id++) {
        has_complex |= is_complex(graph->nodes.items[id]);
    }
    if (!has_complex) {
        return graph;
    }
    complex_split split = {IR_NEW_ARRAY(options->context, complex_value, count),
                           IR_NEW_ARRAY(options->context, bool, count)};
    for (size_t i = 0; i < graph->outputs.count; i++) {
        split.is_output[graph->outputs.items[i].node->id] = true;
    }
    return ir_rewrite(graph, split_node, &split);
}
