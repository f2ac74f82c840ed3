// Steps that rearrange, join and pick from ragged values of any dtype.
#include <stdio.h>

#include "tests/differential/structured.h"

// Moves -----------------------------------------------------------------------------------------

// Applied to the padded form, each of these leaves the same elements in the same order.
typedef enum move_kind {
    MOVE_REVERSE,
    MOVE_SLICE,
    MOVE_MERGE,
    MOVE_INDEX,  // not along a ragged axis
    MOVE_GATHER, // nor this
    MOVE_EXPAND, // from here on, they need room
    MOVE_TILE,
    MOVE_CONCAT,
    MOVE_STACK,
    MOVE_COUNT
} move_kind;

typedef struct move {
    move_kind kind;
    int axis;
    int64_t number;
    wf_tensor *indices;
} move;

static wf_tensor *index_axis(wf_tensor *x, int axis, const char *entry) {
    char text[TEXT_BYTES];
    snprintf(text, sizeof(text), "%.*s%s", 2 * axis, ":,:,:,:,:,:,:,", entry);
    return wf_index(x, text);
}

static wf_tensor *apply_move(const move *how, wf_tensor *x) {
    static const char *const slices[] = {"1:", ":2", "::2", "1:7:3", "3:1"};
    int rank = wf_tensor_rank(x);
    wf_sizes multiples = {rank};
    for (int axis = 0; axis < rank; axis++) {
        multiples.items[axis] = WF_SIZE(axis == how->axis ? how->number % 3 : 1);
    }
    switch (how->kind) {
    case MOVE_REVERSE:
        return wf_reverse(x, WF_AXES(how->axis));
    case MOVE_SLICE:
        return index_axis(x, how->axis, slices[how->number % (int64_t)IR_COUNT(slices)]);
    case MOVE_MERGE:
        return wf_ragged_merge_dims(x, how->axis,
                                    how->axis + (int)(how->number % (rank - how->axis)));
    case MOVE_INDEX:
        return index_axis(x, how->axis, how->number % 2 == 0 ? "0" : "-1");
    case MOVE_GATHER:
        return wf_gather(x, how->indices, how->axis, NULL);
    case MOVE_EXPAND:
        return wf_expand_dims(x, how->axis + (int)(how->number % 2));
    case MOVE_TILE:
        return wf_tile(x, multiples);
    case MOVE_CONCAT:
        return wf_concat(WF_LIST(index_axis(x, how->axis, "1:"), x), how->axis);
    default:
        return wf_stack(WF_LIST(x, wf_reverse(x, WF_AXES(-1))), how->axis);
    }
}

static wf_tensor *count_in_rows(wf_tensor *x) {
    wf_axes inner = {0};
    while (inner.count + 1 < wf_tensor_rank(x)) {
        inner.items[inner.count] = inner.count + 1;
        inner.count++;
    }
    return wf_count_nonzero(x, inner, NULL);
}

static value given_same_order(value result, wf_tensor *dense, wf_tensor *is_present) {
    wf_tensor *elements = wf_ragged_merge_dims(result.tensor, 0, -1);
    return given_equal(result, elements, wf_boolean_mask(dense, is_present, 0),
                       "a move keeps the order that it does on the padded form");
}

value ragged_move_step(generator *g, value x) {
    bool has_room = room_for(g, x.shape) > 1 && x.shape.rank + g->map_depth <= MAX_AXES;
    move how = {(move_kind)below(g, has_room ? MOVE_COUNT : MOVE_EXPAND)};
    how.axis = any_axis(g, x);
    how.number = below(g, 30);
    int64_t length = x.shape.sizes[how.axis];
    if ((how.kind == MOVE_INDEX || how.kind == MOVE_GATHER) &&
        (is_ragged_axis(x, how.axis) || length == 0)) {
        how.kind = MOVE_SLICE;
    }
    value result = x;
    if (how.kind == MOVE_GATHER) {
        result.shape.sizes[how.axis] = any_size(g, length + 1);
        how.indices = integers_below(g, vector_shape(result.shape.sizes[how.axis]), length);
    } else {
        wf_tensor *blank = wf_zeros(g->program->graph, WF_BOOL, fixed_sizes(x.shape));
        result.shape = wf_tensor_shape(apply_move(&how, blank));
    }
    result.tensor = apply_move(&how, x.tensor);
    bool loses_rows = how.axis == 0 && (how.kind == MOVE_MERGE || how.kind == MOVE_INDEX);
    if (checks_itself(g)) {
        wf_tensor *is_present = apply_move(&how, presence(x));
        result = given_same_order(result, apply_move(&how, padded(x)), is_present);
        if (!loses_rows) {
            result = given_equal(result, count_in_rows(wf_equal(result.tensor, result.tensor)),
                                 count_in_rows(is_present), "a move keeps elements in their rows");
        }
    }
    return loses_rows ? filled_out(result) : result;
}

// Picks -----------------------------------------------------------------------------------------

static wf_tensor *slice_row(wf_tensor *row, void *entry) {
    return wf_index(row, entry);
}

static value given_same_rows(value x, wf_tensor *other, const char *claim) {
    x = given_equal(x, wf_ragged_row_splits(x.tensor), wf_ragged_row_splits(other), claim);
    return given_equal(x, padded(x), padded(with_tensor(x, other)), claim);
}

// Ranges that count from the end of each row.
static value slice_step(generator *g, value x) {
    static const char *const entries[] = {"-2:",    ":-1",     "::-1",  "-3:2",
                                          "-2::-2", "3:-4:-1", "1:-1:2"};
    char entry[TEXT_BYTES];
    snprintf(entry, sizeof(entry), "%s", PICK(g, entries));
    int axis = wf_ragged_rank(x.tensor);
    value result = with_tensor(x, index_axis(x.tensor, axis, entry));
    if (checks_itself(g) && axis == 1) {
        wf_map_options options = {entry, .ragged = true};
        return given_same_rows(result, wf_map_fn(slice_row, x.tensor, &options),
                               "a map slices as the batch does");
    }
    return result;
}

static value gather_within_rows_step(generator *g, value x) {
    wf_tensor *lengths = wf_ragged_row_lengths(x.tensor, 1);
    wf_tensor *back = constant_like(lengths, -1);
    wf_tensor *positions = wf_ragged_range(wf_add(lengths, back), back, back);
    value result = with_tensor(x, wf_gather(x.tensor, positions, 1, &(wf_gather_options){1}));
    return checks_itself(g) ? given_same_rows(result, wf_reverse(x.tensor, WF_AXES(1)),
                                              "gathering backwards reverses")
                            : result;
}

static value gather_rows_step(generator *g, value x) {
    int64_t rows = x.shape.sizes[0];
    bool is_bad = plants_fault(g);
    int64_t count = rows == 0 && !is_bad ? 0 : is_bad + any_size(g, rows);
    wf_tensor *indices = integers_below(g, vector_shape(count), rows > 0 ? rows : 1);
    if (is_bad) {
        ((int64_t *)latest_input(g)->data)[below(g, count)] = rows;
    }
    x.shape.sizes[0] = count;
    x.tensor =
        chance(g, 50) ? wf_ragged_gather(x.tensor, indices) : wf_gather(x.tensor, indices, 0, NULL);
    if (is_bad) {
        meets_fault(g, (value){wf_ragged_row_lengths(x.tensor, 1), vector_shape(count)});
    }
    return x;
}

// Indices that are ragged themselves, along an axis that is not.
static value gather_by_rows_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    if (is_ragged_axis(x, axis) || length == 0 || x.shape.rank + g->map_depth > MAX_AXES ||
        room_for(g, x.shape) < SMALL) {
        return x;
    }
    value indices = {integers_below(g, WF_SHAPE(2, 2), length), WF_SHAPE(2, 2)};
    wf_tensor *dense = indices.tensor;
    wf_tensor *lengths = integers_below(g, vector_shape(2), 3);
    indices.tensor = wf_ragged_from_dense(dense, &(wf_ragged_from_dense_options){WF_LIST(lengths)});
    value result = {wf_gather(x.tensor, indices.tensor, axis, NULL), with_axis(x.shape, axis, 2),
                    x.bound};
    result.shape.sizes[axis + 1] = 2;
    if (!checks_itself(g)) {
        return result;
    }
    wf_tensor *flat = wf_gather(x.tensor, wf_ragged_flat_values(indices.tensor), axis, NULL);
    return given_equal(result, wf_ragged_merge_dims(result.tensor, 0, -1),
                       wf_ragged_merge_dims(flat, 0, -1),
                       "ragged indices name what their values do");
}

// Makes each innermost row at least one long, and takes its first or last item.
static value end_step(generator *g, value x) {
    int axis = wf_ragged_rank(x.tensor);
    wf_tensor *first = index_axis(x.tensor, axis, ":1");
    wf_tensor *one =
        dtype_of(x) == WF_STRING
            ? wf_reduce_join(first, WF_AXES(axis), &(wf_reduce_join_options){.keepdims = true})
            : wf_reduce_sum(as_number(with_tensor(x, first)).tensor, WF_AXES(axis), WF_KEEPDIMS);
    wf_tensor *longer = wf_concat(WF_LIST(x.tensor, wf_cast(one, dtype_of(x))), axis);
    value result = {index_axis(longer, axis, chance(g, 50) ? "0" : "-1"),
                    without_axis(x.shape, axis), x.bound};
    wf_tensor *alone = wf_squeeze(wf_cast(one, dtype_of(x)), WF_AXES(axis));
    return checks_itself(g)
               ? given_equal(result, padded(result), padded(with_tensor(result, alone)),
                             "both ends have the first item")
               : result;
}

static value lookup_step(generator *g, value x) {
    if (dtype_of(x) == WF_STRING || x.shape.rank + g->map_depth > MAX_AXES) {
        return x;
    }
    wf_shape shape = vector_shape(1 + any_size(g, (int64_t)SMALL * SMALL));
    shape = with_axis(shape, 1, any_size(g, room_for(g, x.shape)));
    value table = new_input(g, WF_FLOAT32, shape);
    return (value){wf_gather(table.tensor, residues(x, shape.sizes[0]), 0, NULL),
                   with_axis(x.shape, x.shape.rank, shape.sizes[1]), SMALL};
}

static value select_step(generator *g, value x) {
    wf_tensor *is_chosen = wf_cast(integers_below(g, vector_shape(x.shape.sizes[0]), 2), WF_BOOL);
    if (chance(g, 50)) {
        return filled_out(with_tensor(x, wf_boolean_mask(x.tensor, is_chosen, 0)));
    }
    wf_tensor *other = wf_reverse(x.tensor, WF_AXES(0));
    value result = with_tensor(x, wf_select(is_chosen, x.tensor, other));
    return checks_itself(g)
               ? given_equal(result, padded(result),
                             wf_select(is_chosen, padded(x), padded(with_tensor(x, other))),
                             "the same rows are selected")
               : result;
}

value ragged_pick_step(generator *g, value x) {
    static value (*const steps[])(generator *, value) = {
        slice_step,          gather_rows_step, gather_within_rows_step, lookup_step, select_step,
        gather_by_rows_step, end_step};
    return PICK(g, steps)(g, x);
}
