// How elementwise operations take ragged operands: these are broadcast to one layout, the operation
// is applied to their flat values, and the result is given that layout.
#ifndef FRONTEND_OPS_ELEMENTWISE_H
#define FRONTEND_OPS_ELEMENTWISE_H

#include "frontend/ops/ragged_axes.h"
#include "frontend/ops/sparse.h"

typedef wf_tensor *unary_builder(wf_tensor *);
typedef wf_tensor *binary_builder(wf_tensor *, wf_tensor *);
typedef wf_tensor *ternary_builder(wf_tensor *, wf_tensor *, wf_tensor *);

// BEGIN_OP for the public builder `self`, whose arguments are all operands. The lines after it see
// only dense tensors.
#define BEGIN_ELEMENTWISE(self, ...)                \
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, __VA_ARGS__); \
    RETURN_IF_RAGGED(self, __VA_ARGS__)

// The same for one that takes sparse operands too, and then returns the value of `sparse_result`.
#define BEGIN_ELEMENTWISE_OR_SPARSE(self, sparse_result, ...) \
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, __VA_ARGS__);              \
    if (any_is_sparse(OPERANDS(__VA_ARGS__))) {               \
        return sparse_result;                                 \
    }                                                         \
    RETURN_IF_RAGGED(self, __VA_ARGS__)

// The same for a function that takes 0 to 0, and so need see only a sparse operand's values.
#define BEGIN_KEEPING_ZERO(self, x) BEGIN_ELEMENTWISE_OR_SPARSE(self, map_flat_values(x, self), x)

#define RETURN_IF_RAGGED(self, ...)                                      \
    do {                                                                 \
        if (any_is_ragged(OPERANDS(__VA_ARGS__))) {                      \
            return _Generic(&(self),                                     \
                unary_builder *: map_one_ragged,                         \
                binary_builder *: map_two_ragged,                        \
                ternary_builder *: map_three_ragged)(self, __VA_ARGS__); \
        }                                                                \
    } while (0)

// Returns the layout that the operands, of which one is ragged, broadcast to. Replaces each with a
// dense tensor that broadcasts against the flat values of that layout. Scalars stay as they are.
ragged_layout broadcast_to_flat_values(wf_tensor **operands, size_t count);

wf_tensor *map_one_ragged(unary_builder *build, wf_tensor *x);
wf_tensor *map_two_ragged(binary_builder *build, wf_tensor *x, wf_tensor *y);
wf_tensor *map_three_ragged(ternary_builder *build, wf_tensor *x, wf_tensor *y, wf_tensor *z);

#endif
