// The walk from the last active node to the first.
#include "frontend/gradients/sweep.h"

#include "frontend/gradients/activity.h"
#include "frontend/gradients/rules.h"
#include "frontend/variables.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/kernel_nodes.h"

struct gradient_sweep {
    const gradient_request *request;
    ir_context *context;
    activity found;
    // The last origin that a rule ran for, and that of what it built.
    const ir_origin *forward_origin;
    const ir_origin *backward_origin;
};

wf_graph *sweep_graph(const gradient_sweep *sweep) {
    return sweep->request->graph;
}

wf_tensor *sweep_tensor(const gradient_sweep *sweep, const ir_node *node) {
    return tensor_new(sweep_graph(sweep), node);
}

bool is_active(const gradient_sweep *sweep, const ir_node *node) {
    return active_node(&sweep->found, node) != NULL;
}

bool is_source(const gradient_sweep *sweep, const ir_node *node) {
    const swept_node *entry = active_node(&sweep->found, node);
    return entry != NULL && entry->is_source;
}

// NULL if the node is not active.
static gradient_sum *sum_of(gradient_sweep *sweep, const ir_node *node) {
    swept_node *entry = active_node(&sweep->found, node);
    if (entry != NULL && entry->sum == NULL) {
        entry->sum = ir_copy(sweep->context, &(gradient_sum){node}, sizeof(gradient_sum));
    }
    return entry != NULL ? entry->sum : NULL;
}

void add_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    gradient_sum *sum = sum_of(sweep, node);
    if (sum != NULL) {
        add_dense_term(sum, gradient);
    }
}

void add_scattered_gradient(gradient_sweep *sweep, const ir_node *node, scattered_term term) {
    gradient_sum *sum = sum_of(sweep, node);
    if (sum != NULL) {
        IR_PUSH(sweep->context, &sum->scattered, term);
    }
}

void add_sliced_gradient(gradient_sweep *sweep, const ir_node *slice, const ir_node *gradient) {
    gradient_sum *sum = sum_of(sweep, slice->operands[0]);
    if (sum != NULL) {
        IR_PUSH(sweep->context, &sum->sliced, (sliced_term){slice, gradient});
    }
}

void defer_gradient(gradient_sweep *sweep, const ir_node *step, node_gradient result) {
    swept_node *entry = active_node(&sweep->found, step);
    if (entry != NULL) {
        IR_PUSH(sweep->context, &entry->deferred, result);
    }
}

node_gradients deferred_gradients(const gradient_sweep *sweep, const ir_node *step) {
    const swept_node *entry = active_node(&sweep->found, step);
    return entry != NULL ? entry->deferred : (node_gradients){0};
}

void refuse_gradient(const ir_node *node, const char *reason) {
    ir_context *context = node->graph->context;
    char operation[sizeof(((wf_error *)0)->node)] = "";
    if (node->origin != NULL) {
        ir_origin_describe(node->origin, operation, sizeof(operation));
    }
    ir_fail(context, WF_UNIMPLEMENTED, "there is no gradient for %s%s%s",
            node->origin != NULL ? operation : ir_ops[node->op].name, reason != NULL ? ": " : "",
            reason != NULL ? reason : "");
}

const ir_node *conjugate(const ir_node *node) {
    if (!ir_dtype_is(node->dtype, IR_COMPLEX)) {
        return node;
    }
    return ir_binary(IR_MAKE_COMPLEX, ir_unary(IR_REAL_PART, node),
                     ir_unary(IR_NEGATE, ir_unary(IR_IMAGINARY_PART, node)));
}

// Hands the terms to an earlier node as they are, so that they stay apart.
static void pass_on(gradient_sweep *sweep, const gradient_sum *sum, const ir_node *earlier) {
    gradient_sum *target = sum_of(sweep, earlier);
    if (target == NULL) {
        return;
    }
    if (sum->dense != NULL) {
        add_dense_term(target, sum->dense);
    }
    for (size_t i = 0; i < sum->scattered.count; i++) {
        IR_PUSH(sweep->context, &target->scattered, sum->scattered.items[i]);
    }
    for (size_t i = 0; i < sum->sliced.count; i++) {
        IR_PUSH(sweep->context, &target->sliced, sum->sliced.items[i]);
    }
}

// So that dumps and errors say what a node is the gradient of.
static const ir_origin *origin_of_gradient(gradient_sweep *sweep, const ir_origin *forward) {
    if (forward != NULL && forward != sweep->forward_origin) {
        ir_origin backward = {ir_format(sweep->context, IR_GRADIENT_OF "%s", forward->op),
                              forward->name, forward->operands};
        sweep->forward_origin = forward;
        sweep->backward_origin = ir_copy(sweep->context, &backward, sizeof(backward));
    }
    return sweep->backward_origin;
}

static bool has_active_operand(const gradient_sweep *sweep, const ir_node *node) {
    bool has_one = node->op == IR_END;
    for (size_t i = 0; i < node->operand_count; i++) {
        has_one = has_one || is_active(sweep, node->operands[i]);
    }
    return has_one;
}

static void visit(gradient_sweep *sweep, const swept_node *entry) {
    const ir_node *node = entry->node;
    bool is_leaf = entry->is_source && sweep->request->sources_are_leaves;
    bool is_reached = entry->sum != NULL || entry->deferred.count > 0;
    if (entry->earlier_value != NULL && entry->sum != NULL) {
        pass_on(sweep, entry->sum, entry->earlier_value);
        return;
    }
    if (is_leaf || !is_reached || blocks_gradients(node->op) || !has_active_operand(sweep, node)) {
        return;
    }
    sweep->context->origin = origin_of_gradient(sweep, node->origin);
    if (entry->sum != NULL &&
        (node->op == IR_IDENTITY || node->op == IR_REQUIRE || node->op == IR_PACK ||
         carries_a_variable_in(sweep_graph(sweep), node))) {
        pass_on(sweep, entry->sum, node->operands[0]);
        return;
    }
    if (node->op == IR_ELEMENT || node->op == IR_CARRIED) {
        refuse_gradient(node, "inside its body, differentiate with respect to the body's argument, "
                              "and not to the tensor that the argument is taken from");
    }
    gradient_rule *rule = gradient_rule_of(node->op);
    if (rule == NULL) {
        refuse_gradient(node, NULL);
    }
    rule(sweep, node, entry->sum != NULL ? dense_sum(entry->sum) : NULL);
}

gradient_sum *sweep_gradients(const gradient_request *request) {
    ir_graph *graph = request->graph->ir;
    const ir_origin *origin = graph->context->origin;
    gradient_sweep sweep = {request, graph->context, find_activity(request), NULL, origin};
    for (size_t i = 0; i < request->output_count; i++) {
        add_gradient(&sweep, request->outputs[i].node, request->outputs[i].gradient);
    }
    for (size_t i = sweep.found.active.count; i-- > 0;) {
        const swept_node *entry = sweep.found.active.items[i];
        if (ir_scope_is_within(graph->scope, entry->node->scope)) {
            visit(&sweep, entry);
        }
    }
    graph->context->origin = origin;
    gradient_sum *sums = IR_NEW_ARRAY(graph->context, gradient_sum, request->source_count);
    for (size_t i = 0; i < request->source_count; i++) {
        const gradient_sum *sum = sum_of(&sweep, request->sources[i]);
        sums[i] = sum != NULL ? *sum : (gradient_sum){request->sources[i]};
    }
    return sums;
}
