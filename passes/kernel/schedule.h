// Chooses how a stage's loops run: which axis becomes the vector, and what is unrolled and jammed.
// A schedule is data. Each candidate is applied and its code is priced, so the cost model needs no
// knowledge of what the transformations do.
#ifndef PASSES_KERNEL_SCHEDULE_H
#define PASSES_KERNEL_SCHEDULE_H

#include "passes/loops/transforms.h"

typedef IR_ARRAY(const ir_size *) axis_list;

// A stage's code for one point, and the variables of its domain, outermost first.
typedef struct stage_body {
    loop_nest point;
    axis_list axes;
} stage_body;

// Why a schedule has no vectors.
typedef enum scalar_reason {
    SCALAR_UNOPTIMIZED,
    SCALAR_NEGLIGIBLE,
    SCALAR_IN_ORDER,     // nothing could be a vector but a loop that must run in order
    SCALAR_UNEVEN_LOOPS, // each axis that could be decides a loop's bound
    SCALAR_NO_AXIS,
    SCALAR_IS_FASTER,
} scalar_reason;

typedef struct chosen_schedule {
    loop_schedule schedule;
    double time; // for the whole domain
    double code;
    scalar_reason why_scalar;
} chosen_schedule;

chosen_schedule price_schedule(const loop_schedule *schedule, const stage_body *body);

// `plain` has no marks. The stage runs `trips` times.
chosen_schedule choose_schedule(const loop_schedule *plain, const stage_body *body, double trips);

// The stage's loops, with each axis running over its entry in `ranges`.
loop_nest apply_schedule(const loop_schedule *schedule, const stage_body *body,
                         const loop_range *ranges);

#endif
