// Elementwise math functions.
#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "frontend/ops/complex.h"
#include "frontend/ops/elementwise.h"

static complex_function *const complex_forms[IR_OP_COUNT] = {
    [IR_SQRT] = complex_sqrt,       [IR_RSQRT] = complex_rsqrt, [IR_EXP] = complex_exp,
    [IR_EXPM1] = complex_expm1,     [IR_LOG] = complex_log,     [IR_LOG1P] = complex_log1p,
    [IR_SIGMOID] = complex_sigmoid, [IR_SIN] = complex_sin,     [IR_COS] = complex_cos,
    [IR_TAN] = complex_tan,         [IR_ASIN] = complex_asin,   [IR_ACOS] = complex_acos,
    [IR_ATAN] = complex_atan,       [IR_SINH] = complex_sinh,   [IR_COSH] = complex_cosh,
    [IR_TANH] = complex_tanh,       [IR_ASINH] = complex_asinh, [IR_ACOSH] = complex_acosh,
    [IR_ATANH] = complex_atanh,
};

wf_tensor *apply_analytic(ir_op op, wf_tensor *x) {
    if (!ir_dtype_is(x->node->dtype, IR_COMPLEX)) {
        return apply_unary(op, IR_FLOAT | IR_COMPLEX, x);
    }
    // A composition can have kinks where its function is smooth, as on the real axis.
    const ir_node *y = complex_join(complex_forms[op](complex_split(x)))->node;
    const ir_size *parameter = ir_size_constant(context_of(x), op);
    mark_results(x->graph, &(custom_call){&analytic_rule, &x->node, 1, &parameter, 1}, &y);
    return tensor_new(x->graph, y);
}

wf_tensor *wf_sqrt(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_sqrt, x);
    return apply_analytic(IR_SQRT, x);
}

wf_tensor *wf_rsqrt(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_rsqrt, x);
    return apply_analytic(IR_RSQRT, x);
}

wf_tensor *wf_exp(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_exp, x);
    return apply_analytic(IR_EXP, x);
}

wf_tensor *wf_expm1(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_expm1, x);
    return apply_analytic(IR_EXPM1, x);
}

wf_tensor *wf_log(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_log, x);
    return apply_analytic(IR_LOG, x);
}

wf_tensor *wf_log1p(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_log1p, x);
    return apply_analytic(IR_LOG1P, x);
}

wf_tensor *wf_sigmoid(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sigmoid, x);
    return apply_analytic(IR_SIGMOID, x);
}

wf_tensor *wf_sin(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sin, x);
    return apply_analytic(IR_SIN, x);
}

wf_tensor *wf_cos(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_cos, x);
    return apply_analytic(IR_COS, x);
}

wf_tensor *wf_tan(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_tan, x);
    return apply_analytic(IR_TAN, x);
}

wf_tensor *wf_asin(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_asin, x);
    return apply_analytic(IR_ASIN, x);
}

wf_tensor *wf_acos(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_acos, x);
    return apply_analytic(IR_ACOS, x);
}

wf_tensor *wf_atan(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_atan, x);
    return apply_analytic(IR_ATAN, x);
}

wf_tensor *wf_sinh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sinh, x);
    return apply_analytic(IR_SINH, x);
}

wf_tensor *wf_cosh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_cosh, x);
    return apply_analytic(IR_COSH, x);
}

wf_tensor *wf_tanh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_tanh, x);
    return apply_analytic(IR_TANH, x);
}

wf_tensor *wf_asinh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_asinh, x);
    return apply_analytic(IR_ASINH, x);
}

wf_tensor *wf_acosh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_acosh, x);
    return apply_analytic(IR_ACOSH, x);
}

wf_tensor *wf_atanh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_atanh, x);
    return apply_analytic(IR_ATANH, x);
}

wf_tensor *wf_atan2(wf_tensor *y, wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_atan2, y, x);
    return apply_binary(IR_ATAN2, IR_FLOAT, y, x);
}

wf_tensor *wf_erf(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_erf, x);
    return apply_unary(IR_ERF, IR_FLOAT, x);
}

wf_tensor *wf_erfc(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_erfc, x);
    return apply_unary(IR_ERFC, IR_FLOAT, x);
}
