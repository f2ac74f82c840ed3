// Comparisons, logic, bit operations and selection.
#include <math.h>

#include "frontend/builder.h"
#include "ir/build.h"

wf_tensor *wf_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_EQUAL, IR_ANY_DTYPE, x, y);
}

wf_tensor *wf_not_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_NOT_EQUAL, IR_ANY_DTYPE, x, y);
}

wf_tensor *wf_less(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_LESS, IR_REAL, x, y);
}

wf_tensor *wf_less_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_LESS_EQUAL, IR_REAL, x, y);
}

wf_tensor *wf_greater(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_LESS, IR_REAL, y, x);
}

wf_tensor *wf_greater_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_LESS_EQUAL, IR_REAL, y, x);
}

wf_tensor *wf_is_nan(wf_tensor *x) {
    BEGIN_OP(x);
    return apply_binary(IR_NOT_EQUAL, IR_FLOAT, x, x);
}

wf_tensor *wf_is_inf(wf_tensor *x) {
    BEGIN_OP(x);
    return wf_equal(apply_unary(IR_ABS, IR_FLOAT, x), number(x, INFINITY));
}

wf_tensor *wf_is_finite(wf_tensor *x) {
    BEGIN_OP(x);
    return wf_less(apply_unary(IR_ABS, IR_FLOAT, x), number(x, INFINITY));
}

wf_tensor *wf_logical_and(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_AND, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_or(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_OR, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_xor(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_XOR, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_not(wf_tensor *x) {
    BEGIN_OP(x);
    return apply_unary(IR_NOT, IR_BOOLEAN, x);
}

wf_tensor *wf_where(wf_tensor *condition, wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(condition, x, y);
    match_dtypes(&x, &y, IR_ANY_DTYPE);
    const ir_node *operands[] = {with_dtype(condition, WF_BOOL)->node, x->node, y->node};
    ir_shape shape = broadcast_shape(&x->node->shape, &y->node->shape);
    shape = broadcast_shape(&shape, &condition->node->shape);
    for (size_t i = 0; i < IR_COUNT(operands); i++) {
        operands[i] = require_broadcast(operands[i], &shape, "cannot broadcast %T, %T and %T",
                                        condition->node, x->node, y->node);
    }
    return tensor_new(x->graph, ir_select(operands[0], operands[1], operands[2]));
}

wf_tensor *wf_select(wf_tensor *condition, wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(condition, x, y);
    match_dtypes(&x, &y, IR_ANY_DTYPE);
    const ir_node *yes = x->node;
    const ir_node *no = y->node;
    require_same_shape(&yes, &no);
    const ir_node *choice = with_dtype(condition, WF_BOOL)->node;
    if (choice->shape.rank > 0) {
        bool chooses_rows = choice->shape.rank == 1 && yes->shape.rank > 1;
        ir_shape shape = chooses_rows ? (ir_shape){1, {yes->shape.sizes[0]}} : yes->shape;
        choice = require_shape(choice, &shape, "the condition %T matches neither %T nor its rows",
                               choice, yes);
    }
    while (choice->shape.rank < yes->shape.rank) {
        choice = ir_insert_axis(choice, choice->shape.rank);
    }
    return tensor_new(x->graph, ir_select(ir_broadcast(choice, &yes->shape), yes, no));
}

wf_tensor *wf_bitwise_and(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_AND, IR_INTEGER, x, y);
}

wf_tensor *wf_bitwise_or(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_OR, IR_INTEGER, x, y);
}

wf_tensor *wf_bitwise_xor(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_XOR, IR_INTEGER, x, y);
}

wf_tensor *wf_invert(wf_tensor *x) {
    BEGIN_OP(x);
    return apply_unary(IR_NOT, IR_INTEGER, x);
}

wf_tensor *wf_left_shift(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_SHIFT_LEFT, IR_INTEGER, x, y);
}

wf_tensor *wf_right_shift(wf_tensor *x, wf_tensor *y) {
    BEGIN_OP(x, y);
    return apply_binary(IR_SHIFT_RIGHT, IR_INTEGER, x, y);
}
