// Ragged inputs and expected results, written as nested lists such as "[[1, 2], [], [3]]".
#ifndef TESTS_SUPPORT_NESTED_H
#define TESTS_SUPPORT_NESTED_H

#include "tests/support/ops.h"

// Inputs for the values and the row splits, as fed_input() makes them. The axes after the first
// `ragged_rank` + 1 are dense.
wf_tensor *nested_input(wf_dtype dtype, int ragged_rank, const char *text);
#define RAGGED_INTS(ragged_rank, text) nested_input(WF_INT32, ragged_rank, text)
#define RAGGED_FLOATS(ragged_rank, text) nested_input(WF_FLOAT32, ragged_rank, text)

// Compiles and runs a ragged or dense tensor of reals or bools, and compares its rows and elements.
#define assert_nested(tensor, text) check_nested(tensor, text, __FILE__, __LINE__)
void check_nested(wf_tensor *tensor, const char *text, const char *file, int line);

// assert_fails() for the elements of a ragged or dense tensor.
#define assert_nested_fails(tensor, part) assert_fails(elements_of(tensor), part)
wf_tensor *elements_of(wf_tensor *tensor);

#endif
