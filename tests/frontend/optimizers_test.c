// The optimisers, against their formulas in plain C.
#include "tests/support/programs.h"

enum {
    STEPS = 3,
    ROWS = 4,
    WIDTH = 2,
    COUNT = ROWS * WIDTH,
};

static wf_store *store;

#define OPTIMIZER_TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

static int start(void **state) {
    store = wf_store_new();
    return start_programs(state);
}

static int finish(void **state) {
    wf_store_free(store);
    return free_programs(state);
}

// Each step gathers these rows: some twice, some in only one step, and the last never.
static const int32_t ids_of_step[STEPS][3] = {{0, 2, 0}, {1, 1, 2}, {2, 0, 2}};

static wf_tensor *new_table(const char *name) {
    const char *text = "[[1, 2], [3, 4], [5, 6], [7, 8]]";
    return wf_variable(name, wf_nested_constant(graph, WF_FLOAT64, text), NULL);
}

static wf_tensor *ids_input(void) {
    return wf_input(graph, "ids", WF_INT32, "n");
}

// Half the sum of the squares of the gathered rows.
static wf_tensor *loss_of(wf_tensor *table, wf_tensor *ids) {
    return wf_multiply(wf_square(wf_gather(table, ids, 0, NULL)), SCALAR(0.5));
}

static void take_steps(void) {
    wf_error error = {0};
    wf_store_initialize(store, graph, &error);
    assert_string_equal(error.message, "");
    const wf_program *program = compiled(NULL);
    size_t input_count = wf_model_input_count(wf_program_model(program));
    for (int step = 0; step < STEPS; step++) {
        wf_array ids = wf_array_wrap(WF_INT32, WF_SHAPE(3), ids_of_step[step]);
        wf_run_options options = {.store = store};
        assert_int_equal(wf_run(program, &ids, input_count, NULL, 0, &options, NULL), WF_OK);
    }
}

static void assert_stored(const char *name, const double *expected, size_t count) {
    double values[COUNT] = {0};
    wf_array array = wf_array_buffer(values, count * sizeof(double));
    assert_int_equal(wf_store_get(store, name, &array, NULL), WF_OK);
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i] - expected[i]) < 1e-12)) {
            fail_msg("%s[%zu] is %.17g, not %.17g", name, i, values[i], expected[i]);
        }
    }
}

typedef struct formula {
    double rate;
    double momentum; // or beta1
    double beta2;    // 0 for SGD
    double epsilon;
    bool nesterov;
    bool lazy;
} formula;

static void assert_follows(const char *name, formula f) {
    double table[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};
    double m[COUNT] = {0};
    double v[COUNT] = {0};
    for (int step = 1; step <= STEPS; step++) {
        const int32_t *ids = ids_of_step[step - 1];
        for (int i = 0; i < COUNT; i++) {
            int uses = (ids[0] == i / WIDTH) + (ids[1] == i / WIDTH) + (ids[2] == i / WIDTH);
            double gradient = uses * table[i];
            if (uses == 0 && f.lazy) {
                continue;
            }
            if (f.beta2 == 0) {
                m[i] = (f.momentum * m[i]) + gradient;
                table[i] -= f.rate * (f.nesterov ? gradient + (f.momentum * m[i]) : m[i]);
                continue;
            }
            m[i] = (f.momentum * m[i]) + ((1 - f.momentum) * gradient);
            v[i] = (f.beta2 * v[i]) + ((1 - f.beta2) * gradient * gradient);
            double spread = sqrt(v[i] / (1 - pow(f.beta2, step))) + f.epsilon;
            table[i] -= f.rate * m[i] / (1 - pow(f.momentum, step)) / spread;
        }
    }
    assert_stored(name, table, COUNT);
}

TEST(sgd_follows_its_formula) {
    wf_tensor *ids = ids_input();
    wf_tensor *rate = SCALAR(0.1);
    wf_sgd_minimize(loss_of(new_table("plain"), ids), rate, NULL);
    wf_sgd_options options = {.momentum = SCALAR(0.5)};
    wf_sgd_minimize(loss_of(new_table("heavy"), ids), rate, &options);
    options.nesterov = true;
    wf_sgd_minimize(loss_of(new_table("nesterov"), ids), rate, &options);
    options.lazy = true;
    wf_sgd_minimize(loss_of(new_table("lazy"), ids), rate, &options);
    take_steps();
    assert_follows("plain", (formula){0.1});
    assert_follows("heavy", (formula){0.1, 0.5});
    assert_follows("nesterov", (formula){0.1, 0.5, .nesterov = true});
    assert_follows("lazy", (formula){0.1, 0.5, .nesterov = true, .lazy = true});
}

TEST(adam_follows_its_formula) {
    wf_tensor *ids = ids_input();
    wf_tensor *rate = SCALAR(0.1);
    wf_adam_minimize(loss_of(new_table("plain"), ids), rate, NULL);
    wf_adam_options options = {WF_LIST(new_table("tuned")), SCALAR(0), SCALAR(0.5), SCALAR(0.25)};
    wf_adam_minimize(loss_of(wf_item(options.variables, 0), ids), rate, &options);
    options = (wf_adam_options){WF_LIST(new_table("lazy")), .lazy = true};
    wf_adam_minimize(loss_of(wf_item(options.variables, 0), ids), rate, &options);
    take_steps();
    assert_follows("plain", (formula){0.1, 0.9, 0.999, 1e-8});
    assert_follows("tuned", (formula){0.1, 0, 0.5, 0.25});
    assert_follows("lazy", (formula){0.1, 0.9, 0.999, 1e-8, .lazy = true});
}

TEST(given_gradients_are_applied_and_keep_their_rows) {
    wf_tensor *ids = ids_input();
    wf_tensor *a = new_table("a");
    wf_tensor *b = new_table("b");
    wf_tensor *c = new_table("c");
    wf_tensor *doubled = wf_multiply(wf_gradient(loss_of(a, ids), a), SCALAR(2));
    wf_list gradients = WF_LIST(doubled, wf_gradient(loss_of(b, ids), b));
    wf_sgd_apply(gradients, SCALAR(0.05), &(wf_sgd_options){WF_LIST(a, b)});
    gradients = WF_LIST(wf_gradient(loss_of(c, ids), c));
    wf_adam_apply(gradients, SCALAR(0.1), &(wf_adam_options){WF_LIST(c), .lazy = true});
    take_steps();
    assert_follows("a", (formula){0.1});
    assert_follows("b", (formula){0.05});
    assert_follows("c", (formula){0.1, 0.9, 0.999, 1e-8, .lazy = true});
}

TEST(sgd_adds_up_whole_sliced_and_gathered_uses) {
    wf_tensor *x = wf_variable("x", wf_zeros(graph, WF_FLOAT64, WF_SIZES(4)), NULL);
    wf_list uses = WF_LIST(x, wf_index(x, "1:3"), wf_gather(x, ids_input(), 0, NULL));
    wf_sgd_minimize(wf_concat(uses, 0), SCALAR(1), NULL);
    take_steps();
    assert_stored("x", (double[]){-6, -8, -10, -3}, 4);
}

TEST(the_rate_may_follow_a_variable) {
    wf_tensor *count = wf_variable("count", wf_scalar_int(graph, 0), NULL);
    wf_tensor *x = wf_variable("x", wf_zeros(graph, WF_FLOAT64, WF_NO_SIZES), NULL);
    wf_sgd_minimize(x, wf_to_float(wf_assign_add(count, SCALAR(1))), NULL);
    take_steps();
    assert_stored("x", (double[]){-(1 + 2 + 3)}, 1);
}

TEST(adam_moves_a_complex_variable_straight_downhill) {
    wf_tensor *z = wf_variable("z", wf_nested_constant(graph, WF_COMPLEX128, "3+4j"), NULL);
    wf_adam_minimize(wf_abs(z), SCALAR(1), &(wf_adam_options){.epsilon = SCALAR(0)});
    take_steps();
    assert_stored("z", (double[]){1.2, 1.6}, 2);
}

static wf_list descend_once(wf_list count, void *variable) {
    wf_sgd_minimize(variable, SCALAR(1), &(wf_sgd_options){.momentum = SCALAR(0.5)});
    return WF_LIST(wf_add(wf_item(count, 0), SCALAR(1)));
}

static wf_tensor *is_below_two(wf_list count, __attribute__((unused)) void *context) {
    return wf_less(wf_item(count, 0), SCALAR(2));
}

TEST(steps_may_be_taken_in_a_loop) {
    wf_tensor *x = wf_variable("x", wf_zeros(graph, WF_FLOAT64, WF_NO_SIZES), NULL);
    wf_while_loop(is_below_two, descend_once, WF_LIST(wf_scalar_int(graph, 0)),
                  &(wf_while_options){.context = x});
    take_steps();
    assert_stored("x", (double[]){-(1 + 1.5 + 1.75 + 1.875 + 1.9375 + 1.96875)}, 1);
}

TEST(slots_have_predictable_names_and_are_shared) {
    wf_tensor *a = new_table("a");
    wf_tensor *b = new_table("b");
    new_table("unused");
    wf_adam_minimize(wf_add(a, b), SCALAR(1), NULL);
    wf_adam_minimize(wf_add(a, b), SCALAR(1), NULL);
    wf_adam_minimize(b, SCALAR(1), &(wf_adam_options){WF_LIST(b), .name = "fine"});
    wf_sgd_minimize(a, SCALAR(1), &(wf_sgd_options){.momentum = SCALAR(0.5)});
    wf_sgd_minimize(b, SCALAR(1), &(wf_sgd_options){.momentum = SCALAR(0.5), .name = "slow"});
    const char *slots[] = {"a/adam/step", "a/adam/m",       "a/adam/v",       "b/adam/step",
                           "b/adam/m",    "b/adam/v",       "b/fine/step",    "b/fine/m",
                           "b/fine/v",    "a/sgd/velocity", "b/slow/velocity"};
    assert_int_equal(wf_variables(graph).count, 3 + (sizeof(slots) / sizeof(*slots)));
    assert_int_equal(wf_trainable_variables(graph).count, 3);
    for (size_t i = 0; i < sizeof(slots) / sizeof(*slots); i++) {
        assert_string_equal(wf_variable_name(wf_item(wf_variables(graph), 3 + i)), slots[i]);
    }
}

// Whatever the gradient, a variable's first step is the rate.
TEST(a_variable_that_joins_late_takes_a_first_step) {
    wf_tensor *a = wf_variable("a", wf_zeros(graph, WF_FLOAT64, WF_NO_SIZES), NULL);
    wf_tensor *b = wf_variable("b", wf_zeros(graph, WF_FLOAT64, WF_NO_SIZES), NULL);
    wf_adam_options options = {.epsilon = SCALAR(0)};
    wf_adam_minimize(a, SCALAR(1), &options);
    wf_adam_minimize(wf_add(a, b), SCALAR(1), &options);
    take_steps();
    assert_stored("a", (double[]){-2 * STEPS}, 1);
    assert_stored("b", (double[]){-STEPS}, 1);
}

// A pass over the table would make each negative zero positive, by subtracting a negative zero.
TEST(rows_that_were_not_gathered_are_not_touched) {
    wf_tensor *table = wf_variable("table", wf_fill(WF_SIZES(100000, 8), SCALAR(-0.0)), NULL);
    wf_sgd_minimize(wf_gather(table, ids_input(), 0, NULL), SCALAR(-1), NULL);
    take_steps();
    wf_array values = {0};
    assert_int_equal(wf_store_get(store, "table", &values, NULL), WF_OK);
    const float *elements = values.data;
    assert_true(elements[0] == 3 && elements[8] == 2 && signbit(elements[24]));
    wf_array_release(&values);
}

static void assert_refused(const char *part) {
    wf_error error;
    assert_int_equal(wf_graph_status(graph, &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, part);
    restart_graph();
}

TEST(wrong_variables_are_refused) {
    wf_sgd_minimize(SCALAR(1), SCALAR(1), NULL);
    assert_refused("sgd_minimize: the graph has no trainable variables");
    wf_adam_minimize(wf_stop_gradient(new_table("a")), SCALAR(1), NULL);
    assert_refused("adam_minimize: the loss has no gradient");
    wf_tensor *a = new_table("a");
    wf_sgd_minimize(a, SCALAR(1), &(wf_sgd_options){WF_LIST(a, wf_exp(a))});
    assert_refused("variables[1] is not a variable");
    a = new_table("a");
    wf_sgd_minimize(a, SCALAR(1), &(wf_sgd_options){WF_LIST(a, a)});
    assert_refused("\"a\" is among the variables twice");
    a = wf_variable("a", wf_scalar_int(graph, 0), NULL);
    wf_sgd_apply(WF_LIST(a), SCALAR(1), &(wf_sgd_options){WF_LIST(a)});
    assert_refused("\"a\" is int32[], and so has no gradient");
    a = new_table("a");
    wf_variable("a/adam/step", SCALAR(0), NULL);
    wf_adam_minimize(a, SCALAR(1), NULL);
    assert_refused("the slot \"a/adam/step\" is float32[], but must be int64[]");
}

TEST(wrong_gradients_and_settings_are_refused) {
    wf_tensor *a = new_table("a");
    wf_adam_apply(WF_LIST(a, a), SCALAR(1), NULL);
    assert_refused("adam_apply: there are 2 gradients for 1 variables");
    wf_sgd_apply(WF_LIST(wf_index(new_table("a"), "0")), SCALAR(1), NULL);
    assert_refused("the gradient of \"a\" is float64[2], but must be float64[4, 2]");
    a = new_table("a");
    wf_sgd_minimize(a, a, NULL);
    assert_refused("the rate");
    wf_sgd_minimize(new_table("a"), SCALAR(1), &(wf_sgd_options){.nesterov = true});
    assert_refused("nesterov needs a momentum");
    wf_sgd_minimize(new_table("a"), NULL, NULL);
    assert_refused("NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OPTIMIZER_TEST(sgd_follows_its_formula),
        OPTIMIZER_TEST(adam_follows_its_formula),
        OPTIMIZER_TEST(given_gradients_are_applied_and_keep_their_rows),
        OPTIMIZER_TEST(sgd_adds_up_whole_sliced_and_gathered_uses),
        OPTIMIZER_TEST(the_rate_may_follow_a_variable),
        OPTIMIZER_TEST(adam_moves_a_complex_variable_straight_downhill),
        OPTIMIZER_TEST(steps_may_be_taken_in_a_loop),
        OPTIMIZER_TEST(a_variable_that_joins_late_takes_a_first_step),
        OPTIMIZER_TEST(slots_have_predictable_names_and_are_shared),
        OPTIMIZER_TEST(rows_that_were_not_gathered_are_not_touched),
        OPTIMIZER_TEST(wrong_variables_are_refused),
        OPTIMIZER_TEST(wrong_gradients_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
