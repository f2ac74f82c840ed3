// Pieces of the bodies of maps, branches and loops, in the `graph` of ops.h.
#ifndef TESTS_SUPPORT_BODIES_H
#define TESTS_SUPPORT_BODIES_H

#include "tests/support/ops.h"

#define UNUSED __attribute__((unused))

wf_tensor *plus(wf_tensor *x, double addend);
wf_tensor *multiple_of(wf_tensor *x, double factor);

// The condition that the first loop variable is above 0.
wf_loop_condition has_steps_left;

// The last value of x after `steps` iterations of x = step(x, context).
wf_tensor *repeated(wf_map_body *step, wf_tensor *steps, wf_tensor *x, void *context);

#endif
