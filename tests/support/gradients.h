// Checks gradients against central differences, on the graph and the inputs of ops.h.
#ifndef TESTS_SUPPORT_GRADIENTS_H
#define TESTS_SUPPORT_GRADIENTS_H

#include "tests/support/ops.h"

#define DOUBLES(shape, ...) INPUT(WF_FLOAT64, shape, __VA_ARGS__)

// An input whose numbers are spread between `low` and `high`, all different, and the same in every
// run of the test.
wf_tensor *fed_between(wf_dtype dtype, const char *shape, double low, double high);
#define ANY_DOUBLES(shape) fed_between(WF_FLOAT64, shape, -1, 1)
#define ANY_COMPLEX(shape) fed_between(WF_COMPLEX128, shape, -1, 1)

// Checks the gradient of a nonlinear function of all of the tensors, which may be of any kind, with
// respect to each float64 and complex128 input that has been fed. Then checks the gradient of a
// weighted sum of those gradients. It compiles one program, and runs it twice for each number.
#define assert_gradients(...) check_gradients(WF_LIST(__VA_ARGS__), 2, __FILE__, __LINE__)
#define assert_first_gradients(...) check_gradients(WF_LIST(__VA_ARGS__), 1, __FILE__, __LINE__)
void check_gradients(wf_list ys, int orders, const char *file, int line);

#endif
