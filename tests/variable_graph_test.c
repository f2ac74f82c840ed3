// Declaring variables, choosing updates, initialising, gradients, and the text form.
#include <stdlib.h>
#include <string.h>

#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/stores.h"

#define NAMES(...) ((const char *[]){__VA_ARGS__})

static const char *compile_failure(wf_compile_options options) {
    static wf_error error;
    assert_null(wf_compile(graph, &options, &error));
    return error.message;
}

TEST(a_graph_lists_its_variables) {
    wf_tensor *w = float_variable("w", "[1, 2]");
    wf_tensor *mean = wf_variable("mean", w, &(wf_variable_options){.untrainable = true});
    wf_tensor *step = wf_variable("step", wf_scalar_int(graph, 0), NULL);
    wf_list all = wf_variables(graph);
    assert_true(all.count == 3 && all.items[1] == mean && all.items[2] == step);
    wf_list trainable = wf_trainable_variables(graph);
    assert_true(trainable.count == 1 && trainable.items[0] == w);
    assert_ptr_equal(wf_find_variable(graph, "mean"), mean);
    assert_null(wf_find_variable(graph, "other"));
    assert_string_equal(wf_variable_name(step), "step");
    assert_null(wf_variable_name(wf_read(w)));
}

TEST(an_operation_that_changes_nothing_still_takes_the_present_value) {
    wf_tensor *v = float_variable("v", "[1, 2]");
    wf_list results = WF_LIST(
        wf_identity(v), wf_cast(v, WF_FLOAT32), wf_bitcast(v, WF_FLOAT32), wf_real(v), wf_conj(v),
        wf_add_n(WF_LIST(v)), wf_concat(WF_LIST(v), 0), wf_squeeze(v, WF_ALL_AXES),
        wf_reverse(v, WF_NO_AXES), wf_tile(v, WF_SIZES(1)), wf_index(v, "..."),
        wf_reduce_sum(v, WF_NO_AXES, &(wf_reduce_options){.keepdims = true}),
        wf_reduce_mean(v, WF_NO_AXES, &(wf_reduce_options){.keepdims = true}),
        wf_assert(wf_equal(v, v), NULL, v));
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
    for (size_t i = 0; i < results.count; i++) {
        assert_ptr_not_equal(results.items[i], v);
    }
}

static wf_tensor *declare_from_element(wf_tensor *element, UNUSED void *context) {
    return wf_variable("inner", element, NULL);
}

TEST(mistakes_name_their_cause) {
    assert_fails(wf_variable("v", float_input("x", "n"), NULL), "fixed shape, unlike float32[n]");
    assert_fails(wf_variable("x", float_input("x", "2"), NULL), "already has an input named \"x\"");
    assert_fails(wf_variable("v", float_variable("v", "1"), NULL), "has a variable named \"v\"");
    assert_fails(wf_variable("", floats_of("1"), NULL), "the name is NULL or empty");
    assert_fails(wf_variable("v", wf_as_string(floats_of("1"), NULL), NULL), "UNIMPLEMENTED");
    assert_fails(wf_map_fn(declare_from_element, floats_of("[1, 2]"), NULL), "outside every map");
    assert_fails(wf_assign(floats_of("1"), SCALAR(2)), "float32[] is not a variable");
    assert_fails(wf_assign(float_variable("v", "1"), ints_of("2")),
                 "the variable \"v\" is float32[], and cannot take int32[]");
    assert_fails(wf_assign_add(float_variable("v", "[1]"), floats_of("[1, 2]")),
                 "cannot broadcast the value float32[2] to [1]");
    assert_fails(wf_scatter_add(float_variable("v", "[1, 2]"), ints_of("[0]"), floats_of("[1, 2]")),
                 "cannot broadcast the updates float32[2] to [1]");
    assert_fails(wf_scatter_update(float_variable("v", "1"), ints_of("0"), SCALAR(1)),
                 "the variable");
    wf_tensor *empty = wf_variable("v", wf_zeros(graph, WF_FLOAT32, WF_SIZES(0, 2)), NULL);
    assert_fails(wf_scatter_add(empty, ints_of("[0]"), SCALAR(1)), "index 0 is out of range");
}

// Updates ---------------------------------------------------------------------------------------

static wf_tensor *count_element(wf_tensor *element, void *calls) {
    wf_assign_add(calls, SCALAR(1));
    return wf_multiply(element, wf_find_variable(graph, "w"));
}

// The update "count" is in a map, and "train" needs a label and a variable of its own.
static void build_model(void) {
    wf_tensor *w = float_variable("w", "2");
    wf_tensor *calls = float_variable("calls", "0");
    wf_tensor *rate = float_variable("rate", "0.5");
    wf_begin_update(graph, "count");
    wf_output("y",
              wf_map_fn(count_element, float_input("x", "n"), &(wf_map_options){.context = calls}));
    wf_begin_update(graph, "train");
    wf_assign_sub(w, wf_multiply(rate, wf_gradient(wf_multiply(w, float_input("label", "")), w)));
    wf_output("w", w);
}

TEST(one_graph_gives_programs_that_train_and_that_predict) {
    build_model();
    wf_array inputs[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){1, 2}),
                         wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, &(float){1})};
    run_on_store(initialized(NULL), inputs, NULL);
    run_on_store(compiled(&(wf_compile_options){.updates = NAMES("train"), 1, .no_outputs = true}),
                 inputs, NULL);
    wf_compile_options predicting = {NAMES("y", "w"), 2, .no_updates = true};
    const wf_program *predict = compiled(&predicting);
    wf_array outputs[2] = {0};
    run_on_store(predict, (wf_array[]){inputs[0], {0}}, outputs);
    assert_taken(&outputs[0], "float32[2] [1.0, 2.0]");
    assert_taken(&outputs[1], "float32[] 1.0");
    assert_stored("calls", "float32[] 2.0");
    const wf_model *model = wf_program_model(predict);
    assert_true(wf_model_input_count(model) == 2 && !wf_model_input(model, 1).needed);
    assert_int_equal(wf_model_variable_count(model), 1);
    assert_string_equal(wf_model_variable(model, 0).name, "w");
    assert_false(wf_model_variable(model, 0).updated);
    assert_null(wf_model_variable(model, 1).name);
    assert_int_equal(count_occurrences(dumped("lift_maps", &predicting), "loop("), 0);
}

TEST(choosing_outputs_needs_a_choice_of_updates) {
    build_model();
    assert_contains(compile_failure((wf_compile_options){NAMES("y"), 1}),
                    "choose among \"count\", \"train\", or ask for no updates");
    assert_contains(compile_failure((wf_compile_options){.updates = NAMES("fit"), 1}),
                    "NOT_FOUND: there is no update named \"fit\"");
    assert_contains(
        compile_failure((wf_compile_options){.updates = NAMES("train"), 1, .no_updates = true}),
        "updates are named, but");
    assert_contains(compile_failure((wf_compile_options){.no_updates = true, .no_outputs = true}),
                    "neither outputs nor updates");
}

// Initialising ----------------------------------------------------------------------------------

TEST(initialising_adds_only_what_is_missing) {
    wf_set_random_seed(graph, 7);
    wf_tensor *noise = wf_variable("noise", wf_random_normal(graph, WF_SIZES(3), NULL), NULL);
    wf_variable("copy", noise, NULL);
    wf_tensor *given = float_variable("given", "[1, 2]");
    wf_assign(given, SCALAR(0));
    wf_variable("derived", wf_complex(given, wf_negative(given)), NULL);
    wf_variable("empty", wf_zeros(graph, WF_BOOL, WF_SIZES(0, 2)), NULL);
    wf_array value = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){5, 6});
    assert_int_equal(wf_store_set(store, "given", &value, NULL), WF_OK);
    assert_int_equal(wf_store_initialize(store, graph, NULL), WF_OK);
    assert_stored("given", "float32[2] [5.0, 6.0]");
    assert_stored("derived", "complex64[2] [5.0-5.0j, 6.0-6.0j]");
    assert_stored("empty", "bool[0, 2] []");
    char *drawn = strdup(stored_text("noise"));
    assert_stored("copy", drawn);
    float_variable("later", "3");
    assert_int_equal(wf_store_initialize(store, graph, NULL), WF_OK);
    assert_stored("later", "float32[] 3.0");
    assert_stored("noise", drawn);
    free(drawn);
}

TEST(an_initialiser_takes_inputs_and_fails_as_a_whole) {
    wf_tensor *x = wf_input(graph, "x", WF_INT32, "n");
    float_variable("plain", "1");
    wf_variable("ratio", wf_floordiv(ints_of("12"), wf_reduce_sum(x, WF_ALL_AXES, NULL)), NULL);
    wf_error error;
    assert_int_equal(wf_store_initialize(store, graph, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "depends on the input \"x\"");
    const wf_program *initializer = compiled(&(wf_compile_options){.initializer = true});
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(1), (int32_t[]){0, 4});
    assert_contains(failure_on_store(initializer, &input, NULL, (wf_run_options){0}), "zero");
    assert_int_equal(wf_store_count(store), 0);
    run_on_store(initializer, (wf_array[]){wf_array_wrap(WF_INT32, WF_SHAPE(2), input.data)}, NULL);
    assert_stored("ratio", "int32[] 3");
    restart_graph();
    float_variable("ratio", "1");
    wf_store_initialize(store, graph, &error);
    assert_contains(error.message, "\"ratio\" is int32[] in the store, and so cannot be float32[]");
}

// Gradients -------------------------------------------------------------------------------------

static wf_tensor *example_gradient(wf_tensor *x, void *outer_read) {
    wf_tensor *w = wf_find_variable(graph, "w");
    return wf_gradient(wf_multiply(wf_add(outer_read, w), x), w);
}

static wf_tensor *descend(wf_tensor *target, UNUSED void *context) {
    wf_tensor *w = wf_find_variable(graph, "w");
    wf_tensor *gradient = wf_gradient(wf_square(wf_subtract(w, target)), w);
    return wf_assign_sub(w, wf_multiply(gradient, SCALAR(0.25)));
}

TEST(a_gradient_covers_every_read_of_a_variable) {
    wf_tensor *w = float_variable("w", "3");
    wf_tensor *stale = wf_square(w);
    wf_assign_add(w, SCALAR(1));
    wf_tensor *fresh = wf_square(w);
    wf_output("plain", wf_gradient(wf_add(wf_add(stale, fresh), wf_read(w)), w));
    wf_output("each", wf_map_fn(example_gradient, floats_of("[1, 2]"),
                                &(wf_map_options){.context = fresh}));
    wf_output("steps", wf_map_fn(descend, floats_of("[0, 6]"), NULL));
    wf_array outputs[3] = {0};
    run_on_store(initialized(NULL), NULL, outputs);
    assert_taken(&outputs[0], "float32[] 15.0");
    assert_taken(&outputs[1], "float32[2] [9.0, 18.0]");
    assert_taken(&outputs[2], "float32[2] [2.0, 4.0]");
}

static wf_tensor *square_and_double(UNUSED wf_tensor *element, void *w) {
    wf_tensor *square = wf_square(w);
    wf_assign_add(w, w);
    return square;
}

TEST(a_gradient_covers_the_reads_around_a_loop_that_assigns) {
    wf_tensor *w = float_variable("w", "1");
    wf_tensor *before = wf_watch(w);
    wf_tensor *squares =
        wf_map_fn(square_and_double, floats_of("[0, 0]"), &(wf_map_options){.context = w});
    wf_list ys = WF_LIST(before, squares, wf_square(w));
    wf_output("both", wf_stack(wf_gradients(ys, WF_LIST(w, before), NULL), 0));
    wf_array output = {0};
    run_on_store(initialized(NULL), NULL, &output);
    assert_taken(&output, "float32[2] [15.0, 1.0]");
}

TEST(two_optimisers_share_a_loss) {
    wf_tensor *loss = wf_square(float_variable("w", "8"));
    wf_sgd_minimize(loss, SCALAR(0.25), NULL);
    wf_begin_update(graph, "slow");
    wf_sgd_minimize(loss, SCALAR(0.125), NULL);
    run_on_store(initialized(&(wf_compile_options){.updates = NAMES("slow"), 1}), NULL, NULL);
    assert_stored("w", "float32[] 6.0");
}

// Text ------------------------------------------------------------------------------------------

static void parse_anew(const char *text) {
    wf_error error;
    restart_graph();
    wf_parse(graph, text, strlen(text), &error);
    assert_string_equal(error.message, "");
    assert_string_equal(dumped("graph", NULL), text);
}

TEST(every_stage_parses_back_and_runs) {
    build_model();
    wf_tensor *z = wf_variable("z", wf_complex(floats_of("1"), floats_of("1")), NULL);
    wf_assign(z, wf_square(z));
    const char *built = dumped("graph", NULL);
    const char *initializer = dumped("simplify", &(wf_compile_options){.initializer = true});
    const char *step = dumped("split_reductions", NULL);
    wf_array inputs[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){1, 2}),
                         wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, &(float){1})};
    const char *texts[] = {initializer, step, built};
    for (size_t i = 0; i < IR_COUNT(texts); i++) {
        parse_anew(texts[i]);
        run_on_store(compiled(NULL), inputs, NULL);
    }
    assert_stored("w", "float32[] 1.0");
    assert_stored("calls", "float32[] 4.0");
    assert_stored("z", "complex64[] -4.0+0.0j");
    assert_int_equal(wf_trainable_variables(graph).count, 4);
}

TEST(text_cannot_break_what_the_runtime_relies_on) {
    static const char *const cases[][2] = {
        {"%x: float32[] = input(\"x\") %n = next(%x, %x)", "that its own loop carries"},
        {"%v: float32[n] = input(variable, \"v\")", "needs a fixed shape"},
        {"%v: float32[3] = input(complex_variable, \"v\")", "parts of complex numbers"},
        {"%v: int8[] = input(variable, \"v\") %x: int8[] = input(\"x\")", "inputs come first"},
        {"%v: int8[] = input(variable, \"v\") %m: bool[2] = input(missing, \"\")",
         "a bool for each variable"},
        {"%v: int8[] = input(variable, \"v\") %n = next(%v, %v) %r = result(%n)",
         "a loop that has ended"},
        {"%c: int8[] = constant([1]) %v = variable(%c, trainable, \"v\")", "cannot be trainable"},
        {"%c: int8[] = constant([1]) last %c = %c", "takes a variable"},
        {"%c: int8[] = constant([1]) %v = variable(%c, \"v\") last %v = %c", "from an assigned"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_contains(parse_failure(cases[i][0]), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_graph_lists_its_variables),
        STORE_TEST(an_operation_that_changes_nothing_still_takes_the_present_value),
        STORE_TEST(mistakes_name_their_cause),
        STORE_TEST(one_graph_gives_programs_that_train_and_that_predict),
        STORE_TEST(choosing_outputs_needs_a_choice_of_updates),
        STORE_TEST(initialising_adds_only_what_is_missing),
        STORE_TEST(an_initialiser_takes_inputs_and_fails_as_a_whole),
        STORE_TEST(a_gradient_covers_every_read_of_a_variable),
        STORE_TEST(a_gradient_covers_the_reads_around_a_loop_that_assigns),
        STORE_TEST(two_optimisers_share_a_loss),
        STORE_TEST(every_stage_parses_back_and_runs),
        STORE_TEST(text_cannot_break_what_the_runtime_relies_on),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
