#include "ir/loop_program.h"
#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

enum {
    // Enough iterations to cover a trip to memory.
    DISTANCE = 16,
    // A smaller table stays in the core's own cache.
    MIN_TABLE_BYTES = 1 << 19,
    // A scatter of single elements or short rows spends a few cycles on each. So it must look
    // further ahead, and can spare the time only if its result is too large for the shared cache.
    SCATTER_DISTANCE = 64,
    MIN_SCATTERED_BYTES = 1 << 24,
};

typedef struct lookahead {
    loop_builder *builder;
    const loop_copy *copy;
    const loop_block *body; // the old one
    const loop_for *loop;   // the new one
    int distance;
} lookahead;

// The loop may end sooner, so the load is clamped to its buffer.
static const loop_value *load_ahead(const lookahead *at, loop_instruction load) {
    loop_builder *builder = at->builder;
    if (load.buffer->kind == LOOP_BUFFER_SCRATCH || load.order == LOOP_ORDERED) {
        return NULL;
    }
    const loop_value *position = loop_size(builder, load.index);
    if (load.operands[LOOP_OFFSETS] != NULL) {
        position = loop_binary(builder, LOOP_ADD, position, load.operands[LOOP_OFFSETS]);
    }
    load.operands[LOOP_OFFSETS] = loop_clamp_index(builder, position, load.buffer->count);
    load.index = ir_size_constant(builder->context, 0);
    load.order = LOOP_CAUTIOUS;
    return loop_emit(builder, &load);
}

// The scalar's value in a later iteration, or NULL if that cannot be told.
static const loop_value *value_ahead(const lookahead *at, const loop_value *old, int depth_left) {
    if (old->block != at->body) {
        return at->copy->values[old->id];
    }
    if (old->is.loop != NULL || old->is.lanes > 1 || old->is.op == LOOP_DIVIDE || depth_left == 0) {
        return NULL;
    }
    loop_instruction instruction = loop_copy_instruction(at->copy, old);
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        if (old->is.operands[i] != NULL) {
            instruction.operands[i] = value_ahead(at, old->is.operands[i], depth_left - 1);
            if (instruction.operands[i] == NULL) {
                return NULL;
            }
        }
    }
    if (instruction.index != NULL) {
        const ir_size *variable = at->loop->variable;
        instruction.index =
            ir_size_substitute(instruction.index, variable, ir_size_offset(variable, at->distance));
    }
    return instruction.op == LOOP_LOAD ? load_ahead(at, instruction)
                                       : loop_emit(at->builder, &instruction);
}

// Whether each iteration's load is at one position that it finds in data.
static bool loads_by_index(const loop_value *value) {
    const loop_value *offsets = value->is.operands[LOOP_OFFSETS];
    return value->is.op == LOOP_LOAD && offsets != NULL && !loop_is_scattered(&value->is) &&
           offsets->block == value->block;
}

static bool updates_a_short_row(const loop_value *value) {
    const loop_instruction *load = &value->is;
    return loads_by_index(value) && load->order == LOOP_ORDERED &&
           load->lanes * wf_dtype_size(load->dtype) <= CACHE_LINE_BYTES / 4;
}

static bool loads_a_chosen_row(const loop_value *value) {
    const loop_instruction *load = &value->is;
    if (!loads_by_index(value) || load->lanes == 1 || updates_a_short_row(value)) {
        return false;
    }
    int64_t per_line = CACHE_LINE_BYTES / (int64_t)wf_dtype_size(load->dtype);
    return ir_size_constant_part(load->index) % per_line < load->lanes &&
           loop_buffer_bytes(load->buffer)->range.high >= MIN_TABLE_BYTES;
}

// 1 if the loop scatters short rows into a large result, and otherwise 0. In a batch it has only a
// part of the result, whose size is not known here.
static const ir_size *scatters_far(const loop_for *loop) {
    ir_context *context = loop->variable->context;
    for (size_t i = 0; i < loop->body->values.count; i++) {
        const loop_value *value = loop->body->values.items[i];
        if (updates_a_short_row(value) && ir_size_is_constant(value->is.index, NULL)) {
            return ir_size_less(ir_size_constant(context, MIN_SCATTERED_BYTES),
                                loop_buffer_bytes(value->is.buffer));
        }
    }
    return ir_size_constant(context, 0);
}

// Copies a scatter's loop with prefetches and without. The size of the result decides which runs.
static bool copy_scatter(loop_copier *copier, loop_copies copies, const loop_for *old) {
    const ir_size *is_far = scatters_far(old);
    if (ir_size_is(is_far, 0) || old->carries.count > 0) {
        return false;
    }
    loop_range range = loop_copy_range(copies.items, old->range);
    const ir_size *middle = ir_size_add(
        range.start, ir_size_multiply(is_far, ir_size_subtract(range.end, range.start)));
    bool *is_in_far_scatter = copier->state;
    *is_in_far_scatter = true;
    loop_copy_over(copier, copies, old, (loop_range){range.start, middle, range.step}, NULL);
    *is_in_far_scatter = false;
    loop_copy_over(copier, copies, old, (loop_range){middle, range.end, range.step}, NULL);
    return true;
}

static bool prefetch_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    const int longest_chain = 10; // of instructions from an index to an address
    if (old->is.op == LOOP_FOR) {
        return copy_scatter(copier, copies, old->is.loop);
    }
    loop_builder *builder = copier->builder;
    size_t depth = builder->open_loops.count;
    bool is_far = *(const bool *)copier->state && updates_a_short_row(old);
    if (depth == 0 || !(is_far || loads_a_chosen_row(old))) {
        return false;
    }
    lookahead at = {builder, copies.items, old->block, builder->open_loops.items[depth - 1],
                    is_far ? SCATTER_DISTANCE : DISTANCE};
    const loop_value *offsets = value_ahead(&at, old->is.operands[LOOP_OFFSETS], longest_chain);
    if (offsets != NULL) {
        loop_emit(builder, &(loop_instruction){LOOP_PREFETCH, old->is.dtype, 1,
                                               .operands[LOOP_OFFSETS] = offsets,
                                               .index = loop_copy_size(at.copy, old->is.index),
                                               .buffer = old->is.buffer});
    }
    return false;
}

loop_nest prefetch_rows(const loop_schedule *schedule, loop_nest nest) {
    bool is_in_far_scatter = false;
    return loop_transform(schedule->context, schedule->target, nest, prefetch_rule,
                          &is_in_far_scatter);
}
