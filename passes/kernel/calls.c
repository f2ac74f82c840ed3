// Stages that call a routine, or begin a loop, for the rows of a tile, which are contiguous.
#include "passes/call_routine.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/loops/cost.h"

enum {
    // For each element of the result: about what a Fourier transform of moderate length takes.
    CALL_CYCLES = 4
};

const ir_size *call_length(const kernel_stage *stage) {
    const ir_shape *shape = &stage->call->value->shape;
    return shape->sizes[shape->rank - 1];
}

chosen_schedule price_call(const kernel_builder *state, const kernel_stage *stage) {
    return (chosen_schedule){state->plain, stage->call->elements * CALL_CYCLES * COST_PER_CYCLE};
}

// The part that the tile has of `count` things that are shared out among the kernel's rows.
static loop_range share_of_tile(const kernel_builder *state, const tile *cut,
                                const ir_size *count) {
    const ir_size *share = ir_size_exact_divide(count, state->fused->rows);
    const ir_size *start = ir_size_multiply(cut->first_row, share);
    for (size_t i = 0; i < state->axis_count; i++) {
        share = ir_size_multiply(share, loop_range_trips(cut->ranges[i]));
    }
    return (loop_range){start, ir_size_add(start, share), 1};
}

void add_repeat(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
                loop_kernel *kernel) {
    loop_repeat *repeat = repeat_of(state->shared, stage->loop);
    if (stage->is_sunk) {
        repeat->limit = ir_size_minimum(repeat->limit, ir_size_constant(state->context, 1));
    }
    if (!ir_size_is(repeat->go_count, 1)) {
        loop_range own = share_of_tile(state, cut, repeat->go_count);
        repeat->go_start = own.start;
        repeat->go_count = loop_range_trips(own);
    }
    IR_PUSH(state->context, &kernel->stages, (loop_stage){.repeat = repeat});
}

void add_call(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
              loop_kernel *kernel) {
    const ir_node *call = stage->call->value;
    loop_rows *arrays = routine_arrays(state->shared, stage->call);
    IR_PUSH(state->context, &kernel->stages,
            (loop_stage){.routine = call->routine,
                         .arrays = arrays,
                         .scratch_offset = kernel->scratch_bytes});
    loop_range own = share_of_tile(state, cut, arrays->count);
    for (size_t i = 0; i <= call->operand_count; i++) {
        loop_rows *rows = &arrays[i];
        rows->count = loop_range_trips(own);
        rows->start = ir_size_multiply(own.start, rows->length);
        const ir_size *bytes = ir_size_scale(rows->length, (int64_t)wf_dtype_size(rows->dtype));
        kernel->scratch_bytes = ir_size_add(kernel->scratch_bytes, loop_align(bytes));
    }
}
