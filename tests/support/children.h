// Runs an action in a process of its own, on a small stack, and measures it.
#ifndef TESTS_SUPPORT_CHILDREN_H
#define TESTS_SUPPORT_CHILDREN_H

#include <weft/runtime.h>

typedef struct child_report {
    wf_error error;   // a crash, or running out of time, is WF_ABORTED
    double seconds;   // of the processor
    double megabytes; // the most that was resident, beyond what the process began with
} child_report;

typedef struct child_limits {
    int seconds;      // of the processor; 0 for no limit
    size_t megabytes; // of new address space; 0 for no limit
} child_limits;

typedef void child_action(const void *argument, wf_error *error);

// The stack has 256 KB, or more under a sanitizer, whose frames are larger.
child_report run_in_child(child_action *action, const void *argument, child_limits limits);

typedef struct memory_use {
    double mapped_megabytes;
    double resident_megabytes;
    int mappings;
} memory_use;

memory_use memory_in_use(void);

// Such a build holds freed memory back, and maps far more than it uses.
bool is_sanitized(void);

#endif
