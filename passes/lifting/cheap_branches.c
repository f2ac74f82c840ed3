// A branch that stays is skipped by each tile in which no element takes it, but splits the tile's
// code into stages. That only pays if the branch does much work for the values that it touches.
#include <math.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "passes/lifting/plan.h"
#include "passes/simplify_views.h"

// In additions.
enum {
    MATH_FUNCTION_WORK = 16,
    // Three math functions, with some arithmetic between them.
    MOST_WORK_PER_VALUE = 4 * MATH_FUNCTION_WORK - 1,
};

typedef struct branch_cost {
    double work;
    double values; // the elements of the largest tensor that enters or leaves it
} branch_cost;

static bool is_math_function(ir_op op) {
    return (op >= IR_HYPOT && op <= IR_PHILOX) || op == IR_POWER || op == IR_REMAINDER ||
           op == IR_FLOOR_DIVIDE || op == IR_FLOOR_MOD;
}

static double work_of(const ir_node *node) {
    switch (node->op) {
    case IR_DOT:
    case IR_CALL:
    case IR_CALLBACK:
    case IR_SCATTER:
    case IR_DEFINE_SIZE:
    case IR_ELEMENT:
        return INFINITY;
    case IR_REDUCE:
    case IR_SEGMENT:
        return ir_estimated_count(node->operands[0]);
    default:
        if (ir_op_shapes_a_loop(node->op) || ir_ops[node->op].kind == IR_VIEW) {
            return 0;
        }
        return ir_estimated_count(node) * (is_math_function(node->op) ? MATH_FUNCTION_WORK : 1);
    }
}

static void add_node(branch_cost *cost, const ir_node *node) {
    cost->work += work_of(node);
    if (node->op == IR_CARRIED) {
        cost->values = fmax(cost->values, ir_estimated_count(node));
    }
    // A gather touches little of its table.
    for (size_t i = node->op == IR_GATHER; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        if (!ir_scope_is_within(operand->scope, node->scope)) {
            cost->values = fmax(cost->values, ir_estimated_count(before_broadcast(operand)));
        }
    }
}

const bool *find_cheap_branches(const ir_graph *graph, const bool *live, const loop_plan *plans) {
    bool *is_cheap = IR_NEW_ARRAY(graph->context, bool, graph->nodes.count);
    branch_cost *costs = IR_NEW_ARRAY(graph->context, branch_cost, graph->nodes.count);
    for (size_t i = 0; i < graph->conditions.count; i++) {
        const ir_scope *scope = graph->conditions.items[i].scope;
        if (scope != NULL) {
            costs[scope->loop->id].work = INFINITY;
        }
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        branch_cost outside = {0};
        branch_cost *cost = node->scope == NULL ? &outside : &costs[node->scope->loop->id];
        if (live[id] && node->op == IR_END) {
            const ir_node *loop = node->operands[0];
            const branch_cost *inner = &costs[loop->id];
            is_cheap[loop->id] = plans[loop->id].fate == FATE_MASKED && ir_loop_is_branch(loop) &&
                                 inner->work <= MOST_WORK_PER_VALUE * fmax(inner->values, 1);
            cost->work += is_cheap[loop->id] ? inner->work : INFINITY;
            cost->values = fmax(cost->values, inner->values);
        } else if (live[id]) {
            add_node(cost, node);
        }
    }
    return is_cheap;
}
