#include "runtime/weights.h"

#include <string.h>

#include "runtime/run.h"

static wf_status check_file(const wf_model *model, const wf_weights *weights, wf_error *error) {
    if ((uintptr_t)weights->data % RT_ALIGNMENT != 0) {
        return rt_error(error, WF_INVALID_ARGUMENT, "the weights are not aligned to %d bytes",
                        RT_ALIGNMENT);
    }
    const rt_weights_header *header = weights->data;
    if (weights->bytes < sizeof(*header) ||
        memcmp(header->magic, RT_WEIGHTS_MAGIC, sizeof(RT_WEIGHTS_MAGIC)) != 0) {
        return rt_error(error, WF_INVALID_ARGUMENT,
                        "the weights are not a file that was written with the model's object");
    }
    if (header->code_id != model->code_id) {
        return rt_error(error, WF_FAILED_PRECONDITION,
                        "the weights were compiled for other code: link the object that was "
                        "written with them");
    }
    if (weights->bytes - sizeof(*header) < (size_t)model->weight_bytes) {
        return rt_error(error, WF_DATA_LOSS,
                        "the weights are truncated: they have %zu bytes of %zu", weights->bytes,
                        sizeof(*header) + (size_t)model->weight_bytes);
    }
    return WF_OK;
}

wf_status rt_check_weights(const wf_model *model, const wf_weights *weights, wf_error *error) {
    if (model->code_id == 0) {
        return weights->data == NULL ? WF_OK
                                     : rt_error(error, WF_INVALID_ARGUMENT,
                                                "the run's options have `weights`, but the model "
                                                "holds its own");
    }
    if (weights->data == NULL) {
        return rt_error(error, WF_FAILED_PRECONDITION,
                        "the model's weights are in a file of their own, but the run's options "
                        "have no `weights`: see wf_weights_map()");
    }
    return check_file(model, weights, error);
}

const void *wf_rt_weights(const rt_run *run) {
    const rt_weights_header *header = run->options->weights.data;
    return header == NULL ? run->model->weights : header + 1;
}
