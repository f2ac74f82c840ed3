#include "passes/loops/interleave.h"

const loop_value *slice_lanes(loop_builder *builder, const loop_value *x, const loop_value *y,
                              int first, int step, int lanes) {
    if (first == 0 && step == 1 && lanes == x->is.lanes) {
        return x;
    }
    int picks[LOOP_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        int pick = first + (lane * step);
        picks[lane] = pick < 2 * x->is.lanes ? pick : -1;
    }
    return loop_shuffle(builder, x, y, picks, lanes);
}

// Lane n of the result is lane positions[n] of all the sources in a row. Each shuffle takes in
// one more source.
static const loop_value *pick_lanes(loop_builder *builder, const loop_vectors *sources,
                                    const int *positions) {
    int lanes = sources->items[0]->is.lanes;
    const loop_value *result = sources->items[0];
    for (int source = 1; source < sources->count; source++) {
        int picks[LOOP_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            int from = positions[lane] / lanes;
            int gathered = source == 1 ? positions[lane] : lane;
            int added = from == source ? lanes + (positions[lane] % lanes) : -1;
            picks[lane] = from < source ? gathered : added;
        }
        result = loop_shuffle(builder, result, sources->items[source], picks, lanes);
    }
    return result;
}

const loop_value *deinterleave(loop_builder *builder, loop_vectors chunks, int field) {
    int lanes = chunks.items[0]->is.lanes;
    // Keeping only the even or the odd elements halves the number of fields.
    for (; chunks.count % 2 == 0; field /= 2) {
        chunks.count /= 2;
        for (int i = 0, pair = 0; i < chunks.count; i++, pair += 2) {
            chunks.items[i] = slice_lanes(builder, chunks.items[pair], chunks.items[pair + 1],
                                          field % 2, 2, lanes);
        }
    }
    int positions[LOOP_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        positions[lane] = (lane * chunks.count) + field;
    }
    return pick_lanes(builder, &chunks, positions);
}

static loop_vectors interleave_by_picking(loop_builder *builder, const loop_vectors *fields) {
    int lanes = fields->items[0]->is.lanes;
    loop_vectors chunks = {fields->count};
    for (int chunk = 0; chunk < chunks.count; chunk++) {
        int positions[LOOP_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            int element = (chunk * lanes) + lane;
            positions[lane] = (element % fields->count * lanes) + (element / fields->count);
        }
        chunks.items[chunk] = pick_lanes(builder, fields, positions);
    }
    return chunks;
}

loop_vectors interleave(loop_builder *builder, loop_vectors fields) {
    if (fields.count <= 2 || fields.count % 2 != 0) {
        return interleave_by_picking(builder, &fields);
    }
    // The even fields give the even elements, and the odd fields the odd ones.
    loop_vectors halves[2] = {0};
    for (int field = 0; field < fields.count; field++) {
        halves[field % 2].items[halves[field % 2].count++] = fields.items[field];
    }
    halves[0] = interleave(builder, halves[0]);
    halves[1] = interleave(builder, halves[1]);
    loop_vectors chunks = {0};
    for (int i = 0; i < halves[0].count; i++) {
        loop_vectors pair = {2, {halves[0].items[i], halves[1].items[i]}};
        pair = interleave_by_picking(builder, &pair);
        chunks.items[chunks.count++] = pair.items[0];
        chunks.items[chunks.count++] = pair.items[1];
    }
    return chunks;
}
