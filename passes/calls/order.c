// Sorting and searching with no branches, so that each lane of a vector can take a row or a value.
#include "ir/axes.h"
#include "ir/build.h"
#include "passes/calls/expansions.h"

enum {
    // The exchanges grow with the square of the keys.
    MOST_UNROLLED_KEYS = 8,
    // Each step of a search looks at this many keys, so fusion copies the keys' code few times.
    FAN_OUT = 16,
    // A search costs about as much as making this many keys for the routine.
    KEYS_PER_SEARCH = 2048,
};

// Sorts -----------------------------------------------------------------------------------------

static void swap_where(const ir_node *condition, const ir_node **pair) {
    const ir_node *first = ir_select(condition, pair[1], pair[0]);
    pair[1] = ir_select(condition, pair[0], pair[1]);
    pair[0] = first;
}

static void order_pair(const ir_node **pair) {
    const ir_node *first = ir_binary(IR_MINIMUM, pair[0], pair[1]);
    pair[1] = ir_binary(IR_MAXIMUM, pair[0], pair[1]);
    pair[0] = first;
}

// Only neighbours change places, which keeps equal keys in order.
const ir_node *expanded_sort(const ir_node *call) {
    const ir_node *rows = call->operands[0];
    ir_context *context = rows->graph->context;
    int axis = rows->shape.rank - 1;
    int64_t length = 0;
    int64_t wanted = 0;
    if (!ir_size_is_constant(last_size(rows), &length) || length > MOST_UNROLLED_KEYS ||
        !ir_size_is_constant(last_size(call), &wanted) || wanted < 1 || wanted > length) {
        return NULL;
    }
    const ir_node *keys[MOST_UNROLLED_KEYS];
    const ir_node *positions[MOST_UNROLLED_KEYS];
    for (int i = 0; i < length; i++) {
        keys[i] = ir_slice_axis(rows, axis, ir_size_constant(context, i),
                                ir_size_constant(context, 1), NULL);
        positions[i] = ir_splat(rows->graph, WF_INT32, &keys[i]->shape, (uint64_t)i);
    }
    // Each round carries the least of the other keys to the front.
    for (int done = 0; done < wanted; done++) {
        for (int64_t i = length - 2; i >= done; i--) {
            swap_where(ir_binary(IR_LESS, keys[i + 1], keys[i]), &positions[i]);
            order_pair(&keys[i]);
        }
    }
    const ir_node **results = call->routine == IR_ROUTINE_SORT ? keys : positions;
    return ir_cast(ir_concat(results, (size_t)wanted, axis), call->dtype);
}

// Searches --------------------------------------------------------------------------------------

// A search by gathers computes only the keys that it looks at.
const ir_node *expanded_search(const ir_node *call) {
    const ir_node *keys = call->operands[0];
    const ir_node *sought = call->operands[1];
    int64_t length = 0;
    int64_t count = 0;
    if (!ir_size_is_constant(last_size(keys), &length) || length == 0 ||
        !ir_size_is_constant(last_size(sought), &count) || count > length / KEYS_PER_SEARCH ||
        length > INT64_MAX / FAN_OUT / 2 || sought->shape.rank == IR_MAX_RANK) {
        return NULL;
    }
    ir_graph *graph = keys->graph;
    int axis = keys->shape.rank - 1;
    const ir_size *fan_out = ir_size_constant(graph->context, FAN_OUT);
    sought = ir_insert_axis(sought, axis + 1);
    ir_shape shape = ir_shape_replace(&sought->shape, axis + 1, fan_out);
    const ir_node *ordinals = ir_broadcast(ir_iota(graph, WF_INT64, fan_out), &shape);
    ordinals = ir_binary(IR_ADD, ordinals, ir_splat_like(ordinals, 1));
    ir_op is_counted = call->routine == IR_ROUTINE_COUNT_BELOW ? IR_LESS : IR_LESS_EQUAL;
    int64_t stride = 1;
    while (stride <= length / FAN_OUT) {
        stride *= FAN_OUT;
    }
    // Each step passes the blocks of `stride` keys whose last key counts.
    const ir_node *found = ir_splat(graph, WF_INT64, &sought->shape, 0);
    for (; stride > 0; stride /= FAN_OUT) {
        const ir_node *ends =
            ir_binary(IR_MULTIPLY, ordinals, ir_splat_like(ordinals, (double)stride));
        ends = ir_binary(IR_ADD, ends, ir_broadcast(found, &shape));
        const ir_node *inside = ir_binary(IR_MINIMUM, ends, splat_size(ends, last_size(keys)));
        const ir_node *places = ir_binary(IR_SUBTRACT, inside, ir_splat_like(inside, 1));
        const ir_node *last =
            ir_reshape(ir_gather(keys, merge_axes(places, axis, axis + 2), axis), &shape);
        const ir_node *counts = ir_binary(is_counted, last, ir_broadcast(sought, &shape));
        const ir_node *steps = ir_select(counts, inside, ir_broadcast(found, &shape));
        found = ir_reduce(steps, IR_COMBINE_MAXIMUM, axis + 1);
    }
    return ir_remove_axis(found, axis + 1);
}
