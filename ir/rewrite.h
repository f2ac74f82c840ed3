// How a pass builds a new graph from an old one: it visits the inputs and the live nodes in order,
// and says what each becomes. Outputs, effects, conditions, scopes, origins and the last values of
// variables carry over by themselves.
//
//     static const ir_node *drop_negations(ir_rewriter *rewriter, const ir_node *old) {
//         return old->op == IR_NEGATE ? ir_rewritten(rewriter, old->operands[0])
//                                     : ir_rewrite_copy(rewriter, old);
//     }
//     ... return ir_rewrite(graph, drop_negations, NULL);
#ifndef IR_REWRITE_H
#define IR_REWRITE_H

#include "ir/graph.h"

typedef struct ir_rewriter {
    const ir_graph *old;
    ir_graph *graph; // the new one
    ir_context *context;
    // By old id: how many operands of live nodes, and how many outputs, are this node.
    const size_t *uses;
    const ir_node **results; // by old id
    void *state;             // the pass's own
    ir_scope **scopes;       // by the old id of a loop
} ir_rewriter;

// Returns the new graph's node for `old`. The context's origin is that of `old` meanwhile. It may
// return NULL for a node that is no output, if the pass keeps what the node's users need itself.
typedef const ir_node *ir_rewrite_rule(ir_rewriter *rewriter, const ir_node *old);

// The new graph, in the context of the old one.
ir_graph *ir_rewrite(const ir_graph *graph, ir_rewrite_rule *rule, void *state);

// What an old node that was already visited became.
const ir_node *ir_rewritten(const ir_rewriter *rewriter, const ir_node *old);

// What a scope that was already entered became: the new graph's scope after its loop's rule. So a
// rule that adds no loop puts the body into the scope around it.
ir_scope *ir_rewritten_scope(const ir_rewriter *rewriter, const ir_scope *old);

// The old node with its new operands, to change and give to ir_add_node(). An `end` loses those
// that are dead, or that became NULL.
ir_node ir_rewrite_draft(const ir_rewriter *rewriter, const ir_node *old);

// Rebuilds the draft's shape and sizes. The rewriter's `parts` may be NULL.
void ir_rewrite_sizes(ir_size_rewriter rewriter, ir_node *draft);

// The rule that changes nothing.
const ir_node *ir_rewrite_copy(ir_rewriter *rewriter, const ir_node *old);

// Whether any node, live or not, has this primitive.
bool ir_graph_has(const ir_graph *graph, ir_op op);

// The counts that ir_rewriter's `uses` holds, given ir_live_nodes().
size_t *ir_use_counts(const ir_graph *graph, const bool *live);

#endif
