#include "ir/combining.h"

ir_op ir_combining_op(ir_combiner combiner, wf_dtype dtype) {
    switch (combiner) {
    case IR_COMBINE_SUM:
        return IR_ADD;
    case IR_COMBINE_PRODUCT:
        return IR_MULTIPLY;
    case IR_COMBINE_MAXIMUM:
        return dtype == WF_BOOL ? IR_OR : IR_MAXIMUM;
    case IR_COMBINE_MINIMUM:
        return dtype == WF_BOOL ? IR_AND : IR_MINIMUM;
    default:
        return IR_OP_COUNT;
    }
}
