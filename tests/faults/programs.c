#include "tests/faults/programs.h"

#include <string.h>

static wf_tensor *some_constants(wf_graph *graph) {
    return wf_nested_constant(graph, WF_FLOAT32, "[[0.5, 2], [3, -4]]");
}

static void build_tiny(wf_tensor *x) {
    wf_output("y", wf_add(wf_reshape(x, WF_SIZES(-1, 1, 1)), some_constants(wf_graph_of(x))));
}

// Variables, gradients, dots, and constants to fold.
static void build_training(wf_tensor *x) {
    wf_graph *graph = wf_graph_of(x);
    wf_tensor *weights = wf_variable("weights", some_constants(graph), NULL);
    wf_tensor *product = wf_matmul(wf_reshape(x, WF_SIZES(-1, 2)), weights, NULL);
    wf_tensor *scaled = wf_matmul(product, wf_exp(some_constants(graph)), NULL);
    wf_tensor *loss = wf_named(wf_reduce_mean(wf_square(scaled), WF_ALL_AXES, NULL), "loss");
    wf_sgd_minimize(loss, wf_scalar(graph, 1), &(wf_sgd_options){.momentum = wf_scalar(graph, 1)});
    wf_output("loss", loss);
}

static wf_tensor *multiply(wf_tensor *product, wf_tensor *element, void *context) {
    return wf_add(wf_multiply(product, element), context);
}

static wf_tensor *is_short(wf_list values, __attribute__((unused)) void *context) {
    wf_tensor *length = wf_dim(wf_item(values, 0), 0);
    return wf_less(length, wf_scalar_int(wf_graph_of(length), INT16_MAX));
}

static wf_list double_length(wf_list values, __attribute__((unused)) void *context) {
    return WF_LIST(wf_concat(WF_LIST(wf_item(values, 0), wf_item(values, 0)), 0));
}

static wf_tensor *negate(__attribute__((unused)) wf_graph *graph, void *x) {
    return wf_negative(x);
}

// Its sizes cannot fit those of any even input, so compiling turns it into a failure of the run.
static wf_tensor *take_threes(__attribute__((unused)) wf_graph *graph, void *x) {
    return wf_reshape(wf_reshape(x, WF_SIZES(-1, 3)), WF_SIZES(-1));
}

static wf_tensor *count_up_to(wf_tensor *element, __attribute__((unused)) void *context) {
    wf_tensor *limit = wf_to_int32(wf_abs(element));
    return wf_reduce_sum(wf_range(wf_zeros_like(limit), limit, wf_ones_like(limit)), WF_ALL_AXES,
                         NULL);
}

static void build_control(wf_tensor *x) {
    wf_graph *graph = wf_graph_of(x);
    wf_output("slope",
              wf_gradient(wf_scan(multiply, x, NULL, &(wf_scan_options){wf_scalar(graph, 1)}), x));
    wf_while_options growing = {.changing_axes = &WF_AXES(0)};
    wf_tensor *many = wf_item(wf_while_loop(is_short, double_length, WF_LIST(x), &growing), 0);
    wf_output("distinct", wf_unique(wf_sort(many, 0, NULL), NULL).values);
    wf_tensor *is_positive = wf_greater(wf_index(x, "0"), wf_scalar(graph, 0));
    wf_output("branch", wf_cond(is_positive, negate, take_threes, x));
    wf_output("sums", wf_map_fn(count_up_to, x, NULL));
}

static wf_status write_words(wf_call *call, __attribute__((unused)) void *context) {
    static char words[INT16_MAX];
    memset(words, 'w', sizeof(words));
    wf_status status = wf_call_set_shape(call, 0, WF_SHAPE(2));
    return status != WF_OK ? status : wf_call_set_string(call, 0, 1, words, sizeof(words));
}

static void build_text(wf_tensor *x) {
    wf_graph *graph = wf_graph_of(x);
    wf_callback_output written = {WF_STRING, .decided_rank = 1};
    wf_tensor *words =
        wf_item(wf_callback(graph, "words", write_words, WF_LIST(x), &written, 1, NULL), 0);
    wf_tensor *text = wf_concat(WF_LIST(wf_as_string(x, NULL), words), 0);
    text = wf_string_upper(text, &(wf_case_options){.utf8 = true});
    wf_output("pieces", wf_strings_split(text, wf_string(graph, "."), -1));
    wf_output("ids", wf_lookup(text, wf_unique(text, NULL).values, NULL));
    wf_output("codes", wf_unicode_decode(text, NULL));
    wf_output("sparse", wf_sparse_from_dense(x));
}

wf_graph *new_example_graph(const char *name) {
    static const struct {
        const char *name;
        void (*build)(wf_tensor *x);
    } examples[] = {{"tiny", build_tiny},
                    {"training", build_training},
                    {"control", build_control},
                    {"text", build_text}};
    wf_graph *graph = wf_graph_new();
    for (size_t i = 0; i < sizeof(examples) / sizeof(examples[0]); i++) {
        if (strcmp(name, examples[i].name) == 0) {
            examples[i].build(wf_input(graph, "x", WF_FLOAT32, "n"));
        }
    }
    return graph;
}
