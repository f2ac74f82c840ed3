// build_loop(), which every map, scan, fold and while loop comes to.
#include "frontend/ops/bodies.h"
#include "frontend/ops/boundary.h"
#include "frontend/ops/ragged.h"
#include "ir/build.h"
#include "ir/loops.h"

typedef struct loop_state {
    const loop_request *request;
    ir_context *context;
    boundary edge;
    // For random draws, and dead if there are none.
    const ir_node *iteration;
    // For each carried value, its parts at the present step of the building.
    IR_ARRAY(tensor_parts) values;
    IR_ARRAY(sent_row) stacks;
} loop_state;

// What has one entry for each row, and for a ragged tensor one more.
static const ir_node *row_entries(const wf_tensor *x) {
    return x->ragged != NULL ? x->ragged->axes[0].splits : x->node;
}

static const ir_node *require_length(const ir_node *x, wf_list sequences, size_t position,
                                     const ir_size *length) {
    const wf_tensor *sequence = sequences.items[position];
    const ir_size *own = axis_size(sequence, 0);
    if (sequence->ragged != NULL) {
        return require_equal(x, own, length,
                             "the lengths of elems differ: item %d has %Z rows, and not %Z",
                             (int)position, own, length);
    }
    return require_equal(x, own, length,
                         "the lengths of elems differ: item %d is %T, and not of length %Z",
                         (int)position, sequence->node, length);
}

wf_list align_sequences(wf_list sequences, const ir_size *length) {
    for (size_t i = 0; i < sequences.count; i++) {
        expect_rank_at_least(sequences.items[i], 1, "elems");
        const ir_size *own = axis_size(sequences.items[i], 0);
        length = length == NULL ? own : merge_sizes(length, own);
    }
    tensor_array aligned = {0};
    for (size_t i = 0; i < sequences.count; i++) {
        wf_tensor *sequence = sequences.items[i];
        const ir_node *node = row_entries(sequence);
        // Each has all the conditions, so that a sequence which the body ignores is checked too.
        for (size_t j = 0; j < sequences.count; j++) {
            node = require_length(node, sequences, j, length);
        }
        node = ir_slice_axis(node, 0, ir_size_constant(length->context, 0),
                             ir_size_offset(length, sequence->ragged != NULL), NULL);
        ragged_layout layout = layout_of(sequence);
        layout.axes[0].splits = node;
        IR_PUSH(length->context, &aligned,
                ragged_new(sequence->graph, layout.count > 0 ? sequence->node : node, &layout));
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
        const wf_tensor *value = request->initial.items[i];
        IR_PUSH(request->graph->ir->context, &values,
                tensor_laid_out(request->graph, value->node, value->ragged, value->sparse));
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
    if (request->condition.trace != NULL) {
        begin_while_loop(state);
    } else {
        begin_counted_loop(state,
                           sequences.count > 0 ? axis_size(sequences.items[0], 0) : request->limit);
    }
    tensor_array arguments = {0};
    for (size_t i = 0; i < request->initial.count; i++) {
        state->values.items[i] = carry(&state->edge, state->values.items[i]);
        IR_PUSH(state->context, &arguments, put_together(&state->values.items[i]));
    }
    for (size_t i = 0; i < sequences.count; i++) {
        wf_tensor *row = row_of(&state->edge, sequences.items[i], request->runs_backwards);
        IR_PUSH(state->context, &arguments, row);
    }
    return LIST_OF(arguments);
}

// conform() for a ragged or sparse tensor, of which only the parts are carried.
static wf_tensor *conform_composite(const loop_request *request, size_t position, wf_tensor *next) {
    const wf_tensor *initial = request->initial.items[position];
    if (!have_same_parts(initial, next)) {
        FAIL_INVALID(next, "carried value %zu must keep its shape, but changes from %s to %s",
                     position, type_of(initial), type_of(next));
    }
    wf_axes changing = changing_axes(request, position);
    const ir_node *values = next->node;
    for (int axis = 0; axis < wf_tensor_rank(next); axis++) {
        const ir_size *before = axis_size(initial, axis);
        if (before != NULL && !axes_contain(&changing, axis)) {
            values = require_equal(
                values, before, axis_size(next, axis),
                "carried value %d must keep its shape, but axis %d changes from %Z to %Z",
                (int)position, axis, before, axis_size(next, axis));
        }
    }
    return tensor_laid_out(request->graph, values, next->ragged, next->sparse);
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
    if (wf_tensor_kind(initial) != WF_DENSE || wf_tensor_kind(next) != WF_DENSE) {
        return conform_composite(request, position, next);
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
        bool is_ragged =
            request->stacks_ragged != NULL && request->stacks_ragged(i, request->body.context);
        IR_PUSH(state->context, &state->stacks, send_row(edge, row, is_ragged));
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
    for (size_t i = 0; i < state.stacks.count; i++) {
        IR_PUSH(state.context, &results,
                stacked_rows(&state.edge, &state.stacks.items[i], request->runs_backwards));
    }
    return LIST_OF(results);
}
