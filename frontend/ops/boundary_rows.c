// The rows that enter a body one by one, and those that leave it to be stacked.
#include "frontend/ops/boundary.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"
#include "ir/loops.h"

// Into the body -----------------------------------------------------------------------------------

// The items of one element at some axis, among those of all.
typedef struct span {
    const ir_size *start;
    const ir_size *length;
} span;

// For each element, where its items at some axis start and how many it has.
typedef struct spans {
    const ir_node *starts;
    const ir_node *lengths;
} spans;

static const ir_node *in_order(const ir_node *rows, bool last_first) {
    return last_first ? reverse_axis(rows, 0) : rows;
}

static wf_tensor *dense_row_of(const boundary *edge, wf_tensor *sequence, bool last_first) {
    ir_graph *graph = sequence->graph->ir;
    graph->scope = edge->loop->scope->outer;
    tensor_parts parts =
        take_apart(tensor_new(sequence->graph, in_order(sequence->node, last_first)), WF_NO_AXES);
    graph->scope = edge->loop->scope;
    parts.shape = ir_shape_remove(&parts.shape, 0);
    for (int part = 0; part < PART_SIZES; part++) {
        if (parts.nodes[part] != NULL) {
            parts.nodes[part] = ir_remove_axis(ir_element(edge->loop, parts.nodes[part], 0), 0);
        }
    }
    return put_together(&parts);
}

// For each of the sequence's ragged axes. They are built outside the loop.
static void find_spans(const boundary *edge, const wf_tensor *sequence, bool last_first,
                       spans *found) {
    ir_graph *graph = sequence->graph->ir;
    graph->scope = edge->loop->scope->outer;
    const ir_node *bounds = NULL;
    for (int i = 0; i < ragged_rank(sequence); i++) {
        const ir_node *splits = sequence->ragged->axes[i].splits;
        bounds = i == 0 ? splits : take_along(splits, bounds, 0);
        found[i] = (spans){in_order(row_starts(bounds), last_first),
                           in_order(row_lengths(bounds), last_first)};
    }
    graph->scope = edge->loop->scope;
}

// The splits of the element's own rows, from those of all.
static const ir_node *own_splits(const ir_node *splits, span rows, span items) {
    splits = ir_slice_axis(splits, 0, rows.start, ir_size_offset(rows.length, 1), NULL);
    return ir_binary(IR_SUBTRACT, splits, splat_size(splits, items.start));
}

static wf_tensor *ragged_row_of(const boundary *edge, wf_tensor *sequence, bool last_first) {
    ir_graph *graph = sequence->graph->ir;
    const ir_size *zero = ir_size_constant(graph->context, 0);
    spans all[WF_MAX_RANK] = {0};
    find_spans(edge, sequence, last_first, all);
    ragged_layout layout = {ragged_rank(sequence) - 1};
    span rows = {zero, ir_size_offset(zero, 1)};
    for (int i = 0; i <= layout.count; i++) {
        const ragged_axis *axis = &sequence->ragged->axes[i];
        span items = {ir_as_size(ir_element(edge->loop, all[i].starts, 0))};
        if (axis->uniform_length != NULL) {
            items.length = ir_size_multiply(rows.length, axis->uniform_length);
        } else {
            const ir_node *length =
                ir_element_of_lengths(edge->loop, all[i].lengths, item_count(sequence, i + 1));
            items.length = ir_size_maximum(ir_as_size(length), zero);
        }
        if (i > 0) {
            layout.axes[i - 1] = axis->uniform_length != NULL
                                     ? uniform_axis(graph, rows.length, axis->uniform_length)
                                     : (ragged_axis){own_splits(axis->splits, rows, items)};
        }
        rows = items;
    }
    return ragged_new(sequence->graph,
                      ir_slice_axis(sequence->node, 0, rows.start, rows.length, NULL), &layout);
}

wf_tensor *row_of(boundary *edge, wf_tensor *sequence, bool last_first) {
    if (sequence->ragged == NULL) {
        return dense_row_of(edge, sequence, last_first);
    }
    wf_tensor *element = ragged_row_of(edge, sequence, last_first);
    if (!last_first) {
        IR_PUSH(context_of(element), &edge->ragged_elements, (ragged_element){sequence, element});
    }
    return element;
}

// Out of the body ---------------------------------------------------------------------------------

// Along how many of their first axes two tensors surely have the same lengths.
static int count_shared_axes(const wf_tensor *a, const wf_tensor *b) {
    int count = axis_size(a, 0) == axis_size(b, 0);
    while (count > 0 && count <= ragged_rank(a) && count <= ragged_rank(b) &&
           a->ragged->axes[count - 1].splits == b->ragged->axes[count - 1].splits) {
        count++;
    }
    return count;
}

// A result that shares its splits with a sequence needs no check to be combined with it.
static void find_likeness(const boundary *edge, const wf_tensor *row, sent_row *sent) {
    for (size_t i = 0; i < edge->ragged_elements.count; i++) {
        const ragged_element *known = &edge->ragged_elements.items[i];
        int count = count_shared_axes(row, known->element);
        if (count > sent->shared_axes) {
            sent->like = known->sequence;
            sent->shared_axes = count;
        }
    }
}

sent_row send_row(boundary *edge, wf_tensor *row, bool length_may_differ) {
    int rank = wf_tensor_rank(row);
    if (row->sparse != NULL || rank == WF_MAX_RANK) {
        ir_fail(context_of(row), WF_UNIMPLEMENTED, "results of %s cannot be stacked%s",
                type_of(row), row->sparse != NULL ? "" : ": the stack would have too many axes");
    }
    wf_axes changing = axes_sized_inside(edge, row);
    bool is_sized_inside = axes_contain(&changing, 0);
    sent_row sent = {.length_may_differ = rank > 0 && (length_may_differ ||
                                                       (row->ragged != NULL && is_sized_inside))};
    if (sent.length_may_differ) {
        find_likeness(edge, row, &sent);
        if (!is_sized_inside) {
            changing.items[changing.count++] = 0;
        }
    }
    sent.sinks = take_apart(row, changing);
    for (int part = 0; part < PART_COUNT; part++) {
        const ir_node *node = sent.sinks.nodes[part];
        if (node != NULL && is_flattened(&sent.sinks, part)) {
            node = part >= PART_SPLITS ? row_lengths(node) : node;
            sent.sinks.nodes[part] = send_sink(edge, ir_append(node));
        } else if (node != NULL) {
            sent.sinks.nodes[part] = send_stacked_node(edge, node);
        }
    }
    return sent;
}

// After the loop ----------------------------------------------------------------------------------

// The one value of each row's size along an axis. It is negative if there are no rows.
static const ir_node *common_size(const ir_node *sizes, int axis) {
    ir_context *context = sizes->graph->context;
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *one_if_any = ir_size_minimum(sizes->shape.sizes[0], ir_size_offset(zero, 1));
    const ir_node *first =
        reduce_vector(ir_slice_axis(sizes, 0, zero, one_if_any, NULL), IR_COMBINE_SUM);
    const char *cause = ir_format(
        context,
        "the result for element {} has size {} along axis %d, but the first has size {}: "
        "results that differ in size are ragged, and need the option \"ragged\" of wf_map_fn",
        axis);
    const ir_node *agrees = ir_binary(IR_EQUAL, sizes, ir_broadcast(first, &sizes->shape));
    return reduce_vector(ir_check(agrees, sizes, cause, ir_as_size(first)), IR_COMBINE_MAXIMUM);
}

// Gives the stack a ragged axis for one of the rows' axes.
static void stack_lengths(const sent_row *row, const tensor_parts *rows, int axis,
                          tensor_parts *stack) {
    ir_graph *graph = rows->graph->ir;
    const ir_node **splits = &stack->nodes[PART_SPLITS + axis + 1];
    const ir_node **count = &stack->nodes[PART_SIZES + axis + 1];
    if (axis < row->shared_axes) {
        *splits = row->like->ragged->axes[axis].splits;
        *count = ir_size_scalar(graph, WF_INT64, item_count(row->like, axis + 1));
        return;
    }
    const ir_node *sizes = rows->nodes[PART_SIZES + axis];
    *splits = splits_of_lengths(axis == 0 ? sizes : rows->nodes[PART_SPLITS + axis]);
    *count = axis == rows->shape.rank - 1
                 ? ir_size_scalar(graph, WF_INT64, rows->nodes[PART_REAL]->shape.sizes[0])
                 : reduce_vector(sizes, IR_COMBINE_SUM);
}

wf_tensor *stacked_rows(const boundary *edge, const sent_row *row, bool last_first) {
    tensor_parts rows = last_value(edge, row->sinks);
    tensor_parts stack = {rows.graph,
                          ir_shape_insert(&rows.shape, 0, ir_loop_limit(edge->loop)),
                          {rows.nodes[PART_REAL], rows.nodes[PART_IMAGINARY]},
                          rows.ragged_rank + (rows.ragged_rank > 0 || row->length_may_differ)};
    for (int axis = 0; axis < rows.shape.rank; axis++) {
        const ir_node *sizes = rows.nodes[PART_SIZES + axis];
        if (axis == 0 ? row->length_may_differ : rows.nodes[PART_SPLITS + axis] != NULL) {
            stack_lengths(row, &rows, axis, &stack);
        } else if (sizes != NULL) {
            stack.nodes[PART_SIZES + axis + 1] = common_size(in_order(sizes, last_first), axis);
        }
    }
    const ir_size *zero = ir_size_constant(rows.graph->ir->context, 0);
    return slice_rows(put_together(&stack), zero, stack.shape.sizes[0], last_first);
}
