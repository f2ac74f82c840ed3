// Loops with a condition.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/bodies.h"
#include "tests/support/programs.h"

static wf_tensor *twice(wf_tensor *x, UNUSED void *context) {
    return multiple_of(x, 2);
}

static wf_tensor *reversed_plus_one(wf_tensor *x, UNUSED void *context) {
    return plus(wf_reverse(x, WF_ALL_AXES), 1);
}

static wf_tensor *just_context(UNUSED wf_tensor *x, void *context) {
    return context;
}

static wf_tensor *side_by_side(wf_tensor *x, UNUSED void *context) {
    return wf_concat(WF_LIST(x, x), -1);
}

static wf_tensor *always(UNUSED wf_list variables, UNUSED void *context) {
    return SCALAR(true);
}

static wf_tensor *first_variable(wf_list variables, UNUSED void *context) {
    return wf_item(variables, 0);
}

static wf_list fibonacci_step(wf_list pair, UNUSED void *context) {
    return WF_LIST(wf_item(pair, 1), wf_add(wf_item(pair, 0), wf_item(pair, 1)));
}

static wf_list swap_step(wf_list variables, UNUSED void *context) {
    return WF_LIST(plus(wf_item(variables, 0), -1), wf_item(variables, 2), wf_item(variables, 1));
}

static wf_tensor *fibonacci(wf_tensor *position) {
    wf_list start = WF_LIST(wf_scalar_int(graph, 0), wf_scalar_int(graph, 1));
    wf_while_options options = {.maximum_iterations = position};
    return wf_item(wf_while_loop(always, fibonacci_step, start, &options), 0);
}

static wf_list append_column(wf_list variables, UNUSED void *context) {
    wf_tensor *steps = wf_item(variables, 0);
    wf_tensor *column = wf_fill(WF_SIZES(2, 1), steps);
    return WF_LIST(plus(steps, -1), wf_concat(WF_LIST(wf_item(variables, 1), column), 1));
}

static wf_tensor *with_columns(wf_tensor *steps, wf_tensor *matrix, wf_axes changing) {
    wf_while_options options = {.changing_axes = (wf_axes[]){{0}, changing}};
    return wf_item(wf_while_loop(has_steps_left, append_column, WF_LIST(steps, matrix), &options),
                   1);
}

static wf_tensor *has_several(wf_list variables, UNUSED void *context) {
    return wf_greater(wf_size_of(wf_item(variables, 0)), SCALAR(1));
}

static wf_list add_neighbours(wf_list variables, UNUSED void *context) {
    wf_tensor *x = wf_item(variables, 0);
    return WF_LIST(wf_add(wf_index(x, "1:"), wf_index(x, ":-1")));
}

static wf_tensor *is_not_one(wf_list variables, UNUSED void *context) {
    return wf_not_equal(wf_item(variables, 0), SCALAR(1));
}

static wf_tensor *halved(UNUSED wf_graph *own, void *x) {
    return wf_floordiv(x, SCALAR(2));
}

static wf_tensor *tripled_plus_one(UNUSED wf_graph *own, void *x) {
    return plus(multiple_of(x, 3), 1);
}

static wf_list collatz_step(wf_list variables, UNUSED void *context) {
    wf_tensor *x = wf_item(variables, 0);
    wf_tensor *is_even = wf_equal(wf_floormod(x, SCALAR(2)), SCALAR(0));
    return WF_LIST(wf_cond(is_even, halved, tripled_plus_one, x), plus(wf_item(variables, 1), 1));
}

static wf_tensor *collatz_length(wf_tensor *start, void *most) {
    wf_list variables = WF_LIST(start, wf_scalar_int(graph, 0));
    wf_while_options options = {.maximum_iterations = most};
    return wf_item(wf_while_loop(is_not_one, collatz_step, variables, &options), 1);
}

static wf_tensor *fibonacci_of_element(wf_tensor *position, UNUSED void *context) {
    return fibonacci(position);
}

// Once no steps are left, it would divide by 0.
static wf_list add_share(wf_list variables, UNUSED void *context) {
    wf_tensor *steps = wf_item(variables, 0);
    return WF_LIST(plus(steps, -1), wf_add(wf_item(variables, 1), wf_floordiv(SCALAR(12), steps)));
}

static wf_tensor *sum_of_shares(wf_tensor *steps, UNUSED void *context) {
    wf_list variables = WF_LIST(steps, wf_scalar_int(graph, 0));
    return wf_item(wf_while_loop(has_steps_left, add_share, variables, NULL), 1);
}

static wf_list count_step(wf_list variables, void *bins) {
    wf_tensor *steps = wf_item(variables, 0);
    wf_tensor *index = wf_reshape(wf_floormod(steps, bins), WF_SIZES(1, 1));
    wf_tensor *one = wf_ones(graph, WF_FLOAT32, WF_SIZES(1));
    return WF_LIST(plus(steps, -1),
                   wf_tensor_scatter_nd_add(wf_item(variables, 1), index, one, NULL));
}

static wf_tensor *count_steps(wf_tensor *steps, wf_tensor *counts, int64_t bins) {
    wf_while_options options = {wf_scalar_int(graph, bins)};
    return wf_item(wf_while_loop(has_steps_left, count_step, WF_LIST(steps, counts), &options), 1);
}

TEST(a_loop_runs_while_its_condition_holds) {
    wf_tensor *x = FLOATS("3", 1, 2, 4);
    assert_tensor(repeated(twice, INTS("", 10), x, NULL), "float32[3]", 1024, 2048, 4096);
    assert_tensor(repeated(twice, INTS("", 0), x, NULL), "float32[3]", 1, 2, 4);
    assert_empty(repeated(twice, INTS("", 2), FLOATS("0", 0), NULL), "float32[0]");
}

TEST(an_iteration_sees_only_the_values_from_before_it) {
    assert_tensor(repeated(reversed_plus_one, INTS("", 3), INTS("3", 10, 20, 30), NULL), "int32[3]",
                  33, 23, 13);
    wf_list start = WF_LIST(INTS("", 3), INTS("2", 1), INTS("2", 8));
    wf_list last = wf_while_loop(has_steps_left, swap_step, start, NULL);
    assert_tensor(wf_concat(WF_LIST(wf_item(last, 1), wf_item(last, 2)), 0), "int32[4]", 8, 9, 1,
                  2);
}

TEST(maximum_iterations_ends_a_loop) {
    assert_tensor(fibonacci(wf_scalar_int(graph, 10)), "int32[]", 55);
    assert_tensor(fibonacci(wf_scalar_int(graph, 1)), "int32[]", 1);
    assert_tensor(fibonacci(INTS("", 20)), "int32[]", 6765);
    assert_tensor(fibonacci(INTS("", -1)), "int32[]", 0);
    assert_fails(fibonacci(FLOATS("", 1)), "maximum_iterations must be of an integer dtype");
}

TEST(the_declared_axes_may_change_their_sizes) {
    wf_tensor *start = wf_ensure_shape(INTS("2, 1", 7), WF_SIZES(2, 1));
    wf_tensor *grown = with_columns(INTS("", 2), start, WF_AXES(-1));
    assert_int_equal(wf_tensor_shape(grown).sizes[0], 2);
    assert_tensor(grown, "int32[2, 3]", 7, 2, 1, 8, 2, 1);
    assert_empty(with_columns(INTS("", 0), INTS("2, 0", 0), WF_AXES(1)), "int32[2, 0]");
    wf_while_options options = {.changing_axes = &WF_ALL_AXES};
    wf_list last = wf_while_loop(has_several, add_neighbours, WF_LIST(INTS("4", 1)), &options);
    assert_tensor(wf_item(last, 0), "int32[1]", 20);
    assert_fails(with_columns(INTS("", 1), start, WF_AXES(0)), "must keep its shape");
    assert_fails(with_columns(INTS("", 1), INTS("2, 1", 0), WF_AXES(2)), "axis 2 is out of range");
}

TEST(a_carried_value_keeps_its_dtype_and_its_shape) {
    assert_tensor(repeated(just_context, INTS("", 1), INPUT(WF_INT8, "", 0), SCALAR(5)), "int8[]",
                  5);
    assert_fails(repeated(just_context, INTS("", 1), INTS("", 0), FLOATS("", 0)),
                 "INVALID_ARGUMENT: while_loop: carried value 1 must keep its dtype, but changes "
                 "from int32[] to float32[]");
    assert_fails(repeated(side_by_side, INTS("", 1), INTS("2", 0), NULL),
                 "carried value 1 must keep its shape, but changes from int32[2] to int32[4]");
    assert_fails(repeated(just_context, INTS("", 1), INTS("2", 0), INTS("", 0)), "] to int32[]");
}

TEST(in_a_map_each_element_stops_on_its_own) {
    wf_tensor *starts = INTS("4", 27, 1, 6, 2);
    assert_tensor(wf_map_fn(collatz_length, starts, NULL), "int32[4]", 111, 0, 8, 1);
    assert_tensor(wf_map_fn(collatz_length, starts, &(wf_map_options){INTS("", 9)}), "int32[4]", 9,
                  0, 8, 1);
    assert_tensor(wf_map_fn(fibonacci_of_element, INTS("3", 10, 0, 7), NULL), "int32[3]", 55, 0,
                  13);
    assert_empty(wf_map_fn(collatz_length, INTS("0", 0), NULL), "int32[0]");
}

TEST(an_element_that_has_stopped_does_not_fail) {
    assert_tensor(wf_map_fn(sum_of_shares, INTS("3", 0, 4, 1), NULL), "int32[3]", 0, 25, 12);
}

TEST(a_scatter_updates_a_carried_value_and_not_its_start) {
    wf_tensor *start = FLOATS("3", 10, 20, 30);
    assert_tensor(wf_concat(WF_LIST(count_steps(INTS("", 7), start, 3), start), 0), "float32[6]",
                  12, 23, 32, 10, 20, 30);
    assert_fails(count_steps(INTS("", 5), FLOATS("3", 0), 4), "which is not in [0, 3)");
}

TEST(a_loop_needs_a_bool_condition_and_a_result_for_each_variable) {
    assert_fails(wf_item(wf_while_loop(NULL, swap_step, WF_LIST(INTS("", 0)), NULL), 0),
                 "the condition is NULL");
    assert_fails(wf_item(wf_while_loop(always, NULL, WF_LIST(INTS("", 0)), NULL), 0),
                 "the body is NULL");
    assert_fails(wf_item(wf_while_loop(first_variable, swap_step, WF_LIST(INTS("", 0)), NULL), 0),
                 "the condition must be a bool scalar, not int32[]");
    wf_tensor *x = INTS("", 0);
    assert_fails(wf_item(wf_while_loop(always, fibonacci_step, WF_LIST(x, x, x), NULL), 2),
                 "the number of the body's results is 2, but the loop carries 3");
}

// Long loops --------------------------------------------------------------------------------------

static void *count_bytes(void *total, size_t bytes) {
    __atomic_fetch_add((size_t *)total, bytes, __ATOMIC_RELAXED);
    return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void free_block(UNUSED void *total, void *block, UNUSED size_t bytes) {
    free(block);
}

// All that a program allocates, given its number of steps as its one input.
static size_t bytes_allocated(const wf_program *program, int32_t steps) {
    size_t total = 0;
    wf_allocator allocator = {count_bytes, free_block, &total};
    wf_array input = wf_array_wrap(WF_INT32, (wf_shape){0}, &steps);
    wf_array output = {0};
    wf_run_options options = {.threads = 1, .allocator = &allocator};
    assert_int_equal(wf_run(program, &input, 1, &output, 1, &options, NULL), WF_OK);
    wf_array_release(&output);
    return total;
}

static wf_tensor *sorted_negative(wf_tensor *x, UNUSED void *context) {
    return wf_sort(wf_negative(x), -1, NULL);
}

static wf_tensor *scaled_by_a_count(wf_tensor *x, UNUSED void *context) {
    wf_tensor *below = wf_boolean_mask(x, wf_less(x, SCALAR(2)), 0);
    return wf_multiply(x, wf_reduce_max(wf_square(below), WF_ALL_AXES, NULL));
}

TEST(a_long_loop_allocates_no_more_than_a_short_one) {
    wf_map_body *const steps[] = {reversed_plus_one, sorted_negative, scaled_by_a_count};
    for (size_t i = 0; i < 2 * sizeof(steps) / sizeof(steps[0]); i++) {
        restart_graph();
        wf_tensor *start = wf_ones(graph, WF_FLOAT32, WF_SIZES(2000));
        wf_output("y", repeated(steps[i / 2], wf_input(graph, "steps", WF_INT32, ""), start, NULL));
        const wf_program *program = compiled(&(wf_compile_options){.unoptimized = i % 2 == 1});
        assert_int_equal(bytes_allocated(program, 500), bytes_allocated(program, 3));
    }
}

TEST(a_scatter_in_a_loop_needs_no_second_copy) {
    const int64_t bins = 1000000;
    wf_tensor *start = wf_zeros(graph, WF_FLOAT32, WF_SIZES(bins));
    wf_tensor *counts = count_steps(wf_input(graph, "steps", WF_INT32, ""), start, bins);
    wf_output("most", wf_reduce_max(counts, WF_ALL_AXES, NULL));
    assert_in_range(bytes_allocated(compiled(NULL), 100), 1, bins * sizeof(float) * 3 / 2);
}

static void *cancel_soon(void *flag) {
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELAXED);
    return NULL;
}

static wf_tensor *is_nowhere_negative(wf_list variables, UNUSED void *context) {
    return wf_reduce_all(wf_greater_equal(wf_item(variables, 0), SCALAR(0)), WF_ALL_AXES, NULL);
}

static wf_list take_root(wf_list variables, UNUSED void *context) {
    return WF_LIST(wf_sqrt(wf_item(variables, 0)));
}

static wf_tensor *roots_for_ever(wf_tensor *x, UNUSED void *context) {
    return wf_item(wf_while_loop(is_nowhere_negative, take_root, WF_LIST(x), NULL), 0);
}

static void assert_is_cancelled(wf_tensor *endless, wf_shape shape) {
    wf_output("y", endless);
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        const wf_program *program = compiled(&(wf_compile_options){.unoptimized = unoptimized});
        wf_array input = sample_floats(shape);
        wf_array output = {0};
        int flag = 0;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, cancel_soon, &flag), 0);
        wf_status status =
            wf_run(program, &input, 1, &output, 1, &(wf_run_options){.cancel = &flag}, NULL);
        pthread_join(thread, NULL);
        assert_int_equal(status, WF_CANCELLED);
    }
    restart_graph();
}

TEST(the_cancel_flag_stops_an_endless_loop) {
    assert_is_cancelled(roots_for_ever(float_input("x", ""), NULL), (wf_shape){0});
    assert_is_cancelled(roots_for_ever(float_input("x", "n"), NULL), WF_SHAPE(300000));
    assert_is_cancelled(wf_map_fn(roots_for_ever, float_input("x", "n"), NULL), WF_SHAPE(300000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(a_loop_runs_while_its_condition_holds),
        WITH_ANY_CODE(an_iteration_sees_only_the_values_from_before_it),
        WITH_ANY_CODE(maximum_iterations_ends_a_loop),
        WITH_ANY_CODE(the_declared_axes_may_change_their_sizes),
        WITH_ANY_CODE(a_carried_value_keeps_its_dtype_and_its_shape),
        WITH_ANY_CODE(in_a_map_each_element_stops_on_its_own),
        WITH_ANY_CODE(an_element_that_has_stopped_does_not_fail),
        WITH_ANY_CODE(a_scatter_updates_a_carried_value_and_not_its_start),
        WITH_FIXED_SIZES(a_loop_needs_a_bool_condition_and_a_result_for_each_variable),
        PROGRAM_TEST(a_long_loop_allocates_no_more_than_a_short_one),
        PROGRAM_TEST(a_scatter_in_a_loop_needs_no_second_copy),
        PROGRAM_TEST(the_cancel_flag_stops_an_endless_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
