// Families of graphs that grow with a count: long, wide, or full of reuse.
#ifndef TESTS_SUPPORT_LARGE_GRAPHS_H
#define TESTS_SUPPORT_LARGE_GRAPHS_H

#include <weft/weft.h>

enum {
    // The value of every symbolic size.
    LARGE_GRAPH_SIDE = 4
};

typedef struct large_graph {
    wf_graph *graph;
    int count;
    bool has_constants; // in place of inputs
    int source_count;
    wf_tensor *first_source;
    wf_tensor *last_result;
    int result_count;
} large_graph;

// When every input is full of ones, so is every output.
typedef struct graph_family {
    const char *name;
    void (*build)(large_graph *large);
    int quick_count;
    int full_count;
} graph_family;

// The last has no name.
extern const graph_family graph_families[];

#endif
