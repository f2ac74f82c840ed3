// Describes the steps that a profiled program times.
#ifndef PASSES_MEASURE_STEP_H
#define PASSES_MEASURE_STEP_H

#include "passes/lower.h"

// Gives a measure to the program's last step, which `kernel` was lowered to.
void measure_last_step(const lowering *shared, const fusion_kernel *kernel);

#endif
