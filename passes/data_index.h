// Indices that come from data. While a stage is lowered each stands in sizes as a variable, so that
// it passes through views like any other index. The loop IR never sees those variables: they become
// the offsets of loads and stores.
#ifndef PASSES_DATA_INDEX_H
#define PASSES_DATA_INDEX_H

#include "ir/loop_builder.h"

typedef struct data_indices {
    loop_builder *builder;
    ir_map variables; // from a value and an extent
    ir_map values;    // from a variable's id
} data_indices;

// A variable for an int64 value that is known to lie within `extent` wherever it is used.
const ir_size *data_variable(data_indices *indices, const loop_value *value, const ir_size *extent);

// The same for any integer value. One that is out of range gives the last index.
const ir_size *clamped_data_variable(data_indices *indices, const loop_value *value,
                                     const ir_size *extent);

// Whether 0 <= value < extent.
const loop_value *is_in_range(loop_builder *builder, const loop_value *value,
                              const ir_size *extent);

// The size's value, as an int64.
const loop_value *data_size_value(data_indices *indices, const ir_size *size);

// A scalar load or store at this position.
loop_instruction data_access(data_indices *indices, loop_op op, const loop_buffer *buffer,
                             const ir_size *position);

// As loop_order_of(), for a position that may use data.
loop_order data_order(const data_indices *indices, const ir_size *position, const ir_size *count);

#endif
