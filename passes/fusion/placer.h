// What the parts of place_nodes() share.
#ifndef PASSES_FUSION_PLACER_H
#define PASSES_FUSION_PLACER_H

#include "passes/fusion/fusion.h"
#include "passes/fusion/ragged_rows.h"

enum {
    // Costs are in the units of loop_ops. About three additions are cheaper to repeat than to store
    // and load again.
    CHEAP_COST = 6,
    // Each use of an inlined node is a copy of its code.
    MAX_USES = 16,
};

typedef struct enclosing_loop {
    const ir_size *variable;
    double trips; // an estimate of the mean, which for segments may be less than 1
    const struct enclosing_loop *outer;
} enclosing_loop;

// A store needs a node at an index, inside these loops.
typedef struct use {
    fusion_store *store;
    ir_shape index;
    const enclosing_loop *loops;
    int fold_depth;
    int inline_depth;
    ragged_row row;
    bool feeds_a_dot; // in whose innermost loop no work is cheap
} use;

typedef struct node_facts {
    IR_ARRAY(use) uses;
    size_t epoch;
    size_t outer_epoch;  // that of the scope around its own
    fusion_cause demand; // if a user needs it stored
    bool is_placed;
    fusion_accesses outputs; // of a callback
    size_t first_block;      // of those
    int cost;
    int tree_cost; // with the operands that could be repeated along with it
} node_facts;

typedef struct placer {
    fusion_plan *plan;
    const pass_options *options;
    ir_context *context;
    ir_context *scratch; // for what the plan doesn't keep
    node_facts *facts;
    const size_t *user_counts;
    const ir_node **splits;           // by node id: see splits_needed_by()
    IR_ARRAY(ir_shape) store_indices; // by store id, until the stores are put in order
    ir_map fold_variables;
    int costs[IR_OP_COUNT][WF_STRING + 1];
} placer;

bool is_empty(const ir_node *node);

double estimate_extent(const ir_size *size);
double estimate_count(const ir_node *node);

ir_shape zero_index(placer *state, int rank);

// Why the node is stored whatever its users are, if it is.
fusion_reason reason_of_its_own(const ir_node *node);

// Makes the scopes, and fills in each live node's epoch and costs.
void gather_facts(placer *state, const bool *live);

void add_use(placer *state, const ir_node *node, const use *added);

// The same for the runtime, which reads all of a node from its home.
void add_whole_use(placer *state, const ir_node *node, use user);
const enclosing_loop *enter_loop(placer *state, const enclosing_loop *outer,
                                 const ir_size *variable);

// Moves a use into a loop over one of `count` segments of an axis, whose bounds are loaded.
void enter_segment(placer *state, use *inner, int axis, const ir_size *whole, const ir_size *count,
                   ragged_row row);

// Hands a use of the node on to its operands.
void inline_node(placer *state, const ir_node *node, use outer);

bool index_uses(const ir_shape *index, const ir_size *variable);

// How many times a use computes its node.
double evaluations(const use *user);

// Whether some loop around the use could come to the same element more than once.
bool may_repeat(const use *user);

// Records that a use loads from a home.
void add_read(placer *state, fusion_home *home, const use *reader);

fusion_home *add_home(placer *state, const ir_node *node, fusion_place place, fusion_reason reason);

// Makes the stores that fill a home, and their uses.
void add_writers(placer *state, fusion_home *home);

// Where a store stands among the others.
typedef struct store_position {
    fusion_scope *scope;
    size_t epoch;
} store_position;

store_position position_of(const placer *state, const ir_node *node);

// A store that so far accesses nothing. It runs before those that were added earlier.
fusion_store *new_store(placer *state, store_position at, const ir_node *value);

// Makes the store that writes a value into a home, if it takes one. A NULL offset is 0.
void add_store(placer *state, store_position at, fusion_home *home, const ir_node *value,
               const ir_shape *offset);

// Decides where a node lives, once all its uses are known, and hands those on.
void place_node(placer *state, const ir_node *node);

// Adds the stores of the graph's updates, in an epoch of their own, to run after all others.
void place_updates(placer *state);

// Does that for a node that shapes a loop, or that a callback returns, apart from the reading of
// its home. Returns false for any other.
bool place_loop_node(placer *state, const ir_node *node);

#endif
