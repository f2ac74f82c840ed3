// The outputs, the temporaries and the failures of a run.
#include <stdalign.h>
#include <stdlib.h>

#include "tests/support/fake_model.h"
#include "tests/support/test.h"

enum {
    // Too many for the scratch that a run keeps on its stack.
    MANY_ROWS = 5000,
};

static int32_t x[2 * MANY_ROWS];
static counting_allocator counter;
static wf_run_options counted;
static wf_error error;

static int reset(void **state) {
    (void)state;
    for (int index = 0; index < 2 * MANY_ROWS; index++) {
        x[index] = 2 * index;
    }
    counting_allocator_init(&counter);
    counted = (wf_run_options){.allocator = &counter.allocator, .threads = 3};
    return 0;
}

static wf_status run_halves(int64_t rows, wf_array *outputs) {
    wf_array inputs[2] = {wf_array_wrap(WF_INT32, WF_SHAPE(rows, 2), x)};
    return wf_model_run(&halves_model, inputs, 2, outputs, 2, &counted, &error);
}

static void assert_halves(int64_t rows, const wf_array *outputs) {
    assert_true(outputs[0].dtype == WF_INT32 && outputs[0].shape.rank == 2);
    assert_int_equal(wf_array_count(&outputs[0]), 2 * rows);
    assert_int_equal(wf_array_count(&outputs[1]), rows);
    for (int64_t row = 0; row < rows; row++) {
        assert_int_equal(((int32_t *)outputs[0].data)[2 * row], 2 * row);
        assert_int_equal(((int32_t *)outputs[1].data)[row], 4 * row + 1);
    }
}

static void release_and_assert_no_leak(wf_array *outputs) {
    wf_array_release(&outputs[0]);
    wf_array_release(&outputs[1]);
    assert_int_equal(counter.live_bytes, 0);
}

TEST(zeroed_outputs_are_allocated) {
    wf_array outputs[2] = {0};
    error = (wf_error){.code = WF_ABORTED, .message = "stale"};
    assert_int_equal(run_halves(MANY_ROWS, outputs), WF_OK);
    assert_true(error.code == WF_OK && error.message[0] == '\0');
    assert_halves(MANY_ROWS, outputs);
    assert_ptr_equal(outputs[0].owner, &counter.allocator);
    release_and_assert_no_leak(outputs);
}

TEST(a_small_run_into_the_callers_memory_allocates_nothing) {
    int32_t half[6];
    int32_t sum[10];
    wf_array outputs[2] = {wf_array_wrap(WF_INT32, WF_SHAPE(3, 2), half),
                           wf_array_buffer(sum, sizeof(sum))};
    assert_int_equal(run_halves(3, outputs), WF_OK);
    assert_halves(3, outputs);
    assert_true(outputs[0].data == half && outputs[1].data == sum && outputs[1].owner == NULL);
    assert_int_equal(counter.calls, 0);
}

TEST(earlier_outputs_are_reused_or_replaced) {
    wf_array outputs[2] = {0};
    assert_int_equal(run_halves(0, outputs), WF_OK);
    assert_halves(0, outputs);
    assert_non_null(outputs[0].data);
    assert_int_equal(counter.calls, 0);
    assert_int_equal(run_halves(7, outputs), WF_OK);
    assert_int_equal(run_halves(4, outputs), WF_OK);
    assert_halves(4, outputs);
    assert_int_equal(counter.calls, 2);
    assert_int_equal(run_halves(8, outputs), WF_OK);
    assert_halves(8, outputs);
    assert_int_equal(counter.calls, 4);
    release_and_assert_no_leak(outputs);
}

TEST(a_failure_is_formatted_from_its_site_and_releases_the_new_outputs) {
    x[4321] = -7;
    x[9000] = 3;
    wf_array outputs[2] = {0};
    assert_int_equal(run_halves(MANY_ROWS, outputs), WF_INVALID_ARGUMENT);
    assert_string_equal(error.message,
                        "INVALID_ARGUMENT: halve \"half\": element 4321 is -7, which is odd");
    assert_string_equal(error.op, "halve");
    assert_string_equal(error.node, "half = halve(int32[rows, 2])");
    assert_null(outputs[0].data);
    assert_int_equal(counter.live_bytes, 0);
}

TEST(a_failure_keeps_the_outputs_that_were_reused) {
    wf_array outputs[2] = {0};
    assert_int_equal(run_halves(7, outputs), WF_OK);
    void *before = outputs[0].data;
    x[0] = 1;
    assert_int_equal(run_halves(7, outputs), WF_INVALID_ARGUMENT);
    assert_ptr_equal(outputs[0].data, before);
    release_and_assert_no_leak(outputs);
}

TEST(any_allocation_may_fail_without_a_leak) {
    // The caller's scratch is too small for anything, so that each thread's is allocated too.
    alignas(64) char scratch[64];
    counted.scratch = scratch;
    counted.scratch_bytes = sizeof(scratch);
    wf_array outputs[2] = {0};
    for (counter.failing_call = 1; counter.failing_call <= 4; counter.failing_call++) {
        counter.calls = 0;
        assert_int_equal(run_halves(MANY_ROWS, outputs), WF_RESOURCE_EXHAUSTED);
        assert_contains(error.message, "cannot allocate");
        assert_int_equal(counter.live_bytes, 0);
    }
    counter.calls = 0;
    assert_int_equal(run_halves(MANY_ROWS, outputs), WF_OK);
    release_and_assert_no_leak(outputs);
}

static void *allocate_unaligned(void *context, size_t bytes) {
    (void)bytes;
    return (char *)context + 8;
}

static void mark_released(void *context, void *block, size_t bytes) {
    (void)block;
    (void)bytes;
    *(char *)context = 1;
}

TEST(an_allocator_that_misaligns_is_refused) {
    alignas(64) char memory[64] = {0};
    counted.allocator = &(wf_allocator){allocate_unaligned, mark_released, memory};
    wf_array outputs[2] = {0};
    assert_int_equal(run_halves(1, outputs), WF_INVALID_ARGUMENT);
    assert_contains(error.message, "not aligned to 64 bytes");
    assert_int_equal(memory[0], 1);
}

TEST(the_reported_scratch_is_enough_at_any_alignment) {
    wf_array shapes[2] = {wf_array_wrap(WF_INT32, WF_SHAPE(MANY_ROWS, 2), NULL)};
    size_t bytes = 0;
    assert_int_equal(wf_model_scratch_bytes(&halves_model, shapes, 2, &counted, &bytes, &error),
                     WF_OK);
    assert_in_range(bytes, sizeof(x) + 3 * (size_t)HALVES_SCRATCH_BYTES, sizeof(x) + 4096);
    assert_int_equal(counter.calls, 0);
    for (size_t offset = 0; offset < 64; offset++) {
        char *memory = malloc(offset + bytes);
        counted.scratch = memory + offset;
        counted.scratch_bytes = bytes;
        counter.calls = 0;
        wf_array outputs[2] = {0};
        assert_int_equal(run_halves(MANY_ROWS, outputs), WF_OK);
        assert_halves(MANY_ROWS, outputs);
        assert_int_equal(counter.calls, 2);
        release_and_assert_no_leak(outputs);
        free(memory);
    }
}

TEST(scratch_that_depends_on_the_data_cannot_be_reported) {
    wf_model model = halves_model;
    model.has_data_dependent_sizes = true;
    wf_array shapes[2] = {wf_array_wrap(WF_INT32, WF_SHAPE(1, 2), NULL)};
    size_t bytes = 1;
    assert_int_equal(wf_model_scratch_bytes(&model, shapes, 2, NULL, &bytes, &error),
                     WF_FAILED_PRECONDITION);
    assert_int_equal(bytes, 0);
    assert_int_equal(wf_model_scratch_bytes(&model, shapes, 2, NULL, NULL, &error),
                     WF_INVALID_ARGUMENT);
}

static void ask_for_a_huge_output(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    assert_null(wf_rt_output(run, 0, (int64_t[]){INT64_MAX / 4, 2}));
}

static void ask_for_a_huge_temporary(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    assert_null(wf_rt_temporary(run, -1));
}

TEST(sizes_that_overflow_exhaust_the_memory) {
    wf_model model = halves_model;
    model.input_count = 0;
    wf_array outputs[2] = {0};
    model.entry = ask_for_a_huge_output;
    assert_int_equal(wf_model_run(&model, NULL, 0, outputs, 2, NULL, &error),
                     WF_RESOURCE_EXHAUSTED);
    assert_contains(error.message, "int32[2305843009213693951, 2] is too large");
    model.entry = ask_for_a_huge_temporary;
    assert_int_equal(wf_model_run(&model, NULL, 0, outputs, 2, NULL, &error),
                     WF_RESOURCE_EXHAUSTED);
}

enum {
    MANY_OUTPUTS = 200
};

static void ask_for_many_outputs(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    int64_t index = 0;
    while (index < MANY_OUTPUTS && wf_rt_output(run, index, NULL) != NULL) {
        index++;
    }
}

TEST(a_failure_releases_any_number_of_outputs) {
    static rt_port ports[MANY_OUTPUTS];
    static wf_array outputs[MANY_OUTPUTS];
    for (int index = 0; index < MANY_OUTPUTS; index++) {
        ports[index] = (rt_port){.name = "y", .type = "int8[]", .dtype = WF_INT8};
    }
    wf_model model = {.abi_version = WF_RUNTIME_VERSION,
                      .output_count = MANY_OUTPUTS,
                      .outputs = ports,
                      .entry = ask_for_many_outputs};
    counter.failing_call = MANY_OUTPUTS;
    assert_int_equal(wf_model_run(&model, NULL, 0, outputs, MANY_OUTPUTS, &counted, NULL),
                     WF_RESOURCE_EXHAUSTED);
    assert_int_equal(counter.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(zeroed_outputs_are_allocated, reset),
        cmocka_unit_test_setup(a_small_run_into_the_callers_memory_allocates_nothing, reset),
        cmocka_unit_test_setup(earlier_outputs_are_reused_or_replaced, reset),
        cmocka_unit_test_setup(a_failure_is_formatted_from_its_site_and_releases_the_new_outputs,
                               reset),
        cmocka_unit_test_setup(a_failure_keeps_the_outputs_that_were_reused, reset),
        cmocka_unit_test_setup(any_allocation_may_fail_without_a_leak, reset),
        cmocka_unit_test_setup(an_allocator_that_misaligns_is_refused, reset),
        cmocka_unit_test_setup(the_reported_scratch_is_enough_at_any_alignment, reset),
        cmocka_unit_test_setup(scratch_that_depends_on_the_data_cannot_be_reported, reset),
        cmocka_unit_test_setup(sizes_that_overflow_exhaust_the_memory, reset),
        cmocka_unit_test_setup(a_failure_releases_any_number_of_outputs, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
