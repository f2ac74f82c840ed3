// Separators of one byte are all marked at once. A longer separator, or a limit on the splits,
// takes one search for each token.
#include "runtime/routines/strings/splitter.h"

#include <string.h>

#include "runtime/routines/strings/marked_tokens.h"
#include "runtime/run.h"

enum {
    // Every place may have to be compared with the whole separator. For a longer one, the C
    // library's search takes linear time.
    LONGEST_MARKED = 32
};

static rt_string *list_bytes(rt_bytes text, rt_token_list list) {
    int64_t count = least(text.length, list.end - list.next);
    for (int64_t i = 0; i < count; i++) {
        list.next[i] = rt_string_of(list.room, (rt_bytes){text.data + i, 1});
    }
    return list.next + count;
}

// One token at a time ----------------------------------------------------------------------------

// A bit for each of 64 places from `start` at which a separator would have its first and last byte.
RT_INLINE uint64_t mark_ends(rt_bytes separator, rt_bytes text, int64_t start) {
    int64_t last = separator.length - 1;
    return rt_mark_set((rt_bytes){separator.data, 1}, (rt_bytes){text.data, text.length - last},
                       start) &
           rt_mark_set((rt_bytes){separator.data + last, 1},
                       (rt_bytes){text.data + last, text.length - last}, start);
}

// Each of these two takes a text that has room for a separator at `start`.
static int64_t find_by_marks(const rt_splitter *splitter, rt_bytes text, int64_t start) {
    rt_bytes separator = splitter->separator;
    bool needs_no_more = splitter->is_set || separator.length == 2;
    for (int64_t last = text.length - rt_separator_bytes(splitter); start <= last;
         start += RT_BLOCK_BYTES) {
        uint64_t marks = splitter->is_set ? rt_mark_set(separator, text, start)
                                          : mark_ends(separator, text, start);
        for (; marks != 0; marks &= marks - 1) {
            int64_t position = start + __builtin_ctzll(marks);
            if (needs_no_more ||
                memcmp(text.data + position, separator.data, (size_t)separator.length) == 0) {
                return position;
            }
        }
    }
    return -1;
}

static int64_t find_with_library(const rt_splitter *splitter, rt_bytes text, int64_t start) {
    const char *found = memmem(text.data + start, (size_t)(text.length - start),
                               splitter->separator.data, (size_t)splitter->separator.length);
    return found == NULL ? -1 : found - text.data;
}

int64_t rt_find_separator(const rt_splitter *splitter, rt_bytes text, int64_t start, int64_t end) {
    int64_t width = rt_separator_bytes(splitter);
    if (width == 0) {
        return start < end ? start : -1;
    }
    end = least(end, text.length - width + 1);
    // Stretches overlap by a separator, so none is shorter than one.
    int64_t stretch = greatest(RT_STRETCH, width);
    int64_t found = -1;
    for (; start < end && found < 0 && !rt_abandons(splitter->run); start += stretch) {
        text.length = least(start + stretch, end) + width - 1;
        found = width <= LONGEST_MARKED ? find_by_marks(splitter, text, start)
                                        : find_with_library(splitter, text, start);
    }
    return found;
}

// Takes the text before the first separator, and leaves the text after it. If there is none, this
// takes all the text and returns false.
static bool take_token(const rt_splitter *splitter, rt_bytes *text, rt_bytes *token) {
    int64_t position = rt_find_separator(splitter, *text, 0, text->length - splitter->plain_end);
    *token = (rt_bytes){text->data, position < 0 ? text->length : position};
    int64_t taken = position + rt_separator_bytes(splitter);
    *text = position < 0 ? (rt_bytes){0} : (rt_bytes){text->data + taken, text->length - taken};
    return position >= 0;
}

static void skip_separators(const rt_splitter *splitter, rt_bytes *text) {
    rt_bytes set = splitter->separator;
    while (text->length > 0 && memchr(set.data, text->data[0], (size_t)set.length) != NULL &&
           !rt_abandons_at(splitter->run, text->length)) {
        *text = (rt_bytes){text->data + 1, text->length - 1};
    }
}

// Counts the tokens, and lists those that have a place.
static int64_t walk_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list) {
    int64_t count = 0;
    for (bool goes_on = true; goes_on && !rt_abandons(splitter->run); count++) {
        bool is_last = count == splitter->most_splits;
        if (splitter->skips_empty && !(is_last && count == 0)) {
            skip_separators(splitter, &text);
        }
        if (splitter->skips_empty && text.length == 0 && !is_last) {
            break;
        }
        rt_bytes token = text;
        goes_on = !is_last && (take_token(splitter, &text, &token) || splitter->skips_empty);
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
    return RT_AVX2_OR(splitter->level, rt_count_marked_with_avx2(splitter, text),
                      rt_count_marked(splitter, text));
}

void rt_list_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list) {
    if (splitter->separator.length == 0) {
        list->next = list_bytes(text, *list);
    } else if (!takes_marks(splitter)) {
        walk_tokens(splitter, text, list);
    } else if (text.length > 0) {
        list->next = RT_AVX2_OR(splitter->level, rt_list_marked_with_avx2(splitter, text, list),
                                rt_list_marked(splitter, splitter->skips_empty, text, *list));
    }
    RT_FOR_STRETCHES (splitter->run, i, 0, list->end - list->next) {
        list->next[i] = 0;
    }
    list->next = list->end;
}

// Two occurrences of a separator cannot overlap unless its first byte comes again in it.
bool rt_splits_anywhere(const rt_splitter *splitter) {
    rt_bytes separator = splitter->separator;
    return splitter->most_splits < 0 &&
           (splitter->is_set || separator.length == 0 ||
            memchr(separator.data + 1, separator.data[0], (size_t)separator.length - 1) == NULL);
}
