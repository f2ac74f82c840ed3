// The rows of constants, casts and elementwise ops.
#include <weft/weft.h>

#include "frontend/graphdef/ops.h"
#include "ir/dtype.h"

static wf_tensor *import_const(graphdef_node *node) {
    return graphdef_constant(node->graph, attribute_tensor(node, "value"));
}

static graphdef_values import_identities(graphdef_node *node) {
    return node->values;
}

static graphdef_values import_stop_gradient(graphdef_node *node) {
    graphdef_value value = node->values.items[0];
    value = graphdef_carried_by(value, wf_stop_gradient(value.tensor));
    return graphdef_one_value(node->context, value);
}

static wf_tensor *import_cast(graphdef_node *node) {
    wf_dtype from = wf_tensor_dtype(node->in[0]);
    wf_dtype to = attribute_dtype(node, "DstT", WF_NO_DTYPE);
    // Truncating a mantissa differs from rounding it only where it loses bits.
    if (attribute_bool(node, "Truncate", false) && ir_dtype_part(from) == WF_FLOAT64 &&
        ir_dtype_part(to) == WF_FLOAT32) {
        ir_fail(node->context, WF_UNIMPLEMENTED, "Truncate is not supported from %s to %s",
                wf_dtype_name(from), wf_dtype_name(to));
    }
    return wf_cast(node->in[0], to);
}

static wf_tensor *import_bitcast(graphdef_node *node) {
    return wf_bitcast(node->in[0], attribute_dtype(node, "type", WF_NO_DTYPE));
}

static wf_tensor *import_add_n(graphdef_node *node) {
    return wf_add_n(node->operands);
}

static wf_tensor *import_leaky_relu(graphdef_node *node) {
    const float default_alpha = 0.2F;
    return wf_leaky_relu(node->in[0], attribute_float(node, "alpha", default_alpha));
}

static wf_tensor *import_bias_add(graphdef_node *node) {
    static const char *const formats[] = {"NHWC", "NCHW"};
    wf_bias_add_options options = {
        .channels_first = attribute_choice(node, "data_format", formats, IR_COUNT(formats)) == 1};
    return wf_bias_add(node->in[0], node->in[1], &options);
}

// Python's == and != ask for a scalar answer, in place of an error, if shapes don't broadcast.
// That changes the rank, so it can only be given where fixed sizes show it.
static bool are_incomparable(graphdef_node *node) {
    if (attribute_bool(node, "incompatible_shape_error", true)) {
        return false;
    }
    wf_shape x = wf_tensor_shape(node->in[0]);
    wf_shape y = wf_tensor_shape(node->in[1]);
    for (int back = 1; back <= x.rank && back <= y.rank; back++) {
        int64_t a = x.sizes[x.rank - back];
        int64_t b = y.sizes[y.rank - back];
        if (a != b && a != 1 && b != 1 && a != WF_UNKNOWN_SIZE && b != WF_UNKNOWN_SIZE) {
            return true;
        }
    }
    return false;
}

static wf_tensor *import_equal(graphdef_node *node) {
    return are_incomparable(node) ? wf_zeros(node->graph, WF_BOOL, WF_NO_SIZES)
                                  : wf_equal(node->in[0], node->in[1]);
}

static wf_tensor *import_not_equal(graphdef_node *node) {
    return are_incomparable(node) ? wf_ones(node->graph, WF_BOOL, WF_NO_SIZES)
                                  : wf_not_equal(node->in[0], node->in[1]);
}

const graphdef_op graphdef_elementwise_ops[] = {
    {"Const", "", .adapter = import_const, .result = "dtype"},
    {"PlaceholderWithDefault", "dtype", .adapter = import_shape_check},
    {"NoOp", "", .value_adapter = import_identities},
    {"IdentityN", "T*", .value_adapter = import_identities},
    {"Identity", "T", .value_adapter = import_identities},
    {"StopGradient", "T", .value_adapter = import_stop_gradient},
    {"ZerosLike", "T", .unary = wf_zeros_like},
    {"OnesLike", "T", .unary = wf_ones_like},
    {"Cast", "SrcT", .adapter = import_cast},
    {"Bitcast", "T", .adapter = import_bitcast},

    {"AddN", "T*", .adapter = import_add_n},
    {"Add", "T T", .binary = wf_add},
    {"AddV2", "T T", .binary = wf_add},
    {"Sub", "T T", .binary = wf_subtract},
    {"Mul", "T T", .binary = wf_multiply},
    {"Div", "T T", .binary = wf_realdiv},
    {"RealDiv", "T T", .binary = wf_realdiv},
    {"FloorDiv", "T T", .binary = wf_floordiv},
    {"TruncateDiv", "T T", .binary = wf_truncatediv},
    {"DivNoNan", "T T", .binary = wf_div_no_nan},
    {"FloorMod", "T T", .binary = wf_floormod},
    {"Mod", "T T", .binary = wf_truncatemod},
    {"TruncateMod", "T T", .binary = wf_truncatemod},
    {"Pow", "T T", .binary = wf_pow},
    {"Maximum", "T T", .binary = wf_maximum},
    {"Minimum", "T T", .binary = wf_minimum},
    {"SquaredDifference", "T T", .binary = wf_squared_difference},
    {"Atan2", "T T", .binary = wf_atan2},
    {"ClipByValue", "T T T", .ternary = wf_clip_by_value},

    {"Abs", "T", .unary = wf_abs},
    {"Neg", "T", .unary = wf_negative},
    {"Sign", "T", .unary = wf_sign},
    {"Reciprocal", "T", .unary = wf_reciprocal},
    {"Inv", "T", .unary = wf_inv},
    {"Square", "T", .unary = wf_square},
    {"Sqrt", "T", .unary = wf_sqrt},
    {"Rsqrt", "T", .unary = wf_rsqrt},
    {"Round", "T", .unary = wf_round},
    {"Rint", "T", .unary = wf_rint},
    {"Floor", "T", .unary = wf_floor},
    {"Ceil", "T", .unary = wf_ceil},
    {"Exp", "T", .unary = wf_exp},
    {"Expm1", "T", .unary = wf_expm1},
    {"Log", "T", .unary = wf_log},
    {"Log1p", "T", .unary = wf_log1p},
    {"Sin", "T", .unary = wf_sin},
    {"Cos", "T", .unary = wf_cos},
    {"Tan", "T", .unary = wf_tan},
    {"Asin", "T", .unary = wf_asin},
    {"Acos", "T", .unary = wf_acos},
    {"Atan", "T", .unary = wf_atan},
    {"Sinh", "T", .unary = wf_sinh},
    {"Cosh", "T", .unary = wf_cosh},
    {"Tanh", "T", .unary = wf_tanh},
    {"Asinh", "T", .unary = wf_asinh},
    {"Acosh", "T", .unary = wf_acosh},
    {"Atanh", "T", .unary = wf_atanh},
    {"Erf", "T", .unary = wf_erf},
    {"Erfc", "T", .unary = wf_erfc},

    {"Sigmoid", "T", .unary = wf_sigmoid},
    {"Relu", "T", .unary = wf_relu},
    {"Relu6", "T", .unary = wf_relu6},
    {"Elu", "T", .unary = wf_elu},
    {"Selu", "T", .unary = wf_selu},
    {"Softplus", "T", .unary = wf_softplus},
    {"LeakyRelu", "T", .adapter = import_leaky_relu},
    {"BiasAdd", "T T", .adapter = import_bias_add},
    {"TanhGrad", "T T", .binary = wf_tanh_grad},
    {"SigmoidGrad", "T T", .binary = wf_sigmoid_grad},
    {"ReluGrad", "T T", .binary = wf_relu_grad},

    {"IsNan", "T", .unary = wf_is_nan},
    {"IsInf", "T", .unary = wf_is_inf},
    {"IsFinite", "T", .unary = wf_is_finite},
    {"Equal", "T T", .adapter = import_equal},
    {"NotEqual", "T T", .adapter = import_not_equal},
    {"Less", "T T", .binary = wf_less},
    {"LessEqual", "T T", .binary = wf_less_equal},
    {"Greater", "T T", .binary = wf_greater},
    {"GreaterEqual", "T T", .binary = wf_greater_equal},
    {"LogicalAnd", "_ _", .binary = wf_logical_and},
    {"LogicalOr", "_ _", .binary = wf_logical_or},
    {"LogicalNot", "_", .unary = wf_logical_not},
    {"Select", "_ T T", .ternary = wf_select},
    {"SelectV2", "_ T T", .ternary = wf_where},

    {"BitwiseAnd", "T T", .binary = wf_bitwise_and},
    {"BitwiseOr", "T T", .binary = wf_bitwise_or},
    {"BitwiseXor", "T T", .binary = wf_bitwise_xor},
    {"LeftShift", "T T", .binary = wf_left_shift},
    {"RightShift", "T T", .binary = wf_right_shift},
    {"Invert", "T", .unary = wf_invert},

    {"Complex", "T T", .binary = wf_complex, .result = "Tout"},
    {"ComplexAbs", "T", .unary = wf_complex_abs, .result = "Tout"},
    {"Real", "T", .unary = wf_real, .result = "Tout"},
    {"Imag", "T", .unary = wf_imag, .result = "Tout"},
    {"Angle", "T", .unary = wf_angle, .result = "Tout"},
    {"Conj", "T", .unary = wf_conj},
    {0},
};
