// Compares the ways to run one random program.
#ifndef TESTS_DIFFERENTIAL_TRIAL_H
#define TESTS_DIFFERENTIAL_TRIAL_H

#include "tests/differential/choices.h"

// Every program takes the first three, and other sizes if it has any. It takes at most one of the
// rest, since each of those compiles it again.
#define COMPARISONS(X)                                      \
    X(UNOPTIMIZED, "-O0 with the generator's expectations") \
    X(OPTIMIZED, "optimised with -O0")                      \
    X(THREADS, "many threads with one")                     \
    X(SIZES, "the same programs at other sizes")            \
    X(FRACTIONS, "many threads with one, on fractions")     \
    X(APART, "every buffer between guards")                 \
    X(LEVEL, "a second CPU level")                          \
    X(OBJECT, "an object file with the JIT")                \
    X(DUMP, "the parsed dump")                              \
    X(PASS_DUMP, "the parsed dump after a pass")            \
    X(PLAIN, "the plain form")

typedef enum comparison_kind {
#define X(name, text) COMPARE_##name,
    COMPARISONS(X)
#undef X
    COMPARISON_COUNT
} comparison_kind;

const char *comparison_name(comparison_kind kind);

// It is kept up to date during a trial, so in shared memory it tells of a crash too.
typedef struct trial_report {
    // The caller sets these three.
    bool is_brief;        // only the first three comparisons
    bool spares_llvm;     // Weft optimises but LLVM does not, so that long programs are affordable
    bool is_always_apart; // every program takes the turn with its buffers between guards
    comparison_kind latest;
    char setting[64];      // what was being compiled or run
    char difference[4096]; // or ""
    choice_list drawn;
    uint64_t counts[COMPARISON_COUNT];
    uint64_t spared_count;     // of programs that LLVM did not optimise
    uint64_t failed_run_count; // of programs whose bad data was reported
} trial_report;

// Returns whether everything agrees, and adds to the report's counts. `object_path` is a file that
// it may write, and so is the header beside it.
bool run_trial(const recipe *source, const char *object_path, trial_report *report);

// Prints the program's graph, and the shapes and first values of its inputs.
void print_program(const recipe *source);

#endif
