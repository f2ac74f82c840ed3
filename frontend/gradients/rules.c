// The table of rules. The sweep itself passes a gradient through a node that changes nothing, and
// none reaches a node that is not float or complex.
#include "frontend/gradients/rules.h"

static gradient_rule *const rules[IR_OP_COUNT] = {
    [IR_RESHAPE] = reshape_gradient,
    [IR_TRANSPOSE] = transpose_gradient,
    [IR_SLICE] = slice_gradient,
    [IR_BROADCAST] = broadcast_gradient,
    [IR_WINDOWS] = windows_gradient,
    [IR_CONCAT] = concat_gradient,
    [IR_UNPACK_COMPLEX] = unpack_complex_gradient,
    [IR_PACK_COMPLEX] = pack_complex_gradient,

    [IR_REDUCE] = reduce_or_pooling_gradient,
    [IR_SCAN] = scan_gradient,
    [IR_DOT] = dot_or_convolution_gradient,

    [IR_GATHER] = gather_gradient,
    [IR_SCATTER] = scatter_gradient,
    [IR_SEGMENT] = segment_gradient,
    [IR_CALL] = call_gradient,

    [IR_END] = loop_gradient,
    [IR_RESULT] = result_gradient,

    [IR_CUSTOM_GRADIENT] = custom_gradient,
    [IR_CUSTOM_RESULT] = custom_result_gradient,
};

gradient_rule *gradient_rule_of(ir_op op) {
    return ir_ops[op].kind == IR_ELEMENTWISE ? elementwise_gradient : rules[op];
}
