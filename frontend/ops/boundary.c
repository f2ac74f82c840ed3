#include "frontend/ops/boundary.h"

#include "frontend/gradients/loop_history.h"
#include "frontend/ops/complex.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/sparse.h"
#include "frontend/variables.h"
#include "ir/build.h"
#include "ir/loops.h"

// Parts -------------------------------------------------------------------------------------------

bool is_flattened(const tensor_parts *parts, int part) {
    for (int size = PART_SIZES; part < PART_SIZES && size < PART_COUNT; size++) {
        if (parts->nodes[size] != NULL) {
            return true;
        }
    }
    return false;
}

static const ir_node *size_part(const wf_graph *graph, const ir_size *size) {
    return ir_size_scalar(graph->ir, WF_INT64, size);
}

tensor_parts take_apart(wf_tensor *tensor, wf_axes changing) {
    wf_graph *graph = tensor->graph;
    tensor_parts parts = {graph, {wf_tensor_rank(tensor)}, {tensor->node}, ragged_rank(tensor)};
    if (ir_dtype_is(tensor->node->dtype, IR_COMPLEX)) {
        complex_parts z = complex_split(flat_values(tensor));
        parts.nodes[PART_REAL] = z.x->node;
        parts.nodes[PART_IMAGINARY] = z.y->node;
    }
    if (tensor->sparse != NULL) {
        parts.nodes[PART_INDICES] = tensor->sparse->indices;
        parts.nodes[PART_VALUE_COUNT] = size_part(graph, tensor->node->shape.sizes[0]);
    }
    for (int axis = 0; axis < parts.shape.rank; axis++) {
        const ir_size *size = parts.shape.sizes[axis] = axis_size(tensor, axis);
        if (size == NULL) {
            parts.nodes[PART_SPLITS + axis] = tensor->ragged->axes[axis - 1].splits;
            parts.nodes[PART_SIZES + axis] = size_part(graph, item_count(tensor, axis));
        } else if (changing.all || axes_contain(&changing, axis)) {
            parts.nodes[PART_SIZES + axis] = size_part(graph, size);
        }
    }
    for (int part = 0; part < PART_SIZES; part++) {
        const ir_node *node = parts.nodes[part];
        if (node != NULL && is_flattened(&parts, part)) {
            parts.nodes[part] = merge_axes(node, 0, node->shape.rank);
        }
    }
    return parts;
}

static const ir_size *size_in_part(const tensor_parts *parts, int part) {
    return count_as_size(tensor_new(parts->graph, parts->nodes[part]), NULL);
}

static wf_tensor *values_in_parts(const tensor_parts *parts, const ir_shape *shape) {
    wf_graph *graph = parts->graph;
    wf_tensor *real = tensor_new(graph, ir_reshape(parts->nodes[PART_REAL], shape));
    const ir_node *imaginary = parts->nodes[PART_IMAGINARY];
    if (imaginary == NULL) {
        return real;
    }
    return complex_join((complex_parts){real, tensor_new(graph, ir_reshape(imaginary, shape))});
}

static wf_tensor *sparse_in_parts(const tensor_parts *parts, const ir_shape *shape) {
    const ir_size *count = size_in_part(parts, PART_VALUE_COUNT);
    ir_shape indices = {2, {count, ir_size_constant(count->context, shape->rank)}};
    return sparse_new(parts->graph,
                      (sparse_parts){ir_reshape(parts->nodes[PART_INDICES], &indices),
                                     values_in_parts(parts, &(ir_shape){1, {count}})->node,
                                     *shape});
}

static wf_tensor *ragged_in_parts(const tensor_parts *parts, const ir_shape *shape) {
    ragged_layout layout = {parts->ragged_rank};
    const ir_size *items = shape->sizes[0];
    for (int axis = 1; axis <= layout.count; axis++) {
        const ir_node *splits = parts->nodes[PART_SPLITS + axis];
        if (splits != NULL) {
            ir_shape vector = {1, {ir_size_offset(items, 1)}};
            layout.axes[axis - 1].splits = ir_reshape(splits, &vector);
            items = shape->sizes[axis];
        } else {
            layout.axes[axis - 1] = uniform_axis(parts->graph->ir, items, shape->sizes[axis]);
            items = ir_size_multiply(items, shape->sizes[axis]);
        }
    }
    ir_shape flat = join_shapes(&(ir_shape){1, {items}}, 1, shape, layout.count + 1);
    return ragged_new(parts->graph, values_in_parts(parts, &flat)->node, &layout);
}

wf_tensor *put_together(const tensor_parts *parts) {
    ir_shape shape = parts->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (parts->nodes[PART_SIZES + axis] != NULL) {
            shape.sizes[axis] = size_in_part(parts, PART_SIZES + axis);
        }
    }
    if (parts->nodes[PART_INDICES] != NULL) {
        return sparse_in_parts(parts, &shape);
    }
    return parts->ragged_rank > 0 ? ragged_in_parts(parts, &shape) : values_in_parts(parts, &shape);
}

tensor_parts keep_other_sizes(tensor_parts parts, wf_axes changing) {
    for (int axis = 0; axis < parts.shape.rank; axis++) {
        if (parts.nodes[PART_SPLITS + axis] == NULL && !axes_contain(&changing, axis)) {
            parts.nodes[PART_SIZES + axis] = NULL;
        }
    }
    return parts;
}

bool have_same_parts(const wf_tensor *a, const wf_tensor *b) {
    bool have = wf_tensor_kind(a) == wf_tensor_kind(b) && wf_tensor_rank(a) == wf_tensor_rank(b);
    for (int axis = 0; have && axis < wf_tensor_rank(a); axis++) {
        have = (axis_size(a, axis) == NULL) == (axis_size(b, axis) == NULL);
    }
    return have;
}

// Into the body -----------------------------------------------------------------------------------

boundary open_boundary(wf_graph *graph, const ir_node *go, const ir_size *limit, bool is_ordered) {
    ir_graph *ir = graph->ir;
    boundary edge = {graph, .outer_effects = ir->effects, .is_ordered = is_ordered};
    edge.loop = ir_begin_loop(ir, go, limit);
    if (is_ordered) {
        const ir_node *before = ir->effects != NULL ? ir->effects : ir_scalar(ir, WF_BOOL, true);
        ir->effects = ir_carried(edge.loop, before);
    }
    edge.first_effects = ir->effects;
    carry_variables(graph, edge.loop);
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
    for (int axis = 0; axis < wf_tensor_rank(tensor); axis++) {
        const ir_size *size = axis_size(tensor, axis);
        if (size != NULL && is_defined_inside(edge, size)) {
            axes.items[axes.count++] = axis;
        }
    }
    return axes;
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

const ir_node *send_sink(boundary *edge, const ir_node *sink) {
    IR_PUSH(sink->graph->context, &edge->sinks, sink);
    return sink;
}

const ir_node *send_stacked_node(boundary *edge, const ir_node *node) {
    return send_sink(edge, ir_stack(ir_insert_axis(node, 0), 0));
}

const ir_node *send_next_node(boundary *edge, const ir_node *carried, const ir_node *next) {
    return send_sink(edge, ir_next(carried, next));
}

tensor_parts send_next(boundary *edge, tensor_parts carried, tensor_parts next) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (carried.nodes[part] != NULL) {
            carried.nodes[part] = send_next_node(edge, carried.nodes[part], next.nodes[part]);
        }
    }
    return carried;
}

const ir_node *reduce_vector(const ir_node *vector, ir_combiner combiner) {
    return ir_remove_axis(ir_reduce(vector, combiner, 0), 0);
}

void close_boundary(boundary *edge) {
    ir_graph *graph = edge->loop->graph;
    const ir_node *sink = NULL;
    if (graph->effects != edge->first_effects) {
        sink = edge->is_ordered ? send_next_node(edge, edge->first_effects, graph->effects)
                                : send_stacked_node(edge, graph->effects);
    }
    const variable_frame *frame = send_variables(edge->graph);
    for (size_t i = 0; i < frame->variables.count; i++) {
        if (frame->variables.items[i].next != NULL) {
            send_sink(edge, frame->variables.items[i].next);
        }
    }
    node_array history = history_sinks(edge->loop);
    for (size_t i = 0; i < history.count; i++) {
        send_sink(edge, history.items[i]);
    }
    edge->end = ir_end_loop(edge->loop, edge->sinks.items, edge->sinks.count);
    receive_variables(edge->graph, edge->end);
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
