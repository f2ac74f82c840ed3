// What the entry and the kernels share in calling a routine.
#include "codegen/emitter.h"

const char *routine_symbol(const emitter *out, ir_routine routine) {
    return ir_format(out->context, "wf_rt_%s", ir_routines[routine].name);
}

LLVMValueRef emit_element_address(emitter *out, const loop_buffer *buffer, const ir_size *index,
                                  buffer_locator *locate) {
    if (buffer == NULL) {
        return LLVMConstNull(out->pointer);
    }
    LLVMValueRef base = locate(out, buffer);
    index = buffer->first == NULL ? index : ir_size_subtract(index, buffer->first);
    return emit_offset(out, base, memory_type(out, buffer->dtype, 1), emit_size(out, index));
}

static bool lasts(const loop_buffer *buffer) {
    return buffer != NULL &&
           (buffer->kind == LOOP_BUFFER_INPUT || buffer->kind == LOOP_BUFFER_WEIGHTS);
}

LLVMValueRef emit_rows(emitter *out, ir_routine routine, const loop_rows *arrays,
                       buffer_locator *locate) {
    IR_ARRAY(LLVMValueRef) fields = {0};
    for (int i = 0; i <= ir_routine_operand_count(routine); i++) {
        IR_PUSH(out->context, &fields,
                emit_element_address(out, arrays[i].buffer, arrays[i].start, locate));
        IR_PUSH(out->context, &fields, emit_integer(out, arrays[i].dtype));
        IR_PUSH(out->context, &fields, emit_size(out, arrays[i].count));
        IR_PUSH(out->context, &fields, emit_size(out, arrays[i].length));
        IR_PUSH(out->context, &fields, emit_integer(out, lasts(arrays[i].buffer)));
    }
    return emit_array(out, fields.items, fields.count);
}

// Fields follow rt_tensor and rt_callback.
LLVMValueRef emit_callback(emitter *out, const loop_step *step, const LLVMValueRef *blocks,
                           buffer_locator *locate) {
    const ir_node *callback = step->callback;
    size_t input_count = callback->operand_count - callback->size_count - 1;
    IR_ARRAY(LLVMValueRef) tensors = {0};
    for (size_t i = 0; i + 1 < callback->operand_count; i++) {
        const ir_node *tensor = callback->operands[i + 1];
        ir_callback_type type = ir_callback_operand_type(callback, i + 1);
        size_t rank = (size_t)type.rank;
        bool is_input = i < input_count;
        LLVMValueRef fields[] = {
            is_input
                ? emit_element_address(out, step->arrays[i].buffer, step->arrays[i].start, locate)
                : blocks[i - input_count],
            emit_integer(out, type.dtype),
            emit_integer(out, (int64_t)rank),
            emit_array(out, emit_sizes(out, tensor->shape.sizes, rank), rank),
            emit_integer(out, !is_input && ir_size_is(callback->sizes[i - input_count], 1)),
        };
        for (size_t j = 0; j < IR_COUNT(fields); j++) {
            IR_PUSH(out->context, &tensors, fields[j]);
        }
    }
    const loop_site *site = step->site;
    LLVMValueRef fields[] = {
        emit_text(out, callback->text),
        emit_integer(out, (int64_t)site->index),
        emit_array(out, emit_sizes(out, site->values, site->value_count), site->value_count),
        emit_integer(out, (int64_t)input_count),
        emit_integer(out, (int64_t)callback->size_count),
        emit_array(out, tensors.items, tensors.count),
        locate(out, step->arrays[input_count].buffer),
    };
    return emit_array(out, fields, IR_COUNT(fields));
}
