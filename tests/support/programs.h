// Compiling, dumping and running the `graph` of ops.h. The test fails if a call does. What these
// functions return lives until the test ends.
#ifndef TESTS_SUPPORT_PROGRAMS_H
#define TESTS_SUPPORT_PROGRAMS_H

#include "tests/support/ops.h"

// Lists a test that has a fresh graph and an empty working folder.
#define PROGRAM_TEST(name) cmocka_unit_test_setup_teardown(name, start_programs, free_programs)
int start_programs(void **state);
int free_programs(void **state);

// Replaces `graph` by an empty one.
void restart_graph(void);

wf_tensor *float_input(const char *name, const char *sizes);

const wf_program *compiled(const wf_compile_options *options);
void write_object(const char *path, const wf_compile_options *options);
const char *dumped(const char *stage, const wf_compile_options *options);

// Takes what wf_dump() or one of its kin returned, with the error that it was given.
const char *kept_text(char *text, const wf_error *error);

// float32 values between 0 and 1, which depend only on their positions.
wf_array sample_floats(wf_shape shape);

// The output of a program that has one input and one output.
wf_array run_on(const wf_program *program, wf_array input, const wf_run_options *options);

// The scratch that one thread needs for float32 inputs of these shapes.
#define SCRATCH_BYTES(program, ...) scratch_bytes(program, (wf_shape[]){__VA_ARGS__})
size_t scratch_bytes(const wf_program *program, const wf_shape *shapes);

#endif
