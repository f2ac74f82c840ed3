// Scans whose own axis is the vector, or is cut into blocks for threads.
#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    LONG = 300007
};

// Whole numbers, whose sums are exact in any order.
static wf_array small_numbers(wf_shape shape) {
    wf_array array = sample_floats(shape);
    for (int64_t i = 0; i < wf_array_count(&array); i++) {
        ((float *)array.data)[i] = floorf(((float *)array.data)[i] * 8);
    }
    return array;
}

static void assert_sums(wf_array input, wf_array sums, wf_cumulative_options options) {
    int64_t rows = input.shape.sizes[0];
    int64_t columns = input.shape.sizes[1];
    for (int64_t column = 0; column < columns; column++) {
        float total = 0;
        for (int64_t row = 0; row < rows; row++) {
            int64_t position = ((options.reverse ? rows - 1 - row : row) * columns) + column;
            float after = total + ((const float *)input.data)[position];
            assert_true(((const float *)sums.data)[position] ==
                        (options.exclusive ? total : after));
            total = after;
        }
    }
}

static void build_sums(wf_dtype dtype, const char *sizes, wf_cumulative_options options) {
    restart_graph();
    wf_output("y", wf_to_float(wf_cumsum(wf_cast(float_input("x", sizes), dtype), 0, &options)));
}

TEST(a_lone_scan_runs_in_contiguous_vectors) {
    static const char *const sizes[] = {"n, 1", "n, 3"};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        build_sums(WF_FLOAT32, sizes[i], (wf_cumulative_options){0});
        const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"});
        assert_contains(loops, "store float32x16 output0");
        assert_int_equal(count_occurrences(loops, " offsets "), 0);
    }
}

TEST(sums_are_right_for_every_length_of_tail) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_INT16, WF_INT64};
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
            wf_cumulative_options options = {.exclusive = i == 0, .reverse = i == 1};
            build_sums(dtypes[i], i == 2 ? "n, 3" : "n, 1", options);
            const wf_program *program = compiled(&(wf_compile_options){.cpu = runnable_cpu(level)});
            wf_array input = small_numbers(WF_SHAPE(70, i == 2 ? 3 : 1));
            for (; input.shape.sizes[0] >= 0; input.shape.sizes[0]--) {
                wf_array sums = {0};
                assert_int_equal(wf_run(program, &input, 1, &sums, 1, NULL, NULL), WF_OK);
                assert_sums(input, sums, options);
                wf_array_release(&sums);
            }
        }
    }
}

// A loop in the operand sorts the body, which puts the store of the total before the step.
TEST(an_exclusive_scan_of_a_reduction_stores_each_total) {
    wf_cumulative_options options = {.exclusive = true};
    wf_tensor *x = float_input("x", "31, 1");
    wf_tensor *same = wf_reduce_min(wf_add(x, wf_nested_constant(graph, WF_FLOAT32, "[0, 1]")),
                                    WF_AXES(1), WF_KEEPDIMS);
    wf_output("y", wf_cumsum(same, 0, &options));
    wf_array input = small_numbers(WF_SHAPE(31, 1));
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        wf_array sums = {0};
        assert_int_equal(run_on_cpu(graph, runnable_cpu(level), &input, &sums), WF_OK);
        assert_sums(input, sums, options);
        wf_array_release(&sums);
    }
}

TEST(a_long_scan_is_shared_between_threads) {
    static const char *const sizes[] = {"300007, 1", "300007, 3"};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        wf_cumulative_options options = {.exclusive = i == 1};
        build_sums(WF_FLOAT32, sizes[i], options);
        assert_contains(dumped("split_reductions", NULL), "reduce(");
        const wf_program *program = compiled(NULL);
        wf_array input = small_numbers(WF_SHAPE(LONG, i == 0 ? 1 : 3));
        for (int threads = 1; threads <= 3; threads++) {
            assert_sums(input, run_on(program, input, &(wf_run_options){.threads = threads}),
                        options);
        }
    }
}

TEST(running_sums_of_floats_that_are_not_negative_never_fall) {
    wf_tensor *x = wf_to_double(float_input("x", "n"));
    wf_output("y", wf_cumsum(wf_divide(wf_relu(wf_subtract(x, SCALAR(0.5))), SCALAR(3)), 0, NULL));
    const double *sums = run_on(compiled(NULL), sample_floats(WF_SHAPE(5000)), NULL).data;
    for (int i = 1; i < 5000; i++) {
        assert_true(sums[i] >= sums[i - 1]);
    }
}

TEST(a_running_product_stays_zero_before_large_factors) {
    wf_output("y", wf_cumprod(float_input("x", "100"), 0, NULL));
    wf_array input = sample_floats(WF_SHAPE(100));
    for (int i = 0; i < 100; i++) {
        ((float *)input.data)[i] = i == 0 ? 0 : 1e30F;
    }
    assert_true(((const float *)run_on(compiled(NULL), input, NULL).data)[99] == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_lone_scan_runs_in_contiguous_vectors),
        PROGRAM_TEST(sums_are_right_for_every_length_of_tail),
        PROGRAM_TEST(an_exclusive_scan_of_a_reduction_stores_each_total),
        PROGRAM_TEST(a_long_scan_is_shared_between_threads),
        PROGRAM_TEST(running_sums_of_floats_that_are_not_negative_never_fall),
        PROGRAM_TEST(a_running_product_stays_zero_before_large_factors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
