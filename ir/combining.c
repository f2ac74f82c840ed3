#include "ir/combining.h"

#include "ir/build.h"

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

bool ir_is_blank(const ir_node *x, ir_combiner combiner) {
    uint64_t bits = 0;
    return ir_is_splat(x, &bits) && bits == ir_identity_bits(combiner, x->dtype);
}

const ir_node *ir_apply_totals(const ir_node *initial, const ir_node *totals,
                               ir_combiner combiner) {
    if (ir_is_blank(initial, combiner)) {
        return totals;
    }
    // Adding the 0.0 of no updates would turn -0.0 into it. Subtracting it doesn't.
    if (combiner == IR_COMBINE_SUM && ir_dtype_is(initial->dtype, IR_FLOAT)) {
        return ir_binary(IR_SUBTRACT, initial,
                         ir_binary(IR_SUBTRACT, ir_splat_like(totals, 0), totals));
    }
    return ir_binary(ir_combining_op(combiner, initial->dtype), initial, totals);
}
