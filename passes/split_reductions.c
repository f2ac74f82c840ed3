#include "passes/split_reductions.h"

#include <math.h>

#include "ir/build.h"
#include "ir/combining.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

enum {
    // With fewer, a scatter hardly waits for its own stores.
    MIN_UPDATES_IN_REGISTERS = 16,
    // With this many results before the axis, threads share those instead.
    ENOUGH_ROWS = 8,
    // If each takes this many elements, there must be enough even if a symbolic size is 1.
    LONG_ROW_ELEMENTS = 1 << 19,
    MIN_ELEMENTS = 1 << 15,
    ELEMENTS_PER_BLOCK = 8192,
    // A block of a wide matrix reads this many rows side by side. Prefetchers follow that many, and
    // the partial results are still small beside the matrix.
    MIN_BLOCK_LENGTH = 16,
    // Blocks of a multiple of this leave no vector tail.
    BLOCK_MULTIPLE = 64,
    // A scan in blocks reads its operand twice, which takes this many elements to repay. A block's
    // running sums wait in the first-level cache for the total before them.
    MIN_SCANNED_ELEMENTS = 1 << 18,
    ELEMENTS_PER_SCANNED_BLOCK = 2048,
    // A scatter with this many columns is shared out by column.
    ENOUGH_COLUMNS = 256,
    // Each block of a scatter has a result of its own to clear and add up, so it takes this many
    // updates for each row of that result, and at least the second number.
    UPDATES_PER_RESULT = 16,
    MIN_UPDATES_PER_BLOCK = 512,
    // Where that would leave threads idle, a few blocks still pay with this many updates for each
    // element of the result, and at least the last number.
    FEW_BLOCKS = 4,
    FEW_UPDATES_PER_RESULT = 2,
    MIN_UPDATES_OF_FEW_BLOCKS = 8192,
};

// The block length for a reduction whose operand takes `work` elements to compute, or 0.
static int64_t choose_block(const ir_node *node, double work) {
    const ir_node *operand = node->operands[0];
    ir_context *context = operand->graph->context;
    const ir_size *length = operand->shape.sizes[node->axis];
    const ir_size *count = ir_shape_count(context, &operand->shape);
    bool is_fixed = ir_size_is_constant(length, NULL);
    const ir_size *row_count = ir_shape_product(context, &operand->shape, 0, node->axis);
    double rows = ir_size_estimate(row_count);
    double fewest = work > LONG_ROW_ELEMENTS * rows ? ir_size_low_estimate(row_count) : rows;
    if (fewest >= ENOUGH_ROWS || (is_fixed && work < MIN_ELEMENTS) || ir_size_is(count, 0) ||
        length->range.high <= 1) {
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

// Updates `work` to that of the last step.
static const ir_node *split_reduction(ir_graph *graph, ir_node draft, double *work) {
    // Only a fixed length says when the partial results are few enough.
    bool is_fixed = true;
    for (int64_t block = choose_block(&draft, *work); block > 0 && is_fixed;
         block = choose_block(&draft, *work)) {
        is_fixed = ir_size_is_constant(draft.operands[0]->shape.sizes[draft.axis], NULL);
        draft = reduce_blocks(graph, draft, block);
        *work = ir_estimated_count(draft.operands[0]);
    }
    return ir_add_node(graph, &draft);
}

static const ir_node *whole_blocks(const ir_node *x, int axis, const ir_size *count,
                                   const ir_size *length) {
    const ir_size *zero = ir_size_constant(count->context, 0);
    x = ir_slice_axis(x, axis, zero, ir_size_multiply(count, length), NULL);
    ir_shape blocked = ir_shape_replace(&x->shape, axis, length);
    blocked = ir_shape_insert(&blocked, axis, count);
    return ir_reshape(x, &blocked);
}

static const ir_node *add_starts(const ir_node *sums, const ir_node *starts, wf_dtype dtype) {
    return ir_cast(ir_binary(IR_ADD, sums, ir_broadcast(starts, &sums->shape)), dtype);
}

// Whole blocks are scanned apart, and then gain the totals of those before them. So does the rest.
static const ir_node *split_scan(ir_graph *graph, const ir_node *scan) {
    ir_context *context = graph->context;
    const ir_node *x = scan->operands[0];
    const ir_shape *shape = &x->shape;
    int axis = scan->axis;
    double rows = ir_size_estimate(ir_shape_product(context, shape, 0, axis));
    const ir_size *columns = ir_shape_product(context, shape, axis + 1, shape->rank);
    if (scan->combiner != IR_COMBINE_SUM || rows > 1 || shape->rank == IR_MAX_RANK ||
        columns->range.high >= ENOUGH_COLUMNS || ir_fixed_count(x) < MIN_SCANNED_ELEMENTS) {
        return ir_add_node(graph, scan);
    }
    int64_t block = ELEMENTS_PER_SCANNED_BLOCK / columns->range.high;
    const ir_size *length =
        ir_size_constant(context, block - (block > BLOCK_MULTIPLE ? block % BLOCK_MULTIPLE : 0));
    const ir_size *count = ir_size_floor_divide(shape->sizes[axis], length);
    const ir_size *done = ir_size_multiply(count, length);
    // As in one scan, float32 is rounded only once.
    const ir_node *wide = x->dtype == WF_FLOAT32 ? ir_cast(x, WF_FLOAT64) : x;
    const ir_node *blocks = whole_blocks(wide, axis, count, length);
    const ir_node *totals = ir_reduce(blocks, IR_COMBINE_SUM, axis + 1);
    const ir_node *starts = ir_scan(totals, IR_COMBINE_SUM, axis, true);
    const ir_node *sums = ir_scan(blocks, IR_COMBINE_SUM, axis + 1, scan->exclusive);
    ir_shape joined = ir_shape_replace(shape, axis, done);
    const ir_node *pieces[] = {ir_reshape(add_starts(sums, starts, x->dtype), &joined), NULL};
    const ir_node *total = ir_remove_axis(ir_reduce(totals, IR_COMBINE_SUM, axis), axis);
    const ir_node *rest =
        ir_slice_axis(wide, axis, done, ir_size_subtract(shape->sizes[axis], done), NULL);
    pieces[1] = add_starts(ir_scan(rest, IR_COMBINE_SUM, axis, scan->exclusive), total, x->dtype);
    return ir_concat(pieces, IR_COUNT(pieces), axis);
}

static const ir_size *choose_scatter_block(const ir_node *scatter) {
    ir_context *context = scatter->operands[0]->graph->context;
    const ir_shape *shape = &scatter->operands[0]->shape;
    const ir_size *total = scatter->operands[2]->shape.sizes[scatter->axis];
    const ir_size *usual =
        ir_size_maximum(ir_size_scale(shape->sizes[scatter->axis], UPDATES_PER_RESULT),
                        ir_size_constant(context, MIN_UPDATES_PER_BLOCK));
    const ir_size *results = ir_shape_product(context, shape, scatter->axis, shape->rank);
    const ir_size *least = ir_size_maximum(ir_size_scale(results, FEW_UPDATES_PER_RESULT),
                                           ir_size_constant(context, MIN_UPDATES_OF_FEW_BLOCKS));
    const ir_size *share = ir_size_floor_divide(total, ir_size_constant(context, FEW_BLOCKS));
    return ir_size_minimum(usual, ir_size_maximum(least, share));
}

// Whole blocks of updates are scattered apart and combined. The rest go into that result.
static const ir_node *split_scatter(ir_graph *graph, const ir_node *scatter) {
    ir_context *context = graph->context;
    const ir_node *initial = scatter->operands[0];
    const ir_node *indices = scatter->operands[1];
    const ir_node *updates = scatter->operands[2];
    int axis = scatter->axis;
    const ir_size *total = updates->shape.sizes[axis];
    const ir_size *length = choose_scatter_block(scatter);
    const ir_size *count = ir_size_floor_divide(total, length);
    double rows = ir_size_estimate(ir_shape_product(context, &updates->shape, 0, axis));
    double columns =
        ir_size_estimate(ir_shape_product(context, &updates->shape, axis + 1, updates->shape.rank));
    if (scatter->combiner == IR_COMBINE_LAST || rows >= ENOUGH_ROWS || columns >= ENOUGH_COLUMNS ||
        initial->shape.rank == IR_MAX_RANK) {
        return ir_add_node(graph, scatter);
    }
    bool is_blank = ir_is_blank(initial, scatter->combiner);
    // Joining a large result costs a pass over it, even if there turn out to be no blocks. A blank
    // one needs that pass anyway, and is worth the memory where threads have no columns to share.
    bool is_costly = !(is_blank && columns <= 1) && ir_fixed_count(initial) >= MIN_ELEMENTS;
    if ((is_costly ? count->range.low : count->range.high) < 2) {
        return ir_add_node(graph, scatter);
    }
    ir_shape shape = ir_shape_insert(&initial->shape, axis, count);
    const ir_node *identity = ir_splat(graph, initial->dtype, &shape,
                                       ir_identity_bits(scatter->combiner, initial->dtype));
    const ir_node *parts =
        ir_scatter(identity, whole_blocks(indices, axis, count, length),
                   whole_blocks(updates, axis, count, length), scatter->combiner, axis + 1);
    ir_node sum = {IR_REDUCE, 1, &parts, .axis = axis, .combiner = scatter->combiner};
    const ir_node *joined = split_reduction(graph, sum, &(double){ir_estimated_count(parts)});
    initial = ir_apply_totals(initial, ir_remove_axis(joined, axis), scatter->combiner);
    const ir_size *done = ir_size_multiply(count, length);
    const ir_size *rest = ir_size_subtract(total, done);
    return ir_scatter(initial, ir_slice_axis(indices, axis, done, rest, NULL),
                      ir_slice_axis(updates, axis, done, rest, NULL), scatter->combiner, axis);
}

// Whether the scatter adds many updates into zeros that are one vector's worth, side by side.
static bool fits_a_vector(const ir_target *target, const ir_node *scatter) {
    const ir_shape *shape = &scatter->operands[0]->shape;
    const ir_size *length = shape->sizes[scatter->axis];
    size_t width = wf_dtype_size(scatter->dtype);
    return scatter->combiner == IR_COMBINE_SUM && ir_is_splat_of(scatter->operands[0], 0) &&
           width >= sizeof(int32_t) && ir_size_is_constant(length, NULL) && length->range.low > 0 &&
           length->range.high <= target->vector_bytes / (int64_t)width &&
           ir_size_is(ir_shape_product(length->context, shape, scatter->axis + 1, shape->rank),
                      1) &&
           ir_size_estimate(scatter->operands[1]->shape.sizes[scatter->axis]) >=
               MIN_UPDATES_IN_REGISTERS;
}

// The draft of a sum that gives the scatter's result, with every update offered to every element.
// The sums then stay in a register, and no update waits for the last one's store.
static ir_node sum_by_comparing(const ir_node *scatter) {
    int axis = scatter->axis;
    const ir_size *length = scatter->operands[0]->shape.sizes[axis];
    const ir_node *indices = scatter->operands[1];
    if (indices->dtype == WF_INT64 && wf_dtype_size(scatter->dtype) == sizeof(int32_t)) {
        indices = ir_cast(indices, WF_UINT64);
        indices =
            ir_binary(IR_MINIMUM, indices, ir_splat_like(indices, (double)length->range.high));
        indices = ir_cast(indices, WF_INT32);
    }
    ir_shape shape = ir_shape_insert(&indices->shape, axis + 1, length);
    const ir_node *places = ir_iota(indices->graph, indices->dtype, length);
    while (places->shape.rank < shape.rank - axis - 1) {
        places = ir_insert_axis(places, 1);
    }
    const ir_node *is_here =
        ir_binary(IR_EQUAL, ir_broadcast(ir_insert_axis(indices, axis + 1), &shape),
                  ir_broadcast(places, &shape));
    const ir_node *updates = ir_broadcast(ir_insert_axis(scatter->operands[2], axis + 1), &shape);
    const ir_node *terms = ir_select(is_here, updates, ir_splat_like(updates, 0));
    return (ir_node){
        IR_REDUCE, 1,
        (const ir_node *const *)ir_copy(length->context, (const void *)&terms, sizeof(terms)),
        .axis = axis, .combiner = IR_COMBINE_SUM};
}

typedef struct splitter {
    const ir_target *target;
    // By old id: the elements that computing the node visits, if it is inlined into its one user.
    double *work;
} splitter;

static const ir_node *split_rule(ir_rewriter *rewriter, const ir_node *old) {
    const splitter *state = rewriter->state;
    double *work = state->work;
    work[old->id] = ir_estimated_count(old);
    for (size_t i = 0; i < old->operand_count; i++) {
        const ir_node *operand = old->operands[i];
        bool is_inlined = rewriter->uses[operand->id] == 1 && operand->scope == old->scope &&
                          old->op != IR_SLICE && old->op != IR_GATHER &&
                          !ir_op_shapes_a_loop(old->op);
        if (is_inlined || old->op == IR_REDUCE) {
            work[old->id] =
                fmax(work[old->id], is_inlined ? work[operand->id] : ir_estimated_count(operand));
        }
    }
    ir_node draft = ir_rewrite_draft(rewriter, old);
    if (old->op == IR_REDUCE && old->size_count == 0) {
        return split_reduction(rewriter->graph, draft, &work[old->id]);
    }
    if (old->op == IR_SCAN) {
        return split_scan(rewriter->graph, &draft);
    }
    if (old->op == IR_SCATTER && old->shape.rank < IR_MAX_RANK - 1 &&
        fits_a_vector(state->target, &draft)) {
        ir_node sum = sum_by_comparing(&draft);
        work[old->id] = ir_estimated_count(sum.operands[0]);
        return ir_reshape(split_reduction(rewriter->graph, sum, &work[old->id]), &old->shape);
    }
    // A scatter into a carried value updates it in place, where blocks would copy it.
    return old->op == IR_SCATTER && ir_next_of(old->operands[0]) == NULL
               ? split_scatter(rewriter->graph, &draft)
               : ir_add_node(rewriter->graph, &draft);
}

const ir_graph *split_reductions(const ir_graph *graph, const pass_options *options) {
    if (!ir_graph_has(graph, IR_REDUCE) && !ir_graph_has(graph, IR_SCAN) &&
        !ir_graph_has(graph, IR_SCATTER)) {
        return graph;
    }
    return ir_rewrite(
        graph, split_rule,
        &(splitter){options->target, IR_NEW_ARRAY(options->context, double, graph->nodes.count)});
}
