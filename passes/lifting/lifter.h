// What the parts of lift_maps share.
//
// An element is idle where it has left a loop, or doesn't take a branch. It computes on with
// whatever values it has, but must not fail, call a callback or keep a loop going. A loop's body
// only runs if some element is active in it, so whatever doesn't vary needs no mask there.
#ifndef PASSES_LIFTING_LIFTER_H
#define PASSES_LIFTING_LIFTER_H

#include "ir/rewrite.h"
#include "passes/lifting/plan.h"

// A new node that holds an old one's value for each element of some maps.
typedef struct batch {
    const ir_node *node;
    map_set maps; // those of its leading axes, outermost first
} batch;

// Which elements are active in an old scope.
typedef struct activity {
    map_set maps;         // the lifted maps that it lies in
    map_set may_be_empty; // those of them for which the new scope runs even if their length is 0
    batch mask;           // a bool for each element. Its node is NULL if none is idle.
} activity;

typedef struct lifted_node {
    map_set maps;
    // The old carried value that this one equals in idle elements, or NULL.
    const ir_node *unchanged;
    const activity *body;          // of a loop
    const ir_node *const *outputs; // of a callback that was put in loops
} lifted_node;

typedef struct lifter {
    const loop_plan *plans;
    lifted_node *nodes; // by old id
    ir_rewriter *rewriter;
} lifter;

// batches.c. Each `scope` is an old one, inside all the maps in question. -------------------------

batch batch_of(const lifter *state, const ir_node *old);

// The maps of all the operands.
map_set maps_of_operands(const lifter *state, const ir_node *old);

// The shape after an axis for each of the maps.
ir_shape batched_shape(const ir_shape *shape, const ir_scope *scope, map_set maps);

// x, with an axis of size 1 for each of the maps that it lacks.
const ir_node *with_unit_axes(batch x, const ir_scope *scope, map_set maps);

// x, repeated along each of the maps that it lacks.
const ir_node *aligned(batch x, const ir_scope *scope, map_set maps);

// masks.c -----------------------------------------------------------------------------------------

const activity *activity_in(const lifter *state, const ir_scope *scope);

// The conjunction of two masks, of which either may be absent.
batch both_masks(batch a, batch b, const ir_scope *scope);

// A mask for work that is done once for each element of `maps`, or none if it is always needed.
// `maps` must include those of the scope's mask, or be empty in a loop that stays.
batch mask_for(const lifter *state, const ir_scope *scope, map_set maps);

// `active` where the mask holds, and otherwise `idle`.
batch select_by_mask(batch mask, batch active, batch idle, const ir_scope *scope);

// What each old node becomes ----------------------------------------------------------------------

batch lift_operation(lifter *state, const ir_node *old);
batch lift_dot(const lifter *state, const ir_node *old);
batch lift_loop_node(lifter *state, const ir_node *old);
batch lift_callback(lifter *state, const ir_node *old);
batch lift_returned(const lifter *state, const ir_node *old);

#endif
