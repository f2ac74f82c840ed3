// A backward walk finds what each node's users read, and whether the node can shrink to that. A
// forward walk rebuilds. A node has one version, whole or shrunk, so no work is ever duplicated.
#include "passes/hoist_slices.h"

#include "ir/build.h"
#include "ir/rewrite.h"
#include "passes/selection.h"

enum {
    // A register tile loads a dot's columns as vectors, so it needs this many side by side.
    FEWEST_ADJACENT_COLUMNS = 16
};

// A slice that keeps more saves too little to pay for ragged tiles and unaligned rows.
static const double LARGEST_SHARE = 0.75;

typedef struct node_plan {
    bool is_read;
    selection kept;   // what its users read, and once it is planned, what it computes
    selection *reads; // of each operand, or NULL if it reads them whole
} node_plan;

static bool is_partial(const selection *chosen) {
    return chosen->cuts.count > 0;
}

// What a node reads of an operand ---------------------------------------------------------------

// Products of two such sizes cannot overflow.
static bool is_modest(const ir_size *size) {
    bool result = true;
    for (size_t i = 0; i < size->term_count; i++) {
        result &= size->terms[i].coefficient > INT32_MIN && size->terms[i].coefficient < INT32_MAX;
    }
    return result;
}

// Adds what is kept of an axis of a view, which `view` cuts from the operand's.
static bool read_through_cut(axis_cut view, const ir_node *node, const selection *kept,
                             selection *read) {
    axis_cut cut = selection_last_cut(kept, &node->shape, view.axis);
    if (selection_cuts_on(kept, view.axis) > 1) {
        selection_copy_axis(read, view.axis, kept, view.axis);
        return view.count == view.size && ir_size_is(view.start, 0) && ir_size_is(view.step, 1);
    }
    if (!ir_size_is_constant(view.step, NULL) || ir_size_is(view.step, 0) ||
        !is_modest(view.step) || !is_modest(view.start)) {
        return false;
    }
    view.start = ir_size_add(view.start, ir_size_multiply(view.step, cut.start));
    view.step = ir_size_multiply(view.step, cut.step);
    view.count = cut.count;
    selection_add(read, view);
    return is_modest(view.start) && is_modest(view.step);
}

static bool read_for_slice(const ir_node *node, const selection *kept, selection *read) {
    int rank = node->shape.rank;
    bool can = true;
    for (int axis = 0; can && axis < rank; axis++) {
        axis_cut view = {axis, node->operands[0]->shape.sizes[axis], node->sizes[axis],
                         node->sizes[rank + axis], node->shape.sizes[axis]};
        can = read_through_cut(view, node, kept, read);
    }
    return can;
}

static bool has_unit_windows(const ir_node *node) {
    return ir_size_is(node->sizes[IR_WINDOW_LENGTH], 1);
}

// Longer windows need their whole axis, and take a cut of their count as a larger stride.
static bool read_for_windows(const ir_node *node, const selection *kept, selection *read) {
    const ir_shape *shape = &node->operands[0]->shape;
    const ir_size *stride = node->sizes[IR_WINDOW_STRIDE];
    bool can = selection_cuts_on(kept, node->axis + 1) == 0;
    for (int axis = 0; can && axis < shape->rank; axis++) {
        if (axis != node->axis) {
            selection_copy_axis(read, axis, kept, axis + (axis > node->axis));
        } else if (has_unit_windows(node)) {
            axis_cut view = {axis, shape->sizes[axis], ir_size_constant(stride->context, 0), stride,
                             node->shape.sizes[axis]};
            can = read_through_cut(view, node, kept, read);
        } else {
            can = selection_cuts_on(kept, axis) <= 1 && is_modest(stride) &&
                  selection_last_cut(kept, &node->shape, axis).step->range.low > 0;
        }
    }
    return can;
}

static bool read_for_broadcast(const ir_node *node, const selection *kept, selection *read) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const ir_size *size = node->operands[0]->shape.sizes[axis];
        if (!ir_size_is(size, 1) && selection_cuts_on(kept, axis) > 0) {
            // Only a run can tell whether such an axis is repeated.
            if (size != node->shape.sizes[axis]) {
                return false;
            }
            selection_copy_axis(read, axis, kept, axis);
        }
    }
    return true;
}

static bool read_for_dot(const ir_node *node, size_t operand, const selection *kept,
                         selection *read) {
    int last = node->shape.rank - 1;
    int inner = operand == 0 ? last : last - 1;
    for (int axis = 0; axis <= last; axis++) {
        if (axis != inner) {
            selection_copy_axis(read, axis, kept, axis);
        }
    }
    axis_cut columns = selection_last_cut(kept, &node->shape, last);
    return selection_cuts_on(kept, last) == 0 ||
           (ir_size_is(columns.step, 1) &&
            ir_size_estimate(columns.count) >= FEWEST_ADJACENT_COLUMNS);
}

// Whether the node can compute just `kept`, and if so from which elements of an operand.
static bool find_read(const ir_node *node, size_t operand, const selection *kept, selection *read) {
    switch (node->op) {
    case IR_SLICE:
        return read_for_slice(node, kept, read);
    case IR_WINDOWS:
        return read_for_windows(node, kept, read);
    case IR_BROADCAST:
        return read_for_broadcast(node, kept, read);
    case IR_RESHAPE:
        return selection_reshape(kept, &node->shape, &node->operands[0]->shape, read);
    case IR_TRANSPOSE:
        for (int from = 0; from < node->shape.rank; from++) {
            for (int axis = 0; axis < node->shape.rank; axis++) {
                if (node->permutation[axis] == from) {
                    selection_copy_axis(read, from, kept, axis);
                }
            }
        }
        return true;
    case IR_DOT:
        return read_for_dot(node, operand, kept, read);
    case IR_CONCAT:
    case IR_REDUCE:
        *read = *kept;
        return selection_cuts_on(kept, node->axis) == 0;
    default:
        *read = *kept;
        // A check reports a position in its own shape.
        return ir_ops[node->op].kind == IR_ELEMENTWISE && node->op != IR_CHECK;
    }
}

// Planning --------------------------------------------------------------------------------------

static bool is_empty(const ir_node *node) {
    return ir_size_is(ir_shape_count(node->graph->context, &node->shape), 0);
}

static selection *find_reads(const ir_node *node, const selection *kept) {
    selection *reads = IR_NEW_ARRAY(node->graph->context, selection, node->operand_count);
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        if (is_empty(node) || is_empty(operand) || !find_read(node, i, kept, &reads[i]) ||
            (size_t)operand->shape.rank + reads[i].cuts.count > IR_MAX_RANK) {
            return NULL;
        }
    }
    return reads;
}

// A size that the data decides may be defined after the node, and even from its values.
static bool is_known_before(const ir_size *size, const ir_node *node) {
    bool is_known = true;
    for (size_t i = 0; is_known && i < size->leaf_count; i++) {
        is_known = !ir_symbol_is_computed(size->leaves[i]) ||
                   ir_symbol_definition(node->graph, size->leaves[i])->id < node->id;
    }
    return is_known;
}

static bool should_shrink(const ir_node *node, const selection *kept) {
    bool should = node->operand_count > 0 && selection_share(kept) <= LARGEST_SHARE;
    for (size_t i = 0; should && i < kept->cuts.count; i++) {
        const axis_cut *cut = &kept->cuts.items[i];
        should = is_known_before(cut->size, node) && is_known_before(cut->start, node) &&
                 is_known_before(cut->count, node);
    }
    return should;
}

static void add_read(node_plan *plan, selection read) {
    plan->kept = !plan->is_read || selection_equal(&plan->kept, &read) ? read : (selection){0};
    plan->is_read = true;
}

// The conditions that keep a body's cuts in range are only checked if the body runs.
static bool is_valid_outside_body(const selection *read) {
    bool is_valid = true;
    for (size_t i = 0; i < read->cuts.count; i++) {
        const axis_cut *cut = &read->cuts.items[i];
        is_valid &= ir_size_is_constant(cut->size, NULL) && ir_size_is_constant(cut->start, NULL) &&
                    ir_size_is_constant(cut->count, NULL);
    }
    return is_valid;
}

static void plan_node(node_plan *plans, const ir_node *node) {
    node_plan *own = &plans[node->id];
    own->reads = should_shrink(node, &own->kept) ? find_reads(node, &own->kept) : NULL;
    if (own->reads == NULL) {
        own->kept = (selection){0};
        own->reads =
            node->op == IR_SLICE || node->op == IR_WINDOWS ? find_reads(node, &own->kept) : NULL;
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        bool is_cut = own->reads != NULL &&
                      (operand->scope == node->scope || is_valid_outside_body(&own->reads[i]));
        add_read(&plans[operand->id], is_cut ? own->reads[i] : (selection){0});
    }
}

// Rebuilding ------------------------------------------------------------------------------------

static const ir_node *build_read(const ir_rewriter *rewriter, const ir_node *old,
                                 const selection *read) {
    const node_plan *plans = rewriter->state;
    const ir_node *x = ir_rewritten(rewriter, old);
    if (is_partial(&plans[old->id].kept)) {
        return x;
    }
    // Later passes look for a broadcast right behind its user.
    selection source = {0};
    if (x->op == IR_BROADCAST && read_for_broadcast(x, read, &source)) {
        ir_shape shape = selection_shape(read, &x->shape);
        return ir_broadcast(selection_take(&source, x->operands[0]), &shape);
    }
    return selection_take(read, x);
}

static const ir_node *build_windows(const ir_node *old, const selection *kept, const ir_node *x) {
    axis_cut cut = selection_last_cut(kept, &old->shape, old->axis);
    ir_window window = {cut.count, old->sizes[IR_WINDOW_LENGTH], old->sizes[IR_WINDOW_STRIDE],
                        old->sizes[IR_WINDOW_DILATION]};
    if (has_unit_windows(old)) {
        window.count = x->shape.sizes[old->axis];
        window.stride = window.length;
        return ir_windows(x, old->axis, window);
    }
    const ir_size *start = ir_size_multiply(cut.start, window.stride);
    if (!ir_size_is(start, 0)) {
        const ir_size *rest = ir_size_subtract(x->shape.sizes[old->axis], start);
        x = ir_slice_axis(x, old->axis, start,
                          ir_size_maximum(rest, ir_size_constant(rest->context, 0)), NULL);
    }
    window.stride = ir_size_multiply(window.stride, cut.step);
    return ir_windows(x, old->axis, window);
}

static const ir_node *rebuild_node(ir_rewriter *rewriter, const ir_node *old) {
    const node_plan *plans = rewriter->state;
    const node_plan *own = &plans[old->id];
    if (own->reads == NULL ||
        (!is_partial(&own->kept) && !is_partial(&plans[old->operands[0]->id].kept))) {
        return ir_rewrite_copy(rewriter, old);
    }
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = build_read(rewriter, old->operands[i], &own->reads[i]);
    }
    if (old->op == IR_SLICE) {
        return operands[0];
    }
    if (old->op == IR_WINDOWS) {
        return build_windows(old, &own->kept, operands[0]);
    }
    ir_node draft = *old;
    draft.operands = operands;
    draft.shape = selection_shape(&own->kept, &old->shape);
    return ir_add_node(rewriter->graph, &draft);
}

const ir_graph *hoist_slices(const ir_graph *graph, const pass_options *options) {
    node_plan *plans = IR_NEW_ARRAY(options->context, node_plan, graph->nodes.count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        add_read(&plans[graph->outputs.items[i].node->id], (selection){0});
    }
    // Views cost nothing, so shrinking only them would gain nothing.
    bool saves_work = false;
    for (size_t id = graph->nodes.count; id-- > 0;) {
        const ir_node *node = graph->nodes.items[id];
        plan_node(plans, node);
        saves_work |= is_partial(&plans[id].kept) && ir_ops[node->op].kind != IR_VIEW;
    }
    return saves_work ? ir_rewrite(graph, rebuild_node, plans) : graph;
}
