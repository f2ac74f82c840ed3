#include "tests/differential/choices.h"

enum {
    // A step that draws more is drawing data, which is not worth changing one by one.
    CHANGEABLE_POSITIONS = 48
};

// The finaliser of SplitMix64.
uint64_t noise_bits(uint64_t *noise) {
    uint64_t bits = *noise += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

int64_t noise_below(uint64_t *noise, int64_t limit) {
    return (int64_t)(noise_bits(noise) % (uint64_t)limit);
}

static uint64_t mix(uint64_t first, uint64_t second) {
    uint64_t noise = noise_bits(&first) + second;
    return noise_bits(&noise);
}

static size_t index_of(const choice_list *list, uint64_t place) {
    size_t index = 0;
    while (index < list->count && list->items[index].place != place) {
        index++;
    }
    return index;
}

void set_choice(choice_list *list, choice wanted) {
    size_t index = index_of(list, wanted.place);
    if (index < MAX_CHOICES) {
        list->items[index] = wanted;
        list->count += index == list->count;
    }
}

static uint64_t next_bits(const chooser *from) {
    return mix(from->source->seed, mix(from->at.step, from->at.position));
}

// Takes the next place, whose choice is `value` unless the recipe changes it.
static int64_t settle(chooser *from, int64_t value, int64_t limit, choice_role role) {
    uint64_t place = mix(from->at.step, from->at.position++);
    if (from->at.position > CHANGEABLE_POSITIONS) {
        return value;
    }
    const choice_list *changes = &from->source->changes;
    size_t index = index_of(changes, place);
    value = index < changes->count ? changes->items[index].value % limit : value;
    if (from->drawn != NULL) {
        set_choice(from->drawn, (choice){place, value, role});
    }
    return value;
}

int64_t choose(chooser *from, int64_t limit, choice_role role) {
    return settle(from, (int64_t)(next_bits(from) % (uint64_t)limit), limit, role);
}

bool choose_flag(chooser *from, int percent) {
    return settle(from, (int)(next_bits(from) % 100) < percent, 2, CHOICE_DETAIL) != 0;
}

cursor enter_step(chooser *from) {
    uint64_t step = mix(from->at.step, ~from->at.child_count++);
    cursor outer = from->at;
    from->at = (cursor){step};
    return outer;
}
