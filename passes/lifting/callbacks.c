// A callback sees one element at a time. It gets loops of its own, with nothing else in them, so
// that the work before and after it is still done for all elements together.
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/lifting/lifter.h"

// What a callback gives: its outputs, and then its own value.
typedef struct value_list {
    const ir_node **items;
    size_t count;
} value_list;

static value_list call(const lifter *state, const ir_node *old, const batch *operands) {
    ir_graph *graph = state->rewriter->graph;
    const ir_node **nodes = IR_NEW_ARRAY(graph->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        nodes[i] = operands[i].node;
    }
    ir_node draft = *old;
    draft.operands = nodes;
    const ir_node *callback = ir_add_node(graph, &draft);
    value_list values = {IR_NEW_ARRAY(graph->context, const ir_node *, old->size_count + 1)};
    for (; values.count < old->size_count; values.count++) {
        values.items[values.count] =
            ir_add_node(graph, &(ir_node){IR_RETURNED, 1, &callback, .part = (int)values.count});
    }
    values.items[values.count++] = callback;
    return values;
}

// Ends a branch, or a loop over elements, and replaces each value by what it becomes outside.
static void bring_out(const ir_node *loop, bool is_branch, value_list values) {
    for (size_t i = 0; i < values.count; i++) {
        const ir_node *x = values.items[i];
        values.items[i] = is_branch ? ir_next(ir_carried_unset(loop, x->dtype, &x->shape), x)
                                    : ir_stack(ir_insert_axis(x, 0), 0);
    }
    const ir_node *end = ir_end_loop(loop, values.items, values.count);
    for (size_t i = 0; i < values.count; i++) {
        values.items[i] = ir_result(end, values.items[i]);
    }
}

// Begins a loop over the outermost map that the values have left, and takes their elements.
static const ir_node *begin_elements(ir_graph *graph, const ir_size *length, map_set map,
                                     batch *values, size_t count) {
    const ir_node *loop = ir_begin_loop(graph, NULL, length);
    for (size_t i = 0; i < count; i++) {
        if ((values[i].maps & map) != 0) {
            values[i].node = ir_remove_axis(ir_element(loop, values[i].node, 0), 0);
        }
    }
    return loop;
}

static value_list call_for_each(const lifter *state, const ir_node *old, map_set maps, batch mask) {
    ir_graph *graph = state->rewriter->graph;
    size_t count = old->operand_count;
    batch *operands = IR_NEW_ARRAY(graph->context, batch, count + 1);
    for (size_t i = 0; i < count; i++) {
        operands[i] = batch_of(state, old->operands[i]);
    }
    operands[count] = mask;

    ir_shape lengths = batched_shape(&(ir_shape){0}, old->scope, maps);
    const ir_node *loops[IR_MAX_RANK] = {0};
    for (int i = 0; i < lengths.rank; i++, maps &= maps - 1) {
        loops[i] = begin_elements(graph, lengths.sizes[i], maps & ~(maps - 1), operands, count + 1);
    }
    const ir_node *go = operands[count].node;
    const ir_node *branch =
        go == NULL ? NULL : ir_begin_loop(graph, go, ir_size_constant(graph->context, 1));
    value_list values = call(state, old, operands);
    if (branch != NULL) {
        bring_out(branch, true, values);
    }
    for (int i = lengths.rank; i-- > 0;) {
        bring_out(loops[i], false, values);
    }
    return values;
}

batch lift_callback(lifter *state, const ir_node *old) {
    const activity *active = activity_in(state, old->scope);
    map_set maps = old->exclusive ? active->maps : maps_of_operands(state, old);
    maps |= maps != 0 ? active->mask.maps : 0;
    batch mask = mask_for(state, old->scope, maps);
    if (maps == 0 && mask.node == NULL) {
        return (batch){ir_rewrite_copy(state->rewriter, old)};
    }
    value_list values = call_for_each(state, old, maps, mask);
    state->nodes[old->id].outputs = values.items;
    return (batch){values.items[values.count - 1], maps};
}

batch lift_returned(const lifter *state, const ir_node *old) {
    const lifted_node *callback = &state->nodes[old->operands[0]->id];
    return callback->outputs == NULL ? (batch){ir_rewrite_copy(state->rewriter, old)}
                                     : (batch){callback->outputs[old->part], callback->maps};
}
