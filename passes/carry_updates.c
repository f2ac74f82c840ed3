// The second branch of a cond runs only if the first did not, so either one finds the table as it
// was in its carried value, and reads it from there.
#include "passes/carry_updates.h"

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/rewrite.h"
#include "passes/simplify_loops.h"

// Bounds the recursion. A longer chain of views reads the table itself, which costs a copy.
enum {
    MAX_VIEWS = 8
};

typedef IR_ARRAY(const ir_node *) node_list;

typedef struct carrier {
    const ir_node **tables; // by the old id of a carried value: what it holds when its branch runs
    node_list *carried;     // by the old id of a loop: those that have a table
    ir_map holders;         // from an old scope and a table to the new carried value
} carrier;

// Finding the tables ------------------------------------------------------------------------------

// The value that the node is an update of, or NULL.
static const ir_node *updated_by(const carrier *state, const ir_node *node) {
    if (node->op == IR_RESULT && node->operands[1]->op == IR_NEXT) {
        const ir_node *carried = node->operands[1]->operands[0];
        const ir_node *table = state->tables[carried->id];
        return table != NULL ? table : carried->operands[0];
    }
    return node->op == IR_RESHAPE || node->op == IR_SCATTER ? node->operands[0] : NULL;
}

// What the carried value's branch passes on or updates, if that may be changed in place and exists
// before the loop `first`. Otherwise NULL.
static const ir_node *find_table(const carrier *state, const ir_node *carried,
                                 const ir_node *first) {
    const ir_node *next = ir_next_of(carried);
    const ir_node *node = next == NULL ? NULL : next->operands[1];
    while (node != NULL && (node->scope == carried->scope || node->op == IR_RESHAPE)) {
        node = updated_by(state, node);
    }
    if (node == NULL || node->id > first->id) {
        return NULL;
    }
    ir_context *context = node->graph->context;
    bool is_stored = node->op == IR_CARRIED || node->op == IR_RESULT || node->op == IR_SCATTER;
    bool fits = ir_shape_count(context, &node->shape) == ir_shape_count(context, &carried->shape);
    return is_stored && fits ? node : NULL;
}

static bool is_carried_by_a_branch(const ir_node *node) {
    return node->op == IR_CARRIED && !ir_changes_length(node) &&
           ir_loop_is_branch(node->scope->loop) && node->scope->loop->shape.rank == 0;
}

static bool negates(const ir_node *a, const ir_node *b) {
    return a->op == IR_NOT && a->operands[0] == b;
}

// If the node is carried by a cond's second branch, its counterpart in the first. Otherwise NULL.
static const ir_node *counterpart_of(const ir_node *second) {
    const ir_node *result = is_carried_by_a_branch(second) ? second->operands[0] : NULL;
    if (result == NULL || result->op != IR_RESULT || result->operands[1]->op != IR_NEXT ||
        result->id > second->scope->loop->id) {
        return NULL;
    }
    const ir_node *first = result->operands[1]->operands[0];
    if (!is_carried_by_a_branch(first) || first->operands[0]->op != IR_UNSET) {
        return NULL;
    }
    const ir_node *yes = first->scope->loop->operands[0];
    const ir_node *no = second->scope->loop->operands[0];
    return negates(no, yes) || negates(yes, no) ? first : NULL;
}

static void set_table(carrier *state, const ir_node *carried, const ir_node *table) {
    state->tables[carried->id] = table;
    IR_PUSH(carried->graph->context, &state->carried[carried->scope->loop->id], carried);
}

// At the `next` of the second branch, the conds inside both have their tables.
static bool choose_table(carrier *state, const ir_node *next) {
    const ir_node *second = next->operands[0];
    const ir_node *first = counterpart_of(second);
    if (first == NULL || state->tables[first->id] != NULL) {
        return false;
    }
    const ir_node *table = find_table(state, first, first->scope->loop);
    table = table != NULL ? table : find_table(state, second, first->scope->loop);
    if (table == NULL || !ir_scope_is_within(first->scope, table->scope)) {
        return false;
    }
    set_table(state, first, table);
    set_table(state, second, table);
    return true;
}

// Rewriting ---------------------------------------------------------------------------------------

// What stands for an operand in an old scope.
static const ir_node *seen_from(ir_rewriter *rewriter, const ir_scope *scope, const ir_node *old,
                                int views) {
    const carrier *state = rewriter->state;
    for (const ir_scope *around = scope; around != old->scope; around = around->outer) {
        const void *key[] = {around, old};
        const ir_node *holder = ir_map_get(&state->holders, (const void *)key, sizeof(key));
        if (holder != NULL) {
            return ir_reshape(holder, &old->shape);
        }
    }
    if (ir_ops[old->op].kind != IR_VIEW || old->scope == scope || views == MAX_VIEWS) {
        return ir_rewritten(rewriter, old);
    }
    const ir_node *viewed = seen_from(rewriter, scope, old->operands[0], views + 1);
    if (viewed == ir_rewritten(rewriter, old->operands[0])) {
        return ir_rewritten(rewriter, old);
    }
    ir_node draft = *old;
    draft.operands = &viewed;
    return ir_add_node(rewriter->graph, &draft);
}

static const ir_node *copy_node(ir_rewriter *rewriter, const ir_node *old) {
    ir_graph *graph = rewriter->graph;
    ir_scope *inner = graph->scope;
    bool reads_outside = old->op == IR_LOOP || old->op == IR_CARRIED || old->op == IR_ELEMENT;
    const ir_scope *scope = reads_outside ? old->scope->outer : old->scope;
    const ir_node **operands = IR_NEW_ARRAY(rewriter->context, const ir_node *, old->operand_count);
    graph->scope = ir_rewritten_scope(rewriter, scope);
    for (size_t i = 0; i < old->operand_count; i++) {
        operands[i] = seen_from(rewriter, scope, old->operands[i], 0);
    }
    graph->scope = inner;
    ir_node draft = *old;
    draft.operands = operands;
    return ir_add_node(graph, &draft);
}

// The carried values that hold tables come first, for the whole body to read.
static const ir_node *begin_loop(ir_rewriter *rewriter, const ir_node *old) {
    carrier *state = rewriter->state;
    const ir_node *loop = copy_node(rewriter, old);
    for (size_t i = 0; i < state->carried[old->id].count; i++) {
        const ir_node *carried = state->carried[old->id].items[i];
        const ir_node *table = state->tables[carried->id];
        const ir_node *initial =
            carried->operands[0]->op == IR_UNSET ? table : carried->operands[0];
        rewriter->graph->scope = loop->scope->outer;
        initial = ir_reshape(seen_from(rewriter, old->scope->outer, initial, 0), &carried->shape);
        rewriter->graph->scope = loop->scope;
        ir_node draft = *carried;
        draft.operands = &initial;
        const ir_node *holder = ir_add_node(rewriter->graph, &draft);
        rewriter->results[carried->id] = holder;
        const void *key[] = {old->scope, table};
        ir_map_put(rewriter->context, &state->holders, (const void *)key, sizeof(key), holder);
    }
    return loop;
}

static const ir_node *carry_node(ir_rewriter *rewriter, const ir_node *old) {
    const carrier *state = rewriter->state;
    if (old->op == IR_LOOP) {
        return begin_loop(rewriter, old);
    }
    if (state->tables[old->id] != NULL) {
        return ir_rewritten(rewriter, old);
    }
    bool reads_inside = old->op == IR_END || old->op == IR_RESULT;
    return reads_inside ? ir_rewrite_copy(rewriter, old) : copy_node(rewriter, old);
}

const ir_graph *carry_updates(const ir_graph *graph, const pass_options *options) {
    (void)options;
    ir_context *context = graph->context;
    size_t count = graph->nodes.count;
    carrier state = {IR_NEW_ARRAY(context, const ir_node *, count),
                     IR_NEW_ARRAY(context, node_list, count)};
    bool has_tables = false;
    for (size_t id = 0; id < count; id++) {
        const ir_node *node = graph->nodes.items[id];
        has_tables |= node->op == IR_NEXT && choose_table(&state, node);
    }
    // A branch that only passes its table on now changes nothing.
    return has_tables ? prune_loops(ir_rewrite(graph, carry_node, &state)) : graph;
}
