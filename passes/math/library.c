// Math functions that call the C library.
#include "passes/math/functions.h"

term math_rsqrt(const math *m, term x) {
    return divide(m, number(m, 1), square_root(m, x));
}

term math_sigmoid(const math *m, term x) {
    term small = math_exp(m, negate(m, absolute(m, x)));
    term one = number(m, 1);
    return divide(m, choose(m, less(m, x, number(m, 0)), small, one), add(m, one, small));
}

term math_atan2(const math *m, term y, term x) {
    return call_library(m, (library_function){"atan2f", "atan2"},
                        (loop_library_call){.x = y, .y = x});
}

term math_hypot(const math *m, term x, term y) {
    return call_library(m, (library_function){"hypotf", "hypot"},
                        (loop_library_call){.x = x, .y = y});
}

term math_exp(const math *m, term x) {
    return call_library(m, (library_function){"expf", "exp"}, (loop_library_call){.x = x});
}

term math_expm1(const math *m, term x) {
    return call_library(m, (library_function){"expm1f", "expm1"}, (loop_library_call){.x = x});
}

term math_log(const math *m, term x) {
    return call_library(m, (library_function){"logf", "log"}, (loop_library_call){.x = x});
}

term math_log1p(const math *m, term x) {
    return call_library(m, (library_function){"log1pf", "log1p"}, (loop_library_call){.x = x});
}

term math_sin(const math *m, term x) {
    return call_library(m, (library_function){"sinf", "sin"}, (loop_library_call){.x = x});
}

term math_cos(const math *m, term x) {
    return call_library(m, (library_function){"cosf", "cos"}, (loop_library_call){.x = x});
}

term math_tan(const math *m, term x) {
    return call_library(m, (library_function){"tanf", "tan"}, (loop_library_call){.x = x});
}

term math_asin(const math *m, term x) {
    return call_library(m, (library_function){"asinf", "asin"}, (loop_library_call){.x = x});
}

term math_acos(const math *m, term x) {
    return call_library(m, (library_function){"acosf", "acos"}, (loop_library_call){.x = x});
}

term math_atan(const math *m, term x) {
    return call_library(m, (library_function){"atanf", "atan"}, (loop_library_call){.x = x});
}

term math_sinh(const math *m, term x) {
    return call_library(m, (library_function){"sinhf", "sinh"}, (loop_library_call){.x = x});
}

term math_cosh(const math *m, term x) {
    return call_library(m, (library_function){"coshf", "cosh"}, (loop_library_call){.x = x});
}

term math_tanh(const math *m, term x) {
    return call_library(m, (library_function){"tanhf", "tanh"}, (loop_library_call){.x = x});
}

term math_asinh(const math *m, term x) {
    return call_library(m, (library_function){"asinhf", "asinh"}, (loop_library_call){.x = x});
}

term math_acosh(const math *m, term x) {
    return call_library(m, (library_function){"acoshf", "acosh"}, (loop_library_call){.x = x});
}

term math_atanh(const math *m, term x) {
    return call_library(m, (library_function){"atanhf", "atanh"}, (loop_library_call){.x = x});
}

term math_erf(const math *m, term x) {
    return call_library(m, (library_function){"erff", "erf"}, (loop_library_call){.x = x});
}

term math_erfc(const math *m, term x) {
    return call_library(m, (library_function){"erfcf", "erfc"}, (loop_library_call){.x = x});
}
