#include "passes/split_concats.h"

#include "ir/build.h"
#include "ir/combining.h"
#include "ir/rewrite.h"
#include "passes/cells/plan.h"
#include "passes/simplify_views.h"

typedef struct splitter {
    const cell_plan *plans;
    const ir_node ***cells; // by old id
    ir_map piece_offsets;
} splitter;

// A part of an operand that lies in one of its cells.
static const ir_node *take(ir_rewriter *rewriter, const ir_node *node, size_t operand,
                           cell_box box) {
    splitter *state = rewriter->state;
    const cell_grid *grid = operand_grid(state->plans, node, operand);
    const ir_node *x = ir_rewritten(rewriter, node->operands[operand]);
    if (grid->count > 0 && state->plans[node->id].takes_cells) {
        x = state->cells[node->operands[operand]->id][grid_enter(grid, &box)];
    }
    const ir_node *part = ir_slice(x, &box.shape, box.starts, box.steps);
    // Later passes look for a broadcast right behind its user.
    return x->op == IR_BROADCAST && part->op == IR_SLICE
               ? simplified_view(part, &state->piece_offsets)
               : part;
}

static const ir_node *cell_of_concat(ir_rewriter *rewriter, const ir_node *node, cell_box box) {
    const ir_size **start = &box.starts[node->axis];
    size_t piece = 0;
    for (; ir_size_at_most(node->operands[piece]->shape.sizes[node->axis], *start); piece++) {
        *start = ir_size_subtract(*start, node->operands[piece]->shape.sizes[node->axis]);
    }
    return take(rewriter, node, piece, box);
}

static const ir_node *cell_of_slice(ir_rewriter *rewriter, const ir_node *node, cell_box box) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        box.starts[axis] = ir_size_add(box.starts[axis], node->sizes[axis]);
        box.steps[axis] = node->sizes[node->shape.rank + axis];
    }
    return take(rewriter, node, 0, box);
}

static const ir_node *cell_of_reduction(ir_rewriter *rewriter, const ir_node *node, cell_box box) {
    const splitter *state = rewriter->state;
    const cell_grid *grid = operand_grid(state->plans, node, 0);
    ir_op combine = ir_combining_op(node->combiner, node->dtype);
    const ir_node *result = NULL;
    for (size_t step = 0; step < grid_length(grid, node->axis); step++) {
        box.shape.sizes[node->axis] = node->operands[0]->shape.sizes[node->axis];
        grid_narrow(grid, node->axis, step, &box);
        const ir_node *part = take(rewriter, node, 0, box);
        // Even one element is added to 0.0, which turns -0.0 into it.
        if (step == 0 || !ir_size_is(part->shape.sizes[node->axis], 1)) {
            part = ir_reduce(part, node->combiner, node->axis);
        }
        result = step == 0 ? part : ir_binary(combine, result, part);
    }
    return result;
}

static const ir_node *build_cell(ir_rewriter *rewriter, const ir_node *node, size_t cell) {
    const splitter *state = rewriter->state;
    cell_box box = grid_box(&state->plans[node->id].grid, &node->shape, cell);
    switch (node->op) {
    case IR_CONCAT:
        return cell_of_concat(rewriter, node, box);
    case IR_SLICE:
        return cell_of_slice(rewriter, node, box);
    case IR_RESHAPE:
        return ir_reshape(state->cells[node->operands[0]->id][cell], &box.shape);
    case IR_REDUCE:
        return cell_of_reduction(rewriter, node, box);
    default:
        break;
    }
    const ir_node **operands =
        IR_NEW_ARRAY(rewriter->context, const ir_node *, node->operand_count);
    for (size_t i = 0; i < node->operand_count; i++) {
        operands[i] = take(rewriter, node, i, box);
    }
    ir_node draft = *node;
    draft.operands = operands;
    return ir_add_node(rewriter->graph, &draft);
}

// Where the users of a node all take its cells, their join is dead.
static const ir_node *rebuild_node(ir_rewriter *rewriter, const ir_node *old) {
    splitter *state = rewriter->state;
    const cell_plan *own = &state->plans[old->id];
    if (!own->has_cells) {
        return ir_rewrite_copy(rewriter, old);
    }
    size_t count = grid_count(&own->grid);
    const ir_node **cells = IR_NEW_ARRAY(rewriter->context, const ir_node *, count);
    for (size_t cell = 0; cell < count; cell++) {
        cells[cell] = build_cell(rewriter, old, cell);
    }
    state->cells[old->id] = cells;
    return grid_join(&own->grid, cells);
}

const ir_graph *split_concats(const ir_graph *graph, const pass_options *options) {
    splitter state = {ir_graph_has(graph, IR_CONCAT) ? plan_cells(graph) : NULL};
    if (state.plans == NULL) {
        return graph;
    }
    state.cells = IR_NEW_ARRAY(options->context, const ir_node **, graph->nodes.count);
    return ir_rewrite(graph, rebuild_node, &state);
}
