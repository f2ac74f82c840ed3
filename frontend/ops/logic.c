// Comparisons, logic, bit operations and selection.
#include <math.h>

#include "frontend/builder.h"
#include "frontend/ops/elementwise.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

wf_tensor *wf_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_equal, x, y);
    return apply_binary(IR_EQUAL, IR_ANY_DTYPE, x, y);
}

wf_tensor *wf_not_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_not_equal, x, y);
    return apply_binary(IR_NOT_EQUAL, IR_ANY_DTYPE, x, y);
}

wf_tensor *wf_less(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_less, x, y);
    return apply_binary(IR_LESS, IR_REAL, x, y);
}

wf_tensor *wf_less_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_less_equal, x, y);
    return apply_binary(IR_LESS_EQUAL, IR_REAL, x, y);
}

wf_tensor *wf_greater(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_greater, x, y);
    return apply_binary(IR_LESS, IR_REAL, y, x);
}

wf_tensor *wf_greater_equal(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_greater_equal, x, y);
    return apply_binary(IR_LESS_EQUAL, IR_REAL, y, x);
}

wf_tensor *wf_is_nan(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_is_nan, x);
    return apply_binary(IR_NOT_EQUAL, IR_FLOAT, x, x);
}

wf_tensor *wf_is_inf(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_is_inf, x);
    return wf_equal(apply_unary(IR_ABS, IR_FLOAT, x), number(x, INFINITY));
}

wf_tensor *wf_is_finite(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_is_finite, x);
    return wf_less(apply_unary(IR_ABS, IR_FLOAT, x), number(x, INFINITY));
}

wf_tensor *wf_logical_and(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_logical_and, x, y);
    return apply_binary(IR_AND, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_or(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_logical_or, x, y);
    return apply_binary(IR_OR, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_xor(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_logical_xor, x, y);
    return apply_binary(IR_XOR, IR_BOOLEAN, x, y);
}

wf_tensor *wf_logical_not(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_logical_not, x);
    return apply_unary(IR_NOT, IR_BOOLEAN, x);
}

wf_tensor *wf_where(wf_tensor *condition, wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_where, condition, x, y);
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

// A vector chooses whole rows, which in x and y may have different lengths.
static wf_tensor *select_ragged(wf_tensor *condition, wf_tensor *x, wf_tensor *y) {
    if (wf_tensor_rank(condition) != 1) {
        return wf_where(condition, x, y);
    }
    expect_rank_at_least(x, 1, "x");
    expect_rank_at_least(y, 1, "y");
    const ir_size *rows = item_count(x, 0);
    const char *mismatch =
        ir_format(context_of(x), "%s cannot choose between the rows of %s and %s",
                  type_of(condition), type_of(x), type_of(y));
    const ir_node *choice = require_rows(with_dtype(condition, WF_BOOL), rows, mismatch)->node;
    const ir_node *firsts = ir_iota(choice->graph, WF_INT64, rows);
    const ir_node *seconds = ir_binary(IR_ADD, firsts, splat_size(firsts, rows));
    return take_ragged_rows(concat_ragged(OPERANDS(x, require_rows(y, rows, mismatch)), 0),
                            ir_select(choice, firsts, seconds));
}

wf_tensor *wf_select(wf_tensor *condition, wf_tensor *x, wf_tensor *y) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, condition, x, y);
    if (any_is_ragged(OPERANDS(condition, x, y))) {
        return select_ragged(condition, x, y);
    }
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
    BEGIN_ELEMENTWISE(wf_bitwise_and, x, y);
    return apply_binary(IR_AND, IR_INTEGER, x, y);
}

wf_tensor *wf_bitwise_or(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_bitwise_or, x, y);
    return apply_binary(IR_OR, IR_INTEGER, x, y);
}

wf_tensor *wf_bitwise_xor(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_bitwise_xor, x, y);
    return apply_binary(IR_XOR, IR_INTEGER, x, y);
}

wf_tensor *wf_invert(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_invert, x);
    return apply_unary(IR_NOT, IR_INTEGER, x);
}

wf_tensor *wf_left_shift(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_left_shift, x, y);
    return apply_binary(IR_SHIFT_LEFT, IR_INTEGER, x, y);
}

wf_tensor *wf_right_shift(wf_tensor *x, wf_tensor *y) {
    BEGIN_ELEMENTWISE(wf_right_shift, x, y);
    return apply_binary(IR_SHIFT_RIGHT, IR_INTEGER, x, y);
}
