#include "ir/loop_program.h"

#include <string.h>

const loop_site *loop_add_site(loop_program *program, loop_site site) {
    site.index = program->sites.count;
    const loop_site *added = ir_copy(program->context, &site, sizeof(site));
    IR_PUSH(program->context, &program->sites, added);
    return added;
}

void loop_add_callback(loop_program *program, const char *name) {
    if (ir_map_get(&program->callbacks_by_name, name, strlen(name)) == NULL) {
        ir_map_put(program->context, &program->callbacks_by_name, name, strlen(name), name);
        IR_PUSH(program->context, &program->callbacks, name);
    }
}

const ir_size *loop_buffer_bytes(const loop_buffer *buffer) {
    return ir_size_scale(buffer->count, (int64_t)wf_dtype_size(buffer->dtype));
}

const ir_size *loop_align(const ir_size *bytes) {
    const ir_size *alignment = ir_size_constant(bytes->context, LOOP_ALIGNMENT);
    return ir_size_multiply(ir_size_ceil_divide(bytes, alignment), alignment);
}

void loop_pack_weights(const loop_program *program, void *memory) {
    for (size_t i = 0; i < program->weights.count; i++) {
        const loop_buffer *buffer = program->weights.items[i];
        memcpy((char *)memory + ir_size_constant_part(buffer->offset), buffer->data,
               (size_t)ir_size_constant_part(loop_buffer_bytes(buffer)));
    }
}
