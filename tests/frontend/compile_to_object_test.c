#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const int thread_counts[] = {1, 2, 5};

static void link_model(const wf_compile_options *options) {
    write_object("model.o", options);
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_MODEL_SOURCE, "model.o",
                    RUNTIME_LIBRARY, "-lm", "-pthread", "-o", "run_model");
}

static void write_floats(const char *path, wf_array array) {
    write_bytes(path, array.data, (size_t)wf_array_count(&array) * sizeof(float));
}

// Sums along both axes and over everything, of math functions of weighted values.
static void build_long_sums(void) {
    wf_tensor *weights = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(100)));
    wf_tensor *x = wf_multiply(float_input("x", "n, 100"), weights);
    wf_tensor *terms = wf_add(wf_tanh(wf_sin(x)), wf_pow(wf_log1p(x), wf_erf(x)));
    wf_tensor *columns = wf_reduce_sum(terms, WF_AXES(0), NULL);
    wf_tensor *rows = wf_reduce_logsumexp(terms, WF_AXES(1), NULL);
    wf_tensor *total = wf_reduce_sum(terms, WF_ALL_AXES, NULL);
    wf_output("y", wf_divide(wf_concat(WF_LIST(columns, wf_cumsum(rows, 0, NULL)), 0), total));
}

TEST(every_thread_count_gives_the_same_bits_now_and_ahead_of_time) {
    build_long_sums();
    const wf_program *program = compiled(NULL);
    link_model(NULL);
    wf_array input = sample_floats(WF_SHAPE(20011, 100));
    write_floats("input", input);
    write_floats("expected", run_on(program, input, NULL));
    for (size_t i = 0; i < IR_COUNT(thread_counts); i++) {
        write_floats("output", run_on(program, input, &(wf_run_options){thread_counts[i]}));
        assert_succeeds("cmp", "output", "expected");
        assert_int_equal(remove("output"), 0);
        char threads[] = {(char)('0' + thread_counts[i]), '\0'};
        assert_succeeds("./run_model", "20011", "100", threads);
        assert_succeeds("cmp", "output", "expected");
    }
}

TEST(an_object_for_the_oldest_cpu_needs_no_other_library) {
    build_long_sums();
    wf_compile_options options = {.cpu = "x86-64"};
    link_model(&options);
    assert_contains(read_text("model.h"), "// Processors: x86-64\n");
    wf_array input = sample_floats(WF_SHAPE(7, 100));
    write_floats("input", input);
    write_floats("expected", run_on(compiled(&options), input, NULL));
    assert_succeeds("./run_model", "7", "100", "1");
    assert_succeeds("cmp", "output", "expected");
}

TEST(an_object_with_a_fourier_transform_also_links_fftw) {
    if (!WEFT_FFTW) {
        skip();
    }
    wf_output("y", wf_abs(wf_rfft(float_input("x", "n, 100"), NULL)));
    write_object("model.o", NULL);
    assert_contains(
        read_text("model.h"),
        "// Libraries: -lweft_runtime -lfftw3f_threads -lfftw3_threads -lfftw3f -lfftw3 -lm");
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_MODEL_SOURCE, "model.o",
                    RUNTIME_LIBRARY, "-lfftw3f_threads", "-lfftw3_threads", "-lfftw3f", "-lfftw3",
                    "-lm", "-pthread", "-o", "run_model");
    wf_array input = sample_floats(WF_SHAPE(501, 100));
    write_floats("input", input);
    write_floats("expected", run_on(compiled(NULL), input, NULL));
    assert_succeeds("./run_model", "501", "100", "2");
    assert_succeeds("cmp", "output", "expected");
}

static void output_upper_case_codes(bool utf8) {
    wf_tensor *text = wf_string_upper(wf_as_string(float_input("x", "n, m"), NULL),
                                      &(wf_case_options){.utf8 = utf8});
    wf_output("y", wf_to_float(wf_ragged_flat_values(wf_unicode_decode(text, NULL))));
}

TEST(only_unicode_case_mapping_needs_icu) {
    output_upper_case_codes(false);
    link_model(NULL);
    assert_contains(read_text("model.h"), "// Libraries: -lweft_runtime -lm -pthread\n");
    restart_graph();
    output_upper_case_codes(true);
    write_object("model.o", NULL);
    assert_contains(read_text("model.h"), "// Libraries: -lweft_runtime -licuuc -lm");
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_MODEL_SOURCE, "model.o",
                    RUNTIME_LIBRARY, "-licuuc", "-lm", "-pthread", "-o", "run_model");
}

TEST(linear_algebra_needs_no_library) {
    wf_output("y", wf_matrix_determinant(float_input("x", "n, n")));
    link_model(NULL);
    assert_contains(read_text("model.h"), "// Libraries: -lweft_runtime -lm -pthread\n");
    wf_array input = sample_floats(WF_SHAPE(40, 40));
    write_floats("input", input);
    write_floats("expected", run_on(compiled(NULL), input, NULL));
    assert_succeeds("./run_model", "40", "40", "1");
    assert_succeeds("cmp", "output", "expected");
}

// The input has one column.
TEST(a_seeded_draw_starts_the_same_now_and_ahead_of_time) {
    wf_set_random_seed(graph, 1);
    wf_tensor *x = float_input("x", "n, 100");
    wf_output("y", wf_add(x, wf_random_normal(graph, WF_SIZES(wf_shape_of(x)), NULL)));
    link_model(NULL);
    wf_array input = sample_floats(WF_SHAPE(7, 100));
    write_floats("input", input);
    write_floats("expected", run_on(compiled(NULL), input, NULL));
    assert_succeeds("./run_model", "7", "100", "1");
    assert_succeeds("cmp", "output", "expected");
}

static void assert_same_error(const wf_program *program, wf_array input, const char *part) {
    wf_error error;
    assert_int_equal(wf_run(program, &input, 1, &(wf_array){0}, 1, NULL, &error),
                     WF_INVALID_ARGUMENT);
    assert_contains(error.message, part);
    char expected[sizeof(error)];
    snprintf(expected, sizeof(expected), "%s\n%s\n%s", error.message, error.op, error.node);
    char rows[sizeof("9223372036854775807")];
    snprintf(rows, sizeof(rows), "%lld", (long long)input.shape.sizes[0]);
    write_floats("input", input);
    for (size_t i = 0; i < IR_COUNT(thread_counts); i++) {
        wf_error again;
        wf_run(program, &input, 1, &(wf_array){0}, 1, &(wf_run_options){thread_counts[i]}, &again);
        assert_string_equal(again.message, error.message);
        char threads[] = {(char)('0' + thread_counts[i]), '\0'};
        assert_succeeds("./run_model", rows, "1", threads);
        assert_string_equal(read_text("error"), expected);
        assert_int_equal(remove("error"), 0);
    }
}

TEST(a_run_fails_with_the_same_error_now_and_ahead_of_time) {
    wf_tensor *pairs = wf_named(wf_reshape(float_input("x", "n, 1"), WF_SIZES(-1, 2)), "pairs");
    wf_output("y", wf_named(wf_floordiv(SCALAR(6), wf_to_int32(pairs)), "shares"));
    const wf_program *program = compiled(NULL);
    link_model(NULL);
    static const float values[] = {1, 2, 0, 3};
    assert_same_error(program, wf_array_wrap(WF_FLOAT32, WF_SHAPE(3, 1), values), "\"pairs\"");
    assert_same_error(program, wf_array_wrap(WF_FLOAT32, WF_SHAPE(4, 1), values), "\"shares\"");
}

enum {
    // Enough for every thread to meet a bad index.
    INDEX_COUNT = 200000,
    FIRST_BAD_POSITION = 70001,
    BAD_INDEX_SPACING = 9973
};

static wf_tensor *float_column(void) {
    return float_input("x", "n, 1");
}

static wf_tensor *as_indices(wf_tensor *column) {
    return wf_to_int64(wf_index(column, ":, 0"));
}

// Runs the result on 0, 1, 2, ... in which many elements are `bad`. It replaces the graph.
static void assert_reported(wf_tensor *result, float bad, const char *part) {
    wf_array input = sample_floats(WF_SHAPE(INDEX_COUNT, 1));
    for (int i = 0; i < INDEX_COUNT; i++) {
        bool is_bad = i >= FIRST_BAD_POSITION && (i - FIRST_BAD_POSITION) % BAD_INDEX_SPACING == 0;
        ((float *)input.data)[i] = is_bad ? bad : (float)i;
    }
    wf_output("y", result);
    link_model(NULL);
    assert_same_error(compiled(NULL), input, part);
    restart_graph();
}

TEST(the_first_bad_index_is_reported_on_any_threads_now_and_ahead_of_time) {
    wf_tensor *x = float_column();
    assert_reported(wf_tanh(wf_gather(x, as_indices(x), 0, NULL)), -1e9F,
                    "gather: index 70001 is -1000000000, which is not in [0, 200000)");
    x = float_column();
    assert_reported(wf_gather_nd(x, wf_to_int32(x), NULL), 1e9F,
                    "gather_nd: coordinate 0 of index 70001 is 1000000000,");
    x = float_column();
    assert_reported(wf_tensor_scatter_nd_add(x, wf_to_int32(x), x, NULL), INDEX_COUNT,
                    "tensor_scatter_nd_add: coordinate 0 of index 70001 is 200000,");
    x = float_column();
    assert_reported(wf_dynamic_stitch(WF_LIST(as_indices(x)), WF_LIST(x)), -1,
                    "dynamic_stitch: index 70001 of piece 0 is -1,");
    assert_reported(wf_invert_permutation(as_indices(float_column())), 5,
                    "invert_permutation: element 70001 is 5, which repeats");
    assert_reported(wf_bincount(as_indices(float_column()), NULL), -7,
                    "bincount: value 70001 is -7,");
}

TEST(the_first_bad_segment_is_reported_on_any_threads_now_and_ahead_of_time) {
    wf_tensor *x = float_column();
    assert_reported(wf_segment_sum(x, as_indices(x)), 5,
                    "segment_sum: segment id 70000 is followed by 5,");
    x = float_column();
    assert_reported(wf_unsorted_segment_max(x, as_indices(x), WF_SIZE(INDEX_COUNT)), 1e9F,
                    "unsorted_segment_max: segment id 70001 is 1000000000,");
    x = float_column();
    wf_tensor *ids = wf_floordiv(wf_range(SCALAR(0), wf_dim(x, 0), SCALAR(1)), SCALAR(100));
    assert_reported(wf_sparse_segment_mean(x, as_indices(x), ids, NULL), -1e9F,
                    "sparse_segment_mean: index 70001 is -1000000000,");
    x = float_column();
    assert_reported(wf_assert(wf_greater_equal(x, SCALAR(0)), "{} below 0", x), -1,
                    "assert: assertion failed: {} below 0");
}

TEST(the_first_singular_matrix_is_reported_on_any_threads_now_and_ahead_of_time) {
    wf_tensor *matrices = wf_expand_dims(wf_add(float_column(), SCALAR(1)), -1);
    assert_reported(wf_matrix_inverse(matrices, NULL), -1,
                    "matrix_inverse: matrix 70001 of the batch is not invertible");
}

static wf_tensor *sum_of_repeats(wf_tensor *count, __attribute__((unused)) void *context) {
    wf_callback_output vector = {WF_INT32, .decided_rank = 1};
    wf_list repeats = wf_callback(graph, "repeat", NULL, WF_LIST(count), &vector, 1, NULL);
    return wf_reduce_sum(wf_item(repeats, 0), WF_ALL_AXES, NULL);
}

TEST(an_object_calls_the_functions_that_its_header_lists) {
    wf_output("sums", wf_map_fn(sum_of_repeats, wf_input(graph, "counts", WF_INT32, "n"), NULL));
    write_object("model.o", NULL);
    assert_contains(read_text("model.h"), "for each of these names:\n///   \"repeat\"\n");
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_CALLBACKS_SOURCE,
                    "model.o", RUNTIME_LIBRARY, "-lm", "-pthread", "-o", "run_callbacks");
    assert_succeeds("./run_callbacks");
}

TEST(a_path_that_names_no_object_leaves_no_file) {
    wf_output("y", wf_negative(float_input("x", "n")));
    static const char *const paths[] = {NULL, "",         "model",        "model.h",
                                        ".o", "model.o/", "libmodel.so.1"};
    for (size_t i = 0; i < IR_COUNT(paths); i++) {
        wf_error error;
        assert_int_equal(wf_compile_to_object(graph, paths[i], NULL, &error), WF_INVALID_ARGUMENT);
        assert_contains(error.message, "must name a file such as \"model.o\"");
    }
    assert_int_equal(count_entries("."), 0);
}

TEST(a_path_that_cannot_be_written_leaves_no_file) {
    wf_output("y", wf_negative(float_input("x", "n")));
    wf_error error;
    assert_int_equal(wf_compile_to_object(graph, "absent/model.o", NULL, &error), WF_NOT_FOUND);
    assert_contains(error.message, "absent/model.o");
    assert_int_equal(mkdir("model.h", S_IRWXU), 0);
    assert_int_not_equal(wf_compile_to_object(graph, "model.o", NULL, NULL), WF_OK);
    assert_int_equal(count_entries("."), 1);
}

TEST(a_header_or_weights_replace_only_their_own_kind) {
    wf_output("y", wf_negative(float_input("x", "n")));
    wf_compile_options options = {.cpu = "native", .weights_file = "trained"};
    const char *paths[] = {"model.h", "trained"};
    for (size_t i = 0; i < IR_COUNT(paths); i++) {
        write_text(paths[i], "mine");
        wf_error error;
        assert_int_equal(wf_compile_to_object(graph, "model.o", &options, &error),
                         WF_FAILED_PRECONDITION);
        assert_contains(error.message, paths[i]);
        assert_string_equal(read_text(paths[i]), "mine");
        assert_int_equal(remove(paths[i]), 0);
    }
    write_object("model.o", &options);
    write_object("model.o", &options);
}

TEST(a_failed_compilation_keeps_the_earlier_object) {
    write_text("model.o", "earlier");
    wf_output("sum", wf_add(float_input("x", "2"), float_input("y", "3")));
    assert_int_equal(wf_compile_to_object(graph, "model.o", NULL, NULL), WF_INVALID_ARGUMENT);
    assert_string_equal(read_text("model.o"), "earlier");
    assert_int_equal(count_entries("."), 1);
}

TEST(an_object_links_only_the_string_routines_that_it_calls) {
    wf_tensor *names = wf_constant(graph, WF_STRING, WF_SHAPE(2), (const char *[]){"a", "b"}, 2);
    wf_tensor *picks = wf_to_int32(wf_round(float_input("x", "n, 2")));
    wf_output("y", wf_equal(wf_gather(names, picks, 0, NULL), wf_string(graph, "b")));
    link_model(NULL);
    write_bytes("input", (float[]){1, 0}, 2 * sizeof(float));
    assert_succeeds("./run_model", "1", "2", "1");
    assert_memory_equal(read_text("output"), "\1\0", 2);
    assert_succeeds("sh", "-c", "nm --format=just-symbols run_model | grep ^wf_rt_ > symbols");
    assert_contains(read_text("symbols"), "wf_rt_equal_strings");
    assert_int_equal(count_occurrences(read_text("symbols"), "wf_rt_join"), 0);
    assert_int_equal(count_occurrences(read_text("symbols"), "wf_rt_first_equal"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(every_thread_count_gives_the_same_bits_now_and_ahead_of_time),
        PROGRAM_TEST(an_object_for_the_oldest_cpu_needs_no_other_library),
        PROGRAM_TEST(an_object_with_a_fourier_transform_also_links_fftw),
        PROGRAM_TEST(only_unicode_case_mapping_needs_icu),
        PROGRAM_TEST(linear_algebra_needs_no_library),
        PROGRAM_TEST(a_seeded_draw_starts_the_same_now_and_ahead_of_time),
        PROGRAM_TEST(a_run_fails_with_the_same_error_now_and_ahead_of_time),
        PROGRAM_TEST(the_first_bad_index_is_reported_on_any_threads_now_and_ahead_of_time),
        PROGRAM_TEST(the_first_bad_segment_is_reported_on_any_threads_now_and_ahead_of_time),
        PROGRAM_TEST(the_first_singular_matrix_is_reported_on_any_threads_now_and_ahead_of_time),
        PROGRAM_TEST(an_object_calls_the_functions_that_its_header_lists),
        PROGRAM_TEST(a_path_that_names_no_object_leaves_no_file),
        PROGRAM_TEST(a_path_that_cannot_be_written_leaves_no_file),
        PROGRAM_TEST(a_header_or_weights_replace_only_their_own_kind),
        PROGRAM_TEST(a_failed_compilation_keeps_the_earlier_object),
        PROGRAM_TEST(an_object_links_only_the_string_routines_that_it_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
