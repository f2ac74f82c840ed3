// The block decoder against ICU's U8_NEXT, at each CPU level.
#include "runtime/routines/strings/decoder.h"

#include <string.h>

#include "tests/support/random_bits.h"
#include "tests/support/test.h"

enum {
    MOST_BYTES = 256,
    GUARD = -7,
};

// Those on either side of each limit in UTF-8's rules.
static const uint8_t edges[] = {0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed,
                                0xee, 0xef, 0xf0, 0xf1, 0xf3, 0xf4, 0xf5, 0xff};

static rt_decoder decoder_at(rt_cpu_level level, rt_decoded kind) {
    return (rt_decoder){rt_utf8_reader_for(level), kind, RT_UTF8, RT_REPLACEMENT_CHARACTER};
}

static void check_at(rt_cpu_level level, rt_bytes text) {
    int32_t codes[MOST_BYTES + 1];
    int64_t offsets[MOST_BYTES];
    rt_range all = {0, text.length};
    rt_decoder decoder = decoder_at(level, RT_DECODED_CODES);
    int64_t count = rt_count_decoded(&decoder, text, all);
    codes[count] = GUARD;
    rt_decode(&decoder, text, all, codes, (rt_range){0, count});
    decoder.kind = RT_DECODED_OFFSETS;
    rt_decode(&decoder, text, all, offsets, (rt_range){0, count});
    int64_t position = 0;
    for (int64_t i = 0; i < count; i++) {
        assert_true(position < text.length && offsets[i] == position);
        int32_t code = rt_utf8_next(text, &position);
        assert_true(codes[i] == (code < 0 ? RT_REPLACEMENT_CHARACTER : code));
    }
    assert_true(position == text.length && codes[count] == GUARD);
}

static void check(const char *bytes, int64_t length) {
    check_at(RT_CPU_BASELINE, (rt_bytes){bytes, length});
    check_at(rt_host_cpu_level(), (rt_bytes){bytes, length});
}

TEST(every_pair_of_edge_bytes_decodes_alike_anywhere_in_a_block) {
    static const size_t starts[] = {0, 14, 15, 60, 61, 62, 63};
    for (size_t pair = 0; pair < sizeof(edges) * sizeof(edges); pair++) {
        for (size_t i = 0; i < sizeof(starts) / sizeof(starts[0]); i++) {
            char bytes[MOST_BYTES];
            memset(bytes, 0x80, sizeof(bytes));
            memset(bytes, 'a', starts[i]);
            bytes[starts[i]] = (char)edges[pair / sizeof(edges)];
            bytes[starts[i] + 1] = (char)edges[pair % sizeof(edges)];
            for (int64_t length = 1; length <= U8_MAX_LENGTH + 1; length++) {
                check(bytes, (int64_t)starts[i] + length);
            }
        }
    }
}

TEST(mixed_scripts_decode_alike_with_or_without_broken_bytes) {
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char bytes[MOST_BYTES];
        int64_t length = 0;
        while (length < round % (MOST_BYTES - U8_MAX_LENGTH)) {
            uint64_t bits = random_bits(&seed);
            int32_t code = (int32_t)((bits >> 8) % (RT_LAST_CODE_POINT + 1)) >> (bits % 16);
            length += rt_utf8_write(U_IS_SURROGATE(code) ? 'a' : code, bytes + length);
        }
        if (length > 0 && round % 3 == 0) {
            bytes[random_bits(&seed) % length] = (char)edges[round % (sizeof(edges) - 1)];
        }
        check(bytes, length);
    }
}

TEST(valid_text_is_plain_unless_it_has_a_byte_below_the_least) {
    static const char text[] = "naïve\tアヒル 🦆 \xed\x9f\xbf\xf4\x8f\xbf\xbf";
    rt_bytes block = {text, sizeof(text) - 1};
    for (rt_cpu_level level = RT_CPU_BASELINE; level <= rt_host_cpu_level(); level++) {
        assert_true(rt_utf8_reader_for(level).mark(block, 0).is_plain);
        assert_false(rt_utf8_reader_for(level).mark(block, ' ').is_plain);
    }
}

TEST(exactly_the_slots_are_written_however_many_characters_there_are) {
    rt_decoder decoder = decoder_at(rt_host_cpu_level(), RT_DECODED_CODES);
    int32_t codes[] = {GUARD, GUARD, GUARD, GUARD, GUARD, GUARD};
    rt_decode(&decoder, (rt_bytes){"abc", 3}, (rt_range){0, 3}, codes, (rt_range){1, 3});
    assert_memory_equal(codes, ((int32_t[]){GUARD, 'a', 'b', GUARD, GUARD, GUARD}), sizeof(codes));
    rt_decode(&decoder, (rt_bytes){"abc", 3}, (rt_range){0, 3}, codes, (rt_range){0, 5});
    assert_memory_equal(codes, ((int32_t[]){'a', 'b', 'c', 0, 0, GUARD}), sizeof(codes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_edge_bytes_decodes_alike_anywhere_in_a_block),
        cmocka_unit_test(mixed_scripts_decode_alike_with_or_without_broken_bytes),
        cmocka_unit_test(valid_text_is_plain_unless_it_has_a_byte_below_the_least),
        cmocka_unit_test(exactly_the_slots_are_written_however_many_characters_there_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
