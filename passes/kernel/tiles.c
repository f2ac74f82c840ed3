// Cuts a kernel's shared axes into tiles.
#include <math.h>

#include "passes/expand_dots.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel/stage_survey.h"
#include "passes/loops/cost.h"

enum {
    // Points in a tile, reductions included. With scratch, the few buffers that a tile's stages
    // pass over should stay in the first-level cache. Without, the tile only has to hide its own
    // overhead and leave threads enough tiles to share.
    BYTES_PER_SCRATCH_POINT = 16,
    POINTS_PER_PLAIN_TILE = 8192,
    // A loop runs for a whole tile as long as any of its rows needs it.
    POINTS_PER_DIVERGING_TILE = 128,
    SHORT_AXIS_GRANULES = 8,
    // A tile that jams many rows, as a transpose does, grows so that its rows stay long.
    MAX_COUNTED_JAM = 4,
    // A register tile's rows all pass over one panel while it is in the cache. With this many, the
    // panel's way there hardly counts.
    ROWS_PER_PANEL = 192,
    ENOUGH_TILES = 8,
    // A scatter of so many elements gains from threads even if its rows make only two tiles.
    MANY_UPDATES = 1 << 18,
    // Stages that share a tile get a common multiple of their granules, up to this.
    MOST_SHARED_GRANULE = 48,
    // From the second-level cache. However little a kernel computes, it moves its data no faster.
    BYTES_PER_CYCLE = 32,
    // Cycles per point are kept as a fraction with this denominator.
    CYCLE_FRACTIONS = 16,
    MOST_FRACTIONS = 1 << 20,
};

// A stage with less than this share of the time doesn't get to enlarge a tile.
static const double MINOR_SHARE = 0.2;

static const ir_size *constant(const kernel_builder *state, int64_t value) {
    return ir_size_constant(state->context, value);
}

static const ir_size *shared_axis(const kernel_builder *state, size_t position) {
    return state->stages[0].body.axes.items[position];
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
        const kernel_stage *stage = &state->stages[s];
        const stage_body *body = &stage->body;
        const ir_size *points =
            stage->call != NULL ? call_length(stage) : points_in(state, body->point.block);
        for (size_t i = state->axis_count; i < body->axes.count; i++) {
            points = ir_size_multiply(points, loop_range_of(body->axes.items[i]).end);
        }
        most = larger(most, points);
    }
    return ir_size_maximum(most, constant(state, 1));
}

static bool has_register_tile(const kernel_builder *state) {
    for (size_t s = 0; s < state->stage_count; s++) {
        if (state->stages[s].chosen.schedule.is_register_tile) {
            return true;
        }
    }
    return false;
}

static bool has_adjacent_rows(const kernel_builder *state) {
    return state->scratch.count > 0 || state->needs_adjacent_rows;
}

// Adjacent rows that span several iterations of an axis hold all of the axes inside it. Whether
// that would leave only a few tiles, each of more than `rows`.
static bool leaves_few_tiles(const kernel_builder *state, const ir_size *axis, int jam,
                             const ir_size *rows) {
    double steps = 1;
    size_t outer = 0;
    do {
        steps *= ir_size_estimate(loop_range_of(shared_axis(state, outer)).end);
    } while (shared_axis(state, outer++) != axis);
    return has_adjacent_rows(state) && outer < state->axis_count && steps < ENOUGH_TILES * jam &&
           ir_size_estimate(state->fused->rows) > steps * ir_size_estimate(rows);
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
        bool keeps_jam = mark.jam > 1 && (chosen->schedule.is_register_tile ||
                                          !leaves_few_tiles(state, axis, mark.jam, rows));
        int64_t taken =
            (int64_t)(mark.is_vector ? chosen->schedule.lanes : 1) * (keeps_jam ? mark.jam : 1);
        if (is_grouped) {
            taken *= group_size(stage);
            whole_groups *= whole_groups % group_size(stage) == 0 ? 1 : group_size(stage);
        }
        int64_t common = granule;
        while (common % taken != 0) {
            common += granule;
        }
        int64_t room = has_register_tile(state) ? MOST_SHARED_GRANULE : rows->range.low;
        if (state->axis_count == 1 && common <= room) {
            granule = common;
        } else if (chosen->time >= MINOR_SHARE * state->time && taken > granule) {
            granule = taken;
        }
    }
    // Every tile must start with a group.
    return granule % whole_groups == 0 ? granule : granule * whole_groups;
}

// Threads that share a scatter's columns keep off each other's cache lines, and take long pieces of
// long rows.
static int64_t least_columns(const kernel_builder *state, size_t position) {
    const fusion_store *store = state->stages[0].fused->stores.items[0];
    if (position + 1 < state->axis_count || !fusion_is_sequential(store) ||
        store->value->op != IR_SCATTER) {
        return 1;
    }
    const ir_shape *domain = &store->domain;
    const ir_size *columns =
        ir_shape_product(state->context, domain, store->value->axis, domain->rank);
    if (columns != loop_range_of(shared_axis(state, position)).end) {
        return 1;
    }
    if (ir_size_estimate(columns) < LOOP_LONG_SCATTERED_ROW) {
        return CACHE_LINE_BYTES / (int64_t)wf_dtype_size(store->value->dtype);
    }
    return LOOP_LONG_SCATTERED_ROW / (store->elements > MANY_UPDATES ? 2 : 1);
}

// A short axis is not worth cutting, least of all into pieces whose size only a run knows. The
// outermost is cut all the same, since threads may have nothing else to share.
static bool is_short(const ir_size *extent, int64_t granule, const ir_size *rows,
                     bool is_outermost) {
    bool is_known = is_outermost || ir_size_is_constant(rows, NULL);
    return extent->range.high < (is_known ? 2 : SHORT_AXIS_GRANULES) * granule;
}

// Fills the tile from the innermost axis outwards. Scratch needs the tile's rows to be contiguous,
// so there an axis takes several iterations only if every axis inside it is whole.
static const ir_size **choose_tile_sizes(const kernel_builder *state) {
    const ir_size **sizes = IR_NEW_ARRAY(state->context, const ir_size *, state->axis_count);
    const ir_size *one = constant(state, 1);
    bool has_scratch = has_adjacent_rows(state);
    int64_t points = has_scratch ? state->plain.target->l1_bytes / BYTES_PER_SCRATCH_POINT
                                 : POINTS_PER_PLAIN_TILE;
    points = state->may_diverge ? POINTS_PER_DIVERGING_TILE : points;
    const ir_size *rows = ir_size_floor_divide(constant(state, points), points_per_row(state));
    int64_t outer_granules = 1;
    for (size_t i = 0; i < state->axis_count; i++) {
        outer_granules *= granule_of(state, shared_axis(state, i), rows);
    }
    bool may_grow = true;
    for (size_t i = state->axis_count; i-- > 0;) {
        const ir_size *extent = loop_range_of(shared_axis(state, i)).end;
        int64_t granule = granule_of(state, shared_axis(state, i), rows);
        outer_granules /= granule;
        granule *= (least_columns(state, i) + granule - 1) / granule;
        int64_t jammed = outer_granules < MAX_COUNTED_JAM ? outer_granules : MAX_COUNTED_JAM;
        const ir_size *groups = ir_size_floor_divide(rows, constant(state, granule * jammed));
        const ir_size *wanted = ir_size_scale(ir_size_maximum(groups, one), granule);
        bool is_whole = (has_scratch && outer_granules > 1) || ir_size_at_most(extent, wanted) ||
                        (may_grow && is_short(extent, granule, rows, i == 0));
        sizes[i] = is_whole ? extent : wanted;
        may_grow = !has_scratch || (may_grow && is_whole);
        // Rounding may make a tile shorter than an axis that would have fitted.
        rows = ir_size_floor_divide(has_scratch && !is_whole ? wanted : rows,
                                    ir_size_maximum(extent, one));
    }
    return sizes;
}

// A dot by itself takes one register tile's width, and many of the rows that reuse it.
static const ir_size **choose_panel_tile_sizes(const kernel_builder *state) {
    const stage_body *body = &state->stages[0].scheduled;
    stage_survey survey = survey_stage(state->plain.context, body->point);
    const ir_size *vector = body->axes.items[body->axes.count - 1];
    const ir_size **sizes = IR_NEW_ARRAY(state->context, const ir_size *, state->axis_count);
    double tiles = ir_size_estimate(state->fused->rows) / ROWS_PER_PANEL /
                   ir_size_estimate(loop_range_of(vector).end);
    double rows = ROWS_PER_PANEL * fmin(1, tiles / ENOUGH_TILES);
    for (size_t i = state->axis_count; i-- > 0;) {
        const ir_size *axis = shared_axis(state, i);
        const ir_size *extent = loop_range_of(axis).end;
        double granule = (double)granule_of(state, axis, constant(state, 1));
        double length = fmax(ir_size_estimate(extent), 1);
        double size = granule;
        if (axis != state->stages[0].groups.variable &&
            reuses_vectors_along(&survey, axis, vector)) {
            // Pieces of about one length keep threads level.
            size = granule * ceil(length / fmax(round(length / fmax(rows, 1)), 1) / granule);
            rows /= length;
        }
        bool is_panel = axis == vector && extent->range.high <= DOT_PANEL_BYTES / 2;
        bool is_whole = is_panel || (double)extent->range.high < size + granule;
        sizes[i] = is_whole ? extent : constant(state, (int64_t)size);
    }
    return sizes;
}

// Whether each stage is a dot by itself, which shares all of its axes and passes nothing on.
static bool has_only_dots(const kernel_builder *state) {
    bool has_only = state->stage_count == 1 || state->scratch.count == 0;
    for (size_t s = 0; s < state->stage_count; s++) {
        has_only = has_only && state->stages[s].chosen.schedule.is_register_tile &&
                   state->axis_count == state->stages[s].body.axes.count;
    }
    return has_only;
}

tile cut_tiles(const kernel_builder *state) {
    const ir_size **sizes =
        has_only_dots(state) ? choose_panel_tile_sizes(state) : choose_tile_sizes(state);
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
                constant(state, 1), sizes};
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

const ir_size *place_scratch(const kernel_builder *state, const tile *cut) {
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

// Each access moves an element for each point, until the whole of its buffer has moved.
static double bytes_moved(const kernel_builder *state, double points) {
    ir_context *context = state->plain.context;
    ir_map unmoved = {0}; // from a buffer to a count of elements
    double bytes = 0;
    for (size_t s = 0; s < state->stage_count; s++) {
        stage_survey survey = survey_stage(context, state->stages[s].body.point);
        for (size_t i = 0; i < survey.accesses.count; i++) {
            const loop_buffer *buffer = survey.accesses.items[i]->is.buffer;
            uintptr_t key = (uintptr_t)buffer;
            double *left = ir_map_get(&unmoved, &key, sizeof(key));
            if (left == NULL) {
                left = IR_NEW(context, double);
                *left = buffer->kind == LOOP_BUFFER_SCRATCH ? 0 : ir_size_estimate(buffer->count);
                ir_map_put(context, &unmoved, &key, sizeof(key), left);
            }
            bytes += fmin(*left, points) * (double)wf_dtype_size(buffer->dtype);
            *left -= fmin(*left, points);
        }
    }
    return bytes;
}

const ir_size *estimate_tile_cycles(const kernel_builder *state, const tile *cut) {
    const ir_size *per_row = points_per_row(state);
    double points = fmax(ir_size_estimate(state->fused->rows) * ir_size_estimate(per_row), 1);
    double cycles =
        fmax(state->time / COST_PER_CYCLE, bytes_moved(state, points) / BYTES_PER_CYCLE);
    double fractions = ceil(cycles / points * CYCLE_FRACTIONS);
    const ir_size *scaled = ir_size_scale(ir_size_multiply(cut->most_rows, per_row),
                                          (int64_t)fmin(fractions, MOST_FRACTIONS));
    return ir_size_floor_divide(scaled, constant(state, CYCLE_FRACTIONS));
}
