// Tells the user's function how far a compilation has come.
#ifndef IR_PROGRESS_H
#define IR_PROGRESS_H

#include <weft/progress.h>

#include "ir/context.h"

typedef struct ir_progress {
    wf_progress_function *function; // may be NULL
    void *context;
} ir_progress;

// Fails with WF_CANCELLED if the function says to stop.
void ir_report_progress(ir_context *context, const ir_progress *listener, wf_progress progress);

// For where no failure may jump: the first returns whether to go on, and the second fails later.
bool ir_progress_goes_on(const ir_progress *listener, wf_progress progress);
_Noreturn void ir_fail_as_cancelled(ir_context *context);

#endif
