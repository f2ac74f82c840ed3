#include "frontend/ops/boundary.h"

#include "frontend/ops/complex.h"
#include "ir/build.h"
#include "ir/loops.h"

// Parts -------------------------------------------------------------------------------------------

static bool is_flattened(const tensor_parts *parts, int part) {
    for (int axis = 0; part < PART_SIZES && axis < parts->shape.rank; axis++) {
        if (parts->nodes[PART_SIZES + axis] != NULL) {
            return true;
        }
    }
    return false;
}

tensor_parts take_apart(wf_tensor *tensor, wf_axes changing) {
    const ir_shape *shape = &tensor->node->shape;
    tensor_parts parts = {tensor->graph, *shape, {tensor->node}};
    if (ir_dtype_is(tensor->node->dtype, IR_COMPLEX)) {
        complex_parts z = complex_split(tensor);
        parts.nodes[PART_REAL] = z.x->node;
        parts.nodes[PART_IMAGINARY] = z.y->node;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        if (changing.all || axes_contain(&changing, axis)) {
            parts.nodes[PART_SIZES + axis] =
                ir_size_scalar(tensor->graph->ir, WF_INT64, shape->sizes[axis]);
        }
    }
    for (int part = 0; part < PART_SIZES; part++) {
        if (parts.nodes[part] != NULL && is_flattened(&parts, part)) {
            ir_shape flat = {1, {ir_shape_count(context_of(tensor), shape)}};
            parts.nodes[part] = ir_reshape(parts.nodes[part], &flat);
        }
    }
    return parts;
}

wf_tensor *put_together(const tensor_parts *parts) {
    wf_graph *graph = parts->graph;
    ir_shape shape = parts->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        const ir_node *size = parts->nodes[PART_SIZES + axis];
        if (size != NULL) {
            shape.sizes[axis] = count_as_size(tensor_new(graph, size), NULL);
        }
    }
    wf_tensor *real = tensor_new(graph, ir_reshape(parts->nodes[PART_REAL], &shape));
    const ir_node *imaginary = parts->nodes[PART_IMAGINARY];
    if (imaginary == NULL) {
        return real;
    }
    return complex_join((complex_parts){real, tensor_new(graph, ir_reshape(imaginary, &shape))});
}

tensor_parts keep_other_sizes(tensor_parts parts, wf_axes changing) {
    for (int axis = 0; axis < parts.shape.rank; axis++) {
        if (!axes_contain(&changing, axis)) {
            parts.nodes[PART_SIZES + axis] = NULL;
        }
    }
    return parts;
}

// Into the body -----------------------------------------------------------------------------------

boundary open_boundary(wf_graph *graph, const ir_node *go, const ir_size *limit, bool is_ordered) {
    ir_graph *ir = graph->ir;
    boundary edge = {.outer_effects = ir->effects, .is_ordered = is_ordered};
    edge.loop = ir_begin_loop(ir, go, limit);
    if (is_ordered) {
        const ir_node *before = ir->effects != NULL ? ir->effects : ir_scalar(ir, WF_BOOL, true);
        ir->effects = ir_carried(edge.loop, before);
    }
    edge.first_effects = ir->effects;
    return edge;
}

static bool is_defined_inside(const boundary *edge, const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        const ir_node *definition = ir_symbol_definition(edge->loop->graph, size->leaves[i]);
        if (definition != NULL && definition->scope == edge->loop->scope) {
            return true;
        }
    }
    return false;
}

wf_axes axes_sized_inside(const boundary *edge, const wf_tensor *tensor) {
    wf_axes axes = {0};
    for (int axis = 0; axis < tensor->node->shape.rank; axis++) {
        if (is_defined_inside(edge, tensor->node->shape.sizes[axis])) {
            axes.items[axes.count++] = axis;
        }
    }
    return axes;
}

tensor_parts row_of(const boundary *edge, tensor_parts rows) {
    rows.shape = ir_shape_remove(&rows.shape, 0);
    for (int part = 0; part < PART_SIZES; part++) {
        if (rows.nodes[part] != NULL) {
            rows.nodes[part] = ir_remove_axis(ir_element(edge->loop, rows.nodes[part], 0), 0);
        }
    }
    return rows;
}

tensor_parts carry(const boundary *edge, tensor_parts initial) {
    for (int part = 0; part < PART_COUNT; part++) {
        const ir_node *node = initial.nodes[part];
        if (node != NULL) {
            initial.nodes[part] = is_flattened(&initial, part) ? ir_carried_vector(edge->loop, node)
                                                               : ir_carried(edge->loop, node);
        }
    }
    return initial;
}

tensor_parts carry_unset(const boundary *edge, tensor_parts next) {
    ir_graph *graph = edge->loop->graph;
    ir_shape empty = {1, {ir_size_constant(graph->context, 0)}};
    tensor_parts carried = next;
    for (int part = 0; part < PART_COUNT; part++) {
        const ir_node *node = next.nodes[part];
        if (node != NULL) {
            carried.nodes[part] =
                is_flattened(&next, part)
                    ? ir_carried_vector(edge->loop, ir_unset(graph, node->dtype, &empty))
                    : ir_carried_unset(edge->loop, node->dtype, &node->shape);
        }
    }
    return carried;
}

// Out of the body ---------------------------------------------------------------------------------

static const ir_node *add_sink(boundary *edge, const ir_node *sink) {
    IR_PUSH(sink->graph->context, &edge->sinks, sink);
    return sink;
}

static const ir_node *send_stacked_node(boundary *edge, const ir_node *node) {
    return add_sink(edge, ir_stack(ir_insert_axis(node, 0), 0));
}

const ir_node *send_next_node(boundary *edge, const ir_node *carried, const ir_node *next) {
    return add_sink(edge, ir_next(carried, next));
}

tensor_parts send_next(boundary *edge, tensor_parts carried, tensor_parts next) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (carried.nodes[part] != NULL) {
            carried.nodes[part] = send_next_node(edge, carried.nodes[part], next.nodes[part]);
        }
    }
    return carried;
}

tensor_parts send_row(boundary *edge, wf_tensor *row) {
    tensor_parts parts = take_apart(row, axes_sized_inside(edge, row));
    for (int part = 0; part < PART_COUNT; part++) {
        const ir_node *node = parts.nodes[part];
        if (node != NULL) {
            parts.nodes[part] = is_flattened(&parts, part) ? add_sink(edge, ir_append(node))
                                                           : send_stacked_node(edge, node);
        }
    }
    return parts;
}

static const ir_node *reduce_vector(const ir_node *vector, ir_combiner combiner) {
    return ir_remove_axis(ir_reduce(vector, combiner, 0), 0);
}

void close_boundary(boundary *edge) {
    ir_graph *graph = edge->loop->graph;
    const ir_node *sink = NULL;
    if (graph->effects != edge->first_effects) {
        sink = edge->is_ordered ? send_next_node(edge, edge->first_effects, graph->effects)
                                : send_stacked_node(edge, graph->effects);
    }
    edge->end = ir_end_loop(edge->loop, edge->sinks.items, edge->sinks.count);
    graph->effects = sink != NULL ? ir_result(edge->end, sink) : edge->outer_effects;
    if (sink != NULL && !edge->is_ordered) {
        graph->effects = reduce_vector(graph->effects, IR_COMBINE_MINIMUM);
        // A map of no elements passes nothing on.
        if (edge->outer_effects != NULL) {
            graph->effects = ir_binary(IR_AND, edge->outer_effects, graph->effects);
        }
    }
}

// After the loop ----------------------------------------------------------------------------------

tensor_parts last_value(const boundary *edge, tensor_parts sinks) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (sinks.nodes[part] != NULL) {
            sinks.nodes[part] = ir_result(edge->end, sinks.nodes[part]);
        }
    }
    return sinks;
}

// The one value of each row's size along an axis. It is negative if there are no rows.
static const ir_node *common_size(const ir_node *sizes, int axis) {
    ir_context *context = sizes->graph->context;
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *one_if_any = ir_size_minimum(sizes->shape.sizes[0], ir_size_offset(zero, 1));
    const ir_node *first =
        reduce_vector(ir_slice_axis(sizes, 0, zero, one_if_any, NULL), IR_COMBINE_SUM);
    const char *cause =
        ir_format(context,
                  "the result for element {} has size {} along axis %d, but the first has size {}: "
                  "results that differ in size are ragged, and cannot be stacked",
                  axis);
    const ir_node *agrees = ir_binary(IR_EQUAL, sizes, ir_broadcast(first, &sizes->shape));
    return reduce_vector(ir_check(agrees, sizes, cause, ir_as_size(first)), IR_COMBINE_MAXIMUM);
}

wf_tensor *stacked_rows(const boundary *edge, tensor_parts sinks, bool last_first) {
    tensor_parts rows = last_value(edge, sinks);
    tensor_parts stack = {rows.graph,
                          ir_shape_insert(&rows.shape, 0, ir_loop_limit(edge->loop)),
                          {rows.nodes[PART_REAL], rows.nodes[PART_IMAGINARY]}};
    for (int axis = 0; axis < rows.shape.rank; axis++) {
        const ir_node *sizes = rows.nodes[PART_SIZES + axis];
        if (sizes != NULL) {
            sizes = last_first ? reverse_axis(sizes, 0) : sizes;
            stack.nodes[PART_SIZES + axis + 1] = common_size(sizes, axis);
        }
    }
    wf_tensor *result = put_together(&stack);
    return last_first ? tensor_new(rows.graph, reverse_axis(result->node, 0)) : result;
}
