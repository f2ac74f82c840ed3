#include "frontend/graphdef/build.h"

#include "frontend/gradients/custom.h"
#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/bodies.h"

enum {
    // The scope around a body takes about as much memory as this many nodes.
    NODES_PER_TRACE = 64
};

const char *graphdef_result_name(ir_context *context, const char *node, size_t port) {
    return port == 0 ? node : ir_format(context, "%s:%zu", node, port);
}

graphdef_value graphdef_find_value(const graphdef_plan *plan, const char *name) {
    graphdef_reference at = graphdef_resolve(plan, name);
    if (at.cut != NULL) {
        return at.cut->value;
    }
    if (at.port >= at.entry->results.count) {
        graphdef_blame(plan->context, at.entry->proto);
        ir_fail(plan->context, WF_INVALID_ARGUMENT,
                "there is no tensor \"%s\": the number of results is %zu", name,
                at.entry->results.count);
    }
    return at.entry->results.items[at.port];
}

static void refuse_replaced_gradient(gradient_sweep *sweep, const custom_step *step) {
    (void)sweep;
    ir_fail(step->results[0]->graph->context, WF_UNIMPLEMENTED,
            "its gradient was replaced in Python, as by tf.custom_gradient, and a GraphDef does "
            "not hold the replacement");
}

// The op's own gradient would silently be the wrong one. TensorFlow refuses to take it too.
static void mark_replaced_gradient(graphdef_node *node, graphdef_values *results) {
    static const custom_rule rule = {"replaced_in_python", refuse_replaced_gradient, 1};
    if (attribute_find(node, "_gradient_op_type") == NULL) {
        return;
    }
    tensor_array arguments = {0};
    for (size_t i = 0; i < node->operands.count; i++) {
        if (node->in[i] != NULL) {
            IR_PUSH(node->context, &arguments, node->in[i]);
        }
    }
    for (size_t i = 0; i < results->count; i++) {
        graphdef_value *result = &results->items[i];
        if (result->kind == GRAPHDEF_TENSOR) {
            result->tensor = with_gradient(result->tensor, &rule, LIST_OF(arguments));
        }
    }
}

void graphdef_build_entry(wf_graph *graph, const graphdef_plan *plan, graphdef_entry *entry) {
    const Pb__Node *proto = entry->proto;
    graphdef_values operands = graphdef_new_values(plan->context, proto->n_input);
    operands.count = 0;
    for (size_t i = 0; i < proto->n_input; i++) {
        if (proto->input[i][0] != '^') {
            operands.items[operands.count++] = graphdef_find_value(plan, proto->input[i]);
        }
    }
    graph->ir->generation++;
    graphdef_node node = graphdef_node_begin(graph, proto, operands);
    node.plan = plan;
    node.entry = entry;
    entry->assertions = (graphdef_assertions){0};
    const graphdef_op *op = graphdef_find_op(proto->op);
    if (op == NULL) {
        ir_fail(plan->context, WF_UNIMPLEMENTED, "the op is not supported");
    }
    entry->results = graphdef_build(op, &node);
    mark_replaced_gradient(&node, &entry->results);
    graphdef_node_end(&node);
}

void graphdef_build_plan(wf_graph *graph, const graphdef_plan *plan) {
    if (plan->in_cycle != NULL) {
        graphdef_blame(plan->context, plan->in_cycle->proto);
        ir_fail(plan->context, WF_INVALID_ARGUMENT, "depends on itself through a cycle");
    }
    for (size_t i = 0; i < plan->order.count; i++) {
        graphdef_build_entry(graph, plan, plan->order.items[i]);
    }
}

graphdef_trace graphdef_trace_body(const graphdef_node *node, graphdef_plan *body,
                                   graphdef_values arguments, wf_tensor *is_skipped) {
    const ir_origin *origin = node->context->origin;
    graphdef_count_nodes(body->library, body->order.count + NODES_PER_TRACE);
    for (size_t i = 0; i < arguments.count; i++) {
        body->entries.items[i]->cuts->value = arguments.items[i];
    }
    body->is_skipped = is_skipped;
    graphdef_build_plan(node->graph, body);
    node->context->origin = origin;
    return (graphdef_trace){body->result->results,
                            graphdef_assertions_behind(body, body->result->proto->name)};
}
