// Reductions and running totals of ragged tensors. Along an axis with ragged ones inside it, the
// elements that are combined are those whose other indices are the same, so a result's row is as
// long as the longest that goes into it. Axes are resolved, and dtypes checked.
#ifndef FRONTEND_OPS_RAGGED_REDUCTION_H
#define FRONTEND_OPS_RAGGED_REDUCTION_H

#include "frontend/builder.h"

// These two keep the axes, with size 1.
wf_tensor *reduce_ragged(wf_tensor *x, ir_combiner combiner, const wf_axes *axes);
wf_tensor *average_ragged(wf_tensor *x, const wf_axes *axes);

// A reduction of x that kept its axes, in a form that broadcasts against x, which may be dense.
wf_tensor *spread_reduction(wf_tensor *reduced, wf_tensor *x, wf_axes axes);

// The axis is not a dense inner one.
wf_tensor *accumulate_ragged(wf_tensor *x, ir_combiner combiner, int axis,
                             const wf_cumulative_options *options);

#endif
