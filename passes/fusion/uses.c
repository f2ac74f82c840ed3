// Follows indices from a store down through the nodes that are inlined into it.
#include <math.h>

#include "ir/loop.h"
#include "passes/expand_dots.h"
#include "passes/fusion/placer.h"

// The scheduler unrolls short axes up to about this many copies.
enum {
    MAX_SHORT_REPEATS = 8,
    // A reshape that divides an index counts as this many nodes, so that few divisions nest.
    DIVISION_DEPTH = 8
};

ir_shape zero_index(placer *state, int rank) {
    ir_shape index = {rank};
    for (int axis = 0; axis < rank; axis++) {
        index.sizes[axis] = ir_size_constant(state->context, 0);
    }
    return index;
}

void add_use(placer *state, const ir_node *node, const use *added) {
    if (is_empty(node) || is_row_number(&added->row, node, &added->index)) {
        return;
    }
    // A store's uses of a node arrive close together. Missing a match only overstates the cost.
    node_facts *facts = &state->facts[node->id];
    for (size_t i = facts->uses.count, looked = 0; i-- > 0 && looked <= MAX_USES; looked++) {
        use *known = &facts->uses.items[i];
        if (known->store == added->store && ir_shape_equal(&known->index, &added->index)) {
            int depth = added->inline_depth > known->inline_depth ? added->inline_depth
                                                                  : known->inline_depth;
            // Lowering may meet the use inside a loop first, and a loop never leaves another.
            *known = evaluations(added) > evaluations(known) ? *added : *known;
            known->inline_depth = depth;
            return;
        }
    }
    IR_PUSH(state->scratch, &facts->uses, *added);
}

static const enclosing_loop *keep_loop(placer *state, enclosing_loop loop) {
    return ir_copy(state->scratch, &loop, sizeof(loop));
}

const enclosing_loop *enter_loop(placer *state, const enclosing_loop *outer,
                                 const ir_size *variable) {
    double trips = estimate_extent(loop_range_of(variable).end);
    return keep_loop(state, (enclosing_loop){variable, trips, outer});
}

static void count_points(const use *inner) {
    double elements = 1;
    for (const enclosing_loop *loop = inner->loops; loop != NULL; loop = loop->outer) {
        elements *= loop->trips;
    }
    inner->store->products += inner->feeds_a_dot ? elements : 0;
    inner->store->elements = elements > inner->store->elements ? elements : inner->store->elements;
}

void enter_segment(placer *state, use *inner, int axis, const ir_size *whole, const ir_size *count,
                   ragged_row row) {
    const ir_size *share =
        ir_size_maximum(ir_size_constant(state->context, 1), ir_size_floor_divide(whole, count));
    const ir_size *variable = ir_size_variable("r", share);
    row.position = inner->index.sizes[axis] =
        ir_size_add(variable, ir_size_variable("data", whole));
    inner->row = row;
    inner->fold_depth++;
    double trips = estimate_extent(whole) / fmax(ir_size_estimate(count), 1);
    inner->loops = keep_loop(state, (enclosing_loop){variable, trips, inner->loops});
    count_points(inner);
    fusion_store *store = inner->store;
    if (row.splits != NULL && store->domain.rank > 0 &&
        store->domain.sizes[0] == row_count(row.splits) &&
        row.row == state->store_indices.items[store->id].sizes[0]) {
        store->splits = row.splits;
    }
}

// Moves a use of a node that has a loop into that node's loop.
static void enter_fold(placer *state, const ir_node *node, use *inner) {
    inner->feeds_a_dot = is_outer_product(node->operands[0]);
    if (node->op == IR_SEGMENT) {
        enter_segment(state, inner, node->axis, node->operands[0]->shape.sizes[node->axis],
                      node->shape.sizes[node->axis], row_of_segment(node, &inner->index));
        return;
    }
    fusion_fold fold =
        fusion_fold_of(node, &inner->index, inner->fold_depth++, &state->fold_variables);
    inner->index = fold.operand_index;
    double trips = estimate_extent(loop_range_of(fold.variable).end);
    if (node->op == IR_REDUCE && node->size_count > 0) {
        // The last block may be short, and may be the only one.
        trips = estimate_extent(node->operands[0]->shape.sizes[node->axis]) /
                fmax(ir_size_estimate(node->shape.sizes[node->axis]), 1);
    }
    inner->loops = keep_loop(state, (enclosing_loop){fold.variable, trips, inner->loops});
    count_points(inner);
}

static void add_runtime_use(placer *state, const ir_node *stored, const use *user) {
    state->facts[stored->id].demand = (fusion_cause){FUSION_ROUTINE_READS, user->store};
    add_use(state, stored, user);
}

void add_whole_use(placer *state, const ir_node *node, use user) {
    const ir_node *stored = without_reshapes(node);
    user.index = zero_index(state, stored->shape.rank);
    add_runtime_use(state, stored, &user);
}

// A routine reads its operands from their homes: either whole, or the rows that it is called for.
static void add_routine_uses(placer *state, const ir_node *call, use outer) {
    size_t count = call->operand_count - (call->op == IR_CALLBACK ? call->size_count : 0);
    for (size_t i = 0; i < count; i++) {
        const ir_node *operand = call->operands[i];
        if (fusion_is_whole(outer.store)) {
            add_whole_use(state, operand, outer);
            continue;
        }
        const ir_node *stored = without_reshapes(operand);
        use inner = outer;
        inner.index = ir_shape_unflatten(
            &stored->shape, ir_shape_flatten(state->context, &operand->shape, &outer.index));
        add_runtime_use(state, stored, &inner);
    }
}

// All of a node's uses are handed on together, so an earlier one by this store is its last.
static void note_computed(placer *state, fusion_store *store, const ir_node *node) {
    size_t count = store->computed.count;
    if (count == 0 || store->computed.items[count - 1] != node) {
        IR_PUSH(state->context, &store->computed, node);
    }
}

static int depth_of(const ir_shape *index) {
    int depth = 0;
    for (int axis = 0; axis < index->rank; axis++) {
        depth = index->sizes[axis]->depth > depth ? index->sizes[axis]->depth : depth;
    }
    return depth;
}

void inline_node(placer *state, const ir_node *node, use outer) {
    outer.store->code_cost += state->facts[node->id].cost;
    outer.inline_depth++;
    note_computed(state, outer.store, node);
    if (node->op == IR_CALL || node->op == IR_CALLBACK) {
        add_routine_uses(state, node, outer);
        return;
    }
    // The operands before `inner_count` are needed at an index of the node's choosing.
    use inner = outer;
    size_t inner_count = node->operand_count;
    if (fusion_is_view(node)) {
        inner.index = fusion_view_index(node, &inner.index);
        bool divides = node->op == IR_RESHAPE && depth_of(&inner.index) > depth_of(&outer.index);
        inner.inline_depth += divides ? DIVISION_DEPTH : 0;
    } else if (node->op == IR_GATHER && gathers_own_row(&outer.row, node, &outer.index)) {
        inner.index.sizes[node->axis] = outer.row.row;
        add_use(state, node->operands[0], &inner);
        return;
    } else if (node->op == IR_GATHER) {
        const ir_size *extent = node->operands[0]->shape.sizes[node->axis];
        inner.index.sizes[node->axis] = ir_size_variable("data", extent);
        inner_count = 1;
    } else if (ir_op_has(node->op, IR_HAS_COMBINER)) {
        enter_fold(state, node, &inner);
        inner_count -= node->op == IR_SEGMENT ? 2 : 0;
    }
    // A scatter's initial values have a store of their own.
    for (size_t i = node->op == IR_SCATTER ? 1 : 0; i < node->operand_count; i++) {
        add_use(state, node->operands[i], i < inner_count ? &inner : &outer);
    }
}

bool index_uses(const ir_shape *index, const ir_size *variable) {
    for (int axis = 0; axis < index->rank; axis++) {
        if (ir_size_uses(index->sizes[axis], variable)) {
            return true;
        }
    }
    return false;
}

bool may_repeat(const use *user) {
    for (const enclosing_loop *loop = user->loops; loop != NULL; loop = loop->outer) {
        if (!index_uses(&user->index, loop->variable)) {
            return true;
        }
    }
    return false;
}

double evaluations(const use *user) {
    double count = 1;
    double unrolled = 1;
    for (const enclosing_loop *loop = user->loops; loop != NULL; loop = loop->outer) {
        double extent = loop->trips;
        bool is_free = extent <= FUSION_SHORT_AXIS && unrolled * extent <= MAX_SHORT_REPEATS &&
                       !index_uses(&user->index, loop->variable);
        *(is_free ? &unrolled : &count) *= extent;
    }
    return count;
}
