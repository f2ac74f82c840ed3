// A quick answer for a run with many outputs, where comparing every pair would take too long.
#ifndef RUNTIME_OVERLAPS_H
#define RUNTIME_OVERLAPS_H

#include "runtime/run.h"

// True only if no output shares memory with another output or with a needed input. Allocates
// nothing.
bool rt_outputs_are_apart(const rt_request *request);

#endif
