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

// Why two users of a home are in different kernels, where the home gave no cause of its own.
static fusion_cause cause_of_distance(const fusion_store *a, const fusion_store *b) {
    bool is_in_order = a->stage->kernel->position < b->stage->kernel->position;
    const fusion_store *first = is_in_order ? a : b;
    const fusion_store *second = is_in_order ? b : a;
    const fusion_kernel *kernel = first->stage->kernel;
    bool is_cut = kernel->group == second->stage->kernel->group || first->barrier == NULL;
    return (fusion_cause){FUSION_CROSSES_BOUNDARY, second,
                          .earlier = is_cut ? &kernel->why_ends : first->barrier};
}

// Why the home must stay in memory for the sake of one of its users.
static fusion_cause cause_to_stay(const fusion_store *writer, const fusion_store *user) {
    if (fusion_is_whole(user)) {
        return (fusion_cause){user->body != NULL ? FUSION_BESIDE_LOOP : FUSION_BESIDE_ROUTINE};
    }
    return user->stage->kernel == writer->stage->kernel ? (fusion_cause){0}
                                                        : cause_of_distance(writer, user);
}

static void keep_in_memory(fusion_home *home, fusion_cause cause) {
    if (home->why_in_memory.reason == FUSION_NO_REASON && home->why_stored.reason != FUSION_OFF) {
        home->why_in_memory = cause;
    }
}

static void bring_closer(fusion_home *home) {
    if (home->place != FUSION_MEMORY || home->readers.count == 0 || home->writers.count == 0) {
        return;
    }
    const fusion_store *writer = fusion_store_in(home->writers.items[0], home->scope);
    bool in_one_stage = true;
    for (size_t i = 0; i < home->writers.count + home->readers.count; i++) {
        const fusion_store *user = i < home->writers.count
                                       ? home->writers.items[i]
                                       : home->readers.items[i - home->writers.count];
        user = fusion_store_in(user, home->scope);
        fusion_cause cause = cause_to_stay(writer, user);
        if (cause.reason != FUSION_NO_REASON) {
            keep_in_memory(home, cause);
            return;
        }
        in_one_stage = in_one_stage && user->stage == writer->stage && user->body == NULL &&
                       !(fusion_is_sequential(user) && user->home == home);
    }
    if (home->splits != NULL) {
        keep_in_memory(home, (fusion_cause){FUSION_IS_RAGGED});
    } else {
        home->place = in_one_stage ? FUSION_REGISTERS : FUSION_SCRATCH;
    }
}

// Numbers the kernels in the order in which they first run, and returns the next number.
static size_t number_kernels(const fusion_scope *scope, size_t number) {
    for (size_t i = 0; i < scope->kernels.count; i++) {
        fusion_kernel *kernel = scope->kernels.items[i];
        const fusion_scope *body = fusion_outer_loop(kernel);
        kernel->number = number;
        number = body != NULL ? number_kernels(body, number) : number + 1;
        kernel->next_number = number;
    }
    return number;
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
    if (options->optimize) {
        find_swaps(plan);
    }
    plan->kernel_count = number_kernels(plan->scopes.items[0], 0);
    return plan;
}
