#include "passes/data_index.h"

#include "ir/loop_program.h"
#include "passes/loops/expand_size.h"

const ir_size *data_variable(data_indices *indices, const loop_value *value,
                             const ir_size *extent) {
    size_t key[] = {value->id, extent->id};
    const ir_size *variable = ir_map_get(&indices->variables, key, sizeof(key));
    if (variable == NULL) {
        variable = ir_size_variable("data", extent);
        ir_map_put(indices->builder->context, &indices->variables, key, sizeof(key), variable);
        ir_map_put(indices->builder->context, &indices->values, &variable->id, sizeof(variable->id),
                   value);
    }
    return variable;
}

// Seen as unsigned, a negative index is a large one.
static const loop_value *as_unsigned(loop_builder *builder, const loop_value *value) {
    return loop_bitcast(builder, loop_cast(builder, value, WF_INT64), WF_UINT64);
}

const ir_size *clamped_data_variable(data_indices *indices, const loop_value *value,
                                     const ir_size *extent) {
    loop_builder *builder = indices->builder;
    return data_variable(
        indices, loop_clamp_index(builder, loop_cast(builder, value, WF_INT64), extent), extent);
}

const loop_value *is_in_range(loop_builder *builder, const loop_value *value,
                              const ir_size *extent) {
    return loop_binary(builder, LOOP_LESS, as_unsigned(builder, value),
                       as_unsigned(builder, loop_size(builder, extent)));
}

static const loop_value *value_of(const data_indices *indices, const ir_size *size) {
    return ir_map_get(&indices->values, &size->id, sizeof(size->id));
}

static bool uses_data(const data_indices *indices, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (value_of(indices, size->leaves[i]->size) != NULL) {
            return true;
        }
    }
    return false;
}

static const loop_value *direct_value(const ir_size *size, void *argument) {
    data_indices *indices = argument;
    return uses_data(indices, size) ? value_of(indices, size) : loop_size(indices->builder, size);
}

const loop_value *data_size_value(data_indices *indices, const ir_size *size) {
    return expand_size(indices->builder, size, direct_value, indices);
}

// A loop's variable is within its extent wherever it exists. A clamped index is not if that is 0.
loop_order data_order(const data_indices *indices, const ir_size *position, const ir_size *count) {
    for (size_t i = 0; i < position->leaf_count; i++) {
        const ir_size *leaf = position->leaves[i]->size;
        if (value_of(indices, leaf) != NULL && loop_range_of(leaf).end->range.low <= 0) {
            return LOOP_CAUTIOUS;
        }
    }
    return loop_order_of(position, count);
}

loop_instruction data_access(data_indices *indices, loop_op op, const loop_buffer *buffer,
                             const ir_size *position) {
    loop_instruction access = {op, buffer->dtype, 1, .index = position, .buffer = buffer};
    if (op == LOOP_LOAD) {
        access.order = (int16_t)data_order(indices, position, buffer->count);
    }
    if (!uses_data(indices, position)) {
        return access;
    }
    for (size_t i = 0; i < position->term_count; i++) {
        const ir_size *term = ir_size_constant(position->context, position->terms[i].coefficient);
        for (size_t j = 0; j < position->terms[i].factor_count; j++) {
            term = ir_size_multiply(term, position->terms[i].factors[j]->size);
        }
        access.index =
            uses_data(indices, term) ? ir_size_subtract(access.index, term) : access.index;
    }
    access.operands[LOOP_OFFSETS] =
        data_size_value(indices, ir_size_subtract(position, access.index));
    return access;
}
