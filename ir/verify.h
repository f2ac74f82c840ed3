// Checks what ir_add_node() cannot see from one node: that a pass left the whole graph sound.
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/graph.h"

// Fails with WF_INTERNAL, naming the pass `after`, unless every node follows its operands in this
// graph, every symbol is an input's size or was defined before its use, and no output is inside a
// map.
void ir_verify(const ir_graph *graph, const char *after);

#endif
