// How the runtime finds a function, what it shows it, and what it makes of the answer.
#include <pthread.h>
#include <string.h>

#include "tests/support/fake_model.h"
#include "tests/support/float_mode.h"
#include "tests/support/test.h"

enum {
    CALLS = 2,
};

// What the entry saw after its last call.
static struct {
    int64_t result[4];
    int32_t declared[3];
    float decided[6];
    unsigned mode;
} seen;

// Calls "f" twice, from int32[2] and an empty input to int32[3] and a float32 matrix of any sizes.
static void call_twice(rt_run *run, __attribute__((unused)) const wf_array *inputs) {
    rt_block declared = {0};
    rt_block decided = {0};
    const rt_tensor tensors[] = {{(int32_t[]){5, 7}, WF_INT32, 1, (int64_t[]){2}},
                                 {NULL, WF_FLOAT64, 2, (int64_t[]){0, 4}},
                                 {&declared, WF_INT32, 1, (int64_t[]){3}},
                                 {&decided, WF_FLOAT32, 2, (int64_t[]){1, 1}, true}};
    for (int64_t element = 0; element < CALLS; element++) {
        if (!wf_rt_callback(run, &(rt_callback){"f", 0, &element, 2, 2, tensors, seen.result})) {
            return;
        }
    }
    seen.mode = float_mode();
    if (seen.result[0] == 1) {
        memcpy(seen.declared, declared.data, (size_t)declared.bytes);
        memcpy(seen.decided, decided.data, (size_t)decided.bytes);
    }
}

static const wf_model model = {
    .abi_version = WF_RUNTIME_VERSION,
    .sites = &(const rt_site){WF_UNKNOWN, "callback", "", "callback()", "in element {}: ", 1},
    .entry = call_twice,
    .callback_count = 1,
    .callbacks = &(const wf_named_callback){"f"},
};

static wf_error error;

static wf_status run_with_options(wf_run_options options) {
    memset(&seen, 0, sizeof(seen));
    return wf_model_run(&model, NULL, 0, NULL, 0, &options, &error);
}

static wf_status run_with(wf_callback_function *function, void *context) {
    wf_named_callback named = {"f", function, context};
    return run_with_options((wf_run_options){.callbacks = &named, .callback_count = 1});
}

static wf_status inspect_and_fill(wf_call *call, void *context) {
    assert_true(pthread_equal(pthread_self(), *(pthread_t *)context));
    assert_int_equal(call->input_count, 2);
    assert_int_equal(call->output_count, 2);
    assert_memory_equal(call->inputs[0].data, ((int32_t[]){5, 7}), call->inputs[0].capacity);
    assert_non_null(call->inputs[1].data);
    assert_int_equal(call->inputs[1].shape.sizes[1], 4);
    assert_null(call->outputs[1].data);
    assert_int_equal(wf_call_set_shape(call, 0, WF_SHAPE(3)), WF_OK);
    assert_int_equal(wf_call_set_shape(call, 1, WF_SHAPE(2, 3)), WF_OK);
    assert_memory_equal(call->outputs[0].data, (int32_t[3]){0}, sizeof(int32_t[3]));
    assert_memory_equal(call->outputs[1].data, (float[6]){0}, sizeof(float[6]));
    ((int32_t *)call->outputs[0].data)[2] = 9;
    ((float *)call->outputs[1].data)[5] = 2;
    return WF_OK;
}

TEST(each_call_sees_its_inputs_and_starts_from_zeroed_outputs) {
    pthread_t thread = pthread_self();
    assert_int_equal(run_with(inspect_and_fill, &thread), WF_OK);
    assert_memory_equal(seen.result, ((int64_t[]){1, 3, 2, 3}), sizeof(seen.result));
    assert_int_equal(seen.declared[2], 9);
    assert_true(seen.decided[5] == 2);
}

static wf_status shrink_and_grow(wf_call *call, __attribute__((unused)) void *context) {
    wf_call_set_shape(call, 1, WF_SHAPE(1, 3));
    memcpy(call->outputs[1].data, (float[]){1, 2, 3}, sizeof(float[3]));
    wf_call_set_shape(call, 1, WF_SHAPE(1, 2));
    wf_call_set_shape(call, 1, WF_SHAPE(10000, 2));
    return wf_call_set_shape(call, 1, WF_SHAPE(3, 2));
}

TEST(a_new_shape_keeps_the_elements_that_still_fit) {
    assert_int_equal(run_with(shrink_and_grow, NULL), WF_OK);
    assert_memory_equal(seen.decided, ((float[6]){1, 2}), sizeof(seen.decided));
}

typedef struct shape_request {
    size_t output;
    wf_shape shape;
} shape_request;

static wf_status set_shape_and_ignore_failure(wf_call *call, void *context) {
    const shape_request *request = context;
    wf_call_set_shape(call, request->output, request->shape);
    return WF_OK;
}

static void assert_refused(size_t output, wf_shape shape, const char *part) {
    run_with(set_shape_and_ignore_failure, &(shape_request){output, shape});
    assert_contains(error.message, part);
}

TEST(a_wrong_shape_fails_the_run_even_if_the_function_goes_on) {
    assert_refused(2, WF_SHAPE(3),
                   "INVALID_ARGUMENT: callback \"f\": in element 0: there is no output 2");
    assert_refused(0, WF_SHAPE(4), "output 0 was declared as int32[3], but is int32[4]");
    assert_refused(1, WF_SHAPE(4), "output 1 was declared with rank 2, but is float32[4]");
    assert_refused(1, WF_SHAPE(2, -1), "cannot be float32[2, -1], which has a negative size");
    assert_refused(1, WF_SHAPE(INT64_MAX, 2), "has sizes whose product overflows");
    assert_refused(1, (wf_shape){WF_MAX_RANK + 1}, "above WF_MAX_RANK");
    assert_refused(1, WF_SHAPE(INT64_MAX / 16, 2), "RESOURCE_EXHAUSTED: cannot allocate");
    assert_refused(0, WF_SHAPE(3), "returned without wf_call_set_shape() for output 1");
    assert_int_equal(wf_call_set_shape(NULL, 0, WF_SHAPE(1)), WF_INVALID_ARGUMENT);
}

typedef struct failure {
    wf_status code;
    const char *message; // NULL to only return the code
    int calls;
} failure;

static wf_status fail_the_second_time(wf_call *call, void *context) {
    failure *wanted = context;
    if (++wanted->calls == 1) {
        return wf_call_set_shape(call, 1, WF_SHAPE(0, 0));
    }
    return wanted->message == NULL ? wanted->code
                                   : wf_call_fail(call, wanted->code, wanted->message);
}

TEST(a_function_fails_with_any_code_and_its_message_stays_text) {
    for (wf_status code = WF_CANCELLED; code <= WF_UNAUTHENTICATED; code++) {
        assert_int_equal(run_with(fail_the_second_time, &(failure){code, "100%s of {} %n"}), code);
    }
    assert_string_equal(error.message,
                        "UNAUTHENTICATED: callback \"f\": in element 1: 100%s of {} %n");
    assert_string_equal(error.op, "callback");
    assert_string_equal(error.node, "callback()");
    assert_int_equal(run_with(fail_the_second_time, &(failure){WF_DATA_LOSS}), WF_DATA_LOSS);
    assert_int_equal(run_with(fail_the_second_time, &(failure){WF_OK, "odd"}), WF_UNKNOWN);
    assert_int_equal(run_with(fail_the_second_time, &(failure){WF_UNAUTHENTICATED + 1}),
                     WF_UNKNOWN);
    assert_contains(error.message, "the function failed with status 17");
    assert_int_equal(wf_call_fail(NULL, WF_ABORTED, ""), WF_INVALID_ARGUMENT);
}

TEST(a_long_message_is_cut) {
    char message[2 * sizeof(error.message)] = {0};
    memset(message, 'x', sizeof(message) - 1);
    run_with(fail_the_second_time, &(failure){WF_ABORTED, message});
    assert_contains(error.message, "in element 1: xxx");
    assert_int_equal(strlen(error.message), sizeof(error.message) - 1);
}

static wf_status note_the_mode(wf_call *call, void *context) {
    *(unsigned *)context = float_mode();
    return wf_call_set_shape(call, 1, WF_SHAPE(1, 1));
}

TEST(a_function_runs_in_the_floating_point_mode_of_the_caller) {
    unsigned saved = float_mode();
    unsigned during = 0;
    set_float_mode(HOSTILE_MODE);
    wf_status status = run_with(note_the_mode, &during);
    unsigned after = float_mode();
    set_float_mode(saved);
    assert_int_equal(status, WF_OK);
    assert_int_equal(during, HOSTILE_MODE);
    assert_int_equal(seen.mode, IEEE_MODE);
    assert_int_equal(after, HOSTILE_MODE);
}

static wf_status count_the_call(wf_call *call, void *context) {
    ++*(int *)context;
    return wf_call_set_shape(call, 1, WF_SHAPE(1, 1));
}

TEST(no_function_is_called_once_the_run_is_cancelled) {
    int calls = 0;
    wf_named_callback named = {"f", count_the_call, &calls};
    wf_run_options options = {.cancel = &calls, .callbacks = &named, .callback_count = 1};
    assert_int_equal(run_with_options(options), WF_CANCELLED);
    assert_int_equal(calls, 1);
}

static void assert_options_refused(const wf_named_callback *list, size_t count, const char *part) {
    run_with_options((wf_run_options){.callbacks = list, .callback_count = count});
    assert_contains(error.message, part);
}

TEST(each_name_needs_one_function) {
    const wf_named_callback list[] = {
        {"g", count_the_call}, {"g", note_the_mode}, {NULL, count_the_call}, {"f"}};
    assert_options_refused(NULL, 0, "NOT_FOUND: callback \"f\": no function has this name");
    assert_options_refused(list, 1, "NOT_FOUND: callback \"f\"");
    assert_options_refused(list, 2, "two callbacks are named \"g\"");
    assert_options_refused(list + 2, 1, "callback 0 needs both a name and a function");
    assert_options_refused(list + 3, 1, "callback 0 needs both a name and a function");
    assert_options_refused(NULL, 1, "`callbacks` is NULL");
}

TEST(a_model_lists_its_callbacks) {
    assert_int_equal(wf_model_callback_count(&model), 1);
    assert_string_equal(wf_model_callback(&model, 0).name, "f");
    assert_null(wf_model_callback(&model, 1).name);
    assert_int_equal(wf_model_callback_count(NULL), 0);
}

TEST(a_dry_run_needs_no_function_and_finds_enough_scratch) {
    size_t bytes = 0;
    memset(&seen, 0, sizeof(seen));
    assert_int_equal(wf_model_scratch_bytes(&model, NULL, 0, NULL, &bytes, NULL), WF_OK);
    assert_int_equal(seen.result[0], 0);
    static char scratch[1024];
    assert_in_range(bytes, 1, sizeof(scratch));
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_named_callback named = {"f", set_shape_and_ignore_failure,
                               &(shape_request){1, WF_SHAPE(0, 0)}};
    wf_run_options options = {.allocator = &counter.allocator,
                              .scratch = scratch,
                              .scratch_bytes = bytes,
                              .callbacks = &named,
                              .callback_count = 1};
    assert_int_equal(run_with_options(options), WF_OK);
    assert_int_equal(counter.calls, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_sees_its_inputs_and_starts_from_zeroed_outputs),
        cmocka_unit_test(a_new_shape_keeps_the_elements_that_still_fit),
        cmocka_unit_test(a_wrong_shape_fails_the_run_even_if_the_function_goes_on),
        cmocka_unit_test(a_function_fails_with_any_code_and_its_message_stays_text),
        cmocka_unit_test(a_long_message_is_cut),
        cmocka_unit_test(a_function_runs_in_the_floating_point_mode_of_the_caller),
        cmocka_unit_test(no_function_is_called_once_the_run_is_cancelled),
        cmocka_unit_test(each_name_needs_one_function),
        cmocka_unit_test(a_model_lists_its_callbacks),
        cmocka_unit_test(a_dry_run_needs_no_function_and_finds_enough_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
