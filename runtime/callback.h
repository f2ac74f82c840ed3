// Finding the functions that a model calls.
#ifndef RUNTIME_CALLBACK_H
#define RUNTIME_CALLBACK_H

#include <weft/runtime.h>

// Fails unless the options' callbacks are well formed, and each of the model's has a function. A
// dry run needs no functions.
wf_status rt_check_callbacks(const wf_model *model, const wf_run_options *options, bool is_dry,
                             wf_error *error);

#endif
