// The file of a model whose weights are kept apart from its code: a header, and then the weights.
#ifndef RUNTIME_WEIGHTS_H
#define RUNTIME_WEIGHTS_H

#include "runtime/abi.h"

#define RT_WEIGHTS_MAGIC "weft weights\n"

// Numbers are little-endian.
typedef struct rt_weights_header {
    char magic[16];
    int64_t code_id; // the model's
    char padding[RT_ALIGNMENT - 24];
} rt_weights_header;

// Whether the model can run with these weights, which may be none.
wf_status rt_check_weights(const wf_model *model, const wf_weights *weights, wf_error *error);

#endif
