// Sizes that add up many symbols, which the entry takes one from another.
#include <stdio.h>
#include <string.h>

#include "tests/support/stores.h"

enum {
    // Enough for several parts of the entry.
    PIECES = 150,
    LONGEST = 4,
};

static wf_tensor *join(wf_graph *owner, void *pieces) {
    (void)owner;
    return wf_concat(*(wf_list *)pieces, 0);
}

static wf_tensor *join_negated(wf_graph *owner, void *pieces) {
    return wf_negative(join(owner, pieces));
}

static void assert_counts(wf_array *output, int64_t count, int step) {
    assert_int_equal(wf_array_count(output), count);
    for (int i = 0; i < count; i++) {
        assert_int_equal(((const int32_t *)output->data)[i], i * step);
    }
    wf_array_release(output);
}

TEST(each_piece_of_a_long_concat_lands_after_the_one_before) {
    wf_tensor *items[PIECES];
    wf_array inputs[PIECES + 1];
    int32_t values[PIECES * LONGEST];
    int count = 0;
    for (int i = 0; i < PIECES; i++) {
        char name[16];
        snprintf(name, sizeof(name), "x%d", i);
        items[i] = wf_input(graph, name, WF_INT32, "?");
        inputs[i] = wf_array_wrap(WF_INT32, WF_SHAPE((i * 7) % (LONGEST + 1)), &values[count]);
        for (int j = 0; j < inputs[i].shape.sizes[0]; j++, count++) {
            values[count] = count;
        }
    }
    wf_list pieces = wf_list_of(PIECES, items);
    wf_tensor *choice = wf_input(graph, "choice", WF_BOOL, "");
    wf_output("y", wf_cond(choice, join, join_negated, &pieces));
    wf_output("z", wf_concat(pieces, 0));
    const wf_program *program = compiled(&(wf_compile_options){.unoptimized = true});
    for (int is_true = 0; is_true < 2; is_true++) {
        wf_array outputs[2] = {0};
        inputs[PIECES] = wf_array_wrap(WF_BOOL, WF_SCALAR_SHAPE, &(bool){is_true});
        assert_int_equal(wf_run(program, inputs, PIECES + 1, outputs, 2, NULL, NULL), WF_OK);
        assert_counts(&outputs[0], count, is_true ? 1 : -1);
        assert_counts(&outputs[1], count, 1);
    }
}

TEST(a_long_size_that_overflows_in_an_update_leaves_every_variable_alone) {
    const char *text =
        "weft 1 graph {\n"
        "%k: int64[] = input(\"k\") %defined = define_size(%k, symbol=$0)\n"
        "%j: int64[] = input(\"j\") %also = define_size(%j, symbol=$1)\n"
        "%long: int64[1] = sizes([($0 + $1 + 1)*($0 + $1 + 2)*($0 + $1 + 3)*($0 + $1 + 4)])\n"
        "%zero: int64[1] = constant(0) %two: int64[2] = constant(0)\n"
        "%three: int64[3] = constant(0)\n"
        "%u = variable(%two, \"u\") %v = variable(%zero, \"v\") %w = variable(%three, \"w\")\n"
        "last %u = assigned(%u, add(%u, 1), \"step\")\n"
        "last %v = assigned(%v, add(%v, %long), \"step\")\n"
        "last %w = assigned(%w, add(%w, 1), \"step\")\n"
        "}";
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    const wf_program *program = initialized(NULL);
    int64_t size = 0;
    wf_array input = wf_array_wrap(WF_INT64, WF_SCALAR_SHAPE, &size);
    wf_array inputs[] = {input, input};
    run_on_store(program, inputs, NULL);
    size = INT32_MAX;
    assert_string_equal(failure_on_store(program, inputs, NULL, (wf_run_options){0}),
                        "RESOURCE_EXHAUSTED: a size overflows 64 bits");
    assert_stored("u", "int64[2] [1, 1]");
    assert_stored("v", "int64[1] [24]");
    assert_stored("w", "int64[3] [1, 1, 1]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(each_piece_of_a_long_concat_lands_after_the_one_before),
        STORE_TEST(a_long_size_that_overflows_in_an_update_leaves_every_variable_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
