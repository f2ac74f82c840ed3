// The `weft` command on graphs with variables.
#include <stdlib.h>
#include <weft/npy.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/stores.h"

#define STEP "run g.weft --input=x=x.npy "

static void write_files(void) {
    write_text("g.weft", dumped("graph", NULL));
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){10, 20});
    assert_int_equal(wf_npy_save("x.npy", &x, NULL), WF_OK);
}

// y = w * x. The update "learn" adds x to w, and "count" adds 1 to steps.
static void write_training_graph(void) {
    wf_tensor *x = float_input("x", "2");
    wf_tensor *w = float_variable("w", "[1, 2]");
    wf_tensor *steps = wf_variable("steps", ints_of("0"), NULL);
    wf_output("y", wf_multiply(w, x));
    wf_begin_update(graph, "learn");
    wf_assign_add(w, x);
    wf_begin_update(graph, "count");
    wf_assign_add(steps, SCALAR(1));
    write_files();
}

static void assert_saved(const char *w, const char *steps) {
    assert_int_equal(wf_store_restore(store, "v", NULL), WF_OK);
    assert_stored("w", w);
    assert_stored("steps", steps);
}

TEST(run_starts_from_initial_values_or_a_file_and_makes_the_chosen_updates) {
    write_training_graph();
    assert_contains(succeed(STEP "--save-variables=v"), "[10.0, 40.0]");
    assert_saved("float32[2] [11.0, 22.0]", "int32[] 1");
    assert_contains(succeed(STEP "--variables=v --save-variables=v --update=count"),
                    "[110.0, 440.0]");
    assert_saved("float32[2] [11.0, 22.0]", "int32[] 2");
    succeed(STEP "--variables=v --save-variables=v --output=y --update=count --update=learn");
    assert_saved("float32[2] [21.0, 42.0]", "int32[] 3");
    succeed(STEP "--variables=v --save-variables=v --output=y --no-updates");
    assert_saved("float32[2] [21.0, 42.0]", "int32[] 3");
}

TEST(an_initial_value_may_come_from_an_input) {
    wf_output("y", wf_variable("w", wf_negative(float_input("x", "2")), NULL));
    write_files();
    assert_contains(succeed(STEP), "[-10.0, -20.0]");
    assert_weft_fails("run g.weft", 1, "no --input gives \"x\"");
}

TEST(bench_times_a_training_step) {
    write_training_graph();
    assert_contains(succeed("bench g.weft --input=x=x.npy --json"), "{\"median_us\": ");
}

TEST(dump_and_compile_freeze_what_the_file_holds) {
    write_training_graph();
    wf_array w = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), (float[]){3, 5});
    assert_int_equal(wf_store_set(store, "w", &w, NULL), WF_OK);
    assert_int_equal(wf_store_save(store, "v", NULL), WF_OK);
    assert_weft_fails(STEP "--variables=v", 1, "\"steps\": the store lacks it");
    assert_weft_fails("compile g.weft --variables=v --update=learn -o m.o", 1, "no update can be");

    succeed("compile g.weft -o m.o --initializer");
    succeed("compile g.weft -o m.o --variables=v");
    write_text("frozen.weft", succeed("dump g.weft --variables=v"));
    assert_contains(succeed("run frozen.weft --input=x=x.npy"), "[ 30.0, 100.0]");
    assert_contains(succeed("dump g.weft --initializer --stage=infer_shapes"), "select");
}

TEST(mistakes_are_named_and_save_nothing) {
    write_training_graph();
    assert_weft_fails(STEP "--variables=absent", 1, "NOT_FOUND: cannot read \"absent\"");
    assert_weft_fails(STEP "--variables=x.npy", 1, "is not a safetensors file");
    assert_weft_fails(STEP "--update=walk --save-variables=v", 1, "no update named \"walk\"");
    assert_weft_fails(STEP "--out-dir=x.npy --save-variables=v", 1, "Not a directory");
    assert_int_equal(wf_store_restore(store, "v", NULL), WF_NOT_FOUND);
    assert_weft_fails(STEP "--out-dir=. --save-variables=absent/v", 1, "cannot write \"absent/v\"");
    assert_weft_fails(STEP "--variables=", 2, "--variables needs a value");
    assert_weft_fails(STEP "--initializer", 2, "run does not take --initializer");
    assert_weft_fails(STEP "--update=learn --no-updates", 2, "--update and --no-updates");
    assert_weft_fails("bench g.weft --save-variables=v", 2, "bench does not take --save-variables");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(run_starts_from_initial_values_or_a_file_and_makes_the_chosen_updates),
        STORE_TEST(an_initial_value_may_come_from_an_input),
        STORE_TEST(bench_times_a_training_step),
        STORE_TEST(dump_and_compile_freeze_what_the_file_holds),
        STORE_TEST(mistakes_are_named_and_save_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
