#include "ir/loop_program.h"
#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

// In shorter rows, too many cache lines would get both kinds of store.
enum {
    MIN_ROW_LENGTH = 256
};

static bool writes_long_rows(const loop_schedule *schedule, const loop_instruction *store) {
    for (size_t i = 0; i < schedule->marks.count; i++) {
        const loop_mark *mark = &schedule->marks.items[i];
        if (mark->is_vector && ir_size_uses(store->index, mark->variable)) {
            return ir_size_estimate(loop_range_of(mark->variable).end) >= MIN_ROW_LENGTH;
        }
    }
    return false;
}

static bool stream_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    const loop_schedule *schedule = copier->state;
    const ir_target *target = schedule->target;
    if (old->is.op != LOOP_STORE) {
        return false;
    }
    loop_instruction store = loop_copy_instruction(copies.items, old);
    bool streams = store.buffer->kind != LOOP_BUFFER_SCRATCH &&
                   loop_buffer_bytes(store.buffer)->range.high >= target->streaming_bytes &&
                   store.operands[LOOP_MASK] == NULL && store.order != LOOP_ORDERED &&
                   store.operands[LOOP_OFFSETS] == NULL &&
                   store.lanes * (int)wf_dtype_size(store.dtype) >= target->vector_bytes &&
                   writes_long_rows(schedule, &store);
    store.streams = (int16_t)streams;
    loop_emit(copier->builder, &store);
    return true;
}

loop_nest stream_stores(const loop_schedule *schedule, loop_nest nest) {
    if (schedule->target->streaming_bytes == 0) {
        return nest;
    }
    return loop_transform(schedule->context, schedule->target, nest, stream_rule, (void *)schedule);
}
