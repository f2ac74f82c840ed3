// Seeded random draws, which are the same however a program is compiled.
#include <math.h>

#include "tests/differential/structured.h"

// The trips of an unrolled loop are other operations, with other draws.
static wf_seed any_seed(generator *g) {
    g->program->lacks_plain_form |= g->body_depth > 0;
    wf_set_random_seed(g->program->graph, below(g, SMALL));
    return (wf_seed){below(g, SMALL), true};
}

static value given_all(value x, wf_tensor *holds, const char *claim) {
    return given_equal(x, holds, wf_ones_like(holds), claim);
}

static value uniform_step(generator *g, value x) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_INT32, WF_FLOAT64, WF_INT64};
    wf_uniform_options options = {.dtype = PICK(g, dtypes)};
    options.seed = any_seed(g);
    options.minval = wf_cast(some_number(g, -below(g, 3)), options.dtype);
    options.maxval = wf_cast(wf_add(digest(g, x, SMALL), int32_constant(g, 1)), options.dtype);
    value draw = {wf_random_uniform(g->program->graph, sizes_of(x.tensor), &options), x.shape,
                  INFINITY};
    if (checks_itself(g)) {
        draw = given_all(draw,
                         wf_logical_and(wf_less_equal(options.minval, draw.tensor),
                                        wf_less_equal(draw.tensor, options.maxval)),
                         "a draw lies between its bounds");
    }
    if (chance(g, 50)) {
        return draw;
    }
    return with_tensor(x, wf_where(wf_less(draw.tensor, constant_like(x.tensor, 1)), x.tensor,
                                   wf_zeros_like(x.tensor)));
}

static value normal_step(generator *g, value x) {
    wf_normal_options options = {.dtype = chance(g, 30) ? WF_FLOAT64 : WF_FLOAT32};
    options.seed = any_seed(g);
    options.mean = limited(converted(x, options.dtype), SMALL).tensor;
    wf_tensor *draw = (chance(g, 30) ? wf_truncated_normal : wf_random_normal)(
        g->program->graph, sizes_of(x.tensor), &options);
    add_inexact_output(g, draw, (tolerance){1e-5, 1e-5});
    return x;
}

static value shuffle_step(generator *g, value x) {
    value result = with_tensor(x, wf_random_shuffle(x.tensor, &(wf_random_options){any_seed(g)}));
    return checks_itself(g)
               ? given_equal(result, wf_sort(residues(result, FACTOR), 0, NULL),
                             wf_sort(residues(x, FACTOR), 0, NULL), "a shuffle keeps every row")
               : result;
}

static value crop_step(generator *g, value x) {
    wf_sizes sizes = sizes_of(x.tensor);
    int axis = any_axis(g, x);
    x.shape.sizes[axis] -= below(g, x.shape.sizes[axis] + 1);
    sizes.items[axis] = WF_SIZE(some_number(g, x.shape.sizes[axis]));
    return with_tensor(x, wf_random_crop(x.tensor, sizes, &(wf_random_options){any_seed(g)}));
}

static const step steps[] = {
    {uniform_step, is_dense}, {uniform_step, is_dense}, {normal_step, is_dense},
    {shuffle_step, has_axes}, {crop_step, has_axes},
};

DEFINE_FAMILY(draws, steps);
