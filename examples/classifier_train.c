// Trains a classifier and saves its variables. Then it restores them, freezes them into a graph
// that only predicts, and compiles that ahead of time for classifier_predict.c.
//
// usage: classifier_train WEIGHTS.safetensors OBJECT.o
#include <stdio.h>
#include <stdlib.h>

#include "classifier_model.h"

enum {
    STEPS = 1000,
    STEPS_PER_LINE = 100,
};

static wf_status train(const wf_program *step, wf_store *store, wf_error *error) {
    uint64_t seed = 1;
    float total = 0;
    for (int count = 1; count <= STEPS; count++) {
        spiral_batch batch;
        draw_batch(&batch, &seed);
        float loss = 0;
        if (train_on(&batch, step, store, &loss, error) != WF_OK) {
            return error->code;
        }
        total += loss;
        if (count % STEPS_PER_LINE == 0) {
            printf("step %4d of %d: loss %.4f\n", count, STEPS, total / STEPS_PER_LINE);
            total = 0;
        }
    }
    return WF_OK;
}

static bool train_and_save(const char *weights_path, wf_error *error) {
    wf_store *store = wf_store_new();
    wf_program *step = start_training(store, error);
    bool is_saved = step != NULL && train(step, store, error) == WF_OK &&
                    wf_store_save(store, weights_path, error) == WF_OK;
    wf_program_free(step);
    wf_store_free(store);
    return is_saved;
}

static bool compile_predictor(const char *weights_path, const char *object_path, wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_output("labels", wf_argmax(classifier_logits(graph), -1, NULL));
    wf_store *store = wf_store_new();
    bool is_written = wf_store_restore(store, weights_path, error) == WF_OK &&
                      wf_compile_to_object(graph, object_path,
                                           &(wf_compile_options){.frozen = store}, error) == WF_OK;
    wf_store_free(store);
    wf_graph_free(graph);
    return is_written;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: classifier_train WEIGHTS.safetensors OBJECT.o\n");
        return EXIT_FAILURE;
    }
    wf_error error;
    if (!train_and_save(arguments[1], &error) ||
        !compile_predictor(arguments[1], arguments[2], &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    printf("wrote %s and %s\n", arguments[1], arguments[2]);
    return EXIT_SUCCESS;
}
