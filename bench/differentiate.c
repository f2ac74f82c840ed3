// Builds gradients, or a training step, from a loss that TensorFlow wrote. training.py calls it.
//
// usage: differentiate FOLDER gradients|per_example|sgd|momentum|adam RATE
//
// In the folder's loss.pb, the tensor "loss" is computed from the Placeholders
// x0, x1... which become inputs, and w0, w1... which become variables. Each has a .npy file. It
// writes graph.weft and variables.safetensors, for `weft bench`, and y0.npy, y1.npy... with the
// gradient of each variable, or with its change over a few steps.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

enum {
    CHECKED_STEPS = 3, // as in training.py
    MOST_FEEDS = 32,
    NAME_BYTES = 32,
};

// The inputs, and then the weights.
typedef struct feed_list {
    size_t input_count;
    size_t count;
    char names[MOST_FEEDS][NAME_BYTES];
    wf_array arrays[MOST_FEEDS];
    wf_feed items[MOST_FEEDS];
} feed_list;

static wf_error error;

static void expect(bool is_done) {
    if (!is_done) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void load_feeds(feed_list *feeds, char prefix) {
    for (int index = 0; feeds->count < MOST_FEEDS; index++) {
        char *name = feeds->names[feeds->count];
        char path[2 * NAME_BYTES];
        snprintf(name, NAME_BYTES, "%c%d", prefix, index);
        snprintf(path, sizeof(path), "%s.npy", name);
        if (access(path, F_OK) != 0) {
            return;
        }
        expect(wf_npy_load(path, &feeds->arrays[feeds->count], &error) == WF_OK);
        feeds->items[feeds->count++].name = name;
    }
}

// The values are in the store, which keeps them out of graph.weft.
static void declare_weights(wf_graph *graph, wf_store *store, feed_list *feeds) {
    for (size_t i = feeds->input_count; i < feeds->count; i++) {
        const wf_array *array = &feeds->arrays[i];
        wf_sizes sizes = {array->shape.rank};
        for (int axis = 0; axis < sizes.count; axis++) {
            sizes.items[axis] = WF_SIZE(array->shape.sizes[axis]);
        }
        wf_tensor *zeros = wf_zeros(graph, array->dtype, sizes);
        feeds->items[i].tensor = wf_variable(feeds->names[i], zeros, NULL);
        expect(wf_store_set(store, feeds->names[i], array, &error) == WF_OK);
    }
}

static wf_tensor *import_loss(wf_graph *graph, const feed_list *feeds) {
    wf_tensor *loss = NULL;
    wf_import_options options = {(const char *[]){"loss"}, 1, &loss, feeds->items, feeds->count};
    expect(wf_import_graphdef_file(graph, "loss.pb", &options, &error) == WF_OK);
    return loss;
}

static wf_list gradients_of_loss(wf_graph *graph, const feed_list *feeds) {
    return wf_gradients(WF_LIST(import_loss(graph, feeds)), wf_variables(graph), NULL);
}

static wf_list gradients_of_example(wf_list example, void *context) {
    feed_list *feeds = context;
    for (size_t i = 0; i < example.count; i++) {
        feeds->items[i].tensor = wf_item(example, i);
    }
    return gradients_of_loss(wf_graph_of(wf_item(example, 0)), feeds);
}

static wf_list gradients_per_example(wf_graph *graph, feed_list *feeds) {
    wf_tensor *inputs[MOST_FEEDS];
    for (size_t i = 0; i < feeds->input_count; i++) {
        const wf_shape *shape = &feeds->arrays[i].shape;
        char sizes[WF_MAX_RANK * NAME_BYTES] = "";
        for (int axis = 0, length = 0; axis < shape->rank; axis++) {
            length += snprintf(sizes + length, NAME_BYTES, "%s%lld", axis > 0 ? ", " : "",
                               (long long)shape->sizes[axis]);
        }
        inputs[i] = wf_input(graph, feeds->names[i], feeds->arrays[i].dtype, sizes);
    }
    return wf_map_fn_list(gradients_of_example, wf_list_of(feeds->input_count, inputs),
                          &(wf_map_options){.context = feeds});
}

// Returns whether the method is an optimiser.
static bool build(wf_graph *graph, feed_list *feeds, const char *method, double rate) {
    bool is_per_example = strcmp(method, "per_example") == 0;
    if (is_per_example || strcmp(method, "gradients") == 0) {
        wf_list gradients =
            is_per_example ? gradients_per_example(graph, feeds) : gradients_of_loss(graph, feeds);
        for (size_t i = 0; i < gradients.count; i++) {
            char name[NAME_BYTES];
            snprintf(name, sizeof(name), "y%zu", i);
            wf_output(name, wf_item(gradients, i));
        }
        return false;
    }
    wf_tensor *loss = import_loss(graph, feeds);
    wf_output("loss", loss);
    if (strcmp(method, "adam") == 0) {
        wf_adam_minimize(loss, wf_scalar(graph, rate), NULL);
    } else {
        wf_tensor *momentum = strcmp(method, "momentum") == 0 ? wf_scalar(graph, 0.9) : NULL;
        wf_sgd_minimize(loss, wf_scalar(graph, rate), &(wf_sgd_options){.momentum = momentum});
    }
    return true;
}

static void write_graph(const wf_graph *graph) {
    char *text = wf_dump(graph, "graph", NULL, &error);
    expect(text != NULL);
    FILE *file = fopen("graph.weft", "w");
    if (file == NULL || fputs(text, file) == EOF || fclose(file) != 0) {
        perror("graph.weft");
        exit(EXIT_FAILURE);
    }
    free(text);
}

// Leaves the last run's outputs in `outputs`. The model's inputs may be in any order.
static void run(const wf_program *program, wf_store *store, const feed_list *feeds, int times,
                wf_array *outputs) {
    const wf_model *model = wf_program_model(program);
    wf_array inputs[MOST_FEEDS];
    for (size_t i = 0; i < wf_model_input_count(model); i++) {
        inputs[i] = feeds->arrays[strtol(wf_model_input(model, i).name + 1, NULL, 10)];
    }
    for (int count = 0; count < times; count++) {
        expect(wf_run(program, inputs, wf_model_input_count(model), outputs,
                      wf_model_output_count(model), &(wf_run_options){.store = store},
                      &error) == WF_OK);
    }
}

// For float32.
static void get_change(const wf_store *store, const char *name, const wf_array *before,
                       wf_array *change) {
    expect(wf_store_get(store, name, change, &error) == WF_OK);
    for (int64_t index = 0; index < wf_array_count(change); index++) {
        ((float *)change->data)[index] -= ((const float *)before->data)[index];
    }
}

int main(int count, char **arguments) {
    if (count != 4 || chdir(arguments[1]) != 0) {
        fprintf(stderr,
                "usage: differentiate FOLDER gradients|per_example|sgd|momentum|adam RATE\n");
        return EXIT_FAILURE;
    }
    static feed_list feeds;
    load_feeds(&feeds, 'x');
    feeds.input_count = feeds.count;
    load_feeds(&feeds, 'w');

    wf_graph *graph = wf_graph_new();
    wf_store *store = wf_store_new();
    declare_weights(graph, store, &feeds);
    bool is_training = build(graph, &feeds, arguments[2], strtod(arguments[3], NULL));
    write_graph(graph);
    expect(wf_store_initialize(store, graph, &error) == WF_OK);
    expect(wf_store_save(store, "variables.safetensors", &error) == WF_OK);
    wf_program *program = wf_compile(graph, NULL, &error);
    expect(program != NULL);

    wf_array results[MOST_FEEDS] = {0};
    run(program, store, &feeds, is_training ? CHECKED_STEPS : 1, results);
    for (size_t i = 0, feed = feeds.input_count; feed < feeds.count; i++, feed++) {
        if (is_training) {
            get_change(store, feeds.names[feed], &feeds.arrays[feed], &results[i]);
        }
        char path[NAME_BYTES];
        snprintf(path, sizeof(path), "y%zu.npy", i);
        expect(wf_npy_save(path, &results[i], &error) == WF_OK);
    }
    for (size_t i = 0; i < feeds.count; i++) {
        wf_array_release(&feeds.arrays[i]);
        wf_array_release(&results[i]);
    }
    wf_program_free(program);
    wf_store_free(store);
    wf_graph_free(graph);
    return EXIT_SUCCESS;
}
