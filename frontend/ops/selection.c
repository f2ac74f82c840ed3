// Picking and repeating elements. Each operation counts its results, makes that count a size, and
// gathers from positions that are in range by construction.
#include "frontend/ops/indices.h"
#include "frontend/ops/keys.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

static const ir_node *flatten(const ir_node *x) {
    return merge_axes(x, 0, x->shape.rank);
}

// Masks -----------------------------------------------------------------------------------------

// The length after a mask is the minimum of a count and the length before. In a long chain of masks
// the first length is bound enough, and the minima then stop nesting.
static const ir_size *bound_on_count(const ir_size *length) {
    const int deepest = 8;
    bool is_deep = length->depth > deepest;
    while (is_deep && ir_size_atom(length) != NULL &&
           ir_size_atom(length)->kind == IR_ATOM_MINIMUM) {
        length = ir_size_atom(length)->left; // the older operand
    }
    return length;
}

// The positions, in row-major order, of the elements that are not 0 or false.
static const ir_node *true_positions(wf_graph *graph, const ir_node *x) {
    expect_dtype(tensor_new(graph, x), IR_BOOLEAN | IR_NUMBER);
    const ir_node *mask = flatten(x);
    mask = mask->dtype == WF_BOOL ? mask : ir_binary(IR_NOT_EQUAL, mask, ir_splat_like(mask, 0));
    const ir_size *length = mask->shape.sizes[0];
    const ir_node *sum = ir_reduce(ir_cast(mask, index_dtype(length)), IR_COMBINE_SUM, 0);
    return ir_call(graph->ir, IR_ROUTINE_NONZERO, mask, NULL,
                   count_as_size(tensor_new(graph, sum), bound_on_count(length)));
}

wf_tensor *wf_where_indices(wf_tensor *condition) {
    BEGIN_OP(condition);
    expect_rank_at_least(condition, 1, "the condition");
    const ir_shape *shape = &condition->node->shape;
    const ir_node *rest = ir_insert_axis(true_positions(condition->graph, condition->node), 1);
    if (shape->rank > 1) {
        // Narrow integers divide faster.
        rest = ir_cast(rest, index_dtype(ir_shape_count(context_of(condition), shape)));
    }
    const ir_node *columns[WF_MAX_RANK] = {0};
    for (int axis = shape->rank - 1; axis > 0; axis--) {
        const ir_node *size = splat_size(rest, shape->sizes[axis]);
        const ir_node *quotient = ir_binary(IR_DIVIDE, rest, size);
        columns[axis] = ir_binary(IR_SUBTRACT, rest, ir_binary(IR_MULTIPLY, quotient, size));
        rest = quotient;
    }
    columns[0] = rest;
    for (int axis = 0; axis < shape->rank; axis++) {
        columns[axis] = ir_cast(columns[axis], WF_INT64);
    }
    return tensor_new(condition->graph, ir_concat(columns, (size_t)shape->rank, 1));
}

// A flag for each of x's items at the mask's last axis.
static const ir_node *flags_of_items(wf_tensor *x, wf_tensor *mask) {
    const char *mismatch =
        ir_format(context_of(x), "the mask %s does not match %s", type_of(mask), type_of(x));
    if (wf_tensor_rank(mask) > wf_tensor_rank(x)) {
        FAIL_INVALID(x, "%s", mismatch);
    }
    return wf_cast(items_matching(mask, x, wf_tensor_rank(mask) - 1, mismatch), WF_BOOL)->node;
}

static wf_tensor *keep_items(wf_tensor *x, int axis, const ir_node *flags) {
    return take_ragged_rows(items_at(x, axis), true_positions(x->graph, flags));
}

static wf_tensor *mask_ragged(wf_tensor *x, wf_tensor *mask, int axis) {
    if (axis == 0) {
        return keep_items(x, wf_tensor_rank(mask) - 1, flags_of_items(x, mask));
    }
    if (wf_tensor_rank(mask) > 1 || axis_size(x, axis) == NULL) {
        ir_fail(context_of(x), WF_UNIMPLEMENTED,
                "cannot mask %s with %s from axis %d: use wf_ragged_boolean_mask()", type_of(x),
                type_of(mask), axis);
    }
    axis_view view = view_axis(x, axis);
    wf_tensor *stand_in = tensor_new(x->graph, view.node);
    return apply_view(&view, wf_boolean_mask(stand_in, mask, view.axis)->node);
}

wf_tensor *wf_ragged_boolean_mask(wf_tensor *x, wf_tensor *mask) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x, mask);
    expect_rank_at_least(mask, 1, "the mask");
    int axis = wf_tensor_rank(mask) - 1;
    const ir_node *flags = flags_of_items(x, mask);
    wf_tensor *kept = keep_items(x, axis, flags);
    if (axis == 0) {
        return kept;
    }
    const ir_node *lengths =
        reduce_each_row(ir_cast(flags, WF_INT64), describe_axis(x, axis).splits, IR_COMBINE_SUM);
    return nest_like(x, axis - 1, ragged_from_splits(kept, splits_of_lengths(lengths)));
}

wf_tensor *wf_boolean_mask(wf_tensor *x, wf_tensor *mask, int axis) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x, mask);
    expect_rank_at_least(mask, 1, "the mask");
    axis = resolve_axis(x, axis);
    if (any_is_ragged(OPERANDS(x, mask))) {
        return mask_ragged(x, mask, axis);
    }
    // If x has too few axes, this has too low a rank.
    ir_shape covered = {0};
    while (covered.rank < mask->node->shape.rank && axis + covered.rank < x->node->shape.rank) {
        covered =
            ir_shape_insert(&covered, covered.rank, x->node->shape.sizes[axis + covered.rank]);
    }
    const ir_node *flags =
        require_shape(mask->node, &covered, "the mask %T does not match %T from axis %d",
                      mask->node, x->node, axis);
    const ir_node *parts = merge_axes(x->node, axis, axis + covered.rank);
    return tensor_new(x->graph, take_along(parts, true_positions(x->graph, flags), axis));
}

// Repeats ---------------------------------------------------------------------------------------

static const ir_node *repeat_evenly(const ir_node *x, const ir_size *count, int axis) {
    x = require_at_least(x, count, 0, "the repeat count is %Z, which is negative", count);
    ir_shape copies = ir_shape_insert(&x->shape, axis + 1, count);
    return merge_axes(ir_broadcast(ir_insert_axis(x, axis + 1), &copies), axis, axis + 2);
}

// Each result comes from the element whose position is the number of runs that end by its own.
static const ir_node *repeat_each(wf_graph *graph, const ir_node *x, const ir_node *counts,
                                  int axis) {
    counts = check_not_negative(counts, "repeat count {}");
    // A negative count must not be reported as an overflow too.
    counts = ir_cast(ir_binary(IR_MAXIMUM, counts, ir_splat_like(counts, 0)), WF_UINT64);
    const ir_node *ends = ir_scan(counts, IR_COMBINE_SUM, 0, false);
    const ir_node *as_sizes = ir_bitcast(ends, WF_INT64);
    as_sizes = ir_check(ir_binary(IR_LESS_EQUAL, ir_splat_like(as_sizes, 0), as_sizes), as_sizes,
                        "the repeat counts up to {} add up to 2^63 or more", NULL);
    const ir_size *total =
        count_as_size(tensor_new(graph, ir_reduce(as_sizes, IR_COMBINE_MAXIMUM, 0)), NULL);
    const ir_node *positions = ir_cast(ir_iota(graph->ir, WF_INT64, total), WF_UINT64);
    const ir_node *sources = ir_call(graph->ir, IR_ROUTINE_COUNT_UP_TO, ends, positions, NULL);
    return take_along(x, sources, axis);
}

wf_tensor *wf_repeat(wf_tensor *x, wf_tensor *repeats, const wf_repeat_options *options) {
    BEGIN_OP(x, repeats);
    options = options != NULL ? options : &(wf_repeat_options){0};
    if (options->axis.all || options->axis.count < 0 || options->axis.count > 1) {
        FAIL_INVALID(x, "the axis must be a single axis");
    }
    if (options->axis.count == 0 || x->node->shape.rank == 0) {
        x = tensor_new(x->graph, flatten(x->node));
    }
    int axis = resolve_axis(x, options->axis.count == 1 ? options->axis.items[0] : 0);
    if (repeats->node->shape.rank <= 1 && ir_fixed_count(repeats->node) == 1) {
        const ir_size *count = tensor_sizes(repeats, "the repeat count").items[0];
        return tensor_new(x->graph, repeat_evenly(x->node, count, axis));
    }
    const ir_node *counts = require_broadcast(
        index_operand(repeats, "the repeats"), &(ir_shape){1, {x->node->shape.sizes[axis]}},
        "the repeats %T do not match axis %d of %T", repeats->node, axis, x->node);
    return tensor_new(x->graph, repeat_each(x->graph, x->node, counts, axis));
}

// Sets ------------------------------------------------------------------------------------------

// The parts of the routine's result, as ir/op.h lays them out.
typedef struct numbering {
    const ir_node *numbers;
    const ir_node *first_positions;
    const ir_node *count;
} numbering;

static numbering number_values(const ir_node *x) {
    ir_context *context = x->graph->context;
    const ir_size *length = x->shape.sizes[0];
    const ir_node *parts = ir_call(x->graph, IR_ROUTINE_UNIQUE, equality_keys(x), NULL, NULL);
    return (numbering){
        ir_slice_axis(parts, 0, ir_size_constant(context, 0), length, NULL),
        ir_slice_axis(parts, 0, length, length, NULL),
        ir_slice_axis(parts, 0, ir_size_scale(length, 2), ir_size_constant(context, 1), NULL)};
}

static wf_tensor *as_out_idx(wf_graph *graph, const ir_node *indices, const ir_size *bound,
                             const wf_set_options *options) {
    return tensor_new(
        graph,
        cast_indices(indices, bound, options != NULL ? options->out_idx : WF_NO_DTYPE, WF_INT32));
}

wf_values_and_indices wf_unique(wf_tensor *x, const wf_set_options *options) {
    BEGIN_OP_RETURNING(((wf_values_and_indices){call_failure(&call), call_failure(&call)}), NULL,
                       OPERANDS(x));
    expect_dtype(x, IR_ONE_PART);
    expect_rank(x, 1, "x");
    numbering found = number_values(x->node);
    const ir_size *count =
        count_as_size(tensor_new(x->graph, found.count), x->node->shape.sizes[0]);
    const ir_node *positions =
        ir_slice_axis(found.first_positions, 0, ir_size_constant(context_of(x), 0), count, NULL);
    return (wf_values_and_indices){tensor_new(x->graph, take_along(x->node, positions, 0)),
                                   as_out_idx(x->graph, found.numbers, count, options)};
}

wf_values_indices_and_counts wf_unique_with_counts(wf_tensor *x, const wf_set_options *options) {
    BEGIN_OP_RETURNING(((wf_values_indices_and_counts){call_failure(&call), call_failure(&call),
                                                       call_failure(&call)}),
                       NULL, OPERANDS(x));
    wf_values_and_indices distinct = wf_unique(x, options);
    const ir_node *numbers = number_values(x->node).numbers;
    const ir_node *zeros = ir_splat(x->graph->ir, WF_INT64, &distinct.values->node->shape, 0);
    const ir_node *counts =
        ir_scatter(zeros, numbers, ir_splat_like(numbers, 1), IR_COMBINE_SUM, 0);
    const ir_size *bound = ir_size_offset(x->node->shape.sizes[0], 1);
    return (wf_values_indices_and_counts){distinct.values, distinct.indices,
                                          as_out_idx(x->graph, counts, bound, options)};
}

wf_values_and_indices wf_setdiff1d(wf_tensor *x, wf_tensor *y, const wf_set_options *options) {
    BEGIN_OP_RETURNING(((wf_values_and_indices){call_failure(&call), call_failure(&call)}), NULL,
                       OPERANDS(x, y));
    match_dtypes(&x, &y, IR_ONE_PART);
    expect_rank(x, 1, "x");
    expect_rank(y, 1, "y");
    // An element of x is kept if, with y placed in front, its value first appears after y.
    const ir_size *start = y->node->shape.sizes[0];
    const ir_size *length = x->node->shape.sizes[0];
    numbering found = number_values(wf_concat(WF_LIST(y, x), 0)->node);
    const ir_node *firsts =
        take_along(found.first_positions, ir_slice_axis(found.numbers, 0, start, length, NULL), 0);
    const ir_node *kept =
        true_positions(x->graph, ir_binary(IR_LESS_EQUAL, splat_size(firsts, start), firsts));
    return (wf_values_and_indices){tensor_new(x->graph, take_along(x->node, kept, 0)),
                                   as_out_idx(x->graph, kept, length, options)};
}
