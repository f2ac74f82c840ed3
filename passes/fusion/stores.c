// Homes, the stores that write them, and how local each access is.
#include "ir/loop.h"
#include "passes/fusion/placer.h"

// See fusion_access. If the position is row * length + rest, with `rest` the same for every row,
// then `rest` is less than the length, since the first and the last row are both in bounds.
static const ir_size *local_rows(placer *state, const fusion_store *store, const fusion_home *home,
                                 const ir_size *position) {
    const ir_size *count = ir_shape_count(state->context, &home->node->shape);
    ir_shape leading = store->domain;
    ir_shape index = state->store_indices.items[store->id];
    for (; leading.rank > 0; leading.rank--, index.rank--) {
        const ir_size *rows = ir_shape_count(state->context, &leading);
        const ir_size *length = ir_size_exact_divide(count, rows);
        if (length == NULL) {
            continue;
        }
        const ir_size *row = ir_shape_flatten(state->context, &leading, &index);
        const ir_size *rest = ir_size_subtract(position, ir_size_multiply(row, length));
        bool is_local = true;
        for (size_t i = 0; i < rest->leaf_count; i++) {
            is_local = is_local && !index_uses(&index, rest->leaves[i]->size);
        }
        if (is_local) {
            return rows;
        }
    }
    return ir_size_constant(state->context, 1);
}

void add_read(placer *state, fusion_home *home, const use *reader) {
    fusion_store *store = reader->store;
    const ir_size *position = ir_shape_flatten(state->context, &home->node->shape, &reader->index);
    const ir_size *rows = local_rows(state, store, home, position);
    store->code_cost += loop_ops[LOOP_LOAD].cost;
    // All of a home's reads are added together, so an earlier one by this store is its last.
    fusion_access *last = store->reads.count ? &store->reads.items[store->reads.count - 1] : NULL;
    if (last != NULL && last->home == home) {
        last->rows = ir_size_common_divisor(last->rows, rows);
        return;
    }
    IR_PUSH(state->context, &store->reads, (fusion_access){home, rows});
    IR_PUSH(state->context, &home->readers, store);
}

fusion_home *add_home(placer *state, const ir_node *node, fusion_place place, const char *reason) {
    fusion_home *home = IR_NEW(state->context, fusion_home);
    *home = (fusion_home){state->plan->homes.count, node, place, .reason = reason};
    IR_PUSH(state->context, &state->plan->homes, home);
    return home;
}

static void add_store(placer *state, fusion_home *home, const ir_node *value,
                      const ir_shape *offset) {
    if (is_empty(value)) {
        return;
    }
    bool computes = state->plan->home_of[value->id] == home;
    bool is_sequential = computes && (value->op == IR_SCAN || value->op == IR_SCATTER);
    fusion_store *store = IR_NEW(state->context, fusion_store);
    *store = (fusion_store){state->plan->stores.count,
                            value,
                            *offset,
                            value->shape,
                            {home},
                            .epoch = state->facts[home->node->id].epoch,
                            .elements = estimate_count(value),
                            .code_cost = loop_ops[LOOP_STORE].cost};
    IR_PUSH(state->context, &state->plan->stores, store);
    IR_PUSH(state->context, &home->writers, store);
    store->computes = computes;
    if (is_sequential) {
        store->domain.sizes[value->axis] = ir_size_constant(state->context, 1);
    }
    if (fusion_is_call(store) && !fusion_is_whole_call(store)) {
        store->domain.sizes[value->shape.rank - 1] = ir_size_constant(state->context, 1);
    }

    use root = {store, zero_index(state, value->shape.rank)};
    for (int axis = 0; axis < store->domain.rank; axis++) {
        if (!ir_size_is(store->domain.sizes[axis], 1)) {
            root.index.sizes[axis] = ir_size_variable("i", store->domain.sizes[axis]);
            root.loops = enter_loop(state, root.loops, root.index.sizes[axis]);
        }
    }
    IR_PUSH(state->context, &state->store_indices, root.index);
    store->write.rows = local_rows(state, store, home, fusion_write_position(store, &root.index));
    if (computes && value->op == IR_SCATTER) {
        add_read(state, home, &root);
    }
    if (computes) {
        inline_node(state, value, root);
    } else {
        add_use(state, value, &root);
    }
}

// A pack is a concat of one piece.
static bool has_pieces(const ir_node *node) {
    return node->op == IR_CONCAT || node->op == IR_PACK;
}

// Each piece of a concat is written into its place. So is each piece of a concat that is such a
// piece and nothing else.
static void add_pieces(placer *state, fusion_home *home) {
    typedef struct {
        const ir_node *node;
        ir_shape offset;
    } piece;
    IR_ARRAY(piece) pending = {0};
    IR_PUSH(state->context, &pending,
            (piece){home->node, zero_index(state, home->node->shape.rank)});
    while (pending.count > 0) {
        piece whole = pending.items[--pending.count];
        bool is_nested = state->user_counts[whole.node->id] == 1;
        if (!has_pieces(whole.node) || (whole.node != home->node && !is_nested)) {
            add_store(state, home, whole.node, &whole.offset);
            continue;
        }
        const ir_size **start = &whole.offset.sizes[whole.node->axis];
        for (size_t i = 0; i < whole.node->operand_count; i++) {
            const ir_node *operand = whole.node->operands[i];
            IR_PUSH(state->context, &pending, (piece){operand, whole.offset});
            if (whole.node->op == IR_CONCAT) {
                *start = ir_size_add(*start, operand->shape.sizes[whole.node->axis]);
            }
        }
    }
}

void add_writers(placer *state, fusion_home *home) {
    const ir_node *node = home->node;
    if (has_pieces(node) && state->plan->home_of[node->id] == home) {
        add_pieces(state, home);
    } else {
        ir_shape origin = zero_index(state, node->shape.rank);
        add_store(state, home, node, &origin);
        if (node->op == IR_SCATTER && state->plan->home_of[node->id] == home) {
            add_store(state, home, node->operands[0], &origin);
        }
    }
}
