// SGD and Adam. Their settings are combined as float64 scalars, and only then take the dtype of a
// variable, since 1 - 0.999 has four right digits in float32.
#include "frontend/training/targets.h"

static wf_tensor *setting(wf_tensor *tensor, const char *what) {
    expect_rank(tensor, 0, what);
    if (tensor->weak.kind != WEAK_NONE) {
        return with_dtype(tensor, WF_FLOAT64);
    }
    expect_dtype(tensor, IR_FLOAT);
    // A variable's value is taken now, before the step assigns anything.
    return tensor_new(tensor->graph, wf_to_double(tensor)->node);
}

static wf_tensor *setting_or(wf_graph *graph, wf_tensor *tensor, double fallback,
                             const char *what) {
    tensor = tensor != NULL ? tensor : wf_scalar(graph, fallback);
    tensor_check(graph, tensor);
    return setting(tensor, what);
}

static wf_tensor *scale(wf_tensor *factor, wf_tensor *x) {
    return wf_multiply(wf_cast(factor, x->node->dtype), x);
}

static wf_tensor *complement(wf_tensor *x) {
    return wf_subtract(number(x, 1), x);
}

static void descend(const target_part *part, wf_tensor *variable, wf_tensor *change) {
    assign_part(part, variable, wf_subtract(read_part(part, variable), change));
}

static wf_graph *graph_of_first(wf_list list) {
    return list.count > 0 && list.items != NULL ? wf_graph_of(list.items[0]) : NULL;
}

// SGD ---------------------------------------------------------------------------------------------

static void momentum_step(wf_tensor *variable, const gradient_sum *gradient, wf_tensor *rate,
                          const wf_sgd_options *sgd) {
    target_part part = part_to_update(variable->graph, gradient, sgd->lazy);
    wf_tensor *slot = slot_of(variable, sgd->name, "velocity", wf_zeros_like(variable));
    wf_tensor *velocity = wf_add(scale(sgd->momentum, read_part(&part, slot)), part.gradient);
    assign_part(&part, slot, velocity);
    wf_tensor *direction =
        sgd->nesterov ? wf_add(scale(sgd->momentum, velocity), part.gradient) : velocity;
    descend(&part, variable, scale(rate, direction));
}

static void sgd_step(target_list targets, wf_tensor *rate, wf_sgd_options sgd) {
    rate = setting(rate, "the rate");
    sgd.name = sgd.name != NULL ? sgd.name : "sgd";
    if (sgd.momentum != NULL) {
        sgd.momentum = setting_or(rate->graph, sgd.momentum, 0, "the momentum");
    } else if (sgd.nesterov) {
        FAIL_INVALID(rate, "nesterov needs a momentum");
    }
    for (size_t i = 0; i < targets.variables.count; i++) {
        wf_tensor *variable = targets.variables.items[i];
        const gradient_sum *gradient = &targets.gradients[i];
        if (sum_is_zero(gradient)) {
            continue;
        }
        if (sgd.momentum != NULL) {
            momentum_step(variable, gradient, rate, &sgd);
        } else {
            wf_tensor *factor = wf_cast(wf_negative(rate), variable->node->dtype);
            add_scaled_gradient(variable, factor, gradient);
        }
    }
}

void wf_sgd_minimize(wf_tensor *loss, wf_tensor *rate, const wf_sgd_options *options) {
    BEGIN_OP_RETURNING(, NULL, OPERANDS(loss, rate));
    wf_sgd_options sgd = options != NULL ? *options : (wf_sgd_options){0};
    sgd_step(targets_of_loss(sgd.variables, loss), rate, sgd);
}

void wf_sgd_apply(wf_list gradients, wf_tensor *rate, const wf_sgd_options *options) {
    BEGIN_OP_RETURNING(, graph_of_first(gradients), OPERANDS(rate));
    wf_sgd_options sgd = options != NULL ? *options : (wf_sgd_options){0};
    sgd_step(targets_of_gradients(call.graph, sgd.variables, gradients), rate, sgd);
}

// Adam --------------------------------------------------------------------------------------------

static wf_tensor *update_average(const target_part *part, wf_tensor *slot, wf_tensor *decay,
                                 wf_tensor *sample) {
    wf_tensor *kept = scale(decay, read_part(part, slot));
    return assign_part(part, slot, wf_add(kept, scale(complement(decay), sample)));
}

// Each variable counts its own steps, since it may join late or be in several optimisers' lists.
static void update_with_adam(wf_tensor *variable, const gradient_sum *gradient, wf_tensor *rate,
                             const wf_adam_options *adam) {
    wf_tensor *zero = wf_zeros(variable->graph, WF_INT64, WF_NO_SIZES);
    wf_tensor *counter = slot_of(variable, adam->name, "step", zero);
    wf_tensor *step = wf_to_double(wf_assign_add(counter, number(counter, 1)));
    // Correcting these scalars, and not m and v, leaves one division for each element.
    wf_tensor *root = wf_sqrt(complement(wf_pow(adam->beta2, step)));
    rate = wf_divide(wf_multiply(rate, root), complement(wf_pow(adam->beta1, step)));
    wf_tensor *epsilon = wf_multiply(adam->epsilon, root);

    target_part part = part_to_update(variable->graph, gradient, adam->lazy);
    wf_tensor *m = slot_of(variable, adam->name, "m", wf_zeros_like(variable));
    wf_tensor *v = slot_of(variable, adam->name, "v", wf_zeros_like(wf_real(variable)));
    wf_tensor *square = wf_real(wf_multiply(part.gradient, wf_conj(part.gradient)));
    wf_tensor *mean = update_average(&part, m, adam->beta1, part.gradient);
    wf_tensor *spread = wf_sqrt(update_average(&part, v, adam->beta2, square));
    spread = wf_add(spread, wf_cast(epsilon, spread->node->dtype));
    descend(&part, variable, wf_divide(scale(rate, mean), wf_cast(spread, mean->node->dtype)));
}

static void adam_step(target_list targets, wf_tensor *rate, wf_adam_options adam) {
    wf_graph *graph = rate->graph;
    rate = setting(rate, "the rate");
    adam.name = adam.name != NULL ? adam.name : "adam";
    adam.beta1 = setting_or(graph, adam.beta1, 0.9, "beta1");
    adam.beta2 = setting_or(graph, adam.beta2, 0.999, "beta2");
    adam.epsilon = setting_or(graph, adam.epsilon, 1e-8, "epsilon");
    for (size_t i = 0; i < targets.variables.count; i++) {
        if (!sum_is_zero(&targets.gradients[i])) {
            update_with_adam(targets.variables.items[i], &targets.gradients[i], rate, &adam);
        }
    }
}

void wf_adam_minimize(wf_tensor *loss, wf_tensor *rate, const wf_adam_options *options) {
    BEGIN_OP_RETURNING(, NULL, OPERANDS(loss, rate));
    wf_adam_options adam = options != NULL ? *options : (wf_adam_options){0};
    adam_step(targets_of_loss(adam.variables, loss), rate, adam);
}

void wf_adam_apply(wf_list gradients, wf_tensor *rate, const wf_adam_options *options) {
    BEGIN_OP_RETURNING(, graph_of_first(gradients), OPERANDS(rate));
    wf_adam_options adam = options != NULL ? *options : (wf_adam_options){0};
    adam_step(targets_of_gradients(call.graph, adam.variables, gradients), rate, adam);
}
