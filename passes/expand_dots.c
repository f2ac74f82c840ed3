#include "passes/expand_dots.h"

#include <math.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/fold_constants.h"
#include "passes/window_blocks.h"

enum {
    // Packing a run-time operand costs about as much as multiplying this many rows by it.
    ROWS_THAT_REPAY_PACKING = 12,
    // So few rows never repay it, even for a transposed operand.
    CHEAP_ROWS = 4,
    // A contiguous operand this small stays in the first-level cache as it is.
    SMALL_OPERAND_BYTES = 32 << 10,
    // A panel should stay in the second-level cache while rows pass over it. If it would be larger
    // than this, it is half as wide.
    MOST_PANEL_BYTES = 512 << 10,
    // Matrices this small are computed in registers, whatever their layout.
    TINY_ELEMENTS = 256,
    // So few columns cannot fill a vector. An inner axis this long does, if it is contiguous.
    NARROW_COLUMNS = 4,
    LEAST_VECTOR_SUM = 64,
    // A long inner axis with a small result is cut into blocks, for the cache and for threads.
    INNER_BLOCK = 1024,
    LONG_INNER_AXIS = 4 * INNER_BLOCK,
    SMALL_RESULT_ELEMENTS = 1 << 18,
    FEW_ROWS = 512,
    // If it runs over the rows of both operands, as in a small weight's gradient, shorter blocks
    // let each thread read only the rows that it has written.
    BATCH_BLOCK = 256,
    SMALL_SIDE = BATCH_BLOCK / 2,
    // With this many terms in a block for each column, the partial results are that many times
    // smaller than the left operand.
    TERMS_PER_COLUMN = 4,
    // A few rows times a large matrix that is not packed read this many of its rows side by side,
    // for each of theirs, so that prefetchers can follow and the rows fit one set of the cache.
    STREAMED_ROWS = 8,
    LARGE_OPERAND_BYTES = 1 << 20,
    // Fusion stores a longer chain of views, and many dots may share one.
    VIEWS_SEEN = 48,
};

// A broadcast between two unknown sizes usually repeats nothing.
static bool is_spread(const ir_node *x) {
    for (int axis = 0; x->op == IR_BROADCAST && axis < x->shape.rank; axis++) {
        if (ir_size_is(x->operands[0]->shape.sizes[axis], 1) &&
            !ir_size_is(x->shape.sizes[axis], 1)) {
            return true;
        }
    }
    return false;
}

bool is_outer_product(const ir_node *node) {
    return node->op == IR_MULTIPLY && is_spread(node->operands[0]) && is_spread(node->operands[1]);
}

static double size_from_end(const ir_node *x, int distance) {
    return ir_size_estimate(x->shape.sizes[x->shape.rank - distance]);
}

static const ir_node *swap_axes(const ir_node *x, int first) {
    uint8_t permutation[IR_MAX_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++) {
        permutation[axis] = (uint8_t)axis;
    }
    permutation[first] = (uint8_t)(first + 1);
    permutation[first + 1] = (uint8_t)first;
    return ir_transpose(x, permutation);
}

// What lies between an operand and the node that holds its elements.
typedef struct view_chain {
    bool has_windows;
    bool moves_last_axis;
} view_chain;

static view_chain look_through_views(const ir_node *x) {
    view_chain chain = {0};
    for (int i = 0; i < VIEWS_SEEN && ir_ops[x->op].kind == IR_VIEW; i++, x = x->operands[0]) {
        int last = x->shape.rank - 1;
        chain.has_windows |= x->op == IR_WINDOWS;
        chain.moves_last_axis |= x->op == IR_TRANSPOSE && x->permutation[last] != last;
    }
    return chain;
}

// y[..., k, n] from `start`, as [..., count, k, width].
static const ir_node *as_panels(const ir_node *y, const ir_size *start, const ir_size *count,
                                const ir_size *width) {
    int last = y->shape.rank - 1;
    y = ir_slice_axis(y, last, start, ir_size_multiply(count, width), NULL);
    ir_shape cut = ir_shape_replace(&y->shape, last, width);
    cut = ir_shape_insert(&cut, last, count);
    return swap_axes(ir_reshape(y, &cut), last - 1);
}

// The same matrix, as a view of packed panels. Zeros fill the last panel.
static const ir_node *pack_in_panels(const ir_node *y, const ir_size *width) {
    ir_context *context = y->graph->context;
    int last = y->shape.rank - 1;
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *columns = y->shape.sizes[last];
    const ir_size *whole = ir_size_floor_divide(columns, width);
    const ir_size *rest = ir_size_modulo(columns, width);
    const ir_node *panels = as_panels(y, zero, whole, width);
    if (!ir_size_is(rest, 0)) {
        const ir_node *partial =
            as_panels(y, ir_size_multiply(whole, width), ir_size_constant(context, 1), rest);
        ir_shape gap = ir_shape_replace(&partial->shape, last + 1, ir_size_subtract(width, rest));
        partial = ir_concat((const ir_node *[]){partial, ir_splat(y->graph, y->dtype, &gap, 0)}, 2,
                            last + 1);
        panels = ir_concat((const ir_node *[]){panels, partial}, 2, last - 1);
    }
    const ir_size *padded = ir_size_multiply(panels->shape.sizes[last - 1], width);
    ir_shape matrix = ir_shape_replace(&y->shape, last, padded);
    const ir_node *view = ir_reshape(swap_axes(ir_unary(IR_PACK, panels), last - 1), &matrix);
    return ir_slice_axis(view, last, zero, columns, NULL);
}

// An operand without the copies that broadcasting its batch axes made.
static const ir_node *without_batch_copies(const ir_node *x) {
    if (x->op != IR_BROADCAST) {
        return x;
    }
    const ir_node *one = x->operands[0];
    int rank = x->shape.rank;
    bool keeps_matrix = one->shape.sizes[rank - 1] == x->shape.sizes[rank - 1] &&
                        one->shape.sizes[rank - 2] == x->shape.sizes[rank - 2];
    return keeps_matrix ? one : x;
}

static const ir_node *lay_out_right(const ir_node *y, double rows, bool has_blocks,
                                    bool is_packed_once) {
    view_chain chain = look_through_views(y);
    double columns = size_from_end(y, 1);
    double elements = size_from_end(y, 2) * columns;
    bool is_long = rows > CHEAP_ROWS && !has_blocks &&
                   size_from_end(y, 2) * DOT_PANEL_BYTES > MOST_PANEL_BYTES;
    int64_t width = DOT_PANEL_BYTES / (is_long ? 2 : 1) / (int64_t)wf_dtype_size(y->dtype);
    bool is_reused = rows > (chain.moves_last_axis ? CHEAP_ROWS : ROWS_THAT_REPAY_PACKING);
    if (columns <= 1 || !(is_packed_once || (is_reused && elements > TINY_ELEMENTS))) {
        return y;
    }
    bool is_small = elements * (double)wf_dtype_size(y->dtype) <= SMALL_OPERAND_BYTES;
    if (columns > (double)width && !is_small) {
        return pack_in_panels(y, ir_size_constant(y->graph->context, width));
    }
    if (chain.moves_last_axis && columns <= NARROW_COLUMNS &&
        size_from_end(y, 2) >= LEAST_VECTOR_SUM) {
        return ir_transpose_matrices(ir_unary(IR_PACK, ir_transpose_matrices(y)));
    }
    return chain.moves_last_axis ? ir_unary(IR_PACK, y) : y;
}

static const ir_node *lay_out_left(const ir_node *x, double columns) {
    view_chain chain = look_through_views(x);
    double bytes = size_from_end(x, 1) * size_from_end(x, 2) * (double)wf_dtype_size(x->dtype);
    bool is_read_often = columns * (double)wf_dtype_size(x->dtype) > 2 * DOT_PANEL_BYTES;
    if (chain.moves_last_axis && !chain.has_windows && is_read_often &&
        bytes > SMALL_OPERAND_BYTES) {
        return ir_unary(IR_PACK, x);
    }
    return x;
}

static const ir_node *spread_and_multiply(const ir_node *x, const ir_node *y,
                                          const ir_shape *shape) {
    return ir_binary(IR_MULTIPLY, ir_broadcast(x, shape), ir_broadcast(y, shape));
}

static const ir_node *sum_products(const ir_node *x, const ir_node *y, const ir_shape *result) {
    const ir_size *inner = x->shape.sizes[x->shape.rank - 1];
    int rank = result->rank;
    ir_shape shape = ir_shape_insert(result, rank, inner);
    const ir_node *products = spread_and_multiply(
        ir_insert_axis(x, rank - 1), ir_insert_axis(swap_axes(y, rank - 2), rank - 2), &shape);
    return ir_reshape(ir_reduce(products, IR_COMBINE_SUM, rank), result);
}

// The inner axis goes first, so that each block's result is a matrix.
static const ir_node *sum_products_in_blocks(const ir_node *x, const ir_node *y,
                                             const ir_shape *result, int64_t block) {
    const ir_size *inner = x->shape.sizes[x->shape.rank - 1];
    int axis = result->rank - 2;
    ir_shape shape = ir_shape_insert(result, axis, inner);
    const ir_node *products = spread_and_multiply(ir_insert_axis(swap_axes(x, axis), axis + 2),
                                                  ir_insert_axis(y, axis + 1), &shape);
    ir_node blocks = {IR_REDUCE,
                      1,
                      &products,
                      .axis = axis,
                      .combiner = IR_COMBINE_SUM,
                      .size_count = 1,
                      .sizes = (const ir_size *[]){ir_size_constant(inner->context, block)}};
    return ir_reshape(ir_reduce(ir_add_node(x->graph, &blocks), IR_COMBINE_SUM, axis), result);
}

// The first `count` blocks of `length` along one of a matrix's axes, as a batch of matrices.
static const ir_node *as_blocks(const ir_node *x, int axis, const ir_size *count,
                                const ir_size *length) {
    const ir_size *zero = ir_size_constant(count->context, 0);
    x = ir_slice_axis(x, axis, zero, ir_size_multiply(count, length), NULL);
    ir_shape cut = ir_shape_replace(&x->shape, axis, length);
    cut = ir_shape_insert(&cut, axis, count);
    x = ir_reshape(x, &cut);
    return axis == cut.rank - 2 ? swap_axes(x, axis - 1) : x;
}

// Each whole block is a product of its own, and so is what they leave.
static const ir_node *sum_products_of_windows(const ir_node *x, const ir_node *y,
                                              const ir_shape *result) {
    int last = result->rank - 1;
    const ir_size *inner = x->shape.sizes[last];
    const ir_size *block =
        block_of_windows(x, fmax(INNER_BLOCK, TERMS_PER_COLUMN * size_from_end(y, 1)));
    const ir_size *count = ir_size_exact_divide(inner, block);
    count = count != NULL ? count : ir_size_floor_divide(inner, block);
    ir_shape partial = ir_shape_insert(result, last - 1, count);
    const ir_node *sums = sum_products(as_blocks(x, last, count, block),
                                       as_blocks(y, last - 1, count, block), &partial);
    sums = ir_reshape(ir_reduce(sums, IR_COMBINE_SUM, last - 1), result);
    const ir_size *done = ir_size_multiply(count, block);
    const ir_size *rest = ir_size_subtract(inner, done);
    if (ir_size_is(rest, 0)) {
        return sums;
    }
    return ir_binary(IR_ADD, sums,
                     sum_products(ir_slice_axis(x, last, done, rest, NULL),
                                  ir_slice_axis(y, last - 1, done, rest, NULL), result));
}

// Whether the inner axis runs over many windows, as in the gradient of a convolution's filter.
static bool sums_over_windows(const ir_node *x) {
    int last = x->shape.rank - 1;
    return x->op == IR_TRANSPOSE && x->permutation[last] != last &&
           look_through_views(x).has_windows && size_from_end(x, 1) >= 2 * INNER_BLOCK;
}

// The length of the inner axis's blocks, or 0 to leave it whole.
static int64_t choose_block(const ir_node *x, const ir_node *y, double rows, double results,
                            bool is_packed_once) {
    double inner = size_from_end(y, 2);
    double row_bytes = size_from_end(y, 1) * (double)wf_dtype_size(y->dtype);
    if (size_from_end(y, 1) <= 1 || look_through_views(x).has_windows) {
        return 0;
    }
    // Wide weights have enough panels for threads to share.
    if (is_packed_once && size_from_end(y, 1) > SMALL_SIDE) {
        return 0;
    }
    if (!is_packed_once && rows <= CHEAP_ROWS && row_bytes > DOT_PANEL_BYTES &&
        inner * row_bytes >= LARGE_OPERAND_BYTES && inner > STREAMED_ROWS * rows &&
        !look_through_views(y).moves_last_axis) {
        return STREAMED_ROWS * (int64_t)rows;
    }
    bool sums_over_rows =
        look_through_views(x).moves_last_axis && !look_through_views(y).moves_last_axis;
    if (sums_over_rows && fmax(rows, size_from_end(y, 1)) <= SMALL_SIDE &&
        results <= SMALL_SIDE * SMALL_SIDE && inner >= 3 * BATCH_BLOCK &&
        inner < 2 * LONG_INNER_AXIS) {
        return BATCH_BLOCK;
    }
    return inner >= LONG_INNER_AXIS && rows <= FEW_ROWS && results <= SMALL_RESULT_ELEMENTS
               ? INNER_BLOCK
               : 0;
}

// Moves the graph out of the loops that would repeat the packing of x, and of any branches inside
// those. Returns how often they use it.
static double leave_loops_around(const ir_node *x) {
    double uses = 1;
    for (const ir_scope *scope = x->graph->scope; scope != x->scope; scope = scope->outer) {
        if (!ir_loop_is_branch(scope->loop)) {
            uses *= ir_size_estimate(ir_loop_limit(scope->loop));
            x->graph->scope = scope->outer;
        }
    }
    return uses;
}

typedef struct expansion {
    bool optimize;
    bool *is_constant; // by old id
} expansion;

static const ir_node *expand_rule(ir_rewriter *rewriter, const ir_node *old) {
    const expansion *state = rewriter->state;
    bool is_constant = could_be_constant(old) && old->op != IR_CALL && ir_fixed_count(old) >= 0;
    for (size_t i = 0; i < old->operand_count; i++) {
        is_constant = is_constant && state->is_constant[old->operands[i]->id];
    }
    state->is_constant[old->id] = is_constant;
    if (old->op != IR_DOT) {
        return ir_rewrite_copy(rewriter, old);
    }
    const ir_node *x = without_batch_copies(ir_rewritten(rewriter, old->operands[0]));
    const ir_node *y = without_batch_copies(ir_rewritten(rewriter, old->operands[1]));
    if (!state->optimize || ir_estimated_count(old) == 0 || ir_estimated_count(y) == 0) {
        return sum_products(x, y, &old->shape);
    }
    ir_scope *scope = rewriter->graph->scope;
    double rows = ir_estimated_count(old) * size_from_end(y, 2) / ir_estimated_count(y);
    double uses = leave_loops_around(y);
    bool has_weights = state->is_constant[without_batch_copies(old->operands[1])->id] ||
                       (uses > 1 && uses * rows > ROWS_THAT_REPAY_PACKING);
    int64_t block = choose_block(x, y, rows, ir_estimated_count(old), has_weights);
    bool has_window_blocks = sums_over_windows(x);
    y = lay_out_right(y, rows, block > 0 || has_window_blocks, has_weights);
    rewriter->graph->scope = scope;
    leave_loops_around(x);
    x = lay_out_left(x, size_from_end(y, 1));
    rewriter->graph->scope = scope;
    if (has_window_blocks) {
        return sum_products_of_windows(x, y, &old->shape);
    }
    return block > 0 ? sum_products_in_blocks(x, y, &old->shape, block)
                     : sum_products(x, y, &old->shape);
}

const ir_graph *expand_dots(const ir_graph *graph, const pass_options *options) {
    if (!ir_graph_has(graph, IR_DOT)) {
        return graph;
    }
    expansion state = {options->optimize, IR_NEW_ARRAY(options->context, bool, graph->nodes.count)};
    return ir_rewrite(graph, expand_rule, &state);
}
