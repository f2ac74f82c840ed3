// Steps with bodies. Where the generator is plain, each builds the same values another way: without
// a loop if it is short, and otherwise with one that is no map.
#ifndef TESTS_SUPPORT_RANDOM_CONTROL_H
#define TESTS_SUPPORT_RANDOM_CONTROL_H

#include "tests/support/random_generator.h"

value map_step(generator *g, value x);

// A map, a cond, a while loop, a scan or a fold, or in a body a slice or a size from its data.
value control_step(generator *g, value x);

#endif
