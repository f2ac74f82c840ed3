#include "codegen/jit.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <stdio.h>
#include <string.h>

#include "codegen/generate.h"
#include "codegen/llvm_gate.h"
#include "codegen/llvm_memory.h"
#include "codegen/perf_map.h"
#include "runtime/abi.h"
#include "runtime/memory.h"

enum {
    // It copies the object, for itself and for debuggers, and makes tables of its relocations.
    LINKER_BYTES_PER_BYTE = 8
};

static const char MODEL_SYMBOL[] = "model";

static void check(ir_context *context, LLVMErrorRef error) {
    if (error != NULL) {
        char cause[sizeof(context->cause)];
        char *message = LLVMGetErrorMessage(error);
        snprintf(cause, sizeof(cause), "%s", message);
        LLVMDisposeErrorMessage(message);
        ir_fail(context, WF_INTERNAL, "cannot load the compiled code: %s", cause);
    }
}

// LLJIT would print these. The lookup that caused one fails too.
static void discard_error(void *unused, LLVMErrorRef error) {
    (void)unused;
    LLVMConsumeError(error);
}

// LLVM destroys its one listener when the process exits, in the reverse order of creation. Creating
// it before the host's own globals lets their destructors still free programs.
__attribute__((constructor(101))) static void create_debugger_listener(void) {
    LLVMCreateGDBRegistrationListener();
}

// LLJIT's default linker can tell a debugger of code too, but not that it is gone.
static LLVMOrcObjectLayerRef create_linker(void *memory, LLVMOrcExecutionSessionRef session,
                                           const char *triple) {
    (void)triple;
    LLVMOrcObjectLayerRef linker = jit_memory_linker(memory, session);
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(linker,
                                                            LLVMCreateGDBRegistrationListener());
    return linker;
}

static void create_jit(ir_context *context, jit_program *loaded, codegen_bytes object) {
    jit_memory_map(&loaded->memory, context, object.size);
    loaded->is_in_perf_map = perf_map_is_wanted();
    if (loaded->is_in_perf_map) {
        perf_map_add(context, object.bytes, object.size, loaded->memory.start);
    }
    expect_room_for_llvm(context, object.size * LINKER_BYTES_PER_BYTE);
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_linker, &loaded->memory);
    check(context, LLVMOrcCreateLLJIT(&loaded->jit, builder));
}

static LLVMOrcCSymbolMapPair symbol_at(LLVMOrcLLJITRef jit, const char *name, uintptr_t address) {
    LLVMJITEvaluatedSymbol symbol = {address, {LLVMJITSymbolGenericFlagsExported, 0}};
    return (LLVMOrcCSymbolMapPair){LLVMOrcLLJITMangleAndIntern(jit, name), symbol};
}

// LLJIT finds the math library by itself, but not symbols that were linked statically.
static void define_symbols(ir_context *context, const jit_program *loaded) {
    LLVMOrcLLJITRef jit = loaded->jit;
    LLVMOrcCSymbolMapPair symbols[] = {
#define X(symbol, signature) symbol_at(jit, #symbol, (uintptr_t)(symbol)),
        RT_FUNCTIONS(X)
#undef X
    };
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(symbols, IR_COUNT(symbols));
    LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit);
    if (error != NULL) {
        LLVMOrcDisposeMaterializationUnit(unit);
    }
    check(context, error);
}

typedef struct linking {
    ir_context *context;
    jit_program *loaded;
    codegen_bytes object;
} linking;

static void link_object(void *argument) {
    const linking *job = argument;
    ir_context *context = job->context;
    jit_program *loaded = job->loaded;
    codegen_bytes object = job->object;
    create_jit(context, loaded, object);
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(loaded->jit),
                                            discard_error, NULL);
    define_symbols(context, loaded);
    check(context, LLVMOrcLLJITAddObjectFile(loaded->jit, LLVMOrcLLJITGetMainJITDylib(loaded->jit),
                                             LLVMCreateMemoryBufferWithMemoryRangeCopy(
                                                 object.bytes, object.size, "weft")));
    LLVMOrcExecutorAddress address = 0;
    check(context, LLVMOrcLLJITLookup(loaded->jit, &address, MODEL_SYMBOL));
    loaded->model = (const wf_model *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

void jit_load(jit_program *loaded, const loop_model *model, bool optimize) {
    ir_context *context = model->context;
    codegen_bytes object = generate_code(
        model, &(codegen_options){CODEGEN_OBJECT, MODEL_SYMBOL, .optimize = optimize});
    // The runtime's heap asks for huge pages, which large weights stream faster from.
    loaded->weight_bytes = model->weight_bytes > 0 ? model->weight_bytes : 1;
    loaded->weights = rt_heap.allocate(rt_heap.context, loaded->weight_bytes);
    if (loaded->weights == NULL) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "cannot allocate %zu bytes for constants",
                model->weight_bytes);
    }
    loop_pack_weights(model, loaded->weights);

    set_inside_llvm(true);
    wf_status status = ir_try(context, link_object, &(linking){context, loaded, object});
    set_inside_llvm(false);
    if (status != WF_OK) {
        ir_fail(context, status, "%s", context->cause);
    }
    int refusal = loaded->memory.refusal;
    if (refusal != 0) {
        ir_fail(context, refusal == ENOMEM ? WF_RESOURCE_EXHAUSTED : WF_PERMISSION_DENIED,
                "the system refuses to make memory executable: %s", strerrordesc_np(refusal));
    }
}

void jit_unload(jit_program *loaded) {
    if (loaded->jit != NULL) {
        set_inside_llvm(true);
        LLVMConsumeError(LLVMOrcDisposeLLJIT(loaded->jit));
        set_inside_llvm(false);
    }
    (loaded->is_in_perf_map ? jit_memory_retire : jit_memory_unmap)(&loaded->memory);
    if (loaded->weights != NULL) {
        rt_heap.release(rt_heap.context, loaded->weights, loaded->weight_bytes);
    }
}
