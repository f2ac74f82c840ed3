// Decides which maps are lifted, and what becomes of the loops inside them.
#ifndef PASSES_LIFTING_PLAN_H
#define PASSES_LIFTING_PLAN_H

#include "ir/graph.h"

// Some of the maps around a node: a bit for each depth.
typedef uint64_t map_set;

static inline map_set map_at(const ir_scope *body) {
    return (map_set)1 << body->depth;
}

static inline int count_maps(map_set maps) {
    return __builtin_popcountll(maps);
}

typedef enum loop_fate {
    FATE_KEPT,     // all elements run the same iterations, so `go` stays as it is
    FATE_MASKED,   // `go` gains the axes of the carried values
    FATE_SELECTED, // a branch that all elements run, before a select
    FATE_LIFTED,   // a map
} loop_fate;

typedef struct loop_plan {
    loop_fate fate;
    // The lifted maps whose axes the carried values gain. Unless there are none, they include those
    // of every mask around the loop.
    map_set maps;
} loop_plan;

// A plan for each loop, by its id, or NULL if no map can be lifted.
const loop_plan *plan_lifting(const ir_graph *graph);

// For each loop, by its id, whether it is a branch that is not worth skipping. `plans` says which
// loops are masked.
const bool *find_cheap_branches(const ir_graph *graph, const bool *live, const loop_plan *plans);

#endif
