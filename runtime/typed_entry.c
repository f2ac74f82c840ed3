// Turns the arguments of an object's typed entry points into arrays. It reads the model only
// through the public functions, for which one of another version has no ports, and is refused.
#include "runtime/abi.h"
#include "runtime/error.h"

static wf_array array_of(wf_port port, const rt_argument *argument) {
    if (argument->sizes == NULL) {
        return argument->pointer == NULL ? (wf_array){0} : *(const wf_array *)argument->pointer;
    }
    for (int axis = 0; axis < port.shape.rank; axis++) {
        port.shape.sizes[axis] = argument->sizes[axis];
    }
    return wf_array_wrap(port.dtype, port.shape, argument->pointer);
}

static wf_status wrap_inputs(const wf_model *model, const rt_argument *arguments, wf_array *inputs,
                             wf_error *error) {
    for (size_t i = 0; i < wf_model_input_count(model); i++) {
        wf_port port = wf_model_input(model, i);
        if (port.needed && arguments[i].sizes == NULL && arguments[i].pointer == NULL) {
            return rt_error(error, WF_INVALID_ARGUMENT, "the array for input \"%s\" is NULL",
                            port.name);
        }
        inputs[i] = array_of(port, &arguments[i]);
    }
    return WF_OK;
}

// The run works on copies of the caller's arrays, so it cannot see that two of them are one.
static wf_status check_array(const wf_model *model, const rt_argument *arguments, size_t output,
                             wf_error *error) {
    size_t position = wf_model_input_count(model) + output;
    const char *fault = arguments[position].pointer == NULL ? "NULL" : NULL;
    for (size_t i = 0; i < position && fault == NULL; i++) {
        if (arguments[i].sizes == NULL && arguments[i].pointer == arguments[position].pointer) {
            fault = "also an earlier argument";
        }
    }
    return fault == NULL ? WF_OK
                         : rt_error(error, WF_INVALID_ARGUMENT, "the array for output \"%s\" is %s",
                                    wf_model_output(model, output).name, fault);
}

int64_t wf_rt_run_typed(const wf_model *model, const rt_argument *arguments, wf_array *arrays,
                        const wf_run_options *options, wf_error *error) {
    size_t input_count = wf_model_input_count(model);
    size_t output_count = wf_model_output_count(model);
    const rt_argument *results = arguments + input_count;
    wf_array *outputs = arrays + input_count;
    wf_status status = wrap_inputs(model, arguments, arrays, error);
    for (size_t i = 0; i < output_count && status == WF_OK; i++) {
        status = results[i].sizes == NULL ? check_array(model, arguments, i, error) : WF_OK;
        outputs[i] = array_of(wf_model_output(model, i), &results[i]);
    }
    if (status != WF_OK) {
        return status;
    }
    status = wf_model_run(model, arrays, input_count, outputs, output_count, options, error);
    for (size_t i = 0; i < output_count; i++) {
        if (results[i].sizes == NULL) {
            *(wf_array *)results[i].pointer = outputs[i];
        } else {
            // NULL may stand for an output with no elements, and the run takes that as zeroed.
            wf_array_release(&outputs[i]);
        }
    }
    return status;
}

int64_t wf_rt_measure_typed(const wf_model *model, const rt_argument *arguments, wf_array *arrays,
                            const wf_run_options *options, size_t *bytes, wf_error *error) {
    wf_status status = wrap_inputs(model, arguments, arrays, error);
    return status != WF_OK ? status
                           : wf_model_scratch_bytes(model, arrays, wf_model_input_count(model),
                                                    options, bytes, error);
}
