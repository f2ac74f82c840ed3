// A store's level is the most kernel boundaries that must lie between it and an output. Stores of
// one level that touch the same home form a group. No path can leave a group and return to it, so
// any cut of a group, in order, into kernels is valid.
#include <math.h>
#include <stdlib.h>

#include "ir/build.h"
#include "passes/fusion/fusion.h"

enum {
    // Fewer rows than this leave threads idle...
    MIN_ROWS = 8,
    // ...which doesn't matter for so few elements.
    SMALL_WORK = 1 << 15,
    // Dots with more products than this in each row read more than the cache holds for each
    // row, so each needs tiles of its own shape.
    MAX_PRODUCTS_PER_ROW = 1 << 17,

    // ...unless they have so few for each element that passes between them, as in attention, that
    // its trip to memory would cost more.
    FEW_PRODUCTS_PER_ELEMENT = 256,
    // The pieces of a concat gain from sharing a kernel only if they interleave this finely.
    MAX_SHARED_PIECE_ROW = 1 << 10,
    // LLVM's time grows faster than a function's size.
    MAX_KERNEL_COST = 6000,
    MAX_STAGE_COST = 2400,
    MAX_STAGE_STORES = 24,
};

typedef struct member {
    fusion_store *store;
    size_t level;
    size_t group; // a store id; the least in the group, once groups are final
} member;

typedef struct home_facts {
    size_t level;
    const ir_size *write_rows;
    double write_elements;
    double write_products;
    const fusion_store *last_user;
    const fusion_stage *last_written_in;
} home_facts;

typedef struct grouper {
    fusion_plan *plan;
    ir_context *context;
    bool fuses;
    member *members; // by store id
    home_facts *homes;
} grouper;

static bool keeps_threads_busy(const ir_size *rows, double elements) {
    return ir_size_estimate(rows) >= MIN_ROWS || elements <= SMALL_WORK;
}

// `passed` is the size of the largest value that fusing would keep out of memory.
static bool fits_the_cache(const ir_size *rows, double products, double passed) {
    return products <=
           fmax(MAX_PRODUCTS_PER_ROW * ir_size_estimate(rows), FEW_PRODUCTS_PER_ELEMENT * passed);
}

// A symbolic count may be large, whatever its estimate.
static double work_of(const fusion_store *store) {
    ir_context *context = store->value->graph->context;
    bool is_fixed = ir_size_is_constant(ir_shape_count(context, &store->value->shape), NULL);
    for (size_t i = 0; i < store->reads.count; i++) {
        const ir_shape *shape = &store->reads.items[i].home->node->shape;
        is_fixed = is_fixed && ir_size_is_constant(ir_shape_count(context, shape), NULL);
    }
    return is_fixed ? store->elements : store->elements + SMALL_WORK;
}

static void summarize_writers(grouper *state, const fusion_home *home) {
    home_facts *facts = &state->homes[home->id];
    for (size_t i = 0; i < home->writers.count; i++) {
        const fusion_store *writer = home->writers.items[i];
        facts->write_rows = i == 0 ? writer->write.rows
                                   : ir_size_common_divisor(facts->write_rows, writer->write.rows);
        facts->write_elements += work_of(writer);
        facts->write_products += writer->products;
    }
}

static const ir_size *shared_rows(const grouper *state, const fusion_access *read) {
    return ir_size_common_divisor(read->rows, state->homes[read->home->id].write_rows);
}

// As the rows of a padded batch of images do, whose pieces have only the batch in common.
static bool has_long_pieces(const grouper *state, const fusion_home *home) {
    const home_facts *facts = &state->homes[home->id];
    return home->node->op == IR_CONCAT && home->node->axis < home->node->shape.rank - 1 &&
           home->writers.count > 1 &&
           ir_estimated_count(home->node) >
               MAX_SHARED_PIECE_ROW * ir_size_estimate(facts->write_rows);
}

static const char *reason_to_separate(const grouper *state, const fusion_store *reader,
                                      const fusion_access *read) {
    if (fusion_is_whole_call(reader) || fusion_is_whole_call(read->home->writers.items[0])) {
        return "a routine reads or writes it";
    }
    if (read->home->writers.items[0]->epoch != reader->epoch) {
        return "a reader waits for a size";
    }
    const ir_size *rows = shared_rows(state, read);
    if (!ir_size_is(rows, 1) && has_long_pieces(state, read->home)) {
        return "its pieces share only long rows";
    }
    if (!fits_the_cache(rows, fmax(reader->products, state->homes[read->home->id].write_products),
                        ir_estimated_count(read->home->node))) {
        return "a large dot reads or writes it";
    }
    if (keeps_threads_busy(rows, work_of(reader) + state->homes[read->home->id].write_elements)) {
        return NULL;
    }
    return ir_size_is(rows, 1) ? "it is read across rows" : "too few rows are shared for threads";
}

static void assign_levels(grouper *state) {
    for (size_t id = state->plan->stores.count; id-- > 0;) {
        fusion_store *store = state->plan->stores.items[id];
        size_t level = state->homes[store->write.home->id].level;
        state->members[id] = (member){store, level, id};
        for (size_t i = 0; i < store->reads.count; i++) {
            const fusion_access *read = &store->reads.items[i];
            if (read->home->writers.count == 0) {
                continue;
            }
            const char *reason = reason_to_separate(state, store, read);
            if (reason != NULL && state->fuses) {
                read->home->reason =
                    read->home->place == FUSION_OUTPUT ? read->home->reason : reason;
            }
            size_t needed = level + (reason != NULL);
            size_t *known = &state->homes[read->home->id].level;
            *known = needed > *known ? needed : *known;
        }
    }
}

static size_t find_group(member *members, size_t id) {
    while (members[id].group != id) {
        members[id].group = members[members[id].group].group;
        id = members[id].group;
    }
    return id;
}

static void unite(grouper *state, const fusion_store *a, const fusion_store *b) {
    member *members = state->members;
    if (!fusion_is_whole_call(a) && !fusion_is_whole_call(b) && a->epoch == b->epoch &&
        members[a->id].level == members[b->id].level) {
        size_t first = find_group(members, a->id);
        size_t second = find_group(members, b->id);
        members[first > second ? first : second].group = first > second ? second : first;
    }
}

// Axes of size 1 make no difference.
static bool have_same_domain(const fusion_store *a, const fusion_store *b) {
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->domain.rank && ir_size_is(a->domain.sizes[i], 1)) {
            i++;
        }
        while (j < b->domain.rank && ir_size_is(b->domain.sizes[j], 1)) {
            j++;
        }
        if (i == a->domain.rank || j == b->domain.rank) {
            return i == a->domain.rank && j == b->domain.rank;
        }
        if (a->domain.sizes[i] != b->domain.sizes[j]) {
            return false;
        }
    }
}

// Siblings share their passes over memory: readers of one input, and pieces of one concat.
static void unite_sibling(grouper *state, const fusion_store *store, const fusion_access *access) {
    const fusion_store **last = &state->homes[access->home->id].last_user;
    bool is_shared = *last != NULL && access->home->place != FUSION_CONSTANT;
    if (is_shared && (have_same_domain(*last, store) ||
                      (access == &store->write && !ir_size_is(access->rows, 1) &&
                       !has_long_pieces(state, access->home)))) {
        unite(state, *last, store);
    }
    *last = store;
}

static void form_groups(grouper *state) {
    for (size_t id = 0; id < state->plan->stores.count; id++) {
        const fusion_store *store = state->plan->stores.items[id];
        unite_sibling(state, store, &store->write);
        for (size_t i = 0; i < store->reads.count; i++) {
            const fusion_home *home = store->reads.items[i].home;
            unite_sibling(state, store, &store->reads.items[i]);
            for (size_t w = 0; w < home->writers.count; w++) {
                unite(state, home->writers.items[w], store);
            }
        }
    }
    for (size_t id = 0; id < state->plan->stores.count; id++) {
        state->members[id].group = find_group(state->members, id);
    }
}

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

static const fusion_stage *stage_that_wrote(const grouper *state, const fusion_kernel *kernel,
                                            const fusion_access *read) {
    const fusion_stage *stage = state->homes[read->home->id].last_written_in;
    return stage != NULL && stage->kernel == kernel ? stage : NULL;
}

// The greatest divisor of `rows` that cuts the store's domain along its axes. Any other cut would
// leave divisions in its indices.
static const ir_size *rows_along_axes(const fusion_store *store, const ir_size *rows) {
    const ir_size *whole = ir_size_constant(rows->context, 1);
    for (int axis = 0; axis < store->domain.rank; axis++) {
        const ir_size *size = store->domain.sizes[axis];
        const ir_size *rest = ir_size_exact_divide(rows, size);
        if (rest == NULL) {
            return ir_size_multiply(whole, ir_size_common_divisor(rows, size));
        }
        whole = ir_size_multiply(whole, size);
        rows = rest;
    }
    return whole;
}

// The rows that the kernel would have with the store in it.
static const ir_size *rows_with(const grouper *state, const fusion_kernel *kernel,
                                const fusion_store *store) {
    const ir_size *rows = kernel->rows;
    for (size_t i = 0; i < store->reads.count; i++) {
        if (stage_that_wrote(state, kernel, &store->reads.items[i]) != NULL) {
            rows = ir_size_common_divisor(rows, shared_rows(state, &store->reads.items[i]));
        }
    }
    for (const ir_size *before = NULL; rows != before;) {
        before = rows;
        rows = rows_along_axes(store, rows);
        for (size_t i = 0; i < kernel->stages.count; i++) {
            rows = rows_along_axes(kernel->stages.items[i]->stores.items[0], rows);
        }
    }
    return rows;
}

static bool is_pointwise(const grouper *state, const fusion_store *store,
                         const fusion_access *read) {
    const ir_size *rows = shared_rows(state, read);
    return read->home->writers.count == 1 &&
           rows == ir_shape_count(state->context, &store->domain) &&
           rows == ir_shape_count(state->context, &read->home->node->shape);
}

static bool has_room(const fusion_stage *stage, const fusion_store *store) {
    if (fusion_is_call(store) || fusion_is_call(stage->stores.items[0])) {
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
    for (size_t i = 0; i < store->reads.count; i++) {
        const fusion_stage *writer = stage_that_wrote(state, kernel, &store->reads.items[i]);
        if (writer != NULL) {
            size_t after = writer->position + !is_pointwise(state, store, &store->reads.items[i]);
            earliest = after > earliest ? after : earliest;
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

static void add_to_kernel(grouper *state, fusion_kernel *kernel, fusion_store *store) {
    kernel->rows = rows_with(state, kernel, store);
    store->stage = choose_stage(state, kernel, store);
    IR_PUSH(state->context, &store->stage->stores, store);
    const fusion_stage **last = &state->homes[store->write.home->id].last_written_in;
    if (*last == NULL || (*last)->kernel != kernel || (*last)->position < store->stage->position) {
        *last = store->stage;
    }
}

static void cut_into_kernels(grouper *state) {
    fusion_plan *plan = state->plan;
    qsort(state->members, plan->stores.count, sizeof(member), compare_members);
    fusion_kernel *kernel = NULL;
    double work = 0;
    double products = 0;
    double largest = 0;
    int cost = 0;
    for (size_t i = 0; i < plan->stores.count; i++) {
        fusion_store *store = state->members[i].store;
        work += work_of(store);
        products += store->products;
        cost += store->code_cost;
        const ir_size *rows = kernel == NULL ? NULL : rows_with(state, kernel, store);
        if (kernel == NULL || state->members[i].group != state->members[i - 1].group ||
            cost > MAX_KERNEL_COST || !keeps_threads_busy(rows, work) ||
            !fits_the_cache(rows, products, largest)) {
            kernel = IR_NEW(state->context, fusion_kernel);
            *kernel = (fusion_kernel){plan->kernels.count, store->epoch,
                                      ir_shape_count(state->context, &store->domain)};
            IR_PUSH(state->context, &plan->kernels, kernel);
            work = work_of(store);
            products = store->products;
            largest = 0;
            cost = store->code_cost;
        }
        largest = fmax(largest, ir_estimated_count(store->value));
        add_to_kernel(state, kernel, store);
    }
}

static void bring_closer(fusion_home *home) {
    if (home->place != FUSION_MEMORY || home->readers.count == 0 || home->writers.count == 0) {
        return;
    }
    const fusion_stage *stage = home->writers.items[0]->stage;
    bool in_one_stage = true;
    for (size_t i = 0; i < home->writers.count + home->readers.count; i++) {
        const fusion_store *user = i < home->writers.count
                                       ? home->writers.items[i]
                                       : home->readers.items[i - home->writers.count];
        if (user->stage->kernel != stage->kernel) {
            return;
        }
        in_one_stage = in_one_stage && user->stage == stage;
    }
    home->place = in_one_stage ? FUSION_REGISTERS : FUSION_SCRATCH;
}

const fusion_plan *fuse(const ir_graph *graph, const pass_options *options) {
    fusion_plan *plan = place_nodes(graph, options);
    ir_context *context = graph->context;
    grouper state = {plan, context, options->optimize,
                     IR_NEW_ARRAY(context, member, plan->stores.count),
                     IR_NEW_ARRAY(context, home_facts, plan->homes.count)};
    for (size_t id = 0; id < plan->homes.count; id++) {
        summarize_writers(&state, plan->homes.items[id]);
    }
    assign_levels(&state);
    if (options->optimize) {
        form_groups(&state);
    }
    cut_into_kernels(&state);
    for (size_t id = 0; id < plan->homes.count; id++) {
        bring_closer(plan->homes.items[id]);
    }
    return plan;
}
