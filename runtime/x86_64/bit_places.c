#include "runtime/x86_64/bit_places.h"

#define ONES_BELOW(mask, place) __builtin_popcount((mask) & ((1U << (place)) - 1))
#define RANK(mask, place)                              \
    (((mask) >> (place)) & 1 ? ONES_BELOW(mask, place) \
                             : ONES_BELOW(mask, 8) + (place) - ONES_BELOW(mask, place))
#define PLACE(mask, place) ((uint64_t)(place) << 8 * RANK(mask, place))
#define ENTRY(mask)                                                                       \
    (PLACE(mask, 1) | PLACE(mask, 2) | PLACE(mask, 3) | PLACE(mask, 4) | PLACE(mask, 5) | \
     PLACE(mask, 6) | PLACE(mask, 7))

#define ENTRIES_4(mask) ENTRY(mask), ENTRY((mask) + 1), ENTRY((mask) + 2), ENTRY((mask) + 3)
#define ENTRIES_16(mask) \
    ENTRIES_4(mask), ENTRIES_4((mask) + 4), ENTRIES_4((mask) + 8), ENTRIES_4((mask) + 12)
#define ENTRIES_64(mask) \
    ENTRIES_16(mask), ENTRIES_16((mask) + 16), ENTRIES_16((mask) + 32), ENTRIES_16((mask) + 48)

const uint64_t rt_bit_places[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128),
                                     ENTRIES_64(192)};
