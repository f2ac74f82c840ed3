// Accesses are neighbours if they differ only by a constant in their index. Seen as a matrix with a
// row for each lane, a run of neighbours is a run of columns:
//
// - With a small stride, the rows lie end to end, and whole vectors cover them.
// - With a large one, or an offset for each lane, each row is a short vector of its own, as in a
//   transpose or a gather of records.
//
// No access touches an element before the first or after the last that the original ones do.
#include <stdlib.h>

#include "passes/loops/copy.h"
#include "passes/loops/interleave.h"
#include "passes/loops/transforms.h"

// Past this, the shuffles for one field cost more than a gather.
enum {
    MAX_SMALL_STRIDE = 16
};

typedef struct packer {
    ir_context *context;
    ir_map accesses; // from neighbour_key
} packer;

typedef struct neighbour_key {
    const loop_block *block;
    const loop_buffer *buffer;
    const ir_size *index;
    const ir_size *stride;
    const loop_value *mask;
    const loop_value *offsets;
    size_t op;
} neighbour_key;

// The access being replaced.
typedef struct packing {
    loop_builder *builder;
    const packer *state;
    const loop_copy *copy;
    const loop_value *old;
    int lanes;
    int64_t stride; // 0 if it is symbolic, or the lanes have offsets
} packing;

// Neighbours from `first` columns away, which is not positive.
typedef struct columns {
    int first;
    int count;
} columns;

static bool is_strided(const loop_value *value) {
    const loop_instruction *access = &value->is;
    if (loop_is_access(value) && loop_is_scattered(access)) {
        return access->op == LOOP_LOAD && access->order != LOOP_ORDERED;
    }
    return loop_is_access(value) && access->stride != NULL && !ir_size_is(access->stride, 1) &&
           (access->op == LOOP_STORE || access->operands[LOOP_INSTEAD] == NULL);
}

static neighbour_key key_of(const loop_value *value, int distance) {
    return (neighbour_key){value->block,
                           value->is.buffer,
                           ir_size_offset(value->is.index, distance),
                           value->is.stride,
                           value->is.operands[LOOP_MASK],
                           value->is.operands[LOOP_OFFSETS],
                           value->is.op};
}

static void note_access(const loop_value *value, void *argument) {
    packer *state = argument;
    if (is_strided(value)) {
        neighbour_key key = key_of(value, 0);
        ir_map_put(state->context, &state->accesses, &key, sizeof(key), value);
    }
}

static const loop_value *neighbour(const packing *at, int distance) {
    neighbour_key key = key_of(at->old, distance);
    return ir_map_get(&at->state->accesses, &key, sizeof(key));
}

static columns unbroken_run(const packing *at) {
    columns run = {0, 1};
    for (; neighbour(at, run.first - 1) != NULL; run.first--) {
        run.count++;
    }
    while (neighbour(at, run.first + run.count) != NULL) {
        run.count++;
    }
    return run;
}

// The power of two that holds so many columns.
static int lanes_to_hold(int count) {
    int lanes = 1;
    while (lanes < count) {
        lanes *= 2;
    }
    return lanes;
}

// Cuts the run into pieces that one access can take, and returns the one with this access in it.
// Without masks, they are powers of two.
static columns piece_of_run(const packing *at, columns run) {
    bool can_mask = loop_masks_elements(at->builder->target, wf_dtype_size(at->old->is.dtype));
    for (int width = at->lanes;;) {
        if (width > run.count) {
            width = can_mask ? run.count : width / 2;
        } else if (run.first + width > 0) {
            return (columns){run.first, width};
        } else {
            run = (columns){run.first + width, run.count - width};
        }
    }
}

static loop_instruction contiguous(const packing *at, const ir_size *offset, int lanes) {
    loop_instruction access = loop_copy_instruction(at->copy, at->old);
    access.lanes = lanes;
    access.index = ir_size_add(access.index, offset);
    access.stride = ir_size_constant(offset->context, 1);
    return access;
}

// How many lanes of a strided access are active. That is at least one.
static const ir_size *active_rows(const packing *at) {
    const loop_value *mask = at->old->is.operands[LOOP_MASK];
    IR_ASSERT(at->builder->context, mask == NULL || mask->is.op == LOOP_PREFIX);
    return mask == NULL ? ir_size_constant(at->builder->context, at->lanes) : mask->is.index;
}

// Rows that go down in memory are taken from the last lane's, and in the opposite order.
static const loop_value *in_memory_order(const packing *at, const loop_value *vector) {
    return at->stride > 0 ? vector
                          : slice_lanes(at->builder, vector, vector, at->lanes - 1, -1, at->lanes);
}

// The vector `chunk` of the memory from the lowest row's first column to the last active element.
static loop_instruction chunk_of(const packing *at, columns span, int chunk) {
    loop_builder *builder = at->builder;
    int start = chunk * at->lanes;
    int64_t lowest_row = at->stride > 0 ? 0 : at->stride * (at->lanes - 1);
    const ir_size *offset = ir_size_constant(builder->context, lowest_row + span.first + start);
    loop_instruction access = contiguous(at, offset, at->lanes);
    const loop_value **mask = &access.operands[LOOP_MASK];
    if (*mask != NULL && at->stride == -1) {
        *mask = in_memory_order(at, *mask);
    } else if (*mask != NULL) {
        const ir_size *rows = ir_size_scale(ir_size_offset(active_rows(at), -1), at->stride);
        *mask = loop_prefix(builder, ir_size_offset(rows, span.count - start), at->lanes);
    }
    return access;
}

static const loop_value *load_end_to_end(const packing *at) {
    int stride = abs((int)at->stride);
    columns span = {1 - stride, stride};
    while (neighbour(at, span.first) == NULL) {
        span.first++;
    }
    while (neighbour(at, span.first + span.count - 1) == NULL) {
        span.count--;
    }
    loop_vectors chunks = {stride};
    for (int chunk = 0; chunk < stride; chunk++) {
        loop_instruction load = chunk_of(at, span, chunk);
        // A full vector that would pass the last element starts earlier instead.
        int excess =
            chunk == stride - 1 && load.operands[LOOP_MASK] == NULL ? stride - span.count : 0;
        load.index = ir_size_offset(load.index, -excess);
        const loop_value *vector = loop_emit(at->builder, &load);
        chunks.items[chunk] = slice_lanes(at->builder, vector, vector, excess, 1, at->lanes);
    }
    return in_memory_order(at, deinterleave(at->builder, chunks, -span.first));
}

// Lanes that are off take the last active lane's row.
static loop_instruction row_of(const packing *at, columns piece, int lane) {
    loop_builder *builder = at->builder;
    int lanes = lanes_to_hold(piece.count);
    loop_instruction access =
        contiguous(at, ir_size_constant(builder->context, piece.first), lanes);
    if (loop_is_scattered(&at->old->is)) {
        const loop_value **offsets = &access.operands[LOOP_OFFSETS];
        *offsets = slice_lanes(builder, *offsets, *offsets, lane, 1, 1);
    } else {
        const ir_size *row = ir_size_minimum(ir_size_constant(builder->context, lane),
                                             ir_size_offset(active_rows(at), -1));
        access.index = ir_size_add(access.index, ir_size_multiply(at->old->is.stride, row));
    }
    const ir_size *count = ir_size_constant(builder->context, piece.count);
    access.operands[LOOP_MASK] = lanes > piece.count ? loop_prefix(builder, count, lanes) : NULL;
    return access;
}

static const loop_value *load_rows(const packing *at, columns piece) {
    loop_vectors rows = {at->lanes};
    for (int lane = 0; lane < at->lanes; lane++) {
        loop_instruction load = row_of(at, piece, lane);
        rows.items[lane] = loop_emit(at->builder, &load);
    }
    for (int width = lanes_to_hold(piece.count); width < at->lanes; width *= 2) {
        rows.count /= 2;
        for (int i = 0, pair = 0; i < rows.count; i++, pair += 2) {
            rows.items[i] =
                slice_lanes(at->builder, rows.items[pair], rows.items[pair + 1], 0, 1, 2 * width);
        }
    }
    return deinterleave(at->builder, rows, -piece.first);
}

static const loop_value *gather_or_scatter(const packing *at) {
    loop_builder *builder = at->builder;
    loop_instruction access = loop_copy_instruction(at->copy, at->old);
    if (loop_is_scattered(&access)) {
        return loop_emit(builder, &access);
    }
    const loop_value *base = access.operands[LOOP_OFFSETS];
    bool is_near = base == NULL && at->stride != 0 && llabs(at->stride) < INT32_MAX / at->lanes;
    wf_dtype dtype = is_near ? WF_INT32 : WF_INT64;
    const loop_value *steps =
        loop_binary(builder, LOOP_MULTIPLY, loop_ramp(builder, dtype, at->lanes),
                    loop_cast(builder, loop_size(builder, access.stride), dtype));
    access.operands[LOOP_OFFSETS] =
        base == NULL ? steps : loop_binary(builder, LOOP_ADD, base, steps);
    access.stride = NULL;
    return loop_emit(builder, &access);
}

// The distance between rows that whole vectors can cover, or 0.
static int small_stride(const packing *at) {
    bool is_masked = at->old->is.operands[LOOP_MASK] != NULL;
    int least = is_masked ? -1 : -MAX_SMALL_STRIDE;
    return at->stride >= least && at->stride <= MAX_SMALL_STRIDE ? abs((int)at->stride) : 0;
}

// The offset of a lane that is off may be anything.
static bool can_use_rows(const packing *at, columns piece) {
    const loop_instruction *access = &at->old->is;
    return piece.count > 1 && (access->operands[LOOP_MASK] == NULL || !loop_is_scattered(access));
}

static const loop_value *pack_load(const packing *at) {
    columns run = unbroken_run(at);
    int stride = small_stride(at);
    if (stride > 0 && (stride <= at->lanes || stride == run.count)) {
        return load_end_to_end(at);
    }
    columns piece = piece_of_run(at, run);
    return can_use_rows(at, piece) ? load_rows(at, piece) : gather_or_scatter(at);
}

// The last store of a group writes them all. For the others, this returns no fields.
static loop_vectors stored_fields(const packing *at, columns group) {
    loop_vectors fields = {group.count};
    for (int i = 0; i < group.count; i++) {
        const loop_value *store = neighbour(at, group.first + i);
        if (store->id > at->old->id) {
            return (loop_vectors){0};
        }
        fields.items[i] = at->copy->values[store->is.operands[LOOP_STORED]->id];
    }
    return fields;
}

static void store_end_to_end(const packing *at, columns run, loop_vectors fields) {
    for (int i = 0; i < fields.count; i++) {
        fields.items[i] = in_memory_order(at, fields.items[i]);
    }
    loop_vectors chunks = interleave(at->builder, fields);
    for (int chunk = 0; chunk < chunks.count; chunk++) {
        loop_instruction store = chunk_of(at, run, chunk);
        store.operands[LOOP_STORED] = chunks.items[chunk];
        loop_emit(at->builder, &store);
    }
}

static void store_rows(const packing *at, columns piece, loop_vectors fields) {
    int width = lanes_to_hold(piece.count);
    for (; fields.count < width; fields.count++) {
        fields.items[fields.count] = fields.items[0];
    }
    loop_vectors chunks = interleave(at->builder, fields);
    // The last active lane must come after those that may be off, since they write its row.
    ir_range active = active_rows(at)->range;
    int count = active.high < at->lanes ? (int)active.high : at->lanes;
    for (int i = 0; i < count; i++) {
        int lane = active.low == active.high ? i : count - 1 - i;
        const loop_value *chunk = chunks.items[lane * width / at->lanes];
        loop_instruction store = row_of(at, piece, lane);
        store.operands[LOOP_STORED] =
            slice_lanes(at->builder, chunk, chunk, lane * width % at->lanes, 1, width);
        loop_emit(at->builder, &store);
    }
}

static void pack_store(const packing *at) {
    columns run = unbroken_run(at);
    bool fills_rows = run.count == small_stride(at);
    columns group = fills_rows ? run : piece_of_run(at, run);
    if (!fills_rows && !can_use_rows(at, group)) {
        gather_or_scatter(at);
        return;
    }
    loop_vectors fields = stored_fields(at, group);
    if (fields.count > 0) {
        (fills_rows ? store_end_to_end : store_rows)(at, group, fields);
    }
}

static bool pack_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    if (!is_strided(old)) {
        return false;
    }
    packing at = {copier->builder, copier->state, copies.items, old, old->is.lanes};
    if (!loop_is_scattered(&old->is)) {
        ir_size_is_constant(old->is.stride, &at.stride);
    }
    if (old->is.order == LOOP_ORDERED) {
        copies.items->values[old->id] = gather_or_scatter(&at);
    } else if (old->is.op == LOOP_LOAD) {
        copies.items->values[old->id] = pack_load(&at);
    } else {
        pack_store(&at);
    }
    return true;
}

loop_nest pack_accesses(const loop_schedule *schedule, loop_nest nest) {
    packer state = {schedule->context};
    loop_visit(nest.block, note_access, &state);
    return loop_transform(schedule->context, schedule->target, nest, pack_rule, &state);
}
