// While a kernel of one tile runs a loop of stages, the small buffers that the loop writes are
// *held* on the stack. Nothing else can point there, so LLVM keeps them in registers, and an
// iteration need not wait for the last one's stores.
#include "codegen/emitter.h"

enum {
    // A few vectors, or a small matrix.
    MOST_HELD_BYTES = 256
};

static void copy_bytes(emitter *out, LLVMValueRef to, LLVMValueRef from,
                       const loop_buffer *buffer) {
    LLVMBuildMemCpy(out->builder, to, 1, from, 1,
                    emit_integer(out, loop_buffer_bytes(buffer)->range.low));
}

LLVMValueRef held_address(const emitter *out, const loop_buffer *buffer) {
    return ir_map_get(&out->function->held_slots, (const void *)&buffer, sizeof(buffer));
}

static void hold_if_small(const loop_value *value, void *argument) {
    emitter *out = argument;
    const loop_buffer *buffer = value->is.buffer;
    int64_t bytes = 0;
    if (value->is.op != LOOP_STORE || held_address(out, buffer) != NULL ||
        !ir_size_is_constant(loop_buffer_bytes(buffer), &bytes) || bytes > MOST_HELD_BYTES) {
        return;
    }
    LLVMValueRef slot = emit_stack_slot(out, LLVMArrayType2(memory_type(out, buffer->dtype, 1),
                                                            (uint64_t)buffer->count->range.low));
    copy_bytes(out, slot, kernel_buffer(out, buffer), buffer);
    ir_map_put(out->context, &out->function->held_slots, (const void *)&buffer, sizeof(buffer),
               slot);
    IR_PUSH(out->context, &out->function->held, buffer);
}

void hold_buffers(emitter *out, const loop_stage *stages, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (stages[i].nest.block != NULL) {
            loop_visit(stages[i].nest.block, hold_if_small, out);
        }
    }
}

void release_buffers(emitter *out) {
    emit_function *function = out->function;
    ir_map slots = function->held_slots;
    function->held_slots = (ir_map){0};
    for (size_t i = 0; i < function->held.count; i++) {
        const loop_buffer *buffer = function->held.items[i];
        copy_bytes(out, kernel_buffer(out, buffer),
                   ir_map_get(&slots, (const void *)&buffer, sizeof(buffer)), buffer);
    }
    function->held.count = 0;
}
