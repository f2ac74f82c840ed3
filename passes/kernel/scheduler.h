// What the parts of choose_schedule() share.
#ifndef PASSES_KERNEL_SCHEDULER_H
#define PASSES_KERNEL_SCHEDULER_H

#include "passes/kernel/schedule.h"
#include "passes/kernel/stage_survey.h"

typedef struct scheduler {
    const loop_schedule *plain;
    const stage_body *body;
    stage_survey survey;
    double trips;
    double code;
    chosen_schedule best;
    double best_price;
    bool has_priced_vectors;
    bool has_uneven_axis; // one that could not be a vector, because it decides a bound
} scheduler;

// A candidate under construction.
typedef struct draft {
    loop_schedule schedule;
    double code;
    int copies; // of the body, from jamming

} draft;

double extent_of(const ir_size *variable);

// The number of iterations if it is fixed and at most `limit`, otherwise 0.
int short_trips(loop_range range, int limit);

void add_mark(draft *plan, loop_mark mark);

// From the inside out, since unrolling a loop around another gains nothing.
void unroll_short_loops(const scheduler *state, draft *plan, int limit);

// Prices the candidate, and keeps it if it is the best so far.
void consider(scheduler *state, const draft *plan);

// With no more lanes than the axis can fill.
draft new_vector_draft(const scheduler *state, const ir_size *axis);

// Returns whether it found one of full vectors, which nothing else comes near.
bool try_register_tiles(scheduler *state);

#endif
