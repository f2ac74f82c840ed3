// Branches and loops that carry several values, or values whose sizes change.
#include "tests/differential/families.h"

enum {
    MOST_GROWTHS = 3
};

static wf_list any_rows(__attribute__((unused)) wf_graph *graph, void *context) {
    const body *b = context;
    generator *g = b->g;
    g->body_depth++;
    value x = converted(inner_steps(g, b->carried, b->carried), WF_INT32);
    wf_tensor *rows = wf_reshape(x.tensor, WF_SIZES(wf_size_of(x.tensor)));
    // Sizes from data may differ between the branches, where fixed ones may not.
    wf_tensor *dropped = digest(g, new_input(g, WF_INT32, WF_SCALAR_SHAPE), 2);
    wf_tensor *end = wf_subtract(wf_to_int32(wf_dim(rows, 0)), dropped);
    rows = wf_strided_slice(rows, WF_SIZES(0), WF_SIZES(end), WF_SIZES(1), NULL);
    g->body_depth--;
    return WF_LIST(rows, digest(g, x, SMALL));
}

static value uneven_cond_step(generator *g, value x) {
    body b = {g, .carried = x};
    wf_tensor *is_taken = wf_cast(digest(g, x, 2), WF_BOOL);
    wf_list results = wf_cond_list(is_taken, any_rows, any_rows, &b);
    return (value){wf_add(wf_item(results, 0), wf_item(results, 1)), WF_SHAPE(WF_UNKNOWN_SIZE)};
}

static wf_tensor *is_unfinished(wf_list values, void *context) {
    const body *b = context;
    return wf_less(wf_item(values, 0), digest(b->g, b->carried, MOST_GROWTHS + 1));
}

static wf_list append_rows(wf_list values, void *context) {
    const body *b = context;
    enter_body(b);
    wf_tensor *count = wf_item(values, 0);
    value shifted = with_tensor(b->carried, wf_add(b->carried.tensor, count));
    wf_tensor *rows = shaped_like(b->g, inner_steps(b->g, shifted, b->carried), b->carried);
    wf_tensor *old = chance(b->g, 40) ? wf_index(wf_item(values, 1), "1:") : wf_item(values, 1);
    leave_body(b);
    return WF_LIST(wf_add(count, int32_constant(b->g, 1)), wf_concat(WF_LIST(old, rows), 0));
}

static value growing_step(generator *g, value x) {
    x = converted(x, WF_INT32);
    wf_tensor *limit = chance(g, 40) ? some_number(g, below(g, MOST_GROWTHS)) : NULL;
    body b = new_body(g, MOST_GROWTHS);
    b.carried = x;
    wf_while_options options = {&b, limit, (wf_axes[]){WF_NO_AXES, WF_AXES(0)}};
    wf_list values = WF_LIST(int32_constant(g, 0), x.tensor);
    x.tensor = wf_item(wf_while_loop(is_unfinished, append_rows, values, &options), 1);
    x.shape.sizes[0] = WF_UNKNOWN_SIZE;
    return x;
}

// Each accumulator takes the other's place.
static wf_list cross_over(wf_list before, wf_list rows, __attribute__((unused)) void *context) {
    wf_tensor *sum = wf_add(wf_item(before, 0), wf_item(rows, 0));
    return WF_LIST(wf_subtract(wf_item(before, 1), wf_item(rows, 1)), sum);
}

static value pair_fold_step(generator *g, value x) {
    x = converted(x, chance(g, 50) ? WF_INT64 : WF_INT32);
    wf_shape row = without_axis(x.shape, 0);
    wf_tensor *start = new_input(g, dtype_of(x), row).tensor;
    wf_list elems = WF_LIST(x.tensor, wf_reverse(x.tensor, WF_AXES(-1)));
    wf_list results = (chance(g, 50) ? wf_foldr_list : wf_foldl_list)(cross_over, elems,
                                                                      WF_LIST(start, start), NULL);
    return (value){wf_item(results, (size_t)below(g, 2)), row};
}

static wf_tensor *shape_constant(wf_graph *graph, wf_shape shape) {
    return wf_constant(graph, WF_INT64, WF_SHAPE(shape.rank), shape.sizes, (size_t)shape.rank);
}

static value broadcast_axes_step(generator *g, value x) {
    wf_shape shape = x.shape;
    wf_shape other = partner(g, dtype_of(x), &shape).shape;
    wf_graph *graph = g->program->graph;
    wf_list axes =
        wf_broadcast_gradient_args(shape_constant(graph, x.shape), shape_constant(graph, other));
    return (value){wf_concat(axes, 0), WF_SHAPE(WF_UNKNOWN_SIZE)};
}

static const step steps[] = {
    {uneven_cond_step, can_nest}, {uneven_cond_step, can_nest}, {growing_step, can_map},
    {growing_step, can_map},      {pair_fold_step, can_map},    {broadcast_axes_step, has_axes},
};

DEFINE_FAMILY(changing, steps);
