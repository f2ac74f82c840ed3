// Where a kernel looks at the cancel flag. The runtime looks between tiles, but one tile may hold a
// whole scan. So each loop that could run for long looks too, and the kernel then returns at once.
// It looks in every iteration: running a loop in strips costs short rows more than that does. Only
// scatters come in strips, from strip_loops().
#include "codegen/emitter.h"

// Work is counted in instructions.
enum {
    // A millisecond of arithmetic, and some tens of them if every load misses the cache.
    MOST_UNWATCHED_WORK = 1 << 20,
    LIBRARY_CALL_WORK = 64,
};

static int64_t work_of_loop(const loop_for *loop);

// At most MOST_UNWATCHED_WORK.
static int64_t work_of_block(const loop_block *block) {
    int64_t work = 1;
    for (size_t i = 0; i < block->values.count && work < MOST_UNWATCHED_WORK; i++) {
        const loop_instruction *instruction = &block->values.items[i]->is;
        if (instruction->op == LOOP_FOR) {
            work += work_of_loop(instruction->loop);
        } else {
            work += instruction->op == LOOP_CALL ? LIBRARY_CALL_WORK * instruction->lanes : 1;
        }
    }
    return work < MOST_UNWATCHED_WORK ? work : MOST_UNWATCHED_WORK;
}

static int64_t most_trips(const loop_for *loop) {
    return loop->kind == LOOP_LET || loop->is_tail ? 1 : loop_range_trips(loop->range)->range.high;
}

static int64_t work_of_loop(const loop_for *loop) {
    int64_t body = work_of_block(loop->body);
    int64_t trips = most_trips(loop);
    if (trips <= 0) {
        return 0;
    }
    return trips > MOST_UNWATCHED_WORK / body ? MOST_UNWATCHED_WORK : trips * body;
}

bool may_last_long(const loop_for *loop) {
    return most_trips(loop) > 1 && work_of_loop(loop) == MOST_UNWATCHED_WORK;
}

static void prepare_exit(emitter *out) {
    emit_function *function = out->function;
    LLVMBasicBlockRef here = current_block(out);
    move_to(out, function->prologue);
    function->cancel = emit_runtime_call(out, "wf_rt_cancel_flag", VALUES(function->run));
    function->cancelled = new_block(out, "cancelled");
    move_to(out, here);
}

void emit_cancel_check(emitter *out) {
    if (out->function->cancel == NULL) {
        prepare_exit(out);
    }
    LLVMValueRef flag =
        LLVMBuildLoad2(out->builder, register_type(out, WF_INT32, 1), out->function->cancel, "");
    LLVMSetOrdering(flag, LLVMAtomicOrderingMonotonic);
    LLVMBasicBlockRef after = begin_cold_path(out, LLVMBuildIsNotNull(out->builder, flag, ""));
    LLVMBuildBr(out->builder, out->function->cancelled);
    move_to(out, after);
}

void emit_cancel_exit(emitter *out) {
    emit_function *function = out->function;
    if (function->cancel == NULL) {
        return;
    }
    LLVMBasicBlockRef after = new_block(out, "");
    LLVMBuildBr(out->builder, after);
    move_to(out, function->cancelled);
    emit_runtime_call(out, "wf_rt_abandon", VALUES(function->run));
    LLVMBuildBr(out->builder, after);
    move_to(out, after);
}
