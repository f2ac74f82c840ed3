#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

loop_mark loop_mark_of(const loop_schedule *schedule, const ir_size *variable) {
    for (size_t i = 0; i < schedule->marks.count; i++) {
        if (schedule->marks.items[i].variable == variable) {
            return schedule->marks.items[i];
        }
    }
    return (loop_mark){0};
}

static void unroll(loop_copier *copier, loop_copies copies, const loop_for *old, loop_range range,
                   int64_t trips) {
    for (int64_t trip = 0; trip < trips; trip++) {
        loop_copy_body(copier, copies, old, ir_size_offset(range.start, trip * range.step), NULL);
    }
}

static void unroll_in_groups(loop_copier *copier, loop_copies copies, const loop_for *old,
                             loop_range range, int64_t factor) {
    loop_range groups = {range.start, range.end, range.step * factor};
    if (!loop_range_is_empty(groups)) {
        loop_opening group = loop_copy_open(copier, copies, old, old->variable, groups);
        range.start = group.index;
        unroll(copier, copies, old, range, factor);
        loop_copy_close(copier, copies, old, group);
    }
}

// Joins in pairs, so that the additions don't wait for each other.
static loop_parts merge_forks(loop_builder *builder, const loop_copy *forks, size_t count,
                              const loop_carry *carry) {
    if (count == 1) {
        return loop_accumulator(forks, carry);
    }
    loop_parts first = merge_forks(builder, forks, count / 2, carry);
    loop_parts second = merge_forks(builder, forks + (count / 2), count - (count / 2), carry);
    return combine_merge(builder, carry->combiner, first, second);
}

// Each fork has accumulators of its own.
static void jam(loop_copier *copier, loop_copies copies, const loop_for *old, loop_range range,
                int64_t factor) {
    loop_builder *builder = copier->builder;
    loop_copies forks = loop_fork(copier, copies, (size_t)factor);
    int64_t *shifts = IR_NEW_ARRAY(builder->context, int64_t, forks.count);
    for (size_t i = 0; i < forks.count; i++) {
        shifts[i] = (int64_t)i % factor * range.step;
        for (size_t c = 0; shifts[i] > 0 && c < old->carries.count; c++) {
            const loop_carry *carry = &old->carries.items[c];
            loop_parts like = loop_accumulator(&forks.items[i], carry);
            loop_set_accumulator(&forks.items[i], carry,
                                 combine_identity_like(builder, carry->combiner, like));
        }
    }
    range.step *= factor;
    loop_copy_over(copier, forks, old, range, shifts);
    for (size_t i = 0; i < copies.count; i++) {
        for (size_t c = 0; c < old->carries.count; c++) {
            const loop_carry *carry = &old->carries.items[c];
            const loop_copy *own = &forks.items[i * (size_t)factor];
            loop_set_accumulator(&copies.items[i], carry,
                                 merge_forks(builder, own, (size_t)factor, carry));
        }
    }
}

static void find_mask(const loop_value *value, void *is_found) {
    *(bool *)is_found |= loop_is_access(value) && value->is.operands[LOOP_MASK] != NULL;
}

// Groups of a sequential loop serve to transpose its accesses, which masks rule out.
static bool gains_from_jam(const loop_for *loop) {
    bool is_masked = false;
    if (loop->kind == LOOP_SEQUENTIAL) {
        loop_visit(loop->body, find_mask, &is_masked);
    }
    return !is_masked;
}

static bool unroll_rule(loop_copier *copier, loop_copies copies, const loop_value *value) {
    const loop_for *old = value->is.loop;
    if (value->is.op != LOOP_FOR || old->is_tail) {
        return false;
    }
    loop_mark mark = loop_mark_of(copier->state, old->variable);
    loop_range range = loop_copy_range(copies.items, old->range);
    const ir_size *trips = loop_range_trips(range);
    int64_t count = 0;
    if (mark.is_unrolled && ir_size_is_constant(trips, &count)) {
        loop_copy_start(copies, old);
        unroll(copier, copies, old, range, count);
        return true;
    }
    int64_t factor = mark.jam < trips->range.high ? mark.jam : trips->range.high;
    if (factor <= 1 || !gains_from_jam(old)) {
        return false;
    }
    const ir_size *groups = ir_size_floor_divide(trips, ir_size_constant(trips->context, factor));
    const ir_size *middle = ir_size_add(range.start, ir_size_scale(groups, factor * range.step));
    loop_copy_start(copies, old);
    (old->kind == LOOP_SEQUENTIAL ? unroll_in_groups : jam)(
        copier, copies, old, (loop_range){range.start, middle, range.step}, factor);
    // The rows that a short axis leaves over still share their loads.
    loop_range left_over = {middle, range.end, range.step};
    if (!mark.is_vector && old->kind == LOOP_INDEPENDENT &&
        ir_size_is_constant(loop_range_trips(left_over), &count) && count > 1) {
        jam(copier, copies, old, left_over, count);
        return true;
    }
    loop_for rest = *old;
    rest.is_tail = factor == 2;
    loop_copy_over(copier, copies, &rest, left_over, NULL);
    return true;
}

loop_nest unroll_loops(const loop_schedule *schedule, loop_nest nest) {
    return loop_transform(schedule->context, schedule->target, nest, unroll_rule, (void *)schedule);
}
