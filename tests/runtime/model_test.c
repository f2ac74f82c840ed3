// What wf_model_run() refuses before any compiled code runs.
#include "runtime/cpu.h"
#include "tests/support/fake_model.h"
#include "tests/support/test.h"

typedef struct call {
    wf_model model;
    int32_t memory[32];
    wf_array inputs[2];
    wf_array outputs[2];
    wf_run_options options;
} call;

// A call that would succeed, with x in the first six elements of `memory`.
static call *valid_call(void) {
    static call made;
    made = (call){.model = halves_model};
    made.inputs[0] = wf_array_wrap(WF_INT32, WF_SHAPE(3, 2), made.memory);
    return &made;
}

static void assert_refused(call *bad, wf_status code, const char *cause) {
    wf_error error;
    assert_int_equal(
        wf_model_run(&bad->model, bad->inputs, 2, bad->outputs, 2, &bad->options, &error), code);
    assert_int_equal(error.code, code);
    assert_contains(error.message, cause);
}

TEST(a_model_describes_its_ports) {
    assert_int_equal(wf_model_input_count(&halves_model), 2);
    assert_int_equal(wf_model_output_count(&halves_model), 2);
    wf_port x = wf_model_input(&halves_model, 0);
    assert_string_equal(x.name, "x");
    assert_string_equal(x.type, "int32[rows, 2]");
    assert_int_equal(x.dtype, WF_INT32);
    assert_int_equal(x.shape.rank, 2);
    assert_true(x.needed && x.shape.sizes[0] == WF_UNKNOWN_SIZE && x.shape.sizes[1] == 2);
    assert_false(wf_model_input(&halves_model, 1).needed);
    assert_string_equal(wf_model_output(&halves_model, 1).name, "sum");
    assert_null(wf_model_input(&halves_model, 2).name);
    assert_null(wf_model_output(NULL, 0).name);
}

TEST(a_model_for_another_runtime_or_processor_is_refused) {
    call *bad = valid_call();
    bad->model.abi_version++;
    assert_refused(bad, WF_FAILED_PRECONDITION, "compile it again");
    assert_int_equal(wf_model_input_count(&bad->model), 0);
    bad = valid_call();
    bad->model.cpu_level = rt_host_cpu_level() + 1;
    assert_refused(bad, WF_FAILED_PRECONDITION, "needs an x86-64-v");
}

TEST(wrong_counts_and_null_lists_are_refused) {
    call *good = valid_call();
    const wf_model *model = &good->model;
    wf_error error;
    wf_model_run(NULL, good->inputs, 2, good->outputs, 2, NULL, &error);
    assert_string_equal(error.message, "INVALID_ARGUMENT: the model is NULL");
    wf_model_run(model, good->inputs, 1, good->outputs, 2, NULL, &error);
    assert_contains(error.message, "has 2 inputs, but got 1");
    wf_model_run(model, good->inputs, 2, good->outputs, 3, NULL, &error);
    assert_contains(error.message, "has 2 outputs, but got 3");
    wf_model_run(model, NULL, 2, good->outputs, 2, NULL, &error);
    assert_contains(error.message, "list of inputs is NULL");
    assert_int_equal(wf_model_run(model, good->inputs, 2, NULL, 2, NULL, NULL),
                     WF_INVALID_ARGUMENT);
}

TEST(an_input_of_the_wrong_type_is_reported_with_both_types) {
    call *bad = valid_call();
    bad->inputs[0].shape = WF_SHAPE(2, 3);
    wf_error error;
    wf_model_run(&bad->model, bad->inputs, 2, bad->outputs, 2, NULL, &error);
    assert_string_equal(error.message,
                        "INVALID_ARGUMENT: input \"x\": expected int32[rows, 2], but "
                        "got int32[2, 3]");
    assert_string_equal(error.op, "input");
    assert_string_equal(error.node, "x = input(int32[rows, 2])");
    bad->inputs[0].shape = WF_SHAPE(6);
    assert_refused(bad, WF_INVALID_ARGUMENT, "but got int32[6]");
    bad->inputs[0] = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3, 2), bad->memory);
    assert_refused(bad, WF_INVALID_ARGUMENT, "but got float32[3, 2]");
    bad->inputs[0] = (wf_array){0};
    assert_refused(bad, WF_INVALID_ARGUMENT, "but got <dtype 0>[]");
}

TEST(an_input_that_cannot_be_read_is_refused) {
    call *bad = valid_call();
    bad->inputs[0].data = NULL;
    assert_refused(bad, WF_INVALID_ARGUMENT, "int32[3, 2] has NULL data");
    bad->inputs[0].data = (char *)bad->memory + 2;
    assert_refused(bad, WF_INVALID_ARGUMENT, "not aligned");
    bad = valid_call();
    bad->inputs[0].capacity--;
    assert_refused(bad, WF_INVALID_ARGUMENT, "more bytes than its capacity");
    bad->inputs[0].shape = WF_SHAPE(-1, 2);
    assert_refused(bad, WF_INVALID_ARGUMENT, "negative size");
    bad->inputs[0].shape = WF_SHAPE(INT64_MAX / 4, 2);
    assert_refused(bad, WF_INVALID_ARGUMENT, "overflows");
}

TEST(an_output_that_cannot_be_written_is_refused) {
    call *bad = valid_call();
    bad->outputs[1] = wf_array_buffer(NULL, 12);
    assert_refused(bad, WF_INVALID_ARGUMENT, "output \"sum\": the buffer of 12 bytes is NULL");
    bad->outputs[1] = wf_array_buffer((char *)&bad->memory[8] + 1, 12);
    assert_refused(bad, WF_INVALID_ARGUMENT, "not aligned");
    bad->outputs[1] = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3), &bad->memory[8]);
    assert_refused(bad, WF_INVALID_ARGUMENT, "a buffer for int32[rows], but got float32[3]");
    bad->outputs[1] = wf_array_buffer(&bad->memory[8], 11);
    assert_refused(bad, WF_INVALID_ARGUMENT, "int32[3] needs 12 bytes, but the buffer has 11");
}

TEST(memory_that_is_written_may_touch_other_memory_but_not_overlap_it) {
    call *bad = valid_call();
    bad->outputs[0] = wf_array_buffer(&bad->memory[5], 24);
    assert_refused(bad, WF_INVALID_ARGUMENT, "output \"half\": its memory overlaps that of \"x\"");
    bad->outputs[0] = wf_array_buffer(&bad->memory[9], 24);
    bad->outputs[1] = wf_array_buffer(&bad->memory[7], 12);
    assert_refused(bad, WF_INVALID_ARGUMENT, "\"sum\": its memory overlaps that of \"half\"");
    bad->outputs[1] = wf_array_buffer(&bad->memory[6], 12);
    bad->options = (wf_run_options){.scratch = &bad->memory[14], .scratch_bytes = 8};
    assert_refused(bad, WF_INVALID_ARGUMENT, "the scratch overlaps the memory of \"half\"");
    assert_int_equal(wf_model_run(&bad->model, bad->inputs, 2, bad->outputs, 2, NULL, NULL), WF_OK);
}

TEST(an_empty_input_cannot_be_its_own_output) {
    wf_array arrays[2] = {wf_array_wrap(WF_INT32, WF_SHAPE(0, 2), NULL)};
    wf_error error;
    wf_model_run(&halves_model, arrays, 2, arrays, 2, NULL, &error);
    assert_contains(error.message, "the list of outputs overlaps the list of inputs");
}

TEST(options_that_make_no_sense_are_refused) {
    call *bad = valid_call();
    bad->options = (wf_run_options){.threads = -1};
    assert_refused(bad, WF_INVALID_ARGUMENT, "`threads` is negative");
    bad->options = (wf_run_options){.pool = &(wf_pool){0}};
    assert_refused(bad, WF_INVALID_ARGUMENT, "no `parallel_for`");
    bad->options = (wf_run_options){.allocator = &(wf_allocator){0}};
    assert_refused(bad, WF_INVALID_ARGUMENT, "`allocate` and `release`");
    bad->options = (wf_run_options){.scratch_bytes = 64};
    assert_refused(bad, WF_INVALID_ARGUMENT, "`scratch` is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_describes_its_ports),
        cmocka_unit_test(a_model_for_another_runtime_or_processor_is_refused),
        cmocka_unit_test(wrong_counts_and_null_lists_are_refused),
        cmocka_unit_test(an_input_of_the_wrong_type_is_reported_with_both_types),
        cmocka_unit_test(an_input_that_cannot_be_read_is_refused),
        cmocka_unit_test(an_output_that_cannot_be_written_is_refused),
        cmocka_unit_test(memory_that_is_written_may_touch_other_memory_but_not_overlap_it),
        cmocka_unit_test(an_empty_input_cannot_be_its_own_output),
        cmocka_unit_test(options_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
