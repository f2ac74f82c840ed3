// What the parts of group_stores() share.
#ifndef PASSES_FUSION_GROUPER_H
#define PASSES_FUSION_GROUPER_H

#include "passes/fusion/fusion.h"

typedef struct member {
    fusion_store *store;
    size_t level;
    size_t group; // a store id; the least in the group, once groups are final
} member;

// A level, and the nearest of the boundaries that it counts.
typedef struct store_level {
    size_t height;
    const fusion_cause *barrier;
} store_level;

// What the stores of one scope do with a home.
typedef struct home_facts {
    const fusion_scope *scope;
    IR_ARRAY(const fusion_store *) writers;
    const ir_size *write_rows;
    double write_elements;
    double write_products;
    const fusion_store *busiest_writer; // in products
    bool has_whole_writer;
    bool has_sequential_writer;
    store_level level;         // the least that its readers allow an earlier writer
    const member *next_writer; // the one of the highest level, among those after the store at hand
    const fusion_store *last_user;
    const fusion_stage *last_written_in;
    const fusion_stage *last_read_in;
    const ir_size *read_rows; // in that stage's kernel
} home_facts;

struct grouper {
    ir_context *context;
    bool fuses;
    home_facts *homes;
    fusion_scope *scope;
    member *members; // by store id
};

home_facts *facts_of(const grouper *state, const fusion_home *home);

bool keeps_threads_busy(const ir_size *rows, double elements, double products);

// `passed` is the size of the largest value that fusing would keep out of memory.
bool fits_the_cache(const ir_size *rows, double products, double passed);

// Axes of size 1 make no difference.
bool have_same_domain(const fusion_store *a, const fusion_store *b);

// Puts the members in order, and makes the scope's kernels and stages from them.
void cut_into_kernels(grouper *state);

#endif
