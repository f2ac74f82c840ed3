// What the parts of flatten_maps share.
//
// A size *varies* if it depends on the element, and a shape has at most one that does. The new node
// for an old one that varies has a leading axis before the old axes:
//
//     no size varies    [elements, 3, 4]  for [3, 4]
//     one does          [values, 3, 1]    for [3, $n], with an entry for each of every element's $n
//
// So a node that leaves the varying axis alone is treated the same either way. Every shape that is
// passed here is an old one.
#ifndef PASSES_FLATTENING_FLATTENER_H
#define PASSES_FLATTENING_FLATTENER_H

#include "passes/size_tensors.h"

enum {
    NO_AXIS = -1
};

// How the values along a varying axis are divided among the elements.
typedef struct value_rows {
    const ir_node *splits;
    const ir_size *total;
} value_rows;

// An old node's value in every element.
typedef struct flat_value {
    const ir_node *node;
    ir_shape shape;
    bool is_shared; // it is the same in all, and has no leading axis
} flat_value;

// One map that is being flattened.
typedef struct flattener {
    ir_context *context;
    size_tensors sizes; // whose `is_demoted` holds for every node that varies
    ir_map rows;        // from a size
    ir_map implied;     // the conditions that need no check
    // What finish_checks() has yet to see to: conditions, and bool scalars that follow checks.
    IR_ARRAY(const ir_condition *) due;
    IR_ARRAY(const ir_node *) checked;
    const ir_size *after_checks; // what it last returned
    size_t first_unseen;         // of the new nodes, for adopt_conditions()
} flattener;

// values.c ----------------------------------------------------------------------------------------

// The first axis whose size varies, or NO_AXIS.
int varying_axis(const size_tensors *sizes, const ir_shape *shape);

flat_value value_of(const flattener *state, const ir_node *old);

const value_rows *rows_of(flattener *state, const ir_size *size);

// Gives rows to a size, unless it has some.
void assume_rows(flattener *state, const ir_size *size, value_rows rows);

ir_shape flat_shape(flattener *state, const ir_shape *shape);

// x, with the leading axis that a value of shape `like` has.
const ir_node *aligned_with(flattener *state, flat_value x, const ir_shape *like);

// Each of these gives an int64 value of this shape. The first takes a number for each element.
const ir_node *spread_over(flattener *state, const ir_node *numbers, const ir_shape *shape);
const ir_node *size_over(flattener *state, const ir_size *size, const ir_shape *shape);
const ir_node *positions_along(flattener *state, const ir_shape *shape, int axis);

// The slices of every element along an axis, one after another along the leading one. No other axis
// may vary.
const ir_node *pool_of(flat_value x, int axis);
const ir_node *from_pool(flattener *state, const ir_node *pool, const ir_shape *shape, int axis);

// [elements, ..., 1, ...] -> [..., elements, ...]
const ir_node *stack_of(const ir_node *x, int axis);

// Indices along an axis of x, as indices into its pool.
flat_value in_pool(flattener *state, flat_value indices, const flat_value *x, int axis);

// The draft's operands are aligned with `shape`, and its attributes are those of an old node.
const ir_node *add_for_each(flattener *state, ir_node draft, const ir_shape *shape);

// checks.c ----------------------------------------------------------------------------------------

// Checks all that is due. Returns a size that is 0, and is known only once every check so far has
// passed.
const ir_size *finish_checks(flattener *state);

// Notes that the conditions of an old node surely hold.
void imply_conditions(flattener *state, const ir_node *old);

// Gives the new graph the conditions of the nodes added since the last call. They are tested only
// once `after` is known, unless that is NULL.
void adopt_conditions(flattener *state, const ir_size *after);

const ir_node *flatten_check(flattener *state, const ir_node *old);

// What each old node becomes ----------------------------------------------------------------------

// As a gather does.
const ir_node *gather_along(flattener *state, flat_value x, flat_value indices, int axis);

// For a node that leaves the varying axis alone.
const ir_node *flatten_plainly(flattener *state, const ir_node *old);

// Each of these is asked of a node that varies, before anything is built.
bool can_flatten_view(const size_tensors *sizes, const ir_node *old);
bool can_flatten_call(const size_tensors *sizes, const ir_node *old);
bool can_flatten(const size_tensors *sizes, const ir_node *old);

const ir_node *flatten_view(flattener *state, const ir_node *old);
const ir_node *flatten_call(flattener *state, const ir_node *old);
const ir_node *flatten_operation(flattener *state, const ir_node *old);

#endif
