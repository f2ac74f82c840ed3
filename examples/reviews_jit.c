// A model that predicts whether a buyer would recommend a product, from lines such as
// "4,19.99,great value" that hold the stars, the price and a review.
//
//     reviews_jit              compiles it and runs it
//     reviews_jit reviews.o    compiles it ahead of time, for reviews_aot.c
#include <stdlib.h>
#include <weft/weft.h>

#include "reviews_lines.h"

enum {
    WORDS = 6,
    EMBEDDING = 2,
    FEATURES = 2 + EMBEDDING,
    HIDDEN = 3,
};

static const char *const vocabulary[WORDS] = {"great", "good", "value", "bad", "broke", "slow"};

// The weights are made up. The last embedding is for unknown words.
static const float embeddings[WORDS + 1][EMBEDDING] = {{2, 0}, {1, 0}, {0.5F, 0}, {0, 2},
                                                       {0, 3}, {0, 1}, {0, 0}};
static const float hidden_weights[FEATURES][HIDDEN] = {
    {0.5F, 0, -0.5F}, {-0.01F, 0, 0.01F}, {2, 0, 0}, {0, 2, 0}};
static const float hidden_biases[HIDDEN] = {-1.5F, 0, 1.5F};
static const float output_weights[HIDDEN] = {1, -1, -1};

static wf_tensor *floats(wf_graph *graph, wf_shape shape, const void *values) {
    return wf_convert_to_tensor(graph, wf_array_wrap(WF_FLOAT32, shape, values));
}

// A missing number counts as 3. The option `fallback` would do that for any bad field, and so
// would hide a file with semicolons or a header. Here those fail the run, which quotes the field.
static wf_tensor *parse(wf_graph *graph, wf_tensor *fields) {
    fields = wf_string_strip(fields);
    wf_tensor *is_missing = wf_logical_or(wf_equal(fields, wf_string(graph, "")),
                                          wf_equal(fields, wf_string(graph, "n/a")));
    return wf_string_to_number(wf_where(is_missing, wf_string(graph, "3"), fields), WF_FLOAT32,
                               NULL);
}

// The mean of the embeddings of each review's words.
static wf_tensor *embed(wf_graph *graph, wf_tensor *reviews) {
    wf_tensor *words =
        wf_string_split(wf_string_lower(reviews, NULL), wf_string(graph, " \t\r\n,.!?\""), NULL);
    wf_tensor *ids =
        wf_lookup(words, wf_constant(graph, WF_STRING, WF_SHAPE(WORDS), vocabulary, WORDS),
                  &(wf_lookup_options){.unknown_id = wf_scalar_int(graph, WORDS)});
    return wf_embedding_lookup_sparse(floats(graph, WF_SHAPE(WORDS + 1, EMBEDDING), embeddings),
                                      ids, NULL);
}

static wf_graph *build_model(void) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *lines = wf_input(graph, "lines", WF_STRING, "batch");
    // With only two splits, a review may have commas of its own. Missing fields are empty.
    wf_tensor *fields = wf_ragged_to_dense(wf_strings_split(lines, wf_string(graph, ","), 2),
                                           &(wf_ragged_to_dense_options){.shape = WF_SIZES(-1, 3)});
    wf_tensor *numbers = parse(graph, wf_index(fields, ":, :2"));
    wf_tensor *features = wf_concat(WF_LIST(numbers, embed(graph, wf_index(fields, ":, 2"))), 1);

    wf_tensor *hidden =
        wf_matmul(features, floats(graph, WF_SHAPE(FEATURES, HIDDEN), hidden_weights), NULL);
    hidden = wf_relu(wf_add(hidden, floats(graph, WF_SHAPE(HIDDEN), hidden_biases)));
    wf_tensor *logits = wf_matmul(hidden, floats(graph, WF_SHAPE(HIDDEN, 1), output_weights), NULL);
    wf_output("recommends", wf_sigmoid(wf_squeeze(logits, WF_AXES(1))));
    return graph;
}

int main(int count, char **arguments) {
    wf_graph *graph = build_model();
    wf_error error = {0};
    bool is_right = false;
    if (count > 1) {
        is_right = wf_compile_to_object(graph, arguments[1], NULL, &error) == WF_OK;
    } else {
        wf_program *program = wf_compile(graph, NULL, &error);
        is_right = program != NULL && print_predictions(wf_program_model(program));
        wf_program_free(program);
    }
    if (error.code != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    wf_graph_free(graph);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
