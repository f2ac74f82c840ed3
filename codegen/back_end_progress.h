// Follows LLVM's back end, which takes the functions one at a time, in the module's order.
//
// The C API has no hook for that. But a function that asks to be warned of any stack frame gets a
// diagnostic once its frame is laid out, which is near its end, and the request changes no code.
#ifndef CODEGEN_BACK_END_PROGRESS_H
#define CODEGEN_BACK_END_PROGRESS_H

#include "codegen/emitter.h"

// Zeroed, it follows nothing.
typedef struct back_end_progress {
    const ir_progress *listener;
    ir_map done_after; // from the name of a function
    wf_progress now;   // in instructions
    bool is_cancelled;
} back_end_progress;

// Reports the start of the stage, and so may fail.
void follow_back_end(back_end_progress *state, const emitter *out);

// Takes every diagnostic. It only notes a cancellation, since nothing may jump through LLVM.
void note_diagnostic(back_end_progress *state, LLVMDiagnosticInfoRef diagnostic);

#endif
