// Data for the classifier: noisy points on three interleaved spirals, labelled by their spiral.
#ifndef EXAMPLES_SPIRALS_H
#define EXAMPLES_SPIRALS_H

#include <math.h>
#include <stdint.h>

enum {
    SPIRALS = 3,
    BATCH = 64,
};

typedef struct spiral_batch {
    float points[BATCH][2];
    int32_t labels[BATCH];
} spiral_batch;

// From 0 up to 1, by Knuth's linear congruential generator.
static inline double next_uniform(uint64_t *seed) {
    *seed = (*seed * 6364136223846793005U) + 1442695040888963407U;
    return ldexp((double)(*seed >> 11), -53);
}

static inline void draw_batch(spiral_batch *batch, uint64_t *seed) {
    for (int index = 0; index < BATCH; index++) {
        int32_t label = (int32_t)(next_uniform(seed) * SPIRALS);
        double radius = 0.1 + (0.9 * next_uniform(seed));
        double turns = radius + ((label + (0.6 * next_uniform(seed))) / SPIRALS);
        batch->points[index][0] = (float)(radius * cos(2 * M_PI * turns));
        batch->points[index][1] = (float)(radius * sin(2 * M_PI * turns));
        batch->labels[index] = label;
    }
}

#endif
