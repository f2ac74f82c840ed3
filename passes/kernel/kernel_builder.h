// What the parts of build_kernel() share.
#ifndef PASSES_KERNEL_KERNEL_BUILDER_H
#define PASSES_KERNEL_KERNEL_BUILDER_H

#include "passes/kernel/schedule.h"
#include "passes/lower.h"

typedef struct kernel_stage {
    const fusion_stage *fused;
    const fusion_store *call; // if the stage calls a routine, and so has an empty body
    const fusion_scope *loop; // likewise if it repeats the stages that follow, up to `loop_end`
    size_t loop_end;
    bool is_sunk;    // the loop runs inside its one stage
    double trips;    // of the loops around it
    stage_body body; // the kernel's axes come first
    // What the schedule is for: the body, or else the body with one axis in whole groups, after
    // which `left_over` runs for the rest of that axis.
    stage_body scheduled;
    loop_split groups;
    chosen_schedule chosen;
    stage_body left_over;
    loop_schedule left_over_schedule;

} kernel_stage;

typedef struct kernel_builder {
    lowering *shared;
    ir_context *context;
    const fusion_kernel *fused;
    loop_schedule plain; // its context is scratch, which lasts until the next kernel
    kernel_stage *stages;
    size_t stage_count;
    size_t axis_count; // those that the stages share
    IR_ARRAY(loop_buffer *) scratch;
    bool needs_adjacent_rows; // for a routine or a loop
    bool may_diverge;         // it has a loop whose rows each stop by themselves
    double time;
} kernel_builder;

// The tile that the kernel's variable stands for.
typedef struct tile {
    const ir_size *variable;
    loop_range *ranges; // for each shared axis
    const ir_size *first_row;
    const ir_size *most_rows;
    const ir_size *const *sizes; // along each shared axis
} tile;

// Lowers each stage with flat axes, and lists the scratch buffers.
void lower_stages(kernel_builder *state);

// What lowered kernels have in common if they differ only in their buffers. NULL for one that calls
// a routine, has a loop of stages or runs over ragged rows.
typedef struct kernel_key kernel_key;
const kernel_key *key_of_kernel(const kernel_builder *state);

void remember_kernel(const kernel_builder *state, const kernel_key *key, const loop_kernel *kernel);

// A copy of the remembered kernel with this key, for the buffers at hand, or NULL if there is none.
loop_kernel *repeat_kernel(const kernel_builder *state, const kernel_key *key);

// Moves each counted loop that walks along rows into its stage, if it has only one.
void sink_loops(kernel_builder *state);

// Splits axes until no split removes a division from an index.
void remove_divisions(kernel_builder *state);

// Removes a division by a small number that the innermost long axis may not be a multiple of. The
// points of a group can then share their work, as four random numbers or the columns of a dot's
// panel do.
void group_long_axis(kernel_builder *state, kernel_stage *stage);

int64_t group_size(const kernel_stage *stage);

// The elements that a stage's routine writes for each point of its domain.
const ir_size *call_length(const kernel_stage *stage);

// A schedule without marks, and the time of the routine.
chosen_schedule price_call(const kernel_builder *state, const kernel_stage *stage);

// Adds the stage to the kernel, and what the routine needs to its scratch.
void add_call(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
              loop_kernel *kernel);

// Adds the stage that begins a loop. Its length is set when it ends.
void add_repeat(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
                loop_kernel *kernel);

tile cut_tiles(const kernel_builder *state);

// Returns the bytes that a thread needs.
const ir_size *place_scratch(const kernel_builder *state, const tile *cut);

const ir_size *estimate_tile_cycles(const kernel_builder *state, const tile *cut);

// Records the choices that were made for the kernel, in the program's notes.
void note_kernel(const kernel_builder *state, const tile *cut, const loop_kernel *kernel);

// The same for a kernel that repeats `original`.
void note_repeat(const kernel_builder *state, const fusion_kernel *original,
                 const loop_kernel *kernel);

#endif
