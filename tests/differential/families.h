// The steps that random programs are made of, in families: one for each file of families/.
#ifndef TESTS_DIFFERENTIAL_FAMILIES_H
#define TESTS_DIFFERENTIAL_FAMILIES_H

#include "tests/differential/generator.h"

typedef struct step {
    value (*take)(generator *g, value x);
    bool (*accepts)(const generator *g, value x);
} step;

typedef struct family {
    const step *steps; // the simplest first; a step that is listed twice is twice as likely
    size_t step_count;
} family;

#define DEFINE_FAMILY(name, steps) const family name##_family = {steps, IR_COUNT(steps)}

// The name, the weight, and whether every result's zeros have the same signs however it is run.
// A weight of 0 is for a family that only takes over the values which no chosen one accepts.
#define FAMILIES(X)            \
    X(elementwise, 6, true)    \
    X(exact_math, 10, true)    \
    X(inexact_math, 3, true)   \
    X(algebra, 2, false)       \
    X(sets, 2, false)          \
    X(unknown_sizes, 0, false) \
    X(changing, 2, false)      \
    X(callbacks, 1, true)      \
    X(views, 12, true)         \
    X(reductions, 7, false)    \
    X(indexing, 7, false)      \
    X(contraction, 4, false)   \
    X(control, 5, false)       \
    X(ragged, 7, false)        \
    X(sparse, 2, false)        \
    X(strings, 3, false)       \
    X(draws, 1, false)         \
    X(variables, 2, false)     \
    X(gradients, 3, false)

#define X(name, weight, keeps_zeros) extern const family name##_family;
FAMILIES(X)
#undef X

// Chooses the families of a program: all, some, or mostly one.
void choose_families(generator *g);

// One step of those families, or x itself if none accepts it.
value take_step(generator *g, value x);

// Steps that other families build on.
value unary_step(generator *g, value x);
value expand_step(generator *g, value x);
value transpose_step(generator *g, value x);

#endif
