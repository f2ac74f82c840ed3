#include "tests/support/random_bits.h"

// Marsaglia's xorshift.
uint64_t random_bits(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}
