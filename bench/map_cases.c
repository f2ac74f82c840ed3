#include "bench/map_cases.h"

#define UNUSED __attribute__((unused))

static wf_tensor *number(const wf_tensor *neighbour, double value) {
    return wf_scalar(wf_graph_of(neighbour), value);
}

static wf_tensor *sum_of_squares(wf_tensor *x, const wf_reduce_options *options) {
    return wf_reduce_sum(wf_square(x), WF_AXES(-1), options);
}

// Work along the last axis, which is written alike for one element and for all
// ----------------------

static wf_tensor *square_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return wf_square(x);
}

static wf_tensor *square_one(wf_tensor *x, UNUSED void *w) {
    return wf_square(x);
}

static wf_tensor *normalize_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return wf_multiply(x, wf_rsqrt(sum_of_squares(x, WF_KEEPDIMS)));
}

static wf_tensor *normalize_one(wf_tensor *x, UNUSED void *w) {
    return wf_multiply(x, wf_rsqrt(sum_of_squares(x, NULL)));
}

static wf_tensor *softmax_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return wf_softmax(x);
}

static wf_tensor *softmax_one(wf_tensor *x, UNUSED void *w) {
    return wf_softmax(x);
}

// Products ----------------------------------------------------------------------------------------

static wf_tensor *vector_times_matrix_all(wf_tensor *x, wf_tensor *w) {
    return wf_matmul(x, w, NULL);
}

static wf_tensor *vector_times_matrix_one(wf_tensor *x, void *w) {
    return wf_tensordot(x, w, WF_AXES(0), WF_AXES(0));
}

static wf_tensor *heavy_one(wf_tensor *x, void *w) {
    return wf_log1p(wf_matmul(wf_tanh(x), w, NULL));
}

static wf_tensor *heavy_all(wf_tensor *x, wf_tensor *w) {
    wf_tensor *rows = wf_reshape(x, WF_SIZES(-1, wf_dim(x, 2)));
    return wf_reshape(heavy_one(rows, w), WF_SIZES(wf_dim(x, 0), wf_dim(x, 1), wf_dim(w, 1)));
}

static wf_tensor *convolve_one(wf_tensor *clip, void *w) {
    return wf_relu(wf_conv2d(clip, w, &(wf_conv2d_options){.padding = WF_PADDING_SAME}));
}

static wf_tensor *convolve_all(wf_tensor *x, wf_tensor *w) {
    wf_tensor *frames = wf_reshape(x, WF_SIZES(-1, wf_dim(x, 2), wf_dim(x, 3), wf_dim(x, 4)));
    wf_tensor *leading_sizes = wf_index(wf_shape_of(x), ":4");
    return wf_reshape(convolve_one(frames, w), WF_SIZES(leading_sizes, wf_dim(w, 3)));
}

// A map in a map: the squared distance from each row of x to each row of w
// --------------------------

static wf_tensor *distance(wf_tensor *centre, void *point) {
    return sum_of_squares(wf_subtract(point, centre), NULL);
}

static wf_tensor *distances_one(wf_tensor *point, void *w) {
    return wf_map_fn(distance, w, &(wf_map_options){.context = point});
}

static wf_tensor *distances_all(wf_tensor *x, wf_tensor *w) {
    return distance(w, wf_index(x, ":, None"));
}

// A costly branch that one row in a hundred takes -------------------------------------------------

static wf_tensor *costly(UNUSED wf_graph *graph, void *context) {
    wf_tensor *x = context;
    for (int round = 0; round < 4; round++) {
        x = wf_log1p(wf_exp(wf_sin(x)));
    }
    return x;
}

static wf_tensor *cheap(UNUSED wf_graph *graph, void *x) {
    return wf_add(x, x);
}

static wf_tensor *is_rare(wf_tensor *first) {
    return wf_greater(first, number(first, 0.99));
}

static wf_tensor *branch_one(wf_tensor *row, UNUSED void *w) {
    return wf_cond(is_rare(wf_index(row, "0")), costly, cheap, row);
}

static wf_tensor *branch_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return wf_where(is_rare(wf_index(x, ":, :1")), costly(NULL, x), cheap(NULL, x));
}

// Square roots by Newton's iteration, each until it is close --------------------------------------

static wf_tensor *is_far(wf_list roots, void *square) {
    wf_tensor *miss = wf_abs(wf_subtract(wf_square(wf_item(roots, 0)), square));
    return wf_greater(miss, wf_multiply(square, number(square, 1e-5)));
}

static wf_list improve(wf_list roots, void *square) {
    wf_tensor *root = wf_item(roots, 0);
    return WF_LIST(wf_multiply(wf_add(root, wf_divide(square, root)), number(root, 0.5)));
}

static wf_tensor *any_is_far(wf_list roots, void *squares) {
    return wf_reduce_any(is_far(roots, squares), WF_ALL_AXES, NULL);
}

static wf_list improve_those_far(wf_list roots, void *squares) {
    wf_tensor *better = wf_item(improve(roots, squares), 0);
    return WF_LIST(wf_where(is_far(roots, squares), better, wf_item(roots, 0)));
}

static wf_tensor *find_roots(wf_tensor *x, wf_loop_condition *condition, wf_list_body *body) {
    wf_tensor *squares = wf_add(wf_multiply(x, number(x, 1000)), number(x, 1));
    wf_while_options options = {.context = squares};
    return wf_item(wf_while_loop(condition, body, WF_LIST(squares), &options), 0);
}

static wf_tensor *newton_one(wf_tensor *x, UNUSED void *w) {
    return find_roots(x, is_far, improve);
}

static wf_tensor *newton_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return find_roots(x, any_is_far, improve_those_far);
}

// A scan in a map: a moving average along each row ------------------------------------------------

static wf_tensor *blend(wf_tensor *average, wf_tensor *x, UNUSED void *context) {
    return wf_add(average, wf_multiply(wf_subtract(x, average), number(x, 0.1)));
}

static wf_tensor *average_one(wf_tensor *row, UNUSED void *w) {
    return wf_scan(blend, row, NULL, NULL);
}

static wf_tensor *average_all(wf_tensor *x, UNUSED wf_tensor *w) {
    return wf_transpose(wf_scan(blend, wf_transpose(x, WF_ALL_AXES), NULL, NULL), WF_ALL_AXES);
}

const map_case map_cases[] = {
    {"scalar", {1, {1000000}}, {0}, square_one, square_all},
    {"normalize", {2, {200000, 3}}, {0}, normalize_one, normalize_all},
    {"softmax", {2, {2048, 1000}}, {0}, softmax_one, softmax_all},
    {"vector_matrix",
     {2, {4096, 256}},
     {2, {256, 256}},
     vector_times_matrix_one,
     vector_times_matrix_all},
    {"nested", {2, {4000, 8}}, {2, {256, 8}}, distances_one, distances_all},
    {"rare_branch", {2, {10000, 64}}, {0}, branch_one, branch_all},
    {"newton", {1, {500000}}, {0}, newton_one, newton_all},
    {"scan", {2, {4000, 250}}, {0}, average_one, average_all},
    {"short_heavy", {3, {3, 512, 512}}, {2, {512, 512}}, heavy_one, heavy_all},
    {"convolution", {5, {6, 8, 64, 64, 3}}, {4, {3, 3, 3, 16}}, convolve_one, convolve_all},
};

const size_t map_case_count = sizeof(map_cases) / sizeof(map_cases[0]);
