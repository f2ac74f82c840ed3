// Operands are simplified before their users, so each rule looks only one or two nodes back.
#include "passes/simplify.h"

#include <float.h>
#include <math.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/simplify_dots.h"
#include "passes/simplify_indexing.h"
#include "passes/simplify_views.h"

// Multiplying by the reciprocal rounds the same real number, if the reciprocal is exact.
static const ir_node *divide_by_power_of_two(const ir_node *x, const ir_node *divisor) {
    const double power_of_two_fraction = 0.5;
    uint64_t bits = 0;
    if (!ir_dtype_is(x->dtype, IR_FLOAT) || !ir_is_splat(divisor, &bits)) {
        return NULL;
    }
    double value = ir_bits_to_double(x->dtype, bits);
    double least = x->dtype == WF_FLOAT32 ? FLT_MIN : DBL_MIN;
    bool is_exact = fabs(frexp(value, &(int){0})) == power_of_two_fraction &&
                    fabs(value) >= least && fabs(value) <= 1 / least;
    return is_exact ? ir_binary(IR_MULTIPLY, x, ir_splat_like(x, 1 / value)) : NULL;
}

// Whether every value of one dtype survives a cast to the other.
static bool widens(wf_dtype from, wf_dtype to) {
    bool is_wider = wf_dtype_size(to) > wf_dtype_size(from);
    if (ir_dtype_is(from, IR_FLOAT)) {
        return is_wider && ir_dtype_is(to, IR_FLOAT);
    }
    bool keeps_sign = ir_dtype_is(from, IR_UNSIGNED) || !ir_dtype_is(to, IR_UNSIGNED);
    return from == WF_BOOL || (is_wider && keeps_sign);
}

// Integers and bools have already folded among themselves. What a float becomes at the edges of an
// integer's range is left to the code generator, so that it is written once.
static const ir_node *cast_constant(const ir_node *x, wf_dtype dtype) {
    uint64_t bits = 0;
    if (!ir_is_splat(x, &bits) || x->dtype == WF_UINT64) {
        return NULL;
    }
    if (!ir_dtype_is(x->dtype, IR_FLOAT)) {
        bits = ir_bits_from_integer(dtype, ir_bits_to_integer(x->dtype, bits));
        return ir_splat(x->graph, dtype, &x->shape, bits);
    }
    double value = ir_bits_to_double(x->dtype, bits);
    bool is_inside = value > ir_bits_to_double(dtype, ir_bits_lowest(dtype)) &&
                     value < ir_bits_to_double(dtype, ir_bits_highest(dtype));
    return is_inside || value == 0
               ? ir_splat(x->graph, dtype, &x->shape, ir_bits_from_double(dtype, value))
               : NULL;
}

static const ir_node *simplify_cast(const ir_node *x, wf_dtype dtype) {
    if (x->op == IR_CAST && x->operands[0]->dtype == dtype && widens(dtype, x->dtype)) {
        return x->operands[0];
    }
    return cast_constant(x, dtype);
}

// The operand that the other leaves unchanged, or NULL.
static const ir_node *beside_identity(const ir_node *x, const ir_node *y, double identity) {
    if (ir_is_splat_of(y, identity)) {
        return x;
    }
    return ir_is_splat_of(x, identity) ? y : NULL;
}

// Known terms are added now, so that the exponent in the gradient of a power is known too.
static const ir_node *simplify_add(const ir_node *x, const ir_node *y) {
    uint64_t bits[2];
    if (ir_dtype_is(x->dtype, IR_FLOAT) && ir_is_splat(x, &bits[0]) && ir_is_splat(y, &bits[1])) {
        double sum = ir_bits_to_double(x->dtype, bits[0]) + ir_bits_to_double(x->dtype, bits[1]);
        if (fabs(sum) <= FLT_MAX) {
            return ir_splat_like(x, sum);
        }
    }
    // Adding 0.0 would turn -0.0 into 0.0.
    return beside_identity(x, y, -0.0);
}

// An unset may as well have the other side's values.
static const ir_node *simplify_select(const ir_node *condition, const ir_node *yes,
                                      const ir_node *no) {
    uint64_t bits = 0;
    if (ir_is_splat(condition, &bits)) {
        return bits != 0 ? yes : no;
    }
    if (yes->op == IR_UNSET) {
        return no;
    }
    return no->op == IR_UNSET ? yes : NULL;
}

static const ir_node *simplify_arithmetic(const ir_node *draft) {
    const ir_node *x = draft->operands[0];
    const ir_node *y = draft->operands[draft->operand_count - 1];
    switch (draft->op) {
    case IR_ADD:
        return simplify_add(x, y);
    case IR_SUBTRACT:
        return ir_is_splat_of(y, 0) ? x : NULL;
    case IR_MULTIPLY:
        return beside_identity(x, y, 1);
    case IR_DIVIDE:
    case IR_FLOOR_DIVIDE:
        return ir_is_splat_of(y, 1) ? x : divide_by_power_of_two(x, y);
    case IR_POWER:
        if (ir_is_splat_of(y, 2)) {
            return ir_binary(IR_MULTIPLY, x, x);
        }
        return ir_is_splat_of(y, 1) ? x : NULL;
    case IR_NEGATE:
    case IR_NOT:
        return x->op == draft->op ? x->operands[0] : NULL;
    case IR_CAST:
        return simplify_cast(x, draft->dtype);
    case IR_SELECT:
        return simplify_select(x, draft->operands[1], y);
    case IR_CHECK:
        return always_holds(x) ? draft->operands[ir_passed_operand(draft)] : NULL;
    default:
        return NULL;
    }
}

// The least shape on which the operation can be done before broadcasting. Two different sizes may
// each turn out to be 1, so only the result's size is sure to hold both.
static ir_shape narrowest_shape(const ir_node *draft) {
    ir_shape shape = before_broadcast(draft->operands[0])->shape;
    for (size_t i = 1; i < draft->operand_count; i++) {
        const ir_shape *other = &before_broadcast(draft->operands[i])->shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (ir_size_is(shape.sizes[axis], 1)) {
                shape.sizes[axis] = other->sizes[axis];
            } else if (!ir_size_is(other->sizes[axis], 1) &&
                       other->sizes[axis] != shape.sizes[axis]) {
                shape.sizes[axis] = draft->shape.sizes[axis];
            }
        }
    }
    return shape;
}

static const ir_node *simplify_elementwise(ir_graph *graph, const ir_node *draft) {
    // A check reports a position in its own shape, and must not fail if that shape is empty.
    ir_shape shape = draft->op == IR_CHECK ? draft->shape : narrowest_shape(draft);
    const ir_node **operands = IR_NEW_ARRAY(graph->context, const ir_node *, draft->operand_count);
    for (size_t i = 0; i < draft->operand_count; i++) {
        operands[i] = simplified_broadcast(draft->operands[i], &shape);
    }
    ir_node narrow = *draft;
    narrow.operands = operands;
    const ir_node *result = simplify_arithmetic(&narrow);
    return simplified_broadcast(result != NULL ? result : ir_add_node(graph, &narrow),
                                &draft->shape);
}

// A sum of floats starts from 0.0, and so turns -0.0 into it.
static bool combines_one_element(const ir_node *draft) {
    const ir_node *x = draft->operands[0];
    return (draft->op == IR_REDUCE || draft->op == IR_SCAN) && draft->operand_count == 1 &&
           !draft->exclusive && ir_size_is(x->shape.sizes[draft->axis], 1) &&
           ir_shape_equal(&x->shape, &draft->shape) &&
           (draft->combiner != IR_COMBINE_SUM || !ir_dtype_is(x->dtype, IR_FLOAT));
}

// What is the same in every iteration needs no element, and so its users may leave the loop.
static const ir_node *simplify_element(ir_graph *graph, const ir_node *draft) {
    const ir_node *rows = draft->operands[0];
    const ir_node *source = before_broadcast(rows);
    const ir_size *length = source->shape.sizes[draft->axis];
    uint64_t bits = 0;
    if (ir_size_is(length, 1)) {
        return ir_broadcast(source, &draft->shape);
    }
    if (ir_is_splat(rows, &bits)) {
        return ir_splat(graph, draft->dtype, &draft->shape, bits);
    }
    source = length == rows->shape.sizes[draft->axis] ? source : rows;
    return ir_broadcast(ir_element(graph->scope->loop, source, draft->axis), &draft->shape);
}

static bool only_moves_unsets(const ir_node *draft) {
    bool does = ir_ops[draft->op].kind == IR_VIEW || draft->op == IR_CONCAT ||
                draft->op == IR_ELEMENT || draft->op == IR_PACK;
    for (size_t i = 0; does && i < draft->operand_count; i++) {
        does = draft->operands[i]->op == IR_UNSET;
    }
    return does;
}

static const ir_node *simplify_node(ir_rewriter *rewriter, const ir_node *old) {
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (only_moves_unsets(&draft)) {
        return ir_unset(rewriter->graph, old->dtype, &old->shape);
    }
    bool is_sole_transpose = old->op == IR_TRANSPOSE && rewriter->uses[old->operands[0]->id] == 1;
    const ir_node *absorbed = is_sole_transpose ? absorbed_transpose(&draft) : NULL;
    if (absorbed != NULL) {
        return absorbed;
    }
    if (ir_ops[old->op].kind == IR_VIEW || old->op == IR_CONCAT) {
        return simplified_view(&draft, rewriter->state);
    }
    if (ir_ops[old->op].kind == IR_ELEMENTWISE) {
        return simplify_elementwise(rewriter->graph, &draft);
    }
    if (old->op == IR_ELEMENT) {
        return simplify_element(rewriter->graph, &draft);
    }
    if (old->op == IR_GATHER) {
        return simplified_gather(rewriter->graph, &draft);
    }
    if (old->op == IR_SCATTER) {
        bool owns_updates = rewriter->uses[old->operands[2]->id] == 1;
        return simplified_scatter(rewriter->graph, &draft, owns_updates);
    }
    if (old->op == IR_DOT) {
        return simplified_dot(&draft);
    }
    if (old->op == IR_CALL) {
        return simplified_call(rewriter->graph, &draft);
    }
    if (old->operand_count > 0 && combines_one_element(&draft)) {
        return draft.operands[0];
    }
    return ir_add_node(rewriter->graph, &draft);
}

const ir_graph *simplify(const ir_graph *graph, const pass_options *options) {
    (void)options;
    ir_map piece_offsets = {0};
    return ir_rewrite(graph, simplify_node, &piece_offsets);
}
