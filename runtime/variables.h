// Gives a run its variables, from the store in its options.
#ifndef RUNTIME_VARIABLES_H
#define RUNTIME_VARIABLES_H

#include "runtime/run.h"

// Calls `enter` with the inputs followed by the variables, as the model's entry takes them, and
// holds the store meanwhile. It fails the run instead if the store doesn't suit the model.
void rt_with_variables(rt_run *run, const wf_array *inputs,
                       void (*enter)(rt_run *run, const wf_array *arrays));

#endif
