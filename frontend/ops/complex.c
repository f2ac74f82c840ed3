#include "frontend/ops/complex.h"

#include "frontend/builder.h"
#include "frontend/gradients/compositions.h"
#include "ir/build.h"

complex_parts complex_split(wf_tensor *z) {
    return (complex_parts){wf_real(z), wf_imag(z)};
}

wf_tensor *complex_join(complex_parts z) {
    return wf_complex(z.x, z.y);
}

static wf_tensor *is_zero(wf_tensor *x) {
    return wf_equal(x, number(x, 0));
}

static wf_tensor *is_negative(wf_tensor *x) {
    return wf_less(x, number(x, 0));
}

static wf_tensor *scaled(double factor, wf_tensor *x) {
    return wf_multiply(number(x, factor), x);
}

// a * b, where a `b` of 0 stays 0 even if `a` has overflowed, so that real arguments stay real.
static wf_tensor *times_keeping_zero(wf_tensor *a, wf_tensor *b) {
    return wf_where(wf_logical_and(is_zero(b), wf_is_inf(a)), b, wf_multiply(a, b));
}

// The sign of a zero counts, as it chooses the side of a branch cut.
static wf_tensor *with_sign_of(wf_tensor *magnitude, wf_tensor *x) {
    wf_tensor *bits = wf_bitcast(x, ir_dtype_of(IR_SIGNED, wf_dtype_size(wf_tensor_dtype(x))));
    return wf_where(is_negative(bits), wf_negative(magnitude), magnitude);
}

static wf_tensor *modulus(complex_parts z) {
    return wf_complex_abs(complex_join(z));
}

static complex_parts plus(complex_parts z, double addend) {
    return (complex_parts){wf_add(z.x, number(z.x, addend)), z.y};
}

static complex_parts negated(complex_parts z) {
    return (complex_parts){wf_negative(z.x), wf_negative(z.y)};
}

static complex_parts times_i(complex_parts z) {
    return (complex_parts){wf_negative(z.y), z.x};
}

static complex_parts over_i(complex_parts z) {
    return (complex_parts){z.y, wf_negative(z.x)};
}

// Roots, exponentials and logarithms ------------------------------------------------------------

complex_parts complex_sqrt(complex_parts z) {
    // The larger part of the root comes from a sum that cannot cancel, and the smaller from it.
    wf_tensor *larger = wf_sqrt(wf_add(scaled(0.5, wf_abs(z.x)), scaled(0.5, modulus(z))));
    wf_tensor *smaller = wf_div_no_nan(wf_abs(z.y), scaled(2, larger));
    smaller = wf_where(wf_is_inf(z.y), larger, smaller);
    wf_tensor *is_left = is_negative(z.x);
    return (complex_parts){wf_where(is_left, smaller, larger),
                           with_sign_of(wf_where(is_left, larger, smaller), z.y)};
}

complex_parts complex_rsqrt(complex_parts z) {
    return complex_split(wf_reciprocal(complex_join(complex_sqrt(z))));
}

complex_parts complex_exp(complex_parts z) {
    wf_tensor *radius = wf_exp(z.x);
    return (complex_parts){wf_multiply(radius, wf_cos(z.y)),
                           times_keeping_zero(radius, wf_sin(z.y))};
}

complex_parts complex_expm1(complex_parts z) {
    // exp(x) cos(y) - 1 = expm1(x) cos(y) - 2 sin(y / 2)^2
    wf_tensor *versine = scaled(2, wf_square(wf_sin(scaled(0.5, z.y))));
    return (complex_parts){wf_subtract(wf_multiply(wf_expm1(z.x), wf_cos(z.y)), versine),
                           complex_exp(z).y};
}

// log(z), given x - 1 as well. Near the unit circle, the modulus has lost the digits that matter.
static complex_parts logarithm(complex_parts z, wf_tensor *x_less_one) {
    wf_tensor *square_less_one =
        wf_add(wf_multiply(x_less_one, wf_add(z.x, number(z.x, 1))), wf_square(z.y));
    wf_tensor *is_near_circle = wf_less(wf_abs(square_less_one), number(z.x, 0.5));
    return (complex_parts){
        wf_where(is_near_circle, scaled(0.5, wf_log1p(square_less_one)), wf_log(modulus(z))),
        wf_atan2(z.y, z.x)};
}

complex_parts complex_log(complex_parts z) {
    return logarithm(z, plus(z, -1).x);
}

complex_parts complex_log1p(complex_parts z) {
    return logarithm(plus(z, 1), z.x);
}

complex_parts complex_sigmoid(complex_parts z) {
    // exp(z) / (1 + exp(z)) on the left and 1 / (1 + exp(-z)) on the right: neither overflows.
    wf_tensor *is_left = is_negative(z.x);
    wf_tensor *small = wf_exp(wf_where(is_left, complex_join(z), complex_join(negated(z))));
    wf_tensor *one = number(small, 1);
    return complex_split(wf_divide(wf_where(is_left, small, one), wf_add(one, small)));
}

// The value of a constant that is a whole number from 1 up to the limit, and otherwise 0.
static int small_whole_number(const ir_node *z) {
    // Up to here, the products lose no more than exp(n log(z)) would.
    const double limit = 100;
    if (z->op != IR_CONSTANT || ir_fixed_count(z) != 1) {
        return 0;
    }
    wf_dtype part = ir_dtype_part(z->dtype);
    double x = ir_bits_to_double(part, ir_bits_load(part, z->data, 0));
    double y = ir_bits_to_double(part, ir_bits_load(part, z->data, 1));
    return y == 0 && x >= 1 && x <= limit && x == (int)x ? (int)x : 0;
}

static wf_tensor *repeated_product(wf_tensor *z, int count) {
    if (count == 1) {
        return z;
    }
    wf_tensor *even = wf_square(repeated_product(z, count / 2));
    return count % 2 == 0 ? even : wf_multiply(even, z);
}

static wf_tensor *general_power(wf_tensor *base, wf_tensor *exponent) {
    wf_tensor *power = wf_exp(wf_multiply(exponent, wf_log(base)));
    wf_tensor *vanishes =
        wf_logical_and(is_zero(base), wf_greater(wf_real(exponent), number(base, 0)));
    return wf_where(is_zero(exponent), number(base, 1), wf_where(vanishes, number(base, 0), power));
}

wf_tensor *complex_power(wf_tensor *base, wf_tensor *exponent) {
    int count = small_whole_number(exponent->node);
    broadcast_together(&base, &exponent);
    wf_tensor *power = count > 1 ? repeated_product(base, count) : general_power(base, exponent);
    return with_gradient(power, &complex_power_rule, OPERANDS(base, exponent));
}

// Hyperbolic functions, and the circular ones as their rotations --------------------------------

complex_parts complex_sinh(complex_parts z) {
    return (complex_parts){wf_multiply(wf_sinh(z.x), wf_cos(z.y)),
                           times_keeping_zero(wf_cosh(z.x), wf_sin(z.y))};
}

complex_parts complex_cosh(complex_parts z) {
    return (complex_parts){wf_multiply(wf_cosh(z.x), wf_cos(z.y)),
                           times_keeping_zero(wf_sinh(z.x), wf_sin(z.y))};
}

complex_parts complex_tanh(complex_parts z) {
    // The addition formula for tanh(x + iy), with 1 - tanh(x)^2 as sech(x)^2, which cannot cancel.
    wf_tensor *one = number(z.x, 1);
    wf_tensor *tanh_x = wf_tanh(z.x);
    wf_tensor *tan_y = wf_tan(z.y);
    wf_tensor *real = wf_multiply(tanh_x, wf_add(one, wf_square(tan_y)));
    wf_tensor *imag = wf_multiply(tan_y, wf_square(wf_reciprocal(wf_cosh(z.x))));
    wf_tensor *divisor = wf_add(one, wf_square(wf_multiply(tanh_x, tan_y)));
    return (complex_parts){wf_divide(real, divisor), wf_divide(imag, divisor)};
}

complex_parts complex_sin(complex_parts z) {
    return over_i(complex_sinh(times_i(z)));
}

complex_parts complex_cos(complex_parts z) {
    return complex_cosh(times_i(z));
}

complex_parts complex_tan(complex_parts z) {
    return over_i(complex_tanh(times_i(z)));
}

// Inverse functions, from the roots of 1 - z and 1 + z, which keep their accuracy near the cuts ---

// The imaginary part of conj(a) * b.
static wf_tensor *cross(complex_parts a, complex_parts b) {
    return wf_subtract(wf_multiply(a.x, b.y), wf_multiply(a.y, b.x));
}

complex_parts complex_asin(complex_parts z) {
    complex_parts below = complex_sqrt(plus(negated(z), 1));
    complex_parts above = complex_sqrt(plus(z, 1));
    wf_tensor *cosine = wf_subtract(wf_multiply(below.x, above.x), wf_multiply(below.y, above.y));
    return (complex_parts){wf_atan2(z.x, cosine), wf_asinh(cross(below, above))};
}

complex_parts complex_acos(complex_parts z) {
    complex_parts below = complex_sqrt(plus(negated(z), 1));
    complex_parts above = complex_sqrt(plus(z, 1));
    return (complex_parts){scaled(2, wf_atan2(below.x, above.x)), wf_asinh(cross(above, below))};
}

complex_parts complex_asinh(complex_parts z) {
    return over_i(complex_asin(times_i(z)));
}

complex_parts complex_acosh(complex_parts z) {
    // i acos(z) or its negative, whichever is in the right half of the plane.
    complex_parts angle = complex_acos(z);
    return (complex_parts){wf_abs(angle.y), with_sign_of(angle.x, z.y)};
}

complex_parts complex_atanh(complex_parts z) {
    complex_parts above = complex_log1p(z);
    complex_parts below = complex_log1p(negated(z));
    return (complex_parts){scaled(0.5, wf_subtract(above.x, below.x)),
                           scaled(0.5, wf_subtract(above.y, below.y))};
}

complex_parts complex_atan(complex_parts z) {
    return over_i(complex_atanh(times_i(z)));
}
