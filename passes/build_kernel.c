#include "passes/build_kernel.h"

#include <math.h>
#include <string.h>

#include "passes/fusion/fusion.h"
#include "passes/loops/cost.h"
#include "passes/schedule.h"

enum {
    // Points in a tile, reductions included. With scratch, the few buffers that a tile's stages
    // pass over should stay in the first-level cache. Without, the tile only has to hide its own
    // overhead and leave threads enough tiles to share.
    BYTES_PER_SCRATCH_POINT = 16,
    POINTS_PER_PLAIN_TILE = 8192,
    SHORT_AXIS_GRANULES = 8,
    // A tile that jams many rows, as a transpose does, grows so that its rows stay long.
    MAX_COUNTED_JAM = 4,
    // Cycles per point are kept as a fraction with this denominator.
    CYCLE_FRACTIONS = 16,
    // A shorter axis would spend more on what its groups leave over than it gains from them.
    LEAST_GROUPED_EXTENT = 64,
};

// A stage with less than this share of the time doesn't get to enlarge a tile.
static const double MINOR_SHARE = 0.2;

typedef struct kernel_stage {
    stage_body body; // the kernel's axes come first
    // What the schedule is for: the body, or else the body with one axis in whole groups, after
    // which the body runs for the points that are left over.
    stage_body scheduled;
    loop_split groups;
    chosen_schedule chosen;
} kernel_stage;

typedef struct kernel_builder {
    lowering *shared;
    ir_context *context;
    const fusion_kernel *fused;
    loop_schedule plain;
    kernel_stage *stages;
    size_t stage_count;
    size_t axis_count; // those that the stages share
    IR_ARRAY(loop_buffer *) scratch;
    double time;
} kernel_builder;

static const ir_size *constant(const kernel_builder *state, int64_t value) {
    return ir_size_constant(state->context, value);
}

static const ir_size *shared_axis(const kernel_builder *state, size_t position) {
    return state->stages[0].body.axes.items[position];
}

static const ir_size *new_axis(const char *name, const ir_size *extent) {
    return ir_size_is(extent, 1) ? ir_size_constant(extent->context, 0)
                                 : ir_size_variable(name, extent);
}

static void lower_stages(kernel_builder *state) {
    const ir_size *row = new_axis("i", state->fused->rows);
    state->axis_count = ir_size_is(row, 0) ? 0 : 1;
    for (size_t s = 0; s < state->stage_count; s++) {
        const fusion_stage *stage = state->fused->stages.items[s];
        const ir_size *points = ir_shape_count(state->context, &stage->stores.items[0]->domain);
        const ir_size *length = ir_size_exact_divide(points, state->fused->rows);
        const ir_size *axes[] = {row, new_axis("j", length)};
        stage_body *body = &state->stages[s].body;
        for (size_t i = 0; i < IR_COUNT(axes); i++) {
            if (!ir_size_is(axes[i], 0)) {
                IR_PUSH(state->context, &body->axes, axes[i]);
            }
        }
        const ir_size *position = ir_size_add(ir_size_multiply(row, length), axes[1]);
        body->point = merge_loops(&state->plain, lower_stage(state->shared, stage, position));
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_home *home = stage->stores.items[i]->write.home;
            if (home->place == FUSION_SCRATCH && home->writers.items[0] == stage->stores.items[i]) {
                IR_PUSH(state->context, &state->scratch, state->shared->buffers[home->id]);
            }
        }
    }
}

static void split_axis(kernel_builder *state, stage_body *body, size_t position,
                       const loop_split *split) {
    body->point = split_loops(&state->plain, body->point, split);
    IR_PUSH(state->context, &body->axes, NULL);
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

static void remove_divisions(kernel_builder *state) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t s = 0; s < state->stage_count; s++) {
            has_changed |= split_once(state, &state->stages[s].body);
        }
    }
}

// Removes a division by a small number that the innermost long axis may not be a multiple of. The
// points of a group can then share their work, as four random numbers do.
static void group_long_axis(kernel_builder *state, kernel_stage *stage) {
    const axis_list *axes = &stage->body.axes;
    size_t end = axes->count;
    while (end > 0 && loop_range_of(axes->items[end - 1]).end->range.high <= FUSION_SHORT_AXIS) {
        end--;
    }
    const ir_size *axis = end > 0 ? axes->items[end - 1] : NULL;
    if (axis == NULL || ir_size_estimate(loop_range_of(axis).end) < LEAST_GROUPED_EXTENT ||
        !find_split(stage->body.point, axis, FUSION_SHORT_AXIS - 1, &stage->groups)) {
        return;
    }
    stage->scheduled.axes = (axis_list){0};
    for (size_t i = 0; i < axes->count; i++) {
        IR_PUSH(state->context, &stage->scheduled.axes, axes->items[i]);
    }
    split_axis(state, &stage->scheduled, end - 1, &stage->groups);
}

static int64_t group_size(const kernel_stage *stage) {
    return ir_size_constant_part(loop_range_of(stage->groups.inner).end);
}

static const ir_size *larger(const ir_size *a, const ir_size *b) {
    return ir_size_estimate(b) > ir_size_estimate(a) ? b : a;
}

// The iterations of the block's busiest loop nest.
static const ir_size *points_in(const kernel_builder *state, const loop_block *block) {
    const ir_size *most = constant(state, 1);
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_instruction *instruction = &block->values.items[i]->is;
        if (instruction->op != LOOP_FOR) {
            continue;
        }
        const loop_for *loop = instruction->loop;
        const ir_size *inner = points_in(state, loop->body);
        const ir_atom *bound = ir_size_atom(loop->range.end);
        bool is_loaded = bound != NULL && bound->kind == IR_ATOM_VARIABLE;
        const ir_size *trips = is_loaded ? loop->range.end : loop_range_of(loop->variable).end;
        most = larger(most, loop->kind == LOOP_LET
                                ? ir_size_substitute(inner, loop->variable, loop->range.end)
                                : ir_size_multiply(trips, inner));
    }
    return most;
}

static const ir_size *points_per_row(const kernel_builder *state) {
    const ir_size *most = constant(state, 1);
    for (size_t s = 0; s < state->stage_count; s++) {
        const stage_body *body = &state->stages[s].body;
        const ir_size *points = points_in(state, body->point.block);
        for (size_t i = state->axis_count; i < body->axes.count; i++) {
            points = ir_size_multiply(points, loop_range_of(body->axes.items[i]).end);
        }
        most = larger(most, points);
    }
    return ir_size_maximum(most, constant(state, 1));
}

// How many iterations of the axis the schedules take at once.
static int64_t granule_of(const kernel_builder *state, const ir_size *axis, const ir_size *rows) {
    int64_t granule = 1;
    int64_t whole_groups = 1;
    for (size_t s = 0; s < state->stage_count; s++) {
        const kernel_stage *stage = &state->stages[s];
        const chosen_schedule *chosen = &stage->chosen;
        bool is_grouped = stage->groups.variable == axis;
        loop_mark mark = loop_mark_of(&chosen->schedule, is_grouped ? stage->groups.outer : axis);
        int64_t taken =
            (int64_t)(mark.is_vector ? chosen->schedule.lanes : 1) * (mark.jam > 1 ? mark.jam : 1);
        if (is_grouped) {
            taken *= group_size(stage);
            whole_groups *= whole_groups % group_size(stage) == 0 ? 1 : group_size(stage);
        }
        bool fits = state->axis_count == 1 && taken <= rows->range.low;
        if ((fits || chosen->time >= MINOR_SHARE * state->time) && taken > granule) {
            granule = taken;
        }
    }
    // Every tile must start with a group.
    return granule % whole_groups == 0 ? granule : granule * whole_groups;
}

// Fills the tile from the innermost axis outwards. Scratch needs the tile's rows to be contiguous,
// so there every axis inside one that takes several iterations is taken whole.
static const ir_size **choose_tile_sizes(const kernel_builder *state) {
    const ir_size **sizes = IR_NEW_ARRAY(state->context, const ir_size *, state->axis_count);
    const ir_size *one = constant(state, 1);
    bool has_scratch = state->scratch.count > 0;
    int64_t points = has_scratch ? state->plain.target->l1_bytes / BYTES_PER_SCRATCH_POINT
                                 : POINTS_PER_PLAIN_TILE;
    const ir_size *rows = ir_size_floor_divide(constant(state, points), points_per_row(state));
    int64_t outer_granules = 1;
    for (size_t i = 0; i < state->axis_count; i++) {
        outer_granules *= granule_of(state, shared_axis(state, i), rows);
    }

    for (size_t i = state->axis_count; i-- > 0;) {
        const ir_size *extent = loop_range_of(shared_axis(state, i)).end;
        int64_t granule = granule_of(state, shared_axis(state, i), rows);
        int64_t jammed =
            outer_granules / granule < MAX_COUNTED_JAM ? outer_granules / granule : MAX_COUNTED_JAM;
        const ir_size *groups = ir_size_floor_divide(rows, constant(state, granule * jammed));
        outer_granules /= granule;
        sizes[i] = ir_size_scale(ir_size_maximum(groups, one), granule);
        // A short axis is not worth cutting, least of all into pieces whose size only a run knows.
        bool nearly_fits =
            extent->range.high <=
                (ir_size_is_constant(rows, NULL) ? 2 : SHORT_AXIS_GRANULES) * granule &&
            (i > 0 || extent->range.high < 2 * granule);
        if ((has_scratch && outer_granules > 1) || nearly_fits ||
            ir_size_at_most(extent, sizes[i])) {
            sizes[i] = extent;
        }
        // Rounding may make a tile shorter than an axis that would have fitted.
        rows = ir_size_floor_divide(has_scratch ? sizes[i] : rows, ir_size_maximum(extent, one));
    }
    return sizes;
}

// The tile that the kernel's variable stands for.
typedef struct tile {
    const ir_size *variable;
    loop_range *ranges; // for each shared axis
    const ir_size *first_row;
    const ir_size *most_rows;
} tile;

static tile cut_tiles(const kernel_builder *state) {
    const ir_size **sizes = choose_tile_sizes(state);
    const ir_size **counts = IR_NEW_ARRAY(state->context, const ir_size *, state->axis_count);
    const ir_size *total = constant(state, 1);
    for (size_t i = 0; i < state->axis_count; i++) {
        const ir_size *extent = loop_range_of(shared_axis(state, i)).end;
        counts[i] = sizes[i] == extent ? constant(state, 1) : ir_size_ceil_divide(extent, sizes[i]);
        total = ir_size_multiply(total, counts[i]);
    }
    // No tile runs if there are no rows, even where each axis is taken whole.
    if (state->axis_count > 0 && total->range.low > 0) {
        total = ir_size_multiply(total, ir_size_minimum(state->fused->rows, constant(state, 1)));
    }
    tile cut = {ir_size_variable("tile", total),
                IR_NEW_ARRAY(state->context, loop_range, state->axis_count), constant(state, 0),
                constant(state, 1)};
    const ir_size *rest = ir_size_is(total, 1) ? constant(state, 0) : cut.variable;
    const ir_size *row_stride = constant(state, 1);
    for (size_t i = state->axis_count; i-- > 0;) {
        loop_range whole = loop_range_of(shared_axis(state, i));
        const ir_size *index = i == 0 ? rest : ir_size_modulo(rest, counts[i]);
        rest = ir_size_floor_divide(rest, counts[i]);
        cut.ranges[i] = sizes[i] == whole.end ? whole : loop_range_tile(whole, index, sizes[i]);
        cut.first_row =
            ir_size_add(cut.first_row, ir_size_multiply(cut.ranges[i].start, row_stride));
        cut.most_rows = ir_size_multiply(cut.most_rows, ir_size_minimum(sizes[i], whole.end));
        row_stride = ir_size_multiply(row_stride, whole.end);
    }
    return cut;
}

static const ir_size *place_scratch(const kernel_builder *state, const tile *cut) {
    const ir_size *used = constant(state, 0);
    for (size_t i = 0; i < state->scratch.count; i++) {
        loop_buffer *buffer = state->scratch.items[i];
        const ir_size *length = ir_size_exact_divide(buffer->count, state->fused->rows);
        const ir_size *bytes = ir_size_scale(ir_size_multiply(cut->most_rows, length),
                                             (int64_t)wf_dtype_size(buffer->dtype));
        buffer->offset = used;
        buffer->first = ir_size_multiply(cut->first_row, length);
        used = ir_size_add(used, loop_align(bytes));
    }
    return used;
}

static const ir_size *estimate_tile_cycles(const kernel_builder *state, const tile *cut) {
    const ir_size *per_row = points_per_row(state);
    double points = fmax(ir_size_estimate(state->fused->rows) * ir_size_estimate(per_row), 1);
    double fractions = ceil(state->time / COST_PER_CYCLE / points * CYCLE_FRACTIONS);
    const ir_size *scaled = ir_size_scale(ir_size_multiply(cut->most_rows, per_row),
                                          (int64_t)fmin(fractions, INT16_MAX));
    return ir_size_floor_divide(scaled, constant(state, CYCLE_FRACTIONS));
}

static void add_stage(const kernel_builder *state, const kernel_stage *stage, const tile *cut,
                      loop_kernel *kernel) {
    ir_context *context = state->context;
    IR_ARRAY(loop_range) ranges = {0};
    IR_ARRAY(loop_range) left_over = {0};
    for (size_t i = 0; i < stage->body.axes.count; i++) {
        const ir_size *axis = stage->body.axes.items[i];
        loop_range range = i < state->axis_count ? cut->ranges[i] : loop_range_of(axis);
        if (axis == stage->groups.variable) {
            const ir_size *size = constant(state, group_size(stage));
            const ir_size *end = ir_size_floor_divide(range.end, size);
            IR_PUSH(context, &ranges,
                    (loop_range){ir_size_floor_divide(range.start, size), end, 1});
            IR_PUSH(context, &ranges, loop_range_of(stage->groups.inner));
            range.start = ir_size_multiply(end, size);
        } else {
            IR_PUSH(context, &ranges, range);
        }
        IR_PUSH(context, &left_over, range);
    }
    const loop_schedule *schedule = &stage->chosen.schedule;
    IR_PUSH(context, &kernel->stages,
            stream_stores(schedule, apply_schedule(schedule, &stage->scheduled, ranges.items)));
    if (stage->groups.variable != NULL) {
        IR_PUSH(context, &kernel->stages,
                apply_schedule(&state->plain, &stage->body, left_over.items));
    }
}

const loop_kernel *build_kernel(lowering *shared, const fusion_kernel *fused, bool optimize) {
    ir_context *context = shared->program->context;
    kernel_builder state = {shared,
                            context,
                            fused,
                            {context, shared->program->target, 1},
                            IR_NEW_ARRAY(context, kernel_stage, fused->stages.count),
                            fused->stages.count};
    lower_stages(&state);
    remove_divisions(&state);
    for (size_t s = 0; s < state.stage_count; s++) {
        kernel_stage *stage = &state.stages[s];
        stage->scheduled = stage->body;
        if (optimize) {
            group_long_axis(&state, stage);
        }
        stage->chosen = optimize ? choose_schedule(&state.plain, &stage->scheduled)
                                 : price_schedule(&state.plain, &stage->body);
        state.time += stage->chosen.time;
    }
    tile cut = cut_tiles(&state);
    loop_kernel *kernel = IR_NEW(context, loop_kernel);
    *kernel = (loop_kernel){ir_format(context, "kernel%zu", fused->id), cut.variable,
                            estimate_tile_cycles(&state, &cut), place_scratch(&state, &cut)};
    for (size_t s = 0; s < state.stage_count; s++) {
        add_stage(&state, &state.stages[s], &cut, kernel);
    }
    return kernel;
}
