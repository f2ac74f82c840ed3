// Models written in C against runtime/abi.h, for testing the runtime without the compiler.
#ifndef TESTS_SUPPORT_FAKE_MODEL_H
#define TESTS_SUPPORT_FAKE_MODEL_H

#include "runtime/abi.h"

// From x: int32[rows, 2] and an unneeded input, computes half: int32[rows, 2] and then
// sum: int32[rows], the sum of each row of halves. It takes one temporary of the size of x, and
// HALVES_SCRATCH_BYTES for each thread. An odd element fails the run.
extern const wf_model halves_model;

enum {
    HALVES_SCRATCH_BYTES = 100
};

// The arguments of one wf_rt_launch().
typedef struct fake_launch {
    rt_kernel *kernel;
    const void *arguments;
    int64_t tiles;
    int64_t tile_cycles;
    int64_t scratch_bytes;
} fake_launch;

// A tile so slow that each thread is worth a hand-off, and each chunk is one tile.
enum {
    SLOW_TILE_CYCLES = 100 * 1000 * 1000
};

// Runs a model that makes only this launch. Site 0 is OUT_OF_RANGE and site 1 is ABORTED, each
// with one value.
wf_status run_launch(fake_launch launch, const wf_run_options *options, wf_error *error);

// An allocator that counts. Pass &counter.allocator to a run.
typedef struct counting_allocator {
    wf_allocator allocator;
    int calls;
    int failing_call; // counted from 1
    size_t live_bytes;
    size_t total_bytes; // of every block, released or not
} counting_allocator;

void counting_allocator_init(counting_allocator *counter);

#endif
