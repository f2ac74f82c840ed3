// The gradients of maps, branches, scans and while loops, against finite differences.
#include "frontend/builder.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "tests/support/bodies.h"
#include "tests/support/gradients.h"
#include "tests/support/stores.h"

static wf_tensor *total(wf_tensor *x) {
    return wf_reduce_sum(x, WF_ALL_AXES, NULL);
}

static wf_tensor *mapped(wf_map_body *body, wf_tensor *elems, void *context) {
    return wf_map_fn(body, elems, &(wf_map_options){.context = context});
}

// Maps --------------------------------------------------------------------------------------------

static wf_tensor *scaled_sine(wf_tensor *x, void *factor) {
    return wf_sin(wf_multiply(x, factor));
}

// The vector times a matrix.
static wf_tensor *layer(wf_tensor *x, void *weights) {
    return wf_tanh(wf_squeeze(wf_matmul(wf_expand_dims(x, 0), weights, NULL), WF_AXES(0)));
}

static wf_tensor *sine_of_rows(wf_tensor *ids, void *table) {
    return wf_sin(wf_gather(table, ids, 0, NULL));
}

static wf_tensor *sine_of_window(wf_tensor *start, void *vector) {
    return wf_sin(wf_slice(vector, WF_SIZES(start), WF_SIZES(2)));
}

static wf_tensor *just_context(UNUSED wf_tensor *x, void *context) {
    return context;
}

static wf_tensor *layer_of_each(wf_tensor *rows, void *weights) {
    return mapped(layer, rows, weights);
}

TEST(a_map_gives_gradients_to_its_elements_and_to_what_it_captures) {
    wf_tensor *x = ANY_DOUBLES("4, 3");
    wf_tensor *factor = ANY_DOUBLES("3");
    wf_tensor *weights = ANY_DOUBLES("3, 3");
    assert_gradients(mapped(scaled_sine, x, factor), mapped(just_context, x, factor),
                     mapped(layer, x, weights),
                     mapped(layer_of_each, ANY_DOUBLES("2, 2, 3"), weights));
}

TEST(rows_that_a_map_gathers_or_slices_are_added_up) {
    assert_gradients(mapped(sine_of_rows, INTS("3, 2", 4, 0, 0, 0, 2, 4), ANY_DOUBLES("5, 2")),
                     mapped(sine_of_window, INTS("3", 1, 3, 2), ANY_DOUBLES("5")));
}

// Branches ----------------------------------------------------------------------------------------

typedef struct pair {
    wf_tensor *x;
    wf_tensor *y;
} pair;

static wf_tensor *root_times_y(UNUSED wf_graph *same, void *context) {
    const pair *given = context;
    return wf_multiply(wf_sqrt(given->x), given->y);
}

static wf_tensor *log_of_negative(UNUSED wf_graph *same, void *context) {
    return wf_log(wf_negative(((const pair *)context)->x));
}

// Each side would give NaN where the other is taken.
static wf_tensor *root_or_log(wf_tensor *x, void *y) {
    return wf_cond(wf_greater(x, SCALAR(0)), root_times_y, log_of_negative, &(pair){x, y});
}

static wf_tensor *layer_of_pair(UNUSED wf_graph *same, void *context) {
    const pair *given = context;
    return layer(given->x, given->y);
}

static wf_tensor *row_of_pair(UNUSED wf_graph *same, void *context) {
    const pair *given = context;
    return wf_multiply(given->x, wf_gather(given->y, wf_argmax(given->x, 0, NULL), 0, NULL));
}

static wf_tensor *layer_or_row(wf_tensor *x, void *weights) {
    return wf_cond(wf_greater(total(x), SCALAR(0)), layer_of_pair, row_of_pair,
                   &(pair){x, weights});
}

TEST(only_the_branch_that_is_taken_counts) {
    wf_tensor *y = ANY_DOUBLES("");
    wf_tensor *rows = DOUBLES("2, 3", 0.5, 0.2, -0.1, -0.9, 0.3, 0.1);
    assert_gradients(root_or_log(DOUBLES("", 2), y), root_or_log(DOUBLES("", -3), y),
                     mapped(root_or_log, DOUBLES("3", 0.5, -2, 3), y),
                     mapped(layer_or_row, rows, ANY_DOUBLES("3, 3")));
}

TEST(a_branch_that_is_not_taken_adds_exact_zeros) {
    wf_tensor *y = DOUBLES("", INFINITY);
    wf_tensor *x = DOUBLES("2", -2, -4);
    wf_list gradients = wf_gradients(WF_LIST(mapped(root_or_log, x, y)), WF_LIST(x, y), NULL);
    wf_tensor *both =
        wf_concat(WF_LIST(wf_item(gradients, 0), wf_expand_dims(wf_item(gradients, 1), 0)), 0);
    assert_tensor(both, "float64[3]", -0.5, -0.25, 0);
}

// Scans and folds ---------------------------------------------------------------------------------

static wf_tensor *recurrent_step(wf_tensor *state, wf_tensor *x, void *weights) {
    return wf_tanh(wf_add(layer(state, weights), x));
}

static wf_tensor *product_step(wf_tensor *state, wf_tensor *x, UNUSED void *context) {
    return wf_multiply(state, x);
}

// The first value only reaches the result through the second, and the third never does.
static wf_list relay_step(wf_list states, wf_list xs, void *factor) {
    return WF_LIST(wf_multiply(wf_item(xs, 0), factor),
                   wf_sin(wf_add(wf_item(states, 0), wf_item(states, 1))),
                   wf_sqrt(plus(wf_item(states, 2), -5)));
}

TEST(scans_and_folds_run_backwards) {
    wf_tensor *x = ANY_DOUBLES("4, 3");
    wf_tensor *first = ANY_DOUBLES("3");
    wf_tensor *weights = ANY_DOUBLES("3, 3");
    wf_tensor *start = ANY_DOUBLES("");
    wf_list relayed =
        wf_foldl_list(relay_step, WF_LIST(ANY_DOUBLES("3")), WF_LIST(start, start, start), start);
    assert_gradients(wf_scan(recurrent_step, x, first, &(wf_scan_options){weights, true}),
                     wf_foldl(recurrent_step, x, NULL, weights),
                     wf_foldr(product_step, x, first, NULL), wf_item(relayed, 1));
}

static wf_tensor *rotate_step(wf_tensor *state, wf_tensor *x, void *factor) {
    return wf_add(wf_multiply(state, factor), wf_multiply(x, x));
}

static wf_tensor *times_context(wf_tensor *x, void *factor) {
    return wf_multiply(x, factor);
}

TEST(complex_values_may_be_carried_and_captured) {
    wf_tensor *x = ANY_COMPLEX("3");
    wf_tensor *factor = ANY_COMPLEX("");
    assert_gradients(wf_scan(rotate_step, x, factor, &(wf_scan_options){factor}),
                     mapped(times_context, x, factor));
}

// While loops -------------------------------------------------------------------------------------

static wf_tensor *is_small(wf_list variables, UNUSED void *context) {
    return wf_less(wf_item(variables, 0), SCALAR(3));
}

static wf_list grow(wf_list variables, void *factor) {
    wf_tensor *x = wf_item(variables, 0);
    return WF_LIST(wf_add(wf_multiply(x, factor), wf_square(wf_sin(x))));
}

static wf_tensor *grown(wf_tensor *x, void *factor) {
    return wf_item(wf_while_loop(is_small, grow, WF_LIST(x), &(wf_while_options){factor}), 0);
}

static wf_list read_step(wf_list variables, void *vector) {
    wf_tensor *left = plus(wf_item(variables, 0), -1);
    wf_tensor *item = wf_gather(vector, left, 0, NULL);
    return WF_LIST(left, wf_sin(wf_multiply(wf_item(variables, 1), item)));
}

TEST(a_while_loop_goes_back_over_the_iterations_that_ran) {
    wf_tensor *factor = DOUBLES("", 1.3);
    wf_tensor *x = DOUBLES("", 0.4);
    wf_while_options once = {factor, SCALAR(1)};
    wf_while_options reading = {ANY_DOUBLES("4")};
    assert_gradients(
        grown(x, factor), mapped(grown, DOUBLES("3", 0.3, 5, 2), factor),
        wf_item(wf_while_loop(is_small, grow, WF_LIST(x), &once), 0),
        wf_item(wf_while_loop(has_steps_left, read_step, WF_LIST(INTS("", 3), x), &reading), 1),
        repeated(layer, INTS("", 3), ANY_DOUBLES("3"), ANY_DOUBLES("3, 3")));
}

TEST(a_loop_of_no_iterations_passes_the_gradient_on) {
    wf_tensor *none = ANY_DOUBLES("0, 3");
    wf_tensor *first = ANY_DOUBLES("3");
    wf_tensor *weights = ANY_DOUBLES("3, 3");
    assert_gradients(mapped(layer, none, weights), wf_foldl(recurrent_step, none, first, weights),
                     wf_scan(recurrent_step, none, first, &(wf_scan_options){weights}),
                     repeated(layer, INTS("", 0), first, weights));
}

// No builder makes such a loop: it doesn't count its iterations, and it takes elements.
TEST(a_loop_that_stops_early_gives_zeros_to_the_rows_that_it_left) {
    ir_graph *ir = graph->ir;
    const ir_node *rows = DOUBLES("4", 1.5, 3, 0.7, 2)->node;
    const ir_node *first = ir_insert_axis(DOUBLES("", 0.9)->node, 0);
    const ir_node *loop = ir_begin_loop(ir, NULL, rows->shape.sizes[0]);
    const ir_node *carried = ir_carried(loop, first);
    const ir_node *product = ir_binary(IR_MULTIPLY, carried, ir_element(loop, rows, 0));
    const ir_node *scalar = ir_remove_axis(product, 0);
    const ir_node *sinks[] = {ir_next(carried, product), NULL, NULL};
    sinks[1] = ir_append(product);
    sinks[2] = ir_next(loop, ir_binary(IR_LESS, scalar, ir_splat_like(scalar, 3)));
    const ir_node *end = ir_end_loop(loop, sinks, IR_COUNT(sinks));
    assert_gradients(tensor_new(graph, ir_result(end, sinks[0])),
                     tensor_new(graph, ir_result(end, sinks[1])));
}

// Only the lengths are symbolic, which keeps the program small.
TEST(one_program_takes_the_gradient_for_any_number_of_iterations) {
    wf_tensor *x = wf_ensure_shape(ANY_DOUBLES("3, 2"), WF_SIZES(-1, 2));
    wf_tensor *weights = wf_ensure_shape(ANY_DOUBLES("2, 2"), WF_SIZES(2, 2));
    wf_tensor *rows = mapped(layer_or_row, x, weights);
    assert_gradients(wf_scan(recurrent_step, rows, NULL, &(wf_scan_options){weights}));
}

// Sizes that change -------------------------------------------------------------------------------

static wf_tensor *doubled_up(UNUSED wf_graph *same, void *x) {
    return wf_concat(WF_LIST(wf_sin(x), wf_square(x)), 0);
}

static wf_tensor *positive_part(UNUSED wf_graph *same, void *x) {
    return wf_exp(wf_boolean_mask(x, wf_greater(x, SCALAR(0)), 0));
}

static wf_list lengthen(wf_list variables, void *factor) {
    wf_tensor *x = wf_item(variables, 1);
    return WF_LIST(plus(wf_item(variables, 0), -1),
                   wf_concat(WF_LIST(scaled_sine(x, factor), wf_index(x, ":1")), 0));
}

TEST(the_length_of_a_result_may_depend_on_the_branch_or_the_iterations) {
    wf_tensor *x = DOUBLES("3", 0.5, -0.7, 0.2);
    wf_while_options options = {ANY_DOUBLES(""), .changing_axes = (wf_axes[]){{0}, WF_AXES(0)}};
    assert_gradients(
        wf_cond(BOOLS("", 1), doubled_up, positive_part, x),
        wf_cond(BOOLS("", 0), doubled_up, positive_part, x),
        wf_item(wf_while_loop(has_steps_left, lengthen, WF_LIST(INTS("", 2), x), &options), 1));
}

static wf_tensor *positive_elements(wf_tensor *x, void *factor) {
    return wf_multiply(positive_part(graph, x), factor);
}

static wf_tensor *running_sines(wf_tensor *row, void *factor) {
    return wf_cumsum(scaled_sine(row, factor), 0, NULL);
}

TEST(a_map_may_take_and_give_ragged_rows) {
    wf_map_options options = {ANY_DOUBLES(""), .ragged = true};
    wf_tensor *rows = RAGGED(WF_FLOAT64, "[[0.5, 0.1], [], [0.3, -0.8, 0.9]]");
    assert_gradients(wf_map_fn(positive_elements, DOUBLES("2, 2", 0.5, -1, 0.3, 0.8), &options),
                     wf_map_fn(running_sines, rows, &options));
}

// Gradients inside bodies -------------------------------------------------------------------------

static wf_tensor *gradient_of_layer(wf_tensor *x, void *weights) {
    return wf_gradient(layer(x, weights), weights);
}

static wf_tensor *gradient_of_fold(wf_tensor *rows, void *weights) {
    return wf_gradient(wf_foldl(recurrent_step, rows, NULL, weights), weights);
}

static wf_tensor *descend(wf_tensor *x, void *factor) {
    return wf_subtract(x, wf_gradient(scaled_sine(x, factor), x));
}

TEST(a_body_may_take_gradients_of_its_own) {
    wf_tensor *weights = ANY_DOUBLES("2, 2");
    assert_gradients(mapped(gradient_of_layer, ANY_DOUBLES("3, 2"), weights),
                     repeated(descend, INTS("", 2), ANY_DOUBLES("2"), ANY_DOUBLES("")));
    assert_first_gradients(mapped(gradient_of_fold, ANY_DOUBLES("2, 3, 2"), weights));
}

static wf_list half_of_gradient(const wf_gradient_arguments *arguments) {
    return WF_LIST(wf_reshape(multiple_of(wf_item(arguments->grad_ys, 0), 0.5), WF_SIZES(1, 2)));
}

static wf_tensor *damped_step(wf_tensor *state, wf_tensor *x, UNUSED void *context) {
    wf_tensor *row = wf_reshape(wf_multiply(state, x), WF_SIZES(1, 2));
    wf_tensor *vector = wf_reshape(row, WF_SIZES(2));
    return wf_item(wf_custom_gradient(WF_LIST(vector), WF_LIST(row), half_of_gradient, NULL), 0);
}

TEST(a_custom_gradient_applies_in_each_iteration) {
    wf_tensor *first = FLOATS("2", 1, 1);
    wf_tensor *last = wf_foldl(damped_step, FLOATS("2, 2", 1, 2, 3, 4), first, NULL);
    assert_tensor(wf_gradient(last, first), "float32[2]", 0.75, 2);
}

// State -------------------------------------------------------------------------------------------

static wf_tensor *noisy_product(wf_tensor *x, UNUSED void *context) {
    wf_tensor *noise = plus(wf_random_uniform(graph, WF_SIZES(2), NULL), 1);
    return wf_multiply(x, noise);
}

static wf_tensor *noisy_branch(UNUSED wf_graph *same, void *x) {
    return noisy_product(x, NULL);
}

static wf_tensor *noisy_step(wf_tensor *state, UNUSED wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_greater(total(state), SCALAR(0)), noisy_branch, noisy_branch, state);
}

// The result is x times the draws, so at x = 1 it equals its own gradient.
TEST(the_backward_pass_sees_the_draws_of_the_forward_one) {
    wf_tensor *x = FLOATS("2", 1, 1);
    wf_tensor *y = wf_foldl(noisy_step, FLOATS("3", 0), x, NULL);
    y = repeated(noisy_product, INTS("", 3), y, NULL);
    y = total(mapped(noisy_product, wf_stack(WF_LIST(y, y), 0), NULL));
    assert_tensor(wf_divide(total(wf_gradient(y, x)), y), "float32[]", 1);
}

typedef struct counted {
    wf_tensor *x;
    int *calls;
} counted;

static wf_status count_calls(wf_call *call, void *calls) {
    *(float *)call->outputs[0].data = (float)++*(int *)calls;
    return WF_OK;
}

static wf_tensor *next_count(int *calls) {
    return wf_item(wf_callback(graph, "count", count_calls, (wf_list){0},
                               &(wf_callback_output){WF_FLOAT32}, 1, &(wf_callback_options){calls}),
                   0);
}

static wf_tensor *times_count(wf_tensor *x, void *calls) {
    return wf_multiply(x, next_count(calls));
}

static wf_tensor *counting_step(wf_tensor *state, UNUSED wf_tensor *x, void *calls) {
    return times_count(state, calls);
}

static wf_tensor *counting_branch(UNUSED wf_graph *same, void *context) {
    const counted *given = context;
    return times_count(given->x, given->calls);
}

static wf_tensor *counted_square(wf_tensor *x, void *calls) {
    next_count(calls);
    return wf_square(x);
}

TEST(a_stateful_callback_is_not_called_again) {
    int calls = 0;
    wf_tensor *x = FLOATS("", 1);
    wf_tensor *y = wf_foldl(counting_step, FLOATS("3", 0), x, &calls);
    y = wf_cond(BOOLS("", 0), counting_branch, counting_branch, &(counted){y, &calls});
    y = repeated(counted_square, INTS("", 1), y, &calls);
    assert_tensor(wf_gradient(y, x), "float32[]", 2 * 24 * 24);
    assert_int_equal(calls, 5);
    assert_fails(wf_gradient(repeated(times_count, INTS("", 2), x, &calls), x),
                 "would have to call it again");
}

static wf_tensor *scale_variable(wf_tensor *x, void *variable) {
    wf_tensor *product = wf_multiply(variable, x);
    wf_assign(variable, product);
    return product;
}

static wf_tensor *gradient_of_variable(wf_tensor *x, void *variable) {
    return wf_gradient(wf_multiply(x, wf_square(variable)), variable);
}

// No gradient passes to an assigned value, but each iteration sees the value that it had.
TEST(a_variable_may_be_read_or_assigned_in_a_body) {
    wf_tensor *x = floats_of("[2, 3]");
    wf_tensor *v = float_variable("v", "5");
    wf_output("each", mapped(gradient_of_variable, x, v));
    wf_output("read", wf_gradient(mapped(times_context, x, v), v));
    wf_list gradients = wf_gradients(WF_LIST(mapped(scale_variable, x, v)), WF_LIST(x, v), NULL);
    wf_output("of_x", wf_item(gradients, 0));
    wf_output("of_v", wf_item(gradients, 1));
    wf_array outputs[4] = {0};
    run_on_store(initialized(NULL), NULL, outputs);
    assert_taken(&outputs[0], "float32[2] [20.0, 30.0]");
    assert_taken(&outputs[1], "float32[] 5.0");
    assert_taken(&outputs[2], "float32[2] [5.0, 10.0]");
    assert_taken(&outputs[3], "float32[] 5.0");
    assert_stored("v", "float32[] 30.0");
}

// Random nestings ---------------------------------------------------------------------------------

typedef struct nesting {
    uint64_t seed;
    int depth;
    wf_tensor *weights;
    wf_tensor *captured; // a vector from some body further out
    wf_tensor *x;
} nesting;

static wf_tensor *nested(wf_tensor *x, void *context);

static wf_tensor *nested_step(wf_tensor *state, wf_tensor *x, void *context) {
    return wf_add(nested(state, context), x);
}

static wf_tensor *nested_branch(UNUSED wf_graph *same, void *context) {
    return nested(((const nesting *)context)->x, context);
}

static wf_tensor *plain_branch(UNUSED wf_graph *same, void *context) {
    return wf_cos(((const nesting *)context)->x);
}

// A function from a vector to another, which the seed chooses.
static wf_tensor *nested(wf_tensor *x, void *context) {
    const nesting *outer = context;
    uint64_t bits = (outer->seed * 6364136223846793005U) + 1442695040888963407U;
    x = wf_multiply(layer(x, outer->weights), plus(outer->captured, 2));
    nesting inner = {bits, outer->depth - 1, outer->weights, bits >> 40 & 1 ? x : outer->captured,
                     x};
    wf_tensor *rows = wf_stack(WF_LIST(x, wf_negative(outer->captured)), 0);
    wf_tensor *is_positive = wf_greater(total(x), SCALAR(0));
    switch (outer->depth == 0 ? -1 : (int)((bits >> 48) % 5)) {
    case 0:
        return wf_reduce_sum(mapped(nested, rows, &inner), WF_AXES(0), NULL);
    case 1:
        return wf_foldr(nested_step, rows, x, &inner);
    case 2:
        return wf_reduce_mean(wf_scan(nested_step, rows, x, &(wf_scan_options){&inner}), WF_AXES(0),
                              NULL);
    case 3:
        return wf_cond(is_positive, nested_branch, plain_branch, &inner);
    case 4:
        return repeated(nested, plus(wf_to_int32(is_positive), 1), x, &inner);
    default:
        return x;
    }
}

TEST(random_nestings_agree_with_finite_differences) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        int depth = 2 + (int)(seed % 2);
        nesting outermost = {seed, depth, ANY_DOUBLES("2, 2"), ANY_DOUBLES("2")};
        check_gradients(WF_LIST(nested(ANY_DOUBLES("2"), &outermost)), depth == 2 ? 2 : 1, __FILE__,
                        (int)seed);
        free_graph(state);
        use_fixed_sizes(state);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(a_map_gives_gradients_to_its_elements_and_to_what_it_captures),
        WITH_FIXED_SIZES(rows_that_a_map_gathers_or_slices_are_added_up),
        WITH_FIXED_SIZES(only_the_branch_that_is_taken_counts),
        WITH_ANY_CODE(a_branch_that_is_not_taken_adds_exact_zeros),
        WITH_FIXED_SIZES(scans_and_folds_run_backwards),
        WITH_FIXED_SIZES(complex_values_may_be_carried_and_captured),
        WITH_FIXED_SIZES(a_while_loop_goes_back_over_the_iterations_that_ran),
        WITH_FIXED_SIZES(a_loop_of_no_iterations_passes_the_gradient_on),
        WITH_ANY_SIZES(a_loop_that_stops_early_gives_zeros_to_the_rows_that_it_left),
        WITH_ANY_CODE(one_program_takes_the_gradient_for_any_number_of_iterations),
        WITH_FIXED_SIZES(the_length_of_a_result_may_depend_on_the_branch_or_the_iterations),
        WITH_FIXED_SIZES(a_map_may_take_and_give_ragged_rows),
        WITH_FIXED_SIZES(a_body_may_take_gradients_of_its_own),
        WITH_FIXED_SIZES(a_custom_gradient_applies_in_each_iteration),
        WITH_ANY_CODE(the_backward_pass_sees_the_draws_of_the_forward_one),
        WITH_ANY_CODE(a_stateful_callback_is_not_called_again),
        STORE_TEST(a_variable_may_be_read_or_assigned_in_a_body),
        WITH_FIXED_SIZES(random_nestings_agree_with_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
