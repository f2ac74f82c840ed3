// Runs compiled code, which sanitizers cannot see into, so that any access out of bounds faults.
#ifndef TESTS_GUARDS_GUARDS_H
#define TESTS_GUARDS_GUARDS_H

#include <weft/weft.h>

#include "tests/support/guarded_memory.h"

typedef struct loop_program loop_program;

// As wf_compile(), but each weight, temporary and scratch buffer gets a block of its own, of its
// exact size. The program must run on one thread. `edit` may be NULL, and is for planting bugs.
wf_program *compile_apart(const wf_graph *graph, const wf_compile_options *options,
                          void (*edit)(const loop_program *program), wf_error *error);

typedef struct guarded_run {
    const wf_model *model;
    const wf_array *inputs;
    size_t input_count;
    wf_array *outputs; // zeroed, or from an earlier guarded run
    size_t output_count;
    wf_run_options options; // without an allocator
    guard_side side;
    // For a program from compile_apart(): every block that it or a routine asks for is guarded too,
    // the run takes one thread, and routines use no higher CPU level than the model.
    bool is_apart;
} guarded_run;

// As wf_model_run(), on read-only copies of the inputs. These, the variables and the outputs lie
// exactly against a page that faults. Only one thread may be in this function.
wf_status run_guarded(const guarded_run *request, wf_error *error);

#endif
