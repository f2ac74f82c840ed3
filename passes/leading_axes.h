// Repeats a node's work along new axes before its own.
#ifndef PASSES_LEADING_AXES_H
#define PASSES_LEADING_AXES_H

#include "ir/graph.h"

// The draft's operands and its shape already have the `added` axes. Its other attributes don't.
const ir_node *add_with_leading_axes(ir_node draft, int added);

#endif
