// The way from a graph to loops: the graph as built, each pass, fusion and lowering.
#ifndef FRONTEND_STAGES_H
#define FRONTEND_STAGES_H

#include "frontend/compilation.h"
#include "passes/build_program.h"

// A stage that has just ended, and what the stages so far have made.
typedef struct ended_stage {
    size_t index;            // as in wf_dump_stage()
    const ir_target *target; // NULL while the stages serve every target
    const ir_graph *graph;
    const ir_graph *earlier_graph; // as the stage found it
    const fusion_plan *plan;       // from "kernels" on
    const loop_program *program;   // at "loops"
} ended_stage;

typedef struct stage_observer {
    void (*notice)(const ended_stage *ended, void *argument);
    void *argument;
    size_t last; // no later stage runs
} stage_observer;

// The stages that follow the passes. Code generation makes the last two.
typedef enum late_stage {
    STAGE_KERNELS,
    STAGE_LOOPS,
    STAGE_LLVM_IR,
    STAGE_ASSEMBLY
} late_stage;

size_t stage_index(late_stage late);

// Runs the stages that depend on no target once, and the rest for each of the job's targets.
// `observer` may be NULL.
const loop_model *lower_graph(const compilation *job, const stage_observer *observer);

#endif
