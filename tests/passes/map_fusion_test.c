// A map's body is one kernel, whose scratch does not depend on the number of elements.
#include <stdio.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    // Both are more than a tile.
    SHORT_LENGTH = 20 * 1000,
    LONG_LENGTH = 2000 * 1000,
    TEXT_BYTES = 64,
    MOST_INPUTS = 2,
};

// Builds a map over inputs whose first size is `length`.
typedef wf_tensor *map_builder(const char *length);

static wf_tensor *elements(const char *name, wf_dtype dtype, const char *length,
                           const char *sizes) {
    char shape[TEXT_BYTES];
    snprintf(shape, sizeof(shape), "%s, %s", length, sizes);
    return wf_input(graph, name, dtype, shape);
}

static void assert_one_kernel(map_builder *build, const char *length) {
    static const char *const cpus[] = {"x86-64", "x86-64-v3", "x86-64-v4"};
    restart_graph();
    wf_output("result", build(length));
    for (size_t i = 0; i < IR_COUNT(cpus); i++) {
        const char *kernels = dumped("kernels", &(wf_compile_options){.cpu = cpus[i]});
        if (count_occurrences(kernels, " rows\n") != 1) {
            fail_msg("for %s and a length of %s, the kernels are:\n%s", cpus[i], length, kernels);
        }
    }
}

static size_t scratch_for_length(const wf_program *program, int64_t length) {
    const wf_model *model = wf_program_model(program);
    size_t count = wf_model_input_count(model);
    wf_array inputs[MOST_INPUTS];
    assert_true(count <= MOST_INPUTS);
    for (size_t i = 0; i < count; i++) {
        wf_port port = wf_model_input(model, i);
        port.shape.sizes[0] = length;
        inputs[i] = wf_array_wrap(port.dtype, port.shape, NULL);
    }
    size_t bytes = 0;
    wf_error error;
    wf_model_scratch_bytes(model, inputs, count, &(wf_run_options){.threads = 2}, &bytes, &error);
    assert_string_equal(error.message, "");
    return bytes;
}

static void assert_fuses(map_builder *build, const char *usual_length) {
    assert_one_kernel(build, usual_length);
    assert_one_kernel(build, "n");
    const wf_program *program = compiled(NULL);
    assert_int_equal(scratch_for_length(program, LONG_LENGTH),
                     scratch_for_length(program, SHORT_LENGTH));
}

typedef struct measured_row {
    wf_tensor *row;
    wf_tensor *norm;
} measured_row;

static const double norm_limit = 5.5;

static wf_tensor *shorten(__attribute__((unused)) wf_graph *owner, void *context) {
    const measured_row *measured = context;
    return wf_multiply(measured->row, wf_divide(SCALAR(norm_limit), measured->norm));
}

static wf_tensor *squash(__attribute__((unused)) wf_graph *owner, void *context) {
    return wf_tanh(((const measured_row *)context)->row);
}

static wf_tensor *clip_row(wf_tensor *row, __attribute__((unused)) void *context) {
    measured_row measured = {row, wf_sqrt(wf_reduce_sum(wf_multiply(row, row), WF_ALL_AXES, NULL))};
    return wf_cond(wf_greater(measured.norm, SCALAR(norm_limit)), shorten, squash, &measured);
}

static wf_tensor *clipped_rows(const char *length) {
    return wf_map_fn(clip_row, elements("x", WF_FLOAT32, length, "32"), NULL);
}

TEST(a_map_that_branches_on_each_rows_norm_fuses) {
    assert_fuses(clipped_rows, "20000");
}

static wf_tensor *filter_clip(wf_tensor *clip, void *filter) {
    return wf_relu(wf_conv2d(clip, filter, &(wf_conv2d_options){.padding = WF_PADDING_SAME}));
}

static wf_tensor *filtered_videos(const char *length) {
    wf_tensor *filter = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(3, 3, 3, 16)));
    return wf_map_fn(filter_clip, elements("x", WF_FLOAT32, length, "8, 64, 64, 3"),
                     &(wf_map_options){.context = filter});
}

TEST(a_map_of_convolutions_fuses) {
    assert_fuses(filtered_videos, "6");
}

static wf_list sum_segments(wf_list row, __attribute__((unused)) void *context) {
    return WF_LIST(wf_unsorted_segment_sum(wf_item(row, 0), wf_item(row, 1), WF_SIZE(16)));
}

static wf_tensor *segment_sums(const char *length) {
    wf_tensor *values = elements("values", WF_FLOAT32, length, "200");
    wf_tensor *ids = elements("ids", WF_INT64, length, "200");
    return wf_item(wf_map_fn_list(sum_segments, WF_LIST(values, ids), NULL), 0);
}

TEST(a_map_of_segment_sums_fuses) {
    assert_fuses(segment_sums, "5000");
}

static wf_list solve(wf_list system, __attribute__((unused)) void *context) {
    return WF_LIST(wf_matrix_solve(wf_item(system, 0), wf_item(system, 1), NULL));
}

static wf_tensor *solutions(const char *length) {
    wf_tensor *matrices = elements("matrices", WF_FLOAT32, length, "4, 4");
    wf_tensor *sides = elements("sides", WF_FLOAT32, length, "4, 1");
    return wf_item(wf_map_fn_list(solve, WF_LIST(matrices, sides), NULL), 0);
}

TEST(a_map_of_small_linear_systems_fuses) {
    assert_fuses(solutions, "20000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_map_that_branches_on_each_rows_norm_fuses),
        PROGRAM_TEST(a_map_of_convolutions_fuses),
        PROGRAM_TEST(a_map_of_segment_sums_fuses),
        PROGRAM_TEST(a_map_of_small_linear_systems_fuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
