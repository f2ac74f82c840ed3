// Elementwise arithmetic, math functions, complex numbers and casts. Operands broadcast against
// each other and must have one dtype. Integers wrap, and dividing one by zero is an error.
#ifndef WEFT_MATH_OPS_H
#define WEFT_MATH_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Arithmetic, on integers, floats and complex numbers unless stated ------------------------------

/// x + y. Strings are joined.
WF_API wf_tensor *wf_add(wf_tensor *x, wf_tensor *y);

/// x - y.
WF_API wf_tensor *wf_subtract(wf_tensor *x, wf_tensor *y);

/// x * y.
WF_API wf_tensor *wf_multiply(wf_tensor *x, wf_tensor *y);

/// x / y as in Python. Integers of 8 or 16 bits give float32, and wider ones float64.
WF_API wf_tensor *wf_divide(wf_tensor *x, wf_tensor *y);

/// x / y in the operands' dtype: integers round down.
WF_API wf_tensor *wf_div(wf_tensor *x, wf_tensor *y);

/// x / y in the operands' dtype: integers round towards zero, as in C.
WF_API wf_tensor *wf_realdiv(wf_tensor *x, wf_tensor *y);

/// The real x / y, rounded down.
WF_API wf_tensor *wf_floordiv(wf_tensor *x, wf_tensor *y);

/// The real x / y, rounded towards zero.
WF_API wf_tensor *wf_truncatediv(wf_tensor *x, wf_tensor *y);

/// x / y, or 0 where y is 0, for floats and complex numbers.
WF_API wf_tensor *wf_div_no_nan(wf_tensor *x, wf_tensor *y);

/// The remainder of wf_floordiv(), which has the sign of y.
WF_API wf_tensor *wf_floormod(wf_tensor *x, wf_tensor *y);

/// Another name for wf_floormod().
WF_API wf_tensor *wf_mod(wf_tensor *x, wf_tensor *y);

/// The remainder of wf_truncatediv(), which has the sign of x.
WF_API wf_tensor *wf_truncatemod(wf_tensor *x, wf_tensor *y);

/// x to the power y. A negative integer exponent is an error.
WF_API wf_tensor *wf_pow(wf_tensor *x, wf_tensor *y);

/// The greater of two reals, or NaN if either is NaN.
WF_API wf_tensor *wf_maximum(wf_tensor *x, wf_tensor *y);

/// The lesser of two reals, or NaN if either is NaN.
WF_API wf_tensor *wf_minimum(wf_tensor *x, wf_tensor *y);

/// maximum(minimum(x, high), low). The bounds broadcast to the shape of x. Complex numbers are
/// clipped part by part.
WF_API wf_tensor *wf_clip_by_value(wf_tensor *x, wf_tensor *low, wf_tensor *high);

/// (x - y) * conj(x - y).
WF_API wf_tensor *wf_squared_difference(wf_tensor *x, wf_tensor *y);

/// -x.
WF_API wf_tensor *wf_negative(wf_tensor *x);

/// The magnitude of x. That of a complex number is a float.
WF_API wf_tensor *wf_abs(wf_tensor *x);

/// -1, 0 or 1, and NaN for NaN. For a complex number, x / abs(x), or 0.
WF_API wf_tensor *wf_sign(wf_tensor *x);

/// 1 / x.
WF_API wf_tensor *wf_reciprocal(wf_tensor *x);

/// Another name for wf_reciprocal().
WF_API wf_tensor *wf_inv(wf_tensor *x);

/// x * x.
WF_API wf_tensor *wf_square(wf_tensor *x);

/// The nearest whole number to a real, with ties going to the even one.
WF_API wf_tensor *wf_round(wf_tensor *x);

/// Another name for wf_round().
WF_API wf_tensor *wf_rint(wf_tensor *x);

/// The greatest whole number that is at most the real x.
WF_API wf_tensor *wf_floor(wf_tensor *x);

/// The least whole number that is at least the real x.
WF_API wf_tensor *wf_ceil(wf_tensor *x);

/// The sum of one or more tensors of one shape.
WF_API wf_tensor *wf_add_n(wf_list tensors);

// Functions of floats and complex numbers --------------------------------------------------------

/// The square root.
WF_API wf_tensor *wf_sqrt(wf_tensor *x);

/// 1 / sqrt(x).
WF_API wf_tensor *wf_rsqrt(wf_tensor *x);

/// e to the power x.
WF_API wf_tensor *wf_exp(wf_tensor *x);

/// exp(x) - 1, accurate near 0.
WF_API wf_tensor *wf_expm1(wf_tensor *x);

/// The natural logarithm.
WF_API wf_tensor *wf_log(wf_tensor *x);

/// log(1 + x), accurate near 0.
WF_API wf_tensor *wf_log1p(wf_tensor *x);

/// 1 / (1 + exp(-x)).
WF_API wf_tensor *wf_sigmoid(wf_tensor *x);

/// The sine, in radians.
WF_API wf_tensor *wf_sin(wf_tensor *x);

/// The cosine, in radians.
WF_API wf_tensor *wf_cos(wf_tensor *x);

/// The tangent, in radians.
WF_API wf_tensor *wf_tan(wf_tensor *x);

/// The inverse sine.
WF_API wf_tensor *wf_asin(wf_tensor *x);

/// The inverse cosine.
WF_API wf_tensor *wf_acos(wf_tensor *x);

/// The inverse tangent.
WF_API wf_tensor *wf_atan(wf_tensor *x);

/// The hyperbolic sine.
WF_API wf_tensor *wf_sinh(wf_tensor *x);

/// The hyperbolic cosine.
WF_API wf_tensor *wf_cosh(wf_tensor *x);

/// The hyperbolic tangent.
WF_API wf_tensor *wf_tanh(wf_tensor *x);

/// The inverse hyperbolic sine.
WF_API wf_tensor *wf_asinh(wf_tensor *x);

/// The inverse hyperbolic cosine.
WF_API wf_tensor *wf_acosh(wf_tensor *x);

/// The inverse hyperbolic tangent.
WF_API wf_tensor *wf_atanh(wf_tensor *x);

// Functions of floats ----------------------------------------------------------------------------

/// The angle of the point (x, y), from -pi to pi.
WF_API wf_tensor *wf_atan2(wf_tensor *y, wf_tensor *x);

/// The error function.
WF_API wf_tensor *wf_erf(wf_tensor *x);

/// 1 - erf(x), accurate for large x.
WF_API wf_tensor *wf_erfc(wf_tensor *x);

// Complex numbers --------------------------------------------------------------------------------

/// real + imag * i, from two floats.
WF_API wf_tensor *wf_complex(wf_tensor *real, wf_tensor *imag);

/// The real part. A real number is its own.
WF_API wf_tensor *wf_real(wf_tensor *x);

/// The imaginary part, which is 0 for a real number.
WF_API wf_tensor *wf_imag(wf_tensor *x);

/// The complex conjugate. A real number is its own.
WF_API wf_tensor *wf_conj(wf_tensor *x);

/// The magnitude of a complex number, as a float.
WF_API wf_tensor *wf_complex_abs(wf_tensor *x);

/// The argument of a complex number or a float, from -pi to pi.
WF_API wf_tensor *wf_angle(wf_tensor *x);

// Casts ------------------------------------------------------------------------------------------

/// Converts the values. Floats to integers truncate and saturate, with NaN giving 0. Complex
/// numbers to reals lose their imaginary part. To bool, every real but 0 is true.
WF_API wf_tensor *wf_cast(wf_tensor *x, wf_dtype dtype);

/// Reads the bytes of numbers as another dtype. A narrower one adds a last axis, and a wider one
/// takes the last axis away, whose size must be the ratio of the widths.
WF_API wf_tensor *wf_bitcast(wf_tensor *x, wf_dtype dtype);

/// wf_cast() to float32.
WF_API wf_tensor *wf_to_float(wf_tensor *x);

/// wf_cast() to float64.
WF_API wf_tensor *wf_to_double(wf_tensor *x);

/// wf_cast() to int32.
WF_API wf_tensor *wf_to_int32(wf_tensor *x);

/// wf_cast() to int64.
WF_API wf_tensor *wf_to_int64(wf_tensor *x);

#ifdef __cplusplus
}
#endif

#endif
