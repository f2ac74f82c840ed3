#include "ir/loop.h"

const loop_op_info loop_ops[LOOP_OP_COUNT] = {
#define X(enumerator, ...) [enumerator] = {__VA_ARGS__},
    LOOP_OPS(X)
#undef X
};

loop_range loop_range_of(const ir_size *variable) {
    return (loop_range){ir_size_constant(variable->context, 0), ir_size_atom(variable)->left, 1};
}

const ir_size *loop_range_trips(loop_range range) {
    const ir_size *step = ir_size_constant(range.start->context, range.step);
    return ir_size_ceil_divide(ir_size_subtract(range.end, range.start), step);
}

loop_range loop_range_tile(loop_range range, const ir_size *tile, const ir_size *size) {
    const ir_size *start = ir_size_add(range.start, ir_size_multiply(tile, size));
    const ir_size *rest = ir_size_subtract(range.end, start);
    if (ir_size_exact_divide(ir_size_subtract(range.end, range.start), size) != NULL) {
        return (loop_range){start, ir_size_add(start, size), 1};
    }
    // A common factor stays outside the minimum, where it shows that vectors leave no tail.
    const ir_size *factor = ir_size_common_divisor(rest, size);
    if (factor->range.low < 1) {
        factor = ir_size_constant(size->context, 1);
    }
    const ir_size *length =
        ir_size_minimum(ir_size_exact_divide(size, factor), ir_size_exact_divide(rest, factor));
    return (loop_range){start, ir_size_add(start, ir_size_multiply(length, factor)), 1};
}

loop_order loop_order_of(const ir_size *position, const ir_size *count) {
    bool is_within = ir_size_at_most(ir_size_constant(position->context, 0), position) &&
                     ir_size_at_most(position, ir_size_offset(count, -1));
    return is_within ? LOOP_PROVED : LOOP_CAUTIOUS;
}

bool loop_is_cautious(const loop_instruction *instruction) {
    return (instruction->op == LOOP_LOAD || instruction->op == LOOP_CHECK) &&
           instruction->order == LOOP_CAUTIOUS;
}

void loop_visit(const loop_block *block, loop_visitor *visit, void *argument) {
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *value = block->values.items[i];
        visit(value, argument);
        if (value->is.op == LOOP_FOR) {
            loop_visit(value->is.loop->body, visit, argument);
        }
    }
}

bool loop_is_access(const loop_value *value) {
    return value->is.op == LOOP_LOAD || value->is.op == LOOP_STORE;
}

bool loop_is_effect(const loop_value *value) {
    return value->is.op == LOOP_STORE || value->is.op == LOOP_CHECK ||
           value->is.op == LOOP_PREFETCH;
}

bool loop_is_scattered(const loop_instruction *access) {
    const loop_value *offsets = access->operands[LOOP_OFFSETS];
    return access->buffer != NULL && offsets != NULL && offsets->is.lanes > 1;
}
