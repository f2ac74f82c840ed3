// What a run knows of a profile. It reaches the rest through a pointer, so that a program which
// makes no profile links none of it.
#ifndef RUNTIME_PROFILE_H
#define RUNTIME_PROFILE_H

#include "runtime/run.h"

typedef wf_status rt_runner(const rt_request *request, size_t input_count, size_t output_count);

// The first member of a wf_profile.
typedef struct rt_profile_head {
    // Calls `run`, and adds its time to the profile in the request's options.
    wf_status (*time_run)(rt_runner *run, const rt_request *request, size_t input_count,
                          size_t output_count);
} rt_profile_head;

#endif
