// Looks inside the compiler. Give it a stage, such as "loops", "asm" or "all", to see that too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

// Prints the stage, and returns its text for the caller to free, or NULL.
static char *show(const wf_graph *graph, const char *stage) {
    wf_error error;
    char *text = wf_dump(graph, stage, NULL, &error);
    if (text == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return NULL;
    }
    printf("-- %s\n%s\n", stage, text);
    return text;
}

// Whether the stage's text has a transpose exactly when it should.
static bool show_transposes(const wf_graph *graph, const char *stage, bool expected) {
    char *text = show(graph, stage);
    bool is_right = text != NULL && (strstr(text, "= transpose(") != NULL) == expected;
    free(text);
    return is_right;
}

int main(int argc, char **argv) {
    printf("The stages are:");
    for (size_t index = 0; wf_dump_stage(index) != NULL; index++) {
        printf(" %s", wf_dump_stage(index));
    }
    printf("\n\n");

    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "rows, 64");
    wf_tensor *shifted = wf_add(wf_exp(wf_transpose(x, WF_AXES(1, 0))), wf_scalar(graph, 1));
    wf_output("y", wf_transpose(shifted, WF_AXES(1, 0)));

    bool is_right = show_transposes(graph, "graph", true) &&
                    show_transposes(graph, "eliminate_transposes", false);
    char *last = show(graph, argc > 1 ? argv[1] : "kernels");
    is_right = is_right && last != NULL;
    free(last);
    wf_graph_free(graph);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
