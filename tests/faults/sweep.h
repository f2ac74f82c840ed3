// Repeats a scenario with each of its calls failing in turn, and checks what each attempt leaves.
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include <stdio.h>
#include <weft/weft.h>

// What a scenario may keep between attempts. The sweep frees it.
typedef struct stage {
    wf_graph *graph;
    wf_program *program;
    wf_store *store;
    wf_error error;
    uint64_t answer; // a hash of what the attempt has computed
    const char *argument;
} stage;

// An attempt must give RESOURCE_EXHAUSTED, and leave the working folder and the store as they were,
// or else do just what it does without a fault. Either way it must keep no other resource.
typedef struct scenario {
    const char *name;
    wf_status (*attempt)(stage *on);
    void (*prepare)(stage *on); // before each attempt, with no faults. May be NULL.
    const char *argument;
    // Its attempts take so long that the quick form fails only a sample of its calls.
    bool is_slow;
    // It is also killed at each file operation, which must leave each file old or new, and whole.
    bool writes;
} scenario;

// Each list ends with a zeroed scenario.
extern const scenario library_scenarios[];
extern const scenario command_scenarios[];

void note_bytes(stage *on, const void *bytes, size_t size);

// Also releases the array.
void note_array(stage *on, wf_array *array);

typedef struct sweep_options {
    size_t slow_calls;  // the most that fail, of a slow scenario's calls outside the arena
    size_t arena_calls; // the same inside it. A quick scenario gets many times as many.
    size_t seed;        // chooses among them
    FILE *sites;        // if set, gets the address in this program of each call that was made
} sweep_options;

// Returns the number of attempts that went wrong, and prints each.
size_t sweep(const scenario *tried, const sweep_options *options);

#endif
