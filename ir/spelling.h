// Finds the name that a person meant, among those that were possible.
#ifndef IR_SPELLING_H
#define IR_SPELLING_H

#include "ir/context.h"

enum {
    // Longer names are never suggested: they are pasted, not typed.
    IR_SPELLING_BYTES = 128
};

// Starts as {.typed = NAME}, and is offered each choice in turn. It borrows the strings.
typedef struct ir_spelling {
    const char *typed;
    const char *nearest; // NULL while no choice is near
    size_t distance;
} ir_spelling;

void ir_spelling_offer(ir_spelling *spelling, const char *choice);

// For a message: ` (did you mean "logits"?)`, or nothing if no choice was near.
const char *ir_suggestion(ir_context *context, const ir_spelling *spelling);

#endif
