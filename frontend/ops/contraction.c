// Joins two terms at a time, each time with one dot, in the order that is estimated to cost least.
#include "frontend/ops/contraction.h"

#include <string.h>

#include "ir/build.h"

enum {
    // This many terms have 56,700 orders, which are all tried. Of more, the cheapest pair goes
    // first.
    MOST_SEARCHED_TERMS = 7
};

typedef uint64_t label_set;

typedef struct contraction {
    ir_context *context;
    const ir_size *sizes[LABEL_COUNT];
    const label_list *result;
    label_set result_set;
} contraction;

// Labels ----------------------------------------------------------------------------------------

int label_position(const label_list *labels, int label) {
    const uint8_t *found = memchr(labels->items, label, (size_t)labels->count);
    return found == NULL ? -1 : (int)(found - labels->items);
}

static bool has_label(label_set set, int label) {
    return (set >> label & 1) != 0;
}

static label_set set_of(const label_list *labels) {
    label_set set = 0;
    for (int i = 0; i < labels->count; i++) {
        set |= (label_set)1 << labels->items[i];
    }
    return set;
}

const ir_node *in_label_order(const labelled *term, const label_list *order) {
    uint8_t permutation[IR_MAX_RANK] = {0};
    label_list unused = term->labels;
    for (int axis = 0; axis < order->count; axis++) {
        int from = label_position(&unused, order->items[axis]);
        IR_ASSERT(term->node->graph->context, from >= 0);
        permutation[axis] = (uint8_t)from;
        unused.items[from] = LABEL_COUNT;
    }
    return ir_transpose(term->node, permutation);
}

// Some axes in an order, with their sizes.
typedef struct axis_group {
    label_list labels;
    ir_shape shape;
} axis_group;

// The group, followed by those of the labels that are wanted.
static axis_group extended(const contraction *work, axis_group group, const label_list *labels,
                           label_set wanted) {
    for (int i = 0; i < labels->count; i++) {
        uint8_t label = labels->items[i];
        if (has_label(wanted, label)) {
            group.shape = ir_shape_insert(&group.shape, group.shape.rank, work->sizes[label]);
            group.labels.items[group.labels.count++] = label;
        }
    }
    return group;
}

// The order ---------------------------------------------------------------------------------------

// The labels that at least two, and at least three, of the terms and the result have.
typedef struct label_counts {
    label_set twice;
    label_set thrice;
} label_counts;

static label_counts count_labels(const contraction *work, const label_set *terms, size_t count) {
    label_counts counts = {0};
    label_set once = work->result_set;
    for (size_t i = 0; i < count; i++) {
        counts.thrice |= counts.twice & terms[i];
        counts.twice |= once & terms[i];
        once |= terms[i];
    }
    return counts;
}

static double estimate_elements(const contraction *work, label_set labels) {
    double elements = 1;
    for (; labels != 0; labels &= labels - 1) {
        elements *= ir_size_estimate(work->sizes[__builtin_ctzll(labels)]);
    }
    return elements;
}

// Two terms to join. Their product takes the first's place, and the last term takes the second's.
typedef struct pairing {
    size_t first;
    size_t second;
    label_set kept;
    double cost; // products computed and elements written, here and in the searched joins after it
} pairing;

static pairing best_pairing(const contraction *work, const label_set *terms, size_t count) {
    label_counts counts = count_labels(work, terms, count);
    pairing best = {0};
    for (size_t second = 1; second < count; second++) {
        for (size_t first = 0; first < second; first++) {
            label_set x = terms[first];
            label_set y = terms[second];
            pairing pair = {first, second, (x ^ y) | (x & y & counts.thrice)};
            pair.cost = estimate_elements(work, x | y) + estimate_elements(work, pair.kept);
            if (count <= MOST_SEARCHED_TERMS) {
                label_set rest[MOST_SEARCHED_TERMS];
                memcpy(rest, terms, count * sizeof(label_set));
                rest[first] = pair.kept;
                rest[second] = rest[count - 1];
                pair.cost += best_pairing(work, rest, count - 1).cost;
            }
            best = second == 1 || pair.cost < best.cost ? pair : best;
        }
    }
    return best;
}

// Joining -----------------------------------------------------------------------------------------

static labelled summed_to(const contraction *work, labelled term, label_set kept) {
    for (int axis = term.labels.count - 1; axis >= 0; axis--) {
        if (!has_label(kept, term.labels.items[axis])) {
            term.node = ir_remove_axis(ir_reduce(term.node, IR_COMBINE_SUM, axis), axis);
        }
    }
    axis_group left = extended(work, (axis_group){0}, &term.labels, kept);
    return (labelled){term.node, left.labels};
}

// The term, repeated along those of the axes that it lacks.
static const ir_node *spread_over(const contraction *work, const labelled *term,
                                  const axis_group *axes) {
    label_set own = set_of(&term->labels);
    axis_group order = extended(work, (axis_group){0}, &axes->labels, own);
    ir_shape narrow = axes->shape;
    for (int axis = 0; axis < narrow.rank; axis++) {
        if (!has_label(own, axes->labels.items[axis])) {
            narrow.sizes[axis] = ir_size_constant(work->context, 1);
        }
    }
    return ir_broadcast(ir_reshape(in_label_order(term, &order.labels), &narrow), &axes->shape);
}

static labelled multiply_terms(const contraction *work, const labelled *x, const labelled *y) {
    label_set of_x = set_of(&x->labels);
    axis_group axes = extended(work, (axis_group){0}, &x->labels, of_x);
    axes = extended(work, axes, &y->labels, ~of_x);
    const ir_node *left = spread_over(work, x, &axes);
    return (labelled){ir_binary(IR_MULTIPLY, left, spread_over(work, y, &axes)), axes.labels};
}

// The term as [batch..., rows, columns].
static const ir_node *as_matrices(const contraction *work, const labelled *term,
                                  const axis_group *batch, const axis_group *rows,
                                  const axis_group *columns) {
    axis_group order = *batch;
    ir_shape shape = batch->shape;
    const axis_group *sides[] = {rows, columns};
    for (size_t i = 0; i < IR_COUNT(sides); i++) {
        order = extended(work, order, &sides[i]->labels, UINT64_MAX);
        shape =
            ir_shape_insert(&shape, shape.rank, ir_shape_count(work->context, &sides[i]->shape));
    }
    return ir_reshape(in_label_order(term, &order.labels), &shape);
}

static labelled dot_terms(const contraction *work, const labelled *x, const labelled *y,
                          label_set kept) {
    const axis_group none = {0};
    label_set shared = set_of(&x->labels) & set_of(&y->labels);
    axis_group batch = extended(work, none, &x->labels, shared & kept);
    axis_group inner = extended(work, none, &x->labels, shared & ~kept);
    axis_group rows = extended(work, none, &x->labels, ~shared);
    axis_group columns = extended(work, none, &y->labels, ~shared);
    const ir_node *left = as_matrices(work, x, &batch, &rows, &inner);
    const ir_node *product = ir_dot(left, as_matrices(work, y, &batch, &inner, &columns));
    axis_group axes = extended(work, batch, &rows.labels, UINT64_MAX);
    axes = extended(work, axes, &columns.labels, UINT64_MAX);
    return (labelled){ir_reshape(product, &axes.shape), axes.labels};
}

// The latest position in the result of any of the labels, or -1.
static int latest_in_result(const contraction *work, label_set labels) {
    int position = work->result->count - 1;
    while (position >= 0 && !has_label(labels, work->result->items[position])) {
        position--;
    }
    return position;
}

static labelled join_terms(const contraction *work, const labelled *x, const labelled *y,
                           label_set kept) {
    label_set of_x = set_of(&x->labels);
    label_set of_y = set_of(&y->labels);
    if ((of_x & of_y & ~kept) == 0) {
        return multiply_terms(work, x, y);
    }
    // The term whose own axes come later gives the columns, which spares the result a transpose.
    int latest_of_y = latest_in_result(work, of_y & ~of_x);
    bool swaps = latest_of_y >= 0 && latest_in_result(work, of_x & ~of_y) > latest_of_y;
    return swaps ? dot_terms(work, y, x, kept) : dot_terms(work, x, y, kept);
}

const ir_node *contract(labelled *terms, size_t count, const label_list *result) {
    contraction work = {terms[0].node->graph->context, .result = result, set_of(result)};
    label_set *sets = IR_NEW_ARRAY(work.context, label_set, count);
    for (size_t i = 0; i < count; i++) {
        sets[i] = set_of(&terms[i].labels);
        for (int axis = 0; axis < terms[i].labels.count; axis++) {
            work.sizes[terms[i].labels.items[axis]] = terms[i].node->shape.sizes[axis];
        }
    }
    // From here on, each label of a term is also in another term or in the result.
    label_set wanted = count_labels(&work, sets, count).twice;
    for (size_t i = 0; i < count; i++) {
        terms[i] = summed_to(&work, terms[i], wanted);
        sets[i] &= wanted;
    }
    for (; count > 1; count--) {
        pairing pair = best_pairing(&work, sets, count);
        terms[pair.first] = join_terms(&work, &terms[pair.first], &terms[pair.second], pair.kept);
        sets[pair.first] = pair.kept;
        terms[pair.second] = terms[count - 1];
        sets[pair.second] = sets[count - 1];
    }
    return in_label_order(&terms[0], result);
}
