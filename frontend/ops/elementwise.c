// Broadcasting goes from the first axis inwards. At each axis it decides the result's, and merges
// that axis of every operand into the operand's first. So between two steps an operand has one item
// for each of the result's, or else it is dense and has a single item that stands for them all.
#include "frontend/ops/elementwise.h"

#include "frontend/ops/indices.h"
#include "ir/build.h"

typedef struct broadcast {
    IR_ARRAY(wf_tensor *) operands; // those that aren't scalars
    const ir_size *count;           // of the result's items at the last axis that was decided
    const char *mismatch;
} broadcast;

static bool has_unit_axis(const wf_tensor *x, int axis) {
    const ir_size *size = axis_size(x, axis);
    return size != NULL && ir_size_is(size, 1);
}

// The size that the operands broadcast to along an axis that is ragged in none. A ragged operand is
// repeated only if its size is known to be 1, so that otherwise the result can keep its splits.
static const ir_size *common_size(const broadcast *state, int axis) {
    const ir_size *size = ir_size_constant(context_of(state->operands.items[0]), 1);
    for (size_t i = 0; i < state->operands.count; i++) {
        const wf_tensor *x = state->operands.items[i];
        if (x->ragged != NULL && !has_unit_axis(x, axis)) {
            return axis_size(x, axis);
        }
        size = ir_size_broadcast(size, axis_size(x, axis));
    }
    return size;
}

// A dense x whose first sizes are `front`.
static wf_tensor *stretch_dense(const broadcast *state, wf_tensor *x, ir_shape front, int axis) {
    int last = front.rank - 1;
    const ir_node *node = require_broadcasts(x->node, x->node->shape.sizes[last], front.sizes[last],
                                             "%s: axis %d has the sizes %Z and %Z", state->mismatch,
                                             axis, front.sizes[last], x->node->shape.sizes[last]);
    ir_shape shape = join_shapes(&front, front.rank, &node->shape, front.rank);
    return tensor_new(x->graph, ir_broadcast(node, &shape));
}

static wf_tensor *fit_first_axis(const broadcast *state, wf_tensor *x) {
    ir_shape rows = {1, {state->count}};
    if (x->ragged == NULL) {
        return has_unit_axis(x, 0) ? x : stretch_dense(state, x, rows, 0);
    }
    if (has_unit_axis(x, 0) && !ir_size_is(state->count, 1)) {
        return take_ragged_rows(x, ir_splat(x->graph->ir, WF_INT64, &rows, 0));
    }
    return require_rows(x, state->count, state->mismatch);
}

static wanted_axis choose_axis(const broadcast *state, int number) {
    for (size_t i = 0; i < state->operands.count; i++) {
        const wf_tensor *x = state->operands.items[i];
        if (axis_size(x, 1) == NULL) {
            return (wanted_axis){x->ragged->axes[0], item_count(x, 1), number, state->mismatch};
        }
    }
    const ir_size *length = common_size(state, 1);
    return (wanted_axis){uniform_axis(state->operands.items[0]->graph->ir, state->count, length),
                         ir_size_multiply(state->count, length), number, state->mismatch};
}

static wf_tensor *fit_dense(const broadcast *state, wf_tensor *x, const wanted_axis *wanted) {
    const ir_size *length = wanted->axis.uniform_length;
    if (has_unit_axis(x, 0) && has_unit_axis(x, 1)) {
        return items_at(x, 1);
    }
    if (length != NULL) {
        ir_shape front = {2, {state->count, length}};
        return items_at(stretch_dense(state, x, front, wanted->number), 1);
    }
    if (has_unit_axis(x, 1)) {
        const ir_node *per_row = ir_remove_axis(x->node, 1);
        return tensor_new(x->graph, repeat_for_rows(per_row, wanted->axis.splits, wanted->count));
    }
    x = stretch_dense(state, x, (ir_shape){1, {state->count}}, wanted->number - 1);
    return stretch_dense_rows(x, wanted);
}

static wf_tensor *fit_ragged(wf_tensor *x, const wanted_axis *wanted) {
    if (has_unit_axis(x, 1) && wanted->axis.uniform_length != axis_size(x, 1)) {
        return take_ragged_rows(ragged_values(x), rows_of_items(&wanted->axis, wanted->count));
    }
    return require_row_lengths(x, wanted);
}

static const char *describe_mismatch(wf_tensor *const *operands, size_t count) {
    ir_text text = {context_of(operands[0])};
    ir_write(&text, "cannot broadcast %s with %s", type_of(operands[0]),
             describe_operands(operands[0]->graph, (wf_list){count - 1, operands + 1}));
    return ir_text_string(&text);
}

// Gives the operands that aren't scalars the greatest of their ranks.
static broadcast begin_broadcast(wf_tensor *const *operands, size_t count) {
    broadcast state = {.mismatch = describe_mismatch(operands, count)};
    int rank = 0;
    for (size_t i = 0; i < count; i++) {
        rank = wf_tensor_rank(operands[i]) > rank ? wf_tensor_rank(operands[i]) : rank;
    }
    for (size_t i = 0; i < count; i++) {
        wf_tensor *x = operands[i];
        if (wf_tensor_rank(x) > 0) {
            while (wf_tensor_rank(x) < rank) {
                x = insert_unit_axis(x, 0);
            }
            IR_PUSH(context_of(x), &state.operands, x);
        }
    }
    IR_ASSERT(context_of(operands[0]), state.operands.items != NULL);
    return state;
}

ragged_layout broadcast_to_flat_values(wf_tensor **operands, size_t count) {
    broadcast state = begin_broadcast(operands, count);
    wf_tensor **items = state.operands.items;
    state.count = common_size(&state, 0);
    for (size_t i = 0; i < state.operands.count; i++) {
        items[i] = fit_first_axis(&state, items[i]);
    }
    ragged_layout layout = {0};
    while (any_is_ragged((wf_list){state.operands.count, items})) {
        wanted_axis wanted = choose_axis(&state, layout.count + 1);
        for (size_t i = 0; i < state.operands.count; i++) {
            items[i] = items[i]->ragged != NULL ? fit_ragged(items[i], &wanted)
                                                : fit_dense(&state, items[i], &wanted);
        }
        layout.axes[layout.count++] = wanted.axis;
        state.count = wanted.count;
    }
    for (size_t i = 0; i < count; i++) {
        operands[i] = wf_tensor_rank(operands[i]) > 0 ? *items++ : operands[i];
    }
    return layout;
}

wf_tensor *map_one_ragged(unary_builder *build, wf_tensor *x) {
    return map_flat_values(x, build);
}

wf_tensor *map_two_ragged(binary_builder *build, wf_tensor *x, wf_tensor *y) {
    wf_tensor *flat[] = {x, y};
    ragged_layout layout = broadcast_to_flat_values(flat, IR_COUNT(flat));
    return ragged_new(x->graph, build(flat[0], flat[1])->node, &layout);
}

wf_tensor *map_three_ragged(ternary_builder *build, wf_tensor *x, wf_tensor *y, wf_tensor *z) {
    wf_tensor *flat[] = {x, y, z};
    ragged_layout layout = broadcast_to_flat_values(flat, IR_COUNT(flat));
    return ragged_new(x->graph, build(flat[0], flat[1], flat[2])->node, &layout);
}
