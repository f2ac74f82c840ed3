#include "frontend/ports.h"

#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/sparse.h"
#include "ir/build.h"

static const char *port_name(ir_context *context, const char *name, const char *suffix) {
    return ir_format(context, "%s%s", name, suffix);
}

static const char *splits_name(ir_context *context, const char *name, int number) {
    return ir_format(context, "%s" PORT_ROW_SPLITS "%d", name, number);
}

// Outputs ---------------------------------------------------------------------------------------

// Uniform axes after the last ragged one join the values, so that the type decides the ports.
static tensor_ports ragged_ports(const wf_tensor *tensor, const char *name) {
    ir_context *context = context_of(tensor);
    const ragged_axis *axes = tensor->ragged->axes;
    const ir_node *values = tensor->node;
    int count = tensor->ragged->count;
    for (; count > 1 && axes[count - 1].uniform_length != NULL; count--) {
        ir_shape shape = ir_shape_replace(&values->shape, 0, axes[count - 1].uniform_length);
        shape = ir_shape_insert(&shape, 0, row_count(axes[count - 1].splits));
        values = ir_reshape(values, &shape);
    }
    tensor_ports ports = {1, {{port_name(context, name, PORT_VALUES), values}}};
    for (int i = 0; i < count; i++) {
        ports.items[ports.count++] = (ir_output){splits_name(context, name, i), axes[i].splits};
    }
    return ports;
}

tensor_ports ports_of(const wf_tensor *tensor, const char *name) {
    if (tensor->sparse == NULL) {
        return tensor->ragged != NULL ? ragged_ports(tensor, name)
                                      : (tensor_ports){1, {{name, tensor->node}}};
    }
    ir_context *context = context_of(tensor);
    sparse_parts parts = sparse_parts_of(tensor);
    return (tensor_ports){
        SPARSE_PORT_COUNT,
        {{port_name(context, name, PORT_VALUES), parts.values},
         {port_name(context, name, PORT_INDICES), parts.indices},
         {port_name(context, name, PORT_DENSE_SHAPE), sparse_shape_vector(&parts)}}};
}

// Named sizes -----------------------------------------------------------------------------------

static const ir_size *size_from_parts(const wf_graph *graph, const ir_size *name) {
    return ir_map_get(&graph->sizes_from_parts, &name->id, sizeof(name->id));
}

// What a declared size stands for, or NULL if it is a name that no input has had yet.
static const ir_size *meaning_of(const wf_graph *graph, const ir_size *size) {
    bool is_defined =
        size->leaf_count == 0 || ir_symbol_definition(graph->ir, size->leaves[0]) != NULL;
    return is_defined ? size : size_from_parts(graph, size);
}

// The same, where the first input to have a name says that it is `actual`.
static const ir_size *settle(wf_graph *graph, const ir_size *size, const ir_size *actual) {
    if (meaning_of(graph, size) == NULL) {
        ir_map_put(size->context, &graph->sizes_from_parts, &size->id, sizeof(size->id), actual);
    }
    return meaning_of(graph, size);
}

static const ir_node *require_size(const ir_node *x, const char *name, int axis,
                                   const ir_size *wanted, const ir_size *actual) {
    return require_equal(x, wanted, actual, "axis %d of \"%s\" must have the size %Z, but has %Z",
                         axis, name, wanted, actual);
}

const ir_node *tie_named_sizes(wf_graph *graph, const ir_node *input) {
    const ir_node *tied = input;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const ir_size *size = input->shape.sizes[axis];
        const ir_size *earlier = size_from_parts(graph, size);
        tied = earlier == NULL ? tied : require_size(tied, input->text, axis, earlier, size);
    }
    return tied;
}

// Ragged inputs ---------------------------------------------------------------------------------

// An input's size is never `rows` + 1, so the splits define a symbol of their own.
static const ir_node *outer_splits(wf_graph *graph, const char *name, const ir_size *rows) {
    ir_context *context = graph->ir->context;
    if (ir_size_is_constant(rows, NULL)) {
        return ir_input(graph->ir, name, WF_INT64, &(ir_shape){1, {ir_size_offset(rows, 1)}});
    }
    ir_shape own = {1,
                    {ir_size_symbol(context, ir_format(context, "%s_splits", ir_size_text(rows)))}};
    const ir_node *splits = ir_input(graph->ir, name, WF_INT64, &own);
    ir_shape wanted = {1, {ir_size_offset(settle(graph, rows, row_count(splits)), 1)}};
    return require_shape(splits, &wanted, "\"%s\" must have %Z elements, but is %T", name,
                         wanted.sizes[0], splits);
}

static ragged_axis check_axis(wf_graph *graph, const ir_node *splits, const char *name,
                              const ir_size *count, const ir_size *length) {
    splits = check_splits(splits, count, "row split");
    if (length == NULL) {
        return (ragged_axis){splits};
    }
    length = meaning_of(graph, length);
    if (length == NULL) {
        ir_fail(graph->ir->context, WF_INVALID_ARGUMENT,
                "a size between the first and the last None must be a number, None, or the name of "
                "an earlier input's size");
    }
    const ir_node *even = uniform_axis(graph->ir, row_count(splits), length).splits;
    splits = ir_check(ir_binary(IR_EQUAL, splits, even), splits,
                      "row split {} is {}, but each row must have {} items", length);
    const ir_size *total = ir_size_multiply(row_count(splits), length);
    return (ragged_axis){require_equal(ir_unary(IR_PACK, splits), total, count,
                                       "the rows of \"%s\" need %Z items, but have %Z", name, total,
                                       count),
                         length};
}

wf_tensor *wf_ragged_input(wf_graph *graph, const char *name, wf_dtype dtype, const char *sizes) {
    BEGIN_OP_IN(graph);
    ir_context *context = graph->ir->context;
    name = take_name(graph, name);
    expect_known_dtype(context, dtype);
    ir_shape shape = parse_input_shape(context, sizes, WF_RAGGED);
    ragged_layout layout = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        layout.count = shape.sizes[axis] == NULL ? axis : layout.count;
    }
    if (layout.count == 0 || shape.sizes[0] == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the sizes need a None for each ragged axis, which the first is not: \"%s\"",
                sizes);
    }
    ir_shape flat = {1, {ir_size_fresh_symbol(context, "_")}};
    flat = join_shapes(&flat, 1, &shape, layout.count + 1);
    const ir_node *values = tie_named_sizes(
        graph, ir_input(graph->ir, port_name(context, name, PORT_VALUES), dtype, &flat));
    const ir_node *splits[WF_MAX_RANK] = {
        outer_splits(graph, splits_name(context, name, 0), shape.sizes[0])};
    for (int i = 1; i < layout.count; i++) {
        ir_shape vector = {1, {ir_size_fresh_symbol(context, "_")}};
        splits[i] = ir_input(graph->ir, splits_name(context, name, i), WF_INT64, &vector);
    }
    for (int i = 0; i < layout.count; i++) {
        const ir_size *count = i + 1 < layout.count ? row_count(splits[i + 1]) : flat.sizes[0];
        layout.axes[i] =
            check_axis(graph, splits[i], splits_name(context, name, i), count, shape.sizes[i + 1]);
    }
    return ragged_new(graph, values, &layout);
}

// Sparse inputs ---------------------------------------------------------------------------------

wf_tensor *wf_sparse_input(wf_graph *graph, const char *name, wf_dtype dtype, const char *sizes) {
    BEGIN_OP_IN(graph);
    ir_context *context = graph->ir->context;
    name = take_name(graph, name);
    expect_known_dtype(context, dtype);
    ir_shape declared = parse_input_shape(context, sizes, WF_SPARSE);
    const ir_size *count = ir_size_fresh_symbol(context, "_");
    const ir_size *rank = ir_size_constant(context, declared.rank);
    const ir_node *values =
        ir_input(graph->ir, port_name(context, name, PORT_VALUES), dtype, &(ir_shape){1, {count}});
    const ir_node *indices = ir_input(graph->ir, port_name(context, name, PORT_INDICES), WF_INT64,
                                      &(ir_shape){2, {count, rank}});
    const ir_node *given = ir_input(graph->ir, port_name(context, name, PORT_DENSE_SHAPE), WF_INT64,
                                    &(ir_shape){1, {rank}});
    size_vector actual = tensor_sizes(tensor_new(graph, given), "the dense shape");
    wf_sizes shape = {.count = declared.rank};
    for (int axis = 0; axis < declared.rank; axis++) {
        const ir_size *size = settle(graph, declared.sizes[axis], actual.items[axis]);
        indices = require_size(indices, name, axis, size, actual.items[axis]);
        shape.items[axis] = WF_SIZE(size_tensor(graph, WF_INT64, size));
    }
    return wf_sparse_tensor(tensor_new(graph, indices), tensor_new(graph, values), shape);
}
