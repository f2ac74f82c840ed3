#include "ir/loop_program.h"
#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

enum {
    // Enough iterations to cover a trip to memory.
    DISTANCE = 16,
    CACHE_LINE_BYTES = 64,
    // A smaller table stays in the core's own cache.
    MIN_TABLE_BYTES = 1 << 19,
};

typedef struct lookahead {
    loop_builder *builder;
    const loop_copy *copy;
    const loop_block *body; // the old one
    const loop_for *loop;   // the new one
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
            ir_size_substitute(instruction.index, variable, ir_size_offset(variable, DISTANCE));
    }
    return instruction.op == LOOP_LOAD ? load_ahead(at, instruction)
                                       : loop_emit(at->builder, &instruction);
}

static bool loads_a_chosen_row(const loop_value *value) {
    const loop_instruction *load = &value->is;
    const loop_value *offsets = load->operands[LOOP_OFFSETS];
    if (load->op != LOOP_LOAD || load->lanes == 1 || offsets == NULL || loop_is_scattered(load)) {
        return false;
    }
    int64_t per_line = CACHE_LINE_BYTES / (int64_t)wf_dtype_size(load->dtype);
    return offsets->block == value->block &&
           ir_size_constant_part(load->index) % per_line < load->lanes &&
           loop_buffer_bytes(load->buffer)->range.high >= MIN_TABLE_BYTES;
}

static bool prefetch_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    const int longest_chain = 10; // of instructions from an index to an address
    loop_builder *builder = copier->builder;
    size_t depth = builder->open_loops.count;
    if (depth == 0 || !loads_a_chosen_row(old)) {
        return false;
    }
    lookahead at = {builder, copies.items, old->block, builder->open_loops.items[depth - 1]};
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
    return loop_transform(schedule->context, schedule->target, nest, prefetch_rule, NULL);
}
