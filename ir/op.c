#include "ir/op.h"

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
