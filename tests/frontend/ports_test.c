#include "tests/support/programs.h"

#define LONGS(...)                                                                        \
    wf_array_wrap(WF_INT64, WF_SHAPE(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
                  (int64_t[]){__VA_ARGS__})

static void assert_port(wf_port port, const char *name, const char *type) {
    assert_string_equal(port.name, name);
    assert_contains(port.type, type);
}

// Runs a program whose one output is an int64 vector. Returns the error's message.
static const char *run_to(const wf_program *program, const wf_array *inputs, wf_array expected) {
    static wf_error error;
    wf_array result = {0};
    wf_run(program, inputs, wf_model_input_count(wf_program_model(program)), &result, 1, NULL,
           &error);
    if (error.code == WF_OK) {
        assert_int_equal(wf_array_count(&result), wf_array_count(&expected));
        assert_memory_equal(result.data, expected.data, expected.capacity);
    }
    wf_array_release(&result);
    return error.message;
}

TEST(a_ragged_or_sparse_tensor_is_several_ports) {
    wf_tensor *x = wf_ragged_input(graph, "x", WF_FLOAT32, "4, None, None, 3");
    wf_output("y", wf_ragged_values(x));
    wf_output("z", wf_ragged_to_sparse(x));
    const wf_model *model = wf_program_model(compiled(NULL));
    assert_int_equal(wf_model_input_count(model), 3);
    assert_port(wf_model_input(model, 0), "x.values", ", 3]");
    assert_port(wf_model_input(model, 1), "x.row_splits0", "int64[5]");
    assert_port(wf_model_input(model, 2), "x.row_splits1", "int64[");
    assert_int_equal(wf_model_output_count(model), 5);
    assert_port(wf_model_output(model, 0), "y.values", ", 3]");
    assert_port(wf_model_output(model, 1), "y.row_splits0", "int64[");
    assert_port(wf_model_output(model, 2), "z.values", "float32[");
    assert_port(wf_model_output(model, 3), "z.indices", ", 4]");
    assert_port(wf_model_output(model, 4), "z.dense_shape", "int64[4]");
}

TEST(each_run_validates_the_splits) {
    wf_output("y", wf_ragged_bounding_shape(wf_ragged_input(graph, "x", WF_INT64, "?, None")));
    const wf_program *program = compiled(NULL);
    wf_array shape = LONGS(3, 2);
    assert_string_equal(run_to(program, (wf_array[]){LONGS(7, 8, 9), LONGS(0, 2, 2, 3)}, shape),
                        "");
    assert_contains(run_to(program, (wf_array[]){LONGS(7, 8, 9), LONGS(0, 2, 5)}, shape),
                    "row split 2 is 5, but the last must be the number of values, 3");
    wf_array nothing = wf_array_wrap(WF_INT64, WF_SHAPE(0), NULL);
    assert_contains(run_to(program, (wf_array[]){nothing, nothing}, shape),
                    "there is no row split");
}

TEST(a_named_number_of_rows_is_that_of_an_earlier_input) {
    wf_tensor *extra = wf_input(graph, "extra", WF_INT64, "n");
    wf_tensor *lengths = wf_ragged_row_lengths(wf_ragged_input(graph, "x", WF_INT64, "n, None"), 1);
    wf_output("y", wf_add(lengths, extra));
    const wf_program *program = compiled(NULL);
    wf_array sums = LONGS(10, 21);
    assert_string_equal(
        run_to(program, (wf_array[]){LONGS(10, 20), LONGS(7), LONGS(0, 0, 1)}, sums), "");
    assert_contains(run_to(program, (wf_array[]){LONGS(10), LONGS(7), LONGS(0, 0, 1)}, sums),
                    "\"x.row_splits0\" must have 2 elements, but is int64[3]");
}

TEST(a_later_input_must_agree_with_a_named_number_of_rows) {
    wf_tensor *lengths = wf_ragged_row_lengths(wf_ragged_input(graph, "x", WF_INT64, "n, None"), 1);
    wf_output("y", wf_add(lengths, wf_input(graph, "extra", WF_INT64, "n")));
    const wf_program *program = compiled(NULL);
    wf_array sums = LONGS(10, 21);
    assert_string_equal(
        run_to(program, (wf_array[]){LONGS(7), LONGS(0, 0, 1), LONGS(10, 20)}, sums), "");
    assert_contains(run_to(program, (wf_array[]){LONGS(7), LONGS(0, 0, 1), LONGS(10)}, sums),
                    "axis 0 of \"extra\" must have the size 2, but has 1");
}

TEST(later_inputs_must_agree_with_a_sparse_one) {
    wf_tensor *x = wf_sparse_tensor_to_dense(wf_sparse_input(graph, "x", WF_INT64, "n"), NULL);
    wf_tensor *lengths = wf_ragged_row_lengths(wf_ragged_input(graph, "r", WF_INT64, "n, None"), 1);
    wf_output("y", wf_add(wf_add(x, lengths), wf_input(graph, "extra", WF_INT64, "n")));
    const wf_program *program = compiled(NULL);
    wf_array index = wf_array_wrap(WF_INT64, WF_SHAPE(1, 1), (int64_t[]){0});
    wf_array inputs[] = {LONGS(5), index, LONGS(2), LONGS(7), LONGS(0, 0, 1), LONGS(10, 20)};
    wf_array sums = LONGS(15, 21);
    assert_string_equal(run_to(program, inputs, sums), "");
    inputs[5] = LONGS(10);
    assert_contains(run_to(program, inputs, sums), "\"extra\" must have the size 2, but has 1");
    inputs[5] = sums;
    inputs[4] = LONGS(0, 1);
    assert_contains(run_to(program, inputs, sums), "\"r.row_splits0\" must have 3 elements");
}

TEST(the_rows_of_a_uniform_axis_must_have_its_size) {
    wf_tensor *x = wf_ragged_input(graph, "x", WF_INT64, "?, 2, None");
    assert_int_equal(wf_tensor_shape(x).sizes[1], 2);
    wf_output("y", wf_ragged_row_lengths(x, 1));
    const wf_program *program = compiled(NULL);
    wf_array lengths = LONGS(2, 2);
    wf_array inner = LONGS(0, 0, 0, 1, 1);
    assert_string_equal(run_to(program, (wf_array[]){LONGS(7), LONGS(0, 2, 4), inner}, lengths),
                        "");
    assert_contains(run_to(program, (wf_array[]){LONGS(7), LONGS(0, 4), inner}, lengths), "items");
}

TEST(only_a_ragged_input_has_a_size_of_none) {
    assert_fails(wf_ragged_input(graph, "x", WF_INT32, "3, 4"), "need a None for each ragged axis");
    assert_fails(wf_ragged_input(graph, "x", WF_INT32, "None, None"), "which the first is not");
    assert_fails(wf_ragged_input(graph, "x", WF_INT32, "2, ?, None"), "must be a number, None, or");
    assert_fails(wf_input(graph, "x", WF_INT32, "2, None"), "for wf_ragged_input()");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_ragged_or_sparse_tensor_is_several_ports),
        PROGRAM_TEST(each_run_validates_the_splits),
        PROGRAM_TEST(a_named_number_of_rows_is_that_of_an_earlier_input),
        PROGRAM_TEST(a_later_input_must_agree_with_a_named_number_of_rows),
        PROGRAM_TEST(later_inputs_must_agree_with_a_sparse_one),
        PROGRAM_TEST(the_rows_of_a_uniform_axis_must_have_its_size),
        WITH_FIXED_SIZES(only_a_ragged_input_has_a_size_of_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
