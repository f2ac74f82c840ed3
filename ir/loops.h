// The graph's one form of control flow. A loop runs its body up to `limit` times, and stops before
// an iteration in which no element of `go` is true:
//
//     map     a limit, and nothing carried      while   IR_NO_LIMIT, and a `go` that changes
//     scan    a limit, carried values, stacks   branch  a limit of 1. A cond is two of them.
//
// A body's nodes are in the graph's one list, between its `loop` and its `end`, and may use any
// value from the scopes around it. Only a `result` brings a value out. A node that cannot fail
// leaves each loop that it needs nothing from, so invariant work is hoisted as it is built. Only
// sources and views leave a branch.
//
//   loop     sizes: a '$' symbol for the iteration, which only lowering may use, and the limit. Its
//            operand is the first `go`, and its value the present one. If `go` has axes, they lead
//            those of every carried value, and where it is false the body must change nothing,
//            since any part of the loop may stop as soon as its own `go` is false throughout.
//   element  axis. This iteration's part of its operand, whose axis is as long as the limit. The
//            axis stays, with size 1. With a size, the operand is an int64 vector of lengths, which
//            are trusted not to be negative and to add up to that size.
//   carried  part: any number that tells it from the loop's others. Its operand, from outside the
//            loop, and after that its `next`, if it has one. With a '$' symbol as its one size, it
//            is a vector whose length, that symbol, may change.
//   next     Operands: a carried value or the loop, and its value in the next iteration. At the
//            top level it takes an input instead: see ir_graph's `updates`.
//   stack    axis. Joins its operand's values, which have size 1 along the axis, from every
//            iteration. `go` must always be true.
//   append   Joins its operand's values, vectors of any lengths.
//   end      Operands: the loop, and then each next, stack and append. It has no value.
//   result   Operands: the end, and one of those, whose last value it is. Where the length may
//            change, sizes: a '$' symbol for the last length.
//
// Values that cross these boundaries are never complex, except an element.
#ifndef IR_LOOPS_H
#define IR_LOOPS_H

#include "ir/graph.h"

#define IR_NO_LIMIT INT64_MAX

// Building ----------------------------------------------------------------------------------------

// Adds a loop, and makes its body the graph's scope. A NULL `go` is true.
const ir_node *ir_begin_loop(ir_graph *graph, const ir_node *go, const ir_size *limit);

// These build in the loop's scope, even while the graph is in one further in.
const ir_node *ir_element(const ir_node *loop, const ir_node *rows, int axis);
const ir_node *ir_element_of_lengths(const ir_node *loop, const ir_node *lengths,
                                     const ir_size *total);
const ir_node *ir_carried(const ir_node *loop, const ir_node *initial);
const ir_node *ir_carried_vector(const ir_node *loop, const ir_node *initial); // of changing length
const ir_node *ir_carried_unset(const ir_node *loop, wf_dtype dtype, const ir_shape *shape);

// These build in the graph's scope.
const ir_node *ir_next(const ir_node *carried, const ir_node *value);
const ir_node *ir_stack(const ir_node *value, int axis);
const ir_node *ir_append(const ir_node *value);

// Ends the loop, and returns the graph to the scope around it. `sinks` are its nexts, stacks and
// appends.
const ir_node *ir_end_loop(const ir_node *loop, const ir_node *const *sinks, size_t count);
const ir_node *ir_result(const ir_node *end, const ir_node *sink);

// Reading -----------------------------------------------------------------------------------------

// Whether it is one of the primitives above.
bool ir_op_shapes_a_loop(ir_op op);

// Whether it is a next, a stack or an append.
bool ir_op_is_sink(ir_op op);

const ir_size *ir_loop_iteration(const ir_node *loop);
const ir_size *ir_loop_limit(const ir_node *loop);
bool ir_loop_is_branch(const ir_node *loop);

// Whether every iteration up to the limit runs. The loop must have ended.
bool ir_loop_is_counted(const ir_node *loop);

// The `next` of a carried value or of a loop, or NULL if it has none so far.
const ir_node *ir_next_of(const ir_node *carried);

// Whether the node is a next, an append or a carried value whose length may change.
bool ir_changes_length(const ir_node *node);

// Whether `inner` is `outer` or lies inside it.
bool ir_scope_is_within(const ir_scope *inner, const ir_scope *outer);

// For ir_add_node() -------------------------------------------------------------------------------

// Checks that the node can see its operands and sizes, and returns the scope that it belongs in.
ir_scope *ir_choose_scope(const ir_node *node);

// Opens or closes a scope, or links a `next`, for a node that was just stored.
void ir_note_loop_node(ir_node *node);

#endif
