// What shape inference learns about the bodies of loops as it copies them: which never run, which
// must fail if they do, and so which scope checks each condition. Scopes are the old graph's.
#ifndef PASSES_INFER_BODIES_H
#define PASSES_INFER_BODIES_H

#include "ir/rewrite.h"

typedef IR_ARRAY(ir_condition) condition_list;

typedef struct body_facts {
    const ir_scope *copy; // NULL if the loop was not copied
    // Whether its conditions count as those of the scope around it, where that can see their sizes.
    bool shares_conditions;
    bool has_failed;
} body_facts;

typedef struct body_table {
    body_facts *bodies; // by the old id of a loop
    condition_list failures;
    const uint64_t *needed_for; // from find_element_work(), or NULL
} body_table;

// Copies a loop from its draft, or returns NULL if its body would never run.
const ir_node *copy_loop(body_table *table, const ir_rewriter *rewriter, const ir_node *old,
                         const ir_node *draft);

// Whether the rest of the scope is left out, because it is dead or has failed.
bool is_left_out(const body_table *table, const ir_scope *scope);

// The result of an old sink whose loop does not run. `shape` is that of a stack.
const ir_node *result_of_no_iterations(const ir_rewriter *rewriter, const ir_node *sink,
                                       const ir_shape *shape);

// The body that takes the blame for a broken rule in this scope, or NULL if every run would fail.
const ir_scope *body_to_blame(const body_table *table, const ir_scope *scope);

// Takes the context's last failure, and makes it that of any run that enters the body.
void fail_if_run(body_table *table, ir_context *context, const ir_scope *body);

// For each node, by id, a bit for the depth of each loop without whose elements it does nothing.
const uint64_t *find_element_work(const ir_graph *graph);

// A condition of the old node, which also holds if a map that it will leave has no elements, where
// the node is then safe without it.
ir_condition unless_map_is_empty(const body_table *table, const ir_graph *graph, const ir_node *old,
                                 ir_condition condition);

// Makes these and the failures the new graph's conditions, each in the outermost scope that it
// counts for, and none twice on the way in to any body. The first of each keeps its message.
void place_conditions(const body_table *table, ir_graph *graph, const condition_list *conditions);

#endif
