#include <llvm/Config/llvm-config.h>

#include "codegen/emitter.h"

// The constant part of the index is added last, so that neighbouring accesses share the rest.
static LLVMValueRef emit_address(emitter *out, const loop_instruction *access) {
    const loop_buffer *buffer = access->buffer;
    const ir_size *index =
        buffer->first == NULL ? access->index : ir_size_subtract(access->index, buffer->first);
    int64_t constant = ir_size_constant_part(index);
    LLVMTypeRef element = memory_type(out, access->dtype, 1);
    LLVMValueRef address = kernel_buffer(out, buffer);
    address = emit_offset(out, address, element, emit_size(out, ir_size_offset(index, -constant)));
    address = emit_offset(out, address, element, emit_integer(out, constant));
    if (access->operands[LOOP_OFFSETS] != NULL) {
        address = emit_offset(out, address, element, operand_of(out, access, LOOP_OFFSETS));
    }
    if (access->op == LOOP_LOAD && access->operands[LOOP_INSTEAD] != NULL) {
        LLVMValueRef stands_still = emit_compare(out, LLVMIntEQ, emit_size(out, access->stride), 0);
        return LLVMBuildSelect(out->builder, stands_still, operand_of(out, access, LOOP_INSTEAD),
                               address, "");
    }
    return address;
}

// With AVX-512, LLVM 22 folds a truncation into a masked store. If it then finds that the mask has
// one lane, it stores that lane at its width before the truncation, over its neighbours.
static bool is_miscompiled_with_known_mask(const emitter *out, const loop_instruction *access) {
    return LLVM_VERSION_MAJOR > 19 && out->program->target->least_masked_bytes == 1 &&
           access->op == LOOP_STORE && !loop_is_scattered(access) &&
           ir_dtype_is(access->dtype, IR_BITS) && wf_dtype_size(access->dtype) < sizeof(int64_t);
}

// Passes a mask through an empty piece of assembly, so that LLVM knows nothing of it.
static LLVMValueRef hide_mask(const emitter *out, LLVMValueRef mask, int lanes) {
    static const char constraints[] = "=r,0";
    LLVMBuilderRef builder = out->builder;
    LLVMTypeRef word = out->int64;
    LLVMTypeRef bits = LLVMIntTypeInContext(out->llvm, (unsigned)lanes);
    LLVMTypeRef type = LLVMFunctionType(word, &word, 1, false);
    LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, constraints, sizeof(constraints) - 1,
                                            false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef value =
        LLVMBuildZExtOrBitCast(builder, LLVMBuildBitCast(builder, mask, bits, ""), word, "");
    value = LLVMBuildCall2(builder, type, nothing, &value, 1, "");
    return LLVMBuildBitCast(builder, LLVMBuildTruncOrBitCast(builder, value, bits, ""),
                            LLVMTypeOf(mask), "");
}

// `data` is what a store writes, or what a load gives for lanes that are off. Until LLVM 22, the
// alignment was an argument too.
static LLVMValueRef emit_masked(const emitter *out, const loop_instruction *access,
                                LLVMValueRef data, LLVMValueRef address) {
    static const char *const names[2][2] = {{"llvm.masked.store", "llvm.masked.scatter"},
                                            {"llvm.masked.load", "llvm.masked.gather"}};
    bool is_load = access->op == LOOP_LOAD;
    LLVMValueRef mask = operand_of(out, access, LOOP_MASK);
    if (is_miscompiled_with_known_mask(out, access)) {
        mask = hide_mask(out, mask, access->lanes);
    }
    value_list arguments = is_load ? VALUES(address) : VALUES(data, address);
#if LLVM_VERSION_MAJOR < 22
    arguments.items[arguments.count++] = emit_int32(out, 1);
#endif
    arguments.items[arguments.count++] =
        mask != NULL ? mask : LLVMConstAllOnes(register_type(out, WF_BOOL, access->lanes));
    if (is_load) {
        arguments.items[arguments.count++] = data;
    }
    return emit_intrinsic(out, names[is_load][loop_is_scattered(access)], VALUES(data, address),
                          arguments);
}

static bool is_plain(const loop_instruction *access) {
    return access->lanes == 1 ||
           (access->operands[LOOP_MASK] == NULL && !loop_is_scattered(access));
}

static LLVMValueRef emit_load(emitter *out, const loop_instruction *load) {
    LLVMTypeRef type = memory_type(out, load->dtype, load->lanes);
    LLVMValueRef address = emit_address(out, load);
    LLVMValueRef value = NULL;
    if (is_plain(load)) {
        value = LLVMBuildLoad2(out->builder, type, address, "");
        LLVMSetAlignment(value, (unsigned)wf_dtype_size(load->dtype));
        // LLVM 19's quick instruction selector folds a float's load into a blend that reads 16
        // bytes, and so past the buffer's end. It folds no volatile load.
        LLVMSetVolatile(value, !out->is_optimized);
    } else {
        value = emit_masked(out, load, LLVMConstNull(type), address);
    }
    return load->dtype == WF_BOOL
               ? LLVMBuildICmp(out->builder, LLVMIntNE, value, LLVMConstNull(type), "")
               : value;
}

static LLVMValueRef stored_value(const emitter *out, const loop_instruction *store) {
    return LLVMBuildZExtOrBitCast(out->builder, operand_of(out, store, LOOP_STORED),
                                  memory_type(out, store->dtype, store->lanes), "");
}

static LLVMValueRef store_aligned(const emitter *out, LLVMValueRef value, LLVMValueRef address,
                                  size_t alignment) {
    LLVMValueRef store = LLVMBuildStore(out->builder, value, address);
    LLVMSetAlignment(store, (unsigned)alignment);
    return store;
}

// A buffer too large for the cache is written around it, wherever the addresses are aligned for
// that. With a branch for each store, LLVM would no longer interleave the work for their values.
void emit_streaming_stores(emitter *out, const loop_value *const *stores, size_t count) {
    LLVMBuilderRef builder = out->builder;
    const ir_target *target = out->program->target;
    const loop_instruction *first = &stores[0]->is;
    LLVMValueRef is_small = emit_compare(
        out, LLVMIntSLT, emit_size(out, loop_buffer_bytes(first->buffer)), target->streaming_bytes);
    LLVMValueRef *addresses = IR_NEW_ARRAY(out->context, LLVMValueRef, count);
    for (size_t i = 0; i < count; i++) {
        addresses[i] = emit_address(out, &stores[i]->is);
    }
    LLVMValueRef low_bits =
        LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, addresses[0], out->int64, ""),
                     emit_integer(out, target->vector_bytes - 1), "");
    LLVMValueRef objections =
        LLVMBuildOr(builder, low_bits, LLVMBuildZExt(builder, is_small, out->int64, ""), "");
    LLVMBasicBlockRef streamed = new_block(out, "streamed");
    LLVMBasicBlockRef cached = new_block(out, "cached");
    LLVMBasicBlockRef after = new_block(out, "");
    LLVMBuildCondBr(builder, emit_compare(out, LLVMIntEQ, objections, 0), streamed, cached);

    move_to(out, streamed);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef store = store_aligned(out, stored_value(out, &stores[i]->is), addresses[i],
                                           (size_t)target->vector_bytes);
        add_metadata(out, store, "nontemporal", VALUES(emit_int32(out, 1)));
    }
    LLVMBuildBr(builder, after);
    move_to(out, cached);
    for (size_t i = 0; i < count; i++) {
        store_aligned(out, stored_value(out, &stores[i]->is), addresses[i],
                      wf_dtype_size(first->dtype));
    }
    LLVMBuildBr(builder, after);
    move_to(out, after);
    out->function->streams = true;
}

size_t count_streaming_stores(const emitter *out, const loop_value *const *values, size_t count) {
    const loop_instruction *first = &values[0]->is;
    for (size_t i = 0; i < count; i++) {
        const loop_instruction *store = &values[i]->is;
        if (store->op != LOOP_STORE || !store->streams || store->buffer != first->buffer) {
            return i;
        }
        int64_t lanes = out->program->target->vector_bytes / (int64_t)wf_dtype_size(store->dtype);
        int64_t distance = 0;
        if (!ir_size_is_constant(ir_size_subtract(store->index, first->index), &distance) ||
            distance % lanes != 0) {
            return i;
        }
    }
    return count;
}

static void emit_store(emitter *out, const loop_instruction *store) {
    LLVMValueRef value = stored_value(out, store);
    LLVMValueRef address = emit_address(out, store);
    if (!is_plain(store)) {
        emit_masked(out, store, value, address);
    } else {
        store_aligned(out, value, address, wf_dtype_size(store->dtype));
    }
}

static void emit_prefetch(emitter *out, const loop_instruction *prefetch) {
    enum {
        FOR_READING = 0,
        INTO_SECOND_LEVEL = 2,
        INTO_EVERY_LEVEL = 3,
        DATA = 1
    };
    LLVMValueRef address = emit_address(out, prefetch);
    int locality = prefetch->streams ? INTO_SECOND_LEVEL : INTO_EVERY_LEVEL;
    emit_intrinsic(out, "llvm.prefetch", VALUES(address),
                   VALUES(address, emit_int32(out, FOR_READING), emit_int32(out, locality),
                          emit_int32(out, DATA)));
}

LLVMValueRef emit_memory(emitter *out, const loop_instruction *instruction) {
    if (instruction->op == LOOP_LOAD) {
        return emit_load(out, instruction);
    }
    if (instruction->op == LOOP_SLOT) {
        LLVMValueRef value = stored_value(out, instruction);
        LLVMValueRef slot = emit_stack_slot(out, LLVMTypeOf(value));
        LLVMBuildStore(out->builder, value, slot);
        return slot;
    }
    if (instruction->op == LOOP_STORE) {
        emit_store(out, instruction);
    } else {
        emit_prefetch(out, instruction);
    }
    return NULL;
}
