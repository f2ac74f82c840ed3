// Lowers a stage to scalar loop IR, through one memoised function: the value of a node at an index.
// Views only change the index, and a reduction is a loop that carries an accumulator.
//
//     sum(transpose(x), axis=1) at i  ->  for r: total += x[r*n + i]
#ifndef PASSES_LOWER_H
#define PASSES_LOWER_H

#include "ir/loop_program.h"
#include "passes/program_notes.h"

typedef struct lowering {
    const fusion_plan *plan;
    loop_program *program;
    loop_buffer **buffers; // by home id
    program_notes *notes;
    ir_map sites;   // by the id of a check node
    ir_map kernels; // by their keys: see passes/kernel/repeats.c
} lowering;

// The code for one point of the stage's domain, at `position` in row-major order. It is in
// `context`, which may be scratch.
loop_nest lower_stage(lowering *shared, ir_context *context, const fusion_stage *stage,
                      const ir_size *position);

// The loop for all its rows, with no length yet.
loop_repeat *repeat_of(const lowering *shared, const fusion_scope *body);

#endif
