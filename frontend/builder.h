// What the op builders and the importer share.
//
// A builder fails as the rest of the compiler does, by jumping to the context's handler. A public
// call that finds no handler is the outermost one: it installs a handler and an origin, and turns a
// jump into a failed result. Public calls inside it keep both, so compositions check no errors.
// To build under an origin of its own, the importer calls builders inside ir_try(), with
// context->origin set. The other functions here may only be called under a handler.
#ifndef FRONTEND_BUILDER_H
#define FRONTEND_BUILDER_H

#include <weft/weft.h>

#include "frontend/graph.h"
#include "ir/axes.h"

// Calls -----------------------------------------------------------------------------------------

#ifndef __clang__
// After the jump a builder reads none of its variables but `call`, which lives in memory.
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

typedef struct op_call {
    wf_graph *graph;
    bool outermost;
    jmp_buf handler;
} op_call;

// The kinds of operands that a builder takes besides dense ones.
enum {
    ONLY_DENSE = 0,
    ACCEPT_RAGGED = 1 << WF_RAGGED,
    ACCEPT_SPARSE = 1 << WF_SPARSE,
    ACCEPT_ANY = ACCEPT_RAGGED | ACCEPT_SPARSE,
};

// The first line of a public builder whose tensor operands are the arguments. They must be dense.
#define BEGIN_OP(...) BEGIN_OP_ACCEPTING(ONLY_DENSE, __VA_ARGS__)

// The same for a builder that takes other kinds too. It calls expect_kind() for any operand that
// must still be dense.
#define BEGIN_OP_ACCEPTING(kinds, ...) \
    BEGIN_ANY_OP(kinds, call_failure(&call), NULL, OPERANDS(__VA_ARGS__))

// The same for a builder that has no tensor operands.
#define BEGIN_OP_IN(graph) BEGIN_OP_RETURNING(call_failure(&call), graph, NO_OPERANDS)

// The same for any builder of dense operands: its result after a failure, its graph or NULL to take
// that of the operands, and the list of its operands. The op's name is the function's.
#define BEGIN_OP_RETURNING(failure, graph_or_null, operands) \
    BEGIN_ANY_OP(ONLY_DENSE, failure, graph_or_null, operands)

// The same where `other` may be NULL or checked later, but can tell the graph if `x` is NULL.
#define BEGIN_OP_BESIDE(kinds, x, other)                                                    \
    BEGIN_ANY_OP(kinds, call_failure(&call), graph_of_either(OPERANDS(x), OPERANDS(other)), \
                 OPERANDS(x))

// The same for any builder at all.
#define BEGIN_ANY_OP(kinds, failure, graph_or_null, operands) \
    __attribute__((cleanup(call_end))) op_call call;          \
    if (!call_begin(&call, graph_or_null, operands)) {        \
        return failure;                                       \
    }                                                         \
    if (call.outermost) {                                     \
        if (setjmp(call.handler) != 0) {                      \
            return failure;                                   \
        }                                                     \
    }                                                         \
    call_check_operands(&call, __func__, kinds, operands)

// A list that lives until the end of the block.
#define OPERANDS(...) \
    ((wf_list){IR_COUNT(((wf_tensor *[]){__VA_ARGS__})), (wf_tensor *[]){__VA_ARGS__}})
#define NO_OPERANDS ((wf_list){0})

// The graph of the first tensor in the two lists that is not NULL, or NULL.
wf_graph *graph_of_either(wf_list first, wf_list second);

// Returns false if there is no graph, or if it has already failed.
bool call_begin(op_call *call, wf_graph *graph, wf_list operands);
void call_check_operands(op_call *call, const char *function, unsigned kinds, wf_list operands);
void call_end(op_call *call);
wf_tensor *call_failure(const op_call *call);
wf_list call_failure_list(const op_call *call);

// The types of the operands, as an origin holds them.
const char *describe_operands(wf_graph *graph, wf_list operands);

// Fails unless the tensor can be an operand in the graph, and is dense or of one of the kinds.
// BEGIN_OP does this for those it is given.
void tensor_check(wf_graph *graph, const wf_tensor *tensor);
void tensor_check_accepting(wf_graph *graph, const wf_tensor *tensor, unsigned kinds);

// Tensors ---------------------------------------------------------------------------------------

// Fails if the node has more than WF_MAX_RANK axes.
wf_tensor *tensor_new(wf_graph *graph, const ir_node *node);

static inline ir_context *context_of(const wf_tensor *tensor) {
    return tensor->graph->ir->context;
}

// A tensor like one from tensor_new(), with the layout of a ragged or a sparse one, or with none.
wf_tensor *tensor_laid_out(wf_graph *graph, const ir_node *values, const ragged_layout *ragged,
                           const sparse_layout *sparse);

// The size of an axis of any kind of tensor, or NULL if the axis is ragged.
const ir_size *axis_size(const wf_tensor *tensor, int axis);

// As in "float32[batch, 128]", "float32[4, None, None]" and "sparse float32[3, 4]".
const char *type_of(const wf_tensor *tensor);

// Reports a mistake in the call that `tensor` is an operand of.
#define FAIL_INVALID(tensor, ...) ir_fail(context_of(tensor), WF_INVALID_ARGUMENT, __VA_ARGS__)

// Each fails unless what it names holds. `what` names the operand, as in "the bias".
void expect_known_dtype(ir_context *context, wf_dtype dtype);
void expect_dtype(const wf_tensor *tensor, unsigned classes);
void expect_kind(const wf_tensor *tensor, wf_kind kind, const char *what);
void expect_rank(const wf_tensor *tensor, int rank, const char *what);
void expect_rank_at_least(const wf_tensor *tensor, int rank, const char *what);

// The one dtype of the operands, to which weak scalars among them give way.
wf_dtype common_dtype(wf_list operands);

// The tensor in the dtype, which it must already have unless it is a weak scalar.
wf_tensor *with_dtype(wf_tensor *tensor, wf_dtype dtype);

// A weak scalar in the graph of `neighbour`.
wf_tensor *number(const wf_tensor *neighbour, double value);

// The scalar `value`, or 0 if that is NULL, for an option such as a padding value.
const ir_node *optional_scalar(wf_graph *graph, wf_tensor *value, wf_dtype dtype, const char *what);

// Sizes and axes --------------------------------------------------------------------------------

typedef struct size_vector {
    size_t count;
    const ir_size **items;
} size_vector;

// The elements of an integer tensor, in row-major order, as sizes. Their number must be known.
// `what` names the argument in errors, as in "the axis".
size_vector tensor_sizes(wf_tensor *tensor, const char *what);

const ir_size *resolve_size(wf_graph *graph, wf_size size, const char *what);
size_vector resolve_sizes(wf_graph *graph, const wf_sizes *sizes, const char *what);

// The number of results, from a tensor with one element, as a size that is provably from 0 to
// `most`. That may be NULL.
const ir_size *count_as_size(wf_tensor *count, const ir_size *most);

// The sizes as a shape, unchecked but for their number.
ir_shape resolve_shape(wf_graph *graph, const wf_sizes *sizes, const char *what);

// A list that must have `count` sizes for each axis of x.
size_vector resolve_sizes_per_axis(wf_tensor *x, const wf_sizes *sizes, int count,
                                   const char *what);

// The condition that a size is the -1 which asks for a default. Only a constant or a value read
// from a tensor's data can ask: a size such as n - 3 that comes to -1 is a mistake.
const ir_size *size_asks_for_default(const ir_size *size);

// `fallback` if the size asks for a default, and otherwise the size.
const ir_size *size_or_default(wf_graph *graph, const ir_size *size, const ir_size *fallback);

// -1 for a negative size, and otherwise 1.
const ir_size *size_direction(const ir_size *size);

// How many steps of a positive `stride` start within `span`, which may be negative.
const ir_size *steps_to_cover(const ir_size *span, const ir_size *stride);

// A scalar tensor whose value is the size.
wf_tensor *size_tensor(wf_graph *graph, wf_dtype dtype, const ir_size *size);

// The value of a size that decides a rank or an axis. If only a run can tell, this fails with
// WF_UNIMPLEMENTED and says which size to bind.
int64_t known_size(wf_graph *graph, const ir_size *size, const char *what);

// The same for whether a size is 1.
bool size_is_one(wf_graph *graph, const ir_size *size);

// The same for an integer tensor with one element, and for one with an axis in each element.
int64_t tensor_known_integer(wf_tensor *tensor, const char *what);
int tensor_known_axis(wf_tensor *tensor, const char *what);
wf_axes tensor_known_axes(wf_tensor *tensor, const char *what);

// The axis, counted from the start, among those of x or of x with a new one.
int resolve_axis(const wf_tensor *x, int axis);
int resolve_new_axis(const wf_tensor *x, int axis);

// The axes in the order given, each counted from the start. None may be repeated.
wf_axes resolve_axes(const wf_tensor *x, wf_axes axes);
wf_axes resolve_permutation(const wf_tensor *x, wf_axes permutation); // all axes are reversed
int axes_count(const wf_tensor *x, wf_axes axes);
bool axes_contain(const wf_axes *axes, int axis);

// Requirements ----------------------------------------------------------------------------------
//
// Each returns x with a condition on sizes attached, which fails now if it is known to be false,
// and otherwise in the run in which it is. So that the message is the same either way, its
// directives take symbolic values: %Z a const ir_size *, %S a const ir_shape *, and %T the type of
// a const ir_node *. %d takes an int and %s a string.

const ir_node *require_equal(const ir_node *x, const ir_size *left, const ir_size *right,
                             const char *format, ...);
const ir_node *require_at_most(const ir_node *x, const ir_size *left, const ir_size *right,
                               const char *format, ...);
const ir_node *require_at_least(const ir_node *x, const ir_size *size, int64_t bound,
                                const char *format, ...);
const ir_node *require_broadcasts(const ir_node *x, const ir_size *from, const ir_size *to,
                                  const char *format, ...);

// x with exactly the sizes of `shape`, which its own must equal.
const ir_node *require_shape(const ir_node *x, const ir_shape *shape, const char *format, ...);

// Gives two nodes the same sizes, which must be equal.
void require_same_shape(const ir_node **x, const ir_node **y);

// x broadcast to `shape`, which must be possible.
const ir_node *require_broadcast(const ir_node *x, const ir_shape *shape, const char *format, ...);

// x, given that no size in a shape that the user asked for is negative.
const ir_node *require_valid_shape(const ir_node *x, const ir_shape *shape);

// x, given that at most one of the sizes asks for a default, and that no other is negative.
const ir_node *require_one_default_at_most(const ir_node *x, size_vector sizes);

// Pieces of compositions ------------------------------------------------------------------------

// The shape that two shapes broadcast to, given that they do.
ir_shape broadcast_shape(const ir_shape *a, const ir_shape *b);

// Sums x over each axis along which `shape`, of the same rank, broadcasts to it.
const ir_node *sum_to_shape(const ir_node *x, const ir_shape *shape);

// The size, or shape, that two both are, given that they are equal. A constant is preferred.
const ir_size *merge_sizes(const ir_size *a, const ir_size *b);
ir_shape merge_shapes(const ir_shape *a, const ir_shape *b);

// A primitive on operands of one dtype, which must be in `classes`, broadcast against each other.
wf_tensor *apply_unary(ir_op op, unsigned classes, wf_tensor *x);
wf_tensor *apply_binary(ir_op op, unsigned classes, wf_tensor *x, wf_tensor *y);

// Gives two operands their common dtype, which must be in `classes`.
void match_dtypes(wf_tensor **x, wf_tensor **y, unsigned classes);

// Gives two operands the shape that they broadcast to.
void broadcast_together(wf_tensor **x, wf_tensor **y);

// The narrower of int32 and int64 that surely holds every index up to `size`.
wf_dtype index_dtype(const ir_size *size);

// Indices that are all below `bound`, in the integer dtype that the user asked for, or else in
// `fallback`. It must be able to hold any of them.
const ir_node *cast_indices(const ir_node *indices, const ir_size *bound, wf_dtype asked,
                            wf_dtype fallback);

// A tensor of this shape that holds each element's index along one axis.
const ir_node *axis_indices(ir_graph *graph, wf_dtype dtype, const ir_shape *shape, int axis);

// x with `before` and `after` copies of the scalar `value` around one axis.
const ir_node *pad_axis(const ir_node *x, int axis, const ir_size *before, const ir_size *after,
                        const ir_node *value);

// x with the order of one axis reversed.
const ir_node *reverse_axis(const ir_node *x, int axis);

#endif
