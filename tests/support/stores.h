// Variables in the `graph` of ops.h, and a store for them. The test fails if a call does.
#ifndef TESTS_SUPPORT_STORES_H
#define TESTS_SUPPORT_STORES_H

#include "tests/support/programs.h"

// An empty one for each test.
extern wf_store *store;

// Lists a test that has that, and what PROGRAM_TEST gives.
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, start_store, free_store)
int start_store(void **state);
int free_store(void **state);

// A constant from nested lists, as in "[[1, 2], [3, 4]]", and a variable that starts as one.
wf_tensor *floats_of(const char *lists);
wf_tensor *ints_of(const char *lists);
wf_tensor *float_variable(const char *name, const char *lists);

// Initialises the store, and compiles the graph.
const wf_program *initialized(const wf_compile_options *options);

// Runs the program on the store, with as many arrays as it takes. `outputs` may be NULL to drop
// them. The first returns the message, or "".
const char *failure_on_store(const wf_program *program, const wf_array *inputs, wf_array *outputs,
                             wf_run_options options);
void run_on_store(const wf_program *program, const wf_array *inputs, wf_array *outputs);

// What an array prints, as one line with no padding, such as "int32[2] [1, 2]". It releases the
// array, and the text lasts until the next call.
const char *take_text(wf_array *array);
const char *stored_text(const char *name);

#define assert_stored(name, text) assert_string_equal(stored_text(name), text)
#define assert_taken(array, text) assert_string_equal(take_text(array), text)

#endif
