// The shape rules. They keep every access in bounds for any graph, even one written by hand: what
// they disprove fails at once, what they prove vanishes, and the rest becomes a node's conditions.
#ifndef IR_RULES_H
#define IR_RULES_H

#include "ir/graph.h"

// Checks a draft whose `graph` is set, and fills in its dtype, shape and conditions.
void ir_apply_rule(ir_node *node);

#endif
