// Every rule looks at the new graph, where the operands are already rewritten. Each is right by
// itself, so a form that only some of them know still loses its padding.
#include "passes/recover_rows.h"

#include "ir/axes.h"
#include "ir/build.h"
#include "ir/combining.h"
#include "ir/rewrite.h"
#include "ir/rows.h"
#include "passes/simplify_views.h"

enum {
    // A mask with rows no longer than this costs less than finding where they start.
    MOST_CHEAP_WIDTH = 16,
    // More than any builder puts around a vector, and it keeps the pass linear.
    MOST_WRAPPERS = 6,
};

// Sizes and views -------------------------------------------------------------------------------

static const ir_size *at_least_zero(const ir_size *size) {
    return ir_size_maximum(size, ir_size_constant(size->context, 0));
}

// For the sizes of axes, which are not negative whether or not they say so.
static bool same_length(const ir_size *a, const ir_size *b) {
    return at_least_zero(a) == at_least_zero(b);
}

// The n of max(n, 0), or else the size itself.
static const ir_size *without_floor(const ir_size *size) {
    const ir_atom *atom = ir_size_atom(size);
    if (atom == NULL || atom->kind != IR_ATOM_MAXIMUM) {
        return size;
    }
    if (ir_size_is(atom->left, 0)) {
        return atom->right;
    }
    return ir_size_is(atom->right, 0) ? atom->left : size;
}

static const ir_node *before(ir_op op, const ir_node *node) {
    return node->op == op ? node->operands[0] : node;
}

static bool is_index_dtype(wf_dtype dtype) {
    return dtype == WF_INT32 || dtype == WF_INT64;
}

static const ir_node *before_index_cast(const ir_node *node) {
    const ir_node *source = before(IR_CAST, node);
    return is_index_dtype(node->dtype) && is_index_dtype(source->dtype) ? source : node;
}

// The vector that runs along one axis of the node and is repeated along the others, or NULL.
static const ir_node *vector_along(const ir_node *node, int axis) {
    const ir_node *narrow = before_broadcast(node);
    const ir_node *vector = before(IR_RESHAPE, narrow);
    bool runs_along = vector->shape.rank == 1 &&
                      narrow->shape.sizes[axis] == node->shape.sizes[axis] &&
                      same_length(vector->shape.sizes[0], node->shape.sizes[axis]);
    for (int other = 0; other < narrow->shape.rank; other++) {
        runs_along = runs_along && (other == axis || ir_size_is(narrow->shape.sizes[other], 1));
    }
    return runs_along ? vector : NULL;
}

// The size that every element is, or NULL.
static const ir_size *size_of_splat(const ir_node *node) {
    node = before(IR_RESHAPE, before_broadcast(node));
    if (ir_fixed_count(node) != 1) {
        return NULL;
    }
    const ir_size *const *known = node->op == IR_SIZES ? node->sizes : ir_known_elements(node);
    return known != NULL ? known[0] : NULL;
}

// Whether the node is a builder's check that its value is below a bound, which holds for any
// position along an axis of this length.
static bool checks_positions(const ir_node *node, const ir_size *length) {
    if (node->op != IR_CHECK) {
        return false;
    }
    const ir_node *test = node->operands[0];
    const ir_node *value = node->operands[1];
    if (test->op != IR_LESS && test->op != IR_LESS_EQUAL) {
        return false;
    }
    const ir_node *tested = test->operands[0];
    bool tests_value =
        tested == value ||
        (before(IR_CAST, tested) == value && ir_dtype_is(tested->dtype, IR_UNSIGNED) &&
         wf_dtype_size(tested->dtype) == wf_dtype_size(value->dtype));
    const ir_size *bound = tests_value ? size_of_splat(test->operands[1]) : NULL;
    if (bound == NULL) {
        return false;
    }
    bool is_inclusive = test->op == IR_LESS_EQUAL;
    const ir_size *needed = ir_size_offset(without_floor(length), -(int64_t)is_inclusive);
    const ir_size *widest = ir_size_constant(length->context, (int64_t)INT32_MAX + !is_inclusive);
    return ir_size_at_most(needed, bound) ||
           (value->dtype == WF_INT32 && bound == ir_size_minimum(needed, widest));
}

// Masks -----------------------------------------------------------------------------------------

// Rows of `width` bools, of which each starts with some that are true and has no others.
typedef struct prefix_mask {
    const ir_node *lengths; // [..., 1], of any value. NULL if the mask is not one of these.
    ir_shape shape;         // [..., width]
    const ir_size *width;
    const ir_size *rows;
} prefix_mask;

// Whether no position along an axis of this length wraps around in the dtype.
static bool counts_exactly(const ir_graph *graph, wf_dtype dtype, const ir_size *length) {
    if (dtype == WF_INT64 || length->range.high <= INT32_MAX) {
        return true;
    }
    const ir_atom *symbol = ir_size_atom(without_floor(length));
    const ir_node *definition = symbol != NULL && symbol->kind == IR_ATOM_SYMBOL
                                    ? ir_symbol_definition(graph, symbol)
                                    : NULL;
    return definition != NULL && definition->op == IR_DEFINE_SIZE && definition->dtype == WF_INT32;
}

static prefix_mask match_mask(const ir_node *flat) {
    const ir_node *mask = before(IR_RESHAPE, flat);
    const ir_node *less = before_broadcast(mask);
    int last = mask->shape.rank - 1;
    if (flat->shape.rank != 1 || less->op != IR_LESS || last < 0) {
        return (prefix_mask){0};
    }
    const ir_size *width = mask->shape.sizes[last];
    const ir_node *positions = vector_along(less->operands[0], last);
    const ir_node *lengths = before_broadcast(less->operands[1]);
    if (width->range.high <= MOST_CHEAP_WIDTH || less->shape.sizes[last] != width ||
        !ir_size_is(lengths->shape.sizes[last], 1) || !is_index_dtype(lengths->dtype) ||
        positions == NULL || before_index_cast(positions)->op != IR_IOTA ||
        !counts_exactly(flat->graph, positions->dtype, width) ||
        !counts_exactly(flat->graph, before_index_cast(positions)->dtype, width)) {
        return (prefix_mask){0};
    }
    return (prefix_mask){lengths, mask->shape, width,
                         ir_shape_product(width->context, &mask->shape, 0, last)};
}

static const ir_node *splits_of_mask(const prefix_mask *mask) {
    const ir_size *one = ir_size_constant(mask->rows->context, 1);
    ir_shape column = ir_shape_replace(&mask->shape, mask->shape.rank - 1, one);
    const ir_node *lengths =
        ir_reshape(ir_broadcast(mask->lengths, &column), &(ir_shape){1, {mask->rows}});
    lengths = ir_cast(lengths, WF_INT64);
    lengths = ir_binary(IR_MAXIMUM, lengths, ir_splat_like(lengths, 0));
    return splits_of_lengths(ir_binary(IR_MINIMUM, lengths, splat_size(lengths, mask->width)));
}

// The mask whose true elements the node counts, or NULL.
static const ir_node *counted_mask(const ir_node *node) {
    bool counts = node->op == IR_REDUCE && node->combiner == IR_COMBINE_SUM &&
                  node->size_count == 0 && is_index_dtype(node->dtype) &&
                  node->operands[0]->op == IR_CAST;
    return counts ? node->operands[0]->operands[0] : NULL;
}

static const ir_node *count_by_rows(const ir_node *draft) {
    prefix_mask mask =
        counted_mask(draft) != NULL ? match_mask(counted_mask(draft)) : (prefix_mask){0};
    if (mask.lengths == NULL) {
        return NULL;
    }
    const ir_size *one = ir_size_constant(mask.rows->context, 1);
    return ir_cast(ir_slice_axis(splits_of_mask(&mask), 0, mask.rows, one, NULL), draft->dtype);
}

// Whether a call of nonzero, in the old graph, asks for just the positions that there are.
static bool takes_all_positions(const ir_node *call) {
    const ir_node *mask = call->operands[0];
    const ir_size *length = mask->shape.sizes[0];
    const ir_size *count = call->sizes[0];
    for (size_t i = 0; i < count->leaf_count; i++) {
        const ir_atom *symbol = count->leaves[i];
        const ir_node *definition = ir_symbol_definition(call->graph, symbol);
        if (definition != NULL && definition->op == IR_DEFINE_SIZE &&
            counted_mask(before(IR_RESHAPE, definition->operands[0])) == mask &&
            count == ir_size_minimum(at_least_zero(symbol->size), length)) {
            return true;
        }
    }
    return false;
}

// What a nonzero became, by the id of that new node.
typedef struct padded_positions {
    const ir_node *row_ids;
    const ir_size *rows;
    const ir_size *width;
} padded_positions;

static const ir_node *positions_by_rows(ir_map *found, const ir_node *old, const ir_node *draft) {
    prefix_mask mask = match_mask(draft->operands[0]);
    if (mask.lengths == NULL || !takes_all_positions(old)) {
        return NULL;
    }
    ir_graph *graph = mask.lengths->graph;
    const ir_size *count = draft->sizes[0];
    const ir_node *splits = splits_of_mask(&mask);
    const ir_node *ids = row_ids(splits, count);
    const ir_node *columns = positions_in_rows(splits, count);
    const ir_node *positions =
        ir_binary(IR_ADD, ir_binary(IR_MULTIPLY, ids, splat_size(ids, mask.width)), columns);
    padded_positions *entry = IR_NEW(graph->context, padded_positions);
    *entry = (padded_positions){ids, mask.rows, mask.width};
    ir_map_put(graph->context, found, &positions->id, sizeof(positions->id), entry);
    return positions;
}

// Gathers ---------------------------------------------------------------------------------------

// For values that are `width` copies of each of their rows, one copy of each. Otherwise NULL.
static const ir_node *untiled(const ir_node *values, const padded_positions *padded) {
    ir_context *context = values->graph->context;
    const ir_node *copies = before(IR_RESHAPE, values);
    for (int axis = 0; copies->op == IR_BROADCAST && axis < copies->shape.rank; axis++) {
        const ir_node *source = copies->operands[0];
        const ir_size *rows = ir_shape_product(context, &copies->shape, 0, axis);
        const ir_size *width = copies->shape.sizes[axis];
        if (ir_size_is(source->shape.sizes[axis], 1) && same_length(width, padded->width) &&
            same_length(rows, padded->rows) &&
            values->shape.sizes[0] == ir_size_multiply(rows, width)) {
            ir_shape once = ir_shape_replace(&copies->shape, axis, source->shape.sizes[axis]);
            ir_shape shape = ir_shape_replace(&values->shape, 0, padded->rows);
            return ir_reshape(ir_broadcast(source, &once), &shape);
        }
    }
    return NULL;
}

static const ir_node *gather_by_rows(const ir_map *found, const ir_node *draft) {
    const ir_node *values = draft->operands[0];
    const ir_node *indices = draft->axis == 0 ? vector_along(draft->operands[1], 0) : NULL;
    if (indices == NULL) {
        return NULL;
    }
    indices = checks_positions(indices, values->shape.sizes[0]) ? indices->operands[1] : indices;
    const padded_positions *padded = ir_map_get(found, &indices->id, sizeof(indices->id));
    const ir_node *rows = padded != NULL ? untiled(values, padded) : NULL;
    if (rows == NULL || padded->row_ids->shape.sizes[0] != draft->shape.sizes[0]) {
        return NULL;
    }
    const ir_node *numbers = before_index_cast(before(IR_RESHAPE, rows));
    bool are_numbers = rows->shape.rank == 1 && numbers->op == IR_IOTA &&
                       (numbers->dtype == rows->dtype ||
                        counts_exactly(rows->graph, numbers->dtype, padded->rows));
    return are_numbers ? ir_cast(padded->row_ids, rows->dtype)
                       : take_along(rows, padded->row_ids, 0);
}

// Scatters --------------------------------------------------------------------------------------

// The splits of this many rows, if the vector is the first of their row ids. Otherwise NULL. Ids
// are only ever narrowed for a number of rows that the narrow dtype holds too.
static const ir_node *splits_behind(const ir_node *ids, const ir_size *rows) {
    for (int i = 0; i < MOST_WRAPPERS && ids->shape.rank == 1; i++) {
        if (ids->op == IR_CALL && ids->routine == IR_ROUTINE_ROW_IDS) {
            const ir_node *splits = ids->operands[0];
            return same_length(row_count(splits), rows) ? splits : NULL;
        }
        bool is_prefix =
            ids->op == IR_SLICE && ir_size_is(ids->sizes[0], 0) && ir_size_is(ids->sizes[1], 1);
        if (is_prefix || ids->op == IR_RESHAPE) {
            ids = ids->operands[0];
        } else {
            ids = checks_positions(ids, rows) ? ids->operands[1] : before_index_cast(ids);
        }
    }
    return NULL;
}

static const ir_node *scatter_by_rows(const ir_node *draft) {
    ir_op combine = ir_combining_op(draft->combiner, draft->dtype);
    const ir_node *initial = draft->operands[0];
    const ir_shape *shape = &initial->shape;
    bool can_combine =
        draft->axis == 0 && combine != IR_OP_COUNT && ir_dtype_is(draft->dtype, IR_REAL);
    const ir_node *ids = can_combine ? vector_along(draft->operands[1], 0) : NULL;
    const ir_node *splits = ids != NULL ? splits_behind(ids, shape->sizes[0]) : NULL;
    if (splits == NULL) {
        return NULL;
    }
    const ir_node *rows =
        ir_reshape(reduce_each_row(draft->operands[2], splits, draft->combiner), shape);
    return ir_apply_totals(initial, rows, draft->combiner);
}

// The pass --------------------------------------------------------------------------------------

static const ir_node *recover_node(ir_rewriter *rewriter, const ir_node *old) {
    ir_node draft = ir_rewrite_draft(rewriter, old);
    const ir_node *result = NULL;
    if (old->op == IR_REDUCE) {
        result = count_by_rows(&draft);
    } else if (old->op == IR_CALL && old->routine == IR_ROUTINE_NONZERO) {
        result = positions_by_rows(rewriter->state, old, &draft);
    } else if (old->op == IR_GATHER) {
        result = gather_by_rows(rewriter->state, &draft);
    } else if (old->op == IR_SCATTER) {
        result = scatter_by_rows(&draft);
    }
    return result != NULL ? result : ir_add_node(rewriter->graph, &draft);
}

const ir_graph *recover_rows(const ir_graph *graph, const pass_options *options) {
    (void)options;
    ir_map found = {0};
    return ir_graph_has(graph, IR_CALL) ? ir_rewrite(graph, recover_node, &found) : graph;
}
