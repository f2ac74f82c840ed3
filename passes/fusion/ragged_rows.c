#include "passes/fusion/ragged_rows.h"

enum {
    // Rows that are surely shorter than this, on average, go faster as one flat loop.
    LEAST_ROW_LENGTH = 4,
    // The patterns have only a few views, and looking through any number could take long.
    MOST_VIEWS = 8,
};

static bool is_row_ids(const ir_node *node) {
    return node->op == IR_CALL && node->routine == IR_ROUTINE_ROW_IDS && node->shape.rank == 1;
}

static bool has_short_rows(const ir_node *ids) {
    return ids->shape.sizes[0]->range.high / LEAST_ROW_LENGTH <
           row_count(ids->operands[0])->range.low;
}

const ir_node *splits_needed_by(const ir_node *node, const ir_node *const *known) {
    if (is_row_ids(node)) {
        return has_short_rows(node) ? NULL : node->operands[0];
    }
    bool keeps_positions = ir_ops[node->op].kind == IR_ELEMENTWISE || node->op == IR_RESHAPE ||
                           node->op == IR_BROADCAST || node->op == IR_GATHER;
    for (size_t i = node->op == IR_GATHER; keeps_positions && i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        if (known[operand->id] != NULL && operand->scope == node->scope &&
            operand->shape.sizes[0] == node->shape.sizes[0]) {
            return known[operand->id];
        }
    }
    return NULL;
}

// Moves to the node that holds the element.
static const ir_node *look_through_views(const ir_node *node, ir_shape *index) {
    for (int i = 0; i < MOST_VIEWS && ir_ops[node->op].kind == IR_VIEW; i++) {
        *index = ir_view_index(node, index);
        node = node->operands[0];
    }
    return node;
}

ragged_row row_of_segment(const ir_node *segment, const ir_shape *index) {
    const ir_node *const *bounds = segment->operands + segment->operand_count - 2;
    ir_shape start = *index;
    ir_shape end = *index;
    const ir_node *splits = look_through_views(bounds[0], &start);
    bool is_row = look_through_views(bounds[1], &end) == splits && splits->shape.rank == 1 &&
                  end.sizes[0] == ir_size_offset(start.sizes[0], 1);
    return is_row ? (ragged_row){splits, start.sizes[0]} : (ragged_row){0};
}

bool is_row_number(const ragged_row *row, const ir_node *node, const ir_shape *index) {
    return is_row_ids(node) && node->operands[0] == row->splits && index->sizes[0] == row->position;
}

bool gathers_own_row(const ragged_row *row, const ir_node *gather, const ir_shape *index) {
    if (row->splits == NULL ||
        gather->operands[0]->shape.sizes[gather->axis] != row_count(row->splits)) {
        return false;
    }
    ir_shape source = *index;
    const ir_node *ids = look_through_views(gather->operands[1], &source);
    return is_row_number(row, ids, &source);
}
