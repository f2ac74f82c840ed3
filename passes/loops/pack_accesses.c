// Accesses are neighbours if they differ only by a constant in their index. Seen as a matrix with a
// row for each lane, a run of neighbours is a run of columns:
//
// - With a small stride, the rows lie end to end, and whole vectors cover them.
// - With a large one, each row is a short vector of its own, as in a transpose.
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
    int64_t stride; // 0 if it is symbolic
} packing;

// Neighbours from `first` columns away, which is not positive.
typedef struct columns {
    int first;
    int count;
} columns;

static bool is_strided(const loop_value *value) {
    const loop_instruction *access = &value->is;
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

// Cuts the run into powers of two, and returns the piece with this access in it.
static columns piece_of_run(const packing *at, columns run) {
    for (int width = at->lanes;;) {
        if (width > run.count) {
            width /= 2;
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

// The vector `chunk` of the memory from the first column to the end of the last active row.
static loop_instruction chunk_of(const packing *at, columns span, int chunk) {
    int start = chunk * at->lanes;
    const ir_size *offset = ir_size_constant(at->builder->context, span.first + start);
    loop_instruction access = contiguous(at, offset, at->lanes);
    const loop_value *mask = at->old->is.operands[LOOP_MASK];
    if (mask != NULL) {
        IR_ASSERT(at->builder->context, mask->is.op == LOOP_PREFIX);
        const ir_size *rows = ir_size_scale(ir_size_offset(mask->is.index, -1), at->stride);
        access.operands[LOOP_MASK] =
            loop_prefix(at->builder, ir_size_offset(rows, span.count - start), at->lanes);
    }
    return access;
}

static const loop_value *load_end_to_end(const packing *at) {
    int stride = (int)at->stride;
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
    return deinterleave(at->builder, chunks, -span.first);
}

static loop_instruction row_of(const packing *at, columns piece, int lane) {
    const ir_size *offset = ir_size_offset(ir_size_scale(at->old->is.stride, lane), piece.first);
    return contiguous(at, offset, piece.count);
}

static const loop_value *load_rows(const packing *at, columns piece) {
    loop_vectors rows = {at->lanes};
    for (int lane = 0; lane < at->lanes; lane++) {
        loop_instruction load = row_of(at, piece, lane);
        rows.items[lane] = loop_emit(at->builder, &load);
    }
    for (int width = piece.count; width < at->lanes; width *= 2) {
        rows.count /= 2;
        for (int i = 0, pair = 0; i < rows.count; i++, pair += 2) {
            rows.items[i] =
                slice_lanes(at->builder, rows.items[pair], rows.items[pair + 1], 0, 1, 2 * width);
        }
    }
    return deinterleave(at->builder, rows, -piece.first);
}

static const loop_value *reverse(loop_builder *builder, const loop_value *vector) {
    int lanes = vector == NULL ? 0 : vector->is.lanes;
    return vector == NULL ? NULL : slice_lanes(builder, vector, vector, lanes - 1, -1, lanes);
}

static const loop_value *load_backwards(const packing *at) {
    const ir_size *offset = ir_size_constant(at->builder->context, 1 - at->lanes);
    loop_instruction load = contiguous(at, offset, at->lanes);
    load.operands[LOOP_MASK] = reverse(at->builder, load.operands[LOOP_MASK]);
    return reverse(at->builder, loop_emit(at->builder, &load));
}

static const loop_value *gather_or_scatter(const packing *at) {
    loop_builder *builder = at->builder;
    loop_instruction access = loop_copy_instruction(at->copy, at->old);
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

static bool has_small_stride(const packing *at) {
    return at->stride > 1 && at->stride <= MAX_SMALL_STRIDE && at->stride <= at->lanes;
}

static bool can_use_rows(const packing *at, columns piece) {
    return piece.count > 1 && at->old->is.operands[LOOP_MASK] == NULL;
}

static const loop_value *pack_load(const packing *at) {
    if (at->stride == -1) {
        return load_backwards(at);
    }
    columns run = unbroken_run(at);
    bool fills_rows = run.count == at->stride && at->stride <= MAX_SMALL_STRIDE;
    if (has_small_stride(at) || fills_rows) {
        return load_end_to_end(at);
    }
    columns piece = piece_of_run(at, run);
    return can_use_rows(at, piece) ? load_rows(at, piece) : gather_or_scatter(at);
}

// The last store of a group writes them all. For the others, this returns no chunks.
static loop_vectors interleave_stored(const packing *at, columns group) {
    loop_vectors fields = {group.count};
    for (int i = 0; i < group.count; i++) {
        const loop_value *store = neighbour(at, group.first + i);
        if (store->id > at->old->id) {
            return (loop_vectors){0};
        }
        fields.items[i] = at->copy->values[store->is.operands[LOOP_STORED]->id];
    }
    return interleave(at->builder, fields);
}

static void pack_store(const packing *at) {
    columns run = unbroken_run(at);
    columns piece = piece_of_run(at, run);
    bool fills_rows = run.count == at->stride && at->stride <= MAX_SMALL_STRIDE;
    if (!fills_rows && !can_use_rows(at, piece)) {
        gather_or_scatter(at);
        return;
    }
    loop_vectors chunks = interleave_stored(at, fills_rows ? run : piece);
    for (int chunk = 0; fills_rows && chunk < chunks.count; chunk++) {
        loop_instruction store = chunk_of(at, run, chunk);
        store.operands[LOOP_STORED] = chunks.items[chunk];
        loop_emit(at->builder, &store);
    }
    for (int lane = 0; !fills_rows && chunks.count > 0 && lane < at->lanes; lane++) {
        const loop_value *chunk = chunks.items[lane * piece.count / at->lanes];
        loop_instruction store = row_of(at, piece, lane);
        store.operands[LOOP_STORED] =
            slice_lanes(at->builder, chunk, chunk, lane * piece.count % at->lanes, 1, piece.count);
        loop_emit(at->builder, &store);
    }
}

static bool pack_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    if (!is_strided(old)) {
        return false;
    }
    packing at = {copier->builder, copier->state, copies.items, old, old->is.lanes};
    ir_size_is_constant(old->is.stride, &at.stride);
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
