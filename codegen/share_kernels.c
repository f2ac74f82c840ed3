// Kernels name no buffer and no symbol, so the repeated layers of a model compile once. Two have
// the same code if LLVM prints the same text for them. Printing is slow, so it is done only for
// kernels whose outlines agree.
#include <string.h>

#include "codegen/emitter.h"

// The first kernel that had an outline.
typedef struct first_outlined {
    const emitted_kernel *emitted;
    bool has_text;
} first_outlined;

static void add_to_outline(const loop_value *value, void *outline) {
    const loop_instruction *is = &value->is;
    // These may leave no trace in the code.
    if (is->op != LOOP_SIZE && is->op != LOOP_CAST && is->op != LOOP_BITCAST) {
        uint64_t words[] = {is->op, (uint64_t)is->lanes, is->bits, (uintptr_t)is->site};
        *(uint64_t *)outline += ir_hash(words, sizeof(words));
    }
}

// A hash of the operations and the constants.
static uint64_t outline_of(const loop_kernel *kernel) {
    uint64_t outline = 0;
    for (size_t i = 0; i < kernel->stages.count; i++) {
        if (kernel->stages.items[i].nest.block != NULL) {
            loop_visit(kernel->stages.items[i].nest.block, add_to_outline, &outline);
        }
    }
    return outline;
}

// The kernel's code without its name, which lasts until the next call. To print a function LLVM
// reads its whole module, so the draft is in one of its own.
static const char *print_draft(emitter *out, emitted_kernel *draft, const loop_kernel *kernel) {
    *draft = write_kernel(out, out->drafts, kernel);
    LLVMDisposeMessage(out->kernel_text);
    out->kernel_text = LLVMPrintValueToString(draft->function);
    LLVMDeleteFunction(draft->function);
    // The declarations that it leaves would change how the next draft's attributes are numbered.
    while (LLVMGetFirstFunction(out->drafts) != NULL) {
        LLVMDeleteFunction(LLVMGetFirstFunction(out->drafts));
    }
    return strchr(out->kernel_text, '(');
}

// The function is named after the first kernel, and a profiler gives it the time of them all.
static void mark_as_shared(const emitter *out, LLVMValueRef function) {
    static const char mark[] = "__shared"; // a user's words never have two underscores in a row
    size_t length = 0;
    const char *name = LLVMGetValueName2(function, &length);
    if (strstr(name, mark) == NULL) {
        name = ir_format(out->context, "%s%s", name, mark);
        LLVMSetValueName2(function, name, strlen(name));
    }
}

static emitted_kernel write_unless_known(emitter *out, first_outlined *first,
                                         const loop_kernel *kernel) {
    emitted_kernel emitted;
    if (!first->has_text) {
        const char *code = print_draft(out, &emitted, first->emitted->source);
        ir_map_put(out->context, &out->kernels_by_text, code, strlen(code),
                   first->emitted->function);
        first->has_text = true;
    }
    const char *code = print_draft(out, &emitted, kernel);
    emitted.function = ir_map_get(&out->kernels_by_text, code, strlen(code));
    if (emitted.function != NULL) {
        mark_as_shared(out, emitted.function);
        return emitted;
    }
    emitted = write_kernel(out, out->module, kernel);
    ir_map_put(out->context, &out->kernels_by_text, code, strlen(code), emitted.function);
    return emitted;
}

static const emitted_kernel *find_emitted(const emitter *out, const loop_kernel *kernel) {
    return ir_map_get(&out->kernels, (const void *)&kernel, sizeof(const loop_kernel *));
}

const emitted_kernel *emit_kernel(emitter *out, const loop_kernel *kernel) {
    ir_context *context = out->context;
    if (kernel->original != NULL) {
        const emitted_kernel *original = find_emitted(out, kernel->original);
        mark_as_shared(out, original->function);
        return original;
    }
    const emitted_kernel *known = find_emitted(out, kernel);
    if (known != NULL) {
        return known;
    }
    LLVMBasicBlockRef here = current_block(out);
    emitted_kernel *emitted = IR_NEW(context, emitted_kernel);
    uint64_t outline = outline_of(kernel);
    first_outlined *first = ir_map_get(&out->kernels_by_outline, &outline, sizeof(outline));
    if (first != NULL) {
        *emitted = write_unless_known(out, first, kernel);
    } else {
        *emitted = write_kernel(out, out->module, kernel);
        ir_map_put(context, &out->kernels_by_outline, &outline, sizeof(outline),
                   ir_copy(context, &(first_outlined){emitted}, sizeof(first_outlined)));
    }
    ir_map_put(context, &out->kernels, (const void *)&kernel, sizeof(const loop_kernel *), emitted);
    move_to(out, here);
    return emitted;
}
