// Elementwise math functions.
#include "frontend/builder.h"
#include "frontend/ops/complex.h"
#include "frontend/ops/elementwise.h"

// A function that is a primitive on floats, and a composition on complex numbers.
static wf_tensor *analytic(ir_op op, complex_function *complex_form, wf_tensor *x) {
    if (ir_dtype_is(x->node->dtype, IR_COMPLEX)) {
        return complex_join(complex_form(complex_split(x)));
    }
    return apply_unary(op, IR_FLOAT | IR_COMPLEX, x);
}

wf_tensor *wf_sqrt(wf_tensor *x) {
    BEGIN_KEEPING_ZERO(wf_sqrt, x);
    return analytic(IR_SQRT, complex_sqrt, x);
}

wf_tensor *wf_rsqrt(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_rsqrt, x);
    return analytic(IR_RSQRT, complex_rsqrt, x);
}

wf_tensor *wf_exp(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_exp, x);
    return analytic(IR_EXP, complex_exp, x);
}

wf_tensor *wf_expm1(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_expm1, x);
    return analytic(IR_EXPM1, complex_expm1, x);
}

wf_tensor *wf_log(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_log, x);
    return analytic(IR_LOG, complex_log, x);
}

wf_tensor *wf_log1p(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_log1p, x);
    return analytic(IR_LOG1P, complex_log1p, x);
}

wf_tensor *wf_sigmoid(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sigmoid, x);
    return analytic(IR_SIGMOID, complex_sigmoid, x);
}

wf_tensor *wf_sin(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sin, x);
    return analytic(IR_SIN, complex_sin, x);
}

wf_tensor *wf_cos(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_cos, x);
    return analytic(IR_COS, complex_cos, x);
}

wf_tensor *wf_tan(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_tan, x);
    return analytic(IR_TAN, complex_tan, x);
}

wf_tensor *wf_asin(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_asin, x);
    return analytic(IR_ASIN, complex_asin, x);
}

wf_tensor *wf_acos(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_acos, x);
    return analytic(IR_ACOS, complex_acos, x);
}

wf_tensor *wf_atan(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_atan, x);
    return analytic(IR_ATAN, complex_atan, x);
}

wf_tensor *wf_sinh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_sinh, x);
    return analytic(IR_SINH, complex_sinh, x);
}

wf_tensor *wf_cosh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_cosh, x);
    return analytic(IR_COSH, complex_cosh, x);
}

wf_tensor *wf_tanh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_tanh, x);
    return analytic(IR_TANH, complex_tanh, x);
}

wf_tensor *wf_asinh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_asinh, x);
    return analytic(IR_ASINH, complex_asinh, x);
}

wf_tensor *wf_acosh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_acosh, x);
    return analytic(IR_ACOSH, complex_acosh, x);
}

wf_tensor *wf_atanh(wf_tensor *x) {
    BEGIN_ELEMENTWISE(wf_atanh, x);
    return analytic(IR_ATANH, complex_atanh, x);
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
