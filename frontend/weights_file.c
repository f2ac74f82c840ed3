#include "frontend/weights_file.h"

#include <fnmatch.h>

#include "runtime/weights.h"

// Straight from the constants, which may take much of the machine's memory already.
static bool write_weights(FILE *file, const void *body) {
    static const char padding[LOOP_ALIGNMENT];
    const loop_model *model = body;
    for (size_t i = 0; i < model->weights.count; i++) {
        const loop_buffer *buffer = model->weights.items[i];
        size_t bytes = loop_weight_bytes(buffer);
        size_t gap = (LOOP_ALIGNMENT - (bytes % LOOP_ALIGNMENT)) % LOOP_ALIGNMENT;
        if ((bytes > 0 && fwrite(buffer->data, 1, bytes, file) != bytes) ||
            fwrite(padding, 1, gap, file) != gap) {
            return false;
        }
    }
    return true;
}

rt_file_contents weights_file_of(const loop_model *model, int64_t code_id, const char *path) {
    // However its folder is spelled, it then cannot replace another file of the same compilation.
    if (fnmatch("*.@(o|a|so|h)", path, FNM_EXTMATCH) == 0) {
        ir_fail(
            model->context, WF_INVALID_ARGUMENT,
            "the weights' file needs a name such as \"model.weights\", but \"%s\" is that of code",
            path);
    }
    rt_weights_header header = {RT_WEIGHTS_MAGIC, code_id};
    return (rt_file_contents){path, ir_copy(model->context, &header, sizeof(header)),
                              sizeof(header), model, .write_body = write_weights};
}
