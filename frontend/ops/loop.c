// build_loop(), which every map, scan, fold and while loop comes to.
#include "frontend/ops/bodies.h"
#include "frontend/ops/boundary.h"
#include "ir/build.h"
#include "ir/loops.h"

typedef struct loop_state {
    const loop_request *request;
    ir_context *context;
    boundary edge;
    // For random draws, and dead if there are none.
    const ir_node *iteration;
    // For each carried value and then each stack, its parts at the present step of the building.
    IR_ARRAY(tensor_parts) values;
} loop_state;

wf_list align_sequences(wf_list sequences, const ir_size *length) {
    for (size_t i = 0; i < sequences.count; i++) {
        expect_rank_at_least(sequences.items[i], 1, "elems");
        const ir_size *own = sequences.items[i]->node->shape.sizes[0];
        length = length == NULL ? own : merge_sizes(length, own);
    }
    tensor_array aligned = {0};
    for (size_t i = 0; i < sequences.count; i++) {
        const ir_node *node = sequences.items[i]->node;
        // Each has all the conditions, so that a sequence which the body ignores is checked too.
        for (size_t j = 0; j < sequences.count; j++) {
            const ir_node *other = sequences.items[j]->node;
            node = require_equal(node, other->shape.sizes[0], length,
                                 "the lengths of elems differ: item %d is %T, and not of length %Z",
                                 (int)j, other, length);
        }
        node = ir_slice_axis(node, 0, ir_size_constant(length->context, 0), length, NULL);
        IR_PUSH(length->context, &aligned, tensor_new(sequences.items[i]->graph, node));
    }
    return LIST_OF(aligned);
}

static wf_axes changing_axes(const loop_request *request, size_t position) {
    return request->changing_axes == NULL
               ? WF_NO_AXES
               : resolve_axes(request->initial.items[position], request->changing_axes[position]);
}

static const ir_node *trace_condition(const loop_request *request, wf_list carried,
                                      const ir_node *iteration) {
    wf_list results = trace_body(request->graph, request->condition, carried, iteration);
    IR_ASSERT(request->graph->ir->context, results.count == 1);
    return predicate_node(results.items[0], "the condition");
}

// The initial values, which a weak scalar among them is no longer.
static wf_list initial_values(const loop_request *request) {
    tensor_array values = {0};
    for (size_t i = 0; i < request->initial.count; i++) {
        IR_PUSH(request->graph->ir->context, &values,
                tensor_new(request->graph, request->initial.items[i]->node));
    }
    return LIST_OF(values);
}

static void begin_while_loop(loop_state *state) {
    const loop_request *request = state->request;
    const ir_node *zero = ir_scalar(request->graph->ir, WF_UINT64, 0);
    const ir_node *go = trace_condition(request, initial_values(request), zero);
    const ir_size *limit =
        request->limit != NULL ? request->limit : ir_size_constant(state->context, IR_NO_LIMIT);
    state->edge = open_boundary(request->graph, go, limit, true);
    state->iteration = ir_carried(state->edge.loop, zero);
}

static void begin_counted_loop(loop_state *state, const ir_size *limit) {
    const loop_request *request = state->request;
    const ir_node *positions = ir_iota(request->graph->ir, WF_UINT64, limit);
    bool is_ordered = !request->is_unordered || request->initial.count > 0;
    state->edge = open_boundary(request->graph, NULL, limit, is_ordered);
    state->iteration = ir_remove_axis(ir_element(state->edge.loop, positions, 0), 0);
}

// Begins the loop, and returns its body's arguments.
static wf_list begin_loop(loop_state *state) {
    const loop_request *request = state->request;
    for (size_t i = 0; i < request->initial.count; i++) {
        IR_PUSH(state->context, &state->values,
                take_apart(request->initial.items[i], changing_axes(request, i)));
    }
    wf_list sequences = align_sequences(request->sequences, request->limit);
    tensor_parts *rows = IR_NEW_ARRAY(state->context, tensor_parts, sequences.count);
    const ir_size *limit = request->limit;
    for (size_t i = 0; i < sequences.count; i++) {
        const ir_node *node = sequences.items[i]->node;
        node = request->runs_backwards ? reverse_axis(node, 0) : node;
        rows[i] = take_apart(tensor_new(request->graph, node), WF_NO_AXES);
        limit = node->shape.sizes[0];
    }
    if (request->condition.trace != NULL) {
        begin_while_loop(state);
    } else {
        begin_counted_loop(state, limit);
    }
    tensor_array arguments = {0};
    for (size_t i = 0; i < request->initial.count; i++) {
        state->values.items[i] = carry(&state->edge, state->values.items[i]);
        IR_PUSH(state->context, &arguments, put_together(&state->values.items[i]));
    }
    for (size_t i = 0; i < sequences.count; i++) {
        rows[i] = row_of(&state->edge, rows[i]);
        IR_PUSH(state->context, &arguments, put_together(&rows[i]));
    }
    return LIST_OF(arguments);
}

// The body's result for a carried value, with the dtype and the sizes that it must keep.
static wf_tensor *conform(const loop_request *request, size_t position, wf_tensor *next) {
    wf_tensor *initial = request->initial.items[position];
    if (next->weak.kind != WEAK_NONE) {
        next = with_dtype(next, initial->node->dtype);
    }
    if (next->node->dtype != initial->node->dtype) {
        FAIL_INVALID(next, "carried value %zu must keep its dtype, but changes from %s to %s",
                     position, type_of(initial), type_of(next));
    }
    ir_shape shape = initial->node->shape;
    wf_axes changing = changing_axes(request, position);
    for (int i = 0; i < changing.count && next->node->shape.rank == shape.rank; i++) {
        shape.sizes[changing.items[i]] = next->node->shape.sizes[changing.items[i]];
    }
    return tensor_new(
        request->graph,
        require_shape(next->node, &shape,
                      "carried value %d must keep its shape, but changes from %T to %T",
                      (int)position, initial->node, next->node));
}

static void send_results(loop_state *state, wf_list results) {
    const loop_request *request = state->request;
    boundary *edge = &state->edge;
    IR_ASSERT(state->context, results.count >= request->initial.count);
    tensor_array next = {0};
    for (size_t i = 0; i < request->initial.count; i++) {
        IR_PUSH(state->context, &next, conform(request, i, results.items[i]));
        state->values.items[i] = send_next(edge, state->values.items[i],
                                           take_apart(next.items[i], changing_axes(request, i)));
    }
    for (size_t i = request->stacks_carried ? 0 : next.count; i < results.count; i++) {
        wf_tensor *row = i < next.count ? next.items[i] : results.items[i];
        IR_PUSH(state->context, &state->values, send_row(edge, row));
    }
    if (request->condition.trace != NULL) {
        const ir_node *done =
            ir_binary(IR_ADD, state->iteration, ir_splat_like(state->iteration, 1));
        send_next_node(edge, state->iteration, done);
        send_next_node(edge, edge->loop, trace_condition(request, LIST_OF(next), done));
    }
}

wf_list build_loop(const loop_request *request) {
    loop_state state = {request, request->graph->ir->context};
    wf_list arguments = begin_loop(&state);
    send_results(&state, trace_body(request->graph, request->body, arguments, state.iteration));
    close_boundary(&state.edge);
    tensor_array results = {0};
    for (size_t i = 0; i < request->initial.count; i++) {
        tensor_parts last = last_value(&state.edge, state.values.items[i]);
        IR_PUSH(state.context, &results, put_together(&last));
    }
    for (size_t i = request->initial.count; i < state.values.count; i++) {
        IR_PUSH(state.context, &results,
                stacked_rows(&state.edge, state.values.items[i], request->runs_backwards));
    }
    return LIST_OF(results);
}
