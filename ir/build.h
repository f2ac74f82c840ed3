// Typed helpers over ir_add_node(), shared by the op builders and the passes. A node goes into the
// graph of its first operand. Nothing here broadcasts, converts or wraps a negative axis.
#ifndef IR_BUILD_H
#define IR_BUILD_H

#include "ir/graph.h"

// Sources -----------------------------------------------------------------------------------------

// A name that another input has fails with WF_ALREADY_EXISTS.
const ir_node *ir_input(ir_graph *graph, const char *name, wf_dtype dtype, const ir_shape *shape);

// Up to IR_MAX_FOLDED_ELEMENTS are copied. More are borrowed, and must outlive the graph. Bools
// must be 0 or 1.
const ir_node *ir_constant(ir_graph *graph, wf_dtype dtype, const ir_shape *shape,
                           const void *data);

// A scalar with these bits (see ir/dtype.h). For a complex dtype, they are the real part's.
const ir_node *ir_scalar(ir_graph *graph, wf_dtype dtype, uint64_t bits);

// That scalar, broadcast to a shape.
const ir_node *ir_splat(ir_graph *graph, wf_dtype dtype, const ir_shape *shape, uint64_t bits);

// A splat with the dtype and the shape of `like`. The dtype must be able to hold the value.
const ir_node *ir_splat_like(const ir_node *like, double value);

// Bools of the same shape.
const ir_node *ir_is_not_negative(const ir_node *x);

// A tensor of a fixed shape whose elements, in row-major order, are sizes.
const ir_node *ir_sizes(ir_graph *graph, wf_dtype dtype, const ir_shape *shape,
                        const ir_size *const *elements);
const ir_node *ir_size_scalar(ir_graph *graph, wf_dtype dtype, const ir_size *value);

const ir_node *ir_unset(ir_graph *graph, wf_dtype dtype, const ir_shape *shape);
const ir_node *ir_iota(ir_graph *graph, wf_dtype dtype, const ir_size *length);

// Views -------------------------------------------------------------------------------------------

const ir_node *ir_reshape(const ir_node *x, const ir_shape *shape);
const ir_node *ir_insert_axis(const ir_node *x, int axis); // of size 1
const ir_node *ir_remove_axis(const ir_node *x, int axis); // of size 1

// Axis i of the result is axis permutation[i] of x.
const ir_node *ir_transpose(const ir_node *x, const uint8_t *permutation);

// Swaps the last two axes.
const ir_node *ir_transpose_matrices(const ir_node *x);

// Element i of the result is element starts + steps * i of x. NULL `steps` are all 1.
const ir_node *ir_slice(const ir_node *x, const ir_shape *shape, const ir_size *const *starts,
                        const ir_size *const *steps);

// `length` elements along one axis, from `start`. A NULL `step` is 1.
const ir_node *ir_slice_axis(const ir_node *x, int axis, const ir_size *start,
                             const ir_size *length, const ir_size *step);

// If the shape has more axes than x, x first gains leading axes of size 1.
const ir_node *ir_broadcast(const ir_node *x, const ir_shape *shape);

typedef struct ir_window {
    const ir_size *count;
    const ir_size *length;
    const ir_size *stride;
    const ir_size *dilation;
} ir_window;

const ir_node *ir_windows(const ir_node *x, int axis, ir_window window);

// x, given that the condition holds. The condition's origin is ignored.
const ir_node *ir_require(const ir_node *x, ir_condition condition);

// x, as a node that no earlier one equals.
const ir_node *ir_identity(const ir_node *x);

// Elementwise: all operands have the same sizes, pointer for pointer ------------------------------

// Also serves stop_gradient, pack, unpack_complex and pack_complex.
const ir_node *ir_unary(ir_op op, const ir_node *x);
const ir_node *ir_binary(ir_op op, const ir_node *x, const ir_node *y);
const ir_node *ir_select(const ir_node *condition, const ir_node *yes, const ir_node *no);
const ir_node *ir_cast(const ir_node *x, wf_dtype dtype);
const ir_node *ir_bitcast(const ir_node *x, wf_dtype dtype);
// Gives an integer `value` back. A string is only quoted, and the check then gives `ok`, with which
// to select a result of any dtype. `bound`, unless it is NULL, is for the cause's third "{}".
const ir_node *ir_check(const ir_node *ok, const ir_node *value, const char *cause,
                        const ir_size *bound);
const ir_node *ir_philox(const ir_node *counter_low, const ir_node *counter_high,
                         const ir_node *key, const ir_node *word);

// Structured --------------------------------------------------------------------------------------

const ir_node *ir_concat(const ir_node *const *pieces, size_t count, int axis);

// The axis stays, with size 1.
const ir_node *ir_reduce(const ir_node *x, ir_combiner combiner, int axis);

// One part of a reduction whose combiner has two.
const ir_node *ir_reduce_pair(const ir_node *first, const ir_node *second, ir_combiner combiner,
                              int axis, int part);

const ir_node *ir_scan(const ir_node *x, ir_combiner combiner, int axis, bool exclusive);

// Indices, starts and ends have the shapes that ir/graph.h asks for: broadcast them first.
const ir_node *ir_gather(const ir_node *values, const ir_node *indices, int axis);
const ir_node *ir_scatter(const ir_node *initial, const ir_node *indices, const ir_node *updates,
                          ir_combiner combiner, int axis);
const ir_node *ir_segment(const ir_node *values, const ir_node *starts, const ir_node *ends,
                          ir_combiner combiner, int axis);

// Operands and a size that the routine doesn't take are NULL.
const ir_node *ir_call(ir_graph *graph, ir_routine routine, const ir_node *first,
                       const ir_node *second, const ir_size *size);

// The same for a routine with any number of operands but none.
const ir_node *ir_call_with(ir_routine routine, const ir_node *const *operands,
                            const ir_size *size);

// The batch sizes and the inner size are the same in both, pointer for pointer.
const ir_node *ir_dot(const ir_node *x, const ir_node *y);

// Values that are known while building ------------------------------------------------------------

enum {
    // Enough for any list of axes, sizes or paddings, and few enough to fold in no time.
    IR_MAX_FOLDED_ELEMENTS = 256
};

// The number of elements, or -1 if it is not a constant.
int64_t ir_fixed_count(const ir_node *node);

// A guess at the number of elements, for cost models.
double ir_estimated_count(const ir_node *node);

// The ir_fixed_count() elements of a small integer or bool tensor, or NULL if they aren't known.
const ir_size *const *ir_known_elements(const ir_node *node);

// The value of an integer tensor with one element. If it isn't known, the result is a '$' symbol,
// the same one for the same node wherever its definition can be seen.
const ir_size *ir_as_size(const ir_node *node);

// Whether the node is a constant with one element, or a view of one, and if so its bits. Never for
// complex dtypes. `bits` may be NULL.
bool ir_is_splat(const ir_node *node, uint64_t *bits);

// Whether the node is a splat of exactly this value, so 0.0 is not -0.0.
bool ir_is_splat_of(const ir_node *node, double value);

#endif
