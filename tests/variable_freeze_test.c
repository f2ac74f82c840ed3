// Variables as constants: in programs that need no store, and in wf_eval_with().
#include <stdio.h>
#include <unistd.h>

#include "frontend/eval_cache.h"
#include "tests/support/bodies.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/stores.h"

static void set(const char *name, wf_array value) {
    assert_int_equal(wf_store_set(store, name, &value, NULL), WF_OK);
}

static void set_pair(const char *name, float first, float second) {
    set(name, wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){first, second}));
}

static void assert_refused(wf_compile_options options, wf_status code, const char *cause) {
    wf_error error;
    options.frozen = store;
    assert_null(wf_compile(graph, &options, &error));
    assert_contains(error.message, cause);
    assert_int_equal(error.code, code);
}

static const char *evaluated(const wf_tensor *tensor) {
    wf_array result = {0};
    wf_error error;
    wf_eval_with(tensor, store, &result, &error);
    assert_string_equal(error.message, "");
    return take_text(&result);
}

TEST(a_frozen_program_keeps_the_values_and_makes_no_assignment) {
    wf_tensor *x = float_input("x", "2");
    wf_tensor *w = float_variable("w", "[0, 0]");
    wf_assign_add(w, float_variable("momentum", "[1, 1]"));
    wf_output("y", wf_multiply(w, x));
    wf_output("unwanted", float_variable("absent", "1"));
    for (int level = 0; level < 2; level++) {
        set_pair("w", 3, 5);
        wf_compile_options options = {.outputs = (const char *[]){"y"},
                                      .output_count = 1,
                                      .unoptimized = level == 0,
                                      .frozen = store};
        const wf_program *program = compiled(&options);
        set_pair("w", 0, 0);
        assert_int_equal(wf_model_variable_count(wf_program_model(program)), 0);
        wf_array y = run_on(program, wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){1, 2}), NULL);
        assert_memory_equal(y.data, ((float[]){3, 10}), 2 * sizeof(float));
    }
}

TEST(sizes_complex_numbers_and_empty_variables_freeze) {
    wf_tensor *count = wf_variable("count", ints_of("1"), NULL);
    wf_output("range", wf_range(ints_of("0"), count, ints_of("1")));
    wf_output("z", wf_imag(wf_variable("z", wf_complex(floats_of("0"), floats_of("0")), NULL)));
    wf_output("none", float_variable("none", "[]"));
    set("count", wf_array_wrap(WF_INT32, WF_SCALAR_SHAPE, (int32_t[]){3}));
    set("z", wf_array_wrap(WF_COMPLEX64, WF_SCALAR_SHAPE, (float[]){1, 2}));
    set("none", wf_array_wrap(WF_FLOAT32, WF_SHAPE(0), NULL));
    wf_array outputs[3] = {0};
    const wf_program *program = compiled(&(wf_compile_options){.frozen = store});
    assert_int_equal(wf_run(program, NULL, 0, outputs, 3, NULL, NULL), WF_OK);
    assert_taken(&outputs[0], "int32[3] [0, 1, 2]");
    assert_taken(&outputs[1], "float32[] 2.0");
    assert_taken(&outputs[2], "float32[0] []");
}

static wf_tensor *apply_layer(wf_tensor *x, void *weights) {
    wf_assign_add(weights, SCALAR(1));
    return wf_tanh(wf_matmul(x, weights, NULL));
}

TEST(frozen_weights_are_packed_as_constants_are_and_run_ahead_of_time) {
    wf_array values = sample_floats(WF_SHAPE(200, 200));
    wf_tensor *w = wf_variable("w", wf_zeros_like(wf_convert_to_tensor(graph, values)), NULL);
    wf_output("y", repeated(apply_layer, ints_of("2"), float_input("x", "n, 200"), w));
    set("w", values);
    wf_compile_options options = {.frozen = store};
    assert_contains(dumped("expand_dots", &options), "pack(");
    assert_int_equal(count_occurrences(dumped("fold_constants", &options), "pack("), 0);

    wf_array x = sample_floats(WF_SHAPE(3, 200));
    wf_array y = run_on(compiled(&options), x, NULL);
    wf_array unfrozen = run_on(compiled(&(wf_compile_options){.no_updates = true}), x,
                               &(wf_run_options){.store = store});
    size_t bytes = (size_t)wf_array_count(&x) * sizeof(float);
    assert_memory_equal(y.data, unfrozen.data, bytes);
    write_bytes("input", x.data, bytes);
    write_bytes("expected", y.data, bytes);
    assert_int_equal(wf_compile_to_object(graph, "model.o", &options, NULL), WF_OK);
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_MODEL_SOURCE, "model.o",
                    RUNTIME_LIBRARY, "-lm", "-pthread", "-o", "run_model");
    assert_succeeds("./run_model", "3", "200", "1");
    assert_succeeds("cmp", "output", "expected");
}

TEST(freezing_needs_the_right_values_and_no_update) {
    wf_output("y", wf_assign_add(float_variable("w", "[1, 2, 3]"), SCALAR(1)));
    assert_refused((wf_compile_options){0}, WF_FAILED_PRECONDITION, "\"w\": the store lacks it");
    set_pair("w", 1, 2);
    assert_refused((wf_compile_options){0}, WF_FAILED_PRECONDITION,
                   "\"w\": expected float32[3], but the store has float32[2]");
    assert_refused((wf_compile_options){.updates = (const char *[]){"update"}, .update_count = 1},
                   WF_INVALID_ARGUMENT, "no update can be chosen");
    assert_refused((wf_compile_options){.initializer = true}, WF_INVALID_ARGUMENT,
                   "they have no initialiser");
    // It has left the store.
    set_pair("w", 3, 4);
}

TEST(evaluating_reads_the_store_and_compiles_once) {
    wf_tensor *x = float_input("x", "2");
    wf_tensor *v = wf_variable("v", x, NULL);
    wf_assign_add(v, wf_multiply(x, float_variable("absent", "1")));
    wf_tensor *doubled = wf_add(v, v);
    wf_eval_clear_cache();
    set_pair("v", 1, 2);
    assert_string_equal(evaluated(doubled), "float32[2] [2.0, 4.0]");
    assert_stored("v", "float32[2] [1.0, 2.0]");
    set_pair("v", 3, 4);
    assert_string_equal(evaluated(doubled), "float32[2] [6.0, 8.0]");
    assert_int_equal(eval_cache_count(), 1);
    assert_string_equal(evaluated(v), "float32[2] [3.0, 4.0]");
}

static wf_tensor *evaluate_meanwhile(wf_tensor *x, void *earlier) {
    wf_assign_add(wf_find_variable(graph, "v"), x);
    assert_string_equal(evaluated(earlier), "float32[2] [-1.0, -2.0]");
    return wf_add(x, wf_find_variable(graph, "v"));
}

TEST(evaluating_works_in_and_after_a_loop_that_assigns) {
    wf_tensor *v = float_variable("v", "[0, 0]");
    set_pair("v", 1, 2);
    wf_tensor *sum =
        repeated(evaluate_meanwhile, ints_of("3"), floats_of("[0, 0]"), wf_negative(v));
    assert_string_equal(evaluated(sum), "float32[2] [3.0, 6.0]");
}

TEST(evaluating_names_a_variable_that_has_no_value) {
    wf_tensor *v = float_variable("v", "[1, 2]");
    wf_array result = {0};
    wf_error error;
    assert_int_equal(wf_eval(v, &result, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "reads the variable \"v\" without a store: use wf_eval_with()");
    assert_int_equal(wf_eval_with(v, store, &result, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "\"v\": the store lacks it");
    assert_int_equal(wf_eval(floats_of("7"), &result, &error), WF_OK);
    assert_taken(&result, "float32[] 7.0");
}

TEST(printing_reads_the_store) {
    wf_tensor *v = float_variable("v", "[0, 0]");
    set_pair("v", 1, 2);
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    FILE *capture = fopen("stdout", "w");
    assert_true(saved >= 0 && capture != NULL);
    dup2(fileno(capture), STDOUT_FILENO);
    wf_status status = wf_print_with(v, store);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    fclose(capture);
    assert_int_equal(status, WF_OK);
    assert_string_equal(read_text("stdout"), "float32[2]\n[1.0, 2.0]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_frozen_program_keeps_the_values_and_makes_no_assignment),
        STORE_TEST(sizes_complex_numbers_and_empty_variables_freeze),
        STORE_TEST(frozen_weights_are_packed_as_constants_are_and_run_ahead_of_time),
        STORE_TEST(freezing_needs_the_right_values_and_no_update),
        STORE_TEST(evaluating_reads_the_store_and_compiles_once),
        STORE_TEST(evaluating_works_in_and_after_a_loop_that_assigns),
        STORE_TEST(evaluating_names_a_variable_that_has_no_value),
        STORE_TEST(printing_reads_the_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
