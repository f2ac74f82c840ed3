// Maps, branches and loops, with random steps inside. Their plain form is unrolled.
#include <math.h>

#include "tests/differential/families.h"

enum {
    MOST_UNROLLED = 3,
    MAX_TRIPS = 3,
};

// Bodies ----------------------------------------------------------------------------------------

static value as_carried(value x) {
    return (value){limited(x, SMALL).tensor, x.shape, SMALL};
}

static value first_row(value x) {
    return (value){NULL, without_axis(x.shape, 0), x.bound};
}

static wf_tensor *row_at(wf_tensor *x, wf_size index) {
    wf_sizes begin = {1, {index}};
    return wf_strided_slice(x, begin, begin, WF_SIZES(1),
                            &(wf_strided_slice_options){.shrink_axis_mask = 1});
}

static bool unrolls(const generator *g, int64_t length) {
    return g->is_plain && length > 0 && length <= MOST_UNROLLED;
}

// Maps ------------------------------------------------------------------------------------------

// The first row goes through the steps, with the last in reach. Returns the result, and that row.
static wf_list map_body(wf_list rows, void *context) {
    body *b = context;
    value last = with_tensor(b->row, wf_item(rows, rows.count - 1));
    enter_body(b);
    b->g->map_depth++;
    b->result = inner_steps(b->g, with_tensor(b->row, wf_item(rows, 0)), last);
    b->g->map_depth--;
    leave_body(b);
    // A map of no elements cannot learn sizes from its body.
    bool may_not_run = b->repeats == 1;
    wf_tensor *result = b->result.tensor;
    return WF_LIST(may_not_run ? wf_reshape(result, fixed_sizes(b->result.shape)) : result,
                   last.tensor);
}

static wf_tensor *single_map_body(wf_tensor *row, void *context) {
    return wf_item(map_body(WF_LIST(row), context), 0);
}

static wf_list map_body_in_order(wf_list before, wf_list rows, void *context) {
    wf_list results = map_body(rows, context);
    wf_tensor *yes = wf_ones(wf_graph_of(wf_item(rows, 0)), WF_BOOL, WF_NO_SIZES);
    return WF_LIST(wf_where(yes, wf_item(results, 0), wf_item(before, 0)), wf_item(results, 1));
}

static wf_list plain_map(body *b, wf_list elems, int64_t length) {
    wf_tensor *results[2][MOST_UNROLLED] = {0};
    wf_tensor *last = wf_item(elems, elems.count - 1);
    if (unrolls(b->g, length)) {
        for (int64_t i = 0; i < length; i++) {
            wf_list rows = WF_LIST(row_at(wf_item(elems, 0), WF_SIZE(i)), row_at(last, WF_SIZE(i)));
            rows = map_body(rows, b);
            results[0][i] = wf_item(rows, 0);
            results[1][i] = wf_item(rows, 1);
        }
        return WF_LIST(wf_stack(wf_list_of((size_t)length, results[0]), 0),
                       wf_stack(wf_list_of((size_t)length, results[1]), 0));
    }
    // A first trace, which stays dead, finds the type of the result.
    wf_graph *graph = b->g->program->graph;
    wf_tensor *row = wf_zeros(graph, wf_tensor_dtype(last), fixed_sizes(b->row.shape));
    map_body(WF_LIST(row), b);
    wf_tensor *result = wf_zeros(graph, dtype_of(b->result), fixed_sizes(b->result.shape));
    return wf_scan_list(map_body_in_order, elems, WF_LIST(result, row),
                        &(wf_scan_options){.context = b});
}

static value map_step(generator *g, value x) {
    int64_t length = x.shape.sizes[0];
    bool has_two = chance(g, 40);
    wf_list elems =
        has_two ? WF_LIST(x.tensor, new_input(g, dtype_of(x), x.shape).tensor) : WF_LIST(x.tensor);
    body b = new_body(g, length);
    b.row = first_row(x);
    b.row.bound = fmax(x.bound, SMALL);
    wf_map_options options = {.context = &b};
    wf_list results = {0};
    if (g->is_plain) {
        results = plain_map(&b, elems, length);
    } else {
        results = has_two ? wf_map_fn_list(map_body, elems, &options)
                          : WF_LIST(wf_map_fn(single_map_body, x.tensor, &options));
    }
    if (has_two) {
        g->values[g->value_count++] = (value){wf_item(results, 1), x.shape, SMALL};
    }
    return (value){wf_item(results, 0), with_axis(b.result.shape, 0, length), b.result.bound};
}

// Branches --------------------------------------------------------------------------------------

static wf_tensor *any_branch(__attribute__((unused)) wf_graph *graph, void *context) {
    const body *b = context;
    generator *g = b->g;
    g->body_depth++;
    value result = chance(g, 15) ? b->carried : inner_steps(g, b->carried, b->carried);
    g->body_depth--;
    return shaped_like(g, result, b->carried);
}

static value cond_step(generator *g, value x) {
    wf_tensor *decider = chance(g, 70) ? digest(g, x, 2) : some_number(g, below(g, 2));
    wf_tensor *is_taken = wf_cast(decider, WF_BOOL);
    body b = new_body(g, 1);
    b.carried = as_carried(x);
    if (!g->is_plain) {
        return with_tensor(b.carried, wf_cond(is_taken, any_branch, any_branch, &b));
    }
    wf_tensor *yes = any_branch(NULL, &b);
    return with_tensor(b.carried, wf_where(is_taken, yes, any_branch(NULL, &b)));
}

// While loops -----------------------------------------------------------------------------------

// The loop carries a counter, and two values of one type.
typedef struct while_loop {
    body body;
    wf_tensor *bound;
    int64_t step;
    bool may_stop_early;
} while_loop;

static wf_tensor *while_test(wf_list values, void *context) {
    const while_loop *loop = context;
    const generator *g = loop->body.g;
    wf_tensor *go = (loop->step > 0 ? wf_less : wf_greater_equal)(wf_item(values, 0), loop->bound);
    if (!loop->may_stop_early) {
        return go;
    }
    value latest = with_tensor(loop->body.carried, wf_item(values, 1));
    return wf_logical_and(go, wf_cast(digest(g, latest, 4), WF_BOOL));
}

static wf_tensor *with_row(wf_tensor *rows, wf_tensor *index, wf_tensor *row) {
    return wf_tensor_scatter_nd_update(rows, wf_reshape(index, WF_SIZES(1, 1)),
                                       wf_expand_dims(row, 0), NULL);
}

// Replaces one row of `rows` by some steps from that row of `source`.
static wf_tensor *update_row(generator *g, value rows, wf_tensor *source, wf_tensor *index) {
    wf_tensor *old =
        chance(g, 50) ? row_at(source, WF_SIZE(index)) : wf_gather(source, index, 0, NULL);
    value row = with_tensor(first_row(rows), old);
    return with_row(rows.tensor, index, shaped_like(g, inner_steps(g, row, row), row));
}

static wf_list while_body(wf_list values, void *context) {
    const while_loop *loop = context;
    generator *g = loop->body.g;
    wf_tensor *counter = wf_item(values, 0);
    value first = with_tensor(loop->body.carried, wf_item(values, 1));
    value second = with_tensor(first, wf_item(values, 2));
    enter_body(&loop->body);
    bool swaps = chance(g, 40);
    wf_tensor *next = NULL;
    if (first.shape.rank > 0 && count_of(first.shape) > 0 && chance(g, 30)) {
        next = update_row(g, first, chance(g, 50) ? first.tensor : second.tensor,
                          wf_floormod(counter, int32_constant(g, first.shape.sizes[0])));
    } else {
        next = shaped_like(g, inner_steps(g, first, second), first);
    }
    leave_body(&loop->body);
    counter = wf_add(counter, int32_constant(g, loop->step));
    return swaps ? WF_LIST(counter, second.tensor, next) : WF_LIST(counter, next, second.tensor);
}

static wf_list unrolled_while(while_loop *loop, wf_list values) {
    for (int trip = 0; trip < MAX_TRIPS; trip++) {
        wf_tensor *go = while_test(values, loop);
        wf_list next = while_body(values, loop);
        values = WF_LIST(wf_where(go, wf_item(next, 0), wf_item(values, 0)),
                         wf_where(go, wf_item(next, 1), wf_item(values, 1)),
                         wf_where(go, wf_item(next, 2), wf_item(values, 2)));
    }
    return values;
}

static value while_step(generator *g, value x) {
    static const int64_t steps[] = {1, 1, 2, -1, -3};
    x = as_carried(x);
    wf_tensor *trips = chance(g, 50) ? digest(g, x, MAX_TRIPS + 1)
                                     : wf_to_int32(some_number(g, below(g, MAX_TRIPS + 1)));
    while_loop loop = {.step = PICK(g, steps)};
    loop.may_stop_early = chance(g, 30);
    wf_tensor *span = wf_multiply(trips, int32_constant(g, loop.step > 0 ? loop.step : -loop.step));
    loop.bound = loop.step > 0 ? span : int32_constant(g, 1);
    wf_tensor *second = wf_reshape(new_input(g, dtype_of(x), x.shape).tensor, sizes_of(x.tensor));
    wf_list values = WF_LIST(loop.step > 0 ? int32_constant(g, 0) : span, x.tensor, second);
    loop.body = new_body(g, 1);
    loop.body.carried = x;
    values = g->is_plain ? unrolled_while(&loop, values)
                         : wf_while_loop(while_test, while_body, values,
                                         &(wf_while_options){.context = &loop});
    g->values[g->value_count++] = (value){wf_item(values, 0), WF_SCALAR_SHAPE};
    return with_tensor(x, wf_item(values, 1));
}

static wf_tensor *has_more_rows(wf_list values, void *context) {
    const while_loop *loop = context;
    return wf_less(wf_item(values, 0), loop->bound);
}

static wf_list fill_row(wf_list values, void *context) {
    const while_loop *loop = context;
    const body *b = &loop->body;
    wf_tensor *index = wf_item(values, 0);
    enter_body(b);
    b->g->map_depth++;
    wf_tensor *rows =
        update_row(b->g, with_tensor(b->carried, wf_item(values, 1)), b->carried.tensor, index);
    b->g->map_depth--;
    leave_body(b);
    return WF_LIST(wf_add(index, int32_constant(b->g, 1)), rows);
}

// A map written by hand, which may leave out the last row. Only optimisation makes it a map.
static value fill_step(generator *g, value x) {
    if (count_of(x.shape) == 0) {
        return x;
    }
    x = as_carried(x);
    while_loop loop = {
        .bound = wf_subtract(wf_to_int32(wf_dim(x.tensor, 0)), int32_constant(g, chance(g, 30)))};
    loop.body = new_body(g, x.shape.sizes[0]);
    loop.body.carried = x;
    wf_list values = wf_while_loop(has_more_rows, fill_row, WF_LIST(int32_constant(g, 0), x.tensor),
                                   &(wf_while_options){.context = &loop});
    return with_tensor(x, wf_item(values, 1));
}

// Scans and folds -------------------------------------------------------------------------------

static wf_tensor *fold_body(wf_tensor *accumulator, wf_tensor *element, void *context) {
    const body *b = context;
    value before = with_tensor(b->carried, accumulator);
    value row = with_tensor(b->row, element);
    enter_body(b);
    b->g->map_depth++;
    value mixed = {wf_add(as_number(before).tensor, as_number(row).tensor), row.shape, 2 * SMALL};
    wf_tensor *after =
        shaped_like(b->g, chance(b->g, 30) ? mixed : inner_steps(b->g, mixed, row), before);
    b->g->map_depth--;
    leave_body(b);
    return after;
}

static value fold_step(generator *g, value x) {
    x = as_carried(x);
    int64_t length = x.shape.sizes[0];
    bool keeps_all = chance(g, 50);
    bool runs_backwards = chance(g, 30);
    value initial = new_input(g, dtype_of(x), first_row(x).shape);
    body b = new_body(g, length);
    b.row = first_row(x);
    b.carried = initial;
    if (unrolls(g, length)) {
        wf_tensor *all[MOST_UNROLLED] = {0};
        wf_tensor *last = initial.tensor;
        for (int64_t i = 0; i < length; i++) {
            int64_t row = runs_backwards ? length - 1 - i : i;
            last = all[row] = fold_body(last, row_at(x.tensor, WF_SIZE(row)), &b);
        }
        return keeps_all ? with_tensor(x, wf_stack(wf_list_of((size_t)length, all), 0))
                         : with_tensor(initial, last);
    }
    if (keeps_all) {
        wf_scan_options options = {&b, runs_backwards};
        return with_tensor(x, wf_scan(fold_body, x.tensor, initial.tensor, &options));
    }
    return with_tensor(
        initial, (runs_backwards ? wf_foldr : wf_foldl)(fold_body, x.tensor, initial.tensor, &b));
}

// Slices and sizes from data --------------------------------------------------------------------

static value data_slice_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    if (length == 0) {
        return x;
    }
    if (axis == 0 && chance(g, 50)) {
        wf_tensor *index = wf_subtract(digest(g, x, 2 * length), int32_constant(g, length));
        return with_tensor(first_row(x), row_at(x.tensor, WF_SIZE(index)));
    }
    int64_t size = 1 + below(g, length);
    wf_sizes begin = {x.shape.rank};
    wf_sizes sizes = sizes_of(x.tensor);
    begin.items[axis] = WF_SIZE(digest(g, x, length - size + 1));
    sizes.items[axis] = WF_SIZE(size);
    x.shape.sizes[axis] = size;
    return with_tensor(x, wf_slice(x.tensor, begin, sizes));
}

// Sums the rows that a mask or a length from the data selects.
static value data_size_step(generator *g, value x) {
    x = as_terms(x);
    wf_tensor *rows = NULL;
    if (chance(g, 50)) {
        wf_sizes sizes = sizes_of(x.tensor);
        sizes.items[0] = WF_SIZE(digest(g, x, x.shape.sizes[0] + 1));
        rows = wf_slice(x.tensor, (wf_sizes){x.shape.rank}, sizes);
    } else {
        wf_tensor *positions =
            wf_range(int32_constant(g, 0), wf_to_int32(wf_dim(x.tensor, 0)), int32_constant(g, 1));
        wf_tensor *mask = wf_floormod(wf_add(positions, digest(g, x, 3)), int32_constant(g, 3));
        rows = wf_boolean_mask(x.tensor, wf_cast(mask, WF_BOOL), 0);
    }
    return with_tensor(first_row(x), wf_reduce_sum(rows, WF_AXES(0), NULL));
}

static value assert_step(generator *g, value x) {
    wf_tensor *limit = int32_constant(g, plants_fault(g) ? 0 : 2);
    return meets_fault(g,
                       with_tensor(x, wf_assert(wf_less(digest(g, x, 2), limit), NULL, x.tensor)));
}

static const step steps[] = {
    {cond_step, can_nest},       {while_step, can_nest},      {map_step, can_map},
    {assert_step, is_dense},     {cond_step, can_nest},       {while_step, can_nest},
    {map_step, can_map},         {map_step, can_map},         {map_step, can_map},
    {fold_step, can_map},        {fold_step, can_map},        {fill_step, can_map},
    {data_slice_step, has_axes}, {data_slice_step, has_axes}, {data_size_step, has_axes},
};

DEFINE_FAMILY(control, steps);
