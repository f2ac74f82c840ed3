// The math functions of complex numbers, composed from their real parts. Branch cuts are C99's.
#ifndef FRONTEND_OPS_COMPLEX_H
#define FRONTEND_OPS_COMPLEX_H

#include <weft/graph.h>

#include "ir/op.h"

// x + iy
typedef struct complex_parts {
    wf_tensor *x;
    wf_tensor *y;
} complex_parts;

complex_parts complex_split(wf_tensor *z);
wf_tensor *complex_join(complex_parts z);

typedef complex_parts complex_function(complex_parts z);

complex_function complex_sqrt, complex_rsqrt, complex_exp, complex_expm1, complex_log,
    complex_log1p, complex_sigmoid;
complex_function complex_sin, complex_cos, complex_tan, complex_asin, complex_acos, complex_atan;
complex_function complex_sinh, complex_cosh, complex_tanh, complex_asinh, complex_acosh,
    complex_atanh;

// A function that is this primitive on floats, and one of those above on complex numbers.
wf_tensor *apply_analytic(ir_op op, wf_tensor *x);

wf_tensor *complex_power(wf_tensor *base, wf_tensor *exponent);

#endif
