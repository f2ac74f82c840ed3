// The step for a `call` node. A routine takes whole arrays, so fusion gave each operand a home.
#ifndef PASSES_CALL_ROUTINE_H
#define PASSES_CALL_ROUTINE_H

#include "passes/lower.h"

loop_step call_routine(const lowering *shared, const fusion_store *store);

#endif
