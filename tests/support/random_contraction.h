// The steps of a random program that use dots and windows. x must have an axis.
#ifndef TESTS_SUPPORT_RANDOM_CONTRACTION_H
#define TESTS_SUPPORT_RANDOM_CONTRACTION_H

#include "tests/support/random_generator.h"

// Some product of matrices.
value dot_step(generator *g, value x);

// Some convolution or pooling.
value windows_step(generator *g, value x);

#endif
