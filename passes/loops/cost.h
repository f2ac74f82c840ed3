// Prices loop IR. The scheduler builds each schedule that it considers, and keeps the cheapest.
#ifndef PASSES_LOOPS_COST_H
#define PASSES_LOOPS_COST_H

#include "ir/loop.h"
#include "ir/target.h"

// The unit of loop_ops' costs.
enum {
    COST_PER_CYCLE = 4
};

typedef struct loop_cost {
    double time; // with each loop's body counted once for each of its iterations
    double code; // with each counted once
} loop_cost;

loop_cost estimate_cost(const ir_target *target, const loop_block *block);

#endif
