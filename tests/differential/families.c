#include "tests/differential/families.h"

#include <string.h>

enum {
    // A favoured family takes about two steps in three.
    FAVOURED_WEIGHT = 100
};

static const struct {
    const char *name;
    const family *steps;
    int weight;
    bool keeps_zeros;
} families[] = {
#define X(name, weight, keeps_zeros) {#name, &name##_family, weight, keeps_zeros},
    FAMILIES(X)
#undef X
};

_Static_assert(IR_COUNT(families) <= MAX_FAMILIES, "the generator has a weight for each family");

static bool is_listed(const char *name, const char *list) {
    size_t length = strlen(name);
    for (const char *at = strstr(list, name); at != NULL; at = strstr(at + 1, name)) {
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static size_t any_family(generator *g) {
    int64_t total = 0;
    for (size_t i = 0; i < IR_COUNT(families); i++) {
        total += g->weights[i];
    }
    int64_t left = below(g, total > 0 ? total : 1);
    size_t index = 0;
    while (total > 0 && left >= g->weights[index]) {
        left -= g->weights[index++];
    }
    return index;
}

void choose_families(generator *g) {
    const char *list = g->choices.source->families;
    for (size_t i = 0; i < IR_COUNT(families); i++) {
        g->weights[i] = list == NULL || is_listed(families[i].name, list) ? families[i].weight : 0;
    }
    size_t favoured = any_family(g);
    bool has_favourite = chance(g, 50);
    bool has_few = chance(g, 30);
    for (size_t i = 0; i < IR_COUNT(families); i++) {
        g->weights[i] *= !has_few || i == favoured || chance(g, 40);
    }
    g->weights[favoured] = has_favourite ? FAVOURED_WEIGHT : g->weights[favoured];
}

// The first step from this one on that accepts x, or NULL.
static const step *accepting_step(const generator *g, const family *steps, size_t first, value x) {
    for (size_t i = 0; i < steps->step_count; i++) {
        const step *next = &steps->steps[(first + i) % steps->step_count];
        if (next->accepts(g, x)) {
            return next;
        }
    }
    return NULL;
}

value take_step(generator *g, value x) {
    size_t first_family = any_family(g);
    size_t first_step = (size_t)below(g, INT16_MAX);
    for (size_t i = 0; i < IR_COUNT(families); i++) {
        size_t index = (first_family + i) % IR_COUNT(families);
        const step *next = g->weights[index] > 0 || families[index].weight == 0
                               ? accepting_step(g, families[index].steps, first_step, x)
                               : NULL;
        if (next != NULL) {
            g->program->has_loose_zeros |= !families[index].keeps_zeros;
            return next->take(g, x);
        }
    }
    return x;
}
