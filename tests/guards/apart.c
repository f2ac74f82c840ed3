// Rewrites a lowered program so that no two buffers share a block. Its kernels' loops stay the
// same.
#include "passes/build_program.h"
#include "passes/program_notes.h"
#include "tests/guards/guards.h"

enum {
    // Past any number that the compiler gives a block.
    FIRST_BLOCK = 1 << 30
};

typedef struct separator {
    loop_program *program;
    const fusion_plan *plan;
    IR_ARRAY(loop_step) steps;
    size_t block_count;
    const kernel_notes *kernel; // the one at hand
} separator;

static void give_block(separator *state, const loop_buffer *buffer, loop_step step) {
    loop_buffer *moved = (loop_buffer *)buffer;
    moved->kind = LOOP_BUFFER_TEMPORARY;
    moved->offset = NULL;
    moved->place = step.place = FIRST_BLOCK + state->block_count++;
    IR_PUSH(state->program->context, &state->steps, step);
}

// Each run copies the weights out of their blob, so that it can choose their side.
static void separate_weights(separator *state, loop_model *model) {
    ir_context *context = model->context;
    for (size_t i = 0; i < model->weights.count; i++) {
        model->weights.items[i] = ir_copy(context, model->weights.items[i], sizeof(loop_buffer));
    }
    for (size_t id = 0; id < state->plan->homes.count; id++) {
        const loop_buffer *buffer = state->program->notes->buffers[id];
        if (buffer != NULL && buffer->kind == LOOP_BUFFER_WEIGHTS && buffer->offset != NULL) {
            give_block(state, buffer,
                       (loop_step){LOOP_STEP_COPY, .size = loop_buffer_bytes(buffer),
                                   .buffer = ir_copy(context, buffer, sizeof(*buffer))});
        }
    }
}

static void separate_segment(separator *state, size_t block) {
    for (size_t i = 0; i < state->program->temporaries.count; i++) {
        const loop_buffer *buffer = state->program->temporaries.items[i];
        if (buffer->place == block) {
            give_block(state, buffer,
                       (loop_step){LOOP_STEP_RESIZE, .size = loop_buffer_bytes(buffer)});
        }
    }
}

// The block holds the rows of one tile.
static void separate_if_scratch(separator *state, const loop_buffer *buffer) {
    if (buffer == NULL || buffer->kind != LOOP_BUFFER_SCRATCH) {
        return;
    }
    const kernel_notes *kernel = state->kernel;
    const ir_size *bytes = loop_buffer_bytes(buffer);
    for (size_t i = 0; i < kernel->axis_count; i++) {
        bytes = ir_size_exact_divide(bytes, kernel->extents[i]);
        IR_ASSERT(state->program->context, bytes != NULL);
    }
    for (size_t i = 0; i < kernel->axis_count; i++) {
        bytes = ir_size_multiply(bytes, ir_size_minimum(kernel->tile_sizes[i], kernel->extents[i]));
    }
    give_block(state, buffer, (loop_step){LOOP_STEP_RESIZE, .size = bytes});
}

static void separate_accessed(const loop_value *value, void *argument) {
    separator *state = argument;
    separate_if_scratch(state, loop_kernel_buffer(state->kernel->kernel, value->is.buffer));
}

static void separate_scratch(separator *state, const loop_kernel *kernel) {
    state->kernel = state->program->notes->kernels;
    while (state->kernel->kernel != kernel) {
        state->kernel++;
    }
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const loop_stage *stage = &kernel->stages.items[s];
        if (stage->nest.block != NULL) {
            loop_visit(stage->nest.block, separate_accessed, state);
        }
        for (int i = 0; stage->arrays != NULL && i <= ir_routine_operand_count(stage->routine);
             i++) {
            separate_if_scratch(state, stage->arrays[i].buffer);
        }
    }
}

static void separate_steps(separator *state, const loop_step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const loop_step *step = &steps[i];
        if (step->kind == LOOP_STEP_SEGMENT || step->kind == LOOP_STEP_RESIZE) {
            separate_segment(state, step->place);
        } else if (step->kind == LOOP_STEP_LAUNCH) {
            separate_scratch(state, step->kernel);
        } else if (step->kind == LOOP_STEP_COMMIT) {
            // Only launches may follow it.
            for (size_t later = i + 1; later < count; later++) {
                separate_scratch(state, steps[later].kernel);
            }
        }
        IR_PUSH(state->program->context, &state->steps, *step);
        if (step->kind == LOOP_STEP_REPEAT) {
            size_t first = state->steps.count;
            separate_steps(state, step + 1, step->repeat->length);
            i += step->repeat->length;
            ((loop_repeat *)step->repeat)->length = state->steps.count - first;
        }
    }
}

static bool is_separating;
static void (*edit_program)(const loop_program *program);

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
__typeof__(build_program) __real_build_program, __wrap_build_program;

const loop_program *__wrap_build_program(loop_model *model, const fusion_plan *plan,
                                         const pass_options *options) {
    loop_program *program = (loop_program *)__real_build_program(model, plan, options);
    if (!is_separating) {
        return program;
    }
    if (edit_program != NULL) {
        edit_program(program);
    }
    separator state = {program, plan};
    separate_weights(&state, model);
    separate_steps(&state, program->steps.items, program->steps.count);
    program->steps.count = 0;
    for (size_t i = 0; i < state.steps.count; i++) {
        IR_PUSH(program->context, &program->steps, state.steps.items[i]);
    }
    return program;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

wf_program *compile_apart(const wf_graph *graph, const wf_compile_options *options,
                          void (*edit)(const loop_program *program), wf_error *error) {
    is_separating = true;
    edit_program = edit;
    wf_program *program = wf_compile(graph, options, error);
    is_separating = false;
    return program;
}
