// Strings while a program runs. An element of a string tensor is one word that views bytes held
// elsewhere: in an input, in the weights or in a temporary. So compiled code moves strings as it
// moves integers, and only routines touch their bytes. Those last, unchanged, until the run ends.
//
// The word holds an address below a length. A string too long for that has the greatest length
// there, and the address of an rt_bytes. Zero is the empty string. Equal strings may differ as
// words. Linux gives no address of more than 48 bits unless a program asks for one, or for the
// memory tags of AArch64.
#ifndef RUNTIME_STRINGS_H
#define RUNTIME_STRINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t rt_string;

typedef struct rt_bytes {
    const char *data; // may be NULL if there are none
    int64_t length;
} rt_bytes;

enum {
    RT_STRING_ADDRESS_BITS = 48,
    RT_LONG_STRING = 0xffff, // the least length that a word cannot hold
};

static inline rt_bytes rt_bytes_of_string(rt_string string) {
    uintptr_t address = string & (((uint64_t)1 << RT_STRING_ADDRESS_BITS) - 1);
    int64_t length = (int64_t)(string >> RT_STRING_ADDRESS_BITS);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return length == RT_LONG_STRING ? *(const rt_bytes *)address
                                    : (rt_bytes){(const char *)address, length};
}

// For fewer than RT_LONG_STRING bytes.
static inline rt_string rt_short_string(rt_bytes bytes) {
    return (uintptr_t)bytes.data | ((uint64_t)bytes.length << RT_STRING_ADDRESS_BITS);
}

static inline bool rt_bytes_equal(rt_bytes a, rt_bytes b) {
    return a.length == b.length &&
           (a.length == 0 || a.data == b.data || memcmp(a.data, b.data, (size_t)a.length) == 0);
}

// White space, as in the "C" locale.
static inline bool rt_is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

// Room for the rt_bytes of the long strings that a routine makes, which any thread may take.
typedef struct rt_long_strings {
    rt_bytes *items;
    _Atomic int64_t used;
} rt_long_strings;

static inline rt_string rt_string_of(rt_long_strings *room, rt_bytes bytes) {
    if (bytes.length < RT_LONG_STRING) {
        return rt_short_string(bytes);
    }
    rt_bytes *kept = &room->items[room->used++];
    *kept = bytes;
    return (uintptr_t)kept | ((uint64_t)RT_LONG_STRING << RT_STRING_ADDRESS_BITS);
}

#endif
