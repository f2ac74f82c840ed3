#include "ir/loop_builder.h"

#include "ir/loop_program.h"

static loop_block *new_block(loop_builder *builder, int depth) {
    loop_block *block = IR_NEW(builder->context, loop_block);
    block->depth = depth;
    block->is_open = true;
    return block;
}

loop_builder *loop_builder_new(ir_context *context, const ir_target *target) {
    loop_builder *builder = IR_NEW(context, loop_builder);
    *builder = (loop_builder){context, target, .workspace = context};
    builder->root = new_block(builder, 0);
    return builder;
}

loop_nest loop_finish(const loop_builder *builder) {
    return (loop_nest){builder->root, builder->value_count};
}

static loop_block *block_at(const loop_builder *builder, size_t depth) {
    return depth == 0 ? builder->root : builder->open_loops.items[depth - 1]->body;
}

static loop_block *innermost_block(const loop_builder *builder) {
    return block_at(builder, builder->open_loops.count);
}

static bool uses_variable(const loop_instruction *instruction, const ir_size *variable) {
    return (instruction->index != NULL && ir_size_uses(instruction->index, variable)) ||
           (instruction->stride != NULL && ir_size_uses(instruction->stride, variable));
}

static bool may_leave(const loop_instruction *instruction, const loop_for *loop) {
    return (loop->is_known_to_run || !loop_is_cautious(instruction)) &&
           !uses_variable(instruction, loop->variable);
}

static loop_block *outermost_block_for(const loop_builder *builder,
                                       const loop_instruction *instruction) {
    size_t depth = builder->open_loops.count;
    while (depth > 0 && may_leave(instruction, builder->open_loops.items[depth - 1])) {
        depth--;
    }
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        const loop_value *operand = instruction->operands[i];
        IR_ASSERT(builder->context, operand == NULL || operand->block->is_open);
        if (operand != NULL && (size_t)operand->block->depth > depth) {
            depth = (size_t)operand->block->depth;
        }
    }
    return block_at(builder, depth);
}

static loop_value *new_value(loop_builder *builder, const loop_instruction *instruction,
                             loop_block *block) {
    loop_value *value = IR_NEW(builder->context, loop_value);
    *value = (loop_value){*instruction, builder->value_count++, block};
    return value;
}

static const loop_value *append(loop_builder *builder, const loop_instruction *instruction,
                                loop_block *block) {
    const loop_value *value = new_value(builder, instruction, block);
    IR_PUSH(builder->context, &block->values, value);
    return value;
}

static bool works_lane_by_lane(loop_op op) {
    return op != LOOP_SPLAT && op != LOOP_SHUFFLE && op != LOOP_SLOT;
}

static void match_lanes(loop_builder *builder, loop_instruction *instruction) {
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        const loop_value *operand = instruction->operands[i];
        if (operand != NULL && operand->is.lanes > instruction->lanes) {
            instruction->lanes = operand->is.lanes;
        }
    }
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        bool may_be_scalar = instruction->buffer != NULL && i == LOOP_OFFSETS;
        if (instruction->operands[i] != NULL && !may_be_scalar) {
            instruction->operands[i] =
                loop_splat(builder, instruction->operands[i], instruction->lanes);
        }
    }
}

// An index that is cut to fewer bits can be computed in them, in fewer registers.
static const loop_value *narrow_index(loop_builder *builder, const loop_value *x, wf_dtype dtype) {
    const loop_value *const *operands = x->is.operands;
    if (x->is.op == LOOP_RAMP) {
        return loop_ramp(builder, dtype, x->is.lanes);
    }
    if (x->is.op == LOOP_SPLAT) {
        return loop_splat(builder, loop_cast(builder, operands[0], dtype), x->is.lanes);
    }
    if (x->is.op != LOOP_ADD && x->is.op != LOOP_MULTIPLY) {
        return NULL;
    }
    const loop_value *second =
        operands[0]->is.op == LOOP_SPLAT ? narrow_index(builder, operands[1], dtype) : NULL;
    return second == NULL
               ? NULL
               : loop_binary(builder, x->is.op, narrow_index(builder, operands[0], dtype), second);
}

static const loop_value *fold_cast(loop_builder *builder, const loop_value *x, wf_dtype dtype) {
    if (x->is.dtype == dtype) {
        return x;
    }
    if (x->is.dtype != WF_INT64 || !ir_dtype_is(dtype, IR_INTEGER)) {
        return NULL;
    }
    return x->is.op == LOOP_CONSTANT ? loop_integer(builder, dtype, (int64_t)x->is.bits)
                                     : narrow_index(builder, x, dtype);
}

static const loop_value *fold_load(loop_builder *builder, const loop_instruction *load) {
    int64_t index = 0;
    const loop_buffer *buffer = load->buffer;
    if (buffer->data != NULL && ir_size_is(buffer->count, 1)) {
        return loop_bits(builder, load->dtype, ir_bits_load(load->dtype, buffer->data, 0));
    }
    if (buffer->data == NULL || load->lanes > 1 || load->operands[LOOP_OFFSETS] != NULL ||
        !ir_size_is_constant(load->index, &index) || index < 0 ||
        index >= ir_size_constant_part(buffer->count)) {
        return NULL;
    }
    return loop_bits(builder, load->dtype, ir_bits_load(load->dtype, buffer->data, index));
}

// Whether every lane is one constant.
static bool has_bits(const loop_value *x, uint64_t *bits) {
    x = x->is.op == LOOP_SPLAT ? x->is.operands[0] : x;
    *bits = x->is.bits;
    return x->is.op == LOOP_CONSTANT;
}

static bool evaluate(loop_op op, uint64_t left, uint64_t right, uint64_t *result) {
    switch (op) {
    case LOOP_EQUAL:
    case LOOP_NOT_EQUAL:
        *result = (left == right) == (op == LOOP_EQUAL);
        return true;
    case LOOP_ADD:
        *result = left + right;
        return true;
    case LOOP_SHIFT_RIGHT:
        *result = left >> right;
        return true;
    default:
        return false;
    }
}

// Enough for a seeded generator's keys, and for each copy of an unrolled loop to know its word.
static const loop_value *fold_uint64(loop_builder *builder, const loop_instruction *instruction) {
    const loop_value *const *operands = instruction->operands;
    uint64_t left = 0;
    uint64_t right = 0;
    uint64_t result = 0;
    if (operands[0] == NULL || operands[1] == NULL || operands[0]->is.dtype != WF_UINT64 ||
        !has_bits(operands[0], &left) || !has_bits(operands[1], &right) ||
        !evaluate(instruction->op, left, right, &result)) {
        return NULL;
    }
    return loop_splat(builder, loop_bits(builder, instruction->dtype, result), instruction->lanes);
}

static const loop_value *fold_select(const loop_value *const *operands) {
    uint64_t holds = 0;
    return has_bits(operands[0], &holds) ? operands[holds != 0 ? 1 : 2] : NULL;
}

// An existing or simpler value that equals the instruction, or NULL.
static const loop_value *fold(loop_builder *builder, const loop_instruction *instruction) {
    const loop_value *const *operands = instruction->operands;
    int64_t value = 0;
    switch (instruction->op) {
    case LOOP_SIZE:
        return ir_size_is_constant(instruction->index, &value)
                   ? loop_integer(builder, WF_INT64, value)
                   : NULL;
    case LOOP_CAST:
        return fold_cast(builder, operands[0], instruction->dtype);
    case LOOP_BITCAST:
        return operands[0]->is.dtype == instruction->dtype ? operands[0] : NULL;
    case LOOP_SPLAT:
        return operands[0]->is.lanes == instruction->lanes ? operands[0] : NULL;
    case LOOP_SELECT:
        return fold_select(operands);
    case LOOP_LOAD:
        return fold_load(builder, instruction);
    default:
        return fold_uint64(builder, instruction);
    }
}

const loop_value *loop_emit(loop_builder *builder, const loop_instruction *instruction) {
    loop_instruction matched = *instruction;
    if (works_lane_by_lane(matched.op)) {
        match_lanes(builder, &matched);
    }
    if (matched.op == LOOP_STORE || matched.order == LOOP_ORDERED) {
        return append(builder, &matched, innermost_block(builder));
    }
    const loop_value *value = fold(builder, &matched);
    if (value != NULL) {
        return value;
    }
    value = ir_map_get(&builder->shared, &matched, sizeof(matched));
    if (value == NULL || !value->block->is_open) {
        value = append(builder, &matched, outermost_block_for(builder, &matched));
        ir_map_put(builder->workspace, &builder->shared, &matched, sizeof(matched), value);
    }
    return value;
}

#define EMIT(builder, ...) loop_emit(builder, &(loop_instruction){__VA_ARGS__})

const loop_value *loop_bits(loop_builder *builder, wf_dtype dtype, uint64_t bits) {
    return EMIT(builder, LOOP_CONSTANT, dtype, 1, .bits = bits);
}

const loop_value *loop_integer(loop_builder *builder, wf_dtype dtype, int64_t value) {
    return loop_bits(builder, dtype, ir_bits_from_integer(dtype, value));
}

const loop_value *loop_float(loop_builder *builder, wf_dtype dtype, double value) {
    return loop_bits(builder, dtype, ir_bits_from_double(dtype, value));
}

const loop_value *loop_size(loop_builder *builder, const ir_size *size) {
    return EMIT(builder, LOOP_SIZE, WF_INT64, 1, .index = size);
}

const loop_value *loop_unary(loop_builder *builder, loop_op op, const loop_value *x) {
    return EMIT(builder, op, x->is.dtype, .operands = {x});
}

const loop_value *loop_binary(loop_builder *builder, loop_op op, const loop_value *x,
                              const loop_value *y) {
    IR_ASSERT(builder->context, x->is.dtype == y->is.dtype);
    bool compares =
        op == LOOP_EQUAL || op == LOOP_NOT_EQUAL || op == LOOP_LESS || op == LOOP_LESS_EQUAL;
    return EMIT(builder, op, compares ? WF_BOOL : x->is.dtype, .operands = {x, y});
}

const loop_value *loop_select(loop_builder *builder, const loop_value *condition,
                              const loop_value *yes, const loop_value *no) {
    IR_ASSERT(builder->context, condition->is.dtype == WF_BOOL && yes->is.dtype == no->is.dtype);
    return EMIT(builder, LOOP_SELECT, yes->is.dtype, .operands = {condition, yes, no});
}

const loop_value *loop_not(loop_builder *builder, const loop_value *x) {
    return loop_binary(builder, LOOP_XOR, x, loop_integer(builder, x->is.dtype, -1));
}

const loop_value *loop_cast(loop_builder *builder, const loop_value *x, wf_dtype dtype) {
    return EMIT(builder, LOOP_CAST, dtype, .operands = {x});
}

const loop_value *loop_bitcast(loop_builder *builder, const loop_value *x, wf_dtype dtype) {
    return EMIT(builder, LOOP_BITCAST, dtype, .operands = {x});
}

const loop_value *loop_clamp_index(loop_builder *builder, const loop_value *index,
                                   const ir_size *extent) {
    // Seen as unsigned, a negative index is a large one.
    const loop_value *last = loop_size(builder, ir_size_offset(extent, -1));
    const loop_value *clamped =
        loop_binary(builder, LOOP_MINIMUM, loop_bitcast(builder, index, WF_UINT64),
                    loop_bitcast(builder, last, WF_UINT64));
    return loop_bitcast(builder, clamped, WF_INT64);
}

const loop_value *loop_fma(loop_builder *builder, const loop_value *x, const loop_value *y,
                           const loop_value *z) {
    if (!builder->target->has_fma) {
        return loop_binary(builder, LOOP_ADD, loop_binary(builder, LOOP_MULTIPLY, x, y), z);
    }
    return EMIT(builder, LOOP_FMA, x->is.dtype, .operands = {x, y, z});
}

const loop_value *loop_call(loop_builder *builder, loop_library_call call) {
    return EMIT(builder, LOOP_CALL, call.x->is.dtype,
                .operands = {call.when, call.otherwise, call.x, call.y}, .function = call.function);
}

const loop_value *loop_splat(loop_builder *builder, const loop_value *x, int lanes) {
    return x->is.lanes == lanes ? x
                                : EMIT(builder, LOOP_SPLAT, x->is.dtype, lanes, .operands = {x});
}

const loop_value *loop_ramp(loop_builder *builder, wf_dtype dtype, int lanes) {
    return EMIT(builder, LOOP_RAMP, dtype, lanes);
}

const loop_value *loop_prefix(loop_builder *builder, const ir_size *count, int lanes) {
    return EMIT(builder, LOOP_PREFIX, WF_BOOL, lanes, .index = count);
}

const loop_value *loop_shuffle(loop_builder *builder, const loop_value *x, const loop_value *y,
                               const int *picks, int lanes) {
    size_t bytes = (size_t)lanes * sizeof(*picks);
    const int *shared = ir_map_get(&builder->shared_picks, picks, bytes);
    if (shared == NULL) {
        shared = ir_copy(builder->context, picks, bytes);
        ir_map_put(builder->workspace, &builder->shared_picks, picks, bytes, shared);
    }
    return EMIT(builder, LOOP_SHUFFLE, x->is.dtype, lanes, .operands = {x, y}, .picks = shared);
}

loop_for *loop_open(loop_builder *builder, loop_kind kind, const ir_size *variable,
                    loop_range range) {
    loop_for *loop = IR_NEW(builder->context, loop_for);
    *loop = (loop_for){kind, variable, range};
    loop->is_known_to_run = kind == LOOP_LET || loop_range_trips(range)->range.low > 0;
    loop->body = new_block(builder, (int)builder->open_loops.count + 1);
    IR_PUSH(builder->context, &builder->open_loops, loop);
    return loop;
}

loop_carry *loop_add_carry(loop_builder *builder, ir_combiner combiner,
                           const loop_value *const *initial) {
    loop_for *loop = builder->open_loops.items[builder->open_loops.count - 1];
    loop_carry carry = {combiner};
    for (int part = 0; part < ir_combiners[combiner].parts; part++) {
        loop_instruction carried = {LOOP_CARRIED, initial[part]->is.dtype, initial[part]->is.lanes,
                                    .loop = loop};
        carry.initial[part] = initial[part];
        carry.carried[part] = new_value(builder, &carried, loop->body);
    }
    IR_PUSH(builder->context, &loop->carries, carry);
    return &loop->carries.items[loop->carries.count - 1];
}

void loop_close(loop_builder *builder) {
    loop_for *loop = builder->open_loops.items[builder->open_loops.count - 1];
    builder->open_loops.count--;
    loop->body->is_open = false;
    loop_block *block = innermost_block(builder);
    append(builder, &(loop_instruction){LOOP_FOR, .operands = {loop->operand}, .loop = loop},
           block);
    for (size_t i = 0; i < loop->carries.count; i++) {
        loop_carry *carry = &loop->carries.items[i];
        for (int part = 0; part < ir_combiners[carry->combiner].parts; part++) {
            loop_instruction result = carry->carried[part]->is;
            IR_ASSERT(builder->context, carry->next[part]->is.lanes == result.lanes);
            result.op = LOOP_RESULT;
            carry->result[part] = new_value(builder, &result, block);
        }
    }
}
