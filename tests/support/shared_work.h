// Work that takes every lock in Weft, for any thread. Each function returns whether the results
// were right.
#ifndef TESTS_SUPPORT_SHARED_WORK_H
#define TESTS_SUPPORT_SHARED_WORK_H

#include <weft/weft.h>

// The setup and the teardown of a group of tests.
int start_shared_work(void **state);
int free_shared_work(void **state);

extern wf_store *shared_store;
extern wf_profile *shared_profile;
extern wf_state shared_state;

// One program with a sort, a transform, determinants, strings, a draw, a callback and a large
// temporary. Its bits must be those of a first run on one thread.
bool runs_mixed_program(int threads);

// Adds 1 to each element of the variable "counts", and so must find them all equal.
bool counts_up(void);

// The variable's one value, or -1 if its elements differ.
int read_count(void);

// Each builds, compiles, runs and frees. The last shares one graph between its callers.
bool compiles_own_graph(int number);
bool evaluates(int number);
bool compiles_shared_graph(void);

#endif
