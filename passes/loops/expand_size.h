// Computes a size with loop IR, where it depends on values that sizes cannot hold: the lanes of a
// vector, or an index that was loaded.
#ifndef PASSES_LOOPS_EXPAND_SIZE_H
#define PASSES_LOOPS_EXPAND_SIZE_H

#include "ir/loop_builder.h"

// Returns the int64 value of a size, or NULL to have it built from its parts. It must give a value
// for constants, symbols and variables.
typedef const loop_value *size_expander(const ir_size *size, void *argument);

const loop_value *expand_size(loop_builder *builder, const ir_size *size, size_expander *direct,
                              void *argument);

#endif
