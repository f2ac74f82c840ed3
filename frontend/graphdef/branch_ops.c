// If and Case: a choice of one among several bodies, as a balanced tree of conds.
#include <string.h>

#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/build.h"
#include "frontend/graphdef/control_ops.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/bodies.h"
#include "frontend/ops/control.h"
#include "frontend/ops/indices.h"
#include "ir/build.h"

typedef struct branch {
    struct choice *choice;
    graphdef_plan *body;
    wf_tensor *is_taken;
    wf_tensor *is_skipped;
    wf_tensor *takes_earlier; // whether the branch that is taken comes before this one
} branch;

// A cond copies its results. So if each branch gives one argument with at most a row replaced, as
// in `if p: list[i] = x`, they give only the row and its index, and the scatter follows the cond.
typedef struct patched_result {
    const ir_node *base; // that argument, or NULL
    bool is_used;        // whether the conds are being built in this way
} patched_result;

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
    patched_result *patches;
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

// The index of the one row that a scatter replaces, or NULL for any other node.
static const ir_node *replaced_index(const ir_node *node) {
    if (node->op != IR_SCATTER || node->combiner != IR_COMBINE_LAST || node->axis != 0 ||
        node->condition_count > 0 || !ir_size_is(node->operands[2]->shape.sizes[0], 1)) {
        return NULL;
    }
    const ir_node *index = node->operands[1];
    index = index->op == IR_BROADCAST && index->condition_count == 0 ? index->operands[0] : index;
    return ir_fixed_count(index) == 1 ? merge_axes(index, 0, index->shape.rank) : NULL;
}

static const ir_node *find_base(const choice *state, graphdef_value result) {
    if (result.kind != GRAPHDEF_LIST) {
        return NULL;
    }
    const ir_node *base = result.tensor->node;
    base = replaced_index(base) != NULL ? base->operands[0] : base;
    for (size_t i = 0; i < state->arguments.count; i++) {
        const wf_tensor *argument = state->arguments.items[i].tensor;
        if (argument != NULL && argument->node == base) {
            return base;
        }
    }
    return NULL;
}

// A branch that replaces no row gives an index that the scatter drops.
static void push_patch(tensor_array *carriers, wf_tensor *result, const ir_node *base) {
    ir_graph *graph = base->graph;
    const ir_size *one = ir_size_constant(graph->context, 1);
    ir_shape shape = ir_shape_replace(&base->shape, 0, one);
    const ir_node *index = ir_splat(graph, WF_INT64, &(ir_shape){1, {one}}, UINT64_MAX);
    const ir_node *row = ir_splat(graph, base->dtype, &shape, 0);
    if (result->node != base) {
        index = ir_cast(replaced_index(result->node), WF_INT64);
        row = result->node->operands[2];
    }
    IR_PUSH(graph->context, carriers, tensor_new(result->graph, index));
    IR_PUSH(graph->context, carriers, tensor_new(result->graph, row));
}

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
    // Two for each result at most, and one that the Asserts guard.
    size_t most = (2 * count) + 1;
    tensor_array carriers = {IR_NEW_ARRAY(node->context, wf_tensor *, most), 0, most};
    for (size_t i = 0; i < count; i++) {
        graphdef_value result = trace.results.items[i];
        patched_result *patch = &state->patches[i];
        if (graphdef_refines(result, state->refined[i])) {
            state->refined[i] = result;
        }
        result = graphdef_in_form(node->context, result, state->forms[i]);
        const ir_node *base = find_base(state, result);
        if (patch->is_used) {
            IR_ASSERT(node->context, base == patch->base);
            push_patch(&carriers, result.tensor, base);
        } else {
            patch->base = context == state->branches || base == patch->base ? base : NULL;
            IR_PUSH(node->context, &carriers, result.tensor);
        }
    }
    if (state->has_assertions) {
        IR_PUSH(node->context, &carriers,
                graphdef_guard(trace.assertions, graphdef_true(node->graph)));
    }
    return LIST_OF(carriers);
}

typedef struct branch_range {
    branch *first;
    size_t count;
} branch_range;

static wf_list trace_among(wf_list arguments, void *context) {
    const branch_range *ways = context;
    if (ways->count == 1) {
        return trace_results(arguments, ways->first);
    }
    branch_range earlier = {ways->first, ways->count / 2};
    branch_range later = {ways->first + earlier.count, ways->count - earlier.count};
    return build_cond(later.first->takes_earlier, (traced_body){trace_among, &earlier},
                      (traced_body){trace_among, &later});
}

static bool refine_forms(choice *state) {
    bool has_changed = false;
    for (size_t i = 0; i < state->result_count; i++) {
        has_changed |= graphdef_refines(state->refined[i], state->forms[i]);
        state->forms[i] = state->refined[i];
    }
    return has_changed;
}

// Only once the forms are settled, since a better one may have another base.
static bool start_patching(choice *state) {
    bool has_changed = false;
    for (size_t i = 0; i < state->result_count; i++) {
        has_changed |= state->patches[i].base != NULL && !state->patches[i].is_used;
        state->patches[i].is_used = state->patches[i].base != NULL;
    }
    return has_changed;
}

static graphdef_values build_conds(choice *state) {
    const graphdef_node *node = state->node;
    graph_seeds seeds = node->graph->seeds;
    state->patches = IR_NEW_ARRAY(node->context, patched_result, state->result_count);
    wf_tensor *const *rest = NULL;
    do {
        node->graph->seeds = seeds;
        rest =
            trace_among(NO_OPERANDS, &(branch_range){state->branches, state->branch_count}).items;
    } while (refine_forms(state) || start_patching(state));
    graphdef_values results = graphdef_new_values(node->context, state->result_count);
    for (size_t i = 0; i < results.count; i++) {
        wf_tensor *carrier = *rest++;
        const ir_node *base = state->patches[i].base;
        if (base != NULL) {
            const ir_node *row = (*rest++)->node;
            carrier =
                tensor_new(node->graph, scatter_rows(base, carrier->node, row, IR_COMBINE_LAST));
        }
        results.items[i] = graphdef_carried_by(state->forms[i], carrier);
    }
    if (state->has_assertions) {
        graphdef_assert(node, *rest, "");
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
    yes->is_taken = no->is_skipped = no->takes_earlier = control_truth(node, node->values.items[0]);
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
        state->branches[i].takes_earlier = wf_less(index, number(index, (double)i));
        state->branches[i].is_skipped = wf_logical_not(state->branches[i].is_taken);
    }
    return build_choice(state);
}
