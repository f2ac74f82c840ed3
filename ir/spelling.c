#include "ir/spelling.h"

#include <string.h>

enum {
    // One slip is forgiven for every so many letters.
    LETTERS_PER_SLIP = 3
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool is_same_letter(char a, char b) {
    char folded = (char)(a | ('a' - 'A'));
    return a == b || (folded >= 'a' && folded <= 'z' && folded == (b | ('a' - 'A')));
}

// The fewest insertions, deletions, replacements and swaps of neighbours. Case is free.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][IR_SPELLING_BYTES + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t replaced = above[j - 1] + (is_same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            row[j] = least(replaced, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = least(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[a_length % 3][b_length];
}

void ir_spelling_offer(ir_spelling *spelling, const char *choice) {
    size_t typed_length = strlen(spelling->typed);
    size_t length = strlen(choice);
    if (typed_length > IR_SPELLING_BYTES || length > IR_SPELLING_BYTES) {
        return;
    }
    size_t distance = edit_distance(spelling->typed, typed_length, choice, length);
    bool is_abbreviation =
        typed_length >= LETTERS_PER_SLIP && strncmp(spelling->typed, choice, typed_length) == 0;
    bool is_near = is_abbreviation || distance <= typed_length / LETTERS_PER_SLIP;
    if (is_near && (spelling->nearest == NULL || distance < spelling->distance)) {
        spelling->nearest = choice;
        spelling->distance = distance;
    }
}

const char *ir_suggestion(ir_context *context, const ir_spelling *spelling) {
    return spelling->nearest == NULL
               ? ""
               : ir_format(context, " (did you mean \"%s\"?)", spelling->nearest);
}
