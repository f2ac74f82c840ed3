// What crosses the boundary of every kind of body: values, effects and the number of an iteration.
#include <string.h>

#include "tests/support/bodies.h"
#include "tests/support/draws.h"

// Each kind of control flow, as a way to apply a function to a vector of three elements.
typedef struct function {
    wf_map_body *apply;
    void *context;
} function;

static wf_tensor *call(const function *inner, wf_tensor *x) {
    return inner->apply(x, inner->context);
}

static wf_tensor *pair_of(wf_tensor *x) {
    return wf_stack(WF_LIST(x, plus(x, 1)), 0);
}

// f(x) + f(x + 1)
static wf_tensor *by_map(wf_tensor *x, void *context) {
    const function *inner = context;
    wf_tensor *rows = wf_map_fn(inner->apply, pair_of(x), &(wf_map_options){inner->context});
    return wf_reduce_sum(rows, WF_AXES(0), NULL);
}

static wf_tensor *applied(UNUSED wf_graph *own, void *context) {
    const function *pair = context;
    return call(&pair[0], pair[1].context);
}

static wf_tensor *tripled(UNUSED wf_graph *own, void *context) {
    return multiple_of(((const function *)context)[1].context, 3);
}

// f(x) if x[0] is odd, and otherwise 3x
static wf_tensor *by_cond(wf_tensor *x, void *context) {
    wf_tensor *parity = wf_floormod(wf_to_int32(wf_real(wf_index(x, "0"))), SCALAR(2));
    function pair[] = {*(const function *)context, {.context = x}};
    return wf_cond(wf_cast(parity, WF_BOOL), applied, tripled, pair);
}

// f(f(x))
static wf_tensor *by_while(wf_tensor *x, void *context) {
    const function *inner = context;
    return repeated(inner->apply, wf_scalar_int(graph, 2), x, inner->context);
}

static wf_tensor *fold_step(wf_tensor *total, wf_tensor *row, void *inner) {
    return wf_add(call(inner, total), row);
}

// a + f(a) + x + 1, where a is f(x) + x
static wf_tensor *by_scan(wf_tensor *x, void *inner) {
    wf_tensor *rows = wf_scan(fold_step, pair_of(x), x, &(wf_scan_options){inner});
    return wf_reduce_sum(rows, WF_AXES(0), NULL);
}

enum {
    MAP,
    COND,
    WHILE,
    SCAN,
    KINDS
};
static wf_map_body *const kinds[KINDS] = {by_map, by_cond, by_while, by_scan};

// Values ------------------------------------------------------------------------------------------

static wf_tensor *twice_plus_one(wf_tensor *x, UNUSED void *context) {
    return plus(multiple_of(x, 2), 1);
}

typedef struct nest {
    int kind;
    const struct nest *inner;
} nest;

// The same in C, for a vector whose elements are all x. NULL stands for twice_plus_one().
static int expected(const nest *outer, int x) { // NOLINT(misc-no-recursion)
    if (outer == NULL) {
        return (2 * x) + 1;
    }
    int once = expected(outer->inner, x);
    switch (outer->kind) {
    case MAP:
        return once + expected(outer->inner, x + 1);
    case COND:
        return x % 2 == 1 ? once : 3 * x;
    case WHILE:
        return expected(outer->inner, once);
    default:
        return once + x + expected(outer->inner, once + x) + x + 1;
    }
}

TEST(each_kind_of_control_flow_nests_in_each) {
    wf_tensor *x = INTS("3", 5, 5, 5);
    for (int outer = 0; outer < KINDS; outer++) {
        for (int inner = 0; inner < KINDS; inner++) {
            function body = {kinds[inner], &(function){twice_plus_one}};
            int value = expected(&(nest){outer, &(nest){inner}}, 5);
            assert_tensor(kinds[outer](x, &body), "int32[3]", value, value, value);
        }
    }
}

// Nothing proves that such a size is not negative, so each node that has it has a condition.
TEST(any_size_may_come_from_data) {
    wf_tensor *rows = wf_fill(WF_SIZES(INTS("", 2), INTS("", 1)), INTS("", 5));
    for (int kind = 0; kind < KINDS; kind++) {
        wf_map_options options = {&(function){twice_plus_one}};
        int value = expected(&(nest){kind}, 5);
        assert_tensor(wf_map_fn(kinds[kind], rows, &options), "int32[2, 1]", value, value);
    }
}

static wf_tensor *squared(wf_tensor *x, UNUSED void *context) {
    return wf_square(x);
}

static wf_list add_conjugates(wf_list variables, UNUSED void *context) {
    wf_tensor *z = wf_item(variables, 1);
    return WF_LIST(plus(wf_item(variables, 0), -1), wf_concat(WF_LIST(z, wf_conj(z)), 0));
}

TEST(complex_values_cross_every_boundary) {
    wf_tensor *z = INPUT(WF_COMPLEX64, "1", 1, 2);
    function square = {squared};
    assert_tensor(by_map(z, &square), "complex64[1]", -3, 12);
    assert_tensor(by_cond(z, &square), "complex64[1]", -3, 4);
    assert_tensor(by_while(z, &square), "complex64[1]", -7, -24);
    assert_tensor(by_scan(z, &square), "complex64[1]", -32, -16);
    wf_while_options options = {.changing_axes = (wf_axes[]){{0}, WF_ALL_AXES}};
    wf_list last = wf_while_loop(has_steps_left, add_conjugates, WF_LIST(INTS("", 1), z), &options);
    assert_tensor(wf_item(last, 1), "complex64[2]", 1, 2, 1, -2);
}

// Effects -----------------------------------------------------------------------------------------

// The first element that each call was given, as decimal digits.
static int64_t digits_seen;

static wf_status note_digit(wf_call *noted, UNUSED void *context) {
    digits_seen = (digits_seen * 10) + *(const int32_t *)noted->inputs[0].data;
    return WF_OK;
}

static wf_tensor *note(wf_tensor *x, UNUSED void *context) {
    wf_callback(graph, "note", note_digit, WF_LIST(x), NULL, 0, NULL);
    return x;
}

static wf_tensor *note_two(wf_tensor *x, UNUSED void *context) {
    return note(plus(note(x, NULL), 4), NULL);
}

// Runs the graph's effects and then one that notes 9, with an output that needs none of them.
static int64_t digits_of_a_run(void) {
    digits_seen = 0;
    note(INTS("", 9), NULL);
    assert_tensor(INTS("", 0), "int32[]", 0);
    return digits_seen;
}

TEST(effects_in_branches_and_loops_keep_their_order) {
    function noting = {note};
    note(INTS("", 8), NULL);
    by_cond(INTS("1", 1), &noting);
    by_cond(INTS("1", 2), &noting);
    by_while(INTS("1", 3), &noting);
    by_scan(INTS("1", 2), &noting);
    assert_int_equal(digits_of_a_run(), 8133249);
}

TEST(one_parallel_iteration_finishes_each_element_before_the_next) {
    wf_map_fn(note_two, INTS("3", 1), &(wf_map_options){.parallel_iterations = 1});
    assert_int_equal(digits_of_a_run(), 1526379);
}

TEST(any_map_has_its_effects_between_those_around_it) {
    note(INTS("", 8), NULL);
    wf_map_fn(note, INTS("0", 0), NULL);
    wf_map_fn(note, INTS("3", 5, 5, 5), &(wf_map_options){.parallel_iterations = 10});
    assert_int_equal(digits_of_a_run(), 85559);
}

TEST(a_body_without_effects_leaves_the_graph_without_any) {
    wf_tensor *x = float_input("x", "n");
    for (int kind = 0; kind < KINDS; kind++) {
        x = kinds[kind](x, &(function){twice_plus_one});
    }
    wf_output("y", x);
    const char *text = dumped("graph", NULL);
    assert_null(strstr(text, "effects"));
    assert_null(strstr(text, "bool[] = carried"));
    assert_null(strstr(text, "uint64"));
}

// Random draws ------------------------------------------------------------------------------------

enum {
    SEED = 3
};

static wf_tensor *draw_after(wf_tensor *draws, UNUSED void *context) {
    wf_tensor *fresh = seeded_uniform(WF_SIZES(1), SEED);
    return wf_concat(WF_LIST(wf_index(draws, "1:"), fresh), 0);
}

static wf_tensor *draws_of_a_while(UNUSED wf_tensor *element, UNUSED void *context) {
    return repeated(draw_after, wf_scalar_int(graph, 4), wf_zeros(graph, WF_FLOAT32, WF_SIZES(4)),
                    NULL);
}

static wf_tensor *draw_step(UNUSED wf_tensor *last, wf_tensor *element, void *context) {
    return draws_of_a_while(element, context);
}

static wf_tensor *count_distinct(wf_tensor *x) {
    return wf_size_of(wf_unique(wf_reshape(x, WF_SIZES(-1)), NULL).values);
}

TEST(each_iteration_of_every_enclosing_loop_draws_afresh) {
    wf_tensor *rows = wf_zeros(graph, WF_FLOAT32, WF_SIZES(INTS("", 5), 4));
    assert_tensor(count_distinct(wf_map_fn(draws_of_a_while, rows, NULL)), "int64[]", 20);
    assert_tensor(count_distinct(wf_scan(draw_step, rows, wf_index(rows, "0"), NULL)), "int64[]",
                  20);
}

static wf_tensor *wins_a_toss(UNUSED wf_list variables, UNUSED void *context) {
    return wf_less(seeded_uniform(WF_NO_SIZES, SEED), SCALAR(0.5));
}

static wf_list count_up(wf_list variables, UNUSED void *context) {
    return WF_LIST(plus(wf_item(variables, 0), 1));
}

static wf_tensor *tosses_won(wf_tensor *zero, UNUSED void *context) {
    wf_while_options options = {.maximum_iterations = wf_scalar_int(graph, 2)};
    return wf_item(wf_while_loop(wins_a_toss, count_up, WF_LIST(zero), &options), 0);
}

TEST(each_test_of_a_condition_draws_afresh) {
    wf_array won =
        first_draw(wf_map_fn(tosses_won, wf_zeros(graph, WF_FLOAT32, WF_SIZES(1000)), NULL));
    int64_t counts[2] = {0};
    for (int64_t i = 0; i < wf_array_count(&won); i++) {
        counts[0] += element_of(won, i) == 1;
        counts[1] += element_of(won, i) == 2;
    }
    assert_even_counts(counts, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(each_kind_of_control_flow_nests_in_each),
        WITH_ANY_CODE(any_size_may_come_from_data),
        WITH_ANY_CODE(complex_values_cross_every_boundary),
        WITH_ANY_CODE(effects_in_branches_and_loops_keep_their_order),
        WITH_ANY_CODE(one_parallel_iteration_finishes_each_element_before_the_next),
        WITH_ANY_CODE(any_map_has_its_effects_between_those_around_it),
        PROGRAM_TEST(a_body_without_effects_leaves_the_graph_without_any),
        WITH_ANY_CODE(each_iteration_of_every_enclosing_loop_draws_afresh),
        PROGRAM_TEST(each_test_of_a_condition_draws_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
