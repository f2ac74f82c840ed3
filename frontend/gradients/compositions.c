// Where it can, a rule reads the result and not the argument: the next layer keeps the result
// anyway, so the argument need never be stored.
#include "frontend/gradients/compositions.h"

#include "frontend/gradients/arithmetic.h"
#include "frontend/gradients/rules.h"

// Activations -------------------------------------------------------------------------------------

static void of_relu(gradient_sweep *sweep, const custom_step *step) {
    add_gradient(sweep, step->arguments[0],
                 only_where(is_positive(step->results[0]), step->gradients[0]));
}

static void of_relu6(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *y = step->results[0];
    const ir_node *is_between =
        ir_binary(IR_AND, is_positive(y), ir_binary(IR_LESS, y, ir_splat_like(y, 6)));
    add_gradient(sweep, step->arguments[0], only_where(is_between, step->gradients[0]));
}

// For scale * x on the right, and limit * expm1(x) on the left.
static void add_exponential_unit(gradient_sweep *sweep, const custom_step *step, double scale,
                                 double limit) {
    const ir_node *y = step->results[0];
    const ir_node *slope = ir_select(is_negative(y), offset(y, limit), ir_splat_like(y, scale));
    add_gradient(sweep, step->arguments[0], times(step->gradients[0], slope));
}

static void of_elu(gradient_sweep *sweep, const custom_step *step) {
    add_exponential_unit(sweep, step, 1, 1);
}

static void of_selu(gradient_sweep *sweep, const custom_step *step) {
    add_exponential_unit(sweep, step, SELU_SCALE, SELU_SCALE * SELU_ALPHA);
}

static void of_softplus(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *x = step->arguments[0];
    add_gradient(sweep, x, times(step->gradients[0], ir_unary(IR_SIGMOID, x)));
}

const custom_rule relu_rule = {"relu", of_relu, 1};
const custom_rule relu6_rule = {"relu6", of_relu6, 1};
const custom_rule elu_rule = {"elu", of_elu, 1};
const custom_rule selu_rule = {"selu", of_selu, 1};
const custom_rule softplus_rule = {"softplus", of_softplus, 1};

// Distributions -----------------------------------------------------------------------------------

static const ir_node *total_of_each_row(const ir_node *x) {
    return ir_broadcast(ir_reduce(x, IR_COMBINE_SUM, x->shape.rank - 1), &x->shape);
}

static void of_softmax(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *y = step->results[0];
    const ir_node *dy = step->gradients[0];
    add_gradient(sweep, step->arguments[0], times(minus(dy, total_of_each_row(times(dy, y))), y));
}

// The softmax shares its exponentials with the result, which exp() of the result would not.
static void of_log_softmax(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *logits = step->arguments[0];
    const ir_node *dy = step->gradients[0];
    const ir_node *softmax = wf_softmax(sweep_tensor(sweep, logits))->node;
    add_gradient(sweep, logits, minus(dy, times(total_of_each_row(dy), softmax)));
}

static void of_cross_entropy(gradient_sweep *sweep, const custom_step *step) {
    wf_tensor *logits = sweep_tensor(sweep, step->arguments[0]);
    const ir_node *labels = step->arguments[1];
    const ir_node *dy = ir_broadcast(step->gradients[0], &labels->shape);
    if (is_active(sweep, logits->node)) {
        add_gradient(sweep, logits->node, times(dy, minus(wf_softmax(logits)->node, labels)));
    }
    if (is_active(sweep, labels)) {
        add_gradient(sweep, labels, negated(times(dy, wf_log_softmax(logits)->node)));
    }
}

const custom_rule softmax_rule = {"softmax", of_softmax, 1};
const custom_rule log_softmax_rule = {"log_softmax", of_log_softmax, 1};
const custom_rule cross_entropy_rule = {"cross_entropy", of_cross_entropy, 1};

// Arithmetic --------------------------------------------------------------------------------------

static const ir_node *over_unless_zero(const gradient_sweep *sweep, const ir_node *x,
                                       const ir_node *y) {
    return wf_div_no_nan(sweep_tensor(sweep, x), sweep_tensor(sweep, y))->node;
}

static void of_div_no_nan(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *y = step->arguments[1];
    const ir_node *dz = step->gradients[0];
    add_gradient(sweep, step->arguments[0], over_unless_zero(sweep, dz, conjugate(y)));
    add_gradient(sweep, y,
                 negated(times(dz, conjugate(over_unless_zero(sweep, step->results[0], y)))));
}

static void of_complex_power(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *x = step->arguments[0];
    const ir_node *y = step->arguments[1];
    const ir_node *dz = step->gradients[0];
    if (is_active(sweep, x)) {
        const ir_node *power =
            wf_pow(sweep_tensor(sweep, x), sweep_tensor(sweep, offset(y, -1)))->node;
        add_gradient(sweep, x, times(dz, conjugate(times(y, power))));
    }
    if (is_active(sweep, y)) {
        const ir_node *logarithm = wf_log(sweep_tensor(sweep, without_zeros(x)))->node;
        add_gradient(sweep, y, times(dz, conjugate(times(step->results[0], logarithm))));
    }
}

static void of_extreme(gradient_sweep *sweep, const custom_step *step) {
    const ir_node *x = step->arguments[0];
    add_gradient(sweep, x, shared_among_ties(x, step->results[0], step->gradients[0]));
}

static void of_analytic(gradient_sweep *sweep, const custom_step *step) {
    function_value at = {sweep_graph(sweep), (ir_op)ir_size_constant_part(step->parameters[0]),
                         step->arguments[0], step->results[0]};
    add_gradient(sweep, at.x, conjugate(times_derivative(conjugate(step->gradients[0]), at)));
}

static void of_unfolded(gradient_sweep *sweep, const custom_step *step) {
    add_gradient(sweep, step->arguments[0], step->gradients[0]);
}

const custom_rule div_no_nan_rule = {"div_no_nan", of_div_no_nan, 1};
const custom_rule complex_power_rule = {"complex_power", of_complex_power, 1};
const custom_rule extreme_rule = {"extreme", of_extreme, 1};
const custom_rule analytic_rule = {"analytic", of_analytic, 1};
const custom_rule unfolded_rule = {"unfolded", of_unfolded, 1};
