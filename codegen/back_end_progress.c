#include "codegen/back_end_progress.h"

#include <string.h>

#include "codegen/llvm_gate.h"
#include "codegen/llvm_memory.h"

void follow_back_end(back_end_progress *state, const emitter *out) {
    const ir_progress *listener = out->progress;
    if (listener->function == NULL) {
        return;
    }
    *state = (back_end_progress){listener, .now = {"asm"}};
    for (LLVMValueRef function = LLVMGetFirstFunction(out->module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMIsDeclaration(function)) {
            add_attribute(out, function, "warn-stack-size", "0");
            state->now.total += count_instructions(function);
            size_t length = 0;
            const char *name = LLVMGetValueName2(function, &length);
            ir_map_put(out->context, &state->done_after, name, length,
                       ir_copy(out->context, &state->now.total, sizeof(size_t)));
        }
    }
    set_inside_llvm(false);
    ir_report_progress(out->context, listener, state->now);
    set_inside_llvm(true);
}

void note_diagnostic(back_end_progress *state, LLVMDiagnosticInfoRef diagnostic) {
    if (state->listener == NULL || state->is_cancelled) {
        return;
    }
    // As in: stack frame size (56) exceeds limit (0) in function 'kernel3'
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    const char *quote = strchr(text, '\'');
    const size_t *done =
        quote == NULL ? NULL : ir_map_get(&state->done_after, quote + 1, strcspn(quote + 1, "'"));
    LLVMDisposeMessage(text);
    if (done != NULL && *done > state->now.done) {
        state->now.done = *done;
        set_inside_llvm(false);
        state->is_cancelled = !ir_progress_goes_on(state->listener, state->now);
        set_inside_llvm(true);
    }
}
