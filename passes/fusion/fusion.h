// Fuses a graph into kernels, once it has been through every pass. Nodes are placed first, and then
// their stores are grouped into kernels and stages.
//
//     softmax(x)  ->  kernel over rows: max -> scratch; exp -> scratch; sum -> scratch; scale
#ifndef PASSES_FUSION_FUSION_H
#define PASSES_FUSION_FUSION_H

#include "passes/fusion/plan.h"
#include "passes/pipeline.h"

// The scheduler unrolls an axis this short, so repeating a value along it costs nothing.
enum {
    FUSION_SHORT_AXIS = 4
};

const fusion_plan *fuse(const ir_graph *graph, const pass_options *options);

// The first step. Decides which nodes get a home, and finds what each store reads.
fusion_plan *place_nodes(const ir_graph *graph, const pass_options *options);

// The second. Where a home is only copied into another, lets its value be computed there, which is
// how a carried value or a scatter's operand comes to be updated in place.
void merge_homes(fusion_plan *plan);

// The third, for each scope after those inside it. Gathers its stores into kernels and stages.
typedef struct grouper grouper;
grouper *grouper_new(const fusion_plan *plan, bool fuses);
void group_stores(grouper *state, fusion_scope *scope);

// The last. Marks the kernels whose copies can be swaps, and links the homes that they swap.
void find_swaps(const fusion_plan *plan);

// An estimate of the store's points, in which a symbolic count is never small.
double fusion_work(const fusion_store *store);

#endif
