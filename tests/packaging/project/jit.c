// Builds a graph, and either runs it or writes it as the object that the argument names.
#include <weft/weft.h>

#include "gives.h"

int main(int count, char **arguments) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "rows, columns");
    wf_output("sum", wf_reduce_sum(wf_multiply(x, x), WF_ALL_AXES, NULL));
    bool is_right = false;
    if (count > 1) {
        is_right = wf_compile_to_object(graph, arguments[1], NULL, NULL) == WF_OK;
    } else {
        wf_program *program = wf_compile(graph, NULL, NULL);
        is_right = program != NULL && gives(wf_program_model(program), 4, NULL, 1 + 4 + 9 + 16);
        wf_program_free(program);
    }
    wf_graph_free(graph);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
