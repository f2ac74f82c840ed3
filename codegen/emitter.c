#include "codegen/emitter.h"

#include <limits.h>
#include <string.h>

#include "codegen/llvm_memory.h"

#include "runtime/abi.h"

static LLVMTypeRef type_of_letter(const emitter *out, char letter) {
    if (letter == 'v') {
        return LLVMVoidTypeInContext(out->llvm);
    }
    return letter == 'p' ? out->pointer : out->int64;
}

static LLVMTypeRef function_type(const emitter *out, const char *signature) {
    unsigned count = (unsigned)strlen(signature) - 1;
    LLVMTypeRef *parameters = IR_NEW_ARRAY(out->context, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) {
        parameters[i] = type_of_letter(out, signature[i + 1]);
    }
    return LLVMFunctionType(type_of_letter(out, signature[0]), parameters, count, false);
}

void add_attribute(const emitter *out, LLVMValueRef function, const char *name, const char *value) {
    LLVMAttributeRef attribute =
        value == NULL ? LLVMCreateEnumAttribute(
                            out->llvm, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0)
                      : LLVMCreateStringAttribute(out->llvm, name, (unsigned)strlen(name), value,
                                                  (unsigned)strlen(value));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

void add_metadata(const emitter *out, LLVMValueRef instruction, const char *kind,
                  value_list items) {
    LLVMMetadataRef metadata[IR_COUNT(items.items)];
    for (unsigned i = 0; i < items.count; i++) {
        metadata[i] = LLVMValueAsMetadata(items.items[i]);
    }
    LLVMSetMetadata(
        instruction, LLVMGetMDKindIDInContext(out->llvm, kind, (unsigned)strlen(kind)),
        LLVMMetadataAsValue(out->llvm, LLVMMDNodeInContext2(out->llvm, metadata, items.count)));
}

// So that a debugger's or a profiler's backtrace reaches the caller from any instruction.
static void add_unwind_table(const emitter *out, LLVMValueRef function) {
    const uint64_t asynchronous = 2;
    unsigned kind = LLVMGetEnumAttributeKindForName("uwtable", strlen("uwtable"));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(out->llvm, kind, asynchronous));
}

void begin_function(emitter *out, emit_function *function, const char *name,
                    const char *signature) {
    begin_typed_function(out, function, name, function_type(out, signature));
}

void begin_typed_function(emitter *out, emit_function *function, const char *name,
                          LLVMTypeRef type) {
    expect_room_for_llvm(out->context, 0);
    out->function = function;
    function->value = LLVMAddFunction(out->module, name, type);
    LLVMSetLinkage(function->value, LLVMInternalLinkage);
    add_attribute(out, function->value, "nounwind", NULL);
    add_unwind_table(out, function->value);
    function->run = LLVMGetParam(function->value, 0);
    function->prologue = new_block(out, "prologue");
    function->start = new_block(out, "start");
    enter_scope(out);
    move_to(out, function->start);
}

void end_function(emitter *out) {
    move_to(out, out->function->prologue);
    LLVMBuildBr(out->builder, out->function->start);
    out->function = NULL;
}

static LLVMTypeRef vector_of(LLVMTypeRef scalar, int lanes) {
    return lanes == 1 ? scalar : LLVMVectorType(scalar, (unsigned)lanes);
}

LLVMTypeRef memory_type(const emitter *out, wf_dtype dtype, int lanes) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return vector_of(dtype == WF_FLOAT32 ? LLVMFloatTypeInContext(out->llvm)
                                             : LLVMDoubleTypeInContext(out->llvm),
                         lanes);
    }
    return vector_of(LLVMIntTypeInContext(out->llvm, CHAR_BIT * (unsigned)wf_dtype_size(dtype)),
                     lanes);
}

LLVMTypeRef register_type(const emitter *out, wf_dtype dtype, int lanes) {
    return dtype == WF_BOOL ? vector_of(LLVMInt1TypeInContext(out->llvm), lanes)
                            : memory_type(out, dtype, lanes);
}

LLVMValueRef emit_integer(const emitter *out, int64_t value) {
    return LLVMConstInt(out->int64, (unsigned long long)value, true);
}

LLVMValueRef emit_int32(const emitter *out, int value) {
    return LLVMConstInt(LLVMInt32TypeInContext(out->llvm), (unsigned long long)value, true);
}

LLVMValueRef emit_splat(const emitter *out, LLVMValueRef scalar, int lanes) {
    LLVMValueRef poison = LLVMGetPoison(vector_of(LLVMTypeOf(scalar), lanes));
    LLVMValueRef first =
        LLVMBuildInsertElement(out->builder, poison, scalar, emit_integer(out, 0), "");
    return LLVMBuildShuffleVector(out->builder, first, poison,
                                  LLVMConstNull(register_type(out, WF_INT32, lanes)), "");
}

LLVMValueRef emit_compare(const emitter *out, LLVMIntPredicate predicate, LLVMValueRef a,
                          int64_t b) {
    LLVMValueRef constant = LLVMConstInt(LLVMTypeOf(a), (unsigned long long)b, false);
    return LLVMBuildICmp(out->builder, predicate, a, constant, "");
}

LLVMValueRef emit_offset(const emitter *out, LLVMValueRef pointer, LLVMTypeRef element,
                         LLVMValueRef index) {
    bool is_zero = index == emit_integer(out, 0);
    return is_zero ? pointer : LLVMBuildGEP2(out->builder, element, pointer, &index, 1, "");
}

LLVMValueRef emit_stack_slot(const emitter *out, LLVMTypeRef type) {
    LLVMBasicBlockRef here = current_block(out);
    move_to(out, out->function->prologue);
    LLVMValueRef slot = LLVMBuildAlloca(out->builder, type, "");
    move_to(out, here);
    return slot;
}

LLVMValueRef emit_array(const emitter *out, const LLVMValueRef *items, size_t count) {
    LLVMValueRef array = emit_stack_slot(out, LLVMArrayType2(out->int64, count));
    for (size_t i = 0; i < count; i++) {
        LLVMBuildStore(out->builder, items[i],
                       emit_offset(out, array, out->int64, emit_integer(out, (int64_t)i)));
    }
    return array;
}

LLVMValueRef emit_call(const emitter *out, LLVMValueRef function, value_list arguments) {
    return LLVMBuildCall2(out->builder, LLVMGlobalGetValueType(function), function, arguments.items,
                          arguments.count, "");
}

LLVMValueRef emit_intrinsic(const emitter *out, const char *name, value_list overloads,
                            value_list arguments) {
    LLVMTypeRef types[IR_COUNT(overloads.items)] = {0};
    for (unsigned i = 0; i < overloads.count; i++) {
        types[i] = LLVMTypeOf(overloads.items[i]);
    }
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    IR_ASSERT(out->context, id != 0);
    return emit_call(out, LLVMGetIntrinsicDeclaration(out->module, id, types, overloads.count),
                     arguments);
}

LLVMValueRef declare_function(const emitter *out, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetNamedFunction(out->module, name);
    return function != NULL ? function : LLVMAddFunction(out->module, name, type);
}

LLVMValueRef emit_runtime_call(const emitter *out, const char *name, value_list arguments) {
    static const struct {
        const char *name;
        const char *signature;
    } functions[] = {
#define X(symbol, signature) {#symbol, signature},
        RT_FUNCTIONS(X)
#undef X
    };
    size_t row = 0;
    while (strcmp(functions[row].name, name) != 0) {
        row++;
        IR_ASSERT(out->context, row < IR_COUNT(functions));
    }
    return emit_call(out, declare_function(out, name, function_type(out, functions[row].signature)),
                     arguments);
}

LLVMBasicBlockRef new_block(const emitter *out, const char *name) {
    return LLVMAppendBasicBlockInContext(out->llvm, out->function->value, name);
}

LLVMBasicBlockRef current_block(const emitter *out) {
    return LLVMGetInsertBlock(out->builder);
}

void move_to(const emitter *out, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(out->builder, block);
}

void add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from) {
    LLVMAddIncoming(phi, &value, &from, 1);
}

emit_scope *enter_scope(const emitter *out) {
    emit_scope *outer = out->function->scope;
    out->function->scope = IR_NEW(out->context, emit_scope);
    out->function->scope->is_open = true;
    return outer;
}

void leave_scope(const emitter *out, emit_scope *outer) {
    out->function->scope->is_open = false;
    out->function->scope = outer;
}

LLVMBasicBlockRef begin_cold_path(const emitter *out, LLVMValueRef condition) {
    const int odds = 100000;
    const char *label = "branch_weights";
    LLVMBasicBlockRef cold = new_block(out, "cold");
    LLVMBasicBlockRef after = new_block(out, "");
    LLVMValueRef kind =
        LLVMMetadataAsValue(out->llvm, LLVMMDStringInContext2(out->llvm, label, strlen(label)));
    add_metadata(out, LLVMBuildCondBr(out->builder, condition, cold, after), "prof",
                 VALUES(kind, emit_int32(out, 1), emit_int32(out, odds)));
    move_to(out, cold);
    return after;
}

LLVMValueRef operand_of(const emitter *out, const loop_instruction *instruction, int position) {
    const loop_value *operand = instruction->operands[position];
    return operand == NULL ? NULL : out->function->values[operand->id];
}

open_loop begin_loop(emitter *out, const ir_size *variable, LLVMValueRef start, LLVMValueRef end) {
    const char *name = ir_size_atom(variable)->name;
    open_loop loop = {current_block(out), .end = end, .outer = enter_scope(out)};
    loop.body = new_block(out, ir_format(out->context, "%s.loop", name));
    loop.after = new_block(out, "");
    LLVMBuildCondBr(out->builder, LLVMBuildICmp(out->builder, LLVMIntSLT, start, end, ""),
                    loop.body, loop.after);
    move_to(out, loop.body);
    loop.index = LLVMBuildPhi(out->builder, out->int64, name);
    add_incoming(loop.index, start, loop.before);
    bind_size(out, variable, loop.index);
    return loop;
}

void end_loop(emitter *out, open_loop *loop, int64_t step) {
    LLVMBuilderRef builder = out->builder;
    loop->last = current_block(out);
    if (step == 0) {
        LLVMBuildBr(builder, loop->after);
    } else {
        LLVMValueRef next = LLVMBuildNSWAdd(builder, loop->index, emit_integer(out, step), "");
        add_incoming(loop->index, next, loop->last);
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, loop->end, ""),
                        loop->body, loop->after);
    }
    leave_scope(out, loop->outer);
    LLVMMoveBasicBlockAfter(loop->after, loop->last);
    move_to(out, loop->after);
}

void leave_loop_if(const emitter *out, const open_loop *loop, LLVMValueRef condition) {
    LLVMBasicBlockRef rest = new_block(out, "");
    LLVMBuildCondBr(out->builder, condition, loop->after, rest);
    move_to(out, rest);
}
