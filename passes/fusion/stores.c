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

// The same for a home that is written in ragged rows. It is local only to a loop over the same row.
static const ir_size *local_ragged_rows(placer *state, const fusion_home *home, const use *reader,
                                        const ir_size *position) {
    const ragged_row *row = &reader->row;
    const ir_shape *shape = &home->node->shape;
    const ir_shape *index = &state->store_indices.items[reader->store->id];
    bool is_local = row->splits == home->splits && reader->store->splits == row->splits &&
                    row->row == index->sizes[0];
    if (is_local) {
        const ir_size *length = ir_shape_product(state->context, shape, 1, shape->rank);
        const ir_size *rest = ir_size_subtract(position, ir_size_multiply(row->position, length));
        is_local = ir_size_at_most(ir_size_constant(state->context, 0), rest) &&
                   ir_size_at_most(ir_size_offset(rest, 1), length);
    }
    return is_local ? row_count(row->splits) : ir_size_constant(state->context, 1);
}

void add_read(placer *state, fusion_home *home, const use *reader) {
    fusion_store *store = reader->store;
    const ir_size *position = ir_shape_flatten(state->context, &home->node->shape, &reader->index);
    const ir_size *rows = home->splits != NULL ? local_ragged_rows(state, home, reader, position)
                                               : local_rows(state, store, home, position);
    store->code_cost += loop_ops[LOOP_LOAD].cost;
    // All of a home's reads are added together, so an earlier one by this store is its last.
    fusion_access *last = store->reads.count ? &store->reads.items[store->reads.count - 1] : NULL;
    if (last != NULL && last->home == home) {
        last->rows = ir_size_common_divisor(last->rows, rows);
        return;
    }
    IR_PUSH(state->context, &store->reads, (fusion_access){home, rows});
}

fusion_home *add_home(placer *state, const ir_node *node, fusion_place place,
                      fusion_reason reason) {
    fusion_home *home = IR_NEW(state->context, fusion_home);
    *home =
        (fusion_home){state->plan->homes.count, node, place,
                      .scope = fusion_scope_of(state->plan, node->scope), .why_stored = {reason}};
    IR_PUSH(state->context, &state->plan->homes, home);
    return home;
}

store_position position_of(const placer *state, const ir_node *node) {
    return (store_position){fusion_scope_of(state->plan, node->scope),
                            state->facts[node->id].epoch};
}

fusion_store *new_store(placer *state, store_position at, const ir_node *value) {
    fusion_store *store = IR_NEW(state->context, fusion_store);
    *store = (fusion_store){state->store_indices.count,
                            value,
                            .domain = value->shape,
                            .scope = at.scope,
                            .epoch = at.epoch,
                            .elements = estimate_count(value),
                            .code_cost = loop_ops[LOOP_STORE].cost};
    IR_PUSH(state->context, &at.scope->stores, store);
    IR_PUSH(state->context, &state->store_indices, zero_index(state, value->shape.rank));
    return store;
}

// The use of a store's value, inside a loop for each axis of its domain.
static use root_use(placer *state, fusion_store *store) {
    const ir_node *value = store->value;
    if (fusion_is_sequential(store)) {
        store->domain.sizes[value->axis] = ir_size_constant(state->context, 1);
        store->elements = 1; // its own loop counts them
    }
    if (fusion_is_call(store) && !fusion_is_whole(store)) {
        store->domain.sizes[value->shape.rank - 1] = ir_size_constant(state->context, 1);
    }
    if (fusion_is_ragged(store)) {
        store->domain.sizes[0] = row_count(store->home->splits);
    }
    use root = {store, zero_index(state, value->shape.rank)};
    for (int axis = 0; axis < store->domain.rank; axis++) {
        if (!ir_size_is(store->domain.sizes[axis], 1)) {
            root.index.sizes[axis] = ir_size_variable("i", store->domain.sizes[axis]);
            root.loops = enter_loop(state, root.loops, root.index.sizes[axis]);
        }
    }
    state->store_indices.items[store->id] = root.index;
    return root;
}

// Reads the bounds of the row that a ragged store is at, and enters the row.
static void enter_row(placer *state, use *root) {
    const ir_node *splits = root->store->home->splits;
    const ir_size *row = root->index.sizes[0];
    for (int side = 0; side < 2; side++) {
        use bound = *root;
        bound.index = (ir_shape){1, {ir_size_offset(row, side)}};
        add_use(state, splits, &bound);
    }
    enter_segment(state, root, 0, root->store->value->shape.sizes[0], row_count(splits),
                  (ragged_row){splits, row});
}

void add_store(placer *state, store_position at, fusion_home *home, const ir_node *value,
               const ir_shape *offset) {
    bool is_block = home->place == FUSION_BLOCK;
    // Routines follow every string, even one that nothing will use.
    bool needs_no_values =
        value->op == IR_UNSET && home->place == FUSION_MEMORY && value->dtype != WF_STRING;
    if ((is_empty(value) && !is_block) || needs_no_values) {
        return;
    }
    fusion_store *store = new_store(state, at, value);
    store->home = home;
    store->whole = home->node;
    store->offset = offset != NULL ? *offset : zero_index(state, value->shape.rank);
    store->computes = home->node == value && state->plan->home_of[value->id] == home;
    use root = root_use(state, store);
    const ir_size *rows =
        fusion_is_ragged(store)
            ? store->domain.sizes[0]
            : local_rows(state, store, home, fusion_write_position(store, &root.index));
    if (fusion_is_ragged(store)) {
        enter_row(state, &root);
    }
    if (store->computes) {
        store->writes = state->facts[value->id].outputs;
        store->first_block = state->facts[value->id].first_block;
    }
    IR_PUSH(state->context, &store->writes, (fusion_access){home, rows});
    if (store->computes && value->op == IR_SCATTER) {
        add_read(state, home, &root);
    }
    if (is_block) {
        add_whole_use(state, value, root);
    } else if (store->computes) {
        inline_node(state, value, root);
    } else {
        add_use(state, value, &root);
    }
}

// A pack or a next is a concat of one piece.
static bool has_pieces(const ir_node *node) {
    return node->op == IR_CONCAT || node->op == IR_PACK || node->op == IR_NEXT;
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
        bool is_nested =
            state->user_counts[whole.node->id] == 1 && whole.node->scope == home->node->scope;
        if (!has_pieces(whole.node) || (whole.node != home->node && !is_nested)) {
            add_store(state, position_of(state, home->node), home, whole.node, &whole.offset);
            continue;
        }
        const ir_size **start = &whole.offset.sizes[whole.node->axis];
        for (size_t i = whole.node->op == IR_NEXT; i < whole.node->operand_count; i++) {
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
        add_store(state, position_of(state, node), home, node, NULL);
        if (node->op == IR_SCATTER && state->plan->home_of[node->id] == home) {
            add_store(state, position_of(state, node), home, node->operands[0], NULL);
        }
    }
}
