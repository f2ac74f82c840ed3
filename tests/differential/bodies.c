// The steps inside maps, branches and loops.
#include "tests/differential/generator.h"

body new_body(generator *g, int64_t repeats) {
    g->program->has_plain_form = true;
    return (body){g, g->choices.at, g->program->input_count, repeats == 0 ? 1 : repeats};
}

void enter_body(const body *b) {
    b->g->choices.at = b->start;
    b->g->program->input_count = b->input_count;
    b->g->repeats *= b->repeats;
    b->g->body_depth++;
}

void leave_body(const body *b) {
    b->g->repeats /= b->repeats;
    b->g->body_depth--;
}

value with_tensor(value like, wf_tensor *tensor) {
    return (value){tensor, like.shape, like.bound};
}

value inner_steps(generator *g, value first, value other) {
    int64_t value_count = g->value_count;
    g->values[g->value_count++] = other;
    take_steps(g, first, 1 + (chance(g, 30) ? 1 + chance(g, 20) : 0));
    while (!is_dense(g, g->values[g->value_count - 1]) && g->value_count > value_count + 2) {
        g->value_count--;
    }
    value result = g->values[g->value_count - 1];
    g->value_count = value_count;
    return result;
}

wf_tensor *int32_constant(const generator *g, int64_t wanted) {
    int32_t narrow = (int32_t)wanted;
    return wf_constant(g->program->graph, WF_INT32, WF_SCALAR_SHAPE, &narrow, 1);
}

wf_sizes fixed_sizes(wf_shape shape) {
    wf_sizes sizes = {shape.rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        sizes.items[axis] = WF_SIZE(shape.sizes[axis]);
    }
    return sizes;
}

wf_tensor *digest(const generator *g, value x, int64_t limit) {
    wf_tensor *sum = wf_reduce_sum(converted(x, WF_INT32).tensor, WF_ALL_AXES, NULL);
    return wf_floormod(sum, int32_constant(g, limit));
}

wf_tensor *shaped_like(const generator *g, value x, value like) {
    wf_tensor *small = limited(converted(x, dtype_of(like)), SMALL).tensor;
    int64_t count = count_of(x.shape);
    if (count == 0) {
        return wf_zeros_like(like.tensor);
    }
    if (count != count_of(like.shape)) {
        wf_tensor *positions = wf_range(
            int32_constant(g, 0), int32_constant(g, count_of(like.shape)), int32_constant(g, 1));
        small = wf_gather(wf_reshape(small, WF_SIZES(count)),
                          wf_floormod(positions, int32_constant(g, count)), 0, NULL);
    }
    return wf_reshape(small, sizes_of(like.tensor));
}
