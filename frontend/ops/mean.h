// The mean of groups of elements, however they are grouped.
#ifndef FRONTEND_OPS_MEAN_H
#define FRONTEND_OPS_MEAN_H

#include "frontend/builder.h"

typedef struct summation {
    // The sum of each group.
    wf_tensor *(*sum)(wf_tensor *x, const void *groups);
    const void *groups;
    // The int64 size of each group, which broadcasts against the sums. For integers, never 0.
    wf_tensor *divisor;
    const ir_size *largest; // no group has more elements
} summation;

// For integers it rounds towards zero, and never overflows.
wf_tensor *mean_of(wf_tensor *x, const summation *how);

#endif
