// Holds each float function to its budget in units in the last place, at each CPU level, against
// the C library's long double functions. Given a number of rounds as its argument, the program
// repeats each sweep on fresh samples and prints the largest errors.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "ir/context.h"
#include "ir/dtype.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

typedef struct function {
    const char *name;
    double budget;
    wf_tensor *(*unary)(wf_tensor *x);
    long double (*unary_reference)(long double x);
    wf_tensor *(*binary)(wf_tensor *x, wf_tensor *y);
    long double (*binary_reference)(long double x, long double y);
    // If set, y is this constant.
    const double *constant;
} function;

enum {
    SAMPLES = 1 << 16,
    SAMPLE_KINDS = 8,
};

static long rounds = 1;

// Every pair of these is tried, with every pair of signs.
static const double special_values[] = {
    0,       0.5,          1,          1.5,          2,          2.5,          3,
    M_PI_2,  0x1p23 - 0.5, 0x1p23 + 1, 0x1p52 - 0.5, 0x1p52 + 1, FLT_TRUE_MIN, FLT_MIN,
    FLT_MAX, DBL_TRUE_MIN, DBL_MIN,    DBL_MAX,      INFINITY,   NAN,
};
static const int64_t special_count = 2 * IR_COUNT(special_values);

static double special_value(int64_t index) {
    double size = special_values[index / 2];
    return index % 2 == 0 ? size : -size;
}

static double random_fraction(uint64_t *seed) {
    return ldexp((double)(random_bits(seed) >> 11), -53);
}

// A size at which some function is hard.
static double hard_size(bool is_double, int64_t kind, uint64_t *seed) {
    double u = random_fraction(seed);
    switch (kind) {
    case 0:
        return 1.5 * u;
    case 1:
        return 8 * u;
    case 2: // as far as exp() underflows
        return (is_double ? 750 : 105) * u;
    case 3:
        return exp2((70 * u) - 28);
    case 4:
        return 1 + ((random_fraction(seed) - 0.5) * exp2((is_double ? -54 : -25) * u));
    default:
        return floor(exp2((is_double ? 42 : 19) * u)) * M_PI_2;
    }
}

// Two kinds of sample span all bit patterns: evenly in float32, and at random in float64.
static uint64_t sample(wf_dtype dtype, int64_t kind, int64_t index, uint64_t *seed) {
    uint64_t bits = random_bits(seed);
    if (kind >= SAMPLE_KINDS - 2) {
        uint64_t stride = (UINT64_C(1) << 32) / SAMPLES * SAMPLE_KINDS;
        return dtype == WF_FLOAT64 ? bits
                                   : ((uint64_t)index / SAMPLE_KINDS * stride) + (bits % stride);
    }
    double size = hard_size(dtype == WF_FLOAT64, kind, seed);
    return ir_bits_from_double(dtype, bits % 2 == 0 ? size : -size);
}

static void fill_samples(const function *f, wf_array inputs[2], uint64_t *seed) {
    wf_dtype dtype = inputs[0].dtype;
    for (int64_t i = 0; i < SAMPLES; i++) {
        store_bits(&inputs[0], i, sample(dtype, i % SAMPLE_KINDS, i, seed));
        store_bits(&inputs[1], i,
                   sample(dtype, i / SAMPLE_KINDS % SAMPLE_KINDS, SAMPLES - 1 - i, seed));
    }
    for (int64_t i = 0; i < special_count * special_count; i++) {
        store_bits(&inputs[0], SAMPLES + i,
                   ir_bits_from_double(dtype, special_value(i / special_count)));
        store_bits(&inputs[1], SAMPLES + i,
                   ir_bits_from_double(dtype, special_value(i % special_count)));
    }
    for (int64_t i = 0; f->constant != NULL && i < wf_array_count(&inputs[1]); i++) {
        store_bits(&inputs[1], i, ir_bits_from_double(dtype, *f->constant));
    }
}

static double element(const wf_array *array, int64_t index) {
    return array->dtype == WF_FLOAT64 ? ((const double *)array->data)[index]
                                      : ((const float *)array->data)[index];
}

// Infinite for a wrong sign, even of zero, and for a wrong NaN, infinity or exact zero.
static double ulp_error(wf_dtype dtype, double got, long double exact) {
    bool is_double = dtype == WF_FLOAT64;
    double nearest = is_double ? (double)exact : (float)exact;
    if (isnan(nearest) || isnan(got)) {
        return isnan(nearest) && isnan(got) ? 0 : INFINITY;
    }
    if (!signbit(got) != !signbit(nearest)) {
        return INFINITY;
    }
    if (isinf(nearest) || exact == 0) {
        return got == nearest ? 0 : INFINITY;
    }
    double binade = exp2(logb(fmax(fabs(nearest), is_double ? DBL_MIN : FLT_MIN)));
    binade = fabsl(exact) < binade ? fmax(binade / 2, is_double ? DBL_MIN : FLT_MIN) : binade;
    return (double)(fabsl(got - exact) / binade) / (is_double ? DBL_EPSILON : FLT_EPSILON);
}

static wf_graph *graph_of(const function *f, wf_dtype dtype) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", dtype, "n");
    wf_tensor *y = wf_input(graph, "y", dtype, "n");
    y = f->constant != NULL ? wf_scalar(graph, *f->constant) : y;
    wf_output("result", f->unary != NULL ? f->unary(x) : f->binary(x, y));
    return graph;
}

// Fails if any sample is over the budget at any level, and returns the largest error.
static double check_samples(const function *f, const wf_graph *graph, const wf_array inputs[2]) {
    int64_t count = wf_array_count(&inputs[0]);
    wf_array results[MAX_RUNNABLE_CPUS] = {0};
    int levels = 0;
    for (; runnable_cpu(levels) != NULL; levels++) {
        assert_int_equal(run_on_cpu(graph, runnable_cpu(levels), inputs, &results[levels]), WF_OK);
    }
    double worst = 0;
    for (int64_t i = 0; i < count; i++) {
        double x = element(&inputs[0], i);
        double y = element(&inputs[1], i);
        long double exact = f->unary != NULL ? f->unary_reference(x) : f->binary_reference(x, y);
        for (int level = 0; level < levels; level++) {
            double got = element(&results[level], i);
            double error = ulp_error(inputs[0].dtype, got, exact);
            if (error > f->budget) {
                fail_msg("%s %s on %s at x = %a, y = %a gave %a, not %La: %g ULP",
                         wf_dtype_name(inputs[0].dtype), f->name, runnable_cpu(level), x, y, got,
                         exact, error);
            }
            worst = fmax(worst, error);
        }
    }
    for (int level = 0; level < levels; level++) {
        wf_array_release(&results[level]);
    }
    return worst;
}

static void check_function(const function *f, wf_dtype dtype) {
    wf_graph *graph = graph_of(f, dtype);
    int64_t count = SAMPLES + (special_count * special_count);
    wf_array inputs[] = {new_vector(dtype, count), new_vector(dtype, count)};
    uint64_t seed = UINT64_C(0x9e3779b97f4a7c15);
    double worst = 0;
    for (long i = 0; i < rounds; i++) {
        fill_samples(f, inputs, &seed);
        worst = fmax(worst, check_samples(f, graph, inputs));
    }
    if (rounds > 1) {
        print_message("%s %s: %.2f ULP\n", wf_dtype_name(dtype), f->name, worst);
    }
    wf_array_release(&inputs[0]);
    wf_array_release(&inputs[1]);
    wf_graph_free(graph);
}

static void check_functions(const function *functions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        check_function(&functions[i], WF_FLOAT32);
        check_function(&functions[i], WF_FLOAT64);
    }
}

#define UNARY(name, budget) {#name, budget, wf_##name, name##l}
#define BINARY(name, budget, operation, reference) \
    {name, budget, .binary = (operation), .binary_reference = (reference)}

static long double sigmoidl(long double x) {
    return 1 / (1 + expl(-x));
}

TEST(exponential_functions_stay_within_their_budgets) {
    const function functions[] = {
        UNARY(exp, 2.5),  UNARY(expm1, 2.5), UNARY(sigmoid, 3), UNARY(sinh, 3),
        UNARY(cosh, 2.5), UNARY(tanh, 3.5),  UNARY(erf, 3),     UNARY(erfc, 4),
    };
    check_functions(functions, IR_COUNT(functions));
}

TEST(logarithmic_functions_stay_within_their_budgets) {
    const function functions[] = {
        UNARY(log, 2), UNARY(log1p, 2.5), UNARY(asinh, 3), UNARY(acosh, 3), UNARY(atanh, 3),
    };
    check_functions(functions, IR_COUNT(functions));
}

TEST(trigonometric_functions_stay_within_their_budgets) {
    const function functions[] = {
        UNARY(sin, 2.5),
        UNARY(cos, 2.5),
        UNARY(tan, 3.5),
        UNARY(asin, 2.5),
        UNARY(acos, 1.5),
        UNARY(atan, 3),
        BINARY("atan2", 3.5, wf_atan2, atan2l),
    };
    check_functions(functions, IR_COUNT(functions));
}

static long double rsqrtl(long double x) {
    return 1 / sqrtl(x);
}

static wf_tensor *complex_magnitude(wf_tensor *x, wf_tensor *y) {
    return wf_abs(wf_complex(x, y));
}

TEST(powers_and_roots_stay_within_their_budgets) {
    const function functions[] = {
        UNARY(rsqrt, 1.5),
        BINARY("hypot", 1.5, complex_magnitude, hypotl),
        BINARY("pow", 0.75, wf_pow, powl),
    };
    check_functions(functions, IR_COUNT(functions));
}

// These exponents take bases near 1 to the ends of the range, which needs the most of log(x).
static wf_tensor *steep_power(wf_tensor *x, wf_tensor *y) {
    return wf_pow(x, wf_multiply(y, wf_scalar(wf_graph_of(y), 4)));
}

static long double steep_power_reference(long double x, long double y) {
    return powl(x, 4 * y);
}

static wf_tensor *power_of_two(wf_tensor *y) {
    return wf_pow(wf_scalar(wf_graph_of(y), 2), y);
}

static wf_tensor *power_of_ten(wf_tensor *y) {
    return wf_pow(wf_scalar(wf_graph_of(y), 10), y);
}

TEST(powers_stay_within_their_budget_to_the_ends_of_the_range) {
    const function functions[] = {
        BINARY("steep pow", 0.75, steep_power, steep_power_reference),
        {"pow of 2", 3, power_of_two, exp2l},
        {"pow of 10", 0.75, power_of_ten, exp10l},
    };
    check_functions(functions, IR_COUNT(functions));
}

// A whole number up to 255, to a power up to 3.
static wf_tensor *small_power(wf_tensor *x, wf_tensor *y) {
    wf_tensor *exponent = wf_floormod(wf_cast(y, WF_UINT8), wf_scalar(wf_graph_of(y), 4));
    wf_dtype dtype = wf_tensor_dtype(x);
    return wf_pow(wf_cast(wf_cast(x, WF_UINT8), dtype), wf_cast(exponent, dtype));
}

static long double small_power_reference(long double x, long double y) {
    return powl((int)fminl(fmaxl(x, 0), 255), (int)fminl(fmaxl(y, 0), 255) % 4);
}

TEST(powers_that_the_dtype_can_hold_are_exact) {
    check_functions(&(function)BINARY("small pow", 0, small_power, small_power_reference), 1);
}

TEST(constant_exponents_keep_the_meaning_of_pow) {
    const double exponents[] = {-2, -1, -0.5, 0, 0.5, 1, 2, 3, 4, 5};
    for (size_t i = 0; i < IR_COUNT(exponents); i++) {
        function power = BINARY("pow with a constant", 3, wf_pow, powl);
        power.constant = &exponents[i];
        check_functions(&power, 1);
    }
}

TEST(rounding_and_remainders_are_exact) {
    const function functions[] = {
        UNARY(floor, 0),
        UNARY(ceil, 0),
        UNARY(rint, 0),
        BINARY("truncatemod", 0, wf_truncatemod, fmodl),
    };
    check_functions(functions, IR_COUNT(functions));
}

static long double floor_mod(long double x, long double y) {
    long double rest = fmodl(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

TEST(floormod_rounds_once_and_follows_the_sign_of_the_divisor) {
    function mod = BINARY("floormod", 0.5, wf_floormod, floor_mod);
    check_functions(&mod, 1);
    mod.constant = &(double){3};
    check_functions(&mod, 1);
}

static long double maximum(long double x, long double y) {
    return isnan(y) || x < y ? y : x;
}

static long double minimum(long double x, long double y) {
    return isnan(y) || y < x ? y : x;
}

static wf_tensor *reversed_maximum(wf_tensor *x, wf_tensor *y) {
    return wf_maximum(y, x);
}

static long double reversed_maximum_reference(long double x, long double y) {
    return maximum(y, x);
}

TEST(extremes_propagate_nan_and_break_ties_alike_for_constants) {
    const double *const constants[] = {NULL, &(double){0}, &(double){-1}, &(double){NAN}};
    function functions[] = {
        BINARY("maximum", 0, wf_maximum, maximum),
        BINARY("minimum", 0, wf_minimum, minimum),
        BINARY("reversed maximum", 0, reversed_maximum, reversed_maximum_reference),
    };
    for (size_t i = 0; i < IR_COUNT(functions) * IR_COUNT(constants); i++) {
        function *f = &functions[i / IR_COUNT(constants)];
        f->constant = constants[i % IR_COUNT(constants)];
        check_functions(f, 1);
    }
}

static wf_tensor *largest_bounded_function(wf_tensor *x) {
    wf_tensor *waves = wf_maximum(wf_abs(wf_sin(x)), wf_abs(wf_cos(x)));
    wf_tensor *steps = wf_maximum(wf_abs(wf_tanh(x)), wf_abs(wf_erf(x)));
    wf_tensor *largest = wf_maximum(wf_maximum(waves, steps), wf_sigmoid(x));
    return wf_maximum(largest, wf_scalar(wf_graph_of(x), 1));
}

static long double one_if_finite(long double x) {
    return isfinite(x) ? 1 : NAN;
}

TEST(bounded_functions_never_exceed_one) {
    check_functions(&(function){"the largest of 1 and the bounded functions", 0,
                                largest_bounded_function, one_if_finite},
                    1);
}

// The least of some values that must be exactly 1, and of their reciprocals. The compiler can't
// foresee that x - x is 0.
static wf_tensor *least_unit_value(wf_tensor *x) {
    wf_tensor *zero = wf_subtract(x, x);
    wf_tensor *infinity = wf_reciprocal(zero);
    wf_tensor *const ones[] = {wf_exp(zero),        wf_cos(zero),      wf_cosh(zero),
                               wf_erfc(zero),       wf_tanh(infinity), wf_erf(infinity),
                               wf_sigmoid(infinity)};
    wf_tensor *least = ones[0];
    for (size_t i = 0; i < IR_COUNT(ones); i++) {
        least = wf_minimum(least, wf_minimum(ones[i], wf_reciprocal(ones[i])));
    }
    return least;
}

TEST(functions_are_exactly_one_at_zero_or_infinity) {
    check_functions(&(function){"the least unit value", 0, least_unit_value, one_if_finite}, 1);
}

int main(int argument_count, char **arguments) {
    rounds = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponential_functions_stay_within_their_budgets),
        cmocka_unit_test(logarithmic_functions_stay_within_their_budgets),
        cmocka_unit_test(trigonometric_functions_stay_within_their_budgets),
        cmocka_unit_test(powers_and_roots_stay_within_their_budgets),
        cmocka_unit_test(powers_stay_within_their_budget_to_the_ends_of_the_range),
        cmocka_unit_test(powers_that_the_dtype_can_hold_are_exact),
        cmocka_unit_test(constant_exponents_keep_the_meaning_of_pow),
        cmocka_unit_test(rounding_and_remainders_are_exact),
        cmocka_unit_test(floormod_rounds_once_and_follows_the_sign_of_the_divisor),
        cmocka_unit_test(extremes_propagate_nan_and_break_ties_alike_for_constants),
        cmocka_unit_test(bounded_functions_never_exceed_one),
        cmocka_unit_test(functions_are_exactly_one_at_zero_or_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
