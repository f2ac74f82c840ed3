// wf_callback(): its values, its names, and when its function is called.
#include <complex.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define CALLBACK(name) static wf_status name(wf_call *call, __attribute__((unused)) void *context)
#define OUTPUTS(...)                     \
    (wf_callback_output[]){__VA_ARGS__}, \
        sizeof((wf_callback_output[]){__VA_ARGS__}) / sizeof(wf_callback_output)

static const wf_list no_inputs;
static const wf_callback_options pure = {.pure = true};

// Values ------------------------------------------------------------------------------------------

CALLBACK(sum_difference_and_product) {
    int64_t side = call->inputs[0].shape.sizes[0];
    const float *a = call->inputs[0].data;
    const float *b = call->inputs[1].data;
    float *sum = call->outputs[0].data;
    float *difference = call->outputs[1].data;
    float *product = call->outputs[2].data;
    for (int64_t i = 0; i < side * side; i++) {
        sum[i] = a[i] + b[i];
        difference[i] = a[i] - b[i];
        for (int64_t k = 0; k < side; k++) {
            product[i] += a[i / side * side + k] * b[k * side + i % side];
        }
    }
    return WF_OK;
}

TEST(a_function_takes_and_gives_several_tensors) {
    wf_tensor *a = FLOATS("2, 2", 1);
    wf_tensor *b = FLOATS("2, 2", 5);
    wf_callback_output square = {WF_FLOAT32, WF_SIZES(wf_shape_of(a))};
    wf_list results = wf_callback(graph, "three", sum_difference_and_product, WF_LIST(a, b),
                                  OUTPUTS(square, square, square), NULL);
    assert_tensor(wf_item(results, 0), "float32[2, 2]", 6, 8, 10, 12);
    assert_tensor(wf_item(results, 1), "float32[2, 2]", -4, -4, -4, -4);
    assert_tensor(wf_item(results, 2), "float32[2, 2]", 19, 22, 43, 50);
}

CALLBACK(copy_input) {
    wf_status status = wf_call_set_shape(call, 0, call->inputs[0].shape);
    if (status == WF_OK) {
        memcpy(call->outputs[0].data, call->inputs[0].data, call->inputs[0].capacity);
    }
    return status;
}

static wf_tensor *copied(wf_tensor *x, bool decides) {
    wf_callback_output output = {wf_tensor_dtype(x)};
    if (decides) {
        output.decided_rank = wf_tensor_rank(x);
    } else {
        output.sizes = WF_SIZES(wf_shape_of(x));
    }
    return wf_item(wf_callback(graph, "copy", copy_input, WF_LIST(x), &output, 1, &pure), 0);
}

TEST(any_view_and_any_dtype_pass_through) {
    for (int decides = 0; decides <= 1; decides++) {
        wf_tensor *turned = wf_transpose(INPUT(WF_INT8, "2, 3", 1), WF_ALL_AXES);
        assert_tensor(wf_negative(copied(turned, decides)), "int8[3, 2]", -1, -4, -2, -5, -3, -6);
        assert_tensor(copied(BOOLS("2", 1, 0), decides), "bool[2]", 1, 0);
        assert_tensor(copied(SCALAR(2.5), decides), "float32[]", 2.5);
        assert_empty(copied(FLOATS("0, 3", 0), decides), "float32[0, 3]");
    }
}

CALLBACK(times_i_and_count) {
    assert_int_equal(call->inputs[1].dtype, WF_COMPLEX128);
    assert_int_equal(call->inputs[1].shape.rank, 1);
    assert_int_equal(call->outputs[0].dtype, WF_COMPLEX64);
    int64_t count = wf_array_count(&call->inputs[1]);
    wf_call_set_shape(call, 0, WF_SHAPE(count, 1));
    for (int64_t i = 0; i < count; i++) {
        double complex turned = ((const double complex *)call->inputs[1].data)[i] * I;
        ((float complex *)call->outputs[0].data)[i] = (float complex)turned;
    }
    return wf_call_set_shape(call, 1, WF_SHAPE(1, count));
}

TEST(a_function_sees_complex_values_as_complex) {
    wf_tensor *z = wf_conj(INPUT(WF_COMPLEX128, "3", 1));
    wf_list results = wf_callback(
        graph, "turn", times_i_and_count, WF_LIST(SCALAR(0), z),
        OUTPUTS({WF_COMPLEX64, .decided_rank = 2}, {WF_INT32, .decided_rank = 2}), NULL);
    assert_tensor(wf_item(results, 0), "complex64[3, 1]", 2, 1, 4, 3, 6, 5);
    assert_tensor(wf_item(results, 1), "int32[1, 3]", 0, 0, 0);
    assert_tensor(copied(z, false), "complex128[3]", 1, -2, 3, -4, 5, -6);
}

CALLBACK(list_divisors) {
    int32_t number = *(const int32_t *)call->inputs[0].data;
    if (number < 1) {
        return wf_call_fail(call, WF_OUT_OF_RANGE, "not 100% positive");
    }
    wf_call_set_shape(call, 0, WF_SHAPE(number));
    int64_t count = 0;
    for (int32_t divisor = 1; divisor <= number; divisor++) {
        if (number % divisor == 0) {
            ((int32_t *)call->outputs[0].data)[count++] = divisor;
        }
    }
    return wf_call_set_shape(call, 0, WF_SHAPE(count));
}

static wf_tensor *divisors(wf_tensor *number, __attribute__((unused)) void *context) {
    return wf_item(wf_callback(graph, "divisors", list_divisors, WF_LIST(number),
                               OUTPUTS({WF_INT32, .decided_rank = 1}), &pure),
                   0);
}

static wf_tensor *sum_of_divisors(wf_tensor *number, void *context) {
    return wf_reduce_sum(divisors(number, context), WF_ALL_AXES, NULL);
}

TEST(a_function_decides_sizes_anew_for_each_element) {
    assert_tensor(wf_square(divisors(INTS("", 6), NULL)), "int32[4]", 1, 4, 9, 36);
    assert_tensor(wf_map_fn(sum_of_divisors, INTS("4", 1, 28, 7, 360), NULL), "int32[4]", 1, 56, 8,
                  1170);
    assert_tensor(wf_map_fn(divisors, INTS("2", 3, 5), NULL), "int32[2, 2]", 1, 3, 1, 5);
    assert_fails(wf_map_fn(divisors, INTS("2", 3, 4), NULL), "ragged");
}

TEST(a_failure_keeps_its_code_and_message_and_names_the_element) {
    assert_fails(divisors(INTS("", 0), NULL),
                 "OUT_OF_RANGE: callback \"divisors\": not 100% positive");
    assert_fails(wf_map_fn(sum_of_divisors, INTS("3", 4, 5, -1), NULL), "element 2");
}

CALLBACK(invert) {
    float value = *(const float *)call->inputs[0].data;
    *(float *)call->outputs[0].data = value == 0 ? 0 : 1 / value;
    return value == 0 ? wf_call_fail(call, WF_ABORTED, "zero") : WF_OK;
}

static wf_tensor *inverse(wf_tensor *x, __attribute__((unused)) void *context) {
    return wf_item(wf_callback(graph, "invert", invert, WF_LIST(x), OUTPUTS({WF_FLOAT32}), &pure),
                   0);
}

static wf_tensor *inverses(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_map_fn(inverse, row, NULL);
}

TEST(a_failure_in_nested_maps_names_each_element) {
    assert_tensor(wf_map_fn(inverses, FLOATS("2, 2", 1, 2, 4, 8), NULL), "float32[2, 2]", 1, 0.5,
                  0.25, 0.125);
    assert_fails(wf_map_fn(inverses, FLOATS("2, 3", 1, 2, 3, 4, 5, 0), NULL),
                 "ABORTED: callback \"invert\": in element 1, in element 2: zero");
}

static wf_tensor *inverted(__attribute__((unused)) wf_graph *owner, void *x) {
    return inverse(x, NULL);
}

static wf_tensor *unchanged(__attribute__((unused)) wf_graph *owner, void *x) {
    return x;
}

// Inverts `other`, or else x itself, unless x is 0.
static wf_tensor *safe_inverse(wf_tensor *x, void *other) {
    return wf_cond(wf_equal(x, SCALAR(0)), unchanged, inverted, other != NULL ? other : x);
}

TEST(a_pure_call_that_nothing_reaches_cannot_fail) {
    assert_tensor(safe_inverse(FLOATS("", 0), NULL), "float32[]", 0);
    assert_tensor(wf_map_fn(safe_inverse, FLOATS("3", 2, 0, 4), NULL), "float32[3]", 0.5, 0, 0.25);
    wf_map_options zero = {.context = SCALAR(0)};
    assert_tensor(wf_map_fn(safe_inverse, FLOATS("2", 0, 0), &zero), "float32[2]", 0, 0);
    assert_empty(wf_map_fn(safe_inverse, FLOATS("0", 0), &zero), "float32[0]");
}

static wf_tensor *copied_conjugate(wf_tensor *z, void *decides) {
    return copied(wf_conj(z), decides != NULL);
}

TEST(complex_elements_of_a_map_stay_complex) {
    wf_tensor *z = INPUT(WF_COMPLEX64, "2, 2", 1);
    for (int decides = 0; decides <= 1; decides++) {
        wf_map_options options = {.context = decides ? graph : NULL};
        assert_tensor(wf_map_fn(copied_conjugate, z, &options), "complex64[2, 2]", 1, -2, 3, -4, 5,
                      -6, 7, -8);
    }
}

CALLBACK(run_inner_program) {
    wf_array output = wf_array_buffer(call->outputs[0].data, call->outputs[0].capacity);
    wf_error error;
    return wf_run(context, call->inputs, 1, &output, 1, NULL, &error) == WF_OK
               ? WF_OK
               : wf_call_fail(call, error.code, error.message);
}

TEST(a_function_may_run_another_program) {
    wf_output("y", wf_square(copied(float_input("x", "n"), true)));
    wf_callback_options options = {(void *)compiled(NULL)};
    restart_graph();
    wf_list results = wf_callback(graph, "inner", run_inner_program, WF_LIST(FLOATS("3", 1)),
                                  OUTPUTS({WF_FLOAT32, WF_SIZES(3)}), &options);
    assert_tensor(wf_item(results, 0), "float32[3]", 1, 4, 9);
}

// Effects -----------------------------------------------------------------------------------------

static char journal[256];

CALLBACK(write_down) {
    size_t length = strlen(journal);
    snprintf(journal + length, sizeof(journal) - length, "%s%d ", (const char *)context,
             *(const int32_t *)call->inputs[0].data);
    return WF_OK;
}

// Writes the label and an int32 scalar in the journal.
static void note(const char *label, wf_tensor *value) {
    wf_callback(graph, label, write_down, WF_LIST(value), NULL, 0,
                &(wf_callback_options){(void *)label});
}

static const char *journal_of_run(const wf_program *program, wf_array input) {
    journal[0] = '\0';
    run_on(program, input, NULL);
    return journal;
}

// Runs a graph with one input, an int32 vector: twice, and then unoptimised.
#define assert_journal(expected, ...) \
    check_journal(expected, (int32_t[]){__VA_ARGS__}, IR_COUNT(((int32_t[]){__VA_ARGS__})))
static void check_journal(const char *expected, const int32_t *values, int64_t count) {
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(count), values);
    const wf_program *program = compiled(NULL);
    assert_string_equal(journal_of_run(program, input), expected);
    assert_string_equal(journal_of_run(program, input), expected);
    program = compiled(&(wf_compile_options){.unoptimized = true});
    assert_string_equal(journal_of_run(program, input), expected);
}

// The graph's input, which is also its output.
static wf_tensor *integers(void) {
    wf_tensor *x = wf_input(graph, "x", WF_INT32, "n");
    wf_output("y", x);
    return x;
}

TEST(stateful_calls_all_run_in_the_order_built_though_nothing_uses_them) {
    note("a", wf_reduce_sum(integers(), WF_ALL_AXES, NULL));
    note("b", wf_scalar_int(graph, 1));
    note("b", wf_scalar_int(graph, 1));
    note("a", wf_scalar_int(graph, 2));
    assert_journal("a7 b1 b1 a2 ", 3, 4);
}

TEST(a_graph_may_have_effects_and_no_outputs) {
    note("a", wf_scalar_int(graph, 1));
    journal[0] = '\0';
    assert_int_equal(wf_run(compiled(NULL), NULL, 0, NULL, 0, NULL, NULL), WF_OK);
    assert_string_equal(journal, "a1 ");
}

static wf_tensor *noted_purely(const char *label, wf_tensor *value) {
    return wf_item(wf_callback(graph, label, write_down, WF_LIST(value), OUTPUTS({WF_INT32}),
                               &(wf_callback_options){(void *)label, .pure = true}),
                   0);
}

TEST(pure_calls_are_merged_and_dropped) {
    wf_tensor *first = wf_index(wf_input(graph, "x", WF_INT32, "n"), "0");
    noted_purely("unused", first);
    wf_output("y", wf_add(noted_purely("a", first), noted_purely("a", first)));
    assert_journal("a3 ", 3, 4);
}

static wf_tensor *note_twice(wf_tensor *element, __attribute__((unused)) void *context) {
    note("a", element);
    note("b", wf_scalar_int(graph, 0));
    return element;
}

TEST(a_stateful_call_runs_once_for_each_element_of_an_unused_map) {
    wf_tensor *x = integers();
    note("before", wf_dim(x, 0));
    wf_map_fn(note_twice, x, &(wf_map_options){.parallel_iterations = 1});
    note("after", wf_scalar_int(graph, 0));
    assert_journal("before2 a5 b0 a6 b0 after0 ", 5, 6);
    assert_string_equal(journal_of_run(compiled(NULL), wf_array_wrap(WF_INT32, WF_SHAPE(0), NULL)),
                        "before0 after0 ");
}

static wf_tensor *note_yes(__attribute__((unused)) wf_graph *owner, void *value) {
    note("yes", value);
    return value;
}

static wf_tensor *note_no(__attribute__((unused)) wf_graph *owner, void *value) {
    note("no", value);
    return value;
}

static wf_tensor *note_sign(wf_tensor *value, __attribute__((unused)) void *context) {
    return wf_cond(wf_greater(value, SCALAR(0)), note_yes, note_no, value);
}

TEST(only_the_taken_branch_calls) {
    note_sign(wf_index(integers(), "0"), NULL);
    assert_journal("yes1 ", 1);
    assert_journal("no-1 ", -1);
    restart_graph();
    wf_map_fn(note_sign, integers(), &(wf_map_options){.parallel_iterations = 1});
    assert_journal("yes1 no-2 yes3 ", 1, -2, 3);
}

static wf_tensor *note_row(wf_tensor *row, void *context) {
    return wf_map_fn(note_sign, row, context);
}

TEST(nested_maps_in_any_order_still_call_once_for_each_element) {
    wf_map_fn(note_row, wf_reshape(integers(), WF_SIZES(-1, 2)), NULL);
    static const int32_t values[] = {1, -2, 3, 3};
    journal_of_run(compiled(NULL), wf_array_wrap(WF_INT32, WF_SHAPE(4), values));
    assert_int_equal(count_occurrences(journal, " "), 4);
    assert_int_equal(count_occurrences(journal, "yes3 "), 2);
    assert_contains(journal, "no-2 ");
}

static wf_tensor *note_test(wf_list values, __attribute__((unused)) void *context) {
    note("test", wf_item(values, 0));
    return wf_greater(wf_item(values, 0), SCALAR(0));
}

static wf_list note_step(wf_list values, __attribute__((unused)) void *context) {
    note("step", wf_item(values, 0));
    return WF_LIST(wf_subtract(copied(wf_item(values, 0), false), SCALAR(1)));
}

static wf_tensor *count_down(wf_tensor *start, __attribute__((unused)) void *context) {
    return wf_item(wf_while_loop(note_test, note_step, WF_LIST(start), NULL), 0);
}

TEST(a_loop_calls_in_each_test_and_each_iteration) {
    wf_map_fn(count_down, integers(), &(wf_map_options){.parallel_iterations = 1});
    assert_journal("test2 step2 test1 step1 test0 test0 test1 step1 test0 ", 2, 0, 1);
}

static wf_tensor *copy_then_add(wf_tensor *total, wf_tensor *row, void *decides) {
    return wf_add(wf_reshape(copied(total, decides != NULL), WF_SIZES(2)), row);
}

static wf_tensor *copy_only(wf_tensor *total, __attribute__((unused)) wf_tensor *row,
                            __attribute__((unused)) void *context) {
    return copied(total, false);
}

TEST(a_loop_carries_what_a_function_gave) {
    wf_tensor *rows = INTS("3, 2", 1);
    assert_tensor(wf_scan(copy_then_add, rows, NULL, NULL), "int32[3, 2]", 1, 2, 4, 6, 9, 12);
    assert_tensor(wf_foldl(copy_then_add, rows, NULL, graph), "int32[2]", 9, 12);
    assert_tensor(wf_foldl(copy_only, rows, NULL, NULL), "int32[2]", 1, 2);
}

// Names -------------------------------------------------------------------------------------------

CALLBACK(give_context) {
    *(float *)call->outputs[0].data = *(const float *)context;
    return WF_OK;
}

static wf_tensor *given(const char *name, wf_callback_function *function, const float *value) {
    return wf_item(wf_callback(graph, name, function, no_inputs, OUTPUTS({WF_FLOAT32}),
                               &(wf_callback_options){(void *)value, .pure = true}),
                   0);
}

static const float one = 1;
static const float two = 2;

static float result_of_model(const wf_program *program, const wf_run_options *options) {
    float value = 0;
    wf_array output = wf_array_buffer(&value, sizeof(value));
    wf_error error;
    wf_model_run(wf_program_model(program), NULL, 0, &output, 1, options, &error);
    assert_string_equal(error.message, "");
    return value;
}

TEST(a_program_keeps_its_functions_unless_the_options_replace_them) {
    char name[] = "b";
    wf_tensor *b = given(name, give_context, &two);
    name[0] = 'a';
    wf_output("y", wf_subtract(given(name, give_context, &one), b));
    given("unused", NULL, NULL);
    const wf_program *program = compiled(NULL);
    restart_graph();
    assert_int_equal(wf_model_callback_count(wf_program_model(program)), 2);
    assert_true(wf_model_callback(wf_program_model(program), 1).function == give_context);
    wf_named_callback replacement = {"b", give_context, &(float){10}};
    wf_run_options options = {.callbacks = &replacement, .callback_count = 1};
    assert_true(result_of_model(program, &options) == -9);
    assert_true(result_of_model(program, NULL) == -1);
}

TEST(a_name_stands_for_one_function_and_context) {
    given("f", give_context, &one);
    assert_fails(given("f", give_context, &two),
                 "ALREADY_EXISTS: callback \"f\": the graph already has this name for another "
                 "context");
    given("f", give_context, &one);
    assert_fails(given("f", copy_input, &one), "for another function");
    assert_fails(given("f", NULL, NULL), "NOT_FOUND: callback \"f\": no function has this name");
}

TEST(a_parsed_graph_takes_its_functions_from_the_options) {
    wf_output("y", wf_real(copied(wf_cast(given("f", give_context, &one), WF_COMPLEX64), false)));
    const char *text = dumped("graph", NULL);
    restart_graph();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_string_equal(dumped("graph", NULL), text);
    wf_named_callback functions[] = {{"copy", copy_input}, {"f", give_context, (void *)&two}};
    wf_run_options options = {.callbacks = functions, .callback_count = 2};
    assert_true(result_of_model(compiled(NULL), &options) == 2);
}

static float evaluated(wf_tensor *tensor) {
    float value = 0;
    wf_array output = wf_array_buffer(&value, sizeof(value));
    wf_error error;
    wf_eval(tensor, &output, &error);
    assert_string_equal(error.message, "");
    return value;
}

TEST(evaluation_uses_the_functions_of_each_graph_and_runs_its_effects) {
    assert_true(evaluated(given("f", give_context, &one)) == 1);
    restart_graph();
    wf_tensor *value = given("f", give_context, &two);
    assert_true(evaluated(value) == 2);
    note("a", wf_scalar_int(graph, 3));
    journal[0] = '\0';
    assert_true(evaluated(value) == 2);
    assert_string_equal(journal, "a3 ");
    wf_map_fn(note_twice, wf_zeros(graph, WF_INT32, WF_SIZES(2)), NULL);
    journal[0] = '\0';
    assert_true(evaluated(value) == 2);
    assert_int_equal(count_occurrences(journal, " "), 5);
    wf_eval_clear_cache();
}

// Mistakes ----------------------------------------------------------------------------------------

static wf_tensor *declared(wf_callback_output output) {
    return wf_item(wf_callback(graph, "f", copy_input, WF_LIST(FLOATS("2", 1)), &output, 1, NULL),
                   0);
}

TEST(a_wrong_declaration_is_reported) {
    assert_fails(declared((wf_callback_output){0}), "dtype");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, WF_SIZES(-2)}), "negative size");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, WF_SIZES(INTS("", -2))}),
                 "negative size");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, WF_SIZES(2), 1}), "has both");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, .decided_rank = -1}), "of -1");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, .decided_rank = 9}), "UNIMPLEMENTED");
    assert_fails(declared((wf_callback_output){WF_FLOAT32, WF_SIZES(3)}),
                 "output 0 was declared as float32[3], but is float32[2]");
}

TEST(missing_arguments_are_reported) {
    assert_fails(given(NULL, give_context, &one), "the name is NULL or empty");
    assert_fails(wf_item(wf_callback(graph, "f", copy_input, (wf_list){1}, NULL, 0, NULL), 0),
                 "the list of inputs is NULL");
    assert_fails(wf_item(wf_callback(graph, "f", copy_input, no_inputs, NULL, 1, NULL), 0),
                 "the list of outputs is NULL");
    assert_int_equal(wf_callback(NULL, "f", copy_input, no_inputs, NULL, 0, NULL).count, 0);
}

TEST(a_complex_value_after_many_others_is_unimplemented) {
    wf_tensor *inputs[IR_MAX_COMPLEX_ARGUMENTS + 1];
    for (size_t i = 0; i < IR_COUNT(inputs); i++) {
        inputs[i] = wf_cast(SCALAR(1), WF_COMPLEX64);
    }
    wf_list list = {IR_COUNT(inputs), inputs};
    assert_fails(wf_item(wf_callback(graph, "f", copy_input, list, NULL, 0, NULL), 0),
                 "UNIMPLEMENTED: callback \"f\": only the first 31");
}

static wf_tensor *copy_element(wf_tensor *element, __attribute__((unused)) void *context) {
    note("a", wf_scalar_int(graph, 1));
    return wf_tanh(copied(wf_exp(element), false));
}

TEST(the_scratch_of_an_ordered_map_does_not_grow_with_its_length) {
    wf_map_options options = {.parallel_iterations = 1};
    wf_output("y", wf_map_fn(copy_element, float_input("x", "n, 1000"), &options));
    const wf_program *program = compiled(NULL);
    assert_int_equal(SCRATCH_BYTES(program, WF_SHAPE(100000, 1000)),
                     SCRATCH_BYTES(program, WF_SHAPE(100, 1000)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(a_function_takes_and_gives_several_tensors),
        WITH_ANY_SIZES(any_view_and_any_dtype_pass_through),
        WITH_ANY_SIZES(a_function_sees_complex_values_as_complex),
        WITH_ANY_SIZES(a_function_decides_sizes_anew_for_each_element),
        WITH_FIXED_SIZES(a_failure_keeps_its_code_and_message_and_names_the_element),
        WITH_ANY_SIZES(a_failure_in_nested_maps_names_each_element),
        WITH_ANY_SIZES(a_pure_call_that_nothing_reaches_cannot_fail),
        WITH_ANY_SIZES(complex_elements_of_a_map_stay_complex),
        PROGRAM_TEST(a_function_may_run_another_program),
        PROGRAM_TEST(stateful_calls_all_run_in_the_order_built_though_nothing_uses_them),
        PROGRAM_TEST(a_graph_may_have_effects_and_no_outputs),
        PROGRAM_TEST(pure_calls_are_merged_and_dropped),
        PROGRAM_TEST(a_stateful_call_runs_once_for_each_element_of_an_unused_map),
        PROGRAM_TEST(only_the_taken_branch_calls),
        PROGRAM_TEST(nested_maps_in_any_order_still_call_once_for_each_element),
        PROGRAM_TEST(a_loop_calls_in_each_test_and_each_iteration),
        WITH_FIXED_SIZES(a_loop_carries_what_a_function_gave),
        PROGRAM_TEST(a_program_keeps_its_functions_unless_the_options_replace_them),
        WITH_FIXED_SIZES(a_name_stands_for_one_function_and_context),
        PROGRAM_TEST(a_parsed_graph_takes_its_functions_from_the_options),
        PROGRAM_TEST(evaluation_uses_the_functions_of_each_graph_and_runs_its_effects),
        WITH_FIXED_SIZES(a_wrong_declaration_is_reported),
        WITH_FIXED_SIZES(missing_arguments_are_reported),
        WITH_FIXED_SIZES(a_complex_value_after_many_others_is_unimplemented),
        PROGRAM_TEST(the_scratch_of_an_ordered_map_does_not_grow_with_its_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
