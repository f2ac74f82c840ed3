// What the compiler knows about a processor. Everything that differs between processors is here.
#ifndef IR_TARGET_H
#define IR_TARGET_H

#include "ir/context.h"

typedef struct ir_target {
    const char *name;     // LLVM's name for the CPU
    const char *features; // LLVM's features, beyond those of the name
    int level;            // the rt_cpu_level that its code needs
    int vector_bytes;
    int vector_registers;
    // The narrowest element that masked loads and stores handle, or 0 if there are none.
    int least_masked_bytes;
    bool has_fma;
    bool has_rounding; // floor, ceil and round are instructions
    bool has_scaling;  // x * 2^n, and a float's exponent and mantissa, are instructions
    // These suit the usual caches of processors of this level. They are not read from the machine,
    // so a graph compiles to the same code everywhere.
    int64_t l1_bytes;
    int64_t streaming_bytes; // a result this large would leave the cache before anyone read it
} ir_target;

// Fails with WF_INVALID_ARGUMENT, and lists the names, if there is no such target.
const ir_target *ir_target_named(ir_context *context, const char *name);

const ir_target *ir_target_of_level(int level);

#endif
