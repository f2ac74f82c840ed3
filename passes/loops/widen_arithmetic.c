#include "passes/loops/widen_arithmetic.h"

#include "passes/math/division.h"

// The size that a signed value equals, through any casts that keep it, or NULL.
static const ir_size *size_of(const loop_value *value) {
    uint64_t highest = INT64_MAX;
    for (; value->is.op == LOOP_CAST; value = value->is.operands[0]) {
        if (!ir_dtype_is(value->is.dtype, IR_SIGNED)) {
            return NULL;
        }
        uint64_t own = ir_bits_highest(value->is.dtype);
        highest = own < highest ? own : highest;
    }
    const ir_size *size = value->is.op == LOOP_SIZE ? value->is.index : NULL;
    return size != NULL && size->range.low >= 0 && (uint64_t)size->range.high <= highest ? size
                                                                                         : NULL;
}

// Where operand `side` counts the lanes and the other is a scalar, as in one_hot or a sequence
// mask, only the scalar's distance from the first lane matters. That fits the narrowest integers.
static const loop_value *compare_with_ramp(loop_builder *builder, const loop_copy *copy,
                                           const loop_value *old, const ir_size *variable,
                                           int lanes, int side) {
    loop_instruction comparison = loop_copy_instruction(copy, old);
    const loop_value *scalar = comparison.operands[1 - side];
    const ir_size *index = size_of(old->is.operands[side]);
    const ir_size *stride = index == NULL ? NULL : ir_size_stride(index, variable);
    size_t bytes = (size_t)(builder->target->vector_bytes / lanes);
    // The scalar work costs as much as two registers of comparisons.
    if (stride == NULL || !ir_size_is(stride, 1) || scalar->is.lanes > 1 ||
        wf_dtype_size(scalar->is.dtype) <= 2 * bytes) {
        return NULL;
    }
    math m = math_of(builder, WF_INT64);
    term raised = larger(&m, loop_cast(builder, scalar, WF_INT64), integer(&m, -1));
    term distance = subtract(&m, raised, loop_size(builder, loop_copy_size(copy, index)));
    distance = smaller(&m, larger(&m, distance, integer(&m, -1)), integer(&m, lanes));
    wf_dtype narrow = ir_dtype_of(IR_SIGNED, bytes);
    comparison.operands[side] = loop_ramp(builder, narrow, lanes);
    comparison.operands[1 - side] = loop_cast(builder, distance, narrow);
    return loop_emit(builder, &comparison);
}

static const loop_value *widen_division(loop_builder *builder, const loop_copy *copy,
                                        const loop_value *old) {
    term x = copy->values[old->is.operands[0]->id];
    term y = copy->values[old->is.operands[1]->id];
    if (ir_dtype_is(old->is.dtype, IR_FLOAT) || (x->is.lanes == 1 && y->is.lanes == 1)) {
        return NULL;
    }
    math m = math_of(builder, old->is.dtype);
    return divide_lanes(&m, x, y);
}

const loop_value *widen_arithmetic(loop_builder *builder, const loop_copy *copy,
                                   const loop_value *old, const ir_size *variable, int lanes) {
    switch (old->is.op) {
    case LOOP_DIVIDE:
        return widen_division(builder, copy, old);
    case LOOP_EQUAL:
    case LOOP_NOT_EQUAL:
    case LOOP_LESS:
    case LOOP_LESS_EQUAL: {
        const loop_value *left = compare_with_ramp(builder, copy, old, variable, lanes, 0);
        return left != NULL ? left : compare_with_ramp(builder, copy, old, variable, lanes, 1);
    }
    default:
        return NULL;
    }
}
