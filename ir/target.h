// What the compiler knows about a processor. Everything that differs between processors is here.
#ifndef IR_TARGET_H
#define IR_TARGET_H

#include "ir/context.h"

typedef struct ir_target ir_target;

// An instruction set, with its targets in rising order of level. The first runs everywhere.
typedef struct ir_architecture {
    const char *triple;
    const char *llvm_triple;
    const ir_target *targets;
    size_t target_count;
} ir_architecture;

struct ir_target {
    const ir_architecture *architecture;
    const char *name; // as users write it
    const char *llvm_cpu;
    const char *features; // LLVM's features, beyond those of its CPU
    int level;            // the rt_cpu_level that its code needs
    int vector_bytes;
    int vector_registers;
    // The narrowest element that masked loads and stores handle, or 0 if there are none.
    int least_masked_bytes;
    bool is_default; // an object holds code for it unless CPUs are named
    bool has_fma;
    bool has_lane_fma;   // one factor may be a lane of a register, which then needs no splat
    bool has_rounding;   // floor, ceil and round are instructions
    bool has_scaling;    // x * 2^n, and a float's exponent and mantissa, are instructions
    bool has_long_lanes; // vectors of 64-bit integers multiply, and convert to and from floats
    // These suit the usual caches of processors of this level. They are not read from the machine,
    // so a graph compiles to the same code everywhere.
    int64_t l1_bytes;
    // A result this large would leave the cache before anyone read it. It is 0 where the processor
    // itself notices long runs of stores, and writes them around the cache.
    int64_t streaming_bytes;
};

const ir_architecture *ir_host_architecture(void);

// NULL means the host's. The triple may name a vendor, as "aarch64-unknown-linux-gnu" does. Fails
// with WF_UNIMPLEMENTED, and lists the triples, if there is no such architecture.
const ir_architecture *ir_architecture_named(ir_context *context, const char *triple);

// Fails with WF_INVALID_ARGUMENT, and lists the names, if the architecture has no such target.
const ir_target *ir_target_named(ir_context *context, const ir_architecture *architecture,
                                 const char *name);

// The best that a processor of this rt_cpu_level can run.
const ir_target *ir_target_of_level(const ir_architecture *architecture, int level);

#endif
