// Gradients of two kinds: of any steps, whose sums may round, and of quadratic forms in float64.
// Those are exact, and so is a central difference, which checks them.
#include <math.h>

#include "tests/differential/structured.h"

enum {
    MOST_FORM_ELEMENTS = 1 << 13,
    MOST_TRIPS = 2,
};

// Of any steps ----------------------------------------------------------------------------------

static const tolerance gradient_error = {1e-4, 1e-2};

static value as_float(generator *g, value x) {
    return is_inexact(dtype_of(x))
               ? x
               : limited(converted(x, chance(g, 70) ? WF_FLOAT32 : WF_FLOAT64), SMALL);
}

static wf_tensor *weighted_gradient(wf_tensor *y, wf_tensor *x, wf_tensor *weights) {
    return wf_item(wf_gradients(WF_LIST(y), WF_LIST(x), &(wf_gradients_options){WF_LIST(weights)}),
                   0);
}

// Ties share a gradient in fractions, and nothing bounds it but the sum of what was differentiated.
static value any_gradient_step(generator *g, value x) {
    x = limited(as_float(g, x), SMALL);
    x.tensor = wf_watch(x.tensor);
    body b = new_body(g, 1);
    enter_body(&b);
    value y = inner_steps(g, x, x);
    leave_body(&b);
    // A callback has no gradient.
    if (!is_inexact(dtype_of(y)) || isinf(y.bound) || g->program->callbacks != NULL) {
        return y;
    }
    wf_tensor *slope =
        weighted_gradient(y.tensor, x.tensor, new_input(g, dtype_of(y), y.shape).tensor);
    if (chance(g, 30)) {
        slope = wf_gradient(wf_multiply(slope, x.tensor), x.tensor);
    }
    add_inexact_output(g, slope, gradient_error);
    return y;
}

// Through all the steps since an earlier value of any kind, and so also through ragged ones.
static value earlier_gradient_step(generator *g, value y) {
    value x = g->values[below(g, g->value_count)];
    if (is_inexact(dtype_of(x)) && y.bound <= FACTOR && g->program->callbacks == NULL) {
        add_inexact_output(g, wf_gradient(y.tensor, x.tensor), gradient_error);
    }
    return y;
}

static bool has_history(const generator *g, value x) {
    return g->body_depth == 0 && g->value_count > 1 && is_inexact(dtype_of(x));
}

static bool can_differentiate(const generator *g, value x) {
    return has_room(g, x) && g->body_depth == 0;
}

// Linear maps that keep the shape ---------------------------------------------------------------
//
// Each gives the tensor, and multiplies `growth` by the most that it can enlarge an element.

typedef struct linear {
    generator *g;
    wf_shape shape;
    double *growth;
} linear;

static wf_tensor *any_linear(const linear *l, wf_tensor *x);

static wf_tensor *weights_of(const linear *l, wf_shape shape) {
    return new_input(l->g, WF_FLOAT64, shape).tensor;
}

static wf_tensor *any_rows(const linear *l) {
    return integers_below(l->g, vector_shape(l->shape.sizes[0]), l->shape.sizes[0]);
}

static wf_tensor *scaled(const linear *l, wf_tensor *x) {
    *l->growth *= SMALL;
    wf_shape shape = l->shape;
    return wf_multiply(
        x, weights_of(l, shape.rank > 0 && chance(l->g, 50) ? without_axis(shape, 0) : shape));
}

static wf_list reverse_back(const wf_gradient_arguments *arguments) {
    return WF_LIST(wf_reverse(wf_item(arguments->grad_ys, 0), WF_AXES(0)));
}

static wf_tensor *moved(const linear *l, wf_tensor *x) {
    switch (below(l->g, 5)) {
    case 0:
        return wf_reverse(x, WF_AXES((int)below(l->g, l->shape.rank)));
    case 1:
        return wf_concat(WF_LIST(wf_index(x, "1::2"), wf_index(x, "::2")), 0);
    case 2:
        return wf_reshape(wf_transpose(x, WF_ALL_AXES), sizes_of(x));
    case 3:
        return wf_item(
            wf_custom_gradient(WF_LIST(wf_reverse(x, WF_AXES(0))), WF_LIST(x), reverse_back, NULL),
            0);
    default:
        return wf_gather(x, any_rows(l), 0, NULL);
    }
}

static wf_tensor *summed(const linear *l, wf_tensor *x) {
    int axis = (int)below(l->g, l->shape.rank);
    *l->growth *= (double)l->shape.sizes[axis] + 1;
    return chance(l->g, 50) ? wf_subtract(x, wf_reduce_sum(x, WF_AXES(axis), WF_KEEPDIMS))
                            : wf_cumsum(x, axis, &(wf_cumulative_options){chance(l->g, 50)});
}

static wf_tensor *scattered(const linear *l, wf_tensor *x) {
    wf_tensor *rows = any_rows(l);
    *l->growth *= (double)l->shape.sizes[0] + 1;
    switch (below(l->g, 4)) {
    case 0:
        return wf_unsorted_segment_sum(x, rows, WF_SIZE(wf_dim(x, 0)));
    case 1:
        return wf_tensor_scatter_nd_add(x, wf_expand_dims(rows, 1), x, NULL);
    case 2:
        return wf_tensor_scatter_nd_update(x, wf_expand_dims(rows, 1), x, NULL);
    default:
        return padded(
            (value){wf_boolean_mask(x, wf_floormod(rows, constant_like(x, 2)), 0), l->shape});
    }
}

static wf_tensor *multiplied(const linear *l, wf_tensor *x) {
    int64_t width = l->shape.sizes[l->shape.rank - 1];
    if (width * width > MOST_FORM_ELEMENTS) {
        return scaled(l, x);
    }
    *l->growth *= SMALL * (double)width;
    wf_tensor *weights = weights_of(l, WF_SHAPE(width, width));
    wf_tensor *rows = l->shape.rank == 1 ? wf_expand_dims(x, 0) : x;
    if (l->shape.rank <= 2 && chance(l->g, 30)) {
        weights = wf_sparse_from_dense(weights);
    }
    return wf_reshape(wf_matmul(rows, weights, &(wf_matmul_options){false, chance(l->g, 50)}),
                      sizes_of(x));
}

// x is the images, or the filter.
static wf_tensor *convolved(const linear *l, wf_tensor *x) {
    generator *g = l->g;
    int64_t height = l->shape.sizes[0];
    int64_t channels = l->shape.rank > 1 && l->shape.sizes[l->shape.rank - 1] <= 9
                           ? l->shape.sizes[l->shape.rank - 1]
                           : 1;
    wf_shape image = WF_SHAPE(1, height, count_of(l->shape) / height / channels, channels);
    wf_conv2d_options options = {.padding = WF_PADDING_SAME};
    wf_shape filter = WF_SHAPE(1, 1, channels, channels);
    for (int i = 0; i < 2; i++) {
        filter.sizes[i] += below(g, 3);
        (chance(g, 70) ? options.strides : options.dilations)[i] = 1 + (int)below(g, 3);
    }
    wf_tensor *images = wf_reshape(x, fixed_sizes(image));
    wf_tensor *result = NULL;
    if (chance(g, 30)) {
        wf_tensor *picks = integers_below(g, filter, count_of(image));
        wf_tensor *taps = wf_gather(wf_reshape(x, WF_SIZES(-1)), picks, 0, NULL);
        result = wf_conv2d(weights_of(l, image), taps, &options);
    } else {
        result = wf_conv2d(images, weights_of(l, filter), &options);
    }
    *l->growth *= SMALL * (double)count_of(filter) / (double)channels;
    return wf_reshape(padded((value){result, image}), sizes_of(x));
}

static wf_tensor *centred_row(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_subtract(wf_reverse(row, WF_AXES(0)), wf_reduce_sum(row, WF_AXES(0), NULL));
}

static wf_tensor *through_ragged(const linear *l, wf_tensor *x) {
    wf_tensor *rows = wf_ragged_from_row_ids(x, wf_sort(any_rows(l), 0, NULL), NULL);
    *l->growth *= (double)l->shape.sizes[0] + 1;
    switch (below(l->g, 5)) {
    case 0:
        return wf_ragged_values(wf_subtract(rows, wf_reduce_sum(rows, WF_AXES(1), WF_KEEPDIMS)));
    case 1:
        return wf_ragged_values(wf_cumsum(rows, (int)below(l->g, 2), NULL));
    case 2:
        return wf_reshape(wf_ragged_values(wf_index(rows, "::-1, ::-1")), sizes_of(x));
    case 3:
        return padded((value){wf_reduce_sum(rows, WF_AXES((int)below(l->g, 2)), NULL), l->shape});
    default:
        return wf_reshape(
            wf_ragged_values(wf_map_fn(centred_row, rows, &(wf_map_options){.ragged = true})),
            sizes_of(x));
    }
}

// Bodies of linear maps, which may also use a tensor from outside ---------------------------------

typedef struct linear_body {
    linear map;
    wf_tensor *outside; // of the same shape
    wf_tensor *trips;
} linear_body;

static wf_tensor *linear_in_body(const linear_body *b, wf_tensor *x) {
    generator *g = b->map.g;
    g->body_depth++;
    *b->map.growth *= 2;
    wf_tensor *result = any_linear(&b->map, chance(g, 50) ? wf_add(x, b->outside) : x);
    g->body_depth--;
    return wf_reshape(result, fixed_sizes(b->map.shape));
}

static wf_tensor *map_body(wf_tensor *row, void *b) {
    return linear_in_body(b, row);
}

static wf_tensor *branch_body(__attribute__((unused)) wf_graph *graph, void *b) {
    return linear_in_body(b, ((linear_body *)b)->outside);
}

static wf_tensor *scan_body(wf_tensor *before, wf_tensor *row, void *b) {
    return wf_subtract(linear_in_body(b, row), before);
}

static wf_tensor *has_trips_left(wf_list values, void *b) {
    return wf_less(wf_item(values, 0), ((linear_body *)b)->trips);
}

static wf_list while_body(wf_list values, void *b) {
    wf_tensor *trip = wf_item(values, 0);
    return WF_LIST(wf_add(trip, constant_like(trip, 1)), linear_in_body(b, wf_item(values, 1)));
}

static wf_tensor *in_body(const linear *l, wf_tensor *x) {
    generator *g = l->g;
    double growth = 1;
    x = wf_reshape(x, fixed_sizes(l->shape));
    linear_body b = {{g, l->shape, &growth}, x, integers_below(g, WF_SCALAR_SHAPE, MOST_TRIPS + 1)};
    int64_t kind = below(g, 4);
    wf_tensor *result = NULL;
    if (kind == 0) {
        result = wf_cond(wf_cast(b.trips, WF_BOOL), branch_body, branch_body, &b);
    } else if (kind == 1) {
        wf_list start = WF_LIST(wf_zeros_like(b.trips), x);
        result =
            wf_item(wf_while_loop(has_trips_left, while_body, start, &(wf_while_options){&b}), 1);
        growth = pow(growth, MOST_TRIPS);
    } else {
        b.map.shape = without_axis(l->shape, 0);
        b.outside = wf_index(x, "-1");
        result = kind == 2
                     ? wf_map_fn(map_body, x, &(wf_map_options){&b})
                     : wf_scan(scan_body, x, b.outside, &(wf_scan_options){&b, chance(g, 30)});
        growth *= kind == 2 ? 1 : (double)l->shape.sizes[0] + 1;
    }
    *l->growth *= growth;
    return result;
}

static wf_tensor *any_linear(const linear *l, wf_tensor *x) {
    static wf_tensor *(*const maps[])(const linear *, wf_tensor *) = {
        scaled,    moved,          summed,  scattered, multiplied,
        convolved, through_ragged, in_body, in_body,   in_body};
    size_t count = IR_COUNT(maps) - (l->g->body_depth > MAX_BODY_DEPTH ? 3 : 0);
    return maps[below(l->g, l->shape.rank == 0 ? 1 : (int64_t)count)](l, x);
}

// Quadratic forms -------------------------------------------------------------------------------

typedef struct form {
    body body;
    wf_shape shape;
    double growth;
} form;

// Each row meets the sum of those before, so the backward loop needs what the forward one carried.
static wf_list multiply_in_turn(wf_list carried, wf_list rows,
                                __attribute__((unused)) void *context) {
    wf_tensor *sum = wf_subtract(wf_item(rows, 0), wf_item(carried, 0));
    return WF_LIST(sum, wf_add(wf_item(carried, 1), wf_multiply(sum, wf_item(rows, 1))));
}

static wf_tensor *form_at(form *f, wf_tensor *x) {
    generator *g = f->body.g;
    enter_body(&f->body);
    f->growth = 1;
    linear l = {g, f->shape, &f->growth};
    wf_tensor *left = any_linear(&l, x);
    wf_tensor *right = chance(g, 30) ? any_linear(&l, x) : x;
    wf_tensor *products = wf_multiply(left, right);
    if (chance(g, 20)) {
        wf_tensor *zeros =
            wf_zeros(g->program->graph, WF_FLOAT64, fixed_sizes(without_axis(f->shape, 0)));
        wf_list rows = WF_LIST(wf_reshape(left, fixed_sizes(f->shape)),
                               wf_reshape(right, fixed_sizes(f->shape)));
        products = wf_item(wf_foldl_list(multiply_in_turn, rows, WF_LIST(zeros, zeros), NULL), 1);
        f->growth *= (double)f->shape.sizes[0];
    }
    leave_body(&f->body);
    return total_of(products);
}

static value form_step(generator *g, value x) {
    x = limited(converted(x, WF_FLOAT64), SMALL);
    wf_tensor *direction = new_input(g, WF_FLOAT64, x.shape).tensor;
    bool is_second_order = chance(g, 30);
    bool is_checked = checks_itself(g);
    form f = {new_body(g, 1), x.shape};
    wf_tensor *point = wf_watch(x.tensor);
    wf_tensor *slope = wf_gradient(form_at(&f, point), point);
    // The terms of any sum here then stay below 2^53 together.
    if (f.growth * 4 * SMALL * SMALL * (double)count_of(x.shape) > ldexp(1, 50)) {
        return x;
    }
    value result = {is_second_order ? weighted_gradient(slope, point, direction) : slope, x.shape,
                    INFINITY};
    if (is_checked) {
        wf_tensor *ahead = form_at(&f, wf_add(point, direction));
        wf_tensor *behind = form_at(&f, wf_subtract(point, direction));
        wf_tensor *middle = is_second_order ? form_at(&f, point) : behind;
        wf_tensor *difference = wf_add(wf_subtract(ahead, middle), wf_subtract(behind, middle));
        wf_tensor *along = total_of(wf_multiply(result.tensor, direction));
        result = given_equal(result, is_second_order ? along : wf_add(along, along), difference,
                             "a gradient is the central difference");
    }
    return result;
}

static bool suits_a_form(const generator *g, value x) {
    return can_nest(g, x) && x.shape.rank > 0 && x.shape.rank + g->map_depth < MAX_AXES &&
           count_of(x.shape) > 0 && count_of(x.shape) <= MOST_FORM_ELEMENTS;
}

static const step steps[] = {
    {form_step, suits_a_form},
    {any_gradient_step, can_differentiate},
    {earlier_gradient_step, has_history},
};

DEFINE_FAMILY(gradients, steps);
