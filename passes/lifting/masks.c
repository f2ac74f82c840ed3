// Says which elements are active.
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/lifting/lifter.h"

const activity *activity_in(const lifter *state, const ir_scope *scope) {
    static const activity outside_maps;
    return scope == NULL ? &outside_maps : state->nodes[scope->loop->id].body;
}

batch both_masks(batch a, batch b, const ir_scope *scope) {
    if (a.node == NULL || b.node == NULL) {
        return a.node == NULL ? b : a;
    }
    map_set maps = a.maps | b.maps;
    const ir_node *first = aligned(a, scope, maps);
    return (batch){ir_binary(IR_AND, first, aligned(b, scope, maps)), maps};
}

// Whether each of the maps has an element, or no mask if that is proved.
static batch have_elements(const lifter *state, const ir_scope *scope, map_set maps) {
    const ir_size *have = ir_size_constant(state->rewriter->context, 1);
    for (; scope != NULL; scope = scope->outer) {
        if ((maps & map_at(scope)) != 0) {
            have = ir_size_minimum(have, ir_loop_limit(scope->loop));
        }
    }
    if (ir_size_is(have, 1)) {
        return (batch){0};
    }
    const ir_size *zero = ir_size_constant(have->context, 0);
    return (batch){ir_size_scalar(state->rewriter->graph, WF_BOOL, ir_size_less(zero, have))};
}

batch mask_for(const lifter *state, const ir_scope *scope, map_set maps) {
    const activity *active = activity_in(state, scope);
    bool is_shared = (active->mask.maps & ~maps) != 0;
    return both_masks(is_shared ? (batch){0} : active->mask,
                      have_elements(state, scope, active->may_be_empty & ~maps), scope);
}

batch select_by_mask(batch mask, batch active, batch idle, const ir_scope *scope) {
    if (idle.node->op == IR_UNSET || idle.node == active.node) {
        return active;
    }
    map_set maps = mask.maps | active.maps | idle.maps;
    const ir_node *yes = aligned(active, scope, maps);
    const ir_node *no = aligned(idle, scope, maps);
    bool is_negated = mask.node->op == IR_NOT;
    mask.node = is_negated ? mask.node->operands[0] : mask.node;
    const ir_node *condition = with_unit_axes(mask, scope, maps);
    while (condition->shape.rank < yes->shape.rank) {
        condition = ir_insert_axis(condition, condition->shape.rank);
    }
    condition = ir_broadcast(condition, &yes->shape);
    return (batch){is_negated ? ir_select(condition, no, yes) : ir_select(condition, yes, no),
                   maps};
}
