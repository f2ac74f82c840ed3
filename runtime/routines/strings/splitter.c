// Separators of one byte are found 64 bytes at a time, as the bits of a word. A longer separator,
// or a limit on the splits, takes one search for each token.
#include "runtime/routines/strings/splitter.h"

#include <string.h>

#include "runtime/cpu.h"
#include "runtime/integers.h"
#include "runtime/routines/strings/wide_load.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    WORD_BYTES = 64,
    VECTOR_BYTES = sizeof(__m128i),
};

// Marks ------------------------------------------------------------------------------------------

INLINE uint64_t mark_byte(uintptr_t at, char byte) {
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (int start = 0; start < WORD_BYTES; start += VECTOR_BYTES) {
        __m128i equal = _mm_cmpeq_epi8(rt_load_within_page(at + start), _mm_set1_epi8(byte));
        marks |= (uint64_t)(uint32_t)_mm_movemask_epi8(equal) << start;
    }
    return marks;
}

INLINE uint64_t low_bits(int64_t count) {
    return count >= WORD_BYTES ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

// A bit for each of up to 64 bytes of the text from `start`, set if the byte is in the set.
INLINE uint64_t mark_set(rt_bytes set, rt_bytes text, int64_t start) {
    uintptr_t at = (uintptr_t)text.data + (uintptr_t)start;
    int64_t count = least(text.length - start, WORD_BYTES);
    // Near the end of a page, the load ends where the text does.
    int64_t early = at % RT_PAGE_BYTES > RT_PAGE_BYTES - WORD_BYTES ? WORD_BYTES - count : 0;
    uint64_t marks = mark_byte(at - (uintptr_t)early, set.data[0]);
    for (int64_t i = 1; i < set.length; i++) {
        marks |= mark_byte(at - (uintptr_t)early, set.data[i]);
    }
    return (marks >> early) & low_bits(count);
}

// All tokens at once -----------------------------------------------------------------------------

INLINE int64_t count_marked(const rt_splitter *splitter, rt_bytes text) {
    int64_t count = !splitter->skips_empty;
    uint64_t follows_mark = 1;
    for (int64_t start = 0; start < text.length; start += WORD_BYTES) {
        uint64_t marks = mark_set(splitter->separator, text, start);
        uint64_t token_starts = ~marks & ((marks << 1) | follows_mark);
        follows_mark = marks >> (WORD_BYTES - 1);
        count += __builtin_popcountll(
            splitter->skips_empty ? token_starts & low_bits(text.length - start) : marks);
    }
    return count;
}

// The text is not empty. Returns the next place.
INLINE rt_string *list_marked(rt_bytes set, bool skips_empty, rt_bytes text, rt_token_list list) {
    const char *token = text.data;
    for (int64_t start = 0; start < text.length; start += WORD_BYTES) {
        for (uint64_t marks = mark_set(set, text, start); marks != 0; marks &= marks - 1) {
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

static int64_t count_plainly(const rt_splitter *splitter, rt_bytes text) {
    return count_marked(splitter, text);
}

static RT_AVX2 int64_t count_with_avx2(const rt_splitter *splitter, rt_bytes text) {
    return count_marked(splitter, text);
}

static rt_string *list_plainly(const rt_splitter *splitter, rt_bytes text,
                               const rt_token_list *list) {
    return list_marked(splitter->separator, splitter->skips_empty, text, *list);
}

static RT_AVX2 rt_string *list_with_avx2(const rt_splitter *splitter, rt_bytes text,
                                         const rt_token_list *list) {
    return splitter->skips_empty ? list_marked(splitter->separator, true, text, *list)
                                 : list_marked(splitter->separator, false, text, *list);
}

static rt_string *list_bytes(rt_bytes text, rt_token_list list) {
    int64_t count = least(text.length, list.end - list.next);
    for (int64_t i = 0; i < count; i++) {
        list.next[i] = rt_string_of(list.room, (rt_bytes){text.data + i, 1});
    }
    return list.next + count;
}

// One token at a time ----------------------------------------------------------------------------

// The position of the first separator from `start`, or -1.
static int64_t find_separator(const rt_splitter *splitter, rt_bytes text, int64_t start) {
    rt_bytes separator = splitter->separator;
    if (start >= text.length) {
        return -1;
    }
    if (!splitter->is_set || separator.length == 0) {
        const char *found = separator.length == 0
                                ? text.data + start
                                : memmem(text.data + start, (size_t)(text.length - start),
                                         separator.data, (size_t)separator.length);
        return found == NULL ? -1 : found - text.data;
    }
    for (; start < text.length; start += WORD_BYTES) {
        uint64_t marks = mark_set(separator, text, start);
        if (marks != 0) {
            return start + __builtin_ctzll(marks);
        }
    }
    return -1;
}

bool rt_take_part(const rt_splitter *splitter, rt_bytes *text, int64_t skipped, rt_bytes *part) {
    int64_t position = find_separator(splitter, *text, skipped);
    *part = (rt_bytes){text->data, position < 0 ? text->length : position};
    int64_t taken =
        position + (splitter->is_set ? splitter->separator.length > 0 : splitter->separator.length);
    *text = position < 0 ? (rt_bytes){0} : (rt_bytes){text->data + taken, text->length - taken};
    return position >= 0;
}

static void skip_separators(rt_bytes set, rt_bytes *text) {
    while (text->length > 0 && memchr(set.data, text->data[0], (size_t)set.length) != NULL) {
        *text = (rt_bytes){text->data + 1, text->length - 1};
    }
}

// Counts the tokens, and lists those that have a place.
static int64_t walk_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list) {
    int64_t count = 0;
    for (bool goes_on = true; goes_on; count++) {
        bool is_last = count == splitter->most_splits;
        if (splitter->skips_empty && !(is_last && count == 0)) {
            skip_separators(splitter->separator, &text);
        }
        if (splitter->skips_empty && text.length == 0 && !is_last) {
            break;
        }
        rt_bytes token = text;
        goes_on = !is_last && (rt_take_part(splitter, &text, 0, &token) || splitter->skips_empty);
        if (list->next != list->end) {
            *list->next++ = rt_string_of(list->room, token);
        }
    }
    return count;
}

// Choosing between them --------------------------------------------------------------------------

static bool takes_marks(const rt_splitter *splitter) {
    return splitter->is_set && splitter->most_splits < 0;
}

int64_t rt_count_tokens(const rt_splitter *splitter, rt_bytes text) {
    if (splitter->separator.length == 0) {
        return text.length;
    }
    if (!takes_marks(splitter)) {
        return walk_tokens(splitter, text, &(rt_token_list){0});
    }
    return splitter->has_avx2 ? count_with_avx2(splitter, text) : count_plainly(splitter, text);
}

void rt_list_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list) {
    if (splitter->separator.length == 0) {
        list->next = list_bytes(text, *list);
    } else if (!takes_marks(splitter)) {
        walk_tokens(splitter, text, list);
    } else if (text.length > 0) {
        list->next = splitter->has_avx2 ? list_with_avx2(splitter, text, list)
                                        : list_plainly(splitter, text, list);
    }
    for (; list->next < list->end; list->next++) {
        *list->next = 0;
    }
}

// Two occurrences of a separator cannot overlap unless its first byte comes again in it.
bool rt_splits_anywhere(const rt_splitter *splitter) {
    rt_bytes separator = splitter->separator;
    return splitter->most_splits < 0 &&
           (splitter->is_set || separator.length == 0 ||
            memchr(separator.data + 1, separator.data[0], (size_t)separator.length - 1) == NULL);
}
