// Math functions as branch-free polynomial code. docs/math.md gives the method and the error of
// each.
#ifndef PASSES_MATH_FUNCTIONS_H
#define PASSES_MATH_FUNCTIONS_H

#include "passes/math/arithmetic.h"

term math_rsqrt(const math *m, term x);
term math_exp(const math *m, term x);
term math_exp2(const math *m, term x);
term math_expm1(const math *m, term x);
term math_log(const math *m, term x);
term math_log1p(const math *m, term x);
term math_sigmoid(const math *m, term x);
term math_sin(const math *m, term x);
term math_cos(const math *m, term x);
term math_tan(const math *m, term x);
term math_asin(const math *m, term x);
term math_acos(const math *m, term x);
term math_atan(const math *m, term x);
term math_sinh(const math *m, term x);
term math_cosh(const math *m, term x);
term math_tanh(const math *m, term x);
term math_asinh(const math *m, term x);
term math_acosh(const math *m, term x);
term math_atanh(const math *m, term x);
term math_erf(const math *m, term x);
term math_erfc(const math *m, term x);

term math_atan2(const math *m, term y, term x);
term math_hypot(const math *m, term x, term y);

// A power needs these, because exp() magnifies the error of its argument. The logarithm has about
// 13 more bits than a float. The exponential is within 0.7 ULP unless it is subnormal.
float_pair precise_log(const math *m, term x);
term precise_exp(const math *m, float_pair x);

// For floats and integers. A negative integer exponent gives some value.
term math_power(const math *m, term x, term y);

#endif
