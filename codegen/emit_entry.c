// The entry point. Its steps are shared out among parts, since LLVM's time grows faster than a
// function's size. The parts keep symbols and addresses in one frame, and return 0 to end the run.
#include <stddef.h>

#include "codegen/emitter.h"

enum {
    STEPS_PER_PART = 64
};

// The parameters of a part, after the run.
enum {
    INPUTS = 1,
    FRAME
};

typedef enum slot_kind {
    SYMBOL_SLOT,
    OUTPUT_SLOT,
    SEGMENT_SLOT
} slot_kind;

static LLVMValueRef frame_slot(emitter *out, slot_kind kind, size_t number) {
    size_t key[] = {kind, number};
    LLVMValueRef index = ir_map_get(&out->frame_slots, key, sizeof(key));
    if (index == NULL) {
        index = emit_integer(out, (int64_t)out->frame_slots.count);
        ir_map_put(out->context, &out->frame_slots, key, sizeof(key), index);
    }
    return emit_offset(out, LLVMGetParam(out->function->value, FRAME), out->int64, index);
}

static LLVMValueRef load_symbol(emitter *out, const ir_size *symbol) {
    return LLVMBuildLoad2(out->builder, out->int64, frame_slot(out, SYMBOL_SLOT, symbol->id), "");
}

static void define_symbol(emitter *out, const ir_size *symbol, LLVMValueRef value) {
    LLVMBuildStore(out->builder, value, frame_slot(out, SYMBOL_SLOT, symbol->id));
    bind_size(out, symbol, value);
}

static LLVMValueRef add_bytes(const emitter *out, LLVMValueRef pointer, LLVMValueRef bytes) {
    return emit_offset(out, pointer, LLVMInt8TypeInContext(out->llvm), bytes);
}

static LLVMValueRef load_from_input(const emitter *out, LLVMTypeRef type, size_t port,
                                    size_t offset) {
    LLVMValueRef bytes = emit_integer(out, (int64_t)((port * sizeof(wf_array)) + offset));
    LLVMValueRef address = add_bytes(out, LLVMGetParam(out->function->value, INPUTS), bytes);
    return LLVMBuildLoad2(out->builder, type, address, "");
}

static LLVMValueRef buffer_address(emitter *out, const loop_buffer *buffer) {
    if (buffer->kind == LOOP_BUFFER_INPUT) {
        return load_from_input(out, out->pointer, buffer->place, offsetof(wf_array, data));
    }
    LLVMValueRef base = out->weights;
    if (buffer->kind != LOOP_BUFFER_WEIGHTS) {
        slot_kind kind = buffer->kind == LOOP_BUFFER_OUTPUT ? OUTPUT_SLOT : SEGMENT_SLOT;
        base = LLVMBuildLoad2(out->builder, out->pointer, frame_slot(out, kind, buffer->place), "");
    }
    return buffer->offset == NULL ? base : add_bytes(out, base, emit_size(out, buffer->offset));
}

static LLVMValueRef *emit_sizes(emitter *out, const ir_size *const *sizes, size_t count) {
    LLVMValueRef *values = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = emit_size(out, sizes[i]);
    }
    return values;
}

// Without a site, the runtime has already recorded the failure.
static void stop_if(const emitter *out, LLVMValueRef condition, const loop_site *site,
                    const LLVMValueRef *values) {
    LLVMBasicBlockRef after = begin_cold_path(out, condition);
    if (site != NULL) {
        emit_runtime_call(out, "wf_rt_fail",
                          VALUES(out->function->run, emit_integer(out, (int64_t)site->index),
                                 emit_integer(out, 0), emit_array(out, values, site->value_count)));
    }
    LLVMBuildRet(out->builder, emit_integer(out, 0));
    move_to(out, after);
}

static void stop_on_overflow(const emitter *out) {
    if (out->function->overflowed != NULL) {
        stop_if(out, out->function->overflowed, out->program->overflow_site, NULL);
        out->function->overflowed = NULL;
    }
}

static void emit_condition(emitter *out, const loop_step *step) {
    const ir_condition *condition = step->condition;
    LLVMValueRef left = emit_size(out, condition->left);
    LLVMValueRef right = emit_size(out, condition->right);
    const LLVMValueRef *values = emit_sizes(out, condition->values, condition->value_count);
    stop_on_overflow(out);
    LLVMValueRef fails = LLVMBuildICmp(
        out->builder, condition->relation == IR_RELATION_AT_MOST ? LLVMIntSGT : LLVMIntNE, left,
        right, "");
    if (condition->relation == IR_RELATION_BROADCASTS) {
        fails = LLVMBuildAnd(out->builder, fails, emit_compare(out, LLVMIntNE, left, 1), "");
    }
    stop_if(out, fails, step->site, values);
}

static void call_or_stop(const emitter *out, const char *name, value_list arguments,
                         LLVMValueRef slot) {
    stop_on_overflow(out);
    LLVMValueRef result = emit_runtime_call(out, name, arguments);
    stop_if(out, LLVMBuildIsNull(out->builder, result, ""), NULL, NULL);
    if (slot != NULL) {
        LLVMBuildStore(out->builder, result, slot);
    }
}

static void emit_output(emitter *out, size_t port) {
    const ir_shape *shape = &out->program->outputs.items[port].node->shape;
    size_t rank = (size_t)shape->rank;
    LLVMValueRef sizes = emit_array(out, emit_sizes(out, shape->sizes, rank), rank);
    call_or_stop(out, "wf_rt_output",
                 VALUES(out->function->run, emit_integer(out, (int64_t)port), sizes),
                 frame_slot(out, OUTPUT_SLOT, port));
}

static void emit_launch(emitter *out, const loop_kernel *kernel) {
    emit_function *part = out->function;
    LLVMBasicBlockRef here = current_block(out);
    emit_function callee;
    emit_kernel(out, &callee, kernel);
    out->function = part;
    move_to(out, here);

    LLVMValueRef *arguments = IR_NEW_ARRAY(out->context, LLVMValueRef, callee.arguments.count);
    for (size_t i = 0; i < callee.arguments.count; i++) {
        const kernel_argument *argument = &callee.arguments.items[i];
        arguments[i] = argument->symbol != NULL ? emit_size(out, argument->symbol)
                                                : buffer_address(out, argument->buffer);
    }
    LLVMValueRef array = emit_array(out, arguments, callee.arguments.count);
    const ir_size *sizes[] = {loop_range_of(kernel->tile).end, kernel->tile_cycles,
                              kernel->scratch_bytes};
    const LLVMValueRef *values = emit_sizes(out, sizes, IR_COUNT(sizes));
    call_or_stop(out, "wf_rt_launch",
                 VALUES(part->run, callee.value, array, values[0], values[1], values[2]), NULL);
}

static void emit_routine(emitter *out, const loop_step *step) {
    LLVMValueRef arrays = emit_rows(out, step->routine, step->arrays, buffer_address);
    call_or_stop(out, routine_symbol(out, step->routine), VALUES(out->function->run, arrays), NULL);
}

static void emit_step(emitter *out, const loop_step *step) {
    switch (step->kind) {
    case LOOP_STEP_BIND: {
        size_t offset = offsetof(wf_array, shape.sizes) + ((size_t)step->axis * sizeof(int64_t));
        define_symbol(out, step->size, load_from_input(out, out->int64, step->place, offset));
        break;
    }
    case LOOP_STEP_READ: {
        LLVMValueRef value = LLVMBuildLoad2(out->builder, memory_type(out, step->buffer->dtype, 1),
                                            buffer_address(out, step->buffer), "");
        define_symbol(out, step->size, LLVMBuildSExtOrBitCast(out->builder, value, out->int64, ""));
        break;
    }
    case LOOP_STEP_CHECK:
        emit_condition(out, step);
        break;
    case LOOP_STEP_OUTPUT:
        emit_output(out, step->place);
        break;
    case LOOP_STEP_SEGMENT: {
        LLVMValueRef bytes = emit_size(out, step->size);
        call_or_stop(out, "wf_rt_temporary", VALUES(out->function->run, bytes),
                     frame_slot(out, SEGMENT_SLOT, step->place));
        break;
    }
    case LOOP_STEP_CALL:
        emit_routine(out, step);
        break;
    case LOOP_STEP_LAUNCH:
        emit_launch(out, step->kernel);
        break;
    }
}

static LLVMValueRef emit_part(emitter *out, size_t first) {
    emit_function part = {.load_symbol = load_symbol, .checks_overflow = true};
    begin_function(out, &part, "steps", "ippp");
    for (size_t i = first; i < out->program->steps.count && i < first + STEPS_PER_PART; i++) {
        emit_step(out, &out->program->steps.items[i]);
    }
    LLVMBuildRet(out->builder, emit_integer(out, 1));
    end_function(out);
    return part.value;
}

LLVMValueRef emit_entry(emitter *out) {
    IR_ARRAY(LLVMValueRef) parts = {0};
    for (size_t first = 0; first < out->program->steps.count; first += STEPS_PER_PART) {
        LLVMValueRef part = emit_part(out, first);
        IR_PUSH(out->context, &parts, part);
    }
    emit_function entry = {0};
    begin_function(out, &entry, "entry", "vpp");
    LLVMValueRef frame = emit_stack_slot(out, LLVMArrayType2(out->int64, out->frame_slots.count));
    LLVMBasicBlockRef done = new_block(out, "done");
    for (size_t i = 0; i < parts.count; i++) {
        LLVMValueRef goes_on =
            emit_call(out, parts.items[i], VALUES(entry.run, LLVMGetParam(entry.value, 1), frame));
        LLVMBasicBlockRef next = new_block(out, "");
        LLVMBuildCondBr(out->builder, LLVMBuildIsNull(out->builder, goes_on, ""), done, next);
        move_to(out, next);
    }
    LLVMBuildBr(out->builder, done);
    move_to(out, done);
    LLVMBuildRetVoid(out->builder);
    end_function(out);
    return entry.value;
}
