// If and Case: a choice of one among several bodies, as a chain of conds.
#include <string.h>

#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/build.h"
#include "frontend/graphdef/control_ops.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/control.h"
#include "ir/build.h"

typedef struct branch {
    struct choice *choice;
    graphdef_plan *body;
    wf_tensor *is_taken;
    wf_tensor *is_skipped;
} branch;

typedef struct choice {
    graphdef_node *node;
    size_t branch_count;
    branch *branches;
    graphdef_values arguments;
    size_t result_count;
    const wf_shape **shapes;
    bool has_assertions;
    graphdef_value *forms;   // that every branch gives its results. NULL before the first.
    graphdef_value *refined; // if any is better, the choice is built again
} choice;

static graphdef_trace trace_branch(const branch *way) {
    const choice *state = way->choice;
    graphdef_trace trace =
        graphdef_trace_body(state->node, way->body, state->arguments, way->is_skipped);
    for (size_t i = 0; i < state->result_count; i++) {
        trace.results.items[i] = control_ensure_shape(trace.results.items[i], state->shapes[i]);
    }
    return trace;
}

// Without a cond ----------------------------------------------------------------------------------

static void adopt_assertions(const graphdef_node *node, graphdef_assertions assertions) {
    for (size_t i = 0; i < assertions.count; i++) {
        IR_PUSH(node->context, &node->entry->assertions, assertions.items[i]);
    }
}

static bool is_same_tensor(graphdef_value a, graphdef_value b) {
    return a.kind == GRAPHDEF_TENSOR && b.kind == GRAPHDEF_TENSOR &&
           a.tensor->node == b.tensor->node;
}

static bool computes_nothing(const graphdef_plan *body) {
    for (size_t i = 0; i < body->order.count; i++) {
        const graphdef_entry *entry = body->order.items[i];
        if (!graphdef_forwards(entry) && !graphdef_is_assertion(entry) &&
            strcmp(entry->proto->op, "NoOp") != 0 && strcmp(entry->proto->op, "Const") != 0) {
            return false;
        }
    }
    return true;
}

// Branches that differ only in their Asserts, as those of tf.debugging do, are just these Asserts.
static bool build_as_assertions(const choice *state, graphdef_values *results) {
    for (size_t i = 0; i < state->branch_count; i++) {
        if (!computes_nothing(state->branches[i].body)) {
            return false;
        }
    }
    for (size_t i = 0; i < state->branch_count; i++) {
        graphdef_trace trace = trace_branch(&state->branches[i]);
        for (size_t j = 0; i > 0 && j < state->result_count; j++) {
            if (!is_same_tensor(results->items[j], trace.results.items[j])) {
                state->node->entry->assertions.count = 0;
                return false;
            }
        }
        *results = trace.results;
        adopt_assertions(state->node, trace.assertions);
    }
    return true;
}

// With conds --------------------------------------------------------------------------------------

static wf_list trace_results(wf_list arguments, void *context) {
    (void)arguments;
    choice *state = ((const branch *)context)->choice;
    const graphdef_node *node = state->node;
    size_t count = state->result_count;
    graphdef_trace trace = trace_branch(context);
    if (state->forms == NULL) {
        state->forms = trace.results.items;
        state->refined = ir_copy(node->context, state->forms, count * sizeof(*state->forms));
    }
    wf_tensor **carriers = IR_NEW_ARRAY(node->context, wf_tensor *, count + 1);
    for (size_t i = 0; i < count; i++) {
        graphdef_value result = trace.results.items[i];
        if (graphdef_refines(result, state->refined[i])) {
            state->refined[i] = result;
        }
        carriers[i] = graphdef_in_form(node->context, result, state->forms[i]).tensor;
    }
    carriers[count] = graphdef_guard(trace.assertions, graphdef_true(node->graph));
    return (wf_list){count + state->has_assertions, carriers};
}

// Chooses among this branch and the later ones.
static wf_list trace_from(wf_list arguments, void *context) {
    branch *way = context;
    if (way == &way->choice->branches[way->choice->branch_count - 1]) {
        return trace_results(arguments, way);
    }
    return build_cond(way->is_taken, (traced_body){trace_results, way},
                      (traced_body){trace_from, way + 1});
}

static bool refine_forms(choice *state) {
    bool has_changed = false;
    for (size_t i = 0; i < state->result_count; i++) {
        has_changed |= graphdef_refines(state->refined[i], state->forms[i]);
        state->forms[i] = state->refined[i];
    }
    return has_changed;
}

static graphdef_values build_conds(choice *state) {
    const graphdef_node *node = state->node;
    graph_seeds seeds = node->graph->seeds;
    wf_list carriers;
    do {
        node->graph->seeds = seeds;
        carriers = trace_from(NO_OPERANDS, state->branches);
    } while (refine_forms(state));
    graphdef_values results = graphdef_new_values(node->context, state->result_count);
    for (size_t i = 0; i < results.count; i++) {
        results.items[i] = graphdef_carried_by(state->forms[i], carriers.items[i]);
    }
    if (state->has_assertions) {
        graphdef_assert(node, carriers.items[results.count], "");
    }
    return results;
}

// The ops -----------------------------------------------------------------------------------------

static choice *begin_choice(graphdef_node *node) {
    if (node->values.count == 0) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has no input to choose a branch by");
    }
    choice *state = IR_NEW(node->context, choice);
    *state = (choice){.node = node,
                      .branch_count = node->entry->bodies.count,
                      .branches = IR_NEW_ARRAY(node->context, branch, node->entry->bodies.count),
                      .arguments = {node->values.count - 1, node->values.items + 1},
                      .result_count = node->entry->bodies.items[0]->signature->n_output};
    graphdef_check_dtypes(node, "Tin", state->arguments);
    state->shapes = control_stated_shapes(node, state->result_count);
    for (size_t i = 0; i < state->branch_count; i++) {
        graphdef_plan *body = node->entry->bodies.items[i];
        control_expect_signature(node, body, state->arguments.count, state->result_count);
        state->branches[i] = (branch){state, body};
        state->has_assertions |= body->result->is_guarded;
    }
    return state;
}

static graphdef_values build_choice(choice *state) {
    for (size_t i = 0; i < state->branch_count; i++) {
        if (ir_is_splat_of(state->branches[i].is_taken->node, true)) {
            graphdef_trace trace = trace_branch(&state->branches[i]);
            adopt_assertions(state->node, trace.assertions);
            return trace.results;
        }
    }
    graphdef_values results = {0};
    return build_as_assertions(state, &results) ? results : build_conds(state);
}

graphdef_values import_if(graphdef_node *node) {
    choice *state = begin_choice(node);
    graphdef_check_dtypes(node, "Tcond", (graphdef_values){1, node->values.items});
    branch *yes = &state->branches[0];
    branch *no = &state->branches[1];
    yes->is_taken = no->is_skipped = control_truth(node, node->values.items[0]);
    no->is_taken = yes->is_skipped = wf_logical_not(yes->is_taken);
    return build_choice(state);
}

// An index that is out of range takes the last branch.
graphdef_values import_case(graphdef_node *node) {
    choice *state = begin_choice(node);
    expect_dtype(operand_tensor(node, 0), IR_SIGNED);
    wf_tensor *index = operand_of_rank(node, 0, 0, "the branch index");
    wf_tensor *last = number(index, (double)(state->branch_count - 1));
    index = wf_where(wf_less(index, number(index, 0)), last, wf_minimum(index, last));
    for (size_t i = 0; i < state->branch_count; i++) {
        state->branches[i].is_taken = wf_equal(index, number(index, (double)i));
        state->branches[i].is_skipped = wf_logical_not(state->branches[i].is_taken);
    }
    return build_choice(state);
}
