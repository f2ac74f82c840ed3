// A loop and a branch, written for one number and mapped over many, and then a scan of the results.
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum {
    COUNT = 10,
    MOST_STEPS = 19 // which 9 takes
};

static wf_tensor *halve(wf_graph *graph, void *n) {
    return wf_floordiv(n, wf_scalar(graph, 2));
}

static wf_tensor *triple_and_add_one(wf_graph *graph, void *n) {
    return wf_add(wf_multiply(n, wf_scalar(graph, 3)), wf_scalar(graph, 1));
}

static wf_tensor *is_above_one(wf_list n_and_steps, void *graph) {
    return wf_greater(wf_item(n_and_steps, 0), wf_scalar(graph, 1));
}

static wf_list step(wf_list n_and_steps, void *graph) {
    wf_tensor *n = wf_item(n_and_steps, 0);
    wf_tensor *is_even = wf_equal(wf_floormod(n, wf_scalar(graph, 2)), wf_scalar(graph, 0));
    return WF_LIST(wf_cond(is_even, halve, triple_and_add_one, n),
                   wf_add(wf_item(n_and_steps, 1), wf_scalar(graph, 1)));
}

// How many steps Collatz's sequence takes from n to 1. Each element stops on its own.
static wf_tensor *count_steps(wf_tensor *n, void *graph) {
    wf_list start = WF_LIST(n, wf_scalar_int(graph, 0));
    return wf_item(wf_while_loop(is_above_one, step, start, &(wf_while_options){graph}), 1);
}

static wf_tensor *keep_greater(wf_tensor *record, wf_tensor *steps, void *context) {
    (void)context;
    return wf_maximum(record, steps);
}

static wf_program *compile_records(wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *starts = wf_input(graph, "starts", WF_INT64, "count");
    wf_tensor *steps = wf_map_fn(count_steps, starts, &(wf_map_options){graph});
    wf_output("steps", steps);
    wf_output("records", wf_scan(keep_greater, steps, NULL, NULL));
    wf_program *program = wf_compile(graph, NULL, error);
    wf_graph_free(graph);
    return program;
}

int main(void) {
    const int64_t starts[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    wf_array input = wf_array_wrap(WF_INT64, WF_SHAPE(COUNT), starts);
    wf_array outputs[2] = {{0}};
    wf_error error;
    wf_program *program = compile_records(&error);
    bool has_run = program != NULL && wf_run(program, &input, 1, outputs, 2, NULL, &error) == WF_OK;
    wf_program_free(program);
    if (!has_run) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    wf_array_print(&outputs[0], stdout, NULL);
    wf_array_print(&outputs[1], stdout, NULL);
    bool is_right = ((const int32_t *)outputs[1].data)[COUNT - 1] == MOST_STEPS;
    wf_array_release(&outputs[0]);
    wf_array_release(&outputs[1]);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
