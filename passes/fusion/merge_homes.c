// A copy's source can take the place of its target if the source is then finished with, and if all
// that used the target's earlier value came before the source was first written.
//
//     next = copy(table); scatter into next; table = copy(next)  ->  scatter into table
#include "ir/loops.h"
#include "passes/fusion/fusion.h"

// Each merge, and later the grouping of each reader, looks through a home's accesses. So a long
// chain of updates keeps a copy now and then, and takes linear time to compile.
enum {
    MAX_SOURCE_ACCESSES = 1024
};

// A smaller copy costs about as much as launching a kernel.
static const int64_t LEAST_SWAPPED_ELEMENTS = 4096;

typedef struct home_access {
    const fusion_store *store;
    const ir_size *rows;
    bool writes;
} home_access;

typedef struct home_facts {
    fusion_home *merged_into; // NULL if it is still a home
    IR_ARRAY(home_access) accesses;
    // Each iteration of a loop copies into it. As a temporary of its own it can be swapped instead.
    bool stays_apart;
} home_facts;

typedef struct merger {
    fusion_plan *plan;
    ir_context *context;
    home_facts *homes;
} merger;

static fusion_home *resolve(const merger *state, fusion_home *home) {
    fusion_home *last = home;
    while (last != NULL && state->homes[last->id].merged_into != NULL) {
        last = state->homes[last->id].merged_into;
    }
    while (home != last) {
        fusion_home **link = &state->homes[home->id].merged_into;
        home = *link;
        *link = last;
    }
    return last;
}

static const ir_size *count_of(const merger *state, const ir_node *node) {
    return ir_shape_count(state->context, &node->shape);
}

static fusion_home *copied_home(const merger *state, const fusion_store *store) {
    return resolve(state, fusion_copied_home(state->plan, store));
}

// Whether the store does nothing, now that its source and its target are one.
static bool is_idle(const merger *state, const fusion_store *store) {
    return store->home != NULL && copied_home(state, store) == resolve(state, store->home);
}

// When a copy's source is written, as stores of the copy's scope.
typedef struct source_life {
    const fusion_store *first_write;
    const fusion_store *first_change; // the first that is not itself a copy of the target
    bool ends;                        // nothing uses it after the copy
} source_life;

static const fusion_store *earlier(const fusion_store *known, const fusion_store *other) {
    return other->id < known->id ? other : known;
}

static source_life find_life(const merger *state, const fusion_store *copy,
                             const fusion_home *source) {
    source_life life = {copy, copy, true};
    const home_facts *facts = &state->homes[source->id];
    for (size_t i = 0; i < facts->accesses.count; i++) {
        const home_access *access = &facts->accesses.items[i];
        const fusion_store *at = fusion_store_in(access->store, copy->scope);
        if (is_idle(state, access->store)) {
            continue;
        }
        life.ends = life.ends && at->id <= copy->id;
        if (access->writes) {
            bool restores =
                at == access->store && copied_home(state, at) == resolve(state, copy->home);
            life.first_write = earlier(life.first_write, at);
            life.first_change = restores ? life.first_change : earlier(life.first_change, at);
        }
    }
    return life;
}

// Whether the store reads only the element that it is about to write.
static bool reads_own_element(const merger *state, const home_access *read) {
    const fusion_store *store = read->store;
    return store->body == NULL && !fusion_is_call(store) && !fusion_is_sequential(store) &&
           read->rows == count_of(state, store->value) &&
           read->rows == count_of(state, store->whole);
}

static bool can_merge(const merger *state, const fusion_store *copy, const fusion_home *source) {
    const fusion_home *target = resolve(state, copy->home);
    if (source->place != FUSION_MEMORY || source->scope != copy->scope || source->splits != NULL ||
        state->homes[source->id].stays_apart ||
        state->homes[source->id].accesses.count > MAX_SOURCE_ACCESSES) {
        return false;
    }
    source_life life = find_life(state, copy, source);
    // In an earlier epoch an output may not exist, and an input may not change. Nor need the
    // target's size be known there, or be checked yet to equal the source's.
    bool can_start_early = target->place == FUSION_MEMORY &&
                           count_of(state, target->node) == count_of(state, source->node);
    bool can = life.ends && (can_start_early || life.first_write->epoch == copy->epoch);
    const home_facts *facts = &state->homes[target->id];
    for (size_t i = 0; can && i < facts->accesses.count; i++) {
        const home_access *access = &facts->accesses.items[i];
        const fusion_store *at = fusion_store_in(access->store, copy->scope);
        if (at == NULL || at->id >= copy->id || is_idle(state, access->store)) {
            continue;
        }
        const fusion_store *limit = access->writes ? life.first_write : life.first_change;
        can = at->id < limit->id ||
              (access->store == limit && !access->writes && reads_own_element(state, access));
    }
    return can;
}

static void merge(merger *state, fusion_home *source, fusion_home *target) {
    home_facts *from = &state->homes[source->id];
    home_facts *into = &state->homes[target->id];
    if (from->accesses.count > into->accesses.count) {
        home_facts longer = *from;
        from->accesses = into->accesses;
        into->accesses = longer.accesses;
    }
    for (size_t i = 0; i < from->accesses.count; i++) {
        IR_PUSH(state->context, &into->accesses, from->accesses.items[i]);
    }
    from->merged_into = target;
}

static void merge_in_scope(merger *state, const fusion_scope *scope) {
    for (size_t i = 0; i < scope->stores.count; i++) {
        const fusion_store *store = scope->stores.items[i];
        fusion_home *source = copied_home(state, store);
        if (source != NULL && !is_idle(state, store) && can_merge(state, store, source)) {
            merge(state, source, resolve(state, store->home));
        }
    }
    bool repeats = scope->loop != NULL && !ir_loop_is_branch(scope->loop);
    for (size_t i = 0; repeats && i < scope->stores.count; i++) {
        const fusion_store *store = scope->stores.items[i];
        if (copied_home(state, store) != NULL && !is_idle(state, store) &&
            count_of(state, store->value)->range.high >= LEAST_SWAPPED_ELEMENTS) {
            state->homes[resolve(state, store->home)->id].stays_apart = true;
        }
    }
}

static void note_accesses(merger *state, const fusion_store *store, bool writes) {
    const fusion_accesses *list = writes ? &store->writes : &store->reads;
    for (size_t i = 0; i < list->count; i++) {
        IR_PUSH(state->context, &state->homes[list->items[i].home->id].accesses,
                (home_access){store, list->items[i].rows, writes});
    }
}

static void resolve_all(const merger *state, const fusion_accesses *list) {
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].home = resolve(state, list->items[i].home);
    }
}

static void apply_merges(const merger *state, fusion_scope *scope) {
    size_t kept = 0;
    for (size_t i = 0; i < scope->stores.count; i++) {
        fusion_store *store = scope->stores.items[i];
        if (!is_idle(state, store)) {
            store->id = kept;
            store->home = resolve(state, store->home);
            resolve_all(state, &store->reads);
            resolve_all(state, &store->writes);
            scope->stores.items[kept++] = store;
        }
    }
    scope->stores.count = kept;
    scope->go = resolve(state, scope->go);
}

void merge_homes(fusion_plan *plan) {
    ir_context *context = plan->graph->context;
    merger state = {plan, context, IR_NEW_ARRAY(context, home_facts, plan->homes.count)};
    for (size_t s = 0; s < plan->scopes.count; s++) {
        const fusion_scope *scope = plan->scopes.items[s];
        for (size_t i = 0; i < scope->stores.count; i++) {
            note_accesses(&state, scope->stores.items[i], false);
            note_accesses(&state, scope->stores.items[i], true);
        }
    }
    for (size_t s = plan->scopes.count; s-- > 0;) {
        merge_in_scope(&state, plan->scopes.items[s]);
    }
    for (size_t s = 0; s < plan->scopes.count; s++) {
        apply_merges(&state, plan->scopes.items[s]);
    }
    for (size_t id = 0; id < plan->graph->nodes.count; id++) {
        plan->home_of[id] = resolve(&state, plan->home_of[id]);
    }
}
