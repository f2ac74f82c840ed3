// Finds what a While does with each of its variables, from the structure of its two functions.
// tf.map_fn, tf.scan and the folds are loops that count, and that get and set items by a counter:
//
//     while i < n: out[i] = f(in[i]); i += 1     ->    n iterations, which read `in` and stack
//     `out`
#ifndef FRONTEND_GRAPHDEF_LOOP_PATTERN_H
#define FRONTEND_GRAPHDEF_LOOP_PATTERN_H

#include "frontend/graphdef/list_ops.h"
#include "frontend/graphdef/plan.h"

typedef struct variable_use {
    enum {
        USE_CARRIED,
        USE_CAPTURED, // the body only passes it on
        // Only in a loop with a count:
        USE_COUNTER, // an integer scalar that each iteration adds `step` to
        USE_STACKED, // a list of which each iteration sets one item in `span`, and that is all
    } kind;
    int64_t step;
    list_span span;
} variable_use;

// A TensorListGetItem of a captured list, by a counter.
typedef struct list_read {
    size_t variable;
    const Pb__Node *reader;
    list_span span;
} list_read;

typedef struct loop_pattern {
    const ir_size *count; // of the iterations, or NULL if the condition has to be evaluated
    variable_use *uses;
    IR_ARRAY(list_read) reads;
} loop_pattern;

// Both functions must take the initial values, and the body must give as many.
loop_pattern find_loop_pattern(wf_graph *graph, const graphdef_plan *condition,
                               const graphdef_plan *body, graphdef_values initial);

#endif
