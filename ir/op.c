#include "ir/op.h"

#include <math.h>
#include <string.h>

const ir_op_info ir_ops[IR_OP_COUNT] = {
#define X(enumerator, ...) [enumerator] = {__VA_ARGS__},
    IR_OPS(X)
#undef X
};

const ir_combiner_info ir_combiners[IR_COMBINER_COUNT] = {
#define X(enumerator, ...) [enumerator] = {__VA_ARGS__},
    IR_COMBINERS(X)
#undef X
};

const ir_routine_info ir_routines[IR_ROUTINE_COUNT] = {
#define X(enumerator, ...) [enumerator] = {__VA_ARGS__},
    IR_ROUTINES(X)
#undef X
};

uint64_t ir_identity_bits(ir_combiner combiner, wf_dtype dtype) {
    bool finds_position = combiner == IR_COMBINE_ARGMAX || combiner == IR_COMBINE_ARGMIN;
    if (finds_position && ir_dtype_is(dtype, IR_FLOAT)) {
        return ir_bits_from_double(dtype, NAN); // which even an infinity beats
    }
    switch (combiner) {
    case IR_COMBINE_PRODUCT:
    case IR_COMBINE_COMPLEX_PRODUCT:
        return ir_bits_from_integer(dtype, 1);
    case IR_COMBINE_MAXIMUM:
    case IR_COMBINE_ARGMAX:
        return ir_bits_lowest(dtype);
    case IR_COMBINE_MINIMUM:
    case IR_COMBINE_ARGMIN:
        return ir_bits_highest(dtype);
    default:
        return 0;
    }
}

int ir_routine_operand_count(ir_routine routine) {
    return (int)strcspn(ir_routines[routine].signature, ":");
}

bool ir_routine_searches(ir_routine routine) {
    return routine == IR_ROUTINE_LOOK_UP;
}

bool ir_routine_runs_in_tiles(ir_routine routine) {
    return routine == IR_ROUTINE_FFT || routine == IR_ROUTINE_IFFT || routine == IR_ROUTINE_RFFT ||
           routine == IR_ROUTINE_IRFFT;
}

bool ir_op_steers_gradients(ir_op op) {
    return op == IR_STOP_GRADIENT || op == IR_IDENTITY || op == IR_CUSTOM_GRADIENT ||
           op == IR_CUSTOM_RESULT;
}
