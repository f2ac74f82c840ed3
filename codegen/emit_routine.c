// What the entry and the kernels share in calling a routine.
#include "codegen/emitter.h"

const char *routine_symbol(const emitter *out, ir_routine routine) {
    return ir_format(out->context, "wf_rt_%s", ir_routines[routine].name);
}

static LLVMValueRef first_element(emitter *out, const loop_rows *rows, buffer_locator *locate) {
    const loop_buffer *buffer = rows->buffer;
    if (buffer == NULL) {
        return LLVMConstNull(out->pointer);
    }
    LLVMValueRef base = locate(out, buffer);
    const ir_size *index =
        buffer->first == NULL ? rows->start : ir_size_subtract(rows->start, buffer->first);
    return emit_offset(out, base, memory_type(out, rows->dtype, 1), emit_size(out, index));
}

LLVMValueRef emit_rows(emitter *out, ir_routine routine, const loop_rows *arrays,
                       buffer_locator *locate) {
    IR_ARRAY(LLVMValueRef) fields = {0};
    for (int i = 0; i <= ir_routines[routine].operand_count; i++) {
        IR_PUSH(out->context, &fields, first_element(out, &arrays[i], locate));
        IR_PUSH(out->context, &fields, emit_integer(out, arrays[i].dtype));
        IR_PUSH(out->context, &fields, emit_size(out, arrays[i].count));
        IR_PUSH(out->context, &fields, emit_size(out, arrays[i].length));
    }
    return emit_array(out, fields.items, fields.count);
}
