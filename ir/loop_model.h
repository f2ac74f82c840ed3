// What one object holds: a graph lowered for each of some CPU levels, and one copy of its weights.
#ifndef IR_LOOP_MODEL_H
#define IR_LOOP_MODEL_H

#include "ir/loop_program.h"
#include "ir/progress.h"

typedef struct loop_model {
    ir_context *context;
    // Lowest level first. They have the same ports and callbacks, and call the same libraries.
    IR_ARRAY(const loop_program *) programs;
    IR_ARRAY(const loop_buffer *) weights;
    ir_map weights_by_data;
    size_t weight_bytes;
    ir_progress progress; // of its compilation
} loop_model;

// Without the padding, which takes each buffer to a multiple of LOOP_ALIGNMENT.
size_t loop_weight_bytes(const loop_buffer *buffer);

// Sets the buffer's offset in the weights. Buffers with the same `data` and size share a place.
void loop_place_weights(loop_model *model, loop_buffer *buffer);

// Copies the weights into memory of `weight_bytes` bytes, and leaves the padding as it is.
void loop_pack_weights(const loop_model *model, void *memory);

#endif
