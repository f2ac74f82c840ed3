// Stands between Weft and each call that can fail for want of memory, threads or disk. The linker's
// --wrap puts it there, and Jansson and ICU are given allocators that go through it.
#ifndef TESTS_FAULTS_FAILING_CALLS_H
#define TESTS_FAULTS_FAILING_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum call_kind {
    CALL_ALLOCATES,
    CALL_USES_ARENA,
    CALL_USES_FILES,
    CALL_STARTS,
} call_kind;

typedef struct seen_call {
    const char *name;
    call_kind kind;
    const void *site; // where it returns to
    uint64_t path;    // a hash of its last few callers
} seen_call;

typedef struct fault_plan {
    size_t index; // of the call that fails, or SIZE_MAX to list the calls instead
    bool lasts;   // every later call for the same resource fails too
    bool kills;   // the process gets SIGKILL in place of the call
} fault_plan;

// Comes first. The plan and the list are shared with child processes.
void set_up_failing_calls(void);

void arm_faults(fault_plan plan);
void disarm_faults(void);

// The calls that were last listed.
const seen_call *listed_calls(size_t *count);

// The bytes that Weft has mapped and not unmapped.
int64_t mapped_bytes(void);

#endif
