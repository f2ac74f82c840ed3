// Turns a map in which a shape depends on the element into work on the values of all elements at
// once, in the forms of ir/rows.h. lift_maps cannot batch such a map, so it would stay a loop.
//
//     for each row: row / sum(row)  ->  values / repeat_for_rows(reduce_each_row(values))
//
// A map with anything in it that has no such form is left as it is.
#ifndef PASSES_FLATTEN_MAPS_H
#define PASSES_FLATTEN_MAPS_H

#include "passes/pipeline.h"

const ir_graph *flatten_maps(const ir_graph *graph, const pass_options *options);

#endif
