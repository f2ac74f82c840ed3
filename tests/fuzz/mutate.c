// The mutations that suit any bytes, or any text.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

void fuzz_set(fuzz_input *input, rt_bytes bytes) {
    input->size = 0;
    input->data[0] = '\0';
    fuzz_replace(input, 0, 0, bytes);
}

bool fuzz_replace(fuzz_input *input, size_t start, size_t length, rt_bytes bytes) {
    static char copy[FUZZ_MOST_BYTES];
    size_t added = (size_t)bytes.length;
    if (input->size - length + added > FUZZ_MOST_BYTES) {
        return false;
    }
    if (added > 0) {
        memcpy(copy, bytes.data, added);
    }
    memmove(input->data + start + added, input->data + start + length,
            input->size - start - length + 1);
    memcpy(input->data + start, copy, added);
    input->size += added - length;
    return true;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_in_word(char byte) {
    char letter = (char)(byte | ('a' - 'A'));
    return is_digit(byte) || (letter >= 'a' && letter <= 'z') || byte == '_' || byte == '%' ||
           byte == '$';
}

rt_bytes fuzz_token_at(rt_bytes text, size_t position) {
    const char *start = text.data + position;
    const char *limit = text.data + text.length;
    if (start == limit || !is_in_word(*start)) {
        return (rt_bytes){start, start < limit};
    }
    const char *end = start;
    while (start > text.data && is_in_word(start[-1])) {
        start--;
    }
    while (end < limit && is_in_word(*end)) {
        end++;
    }
    return (rt_bytes){start, end - start};
}

rt_bytes fuzz_pick_token(rt_bytes text) {
    return fuzz_token_at(text, fuzz_below((size_t)text.length));
}

static rt_bytes pick_phrase(rt_bytes text) {
    rt_bytes phrase = fuzz_pick_token(text);
    while (fuzz_one_in(2)) {
        phrase.length += fuzz_token_at(text, phrase.data + phrase.length - text.data).length;
    }
    return phrase;
}

static bool change_number(fuzz_input *input) {
    size_t start = fuzz_below(input->size);
    start += strcspn(input->data + start, "0123456789");
    if (!is_digit(input->data[start])) {
        return false;
    }
    while (start > 0 && is_digit(input->data[start - 1])) {
        start--;
    }
    char number[32];
    snprintf(number, sizeof(number), "%" PRId64,
             fuzz_integer(strtoll(input->data + start, NULL, 10)));
    return fuzz_replace(input, start, strspn(input->data + start, "0123456789"), fuzz_text(number));
}

bool fuzz_mutate_tokens(fuzz_input *input, const fuzz_seeds *seeds) {
    rt_bytes old = pick_phrase((rt_bytes){input->data, (int64_t)input->size});
    size_t start = (size_t)(old.data - input->data);
    switch (fuzz_below(6)) {
    case 0:
        return fuzz_replace(input, start, (size_t)old.length, (rt_bytes){0});
    case 1:
        return fuzz_replace(input, start, (size_t)old.length, pick_phrase(fuzz_pick_seed(seeds)));
    case 2:
        return fuzz_replace(input, start, 0, pick_phrase(fuzz_pick_seed(seeds)));
    case 3:
        // Many copies find the limits on lengths and on nesting.
        for (size_t i = (size_t)1 << fuzz_below(fuzz_one_in(4) ? 10 : 2); i > 0; i--) {
            fuzz_replace(input, start, 0, old);
        }
        return true;
    default:
        return change_number(input);
    }
}

static void mutate_bytes(fuzz_input *input) {
    size_t start = fuzz_below(input->size);
    size_t rest = input->size - start;
    char byte = (char)fuzz_below(UINT8_MAX + 1);
    if (fuzz_one_in(8)) {
        fuzz_replace(input, start, rest, (rt_bytes){0});
    } else {
        fuzz_replace(input, start, rest > 0 && !fuzz_one_in(4), (rt_bytes){&byte, !fuzz_one_in(4)});
    }
}

// A change that is refused has had its whole check by then. libFuzzer neither times nor saves what
// a mutator tries.
static bool parses(const fuzz_target *target, const fuzz_input *input) {
    wf_error error;
    wf_graph *graph = wf_graph_new();
    rt_bytes bytes = {input->data, (int64_t)input->size};
    fuzz_write_file(fuzz_scratch_path(), bytes);
    fuzz_limit_time(true);
    wf_status status = target->parse(graph, bytes, &error);
    fuzz_limit_time(false);
    wf_graph_free(graph);
    return fuzz_accepts("parsing", status, &error);
}

void fuzz_mutate(const fuzz_target *target, fuzz_input *input, const fuzz_seeds *seeds) {
    static fuzz_input kept;
    const int most_attempts = 100;
    bool must_parse = target->parse != NULL && !fuzz_one_in(4);
    size_t wanted = 1 + fuzz_below(must_parse ? 10 : 2);
    for (int attempt = 0; attempt < most_attempts && wanted > 0; attempt++) {
        fuzz_set(&kept, (rt_bytes){input->data, (int64_t)input->size});
        if (target->mutate(input, seeds) && (!must_parse || parses(target, input))) {
            wanted--;
        } else {
            fuzz_set(input, (rt_bytes){kept.data, (int64_t)kept.size});
        }
    }
    if (!must_parse && (wanted > 0 || fuzz_one_in(8))) {
        mutate_bytes(input);
    }
}
