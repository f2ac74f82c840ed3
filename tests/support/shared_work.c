#include "tests/support/shared_work.h"

#include <string.h>

enum {
    SIDE = 48, // more than plain loops take
    LENGTH = SIDE * SIDE * 16,
    COUNT_LENGTH = 64 * 1024,
    MOST_OUTPUTS = 6,
    // More than wf_eval() keeps.
    EVALUATED_SHAPES = 80,
};

wf_store *shared_store;
wf_profile *shared_profile;
wf_state shared_state;

static wf_graph *counting_graph;
static wf_program *counter;
static wf_program *mixed;
static float samples[LENGTH];
static wf_array expected[MOST_OUTPUTS];

static wf_status copy_scalar(wf_call *call, void *context) {
    (void)context;
    memcpy(call->outputs[0].data, call->inputs[0].data, sizeof(float));
    return WF_OK;
}

static wf_program *compile_mixed(void) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "n");
    wf_tensor *matrices = wf_reshape(x, WF_SIZES(-1, SIDE, SIDE));
    wf_output("drawn",
              wf_random_uniform(graph, WF_SIZES(4), &(wf_uniform_options){.seed = WF_SEED(1)}));
    wf_output("order", wf_argsort(x, 0, NULL));
    wf_output("determinants", wf_matrix_determinant(matrices));
    wf_tensor *text = wf_as_string(wf_cast(x, WF_INT32), NULL);
    wf_output("words", wf_unique(wf_string_upper(text, &(wf_case_options){true}), NULL).indices);
    wf_list copies =
        wf_callback(graph, "copy", copy_scalar, WF_LIST(wf_reduce_sum(x, WF_ALL_AXES, NULL)),
                    &(wf_callback_output){WF_FLOAT32}, 1, NULL);
    wf_output("sum", wf_item(copies, 0));
    if (HAS_FOURIER) {
        wf_output("spectra", wf_rfft(matrices, NULL));
    }
    wf_program *program = wf_compile(graph, &(wf_compile_options){.profile = true}, NULL);
    wf_graph_free(graph);
    return program;
}

static bool run_mixed(wf_array *outputs, const wf_run_options *options) {
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(LENGTH), samples);
    size_t count = wf_model_output_count(wf_program_model(mixed));
    return wf_run(mixed, &input, 1, outputs, count, options, NULL) == WF_OK;
}

int start_shared_work(void **state) {
    (void)state;
    for (int i = 0; i < LENGTH; i++) {
        samples[i] = (float)((int64_t)i * i * 7919 % 10007) / 4000;
    }
    counting_graph = wf_graph_new();
    wf_tensor *counts =
        wf_variable("counts", wf_zeros(counting_graph, WF_INT32, WF_SIZES(COUNT_LENGTH)), NULL);
    wf_output("spread", wf_subtract(wf_reduce_max(counts, WF_ALL_AXES, NULL),
                                    wf_reduce_min(counts, WF_ALL_AXES, NULL)));
    wf_assign_add(counts, wf_scalar(counting_graph, 1));
    counter = wf_compile(counting_graph, NULL, NULL);
    shared_store = wf_store_new();
    mixed = compile_mixed();
    shared_profile = wf_profile_new(wf_program_model(mixed), NULL);
    return wf_store_initialize(shared_store, counting_graph, NULL) != WF_OK ||
           !run_mixed(expected, &(wf_run_options){.threads = 1});
}

int free_shared_work(void **state) {
    (void)state;
    for (int i = 0; i < MOST_OUTPUTS; i++) {
        wf_array_release(&expected[i]);
    }
    wf_profile_free(shared_profile);
    wf_program_free(mixed);
    wf_program_free(counter);
    wf_store_free(shared_store);
    wf_graph_free(counting_graph);
    return 0;
}

bool runs_mixed_program(int threads) {
    wf_array outputs[MOST_OUTPUTS] = {0};
    bool is_right = run_mixed(
        outputs,
        &(wf_run_options){.threads = threads, .state = &shared_state, .profile = shared_profile});
    for (int i = 0; i < MOST_OUTPUTS; i++) {
        size_t bytes = (size_t)wf_array_count(&expected[i]) * wf_dtype_size(expected[i].dtype);
        // The first is drawn anew.
        is_right = is_right &&
                   (i == 0 || bytes == 0 || memcmp(outputs[i].data, expected[i].data, bytes) == 0);
        wf_array_release(&outputs[i]);
    }
    return is_right;
}

static bool gives(const wf_program *program, int32_t wanted) {
    int32_t value = -1;
    wf_array output = wf_array_buffer(&value, sizeof(value));
    return wf_run(program, NULL, 0, &output, 1, &(wf_run_options){.store = shared_store}, NULL) ==
               WF_OK &&
           value == wanted;
}

bool counts_up(void) {
    return gives(counter, 0);
}

int read_count(void) {
    wf_array counts = {0};
    if (wf_store_get(shared_store, "counts", &counts, NULL) != WF_OK) {
        return -1;
    }
    const int32_t *items = counts.data;
    int count = memcmp(items, items + 1, (COUNT_LENGTH - 1) * sizeof(*items)) == 0 ? items[0] : -1;
    wf_array_release(&counts);
    return count;
}

static wf_tensor *sum_of_ones(wf_graph *graph, int count) {
    return wf_reduce_sum(
        wf_cast(wf_cumprod(wf_ones(graph, WF_FLOAT32, WF_SIZES(count)), 0, NULL), WF_INT32),
        WF_ALL_AXES, NULL);
}

static bool compiles_to(const wf_graph *graph, int32_t wanted) {
    wf_program *program = wf_compile(graph, NULL, NULL);
    bool is_right = gives(program, wanted);
    wf_program_free(program);
    return is_right;
}

bool compiles_own_graph(int number) {
    wf_graph *graph = wf_graph_new();
    wf_output("y", sum_of_ones(graph, number));
    bool is_right = compiles_to(graph, number);
    wf_graph_free(graph);
    return is_right;
}

bool evaluates(int number) {
    wf_graph *graph = wf_graph_new();
    int32_t count = 2 + (number % EVALUATED_SHAPES);
    int32_t value = -1;
    wf_array result = wf_array_buffer(&value, sizeof(value));
    wf_status status = wf_eval(sum_of_ones(graph, count), &result, NULL);
    wf_graph_free(graph);
    return status == WF_OK && value == count;
}

bool compiles_shared_graph(void) {
    return compiles_to(counting_graph, 0);
}
