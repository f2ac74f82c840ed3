// All maps are lifted in one rewrite, by the parts in passes/lifting.
#include "passes/lift_maps.h"

#include "ir/loops.h"
#include "passes/lifting/lifter.h"

static const ir_node *lift_node(ir_rewriter *rewriter, const ir_node *old) {
    lifter *state = rewriter->state;
    state->rewriter = rewriter;
    batch result;
    if (old->op == IR_NEXT && old->scope == NULL) {
        result = (batch){ir_rewrite_copy(rewriter, old)};
    } else if (ir_op_shapes_a_loop(old->op)) {
        result = lift_loop_node(state, old);
    } else if (old->op == IR_CALLBACK) {
        result = lift_callback(state, old);
    } else if (old->op == IR_RETURNED) {
        result = lift_returned(state, old);
    } else {
        result = lift_operation(state, old);
    }
    state->nodes[old->id].maps = result.maps;
    return result.node;
}

const ir_graph *lift_maps(const ir_graph *graph, const pass_options *options) {
    (void)options;
    const loop_plan *plans = ir_graph_has(graph, IR_LOOP) ? plan_lifting(graph) : NULL;
    if (plans == NULL) {
        return graph;
    }
    lifter state = {plans, IR_NEW_ARRAY(graph->context, lifted_node, graph->nodes.count)};
    return ir_rewrite(graph, lift_node, &state);
}
