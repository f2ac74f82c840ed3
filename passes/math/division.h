// Quotients and remainders that never trap. An integer divisor of 0 gives some value, and the
// lowest integer divided by -1 wraps.
#ifndef PASSES_MATH_DIVISION_H
#define PASSES_MATH_DIVISION_H

#include "passes/math/arithmetic.h"

// Integers truncate.
term math_divide(const math *m, term x, term y);

// No processor divides vectors of integers. This is a LOOP_DIVIDE of them by other means, or NULL
// if there is none better than LLVM's. Either operand may be a scalar.
term divide_lanes(const math *m, term x, term y);

// For integers only.
term math_floor_divide(const math *m, term x, term y);

// Exact, with the sign of x.
term math_remainder(const math *m, term x, term y);

// With the sign of y.
term math_floor_mod(const math *m, term x, term y);

#endif
