// What symbols are known to equal, learned from bindings and from conditions.
#ifndef PASSES_SUBSTITUTION_H
#define PASSES_SUBSTITUTION_H

#include "ir/graph.h"

// No value uses a symbol that has a value, so applying it once is enough.
typedef struct substitution {
    ir_context *context; // of the values
    ir_map values;       // by the symbol's name, which is the same in every context
    IR_ARRAY(const char *) names;
    ir_map parts; // see ir_size_rewriter
} substitution;

// An ir_size_replacer whose argument is a substitution.
const ir_size *substitution_value(const ir_atom *symbol, void *argument);

ir_size_rewriter substitution_rewriter(substitution *known);
const ir_size *substitution_apply(substitution *known, const ir_size *size);
ir_condition substitution_apply_to_condition(substitution *known, const ir_condition *condition);

// The symbol must have no value yet, and `value` no symbol that has one.
void substitution_add(substitution *known, const char *name, const ir_size *value);

// Solves each of the top level's equalities that it can for a symbol, in terms of sizes that are
// known whenever that symbol is.
void substitution_add_equalities(substitution *known, const ir_graph *graph);

#endif
