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
    // ...or if there are surely enough rows for threads, and one fits the second-level cache.
    MAX_CACHED_PIECE_ROW = 1 << 16,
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

// What the stores of one scope do with a home.
typedef struct home_facts {
    const fusion_scope *scope;
    IR_ARRAY(const fusion_store *) writers;
    const ir_size *write_rows;
    double write_elements;
    double write_products;
    bool has_whole_writer;
    bool has_sequential_writer;
    size_t level;              // the least that its readers allow an earlier writer
    const member *next_writer; // the one of the highest level, among those after the store at hand
    const fusion_store *last_user;
    const fusion_stage *last_written_in;
    const fusion_stage *last_read_in;
    const ir_size *read_rows; // in that stage's kernel
} home_facts;

struct grouper {
    ir_context *context;
    bool fuses;
    home_facts *homes;
    fusion_scope *scope;
    member *members; // by store id
};

static home_facts *facts_of(const grouper *state, const fusion_home *home) {
    home_facts *facts = &state->homes[home->id];
    if (facts->scope != state->scope) {
        *facts = (home_facts){state->scope};
    }
    return facts;
}

static bool keeps_threads_busy(const ir_size *rows, double elements) {
    return ir_size_estimate(rows) >= MIN_ROWS || elements <= SMALL_WORK;
}

// `passed` is the size of the largest value that fusing would keep out of memory.
static bool fits_the_cache(const ir_size *rows, double products, double passed) {
    return products <=
           fmax(MAX_PRODUCTS_PER_ROW * ir_size_estimate(rows), FEW_PRODUCTS_PER_ELEMENT * passed);
}

double fusion_work(const fusion_store *store) {
    ir_context *context = store->value->graph->context;
    bool is_fixed = ir_size_is_constant(ir_shape_count(context, &store->value->shape), NULL);
    for (size_t i = 0; i < store->reads.count; i++) {
        const ir_shape *shape = &store->reads.items[i].home->node->shape;
        is_fixed = is_fixed && ir_size_is_constant(ir_shape_count(context, shape), NULL);
    }
    return is_fixed ? store->elements : store->elements + SMALL_WORK;
}

static void note_writes(grouper *state, const fusion_store *writer) {
    for (size_t i = 0; i < writer->writes.count; i++) {
        const fusion_access *write = &writer->writes.items[i];
        home_facts *facts = facts_of(state, write->home);
        facts->write_rows = facts->writers.count == 0
                                ? write->rows
                                : ir_size_common_divisor(facts->write_rows, write->rows);
        facts->write_elements += fusion_work(writer);
        facts->write_products += writer->products;
        facts->has_whole_writer |= fusion_is_whole(writer);
        facts->has_sequential_writer |= fusion_is_sequential(writer);
        IR_PUSH(state->context, &facts->writers, writer);
    }
}

static const ir_size *shared_rows(const grouper *state, const fusion_access *read) {
    return ir_size_common_divisor(read->rows, facts_of(state, read->home)->write_rows);
}

static const ir_size *as_one(const ir_atom *symbol, void *context) {
    (void)symbol;
    return ir_size_constant(context, 1);
}

// As the rows of a padded batch of images do, whose pieces have only the batch in common.
static bool has_long_pieces(const grouper *state, const fusion_home *home) {
    const home_facts *facts = facts_of(state, home);
    if (home->node->op != IR_CONCAT || home->node->axis == home->node->shape.rank - 1 ||
        facts->writers.count <= 1) {
        return false;
    }
    const ir_size *fewest =
        ir_size_rewrite(state->context, facts->write_rows, as_one, state->context);
    double longest =
        ir_size_estimate(fewest) >= MIN_ROWS ? MAX_CACHED_PIECE_ROW : MAX_SHARED_PIECE_ROW;
    return ir_estimated_count(home->node) > longest * ir_size_estimate(facts->write_rows);
}

static const char *reason_to_separate(const grouper *state, const fusion_store *reader,
                                      const fusion_access *read) {
    const home_facts *facts = facts_of(state, read->home);
    if (fusion_is_whole(reader) || facts->has_whole_writer) {
        bool has_loop =
            reader->body != NULL || facts->writers.items[facts->writers.count - 1]->body != NULL;
        return has_loop ? "a loop around kernels reads or writes it"
                        : "a routine reads or writes it";
    }
    if (facts->writers.items[0]->epoch != reader->epoch) {
        return fusion_is_commit(reader->scope, reader->epoch) ? "an update reads it"
                                                              : "a reader waits for a size";
    }
    const ir_size *rows = shared_rows(state, read);
    if (!ir_size_is(rows, 1) && has_long_pieces(state, read->home)) {
        return "its pieces share only long rows";
    }
    if (!fits_the_cache(rows, fmax(reader->products, facts_of(state, read->home)->write_products),
                        ir_estimated_count(read->home->node))) {
        return "a large dot reads or writes it";
    }
    if (keeps_threads_busy(rows,
                           fusion_work(reader) + facts_of(state, read->home)->write_elements)) {
        return NULL;
    }
    return ir_size_is(rows, 1) ? "it is read across rows" : "too few rows are shared for threads";
}

static size_t greater(size_t a, size_t b) {
    return a > b ? a : b;
}

// A store comes before those that read what it writes, and those that overwrite what it reads.
static size_t level_of(const grouper *state, const fusion_store *store) {
    size_t level = 0;
    for (size_t i = 0; i < store->writes.count; i++) {
        level = greater(level, facts_of(state, store->writes.items[i].home)->level);
    }
    for (size_t i = 0; i < store->reads.count; i++) {
        const fusion_access *read = &store->reads.items[i];
        const member *writer = facts_of(state, read->home)->next_writer;
        if (writer != NULL) {
            level =
                greater(level, writer->level + (reason_to_separate(state, store, read) != NULL));
        }
    }
    return level;
}

static void assign_levels(grouper *state) {
    for (size_t id = state->scope->stores.count; id-- > 0;) {
        fusion_store *store = state->scope->stores.items[id];
        size_t level = level_of(state, store);
        state->members[id] = (member){store, level, id};
        for (size_t i = 0; i < store->writes.count; i++) {
            const member **next = &facts_of(state, store->writes.items[i].home)->next_writer;
            *next = *next != NULL && (*next)->level > level ? *next : &state->members[id];
        }
        for (size_t i = 0; i < store->reads.count; i++) {
            fusion_home *home = store->reads.items[i].home;
            home_facts *facts = facts_of(state, home);
            if (facts->writers.count == 0) {
                continue;
            }
            const char *reason = reason_to_separate(state, store, &store->reads.items[i]);
            if (reason != NULL && state->fuses && home->place == FUSION_MEMORY) {
                home->reason = reason;
            }
            facts->level = greater(facts->level, level + (reason != NULL));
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
    if (!fusion_is_whole(a) && !fusion_is_whole(b) && a->epoch == b->epoch &&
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
static void unite_sibling(grouper *state, const fusion_store *store, const fusion_access *access,
                          bool writes) {
    const fusion_store **last = &facts_of(state, access->home)->last_user;
    bool is_shared = *last != NULL && access->home->place != FUSION_CONSTANT;
    if (is_shared && (have_same_domain(*last, store) || (writes && !ir_size_is(access->rows, 1) &&
                                                         !has_long_pieces(state, access->home)))) {
        unite(state, *last, store);
    }
    *last = store;
}

static void form_groups(grouper *state) {
    for (size_t id = 0; id < state->scope->stores.count; id++) {
        const fusion_store *store = state->scope->stores.items[id];
        for (size_t i = 0; i < store->writes.count; i++) {
            unite_sibling(state, store, &store->writes.items[i], true);
        }
        for (size_t i = 0; i < store->reads.count; i++) {
            const home_facts *home = facts_of(state, store->reads.items[i].home);
            unite_sibling(state, store, &store->reads.items[i], false);
            for (size_t w = 0; w < home->writers.count; w++) {
                unite(state, home->writers.items[w], store);
            }
        }
    }
    for (size_t id = 0; id < state->scope->stores.count; id++) {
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

static bool has_room(const fusion_stage *stage, const fusion_store *store) {
    if (stands_alone(store) || stands_alone(stage->stores.items[0])) {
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
            earliest = greater(earliest, need.stage->position + !is_pointwise(state, store, &need));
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

static void cut_into_kernels(grouper *state) {
    fusion_scope *scope = state->scope;
    scope->kernels.count = 0;
    qsort(state->members, scope->stores.count, sizeof(member), compare_members);
    fusion_kernel *kernel = NULL;
    double work = 0;
    double products = 0;
    double largest = 0;
    int cost = 0;
    for (size_t i = 0; i < scope->stores.count; i++) {
        fusion_store *store = state->members[i].store;
        work += fusion_work(store);
        products += store->products;
        cost += store->code_cost;
        const ir_size *rows = kernel == NULL ? NULL : rows_with(state, kernel, store);
        if (kernel == NULL || state->members[i].group != state->members[i - 1].group ||
            cost > MAX_KERNEL_COST || !keeps_threads_busy(rows, work) ||
            !fits_the_cache(rows, products, largest)) {
            kernel = IR_NEW(state->context, fusion_kernel);
            *kernel = (fusion_kernel){scope->kernels.count, store->epoch,
                                      ir_shape_count(state->context, &store->domain)};
            IR_PUSH(state->context, &scope->kernels, kernel);
            work = fusion_work(store);
            products = store->products;
            largest = 0;
            cost = store->code_cost;
        }
        largest = fmax(largest, ir_estimated_count(store->value));
        add_to_kernel(state, kernel, store);
    }
}

// A loop's body is first tried as one group, related or not.
static bool fits_one_kernel(grouper *state) {
    const fusion_scope *scope = state->scope;
    if (!state->fuses || scope->loop == NULL || scope->sizes.count > 0 || scope->has_conditions) {
        return false;
    }
    for (size_t id = 0; id < scope->stores.count; id++) {
        if (fusion_is_whole(scope->stores.items[id])) {
            return false;
        }
        state->members[id] = (member){scope->stores.items[id]};
    }
    cut_into_kernels(state);
    return scope->kernels.count == 1;
}

grouper *grouper_new(const fusion_plan *plan, bool fuses) {
    ir_context *context = plan->graph->context;
    grouper state = {context, fuses, IR_NEW_ARRAY(context, home_facts, plan->homes.count)};
    return ir_copy(context, &state, sizeof(state));
}

void group_stores(grouper *state, fusion_scope *scope) {
    state->scope = scope;
    state->members = IR_NEW_ARRAY(state->context, member, scope->stores.count);
    for (size_t id = 0; id < scope->stores.count; id++) {
        note_writes(state, scope->stores.items[id]);
    }
    scope->runs_in_tiles = fits_one_kernel(state);
    if (!scope->runs_in_tiles) {
        assign_levels(state);
        if (state->fuses) {
            form_groups(state);
        }
        cut_into_kernels(state);
    }
}
