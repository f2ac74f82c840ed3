// A model's public face: its ports, and the checks that let compiled code trust its arguments.
#include <inttypes.h>

#include "runtime/array.h"
#include "runtime/callback.h"
#include "runtime/cpu.h"
#include "runtime/error.h"
#include "runtime/overlaps.h"
#include "runtime/profile.h"
#include "runtime/run.h"
#include "runtime/weights.h"

// Up to this many outputs, comparing every pair is the quickest check for overlaps.
enum {
    FEW_OUTPUTS = 16
};

static const wf_run_options default_options;

// Ports -----------------------------------------------------------------------------------------

// Only the first field of a model is the same in every version.
static bool is_readable(const wf_model *model) {
    return model != NULL && model->abi_version == WF_RUNTIME_VERSION;
}

size_t wf_model_input_count(const wf_model *model) {
    return is_readable(model) ? (size_t)model->input_count : 0;
}

size_t wf_model_output_count(const wf_model *model) {
    return is_readable(model) ? (size_t)model->output_count : 0;
}

static wf_port describe_port(const rt_port *port) {
    wf_port described = {
        .name = port->name,
        .dtype = (wf_dtype)port->dtype,
        .type = port->type,
        .needed = port->needed != 0,
        .updated = port->updated != 0,
    };
    rt_set_shape(&described.shape, port->rank, port->sizes);
    return described;
}

wf_port wf_model_input(const wf_model *model, size_t index) {
    return index < wf_model_input_count(model) ? describe_port(&model->inputs[index])
                                               : (wf_port){0};
}

wf_port wf_model_output(const wf_model *model, size_t index) {
    return index < wf_model_output_count(model) ? describe_port(&model->outputs[index])
                                                : (wf_port){0};
}

size_t wf_model_variable_count(const wf_model *model) {
    return is_readable(model) ? (size_t)model->variable_count : 0;
}

wf_port wf_model_variable(const wf_model *model, size_t index) {
    return index < wf_model_variable_count(model) ? describe_port(&model->variables[index])
                                                  : (wf_port){0};
}

size_t wf_model_callback_count(const wf_model *model) {
    return is_readable(model) ? (size_t)model->callback_count : 0;
}

wf_named_callback wf_model_callback(const wf_model *model, size_t index) {
    return index < wf_model_callback_count(model) ? model->callbacks[index]
                                                  : (wf_named_callback){0};
}

// Checks ----------------------------------------------------------------------------------------

const wf_model *rt_model_for_this_processor(const wf_model *model) {
    while (is_readable(model) && model->fallback != NULL &&
           model->cpu_level > rt_host_cpu_level()) {
        model = model->fallback;
    }
    return model;
}

wf_status rt_check_model(const wf_model *model, wf_error *error) {
    if (model == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the model is NULL");
    }
    if (!is_readable(model)) {
        return rt_error(error, WF_FAILED_PRECONDITION,
                        "the model was compiled for version %" PRId64
                        " of the runtime, but this is version %d: compile it again",
                        model->abi_version, WF_RUNTIME_VERSION);
    }
    if (model->cpu_level > rt_host_cpu_level()) {
        return rt_error(error, WF_FAILED_PRECONDITION,
                        "the model needs an x86-64-v%" PRId64
                        " processor, but this one is x86-64-v%d: compile it for that CPU",
                        model->cpu_level, (int)rt_host_cpu_level());
    }
    return WF_OK;
}

static const char *options_fault(const wf_run_options *options) {
    const wf_allocator *allocator = options->allocator;
    if (options->threads < 0) {
        return "`threads` is negative";
    }
    if (options->pool != NULL && options->pool->parallel_for == NULL) {
        return "the pool has no `parallel_for`";
    }
    if (allocator != NULL && (allocator->allocate == NULL || allocator->release == NULL)) {
        return "the allocator needs both `allocate` and `release`";
    }
    if (options->scratch == NULL && options->scratch_bytes > 0) {
        return "`scratch` is NULL, but `scratch_bytes` is not 0";
    }
    return NULL;
}

static wf_status check_list(const char *role, const wf_array *arrays, size_t count,
                            int64_t expected, wf_error *error) {
    if (count != (size_t)expected) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the model has %" PRId64 " %s%s, but got %zu",
                        expected, role, expected == 1 ? "" : "s", count);
    }
    if (arrays == NULL && count > 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the list of %ss is NULL", role);
    }
    return WF_OK;
}

static bool fits_port(const wf_array *array, const rt_port *port) {
    if (array->dtype != port->dtype || array->shape.rank != port->rank) {
        return false;
    }
    for (int axis = 0; axis < array->shape.rank; axis++) {
        if (port->sizes[axis] != WF_UNKNOWN_SIZE && port->sizes[axis] != array->shape.sizes[axis]) {
            return false;
        }
    }
    return true;
}

static wf_status check_input(const rt_request *request, size_t index) {
    const rt_port *port = &request->model->inputs[index];
    const wf_array *input = &request->inputs[index];
    if (!port->needed) {
        return WF_OK;
    }
    if (!fits_port(input, port)) {
        return rt_port_error(request->error, WF_INVALID_ARGUMENT, "input", port,
                             "expected %s, but got %s", port->type,
                             rt_describe_type(input->dtype, &input->shape).text);
    }
    const char *fault =
        request->is_dry ? rt_type_fault(input->dtype, &input->shape) : rt_array_fault(input);
    if (fault != NULL) {
        return rt_port_error(request->error, WF_INVALID_ARGUMENT, "input", port, "%s %s",
                             rt_describe_type(input->dtype, &input->shape).text, fault);
    }
    return WF_OK;
}

// What a real run and a dry one both need.
static wf_status check_request(const rt_request *request, size_t input_count) {
    wf_status status = rt_check_model(request->model, request->error);
    if (status != WF_OK) {
        return status;
    }
    const char *fault = options_fault(request->options);
    if (fault != NULL) {
        return rt_error(request->error, WF_INVALID_ARGUMENT, "in the run's options, %s", fault);
    }
    status = check_list("input", request->inputs, input_count, request->model->input_count,
                        request->error);
    for (size_t index = 0; status == WF_OK && index < input_count; index++) {
        status = check_input(request, index);
    }
    if (status == WF_OK) {
        status =
            rt_check_callbacks(request->model, request->options, request->is_dry, request->error);
    }
    return status;
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a_bytes > 0 && b_bytes > 0 &&
           ((uintptr_t)b - (uintptr_t)a < a_bytes || (uintptr_t)a - (uintptr_t)b < b_bytes);
}

static bool overlaps_offsets(const void *data, size_t bytes, const wf_array *array) {
    return array->offsets != NULL &&
           overlap(data, bytes, array->offsets, array->offset_capacity * sizeof(int64_t));
}

static bool overlaps_input(const void *data, size_t bytes, const wf_array *input) {
    if (input->dtype == WF_STRING) {
        return overlap(data, bytes, input->data, input->capacity) ||
               overlaps_offsets(data, bytes, input);
    }
    return overlap(data, bytes, input->data, input->capacity) &&
           overlap(data, bytes, input->data, (size_t)rt_array_bytes(input->dtype, &input->shape));
}

// The port of a needed input, or of one of the first `output_count` outputs, that has some of its
// bytes in this memory. Otherwise NULL.
static const rt_port *find_overlap(const rt_request *request, const void *data, size_t bytes,
                                   size_t output_count) {
    const wf_model *model = request->model;
    for (int64_t index = 0; index < model->input_count; index++) {
        if (model->inputs[index].needed && overlaps_input(data, bytes, &request->inputs[index])) {
            return &model->inputs[index];
        }
    }
    for (size_t index = 0; index < output_count; index++) {
        const wf_array *output = &request->outputs[index];
        if (overlap(data, bytes, output->data, output->capacity) ||
            overlaps_offsets(data, bytes, output)) {
            return &model->outputs[index];
        }
    }
    return NULL;
}

static wf_status check_output(const rt_request *request, size_t index, bool is_apart) {
    const rt_port *port = &request->model->outputs[index];
    const wf_array *output = &request->outputs[index];
    wf_error *error = request->error;
    if (output->data == NULL && output->capacity > 0) {
        return rt_port_error(error, WF_INVALID_ARGUMENT, "output", port,
                             "the buffer of %zu bytes is NULL", output->capacity);
    }
    if (output->data == NULL && output->offsets == NULL) {
        return WF_OK;
    }
    if (output->owner == NULL && output->dtype != WF_NO_DTYPE && output->dtype != port->dtype) {
        return rt_port_error(error, WF_INVALID_ARGUMENT, "output", port,
                             "expected a buffer for %s, but got %s", port->type,
                             rt_describe_type(output->dtype, &output->shape).text);
    }
    bool has_strings = port->dtype == WF_STRING;
    if (has_strings && output->owner == NULL && output->offsets == NULL) {
        return rt_port_error(error, WF_INVALID_ARGUMENT, "output", port,
                             "the buffer has no offsets: make it with wf_array_wrap_strings()");
    }
    if (!rt_is_aligned(has_strings ? output->offsets : output->data, (wf_dtype)port->dtype)) {
        return rt_port_error(error, WF_INVALID_ARGUMENT, "output", port,
                             "the buffer is not aligned for %s", port->type);
    }
    if (is_apart) {
        return WF_OK;
    }
    const rt_port *other = find_overlap(request, output->data, output->capacity, index);
    if (other == NULL && output->offsets != NULL) {
        other = overlaps_offsets(output->data, output->capacity, output)
                    ? port
                    : find_overlap(request, output->offsets,
                                   output->offset_capacity * sizeof(int64_t), index);
    }
    if (other != NULL) {
        return rt_port_error(error, WF_INVALID_ARGUMENT, "output", port,
                             "its memory overlaps that of \"%s\"", other->name);
    }
    return WF_OK;
}

// The memory that the run will write to.
static wf_status check_destinations(const rt_request *request, size_t output_count) {
    const wf_model *model = request->model;
    wf_status status =
        check_list("output", request->outputs, output_count, model->output_count, request->error);
    bool are_apart = output_count > FEW_OUTPUTS && status == WF_OK && rt_outputs_are_apart(request);
    for (size_t index = 0; status == WF_OK && index < output_count; index++) {
        status = check_output(request, index, are_apart);
    }
    if (status != WF_OK) {
        return status;
    }
    if (overlap(request->inputs, (size_t)model->input_count * sizeof(wf_array), request->outputs,
                output_count * sizeof(wf_array))) {
        return rt_error(request->error, WF_INVALID_ARGUMENT,
                        "the list of outputs overlaps the list of inputs");
    }
    const wf_run_options *options = request->options;
    const rt_port *other =
        options->scratch_bytes == 0
            ? NULL
            : find_overlap(request, options->scratch, options->scratch_bytes, output_count);
    if (other != NULL) {
        return rt_error(request->error, WF_INVALID_ARGUMENT,
                        "the scratch overlaps the memory of \"%s\"", other->name);
    }
    return WF_OK;
}

// Running ---------------------------------------------------------------------------------------

static inline wf_status check_and_run(const rt_request *request, size_t input_count,
                                      size_t output_count) {
    wf_status status = check_request(request, input_count);
    if (status == WF_OK) {
        status = rt_check_weights(request->model, &request->options->weights, request->error);
    }
    if (status == WF_OK) {
        status = check_destinations(request, output_count);
    }
    return status == WF_OK ? rt_execute(request, NULL) : status;
}

wf_status wf_model_run(const wf_model *model, const wf_array *inputs, size_t input_count,
                       wf_array *outputs, size_t output_count, const wf_run_options *options,
                       wf_error *error) {
    rt_request request = {
        .model = rt_model_for_this_processor(model),
        .inputs = inputs,
        .outputs = outputs,
        .options = options != NULL ? options : &default_options,
        .error = error,
    };
    const rt_profile_head *profile = (const rt_profile_head *)request.options->profile;
    return profile == NULL ? check_and_run(&request, input_count, output_count)
                           : profile->time_run(check_and_run, &request, input_count, output_count);
}

wf_status wf_model_scratch_bytes(const wf_model *model, const wf_array *inputs, size_t input_count,
                                 const wf_run_options *options, size_t *bytes, wf_error *error) {
    if (bytes == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the place for the scratch's size is NULL");
    }
    *bytes = 0;
    rt_request request = {
        .model = rt_model_for_this_processor(model),
        .inputs = inputs,
        .options = options != NULL ? options : &default_options,
        .error = error,
        .is_dry = true,
    };
    wf_status status = check_request(&request, input_count);
    if (status != WF_OK) {
        return status;
    }
    if (request.model->has_data_dependent_sizes) {
        return rt_scratch_is_unknown(error);
    }
    return rt_execute(&request, bytes);
}
