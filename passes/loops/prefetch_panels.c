// A tile's rows pass over one panel many times, and only the first pass waits for memory. So each
// pass asks for its share of the panel that the next tile will read.
#include <math.h>

#include "ir/loop_program.h"
#include "passes/expand_dots.h"
#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

// A smaller operand stays in the core's own cache from one run to the next.
enum {
    MIN_OPERAND_BYTES = 1 << 18
};

typedef struct prefetcher {
    const ir_size *tile;
    const loop_block *served; // one prefetch is enough for a block
} prefetcher;

// The width of the panel that a load in this loop walks down, or 0 if it walks down none.
static int64_t panel_width(const prefetcher *state, const loop_for *loop,
                           const loop_instruction *load) {
    if (load->op != LOOP_LOAD || load->lanes == 1 || loop->kind != LOOP_REDUCTION ||
        load->operands[LOOP_OFFSETS] != NULL || load->buffer->kind == LOOP_BUFFER_SCRATCH ||
        !ir_size_uses(load->index, state->tile) ||
        loop_buffer_bytes(load->buffer)->range.high < MIN_OPERAND_BYTES) {
        return 0;
    }
    const ir_size *stride = ir_size_stride(load->index, loop->variable);
    int64_t width = 0;
    bool is_panel = stride != NULL && ir_size_is_constant(stride, &width) && width > 0 &&
                    width <= DOT_PANEL_BYTES / (int64_t)wf_dtype_size(load->dtype);
    return is_panel ? width : 0;
}

static void prefetch_share(loop_builder *builder, const prefetcher *state,
                           const loop_instruction *load, int64_t width) {
    ir_context *context = builder->context;
    const ir_size *first = load->index;
    const ir_size *iteration = ir_size_constant(context, 0);
    double iterations = 1;
    double passes = 1;
    for (size_t i = builder->open_loops.count; i-- > 0;) {
        const loop_for *loop = builder->open_loops.items[i];
        const ir_size *trip =
            ir_size_floor_divide(ir_size_subtract(loop->variable, loop->range.start),
                                 ir_size_constant(context, loop->range.step));
        iteration = ir_size_add(iteration, ir_size_scale(trip, (int64_t)iterations));
        double trips = fmax(ir_size_estimate(loop_range_trips(loop->range)), 1);
        iterations = fmin(iterations * trips, INT32_MAX);
        passes *= loop->kind == LOOP_REDUCTION ? 1 : trips;
        first = ir_size_substitute(first, loop->variable, loop->range.start);
    }
    if (passes > 1) {
        first = ir_size_substitute(first, state->tile, ir_size_offset(state->tile, 1));
        const ir_size *share = ir_size_scale(iteration, (int64_t)ceil((double)width / passes));
        loop_emit(builder,
                  &(loop_instruction){LOOP_PREFETCH, load->dtype, 1, .streams = true,
                                      .index = ir_size_add(first, share), .buffer = load->buffer});
    }
}

static bool prefetch_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    prefetcher *state = copier->state;
    loop_builder *builder = copier->builder;
    size_t depth = builder->open_loops.count;
    if (depth > 0 && old->is.op == LOOP_LOAD && state->served != old->block) {
        loop_instruction load = loop_copy_instruction(copies.items, old);
        int64_t width = panel_width(state, builder->open_loops.items[depth - 1], &load);
        if (width > 0) {
            state->served = old->block;
            prefetch_share(builder, state, &load, width);
        }
    }
    return false;
}

loop_nest prefetch_panels(const loop_schedule *schedule, loop_nest nest, const ir_size *tile) {
    return schedule->is_register_tile ? loop_transform(schedule->context, schedule->target, nest,
                                                       prefetch_rule, &(prefetcher){tile})
                                      : nest;
}
