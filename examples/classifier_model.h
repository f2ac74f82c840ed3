// A classifier of the points in spirals.h, and its training step.
#ifndef EXAMPLES_CLASSIFIER_MODEL_H
#define EXAMPLES_CLASSIFIER_MODEL_H

#include <weft/weft.h>

#include "spirals.h"

enum {
    HIDDEN = 32
};

static inline wf_tensor *dense(wf_tensor *x, int width, const char *matrix_name,
                               const char *bias_name) {
    wf_graph *graph = wf_graph_of(x);
    int64_t features = wf_tensor_shape(x).sizes[1];
    wf_normal_options spread = {.stddev = wf_scalar(graph, sqrt(2.0 / (double)features))};
    wf_tensor *initial = wf_random_normal(graph, WF_SIZES(features, width), &spread);
    wf_tensor *matrix = wf_variable(matrix_name, initial, NULL);
    wf_tensor *bias = wf_variable(bias_name, wf_zeros(graph, WF_FLOAT32, WF_SIZES(width)), NULL);
    return wf_add(wf_matmul(x, matrix, NULL), bias);
}

static inline wf_tensor *classifier_logits(wf_graph *graph) {
    wf_set_random_seed(graph, 1);
    wf_tensor *x = wf_input(graph, "points", WF_FLOAT32, "batch, 2");
    x = wf_tanh(dense(x, HIDDEN, "matrix0", "bias0"));
    x = wf_tanh(dense(x, HIDDEN, "matrix1", "bias1"));
    return dense(x, SPIRALS, "matrix2", "bias2");
}

// Gives the store its first weights, and returns one program for both passes and the update.
static inline wf_program *start_training(wf_store *store, wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *logits = classifier_logits(graph);
    wf_tensor *labels = wf_input(graph, "labels", WF_INT32, "batch");
    wf_tensor *losses = wf_sparse_softmax_cross_entropy_with_logits(labels, logits).loss;
    wf_tensor *loss = wf_reduce_mean(losses, WF_ALL_AXES, NULL);
    wf_adam_minimize(loss, wf_scalar(graph, 0.01), NULL);
    wf_output("loss", loss);

    bool is_ready = wf_store_initialize(store, graph, error) == WF_OK;
    wf_program *step = is_ready ? wf_compile(graph, NULL, error) : NULL;
    wf_graph_free(graph);
    return step;
}

static inline wf_status train_on(const spiral_batch *batch, const wf_program *step, wf_store *store,
                                 float *loss, wf_error *error) {
    wf_array inputs[] = {wf_array_wrap(WF_FLOAT32, WF_SHAPE(BATCH, 2), batch->points),
                         wf_array_wrap(WF_INT32, WF_SHAPE(BATCH), batch->labels)};
    wf_array output = wf_array_buffer(loss, sizeof(*loss));
    return wf_run(step, inputs, 2, &output, 1, &(wf_run_options){.store = store}, error);
}

#endif
