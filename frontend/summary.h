// What a graph takes and gives, and what in it Weft lacks: all that `weft info` shows.
#ifndef FRONTEND_SUMMARY_H
#define FRONTEND_SUMMARY_H

#include <weft/program.h>

#include "ir/graph.h"

typedef struct summary_value {
    const char *name;
    const char *dtype; // NULL if it is not known
    bool has_rank;
    int rank;
    const char *sizes[IR_MAX_RANK]; // numbers, expressions or "?"
    const char *note;               // such as "trainable", or NULL
} summary_value;

typedef IR_ARRAY(summary_value) summary_values;

// One reason that a GraphDef cannot be imported, with every node that it applies to counted.
typedef struct summary_problem {
    // "op" and "dtype" come with a name, and "feature" and "error" with a cause. Only an error is
    // the GraphDef's fault.
    const char *kind;
    const char *what;
    size_t count;
    const char *node; // the first
} summary_problem;

// It lives in the graph's context.
typedef struct graph_summary {
    summary_values inputs;
    summary_values outputs;
    summary_values variables;
    IR_ARRAY(const char *) updates;
    IR_ARRAY(summary_problem *) problems;
} graph_summary;

summary_value summarize_node(ir_context *context, const char *name, const ir_node *node);

// Of the options, only the outputs and the shapes matter.
wf_status summarize_graph(wf_graph *graph, const wf_compile_options *options,
                          graph_summary *summary, wf_error *error);

#endif
