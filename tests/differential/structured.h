// What the families of ragged, sparse and string values share, and how a program checks itself.
//
// The shape of a ragged value is that of its padded form: a ragged axis has a size that no row
// exceeds, and the other sizes are exact. The bound of strings is the most bytes in one.
#ifndef TESTS_DIFFERENTIAL_STRUCTURED_H
#define TESTS_DIFFERENTIAL_STRUCTURED_H

#include "tests/differential/families.h"

// Identities ------------------------------------------------------------------------------------

// Whether this step should also compute its result by other means. That finds the faults of a
// builder, which every way to compile shares, but it changes what fuses, so most steps don't.
bool checks_itself(generator *g);

// x, of any kind, in a run that fails with the `claim` unless the two dense tensors are equal.
value given_equal(value x, wf_tensor *left, wf_tensor *right, const char *claim);

// Operands --------------------------------------------------------------------------------------

wf_tensor *constant_like(wf_tensor *x, int64_t number);
wf_tensor *total_of(wf_tensor *x);
wf_shape vector_shape(int64_t length);

// An int64 input with elements from 0 up to `limit`.
wf_tensor *integers_below(generator *g, wf_shape shape, int64_t limit);

// The elements of a dense or ragged x, as int32 from 0 up to `limit`.
wf_tensor *residues(value x, int64_t limit);

// Appends the array of an input that was declared by other means than input_of().
void *supply_input(generator *g, wf_dtype dtype, wf_shape shape);

// Between kinds ---------------------------------------------------------------------------------

bool is_ragged_axis(value x, int axis);

// The dense form of a dense or ragged x, with zeros up to its shape.
wf_tensor *padded(value x);

// Where that has the elements of x.
wf_tensor *presence(value x);

// For a result whose first size, or if it is dense any size, may be less than its shape says: pads
// it with zeros or with empty rows.
value filled_out(value x);

// A few steps from a value that is not dense. In a body, which would drop any other, the result is.
value excursion(generator *g, value x);

value dense_form(generator *g, value x);

// Steps of the ragged family that have files of their own.
value ragged_move_step(generator *g, value x);
value ragged_pick_step(generator *g, value x);
value ragged_body_step(generator *g, value x);

#endif
