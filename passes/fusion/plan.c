#include "passes/fusion/plan.h"

#include <math.h>

#include "ir/loops.h"

// What a loop that may stop early is taken to run for.
enum {
    USUAL_TRIPS = 16
};

#include "ir/loop.h"

const char *fusion_place_name(fusion_place place) {
    if (place == FUSION_REGISTERS) {
        return "registers";
    }
    return place == FUSION_SCRATCH ? "scratch" : "memory";
}

const char *fusion_home_name(const fusion_home *home) {
    ir_context *context = home->node->graph->context;
    switch (home->place) {
    case FUSION_INPUT:
        return ir_format(context, "input%zu", home->port);
    case FUSION_OUTPUT:
        return ir_format(context, "output%zu", home->port);
    case FUSION_CONSTANT:
        return ir_format(context, "constant%zu", home->node->id);
    default:
        return ir_format(context, "t%zu", home->node->id);
    }
}

static const ir_size *fold_variable(const ir_size *extent, int depth, ir_op op, ir_map *variables) {
    size_t key[] = {extent->id, (size_t)depth, op};
    const ir_size *variable = ir_map_get(variables, key, sizeof(key));
    if (variable == NULL) {
        variable = ir_size_variable(ir_format(extent->context, "r%zu", variables->count), extent);
        ir_map_put(extent->context, variables, key, sizeof(key), variable);
    }
    return variable;
}

fusion_fold fusion_fold_of(const ir_node *node, const ir_shape *index, int depth,
                           ir_map *variables) {
    ir_context *context = node->graph->context;
    const ir_size *whole = node->operands[node->op == IR_SCATTER ? 1 : 0]->shape.sizes[node->axis];
    bool is_blocked = node->op == IR_REDUCE && node->size_count > 0;
    const ir_size *extent = is_blocked ? node->sizes[0] : whole;
    const ir_size *variable = fold_variable(extent, depth, node->op, variables);
    loop_range range = {ir_size_constant(context, 0), whole, 1};
    if (is_blocked) {
        range = loop_range_tile(range, index->sizes[node->axis], extent);
    }
    const ir_size *length = ir_size_subtract(range.end, range.start);
    const ir_size *position =
        ir_size_is(length, 1) ? range.start : ir_size_add(range.start, variable);
    return (fusion_fold){variable, length, ir_shape_replace(index, node->axis, position)};
}

fusion_fold fusion_fold_of_row(const ir_node *value, const ir_shape *index, ir_map *variables) {
    const ir_size *whole = value->shape.sizes[0];
    const ir_size *variable = fold_variable(whole, 0, IR_SEGMENT, variables);
    return (fusion_fold){variable, whole, ir_shape_replace(index, 0, variable)};
}

const ir_size *fusion_usual_length(const ir_size *whole, const ir_size *count) {
    // Two symbolic sizes have one estimate, but segments usually hold several elements.
    const int64_t least = 8;
    count = ir_size_maximum(count, ir_size_constant(count->context, 1));
    return ir_size_maximum(ir_size_floor_divide(whole, count),
                           ir_size_constant(count->context, least));
}

bool fusion_is_commit(const fusion_scope *scope, size_t epoch) {
    return epoch > 0 && scope->sizes.items[epoch - 1]->op == IR_NEXT;
}

fusion_home *fusion_copied_home(const fusion_plan *plan, const fusion_store *store) {
    ir_context *context = plan->graph->context;
    const ir_node *node = store->value;
    if (store->body != NULL || store->computes || store->whole->op == IR_STACK ||
        fusion_is_call(store) ||
        ir_shape_count(context, &node->shape) != ir_shape_count(context, &store->whole->shape)) {
        return NULL;
    }
    while (plan->home_of[node->id] == NULL && node->op == IR_RESHAPE) {
        node = node->operands[0];
    }
    return plan->home_of[node->id];
}

bool fusion_is_ragged(const fusion_store *store) {
    return store->computes && store->home->splits != NULL;
}

fusion_scope *fusion_scope_of(const fusion_plan *plan, const ir_scope *scope) {
    return scope == NULL ? plan->scopes.items[0] : plan->body_of[scope->loop->id];
}

const fusion_store *fusion_store_in(const fusion_store *store, const fusion_scope *scope) {
    while (store != NULL && store->scope != scope) {
        store = store->scope->store;
    }
    return store;
}

const fusion_store *fusion_first_store(const fusion_kernel *kernel) {
    return kernel->stages.items[0]->stores.items[0];
}

const fusion_scope *fusion_outer_loop(const fusion_kernel *kernel) {
    const fusion_scope *body = fusion_first_store(kernel)->body;
    return body != NULL && !body->runs_in_tiles ? body : NULL;
}

const fusion_cause *fusion_cause_of(const fusion_home *home) {
    return home->why_in_memory.reason != FUSION_NO_REASON ? &home->why_in_memory
                                                          : &home->why_stored;
}

double fusion_usual_trips(const fusion_scope *body) {
    double limit = fmax(ir_size_estimate(ir_loop_limit(body->loop)), 1);
    return body->go == NULL && limit < (double)IR_NO_LIMIT ? limit : fmin(limit, USUAL_TRIPS);
}

static bool calls_routine(const fusion_store *store) {
    return store->computes && store->value->op == IR_CALL;
}

bool fusion_is_call(const fusion_store *store) {
    return calls_routine(store) || (store->computes && store->value->op == IR_CALLBACK) ||
           (store->home != NULL && store->home->place == FUSION_BLOCK);
}

bool fusion_is_whole(const fusion_store *store) {
    if (store->body != NULL) {
        return !store->body->runs_in_tiles;
    }
    return calls_routine(store) ? !ir_routine_runs_in_tiles(store->value->routine)
                                : fusion_is_call(store);
}

bool fusion_is_sequential(const fusion_store *store) {
    return store->computes && (store->value->op == IR_SCAN || store->value->op == IR_SCATTER);
}

bool fusion_is_view(const ir_node *node) {
    return ir_ops[node->op].kind == IR_VIEW || node->op == IR_ELEMENT;
}

ir_shape fusion_view_index(const ir_node *node, const ir_shape *index) {
    return node->op == IR_ELEMENT
               ? ir_shape_replace(index, node->axis, ir_loop_iteration(node->scope->loop))
               : ir_view_index(node, index);
}

const ir_node *without_reshapes(const ir_node *node) {
    while (node->op == IR_RESHAPE) {
        node = node->operands[0];
    }
    return node;
}

const ir_size *fusion_write_position(const fusion_store *store, const ir_shape *index) {
    const ir_node *whole = store->whole;
    ir_context *context = whole->graph->context;
    return ir_size_add(ir_shape_flatten(context, &whole->shape, &store->offset),
                       ir_shape_flatten(context, &whole->shape, index));
}
