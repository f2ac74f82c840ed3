#include "ir/loop_model.h"

#include <string.h>

size_t loop_weight_bytes(const loop_buffer *buffer) {
    return (size_t)ir_size_constant_part(buffer->count) * wf_dtype_size(buffer->dtype);
}

void loop_place_weights(loop_model *model, loop_buffer *buffer) {
    size_t key[] = {(uintptr_t)buffer->data, loop_weight_bytes(buffer)};
    const loop_buffer *earlier = ir_map_get(&model->weights_by_data, key, sizeof(key));
    if (earlier != NULL) {
        buffer->offset = earlier->offset;
        return;
    }
    buffer->offset = ir_size_constant(model->context, (int64_t)model->weight_bytes);
    model->weight_bytes += (size_t)ir_size_constant_part(loop_align(loop_buffer_bytes(buffer)));
    IR_PUSH(model->context, &model->weights, buffer);
    ir_map_put(model->context, &model->weights_by_data, key, sizeof(key), buffer);
}

void loop_pack_weights(const loop_model *model, void *memory) {
    for (size_t i = 0; i < model->weights.count; i++) {
        const loop_buffer *buffer = model->weights.items[i];
        memcpy((char *)memory + ir_size_constant_part(buffer->offset), buffer->data,
               loop_weight_bytes(buffer));
    }
}
