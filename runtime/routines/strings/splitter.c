// Separators of one byte are all marked at once. A longer separator, or a limit on the splits,
// takes one search for each token.
#include "runtime/routines/strings/splitter.h"

#include <string.h>

#include "runtime/routines/strings/marked_tokens.h"
#include "runtime/run.h"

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
    for (; start < text.length; start += RT_BLOCK_BYTES) {
        uint64_t marks = rt_mark_set(separator, text, start);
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
    for (bool goes_on = true; goes_on && !rt_abandons_at(splitter->run, count + 1); count++) {
        bool is_last = count == splitter->most_splits;
        if (splitter->skips_empty && !(is_last && count == 0)) {
            skip_separators(splitter, &text);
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
    return RT_AVX2_OR(splitter->level, rt_count_marked_with_avx2(splitter, text),
                      rt_count_marked(splitter, text));
}

void rt_list_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list) {
    if (splitter->separator.length == 0) {
        list->next = list_bytes(text, *list);
    } else if (!takes_marks(splitter)) {
        walk_tokens(splitter, text, list);
    } else if (text.length > 0) {
        list->next =
            RT_AVX2_OR(splitter->level, rt_list_marked_with_avx2(splitter, text, list),
                       rt_list_marked(splitter->separator, splitter->skips_empty, text, *list));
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
