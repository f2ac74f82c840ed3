#include "frontend/graphdef/list_ops.h"

#include "frontend/graphdef/ops.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged_pieces.h"
#include "ir/build.h"

static const ir_size *length_of(graphdef_value list) {
    return axis_size(list.tensor, 0);
}

static graphdef_value filled_with(graphdef_value list, const ir_node *items) {
    list.list.state = LIST_FILLED;
    return graphdef_carried_by(list, tensor_new(list.tensor->graph, items));
}

// The shapes of items -----------------------------------------------------------------------------

// What an "element_shape" operand is known to say, or NULL if it is the scalar for any rank.
static const wf_shape *stated_shape(const graphdef_node *node, size_t operand) {
    wf_tensor *sizes = operand_tensor(node, operand);
    expect_dtype(sizes, IR_SIGNED);
    int64_t rank = ir_fixed_count(sizes->node);
    if (sizes->node->shape.rank == 0 || rank < 0) {
        return NULL;
    }
    expect_rank(sizes, 1, "the element shape");
    if (rank >= WF_MAX_RANK) {
        ir_fail(node->context, WF_UNIMPLEMENTED, "the items of a list have at most %d axes",
                WF_MAX_RANK - 1);
    }
    const ir_size *const *known = ir_known_elements(sizes->node);
    wf_shape *shape = IR_NEW(node->context, wf_shape);
    shape->rank = (int)rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (known == NULL || !ir_size_is_constant(known[axis], &shape->sizes[axis])) {
            shape->sizes[axis] = WF_UNKNOWN_SIZE;
        }
    }
    return shape;
}

// Rows that are checked to have the stated shape, if there is one.
static wf_tensor *ensure_items(wf_tensor *rows, const wf_shape *stated) {
    if (stated == NULL) {
        return rows;
    }
    wf_shape shape = {.rank = stated->rank + 1, .sizes = {WF_UNKNOWN_SIZE}};
    for (int axis = 0; axis < stated->rank; axis++) {
        shape.sizes[axis + 1] = stated->sizes[axis];
    }
    return ensure_shape(rows, &shape);
}

// A blank list as zeros, if the stated shape and its own leave no size open. Otherwise the list.
static graphdef_value fill_if_known(graphdef_value list, const wf_shape *stated) {
    const wf_shape *declared = list.list.declared != NULL ? list.list.declared : stated;
    if (list.list.state != LIST_BLANK || declared == NULL) {
        return list;
    }
    const ir_node *blank = list.tensor->node;
    ir_shape shape = {declared->rank + 1, {length_of(list)}};
    for (int axis = 0; axis < declared->rank; axis++) {
        int64_t size = declared->sizes[axis];
        size = size < 0 && stated != NULL && axis < stated->rank ? stated->sizes[axis] : size;
        if (size < 0) {
            return list;
        }
        shape.sizes[axis + 1] = ir_size_constant(blank->graph->context, size);
    }
    return filled_with(list, graphdef_unset_items(blank->graph, blank->dtype, &shape));
}

// Makes the list and some rows that are to go into it agree, and returns the rows.
static const ir_node *match_items(graphdef_value *list, wf_tensor *rows) {
    const ir_node *added = ensure_items(rows, list->list.declared)->node;
    const ir_node *items = list->tensor->node;
    if (added->dtype != items->dtype) {
        FAIL_INVALID(rows, "a list of %s cannot hold %s", wf_dtype_name(items->dtype),
                     wf_dtype_name(added->dtype));
    }
    if (list->list.state == LIST_BLANK) {
        ir_shape shape = ir_shape_replace(&added->shape, 0, length_of(*list));
        *list = filled_with(*list, graphdef_unset_items(items->graph, items->dtype, &shape));
        return added;
    }
    ir_shape held = ir_shape_remove(&items->shape, 0);
    ir_shape given = ir_shape_remove(&added->shape, 0);
    bool differs = held.rank != given.rank;
    for (int axis = 0; !differs && axis < held.rank; axis++) {
        const ir_size *gap = ir_size_subtract(held.sizes[axis], given.sizes[axis]);
        differs = ir_size_is_constant(gap, NULL) && !ir_size_is(gap, 0);
    }
    if (differs) {
        ir_context *context = context_of(rows);
        ir_fail(context, WF_UNIMPLEMENTED, "the items of a list must have one shape, not %s and %s",
                ir_shape_text(context, &held), ir_shape_text(context, &given));
    }
    ir_shape shape = ir_shape_insert(&held, 0, added->shape.sizes[0]);
    return require_shape(added, &shape, "the items of a list must have one shape, not %S and %S",
                         &held, &given);
}

// Spans -------------------------------------------------------------------------------------------

// The least index in the span, which is 0 for an empty one that might lie outside the list.
static const ir_size *span_start(list_span span, const ir_size *length) {
    const ir_size *one = ir_size_constant(length->context, 1);
    const ir_size *start =
        span.descends ? ir_size_subtract(ir_size_add(span.first, one), span.count) : span.first;
    bool is_inside = ir_size_at_most(ir_size_constant(length->context, 0), start) &&
                     ir_size_at_most(ir_size_add(start, span.count), length);
    return is_inside ? start : ir_size_multiply(start, ir_size_minimum(span.count, one));
}

static const ir_node *require_inside(const ir_node *x, const ir_size *start, const ir_size *end,
                                     const ir_size *length) {
    static const char outside[] = "the loop needs the items in [%Z, %Z) of a list of %Z";
    x = require_at_least(x, start, 0, outside, start, end, length);
    return require_at_most(x, end, length, outside, start, end, length);
}

static const ir_node *grow_to(const ir_node *items, const ir_size *end) {
    const ir_size *length = items->shape.sizes[0];
    return pad_axis(items, 0, ir_size_constant(end->context, 0),
                    ir_size_subtract(ir_size_maximum(length, end), length),
                    ir_scalar(items->graph, items->dtype, 0));
}

wf_tensor *list_read_span(graphdef_value list, list_span span) {
    const ir_size *start = span_start(span, length_of(list));
    const wf_tensor *items = list.tensor;
    const ir_node *values =
        require_inside(items->node, start, ir_size_add(start, span.count), length_of(list));
    return slice_rows(tensor_laid_out(items->graph, values, items->ragged, NULL), start, span.count,
                      span.descends);
}

// A variant has no zero to stand for an item that was never set, so the rows must be all of them.
static graphdef_value write_encoded_span(graphdef_value list, list_span span, wf_tensor *rows) {
    const ir_size *length = length_of(list);
    const ir_size *start = span_start(span, length);
    if (list.list.state != LIST_BLANK || !ir_size_is(start, 0)) {
        ir_fail(context_of(rows), WF_UNIMPLEMENTED, "one loop must set all of a list of variants");
    }
    const ir_node *values =
        require_equal(rows->node, span.count, length, "the loop sets %Z of a list of %Z variants",
                      span.count, length);
    rows = tensor_laid_out(rows->graph, values, rows->ragged, NULL);
    list.list.state = LIST_FILLED;
    return graphdef_carried_by(list, slice_rows(rows, start, span.count, span.descends));
}

graphdef_value list_write_span(graphdef_value list, list_span span, wf_tensor *rows, bool grows) {
    if (list.list.is_encoded) {
        return write_encoded_span(list, span, rows);
    }
    const ir_node *added = match_items(&list, rows);
    const ir_size *zero = ir_size_constant(context_of(rows), 0);
    const ir_size *start = span_start(span, length_of(list));
    const ir_size *end = ir_size_add(start, span.count);
    const ir_node *items = grows ? grow_to(list.tensor->node, end) : list.tensor->node;
    const ir_size *length = items->shape.sizes[0];
    added = require_inside(span.descends ? reverse_axis(added, 0) : added, start, end, length);
    const ir_node *pieces[3];
    size_t count = 0;
    if (start != zero) {
        pieces[count++] =
            ir_slice_axis(require_inside(items, start, end, length), 0, zero, start, NULL);
    }
    pieces[count++] = added;
    if (end != length) {
        pieces[count++] = ir_slice_axis(items, 0, end, ir_size_subtract(length, end), NULL);
    }
    return filled_with(list, ir_concat(pieces, count, 0));
}

// Ops ---------------------------------------------------------------------------------------------

static graphdef_value list_operand(const graphdef_node *node) {
    graphdef_expect_kind(node->context, node->values.items[0], GRAPHDEF_LIST, "input 0");
    return node->values.items[0];
}

// What the node gives for one item of its list or for several, which must have the dtype it states.
static graphdef_values read_result(graphdef_node *node, wf_tensor *tensor, bool is_one) {
    graphdef_value value = {GRAPHDEF_TENSOR, tensor};
    if (list_operand(node).list.is_encoded) {
        value.kind = is_one ? GRAPHDEF_ENCODED : GRAPHDEF_ENCODED_ROWS;
    }
    const Pb__Value *stated = attribute_find(node, "element_dtype");
    if (stated != NULL) {
        graphdef_expect_type(node->context, value, stated->type, "element_dtype");
    }
    return graphdef_one_value(node->context, value);
}

static wf_tensor *scalar_operand(const graphdef_node *node, size_t operand, const char *what) {
    expect_dtype(operand_tensor(node, operand), IR_SIGNED);
    return operand_of_rank(node, operand, 0, what);
}

// The items of the node's list, which must have the shape that an operand states.
static wf_tensor *items_to_read(graphdef_node *node, size_t shape_operand) {
    const wf_shape *stated = stated_shape(node, shape_operand);
    graphdef_value list = list_operand(node);
    if (list.list.is_encoded) {
        if (list.list.state != LIST_FILLED) {
            ir_fail(node->context, WF_UNIMPLEMENTED,
                    "the variants are read before a loop sets them");
        }
        return list.tensor;
    }
    list = fill_if_known(list, stated);
    if (list.list.state == LIST_BLANK) {
        ir_fail(node->context, WF_UNIMPLEMENTED,
                "the list is read before any item is set, so it needs a full element shape");
    }
    return ensure_items(list.tensor, stated);
}

static graphdef_values import_from_tensor(graphdef_node *node) {
    if (node->values.items[0].kind == GRAPHDEF_ENCODED_ROWS) {
        graphdef_value list = {GRAPHDEF_LIST, node->values.items[0].tensor, {.is_encoded = true}};
        return graphdef_one_value(node->context, list);
    }
    expect_rank_at_least(operand_tensor(node, 0), 1, "the tensor");
    const wf_shape *stated = stated_shape(node, 1);
    graphdef_value list = {GRAPHDEF_LIST, ensure_items(node->in[0], stated), {.declared = stated}};
    return graphdef_one_value(node->context, list);
}

static graphdef_values import_reserve(graphdef_node *node) {
    static const char what[] = "the number of items";
    ir_shape shape = {1, {tensor_sizes(scalar_operand(node, 1, what), what).items[0]}};
    // Until a loop fills a list of variants, only its length counts.
    bool is_encoded = attribute_required(node, "element_dtype")->type == GRAPHDEF_VARIANT;
    wf_dtype dtype = is_encoded ? WF_BOOL : attribute_dtype(node, "element_dtype", WF_NO_DTYPE);
    graphdef_value list = {
        GRAPHDEF_LIST,
        tensor_new(node->graph, graphdef_unset_items(node->graph->ir, dtype, &shape)),
        {LIST_BLANK, is_encoded ? NULL : stated_shape(node, 0), .is_encoded = is_encoded}};
    return graphdef_one_value(node->context, fill_if_known(list, NULL));
}

static graphdef_values import_get_item(graphdef_node *node) {
    wf_tensor *index = scalar_operand(node, 1, "the index");
    for (const graphdef_row *row = list_operand(node).list.rows; row != NULL; row = row->next) {
        if (row->reader == node->proto) {
            const wf_shape *stated = stated_shape(node, 2);
            bool has_shape = stated != NULL && !list_operand(node).list.is_encoded;
            return read_result(node, has_shape ? ensure_shape(row->item, stated) : row->item, true);
        }
    }
    return read_result(node, wf_gather(items_to_read(node, 2), index, 0, NULL), true);
}

static const ir_node *replace_row(const ir_node *items, const ir_node *index, const ir_node *row) {
    if (!ir_is_splat(items, NULL)) {
        return scatter_rows(items, ir_insert_axis(index, 0), row, IR_COMBINE_LAST);
    }
    // Nothing is stored for this, so it is free if a loop goes on to replace the other rows.
    const ir_node *positions = axis_indices(items->graph, index->dtype, &items->shape, 0);
    return ir_select(ir_binary(IR_EQUAL, positions, ir_broadcast(index, &items->shape)),
                     ir_broadcast(row, &items->shape), items);
}

static graphdef_values import_set_item(graphdef_node *node) {
    graphdef_value list = list_operand(node);
    const ir_node *index = index_operand(scalar_operand(node, 1, "the index"), "the index");
    graphdef_expect_kind(node->context, node->values.items[2],
                         list.list.is_encoded ? GRAPHDEF_ENCODED : GRAPHDEF_TENSOR, "input 2");
    wf_tensor *item = node->values.items[2].tensor;
    bool grows = attribute_bool(node, "resize_if_index_out_of_bounds", false);
    if (list.list.state == LIST_STACKED) {
        list.tensor = item;
        list.list.grows = grows;
        return graphdef_one_value(node->context, list);
    }
    if (list.list.is_encoded) {
        ir_fail(node->context, WF_UNIMPLEMENTED,
                "only a loop that sets one item after another can set variants");
    }
    const ir_node *row = match_items(&list, tensor_new(node->graph, ir_insert_axis(item->node, 0)));
    const ir_node *items = list.tensor->node;
    if (grows) {
        items = grow_to(items, ir_size_offset(ir_as_size(index), 1));
    }
    index = check_each_in_range(index, items->shape.sizes[0], "the index {}");
    return graphdef_one_value(node->context, filled_with(list, replace_row(items, index, row)));
}

static graphdef_values import_stack(graphdef_node *node) {
    const wf_tensor *list = items_to_read(node, 1);
    const ir_node *items = list->node;
    int stated = attribute_int(node, "num_elements", -1);
    if (stated != -1) {
        const ir_size *length = axis_size(list, 0);
        items = require_equal(items, length, ir_size_constant(node->context, stated),
                              "the list has %Z items, not %d", length, stated);
    }
    return read_result(node, tensor_laid_out(node->graph, items, list->ragged, NULL), false);
}

static graphdef_values import_gather(graphdef_node *node) {
    expect_rank(operand_tensor(node, 1), 1, "the indices");
    return read_result(node, wf_gather(items_to_read(node, 2), node->in[1], 0, NULL), false);
}

static graphdef_values import_length(graphdef_node *node) {
    wf_tensor *length = size_tensor(node->graph, WF_INT32, length_of(list_operand(node)));
    return graphdef_tensor_values(node->context, WF_LIST(length));
}

const graphdef_op graphdef_list_ops[] = {
    {"TensorListFromTensor", "element_dtype shape_type", .value_adapter = import_from_tensor},
    {"TensorListReserve", "shape_type _", .value_adapter = import_reserve},
    {"TensorListGetItem", "_ _ _", .value_adapter = import_get_item},
    {"TensorListSetItem", "_ _ element_dtype", .value_adapter = import_set_item},
    {"TensorListStack", "_ _", .value_adapter = import_stack},
    {"TensorListGather", "_ _ _", .value_adapter = import_gather},
    {"TensorListLength", "_", .value_adapter = import_length},
    {0},
};
