// Marks compositions that have a gradient of their own, and calls their rules.
#include "frontend/gradients/custom.h"

#include <string.h>

#include "frontend/gradients/activity.h"
#include "frontend/gradients/rules.h"
#include "ir/build.h"

static const ir_node *marked_result(const ir_node *mark, size_t position, size_t count) {
    if (count == 1) {
        return mark;
    }
    const ir_node *operands[] = {mark->operands[position], mark};
    return ir_add_node(mark->graph,
                       &(ir_node){IR_CUSTOM_RESULT, 2, operands, .part = (int)position});
}

void mark_results(wf_graph *graph, const custom_call *call, const ir_node **results) {
    ir_context *context = graph->ir->context;
    const custom_rule *rule = call->rule;
    size_t count = rule->result_count + call->argument_count;
    const ir_node **operands = IR_NEW_ARRAY(context, const ir_node *, count);
    for (size_t i = 0; i < count; i++) {
        operands[i] = i < rule->result_count ? results[i] : call->arguments[i - rule->result_count];
    }
    ir_map_put(context, &graph->custom_rules, rule->name, strlen(rule->name), rule);
    const ir_node *mark = ir_add_node(
        graph->ir, &(ir_node){IR_CUSTOM_GRADIENT, count, operands, .text = rule->name,
                              .size_count = call->parameter_count, .sizes = call->parameters});
    for (size_t i = 0; i < rule->result_count; i++) {
        results[i] = marked_result(mark, i, rule->result_count);
    }
}

wf_tensor *with_gradient(wf_tensor *result, const custom_rule *rule, wf_list arguments) {
    if (!carries_gradient(result->node)) {
        return result;
    }
    const ir_node **nodes = IR_NEW_ARRAY(context_of(result), const ir_node *, arguments.count);
    for (size_t i = 0; i < arguments.count; i++) {
        nodes[i] = arguments.items[i]->node;
    }
    const ir_node *marked = result->node;
    mark_results(result->graph, &(custom_call){rule, nodes, arguments.count}, &marked);
    return tensor_laid_out(result->graph, marked, result->ragged, result->sparse);
}

const custom_rule *custom_rule_of(const wf_graph *graph, const ir_node *node) {
    const custom_rule *rule = ir_map_get(&graph->custom_rules, node->text, strlen(node->text));
    IR_ASSERT(graph->ir->context, rule != NULL);
    return rule;
}

// Looks for a way from the results back to a source that avoids the arguments.
static void check_arguments(gradient_sweep *sweep, const ir_node *mark, size_t result_count) {
    ir_context *context = mark->graph->context;
    ir_map seen = {0};
    IR_ARRAY(const ir_node *) work = {0};
    for (size_t i = 0; i < mark->operand_count; i++) {
        const ir_node *operand = mark->operands[i];
        if (i < result_count) {
            IR_PUSH(context, &work, operand);
        } else {
            ir_map_put(context, &seen, &operand->id, sizeof(operand->id), operand);
        }
    }
    while (work.count > 0) {
        const ir_node *node = work.items[--work.count];
        if (!is_active(sweep, node) || ir_map_get(&seen, &node->id, sizeof(node->id)) != NULL) {
            continue;
        }
        if (is_source(sweep, node)) {
            ir_fail(context, WF_INVALID_ARGUMENT,
                    "the results of a custom gradient depend on %s other than through its xs: "
                    "list that tensor there, or pass it through wf_stop_gradient()",
                    ir_type_text(context, node->dtype, &node->shape));
        }
        ir_map_put(context, &seen, &node->id, sizeof(node->id), node);
        for (size_t i = 0; i < node->operand_count; i++) {
            IR_PUSH(context, &work, node->operands[i]);
        }
    }
}

void custom_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    ir_context *context = node->graph->context;
    const custom_rule *rule = custom_rule_of(sweep_graph(sweep), node);
    size_t count = rule->result_count;
    if (rule->checks_arguments) {
        check_arguments(sweep, node, count);
    }
    const ir_node **results = IR_NEW_ARRAY(context, const ir_node *, count);
    const ir_node **gradients = IR_NEW_ARRAY(context, const ir_node *, count);
    for (size_t i = 0; i < count; i++) {
        results[i] = marked_result(node, i, count);
    }
    gradients[0] = gradient;
    node_gradients deferred = deferred_gradients(sweep, node);
    for (size_t i = 0; i < deferred.count; i++) {
        const ir_node **total = &gradients[deferred.items[i].node->part];
        const ir_node *term = deferred.items[i].gradient;
        *total = *total == NULL ? term : ir_binary(IR_ADD, *total, term);
    }
    rule->build(sweep, &(custom_step){rule, node->operands + count, node->operand_count - count,
                                      node->sizes, results, gradients});
}

void custom_result_gradient(gradient_sweep *sweep, const ir_node *node, const ir_node *gradient) {
    defer_gradient(sweep, node->operands[1], (node_gradient){node, gradient});
}
