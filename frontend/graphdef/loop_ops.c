// While. The body is first traced on the assumption that each variable keeps the sizes it starts
// with. If one doesn't, or if a blank list gets its first item, that loop is left dead and the body
// is traced again with what was learnt.
#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/build.h"
#include "frontend/graphdef/control_ops.h"
#include "frontend/graphdef/loop_pattern.h"
#include "frontend/ops/bodies.h"
#include "frontend/ops/control.h"
#include "ir/build.h"

typedef struct variable {
    bool is_carried;
    wf_axes changing_axes;
    graphdef_value last; // as the body left it
} variable;

// build_loop() gets tensors for the variables, in their order:
//     carried     the carried ones
//     sequences   the counters that aren't carried, and then the pattern's reads
//     stacks      the stacked lists
// If the functions have Asserts, a bool that they guard, the token, comes between the carried
// values and the stacks. In a map it is a stack, and otherwise it is carried.
typedef struct while_loop {
    graphdef_node *node;
    graphdef_plan *condition;
    graphdef_plan *body;
    graphdef_values initial;
    const wf_shape **shapes;
    loop_pattern pattern;
    variable *variables;
    bool is_map; // nothing but counters would be carried, so nothing is
    bool has_token;
    bool must_retry;
    bool *is_encoded; // for each of the body's results: whether it is an item of a list of variants
} while_loop;

// A counter's value after these numbers of iterations.
static wf_tensor *counter_after(const while_loop *loop, size_t i, const ir_node *iterations) {
    wf_tensor *start = loop->initial.items[i].tensor;
    wf_tensor *steps = wf_multiply(tensor_new(start->graph, iterations),
                                   wf_scalar_int(start->graph, loop->pattern.uses[i].step));
    return wf_add(start, wf_cast(steps, start->node->dtype));
}

// Takes the carried variables off the front of `carriers`. The others have their initial values.
static graphdef_values take_carried(const while_loop *loop, wf_tensor *const **carriers) {
    graphdef_values values = graphdef_new_values(loop->node->context, loop->initial.count);
    for (size_t i = 0; i < values.count; i++) {
        values.items[i] = loop->initial.items[i];
        if (loop->variables[i].is_carried) {
            values.items[i] = graphdef_carried_by(values.items[i], *(*carriers)++);
        }
    }
    return values;
}

// Tracing -----------------------------------------------------------------------------------------

static wf_tensor *evaluate_condition(const while_loop *loop, graphdef_values values) {
    graphdef_trace trace = graphdef_trace_body(loop->node, loop->condition, values, NULL);
    return graphdef_guard(trace.assertions, control_truth(loop->node, trace.results.items[0]));
}

static wf_list trace_condition(wf_list arguments, void *context) {
    const while_loop *loop = context;
    wf_tensor **go = IR_NEW(loop->node->context, wf_tensor *);
    *go = evaluate_condition(loop, take_carried(loop, &arguments.items));
    return (wf_list){1, go};
}

static void take_rows(const while_loop *loop, wf_tensor *const *rows, graphdef_values values) {
    for (size_t i = 0; i < values.count; i++) {
        if (loop->pattern.uses[i].kind == USE_COUNTER && loop->is_map) {
            values.items[i].tensor = *rows++;
        } else if (loop->pattern.uses[i].kind == USE_STACKED) {
            values.items[i].list.state = LIST_STACKED;
        }
    }
    for (size_t i = 0; i < loop->pattern.reads.count; i++) {
        const list_read *read = &loop->pattern.reads.items[i];
        graphdef_list *list = &values.items[read->variable].list;
        graphdef_row row = {read->reader, rows[i], list->rows};
        list->rows = ir_copy(loop->node->context, &row, sizeof(row));
    }
}

// The carrier of a variable's next value. It also notes what that shows to be wrongly assumed.
static wf_tensor *next_carrier(while_loop *loop, size_t i, graphdef_value present) {
    variable *state = &loop->variables[i];
    graphdef_value next = graphdef_in_form(loop->node->context, state->last, present);
    wf_tensor *carrier = control_ensure_shape(next, loop->shapes[i]).tensor;
    const ir_shape *before = &present.tensor->node->shape;
    for (int axis = 0; axis < before->rank; axis++) {
        if (before->sizes[axis] != carrier->node->shape.sizes[axis] &&
            !axes_contain(&state->changing_axes, axis)) {
            state->changing_axes.items[state->changing_axes.count++] = axis;
            loop->must_retry = true;
        }
    }
    loop->must_retry |= graphdef_refines(state->last, present);
    return carrier;
}

static wf_list trace_iteration(wf_list arguments, void *context) {
    while_loop *loop = context;
    const graphdef_node *node = loop->node;
    wf_tensor *const *rest = arguments.items;
    graphdef_values values = take_carried(loop, &rest);
    wf_tensor *token = loop->has_token && !loop->is_map ? *rest++ : graphdef_true(node->graph);
    take_rows(loop, rest, values);
    graphdef_trace trace = graphdef_trace_body(node, loop->body, values, NULL);

    tensor_array results = {0};
    for (size_t i = 0; i < values.count; i++) {
        loop->variables[i].last = trace.results.items[i];
        if (loop->variables[i].is_carried) {
            IR_PUSH(node->context, &results, next_carrier(loop, i, values.items[i]));
        }
    }
    if (loop->must_retry) {
        return (wf_list){(size_t)(rest - arguments.items), arguments.items};
    }
    if (loop->has_token) {
        IR_PUSH(node->context, &results, graphdef_guard(trace.assertions, token));
    }
    for (size_t i = 0; i < values.count; i++) {
        if (loop->pattern.uses[i].kind == USE_STACKED) {
            loop->is_encoded[results.count] = trace.results.items[i].list.is_encoded;
            IR_PUSH(node->context, &results, trace.results.items[i].tensor);
        }
    }
    return LIST_OF(results);
}

static bool stacks_variants(size_t position, void *context) {
    return ((const while_loop *)context)->is_encoded[position];
}

// Building ----------------------------------------------------------------------------------------

static wf_list list_sequences(const while_loop *loop) {
    const graphdef_node *node = loop->node;
    tensor_array sequences = {0};
    for (size_t i = 0; loop->is_map && i < loop->initial.count; i++) {
        if (loop->pattern.uses[i].kind == USE_COUNTER) {
            const ir_node *iterations = ir_iota(node->graph->ir, WF_INT64, loop->pattern.count);
            IR_PUSH(node->context, &sequences, counter_after(loop, i, iterations));
        }
    }
    for (size_t i = 0; i < loop->pattern.reads.count; i++) {
        const list_read *read = &loop->pattern.reads.items[i];
        IR_PUSH(node->context, &sequences,
                list_read_span(loop->initial.items[read->variable], read->span));
    }
    return LIST_OF(sequences);
}

static wf_list attempt(while_loop *loop, loop_request request) {
    ir_context *context = loop->node->context;
    tensor_array carriers = {0};
    wf_axes *changing_axes = IR_NEW_ARRAY(context, wf_axes, loop->initial.count + 1);
    for (size_t i = 0; i < loop->initial.count; i++) {
        const variable *state = &loop->variables[i];
        graphdef_value *initial = &loop->initial.items[i];
        if (!state->is_carried) {
            continue;
        }
        if (graphdef_refines(state->last, *initial)) {
            *initial = graphdef_in_form(context, *initial, state->last);
        }
        changing_axes[carriers.count] = state->changing_axes;
        IR_PUSH(context, &carriers, initial->tensor);
    }
    if (loop->has_token && !loop->is_map) {
        IR_PUSH(context, &carriers, graphdef_true(request.graph));
    }
    request.initial = LIST_OF(carriers);
    request.changing_axes = changing_axes;
    loop->must_retry = false;
    return build_loop(&request);
}

static graphdef_values take_results(const while_loop *loop, wf_tensor *const *rest) {
    const graphdef_node *node = loop->node;
    graphdef_values results = take_carried(loop, &rest);
    if (loop->has_token) {
        graphdef_assert(node, wf_reduce_all(*rest++, WF_ALL_AXES, NULL), "");
    }
    for (size_t i = 0; i < results.count; i++) {
        const variable_use *use = &loop->pattern.uses[i];
        if (use->kind == USE_COUNTER) {
            const ir_node *count = ir_size_scalar(node->graph->ir, WF_INT64, loop->pattern.count);
            results.items[i].tensor = counter_after(loop, i, count);
        } else if (use->kind == USE_STACKED) {
            results.items[i] = list_write_span(results.items[i], use->span, *rest++,
                                               loop->variables[i].last.list.grows);
        }
    }
    return results;
}

static while_loop begin_loop(graphdef_node *node) {
    size_t count = node->values.count;
    while_loop loop = {.node = node,
                       .condition = node->entry->bodies.items[0],
                       .body = node->entry->bodies.items[1],
                       .initial = graphdef_new_values(node->context, count),
                       .shapes = control_stated_shapes(node, count),
                       .variables = IR_NEW_ARRAY(node->context, variable, count),
                       .is_encoded = IR_NEW_ARRAY(node->context, bool, count + 1)};
    control_expect_signature(node, loop.condition, count, 1);
    control_expect_signature(node, loop.body, count, count);
    for (size_t i = 0; i < count; i++) {
        loop.initial.items[i] = control_ensure_shape(node->values.items[i], loop.shapes[i]);
    }
    loop.pattern = find_loop_pattern(node->graph, loop.condition, loop.body, loop.initial);
    loop.is_map = loop.pattern.count != NULL;
    for (size_t i = 0; i < count; i++) {
        loop.is_map &= loop.pattern.uses[i].kind != USE_CARRIED;
    }
    for (size_t i = 0; i < count; i++) {
        loop.variables[i].is_carried = loop.pattern.uses[i].kind == USE_CARRIED ||
                                       (loop.pattern.uses[i].kind == USE_COUNTER && !loop.is_map);
    }
    loop.has_token = loop.condition->result->is_guarded || loop.body->result->is_guarded;
    return loop;
}

graphdef_values import_while(graphdef_node *node) {
    while_loop loop = begin_loop(node);
    loop_request request = {.graph = node->graph,
                            .sequences = list_sequences(&loop),
                            .limit = loop.pattern.count,
                            .body = {trace_iteration, &loop},
                            .stacks_ragged = stacks_variants,
                            .is_unordered = attribute_int(node, "parallel_iterations", 10) > 1};
    if (loop.pattern.count == NULL) {
        request.condition = (traced_body){trace_condition, &loop};
    } else {
        // The count stands for the condition, but a mistake in that must still be reported.
        evaluate_condition(&loop, loop.initial);
    }
    graph_seeds seeds = node->graph->seeds;
    wf_list results;
    do {
        node->graph->seeds = seeds;
        results = attempt(&loop, request);
    } while (loop.must_retry);
    return take_results(&loop, results.items);
}
