#include "passes/loops/cost.h"

#include <math.h>

enum {
    GATHER_COST_PER_LANE = 8,
    SCATTER_COST_PER_LANE = 12,
    DIVISION_COST = 48,          // of one integer, in an index or in a lane
    CONSTANT_DIVISION_COST = 12, // of a register of narrow integers, which LLVM multiplies
    LIBRARY_CALL_COST = 100,
    // An iteration must wait for the last one's accumulator.
    FLOAT_LATENCY = 4 * COST_PER_CYCLE,
};

static double registers_of(const ir_target *target, const loop_value *value) {
    return ceil((double)wf_dtype_size(value->is.dtype) * value->is.lanes / target->vector_bytes);
}

static double value_cost(const ir_target *target, const loop_value *value) {
    const loop_instruction *instruction = &value->is;
    if (loop_is_scattered(instruction)) {
        return instruction->lanes *
               (instruction->op == LOOP_LOAD ? GATHER_COST_PER_LANE : SCATTER_COST_PER_LANE);
    }
    if (instruction->op == LOOP_CALL && instruction->operands[0] == NULL) {
        return instruction->lanes * LIBRARY_CALL_COST;
    }
    if (instruction->op == LOOP_DIVIDE && !ir_dtype_is(instruction->dtype, IR_FLOAT)) {
        const loop_instruction *divisor = &instruction->operands[1]->is;
        bool multiplies = divisor->op == LOOP_SPLAT &&
                          divisor->operands[0]->is.op == LOOP_CONSTANT &&
                          wf_dtype_size(instruction->dtype) < sizeof(int64_t);
        return multiplies ? CONSTANT_DIVISION_COST * registers_of(target, value)
                          : instruction->lanes * DIVISION_COST;
    }
    // A load can fill every lane by itself.
    if (instruction->op == LOOP_SPLAT && instruction->operands[0]->is.op == LOOP_LOAD) {
        return 0;
    }
    double registers = registers_of(target, value);
    if (instruction->operands[0] != NULL) {
        registers = fmax(registers, registers_of(target, instruction->operands[0]));
    }
    return loop_ops[instruction->op].cost * registers;
}

static bool divides_by(const ir_size *index, const ir_size *variable) {
    return index != NULL && variable != NULL && ir_size_stride(index, variable) == NULL;
}

static loop_cost block_cost(const ir_target *target, const loop_block *block,
                            const ir_size *variable) {
    loop_cost total = {0};
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *value = block->values.items[i];
        if (value->is.op != LOOP_FOR) {
            double cost = value_cost(target, value);
            total.time += cost + (divides_by(value->is.index, variable) ? DIVISION_COST : 0);
            total.code += cost;
            continue;
        }
        const loop_for *loop = value->is.loop;
        loop_cost body = block_cost(target, loop->body, loop->variable);
        bool waits = loop->carries.count > 0 &&
                     ir_dtype_is(loop->carries.items[0].result[0]->is.dtype, IR_FLOAT);
        double iteration = fmax(body.time + loop_ops[LOOP_FOR].cost, waits ? FLOAT_LATENCY : 0);
        double trips = loop->kind == LOOP_LET ? 1 : ir_size_estimate(loop_range_trips(loop->range));
        total.time += loop_ops[LOOP_FOR].cost + (iteration * fmax(trips, 0));
        total.code += loop_ops[LOOP_FOR].cost + body.code;
    }
    return total;
}

loop_cost estimate_cost(const ir_target *target, const loop_block *block) {
    return block_cost(target, block, NULL);
}
