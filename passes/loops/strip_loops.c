#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

// Few enough that code generation needs no look at the cancel flag within them.
enum {
    STRIP_TRIPS = 4096
};

static bool is_long_scatter(const loop_for *loop) {
    bool is_long = loop->kind == LOOP_SEQUENTIAL && loop->carries.count == 0 &&
                   loop->range.step == 1 && loop_range_trips(loop->range)->range.high > STRIP_TRIPS;
    for (size_t i = 0; is_long && i < loop->body->values.count; i++) {
        is_long = loop->body->values.items[i]->is.op != LOOP_FOR;
    }
    return is_long;
}

static bool strip_rule(loop_copier *copier, loop_copies copies, const loop_value *value) {
    const loop_for *old = value->is.loop;
    if (value->is.op != LOOP_FOR || !is_long_scatter(old)) {
        return false;
    }
    loop_range range = loop_copy_range(copies.items, old->range);
    const ir_size *length = ir_size_constant(old->variable->context, STRIP_TRIPS);
    const ir_size *strip =
        ir_size_variable("strip", ir_size_ceil_divide(loop_range_trips(range), length));
    loop_opening outer = loop_copy_open(copier, copies, old, strip, loop_range_of(strip));
    loop_copy_over(copier, copies, old, loop_range_tile(range, outer.index, length), NULL);
    loop_copy_close(copier, copies, old, outer);
    return true;
}

loop_nest strip_loops(const loop_schedule *schedule, loop_nest nest) {
    return loop_transform(schedule->context, schedule->target, nest, strip_rule, NULL);
}
