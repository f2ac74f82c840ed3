// sin, cos and tan, after taking a multiple of pi or of pi / 2 from the argument, and their
// inverses.
#include "passes/math/functions.h"

#include <math.h>

enum {
    MAX_PI_PARTS = 5
};

// Pi as a sum, long enough that arguments up to the limit keep their precision next to a multiple
// of pi / 2. Every part is positive, so that taking none of them from -0 leaves -0.
typedef struct pi_parts {
    double limit;
    int count;
    double values[MAX_PI_PARTS];
} pi_parts;

static const pi_parts *pi_parts_for(const math *m) {
    static const pi_parts fused[] = {
        {0x1p17, 3, {0x1.921fb4p+1, 0x1.4442dp-23, 0x1.846988p-47}},
        {0x1p40, 3, {0x1.921fb54442d18p+1, 0x1.1a62633145c06p-53, 0x1.c1cd129024e08p-106}},
    };
    // All but the last of these parts are short, so that their multiples are exact.
    static const pi_parts unfused[] = {
        {0x1p12, 5, {0x1.92p+1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68cp-38, 0x1.1a6262p-53}},
        {0x1p20, 4, {0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2ep-68, 0x1.b839a252049c1p-103}},
    };
    return m->target->has_fma ? &fused[m->is_double] : &unfused[m->is_double];
}

// x - n * share * pi
static term reduce(const math *m, term x, term n, double share) {
    const pi_parts *pi = pi_parts_for(m);
    for (int i = 0; i < pi->count; i++) {
        x = multiply_add(m, n, number(m, -share * pi->values[i]), x);
    }
    return x;
}

static term unless_huge(const math *m, library_function function, term x, term result) {
    term is_huge = less(m, number(m, pi_parts_for(m)->limit), absolute(m, x));
    return call_library(m, function,
                        (loop_library_call){.x = x, .when = is_huge, .otherwise = result});
}

static term sign_if_odd(const math *m, whole_number n) {
    return shift_left(m, n.bits, m->width - 1);
}

// (-1)^n sin(r), for |r| <= pi / 2.
static term reduced_sine(const math *m, term r, whole_number n) {
    r = flip_sign(m, r, sign_if_odd(m, n));
    // 0 - r^2 is +0 at both zeros, so the terms below share the sign of a zero r.
    term z = multiply_add(m, negate(m, r), r, number(m, 0));
    term sine = multiply_add(m, multiply(m, r, z), polynomial(m, z, &sin_coefficients), r);
    // Rounding must not take it out of the domain of asin(y) and of sqrt(1 - y^2).
    return clamp(m, sine, -1, 1);
}

term math_sin(const math *m, term x) {
    whole_number n = round_product(m, x, M_1_PI, 0);
    term result = reduced_sine(m, reduce(m, x, n.value, 1), n);
    return unless_huge(m, (library_function){"sinf", "sin"}, x, result);
}

term math_cos(const math *m, term x) {
    term size = absolute(m, x);
    term half = number(m, 0.5);
    whole_number n = round_small(m, multiply_add(m, size, number(m, M_1_PI), half));
    term result = reduced_sine(m, reduce(m, size, subtract(m, n.value, half), 1), n);
    return unless_huge(m, (library_function){"cosf", "cos"}, x, result);
}

term math_tan(const math *m, term x) {
    whole_number n = round_product(m, x, M_2_PI, 0);
    term r = reduce(m, x, n.value, 0.5);
    term z = square(m, r);
    term r_cot_r = multiply_add(m, polynomial(m, z, &tan_coefficients), z, number(m, 1));
    term is_even = equal(m, sign_if_odd(m, n), bit_pattern(m, 0));
    term result =
        divide(m, choose(m, is_even, r, negate(m, r_cot_r)), choose(m, is_even, r_cot_r, r));
    return unless_huge(m, (library_function){"tanf", "tan"}, x, result);
}

// x + x z P(z)
static term odd_series(const math *m, term x, term z, const coefficients *table) {
    return multiply_add(m, multiply(m, x, z), polynomial(m, z, table), x);
}

// Turns the point (1, x) back by whichever of 0, pi / 4 and pi / 2 leaves the least angle.
static term positive_arctangent(const math *m, term x) {
    term one = number(m, 1);
    term is_turned = less(m, number(m, M_SQRT2 - 1), x);
    term is_steep = less(m, number(m, M_SQRT2 + 1), x);
    term step = choose(m, is_turned, one, number(m, 0));
    term rise = choose(m, is_steep, number(m, -1), subtract(m, x, step));
    term run = choose(m, is_steep, x, multiply_add(m, x, step, one));
    term t = divide(m, rise, run);
    term eighths = choose(m, is_steep, number(m, 2), step);
    return multiply_add(m, eighths, number(m, M_PI_4),
                        odd_series(m, t, square(m, t), &atan_coefficients));
}

term math_atan(const math *m, term x) {
    return flip_sign(m, positive_arctangent(m, absolute(m, x)), sign_bit(m, x));
}

term math_atan2(const math *m, term y, term x) {
    term rise = absolute(m, y);
    term run = absolute(m, x);
    // Two zeros have a slope of 0, and two infinities a slope of 1.
    term tie = choose(m, equal(m, run, number(m, 0)), number(m, 0), number(m, 1));
    term angle = positive_arctangent(m, choose(m, equal(m, rise, run), tie, divide(m, rise, run)));
    term is_right = equal(m, sign_bit(m, x), bit_pattern(m, 0));
    angle = choose(m, is_right, angle, subtract(m, number(m, M_PI), angle));
    return flip_sign(m, angle, sign_bit(m, y));
}

static term is_far_from_zero(const math *m, term x) {
    return less(m, number(m, 0.5), absolute(m, x));
}

// asin(|x|) near 0, and further out acos(|x|) / 2, which is asin(sqrt((1 - |x|) / 2)).
static term reduced_arcsine(const math *m, term x) {
    term size = absolute(m, x);
    term is_far = is_far_from_zero(m, x);
    term z =
        choose(m, is_far, multiply_add(m, size, number(m, -0.5), number(m, 0.5)), square(m, x));
    return odd_series(m, choose(m, is_far, square_root(m, z), size), z, &asin_coefficients);
}

term math_asin(const math *m, term x) {
    term angle = reduced_arcsine(m, x);
    term far = multiply_add(m, angle, number(m, -2), number(m, M_PI_2));
    return flip_sign(m, choose(m, is_far_from_zero(m, x), far, angle), sign_bit(m, x));
}

term math_acos(const math *m, term x) {
    term angle = flip_sign(m, reduced_arcsine(m, x), sign_bit(m, x));
    term start = choose(m, less(m, x, number(m, 0)), number(m, M_PI), number(m, 0));
    term far = multiply_add(m, angle, number(m, 2), start);
    return choose(m, is_far_from_zero(m, x), far, subtract(m, number(m, M_PI_2), angle));
}
