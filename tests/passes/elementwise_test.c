// Integer arithmetic and casts, for every dtype at each CPU level, against plain C.
#include <math.h>

#include "ir/context.h"
#include "ir/dtype.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

// Holds a value of any integer dtype.
__extension__ typedef __int128 wide;

typedef struct operation {
    const char *name;
    wf_tensor *(*build)(wf_tensor *x, wf_tensor *y);
    wide (*reference)(wide x, wide y, int width);
    bool (*accepts)(wide y); // NULL for every y
} operation;

static const wf_dtype integer_dtypes[] = {WF_INT8,  WF_INT16,  WF_INT32,  WF_INT64,
                                          WF_UINT8, WF_UINT16, WF_UINT32, WF_UINT64};

// These wrap to each dtype. Every pair of them is tried, and each as a constant.
static const int64_t edges[] = {0,  1,        2,         7,         64,        -1,
                                -3, INT8_MIN, INT16_MIN, INT32_MIN, INT64_MIN, INT64_MAX};

enum {
    EDGE_COUNT = IR_COUNT(edges),
    SAMPLES = 2003,
};

static int width_of(wf_dtype dtype) {
    return 8 * (int)wf_dtype_size(dtype);
}

static wide value_of(wf_dtype dtype, uint64_t bits) {
    return ir_dtype_is(dtype, IR_SIGNED) ? (wide)ir_bits_to_integer(dtype, bits) : (wide)bits;
}

static uint64_t bits_at(const wf_array *array, int64_t index) {
    return ir_bits_load(array->dtype, array->data, index);
}

// Of any length and either sign, so that quotients and shift counts are of every size.
static int64_t random_integer(wf_dtype dtype, uint64_t *seed) {
    int length = 1 + (int)(random_bits(seed) % (uint64_t)width_of(dtype));
    uint64_t bits = random_bits(seed) >> (64 - length);
    return (int64_t)(random_bits(seed) % 2 == 0 ? bits : ~bits);
}

static bool accepts(const operation *op, wf_dtype dtype, int64_t y) {
    return op->accepts == NULL || op->accepts(value_of(dtype, ir_bits_from_integer(dtype, y)));
}

static uint64_t operand_bits(const operation *op, wf_dtype dtype, int64_t y) {
    return accepts(op, dtype, y) ? ir_bits_from_integer(dtype, y) : 1;
}

static void fill_operands(const operation *op, wf_array inputs[2]) {
    wf_dtype dtype = inputs[0].dtype;
    uint64_t seed = 1;
    for (int64_t i = 0; i < SAMPLES; i++) {
        bool is_edge = i / EDGE_COUNT < EDGE_COUNT;
        int64_t x = is_edge ? edges[i / EDGE_COUNT] : random_integer(dtype, &seed);
        int64_t y = is_edge ? edges[i % EDGE_COUNT] : random_integer(dtype, &seed);
        store_bits(&inputs[0], i, (uint64_t)x);
        store_bits(&inputs[1], i, operand_bits(op, dtype, y));
    }
}

// One output for each edge as a constant y, and a last one for the input y.
static wf_graph *graph_of(const operation *op, wf_dtype dtype) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", dtype, "n");
    wf_tensor *y = wf_input(graph, "y", dtype, "n");
    for (int i = 0; i < EDGE_COUNT; i++) {
        uint64_t bits = operand_bits(op, dtype, edges[i]);
        char name[] = {'c', (char)('a' + i), '\0'};
        wf_output(name, op->build(x, wf_constant(graph, dtype, WF_SCALAR_SHAPE, &bits, 1)));
    }
    wf_output("variable", op->build(x, y));
    return graph;
}

static void check_output(const operation *op, const wf_array inputs[2], int output,
                         const wf_array *result) {
    wf_dtype dtype = result->dtype;
    for (int64_t i = 0; i < SAMPLES; i++) {
        uint64_t x = bits_at(&inputs[0], i);
        uint64_t y =
            output < EDGE_COUNT ? operand_bits(op, dtype, edges[output]) : bits_at(&inputs[1], i);
        wide exact = op->reference(value_of(dtype, x), value_of(dtype, y), width_of(dtype));
        if (bits_at(result, i) != ir_bits_from_integer(dtype, (int64_t)exact)) {
            fail_msg("output %d: %s %s(%#lx, %#lx) gave %#lx", output, wf_dtype_name(dtype),
                     op->name, x, y, bits_at(result, i));
        }
    }
}

static void check_operation(operation op) {
    for (size_t i = 0; i < IR_COUNT(integer_dtypes); i++) {
        wf_dtype dtype = integer_dtypes[i];
        wf_graph *graph = graph_of(&op, dtype);
        wf_array inputs[] = {new_vector(dtype, SAMPLES), new_vector(dtype, SAMPLES)};
        fill_operands(&op, inputs);
        for (int level = 0; runnable_cpu(level) != NULL; level++) {
            wf_array results[EDGE_COUNT + 1] = {0};
            assert_int_equal(run_on_cpu(graph, runnable_cpu(level), inputs, results), WF_OK);
            for (int output = 0; output <= EDGE_COUNT; output++) {
                check_output(&op, inputs, output, &results[output]);
                wf_array_release(&results[output]);
            }
        }
        wf_array_release(&inputs[0]);
        wf_array_release(&inputs[1]);
        wf_graph_free(graph);
    }
}

#define REFERENCE(name) static wide name(wide x, wide y, __attribute__((unused)) int width)

static bool is_not_zero(wide y) {
    return y != 0;
}

REFERENCE(truncated_quotient) {
    return x / y;
}

REFERENCE(truncated_remainder) {
    return x % y;
}

TEST(truncating_division_matches_c_and_wraps_at_the_lowest_integer) {
    check_operation((operation){"truncatediv", wf_truncatediv, truncated_quotient, is_not_zero});
    check_operation((operation){"truncatemod", wf_truncatemod, truncated_remainder, is_not_zero});
}

REFERENCE(floored_remainder) {
    return ((x % y) + y) % y;
}

REFERENCE(floored_quotient) {
    return (x - floored_remainder(x, y, width)) / y;
}

TEST(flooring_division_follows_the_sign_of_the_divisor) {
    check_operation((operation){"floordiv", wf_floordiv, floored_quotient, is_not_zero});
    check_operation((operation){"floormod", wf_floormod, floored_remainder, is_not_zero});
}

TEST(a_zero_divisor_is_an_error_and_never_a_trap) {
    for (size_t i = 0; i < IR_COUNT(integer_dtypes); i++) {
        wf_graph *graph = wf_graph_new();
        wf_tensor *x = wf_input(graph, "x", integer_dtypes[i], "n");
        wf_output("y", wf_floordiv(x, x));
        uint64_t zeros[3] = {0};
        wf_array input = wf_array_wrap(integer_dtypes[i], WF_SHAPE(3), zeros);
        for (int level = 0; runnable_cpu(level) != NULL; level++) {
            wf_array result = {0};
            assert_int_equal(run_on_cpu(graph, runnable_cpu(level), &input, &result),
                             WF_INVALID_ARGUMENT);
        }
        wf_graph_free(graph);
    }
}

static bool is_not_negative(wide y) {
    return y >= 0;
}

REFERENCE(wrapped_power) {
    uint64_t result = 1;
    for (int bit = width - 1; bit >= 0; bit--) {
        result *= result * ((y >> bit) % 2 == 1 ? (uint64_t)x : 1);
    }
    return result;
}

TEST(integer_powers_wrap_for_exponents_of_any_size) {
    check_operation((operation){"pow", wf_pow, wrapped_power, is_not_negative});
}

REFERENCE(lesser) {
    return x < y ? x : y;
}

REFERENCE(greater) {
    return x > y ? x : y;
}

TEST(integer_extremes_respect_signedness) {
    check_operation((operation){"minimum", wf_minimum, lesser});
    check_operation((operation){"maximum", wf_maximum, greater});
}

static int clamped_count(wide count, int width) {
    return (int)greater(0, lesser(count, width - 1, width), width);
}

REFERENCE(shifted_left) {
    return (uint64_t)x << clamped_count(y, width);
}

REFERENCE(shifted_right) {
    return x >> clamped_count(y, width);
}

TEST(shift_counts_are_clamped_to_the_width) {
    check_operation((operation){"left_shift", wf_left_shift, shifted_left});
    check_operation((operation){"right_shift", wf_right_shift, shifted_right});
}

static wf_tensor *mix_unary_operations(wf_tensor *x, wf_tensor *y) {
    return wf_add(wf_abs(x), wf_invert(y));
}

REFERENCE(mixed_unary_operations) {
    return (x < 0 ? -x : x) + ~y;
}

TEST(abs_wraps_at_the_lowest_integer_and_invert_flips_every_bit) {
    check_operation((operation){"abs plus invert", mix_unary_operations, mixed_unary_operations});
}

static const wf_dtype cast_dtypes[] = {WF_BOOL,   WF_INT8,    WF_INT16,  WF_INT32,
                                       WF_INT64,  WF_UINT8,   WF_UINT16, WF_UINT32,
                                       WF_UINT64, WF_FLOAT32, WF_FLOAT64};

// Floats lie on and around each power of 2, where the integer dtypes end.
static uint64_t cast_sample(wf_dtype dtype, int64_t index, uint64_t *seed) {
    if (dtype == WF_BOOL) {
        return random_bits(seed) % 2;
    }
    if (ir_dtype_is(dtype, IR_INTEGER)) {
        return ir_bits_from_integer(dtype, index < EDGE_COUNT ? edges[index]
                                                              : random_integer(dtype, seed));
    }
    const double specials[] = {0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1e30, -1e30, 1e-40};
    if (index < (int64_t)IR_COUNT(specials)) {
        return ir_bits_from_double(dtype, specials[index]);
    }
    const double offsets[] = {0, 0, 0, -1, -0.5, 0.5, 1};
    const int nudges[] = {0, -1, 1, 0, 0, 0, 0};
    size_t variant = (size_t)index % IR_COUNT(offsets);
    int64_t rest = index / (int64_t)IR_COUNT(offsets);
    double power = ldexp(rest % 2 == 0 ? 1 : -1, (int)(rest / 2 % 66));
    return ir_bits_from_double(dtype, power + offsets[variant]) + (uint64_t)nudges[variant];
}

static uint64_t expected_cast(wf_dtype from, uint64_t bits, wf_dtype to) {
    bool is_float = ir_dtype_is(from, IR_FLOAT);
    long double x = is_float ? ir_bits_to_double(from, bits) : (long double)value_of(from, bits);
    if (to == WF_BOOL) {
        return x != 0;
    }
    if (ir_dtype_is(to, IR_FLOAT)) {
        return ir_bits_from_double(to, to == WF_FLOAT32 ? (float)x : (double)x);
    }
    if (is_float) {
        x = isnan(x) ? 0 : x;
        x = fmaxl(x, (long double)value_of(to, ir_bits_lowest(to)));
        x = fminl(x, (long double)value_of(to, ir_bits_highest(to)));
    }
    return ir_bits_from_integer(to, (int64_t)(wide)x);
}

static void check_cast(const wf_array *input, const wf_array *result) {
    for (int64_t i = 0; i < SAMPLES; i++) {
        uint64_t x = bits_at(input, i);
        if (bits_at(result, i) != expected_cast(input->dtype, x, result->dtype)) {
            fail_msg("%s %#lx gave %s %#lx", wf_dtype_name(input->dtype), x,
                     wf_dtype_name(result->dtype), bits_at(result, i));
        }
    }
}

static void check_casts_from(wf_dtype dtype) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", dtype, "n");
    for (size_t i = 0; i < IR_COUNT(cast_dtypes); i++) {
        wf_output(wf_dtype_name(cast_dtypes[i]), wf_cast(x, cast_dtypes[i]));
    }
    wf_array input = new_vector(dtype, SAMPLES);
    uint64_t seed = 1;
    for (int64_t i = 0; i < SAMPLES; i++) {
        store_bits(&input, i, cast_sample(dtype, i, &seed));
    }
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        wf_array results[IR_COUNT(cast_dtypes)] = {0};
        assert_int_equal(run_on_cpu(graph, runnable_cpu(level), &input, results), WF_OK);
        for (size_t i = 0; i < IR_COUNT(results); i++) {
            assert_int_equal(results[i].dtype, cast_dtypes[i]);
            check_cast(&input, &results[i]);
            wf_array_release(&results[i]);
        }
    }
    wf_array_release(&input);
    wf_graph_free(graph);
}

TEST(casts_from_floats_truncate_and_saturate_with_nan_as_zero) {
    check_casts_from(WF_FLOAT32);
    check_casts_from(WF_FLOAT64);
}

TEST(casts_from_integers_wrap_or_round_to_nearest) {
    for (size_t i = 0; i < IR_COUNT(integer_dtypes); i++) {
        check_casts_from(integer_dtypes[i]);
    }
}

TEST(casts_from_bools_give_zero_or_one) {
    check_casts_from(WF_BOOL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncating_division_matches_c_and_wraps_at_the_lowest_integer),
        cmocka_unit_test(flooring_division_follows_the_sign_of_the_divisor),
        cmocka_unit_test(a_zero_divisor_is_an_error_and_never_a_trap),
        cmocka_unit_test(integer_powers_wrap_for_exponents_of_any_size),
        cmocka_unit_test(integer_extremes_respect_signedness),
        cmocka_unit_test(shift_counts_are_clamped_to_the_width),
        cmocka_unit_test(abs_wraps_at_the_lowest_integer_and_invert_flips_every_bit),
        cmocka_unit_test(casts_from_floats_truncate_and_saturate_with_nan_as_zero),
        cmocka_unit_test(casts_from_integers_wrap_or_round_to_nearest),
        cmocka_unit_test(casts_from_bools_give_zero_or_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
