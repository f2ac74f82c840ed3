#include "runtime/variables.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/store.h"

typedef struct binding {
    rt_run *run;
    void (*enter)(rt_run *run, const wf_array *arrays);
    wf_array *arrays;
    // Only for an initialiser. A variable that it makes joins the store once the run has succeeded.
    bool *is_missing;
    rt_variable *made;
    size_t made_count;
} binding;

static bool has_type(const wf_array *value, const rt_port *port) {
    bool has = value->dtype == port->dtype && value->shape.rank == port->rank;
    for (int axis = 0; has && axis < value->shape.rank; axis++) {
        has = value->shape.sizes[axis] == port->sizes[axis];
    }
    return has;
}

static wf_status make_variable(binding *state, const rt_port *port, wf_array *array) {
    wf_shape shape;
    rt_set_shape(&shape, port->rank, port->sizes);
    wf_status status = wf_array_allocate(array, (wf_dtype)port->dtype, shape, state->run->error);
    state->made[state->made_count++] = (rt_variable){port->name, *array};
    return status;
}

static wf_status bind_variable(binding *state, int64_t index) {
    const rt_run *run = state->run;
    const rt_port *port = &run->model->variables[index];
    wf_array *array = &state->arrays[run->model->input_count + index];
    const rt_variable *variable = rt_store_find(run->options->store, port->name);
    if (state->is_missing != NULL) {
        state->is_missing[index] = variable == NULL;
    }
    if (variable == NULL) {
        return state->is_missing != NULL
                   ? make_variable(state, port, array)
                   : rt_port_error(run->error, WF_FAILED_PRECONDITION, "variable", port,
                                   "the store lacks it: initialise, restore or set it first");
    }
    const wf_array *value = &variable->value;
    if (!has_type(value, port)) {
        return rt_port_error(run->error, WF_FAILED_PRECONDITION, "variable", port,
                             "expected %s, but the store has %s", port->type,
                             rt_describe_type(value->dtype, &value->shape).text);
    }
    // The entry knows the rest.
    array->data = value->data;
    return WF_OK;
}

static rt_access access_of(const wf_model *model) {
    bool writes = model->initializes != 0;
    for (int64_t index = 0; !writes && index < model->variable_count; index++) {
        writes = model->variables[index].updated != 0;
    }
    return writes ? RT_WRITES : RT_READS;
}

static void enter_with_store(binding *state) {
    rt_run *run = state->run;
    wf_store *store = run->options->store;
    if (store == NULL) {
        run->status = rt_port_error(run->error, WF_FAILED_PRECONDITION, "variable",
                                    run->model->variables, "the run's options have no `store`");
        return;
    }
    rt_hold hold;
    run->status = rt_store_enter(&hold, store, access_of(run->model), run->cancel, run->error);
    if (run->status != WF_OK) {
        return;
    }
    run->holds_store = true;
    for (int64_t index = 0; run->status == WF_OK && index < run->model->variable_count; index++) {
        run->status = bind_variable(state, index);
    }
    if (run->status == WF_OK) {
        state->enter(run, state->arrays);
    }
    if (run->status == WF_OK && state->made_count > 0) {
        run->status = rt_store_adopt(store, state->made, state->made_count, run->error);
    }
    run->holds_store = false;
    rt_store_leave(&hold);
    for (size_t i = 0; i < state->made_count; i++) {
        wf_array_release(&state->made[i].value);
    }
}

void rt_with_variables(rt_run *run, const wf_array *inputs,
                       void (*enter)(rt_run *run, const wf_array *arrays)) {
    const wf_model *model = run->model;
    int64_t count = model->input_count + model->variable_count + model->initializes;
    binding state = {run, enter, wf_rt_temporary(run, count * (int64_t)sizeof(wf_array))};
    if (model->initializes) {
        state.is_missing = wf_rt_temporary(run, model->variable_count);
        state.made = wf_rt_temporary(run, model->variable_count * (int64_t)sizeof(rt_variable));
    }
    if (run->status != WF_OK) {
        return;
    }
    // A dry run's temporaries have no memory behind them.
    wf_array *for_dry_run = run->is_dry ? calloc((size_t)count, sizeof(wf_array)) : NULL;
    state.arrays = run->is_dry ? for_dry_run : state.arrays;
    if (state.arrays == NULL) {
        run->status = rt_error(run->error, WF_RESOURCE_EXHAUSTED, "out of memory");
        return;
    }
    if (model->input_count > 0) {
        memcpy(state.arrays, inputs, (size_t)model->input_count * sizeof(wf_array));
    }
    if (model->initializes) {
        state.arrays[count - 1].data = state.is_missing;
    }
    if (run->is_dry) {
        enter(run, state.arrays);
    } else {
        enter_with_store(&state);
    }
    free(for_dry_run);
}
