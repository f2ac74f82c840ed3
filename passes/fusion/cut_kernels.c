// Takes each group's stores in order. One joins the kernel so far if enough rows remain, and there
// the earliest stage of its domain that its dependences allow.
#include <math.h>
#include <stdlib.h>

#include "ir/build.h"
#include "passes/fusion/grouper.h"

enum {
    // LLVM's time grows faster than a function's size.
    MAX_KERNEL_COST = 6000,
    MAX_KERNEL_STORES = 96,
    MAX_STAGE_COST = 2400,
    MAX_STAGE_STORES = 24,
};

static int compare(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int compare_members(const void *first, const void *second) {
    const member *a = first;
    const member *b = second;
    int order = compare(a->store->epoch, b->store->epoch);
    order = order != 0 ? order : compare(b->level, a->level);
    order = order != 0 ? order : compare(a->group, b->group);
    return order != 0 ? order : compare(a->store->id, b->store->id);
}

// An access of a store that must follow an earlier stage of its kernel.
typedef struct dependence {
    const fusion_stage *stage; // NULL if there is none
    const fusion_home *home;
    const ir_size *rows;
} dependence;

// A store has one for each read, and then one for each write.
static dependence dependence_of(const grouper *state, const fusion_kernel *kernel,
                                const fusion_store *store, size_t position) {
    bool reads = position < store->reads.count;
    const fusion_access *access =
        reads ? &store->reads.items[position] : &store->writes.items[position - store->reads.count];
    const home_facts *facts = facts_of(state, access->home);
    const fusion_stage *stage = reads ? facts->last_written_in : facts->last_read_in;
    if (stage == NULL || stage->kernel != kernel) {
        return (dependence){0};
    }
    return (dependence){
        stage, access->home,
        ir_size_common_divisor(reads ? access->rows : facts->read_rows, facts->write_rows)};
}

// The greatest divisor of `rows` that cuts the store's domain along its axes. Any other cut would
// leave divisions in its indices. A dot's columns stay together, for its register tile.
static const ir_size *rows_along_axes(const fusion_store *store, const ir_size *rows) {
    const ir_size *whole = ir_size_constant(rows->context, 1);
    for (int axis = 0; axis < store->domain.rank; axis++) {
        const ir_size *size = store->domain.sizes[axis];
        const ir_size *rest = ir_size_exact_divide(rows, size);
        if (rest == NULL) {
            bool cuts_columns = store->products > 0 && store->body == NULL &&
                                ir_size_is(ir_shape_product(rows->context, &store->domain, axis + 1,
                                                            store->domain.rank),
                                           1) &&
                                !ir_size_is(whole, 1);
            return cuts_columns ? whole
                                : ir_size_multiply(whole, ir_size_common_divisor(rows, size));
        }
        whole = ir_size_multiply(whole, size);
        rows = rest;
    }
    return whole;
}

// The same for every stage of a kernel, and of the loops in it.
static const ir_size *rows_along_stages(const fusion_kernel *kernel, const ir_size *rows);

static const ir_size *rows_along_store(const fusion_store *store, const ir_size *rows) {
    rows = rows_along_axes(store, rows);
    bool has_stages = store->body != NULL && store->body->runs_in_tiles;
    return has_stages ? rows_along_stages(store->body->kernels.items[0], rows) : rows;
}

static const ir_size *rows_along_stages(const fusion_kernel *kernel, const ir_size *rows) {
    for (size_t i = 0; i < kernel->stages.count; i++) {
        rows = rows_along_store(kernel->stages.items[i]->stores.items[0], rows);
    }
    return rows;
}

// The rows that the kernel would have with the store in it.
static const ir_size *rows_with(const grouper *state, const fusion_kernel *kernel,
                                const fusion_store *store) {
    const ir_size *rows = kernel->rows;
    for (size_t i = 0; i < store->reads.count + store->writes.count; i++) {
        dependence need = dependence_of(state, kernel, store, i);
        rows = need.stage == NULL ? rows : ir_size_common_divisor(rows, need.rows);
    }
    for (const ir_size *before = NULL; rows != before;) {
        before = rows;
        rows = rows_along_stages(kernel, rows_along_store(store, rows));
    }
    return rows;
}

static bool is_pointwise(const grouper *state, const fusion_store *store, const dependence *need) {
    return !facts_of(state, need->home)->has_sequential_writer && need->home->splits == NULL &&
           need->rows == ir_shape_count(state->context, &store->domain) &&
           need->rows == ir_shape_count(state->context, &need->home->node->shape);
}

static bool stands_alone(const fusion_store *store) {
    return fusion_is_call(store) || store->body != NULL;
}

// Dots that fill separate rows of a concat would only take each other's registers.
static bool are_rival_dots(const fusion_store *a, const fusion_store *b) {
    const ir_node *whole = a->whole;
    return a->products > 0 && b->products > 0 && whole != NULL && whole == b->whole &&
           whole->op == IR_CONCAT && whole->axis < whole->shape.rank - 1;
}

static bool has_room(const fusion_stage *stage, const fusion_store *store) {
    const fusion_store *first = stage->stores.items[0];
    if (stands_alone(store) || stands_alone(first) || are_rival_dots(first, store)) {
        return false;
    }
    int cost = store->code_cost;
    for (size_t i = 0; i < stage->stores.count; i++) {
        cost += stage->stores.items[i]->code_cost;
    }
    return cost <= MAX_STAGE_COST && stage->stores.count < MAX_STAGE_STORES;
}

static fusion_stage *choose_stage(grouper *state, fusion_kernel *kernel,
                                  const fusion_store *store) {
    size_t earliest = 0;
    for (size_t i = 0; i < store->reads.count + store->writes.count; i++) {
        dependence need = dependence_of(state, kernel, store, i);
        if (need.stage != NULL) {
            size_t allowed = need.stage->position + !is_pointwise(state, store, &need);
            earliest = allowed > earliest ? allowed : earliest;
        }
    }
    for (size_t position = earliest; position < kernel->stages.count; position++) {
        fusion_stage *stage = kernel->stages.items[position];
        if (have_same_domain(stage->stores.items[0], store) && has_room(stage, store)) {
            return stage;
        }
    }
    fusion_stage *stage = IR_NEW(state->context, fusion_stage);
    *stage = (fusion_stage){kernel->stages.count, kernel};
    IR_PUSH(state->context, &kernel->stages, stage);
    return stage;
}

static void keep_later(const fusion_stage **last, const fusion_stage *stage) {
    if (*last == NULL || (*last)->kernel != stage->kernel || (*last)->position < stage->position) {
        *last = stage;
    }
}

static void add_to_kernel(grouper *state, fusion_kernel *kernel, fusion_store *store) {
    kernel->rows = rows_with(state, kernel, store);
    store->stage = choose_stage(state, kernel, store);
    IR_PUSH(state->context, &store->stage->stores, store);
    for (size_t i = 0; i < store->writes.count; i++) {
        keep_later(&facts_of(state, store->writes.items[i].home)->last_written_in, store->stage);
    }
    for (size_t i = 0; i < store->reads.count; i++) {
        const fusion_access *read = &store->reads.items[i];
        home_facts *facts = facts_of(state, read->home);
        if (facts->writers.count > 0) {
            bool is_first = facts->last_read_in == NULL || facts->last_read_in->kernel != kernel;
            facts->read_rows =
                is_first ? read->rows : ir_size_common_divisor(facts->read_rows, read->rows);
            keep_later(&facts->last_read_in, store->stage);
        }
    }
}

// Why two members that follow each other are in different groups.
static fusion_cause cause_between_groups(const grouper *state, const member *last,
                                         const member *next) {
    const fusion_scope *scope = state->scope;
    size_t epoch = last->store->epoch;
    if (!state->fuses) {
        return (fusion_cause){FUSION_OFF};
    }
    if (epoch != next->store->epoch) {
        return fusion_is_commit(scope, epoch + 1)
                   ? (fusion_cause){FUSION_BEFORE_UPDATES}
                   : (fusion_cause){FUSION_BEFORE_SIZE,
                                    .size = ir_defined_size(scope->sizes.items[epoch])};
    }
    if (fusion_is_whole(last->store)) {
        return (fusion_cause){FUSION_IS_WHOLE, last->store};
    }
    if (fusion_is_whole(next->store)) {
        return (fusion_cause){FUSION_BEFORE_WHOLE, next->store};
    }
    return last->level != next->level ? *last->store->barrier : (fusion_cause){FUSION_UNRELATED};
}

// What a kernel's stores add up to.
typedef struct kernel_load {
    double work;
    double products;
    double largest;
    int cost;
    int stores;
} kernel_load;

static kernel_load load_with(kernel_load load, const fusion_store *store) {
    return (kernel_load){load.work + fusion_work(store), load.products + store->products,
                         load.largest, load.cost + store->code_cost, load.stores + 1};
}

// Why a store of the kernel's group cannot join it, given the load that it would then have.
static fusion_cause cause_to_cut(const grouper *state, const fusion_kernel *kernel,
                                 const fusion_store *store, kernel_load load) {
    const ir_size *rows = rows_with(state, kernel, store);
    if (load.cost > MAX_KERNEL_COST || load.stores > MAX_KERNEL_STORES) {
        return (fusion_cause){FUSION_TOO_MUCH_CODE, store};
    }
    if (!keeps_threads_busy(rows, load.work, load.products)) {
        return (fusion_cause){FUSION_WOULD_IDLE_THREADS, store, .size = rows};
    }
    bool fits = fits_the_cache(rows, load.products, load.largest);
    return fits ? (fusion_cause){0}
                : (fusion_cause){FUSION_WOULD_OVERFLOW_CACHE, store, .size = rows};
}

void cut_into_kernels(grouper *state) {
    fusion_scope *scope = state->scope;
    scope->kernels.count = 0;
    qsort(state->members, scope->stores.count, sizeof(member), compare_members);
    fusion_kernel *kernel = NULL;
    kernel_load load = {0};
    for (size_t i = 0; i < scope->stores.count; i++) {
        const member *next = &state->members[i];
        fusion_store *store = next->store;
        load = load_with(load, store);
        if (kernel != NULL) {
            kernel->why_ends = next->group == kernel->group
                                   ? cause_to_cut(state, kernel, store, load)
                                   : cause_between_groups(state, next - 1, next);
        }
        if (kernel == NULL || kernel->why_ends.reason != FUSION_NO_REASON) {
            kernel = IR_NEW(state->context, fusion_kernel);
            *kernel = (fusion_kernel){scope->kernels.count, store->epoch,
                                      ir_shape_count(state->context, &store->domain),
                                      .group = next->group};
            IR_PUSH(state->context, &scope->kernels, kernel);
            load = load_with((kernel_load){0}, store);
        }
        load.largest = fmax(load.largest, ir_estimated_count(store->value));
        add_to_kernel(state, kernel, store);
    }
}
