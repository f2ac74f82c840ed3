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

bool ir_condition_is_disproved(const ir_condition *condition);

// Whether the condition must be checked when running. If it can never hold, this fails with
// WF_INVALID_ARGUMENT, the condition's cause and its origin.
bool ir_condition_is_open(const ir_condition *condition);

// Whether each symbol of the size, or of the condition, is defined in the scope or around it.
bool ir_scope_sees_size(const ir_graph *graph, const ir_scope *scope, const ir_size *size);
bool ir_scope_sees_condition(const ir_graph *graph, const ir_scope *scope,
                             const ir_condition *condition);

#endif
