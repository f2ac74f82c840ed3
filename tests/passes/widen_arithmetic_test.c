// Divisions and comparisons that vectors do in their own ways, at each CPU level.
#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"
#include "tests/support/random_bits.h"

typedef void result_check(const wf_array *inputs, const wf_array *result);

// Releases the two inputs.
static void check_each_level(wf_array *inputs, result_check *check) {
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        wf_array result = {0};
        assert_int_equal(run_on_cpu(graph, runnable_cpu(level), inputs, &result), WF_OK);
        check(inputs, &result);
        wf_array_release(&result);
    }
    wf_array_release(&inputs[0]);
    wf_array_release(&inputs[1]);
    restart_graph();
}

static uint64_t bits_at(const wf_array *array, int64_t index) {
    return ir_bits_load(array->dtype, array->data, index);
}

static wf_tensor *column_input(const char *name, wf_dtype dtype) {
    return wf_expand_dims(wf_input(graph, name, dtype, "m"), 1);
}

static void check_quotients(const wf_array *inputs, const wf_array *result) {
    int64_t columns = wf_array_count(&inputs[0]);
    for (int64_t i = 0; i < wf_array_count(result); i++) {
        assert_int_equal(bits_at(result, i),
                         bits_at(&inputs[0], i % columns) / bits_at(&inputs[1], i / columns));
    }
}

// Each x is on or beside a multiple of some y. For bytes, every pair is tried.
TEST(a_divisor_that_all_lanes_share_gives_exact_quotients) {
    const wf_dtype dtypes[] = {WF_UINT8, WF_UINT16, WF_UINT32, WF_UINT64};
    const int64_t divisors = 255;
    const int64_t dividends = (divisors * 12) + 1;
    uint64_t seed = 1;
    for (size_t d = 0; d < IR_COUNT(dtypes); d++) {
        wf_tensor *x = wf_input(graph, "x", dtypes[d], "n");
        wf_output("q", wf_floordiv(x, column_input("y", dtypes[d])));
        wf_array inputs[] = {new_vector(dtypes[d], dividends), new_vector(dtypes[d], divisors)};
        uint64_t highest = ir_bits_highest(dtypes[d]);
        bool is_byte = dtypes[d] == WF_UINT8;
        for (int64_t i = 0; i < divisors; i++) {
            uint64_t y = (random_bits(&seed) & highest) >> (i % (8 * wf_dtype_size(dtypes[d])));
            store_bits(&inputs[1], i, is_byte || y == 0 ? (uint64_t)i + 1 : y);
        }
        for (int64_t i = 0; i < dividends; i++) {
            uint64_t y = bits_at(&inputs[1], i / 3 % divisors);
            uint64_t multiple = (random_bits(&seed) & highest) / y * y;
            store_bits(&inputs[0], i, is_byte ? (uint64_t)i : multiple + (uint64_t)(i % 3) - 1);
        }
        check_each_level(inputs, check_quotients);
    }
}

TEST(long_integers_divide_in_vectors_where_they_convert_to_floats) {
    wf_tensor *x = wf_input(graph, "x", WF_INT64, "n");
    wf_output("q", wf_floordiv(x, wf_input(graph, "y", WF_INT64, "n")));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"});
    assert_contains(loops, "divide float64x");
    assert_int_equal(count_occurrences(loops, "divide int64x"), 0);
}

enum {
    POSITIONS = 200
};

// One bit for each way to compare a position with a bound.
static wf_tensor *compare_positions(wf_dtype dtype) {
    wf_tensor *bound = column_input("bound", dtype);
    wf_tensor *sized = wf_input(graph, "sized", WF_UINT8, "n");
    // The limit shows that the positions fit the dtype.
    wf_tensor *end = wf_cast(wf_minimum(wf_dim(sized, 0), wf_scalar_int(graph, POSITIONS)), dtype);
    wf_tensor *position = wf_range(wf_zeros_like(end), end, wf_ones_like(end));
    wf_tensor *const holds[] = {wf_equal(position, bound),      wf_not_equal(bound, position),
                                wf_less(position, bound),       wf_less(bound, position),
                                wf_less_equal(position, bound), wf_less_equal(bound, position)};
    wf_tensor *bits = wf_cast(holds[0], WF_UINT8);
    for (size_t i = 1; i < IR_COUNT(holds); i++) {
        bits = wf_add(wf_add(bits, bits), wf_cast(holds[i], WF_UINT8));
    }
    return bits;
}

static void check_comparisons(const wf_array *inputs, const wf_array *result) {
    for (int64_t i = 0; i < wf_array_count(result); i++) {
        int64_t bound = ir_bits_to_integer(inputs[0].dtype, bits_at(&inputs[0], i / POSITIONS));
        int64_t position = i % POSITIONS;
        assert_int_equal(bits_at(result, i), position == bound  ? 043
                                             : position < bound ? 032
                                                                : 025);
    }
}

TEST(positions_compare_with_bounds_of_any_size) {
    const wf_dtype dtypes[] = {WF_INT32, WF_INT64};
    const int64_t far[] = {INT64_MIN, INT32_MIN, -256, 256, INT32_MAX, 0x100000005, INT64_MAX};
    const int64_t near = POSITIONS + 6;
    for (size_t d = 0; d < IR_COUNT(dtypes); d++) {
        wf_output("bits", compare_positions(dtypes[d]));
        assert_contains(dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"}), "ramp int8x64");
        wf_array inputs[] = {new_vector(dtypes[d], near + (int64_t)IR_COUNT(far)),
                             new_vector(WF_UINT8, POSITIONS)};
        for (int64_t i = 0; i < wf_array_count(&inputs[0]); i++) {
            store_bits(&inputs[0], i, (uint64_t)(i < near ? i - 3 : far[i - near]));
        }
        check_each_level(inputs, check_comparisons);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_divisor_that_all_lanes_share_gives_exact_quotients),
        PROGRAM_TEST(long_integers_divide_in_vectors_where_they_convert_to_floats),
        PROGRAM_TEST(positions_compare_with_bounds_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
