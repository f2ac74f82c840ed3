// The values that are tried in each slot of a call, chosen by the slot's type and name.
#ifndef TESTS_MISUSE_CHOICES_H
#define TESTS_MISUSE_CHOICES_H

#include "tests/misuse/world.h"

typedef enum verdict {
    USUAL = 1, // some call made only of these must succeed
    ODD,       // the call may succeed or be refused
    WRONG,     // it must be refused
    // The same if another argument gives the call its graph.
    WRONG_BESIDE_OTHERS,
} verdict;

typedef struct choice {
    verdict verdict;
    const char *label;
    const void *value; // what the slot gets, or else what `make` works from
    const char *cause; // a pattern that the message must match, if the value is wrong
    void (*make)(world *here, const void *value, void *slot);
} choice;

// The usual ones come first, and a zeroed one last. NULL if there are none for such a slot.
const choice *choices_for(const api_slot *slot);

// Whether the text, or some part of it, fits a shell's pattern with alternatives between bars.
bool fits_pattern(const char *pattern, const char *text, bool is_whole);

#endif
