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

#endif
