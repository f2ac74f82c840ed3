// What the importers of branches and of loops share.
#ifndef FRONTEND_GRAPHDEF_CONTROL_OPS_H
#define FRONTEND_GRAPHDEF_CONTROL_OPS_H

#include "frontend/graphdef/plan.h"

graphdef_values import_if(graphdef_node *node);
graphdef_values import_case(graphdef_node *node);
graphdef_values import_while(graphdef_node *node);

// As a bool scalar. A scalar is true unless it is 0, and any other tensor unless it is empty.
wf_tensor *control_truth(const graphdef_node *node, graphdef_value condition);

// Fails unless the body takes and gives this many values.
void control_expect_signature(const graphdef_node *node, const graphdef_plan *body,
                              size_t argument_count, size_t result_count);

// What "output_shapes" says of each of the node's results: NULL where the rank is unknown.
const wf_shape **control_stated_shapes(graphdef_node *node, size_t count);

// The value, checked against one of those.
graphdef_value control_ensure_shape(graphdef_value value, const wf_shape *stated);

#endif
