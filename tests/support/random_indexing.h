// The steps of a random program that use indices. Every index is valid, or is one that is dropped.
#ifndef TESTS_SUPPORT_RANDOM_INDEXING_H
#define TESTS_SUPPORT_RANDOM_INDEXING_H

#include "tests/support/random_generator.h"

// Some gather, scatter, reduction of segments, sort or selection. x must have an axis.
value indexing_step(generator *g, value x);

#endif
