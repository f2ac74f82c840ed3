#include "passes/kernel/schedule.h"

#include <math.h>

#include "passes/fusion/fusion.h"
#include "passes/kernel/scheduler.h"
#include "passes/loops/copy.h"
#include "passes/loops/cost.h"
#include "passes/loops/scan_lanes.h"

enum {
    // A fixed loop this short can live in registers, if the code stays below the budget.
    MAX_UNROLLED_TRIPS = 16,
    UNROLLED_CODE_BUDGET = 3200,
    MAX_COPIES = 32,
    // Independent chains that keep the arithmetic units busy, for bodies below this much code.
    CHAINS = 4,
    INTERLEAVED_CODE_BUDGET = 1400,
    // No gain is worth the compile time of more code than this.
    MAX_CODE = 16000,
    // Less time than this is not worth a longer compile.
    NEGLIGIBLE_TIME = 200,
};

// What one unit of code costs, in units of time: it breaks ties, and keeps tiny stages simple.
static const double CODE_WEIGHT = 0.5;

typedef struct caution_search {
    const ir_size *axis;
    bool is_found;
} caution_search;

static void find_caution(const loop_value *value, void *argument) {
    caution_search *search = argument;
    search->is_found |= loop_is_cautious(&value->is) &&
                        (value->is.index == NULL || !ir_size_uses(value->is.index, search->axis));
}

// Whether a load or a check could leave the axis's loop if that were known to run.
static bool holds_back_work(const stage_body *body, const ir_size *axis) {
    caution_search search = {axis};
    loop_visit(body->point.block, find_caution, &search);
    return search.is_found;
}

// A stage with an empty axis has nothing to do. Skipping it lets the loops inside be known to run.
static void open_axes(loop_builder *builder, const stage_body *body, const loop_range *ranges) {
    const ir_size *runs = ir_size_constant(builder->context, 1);
    bool *is_tested = IR_NEW_ARRAY(builder->context, bool, body->axes.count);
    for (size_t i = 0; i < body->axes.count; i++) {
        is_tested[i] = holds_back_work(body, body->axes.items[i]);
        runs = is_tested[i] ? ir_size_minimum(runs, loop_range_trips(ranges[i])) : runs;
    }
    if (!ir_size_is(runs, 1)) {
        const ir_size *once = ir_size_variable("once", runs);
        loop_open(builder, LOOP_INDEPENDENT, once, loop_range_of(once))->is_tail = true;
    }
    for (size_t i = 0; i < body->axes.count; i++) {
        loop_for *loop = loop_open(builder, LOOP_INDEPENDENT, body->axes.items[i], ranges[i]);
        loop->is_known_to_run |= is_tested[i];
    }
}

loop_nest apply_schedule(const loop_schedule *schedule, const stage_body *body,
                         const loop_range *ranges) {
    loop_builder *builder = loop_builder_new(schedule->context, schedule->target);
    open_axes(builder, body, ranges);
    loop_copier copier = loop_copier_new(builder, body->point, NULL, NULL);
    loop_copy_nest(&copier, NULL);
    while (builder->open_loops.count > 0) {
        loop_close(builder);
    }
    loop_nest nest = block_sums(schedule, sink_columns(schedule, loop_finish(builder)));
    if (schedule->marks.count == 0) {
        return nest;
    }
    return pack_accesses(schedule, unroll_loops(schedule, widen_loops(schedule, nest)));
}

chosen_schedule price_schedule(const loop_schedule *schedule, const stage_body *body) {
    loop_schedule trial = *schedule;
    trial.context = ir_scratch(schedule->context);
    loop_range *ranges = IR_NEW_ARRAY(trial.context, loop_range, body->axes.count);
    for (size_t i = 0; i < body->axes.count; i++) {
        ranges[i] = loop_range_of(body->axes.items[i]);
    }
    loop_cost cost = estimate_cost(schedule->target, apply_schedule(&trial, body, ranges).block);
    return (chosen_schedule){*schedule, cost.time, cost.code};
}

double extent_of(const ir_size *variable) {
    return ir_size_estimate(loop_range_of(variable).end);
}

static double trips_of(const loop_for *loop) {
    return ir_size_estimate(loop_range_trips(loop->range));
}

int short_trips(loop_range range, int limit) {
    int64_t trips = 0;
    return ir_size_is_constant(loop_range_trips(range), &trips) && trips <= limit ? (int)trips : 0;
}

static bool is_marked(const draft *plan, const ir_size *variable) {
    return loop_mark_of(&plan->schedule, variable).variable != NULL;
}

void add_mark(draft *plan, loop_mark mark) {
    IR_PUSH(plan->schedule.context, &plan->schedule.marks, mark);
}

static bool keeps_a_loop(const draft *plan, const loop_block *block) {
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_instruction *instruction = &block->values.items[i]->is;
        if (instruction->op == LOOP_FOR &&
            !loop_mark_of(&plan->schedule, instruction->loop->variable).is_unrolled) {
            return true;
        }
    }
    return false;
}

void unroll_short_loops(const scheduler *state, draft *plan, int limit) {
    for (size_t i = state->survey.loops.count; i-- > 0;) {
        const loop_for *loop = state->survey.loops.items[i].loop;
        int trips = short_trips(loop->range, limit);
        double added = (trips - 1) * estimate_cost(plan->schedule.target, loop->body).code;
        if (trips > 0 && loop->kind != LOOP_LET && !is_marked(plan, loop->variable) &&
            !keeps_a_loop(plan, loop->body) && plan->code + added <= UNROLLED_CODE_BUDGET) {
            add_mark(plan, (loop_mark){loop->variable, .is_unrolled = true});
            plan->code += added;
        }
    }
}

static void jam_axis(const scheduler *state, draft *plan, const ir_size *axis, int factor) {
    bool fits = plan->code * factor <= UNROLLED_CODE_BUDGET && plan->copies * factor <= MAX_COPIES;
    if (factor > 1 && !decides_a_bound(&state->survey, axis) &&
        (fits || plan->copies * factor <= FUSION_SHORT_AXIS)) {
        add_mark(plan, (loop_mark){axis, .jam = factor});
        plan->code *= factor;
        plan->copies *= factor;
    }
}

// Short axes are unrolled so that they share their work. An axis along which a strided access is
// contiguous is jammed so that the copies load or store whole rows. Where such an axis is a short
// record, as the parts of a complex number are, the axis of the records continues those rows.
static void jam_other_axes(const scheduler *state, draft *plan, const ir_size *vector) {
    int row = plan->schedule.lanes < MAX_UNROLLED_TRIPS ? plan->schedule.lanes : MAX_UNROLLED_TRIPS;
    int record = 1;
    for (size_t i = state->body->axes.count; i-- > 0;) {
        const ir_size *axis = state->body->axes.items[i];
        if (axis == vector) {
            continue;
        }
        bool is_partner = vector != NULL && is_contiguous_along(&state->survey, axis, 1, vector);
        int trips =
            short_trips(loop_range_of(axis), is_partner ? MAX_UNROLLED_TRIPS : FUSION_SHORT_AXIS);
        if (is_partner || (trips > 0 && shares_work_along(&state->survey, axis, vector))) {
            jam_axis(state, plan, axis, trips > 0 ? trips : row);
            record = is_partner && trips > 0 ? trips : record;
        } else if (record > 1 && state->survey.loops.count == 0 &&
                   is_contiguous_along(&state->survey, axis, record, vector)) {
            jam_axis(state, plan, axis, trips > 0 ? trips : row / record);
        }
    }
}

static int chains_for(const draft *plan, double iterations) {
    int chains = CHAINS;
    while (chains > 1 && (chains * plan->copies > CHAINS || chains > iterations ||
                          chains * plan->code > INTERLEAVED_CODE_BUDGET)) {
        chains /= 2;
    }
    return chains;
}

void consider(scheduler *state, const draft *plan) {
    chosen_schedule priced = price_schedule(&plan->schedule, state->body);
    double price = (priced.time * state->trips) + (CODE_WEIGHT * priced.code);
    state->has_priced_vectors |= plan->schedule.lanes > 1;
    if (isinf(state->best_price) || (price < state->best_price && priced.code <= MAX_CODE)) {
        state->best_price = price;
        state->best = priced;
    }
}

// `vector` is the variable that decides the lanes, if there is one.
static draft new_draft(const scheduler *state, const ir_size *vector) {
    draft plan = {*state->plain, state->code, 1};
    if (vector != NULL) {
        plan.schedule.lanes = lanes_for(&state->survey, vector, state->plain->target);
    }
    return plan;
}

// Gives the innermost reductions several accumulators, if the jammed axes have left too few.
static void jam_reductions(const scheduler *state, draft *plan) {
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        const inner_loop *inner = &state->survey.loops.items[i];
        const ir_size *variable = inner->loop->variable;
        int chains = chains_for(plan, trips_of(inner->loop) / MAX_UNROLLED_TRIPS);
        // The mark also applies to other loops of the variable, which may not be innermost.
        if (inner->is_innermost && inner->loop->kind == LOOP_REDUCTION && chains > 1 &&
            !is_marked(plan, variable) && !decides_a_bound(&state->survey, variable)) {
            add_mark(plan, (loop_mark){variable, .jam = chains});
        }
    }
}

// Lets a scan along rows take a square of elements at a time, and transpose it in registers.
// Returns whether there is one.
static bool unroll_scans(const scheduler *state, draft *plan, const ir_size *vector) {
    size_t mark_count = plan->schedule.marks.count;
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        const inner_loop *inner = &state->survey.loops.items[i];
        const ir_size *variable = inner->loop->variable;
        int lanes = plan->schedule.lanes;
        if (inner->is_innermost && inner->loop->carries.count > 0 &&
            inner->loop->kind == LOOP_SEQUENTIAL && !is_marked(plan, variable) &&
            is_contiguous_along(&state->survey, variable, 1, vector) &&
            plan->code * lanes <= UNROLLED_CODE_BUDGET) {
            add_mark(plan, (loop_mark){variable, .jam = lanes});
            plan->code *= lanes;
        }
    }
    return plan->schedule.marks.count > mark_count;
}

// A loop that must run in order goes faster for several rows side by side, even without vectors.
static void try_scalar_rows(scheduler *state) {
    const axis_list *axes = &state->body->axes;
    if (axes->count > 0 && state->survey.loops.count > 0 &&
        state->survey.loops.items[0].loop->kind == LOOP_SEQUENTIAL) {
        const ir_size *last = axes->items[axes->count - 1];
        draft plan = new_draft(state, NULL);
        // A scatter's updates overlap anyway, so threads gain more from its few blocks.
        bool waits = state->survey.loops.items[0].loop->carries.count > 0;
        int trips = waits ? short_trips(loop_range_of(last), CHAINS) : 0;
        jam_axis(state, &plan, last,
                 trips > 0 ? trips : chains_for(&plan, extent_of(last) / CHAINS));
        consider(state, &plan);
    }
}

draft new_vector_draft(const scheduler *state, const ir_size *axis) {
    draft plan = new_draft(state, axis);
    while (plan.schedule.lanes >= 2 * extent_of(axis) && plan.schedule.lanes > 2) {
        plan.schedule.lanes /= 2;
    }
    return plan;
}

static void try_vector_axis(scheduler *state, const ir_size *axis) {
    draft plan = new_vector_draft(state, axis);
    unroll_short_loops(state, &plan, MAX_UNROLLED_TRIPS);
    jam_other_axes(state, &plan, axis);
    bool transposes_rows = unroll_scans(state, &plan, axis);
    // With inner loops, an axis may be all that threads can share, so groups stay small.
    double vectors = extent_of(axis) / plan.schedule.lanes;
    bool is_last = axis == state->body->axes.items[state->body->axes.count - 1];
    bool is_shared = state->survey.loops.count > 0 && (!is_last || state->body->axes.count == 1);
    int chains = transposes_rows ? 1 : chains_for(&plan, is_shared ? vectors / CHAINS : vectors);
    // With no accumulator to wait for, the processor overlaps iterations by itself.
    if (!keeps_a_loop(&plan, state->body->point.block)) {
        chains = plan.code > state->code || chains == 1 ? 1 : 2;
    }
    add_mark(&plan, (loop_mark){axis, .is_vector = true, .jam = chains});
    plan.code *= chains;
    plan.copies *= chains;
    jam_reductions(state, &plan);
    consider(state, &plan);
}

// Vectorises the reductions at one depth of nesting, or else the deepest ones that there are.
static void try_vector_reductions(scheduler *state, int depth) {
    const inner_loop *first = state->survey.loops.items;
    while (first->depth < depth) {
        first++;
    }
    draft plan = new_draft(state, first->loop->variable);
    // The columns of narrow rows are reduced together, from the same loads.
    bool has_narrow_rows =
        every_access_follows(&state->survey, first->loop->variable, FUSION_SHORT_AXIS);
    jam_other_axes(state, &plan, has_narrow_rows ? first->loop->variable : NULL);
    size_t mark_count = plan.schedule.marks.count;
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        const inner_loop *inner = &state->survey.loops.items[i];
        const ir_size *variable = inner->loop->variable;
        bool is_chosen = inner->depth == depth || (inner->depth < depth && inner->is_innermost);
        if (is_chosen && inner->loop->kind == LOOP_REDUCTION && !is_marked(&plan, variable) &&
            !short_trips(inner->loop->range, FUSION_SHORT_AXIS) &&
            !decides_a_bound(&state->survey, variable)) {
            draft own = plan;
            own.code = plan.copies * estimate_cost(plan.schedule.target, inner->loop->body).code;
            int chains = chains_for(&own, trips_of(inner->loop) / plan.schedule.lanes / 2);
            add_mark(&plan, (loop_mark){variable, .is_vector = true, .jam = chains});
        }
    }
    if (plan.schedule.marks.count > mark_count) {
        unroll_short_loops(state, &plan, MAX_UNROLLED_TRIPS);
        consider(state, &plan);
    }
}

// The variable of the stage's scans, if they could all run in vectors along it.
static const ir_size *find_scan(const scheduler *state) {
    const ir_size *variable = NULL;
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        const loop_for *loop = state->survey.loops.items[i].loop;
        variable = can_scan_lanes(loop) ? loop->variable : variable;
    }
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        const loop_for *loop = state->survey.loops.items[i].loop;
        variable = loop->variable != variable || can_scan_lanes(loop) ? variable : NULL;
    }
    return variable != NULL && !decides_a_bound(&state->survey, variable) ? variable : NULL;
}

// Returns whether the scans are long and read memory in order. Other candidates may then price a
// little lower, but they read many rows at once or overlap their stores.
static bool try_vector_scans(scheduler *state) {
    const ir_size *variable = find_scan(state);
    if (variable == NULL || extent_of(variable) <= MAX_UNROLLED_TRIPS) {
        return false;
    }
    draft plan = new_vector_draft(state, variable);
    add_mark(&plan, (loop_mark){variable, .is_vector = true});
    unroll_short_loops(state, &plan, MAX_UNROLLED_TRIPS);
    bool is_in_order = every_access_follows(&state->survey, variable, FUSION_SHORT_AXIS);
    if (is_in_order) {
        jam_other_axes(state, &plan, variable);
    }
    consider(state, &plan);
    return is_in_order && extent_of(variable) >= 2 * plan.schedule.lanes &&
           state->best.schedule.lanes > 1;
}

// The usual case needs no search: every access follows a long last axis.
static bool last_axis_is_best(const scheduler *state) {
    const axis_list *axes = &state->body->axes;
    if (axes->count == 0 || state->survey.loops.count > 0) {
        return false;
    }
    const ir_size *last = axes->items[axes->count - 1];
    return every_access_follows(&state->survey, last, 1) &&
           extent_of(last) >= lanes_for(&state->survey, last, state->plain->target);
}

static void try_vector_axes(scheduler *state) {
    const axis_list *axes = &state->body->axes;
    double inner_points = 1;
    for (size_t i = axes->count; i-- > 0;) {
        const ir_size *axis = axes->items[i];
        bool is_promising = inner_points <= MAX_UNROLLED_TRIPS ||
                            is_contiguous_along(&state->survey, axis, 1, NULL);
        if (is_promising && decides_a_bound(&state->survey, axis)) {
            state->has_uneven_axis = true;
        } else if (is_promising) {
            try_vector_axis(state, axis);
        }
        inner_points *= extent_of(axis);
    }
}

// For a search that has ended with a scalar schedule.
static scalar_reason reason_to_stay_scalar(const scheduler *state) {
    if (state->has_priced_vectors) {
        return SCALAR_IS_FASTER;
    }
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        if (state->survey.loops.items[i].loop->kind == LOOP_SEQUENTIAL) {
            return SCALAR_IN_ORDER;
        }
    }
    return state->has_uneven_axis ? SCALAR_UNEVEN_LOOPS : SCALAR_NO_AXIS;
}

chosen_schedule choose_schedule(const loop_schedule *plain, const stage_body *body, double trips) {
    scheduler state = {plain,
                       body,
                       survey_stage(plain->context, body->point),
                       trips,
                       .code = estimate_cost(plain->target, body->point.block).code,
                       .best_price = INFINITY};

    if (last_axis_is_best(&state)) {
        try_vector_axis(&state, body->axes.items[body->axes.count - 1]);
        return state.best;
    }
    consider(&state, &(draft){*plain});
    if (state.best.time * trips < NEGLIGIBLE_TIME) {
        state.best.why_scalar = SCALAR_NEGLIGIBLE;
        return state.best;
    }
    if (try_register_tiles(&state) || try_vector_scans(&state)) {
        return state.best;
    }
    try_scalar_rows(&state);
    try_vector_axes(&state);
    int deepest = -1;
    for (size_t i = 0; i < state.survey.loops.count; i++) {
        deepest = state.survey.loops.items[i].depth > deepest ? state.survey.loops.items[i].depth
                                                              : deepest;
    }
    for (int depth = deepest; depth >= 0; depth--) {
        try_vector_reductions(&state, depth);
    }
    state.best.why_scalar = reason_to_stay_scalar(&state);
    return state.best;
}
