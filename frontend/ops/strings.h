// Strings, as nodes.
#ifndef FRONTEND_OPS_STRINGS_H
#define FRONTEND_OPS_STRINGS_H

#include "frontend/builder.h"

// A copy of the bytes.
const ir_node *string_scalar(ir_graph *graph, const void *bytes, size_t length);

// uint8[n] and int64[m + 1] -> string[m]: the bytes from each offset up to the next.
const ir_node *strings_of_bytes(const ir_node *bytes, const ir_node *offsets);

typedef struct byte_span {
    const char *data; // may be NULL if there are none
    size_t length;
} byte_span;

// A copy of `count` strings, which must not be too many for the fixed shape. As in wf_constant(),
// the last is repeated to fill it.
const ir_node *string_constant(ir_graph *graph, const ir_shape *shape, const byte_span *strings,
                               size_t count);

// The elements of a constant, or NULL for any other node. A count of 1 stands for them all.
const byte_span *known_strings(const ir_node *node, size_t *count);

// Calls a routine that gives one element for each of `shape`. Each operand goes in as one row of
// all its elements, so it has that shape or is a parameter. Unless the routine takes a size, which
// is then the number of elements, the last operand must have that shape.
const ir_node *call_per_string(ir_routine routine, const ir_node *const *operands,
                               const ir_shape *shape);

// The number of bytes in each string, as int64.
const ir_node *count_bytes(const ir_node *strings);

// A routine's options, as an int64 vector.
const ir_node *options_operand(ir_graph *graph, const ir_size *const *options, size_t count);

// Equal, not equal or add, on dense strings that broadcast against each other.
wf_tensor *apply_to_strings(ir_op op, wf_tensor *x, wf_tensor *y);

// `result`, with the run failing wherever `ok` is false. The cause's "{}" take the position and the
// quoted string.
const ir_node *check_strings(const ir_node *ok, const ir_node *strings, const char *cause,
                             const ir_node *result);

#endif
