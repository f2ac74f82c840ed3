// Reads UTF-8 a block at a time, with no branch on the kind of a character: text that mixes scripts
// would mispredict those about once a word. A block that isn't plain is left to ICU's U8_NEXT.
#ifndef RUNTIME_ROUTINES_STRINGS_UTF8_H
#define RUNTIME_ROUTINES_STRINGS_UTF8_H

#include <stdbool.h>
#include <unicode/utf8.h>

#include "runtime/cpu.h"
#include "runtime/routines/strings/options.h"
#include "runtime/strings.h"

enum {
    RT_UTF8_BLOCK = 64, // a bit for each byte fits a word
};

// The last place at or just before a byte where U8_NEXT starts a sequence, valid or not. No
// sequence has four trailing bytes, so the fourth in a row is one of its own.
static inline int64_t rt_utf8_boundary(rt_bytes text, int64_t position) {
    for (int64_t start = position; start > position - U8_MAX_LENGTH; start--) {
        if (start == 0 || !U8_IS_TRAIL(text.data[start])) {
            return start;
        }
    }
    return position;
}

// The length of the first block of a text, which ends between sequences.
static inline int64_t rt_utf8_block_length(rt_bytes text) {
    return text.length <= RT_UTF8_BLOCK ? text.length : rt_utf8_boundary(text, RT_UTF8_BLOCK);
}

// The code point at `*position`, or a negative number for a broken sequence. Steps past either.
static inline int32_t rt_utf8_next(rt_bytes text, int64_t *position) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    int32_t code = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
    U8_NEXT(bytes, *position, text.length, code);
    return code;
}

// Writes a code point that is not a surrogate, and returns its length.
static inline int64_t rt_utf8_write(int32_t code, char *bytes) {
    int64_t length = 0;
    U8_APPEND_UNSAFE((uint8_t *)bytes, length, code);
    return length;
}

typedef struct rt_utf8_marks {
    uint64_t starts; // a bit for each byte that is not a trailing one
    int32_t count;   // of those
    bool is_plain;
} rt_utf8_marks;

// Both take a block of 1 to RT_UTF8_BLOCK bytes, and read nothing outside it.
typedef struct rt_utf8_reader {
    // A block is plain if it is valid, and has no byte below `least_byte`.
    rt_utf8_marks (*mark)(rt_bytes block, uint8_t least_byte);
    // Writes a code point for each start of a plain block.
    void (*decode)(rt_bytes block, uint64_t starts, int32_t *codes);
} rt_utf8_reader;

rt_utf8_reader rt_utf8_reader_for(rt_cpu_level level);

#endif
