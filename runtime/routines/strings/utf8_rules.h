// What the forms of an rt_utf8_reader share.
#ifndef RUNTIME_ROUTINES_STRINGS_UTF8_RULES_H
#define RUNTIME_ROUTINES_STRINGS_UTF8_RULES_H

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/strings/utf8.h"

// A bit for each of a block's 64 bytes that is at least `bound`.
typedef uint64_t rt_utf8_comparison(const void *block, uint8_t bound);

// The rules of well-formed UTF-8, on all of a block's bytes at once. Those past its end are 0.
RT_INLINE rt_utf8_marks rt_utf8_mark(rt_utf8_comparison *from, const void *block, int64_t length,
                                     uint8_t least_byte) {
    uint64_t present = UINT64_MAX >> (RT_UTF8_BLOCK - length);
    uint64_t broken = present & ~from(block, least_byte);
    uint64_t two_or_more = from(block, 0xc0);
    uint64_t three_or_more = from(block, 0xe0);
    uint64_t four = from(block, 0xf0);
    uint64_t trailing = from(block, 0x80) & ~two_or_more;
    broken |= trailing ^ (two_or_more << 1 | three_or_more << 2 | four << 3);
    broken |= two_or_more >> 63 | three_or_more >> 62 | four >> 61;

    uint64_t before_90_up = from(block, 0x90) >> 1;
    uint64_t before_a0_up = from(block, 0xa0) >> 1;
    // Longer than it need be.
    broken |= two_or_more & ~from(block, 0xc2);
    broken |= three_or_more & ~from(block, 0xe1) & ~before_a0_up;
    broken |= four & ~from(block, 0xf1) & ~before_90_up;
    // A surrogate, or above U+10FFFF.
    broken |= from(block, 0xed) & ~from(block, 0xee) & before_a0_up;
    broken |= (from(block, 0xf4) & before_90_up) | from(block, 0xf5);

    uint64_t starts = present & ~trailing;
    return (rt_utf8_marks){starts, __builtin_popcountll(starts), broken == 0};
}

// Every character is decoded as if it had four bytes, and then loses the bits of those that it
// lacks. These tables are by the upper half of its first byte: the bits of the four bytes that
// count, and how many of the 24 to drop.
static const uint32_t rt_utf8_payloads[16] = {
    0x7f, 0x7f, 0x7f, 0x7f, 0x7f,   0x7f,   0x7f,     0x7f,
    0,    0,    0,    0,    0x3f1f, 0x3f1f, 0x3f3f0f, 0x3f3f3f07,
};
static const uint32_t rt_utf8_shifts[16] = {18, 18, 18, 18, 18, 18, 18, 18,
                                            0,  0,  0,  0,  12, 12, 6,  0};

extern const rt_utf8_reader rt_utf8_reader_avx512;

#endif
