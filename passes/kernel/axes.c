// Finds the axes of a kernel's stages.
#include <string.h>

#include "passes/expand_dots.h"
#include "passes/fusion/fusion.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/loops/copy.h"

// A shorter axis would spend more on what its groups leave over than it gains from them.
enum {
    LEAST_GROUPED_EXTENT = 32
};

static const ir_size *new_axis(const char *name, const ir_size *extent) {
    return ir_size_is(extent, 1) ? ir_size_constant(extent->context, 0)
                                 : ir_size_variable(name, extent);
}

void lower_stages(kernel_builder *state) {
    const ir_size *row = new_axis("i", state->fused->rows);
    state->axis_count = ir_size_is(row, 0) ? 0 : 1;
    for (size_t s = 0; s < state->stage_count; s++) {
        const fusion_stage *stage = state->stages[s].fused;
        const ir_size *points = ir_shape_count(state->context, &stage->stores.items[0]->domain);
        const ir_size *length = ir_size_exact_divide(points, state->fused->rows);
        const ir_size *axes[] = {row, new_axis("j", length)};
        stage_body *body = &state->stages[s].body;
        for (size_t i = 0; i < IR_COUNT(axes); i++) {
            if (!ir_size_is(axes[i], 0)) {
                IR_PUSH(state->plain.context, &body->axes, axes[i]);
            }
        }
        const ir_size *position = ir_size_add(ir_size_multiply(row, length), axes[1]);
        body->point = merge_loops(
            &state->plain, lower_stage(state->shared, state->plain.context, stage, position));
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_home *home = stage->stores.items[i]->home;
            if (home != NULL && home->place == FUSION_SCRATCH &&
                home->writers.items[0] == stage->stores.items[i]) {
                IR_PUSH(state->plain.context, &state->scratch, state->shared->buffers[home->id]);
            }
        }
    }
    sink_loops(state);
}

static void split_axis(kernel_builder *state, stage_body *body, size_t position,
                       const loop_split *split) {
    body->point = split_loops(&state->plain, body->point, split);
    IR_PUSH(state->plain.context, &body->axes, NULL);
    const ir_size **axes = body->axes.items + position;
    memmove((void *)(axes + 1), (const void *)axes,
            (body->axes.count - 1 - position) * sizeof(*axes));
    axes[0] = split->outer;
    axes[1] = split->inner;
}

static void list_variable(const loop_value *value, void *variables) {
    if (value->is.op == LOOP_FOR) {
        const ir_size *variable = value->is.loop->variable;
        IR_PUSH(variable->context, (axis_list *)variables, variable);
    }
}

// Returns whether it found something to split.
static bool split_once(kernel_builder *state, stage_body *body) {
    loop_split split;
    for (size_t i = 0; i < body->axes.count; i++) {
        if (!find_split(body->point, body->axes.items[i], 0, &split)) {
            continue;
        }
        if (i >= state->axis_count) {
            split_axis(state, body, i, &split);
            return true;
        }
        for (size_t s = 0; s < state->stage_count; s++) {
            split_axis(state, &state->stages[s].body, i, &split);
        }
        state->axis_count++;
        return true;
    }
    axis_list inner = {0};
    loop_visit(body->point.block, list_variable, &inner);
    for (size_t i = 0; i < inner.count; i++) {
        if (find_split(body->point, inner.items[i], 0, &split)) {
            body->point = split_loops(&state->plain, body->point, &split);
            return true;
        }
    }
    return false;
}

void remove_divisions(kernel_builder *state) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t s = 0; s < state->stage_count; s++) {
            has_changed |= split_once(state, &state->stages[s].body);
        }
    }
}

// The body for the points of the grouped axis that follow its last whole group.
static stage_body after_groups(const kernel_builder *state, const kernel_stage *stage) {
    const ir_size *axis = stage->groups.variable;
    const ir_size *grouped =
        ir_size_scale(loop_range_of(stage->groups.outer).end, group_size(stage));
    const ir_size *rest = ir_size_variable(ir_format(state->context, "%s_left", ir_size_text(axis)),
                                           ir_size_subtract(loop_range_of(axis).end, grouped));
    loop_builder *builder = loop_builder_new(state->plain.context, state->plain.target);
    loop_copier copier = loop_copier_new(builder, stage->body.point, NULL, NULL);
    loop_copy_nest(&copier, &(loop_binding){axis, ir_size_add(grouped, rest)});
    stage_body body = {loop_finish(builder)};
    for (size_t i = 0; i < stage->body.axes.count; i++) {
        const ir_size *known = stage->body.axes.items[i];
        IR_PUSH(state->plain.context, &body.axes, known == axis ? rest : known);
    }
    return body;
}

void group_long_axis(kernel_builder *state, kernel_stage *stage) {
    const axis_list *axes = &stage->body.axes;
    size_t end = axes->count;
    while (end > 0 && loop_range_of(axes->items[end - 1]).end->range.high <= FUSION_SHORT_AXIS) {
        end--;
    }
    const ir_size *axis = end > 0 ? axes->items[end - 1] : NULL;
    axis_list loops = {0};
    loop_visit(stage->body.point.block, list_variable, &loops);
    int largest_group = loops.count > 0 ? DOT_PANEL_BYTES : FUSION_SHORT_AXIS;
    if (axis == NULL || ir_size_estimate(loop_range_of(axis).end) < LEAST_GROUPED_EXTENT ||
        !find_split(stage->body.point, axis, largest_group - 1, &stage->groups)) {
        return;
    }
    stage->scheduled.axes = (axis_list){0};
    for (size_t i = 0; i < axes->count; i++) {
        IR_PUSH(state->plain.context, &stage->scheduled.axes, axes->items[i]);
    }
    split_axis(state, &stage->scheduled, end - 1, &stage->groups);
    stage->left_over = after_groups(state, stage);
}

int64_t group_size(const kernel_stage *stage) {
    return ir_size_constant_part(loop_range_of(stage->groups.inner).end);
}
