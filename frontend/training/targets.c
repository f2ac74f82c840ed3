// Pairs variables with gradients, and reads and writes the parts of them that a step changes.
#include "frontend/training/targets.h"

#include <string.h>

#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/sweep.h"
#include "frontend/ops/indices.h"

static wf_list checked_variables(wf_graph *graph, wf_list variables) {
    ir_context *context = graph->ir->context;
    variables = variables.count > 0 ? variables : wf_trainable_variables(graph);
    if (variables.count == 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the graph has no trainable variables");
    }
    if (variables.items == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the items of the variables are NULL");
    }
    ir_map seen = {0};
    for (size_t i = 0; i < variables.count; i++) {
        wf_tensor *variable = variables.items[i];
        tensor_check(graph, variable);
        const char *name = wf_variable_name(variable);
        if (name == NULL) {
            FAIL_INVALID(variable, "variables[%zu] is not a variable", i);
        }
        if (!ir_dtype_is(variable->node->dtype, IR_FLOAT | IR_COMPLEX)) {
            FAIL_INVALID(variable, "\"%s\" is %s, and so has no gradient", name, type_of(variable));
        }
        if (ir_map_get(&seen, name, strlen(name)) != NULL) {
            FAIL_INVALID(variable, "\"%s\" is among the variables twice", name);
        }
        ir_map_put(context, &seen, name, strlen(name), variable);
    }
    return variables;
}

target_list targets_of_loss(wf_list variables, wf_tensor *loss) {
    expect_dtype(loss, IR_FLOAT);
    variables = checked_variables(loss->graph, variables);
    const gradient_sum *sums = gradient_sums(loss->graph, OPERANDS(loss), variables, NO_OPERANDS);
    for (size_t i = 0; i < variables.count; i++) {
        if (!sum_is_zero(&sums[i])) {
            return (target_list){variables, sums};
        }
    }
    FAIL_INVALID(loss, "the loss has no gradient for any of the variables");
}

// The vector that spread_along() made the indices from, or else the indices.
static const ir_node *unspread(const ir_node *indices, int axis) {
    const ir_node *source = indices->op == IR_BROADCAST ? indices->operands[0] : indices;
    ir_shape vector = {1, {indices->shape.sizes[axis]}};
    bool is_vector = source->shape.sizes[axis] == vector.sizes[0] &&
                     ir_shape_count(source->graph->context, &source->shape) == vector.sizes[0];
    return is_vector ? ir_reshape(source, &vector) : indices;
}

// A gather's gradient, as wf_gradients() returned it, becomes a scattered term again.
static gradient_sum as_sum(const ir_node *gradient) {
    gradient_sum sum = {gradient};
    if (gradient->op == IR_SCATTER && gradient->combiner == IR_COMBINE_SUM &&
        ir_is_splat_of(gradient->operands[0], 0)) {
        int axis = gradient->axis;
        scattered_term term = {unspread(gradient->operands[1], axis), gradient->operands[2], axis};
        IR_PUSH(gradient->graph->context, &sum.scattered, term);
    } else {
        sum.dense = gradient;
    }
    return sum;
}

target_list targets_of_gradients(wf_graph *graph, wf_list variables, wf_list gradients) {
    ir_context *context = graph->ir->context;
    variables = checked_variables(graph, variables);
    if (gradients.count != variables.count) {
        ir_fail(context, WF_INVALID_ARGUMENT, "there are %zu gradients for %zu variables",
                gradients.count, variables.count);
    }
    if (gradients.items == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the items of the gradients are NULL");
    }
    gradient_sum *sums = IR_NEW_ARRAY(context, gradient_sum, variables.count);
    for (size_t i = 0; i < variables.count; i++) {
        const ir_node *value = variables.items[i]->node;
        tensor_check(graph, gradients.items[i]);
        const ir_node *gradient = with_dtype(gradients.items[i], value->dtype)->node;
        sums[i] = as_sum(require_shape(gradient, &value->shape,
                                       "the gradient of \"%s\" is %T, but must be %T",
                                       wf_variable_name(variables.items[i]), gradient, value));
    }
    return (target_list){variables, sums};
}

target_part part_to_update(wf_graph *graph, const gradient_sum *gradient, bool lazy) {
    scattered_term rows;
    if (!lazy || !sum_as_rows(gradient, &rows) || rows.axis != 0) {
        return (target_part){tensor_new(graph, dense_sum(gradient)), NULL};
    }
    wf_values_and_indices distinct = wf_unique(tensor_new(graph, rows.indices), NULL);
    // With a row for every update, the sums are known not to be few enough to gain from blocks.
    const ir_node *zeros = ir_splat_like(rows.updates, 0);
    const ir_node *sums = scatter_rows(zeros, distinct.indices->node, rows.updates, IR_COMBINE_SUM);
    ir_context *context = graph->ir->context;
    sums = ir_slice_axis(sums, 0, ir_size_constant(context, 0),
                         distinct.values->node->shape.sizes[0], NULL);
    return (target_part){tensor_new(graph, sums), distinct.values->node};
}

wf_tensor *read_part(const target_part *part, wf_tensor *variable) {
    wf_tensor *whole = wf_read(variable);
    return part->rows == NULL ? whole
                              : tensor_new(whole->graph, take_along(whole->node, part->rows, 0));
}

wf_tensor *assign_part(const target_part *part, wf_tensor *variable, wf_tensor *value) {
    if (part->rows == NULL) {
        return wf_assign(variable, value);
    }
    const ir_node *whole = wf_read(variable)->node;
    wf_assign(variable, tensor_new(variable->graph,
                                   scatter_rows(whole, part->rows, value->node, IR_COMBINE_LAST)));
    return value;
}

// A scatter in place stores its updates first, but not their views. So the product comes before any
// broadcast: the rows of one bag of embeddings all have the same gradient.
static const ir_node *scaled_by(wf_tensor *factor, const ir_node *term) {
    IR_ARRAY(const ir_node *) views = {0};
    for (; term->op == IR_RESHAPE || term->op == IR_BROADCAST; term = term->operands[0]) {
        IR_PUSH(context_of(factor), &views, term);
    }
    term = times(term, ir_broadcast(factor->node, &term->shape));
    for (size_t i = views.count; i-- > 0;) {
        const ir_node *view = views.items[i];
        term = (view->op == IR_RESHAPE ? ir_reshape : ir_broadcast)(term, &view->shape);
    }
    return term;
}

void add_scaled_gradient(wf_tensor *variable, wf_tensor *factor, const gradient_sum *gradient) {
    ir_context *context = context_of(variable);
    const ir_node *value = wf_read(variable)->node;
    gradient_sum total = {value, value};
    if (gradient->dense != NULL) {
        add_dense_term(&total, scaled_by(factor, gradient->dense));
    }
    for (size_t i = 0; i < gradient->scattered.count; i++) {
        scattered_term term = gradient->scattered.items[i];
        term.updates = scaled_by(factor, term.updates);
        IR_PUSH(context, &total.scattered, term);
    }
    for (size_t i = 0; i < gradient->sliced.count; i++) {
        sliced_term term = gradient->sliced.items[i];
        term.values = scaled_by(factor, term.values);
        IR_PUSH(context, &total.sliced, term);
    }
    wf_assign(variable, tensor_new(variable->graph, dense_sum(&total)));
}

wf_tensor *slot_of(wf_tensor *owner, const char *optimizer, const char *role, wf_tensor *zeros) {
    const char *name =
        ir_format(context_of(owner), "%s/%s/%s", wf_variable_name(owner), optimizer, role);
    wf_tensor *slot = wf_find_variable(owner->graph, name);
    if (slot == NULL) {
        return wf_variable(name, zeros, &(wf_variable_options){.untrainable = true});
    }
    if (slot->node->dtype != zeros->node->dtype ||
        !ir_shape_equal(&slot->node->shape, &zeros->node->shape)) {
        FAIL_INVALID(owner, "the slot \"%s\" is %s, but must be %s", name, type_of(slot),
                     type_of(zeros));
    }
    return slot;
}
