// Fusion's result. It only chooses placements: which nodes get a home, and which stores share a
// stage or a kernel. Every other node is computed inside the stores that use it.
#ifndef PASSES_FUSION_PLAN_H
#define PASSES_FUSION_PLAN_H

#include "ir/graph.h"

typedef struct fusion_store fusion_store;
typedef struct fusion_stage fusion_stage;
typedef struct fusion_kernel fusion_kernel;

typedef enum fusion_place {
    FUSION_INPUT,
    FUSION_CONSTANT,
    FUSION_OUTPUT,
    FUSION_MEMORY,
    FUSION_SCRATCH,   // a tile at a time, for the later stages of its kernel
    FUSION_REGISTERS, // never written: only its own stage reads it
} fusion_place;

// Where a value is kept.
typedef struct fusion_home {
    size_t id;
    const ir_node *node; // gives its dtype and shape
    fusion_place place;
    size_t port;        // which input or output
    const char *reason; // why it is not computed where it is used, or not kept closer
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

// Computes `value` and writes it into a home, at `offset`. A concat has a store for each piece, and
// a scatter has one for its initial values and one for its updates.
struct fusion_store {
    size_t id;
    const ir_node *value;
    ir_shape offset;
    ir_shape domain; // its independent iterations: the value's shape, with 1 for a scan's or a
                     // scatter's axis, and for the rows of a routine that runs in tiles
    fusion_access write;
    IR_ARRAY(fusion_access) reads;
    size_t epoch;    // how many data-dependent sizes are known before it runs
    double elements; // an estimate of the points that its innermost loop visits
    double products; // an estimate of those that its dots add up
    int code_cost;   // of everything that is inlined into it
    bool computes;   // false if the home is not that of `value`, and so gets a copy of it
    fusion_stage *stage;
};

// Stores with one domain, in one loop nest.
struct fusion_stage {
    size_t position; // in its kernel
    fusion_kernel *kernel;
    IR_ARRAY(fusion_store *) stores;
};

// Stages whose accesses to each other's results all stay within one of `rows` rows.
struct fusion_kernel {
    size_t id;
    size_t epoch;
    const ir_size *rows;
    IR_ARRAY(fusion_stage *) stages;
};

typedef struct fusion_plan {
    const ir_graph *graph;
    fusion_home **home_of; // by node id: where its users read it, or NULL if they compute it
    IR_ARRAY(fusion_home *) homes;
    IR_ARRAY(fusion_home *) sizes;     // the value of each define_size, in order
    IR_ARRAY(fusion_store *) stores;   // each after those that write what it reads
    IR_ARRAY(fusion_kernel *) kernels; // in the order in which they run
} fusion_plan;

void fusion_print(ir_text *text, const fusion_plan *plan);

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

// A guess at the length of a segment node's segments.
const ir_size *fusion_usual_length(const ir_node *segment);

// Whether the store calls a routine, and so is a stage by itself.
bool fusion_is_call(const fusion_store *store);

// Whether it calls one that takes whole arrays, and so is a kernel by itself.
bool fusion_is_whole_call(const fusion_store *store);

// The node whose elements lie in memory as this one's do.
const ir_node *without_reshapes(const ir_node *node);

// The position in its home that a store writes for the element at `index` of its value.
const ir_size *fusion_write_position(const fusion_store *store, const ir_shape *index);

#endif
