// What loops give and how they fail, once their counters and sizes have been rewritten.
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static wf_tensor *number(int64_t value) {
    return wf_scalar_int(graph, value);
}

static void assert_no(const char *part, wf_tensor *tensor, const char *stage) {
    wf_output("y", tensor);
    const char *text = dumped(stage, NULL);
    if (strstr(text, part) != NULL) {
        fail_msg("%s is still in:\n%s", part, text);
    }
}

// Sizes in maps ---------------------------------------------------------------------------------

static wf_tensor *row_at(wf_tensor *index, void *x) {
    wf_sizes begin = {1, {WF_SIZE(index)}};
    return wf_strided_slice(x, begin, begin, WF_SIZES(1),
                            &(wf_strided_slice_options){.shrink_axis_mask = 1});
}

static wf_tensor *window_at(wf_tensor *index, void *x) {
    return wf_slice(x, (wf_sizes){2, {WF_SIZE(index), WF_SIZE(index)}}, WF_SIZES(1, 2));
}

static wf_tensor *if_positive(wf_tensor *element, __attribute__((unused)) void *context) {
    return wf_assert(wf_greater(element, number(0)), "{} is not positive", element);
}

static wf_tensor *mapped(wf_map_body *body, wf_tensor *elems, wf_tensor *x) {
    return wf_map_fn(body, elems, &(wf_map_options){.context = x});
}

TEST(each_element_takes_its_own_row) {
    assert_tensor(mapped(row_at, INTS("3", 2, -3, 1), FLOATS("3, 2", 0)), "float32[3, 2]", 4, 5, 0,
                  1, 2, 3);
    assert_tensor(mapped(window_at, INTS("2", 1, 0), FLOATS("2, 3", 0)), "float32[2, 1, 2]", 4, 5,
                  0, 1);
    assert_tensor(mapped(if_positive, INTS("2", 3, 4), NULL), "int32[2]", 3, 4);
}

TEST(a_failure_keeps_its_cause_and_its_values) {
    assert_fails(mapped(row_at, INTS("3", 2, -4, 1), FLOATS("3, 2", 0)),
                 "index -4 is out of range for an axis of size 3, in float32[3, 2]");
    assert_fails(mapped(window_at, INTS("2", 0, 2), FLOATS("4, 3", 0)),
                 "a slice of size 2 from 2 leaves axis 1 of float32[4, 3]");
    assert_fails(mapped(if_positive, INTS("2", 3, 0), NULL),
                 "assertion failed: {} is not positive");
}

TEST(maps_that_index_and_assert_are_batched) {
    wf_tensor *indices = mapped(if_positive, wf_input(graph, "i", WF_INT32, "m"), NULL);
    wf_tensor *x = float_input("x", "n, 8");
    wf_tensor *rows = wf_expand_dims(mapped(row_at, indices, x), 1);
    assert_no("loop(", wf_concat(WF_LIST(rows, mapped(window_at, indices, x)), 2), "lift_maps");
}

static wf_tensor *rows_from(int64_t start, wf_tensor *x) {
    return mapped(row_at, wf_range(number(start), wf_dim(x, 0), number(1)), x);
}

TEST(a_map_over_a_range_takes_those_rows) {
    assert_tensor(rows_from(1, FLOATS("3, 2", 0)), "float32[2, 2]", 2, 3, 4, 5);
    assert_tensor(rows_from(-1, FLOATS("2, 2", 0)), "float32[3, 2]", 2, 3, 0, 1, 2, 3);
}

TEST(a_map_over_a_range_needs_no_gather) {
    wf_tensor *fixed = rows_from(1, float_input("x", "5, 8"));
    wf_tensor *symbolic = rows_from(0, float_input("z", "n, 8"));
    assert_no("gather(", wf_concat(WF_LIST(fixed, symbolic), 0), "lift_maps");
}

TEST(a_map_that_indexes_and_asserts_is_one_kernel) {
    wf_tensor *indices = mapped(if_positive, wf_input(graph, "i", WF_INT32, "m"), NULL);
    wf_output("y", wf_exp(mapped(row_at, indices, float_input("x", "n, 8"))));
    assert_int_equal(count_occurrences(dumped("kernels", NULL), " rows\n"), 1);
}

// Counters --------------------------------------------------------------------------------------

typedef struct counting {
    wf_tensor *(*test)(wf_tensor *, wf_tensor *);
    wf_tensor *bound;
    int64_t step;
    wf_tensor *x; // for fill_row()
} counting;

static wf_tensor *test_counter(wf_list values, void *context) {
    const counting *how = context;
    return how->test(values.items[0], how->bound);
}

static wf_list add_counter(wf_list values, void *context) {
    const counting *how = context;
    return WF_LIST(wf_add(values.items[0], number(how->step)),
                   wf_add(values.items[1], values.items[0]));
}

// The counter's last value, and the sum of those before.
static wf_tensor *count_from(wf_tensor *start, counting how) {
    return wf_stack(wf_while_loop(test_counter, add_counter, WF_LIST(start, wf_zeros_like(start)),
                                  &(wf_while_options){.context = &how}),
                    0);
}

TEST(a_counter_takes_each_of_its_values) {
    assert_tensor(count_from(INTS("", 3), (counting){wf_less, INTS("", 6), 1}), "int32[2]", 6, 12);
    assert_tensor(count_from(INTS("", 7), (counting){wf_less, INTS("", 6), 1}), "int32[2]", 7, 0);
    assert_tensor(count_from(INTS("", 7), (counting){wf_greater_equal, number(-2), -3}), "int32[2]",
                  -5, 10);
}

TEST(a_counter_wraps_as_it_would_step_by_step) {
    assert_tensor(count_from(INPUT(WF_INT8, "", -128), (counting){wf_less, number(127), 1}),
                  "int8[2]", 127, 1);
    // 0, 100, -56, 44, -112, -12, 88, -68, 32, -124, -24, 76, -80, 20
    assert_tensor(count_from(INPUT(WF_INT8, "", 0), (counting){wf_less, number(110), 100}),
                  "int8[2]", 120, -116);
}

static wf_list fill_row(wf_list values, void *context) {
    const counting *how = context;
    wf_tensor *i = values.items[0];
    wf_tensor *row = wf_add(row_at(i, how->x), wf_gather(how->x, i, 0, NULL));
    return WF_LIST(wf_add(i, number(how->step)),
                   wf_tensor_scatter_nd_update(values.items[1], wf_reshape(i, WF_SIZES(1, 1)),
                                               wf_expand_dims(row, 0), NULL));
}

// Replaces each row of y that the counter names by twice that row of x.
static wf_tensor *doubled(wf_tensor *x, wf_tensor *y, int64_t start, wf_tensor *bound) {
    counting how = {wf_less, wf_to_int32(bound), 1, x};
    return wf_item(wf_while_loop(test_counter, fill_row, WF_LIST(wf_to_int32(number(start)), y),
                                 &(wf_while_options){.context = &how}),
                   1);
}

TEST(a_loop_fills_the_rows_that_it_reaches) {
    wf_tensor *x = FLOATS("3, 2", 1);
    wf_tensor *last = wf_subtract(wf_dim(x, 0), number(1));
    assert_tensor(doubled(x, x, 0, wf_dim(x, 0)), "float32[3, 2]", 2, 4, 6, 8, 10, 12);
    assert_tensor(doubled(x, x, 0, last), "float32[3, 2]", 2, 4, 6, 8, 5, 6);
    assert_tensor(doubled(x, x, 1, wf_dim(x, 0)), "float32[3, 2]", 1, 2, 6, 8, 10, 12);
    assert_fails(doubled(x, FLOATS("2, 2", 0), 0, wf_dim(x, 0)), "is 2, which is not in [0, 2)");
}

TEST(a_while_loop_over_rows_is_batched) {
    wf_tensor *x = float_input("x", "n, 8");
    assert_no("loop(", doubled(x, x, 0, wf_dim(x, 0)), "lift_maps");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(each_element_takes_its_own_row),
        WITH_ANY_SIZES(a_failure_keeps_its_cause_and_its_values),
        PROGRAM_TEST(maps_that_index_and_assert_are_batched),
        WITH_ANY_SIZES(a_map_over_a_range_takes_those_rows),
        PROGRAM_TEST(a_map_over_a_range_needs_no_gather),
        PROGRAM_TEST(a_map_that_indexes_and_asserts_is_one_kernel),
        WITH_FIXED_SIZES(a_counter_takes_each_of_its_values),
        WITH_FIXED_SIZES(a_counter_wraps_as_it_would_step_by_step),
        WITH_ANY_SIZES(a_loop_fills_the_rows_that_it_reaches),
        PROGRAM_TEST(a_while_loop_over_rows_is_batched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
