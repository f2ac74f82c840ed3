// The work that keeps its sums in registers.
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const wf_compile_options avx512 = {.cpu = "x86-64-v4"};

static wf_tensor *product_with_weights(const char *sizes, int64_t inner, int64_t columns) {
    wf_tensor *weights = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(inner, columns)));
    return wf_matmul(float_input("x", sizes), weights, NULL);
}

TEST(a_large_dot_prefetches_its_next_panel) {
    wf_output("y", product_with_weights("96, 512", 512, 512));
    assert_contains(dumped("loops", &avx512), "prefetch");
}

TEST(a_panel_too_long_for_the_cache_is_half_as_wide) {
    wf_output("y", product_with_weights("96, 2304", 2304, 128));
    assert_contains(dumped("expand_dots", &avx512), "[4, 2304, 32] = pack");
}

TEST(a_slice_of_a_dots_columns_leaves_its_register_tile_whole) {
    const char *const slices[] = {":, 3:", ":, ::2"};
    for (size_t i = 0; i < IR_COUNT(slices); i++) {
        restart_graph();
        wf_output("y", wf_index(product_with_weights("96, 256", 256, 256), slices[i]));
        assert_true(count_occurrences(dumped("loops", &avx512), "= fma float32x16") >= 16);
    }
}

TEST(a_small_weights_gradient_is_summed_in_short_blocks_of_rows) {
    wf_tensor *x = float_input("x", "n, 24");
    wf_output("y", wf_matmul(x, wf_negative(x), &(wf_matmul_options){.transpose_a = true}));
    assert_contains(dumped("expand_dots", NULL), "block=256");
    const int64_t counts[] = {0, 255, 256, 1000};
    const wf_program *program = compiled(NULL);
    for (size_t i = 0; i < IR_COUNT(counts); i++) {
        wf_array input = sample_floats(WF_SHAPE(counts[i], 24));
        const float *rows = input.data;
        const float *y = run_on(program, input, &(wf_run_options){.threads = 3}).data;
        for (int place = 0; place < 24 * 24; place++) {
            double sum = 0;
            for (int64_t row = 0; row < counts[i]; row++) {
                sum -= (double)rows[(row * 24) + (place / 24)] * rows[(row * 24) + (place % 24)];
            }
            assert_true(fabs(y[place] - sum) <= 1e-5 * fabs(sum));
        }
    }
}

TEST(a_long_inner_axis_is_summed_in_blocks_unless_the_weights_are_wide) {
    const struct {
        int64_t inner, columns;
        bool has_blocks;
    } cases[] = {{4095, 20, false}, {4096, 20, true}, {4100, 128, true}, {4100, 129, false}};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        restart_graph();
        int64_t inner = cases[i].inner;
        int64_t columns = cases[i].columns;
        wf_array input = sample_floats(WF_SHAPE(3, inner));
        wf_array weights = sample_floats(WF_SHAPE(inner, columns));
        wf_output("y", product_with_weights("3, k", inner, columns));
        assert_int_equal(count_occurrences(dumped("expand_dots", NULL), "block=1024"),
                         cases[i].has_blocks);
        const float *x = input.data;
        const float *w = weights.data;
        const float *y = run_on(compiled(NULL), input, &(wf_run_options){.threads = 3}).data;
        for (int64_t place = 0; place < 3 * columns; place++) {
            double sum = 0;
            for (int64_t k = 0; k < inner; k++) {
                sum +=
                    (double)x[(place / columns * inner) + k] * w[(k * columns) + (place % columns)];
            }
            assert_true(fabs(y[place] - sum) <= 1e-5 * sum);
        }
    }
}

static wf_tensor *add_scaled_gram(wf_tensor *sum, wf_tensor *scale, void *x) {
    return wf_add(sum, wf_matmul(wf_multiply((wf_tensor *)x, scale), (wf_tensor *)x,
                                 &(wf_matmul_options){.transpose_a = true}));
}

TEST(a_tall_operand_that_a_loop_reuses_is_summed_in_blocks_and_not_packed) {
    enum {
        ROWS = 9001,
        SIDE = 20
    };
    wf_tensor *x = float_input("x", "9001, 20");
    wf_tensor *zeros = wf_zeros_like(wf_index(x, ":20"));
    wf_output("y", wf_foldl(add_scaled_gram, wf_index(x, "0, :3"), zeros, x));
    assert_contains(dumped("expand_dots", NULL), "block=1024");
    assert_int_equal(count_occurrences(dumped("expand_dots", NULL), "pack("), 0);
    wf_array input = sample_floats(WF_SHAPE(ROWS, SIDE));
    const float *rows = input.data;
    const wf_program *program = compiled(NULL);
    const float *y = run_on(program, input, &(wf_run_options){.threads = 3}).data;
    assert_memory_equal(y, run_on(program, input, &(wf_run_options){.threads = 1}).data,
                        sizeof(float) * SIDE * SIDE);
    double scale = (double)rows[0] + rows[1] + rows[2];
    for (int place = 0; place < SIDE * SIDE; place++) {
        double sum = 0;
        for (int row = 0; row < ROWS; row++) {
            sum +=
                scale * rows[(row * SIDE) + (place / SIDE)] * rows[(row * SIDE) + (place % SIDE)];
        }
        assert_true(fabs(y[place] - sum) <= 1e-5 * sum);
    }
}

TEST(a_scatter_into_one_vector_is_a_reduction) {
    wf_tensor *ids = wf_input(graph, "ids", WF_INT64, "n");
    wf_output("y", wf_unsorted_segment_sum(float_input("x", "n"), ids, WF_SIZE(16)));
    assert_int_equal(count_occurrences(dumped("split_reductions", &avx512), "scatter("), 0);
}

TEST(that_reduction_drops_negative_ids_and_keeps_nan_apart) {
    wf_tensor *ids =
        INPUT(WF_INT64, "16", -4294967295, 1, 1, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2);
    wf_tensor *values = FLOATS("16", 100, NAN, 1);
    assert_tensor(wf_unsorted_segment_sum(values, ids, WF_SIZE(4)), "float32[4]", 87, NAN, 14, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_large_dot_prefetches_its_next_panel),
        PROGRAM_TEST(a_panel_too_long_for_the_cache_is_half_as_wide),
        PROGRAM_TEST(a_slice_of_a_dots_columns_leaves_its_register_tile_whole),
        PROGRAM_TEST(a_small_weights_gradient_is_summed_in_short_blocks_of_rows),
        PROGRAM_TEST(a_long_inner_axis_is_summed_in_blocks_unless_the_weights_are_wide),
        PROGRAM_TEST(a_tall_operand_that_a_loop_reuses_is_summed_in_blocks_and_not_packed),
        PROGRAM_TEST(a_scatter_into_one_vector_is_a_reduction),
        WITH_ANY_CODE(that_reduction_drops_negative_ids_and_keeps_nan_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
