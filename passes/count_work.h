// Counts what one call of a kernel or a routine does, in the sizes of the run, for a profile. The
// counts are those of the graph, so they don't depend on how the kernel is scheduled.
//
//     matmul(float32[m, k], float32[k, n])  ->  2*m*n*k operations, 4*(m*k + k*n + m*n) bytes
#ifndef PASSES_COUNT_WORK_H
#define PASSES_COUNT_WORK_H

#include "ir/loop_program.h"
#include "passes/fusion/plan.h"

// `step` is what the kernel was lowered to.
loop_work count_work(const fusion_plan *plan, const fusion_kernel *kernel, const loop_step *step);

#endif
