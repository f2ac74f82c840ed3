// Calls the user's functions. Only the entry does, so they run one at a time on the run's thread.
#include "runtime/callback.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/run.h"
#include "runtime/string_arrays.h"

// The user's function gets the first member, which leads back to the rest.
typedef struct active_call {
    wf_call visible;
    rt_run *run;
    const rt_callback *request;
    wf_array *outputs;
} active_call;

// Finding functions -----------------------------------------------------------------------------

static const wf_named_callback *find_in(const wf_named_callback *list, size_t count,
                                        const char *name) {
    for (size_t index = 0; index < count; index++) {
        if (strcmp(list[index].name, name) == 0) {
            return &list[index];
        }
    }
    return NULL;
}

static const wf_named_callback *find_function(const wf_model *model, const wf_run_options *options,
                                              const char *name) {
    const wf_named_callback *found = find_in(options->callbacks, options->callback_count, name);
    if (found == NULL) {
        found = find_in(model->callbacks, (size_t)model->callback_count, name);
    }
    return found != NULL && found->function != NULL ? found : NULL;
}

static wf_status report_missing(wf_error *error, const char *name) {
    return rt_error_of(error, WF_NOT_FOUND, (rt_culprit){"callback", name},
                       "no function has this name: give one in the run's options");
}

static wf_status check_supplied(const wf_run_options *options, size_t index, wf_error *error) {
    const wf_named_callback *supplied = &options->callbacks[index];
    if (supplied->name == NULL || supplied->function == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "in the run's options, callback %zu needs both a name and a function",
                        index);
    }
    if (find_in(options->callbacks, index, supplied->name) != NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "in the run's options, two callbacks are named \"%s\"", supplied->name);
    }
    return WF_OK;
}

wf_status rt_check_callbacks(const wf_model *model, const wf_run_options *options, bool is_dry,
                             wf_error *error) {
    if (options->callbacks == NULL && options->callback_count > 0) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "in the run's options, `callbacks` is NULL, but `callback_count` is not 0");
    }
    wf_status status = WF_OK;
    for (size_t index = 0; status == WF_OK && index < options->callback_count; index++) {
        status = check_supplied(options, index, error);
    }
    for (int64_t index = 0; status == WF_OK && !is_dry && index < model->callback_count; index++) {
        const wf_named_callback *needed = &model->callbacks[index];
        if (needed->function == NULL &&
            find_in(options->callbacks, options->callback_count, needed->name) == NULL) {
            status = report_missing(error, needed->name);
        }
    }
    return status;
}

// Failures --------------------------------------------------------------------------------------

// The first failure stands.
__attribute__((format(printf, 3, 4))) static wf_status fail(const active_call *call, wf_status code,
                                                            const char *format, ...) {
    rt_run *run = call->run;
    if (run->status != WF_OK) {
        return run->status;
    }
    char cause[sizeof(run->error->message)];
    const rt_site *site = &run->model->sites[call->request->site];
    rt_format_cause(cause, sizeof(cause), site, call->request->site_values);
    size_t length = strlen(cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause + length, sizeof(cause) - length, format, arguments);
    va_end(arguments);
    const char *name = site->name[0] != '\0' ? site->name : call->request->name;
    run->status = rt_error_of(run->error, code, (rt_culprit){"callback", name, site->node}, cause);
    return run->status;
}

wf_status wf_call_fail(wf_call *call, wf_status code, const char *message) {
    if (call == NULL) {
        return WF_INVALID_ARGUMENT;
    }
    bool is_failure = code > WF_OK && code <= WF_UNAUTHENTICATED;
    wf_status reported = is_failure ? code : WF_UNKNOWN;
    if (message == NULL) {
        return fail((active_call *)call, reported, "the function failed with status %d", (int)code);
    }
    return fail((active_call *)call, reported, "%s", message);
}

// Outputs ---------------------------------------------------------------------------------------

static const rt_tensor *output_tensor(const active_call *call, size_t index) {
    return &call->request->tensors[call->visible.input_count + index];
}

// Gives the output memory for its shape. What it had stays, and the rest is zeroed.
static bool provide_memory(const active_call *call, size_t index) {
    wf_array *output = &call->outputs[index];
    rt_block *block = output_tensor(call, index)->memory;
    int64_t bytes = rt_array_bytes(output->dtype, &output->shape);
    int64_t kept = output->data == NULL ? 0 : block->bytes;
    char *data = rt_resize_keeping(call->run, block, bytes, kept);
    if (data == NULL) {
        return false;
    }
    if (bytes > kept) {
        memset(data + kept, 0, (size_t)(bytes - kept));
    }
    // The block holds a string's view, which is not for the function to write.
    output->data = output->dtype == WF_STRING ? "" : data;
    output->capacity = output->dtype == WF_STRING ? 0 : (size_t)bytes;
    return true;
}

static wf_status refuse_output(const active_call *call, size_t index) {
    return fail(call, WF_INVALID_ARGUMENT, "there is no output %zu among %zu", index,
                call->visible.output_count);
}

static wf_status check_shape(const active_call *call, size_t index, const wf_shape *shape) {
    if (index >= call->visible.output_count) {
        return refuse_output(call, index);
    }
    const wf_array *output = &call->outputs[index];
    const char *fault = rt_type_fault(output->dtype, shape);
    if (fault != NULL) {
        return fail(call, WF_INVALID_ARGUMENT, "output %zu cannot be %s, which %s", index,
                    rt_describe_type(output->dtype, shape).text, fault);
    }
    if (shape->rank != output->shape.rank) {
        return fail(call, WF_INVALID_ARGUMENT, "output %zu was declared with rank %d, but is %s",
                    index, output->shape.rank, rt_describe_type(output->dtype, shape).text);
    }
    if (!output_tensor(call, index)->is_decided &&
        memcmp(shape->sizes, output->shape.sizes, (size_t)shape->rank * sizeof(int64_t)) != 0) {
        return fail(call, WF_INVALID_ARGUMENT, "output %zu was declared as %s, but is %s", index,
                    rt_describe_type(output->dtype, &output->shape).text,
                    rt_describe_type(output->dtype, shape).text);
    }
    return call->run->status;
}

wf_status wf_call_set_shape(wf_call *call, size_t output, wf_shape shape) {
    if (call == NULL) {
        return WF_INVALID_ARGUMENT;
    }
    const active_call *active = (active_call *)call;
    if (check_shape(active, output, &shape) == WF_OK) {
        wf_array before = active->outputs[output];
        rt_set_shape(&active->outputs[output].shape, shape.rank, shape.sizes);
        if (!provide_memory(active, output)) {
            active->outputs[output] = before;
        }
    }
    return active->run->status;
}

static wf_status check_string(const active_call *call, size_t output, int64_t index,
                              rt_bytes bytes) {
    if (output >= call->visible.output_count) {
        return refuse_output(call, output);
    }
    const wf_array *array = &call->outputs[output];
    if (array->data == NULL) {
        return fail(call, WF_INVALID_ARGUMENT, "output %zu needs wf_call_set_shape() first",
                    output);
    }
    if (array->dtype != WF_STRING || index < 0 || index >= wf_array_count(array)) {
        return fail(call, WF_INVALID_ARGUMENT, "output %zu is %s, which has no string %" PRId64,
                    output, rt_describe_type(array->dtype, &array->shape).text, index);
    }
    if (bytes.length < 0 || (bytes.data == NULL && bytes.length > 0)) {
        return fail(call, WF_INVALID_ARGUMENT, "string %" PRId64 " of output %zu %s", index, output,
                    bytes.length < 0 ? "is too long" : "is NULL");
    }
    return call->run->status;
}

wf_status wf_call_set_string(wf_call *call, size_t output, int64_t index, const void *bytes,
                             size_t length) {
    if (call == NULL) {
        return WF_INVALID_ARGUMENT;
    }
    const active_call *active = (active_call *)call;
    rt_bytes given = {bytes, (int64_t)length};
    if (check_string(active, output, index, given) == WF_OK) {
        const rt_block *block = output_tensor(active, output)->memory;
        ((rt_string *)block->data)[index] = rt_keep_string(active->run, given);
    }
    return active->run->status;
}

// Calls -----------------------------------------------------------------------------------------

static void describe(wf_array *array, const rt_tensor *tensor) {
    static const int64_t no_sizes[WF_MAX_RANK];
    *array = (wf_array){.dtype = (wf_dtype)tensor->dtype};
    rt_set_shape(&array->shape, tensor->rank, tensor->is_decided ? no_sizes : tensor->sizes);
}

static bool prepare_arrays(active_call *call) {
    rt_run *run = call->run;
    const rt_callback *request = call->request;
    int64_t count = request->input_count + request->output_count;
    wf_array *arrays = wf_rt_resize(run, &run->callback_arrays, count * (int64_t)sizeof(wf_array));
    if (arrays == NULL) {
        return false;
    }
    call->outputs = arrays + request->input_count;
    call->visible = (wf_call){arrays, (size_t)request->input_count, call->outputs,
                              (size_t)request->output_count};
    for (int64_t index = 0; index < request->input_count; index++) {
        const rt_tensor *tensor = &request->tensors[index];
        describe(&arrays[index], tensor);
        // memcpy() and its kin want a pointer even to no elements.
        arrays[index].data = tensor->memory != NULL ? tensor->memory : arrays;
        arrays[index].capacity = (size_t)rt_array_bytes(arrays[index].dtype, &arrays[index].shape);
    }
    if (!rt_pack_callback_inputs(run, arrays, request->input_count)) {
        return false;
    }
    for (size_t index = 0; index < call->visible.output_count; index++) {
        const rt_tensor *tensor = output_tensor(call, index);
        describe(&call->outputs[index], tensor);
        if (!tensor->is_decided && !provide_memory(call, index)) {
            return false;
        }
    }
    return true;
}

static void report_sizes(const active_call *call) {
    int64_t *result = call->request->result;
    *result++ = 1;
    for (size_t index = 0; index < call->visible.output_count; index++) {
        const wf_array *output = &call->outputs[index];
        if (output->data == NULL) {
            fail(call, WF_INVALID_ARGUMENT,
                 "the function returned without wf_call_set_shape() for output %zu", index);
        }
        for (int axis = 0; axis < output->shape.rank; axis++) {
            *result++ = output->shape.sizes[axis];
        }
    }
}

// Takes the memory that a call would, but touches none of it.
static bool rehearse(rt_run *run, const rt_callback *request) {
    int64_t count = request->input_count + request->output_count;
    wf_rt_resize(run, &run->callback_arrays, count * (int64_t)sizeof(wf_array));
    for (int64_t index = 0; index < count; index++) {
        if (request->tensors[index].dtype == WF_STRING) {
            run->status = rt_scratch_is_unknown(run->error);
        }
    }
    for (int64_t index = request->input_count; index < count && run->status == WF_OK; index++) {
        wf_array output;
        describe(&output, &request->tensors[index]);
        wf_rt_resize(run, request->tensors[index].memory,
                     rt_array_bytes(output.dtype, &output.shape));
    }
    return run->status == WF_OK;
}

int64_t wf_rt_callback(rt_run *run, const rt_callback *call) {
    if (run->is_dry) {
        return rehearse(run, call);
    }
    const wf_named_callback *callee = find_function(run->model, run->options, call->name);
    if (callee == NULL) {
        run->status = report_missing(run->error, call->name);
        return false;
    }
    active_call active = {.run = run, .request = call};
    if (rt_stops_for_cancel(run) || !prepare_arrays(&active)) {
        return false;
    }
    rt_restore_float_mode(run->callers_float_mode);
    wf_status status = callee->function(&active.visible, callee->context);
    run->callers_float_mode = rt_set_float_mode();
    if (status != WF_OK) {
        wf_call_fail(&active.visible, status, NULL);
    }
    report_sizes(&active);
    return run->status == WF_OK;
}
