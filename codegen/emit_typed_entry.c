// The functions that the header declares. Each lists its parameters as an rt_argument for each
// port, and leaves the rest to the runtime.
#include "codegen/emitter.h"
#include "runtime/abi.h"

static LLVMTypeRef type_of_function(const emitter *out, const entry_signature *signature,
                                    bool runs) {
    IR_ARRAY(LLVMTypeRef) types = {0};
    for (size_t i = 0; i < signature->sizes.count; i++) {
        IR_PUSH(out->context, &types, out->int64);
    }
    for (size_t i = 0; i < signature->ports.count; i++) {
        const port_parameter *port = &signature->ports.items[i];
        if (takes_port(port, runs)) {
            IR_PUSH(out->context, &types,
                    port->passing == PASS_VALUE ? memory_type(out, port->port->node->dtype, 1)
                                                : out->pointer);
        }
    }
    // The options, any place for the scratch's size, and the error.
    for (int i = 0; i < (runs ? 2 : 3); i++) {
        IR_PUSH(out->context, &types, out->pointer);
    }
    return LLVMFunctionType(memory_type(out, WF_INT32, 1), types.items, (unsigned)types.count,
                            false);
}

static LLVMValueRef take_parameter(LLVMValueRef *next) {
    LLVMValueRef parameter = *next;
    *next = LLVMGetNextParam(parameter);
    return parameter;
}

static LLVMValueRef emit_port_pointer(const emitter *out, const port_parameter *port,
                                      LLVMValueRef parameter) {
    if (port->passing != PASS_VALUE) {
        return parameter;
    }
    LLVMValueRef slot = emit_stack_slot(out, LLVMTypeOf(parameter));
    LLVMBuildStore(out->builder, parameter, slot);
    return slot;
}

static LLVMValueRef emit_port_sizes(emitter *out, const port_parameter *port) {
    if (port->passing == PASS_NOTHING || port->passing == PASS_ARRAY) {
        return LLVMConstNull(out->pointer);
    }
    const ir_shape *shape = &port->port->node->shape;
    return emit_array(out, emit_sizes(out, shape->sizes, (size_t)shape->rank), (size_t)shape->rank);
}

static LLVMValueRef emit_arguments(emitter *out, const entry_signature *signature, bool runs,
                                   LLVMValueRef *next) {
    for (size_t i = 0; i < signature->sizes.count; i++) {
        bind_size(out, signature->sizes.items[i].symbol, take_parameter(next));
    }
    IR_ARRAY(LLVMValueRef) words = {0};
    for (size_t i = 0; i < signature->ports.count; i++) {
        const port_parameter *port = &signature->ports.items[i];
        IR_PUSH(out->context, &words,
                takes_port(port, runs) ? emit_port_pointer(out, port, take_parameter(next))
                                       : LLVMConstNull(out->pointer));
        IR_PUSH(out->context, &words, emit_port_sizes(out, port));
    }
    return emit_array(out, words.items, words.count);
}

static void emit_typed_entry(emitter *out, const entry_signature *signature, LLVMValueRef model,
                             bool runs) {
    emit_function function = {0};
    const char *name = runs ? signature->run_symbol : signature->scratch_symbol;
    begin_typed_function(out, &function, name, type_of_function(out, signature, runs));
    LLVMSetLinkage(function.value, LLVMExternalLinkage);
    LLVMValueRef next = LLVMGetFirstParam(function.value);
    LLVMValueRef arguments = emit_arguments(out, signature, runs, &next);
    size_t words = signature->ports.count * sizeof(wf_array) / sizeof(int64_t);
    value_list call =
        VALUES(model, arguments, emit_stack_slot(out, LLVMArrayType2(out->int64, words)));
    while (next != NULL) {
        call.items[call.count++] = take_parameter(&next);
    }
    LLVMValueRef status =
        emit_runtime_call(out, runs ? "wf_rt_run_typed" : "wf_rt_measure_typed", call);
    LLVMBuildRet(out->builder,
                 LLVMBuildTrunc(out->builder, status, memory_type(out, WF_INT32, 1), ""));
    end_function(out);
}

void emit_typed_entries(emitter *out, const entry_signature *signature, LLVMValueRef model) {
    emit_typed_entry(out, signature, model, true);
    if (signature->scratch_symbol != NULL) {
        emit_typed_entry(out, signature, model, false);
    }
}
