#include "codegen/emitter.h"

// How an operation is written for floats, for signed integers, and for unsigned ones and bools.
enum {
    FOR_FLOATS,
    FOR_SIGNED,
    FOR_UNSIGNED,
    CLASS_COUNT
};

static const LLVMOpcode opcodes[LOOP_OP_COUNT][CLASS_COUNT] = {
    [LOOP_ADD] = {LLVMFAdd, LLVMAdd, LLVMAdd},
    [LOOP_SUBTRACT] = {LLVMFSub, LLVMSub, LLVMSub},
    [LOOP_MULTIPLY] = {LLVMFMul, LLVMMul, LLVMMul},
    [LOOP_DIVIDE] = {LLVMFDiv, LLVMSDiv, LLVMUDiv},
    [LOOP_AND] = {0, LLVMAnd, LLVMAnd},
    [LOOP_OR] = {0, LLVMOr, LLVMOr},
    [LOOP_XOR] = {0, LLVMXor, LLVMXor},
    [LOOP_SHIFT_LEFT] = {0, LLVMShl, LLVMShl},
    [LOOP_SHIFT_RIGHT] = {0, LLVMAShr, LLVMLShr},
};

static const int predicates[LOOP_OP_COUNT][CLASS_COUNT] = {
    [LOOP_EQUAL] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
    [LOOP_NOT_EQUAL] = {LLVMRealUNE, LLVMIntNE, LLVMIntNE},
    [LOOP_LESS] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
    [LOOP_LESS_EQUAL] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE},
    [LOOP_MINIMUM] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
    [LOOP_MAXIMUM] = {LLVMRealOGT, LLVMIntSGT, LLVMIntUGT},
};

static const char *const float_intrinsics[LOOP_OP_COUNT] = {
    [LOOP_ABS] = "llvm.fabs",  [LOOP_SQRT] = "llvm.sqrt",       [LOOP_FLOOR] = "llvm.floor",
    [LOOP_CEIL] = "llvm.ceil", [LOOP_ROUND] = "llvm.roundeven", [LOOP_FMA] = "llvm.fma",
};

static int class_of(wf_dtype dtype) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return FOR_FLOATS;
    }
    return ir_dtype_is(dtype, IR_SIGNED) ? FOR_SIGNED : FOR_UNSIGNED;
}

static LLVMValueRef emit_constant(const emitter *out, wf_dtype dtype, uint64_t bits) {
    wf_dtype integer = dtype == WF_BOOL ? dtype : ir_dtype_of(IR_UNSIGNED, wf_dtype_size(dtype));
    return LLVMConstBitCast(LLVMConstInt(register_type(out, integer, 1), bits, false),
                            register_type(out, dtype, 1));
}

static LLVMValueRef emit_ramp(const emitter *out, wf_dtype dtype, int lanes) {
    LLVMValueRef steps[LOOP_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        steps[lane] = emit_constant(out, dtype, (uint64_t)lane);
    }
    return LLVMConstVector(steps, (unsigned)lanes);
}

// The count is clamped so that it can be compared in lanes that fill just one register.
static LLVMValueRef emit_prefix(emitter *out, const loop_instruction *prefix) {
    const ir_size *count = ir_size_maximum(prefix->index, ir_size_constant(out->context, 0));
    count = ir_size_minimum(count, ir_size_constant(out->context, prefix->lanes));
    size_t bytes = (size_t)(out->program->target->vector_bytes / prefix->lanes);
    wf_dtype dtype = ir_dtype_of(IR_SIGNED, bytes < sizeof(int64_t) ? bytes : sizeof(int64_t));
    LLVMValueRef narrow = LLVMBuildIntCast2(out->builder, emit_size(out, count),
                                            register_type(out, dtype, 1), true, "");
    return LLVMBuildICmp(out->builder, LLVMIntSLT, emit_ramp(out, dtype, prefix->lanes),
                         emit_splat(out, narrow, prefix->lanes), "");
}

static LLVMValueRef shuffle(const emitter *out, LLVMValueRef x, LLVMValueRef y, const int *picks,
                            int lanes) {
    LLVMValueRef mask[LOOP_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        mask[lane] = picks[lane] < 0 ? LLVMGetPoison(register_type(out, WF_INT32, 1))
                                     : emit_int32(out, picks[lane]);
    }
    LLVMValueRef vector =
        LLVMBuildShuffleVector(out->builder, x, y, LLVMConstVector(mask, (unsigned)lanes), "");
    return lanes > 1 ? vector
                     : LLVMBuildExtractElement(out->builder, vector, emit_integer(out, 0), "");
}

static int operand_class(const emitter *out, const loop_instruction *instruction) {
    IR_ASSERT(out->context, instruction->operands[0] != NULL);
    return class_of(instruction->operands[0]->is.dtype);
}

static LLVMValueRef emit_cast(const emitter *out, const loop_instruction *cast, LLVMValueRef x) {
    LLVMBuilderRef builder = out->builder;
    LLVMTypeRef type = register_type(out, cast->dtype, cast->lanes);
    int from = operand_class(out, cast);
    int to = class_of(cast->dtype);
    if (cast->dtype == WF_BOOL) {
        LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(x));
        return from == FOR_FLOATS ? LLVMBuildFCmp(builder, LLVMRealUNE, x, zero, "")
                                  : LLVMBuildICmp(builder, LLVMIntNE, x, zero, "");
    }
    if (from == FOR_FLOATS && to == FOR_FLOATS) {
        return LLVMBuildFPCast(builder, x, type, "");
    }
    if (from == FOR_FLOATS) {
        LLVMOpcode op = to == FOR_SIGNED ? LLVMFPToSI : LLVMFPToUI;
        return LLVMBuildFreeze(builder, LLVMBuildCast(builder, op, x, type, ""), "");
    }
    if (to == FOR_FLOATS) {
        return LLVMBuildCast(builder, from == FOR_SIGNED ? LLVMSIToFP : LLVMUIToFP, x, type, "");
    }
    return LLVMBuildIntCast2(builder, x, type, from == FOR_SIGNED, "");
}

// Lane n of the result is lane first + n of x followed by y, going round again past their end.
static LLVMValueRef take_lanes(const emitter *out, LLVMValueRef x, LLVMValueRef y, int first,
                               int lanes) {
    if (LLVMGetTypeKind(LLVMTypeOf(x)) != LLVMVectorTypeKind) {
        return emit_splat(out, x, lanes);
    }
    int available = 2 * (int)LLVMGetVectorSize(LLVMTypeOf(x));
    int picks[LOOP_MAX_LANES] = {0};
    for (int lane = 0; lane < lanes; lane++) {
        picks[lane] = (first + lane) % available;
    }
    return shuffle(out, x, y, picks, lanes);
}

static LLVMValueRef emit_register_scaling(const emitter *out, const loop_instruction *instruction,
                                          int lanes, LLVMValueRef x, LLVMValueRef y) {
    const int current_rounding = 4;
    const int around_one_or_nan = 0xf;
    value_list arguments = VALUES(x);
    const char *name = "getexp";
    if (instruction->op != LOOP_EXPONENT) {
        bool scales = instruction->op == LOOP_SCALE;
        arguments = VALUES(x, scales ? y : emit_int32(out, around_one_or_nan));
        name = scales ? "scalef" : "getmant";
    }
    arguments.items[arguments.count++] = x;
    arguments.items[arguments.count++] =
        LLVMConstAllOnes(LLVMIntTypeInContext(out->llvm, (unsigned)lanes));
    arguments.items[arguments.count++] = emit_int32(out, current_rounding);
    name = ir_format(out->context, "llvm.x86.avx512.mask.%s.%s.512", name,
                     instruction->dtype == WF_FLOAT32 ? "ps" : "pd");
    return emit_intrinsic(out, name, (value_list){0}, arguments);
}

// LLVM's ldexp and frexp become a call for each lane, and the machine's own take whole registers.
// An operation of one operand gets it as both x and y.
static LLVMValueRef emit_scaling(const emitter *out, const loop_instruction *instruction, int lanes,
                                 LLVMValueRef x, LLVMValueRef y) {
    int native = out->program->target->vector_bytes / (int)wf_dtype_size(instruction->dtype);
    if (lanes > native) {
        LLVMValueRef halves[2];
        for (int half = 0; half < 2; half++) {
            int first = half * lanes / 2;
            halves[half] =
                emit_scaling(out, instruction, lanes / 2, take_lanes(out, x, x, first, lanes / 2),
                             take_lanes(out, y, y, first, lanes / 2));
        }
        return take_lanes(out, halves[0], halves[1], 0, lanes);
    }
    if (lanes < native) {
        LLVMValueRef whole =
            emit_scaling(out, instruction, native, take_lanes(out, x, x, 0, native),
                         take_lanes(out, y, y, 0, native));
        return take_lanes(out, whole, whole, 0, lanes);
    }
    return emit_register_scaling(out, instruction, lanes, x, y);
}

static LLVMValueRef emit_from_tables(const emitter *out, const loop_instruction *instruction,
                                     value_list operands) {
    LLVMBuilderRef builder = out->builder;
    loop_op op = instruction->op;
    int class = operand_class(out, instruction);
    LLVMValueRef x = operands.items[0];
    LLVMValueRef y = operands.items[1];
    if (opcodes[op][class] != 0) {
        return LLVMBuildBinOp(builder, opcodes[op][class], x, y, "");
    }
    if (predicates[op][class] != 0) {
        LLVMValueRef holds =
            class == FOR_FLOATS
                ? LLVMBuildFCmp(builder, (LLVMRealPredicate)predicates[op][class], x, y, "")
                : LLVMBuildICmp(builder, (LLVMIntPredicate)predicates[op][class], x, y, "");
        bool chooses = op == LOOP_MINIMUM || op == LOOP_MAXIMUM;
        return chooses ? LLVMBuildSelect(builder, holds, x, y, "") : holds;
    }
    if (op == LOOP_ABS && class != FOR_FLOATS) {
        return class == FOR_UNSIGNED ? x
                                     : emit_intrinsic(out, "llvm.abs", VALUES(x),
                                                      VALUES(x, emit_constant(out, WF_BOOL, 0)));
    }
    IR_ASSERT(out->context, class == FOR_FLOATS && float_intrinsics[op] != NULL);
    return emit_intrinsic(out, float_intrinsics[op], VALUES(x), operands);
}

LLVMValueRef emit_arithmetic(emitter *out, const loop_instruction *instruction) {
    value_list operands = {0};
    while (operands.count < LOOP_MAX_OPERANDS && instruction->operands[operands.count] != NULL) {
        operands.items[operands.count] = operand_of(out, instruction, (int)operands.count);
        operands.count++;
    }
    LLVMValueRef x = operands.items[0];
    LLVMValueRef y = operands.items[1];
    wf_dtype dtype = instruction->dtype;
    int lanes = instruction->lanes;
    switch (instruction->op) {
    case LOOP_CONSTANT:
        return emit_constant(out, dtype, instruction->bits);
    case LOOP_SIZE:
        return emit_size(out, instruction->index);
    case LOOP_NEGATE:
        return ir_dtype_is(dtype, IR_FLOAT) ? LLVMBuildFNeg(out->builder, x, "")
                                            : LLVMBuildNeg(out->builder, x, "");
    case LOOP_SCALE:
        return emit_scaling(out, instruction, lanes, x, y);
    case LOOP_EXPONENT:
    case LOOP_MANTISSA:
        return emit_scaling(out, instruction, lanes, x, x);
    case LOOP_SELECT:
        return LLVMBuildSelect(out->builder, x, y, operands.items[2], "");
    case LOOP_CAST:
        return emit_cast(out, instruction, x);
    case LOOP_BITCAST:
        return LLVMBuildBitCast(out->builder, x, register_type(out, dtype, lanes), "");
    case LOOP_SPLAT:
        return emit_splat(out, x, lanes);
    case LOOP_RAMP:
        return emit_ramp(out, dtype, lanes);
    case LOOP_PREFIX:
        return emit_prefix(out, instruction);
    case LOOP_SHUFFLE:
        return shuffle(out, x, y, instruction->picks, lanes);
    default:
        return emit_from_tables(out, instruction, operands);
    }
}
