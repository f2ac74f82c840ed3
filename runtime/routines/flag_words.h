// Lists the positions of true flags, taking 64 at a time as the bits of a word.
#ifndef RUNTIME_ROUTINES_FLAG_WORDS_H
#define RUNTIME_ROUTINES_FLAG_WORDS_H

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/team.h"

// Each function that lists writes from `next` on, never reaches `end`, and returns where it
// stopped.
typedef int64_t *rt_flag_lister(const uint8_t *flags, rt_piece piece, int64_t *next,
                                const int64_t *end);

rt_flag_lister rt_list_flags_with_avx2;

// A bit for each of the first 64 flags, or of all `count` if they are fewer.
RT_INLINE uint64_t rt_read_flags(const uint8_t *flags, int64_t count) {
    if (count < RT_BLOCK_BYTES) {
        uint64_t bits = 0;
        for (int index = 0; index < count; index++) {
            bits |= (uint64_t)(flags[index] != 0) << index;
        }
        return bits;
    }
    rt_byte_vector is_false[RT_BLOCK_VECTORS];
#pragma GCC unroll 4
    for (int i = 0; i < RT_BLOCK_VECTORS; i++) {
        is_false[i] = (rt_byte_vector)(((const rt_byte_vector *)flags)[i] == 0);
    }
    return ~rt_bits_of_block(is_false);
}

RT_INLINE int64_t *rt_list_word(uint64_t bits, int64_t start, int64_t *next, const int64_t *end) {
    for (; bits != 0 && next < end; bits &= bits - 1) {
        *next++ = start + __builtin_ctzll(bits);
    }
    return next;
}

static inline int64_t *rt_list_flags(const uint8_t *flags, rt_piece piece, int64_t *next,
                                     const int64_t *end) {
    for (int64_t start = piece.start; start < piece.end && next < end; start += RT_BLOCK_BYTES) {
        next = rt_list_word(rt_read_flags(flags + start, piece.end - start), start, next, end);
    }
    return next;
}

#endif
