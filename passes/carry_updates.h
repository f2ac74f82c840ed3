// A cond writes its result into a new value, so one that passes a table on, or scatters into it,
// would copy the table. Its branches carry the table instead, and fusion can then update it in
// place.
//
//     r = cond(p, scatter(t), t)  ->  r = branch(p) carrying t as c -> scatter(c)
#ifndef PASSES_CARRY_UPDATES_H
#define PASSES_CARRY_UPDATES_H

#include "passes/pipeline.h"

const ir_graph *carry_updates(const ir_graph *graph, const pass_options *options);

#endif
