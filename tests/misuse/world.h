// What the arguments of one call are made of.
#ifndef TESTS_MISUSE_WORLD_H
#define TESTS_MISUSE_WORLD_H

#include "tests/misuse/api.h"

enum {
    WORLD_ITEMS = 4
};

typedef struct world {
    wf_graph *graph;
    wf_graph *other_graph;
    int name_count;
    wf_store *store;
    wf_error error;
    // Places for results.
    wf_array arrays[WORLD_ITEMS];
    double memory[WORLD_ITEMS];
    wf_tensor *tensors[WORLD_ITEMS];
    wf_weights weights;
    struct ArrowSchema schema;
    struct ArrowArray column;
    struct DLManagedTensorVersioned *exported;
    struct DLManagedTensor *exported_legacy;
} world;

// Writes the files that choices name into the working folder, and compiles the programs below.
void set_up_worlds(void);
void tear_down_worlds(void);

world new_world(void);
void free_world(world *here);

// A new tensor of the graph. `type` is as in "float32 2, 2", which may have one of the words
// "constant", "ragged", "sparse", "variable" or "escaped" in front. A constant has its values in
// place of its sizes.
wf_tensor *tensor_of_type(world *here, wf_graph *graph, const char *type);

// It negates a float32[2], and can be profiled.
const wf_program *negating_program(void);

// Runs the function as a callback that has one output, a vector of two strings.
wf_status run_as_callback(wf_callback_function *function, void *context, wf_error *error);

#endif
