// Objects for AArch64, run under qemu, give what the same graphs give under the JIT here.
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/differential/program.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/programs.h"

enum {
    MOST_OUTPUTS = 32,
    RANDOM_SEEDS = 8,
    // Each math function is within a few roundings of the truth on both machines.
    ROUNDINGS = 8,
};

static void link_program(const wf_graph *source, bool is_unoptimized, const char *libraries) {
    wf_error error;
    wf_compile_options options = {.target = "aarch64-linux-gnu", .unoptimized = is_unoptimized};
    if (wf_compile_to_object(source, "model.o", &options, &error) != WF_OK) {
        fail_msg("%s", error.message);
    }
    write_text("libraries", libraries);
    assert_succeeds("aarch64-linux-gnu-gcc", "-o", "model", "-I" SOURCE_FOLDER "/include",
                    SOURCE_FOLDER "/tests/objects/driver.c", "model.o",
                    TARGET_FOLDER "/libweft_runtime.a", "@libraries",
                    "@" TARGET_FOLDER "/link-flags", "-lm");
}

// Returns the program's exit status. Its outputs are in NAME.npy, and its message in "stderr".
static int emulate(const wf_model *model, const wf_array *inputs) {
    char line[FILENAME_MAX] = "qemu-aarch64 -L /usr/aarch64-linux-gnu ./model 2>stderr";
    for (size_t i = 0; i < wf_model_input_count(model); i++) {
        char *end = line + strlen(line);
        snprintf(end, sizeof(line) - strlen(line), " %s=input%zu", wf_model_input(model, i).name,
                 i);
        assert_int_equal(wf_npy_save(strchr(end, '=') + 1, &inputs[i], NULL), WF_OK);
    }
    return WEXITSTATUS(run_command((const char *[]){"sh", "-c", line, NULL}));
}

static void assert_close(const char *path, const wf_array *expected, int roundings) {
    wf_array actual = {0};
    assert_int_equal(wf_npy_load(path, &actual, NULL), WF_OK);
    assert_int_equal(wf_array_count(&actual), wf_array_count(expected));
    wf_dtype dtype = expected->dtype;
    double bound = roundings * (dtype == WF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    for (int64_t i = 0; i < wf_array_count(expected); i++) {
        double a = ir_bits_to_double(dtype, ir_bits_load(dtype, actual.data, i));
        double b = ir_bits_to_double(dtype, ir_bits_load(dtype, expected->data, i));
        bool is_near = isfinite(b) && fabs(a - b) <= bound * fabs(b);
        if (a != b && !is_near && !(isnan(a) && isnan(b))) {
            fail_msg("element %lld of %s is %a, not %a", (long long)i, path, a, b);
        }
    }
    wf_array_release(&actual);
}

typedef struct comparison {
    int roundings;
    const char *libraries;
    bool is_unoptimized;
} comparison;

static void compare(const wf_graph *source, const wf_array *inputs, comparison how) {
    wf_error error;
    wf_program *program = wf_compile(source, NULL, &error);
    assert_string_equal(error.message, "");
    const wf_model *model = wf_program_model(program);
    wf_array outputs[MOST_OUTPUTS] = {0};
    size_t count = wf_model_output_count(model);
    assert_in_range(count, 1, MOST_OUTPUTS);
    wf_run(program, inputs, wf_model_input_count(model), outputs, count, NULL, &error);
    assert_string_equal(error.message, "");
    link_program(source, how.is_unoptimized, how.libraries == NULL ? "" : how.libraries);
    assert_int_equal(emulate(model, inputs), 0);
    for (size_t i = 0; i < count; i++) {
        char path[FILENAME_MAX];
        snprintf(path, sizeof(path), "%s.npy", wf_model_output(model, i).name);
        if (ir_dtype_is(outputs[i].dtype, IR_FLOAT)) {
            assert_close(path, &outputs[i], how.roundings);
        } else {
            assert_int_equal(wf_npy_save("expected", &outputs[i], NULL), WF_OK);
            assert_succeeds("cmp", path, "expected");
        }
        wf_array_release(&outputs[i]);
    }
    wf_program_free(program);
}

#define assert_agrees(...) compare(graph, fed_inputs().items, (comparison){__VA_ARGS__})

static wf_tensor *hard_numbers(wf_dtype dtype) {
    return INPUT(dtype, "203", NAN, INFINITY, -INFINITY, 0, -0.0, 1e-40, -1e-40, 0.5, -0.5, 1.5,
                 2.5, 1e-3, 3e9, -3e9, 1e19, -1e19, 1e30, -80.3);
}

TEST(math_functions_agree) {
    wf_tensor *(*const functions[])(wf_tensor *) = {wf_exp,   wf_log,     wf_tanh,  wf_sin,
                                                    wf_cos,   wf_sigmoid, wf_erf,   wf_sqrt,
                                                    wf_floor, wf_round,   wf_log1p, wf_expm1};
    wf_tensor *inputs[] = {hard_numbers(WF_FLOAT32), hard_numbers(WF_FLOAT64)};
    for (size_t i = 0; i < 2 * IR_COUNT(functions); i++) {
        wf_output((char[]){(char)('a' + i), 0}, functions[i / 2](inputs[i % 2]));
    }
    assert_agrees(ROUNDINGS);
}

TEST(extremes_keep_nans_and_casts_saturate) {
    wf_tensor *x = hard_numbers(WF_FLOAT32);
    wf_output("larger", wf_maximum(x, wf_reverse(x, WF_AXES(0))));
    wf_output("smaller", wf_minimum(x, wf_reverse(x, WF_AXES(0))));
    wf_output("largest", wf_reduce_max(x, WF_AXES(0), NULL));
    static const wf_dtype dtypes[] = {WF_INT8, WF_UINT8, WF_INT32, WF_UINT32, WF_INT64, WF_BOOL};
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        wf_output(wf_dtype_name(dtypes[i]), wf_cast(x, dtypes[i]));
    }
    assert_agrees(0);
    assert_agrees(.is_unoptimized = true);
}

// Fused, each would be the error of rounding the square, and not zero.
TEST(a_product_is_rounded_before_it_is_added) {
    wf_tensor *x = FLOATS("35", 0.1F);
    wf_tensor *same = FLOATS("35", 0.1F);
    wf_output("y", wf_subtract(wf_multiply(x, x), wf_multiply(same, same)));
    assert_agrees(0);
}

// Whole numbers, whose sums are exact in any order, and enough of them for every thread.
TEST(products_and_reductions_agree) {
    wf_tensor *x = wf_sign(wf_sin(FLOATS("203, 301", 1)));
    wf_tensor *weights = wf_round(wf_cos(FLOATS("301, 77", 1)));
    wf_output("single", wf_matmul(x, weights, NULL));
    wf_output("double", wf_matmul(wf_to_double(x), wf_to_double(weights), NULL));
    wf_output("rows", wf_reduce_sum(x, WF_AXES(1), NULL));
    wf_output("columns", wf_reduce_sum(x, WF_AXES(0), NULL));
    assert_agrees(0);
}

TEST(random_graphs_agree) {
    for (uint64_t seed = 0; seed < RANDOM_SEEDS; seed++) {
        random_program sample;
        random_dense_program(&sample, seed);
        compare(sample.graph, sample.inputs, (comparison){0});
        random_program_free(&sample);
    }
}

TEST(sorting_agrees) {
    wf_tensor *keys = wf_multiply(INTS("100003", 1), INTS("", 1640531527));
    wf_output("sorted", wf_sort(keys, 0, NULL));
    wf_output("order", wf_argsort(keys, 0, NULL));
    wf_output("top", wf_top_k(keys, WF_SIZE(7), NULL).indices);
    // The NaN of an invalid operation is negative only on x86.
    wf_output("floats", wf_argsort(wf_sqrt(hard_numbers(WF_FLOAT32)), 0, NULL));
    assert_agrees(0);
}

// Bytes above 127 are negative as a char only on x86.
TEST(strings_agree_with_no_library) {
    wf_tensor *lines = STRING_INPUT("3", "caf\xc3\xa9 au lait|\xe2\x82\xac 5 \xff|");
    wf_output("words", wf_ragged_flat_values(wf_strings_split(lines, NULL, -1)));
    wf_output("codes", wf_ragged_flat_values(wf_unicode_decode(lines, NULL)));
    wf_output("upper", wf_string_upper(lines, NULL));
    wf_output("buckets", wf_string_to_hash_bucket(lines, 1000003));
    wf_output("numbers", wf_string_to_number(STRING_INPUT("3", "0.1|-7e3|nan"), WF_FLOAT32, NULL));
    wf_output("texts", wf_as_string(hard_numbers(WF_FLOAT32), NULL));
    assert_agrees(0);
}

TEST(routines_link_the_libraries_of_the_target) {
    wf_tensor *diagonal = wf_diag(FLOATS("24", 1));
    wf_output("inverse", wf_matrix_inverse(diagonal, NULL));
    wf_tensor *x = FLOATS("4", 1, 5, 2, 9);
    wf_output("spectrum", wf_real(wf_fft(wf_complex(x, x))));
    assert_agrees(ROUNDINGS, "-lfftw3f_threads -lfftw3_threads -lfftw3f -lfftw3");
}

TEST(a_failure_names_the_first_bad_index) {
    wf_output("y", wf_gather(FLOATS("40", 0), INTS("100000", 3), 0, NULL));
    const wf_program *program = compiled(NULL);
    wf_array output = {0};
    wf_error error;
    wf_run(program, fed_inputs().items, fed_inputs().count, &output, 1, NULL, &error);
    assert_int_equal(error.code, WF_INVALID_ARGUMENT);
    link_program(graph, false, "");
    assert_int_equal(emulate(wf_program_model(program), fed_inputs().items), EXIT_FAILURE);
    assert_contains(read_text("stderr"), error.message);
}

TEST(libraries_include_the_runtime_for_the_target) {
    wf_tensor *x = float_input("x", "n");
    wf_output("y", wf_multiply(x, float_input("scale", "")));
    write_text("user.c", "#include \"m1.h\"\nint main(void) {\nfloat x[] = {1, 2}, y[2];\n"
                         "return m1_run(2, x, 3, y, NULL, NULL) != WF_OK || y[1] != 6;\n}\n");
    static const char *const paths[] = {"libm1.a", "libm1.so"};
    for (size_t i = 0; i < IR_COUNT(paths); i++) {
        write_object(paths[i], &(wf_compile_options){.target = "aarch64-linux-gnu"});
        assert_succeeds("aarch64-linux-gnu-gcc", "user.c", paths[i], "-Wl,-rpath,$ORIGIN", "-lm");
        assert_succeeds("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "./a.out");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(math_functions_agree),
        PROGRAM_TEST(extremes_keep_nans_and_casts_saturate),
        PROGRAM_TEST(a_product_is_rounded_before_it_is_added),
        PROGRAM_TEST(products_and_reductions_agree),
        PROGRAM_TEST(random_graphs_agree),
        PROGRAM_TEST(sorting_agrees),
        PROGRAM_TEST(strings_agree_with_no_library),
        PROGRAM_TEST(routines_link_the_libraries_of_the_target),
        PROGRAM_TEST(a_failure_names_the_first_bad_index),
        PROGRAM_TEST(libraries_include_the_runtime_for_the_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
