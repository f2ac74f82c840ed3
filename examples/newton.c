// Fits a logistic regression by Newton's method. The Hessian is the gradient of the gradient.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum {
    SAMPLES = 20000,
    FEATURES = 4,
    // The number of right digits doubles with each step near the end.
    MOST_STEPS = 10,
};

static const double true_weights[FEATURES] = {1.5, -2, 0.5, 0};

static wf_tensor *times_vector(wf_tensor *matrix, wf_tensor *vector) {
    return wf_einsum("ij,j->i", WF_LIST(matrix, vector));
}

// The mean negative log-likelihood of data that is drawn once, when the store is initialised.
static wf_tensor *logistic_loss(wf_tensor *weights) {
    wf_graph *graph = wf_graph_of(weights);
    wf_set_random_seed(graph, 1);
    wf_tensor *draws = wf_random_normal(graph, WF_SIZES(SAMPLES, FEATURES),
                                        &(wf_normal_options){.dtype = WF_FLOAT64});
    wf_tensor *x = wf_variable("x", draws, &(wf_variable_options){.untrainable = true});
    wf_tensor *truth = wf_constant(graph, WF_FLOAT64, WF_SHAPE(FEATURES), true_weights, FEATURES);
    draws = wf_random_uniform(graph, WF_SIZES(SAMPLES), &(wf_uniform_options){.dtype = WF_FLOAT64});
    wf_tensor *y = wf_variable("y", wf_less(draws, wf_sigmoid(times_vector(x, truth))), NULL);

    wf_tensor *logits = times_vector(x, weights);
    wf_tensor *losses = wf_softplus(wf_where(y, wf_negative(logits), logits));
    return wf_reduce_mean(losses, WF_ALL_AXES, NULL);
}

typedef struct derivative {
    wf_tensor *weights;
    wf_tensor *gradient;
} derivative;

static wf_tensor *hessian_times(wf_tensor *direction, void *context) {
    const derivative *first = context;
    return wf_gradient(wf_multiply(first->gradient, direction), first->weights);
}

static void build_step(wf_graph *graph) {
    wf_tensor *weights =
        wf_variable("weights", wf_zeros(graph, WF_FLOAT64, WF_SIZES(FEATURES)), NULL);
    wf_tensor *loss = logistic_loss(weights);
    derivative first = {weights, wf_gradient(loss, weights)};
    wf_tensor *directions = wf_diag(wf_ones_like(weights));
    wf_tensor *hessian = wf_map_fn(hessian_times, directions, &(wf_map_options){.context = &first});
    wf_tensor *change = wf_matrix_solve(hessian, wf_expand_dims(first.gradient, 1), NULL);
    wf_output("loss", loss);
    wf_output("slope", wf_reduce_max(wf_abs(first.gradient), WF_ALL_AXES, NULL));
    wf_output("fitted", wf_assign_sub(weights, wf_squeeze(change, WF_AXES(1))));
}

static bool is_near_truth(const double *weights) {
    bool is_near = true;
    for (int index = 0; index < FEATURES; index++) {
        printf("weight %d: %7.4f, drawn with %4.1f\n", index, weights[index], true_weights[index]);
        is_near = is_near && fabs(weights[index] - true_weights[index]) < 0.1;
    }
    return is_near;
}

static bool fit(const wf_program *step, wf_store *store) {
    double loss = 0;
    double slope = 0;
    double weights[FEATURES] = {0};
    wf_array outputs[] = {wf_array_buffer(&loss, sizeof(loss)),
                          wf_array_buffer(&slope, sizeof(slope)),
                          wf_array_buffer(weights, sizeof(weights))};
    for (int count = 1; count <= MOST_STEPS; count++) {
        wf_error error;
        if (wf_run(step, NULL, 0, outputs, 3, &(wf_run_options){.store = store}, &error) != WF_OK) {
            fprintf(stderr, "%s\n", error.message);
            return false;
        }
        printf("step %d: loss %.12f, slope %.1e\n", count, loss, slope);
        if (slope < 1e-12) {
            return is_near_truth(weights);
        }
    }
    return false;
}

int main(void) {
    wf_graph *graph = wf_graph_new();
    wf_store *store = wf_store_new();
    build_step(graph);
    wf_error error;
    bool is_ready = wf_store_initialize(store, graph, &error) == WF_OK;
    wf_program *step = is_ready ? wf_compile(graph, NULL, &error) : NULL;
    if (step == NULL) {
        fprintf(stderr, "%s\n", error.message);
    }
    bool is_right = step != NULL && fit(step, store);
    wf_program_free(step);
    wf_store_free(store);
    wf_graph_free(graph);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
