#include "passes/split_reductions.h"

#include <math.h>

#include "ir/rewrite.h"

enum {
    // With this many results before the axis, threads share those instead.
    ENOUGH_ROWS = 8,
    MIN_ELEMENTS = 1 << 15,
    ELEMENTS_PER_BLOCK = 8192,
    // A block of a wide matrix reads this many rows side by side. Prefetchers follow that many, and
    // the partial results are still small beside the matrix.
    MIN_BLOCK_LENGTH = 16,
    // Blocks of a multiple of this leave no vector tail.
    BLOCK_MULTIPLE = 64,
};

// The block length for a reduction whose operand takes `work` elements to compute, or 0.
static int64_t choose_block(const ir_node *node, double work) {
    const ir_node *operand = node->operands[0];
    ir_context *context = operand->graph->context;
    const ir_size *length = operand->shape.sizes[node->axis];
    const ir_size *count = ir_shape_count(context, &operand->shape);
    bool is_fixed = ir_size_is_constant(length, NULL);
    double rows = ir_size_estimate(ir_shape_product(context, &operand->shape, 0, node->axis));
    if (rows >= ENOUGH_ROWS || (is_fixed && work < MIN_ELEMENTS) || ir_size_is(count, 0)) {
        return 0;
    }
    double work_per_element = work / ir_size_estimate(count);
    double block = ELEMENTS_PER_BLOCK / (work / rows / ir_size_estimate(length));
    block = fmax(block, MIN_BLOCK_LENGTH / work_per_element);
    block = block < BLOCK_MULTIPLE ? ceil(block) : floor(block / BLOCK_MULTIPLE) * BLOCK_MULTIPLE;
    return isfinite(block) && (!is_fixed || 2 * block <= ir_size_estimate(length)) ? (int64_t)block
                                                                                   : 0;
}

// Returns the reduction of the blocks' results.
static ir_node reduce_blocks(ir_graph *graph, ir_node whole, int64_t block) {
    const ir_node **parts = IR_NEW_ARRAY(graph->context, const ir_node *, whole.operand_count);
    ir_node partial = whole;
    partial.size_count = 1;
    partial.sizes = (const ir_size *[]){ir_size_constant(graph->context, block)};
    for (size_t part = 0; part < whole.operand_count; part++) {
        partial.part = (int)part;
        parts[part] = ir_add_node(graph, &partial);
    }
    whole.operands = parts;
    return whole;
}

static double elements_of(const ir_node *node) {
    return ir_size_estimate(ir_shape_count(node->graph->context, &node->shape));
}

static const ir_node *split_rule(ir_rewriter *rewriter, const ir_node *old) {
    // By old id: the elements that computing the node visits, if it is inlined into its one user.
    double *work = rewriter->state;
    work[old->id] = elements_of(old);
    for (size_t i = 0; i < old->operand_count; i++) {
        const ir_node *operand = old->operands[i];
        bool is_inlined = rewriter->uses[operand->id] == 1 && old->op != IR_SLICE;
        if (is_inlined || old->op == IR_REDUCE) {
            work[old->id] =
                fmax(work[old->id], is_inlined ? work[operand->id] : elements_of(operand));
        }
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (old->op != IR_REDUCE || old->size_count > 0) {
        return ir_add_node(rewriter->graph, &draft);
    }
    // Only a fixed length says when the partial results are few enough.
    bool is_fixed = true;
    for (int64_t block = choose_block(&draft, work[old->id]); block > 0 && is_fixed;
         block = choose_block(&draft, work[old->id])) {
        is_fixed = ir_size_is_constant(draft.operands[0]->shape.sizes[draft.axis], NULL);
        draft = reduce_blocks(rewriter->graph, draft, block);
        work[old->id] = elements_of(draft.operands[0]);
    }
    return ir_add_node(rewriter->graph, &draft);
}

const ir_graph *split_reductions(const ir_graph *graph, const pass_options *options) {
    return ir_rewrite(graph, split_rule,
                      IR_NEW_ARRAY(options->context, double, graph->nodes.count));
}
