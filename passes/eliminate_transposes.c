// Most nodes work as well with their axes in any order. Such nodes that feed one another form a
// region, which has one order of axes: its layout. A transpose is then needed only on an edge whose
// two ends disagree. Each region in turn takes the layout that leaves the fewest.
#include "passes/eliminate_transposes.h"

#include <string.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "ir/view.h"

enum {
    NO_AXIS = UINT8_MAX,
    // Trying a layout visits all of a region's edges, so a limit keeps the pass linear.
    MOST_LAYOUTS_TRIED = 8,
};

// Axis i of the new node is axis axes[i] of the old one.
typedef struct axis_order {
    uint8_t axes[IR_MAX_RANK];
} axis_order;

// An operand, or with no `user` an output.
typedef struct graph_edge {
    const ir_node *value;
    const ir_node *user;
} graph_edge;

typedef struct node_plan {
    // What the node shows, behind transposes, broadcasts and reshapes that only move unit axes, and
    // for each of its axes the source's axis, if it has one.
    const ir_node *source;
    axis_order source_axes;
    bool is_needed_as_it_is; // by an output, the effects or the boundary of a loop
    size_t parent;           // towards the first node of its region
    const ir_node *arranged; // the new node, in its region's layout
    // For the first node of a region:
    axis_order layout;
    IR_ARRAY(graph_edge) edges;
} node_plan;

typedef struct layout_plan {
    ir_context *context;
    node_plan *nodes;
    ir_map users; // how many edges need each transpose
    size_t transposes;
} layout_plan;

static const axis_order unchanged = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
_Static_assert(IR_MAX_RANK == 16, "`unchanged` lists every axis");

static axis_order inverse(const axis_order *order) {
    axis_order result = unchanged;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        result.axes[order->axes[axis]] = (uint8_t)axis;
    }
    return result;
}

// Regions ---------------------------------------------------------------------------------------

// A check is not among them, because it reports a position, nor a call, which needs its rows last,
// nor windows, which have more axes than their operand, nor what crosses the boundary of a loop.
static bool takes_any_layout(const ir_node *node) {
    bool is_flexible = ir_ops[node->op].kind == IR_ELEMENTWISE || node->op == IR_SLICE ||
                       ir_op_has(node->op, IR_HAS_AXIS);
    return is_flexible && node->op != IR_CHECK && node->op != IR_WINDOWS &&
           !ir_op_shapes_a_loop(node->op);
}

// For each axis of a view that keeps its operand's long axes apart, the operand's axis.
static bool trace_axes(const ir_node *view, axis_order *from) {
    if (view->op == IR_TRANSPOSE) {
        memcpy(from->axes, view->permutation, sizeof(from->axes));
        return true;
    }
    if (view->op != IR_RESHAPE && view->op != IR_BROADCAST) {
        return false;
    }
    ir_long_axes before = ir_long_axes_of(&view->operands[0]->shape);
    ir_long_axes after = ir_long_axes_of(&view->shape);
    memset(from->axes, NO_AXIS, sizeof(from->axes));
    bool is_traced = view->op == IR_BROADCAST || ir_shape_equal(&before.shape, &after.shape);
    for (int i = 0; is_traced && i < before.shape.rank; i++) {
        int axis = view->op == IR_RESHAPE ? after.axes[i] : before.axes[i];
        from->axes[axis] = (uint8_t)before.axes[i];
        is_traced = !ir_size_is(view->shape.sizes[axis], 1);
    }
    return is_traced;
}

static void find_source(layout_plan *plan, const ir_node *node) {
    node_plan *own = &plan->nodes[node->id];
    *own = (node_plan){node, .parent = node->id, .layout = unchanged};
    axis_order from = unchanged;
    const node_plan *behind = trace_axes(node, &from) ? &plan->nodes[node->operands[0]->id] : NULL;
    own->source = behind == NULL ? node : behind->source;
    from = behind == NULL ? unchanged : from;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        uint8_t origin = ir_size_is(node->shape.sizes[axis], 1) ? NO_AXIS : from.axes[axis];
        own->source_axes.axes[axis] =
            behind == NULL || origin == NO_AXIS ? origin : behind->source_axes.axes[origin];
    }
}

static node_plan *region_of(const layout_plan *plan, const ir_node *node) {
    size_t id = node->id;
    while (plan->nodes[id].parent != id) {
        id = plan->nodes[id].parent = plan->nodes[plan->nodes[id].parent].parent;
    }
    return &plan->nodes[id];
}

// A single element looks the same in every layout, and so joins nothing.
static bool joins_regions(const layout_plan *plan, graph_edge edge) {
    const node_plan *value = &plan->nodes[edge.value->id];
    bool joins = takes_any_layout(edge.user) && takes_any_layout(value->source) &&
                 value->source->shape.rank == edge.value->shape.rank &&
                 ir_fixed_count(value->source) != 1;
    for (int axis = 0; joins && axis < edge.value->shape.rank; axis++) {
        joins = value->source_axes.axes[axis] == axis || value->source_axes.axes[axis] == NO_AXIS;
    }
    return joins;
}

static void join(const layout_plan *plan, const ir_node *a, const ir_node *b) {
    node_plan *first = region_of(plan, a);
    node_plan *second = region_of(plan, b);
    first->parent = second->parent = first < second ? first->parent : second->parent;
}

// Edges -----------------------------------------------------------------------------------------

static const axis_order *layout_of(const layout_plan *plan, const ir_node *node) {
    return node == NULL ? &unchanged : &region_of(plan, node)->layout;
}

// The layout of the source that needs no transpose on this edge, as near as can be to `near`.
static axis_order layout_for_user(const layout_plan *plan, graph_edge edge,
                                  const axis_order *near) {
    const node_plan *value = &plan->nodes[edge.value->id];
    const axis_order *wanted = layout_of(plan, edge.user);
    axis_order result = *near;
    int slot = 0;
    for (int axis = 0; axis < edge.value->shape.rank; axis++) {
        uint8_t from = value->source_axes.axes[wanted->axes[axis]];
        if (from != NO_AXIS) {
            while (ir_size_is(value->source->shape.sizes[near->axes[slot]], 1)) {
                slot++;
            }
            result.axes[slot++] = from;
        }
    }
    return result;
}

// The layout of the user that needs no transpose on this edge.
static axis_order layout_for_source(const layout_plan *plan, graph_edge edge) {
    const node_plan *value = &plan->nodes[edge.value->id];
    const axis_order *given = layout_of(plan, value->source);
    axis_order result = unchanged;
    int slot = 0;
    for (int i = 0; i < value->source->shape.rank; i++) {
        const uint8_t *axes = value->source_axes.axes;
        const uint8_t *found = memchr(axes, given->axes[i], (size_t)edge.value->shape.rank);
        if (found != NULL) {
            while (axes[slot] == NO_AXIS) {
                slot++;
            }
            result.axes[slot++] = (uint8_t)(found - axes);
        }
    }
    return result;
}

// The transpose of the source's new node that the edge needs.
static axis_order transpose_on(const layout_plan *plan, graph_edge edge) {
    const axis_order *given = layout_of(plan, plan->nodes[edge.value->id].source);
    axis_order wanted = layout_for_user(plan, edge, given);
    axis_order position = inverse(given);
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        wanted.axes[axis] = position.axes[wanted.axes[axis]];
    }
    return wanted;
}

static bool is_same(const axis_order *a, const axis_order *b) {
    return memcmp(a->axes, b->axes, sizeof(a->axes)) == 0;
}

// Edges that need the same transpose of the same source share it.
static void count_edge(layout_plan *plan, graph_edge edge, bool is_added) {
    struct {
        size_t source;
        axis_order order;
    } key = {plan->nodes[edge.value->id].source->id, transpose_on(plan, edge)};
    if (is_same(&key.order, &unchanged)) {
        return;
    }
    size_t *users = ir_map_get(&plan->users, &key, sizeof(key));
    if (users == NULL) {
        users = IR_NEW(plan->context, size_t);
        ir_map_put(plan->context, &plan->users, &key, sizeof(key), users);
    }
    plan->transposes -= *users > 0;
    *users = is_added ? *users + 1 : *users - 1;
    plan->transposes += *users > 0;
}

static void add_edge(layout_plan *plan, graph_edge edge) {
    const ir_node *source = plan->nodes[edge.value->id].source;
    if (ir_long_axes_of(&source->shape).shape.rank < 2 ||
        (edge.user != NULL && joins_regions(plan, edge))) {
        return;
    }
    node_plan *from = region_of(plan, source);
    IR_PUSH(plan->context, &from->edges, edge);
    if (edge.user != NULL && region_of(plan, edge.user) != from) {
        IR_PUSH(plan->context, &region_of(plan, edge.user)->edges, edge);
    }
    count_edge(plan, edge, true);
}

// Choosing layouts ------------------------------------------------------------------------------

static void set_layout(layout_plan *plan, node_plan *region, axis_order layout) {
    for (size_t i = 0; i < region->edges.count; i++) {
        count_edge(plan, region->edges.items[i], false);
    }
    region->layout = layout;
    for (size_t i = 0; i < region->edges.count; i++) {
        count_edge(plan, region->edges.items[i], true);
    }
}

// A tie goes to the layout of an operand, which moves a transpose on to later regions.
static void choose_layout(layout_plan *plan, node_plan *region) {
    axis_order tried[MOST_LAYOUTS_TRIED + 1] = {unchanged};
    size_t tried_count = 1;
    axis_order best = unchanged;
    size_t fewest = plan->transposes;
    for (size_t i = 0; i < region->edges.count && tried_count < IR_COUNT(tried); i++) {
        graph_edge edge = region->edges.items[i];
        bool is_operand = region_of(plan, plan->nodes[edge.value->id].source) != region;
        axis_order layout =
            is_operand ? layout_for_source(plan, edge) : layout_for_user(plan, edge, &unchanged);
        bool is_new = true;
        for (size_t j = 0; j < tried_count; j++) {
            is_new &= !is_same(&tried[j], &layout);
        }
        if (is_new) {
            tried[tried_count++] = layout;
            set_layout(plan, region, layout);
            if (plan->transposes < fewest + is_operand) {
                fewest = plan->transposes;
                best = layout;
            }
        }
    }
    set_layout(plan, region, best);
}

static void plan_layouts(layout_plan *plan, const ir_graph *graph) {
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        find_source(plan, node);
        for (size_t i = 0; i < node->operand_count; i++) {
            if (joins_regions(plan, (graph_edge){node->operands[i], node})) {
                join(plan, node, plan->nodes[node->operands[i]->id].source);
            }
        }
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        for (size_t i = 0; i < node->operand_count && plan->nodes[id].source == node; i++) {
            add_edge(plan, (graph_edge){node->operands[i], node});
            plan->nodes[node->operands[i]->id].is_needed_as_it_is |= ir_op_shapes_a_loop(node->op);
        }
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        plan->nodes[graph->outputs.items[i].node->id].is_needed_as_it_is = true;
        add_edge(plan, (graph_edge){graph->outputs.items[i].node});
    }
    if (graph->effects != NULL) {
        plan->nodes[graph->effects->id].is_needed_as_it_is = true;
    }
    for (size_t id = 0; id < graph->nodes.count; id++) {
        if (plan->nodes[id].parent == id && takes_any_layout(graph->nodes.items[id])) {
            choose_layout(plan, &plan->nodes[id]);
        }
    }
}

// Rebuilding ------------------------------------------------------------------------------------

// The edge's value in its user's layout.
static const ir_node *build_edge(const layout_plan *plan, graph_edge edge) {
    const node_plan *value = &plan->nodes[edge.value->id];
    const axis_order *layout = layout_of(plan, edge.user);
    ir_shape wide = ir_shape_permute(&edge.value->shape, layout->axes);
    ir_shape narrow = wide;
    for (int axis = 0; axis < wide.rank; axis++) {
        uint8_t from = value->source_axes.axes[layout->axes[axis]];
        narrow.sizes[axis] =
            from == NO_AXIS ? ir_size_constant(plan->context, 1) : value->source->shape.sizes[from];
    }
    axis_order order = transpose_on(plan, edge);
    const ir_node *source = ir_transpose(plan->nodes[value->source->id].arranged, order.axes);
    return ir_broadcast(ir_reshape(source, &narrow), &wide);
}

static const ir_node *build_in_layout(const ir_rewriter *rewriter, const ir_node *old) {
    const layout_plan *plan = rewriter->state;
    const axis_order *layout = layout_of(plan, old);
    const ir_node **operands = IR_NEW_ARRAY(plan->context, const ir_node *, old->operand_count);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = build_edge(plan, (graph_edge){old->operands[i], old});
    }
    ir_node draft = *old;
    draft.operands = operands;
    draft.shape = ir_shape_permute(&old->shape, layout->axes);
    draft.axis = takes_any_layout(old) ? inverse(layout).axes[old->axis] : old->axis;
    const ir_size *sizes[2 * IR_MAX_RANK] = {0};
    for (int axis = 0, rank = old->shape.rank; old->op == IR_SLICE && axis < rank; axis++) {
        sizes[axis] = old->sizes[layout->axes[axis]];
        sizes[rank + axis] = old->sizes[rank + layout->axes[axis]];
        draft.sizes = sizes;
    }
    return ir_add_node(rewriter->graph, &draft);
}

static const ir_node *rebuild_node(ir_rewriter *rewriter, const ir_node *old) {
    const layout_plan *plan = rewriter->state;
    node_plan *own = &plan->nodes[old->id];
    if (ir_op_shapes_a_loop(old->op)) {
        own->arranged = ir_rewrite_copy(rewriter, old);
        return own->arranged;
    }
    if (own->source == old) {
        own->arranged = build_in_layout(rewriter, old);
    }
    return own->is_needed_as_it_is ? build_edge(plan, (graph_edge){old}) : NULL;
}

const ir_graph *eliminate_transposes(const ir_graph *graph, const pass_options *options) {
    size_t transposes = 0;
    for (size_t id = 0; id < graph->nodes.count; id++) {
        transposes += graph->nodes.items[id]->op == IR_TRANSPOSE;
    }
    if (transposes == 0) {
        return graph;
    }
    layout_plan plan = {options->context,
                        IR_NEW_ARRAY(options->context, node_plan, graph->nodes.count)};
    plan_layouts(&plan, graph);
    return plan.transposes < transposes ? ir_rewrite(graph, rebuild_node, &plan) : graph;
}
