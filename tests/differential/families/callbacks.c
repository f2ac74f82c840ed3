// Calls of C functions. Each depends only on its operand, though it may be declared stateful.
#include <string.h>

#include "tests/differential/families.h"

static wf_status copy_backwards(wf_call *call, __attribute__((unused)) void *context) {
    const wf_array *x = &call->inputs[0];
    size_t bytes = wf_dtype_size(x->dtype);
    size_t count = (size_t)wf_array_count(x);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)call->outputs[0].data + i * bytes,
               (const char *)x->data + (count - 1 - i) * bytes, bytes);
    }
    return WF_OK;
}

static wf_status keep_odd(wf_call *call, __attribute__((unused)) void *context) {
    const int32_t *numbers = call->inputs[0].data;
    int64_t count = wf_array_count(&call->inputs[0]);
    int64_t kept = 0;
    wf_status status = wf_call_set_shape(call, 0, WF_SHAPE(count));
    for (int64_t i = 0; status == WF_OK && i < count; i++) {
        ((int32_t *)call->outputs[0].data)[kept] = numbers[i];
        kept += numbers[i] & 1;
    }
    return status == WF_OK ? wf_call_set_shape(call, 0, WF_SHAPE(kept)) : status;
}

static wf_status refuse(wf_call *call, __attribute__((unused)) void *context) {
    return wf_call_fail(call, WF_INVALID_ARGUMENT, "refused");
}

static const wf_named_callback functions[] = {
    {"copy_backwards", copy_backwards}, {"keep_odd", keep_odd}, {"refuse", refuse}};

static wf_tensor *call_on(generator *g, const char *name, value x, wf_callback_output output) {
    g->program->callbacks = functions;
    g->program->callback_count = IR_COUNT(functions);
    wf_callback_options options = {.pure = chance(g, 50)};
    return wf_item(
        wf_callback(g->program->graph, name, NULL, WF_LIST(x.tensor), &output, 1, &options), 0);
}

static value same_shape_step(generator *g, value x) {
    const char *name = plants_fault(g) ? "refuse" : "copy_backwards";
    x.tensor = call_on(g, name, x, (wf_callback_output){dtype_of(x), sizes_of(x.tensor)});
    return meets_fault(g, x);
}

static value decided_shape_step(generator *g, value x) {
    wf_callback_output output = {WF_INT32, .decided_rank = 1};
    return (value){call_on(g, "keep_odd", converted(x, WF_INT32), output),
                   WF_SHAPE(WF_UNKNOWN_SIZE)};
}

static const step steps[] = {
    {same_shape_step, is_dense},
    {same_shape_step, is_dense},
    {decided_shape_step, is_dense},
};

DEFINE_FAMILY(callbacks, steps);
