// The header of an object, and the typed functions that it declares, as a user's program sees them.
#include <stdio.h>
#include <string.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define STRICT "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", INCLUDE_FOLDER

// Returns the header, without the breaks between parameters.
static const char *header(void) {
    static char joined[1 << 13];
    write_object("m.o", &(wf_compile_options){.cpu = "x86-64", .unoptimized = true});
    size_t length = 0;
    for (const char *at = read_text("m.h"); *at != '\0' && length + 1 < sizeof(joined); at++) {
        if (strncmp(at, "\n    ", strlen("\n    ")) == 0) {
            at += strlen(at[-1] == '(' ? "    " : "   ");
        } else {
            joined[length++] = *at;
        }
    }
    joined[length] = '\0';
    return joined;
}

static void assert_runs_with(const char *parameters) {
    char declaration[BUFSIZ];
    snprintf(declaration, sizeof(declaration),
             "wf_status m_run(%sconst wf_run_options *options, wf_error *error);", parameters);
    assert_contains(header(), declaration);
}

// Builds these statements into a C99 program with the object, and runs it.
static void assert_passes(const char *statements) {
    char source[BUFSIZ];
    snprintf(source, sizeof(source),
             "#include <assert.h>\n#include <string.h>\n#include \"m.h\"\n#include \"m.h\"\n"
             "int main(void) {\nwf_error error;\n%s\n}\n",
             statements);
    write_text("user.c", source);
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-std=c99", STRICT, "user.c", "m.o",
                    RUNTIME_LIBRARY, "-lm", "-pthread", "-o", "user");
    assert_succeeds("./user");
}

TEST(symbolic_sizes_come_first_and_each_comes_once) {
    wf_tensor *x = float_input("x", "batch, 2");
    wf_tensor *sums = wf_add(x, float_input("bias", "batch, 1"));
    wf_output("y", wf_concat(WF_LIST(sums, float_input("more", "?, 2")), 0));
    assert_runs_with("int64_t batch, int64_t more_0, const float *x, const float *bias, "
                     "const float *more, float *y, ");
    assert_contains(read_text("m.h"), "///   input   more  float32[more_0, 2]\n"
                                      "///   output  y     float32[batch + more_0, 2]\n");
    assert_passes("float x[] = {1, 2}, bias[] = {10}, more[] = {3, 4, 5, 6}, y[7] = {0};\n"
                  "assert(m_run(1, 2, x, bias, more, y, NULL, &error) == WF_OK);\n"
                  "assert(y[0] == 11 && y[1] == 12 && y[5] == 6 && y[6] == 0);\n"
                  "assert(m_run(0, 0, NULL, NULL, NULL, NULL, NULL, NULL) == WF_OK);\n");
}

TEST(bad_arguments_are_refused_by_name) {
    wf_output("y", wf_negative(float_input("x", "n, 2")));
    assert_runs_with("int64_t n, const float *x, float *y, ");
    assert_passes(
        "float x[4] = {0}, y[4];\n"
        "assert(m_run(-1, x, y, NULL, &error) == WF_INVALID_ARGUMENT);\n"
        "assert(strstr(error.message, \"negative size\"));\n"
        "assert(m_run(INT64_MAX, x, y, NULL, &error) == WF_INVALID_ARGUMENT);\n"
        "assert(m_run(2, NULL, y, NULL, &error) && strstr(error.message, \"\\\"x\\\"\"));\n"
        "assert(m_run(2, x, NULL, NULL, &error) && strstr(error.message, \"\\\"y\\\"\"));\n"
        "assert(m_run(1, x, x + 1, NULL, &error) && strstr(error.message, \"overlaps\"));\n"
        "assert(m_run(1, x, x + 2, NULL, &error) == WF_OK);\n");
}

TEST(real_scalars_go_by_value_and_complex_numbers_as_pairs) {
    static const wf_dtype dtypes[] = {WF_BOOL,   WF_INT8,    WF_UINT16,  WF_INT32,
                                      WF_UINT64, WF_FLOAT32, WF_FLOAT64, WF_COMPLEX128};
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        char name[] = {(char)('a' + i), '\0', '\0'};
        wf_tensor *input = wf_input(graph, name, dtypes[i], "");
        name[1] = 'o';
        wf_output(name, input);
    }
    assert_runs_with("bool a, int8_t b, uint16_t c, int32_t d, uint64_t e, float f, double g, "
                     "const double *h, bool *ao, int8_t *bo, uint16_t *co, int32_t *do_, "
                     "uint64_t *eo, float *fo, double *go, double *ho, ");
    assert_passes("bool a; int8_t b; uint16_t c; int32_t d; uint64_t e; float f; double g, h[2];\n"
                  "assert(!m_run(true, -2, 65535, -4, UINT64_MAX, 6, 7, (double[]){8, 9},\n"
                  "              &a, &b, &c, &d, &e, &f, &g, h, NULL, &error));\n"
                  "assert(a && b == -2 && c == 65535 && d == -4 && e == UINT64_MAX);\n"
                  "assert(f == 6 && g == 7 && h[0] == 8 && h[1] == 9);\n");
}

TEST(an_input_that_is_not_needed_is_no_parameter) {
    float_input("labels", "k");
    wf_output("y", wf_negative(float_input("x", "2")));
    assert_runs_with("const float *x, float *y, ");
    assert_contains(read_text("m.h"), "\"labels\" is not needed, and has no parameter\n");
    assert_passes("float y[2];\n"
                  "assert(!m_run((float[]){1, 2}, y, NULL, &error) && y[1] == -2);\n"
                  "assert(wf_model_input_count(&m_model) == 2);\n");
}

TEST(a_size_from_data_or_from_broadcasting_makes_an_output_an_array) {
    wf_tensor *x = float_input("x", "n");
    wf_output("sum", wf_add(x, float_input("y", "m")));
    wf_output("kept", wf_boolean_mask(x, wf_greater(x, SCALAR(0)), 0));
    assert_runs_with("int64_t n, int64_t m, const float *x, const float *y, wf_array *sum, "
                     "wf_array *kept, ");
    assert_contains(read_text("m.h"),
                    "sum   float32[broadcast(m, n)]\n///   output  kept  float32[?]");
    assert_int_equal(count_occurrences(read_text("m.h"), "m_scratch_bytes"), 0);
    assert_passes("float x[] = {1, -2, 3}, y[] = {10}, room[3];\n"
                  "wf_array sum = wf_array_buffer(room, sizeof(room)), kept = {0};\n"
                  "assert(m_run(3, 1, x, y, &sum, NULL, NULL, &error) == WF_INVALID_ARGUMENT);\n"
                  "assert(strstr(error.message, \"\\\"kept\\\" is NULL\"));\n"
                  "assert(m_run(3, 1, x, y, &kept, &kept, NULL, &error) == WF_INVALID_ARGUMENT);\n"
                  "assert(m_run(3, 1, x, y, &sum, &kept, NULL, &error) == WF_OK);\n"
                  "assert(sum.shape.sizes[0] == 3 && room[2] == 13);\n"
                  "assert(kept.shape.sizes[0] == 2 && ((float *)kept.data)[1] == 3);\n"
                  "wf_array_release(&kept);\n");
}

TEST(a_binding_that_names_two_sizes_alike_makes_them_one) {
    wf_output("sum", wf_add(float_input("a", "?, n"), float_input("b", "m, k")));
    wf_shape_binding shapes[] = {{"a", "batch, k"}, {"b", "batch, ?"}};
    write_object("m.o", &(wf_compile_options){.shapes = shapes, .shape_count = 2});
    assert_contains(read_text("m.h"), "///   output  sum  float32[batch, k]\n");
    assert_passes("float sum[2];\n"
                  "assert(!m_run(2, 1, (float[]){1, 2}, (float[]){3, 4}, sum, NULL, &error));\n"
                  "assert(sum[0] == 4 && sum[1] == 6);\n");
}

TEST(strings_are_arrays_and_bring_their_own_sizes) {
    wf_tensor *lines = wf_input(graph, "lines", WF_STRING, "n");
    wf_output("lengths", wf_string_length(lines, NULL));
    wf_output("upper", wf_string_upper(lines, NULL));
    assert_runs_with("const wf_array *lines, wf_array *lengths, wf_array *upper, ");
    assert_contains(read_text("m.h"), "///   output  lengths  int32[n]\n");
    assert_passes(
        "wf_array lines, lengths = {0}, upper = {0};\nsize_t length;\n"
        "wf_array_from_strings(&lines, WF_SHAPE(2), (const char *[]){\"a\", \"bc\"}, 0, 0);\n"
        "assert(m_run(NULL, &lengths, &upper, NULL, &error) == WF_INVALID_ARGUMENT);\n"
        "assert(m_run(&lines, &lengths, &upper, NULL, &error) == WF_OK);\n"
        "assert(((int32_t *)lengths.data)[1] == 2);\n"
        "assert(memcmp(wf_array_string(&upper, 1, &length), \"BC\", 2) == 0);\n"
        "wf_array_release(&lines), wf_array_release(&lengths), wf_array_release(&upper);\n");
}

TEST(the_scratch_function_takes_the_sizes) {
    wf_output("y", wf_negative(wf_sort(float_input("x", "n"), 0, NULL)));
    assert_contains(header(), "wf_status m_scratch_bytes(int64_t n, const wf_run_options *options, "
                              "size_t *bytes, wf_error *error);");
    assert_passes("size_t typed, generic;\n"
                  "wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(9000), NULL);\n"
                  "assert(!m_scratch_bytes(9000, NULL, &typed, &error) && typed >= 36000);\n"
                  "assert(!wf_model_scratch_bytes(&m_model, &x, 1, NULL, &generic, &error));\n"
                  "assert(typed == generic && m_scratch_bytes(-1, NULL, &typed, &error));\n");
}

TEST(a_model_may_have_no_ports) {
    wf_variable("count", wf_zeros(graph, WF_INT32, WF_NO_SIZES), NULL);
    write_object("m.o", &(wf_compile_options){.initializer = true});
    assert_passes("wf_run_options options = {.store = wf_store_new()};\n"
                  "assert(!m_run(&options, &error) && wf_store_count(options.store) == 1);\n"
                  "wf_store_free(options.store);\n");
}

static const struct {
    const char *name;
    const char *parameter;
} odd_names[] = {
    {"dense/BiasAdd:0", "dense_bias_add_0"},
    {"a/b", "a_b"},
    {"a_b", "a_b_2"},
    {"A.B", "a_b_3"},
    {"a_b_2", "a_b_2_2"},
    {"int", "int_"},
    {"INT", "int_2"},
    {"class", "class_"},
    {"errno", "errno_"},
    {"linux", "linux_"},
    {"EOF", "eof"},
    {"I", "i"},
    {"int64_t", "int64_t_"},
    {"wf_array", "wf_array_"},
    {"st_mtime", "st_mtime_"},
    {"options", "options_"},
    {"__func__", "func"},
    {"2d", "input_2d"},
    {"\xe6\x95\xb0", "input"},
    {"gr\xc3\xb6\xc3\x9f", "gr"},
    {"x */\n#error input\\", "x_error_input"},
    {"y\r/* ?\?/", "y"},
};

TEST(any_name_becomes_a_distinct_identifier_in_c_and_cpp) {
    wf_tensor *sum = float_input("first", "register");
    for (size_t i = 0; i < IR_COUNT(odd_names); i++) {
        sum = wf_add(sum, float_input(odd_names[i].name, "register"));
    }
    wf_output("error", sum);
    wf_callback(graph, "f\n#error callback\\", NULL, WF_LIST(sum), NULL, 0, NULL);
    const char *text = header();
    assert_contains(text, "m_run(int64_t register_, ");
    assert_contains(text, ", float *error_, ");
    for (size_t i = 0; i < IR_COUNT(odd_names); i++) {
        char parameter[BUFSIZ];
        snprintf(parameter, sizeof(parameter), "const float *%s,", odd_names[i].parameter);
        assert_contains(text, parameter);
    }
    write_text("user.c", "#include <complex.h>\n#include <errno.h>\n#include <stdio.h>\n"
                         "#include <sys/stat.h>\n#include \"m.h\"\n");
    static const char *const languages[][2] = {{"-xc", "-std=c99"},
                                               {"-xc", "-std=gnu2x"},
                                               {"-xc++", "-std=c++11"},
                                               {"-xc++", "-std=gnu++20"}};
    for (size_t i = 0; i < IR_COUNT(languages); i++) {
        assert_succeeds(C_COMPILER, languages[i][0], languages[i][1], STRICT, "-fsyntax-only",
                        "user.c");
    }
}

TEST(the_name_is_chosen_or_else_made_of_the_files) {
    wf_output("y", wf_negative(float_input("x", "n")));
    write_object("2 odd-*\"name.o", NULL);
    assert_contains(read_text("2 odd-*\"name.h"), " model_2_odd_name_run(");
    write_object("wf.o", NULL);
    assert_contains(read_text("wf.h"), " model_wf_run(");
    write_object("m.o", &(wf_compile_options){.name = "MyNet_2"});
    assert_passes("float y;\nassert(!MyNet_2_run(1, &(float){3}, &y, NULL, &error) && y == -3);\n");
    static const char *const names[] = {"", "2d", "my-net", "_net", "wf", "wf_model", "a\nb"};
    for (size_t i = 0; i < IR_COUNT(names); i++) {
        wf_error error;
        wf_compile_to_object(graph, "bad.o", &(wf_compile_options){.name = names[i]}, &error);
        assert_int_equal(error.code, WF_INVALID_ARGUMENT);
        assert_contains(error.message, "cannot start a symbol");
    }
}

TEST(a_header_refuses_another_version_of_the_runtime) {
    wf_output("y", wf_negative(float_input("x", "n")));
    write_object("m.o", NULL);
    write_text("user.c", "#include <weft/runtime.h>\n#undef WF_RUNTIME_VERSION\n"
                         "#define WF_RUNTIME_VERSION 1\n#include \"m.h\"\n");
    assert_succeeds("sh", "-c", "! \"$0\" -I \"$1\" -fsyntax-only user.c 2> errors", C_COMPILER,
                    INCLUDE_FOLDER);
    assert_contains(read_text("errors"), "of Weft's runtime: compile it again");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(symbolic_sizes_come_first_and_each_comes_once),
        PROGRAM_TEST(bad_arguments_are_refused_by_name),
        PROGRAM_TEST(real_scalars_go_by_value_and_complex_numbers_as_pairs),
        PROGRAM_TEST(an_input_that_is_not_needed_is_no_parameter),
        PROGRAM_TEST(a_size_from_data_or_from_broadcasting_makes_an_output_an_array),
        PROGRAM_TEST(a_binding_that_names_two_sizes_alike_makes_them_one),
        PROGRAM_TEST(strings_are_arrays_and_bring_their_own_sizes),
        PROGRAM_TEST(the_scratch_function_takes_the_sizes),
        PROGRAM_TEST(a_model_may_have_no_ports),
        PROGRAM_TEST(any_name_becomes_a_distinct_identifier_in_c_and_cpp),
        PROGRAM_TEST(the_name_is_chosen_or_else_made_of_the_files),
        PROGRAM_TEST(a_header_refuses_another_version_of_the_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
