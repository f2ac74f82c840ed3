// Softmax, written for one row, compiled once, and run on batches of any size.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum {
    CLASSES = 4
};

static wf_tensor *softmax_row(wf_tensor *row, void *context) {
    (void)context;
    wf_tensor *weights = wf_exp(wf_subtract(row, wf_reduce_max(row, WF_ALL_AXES, NULL)));
    return wf_divide(weights, wf_reduce_sum(weights, WF_ALL_AXES, NULL));
}

static wf_program *compile_softmax(wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *logits = wf_input(graph, "logits", WF_FLOAT32, "batch, 4");
    wf_output("probabilities", wf_map_fn(softmax_row, logits, NULL));
    // A mistake in any call above is reported here.
    wf_program *program = wf_compile(graph, NULL, error);
    wf_graph_free(graph);
    return program;
}

static bool is_softmax(const float *logits, const float *probabilities, int64_t batch) {
    for (int64_t first = 0; first < batch * CLASSES; first += CLASSES) {
        float total = 0;
        for (int64_t index = first; index < first + CLASSES; index++) {
            total += expf(logits[index]);
        }
        for (int64_t index = first; index < first + CLASSES; index++) {
            if (!(fabsf(probabilities[index] - expf(logits[index]) / total) < 1e-6F)) {
                return false;
            }
        }
    }
    return true;
}

static bool run_batch(const wf_program *program, int64_t batch) {
    static float logits[100000 * CLASSES];
    for (int64_t index = 0; index < batch * CLASSES; index++) {
        logits[index] = (float)(index % 7);
    }
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(batch, CLASSES), logits);
    wf_array output = {0};
    wf_error error;
    if (wf_run(program, &input, 1, &output, 1, NULL, &error) != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
        return false;
    }
    wf_array_print(&output, stdout, NULL);
    bool is_right = is_softmax(logits, output.data, batch);
    wf_array_release(&output);
    return is_right;
}

int main(void) {
    wf_error error;
    wf_program *program = compile_softmax(&error);
    if (program == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    bool is_right = run_batch(program, 2) && run_batch(program, 100000);
    wf_program_free(program);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
