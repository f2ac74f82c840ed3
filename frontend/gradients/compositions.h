// The rules of the public operations whose primitives would give another gradient than
// TensorFlow's, an unstable one or a slow one. Unless it says otherwise, each has one argument, of
// the result's type.
#ifndef FRONTEND_GRADIENTS_COMPOSITIONS_H
#define FRONTEND_GRADIENTS_COMPOSITIONS_H

#include "frontend/gradients/custom.h"

// These make a mean of 0 and a variance of 1 the fixed point of a layer.
#define SELU_SCALE 1.0507009873554804934193349852946
#define SELU_ALPHA 1.6732632423543772848170429916717

extern const custom_rule relu_rule, relu6_rule, elu_rule, selu_rule, softplus_rule;
extern const custom_rule softmax_rule, log_softmax_rule;

// The arguments are the logits, and labels of the same type. The result keeps the axis of classes.
extern const custom_rule cross_entropy_rule;

// These take two arguments of the result's type.
extern const custom_rule div_no_nan_rule, complex_power_rule;

// A maximum or a minimum over several axes, which the result keeps.
extern const custom_rule extreme_rule;

// A function of a complex argument. The parameter is the primitive that computes it on floats.
extern const custom_rule analytic_rule;

// The argument is the same value, in a form that has the wanted gradient: for example, computed
// from the tensors that the result was folded from.
extern const custom_rule unfolded_rule;

#endif
