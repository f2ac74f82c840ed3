// The schedules for a sum of outer products.
#include <math.h>

#include "passes/kernel/scheduler.h"

enum {
    MOST_TILE_VECTORS = 4,
    // More rows could all fall in one set of the cache, and overflow it.
    MOST_TILE_ROWS = 12,
    // An axis this short is cut into tiles of about one size.
    SHORT_TILED_AXIS = 64,
    // A small tile also unrolls an inner axis this short.
    TINY_INNER_AXIS = 8,
};

// As many rows as the registers hold beside one row of the right operand and one element of the
// left. Where elements need no splat, LLVM loads those of all the rows first. Dots that share a
// loop share the registers too.
static int rows_in_registers(const scheduler *state, int vectors) {
    int accumulators = vectors;
    for (size_t i = 0; i < state->survey.loops.count; i++) {
        int needed = vectors * (int)state->survey.loops.items[i].loop->carries.count;
        accumulators = needed > accumulators ? needed : accumulators;
    }
    const ir_target *target = state->plain->target;
    int spare = target->vector_registers - accumulators;
    return target->has_lane_fma ? spare / (accumulators + 1) : (spare - 1) / accumulators;
}

// How many iterations of the axis to jam, given room for `room`.
static int rows_to_jam(const ir_size *axis, int room) {
    int trips = short_trips(loop_range_of(axis), SHORT_TILED_AXIS);
    if (trips > 0) {
        int tiles = (trips + room - 1) / room;
        return (trips + tiles - 1) / tiles;
    }
    // Stages that share a tile of rows then have a small common multiple.
    while (2 * MOST_TILE_ROWS % room != 0) {
        room--;
    }
    return room;
}

// Jams several vectors of the last axis, and several iterations of the axes that reuse them, so
// that each load feeds many accumulators.
static void try_register_tile(scheduler *state, const ir_size *vector, int vectors) {
    draft plan = new_vector_draft(state, vector);
    double available = floor(extent_of(vector) / plan.schedule.lanes);
    // One vector for each row is for axes that have no more, and three for those they divide.
    if (vectors > fmax(available, 1) || (vectors == 1 && available > 1) ||
        (vectors == 3 && fmod(available, 3) != 0)) {
        return;
    }
    int room = rows_in_registers(state, vectors);
    room = room < MOST_TILE_ROWS ? room : MOST_TILE_ROWS;
    for (size_t i = state->body->axes.count - 1; i-- > 0 && room > 1;) {
        const ir_size *axis = state->body->axes.items[i];
        if (reuses_vectors_along(&state->survey, axis, vector) &&
            !decides_a_bound(&state->survey, axis)) {
            int rows = rows_to_jam(axis, room);
            add_mark(&plan, (loop_mark){axis, .jam = rows});
            plan.copies *= rows;
            room = rows < extent_of(axis) ? 1 : room / rows;
        }
    }
    if (plan.copies > 1) {
        plan.schedule.is_register_tile = true;
        unroll_short_loops(state, &plan,
                           plan.copies * vectors <= MOST_TILE_ROWS ? TINY_INNER_AXIS : 0);
        add_mark(&plan, (loop_mark){vector, .is_vector = true, .jam = vectors});
        consider(state, &plan);
    }
}

bool try_register_tiles(scheduler *state) {
    const axis_list *axes = &state->body->axes;
    const ir_size *vector = axes->count < 2 ? NULL : axes->items[axes->count - 1];
    if (vector == NULL || state->survey.loops.count == 0 ||
        decides_a_bound(&state->survey, vector)) {
        return false;
    }
    for (int vectors = MOST_TILE_VECTORS; vectors > 0; vectors--) {
        try_register_tile(state, vector, vectors);
    }
    return state->best.schedule.is_register_tile &&
           extent_of(vector) >= lanes_for(&state->survey, vector, state->plain->target);
}
