// Finds separators of one byte 64 bytes at a time, as the bits of a word. The code is compiled once
// for any processor, and once more for those that have better instructions for bits.
#ifndef RUNTIME_ROUTINES_STRINGS_MARKED_TOKENS_H
#define RUNTIME_ROUTINES_STRINGS_MARKED_TOKENS_H

#include "runtime/integers.h"
#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/strings/splitter.h"

RT_INLINE uint64_t rt_mark_byte(uintptr_t at, char byte) {
    rt_byte_vector is_equal[RT_BLOCK_VECTORS];
#pragma GCC unroll 4
    for (int i = 0; i < RT_BLOCK_VECTORS; i++) {
        is_equal[i] = (rt_byte_vector)(rt_load_within_page(at + (i * sizeof(rt_byte_vector))) ==
                                       (uint8_t)byte);
    }
    return rt_bits_of_block(is_equal);
}

RT_INLINE uint64_t rt_low_bits(int64_t count) {
    return count >= RT_BLOCK_BYTES ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

// A bit for each of up to 64 bytes of the text from `start`, set if the byte is in the set.
RT_INLINE uint64_t rt_mark_set(rt_bytes set, rt_bytes text, int64_t start) {
    uintptr_t at = (uintptr_t)text.data + (uintptr_t)start;
    int64_t count = least(text.length - start, RT_BLOCK_BYTES);
    // Near the end of a page, the load ends where the text does.
    int64_t early = rt_stays_in_page(at, RT_BLOCK_BYTES) ? 0 : RT_BLOCK_BYTES - count;
    uint64_t marks = rt_mark_byte(at - (uintptr_t)early, set.data[0]);
    for (int64_t i = 1; i < set.length; i++) {
        marks |= rt_mark_byte(at - (uintptr_t)early, set.data[i]);
    }
    return (marks >> early) & rt_low_bits(count);
}

RT_INLINE int64_t rt_count_marked(const rt_splitter *splitter, rt_bytes text) {
    int64_t count = !splitter->skips_empty;
    uint64_t follows_mark = 1;
    // A token may start at the first of the plain bytes.
    int64_t searched = text.length - splitter->plain_end;
    for (int64_t start = 0; start < text.length && start <= searched; start += RT_BLOCK_BYTES) {
        uint64_t marks = rt_mark_set(splitter->separator, text, start);
        uint64_t token_starts = ~marks & ((marks << 1) | follows_mark);
        follows_mark = marks >> (RT_BLOCK_BYTES - 1);
        count += __builtin_popcountll(
            splitter->skips_empty ? token_starts & rt_low_bits(text.length - start) : marks);
    }
    return count;
}

// The text is not empty. Returns the next place.
RT_INLINE rt_string *rt_list_marked(const rt_splitter *splitter, bool skips_empty, rt_bytes text,
                                    rt_token_list list) {
    rt_bytes set = splitter->separator;
    int64_t searched = text.length - splitter->plain_end;
    const char *token = text.data;
    for (int64_t start = 0; start < text.length && start < searched; start += RT_BLOCK_BYTES) {
        for (uint64_t marks = rt_mark_set(set, text, start); marks != 0; marks &= marks - 1) {
            const char *end = text.data + start + __builtin_ctzll(marks);
            *list.next = rt_string_of(list.room, (rt_bytes){token, end - token});
            list.next += !skips_empty || end > token;
            token = end + 1;
            if (list.next == list.end) {
                return list.next;
            }
        }
    }
    *list.next = rt_string_of(list.room, (rt_bytes){token, text.data + text.length - token});
    return list.next + 1;
}

int64_t rt_count_marked_with_avx2(const rt_splitter *splitter, rt_bytes text);
rt_string *rt_list_marked_with_avx2(const rt_splitter *splitter, rt_bytes text,
                                    const rt_token_list *list);

#endif
