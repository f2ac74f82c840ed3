// The measuring of a profiled program, which is all in the entry, around the steps.
#include <weft/profile.h>

#include "codegen/emitter.h"

// An overflow here leaves the count unknown, and must not fail the run or hide one that does.
static LLVMValueRef emit_count(emitter *out, const ir_size *count) {
    LLVMValueRef unknown = emit_integer(out, WF_UNKNOWN_COUNT);
    if (count == NULL || ir_size_is_constant(count, NULL)) {
        return count == NULL ? unknown : emit_size(out, count);
    }
    emit_function *function = out->function;
    LLVMValueRef earlier_overflow = function->overflowed;
    function->overflowed = NULL;
    function->on_overflow = new_block(out, "unknown");
    emit_scope *outer = enter_scope(out);
    LLVMValueRef value = emit_size(out, count);
    stop_on_overflow(out);
    leave_scope(out, outer);

    LLVMBasicBlockRef counted = current_block(out);
    LLVMBasicBlockRef after = new_block(out, "");
    LLVMBuildBr(out->builder, after);
    move_to(out, function->on_overflow);
    LLVMBuildBr(out->builder, after);
    move_to(out, after);
    LLVMValueRef result = LLVMBuildPhi(out->builder, out->int64, "");
    add_incoming(result, value, counted);
    add_incoming(result, unknown, function->on_overflow);
    function->on_overflow = NULL;
    function->overflowed = earlier_overflow;
    return result;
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
