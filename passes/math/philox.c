// Each 32-bit word lives in the low half of a 64-bit lane, whose high half may hold anything. The
// machine's widening multiply reads just those halves, so a round is two multiplies, two shifts and
// two three-way xors, with no shuffle.
#include "passes/math/philox.h"

enum {
    ROUNDS = 10,
    WORD_BITS = 32,
};

static const int64_t multipliers[] = {0xd2511f53, 0xcd9e8d57};
// The first bits of the golden ratio's fraction, and of that of the square root of 3.
static const int64_t key_steps[] = {0x9e3779b9, 0xbb67ae85};

static term high_half(const math *m, term x) {
    return shift_right(m, x, WORD_BITS);
}

static void run_round(const math *m, term *words, const term *keys) {
    term products[2];
    for (size_t pair = 0; pair < 2; pair++) {
        term word = bit_and(m, words[2 * pair], integer(m, UINT32_MAX));
        products[pair] = multiply(m, word, integer(m, multipliers[pair]));
    }
    for (size_t pair = 0; pair < 2; pair++) {
        term product = products[1 - pair];
        words[2 * pair] =
            bit_xor(m, high_half(m, product), bit_xor(m, words[(2 * pair) + 1], keys[pair]));
        words[(2 * pair) + 1] = product;
    }
}

term math_philox(const math *m, const term *operands) {
    term words[] = {operands[0], high_half(m, operands[0]), operands[1], high_half(m, operands[1])};
    term keys[] = {operands[2], high_half(m, operands[2])};
    run_round(m, words, keys);
    for (int round = 1; round < ROUNDS; round++) {
        for (size_t pair = 0; pair < 2; pair++) {
            keys[pair] = add(m, keys[pair], integer(m, key_steps[pair]));
        }
        run_round(m, words, keys);
    }
    term chosen = words[0];
    for (int word = 1; word < (int)IR_COUNT(words); word++) {
        chosen = choose(m, equal(m, operands[3], integer(m, word)), words[word], chosen);
    }
    return loop_cast(m->builder, chosen, WF_UINT32);
}
