#ifndef TESTS_SUPPORT_RANDOM_BITS_H
#define TESTS_SUPPORT_RANDOM_BITS_H

#include <stdint.h>

// The next of a repeatable sequence of random bits. The state must not start at 0.
uint64_t random_bits(uint64_t *state);

#endif
