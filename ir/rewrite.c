// The walk that every graph pass shares.
#include "ir/rewrite.h"

bool ir_graph_has(const ir_graph *graph, ir_op op) {
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (graph->nodes.items[id]->op == op) {
            return true;
        }
    }
    return false;
}

size_t *ir_use_counts(const ir_graph *graph, const bool *live) {
    size_t *uses = IR_NEW_ARRAY(graph->context, size_t, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        for (size_t i = 0; live[id] && i < node->operand_count; i++) {
            uses[node->operands[i]->id]++;
        }
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        uses[graph->outputs.items[i].node->id]++;
    }
    if (graph->effects != NULL) {
        uses[graph->effects->id]++;
    }
    return uses;
}

const ir_node *ir_rewritten(const ir_rewriter *rewriter, const ir_node *old) {
    IR_ASSERT(rewriter->context, rewriter->results[old->id] != NULL);
    return rewriter->results[old->id];
}

ir_node ir_rewrite_draft(const ir_rewriter *rewriter, const ir_node *old) {
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    ir_node draft = *old;
    draft.operands = operands;
    draft.operand_count = 0;
    for (size_t i = 0; i < old->operand_count; i++) {
        if (old->op != IR_END || rewriter->results[old->operands[i]->id] != NULL) {
            operands[draft.operand_count++] = ir_rewritten(rewriter, old->operands[i]);
        }
    }
    return draft;
}

void ir_rewrite_sizes(ir_size_rewriter rewriter, ir_node *draft) {
    ir_map parts = {0};
    rewriter.parts = rewriter.parts != NULL ? rewriter.parts : &parts;
    for (int axis = 0; axis < draft->shape.rank; axis++) {
        const ir_size **size = &draft->shape.sizes[axis];
        *size = ir_size_rewrite_with(&rewriter, *size);
    }
    const ir_size **sizes = IR_NEW_ARRAY(rewriter.context, const ir_size *, draft->size_count);
    for (size_t i = 0; i < draft->size_count; i++) {
        sizes[i] = ir_size_rewrite_with(&rewriter, draft->sizes[i]);
    }
    draft->sizes = sizes;
}

const ir_node *ir_rewrite_copy(ir_rewriter *rewriter, const ir_node *old) {
    ir_node draft = ir_rewrite_draft(rewriter, old);
    return ir_add_node(rewriter->graph, &draft);
}

ir_scope *ir_rewritten_scope(const ir_rewriter *rewriter, const ir_scope *old) {
    return old == NULL ? NULL : rewriter->scopes[old->loop->id];
}

static void visit(ir_rewriter *rewriter, ir_rewrite_rule *rule, const ir_node *old) {
    bool opens = old->op == IR_LOOP;
    rewriter->graph->scope = ir_rewritten_scope(rewriter, opens ? old->scope->outer : old->scope);
    rewriter->context->origin = old->origin;
    rewriter->results[old->id] = rule(rewriter, old);
    if (opens) {
        rewriter->scopes[old->id] = rewriter->graph->scope;
    }
}

ir_graph *ir_rewrite(const ir_graph *graph, ir_rewrite_rule *rule, void *state) {
    ir_context *context = graph->context;
    const ir_origin *outer_origin = context->origin;
    const bool *live = ir_live_nodes(graph);
    ir_rewriter rewriter = {graph,
                            ir_graph_new(context),
                            context,
                            ir_use_counts(graph, live),
                            IR_NEW_ARRAY(context, const ir_node *, graph->nodes.count),
                            state,
                            IR_NEW_ARRAY(context, ir_scope *, graph->nodes.count)};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        visit(&rewriter, rule, graph->inputs.items[i]);
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (live[id] && graph->nodes.items[id]->op != IR_INPUT) {
            visit(&rewriter, rule, graph->nodes.items[id]);
        }
    }
    context->origin = outer_origin;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const ir_output *output = &graph->outputs.items[i];
        ir_add_output(rewriter.graph, output->name, ir_rewritten(&rewriter, output->node));
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        ir_condition condition = graph->conditions.items[i];
        condition.scope = ir_rewritten_scope(&rewriter, condition.scope);
        IR_PUSH(context, &rewriter.graph->conditions, condition);
    }
    for (size_t i = 0; i < graph->variables.count; i++) {
        const ir_variable *old = graph->variables.items[i];
        ir_variable *kept = ir_find_variable(rewriter.graph, old->node->text);
        if (kept != NULL) {
            kept->value = ir_rewritten(&rewriter, old->value);
        }
    }
    rewriter.graph->scope = NULL;
    rewriter.graph->effects =
        graph->effects == NULL ? NULL : ir_rewritten(&rewriter, graph->effects);
    return rewriter.graph;
}
