// What a kernel does for single lanes, out of line: failed checks, and calls to the C library.
#include "codegen/emitter.h"

// A bit for each lane.
static LLVMValueRef as_bits(const emitter *out, LLVMValueRef mask, int lanes) {
    return LLVMBuildBitCast(out->builder, mask, LLVMIntTypeInContext(out->llvm, (unsigned)lanes),
                            "");
}

static LLVMValueRef first_lane(const emitter *out, LLVMValueRef bits) {
    LLVMValueRef is_never_zero = LLVMConstAllOnes(LLVMInt1TypeInContext(out->llvm));
    return emit_intrinsic(out, "llvm.cttz", VALUES(bits), VALUES(bits, is_never_zero));
}

static LLVMValueRef in_lane(const emitter *out, LLVMValueRef value, LLVMValueRef lane) {
    bool is_vector = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
    return is_vector ? LLVMBuildExtractElement(out->builder, value, lane, "") : value;
}

void emit_check(emitter *out, const loop_instruction *check) {
    LLVMValueRef failed =
        as_bits(out, LLVMBuildNot(out->builder, operand_of(out, check, 0), ""), check->lanes);
    LLVMBasicBlockRef after = begin_cold_path(out, emit_compare(out, LLVMIntNE, failed, 0));
    LLVMValueRef lane = first_lane(out, failed);
    const loop_site *site = check->site;
    LLVMValueRef position = in_lane(out, operand_of(out, check, 1), lane);
    emit_scope *outer = enter_scope(out);
    bind_size(out, site->position, position);
    bind_size(out, site->element, in_lane(out, operand_of(out, check, 2), lane));
    const LLVMValueRef *values = emit_sizes(out, site->values, site->value_count);
    leave_scope(out, outer);
    emit_runtime_call(out, "wf_rt_fail",
                      VALUES(out->function->run, emit_integer(out, (int64_t)site->index), position,
                             emit_array(out, values, site->value_count)));
    if (out->function->has_failed != NULL) {
        LLVMBuildStore(out->builder, emit_int32(out, 1), out->function->has_failed);
    }
    LLVMBuildBr(out->builder, after);
    move_to(out, after);
}

static LLVMValueRef call_for_lane(const emitter *out, const loop_instruction *call,
                                  LLVMValueRef lane) {
    LLVMTypeRef scalar = register_type(out, call->dtype, 1);
    value_list arguments = VALUES(in_lane(out, operand_of(out, call, 2), lane));
    if (call->operands[3] != NULL) {
        arguments.items[arguments.count++] = in_lane(out, operand_of(out, call, 3), lane);
    }
    LLVMTypeRef type =
        LLVMFunctionType(scalar, (LLVMTypeRef[]){scalar, scalar}, arguments.count, false);
    LLVMValueRef function = declare_function(out, call->function, type);
    // LLVM must not work the call out itself, since its answer could differ from the library's.
    add_attribute(out, function, "nobuiltin", NULL);
    return emit_call(out, function, arguments);
}

// A loop that visits the set bits, lowest first.
LLVMValueRef emit_library_call(emitter *out, const loop_instruction *call) {
    LLVMBuilderRef builder = out->builder;
    LLVMTypeRef type = register_type(out, call->dtype, call->lanes);
    bool is_conditional = call->operands[0] != NULL;
    LLVMValueRef when = is_conditional ? operand_of(out, call, 0)
                                       : LLVMConstAllOnes(register_type(out, WF_BOOL, call->lanes));
    LLVMValueRef otherwise = is_conditional ? operand_of(out, call, 1) : LLVMConstNull(type);
    LLVMValueRef wanted = as_bits(out, when, call->lanes);
    LLVMBasicBlockRef before = current_block(out);
    LLVMBasicBlockRef after = begin_cold_path(out, emit_compare(out, LLVMIntNE, wanted, 0));
    LLVMBasicBlockRef loop = current_block(out);

    LLVMValueRef left = LLVMBuildPhi(builder, LLVMTypeOf(wanted), "");
    LLVMValueRef partial = LLVMBuildPhi(builder, type, "");
    LLVMValueRef lane = first_lane(out, left);
    LLVMValueRef filled = call_for_lane(out, call, lane);
    if (call->lanes > 1) {
        filled = LLVMBuildInsertElement(builder, partial, filled, lane, "");
    }
    LLVMValueRef below = LLVMBuildAdd(builder, left, LLVMConstAllOnes(LLVMTypeOf(left)), "");
    LLVMValueRef rest = LLVMBuildAnd(builder, left, below, "");
    LLVMBuildCondBr(builder, emit_compare(out, LLVMIntNE, rest, 0), loop, after);
    add_incoming(left, wanted, before);
    add_incoming(left, rest, loop);
    add_incoming(partial, otherwise, before);
    add_incoming(partial, filled, loop);

    move_to(out, after);
    LLVMValueRef result = LLVMBuildPhi(builder, type, "");
    add_incoming(result, otherwise, before);
    add_incoming(result, filled, loop);
    return result;
}

size_t count_rare_calls(const loop_value *const *values, size_t limit) {
    for (size_t count = 0; count < limit; count++) {
        const loop_instruction *call = &values[count]->is;
        bool joins = call->op == LOOP_CALL && call->operands[0] != NULL;
        for (int i = 0; joins && i < LOOP_MAX_OPERANDS; i++) {
            joins = call->operands[i] == NULL || call->operands[i]->id < values[0]->id;
        }
        if (!joins) {
            return count;
        }
    }
    return limit;
}

// With a branch for each call, LLVM would sink the arithmetic before each to its own branch, and
// jammed copies would no longer overlap.
void emit_rare_calls(emitter *out, const loop_value *const *calls, size_t count) {
    LLVMValueRef *values = out->function->values;
    LLVMValueRef any = LLVMConstNull(register_type(out, WF_BOOL, 1));
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef wanted = as_bits(out, operand_of(out, &calls[i]->is, 0), calls[i]->is.lanes);
        any = LLVMBuildOr(out->builder, any, emit_compare(out, LLVMIntNE, wanted, 0), "");
    }
    LLVMBasicBlockRef before = current_block(out);
    LLVMBasicBlockRef after = begin_cold_path(out, any);
    for (size_t i = 0; i < count; i++) {
        values[calls[i]->id] = emit_library_call(out, &calls[i]->is);
    }
    LLVMBasicBlockRef last = current_block(out);
    LLVMBuildBr(out->builder, after);
    move_to(out, after);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef called = values[calls[i]->id];
        values[calls[i]->id] = LLVMBuildPhi(out->builder, LLVMTypeOf(called), "");
        add_incoming(values[calls[i]->id], operand_of(out, &calls[i]->is, 1), before);
        add_incoming(values[calls[i]->id], called, last);
    }
}
