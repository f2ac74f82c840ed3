// What holds for every pass.
#include <pthread.h>
#include <string.h>

#include "tests/support/graph_text.h"

enum {
    CHAIN_STEPS = 5000,
    SMALL_STACK_BYTES = 256 << 10
};

TEST(optimizations_run_only_when_asked_for) {
    const ir_graph *graph = parse_body("%x: float32[n] = input(\"x\") %y = exp(%x)");
    pass_options options = {graph->context};
    size_t skipped = 0;
    for (size_t i = 0; pass_at(i) != NULL; i++) {
        if (pass_at(i)->is_optimization) {
            assert_ptr_equal(pass_run(pass_at(i), graph, &options), graph);
            skipped++;
        }
    }
    assert_true(skipped > 0);
}

static void *run_graph_passes(void *argument) {
    const ir_graph *graph = argument;
    pass_options options = {new_test_context(), .optimize = true};
    const pass *last = NULL;
    for (size_t i = 0; last == NULL || strcmp(last->name, "eliminate_transposes") != 0; i++) {
        last = pass_at(i);
        graph = pass_run(last, graph, &options);
    }
    return (void *)graph;
}

// Each step uses the last one twice, so following every path would never end.
TEST(a_long_chain_of_reused_values_fits_a_small_stack) {
    ir_text body = {new_test_context()};
    ir_write(&body, "%%0: float32[n, n] = input(\"x\")\n");
    for (int i = 0; i < CHAIN_STEPS; i++) {
        ir_write(&body, "%%t%d = transpose(%%%d, [1, 0]) %%%d = add(%%t%d, %%t%d)\n", i, i, i + 1,
                 i, i);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(
        pthread_create(&thread, &attributes, run_graph_passes, parse_body(ir_text_string(&body))),
        0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    assert_int_equal(((const ir_graph *)result)->nodes.count, 1 + CHAIN_STEPS);
}

#define ONES "1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, "

TEST(no_pass_adds_an_axis_to_a_value_that_has_the_most) {
    static const char *const cases[][2] = {
        {"expand_calls",
         "%k: uint32[8192] = input(\"k\") %keys: uint32[" ONES "8192] = reshape(%k)\n"
         "%q: uint32[2] = input(\"q\") %sought: uint32[" ONES "2] = reshape(%q)\n"
         "%c = call(%keys, %sought, count_below) %y: int64[2] = reshape(%c)"},
        {"split_complex", "%k: complex64[" ONES "1] = constant([(1, 2)])\n"
                          "%r = real(%k) %y: float32[] = reshape(%r)"},
        {"split_reductions", "%i: int32[n] = input(\"i\") %ids: int32[" ONES "n] = reshape(%i)\n"
                             "%t: int32[40] = input(\"t\") %old: int32[" ONES "40] = reshape(%t)\n"
                             "%s = scatter(%old, %ids, %ids, sum, axis=15)\n"
                             "%y: int32[40] = reshape(%s)"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_contains(after_pass(cases[i][0], cases[i][1], NULL), "output");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimizations_run_only_when_asked_for),
        cmocka_unit_test(a_long_chain_of_reused_values_fits_a_small_stack),
        cmocka_unit_test(no_pass_adds_an_axis_to_a_value_that_has_the_most),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
