// Compiles the object that sharded_train.c runs. The number of examples stays symbolic, so the one
// object serves shards of every size.
//
// usage: sharded_compile OBJECT.o
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

// The logistic loss of one example, whose label is 1 or -1, and that loss's gradient.
static wf_list loss_and_gradient(wf_list example, void *weights) {
    wf_tensor *logit = wf_reduce_sum(wf_multiply(wf_item(example, 0), weights), WF_ALL_AXES, NULL);
    wf_tensor *loss = wf_softplus(wf_negative(wf_multiply(wf_item(example, 1), logit)));
    return WF_LIST(loss, wf_gradient(loss, weights));
}

static void build(wf_graph *graph) {
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT64, "examples, features");
    wf_tensor *labels = wf_input(graph, "labels", WF_FLOAT64, "examples");
    wf_tensor *weights = wf_input(graph, "weights", WF_FLOAT64, "features");
    wf_list results = wf_map_fn_list(loss_and_gradient, WF_LIST(x, labels),
                                     &(wf_map_options){.context = weights});
    wf_output("losses", wf_item(results, 0));
    // Not a mean: a mean of the shards' means would favour the examples in the smaller shards.
    wf_output("gradient_sum", wf_reduce_sum(wf_item(results, 1), WF_AXES(0), NULL));
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: sharded_compile OBJECT.o\n");
        return EXIT_FAILURE;
    }
    wf_graph *graph = wf_graph_new();
    build(graph);
    wf_error error;
    bool is_written = wf_compile_to_object(graph, arguments[1], NULL, &error) == WF_OK;
    if (!is_written) {
        fprintf(stderr, "%s\n", error.message);
    }
    wf_graph_free(graph);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
