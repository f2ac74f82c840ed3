// The Philox-4x32-10 generator of Salmon, Moraes, Dror and Shaw.
#ifndef PASSES_MATH_PHILOX_H
#define PASSES_MATH_PHILOX_H

#include "passes/math/arithmetic.h"

// The operands are those of the primitive. Only the last step reads which word is wanted, so the
// four words of one counter share everything before it.
term math_philox(const math *m, const term *operands);

#endif
