// Running other programs, and the `weft` command as a user does.
#ifndef TESTS_SUPPORT_COMMANDS_H
#define TESTS_SUPPORT_COMMANDS_H

#include "tests/support/test.h"

// The last argument is NULL. Returns the status that waitpid() gives.
int run_command(const char **arguments);
#define assert_succeeds(...) assert_int_equal(run_command((const char *[]){__VA_ARGS__, NULL}), 0)

// Leaves the command's output in the files "stdout" and "stderr", and returns its exit status.
int weft(const char *line);

// Returns what the command printed.
const char *succeed(const char *line);

void assert_weft_fails(const char *line, int status, const char *cause);

#endif
