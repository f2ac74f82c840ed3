// The public calls of gradients.h.
#include "frontend/gradients/activity.h"
#include "frontend/gradients/custom.h"
#include "frontend/ops/bodies.h"
#include "ir/build.h"

static void expect_items(wf_graph *graph, wf_list list, const char *what) {
    if (list.count > 0 && list.items == NULL) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT, "the items of %s are NULL", what);
    }
}

static void expect_differentiable(const wf_tensor *tensor, const char *list, size_t position) {
    if (!carries_gradient(tensor->node)) {
        FAIL_INVALID(tensor, "%s[%zu] is %s, but only float and complex tensors have gradients",
                     list, position, type_of(tensor));
    }
}

static wf_tensor *laid_out_like(const wf_tensor *model, const ir_node *values) {
    return tensor_laid_out(model->graph, values, model->ragged, model->sparse);
}

// The weights of a ragged or a sparse y are a scalar, or are those of its values.
static const ir_node *weights_of(wf_tensor *y, wf_tensor *weights) {
    if (weights == NULL) {
        return ir_splat_like(y->node, 1);
    }
    tensor_check_accepting(y->graph, weights, 1U << wf_tensor_kind(y));
    const ir_node *node = with_dtype(weights, y->node->dtype)->node;
    return require_broadcast(node, &y->node->shape, "the weights %T do not fit %T", node, y->node);
}

static const ir_node *source_of(wf_graph *graph, wf_list xs, size_t position) {
    const wf_tensor *x = xs.items[position];
    tensor_check_accepting(graph, x, ACCEPT_ANY);
    expect_differentiable(x, "xs", position);
    if (x->weak.kind != WEAK_NONE) {
        FAIL_INVALID(x,
                     "xs[%zu] is a weak scalar, of which each operation makes its own copy: "
                     "compute ys from wf_watch() of it",
                     position);
    }
    return x->variable != NULL ? x->variable->node : x->node;
}

gradient_sum *gradient_sums(wf_graph *graph, wf_list ys, wf_list xs, wf_list grad_ys) {
    ir_context *context = graph->ir->context;
    expect_items(graph, ys, "ys");
    expect_items(graph, xs, "xs");
    expect_items(graph, grad_ys, "grad_ys");
    if (grad_ys.count != 0 && grad_ys.count != ys.count) {
        ir_fail(context, WF_INVALID_ARGUMENT, "there are %zu grad_ys for %zu ys", grad_ys.count,
                ys.count);
    }
    node_gradient *outputs = IR_NEW_ARRAY(context, node_gradient, ys.count);
    for (size_t i = 0; i < ys.count; i++) {
        wf_tensor *y = ys.items[i];
        tensor_check_accepting(graph, y, ACCEPT_ANY);
        expect_differentiable(y, "ys", i);
        outputs[i] =
            (node_gradient){y->node, weights_of(y, grad_ys.count > 0 ? grad_ys.items[i] : NULL)};
    }
    const ir_node **sources = IR_NEW_ARRAY(context, const ir_node *, xs.count);
    for (size_t i = 0; i < xs.count; i++) {
        sources[i] = source_of(graph, xs, i);
    }
    return sweep_gradients(&(gradient_request){graph, ys.count, outputs, xs.count, sources});
}

wf_list wf_gradients(wf_list ys, wf_list xs, const wf_gradients_options *options) {
    wf_graph *graph = xs.count > 0 && xs.items != NULL ? wf_graph_of(xs.items[0]) : NULL;
    BEGIN_ANY_OP(ACCEPT_ANY, call_failure_list(&call), graph, ys.items != NULL ? ys : NO_OPERANDS);
    gradient_sum *sums =
        gradient_sums(call.graph, ys, xs, options != NULL ? options->grad_ys : NO_OPERANDS);
    tensor_array gradients = {0};
    for (size_t i = 0; i < xs.count; i++) {
        IR_PUSH(call.graph->ir->context, &gradients,
                laid_out_like(xs.items[i], dense_sum(&sums[i])));
    }
    return LIST_OF(gradients);
}

wf_tensor *wf_gradient(wf_tensor *y, wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, y, x);
    return wf_item(wf_gradients(OPERANDS(y), OPERANDS(x), NULL), 0);
}

wf_tensor *wf_watch(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    return laid_out_like(x, ir_identity(x->node));
}

// Custom gradients --------------------------------------------------------------------------------

typedef struct user_rule {
    custom_rule rule;
    wf_gradient_fn *function;
    void *context;
} user_rule;

// `models` gives the zeros for any node that is NULL.
static wf_list tensors_of(wf_graph *graph, const ir_node *const *nodes,
                          const ir_node *const *models, size_t count) {
    tensor_array tensors = {0};
    for (size_t i = 0; i < count; i++) {
        const ir_node *node = nodes[i] != NULL ? nodes[i] : ir_splat_like(models[i], 0);
        IR_PUSH(graph->ir->context, &tensors, tensor_new(graph, node));
    }
    return LIST_OF(tensors);
}

static void add_returned(gradient_sweep *sweep, const ir_node *x, wf_tensor *gradient,
                         size_t position) {
    tensor_check(sweep_graph(sweep), gradient);
    if (gradient->weak.kind == WEAK_NONE && gradient->node->dtype != x->dtype) {
        FAIL_INVALID(gradient, "the custom gradient for xs[%zu] is %s, but must be %s", position,
                     type_of(gradient), wf_dtype_name(x->dtype));
    }
    const ir_node *node = with_dtype(gradient, x->dtype)->node;
    node = gradient->weak.kind == WEAK_NONE ? node : ir_broadcast(node, &x->shape);
    add_gradient(sweep, x,
                 require_shape(node, &x->shape,
                               "the custom gradient for xs[%d] is %T, but must be %T",
                               (int)position, node, x));
}

static void call_user_rule(gradient_sweep *sweep, const custom_step *step) {
    const user_rule *user = (const user_rule *)step->rule;
    wf_graph *graph = sweep_graph(sweep);
    size_t count = user->rule.result_count;
    wf_gradient_arguments arguments = {
        tensors_of(graph, step->arguments, step->arguments, step->argument_count),
        tensors_of(graph, step->results, step->results, count),
        tensors_of(graph, step->gradients, step->results, count), user->context};
    suspended_call call = suspend_call(graph);
    wf_list gradients = user->function(&arguments);
    resume_call(call, NO_OPERANDS, "the custom gradient");
    expect_items(graph, gradients, "the custom gradient's results");
    if (gradients.count != step->argument_count) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT,
                "the custom gradient returned %zu gradients for %zu xs", gradients.count,
                step->argument_count);
    }
    for (size_t i = 0; i < gradients.count; i++) {
        if (gradients.items[i] != NULL && carries_gradient(step->arguments[i])) {
            add_returned(sweep, step->arguments[i], gradients.items[i], i);
        }
    }
}

static const ir_node **nodes_of(wf_graph *graph, wf_list tensors) {
    const ir_node **nodes = IR_NEW_ARRAY(graph->ir->context, const ir_node *, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        tensor_check(graph, tensors.items[i]);
        nodes[i] = tensors.items[i]->node;
    }
    return nodes;
}

wf_list wf_custom_gradient(wf_list ys, wf_list xs, wf_gradient_fn *gradient, void *context) {
    BEGIN_OP_RETURNING(call_failure_list(&call), graph_of_either(ys, xs), ys);
    wf_graph *graph = call.graph;
    expect_items(graph, xs, "xs");
    if (ys.count == 0) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT, "there are no ys");
    }
    if (gradient == NULL) {
        FAIL_INVALID(ys.items[0], "the function that builds the gradient is NULL");
    }
    for (size_t i = 0; i < ys.count; i++) {
        expect_differentiable(ys.items[i], "ys", i);
    }
    user_rule *user = IR_NEW(graph->ir->context, user_rule);
    const char *name = ir_format(graph->ir->context, "custom_%zu", graph->custom_rules.count);
    *user =
        (user_rule){{name, call_user_rule, ys.count, .checks_arguments = true}, gradient, context};
    const ir_node **results = nodes_of(graph, ys);
    mark_results(graph, &(custom_call){&user->rule, nodes_of(graph, xs), xs.count}, results);
    return tensors_of(graph, results, results, ys.count);
}
