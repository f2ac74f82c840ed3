// What lowering chose, kept for the report. No code is generated from any of it.
#ifndef PASSES_PROGRAM_NOTES_H
#define PASSES_PROGRAM_NOTES_H

#include "ir/loop_program.h"
#include "passes/fusion/plan.h"
#include "passes/kernel/schedule.h"

typedef struct stage_notes {
    int lanes; // 1 if it is scalar
    scalar_reason why_scalar;
    // The vector runs along the axes of the stage's domain from `first_axis` to `last_axis`, taken
    // as one. Or else it runs along an inner loop, and this is that loop's extent.
    const ir_size *inner_extent;
    int first_axis;
    int last_axis;
    int vectors;       // that go through the body together
    int register_rows; // of a register tile, or 0
} stage_notes;

typedef struct kernel_notes {
    const loop_kernel *kernel; // NULL for a call on whole arrays
    // The axes that its stages share, and a tile's size along each.
    size_t axis_count;
    const ir_size *const *extents;
    const ir_size *const *tile_sizes;
    ir_map stages; // from a fusion_stage pointer to its stage_notes
} kernel_notes;

// When a home holds its place in the arena.
typedef struct home_life {
    const fusion_kernel *first; // NULL if it has no place
    const fusion_kernel *last;  // NULL if it never gives it up
} home_life;

typedef struct program_notes {
    kernel_notes *kernels;       // by number
    loop_buffer *const *buffers; // by home id
    home_life *lives;            // likewise
} program_notes;

#endif
