// A body that has failed keeps one condition, which is false, and nothing outside it uses it.
#include "passes/infer_bodies.h"

#include <limits.h>

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/loops.h"

static body_facts *facts_of(const body_table *table, const ir_scope *scope) {
    return &table->bodies[scope->loop->id];
}

static const ir_scope *copy_of(const body_table *table, const ir_scope *scope) {
    return scope == NULL ? NULL : facts_of(table, scope)->copy;
}

static bool is_map(const ir_rewriter *rewriter, const ir_node *loop) {
    const ir_node *end = loop->scope->end;
    bool carries = false;
    for (size_t i = 1; i < end->operand_count; i++) {
        const ir_node *sink = end->operands[i];
        carries |= sink->op == IR_NEXT && rewriter->uses[sink->operands[0]->id] > 0;
    }
    return ir_loop_is_counted(loop) && !carries;
}

const ir_node *copy_loop(body_table *table, const ir_rewriter *rewriter, const ir_node *old,
                         const ir_node *draft) {
    const ir_node *go = draft->operands[0];
    const ir_size *limit = ir_loop_limit(draft);
    if (ir_size_is(limit, 0) || ir_is_splat_of(go, false) || ir_fixed_count(go) == 0) {
        return NULL;
    }
    const ir_node *loop = ir_add_node(rewriter->graph, draft);
    bool surely_runs = limit->range.low > 0 && ir_is_splat_of(go, true) && ir_fixed_count(go) > 0;
    *facts_of(table, old->scope) = (body_facts){loop->scope, surely_runs || is_map(rewriter, old)};
    return loop;
}

bool is_left_out(const body_table *table, const ir_scope *scope) {
    while (scope != NULL && copy_of(table, scope) != NULL && !facts_of(table, scope)->has_failed) {
        scope = scope->outer;
    }
    return scope != NULL;
}

const ir_node *result_of_no_iterations(const ir_rewriter *rewriter, const ir_node *sink,
                                       const ir_shape *shape) {
    if (sink->op == IR_NEXT) {
        return ir_rewritten(rewriter, sink->operands[0]->operands[0]);
    }
    ir_shape empty = {1, {ir_size_constant(rewriter->context, 0)}};
    return ir_unset(rewriter->graph, sink->dtype, sink->op == IR_STACK ? shape : &empty);
}

const ir_scope *body_to_blame(const body_table *table, const ir_scope *scope) {
    while (scope != NULL && facts_of(table, scope)->shares_conditions) {
        scope = scope->outer;
    }
    return scope;
}

void fail_if_run(body_table *table, ir_context *context, const ir_scope *body) {
    const ir_size *one = ir_size_constant(context, 1);
    ir_condition never = {IR_RELATION_AT_MOST,
                          one,
                          ir_size_constant(context, 0),
                          ir_format(context, "%s", context->cause),
                          .origin = context->failed_origin,
                          .scope = body};
    IR_PUSH(context, &table->failures, never);
    facts_of(table, body)->has_failed = true;
    context->status = WF_OK;
}

// Conditions --------------------------------------------------------------------------------------

static uint64_t depth_bit(const ir_scope *scope) {
    return scope->depth < CHAR_BIT * (int)sizeof(uint64_t) ? UINT64_C(1) << scope->depth : 0;
}

// These compute nothing, so what they are needed for is whatever their users are.
static bool only_passes_on(const ir_node *node) {
    return node->op == IR_REQUIRE || node->op == IR_RESHAPE;
}

const uint64_t *find_element_work(const ir_graph *graph) {
    size_t count = graph->nodes.count;
    uint64_t *loops = IR_NEW_ARRAY(graph->context, uint64_t, count);
    uint64_t *lacked = IR_NEW_ARRAY(graph->context, uint64_t, count); // by some user
    for (size_t id = 0; id < count; id++) {
        const ir_node *node = graph->nodes.items[id];
        loops[id] = node->op == IR_ELEMENT ? depth_bit(node->scope) : 0;
        for (size_t i = 0; node->op != IR_RESULT && i < node->operand_count; i++) {
            loops[id] |= loops[node->operands[i]->id];
        }
    }
    for (size_t id = count; id-- > 0;) {
        const ir_node *node = graph->nodes.items[id];
        loops[id] |= only_passes_on(node) ? ~lacked[id] : 0;
        for (size_t i = 0; i < node->operand_count; i++) {
            lacked[node->operands[i]->id] |= ~loops[id];
        }
    }
    return loops;
}

// A batch of no gathers is valid whatever it gathers from, and a `require` only words an error.
// The bounds of a view must hold anyway, as later passes move views to values from outside.
ir_condition unless_map_is_empty(const body_table *table, const ir_graph *graph, const ir_node *old,
                                 ir_condition condition) {
    if (table->needed_for == NULL || condition.relation != IR_RELATION_AT_MOST ||
        (old->op != IR_GATHER && old->op != IR_REQUIRE)) {
        return condition;
    }
    for (const ir_scope *scope = condition.scope;
         scope != NULL && facts_of(table, scope)->shares_conditions &&
         ir_scope_sees_condition(graph, copy_of(table, scope->outer), &condition);
         scope = scope->outer) {
        if ((table->needed_for[old->id] & depth_bit(scope)) != 0) {
            const ir_size *runs = ir_size_minimum(ir_loop_limit(copy_of(table, scope)->loop),
                                                  ir_size_constant(graph->context, 1));
            runs = ir_size_maximum(runs, ir_size_constant(graph->context, 0));
            condition.left = ir_size_multiply(runs, condition.left);
            condition.right = ir_size_multiply(runs, condition.right);
        }
    }
    return condition;
}

static const ir_scope *home_of(const body_table *table, const ir_graph *graph,
                               const ir_condition *condition) {
    const ir_scope *scope = condition->scope;
    while (scope != NULL && facts_of(table, scope)->shares_conditions &&
           ir_scope_sees_condition(graph, copy_of(table, scope->outer), condition)) {
        scope = scope->outer;
    }
    return copy_of(table, scope);
}

typedef struct condition_key {
    size_t relation;
    size_t left;
    size_t right;
    const ir_scope *scope;
} condition_key;

static condition_key key_of(const ir_condition *condition) {
    size_t left = condition->left->id;
    size_t right = condition->right->id;
    bool swaps = condition->relation == IR_RELATION_EQUAL && right < left;
    return (condition_key){condition->relation, swaps ? right : left, swaps ? left : right,
                           condition->scope};
}

static bool is_repeated(const ir_map *firsts, const ir_condition *condition) {
    condition_key key = key_of(condition);
    bool is_seen = ir_map_get(firsts, &key, sizeof(key)) != condition;
    while (!is_seen && key.scope != NULL) {
        key.scope = key.scope->outer;
        is_seen = ir_map_get(firsts, &key, sizeof(key)) != NULL;
    }
    return is_seen;
}

static void drop_repeated_conditions(ir_graph *graph) {
    size_t count = graph->conditions.count;
    const ir_condition *all =
        ir_copy(graph->context, graph->conditions.items, count * sizeof(*all));
    ir_map firsts = {0};
    for (size_t i = count; i-- > 0;) {
        condition_key key = key_of(&all[i]);
        ir_map_put(graph->context, &firsts, &key, sizeof(key), &all[i]);
    }
    graph->conditions.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_repeated(&firsts, &all[i])) {
            IR_PUSH(graph->context, &graph->conditions, all[i]);
        }
    }
}

void place_conditions(const body_table *table, ir_graph *graph, const condition_list *conditions) {
    graph->conditions.count = 0;
    for (size_t i = 0; i < conditions->count; i++) {
        ir_condition condition = conditions->items[i];
        if (!is_left_out(table, condition.scope)) {
            condition.scope = home_of(table, graph, &condition);
            ir_add_condition(graph, &condition);
        }
    }
    for (size_t i = 0; i < table->failures.count; i++) {
        ir_condition failure = table->failures.items[i];
        if (!is_left_out(table, failure.scope->outer)) {
            failure.scope = copy_of(table, failure.scope);
            ir_add_condition(graph, &failure);
        }
    }
    drop_repeated_conditions(graph);
}
