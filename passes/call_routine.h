// Lowers what is left to the runtime: routines, callbacks and copies into blocks. It takes arrays,
// so fusion gave each operand a home.
#ifndef PASSES_CALL_ROUTINE_H
#define PASSES_CALL_ROUTINE_H

#include "passes/lower.h"

// The whole of each operand, and then of the result.
loop_rows *routine_arrays(const lowering *shared, const fusion_store *store);

// The step for a call that is a kernel by itself.
loop_step call_routine(const lowering *shared, const fusion_store *store);

#endif
