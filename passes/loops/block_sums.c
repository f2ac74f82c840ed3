#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

// Each lane of each accumulator adds this many terms in a row. Even when every rounding goes the
// same way, a float32 block is then off by less than 4e-6.
enum {
    TERMS_PER_BLOCK = 128,
    // A register tile has no registers to spare for its totals, so its blocks are longer.

    TERMS_PER_TILED_BLOCK = 1024
};

static bool is_float_sum(const loop_carry *carry) {
    return carry->combiner == IR_COMBINE_SUM && ir_dtype_is(carry->result[0]->is.dtype, IR_FLOAT);
}

static bool has_float_sum(const loop_for *loop) {
    for (size_t i = 0; i < loop->carries.count; i++) {
        if (is_float_sum(&loop->carries.items[i])) {
            return true;
        }
    }
    return false;
}

static void cast_sums(loop_builder *builder, loop_copy *copy, const loop_for *old, bool to_wide) {
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        if (is_float_sum(carry)) {
            const loop_value **sum = &copy->values[carry->result[0]->id];
            *sum = loop_cast(builder, *sum, to_wide ? WF_FLOAT64 : carry->result[0]->is.dtype);
        }
    }
}

static void add_block(loop_copier *copier, loop_copies totals, const loop_for *old,
                      loop_range range) {
    loop_builder *builder = copier->builder;
    loop_copies block = loop_fork(copier, totals, 1);
    loop_copy_start(block, old);
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_parts like = loop_accumulator(block.items, carry);
        loop_set_accumulator(block.items, carry,
                             combine_identity_like(builder, carry->combiner, like));
    }
    loop_copy_over(copier, block, old, range, NULL);
    cast_sums(builder, block.items, old, true);
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_parts total =
            combine_merge(builder, carry->combiner, loop_accumulator(totals.items, carry),
                          loop_accumulator(block.items, carry));
        loop_set_accumulator(totals.items, carry, total);
    }
}

static bool block_rule(loop_copier *copier, loop_copies copies, const loop_value *value) {
    const loop_schedule *schedule = copier->state;
    const loop_for *old = value->is.loop;
    if (value->is.op != LOOP_FOR || old->kind != LOOP_REDUCTION || !has_float_sum(old)) {
        return false;
    }
    loop_mark mark = loop_mark_of(schedule, old->variable);
    int64_t length =
        (int64_t)(schedule->is_register_tile ? TERMS_PER_TILED_BLOCK : TERMS_PER_BLOCK) *
        (mark.is_vector ? schedule->lanes : 1) * (mark.jam > 1 ? mark.jam : 1);
    loop_range range = loop_copy_range(copies.items, old->range);
    if (loop_range_trips(range)->range.high <= length) {
        return false;
    }
    const ir_size *size = ir_size_constant(schedule->context, length);
    const ir_size *block =
        ir_size_variable(ir_format(old->variable->context, "%s_block", ir_size_text(old->variable)),
                         ir_size_ceil_divide(loop_range_trips(range), size));
    loop_copy_start(copies, old);
    cast_sums(copier->builder, copies.items, old, true);
    loop_opening blocks = loop_copy_open(copier, copies, old, block, loop_range_of(block));
    add_block(copier, copies, old, loop_range_tile(range, blocks.index, size));
    loop_copy_close(copier, copies, old, blocks);
    cast_sums(copier->builder, copies.items, old, false);
    return true;
}

loop_nest block_sums(const loop_schedule *schedule, loop_nest nest) {
    return loop_transform(schedule->context, schedule->target, nest, block_rule, (void *)schedule);
}
