#include "ir/target.h"

#include <string.h>

#include "ir/containers.h"

static const ir_architecture x86_64, aarch64;

#define X86_64(cpu) &x86_64, cpu, cpu, .l1_bytes = 32 << 10, .streaming_bytes = 24 << 20

static const ir_target x86_64_targets[] = {
    {X86_64("x86-64"), .features = "", .level = 1, .is_default = true, .vector_bytes = 16,
     .vector_registers = 16},
    {X86_64("x86-64-v2"), .features = "", .level = 2, .vector_bytes = 16, .vector_registers = 16,
     .has_rounding = true},
    {X86_64("x86-64-v3"), .features = "+fast-gather", .level = 3, .is_default = true,
     .vector_bytes = 32, .vector_registers = 16, .has_fma = true, .has_rounding = true,
     .least_masked_bytes = 4},
    {X86_64("x86-64-v4"), .features = "", .level = 4, .is_default = true, .vector_bytes = 64,
     .vector_registers = 32, .has_fma = true, .has_rounding = true, .least_masked_bytes = 1,
     .has_scaling = true, .has_long_lanes = true},
};

static const ir_target aarch64_targets[] = {
    {&aarch64, "armv8-a", "generic", "+neon", .level = 1, .is_default = true, .vector_bytes = 16,
     .vector_registers = 32, .has_fma = true, .has_lane_fma = true, .has_rounding = true,
     .l1_bytes = 32 << 10},
};

static const ir_architecture x86_64 = {"x86_64-linux-gnu", "x86_64-pc-linux-gnu", x86_64_targets,
                                       IR_COUNT(x86_64_targets)};
static const ir_architecture aarch64 = {"aarch64-linux-gnu", "aarch64-unknown-linux-gnu",
                                        aarch64_targets, IR_COUNT(aarch64_targets)};

static const ir_architecture *const architectures[] = {&x86_64, &aarch64};

const ir_architecture *ir_host_architecture(void) {
#ifdef __aarch64__
    return &aarch64;
#else
    return &x86_64;
#endif
}

// Toolchains differ in the vendor that they put after the first word.
static bool is_triple_of(ir_context *context, const ir_architecture *architecture,
                         const char *triple) {
    static const char *const vendors[] = {"", "-unknown", "-pc", "-none"};
    const char *own = architecture->triple;
    int first_word = (int)strcspn(own, "-");
    for (size_t i = 0; i < IR_COUNT(vendors); i++) {
        if (strcmp(triple, ir_format(context, "%.*s%s%s", first_word, own, vendors[i],
                                     own + first_word)) == 0) {
            return true;
        }
    }
    return false;
}

const ir_architecture *ir_architecture_named(ir_context *context, const char *triple) {
    if (triple == NULL) {
        return ir_host_architecture();
    }
    ir_text triples = {context};
    for (size_t i = 0; i < IR_COUNT(architectures); i++) {
        if (is_triple_of(context, architectures[i], triple)) {
            return architectures[i];
        }
        ir_write(&triples, "%s%s", i == 0 ? "" : ", ", architectures[i]->triple);
    }
    ir_fail(context, WF_UNIMPLEMENTED, "unknown target \"%s\"; the choices are %s", triple,
            ir_text_string(&triples));
}

static const ir_target *find_target(const ir_architecture *architecture, const char *name) {
    for (size_t i = 0; i < architecture->target_count; i++) {
        if (strcmp(architecture->targets[i].name, name) == 0) {
            return &architecture->targets[i];
        }
    }
    return NULL;
}

static const char *list_cpus(ir_context *context, const ir_architecture *architecture) {
    ir_text names = {context};
    ir_write(&names, "all, %s", architecture == ir_host_architecture() ? "native, " : "");
    for (size_t i = 0; i < architecture->target_count; i++) {
        ir_write(&names, "%s%s", i == 0 ? "" : ", ", architecture->targets[i].name);
    }
    return ir_text_string(&names);
}

const ir_target *ir_target_named(ir_context *context, const ir_architecture *architecture,
                                 const char *name) {
    const ir_target *target = find_target(architecture, name);
    if (target != NULL) {
        return target;
    }
    const ir_architecture *owner = strcmp(name, "native") == 0 ? ir_host_architecture() : NULL;
    for (size_t i = 0; i < IR_COUNT(architectures); i++) {
        owner = find_target(architectures[i], name) != NULL ? architectures[i] : owner;
    }
    if (owner != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the CPU \"%s\" belongs to %s, but the target is %s; the choices are %s", name,
                owner->triple, architecture->triple, list_cpus(context, architecture));
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "unknown CPU \"%s\"; the choices are %s", name,
            list_cpus(context, architecture));
}

const ir_target *ir_target_of_level(const ir_architecture *architecture, int level) {
    const ir_target *best = &architecture->targets[0];
    for (size_t i = 0; i < architecture->target_count; i++) {
        best = architecture->targets[i].level <= level ? &architecture->targets[i] : best;
    }
    return best;
}
