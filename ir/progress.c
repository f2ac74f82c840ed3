#include "ir/progress.h"

bool ir_progress_goes_on(const ir_progress *listener, wf_progress progress) {
    return listener->function == NULL || listener->function(&progress, listener->context);
}

void ir_fail_as_cancelled(ir_context *context) {
    ir_fail(context, WF_CANCELLED, "the compilation was cancelled");
}

void ir_report_progress(ir_context *context, const ir_progress *listener, wf_progress progress) {
    if (!ir_progress_goes_on(listener, progress)) {
        ir_fail_as_cancelled(context);
    }
}
