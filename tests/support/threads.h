// Running checks on several threads, and in other processes. cmocka's assertions work on only one
// thread, so these checks return whether they hold.
#ifndef TESTS_SUPPORT_THREADS_H
#define TESTS_SUPPORT_THREADS_H

#include <stdbool.h>

// Calls `holds` this many times on each thread. WEFT_TEST_ROUNDS in the environment multiplies
// that.
typedef bool thread_check(int thread, int round);
void assert_on_threads(int thread_count, int round_count, thread_check *holds);

// What a child does to itself reaches no other test. One that hangs is ended, and fails.
bool holds_in_child(bool (*holds)(void));

#endif
