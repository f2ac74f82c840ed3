#include "runtime/routines/strings/utf8.h"

#include <string.h>

#include "runtime/routines/strings/utf8_rules.h"

RT_INLINE uint64_t from_plainly(const void *block, uint8_t bound) {
    rt_byte_vector is_from[RT_BLOCK_VECTORS];
#pragma GCC unroll 4
    for (int i = 0; i < RT_BLOCK_VECTORS; i++) {
        is_from[i] = (rt_byte_vector)(((const rt_byte_vector *)block)[i] >= bound);
    }
    return rt_bits_of_block(is_from);
}

static rt_utf8_marks mark_plainly(rt_bytes block, uint8_t least_byte) {
    rt_byte_vector bytes[RT_BLOCK_VECTORS] = {0};
    memcpy(bytes, block.data, (size_t)block.length);
    return rt_utf8_mark(from_plainly, bytes, block.length, least_byte);
}

static void decode_plainly(rt_bytes block, uint64_t starts, int32_t *codes) {
    uint8_t bytes[RT_UTF8_BLOCK + U8_MAX_LENGTH] = {0};
    memcpy(bytes, block.data, (size_t)block.length);
    for (; starts != 0; starts &= starts - 1) {
        uint32_t word = 0;
        memcpy(&word, bytes + __builtin_ctzll(starts), sizeof(word));
        uint32_t kind = (word >> 4) & 0xf;
        word &= rt_utf8_payloads[kind];
        uint32_t pairs = ((word & 0x00ff00ff) << 6) | ((word >> 8) & 0x00ff00ff);
        *codes++ = (int32_t)((((pairs & 0xffff) << 12) | (pairs >> 16)) >> rt_utf8_shifts[kind]);
    }
}

rt_utf8_reader rt_utf8_reader_for(rt_cpu_level level) {
    static const rt_utf8_reader plain = {mark_plainly, decode_plainly};
    return RT_AVX512_OR(level, rt_utf8_reader_avx512, plain);
}
