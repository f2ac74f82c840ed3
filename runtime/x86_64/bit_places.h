// A table that turns a mask of eight lanes into a permutation.
#ifndef RUNTIME_X86_64_BIT_PLACES_H
#define RUNTIME_X86_64_BIT_PLACES_H

#include <stdint.h>

// Eight bytes for each mask: the places of its ones, and then those of its zeros, each rising.
//
//     0b00100110  ->  1, 2, 5, 0, 3, 4, 6, 7
extern const uint64_t rt_bit_places[256];

#endif
