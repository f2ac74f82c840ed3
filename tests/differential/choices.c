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

int64_t choose(chooser *from, int64_t limit, choice_role role) {
    uint64_t place = mix(from->at.step, from->at.position++);
    int64_t value = (int64_t)(mix(from->source->seed, place) % (uint64_t)limit);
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

cursor enter_step(chooser *from) {
    uint64_t step = mix(from->at.step, ~from->at.child_count++);
    cursor outer = from->at;
    from->at = (cursor){step};
    return outer;
}
