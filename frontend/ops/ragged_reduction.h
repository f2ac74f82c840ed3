// Reductions and running totals of ragged tensors. Along an axis with ragged ones inside it, the
// elements that are combined are those whose other indices are the same, so a result's row is as
// long as the longest that goes into it. Axes are resolved, and dtypes checked.
#ifndef FRONTEND_OPS_RAGGED_REDUCTION_H
#define FRONTEND_OPS_RAGGED_REDUCTION_H

#include "frontend/builder.h"

// Where the items at some axis go in the result.
typedef struct grouping {
    ragged_layout layout; // the result's, up to that axis
    const ir_size *count; // of the result's items there
    const ir_node *ids;   // for each item, the result's; NULL if nothing has been combined
} grouping;

// For the items at axis `last`, when the axes are reduced and kept with size 1.
grouping group_items(wf_tensor *x, const wf_axes *axes, int last);

// These two keep the axes, with size 1.
wf_tensor *reduce_ragged(wf_tensor *x, ir_combiner combiner, const wf_axes *axes);
wf_tensor *average_ragged(wf_tensor *x, const wf_axes *axes);

// A reduction of x that kept its axes, in a form that broadcasts against x, which may be dense.
wf_tensor *spread_reduction(wf_tensor *reduced, wf_tensor *x, wf_axes axes);

// The axis is not a dense inner one.
wf_tensor *accumulate_ragged(wf_tensor *x, ir_combiner combiner, int axis,
                             const wf_cumulative_options *options);

#endif
