// Splits one text into tokens, on one thread.
#ifndef RUNTIME_ROUTINES_STRINGS_SPLITTER_H
#define RUNTIME_ROUTINES_STRINGS_SPLITTER_H

#include <stdbool.h>

#include "runtime/cpu.h"
#include "runtime/strings.h"

typedef struct rt_splitter {
    // An empty one makes a token of each byte.
    rt_bytes separator;
    bool is_set; // whether each of its bytes separates, and not only all of them in order
    bool skips_empty;
    // After this many tokens the rest is one more, even if it is empty. Negative for no limit.
    int64_t most_splits;
    rt_cpu_level level;
    struct rt_run *run; // which may abandon a huge text
    // No separator starts in so many bytes at the end of the text, which need not be read.
    int64_t plain_end;
} rt_splitter;

// Places for tokens, from `next` up to `end`.
typedef struct rt_token_list {
    rt_string *next;
    rt_string *end;
    rt_long_strings *room;
} rt_token_list;

int64_t rt_count_tokens(const rt_splitter *splitter, rt_bytes text);

// Fills all the places, of which there is at least one: with tokens, and then with empty strings.
void rt_list_tokens(const rt_splitter *splitter, rt_bytes text, rt_token_list *list);

// Whether a text's tokens are those before any one separator, followed by those after it.
bool rt_splits_anywhere(const rt_splitter *splitter);

// The position of the first separator that starts from `start` up to `end`, or -1.
int64_t rt_find_separator(const rt_splitter *splitter, rt_bytes text, int64_t start, int64_t end);

// The length of what that finds.
static inline int64_t rt_separator_bytes(const rt_splitter *splitter) {
    return splitter->is_set ? splitter->separator.length > 0 : splitter->separator.length;
}

#endif
