// Gives a tensor to each place where a GraphDef is cut.
#ifndef FRONTEND_GRAPHDEF_INPUTS_H
#define FRONTEND_GRAPHDEF_INPUTS_H

#include "frontend/graphdef/plan.h"

// Sets the tensor of every needed cut: the one that was fed, checked against its Placeholder, or
// else a new input. Inputs are declared in the GraphDef's order.
void graphdef_bind_inputs(wf_graph *graph, const graphdef_plan *plan);

// The same for one cut. `symbols` holds the names of sizes that are in use, and gains its own.
void graphdef_bind_cut(wf_graph *graph, ir_map *symbols, const graphdef_entry *entry,
                       graphdef_cut *cut);

#endif
