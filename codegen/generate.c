#include "codegen/generate.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/back_end_progress.h"
#include "codegen/emitter.h"
#include "codegen/llvm_gate.h"
#include "codegen/llvm_memory.h"
#include "runtime/routines/strings/fingerprint.h"

// The loop IR is already vectorised and shared. What is left is index arithmetic, and
// the buffers that emit_held.c puts on the stack.
static const char PASSES[] = "function(sroa<preserve-cfg>,early-cse,loop-mssa(licm))";

// Code reaches its constants by 32-bit offsets, and so must the rest of the user's program.
static const size_t MOST_WEIGHT_BYTES_INSIDE = (size_t)3 << 29;

// Everything that LLVM owns, so that it can be released after a failure.
typedef struct generation {
    emitter out;
    const loop_model *model;
    const codegen_options *options;
    LLVMTargetMachineRef machine;
    LLVMMemoryBufferRef buffer;
    char *message;
    char *error_message;
    char *diagnostic;
    back_end_progress progress;
    codegen_bytes result;
} generation;

static void initialize_llvm(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

// Without a handler, LLVM prints an error and exits.
static void keep_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *argument) {
    generation *state = argument;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && state->diagnostic == NULL) {
        state->diagnostic = LLVMGetDiagInfoDescription(diagnostic);
    }
    note_diagnostic(&state->progress, diagnostic);
}

static void fail_if(const generation *state, bool has_failed, const char *message) {
    if (has_failed) {
        ir_fail(state->out.context, WF_INTERNAL, "LLVM: %s", message);
    }
}

static void create_module(generation *state) {
    emitter *out = &state->out;
    const ir_architecture *architecture = out->program->target->architecture;
    const char *triple = architecture->llvm_triple;
    const ir_target *baseline = &architecture->targets[0];
    LLVMTargetRef target = NULL;
    bool is_unknown = LLVMGetTargetFromTriple(triple, &target, &state->message);
    fail_if(state, is_unknown, state->message);
    state->machine = LLVMCreateTargetMachine(target, triple, baseline->llvm_cpu, baseline->features,
                                             state->options->optimize ? LLVMCodeGenLevelDefault
                                                                      : LLVMCodeGenLevelNone,
                                             LLVMRelocPIC, LLVMCodeModelSmall);
    out->llvm = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(out->llvm, keep_diagnostic, state);
    LLVMContextSetDiscardValueNames(out->llvm, state->options->format == CODEGEN_OBJECT);
    out->module = LLVMModuleCreateWithNameInContext("weft", out->llvm);
    out->drafts = LLVMModuleCreateWithNameInContext("drafts", out->llvm);
    out->builder = LLVMCreateBuilderInContext(out->llvm);
    out->int64 = LLVMInt64TypeInContext(out->llvm);
    out->pointer = LLVMPointerTypeInContext(out->llvm, 0);
    LLVMSetTarget(out->module, triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(state->machine);
    LLVMSetModuleDataLayout(out->module, layout);
    LLVMDisposeTargetData(layout);
}

static LLVMValueRef add_weights(const emitter *out, const loop_model *model) {
    size_t size = model->weight_bytes;
    if (size > MOST_WEIGHT_BYTES_INSIDE) {
        ir_fail(out->context, WF_RESOURCE_EXHAUSTED,
                "the weights take %zu bytes, and an object holds at most %zu: keep them in a file "
                "of their own, with `weights_file` or --weights-file",
                size, MOST_WEIGHT_BYTES_INSIDE);
    }
    // LLVM makes a copy, so this one need not last as long as the arena.
    char *bytes = calloc(size + 1, 1);
    if (bytes == NULL) {
        ir_fail(out->context, WF_RESOURCE_EXHAUSTED, "cannot allocate %zu bytes for constants",
                size);
    }
    loop_pack_weights(model, bytes);
    expect_room_for_llvm(out->context, size);
    LLVMValueRef values = LLVMConstStringInContext2(out->llvm, bytes, size, true);
    free(bytes);
    LLVMValueRef weights = LLVMAddGlobal(out->module, LLVMTypeOf(values), "weights");
    LLVMSetInitializer(weights, values);
    LLVMSetGlobalConstant(weights, true);
    LLVMSetAlignment(weights, LOOP_ALIGNMENT);
    LLVMSetLinkage(weights, LLVMPrivateLinkage);
    return weights;
}

static LLVMValueRef add_state(const emitter *out) {
    LLVMTypeRef type = LLVMArrayType2(out->int64, sizeof(wf_state) / sizeof(int64_t));
    LLVMValueRef state = LLVMAddGlobal(out->module, type, "state");
    LLVMSetInitializer(state, LLVMConstNull(type));
    LLVMSetLinkage(state, LLVMPrivateLinkage);
    return state;
}

// Weights fit any model with the same code, so a file of retrained ones needs no new object.
static int64_t identify_code(const emitter *out) {
    LLVMMemoryBufferRef code = LLVMWriteBitcodeToMemoryBuffer(out->module);
    rt_bytes bytes = {LLVMGetBufferStart(code), (int64_t)LLVMGetBufferSize(code)};
    uint64_t hash = rt_fingerprint(NULL, bytes);
    LLVMDisposeMemoryBuffer(code);
    return (int64_t)(hash | 1);
}

static void add_model(generation *state) {
    emitter *out = &state->out;
    const loop_model *model = state->model;
    out->progress = &model->progress;
    out->is_optimized = state->options->optimize;
    out->has_levels = model->programs.count > 1;
    emitted_level *levels = IR_NEW_ARRAY(out->context, emitted_level, model->programs.count);
    for (size_t i = 0; i < model->programs.count; i++) {
        levels[i] = emit_level(out, model->programs.items[i]);
    }
    shared_fields shared = {.weight_bytes = model->weight_bytes};
    if (state->options->weights == CODEGEN_WEIGHTS_INSIDE) {
        shared.weights = add_weights(out, model);
    } else if (state->options->weights == CODEGEN_WEIGHTS_IN_FILE) {
        shared.code_id = state->result.code_id = identify_code(out);
    }
    if (state->options->weights != CODEGEN_WEIGHTS_LATER) {
        shared.state = add_state(out);
    }
    LLVMValueRef best = NULL;
    for (size_t i = 0; i < model->programs.count; i++) {
        best = emit_model(out, &levels[i], best, &shared);
    }
    const char *symbol = state->options->model_symbol;
    LLVMSetValueName2(best, symbol, strlen(symbol));
    LLVMSetLinkage(best, LLVMExternalLinkage);
    if (state->options->signature != NULL) {
        emit_typed_entries(out, state->options->signature, best);
    }
}

static void optimize_module(generation *state) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(state->out.module, PASSES, state->machine, options);
    LLVMDisposePassBuilderOptions(options);
    state->error_message = error == NULL ? NULL : LLVMGetErrorMessage(error);
    fail_if(state, error != NULL, state->error_message);
}

static void keep_result(generation *state, const char *bytes, size_t size) {
    char *copy = ir_allocate(state->out.context, size + 1, 1);
    state->result.bytes = memcpy(copy, bytes, size);
    state->result.size = size;
}

static void generate(void *argument) {
    generation *state = argument;
    create_module(state);
    add_model(state);
    LLVMModuleRef module = state->out.module;
    bool has_weights = state->options->weights == CODEGEN_WEIGHTS_INSIDE;
    expect_room_for_back_end(state->out.context, module,
                             has_weights ? state->model->weight_bytes : 0);
    // Broken IR would crash the process further on.
    bool is_broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &state->message);
    fail_if(state, is_broken, state->message);
    LLVMDisposeMessage(state->message);
    state->message = NULL;
    if (state->options->optimize) {
        optimize_module(state);
    }
    if (state->options->format == CODEGEN_LLVM_IR) {
        state->message = LLVMPrintModuleToString(module);
        keep_result(state, state->message, strlen(state->message));
        return;
    }
    follow_back_end(&state->progress, &state->out);
    LLVMCodeGenFileType type =
        state->options->format == CODEGEN_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    bool has_failed = LLVMTargetMachineEmitToMemoryBuffer(state->machine, module, type,
                                                          &state->message, &state->buffer);
    fail_if(state, has_failed, state->message);
    fail_if(state, state->diagnostic != NULL, state->diagnostic);
    if (state->progress.is_cancelled) {
        ir_fail_as_cancelled(state->out.context);
    }
    keep_result(state, LLVMGetBufferStart(state->buffer), LLVMGetBufferSize(state->buffer));
}

codegen_bytes generate_code(const loop_model *model, const codegen_options *options) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    expect_room_for_llvm(model->context, 0);
    set_inside_llvm(true);
    pthread_once(&once, initialize_llvm);
    ir_context *context = model->context;
    generation state = {
        {context, model->programs.items[0], .constants = IR_NEW(context, ir_map)}, model, options};
    wf_status status = ir_try(context, generate, &state);
    LLVMDisposeMessage(state.message);
    LLVMDisposeMessage(state.diagnostic);
    LLVMDisposeMessage(state.out.kernel_text);
    LLVMDisposeErrorMessage(state.error_message);
    LLVMDisposeMemoryBuffer(state.buffer);
    LLVMDisposeBuilder(state.out.builder);
    LLVMDisposeModule(state.out.drafts);
    LLVMDisposeModule(state.out.module);
    LLVMContextDispose(state.out.llvm);
    LLVMDisposeTargetMachine(state.machine);
    set_inside_llvm(false);
    if (status != WF_OK) {
        ir_fail(context, status, "%s", context->cause);
    }
    return state.result;
}
