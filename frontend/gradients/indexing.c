// The gradients of gathers, scatters and segments. Each costs time in proportion to the elements,
// and over ragged rows keeps to the forms of ir/rows.h, which fuse into one loop over the rows.
#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"
#include "frontend/ops/indices.h"
#include "ir/rows.h"

// Reading indices -------------------------------------------------------------------------------

// The indices without their repetitions along the other axes.
static const ir_node *narrowed(const ir_node *indices, int axis) {
    const ir_node *narrow = indices->op == IR_BROADCAST ? indices->operands[0] : indices;
    ir_shape shape = ir_shape_replace(&narrow->shape, axis, indices->shape.sizes[axis]);
    return ir_broadcast(narrow, &shape);
}

// vector_along() for indices that are known while building, whose broadcast has been folded.
static const ir_node *known_vector_along(const ir_node *indices, int axis) {
    const ir_size *const *known = ir_known_elements(indices);
    int64_t count = ir_fixed_count(indices);
    if (known == NULL || count == 0) {
        return NULL;
    }
    const ir_size *elements[IR_MAX_FOLDED_ELEMENTS] = {0};
    for (int64_t i = 0; i < count; i++) {
        const ir_size *position = ir_size_constant(indices->graph->context, i);
        const ir_size *along = ir_shape_unflatten(&indices->shape, position).sizes[axis];
        const ir_size **element = &elements[ir_size_constant_part(along)];
        if (*element != NULL && *element != known[i]) {
            return NULL;
        }
        *element = known[i];
    }
    return ir_sizes(indices->graph, indices->dtype, &(ir_shape){1, {indices->shape.sizes[axis]}},
                    elements);
}

// The vector that runs along the axis and is repeated along the others, or NULL.
static const ir_node *vector_along(const ir_node *indices, int axis) {
    indices = narrowed(indices, axis);
    for (int other = 0; other < indices->shape.rank; other++) {
        if (other != axis && !ir_size_is(indices->shape.sizes[other], 1)) {
            return known_vector_along(indices, axis);
        }
    }
    // A reshape with conditions on its sizes would not cancel against another.
    const ir_node *source = indices;
    while (source->op == IR_RESHAPE) {
        source = source->operands[0];
    }
    ir_shape vector = {1, {indices->shape.sizes[axis]}};
    return ir_reshape(ir_shape_equal(&source->shape, &vector) ? source : indices, &vector);
}

// The splits that known starts and ends of one row at least are the two ends of, or NULL.
static const ir_node *known_splits(const ir_node *starts, const ir_node *ends) {
    const ir_size *const *firsts = ir_known_elements(starts);
    const ir_size *const *lasts = ir_known_elements(ends);
    bool are_joined = firsts != NULL && lasts != NULL && ir_size_is(firsts[0], 0);
    for (int64_t row = 1; are_joined && row < ir_fixed_count(starts); row++) {
        are_joined = firsts[row] == lasts[row - 1];
    }
    if (!are_joined) {
        return NULL;
    }
    const ir_node *zero = ir_insert_axis(ir_scalar(ends->graph, WF_INT64, 0), 0);
    return ir_concat((const ir_node *[]){zero, ends}, 2, 0);
}

// The splits that reduce_each_row() made the segment from, or NULL.
static const ir_node *splits_of_segment(const ir_node *segment) {
    if (segment->axis != 0 || ir_combiners[segment->combiner].parts > 1) {
        return NULL;
    }
    const ir_node *starts = vector_along(segment->operands[1], 0);
    const ir_node *ends = vector_along(segment->operands[2], 0);
    if (starts == NULL || ends == NULL) {
        return NULL;
    }
    if (starts->op != IR_SLICE) {
        return known_splits(starts, ends);
    }
    const ir_node *splits = starts->operands[0];
    bool are_rows = row_count(splits) == starts->shape.sizes[0] && starts == row_starts(splits) &&
                    ends == row_ends(splits);
    return are_rows ? splits : NULL;
}

// Groups ----------------------------------------------------------------------------------------

// Which elements each result of a scatter or of a segment combines.
typedef struct groups {
    const ir_node *results;
    const ir_node *members;
    int axis;
    const ir_node *indices; // a scatter's
    const ir_node *splits;  // or else a segment's
} groups;

// One result for each group, from values with the shape of the members.
static const ir_node *combine(const groups *all, const ir_node *values, ir_combiner combiner) {
    if (all->splits != NULL) {
        return reduce_each_row(values, all->splits, combiner);
    }
    const ir_node *empty = ir_splat(values->graph, values->dtype, &all->results->shape,
                                    ir_identity_bits(combiner, values->dtype));
    return ir_scatter(empty, all->indices, values, combiner, all->axis);
}

// For each member, its group's value. One that was dropped gets any.
static const ir_node *spread(const groups *all, const ir_node *values) {
    const ir_size *count = all->members->shape.sizes[all->axis];
    if (all->splits != NULL) {
        return repeat_for_rows(values, all->splits, count);
    }
    // A scatter can drop its updates into no elements at all, but a gather needs one.
    const ir_size *length = values->shape.sizes[all->axis];
    const ir_size *one = ir_size_constant(count->context, 1);
    if (!ir_size_at_most(ir_size_minimum(count, one), length)) {
        values = pad_axis(values, all->axis, ir_size_constant(count->context, 0),
                          ir_size_subtract(ir_size_maximum(length, one), length),
                          ir_scalar(values->graph, values->dtype, 0));
    }
    return ir_gather(values, all->indices, all->axis);
}

// Zeros for the members that a scatter dropped.
static const ir_node *except_dropped(const groups *all, const ir_node *values) {
    if (all->splits != NULL) {
        return values;
    }
    return only_where(index_is_in_range(all->indices, all->results->shape.sizes[all->axis]),
                      values);
}

// For each member, the product of the others in its group. A zero cannot be divided out, so for one
// it is the product of those that are not 0, times the other zero if there is just one. That zero
// adds nothing to the value, but the second derivative needs it.
static const ir_node *product_of_others(const groups *all) {
    const ir_node *x = all->members;
    const ir_node *at_zero = is_zero(x);
    const ir_node *zeros = only_where(at_zero, x);
    const ir_node *count = spread(all, combine(all, ir_cast(at_zero, WF_INT64), IR_COMBINE_SUM));
    const ir_node *other_zero = minus(spread(all, combine(all, zeros, IR_COMBINE_SUM)), zeros);
    const ir_node *rest = spread(all, combine(all, without_zeros(x), IR_COMBINE_PRODUCT));
    const ir_node *for_zero =
        ir_select(is_zero(offset(count, -1)), rest,
                  only_where(is_zero(offset(count, -2)), times(rest, other_zero)));
    const ir_node *whole = spread(all, combine(all, x, IR_COMBINE_PRODUCT));
    return ir_select(at_zero, for_zero, over(whole, without_zeros(x)));
}

static const ir_node *is_extreme(const groups *all) {
    return ir_binary(IR_EQUAL, all->members, spread(all, all->results));
}

// What each of the tied members of a group gets. `rivals` counts any others that tie with them.
static const ir_node *share_of_ties(const groups *all, const ir_node *gradient,
                                    const ir_node *rivals) {
    const ir_node *ties = combine(all, ir_cast(is_extreme(all), gradient->dtype), IR_COMBINE_SUM);
    return over(gradient, without_zeros(rivals != NULL ? plus(ties, rivals) : ties));
}

// The members' gradient, given what each group gives to a member that counts.
static void add_to_members(gradient_sweep *sweep, const groups *all, const ir_node *per_group) {
    if (!is_active(sweep, all->members)) {
        return;
    }
    const ir_node *gradient = spread(all, per_group);
    ir_combiner combiner = all->results->combiner;
    if (combiner == IR_COMBINE_PRODUCT) {
        gradient = times(gradient, conjugate(product_of_others(all)));
    } else if (combiner == IR_COMBINE_MAXIMUM || combiner == IR_COMBINE_MINIMUM) {
        gradient = only_where(is_extreme(all), gradient);
    }
    add_gradient(sweep, all->members, except_dropped(all, gradient));
}

// Rules -----------------------------------------------------------------------------------------

void gather_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *values = node->operands[0];
    const ir_node *vector = vector_along(node->operands[1], node->axis);
    bool repeats_rows = vector != NULL && vector->op == IR_CALL &&
                        vector->routine == IR_ROUTINE_ROW_IDS && node->axis == 0 &&
                        row_count(vector->operands[0]) == values->shape.sizes[0];
    if (repeats_rows) {
        add_gradient(sweep, values, reduce_each_row(gradient, vector->operands[0], IR_COMBINE_SUM));
        return;
    }
    add_scattered_gradient(
        sweep, values,
        (scattered_term){vector != NULL ? vector : node->operands[1], gradient, node->axis});
}

// Where an update is the last that its element got.
static const ir_node *is_last_update(const groups *all) {
    const ir_node *indices = narrowed(all->indices, all->axis);
    const ir_shape *shape = &indices->shape;
    ir_shape targets = ir_shape_replace(shape, all->axis, all->results->shape.sizes[all->axis]);
    wf_dtype dtype = index_dtype(shape->sizes[all->axis]);
    const ir_node *turns = axis_indices(indices->graph, dtype, shape, all->axis);
    groups narrow = {ir_splat(indices->graph, dtype, &targets, 0), turns, all->axis, indices};
    const ir_node *winners = spread(&narrow, combine(&narrow, turns, IR_COMBINE_MAXIMUM));
    return ir_broadcast(ir_binary(IR_EQUAL, turns, winners), &all->members->shape);
}

static void scatter_last_gradient(gradient_sweep *sweep, const groups *all,
                                  const ir_node *gradient) {
    const ir_node *initial = all->results->operands[0];
    if (is_active(sweep, initial)) {
        add_gradient(sweep, initial,
                     ir_scatter(gradient, all->indices, ir_splat_like(all->members, 0),
                                IR_COMBINE_LAST, all->axis));
    }
    if (is_active(sweep, all->members)) {
        add_gradient(sweep, all->members,
                     except_dropped(all, only_where(is_last_update(all), spread(all, gradient))));
    }
}

// An initial element ties as an update does, unless it only stands for an empty group.
static void scatter_extreme_gradient(gradient_sweep *sweep, const groups *all,
                                     const ir_node *gradient) {
    const ir_node *node = all->results;
    const ir_node *initial = node->operands[0];
    uint64_t bits = 0;
    bool is_filler = !is_active(sweep, initial) && ir_is_splat(initial, &bits) &&
                     bits == empty_group_bits(node->dtype, node->combiner);
    const ir_node *is_kept = ir_binary(IR_EQUAL, initial, node);
    const ir_node *share =
        share_of_ties(all, gradient, is_filler ? NULL : ir_cast(is_kept, node->dtype));
    add_gradient(sweep, initial, only_where(is_kept, share));
    add_to_members(sweep, all, share);
}

void scatter_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    const ir_node *initial = node->operands[0];
    groups all = {node, node->operands[2], node->axis, node->operands[1]};
    if (node->combiner == IR_COMBINE_SUM) {
        add_gradient(sweep, initial, gradient);
        add_to_members(sweep, &all, gradient);
    } else if (node->combiner == IR_COMBINE_PRODUCT) {
        add_gradient(sweep, initial,
                     times(gradient, combine(&all, all.members, IR_COMBINE_PRODUCT)));
        add_to_members(sweep, &all, times(gradient, initial));
    } else if (node->combiner == IR_COMBINE_LAST) {
        scatter_last_gradient(sweep, &all, gradient);
    } else {
        scatter_extreme_gradient(sweep, &all, gradient);
    }
}

void segment_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    if (ir_fixed_count(node) == 0) {
        return;
    }
    groups all = {node, node->operands[0], .splits = splits_of_segment(node)};
    if (all.splits == NULL) {
        refuse_gradient(node, "its segments are not the rows between neighbouring splits");
    }
    bool picks_one = node->combiner == IR_COMBINE_MAXIMUM || node->combiner == IR_COMBINE_MINIMUM;
    add_to_members(sweep, &all, picks_one ? share_of_ties(&all, gradient, NULL) : gradient);
}
