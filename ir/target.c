#include "ir/target.h"

#include <string.h>

#include "ir/containers.h"

#define CACHES .l1_bytes = 32 << 10, .streaming_bytes = 24 << 20

static const ir_target targets[] = {
    {"x86-64", "", .level = 1, .vector_bytes = 16, .vector_registers = 16, CACHES},
    {"x86-64-v2", "", .level = 2, .vector_bytes = 16, .vector_registers = 16, .has_rounding = true,
     CACHES},
    {"x86-64-v3", "+fast-gather", .level = 3, .vector_bytes = 32, .vector_registers = 16,
     .has_fma = true, .has_rounding = true, .least_masked_bytes = 4, CACHES},
    {"x86-64-v4", "", .level = 4, .vector_bytes = 64, .vector_registers = 32, .has_fma = true,
     .has_rounding = true, .least_masked_bytes = 1, .has_scaling = true, CACHES},
};

const ir_target *ir_target_named(ir_context *context, const char *name) {
    ir_text names = {context};
    for (size_t i = 0; i < IR_COUNT(targets); i++) {
        if (strcmp(targets[i].name, name) == 0) {
            return &targets[i];
        }
        ir_write(&names, ", %s", targets[i].name);
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "unknown CPU \"%s\"; the choices are native%s", name,
            ir_text_string(&names));
}

const ir_target *ir_target_of_level(int level) {
    const ir_target *best = &targets[0];
    for (size_t i = 0; i < IR_COUNT(targets); i++) {
        best = targets[i].level <= level ? &targets[i] : best;
    }
    return best;
}
