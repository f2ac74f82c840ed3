// Carried values are updated in place, unless the old value is still needed.
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    LENGTH = 1000 * 1000,
    // Room for scalars and tiles, and far less than a copy of a table.
    SMALL_BYTES = 64 << 10,
};

static wf_tensor *add_at(wf_tensor *table, int position, wf_tensor *amount) {
    wf_tensor *index = wf_reshape(wf_scalar_int(graph, position), WF_SIZES(1, 1));
    return wf_tensor_scatter_nd_add(table, index, wf_reshape(amount, WF_SIZES(1)), NULL);
}

static wf_tensor *halve(wf_tensor *x, UNUSED void *context) {
    return multiple_of(x, 0.5);
}

static wf_tensor *add_first_to_second(wf_tensor *x, UNUSED void *context) {
    return add_at(x, 1, wf_index(x, "0"));
}

static wf_tensor *add_crosswise(wf_tensor *x, UNUSED void *context) {
    return add_at(add_first_to_second(x, NULL), 0, wf_index(x, "1"));
}

static wf_tensor *add_in_an_inner_loop(wf_tensor *x, void *steps) {
    return repeated(add_first_to_second, steps, x, NULL);
}

static wf_tensor *keep(UNUSED wf_graph *owner, void *x) {
    return x;
}

static wf_tensor *raise_first(UNUSED wf_graph *owner, void *x) {
    return add_at(x, 0, wf_index(x, "1"));
}

static wf_tensor *raise_second(UNUSED wf_graph *owner, void *x) {
    return add_first_to_second(x, NULL);
}

static wf_tensor *is_rising(wf_tensor *x) {
    return wf_less(wf_index(x, "0"), wf_index(x, "1"));
}

static wf_tensor *raise_if_rising(wf_tensor *x, UNUSED void *context) {
    return wf_cond(is_rising(x), raise_first, keep, x);
}

static wf_tensor *raise_unless_rising(wf_tensor *x, UNUSED void *context) {
    return wf_cond(is_rising(x), keep, raise_second, x);
}

static wf_tensor *raise_the_lesser(wf_tensor *x, UNUSED void *context) {
    return wf_cond(is_rising(x), raise_first, raise_second, x);
}

static wf_tensor *choose_again(UNUSED wf_graph *owner, void *x) {
    return raise_the_lesser(x, NULL);
}

static wf_tensor *raise_while_small(wf_tensor *x, UNUSED void *context) {
    return wf_cond(wf_less(wf_index(x, "1"), SCALAR(5)), choose_again, keep, x);
}

static wf_tensor *add_reversal(wf_tensor *x, UNUSED void *context) {
    return wf_add(multiple_of(x, 2), wf_index(x, "::-1"));
}

static wf_tensor *rotate(wf_tensor *x, UNUSED void *context) {
    return wf_concat(WF_LIST(wf_index(x, "-1:"), wf_index(x, ":-1")), 0);
}

static wf_tensor *add_old_to_new(wf_tensor *x, UNUSED void *context) {
    return wf_add(raise_the_lesser(x, NULL), x);
}

static wf_tensor *thrice(wf_map_body *step, wf_tensor *x) {
    return repeated(step, INTS("", 3), x, INTS("", 2));
}

TEST(a_carried_value_lives_in_its_output_alone) {
    static wf_map_body *const steps[] = {
        halve,           add_first_to_second, add_crosswise,    add_in_an_inner_loop,
        raise_if_rising, raise_unless_rising, raise_the_lesser, raise_while_small,
    };
    for (size_t i = 0; i < 2 * IR_COUNT(steps); i++) {
        restart_graph();
        wf_tensor *x = float_input("x", i % 2 == 0 ? "n" : "1000000");
        wf_tensor *count = wf_cast(wf_index(x, "0"), WF_INT32);
        wf_output("y", repeated(steps[i / 2], count, x, count));
        if (SCRATCH_BYTES(compiled(NULL), WF_SHAPE(LENGTH)) > SMALL_BYTES) {
            fail_msg("step %zu copies its table:\n%s", i / 2, dumped("kernels", NULL));
        }
    }
}

TEST(scatters_in_place_read_the_values_from_before_them) {
    assert_tensor(thrice(add_crosswise, FLOATS("3", 1, 2, 9)), "float32[3]", 12, 12, 9);
    assert_tensor(thrice(add_in_an_inner_loop, FLOATS("3", 1, 2, 9)), "float32[3]", 1, 8, 9);
}

TEST(only_the_taken_branch_updates_a_table) {
    assert_tensor(thrice(raise_if_rising, FLOATS("3", 1, 2, 9)), "float32[3]", 3, 2, 9);
    assert_tensor(thrice(raise_unless_rising, FLOATS("3", 3, 2, 9)), "float32[3]", 3, 5, 9);
    assert_tensor(thrice(raise_the_lesser, FLOATS("3", 1, 2, 9)), "float32[3]", 8, 5, 9);
    assert_tensor(thrice(raise_while_small, FLOATS("3", 1, 2, 9)), "float32[3]", 3, 5, 9);
}

TEST(a_value_that_is_still_needed_is_not_overwritten) {
    assert_tensor(thrice(add_reversal, FLOATS("3", 1, 2, 0)), "float32[3]", 14, 54, 13);
    assert_tensor(thrice(rotate, FLOATS("4", 1, 2, 3, 4)), "float32[4]", 2, 3, 4, 1);
    assert_tensor(thrice(add_old_to_new, FLOATS("3", 1, 2, 1)), "float32[3]", 28, 24, 8);
    wf_tensor *first = thrice(halve, FLOATS("2", 64, 128));
    assert_tensor(wf_add(thrice(halve, first), first), "float32[2]", 9, 18);
}

enum {
    // Too many for a loop to run inside one tile.
    SWAPPED_LENGTH = 50 * 1000
};

static wf_tensor *rotate_twice(wf_tensor *x, UNUSED void *context) {
    return repeated(rotate, INTS("", 2), x, NULL);
}

TEST(a_value_that_is_read_across_rows_is_swapped_with_its_next) {
    wf_tensor *x = float_input("x", "n");
    wf_output("y", repeated(add_reversal, wf_cast(wf_index(x, "0"), WF_INT32), x, NULL));
    assert_int_equal(count_occurrences(dumped("loops", NULL), "\nswap "), 1);
}

static wf_tensor *first_after(wf_map_body *step, int steps) {
    wf_tensor *x = wf_cumsum(wf_fill(WF_SIZES(SWAPPED_LENGTH), INTS("", 1)), 0, NULL);
    return wf_index(repeated(step, INTS("", steps), x, NULL), "0");
}

TEST(swapped_values_are_found_after_any_number_of_iterations) {
    assert_tensor(first_after(rotate, 0), "int32[]", 1);
    assert_tensor(first_after(rotate, 1), "int32[]", SWAPPED_LENGTH);
    assert_tensor(first_after(rotate, 2), "int32[]", SWAPPED_LENGTH - 1);
    assert_tensor(first_after(rotate_twice, 3), "int32[]", SWAPPED_LENGTH - 5);
}

// The newest of three values comes from the two before it, and the last is a second copy of one.
static wf_list pass_along(wf_list variables, UNUSED void *context) {
    wf_tensor *present = wf_item(variables, 1);
    wf_tensor *next = wf_add(rotate(present, NULL), rotate(wf_item(variables, 2), NULL));
    return WF_LIST(plus(wf_item(variables, 0), -1), next, present, present);
}

TEST(values_pass_along_several_carried_values) {
    wf_tensor *ones = wf_fill(WF_SIZES(SWAPPED_LENGTH), INTS("", 1));
    wf_list last =
        wf_while_loop(has_steps_left, pass_along, WF_LIST(INTS("", 5), ones, ones, ones), NULL);
    wf_tensor *all = wf_stack(WF_LIST(wf_item(last, 1), wf_item(last, 2), wf_item(last, 3)), 0);
    assert_tensor(wf_index(all, ":, 7"), "int32[3]", 13, 8, 8);
    assert_tensor(wf_index(wf_item(last, 1), "-1"), "int32[]", 13);
}

// The longest is too large to be held in registers while the loop runs.
TEST(a_small_carried_value_returns_to_its_home_after_the_loop) {
    static const char *const lengths[] = {"1", "5", "64", "65"};
    for (size_t i = 0; i < IR_COUNT(lengths); i++) {
        wf_tensor *halved = repeated(halve, INTS("", 3), FLOATS(lengths[i], 16), NULL);
        assert_tensor(wf_index(halved, "0"), "float32[]", 2);
        wf_tensor *kept = repeated(halve, INTS("", 0), FLOATS(lengths[i], 16), NULL);
        assert_tensor(wf_index(kept, "0"), "float32[]", 16);
    }
    assert_tensor(thrice(rotate_twice, FLOATS("5", 1)), "float32[5]", 5, 1, 2, 3, 4);
}

TEST(a_long_chain_of_scatters_is_copied_only_now_and_then) {
    const int count = 1500;
    wf_tensor *x = float_input("x", "100");
    wf_tensor *amount = float_input("amount", "");
    for (int i = 0; i < count; i++) {
        x = add_at(x, 0, amount);
    }
    wf_output("y", x);
    size_t stores = count_occurrences(dumped("kernels", NULL), " float32[100] in ");
    assert_in_range(stores, count + 2, count + (count / 100));
}

static wf_tensor *totals_in_rows(UNUSED wf_graph *owner, void *x) {
    wf_tensor *totals = wf_cumsum(x, 0, NULL);
    wf_tensor *sides = wf_abs(INTS("2", -1000, LENGTH / 1000.0));
    return wf_reshape(totals, WF_SIZES(wf_index(sides, "0"), wf_index(sides, "1")));
}

static wf_tensor *one_row(UNUSED wf_graph *owner, void *x) {
    return wf_expand_dims(x, 0);
}

// The branch hands on a copy of the totals, whose size is known only after they are written.
TEST(a_value_is_not_moved_into_memory_of_a_size_that_is_not_known_yet) {
    wf_tensor *x = wf_fill(WF_SIZES(LENGTH), INTS("", 1));
    wf_tensor *rows = wf_cond(BOOLS("", true), totals_in_rows, one_row, x);
    assert_tensor(wf_index(rows, "-1, -2:"), "int32[2]", LENGTH - 1, LENGTH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_carried_value_lives_in_its_output_alone),
        WITH_ANY_CODE(scatters_in_place_read_the_values_from_before_them),
        WITH_ANY_CODE(only_the_taken_branch_updates_a_table),
        WITH_ANY_CODE(a_value_that_is_still_needed_is_not_overwritten),
        WITH_ANY_CODE(a_value_is_not_moved_into_memory_of_a_size_that_is_not_known_yet),
        PROGRAM_TEST(a_value_that_is_read_across_rows_is_swapped_with_its_next),
        WITH_ANY_CODE(swapped_values_are_found_after_any_number_of_iterations),
        WITH_ANY_CODE(values_pass_along_several_carried_values),
        WITH_ANY_CODE(a_small_carried_value_returns_to_its_home_after_the_loop),
        PROGRAM_TEST(a_long_chain_of_scatters_is_copied_only_now_and_then),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
