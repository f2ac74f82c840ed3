#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

// The scatter's loop, if that is all that this one holds.
static const loop_for *sole_scatter(const loop_for *loop) {
    const loop_block *body = loop->body;
    const loop_for *inner = body->values.count == 1 && body->values.items[0]->is.op == LOOP_FOR
                                ? body->values.items[0]->is.loop
                                : NULL;
    bool is_scatter = inner != NULL && inner->kind == LOOP_SEQUENTIAL && inner->carries.count == 0;
    return is_scatter && !ir_size_uses(inner->range.end, loop->variable) ? inner : NULL;
}

// Whether the loop runs along rows, each of which one index chooses.
static bool runs_along_rows(const loop_for *loop, const loop_for *scatter) {
    bool does = true;
    for (size_t i = 0; does && i < scatter->body->values.count; i++) {
        const loop_instruction *access = &scatter->body->values.items[i]->is;
        if (access->op == LOOP_STORE) {
            const ir_size *stride = ir_size_stride(access->index, loop->variable);
            does = stride != NULL && ir_size_is(stride, 1);
        }
    }
    return does;
}

static bool sink_rule(loop_copier *copier, loop_copies copies, const loop_value *value) {
    const loop_for *columns = value->is.loop;
    if (value->is.op != LOOP_FOR || columns->kind != LOOP_INDEPENDENT ||
        ir_size_estimate(loop_range_of(columns->variable).end) < LOOP_LONG_SCATTERED_ROW) {
        return false;
    }
    const loop_for *updates = sole_scatter(columns);
    if (updates == NULL || !runs_along_rows(columns, updates)) {
        return false;
    }
    loop_open(copier->builder, updates->kind, updates->variable, updates->range);
    loop_open(copier->builder, columns->kind, columns->variable, columns->range)->is_known_to_run =
        columns->is_known_to_run;
    loop_copy_body(copier, copies, updates, updates->variable, NULL);
    loop_close(copier->builder);
    loop_close(copier->builder);
    return true;
}

loop_nest sink_columns(const loop_schedule *schedule, loop_nest nest) {
    return loop_transform(schedule->context, schedule->target, nest, sink_rule, NULL);
}
