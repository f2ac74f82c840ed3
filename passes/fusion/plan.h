// Fusion's result. It only chooses placements: which nodes get a home, and which stores share a
// stage or a kernel. Every other node is computed inside the stores that use it.
#ifndef PASSES_FUSION_PLAN_H
#define PASSES_FUSION_PLAN_H

#include "ir/graph.h"
#include "passes/fusion/reasons.h"

typedef struct fusion_store fusion_store;
typedef struct fusion_stage fusion_stage;
typedef struct fusion_kernel fusion_kernel;
typedef struct fusion_scope fusion_scope;

typedef enum fusion_place {
    FUSION_INPUT,
    FUSION_CONSTANT,
    FUSION_OUTPUT,
    FUSION_MEMORY,
    FUSION_BLOCK,     // memory that the runtime sizes, and writes whole
    FUSION_SCRATCH,   // a tile at a time, for the later stages of its kernel
    FUSION_REGISTERS, // never written: only its own stage reads it
} fusion_place;

// Where a value is kept. A carried value, and any other that is updated in place, is several values
// in turn: each read sees the last write before it in the order of the stores.
typedef struct fusion_home {
    size_t id;
    const ir_node *node; // gives its dtype and shape
    fusion_place place;
    size_t port;                      // which input, output or block
    const fusion_scope *scope;        // the one that it lasts for
    fusion_cause why_stored;          // and not computed where it is used
    fusion_cause why_in_memory;       // and not in scratch, unless being stored at all says why
    const ir_node *splits;            // if it is written in these ragged rows
    struct fusion_home *next_swapped; // in a ring of those that trade places, or NULL
    IR_ARRAY(fusion_store *) writers;
    IR_ARRAY(fusion_store *) readers;
} fusion_home;

// A store's domain and the home that it accesses can both be cut into `rows` equal, contiguous
// rows, so that each row of the domain touches only the same row of the home. More rows mean closer
// locality: with 1 there is none, and with one for each element the access is pointwise.
typedef struct fusion_access {
    fusion_home *home;
    const ir_size *rows;
} fusion_access;

typedef IR_ARRAY(fusion_access) fusion_accesses;

// Computes `value` and writes it into a home, at `offset` in `whole`. A concat has a store for each
// piece, and a scatter has one for its initial values and one for its updates. A store with a
// `body` stands for a whole loop instead, and its accesses are the loop's to the homes around it.
struct fusion_store {
    size_t id; // its position in its scope
    const ir_node *value;
    const ir_node *whole;
    ir_shape offset;
    ir_shape domain; // its independent iterations: the value's shape, with 1 for a scan's or a
                     // scatter's axis, and for the rows of a routine that runs in tiles
    fusion_home *home;
    fusion_accesses writes;
    fusion_accesses reads;
    const ir_node *splits; // if its domain's first axis is these ragged rows
    fusion_scope *scope;
    fusion_scope *body;
    size_t first_block; // of a callback's outputs
    size_t epoch;       // how many of its scope's data-dependent sizes are known before it runs
    double elements;    // an estimate of the points that its innermost loop visits
    double products;    // an estimate of those that its dots add up
    int code_cost;      // of everything that is inlined into it
    bool computes;      // false if the home is not that of `value`, and so gets a copy of it
    fusion_stage *stage;
    IR_ARRAY(const ir_node *) computed; // the nodes that are inlined into it, users first
    // Why it must end before some later kernel of its scope begins, or NULL if it need not.
    const fusion_cause *barrier;
};

// Stores with one domain, in one loop nest. A call or a loop is a stage by itself.
struct fusion_stage {
    size_t position; // in its kernel
    fusion_kernel *kernel;
    IR_ARRAY(fusion_store *) stores;
};

// Stages whose accesses to each other's results all stay within one of `rows` rows.
struct fusion_kernel {
    size_t position; // in its scope
    size_t epoch;
    const ir_size *rows;
    IR_ARRAY(fusion_stage *) stages;
    // In the program. A loop around kernels has the numbers of those, up to `next_number`.
    size_t number;
    size_t next_number;
    size_t group;          // the same for kernels that were cut from one run of related stores
    fusion_cause why_ends; // unless it is the last of its scope
    bool swaps;            // it only copies homes, and these trade places instead
};

// The top level, or the body of a loop.
struct fusion_scope {
    size_t id;
    const ir_node *loop;           // NULL for the top level
    fusion_store *store;           // stands for the loop in the scope around it
    fusion_home *go;               // NULL if it is always true
    const ir_condition *condition; // one of those that it checks, or NULL if there are none
    // The body is one kernel's worth of stages, and each tile runs the whole loop for its own rows.
    // Otherwise the entry loops around the body's kernels.
    bool runs_in_tiles;
    fusion_cause why_not_in_tiles;
    IR_ARRAY(const ir_node *)
    sizes; // each ends an epoch, by defining a size or starting the updates
    IR_ARRAY(fusion_store *) stores;   // in an order in which they may run
    IR_ARRAY(fusion_kernel *) kernels; // in the order in which they run
};

typedef struct fusion_plan {
    const ir_graph *graph;
    fusion_home **home_of;  // by node id: where its users read it, or NULL if they compute it
    fusion_scope **body_of; // by the id of a loop
    IR_ARRAY(fusion_home *) homes;
    IR_ARRAY(fusion_scope *) scopes; // each before those inside it
    size_t block_count;
    size_t kernel_count;
} fusion_plan;

fusion_scope *fusion_scope_of(const fusion_plan *plan, const ir_scope *scope);

// The store of that scope which is or holds this one, or NULL.
const fusion_store *fusion_store_in(const fusion_store *store, const fusion_scope *scope);

// A guess at how often a loop's body runs.
double fusion_usual_trips(const fusion_scope *body);

void fusion_print(ir_text *text, const fusion_plan *plan);

// The store that says what kind of kernel it is, since a whole call or loop has no other.
const fusion_store *fusion_first_store(const fusion_kernel *kernel);

// The body of the loop around kernels that this one stands for, or NULL.
const fusion_scope *fusion_outer_loop(const fusion_kernel *kernel);

// The cause that decided the home's place.
const fusion_cause *fusion_cause_of(const fusion_home *home);

// "registers", "scratch" or "memory".
const char *fusion_place_name(fusion_place place);

// The name that dumps give a home, such as "output0" or "t12".
const char *fusion_home_name(const fusion_home *home);

// The loop of a reduction, a scan, a segment or a scatter, for the element at `index`.
typedef struct fusion_fold {
    const ir_size *variable;
    const ir_size *length;
    ir_shape operand_index;
} fusion_fold;

// Loops of one kind, extent and depth share a variable, which `variables` keeps, so that
// neighbouring reductions can share a loop.
fusion_fold fusion_fold_of(const ir_node *node, const ir_shape *index, int depth,
                           ir_map *variables);

// The same for the loop over one ragged row of a store's value.
fusion_fold fusion_fold_of_row(const ir_node *value, const ir_shape *index, ir_map *variables);

// A guess at the length of each of `count` segments.
const ir_size *fusion_usual_length(const ir_size *whole, const ir_size *count);

// Whether the epoch is the one in which a graph's updates happen, and nothing may fail.
bool fusion_is_commit(const fusion_scope *scope, size_t epoch);

// The home that the store copies, element for element, into all of its own. NULL if it does more.
fusion_home *fusion_copied_home(const fusion_plan *plan, const fusion_store *store);

// Whether the store runs row by row through its ragged value.
bool fusion_is_ragged(const fusion_store *store);

// Whether the store is left to the runtime, and so is a stage by itself.
bool fusion_is_call(const fusion_store *store);

// Whether it works on whole arrays, and so is a kernel by itself: most calls, and a loop of the
// entry.
bool fusion_is_whole(const fusion_store *store);

// Whether it goes along an axis in order, as a scan or a scatter does.
bool fusion_is_sequential(const fusion_store *store);

// Whether the node only changes the index, as a view or a loop's element does, and what to.
bool fusion_is_view(const ir_node *node);
ir_shape fusion_view_index(const ir_node *node, const ir_shape *index);

// The node whose elements lie in memory as this one's do.
const ir_node *without_reshapes(const ir_node *node);

// The position in its home that a store writes for the element at `index` of its value.
const ir_size *fusion_write_position(const fusion_store *store, const ir_shape *index);

#endif
