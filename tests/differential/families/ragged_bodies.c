// Maps over the rows of ragged values, and branches and loops that pass such values. Optimisation
// flattens most of these maps, which otherwise take one row after another.
#include "tests/differential/structured.h"

// Rows ------------------------------------------------------------------------------------------
//
// A row is dense, but may be shorter than its shape says.

static wf_tensor *positions_of(wf_tensor *row) {
    return wf_range(constant_like(row, 0), wf_dim(row, 0), constant_like(row, 1));
}

static wf_tensor *row_total(wf_tensor *row) {
    return wf_reduce_sum(row, WF_AXES(0), NULL);
}

static wf_tensor *rearranged_row(generator *g, value row) {
    static const char *const slices[] = {"1:", "::-1", ":-1", "::2", "-2:", ":3"};
    wf_tensor *x = row.tensor;
    wf_tensor *halves = wf_floordiv(positions_of(x), constant_like(x, 2));
    switch (below(g, 6)) {
    case 0:
        return wf_index(x, PICK(g, slices));
    case 1:
        return wf_concat(WF_LIST(wf_index(x, "2:"), wf_index(x, ":1")), 0);
    case 2:
        return wf_gather(x, halves, 0, NULL);
    case 3:
        return wf_boolean_mask(x, wf_floormod(halves, constant_like(x, 2)), 0);
    case 4:
        return wf_reverse(x, WF_AXES(0));
    default:
        return wf_gather(x, wf_reshape(wf_where_indices(halves), WF_SIZES(-1)), 0, NULL);
    }
}

static wf_tensor *computed_row(generator *g, value row) {
    wf_tensor *x = row.tensor;
    wf_tensor *length = wf_dim(x, 0);
    wf_tensor *halves = wf_floordiv(positions_of(x), constant_like(x, 2));
    wf_axes inner = {0};
    for (; inner.count + 1 < row.shape.rank; inner.count++) {
        inner.items[inner.count] = inner.count + 1;
    }
    switch (below(g, 8)) {
    case 0:
        return wf_subtract(x, row_total(x));
    case 1:
        return wf_cumsum(x, 0, &(wf_cumulative_options){chance(g, 50)});
    case 2:
        return wf_boolean_mask(x, wf_reduce_sum(x, inner, NULL), 0);
    case 3:
        return wf_unsorted_segment_sum(x, halves, WF_SIZE(length));
    case 4:
        return wf_segment_max(x, halves);
    case 5:
        return wf_minimum(x, wf_cast(length, dtype_of(row)));
    case 6:
        // As in TensorFlow, no index is in range in an empty tensor.
        return count_of(without_axis(row.shape, 0)) == 0
                   ? x
                   : wf_tensor_scatter_nd_update(x, wf_expand_dims(halves, 1), x, NULL);
    default:
        return wf_maximum(wf_index(x, "1:"), wf_index(x, ":-1"));
    }
}

static value row_steps(generator *g, value row) {
    for (int64_t left = 1 + below(g, 2); left > 0; left--) {
        if (dtype_of(row) == WF_STRING || chance(g, 40)) {
            row.tensor = rearranged_row(g, row);
        } else {
            row = as_terms(as_real(row));
            row.tensor = computed_row(g, row);
        }
    }
    return row;
}

// Maps ------------------------------------------------------------------------------------------

typedef struct row_map {
    body body;
    bool keeps_rows;
} row_map;

static value summary(generator *g, value row) {
    if (wf_tensor_kind(row.tensor) == WF_RAGGED) {
        return dense_form(g, take_steps(g, filled_out(row), 1));
    }
    row = dense_form(g, row_steps(g, row));
    if (chance(g, 40)) {
        row = filled_out(row);
        return inner_steps(g, row, row);
    }
    row = as_terms(row);
    return (value){row_total(row.tensor), without_axis(row.shape, 0), row.bound};
}

static wf_tensor *map_row(wf_tensor *element, void *context) {
    row_map *map = context;
    body *b = &map->body;
    generator *g = b->g;
    int64_t value_count = g->value_count;
    value row = with_tensor(b->row, element);
    enter_body(b);
    g->map_depth++;
    if (!map->keeps_rows) {
        b->result = summary(g, row);
        b->result.tensor = wf_reshape(b->result.tensor, fixed_sizes(b->result.shape));
    } else if (wf_tensor_kind(element) == WF_RAGGED) {
        b->result = with_tensor(row, rearranged_row(g, row));
    } else {
        b->result = row_steps(g, row);
    }
    g->map_depth--;
    leave_body(b);
    g->value_count = value_count;
    return b->result.tensor;
}

static value map_step(generator *g, value x) {
    int64_t rows = x.shape.sizes[0];
    row_map map = {.keeps_rows = chance(g, 60)};
    map.body = new_body(g, rows);
    map.body.row = (value){NULL, without_axis(x.shape, 0), x.bound};
    wf_tensor *result =
        wf_map_fn(map_row, x.tensor, &(wf_map_options){&map, .ragged = map.keeps_rows});
    return (value){result, with_axis(map.body.result.shape, 0, rows), map.body.result.bound};
}

// Branches and loops ----------------------------------------------------------------------------

static wf_tensor *shortened(wf_tensor *x) {
    return wf_index(x, wf_ragged_rank(x) == 1 ? "::-1, 1:" : "::-1, ::-1");
}

static wf_tensor *shortening_branch(__attribute__((unused)) wf_graph *graph, void *x) {
    return shortened(x);
}

static wf_tensor *keeping_branch(__attribute__((unused)) wf_graph *graph, void *x) {
    return x;
}

static wf_tensor *has_trips_left(wf_list values, __attribute__((unused)) void *context) {
    return wf_cast(wf_item(values, 0), WF_BOOL);
}

static wf_list shortening_trip(wf_list values, __attribute__((unused)) void *context) {
    wf_tensor *left = wf_item(values, 0);
    return WF_LIST(wf_subtract(left, constant_like(left, 1)), shortened(wf_item(values, 1)));
}

static value repeat_step(generator *g, value x) {
    // A uniform axis has a size, which a carried value must keep.
    if (wf_tensor_kind(shortened(x.tensor)) != WF_RAGGED) {
        return x;
    }
    bool is_branch = chance(g, 50);
    int64_t trips = below(g, is_branch ? 2 : 3);
    wf_tensor *count = integers_below(g, WF_SCALAR_SHAPE, 1);
    *(int64_t *)latest_input(g)->data = trips;
    value result = with_tensor(
        x, is_branch ? wf_cond(wf_cast(count, WF_BOOL), shortening_branch, keeping_branch, x.tensor)
                     : wf_item(wf_while_loop(has_trips_left, shortening_trip,
                                             WF_LIST(count, x.tensor), NULL),
                               1));
    if (!checks_itself(g)) {
        return result;
    }
    for (; trips > 0; trips--) {
        x.tensor = shortened(x.tensor);
    }
    return given_equal(result, padded(result), padded(x), "a loop does what its trips do");
}

static wf_tensor *add_row(wf_tensor *total, wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_add(total, total_of(row));
}

static value fold_step(generator *g, value x) {
    wf_tensor *numbers = residues(x, FACTOR);
    value result = {wf_foldl(add_row, numbers, int32_constant(g, 0), NULL)};
    return checks_itself(g)
               ? given_equal(result, result.tensor, total_of(numbers), "a fold adds every row")
               : result;
}

value ragged_body_step(generator *g, value x) {
    if (g->body_depth >= MAX_BODY_DEPTH || g->map_depth >= MAX_MAP_DEPTH || chance(g, 20)) {
        return repeat_step(g, x);
    }
    return chance(g, 10) && dtype_of(x) != WF_STRING ? fold_step(g, x) : map_step(g, x);
}
