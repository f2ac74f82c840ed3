// Deciding conditions on sizes while compiling, where the algebra can.
#ifndef IR_CONDITION_H
#define IR_CONDITION_H

#include "ir/graph.h"

enum {
    IR_RELATION_COUNT = IR_RELATION_BROADCASTS + 1
};

// As the text form writes them.
extern const char *const ir_relation_names[IR_RELATION_COUNT];

bool ir_relation_is_proved(ir_relation relation, const ir_size *left, const ir_size *right);

// Whether the condition must be checked when running. If it can never hold, this fails with
// WF_INVALID_ARGUMENT, the condition's cause and its origin.
bool ir_condition_is_open(const ir_condition *condition);

#endif
