// Which loops run inside a kernel, what memory they take, and what their bodies skip.
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    // Both are many tiles.
    SHORT_LENGTH = 20 * 1000,
    LONG_LENGTH = 2000 * 1000,
};

static wf_tensor *is_far(wf_list root, void *x) {
    return wf_greater(wf_abs(wf_subtract(wf_square(wf_item(root, 0)), x)), SCALAR(1e-6));
}

static wf_list improve(wf_list root, void *x) {
    return WF_LIST(multiple_of(wf_add(wf_item(root, 0), wf_divide(x, wf_item(root, 0))), 0.5));
}

static wf_tensor *newton(wf_tensor *x, UNUSED void *context) {
    return wf_item(wf_while_loop(is_far, improve, WF_LIST(plus(x, 1)), &(wf_while_options){x}), 0);
}

static wf_tensor *smooth(wf_tensor *mean, wf_tensor *x, UNUSED void *context) {
    return wf_add(mean, multiple_of(wf_subtract(x, mean), 0.1));
}

static wf_tensor *smoothed(wf_tensor *row, UNUSED void *context) {
    return wf_scan(smooth, row, SCALAR(0), NULL);
}

static void assert_one_flat_kernel(wf_tensor *result, wf_shape shorter, wf_shape longer) {
    wf_output("y", result);
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, " rows\n"), 1);
    assert_contains(kernels, " rows\n  stage 0 ");
    assert_contains(kernels, "\n  loop ");
    const wf_program *program = compiled(NULL);
    assert_int_equal(SCRATCH_BYTES(program, longer), SCRATCH_BYTES(program, shorter));
}

TEST(a_map_of_while_loops_is_one_kernel) {
    assert_one_flat_kernel(wf_map_fn(newton, float_input("x", "n"), NULL), WF_SHAPE(SHORT_LENGTH),
                           WF_SHAPE(LONG_LENGTH));
}

TEST(a_map_of_scans_is_one_kernel) {
    assert_one_flat_kernel(wf_map_fn(smoothed, float_input("x", "n, 50"), NULL),
                           WF_SHAPE(SHORT_LENGTH, 50), WF_SHAPE(LONG_LENGTH, 50));
}

TEST(a_map_of_scans_transposes_its_rows_in_registers) {
    wf_output("y", wf_map_fn(smoothed, float_input("x", "64, 48"), NULL));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3"});
    assert_contains(loops, "last carrying");
    assert_int_equal(count_occurrences(loops, " offsets "), 0);
}

TEST(a_map_of_scans_takes_each_step_in_order) {
    wf_output("y", wf_map_fn(smoothed, float_input("x", "n, steps"), NULL));
    const wf_program *program = compiled(NULL);
    static const int64_t shapes[][2] = {{1, 100}, {5, 0}, {17, 1}, {33, 15}, {300, 131}};
    for (size_t s = 0; s < IR_COUNT(shapes); s++) {
        wf_array input = sample_floats(WF_SHAPE(shapes[s][0], shapes[s][1]));
        const float *means = run_on(program, input, NULL).data;
        const float *values = input.data;
        for (int64_t row = 0; row < shapes[s][0]; row++) {
            float mean = 0;
            for (int64_t step = 0; step < shapes[s][1]; step++) {
                float change = (*values++ - mean) * 0.1F;
                mean += change;
                assert_true(*means++ == mean);
            }
        }
    }
}

TEST(a_fold_is_one_kernel_whatever_its_length) {
    wf_tensor *x = float_input("x", "n, 64");
    wf_tensor *start = wf_zeros(graph, WF_FLOAT32, WF_SIZES(64));
    assert_one_flat_kernel(wf_foldl(smooth, x, start, NULL), WF_SHAPE(SHORT_LENGTH, 64),
                           WF_SHAPE(LONG_LENGTH, 64));
}

TEST(each_tile_of_a_while_loop_finishes_its_own_rows) {
    wf_output("y", wf_map_fn(newton, float_input("x", "n"), NULL));
    const wf_program *program = compiled(NULL);
    wf_array x = sample_floats(WF_SHAPE(SHORT_LENGTH + 3));
    for (int threads = 1; threads <= 2; threads++) {
        const float *roots = run_on(program, x, &(wf_run_options){.threads = threads}).data;
        for (int64_t i = 0; i < wf_array_count(&x); i++) {
            assert_true(fabsf((roots[i] * roots[i]) - ((const float *)x.data)[i]) <= 2e-6F);
        }
    }
}

static wf_tensor *root_of(UNUSED wf_graph *owner, void *x) {
    return newton(x, NULL);
}

static wf_tensor *zero(UNUSED wf_graph *owner, UNUSED void *context) {
    return SCALAR(0);
}

static wf_tensor *root_or_zero(wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_greater(x, SCALAR(0)), root_of, zero, x);
}

// Newton's iteration never finds the root of -2.
TEST(a_branch_that_an_element_does_not_take_is_skipped) {
    assert_tensor(root_or_zero(FLOATS("", -2), NULL), "float32[]", 0);
    assert_tensor(wf_map_fn(root_or_zero, FLOATS("3", -2, 1, -2), NULL), "float32[3]", 0, 1, 0);
}

static wf_tensor *incremented(UNUSED wf_graph *owner, void *x) {
    return plus(x, 1);
}

static wf_tensor *add_context(wf_tensor *x, void *addend) {
    return wf_add(x, addend);
}

TEST(work_before_a_body_fails_even_if_that_body_never_runs) {
    assert_fails(wf_cond(BOOLS("", 0), incremented, zero, wf_floordiv(SCALAR(1), INTS("", 0))),
                 "division by zero");
    wf_tensor *item = wf_gather(FLOATS("2", 1), INTS("", 2), 0, NULL);
    assert_fails(repeated(add_context, INTS("", 0), FLOATS("", 1), item), "2");
}

static wf_tensor *first_of(UNUSED wf_graph *owner, void *x) {
    return wf_index(x, "0");
}

TEST(scratch_can_be_measured_for_sizes_that_an_untaken_branch_refuses) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *first = wf_cond(wf_greater(wf_dim(x, 0), SCALAR(0)), first_of, zero, x);
    wf_tensor *other = float_input("other", "m");
    wf_tensor *sums = wf_cumsum(wf_add(other, first), 0, NULL);
    wf_output("y", wf_subtract(sums, wf_index(sums, "::-1")));
    assert_true(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(0), WF_SHAPE(SHORT_LENGTH)) >=
                SHORT_LENGTH * sizeof(float));
}

static wf_tensor *add_reversal(wf_tensor *x, UNUSED void *context) {
    return wf_add(x, wf_index(x, "::-1"));
}

TEST(scratch_can_be_measured_when_data_decides_only_how_often_a_loop_runs) {
    wf_tensor *steps = wf_cast(float_input("steps", ""), WF_INT32);
    wf_output("y", repeated(add_reversal, steps, float_input("x", "n"), NULL));
    // The carried value and the next one trade places, so neither is in the output.
    size_t bytes = 2 * (LONG_LENGTH * sizeof(float));
    assert_in_range(SCRATCH_BYTES(compiled(NULL), (wf_shape){0}, WF_SHAPE(LONG_LENGTH)), bytes,
                    bytes + 1024);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_map_of_while_loops_is_one_kernel),
        PROGRAM_TEST(a_map_of_scans_is_one_kernel),
        PROGRAM_TEST(a_map_of_scans_transposes_its_rows_in_registers),
        PROGRAM_TEST(a_map_of_scans_takes_each_step_in_order),
        PROGRAM_TEST(a_fold_is_one_kernel_whatever_its_length),
        PROGRAM_TEST(each_tile_of_a_while_loop_finishes_its_own_rows),
        WITH_ANY_CODE(a_branch_that_an_element_does_not_take_is_skipped),
        WITH_ANY_CODE(work_before_a_body_fails_even_if_that_body_never_runs),
        PROGRAM_TEST(scratch_can_be_measured_for_sizes_that_an_untaken_branch_refuses),
        PROGRAM_TEST(scratch_can_be_measured_when_data_decides_only_how_often_a_loop_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
