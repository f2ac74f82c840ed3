// The measuring of a profiled program, which is all in the entry, around the steps.
#include <weft/profile.h>

#include "codegen/emitter.h"

// An overflow here leaves the count unknown, and must not fail the run or hide one that does.
static LLVMValueRef emit_count(emitter *out, const ir_size *count) {
    LLVMValueRef unknown = emit_integer(out, WF_UNKNOWN_COUNT);
    if (count == NULL) {
        return unknown;
    }
    emit_function *function = out->function;
    LLVMValueRef earlier_overflow = function->overflowed;
    function->overflowed = NULL;
    emit_scope *outer = enter_scope(out);
    LLVMValueRef value = emit_size(out, count);
    leave_scope(out, outer);
    if (function->overflowed != NULL) {
        value = LLVMBuildSelect(out->builder, function->overflowed, unknown, value, "");
    }
    function->overflowed = earlier_overflow;
    return value;
}

void emit_measured(emitter *out, const loop_step *step, step_emitter *emit) {
    const loop_measure *measure = step->measure;
    if (measure == NULL) {
        emit(out, step);
        return;
    }
    LLVMValueRef bytes = emit_count(out, measure->work.bytes);
    LLVMValueRef flops = emit_count(out, measure->work.flops);
    LLVMValueRef start = emit_runtime_call(out, "wf_rt_begin_measure", VALUES(out->function->run));
    emit(out, step);
    emit_runtime_call(out, "wf_rt_end_measure",
                      VALUES(out->function->run, emit_integer(out, (int64_t)measure->index), start,
                             bytes, flops));
}
