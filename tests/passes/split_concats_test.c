// Concats whose users work on the pieces, and those that stay.
#include "tests/support/bodies.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define PIECES "%a: float32[n, 64] = input(\"a\") %b: float32[n, 64] = input(\"b\")\n"
#define JOINED_PIECES PIECES "%c = concat(%a, %b, axis=1)\n"

TEST(a_slice_finds_its_piece_behind_elementwise_ops) {
    assert_pass("split_concats",
                JOINED_PIECES "%e = exp(%c) %y: float32[n, 64] = slice(%e, starts=[0, 64])",
                PIECES "%y = exp(%b)");
}

TEST(a_reduction_combines_those_of_the_pieces) {
    assert_pass("split_concats", JOINED_PIECES "%y = reduce(%c, maximum, axis=1)",
                PIECES "%l = reduce(%a, maximum, axis=1) %r = reduce(%b, maximum, axis=1)\n"
                       "%y = maximum(%l, %r)");
}

TEST(an_output_is_joined_last) {
    assert_pass("split_concats", JOINED_PIECES "%y = exp(%c)",
                PIECES "%l = exp(%a) %r = exp(%b) %y = concat(%l, %r, axis=1)");
}

TEST(a_concat_stays_if_as_much_would_be_stored_later) {
    assert_pass_keeps("split_concats", JOINED_PIECES "%e = exp(%c) %y = scan(%e, sum, axis=1)");
}

TEST(a_small_concat_is_not_worth_more_code) {
    assert_pass_keeps("split_concats", "%a: float32[4] = input(\"a\")\n"
                                       "%c = concat(%a, %a, axis=0) %y = exp(%c)");
}

TEST(a_concat_stays_if_each_cell_would_repeat_much_other_code) {
    wf_tensor *x = float_input("x", "100000");
    wf_tensor *other = x;
    for (int i = 0; i < 20; i++) {
        other = wf_sin(other);
    }
    wf_tensor *pieces[32];
    for (size_t i = 0; i < IR_COUNT(pieces); i++) {
        pieces[i] = wf_index(x, ":3125");
    }
    wf_output("y", wf_add(wf_concat(wf_list_of(IR_COUNT(pieces), pieces), 0), other));
    assert_int_equal(count_occurrences(dumped("split_concats", NULL), "= add("), 1);
}

TEST(a_check_keeps_its_positions) {
    assert_pass_keeps("split_concats",
                      "%a: int32[n, 64] = input(\"a\") %ok: bool[n, 128] = input(\"ok\")\n"
                      "%c = concat(%a, %a, axis=1) %y = check(%ok, %c, \"{} {}\")");
}

static wf_tensor *spread(wf_tensor *x, UNUSED void *context) {
    wf_tensor *p = wf_pad(x, WF_SIZES(1, 1, 1, 1), NULL);
    wf_tensor *down = wf_subtract(wf_index(p, ":-2, 1:-1"), wf_index(p, "2:, 1:-1"));
    wf_tensor *across = wf_subtract(wf_index(p, "1:-1, :-2"), wf_index(p, "1:-1, 2:"));
    return wf_add(wf_multiply(down, across), wf_sin(x));
}

static wf_tensor *spread_twice(wf_tensor *x, UNUSED void *context) {
    return spread(spread(x, NULL), NULL);
}

static wf_tensor *spread_in_a_loop(wf_tensor *x, UNUSED void *context) {
    return repeated(spread, wf_scalar_int(graph, 3), x, NULL);
}

static wf_tensor *subtract_diagonal_neighbour(wf_tensor *x, UNUSED void *context) {
    wf_tensor *rolled = wf_concat(WF_LIST(wf_index(x, "2:"), wf_index(x, ":2")), 0);
    rolled = wf_concat(WF_LIST(wf_index(rolled, ":, -1:"), wf_index(rolled, ":, :-1")), 1);
    return wf_subtract(x, rolled);
}

static wf_tensor *stack_and_unstack(wf_tensor *x, UNUSED void *context) {
    wf_tensor *both = wf_exp(wf_stack(WF_LIST(x, wf_negative(x)), -1));
    return wf_divide(wf_index(both, "..., 0"), plus(wf_index(both, "..., 1"), 1));
}

static wf_tensor *least_of_a_stack(wf_tensor *x, UNUSED void *context) {
    wf_tensor *all = wf_stack(WF_LIST(x, wf_index(x, "::-1"), wf_index(x, ":, ::-1")), 0);
    return wf_reduce_min(all, WF_AXES(0), NULL);
}

static wf_map_body *const programs[] = {
    spread,
    subtract_diagonal_neighbour,
    stack_and_unstack,
    least_of_a_stack,
    spread_twice,
    spread_in_a_loop,
};

TEST(stencils_and_stacks_store_nothing_but_their_results) {
    for (size_t i = 0; programs[i] != spread_twice; i++) {
        restart_graph();
        wf_output("y", programs[i](float_input("x", "300, 200"), NULL));
        if (SCRATCH_BYTES(compiled(NULL), WF_SHAPE(300, 200)) > 0) {
            fail_msg("program %zu stores a value:\n%s", i, dumped("kernels", NULL));
        }
    }
}

TEST(cells_have_the_values_of_the_whole) {
    static const struct {
        const char *text;
        int64_t rows, columns;
    } shapes[] = {{"3, 5", 3, 5}, {"301, 203", 301, 203}, {"n, 203", 2, 203}};
    for (size_t i = 0; i < IR_COUNT(programs) * IR_COUNT(shapes); i++) {
        size_t size = i % IR_COUNT(shapes);
        restart_graph();
        wf_output("y", programs[i / IR_COUNT(shapes)](float_input("x", shapes[size].text), NULL));
        wf_array x = sample_floats(WF_SHAPE(shapes[size].rows, shapes[size].columns));
        wf_array whole = run_on(compiled(&(wf_compile_options){.unoptimized = true}), x, NULL);
        const wf_program *program = compiled(NULL);
        for (int threads = 1; threads <= 3; threads += 2) {
            wf_array split = run_on(program, x, &(wf_run_options){.threads = threads});
            assert_memory_equal(split.data, whole.data,
                                (size_t)(shapes[size].rows * shapes[size].columns) * sizeof(float));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_finds_its_piece_behind_elementwise_ops),
        cmocka_unit_test(a_reduction_combines_those_of_the_pieces),
        cmocka_unit_test(an_output_is_joined_last),
        cmocka_unit_test(a_concat_stays_if_as_much_would_be_stored_later),
        cmocka_unit_test(a_small_concat_is_not_worth_more_code),
        PROGRAM_TEST(a_concat_stays_if_each_cell_would_repeat_much_other_code),
        cmocka_unit_test(a_check_keeps_its_positions),
        PROGRAM_TEST(stencils_and_stacks_store_nothing_but_their_results),
        PROGRAM_TEST(cells_have_the_values_of_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
