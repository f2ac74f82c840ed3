#include "passes/expand_calls.h"

#include "ir/rewrite.h"
#include "passes/calls/expansions.h"

static const ir_node *expansion_of(const ir_node *call, ir_map *tables) {
    if (call->routine == IR_ROUTINE_SORT || call->routine == IR_ROUTINE_ORDER) {
        return expanded_sort(call);
    }
    if (call->routine == IR_ROUTINE_COUNT_BELOW || call->routine == IR_ROUTINE_COUNT_UP_TO) {
        return expanded_search(call);
    }
    return ir_routines[call->routine].library == IR_LIBRARY_FFTW ? expanded_transform(call, tables)
                                                                 : NULL;
}

static const ir_node *expand_call(ir_rewriter *rewriter, const ir_node *old) {
    if (old->op == IR_CALL) {
        ir_node draft = ir_rewrite_draft(rewriter, old);
        const ir_node *expansion = expansion_of(&draft, rewriter->state);
        if (expansion != NULL) {
            return expansion;
        }
    }
    return ir_rewrite_copy(rewriter, old);
}

const ir_graph *expand_calls(const ir_graph *graph, const pass_options *options) {
    (void)options;
    return ir_graph_has(graph, IR_CALL) ? ir_rewrite(graph, expand_call, &(ir_map){0}) : graph;
}
