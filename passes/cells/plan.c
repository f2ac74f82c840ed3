// A forward walk finds the cells that each node would have if all were open. A backward walk prices
// opening and joining each, in elements that must be stored, and takes the cheaper. Two more walks
// settle the cells that follow from that.
#include "passes/cells/plan.h"

#include <math.h>

#include "ir/build.h"
#include "ir/combining.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

enum {
    // Enough for a stencil with a radius of 2 in a plane, or of 1 in a volume.
    MOST_CELLS = 32,
    // Each cell of an op is more code. It costs this many elements, or one in the second number.
    LEAST_CELL_COST = 32,
    CELLS_PER_COPY = 256,
    // What an element costs besides, if it is accessed with a stride.
    THIN_COST = 2,
};

// Less of a saving is within the error of the prices.
static const double MOST_OPEN_SHARE = 0.8;

// What a node's users ask of it.
typedef struct demands {
    int large_slices;
    bool has_other_user;
    bool is_reread; // at several shifts, as by a stencil, each of which would compute its cells
    bool is_needed_whole;
    bool is_stored_anyway;
    double later_cost;           // its share of what its users cost if it is open
    const cell_grid *users_grid; // if all of them so far are elementwise, and have this one
    bool has_unlike_users;
} demands;

typedef struct planner {
    cell_plan *plans;
    demands *demands;
    const size_t *uses;
    bool *is_ruled_out; // a concat that was not worth opening
    double *fused_ops;  // the node, and its share of the uncut ops that each of its cells repeats
} planner;

// Finding the cells -----------------------------------------------------------------------------

static bool only_moves(const ir_node *node) {
    return node->op == IR_SLICE || node->op == IR_RESHAPE || node->op == IR_CONCAT;
}

// A check reports a position in its own shape.
static bool is_pointwise(const ir_node *node) {
    return ir_ops[node->op].kind == IR_ELEMENTWISE && node->op != IR_CHECK;
}

static void note_reads(planner *state, const ir_node *node) {
    demands *own = &state->demands[node->id];
    own->is_reread |= own->large_slices + own->has_other_user > 1;
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        demands *read = &state->demands[operand->id];
        bool is_large = 2 * ir_estimated_count(node) > ir_estimated_count(operand);
        read->large_slices += node->op == IR_SLICE && is_large;
        read->has_other_user |= node->op != IR_SLICE;
        read->is_reread |= own->is_reread && only_moves(node) && is_large;
    }
}

const cell_grid *operand_grid(const cell_plan *plans, const ir_node *node, size_t operand) {
    static const cell_grid whole;
    const ir_node *x = node->operands[operand];
    const cell_plan *plan = &plans[x->id];
    return plan->is_open && x->scope == node->scope ? &plan->grid : &whole;
}

static size_t count_cut_operands(const planner *state, const ir_node *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->operand_count; i++) {
        count += operand_grid(state->plans, node, i)->count > 0;
    }
    return count;
}

static bool move_through_reshape(const ir_node *node, cell_cut *cut) {
    ir_context *context = node->graph->context;
    const ir_shape *from = &node->operands[0]->shape;
    const ir_size *before = ir_shape_product(context, from, 0, cut->axis);
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (node->shape.sizes[axis] == from->sizes[cut->axis] &&
            ir_shape_product(context, &node->shape, 0, axis) == before) {
            cut->axis = axis;
            return true;
        }
    }
    return false;
}

// Turns a cut of an operand into the node's, if the node can work on either side of it apart.
static bool move_cut(const ir_node *node, cell_cut *cut) {
    int64_t start = 0;
    switch (node->op) {
    case IR_SLICE:
        if (!ir_size_is_constant(node->sizes[cut->axis], &start) ||
            start != (int32_t)start || // a slice that fails may start anywhere
            !ir_size_is_constant(node->shape.sizes[cut->axis], NULL)) {
            return false;
        }
        cut->position -= start;
        return ir_size_is(node->sizes[node->shape.rank + cut->axis], 1);
    case IR_RESHAPE:
        return move_through_reshape(node, cut);
    case IR_REDUCE:
        return node->size_count == 0 && ir_combining_op(node->combiner, node->dtype) != IR_OP_COUNT;
    case IR_CONCAT:
        return true;
    default:
        return is_pointwise(node);
    }
}

// Adds a concat's own cuts and, if asked, those of the operands.
static bool gather_cuts(const planner *state, const ir_node *node, bool takes_cells,
                        cell_grid *grid) {
    bool is_concat = node->op == IR_CONCAT;
    bool can = !is_concat || ir_size_is_constant(node->shape.sizes[node->axis], NULL);
    int64_t offset = 0;
    for (size_t i = 0; can && i < node->operand_count; i++) {
        const cell_grid *cuts = operand_grid(state->plans, node, i);
        for (size_t j = 0; can && takes_cells && j < cuts->count; j++) {
            cell_cut cut = cuts->items[j];
            can = move_cut(node, &cut) && ir_size_is_constant(node->shape.sizes[cut.axis], NULL);
            cut.position += is_concat && cut.axis == node->axis ? offset : 0;
            if (can) {
                grid_add_cut(grid, &node->shape, cut);
            }
        }
        if (is_concat) {
            int64_t length = 0;
            can = can && ir_size_is_constant(node->operands[i]->shape.sizes[node->axis], &length);
            offset += length;
            grid_add_cut(grid, &node->shape, (cell_cut){node->axis, offset});
        }
        can = can && grid_count(grid) <= MOST_CELLS;
    }
    return can;
}

static void find_cells(planner *state, const ir_node *node, bool may_take_cells) {
    cell_plan *own = &state->plans[node->id];
    own->grid = (cell_grid){0};
    own->takes_cells = may_take_cells && gather_cuts(state, node, true, &own->grid);
    if (!own->takes_cells) {
        cell_grid pieces = {0};
        own->grid = gather_cuts(state, node, false, &pieces) ? pieces : (cell_grid){0};
    }
}

// Choosing --------------------------------------------------------------------------------------

static const ir_node *behind_views(const ir_node *node) {
    return node->op == IR_RESHAPE || node->op == IR_SLICE ? node->operands[0] : node;
}

// A piece that is computed straight into a concat would be stored by itself for a stencil to read.
static double cost_of_pieces(const planner *state, const ir_node *concat) {
    double cost = 0;
    for (size_t i = 0; state->demands[concat->id].is_reread && i < concat->operand_count; i++) {
        const ir_node *piece = behind_views(concat->operands[i]);
        bool is_computed = ir_ops[piece->op].kind == IR_ELEMENTWISE || piece->op == IR_REDUCE ||
                           piece->op == IR_DOT || piece->op == IR_GATHER;
        cost += is_computed && state->uses[piece->id] == 1 ? ir_estimated_count(piece) : 0;
    }
    return cost;
}

// Of computing a node cell by cell, and not whole.
static double cost_of_cells(const planner *state, const ir_node *node) {
    if (only_moves(node)) {
        return 0;
    }
    const cell_grid *grid =
        node->op == IR_REDUCE ? operand_grid(state->plans, node, 0) : &state->plans[node->id].grid;
    double count = ir_estimated_count(node->operands[0]);
    double cost = (double)(grid_count(grid) - 1) * state->fused_ops[node->id] *
                  fmax(LEAST_CELL_COST, count / CELLS_PER_COPY);
    for (size_t i = 0; i < node->operand_count; i++) {
        if (operand_grid(state->plans, node, i)->count == 0 &&
            node->operands[i]->op != IR_BROADCAST) {
            cost += THIN_COST * count * grid_thin_share(grid, &node->shape);
        }
    }
    return cost;
}

// Opens the node or joins it. Returns what its operands' cuts cost from here on.
static double choose(planner *state, const ir_node *node) {
    cell_plan *own = &state->plans[node->id];
    if (own->grid.count == 0) {
        return 0;
    }
    const demands *asked = &state->demands[node->id];
    bool is_stored = asked->is_stored_anyway || !own->is_open;
    double joined = ir_estimated_count(node) *
                    (!is_stored + (THIN_COST * grid_thin_share(&own->grid, &node->shape)));
    double open = asked->later_cost + (node->op == IR_CONCAT ? cost_of_pieces(state, node) : 0);
    own->is_open = own->is_open && !asked->is_needed_whole && open < MOST_OPEN_SHARE * joined;
    if (node->op == IR_CONCAT) {
        return 0;
    }
    return own->is_open ? open : joined;
}

static bool stores_operands(const planner *state, const ir_node *node) {
    return ir_op_is_sink(node->op) || node->op == IR_CARRIED || node->op == IR_CALL ||
           (node->op == IR_CONCAT && !state->plans[node->id].is_open) ||
           (node->op == IR_RESHAPE && state->demands[node->id].is_stored_anyway);
}

static void price_node(planner *state, const ir_node *node) {
    const cell_plan *own = &state->plans[node->id];
    double cost = choose(state, node);
    size_t sharers = own->takes_cells ? count_cut_operands(state, node) : 0;
    cost += sharers > 0 ? cost_of_cells(state, node) : 0;
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        demands *read = &state->demands[operand->id];
        // A concat has a copy of an operand that others use too.
        bool is_stored = stores_operands(state, node) &&
                         (state->uses[operand->id] == 1 || node->op != IR_CONCAT);
        read->is_stored_anyway |= is_stored;
        if (is_stored || sharers == 0 || operand_grid(state->plans, node, i)->count == 0) {
            read->is_needed_whole = true;
        } else {
            read->later_cost += cost / (double)sharers;
        }
    }
}

static void count_fused_ops(planner *state, const ir_node *node) {
    double ops = 1;
    for (size_t i = 0; i < node->operand_count; i++) {
        size_t id = node->operands[i]->id;
        bool is_fused = is_pointwise(node->operands[i]) && !state->demands[id].is_reread &&
                        node->operands[i]->scope == node->scope &&
                        operand_grid(state->plans, node, i)->count == 0;
        ops += is_fused ? state->fused_ops[id] / (double)state->uses[id] : 0;
    }
    state->fused_ops[node->id] = ops;
}

// Returns whether any concat is open.
static bool choose_open_nodes(planner *state, const ir_graph *graph) {
    const ir_node *const *nodes = graph->nodes.items;
    size_t count = graph->nodes.count;
    state->demands = IR_NEW_ARRAY(graph->context, demands, count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        demands *output = &state->demands[graph->outputs.items[i].node->id];
        output->is_needed_whole = output->is_stored_anyway = true;
    }
    for (size_t id = count; id-- > 0;) {
        note_reads(state, nodes[id]);
    }
    for (size_t id = 0; id < count; id++) {
        if (ir_fixed_count(nodes[id]) != 0) {
            find_cells(state, nodes[id], true);
        }
        state->plans[id].is_open =
            only_moves(nodes[id]) ? !state->is_ruled_out[id] : !state->demands[id].is_reread;
        count_fused_ops(state, nodes[id]);
    }
    bool opens_any = false;
    for (size_t id = count; id-- > 0;) {
        price_node(state, nodes[id]);
        if (nodes[id]->op == IR_CONCAT) {
            state->is_ruled_out[id] = !state->plans[id].is_open || state->plans[id].grid.count == 0;
            opens_any |= !state->is_ruled_out[id];
        }
    }
    return opens_any;
}

// Settling --------------------------------------------------------------------------------------

static void settle_cells(planner *state, const ir_node *node) {
    cell_plan *own = &state->plans[node->id];
    own->has_cells = node->op == IR_CONCAT
                         ? own->is_open && own->grid.count > 0
                         : own->takes_cells && count_cut_operands(state, node) > 0;
    if (own->has_cells) {
        find_cells(state, node, own->takes_cells);
    } else {
        *own = (cell_plan){0};
    }
}

// A value that only cells use is cut as they are, so that it still fuses with them.
static void follow_users(planner *state, const ir_node *node) {
    cell_plan *own = &state->plans[node->id];
    const demands *asked = &state->demands[node->id];
    if (is_pointwise(node) && asked->users_grid != NULL && !asked->has_unlike_users &&
        !asked->is_stored_anyway && (own->is_open || !own->has_cells)) {
        *own = (cell_plan){*asked->users_grid, true, true, true};
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        demands *read = &state->demands[node->operands[i]->id];
        read->has_unlike_users |=
            !is_pointwise(node) || own->grid.count == 0 ||
            node->scope != node->operands[i]->scope ||
            (read->users_grid != NULL && !grid_equal(read->users_grid, &own->grid));
        read->users_grid = &own->grid;
    }
}

const cell_plan *plan_cells(const ir_graph *graph) {
    const ir_node *const *nodes = graph->nodes.items;
    size_t count = graph->nodes.count;
    planner state = {IR_NEW_ARRAY(graph->context, cell_plan, count), NULL,
                     ir_use_counts(graph, ir_live_nodes(graph)),
                     IR_NEW_ARRAY(graph->context, bool, count),
                     IR_NEW_ARRAY(graph->context, double, count)};
    // The second time, the concats that are still open bear all the costs that they had shared.
    for (int round = 0; round < 2; round++) {
        if (!choose_open_nodes(&state, graph)) {
            return NULL;
        }
    }
    for (size_t id = 0; id < count; id++) {
        settle_cells(&state, nodes[id]);
    }
    for (size_t id = count; id-- > 0;) {
        follow_users(&state, nodes[id]);
    }
    return state.plans;
}
