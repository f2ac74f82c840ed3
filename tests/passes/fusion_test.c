// What becomes one kernel, and what is never stored.
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static wf_tensor *gelu(wf_tensor *x) {
    wf_tensor *cube = wf_multiply(wf_multiply(wf_multiply(SCALAR(0.044715), x), x), x);
    wf_tensor *gate = wf_tanh(wf_multiply(SCALAR(0.7978846), wf_add(x, cube)));
    return wf_multiply(wf_multiply(SCALAR(0.5), x), wf_add(SCALAR(1), gate));
}

static wf_tensor *layer_norm(wf_tensor *x) {
    wf_mean_and_variance moments = wf_moments(x, WF_AXES(1), WF_KEEPDIMS);
    wf_tensor *scale = wf_rsqrt(wf_add(moments.variance, SCALAR(1e-5)));
    wf_tensor *standard = wf_multiply(wf_subtract(x, moments.mean), scale);
    wf_tensor *scaled = wf_multiply(standard, float_input("gain", "768"));
    return wf_add(scaled, float_input("bias", "768"));
}

static wf_tensor *nearest_centroid(wf_tensor *x) {
    wf_tensor *offsets = wf_subtract(wf_index(x, ":, None"), float_input("centroids", "32, 8"));
    return wf_argmin(wf_reduce_sum(wf_square(offsets), WF_AXES(-1), NULL), 1, NULL);
}

static wf_tensor *n_body(const char *position_sizes, const char *mass_sizes) {
    wf_tensor *position = float_input("position", position_sizes);
    wf_tensor *d = wf_subtract(wf_index(position, "None"), wf_index(position, ":, None"));
    wf_tensor *square = wf_reduce_sum(wf_multiply(d, d), WF_AXES(2), NULL);
    wf_tensor *r = wf_rsqrt(wf_add(square, SCALAR(0.01)));
    wf_tensor *mass = float_input("mass", mass_sizes);
    wf_tensor *pull = wf_multiply(wf_multiply(wf_multiply(mass, r), r), r);
    return wf_reduce_sum(wf_multiply(d, wf_index(pull, ":, :, None")), WF_AXES(1), NULL);
}

static wf_tensor *softmax_of_row(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_softmax(row);
}

static wf_tensor *mapped_softmax(wf_tensor *x) {
    return wf_map_fn(softmax_of_row, x, NULL);
}

static const char *const cpus[] = {"x86-64", "x86-64-v3", "x86-64-v4"};

// One kernel, whose output is all that it writes to memory.
static void assert_one_kernel(wf_tensor *result) {
    wf_output("result", result);
    for (size_t i = 0; i < IR_COUNT(cpus); i++) {
        const char *kernels = dumped("kernels", &(wf_compile_options){.cpu = cpus[i]});
        if (count_occurrences(kernels, " rows\n") != 1 ||
            count_occurrences(kernels, " in memory ") != 1) {
            fail_msg("for %s, the kernels are:\n%s", cpus[i], kernels);
        }
    }
    restart_graph();
}

TEST(gelu_is_one_kernel) {
    assert_one_kernel(gelu(float_input("x", "1000000")));
    assert_one_kernel(gelu(float_input("x", "n")));
}

TEST(softmax_is_one_kernel) {
    assert_one_kernel(wf_softmax(float_input("x", "2048, 1000")));
    assert_one_kernel(wf_softmax(float_input("x", "n, 1000")));
}

TEST(layer_norm_is_one_kernel) {
    assert_one_kernel(layer_norm(float_input("x", "2048, 768")));
    assert_one_kernel(layer_norm(float_input("x", "n, 768")));
}

TEST(nearest_centroid_is_one_kernel) {
    assert_one_kernel(nearest_centroid(float_input("x", "100000, 8")));
    assert_one_kernel(nearest_centroid(float_input("x", "n, 8")));
}

TEST(n_body_is_one_kernel) {
    assert_one_kernel(n_body("2048, 3", "2048"));
    assert_one_kernel(n_body("n, 3", "n"));
}

TEST(a_mapped_softmax_is_one_kernel) {
    assert_one_kernel(mapped_softmax(float_input("x", "2048, 1000")));
    assert_one_kernel(mapped_softmax(float_input("x", "n, 1000")));
}

TEST(transposes_around_elementwise_work_cancel) {
    wf_tensor *turned = wf_transpose(float_input("x", "n, 300"), WF_ALL_AXES);
    wf_output("y", wf_transpose(wf_add(wf_exp(turned), SCALAR(1)), WF_ALL_AXES));
    assert_int_equal(count_occurrences(dumped("graph", NULL), "= transpose("), 2);
    assert_int_equal(count_occurrences(dumped("eliminate_transposes", NULL), "= transpose("), 0);
    assert_int_equal(count_occurrences(dumped("loops", NULL), " stride "), 0);
}

TEST(n_body_never_stores_its_pairs) {
    wf_output("force", n_body("n, 3", "n"));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), "[n, n"), 0);
    const wf_program *program = compiled(NULL);
    assert_int_equal(SCRATCH_BYTES(program, WF_SHAPE(100000, 3), WF_SHAPE(100000)),
                     SCRATCH_BYTES(program, WF_SHAPE(1000, 3), WF_SHAPE(1000)));
}

TEST(nearest_centroid_never_stores_its_pairs) {
    wf_output("nearest", nearest_centroid(float_input("x", "n, 8")));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), "[n, 32"), 0);
    assert_in_range(SCRATCH_BYTES(compiled(NULL), WF_SHAPE(10000000, 8), WF_SHAPE(32, 8)), 0,
                    64 << 10);
}

TEST(the_scratch_of_a_map_does_not_grow_with_its_length) {
    wf_output("y", mapped_softmax(float_input("x", "n, 1000")));
    const wf_program *program = compiled(NULL);
    size_t bytes = SCRATCH_BYTES(program, WF_SHAPE(1000, 1000));
    assert_in_range(bytes, 0, 256 << 10);
    assert_int_equal(SCRATCH_BYTES(program, WF_SHAPE(1000000, 1000)), bytes);
}

TEST(without_optimisation_nothing_is_fused) {
    wf_output("y", wf_exp(wf_negative(wf_abs(float_input("x", "n")))));
    const char *kernels = dumped("kernels", &(wf_compile_options){.unoptimized = true});
    assert_int_equal(count_occurrences(kernels, " rows\n"), 3);
}

TEST(a_transposed_sum_of_segments_is_one_kernel_with_no_transpose) {
    static const char *const sizes[][2] = {{"2, 5", "5"}, {"4096, 1000", "1000"}, {"n, m", "m"}};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        wf_tensor *turned = wf_transpose(float_input("x", sizes[i][0]), WF_ALL_AXES);
        wf_tensor *ids = wf_input(graph, "ids", WF_INT32, sizes[i][1]);
        wf_output("sums",
                  wf_transpose(wf_unsorted_segment_sum(turned, ids, WF_SIZE(3)), WF_ALL_AXES));
        const char *text = dumped("eliminate_transposes", NULL);
        assert_int_equal(count_occurrences(text, "= transpose("), 0);
        assert_contains(text, "sum, axis=1)");
        const char *kernels = dumped("kernels", NULL);
        assert_int_equal(count_occurrences(kernels, " rows\n"), 1);
        assert_int_equal(count_occurrences(kernels, " in memory "),
                         count_occurrences(kernels, "  output0 "));
        restart_graph();
    }
}

static wf_tensor *constant_like(wf_shape shape) {
    return wf_convert_to_tensor(graph, sample_floats(shape));
}

static wf_tensor *dense_layer(wf_tensor *x, int64_t from, int64_t to) {
    wf_tensor *product = wf_matmul(x, constant_like(WF_SHAPE(from, to)), NULL);
    return wf_add(product, constant_like(WF_SHAPE(to)));
}

static wf_tensor *perceptron(wf_tensor *x) {
    wf_tensor *hidden = wf_relu(dense_layer(wf_relu(dense_layer(x, 40, 128)), 128, 64));
    return wf_softmax(dense_layer(hidden, 64, 10));
}

TEST(a_multilayer_perceptron_is_one_kernel) {
    assert_one_kernel(perceptron(float_input("x", "8192, 40")));
    assert_one_kernel(perceptron(float_input("x", "n, 40")));
    assert_one_kernel(perceptron(float_input("x", "1, 40")));
}

static size_t scratch_of_attention(const char *sizes, wf_shape shape) {
    wf_tensor *queries = float_input("q", sizes);
    wf_tensor *scores =
        wf_matmul(queries, float_input("k", sizes), &(wf_matmul_options){.transpose_b = true});
    wf_tensor *weights = wf_softmax(wf_multiply(scores, SCALAR(0.125)));
    wf_output("y", wf_matmul(weights, float_input("v", sizes), NULL));
    size_t bytes = SCRATCH_BYTES(compiled(NULL), shape, shape, shape);
    restart_graph();
    return bytes;
}

// The scratch holds a tile's scores and the packed keys, which are less than one head's scores.
TEST(attention_never_stores_its_whole_score_matrix) {
    static const struct {
        const char *sizes;
        int64_t length;
    } cases[] = {
        {"2, 512, 64", 512}, {"2, 2048, 64", 2048}, {"2, 4096, 64", 4096}, {"h, n, 64", 16384}};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        int64_t length = cases[i].length;
        assert_in_range(scratch_of_attention(cases[i].sizes, WF_SHAPE(2, length, 64)), 0,
                        length * length * sizeof(float) - 1);
    }
}

static size_t kernels_to_center(const char *sizes) {
    restart_graph();
    wf_tensor *x = float_input("x", sizes);
    wf_output("y", wf_exp(wf_subtract(x, wf_reduce_mean(x, WF_AXES(1), WF_KEEPDIMS))));
    return count_occurrences(dumped("kernels", NULL), " rows\n");
}

TEST(long_rows_of_a_batch_that_may_be_1_are_shared_between_threads) {
    assert_int_equal(kernels_to_center("n, 100000"), 1);
    assert_true(kernels_to_center("n, 1000000") > 1);
    assert_contains(dumped("kernels", NULL), "1000000*n rows");
    assert_contains(dumped("split_reductions", NULL), "block=");
}

TEST(a_size_that_is_a_difference_does_not_make_recomputing_free) {
    wf_tensor *start = wf_dim(float_input("y", "m"), 0);
    wf_tensor *x = wf_slice(float_input("x", "n, 1000"), WF_SIZES(start, 0), WF_SIZES(-1, -1));
    wf_output("z", wf_subtract(x, wf_reduce_max(x, WF_AXES(1), WF_KEEPDIMS)));
    assert_contains(dumped("kernels", NULL), "over [n - m, 1]\n");
}

TEST(a_reduction_needed_inside_and_after_another_is_computed_once) {
    wf_output("y", wf_reduce_logsumexp(float_input("x", "100, 500"), WF_AXES(1), NULL));
    assert_contains(dumped("kernels", NULL), "it would be recomputed");
}

TEST(the_operand_of_a_sum_in_blocks_is_not_stored_whatever_its_length) {
    wf_output("y", wf_reduce_sum(wf_exp(float_input("x", "n")), WF_ALL_AXES, NULL));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), "it would be recomputed"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_reduction_needed_inside_and_after_another_is_computed_once),
        PROGRAM_TEST(the_operand_of_a_sum_in_blocks_is_not_stored_whatever_its_length),
        PROGRAM_TEST(gelu_is_one_kernel),
        PROGRAM_TEST(softmax_is_one_kernel),
        PROGRAM_TEST(layer_norm_is_one_kernel),
        PROGRAM_TEST(nearest_centroid_is_one_kernel),
        PROGRAM_TEST(n_body_is_one_kernel),
        PROGRAM_TEST(a_mapped_softmax_is_one_kernel),
        PROGRAM_TEST(transposes_around_elementwise_work_cancel),
        PROGRAM_TEST(n_body_never_stores_its_pairs),
        PROGRAM_TEST(nearest_centroid_never_stores_its_pairs),
        PROGRAM_TEST(the_scratch_of_a_map_does_not_grow_with_its_length),
        PROGRAM_TEST(without_optimisation_nothing_is_fused),
        PROGRAM_TEST(a_transposed_sum_of_segments_is_one_kernel_with_no_transpose),
        PROGRAM_TEST(a_multilayer_perceptron_is_one_kernel),
        PROGRAM_TEST(attention_never_stores_its_whole_score_matrix),
        PROGRAM_TEST(long_rows_of_a_batch_that_may_be_1_are_shared_between_threads),
        PROGRAM_TEST(a_size_that_is_a_difference_does_not_make_recomputing_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
