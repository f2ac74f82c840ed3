// What a combiner does to two values.
#ifndef IR_COMBINING_H
#define IR_COMBINING_H

#include "ir/op.h"

// The elementwise op that folds an element into a result, or IR_OP_COUNT if no one op does.
ir_op ir_combining_op(ir_combiner combiner, wf_dtype dtype);

#endif
