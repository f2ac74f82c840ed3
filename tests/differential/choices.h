// The choices that make a random program. Each is a hash of the seed and of its place: which step
// draws it, and how many that step has drawn. So changing or leaving out one step disturbs no
// other, and a body that is traced twice makes the same choices. 0 is always the simplest choice.
#ifndef TESTS_DIFFERENTIAL_CHOICES_H
#define TESTS_DIFFERENTIAL_CHOICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_CHOICES = 1024
};

typedef enum choice_role {
    CHOICE_DETAIL,
    CHOICE_STEP, // whether a step is taken
    CHOICE_SIZE,
    CHOICE_NOISE, // no value is simpler than another
} choice_role;

typedef struct choice {
    uint64_t place;
    int64_t value;
    choice_role role;
} choice;

typedef struct choice_list {
    size_t count;
    choice items[MAX_CHOICES];
} choice_list;

// All that decides a program, and how it is compared.
typedef struct recipe {
    uint64_t seed;
    const char *families; // names with commas between them, or NULL for all
    int64_t extra_steps;
    choice_list changes; // these take the place of the seed's choices
} recipe;

typedef struct cursor {
    uint64_t step;
    uint64_t position;
    uint64_t child_count;
} cursor;

typedef struct chooser {
    const recipe *source;
    choice_list *drawn; // gets the first choices of each step, unless it is NULL
    cursor at;
} chooser;

// A number from 0 up to `limit`.
int64_t choose(chooser *from, int64_t limit, choice_role role);

// True so many times in 100. It is recorded as 0 or 1.
bool choose_flag(chooser *from, int percent);

// Moves to the next step inside the present one. Assign the result to `at` to come back.
cursor enter_step(chooser *from);

// Sets the choice at its place, if the list has room.
void set_choice(choice_list *list, choice wanted);

// Bulk data comes from noise, which one choice seeds.
uint64_t noise_bits(uint64_t *noise);
int64_t noise_below(uint64_t *noise, int64_t limit);

#endif
