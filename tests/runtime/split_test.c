// The routines on tokens, against a scan of one byte at a time.
#include <string.h>
#include <sys/mman.h>

#include "runtime/routines/byte_vectors.h"
#include "runtime/routines/team.h"
#include "runtime/strings.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

enum {
    // Enough for one string to be shared between threads.
    TEXT_BYTES = 100 * RT_PAGE_BYTES,
    MOST_STRINGS = 200,
};

typedef struct rule {
    rt_split_kind kind;
    const char *separator;
    int64_t maxsplit;
} rule;

// Too long to be found by its first and last bytes.
static const char long_separator[] = ",0123456789abcdefghijklmnopqrstuvwxyz ";

static const rule rules[] = {
    {RT_SPLIT_AT_SEPARATOR, ",", -1},
    {RT_SPLIT_AT_SEPARATOR, ",", 2},
    {RT_SPLIT_AT_SEPARATOR, ", ", -1},
    {RT_SPLIT_AT_SEPARATOR, ",,", -1},
    {RT_SPLIT_AT_SEPARATOR, "", -1},
    {RT_SPLIT_AT_BYTES, ", ", -1},
    {RT_SPLIT_AT_BYTES, "", -1},
    {RT_SPLIT_AT_RUNS_OF_BYTES, ",\n", -1},
    {RT_SPLIT_AT_SEPARATOR, ",a ", -1},
    {RT_SPLIT_AT_SEPARATOR, ",a ", 3},
    {RT_SPLIT_AT_SEPARATOR, long_separator, -1},
    {RT_SPLIT_AT_SEPARATOR, long_separator, 1},
};

static char *text; // between two pages that cannot be read
static rt_string tokens[TEXT_BYTES + MOST_STRINGS];
static rt_bytes long_strings[MOST_STRINGS];

static int64_t separator_bytes(rule how, const char *at, const char *end) {
    int64_t length = (int64_t)strlen(how.separator);
    if (how.kind == RT_SPLIT_AT_SEPARATOR && length > 0) {
        return end - at >= length && memcmp(at, how.separator, length) == 0 ? length : 0;
    }
    return strchr(length > 0 ? how.separator : " \n", *at) != NULL;
}

static void assert_token(rt_string token, const char *start, const char *end) {
    rt_bytes bytes = rt_bytes_of_string(token);
    assert_true(bytes.length == end - start && (start == end || bytes.data == start));
}

// Returns their number.
static int64_t assert_tokens(rule how, rt_bytes string, const rt_string *found) {
    bool is_whole = how.kind == RT_SPLIT_AT_SEPARATOR;
    const char *start = string.data;
    const char *end = start + string.length;
    int64_t count = 0;
    if (!is_whole && (how.separator[0] == '\0' || start == end)) {
        for (; start < end; start++) {
            assert_token(found[count++], start, start + 1);
        }
        return count;
    }
    bool keeps_empty = is_whole ? how.separator[0] != '\0' : how.kind == RT_SPLIT_AT_BYTES;
    for (const char *at = start; at < end && count != how.maxsplit;) {
        int64_t width = separator_bytes(how, at, end);
        if (width > 0 && (keeps_empty || at > start)) {
            assert_token(found[count++], start, at);
        }
        at += width > 0 ? width : 1;
        start = width > 0 ? at : start;
    }
    if (keeps_empty || start < end) {
        assert_token(found[count++], start, end);
    }
    return count;
}

static void assert_split(rule how, rt_cpu_level level, rt_string *strings, int64_t count) {
    _Alignas(RT_ALIGNMENT) char scratch[1024];
    rt_run run = {.options = &(wf_run_options){.threads = 3},
                  .cpu_level = level,
                  .scratch = scratch,
                  .scratch_bytes = sizeof(scratch)};
    rt_string separator = rt_string_of(&(rt_long_strings){0},
                                       (rt_bytes){how.separator, (int64_t)strlen(how.separator)});
    int64_t splits[MOST_STRINGS + 1] = {0};
    rt_rows arrays[5] = {{&separator, WF_STRING, 1, 1},
                         {(int64_t[]){how.kind, how.maxsplit}, WF_INT64, 1, 2},
                         {strings, WF_STRING, 1, count},
                         {splits + 1, WF_INT64, 1, count}};
    assert_true(wf_rt_count_tokens(&run, arrays));
    for (int64_t i = 0; i < count; i++) {
        splits[i + 1] += splits[i];
    }
    arrays[3] = (rt_rows){splits, WF_INT64, 1, count + 1};
    arrays[4] = (rt_rows){tokens, WF_STRING, 1, splits[count]};
    assert_true(wf_rt_tokens(&run, arrays));
    for (int64_t i = 0; i < count; i++) {
        assert_int_equal(assert_tokens(how, rt_bytes_of_string(strings[i]), tokens + splits[i]),
                         splits[i + 1] - splits[i]);
    }
    splits[count / 2] = -5;
    assert_true(wf_rt_tokens(&run, arrays));
    assert_int_equal(tokens[0] | tokens[splits[count] - 1], 0);
}

static void assert_every_rule(const rt_bytes *texts, int64_t count) {
    rt_long_strings room = {long_strings};
    rt_string strings[MOST_STRINGS];
    for (int64_t i = 0; i < count; i++) {
        strings[i] = rt_string_of(&room, texts[i]);
    }
    for (size_t i = 0; i < sizeof(rules) / sizeof(*rules); i++) {
        assert_split(rules[i], RT_CPU_BASELINE, strings, count);
        assert_split(rules[i], rt_host_cpu_level(), strings, count);
    }
}

TEST(strings_of_each_length_split_at_both_ends_of_their_memory) {
    rt_bytes texts[MOST_STRINGS];
    for (int i = 0; i < MOST_STRINGS; i++) {
        texts[i] = (rt_bytes){text, i};
    }
    assert_every_rule(texts, MOST_STRINGS);
    for (int i = 0; i < MOST_STRINGS; i++) {
        texts[i] = (rt_bytes){text + TEXT_BYTES - i, i};
    }
    assert_every_rule(texts, MOST_STRINGS);
}

TEST(a_huge_string_with_a_long_token_splits_among_small_ones) {
    memset(text + (TEXT_BYTES / 2), 'x', RT_LONG_STRING + 10);
    assert_every_rule(
        (rt_bytes[]){{text, 5}, {text + 5, TEXT_BYTES - 12}, {text + TEXT_BYTES - 7, 7}}, 3);
}

// Threads search the pieces of a text, and one thread its stretches.
TEST(rare_separators_are_found_where_pieces_and_stretches_meet) {
    const char *separators[] = {", ", ",a ", long_separator};
    for (int i = 0; i < 3; i++) {
        size_t length = strlen(separators[i]);
        const size_t shifts[] = {0, 1, length - 1, length};
        for (int j = 0; j < 4; j++) {
            memset(text, 'x', TEXT_BYTES);
            memcpy(text + RT_STRETCH - shifts[j], separators[i], length);
            memcpy(text + RT_STRETCH + RT_LEAST_PIECE - shifts[3 - j], separators[i], length);
            assert_every_rule(&(rt_bytes){text, TEXT_BYTES}, 1);
        }
    }
}

static int make_text(__attribute__((unused)) void **state) {
    char *pages =
        mmap(NULL, TEXT_BYTES + (2 * RT_PAGE_BYTES), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    text = pages + RT_PAGE_BYTES;
    assert_int_equal(mprotect(text, TEXT_BYTES, PROT_READ | PROT_WRITE), 0);
    uint64_t random = 1;
    for (int i = 0; i < TEXT_BYTES; i++) {
        text[i] = "abcd\xff,, \n"[random_bits(&random) % 9];
    }
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_of_each_length_split_at_both_ends_of_their_memory),
        cmocka_unit_test(a_huge_string_with_a_long_token_splits_among_small_ones),
        cmocka_unit_test(rare_separators_are_found_where_pieces_and_stretches_meet),
    };
    return cmocka_run_group_tests(tests, make_text, NULL);
}
