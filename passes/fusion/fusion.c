#include "passes/fusion/fusion.h"

// Adds an access of the body to those of its loop, unless the home is the body's own.
static void expose(const fusion_scope *body, ir_map *known, fusion_accesses *list,
                   fusion_access access) {
    ir_context *context = access.rows->context;
    if (access.home->scope == body) {
        return;
    }
    const void *key[] = {list, access.home};
    const size_t *position = ir_map_get(known, (const void *)key, sizeof(key));
    if (position == NULL) {
        ir_map_put(context, known, (const void *)key, sizeof(key),
                   ir_copy(context, &list->count, sizeof(list->count)));
        IR_PUSH(context, list, access);
    } else {
        list->items[*position].rows =
            ir_size_common_divisor(list->items[*position].rows, access.rows);
    }
}

// The rows that a loop can run for one by one. Each has its own `go`, unless they all share one.
static const ir_size *rows_of_loop(const fusion_scope *body) {
    const fusion_store *loop = body->store;
    ir_context *context = loop->value->graph->context;
    if (!body->runs_in_tiles) {
        return ir_size_constant(context, 1);
    }
    const ir_size *rows = body->kernels.items[0]->rows;
    const ir_size *count = ir_shape_count(context, &body->loop->shape);
    if (!ir_size_is(count, 1)) {
        rows = ir_size_common_divisor(rows, count);
        for (size_t i = 0; i < loop->writes.count; i++) {
            rows = ir_size_common_divisor(rows, loop->writes.items[i].rows);
        }
    }
    return rows;
}

// Describes a loop to the scope around it. What it writes it also reads, as it may leave it as it
// is.
static void summarize_loop(const fusion_scope *body) {
    fusion_store *loop = body->store;
    ir_map known = {0};
    for (size_t i = 0; i < body->stores.count; i++) {
        const fusion_store *store = body->stores.items[i];
        for (size_t j = 0; j < store->reads.count; j++) {
            expose(body, &known, &loop->reads, store->reads.items[j]);
        }
        for (size_t j = 0; j < store->writes.count; j++) {
            expose(body, &known, &loop->reads, store->writes.items[j]);
            expose(body, &known, &loop->writes, store->writes.items[j]);
        }
        loop->elements += fusion_work(store) * fusion_usual_trips(body);
        loop->products += store->products;
        loop->code_cost += body->runs_in_tiles ? store->code_cost : 0;
    }
    loop->domain = (ir_shape){1, {rows_of_loop(body)}};
}

// A loop counts only as the reader of its own `go`.
static void list_users(ir_context *context, const fusion_scope *scope) {
    for (size_t i = 0; i < scope->stores.count; i++) {
        fusion_store *store = scope->stores.items[i];
        for (size_t j = 0; j < store->reads.count; j++) {
            IR_PUSH(context, &store->reads.items[j].home->readers, store);
        }
        for (size_t j = 0; j < store->writes.count; j++) {
            IR_PUSH(context, &store->writes.items[j].home->writers, store);
        }
    }
}

static void bring_closer(fusion_home *home) {
    if (home->place != FUSION_MEMORY || home->splits != NULL || home->readers.count == 0 ||
        home->writers.count == 0) {
        return;
    }
    const fusion_stage *stage = fusion_store_in(home->writers.items[0], home->scope)->stage;
    bool in_one_stage = true;
    for (size_t i = 0; i < home->writers.count + home->readers.count; i++) {
        const fusion_store *user = i < home->writers.count
                                       ? home->writers.items[i]
                                       : home->readers.items[i - home->writers.count];
        user = fusion_store_in(user, home->scope);
        if (user->stage->kernel != stage->kernel || fusion_is_whole(user)) {
            return;
        }
        in_one_stage = in_one_stage && user->stage == stage && user->body == NULL &&
                       !(fusion_is_sequential(user) && user->home == home);
    }
    home->place = in_one_stage ? FUSION_REGISTERS : FUSION_SCRATCH;
}

const fusion_plan *fuse(const ir_graph *graph, const pass_options *options) {
    fusion_plan *plan = place_nodes(graph, options);
    if (options->optimize) {
        merge_homes(plan);
    }
    for (size_t i = 0; i < plan->scopes.count; i++) {
        list_users(graph->context, plan->scopes.items[i]);
    }
    grouper *groups = grouper_new(plan, options->optimize);
    for (size_t i = plan->scopes.count; i-- > 0;) {
        group_stores(groups, plan->scopes.items[i]);
        if (i > 0) {
            summarize_loop(plan->scopes.items[i]);
        }
    }
    for (size_t id = 0; id < plan->homes.count; id++) {
        bring_closer(plan->homes.items[id]);
    }
    return plan;
}
