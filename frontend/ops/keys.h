// Reals and bools as the 32-bit or 64-bit integers that the runtime's routines work on.
#ifndef FRONTEND_OPS_KEYS_H
#define FRONTEND_OPS_KEYS_H

#include "ir/graph.h"

// Unsigned keys that rise as x does, or as it falls, with every NaN after all numbers. No two bit
// patterns share a key, so values_of_keys() undoes this.
const ir_node *reversible_keys(const ir_node *x, bool descending);
const ir_node *values_of_keys(const ir_node *keys, wf_dtype dtype, bool descending);

// As reversible_keys(), but the two zeros share a key, and so do all NaNs.
const ir_node *tying_keys(const ir_node *x, bool descending);

// For a vector, which may be of strings, keys in no order that are equal just where its elements
// are.
const ir_node *equality_keys(const ir_node *x);

#endif
