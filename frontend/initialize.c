// Initialises a store by running the graph's initialiser, which is compiled only if there is work.
#include <stdlib.h>
#include <weft/program.h>
#include <weft/variables.h>

#include "frontend/graph.h"
#include "runtime/error.h"
#include "runtime/store.h"

// Also checks the types of those that are there.
static wf_status find_missing(const wf_store *store, const wf_graph *graph, bool *is_any_missing,
                              wf_error *error) {
    rt_hold hold;
    wf_status status = rt_store_enter(&hold, store, RT_READS, NULL, error);
    if (status != WF_OK) {
        return status;
    }
    for (size_t i = 0; status == WF_OK && i < graph->variables.count; i++) {
        const wf_tensor *variable = graph->variables.items[i];
        const rt_variable *stored = rt_store_find(store, wf_variable_name(variable));
        wf_shape shape = wf_tensor_shape(variable);
        *is_any_missing |= stored == NULL;
        if (stored != NULL) {
            status = rt_expect_variable_type(stored, wf_tensor_dtype(variable), &shape, error);
        }
    }
    rt_store_leave(&hold);
    return status;
}

static wf_status run_without_inputs(const wf_program *program, wf_store *store, wf_error *error) {
    const wf_model *model = wf_program_model(program);
    size_t count = wf_model_input_count(model);
    for (size_t i = 0; i < count; i++) {
        if (wf_model_input(model, i).needed) {
            return rt_error(error, WF_FAILED_PRECONDITION,
                            "an initial value depends on the input \"%s\", which has no value: "
                            "compile with `initializer` set, and run that program",
                            wf_model_input(model, i).name);
        }
    }
    wf_array *inputs = calloc(count + 1, sizeof(wf_array));
    if (inputs == NULL) {
        return rt_error(error, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
    wf_status status =
        wf_run(program, inputs, count, NULL, 0, &(wf_run_options){.store = store}, error);
    free(inputs);
    return status;
}

wf_status wf_store_initialize(wf_store *store, const wf_graph *graph, wf_error *error) {
    wf_error unread;
    error = error != NULL ? error : &unread;
    bool is_any_missing = false;
    wf_status status = wf_graph_status(graph, error);
    if (status == WF_OK) {
        status = find_missing(store, graph, &is_any_missing, error);
    }
    if (status != WF_OK || !is_any_missing) {
        return status;
    }
    wf_program *program = wf_compile(graph, &(wf_compile_options){.initializer = true}, error);
    status = program == NULL ? error->code : run_without_inputs(program, store, error);
    wf_program_free(program);
    return status;
}
