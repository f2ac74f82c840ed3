// Known tensors have four forms, which fold no further: a constant, sizes that are not all
// constant, an iota, and a broadcast of one element, which stands for any that is uniform.
#include "ir/fold.h"

#include "ir/build.h"

static bool is_small(const ir_node *node) {
    int64_t count = ir_fixed_count(node);
    return count >= 0 && count <= IR_MAX_FOLDED_ELEMENTS;
}

static bool is_fill(const ir_node *node) {
    return node->op == IR_BROADCAST && ir_fixed_count(node->operands[0]) == 1;
}

static bool is_known(const ir_node *node) {
    const ir_node *source = is_fill(node) ? node->operands[0] : node;
    // So the uint64 counters of a small random draw stay indices, and don't become tables.
    bool is_sizes = source->op == IR_IOTA || source->op == IR_SIZES;
    bool is_source = source->op == IR_CONSTANT || (is_sizes && ir_dtype_holds_sizes(node->dtype));
    return is_source && ir_dtype_is(node->dtype, IR_BITS) && is_small(node);
}

static const ir_size *known_element(const ir_node *node, int64_t position) {
    if (is_fill(node)) {
        node = node->operands[0];
        position = 0;
    }
    if (node->op == IR_SIZES) {
        return node->sizes[position];
    }
    uint64_t bits = node->op == IR_IOTA ? ir_bits_from_integer(node->dtype, position)
                                        : ir_bits_load(node->dtype, node->data, position);
    return ir_size_constant(node->graph->context, ir_bits_to_integer(node->dtype, bits));
}

const ir_size *const *ir_known_elements(const ir_node *node) {
    int64_t count = ir_fixed_count(node);
    if (!is_known(node) && count != 0) {
        return NULL;
    }
    const ir_size **result = IR_NEW_ARRAY(node->graph->context, const ir_size *, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        result[i] = known_element(node, i);
    }
    return result;
}

// Each of these gives the element at one position of a small node whose operands are known.

static const ir_size *element_at(const ir_node *node, const ir_shape *index) {
    int64_t position = 0;
    const ir_size *flat = ir_shape_flatten(node->graph->context, &node->shape, index);
    return ir_size_is_constant(flat, &position) ? known_element(node, position) : NULL;
}

static const ir_size *elementwise_element(const ir_node *node, int64_t position) {
    const ir_size *operands[IR_MAX_ELEMENTWISE_OPERANDS] = {0};
    for (size_t i = 0; i < node->operand_count; i++) {
        operands[i] = known_element(node->operands[i], position);
    }
    wf_dtype from = node->operands[node->operand_count - 1]->dtype;
    return ir_fold_element(node->op, from, node->dtype, operands);
}

static const ir_size *concat_element(const ir_node *node, ir_shape index) {
    const ir_size **offset = &index.sizes[node->axis];
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_size *length = node->operands[i]->shape.sizes[node->axis];
        if (!ir_size_at_most(length, *offset)) {
            return element_at(node->operands[i], &index);
        }
        *offset = ir_size_subtract(*offset, length);
    }
    return NULL;
}

static const ir_size *folded_element(const ir_node *node, int64_t position) {
    if (ir_ops[node->op].kind == IR_ELEMENTWISE) {
        return elementwise_element(node, position);
    }
    ir_shape index =
        ir_shape_unflatten(&node->shape, ir_size_constant(node->graph->context, position));
    if (node->op == IR_CONCAT) {
        return concat_element(node, index);
    }
    index = ir_view_index(node, &index);
    return element_at(node->operands[0], &index);
}

static bool fold_each_element(const ir_node *node, const ir_size **results) {
    for (int64_t i = 0; i < ir_fixed_count(node); i++) {
        results[i] = folded_element(node, i);
        if (results[i] == NULL) {
            return false;
        }
    }
    return true;
}

static ir_evaluator *evaluator_of(const ir_node *node) {
    switch (node->op) {
    case IR_CONCAT:
        return fold_each_element;
    case IR_REDUCE:
    case IR_SCAN:
    case IR_SEGMENT:
    case IR_GATHER:
    case IR_SCATTER:
        return ir_combiners[node->combiner].parts == 1 && node->size_count == 0 ? ir_fold_along_axis
                                                                                : NULL;
    case IR_CALL:
        return ir_fold_routine;
    default:
        return ir_ops[node->op].kind == IR_STRUCTURED ? NULL : fold_each_element;
    }
}

static bool can_evaluate(const ir_node *node) {
    bool can = evaluator_of(node) != NULL && ir_dtype_is(node->dtype, IR_BITS) && is_small(node) &&
               !is_fill(node);
    for (size_t i = 0; can && i < node->operand_count; i++) {
        can = is_known(node->operands[i]);
    }
    return can;
}

static const ir_node *evaluate(const ir_node *node) {
    const ir_size *values[IR_MAX_FOLDED_ELEMENTS] = {0};
    int64_t count = ir_fixed_count(node);
    if (count > 0 && !evaluator_of(node)(node, values)) {
        return NULL;
    }
    bool is_uniform = count > 1;
    for (int64_t i = 0; i < count; i++) {
        is_uniform &= values[i] == values[0];
    }
    if (is_uniform) {
        return ir_broadcast(ir_size_scalar(node->graph, node->dtype, values[0]), &node->shape);
    }
    return ir_sizes(node->graph, node->dtype, &node->shape, values);
}

static const ir_node *fold_sizes(const ir_node *node) {
    for (size_t i = 0; i < node->size_count; i++) {
        if (!ir_size_is_constant(node->sizes[i], NULL)) {
            return NULL;
        }
    }
    size_t width = wf_dtype_size(node->dtype);
    char *data = ir_allocate(node->graph->context, node->size_count, width);
    for (size_t i = 0; i < node->size_count; i++) {
        uint64_t bits = ir_bits_from_integer(node->dtype, ir_size_constant_part(node->sizes[i]));
        ir_bits_store(node->dtype, data, (int64_t)i, bits);
    }
    return ir_constant(node->graph, node->dtype, &node->shape, data);
}

static bool changes_nothing(const ir_node *node) {
    const ir_node *operand = node->operands[0];
    int rank = node->shape.rank;
    bool is_same = node->dtype == operand->dtype && ir_shape_equal(&node->shape, &operand->shape);
    switch (node->op) {
    case IR_TRANSPOSE:
        for (int axis = 0; axis < rank; axis++) {
            is_same &= node->permutation[axis] == axis;
        }
        return is_same;
    case IR_SLICE:
        for (int axis = 0; axis < rank; axis++) {
            is_same &= ir_size_is(node->sizes[axis], 0) && ir_size_is(node->sizes[rank + axis], 1);
        }
        return is_same;
    case IR_RESHAPE:
    case IR_BROADCAST:
    case IR_CAST:
    case IR_BITCAST:
        return is_same;
    case IR_REQUIRE:
        return node->condition_count == 0;
    default:
        return node->op == IR_CONCAT && node->operand_count == 1;
    }
}

static const ir_node *merge_views(const ir_node *node) {
    const ir_node *operand = node->operands[0];
    if (ir_keeps_identity(operand)) {
        return NULL;
    }
    if (node->op == IR_RESHAPE && operand->op == IR_RESHAPE && operand->condition_count == 0) {
        return ir_reshape(operand->operands[0], &node->shape);
    }
    if (node->op == IR_RESHAPE && operand->op == IR_CONSTANT && is_small(node)) {
        return ir_constant(node->graph, node->dtype, &node->shape, operand->data);
    }
    if (node->op == IR_TRANSPOSE && operand->op == IR_TRANSPOSE) {
        uint8_t permutation[IR_MAX_RANK] = {0};
        for (int axis = 0; axis < node->shape.rank; axis++) {
            permutation[axis] = operand->permutation[node->permutation[axis]];
        }
        return ir_transpose(operand->operands[0], permutation);
    }
    return NULL;
}

const ir_node *ir_fold(const ir_node *node) {
    if (node->operand_count == 0) {
        return node->op == IR_SIZES ? fold_sizes(node) : NULL;
    }
    // The conditions of such a view can only repeat what its operand's shape already demands.
    if (changes_nothing(node)) {
        return node->operands[0];
    }
    const ir_node *result = merge_views(node);
    return result == NULL && node->condition_count == 0 && can_evaluate(node) ? evaluate(node)
                                                                              : result;
}
