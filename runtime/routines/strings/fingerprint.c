// Every constant here is part of the function's definition, and has no other meaning.
#include "runtime/routines/strings/fingerprint.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/run.h"

enum {
    BLOCK_BYTES = 64
};

static const uint64_t primes[] = {0xc3a5c85c97cb3127, 0xb492b66fbe98f273, 0x9ae16a3b2f90404f};

typedef struct word_pair {
    uint64_t low;
    uint64_t high;
} word_pair;

// What a long text has come to so far: three words, and a pair from each half of the last block.
typedef struct digest {
    uint64_t x, y, z;
    word_pair front, back;
} digest;

static uint64_t bytes_at(const char *at, size_t count) {
    uint64_t word = 0;
    memcpy(&word, at, count);
    return word;
}

static uint64_t word_at(const char *at, int64_t index) {
    return bytes_at(at + (index * 8), 8);
}

static uint64_t rotate_right(uint64_t word, int bits) {
    return (word >> bits) | (word << (64 - bits));
}

static uint64_t fold(uint64_t word) {
    return word ^ (word >> 47);
}

static uint64_t merge(word_pair pair, uint64_t factor) {
    return fold((pair.high ^ fold((pair.low ^ pair.high) * factor)) * factor) * factor;
}

static uint64_t of_up_to_16_bytes(rt_bytes text, uint64_t factor) {
    uint64_t length = (uint64_t)text.length;
    if (length == 0) {
        return primes[2];
    }
    const char *end = text.data + length;
    if (length < 4) {
        uint64_t early = bytes_at(text.data, 1) + (bytes_at(text.data + (length / 2), 1) << 8);
        uint64_t late = length + (bytes_at(end - 1, 1) << 2);
        return fold((early * primes[2]) ^ (late * primes[0])) * primes[2];
    }
    if (length < 8) {
        return merge((word_pair){length + (bytes_at(text.data, 4) << 3), bytes_at(end - 4, 4)},
                     factor);
    }
    uint64_t first = word_at(text.data, 0) + primes[2];
    uint64_t last = word_at(end, -1);
    return merge((word_pair){(rotate_right(last, 37) * factor) + first,
                             (rotate_right(first, 25) + last) * factor},
                 factor);
}

static word_pair stir(const uint64_t words[4], uint64_t salt) {
    return (word_pair){rotate_right(words[0] + words[1], 43) + rotate_right(words[2], 30) +
                           words[3],
                       words[0] + rotate_right(words[1] + salt, 18) + words[2]};
}

static uint64_t of_up_to_64_bytes(rt_bytes text, uint64_t factor) {
    const char *end = text.data + text.length;
    bool has_middle = text.length > 32;
    uint64_t first = word_at(text.data, 0) * primes[has_middle ? 2 : 1];
    word_pair outer = stir((uint64_t[]){first, word_at(text.data, 1), word_at(end, -1) * factor,
                                        word_at(end, -2) * primes[2]},
                           primes[2]);
    uint64_t hash = merge(outer, factor);
    if (!has_middle) {
        return hash;
    }
    uint64_t inner[] = {word_at(text.data, 2) * factor, word_at(text.data, 3),
                        (outer.low + word_at(end, -4)) * factor,
                        (hash + word_at(end, -3)) * factor};
    return merge(stir(inner, first), factor);
}

static inline word_pair of_half_block(const char *at, word_pair seeds) {
    uint64_t start = seeds.low + word_at(at, 0);
    uint64_t sum = start + word_at(at, 1) + word_at(at, 2);
    uint64_t turned = rotate_right(seeds.high + start + word_at(at, 3), 21) + rotate_right(sum, 44);
    return (word_pair){sum + word_at(at, 3), turned + start};
}

static inline digest absorb(digest old, const char *block, uint64_t factor, uint64_t weight) {
    uint64_t x = (rotate_right(old.x + old.y + old.front.low + word_at(block, 1), 37) * factor) ^
                 (old.back.high * weight);
    uint64_t y = (rotate_right(old.y + old.front.high + word_at(block, 6), 42) * factor) +
                 (old.front.low * weight) + word_at(block, 5);
    uint64_t z = rotate_right(old.z + old.back.low, 33) * factor;
    word_pair front_seeds = {old.front.high * factor, x + old.back.low};
    word_pair back_seeds = {z + old.back.high, y + word_at(block, 2)};
    return (digest){z, y, x, of_half_block(block, front_seeds),
                    of_half_block(block + (BLOCK_BYTES / 2), back_seeds)};
}

// The last block ends with the text, and so may overlap the one before.
static uint64_t of_blocks(rt_run *run, rt_bytes text) {
    const uint64_t seed = 81;
    digest state = {(seed * primes[2]) + word_at(text.data, 0), (seed * primes[1]) + 113};
    state.z = fold((state.y * primes[2]) + 113) * primes[2];
    for (int64_t start = 0; start + BLOCK_BYTES < text.length; start += BLOCK_BYTES) {
        if (run != NULL && rt_abandons_at(run, start + BLOCK_BYTES)) {
            return 0;
        }
        state = absorb(state, text.data + start, primes[1], 1);
    }
    uint64_t factor = primes[1] + (2 * (state.z & 0xff));
    state.back.low += (uint64_t)(text.length - 1) % BLOCK_BYTES;
    state.front.low += state.back.low;
    state.back.low += state.front.low;
    state = absorb(state, text.data + text.length - BLOCK_BYTES, factor, 9);
    uint64_t lows = merge((word_pair){state.front.low, state.back.low}, factor);
    uint64_t highs = merge((word_pair){state.front.high, state.back.high}, factor);
    return merge((word_pair){lows + (fold(state.y) * primes[0]) + state.z, highs + state.x},
                 factor);
}

uint64_t rt_fingerprint(rt_run *run, rt_bytes text) {
    uint64_t factor = primes[2] + (2 * (uint64_t)text.length);
    if (text.length <= 16) {
        return of_up_to_16_bytes(text, factor);
    }
    return text.length <= BLOCK_BYTES ? of_up_to_64_bytes(text, factor) : of_blocks(run, text);
}
