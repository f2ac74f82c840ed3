// Evaluates the primitives that work along one axis, a line of elements at a time.
#include "ir/build.h"
#include "ir/combining.h"
#include "ir/fold.h"

enum {
    MAX_LINE_OPERANDS = 3
};

// The elements along the axis, at one position of the other axes.
typedef struct line {
    const ir_size *const *first;
    int64_t stride;
    int64_t length;
} line;

static const ir_size *at(const line *elements, int64_t position) {
    return elements->first[position * elements->stride];
}

static const ir_size *combine(const ir_node *node, const ir_size *total, const ir_size *next) {
    ir_op step = ir_combining_op(node->combiner, node->dtype);
    const ir_size *pair[] = {total, next};
    return node->combiner == IR_COMBINE_LAST
               ? next
               : ir_fold_element(step, node->dtype, node->dtype, pair);
}

static const ir_size *combine_range(const ir_node *node, const line *values, int64_t start,
                                    int64_t end) {
    wf_dtype dtype = node->dtype;
    uint64_t identities[IR_COMBINER_COUNT] = {
        [IR_COMBINE_PRODUCT] = 1,
        [IR_COMBINE_MAXIMUM] = ir_bits_lowest(dtype),
        [IR_COMBINE_MINIMUM] = ir_bits_highest(dtype),
    };
    int64_t identity = ir_bits_to_integer(dtype, identities[node->combiner]);
    const ir_size *total = ir_size_constant(node->graph->context, identity);
    start = start < 0 ? 0 : start;
    for (int64_t i = start; i < end && i < values->length && total != NULL; i++) {
        total = i == start ? at(values, i) : combine(node, total, at(values, i));
    }
    return total;
}

static const ir_size *scattered(const ir_node *node, const line *operands, int64_t position) {
    const ir_size *total = at(&operands[0], position);
    for (int64_t i = 0; i < operands[1].length && total != NULL; i++) {
        int64_t index = 0;
        if (!ir_size_is_constant(at(&operands[1], i), &index)) {
            return NULL;
        }
        total = index == position ? combine(node, total, at(&operands[2], i)) : total;
    }
    return total;
}

static const ir_size *element_of_line(const ir_node *node, const line *operands, int64_t position) {
    int64_t start = 0;
    int64_t end = 0;
    switch (node->op) {
    case IR_REDUCE:
        return combine_range(node, operands, 0, operands->length);
    case IR_SCAN:
        return combine_range(node, operands, 0, position + !node->exclusive);
    case IR_SEGMENT:
        return ir_size_is_constant(at(&operands[1], position), &start) &&
                       ir_size_is_constant(at(&operands[2], position), &end)
                   ? combine_range(node, operands, start, end)
                   : NULL;
    case IR_GATHER:
        return ir_size_is_constant(at(&operands[1], position), &start) && start >= 0 &&
                       start < operands->length
                   ? at(operands, start)
                   : NULL;
    default:
        return scattered(node, operands, position);
    }
}

static int64_t length_along(const ir_node *node, int axis) {
    return ir_size_constant_part(node->shape.sizes[axis]);
}

bool ir_fold_along_axis(const ir_node *node, const ir_size **results) {
    ir_context *context = node->graph->context;
    // The last operand also stands in for those that the primitive doesn't have.
    line firsts[MAX_LINE_OPERANDS];
    int64_t stride = ir_size_constant_part(
        ir_shape_product(context, &node->shape, node->axis + 1, node->shape.rank));
    for (size_t i = 0; i < MAX_LINE_OPERANDS; i++) {
        const ir_node *operand =
            node->operands[i < node->operand_count ? i : node->operand_count - 1];
        firsts[i] = (line){ir_known_elements(operand), stride, length_along(operand, node->axis)};
    }
    int64_t length = length_along(node, node->axis);
    for (int64_t position = 0; position < ir_fixed_count(node); position++) {
        int64_t outer = position / stride / length;
        line lines[MAX_LINE_OPERANDS];
        for (size_t i = 0; i < MAX_LINE_OPERANDS; i++) {
            lines[i] = firsts[i];
            if (firsts[i].length > 0) {
                lines[i].first += (outer * firsts[i].length * stride) + (position % stride);
            }
        }
        results[position] = element_of_line(node, lines, position / stride % length);
        if (results[position] == NULL) {
            return false;
        }
    }
    return true;
}
