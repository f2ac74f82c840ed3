// A store's level is the most kernel boundaries that must lie between it and an output. Stores of
// one level that touch the same home form a group. No path can leave a group and return to it, so
// any cut of a group, in order, into kernels is valid.
#include <math.h>

#include "ir/build.h"
#include "ir/loop_program.h"
#include "passes/fusion/grouper.h"

enum {
    // Fewer rows than this leave threads idle...
    MIN_ROWS = 8,
    // ...which doesn't matter for so few elements.
    SMALL_WORK = 1 << 15,
    // A symbolic count of rows may turn out to be 1. That matters if each has this many elements,
    // and then they also gain little from the cache. Several of a dot's products count as one.
    LONG_ROW_WORK = 1 << 19,
    PRODUCTS_PER_ELEMENT = 8,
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
    // In rows this short, the pieces share most of their cache lines.
    MAX_INTERLEAVED_ROW = 64,
};

home_facts *facts_of(const grouper *state, const fusion_home *home) {
    home_facts *facts = &state->homes[home->id];
    if (facts->scope != state->scope) {
        *facts = (home_facts){state->scope};
    }
    return facts;
}

bool keeps_threads_busy(const ir_size *rows, double elements, double products) {
    double count = ir_size_estimate(rows);
    if (count < MIN_ROWS) {
        return elements <= SMALL_WORK;
    }
    double work = fmax(elements - products, 0) + (products / PRODUCTS_PER_ELEMENT);
    return work <= LONG_ROW_WORK * count || ir_size_low_estimate(rows) >= MIN_ROWS;
}

bool fits_the_cache(const ir_size *rows, double products, double passed) {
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
        if (facts->busiest_writer == NULL || writer->products > facts->busiest_writer->products) {
            facts->busiest_writer = writer;
        }
        facts->has_whole_writer |= fusion_is_whole(writer);
        facts->has_sequential_writer |= fusion_is_sequential(writer);
        IR_PUSH(state->context, &facts->writers, writer);
    }
}

static const ir_size *shared_rows(const grouper *state, const fusion_access *read) {
    return ir_size_common_divisor(read->rows, facts_of(state, read->home)->write_rows);
}

// As the rows of a padded batch of images do, whose pieces have only the batch in common.
static bool has_long_pieces(const grouper *state, const fusion_home *home) {
    const home_facts *facts = facts_of(state, home);
    if (home->node->op != IR_CONCAT || home->node->axis == home->node->shape.rank - 1 ||
        facts->writers.count <= 1) {
        return false;
    }
    double longest = ir_size_low_estimate(facts->write_rows) >= MIN_ROWS ? MAX_CACHED_PIECE_ROW
                                                                         : MAX_SHARED_PIECE_ROW;
    return ir_estimated_count(home->node) > longest * ir_size_estimate(facts->write_rows);
}

static fusion_reason reason_to_separate(const grouper *state, const fusion_store *reader,
                                        const fusion_access *read) {
    const home_facts *facts = facts_of(state, read->home);
    IR_ASSERT(state->context, facts->writers.items != NULL);
    if (fusion_is_whole(reader) || facts->has_whole_writer) {
        bool has_loop =
            reader->body != NULL || facts->writers.items[facts->writers.count - 1]->body != NULL;
        return has_loop ? FUSION_BESIDE_LOOP : FUSION_BESIDE_ROUTINE;
    }
    if (facts->writers.items[0]->epoch != reader->epoch) {
        return fusion_is_commit(reader->scope, reader->epoch) ? FUSION_UPDATE_READS
                                                              : FUSION_READER_AWAITS_SIZE;
    }
    const ir_size *rows = shared_rows(state, read);
    if (!ir_size_is(rows, 1) && has_long_pieces(state, read->home)) {
        return FUSION_LONG_PIECES;
    }
    if (!fits_the_cache(rows, fmax(reader->products, facts_of(state, read->home)->write_products),
                        ir_estimated_count(read->home->node))) {
        return FUSION_LARGE_DOT;
    }
    if (keeps_threads_busy(rows, fusion_work(reader) + facts->write_elements,
                           reader->products + facts->write_products)) {
        return FUSION_NO_REASON;
    }
    return ir_size_is(rows, 1) ? FUSION_ACROSS_ROWS : FUSION_FEW_SHARED_ROWS;
}

static const fusion_cause *cause_to_separate(const grouper *state, const fusion_store *reader,
                                             const fusion_access *read) {
    fusion_reason reason = reason_to_separate(state, reader, read);
    if (reason == FUSION_NO_REASON) {
        return NULL;
    }
    fusion_cause cause = {reason, reader, read->home, shared_rows(state, read)};
    const home_facts *facts = facts_of(state, read->home);
    if (reason == FUSION_LARGE_DOT) {
        cause.user = reader->products >= facts->write_products ? reader : facts->busiest_writer;
        cause.figure =
            fmax(reader->products, facts->write_products) / fmax(ir_size_estimate(cause.size), 1);
    }
    return ir_copy(state->context, &cause, sizeof(cause));
}

// Raises a level to another, or to one above it if there is a cause to separate the two.
static void raise_level(store_level *level, store_level other, const fusion_cause *cause) {
    store_level least = cause == NULL ? other : (store_level){other.height + 1, cause};
    if (least.height > level->height) {
        *level = least;
    }
}

// A store comes before those that read what it writes, and those that overwrite what it reads.
static store_level level_of(const grouper *state, const fusion_store *store) {
    store_level level = {0};
    for (size_t i = 0; i < store->writes.count; i++) {
        raise_level(&level, facts_of(state, store->writes.items[i].home)->level, NULL);
    }
    for (size_t i = 0; i < store->reads.count; i++) {
        const fusion_access *read = &store->reads.items[i];
        const member *writer = facts_of(state, read->home)->next_writer;
        if (writer != NULL) {
            raise_level(&level, (store_level){writer->level, writer->store->barrier},
                        cause_to_separate(state, store, read));
        }
    }
    return level;
}

static void assign_levels(grouper *state) {
    for (size_t id = state->scope->stores.count; id-- > 0;) {
        fusion_store *store = state->scope->stores.items[id];
        store_level level = level_of(state, store);
        state->members[id] = (member){store, level.height, id};
        store->barrier = level.barrier;
        for (size_t i = 0; i < store->writes.count; i++) {
            const member **next = &facts_of(state, store->writes.items[i].home)->next_writer;
            *next = *next != NULL && (*next)->level > level.height ? *next : &state->members[id];
        }
        for (size_t i = 0; i < store->reads.count; i++) {
            fusion_home *home = store->reads.items[i].home;
            home_facts *facts = facts_of(state, home);
            if (facts->writers.count == 0) {
                continue;
            }
            const fusion_cause *cause = cause_to_separate(state, store, &store->reads.items[i]);
            if (cause != NULL && state->fuses && home->place == FUSION_MEMORY) {
                home->why_in_memory = *cause;
            }
            raise_level(&facts->level, level, cause);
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

bool have_same_domain(const fusion_store *a, const fusion_store *b) {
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

// Whether the store writes less than a cache line of each row that starts at this axis.
static bool is_an_edge(const fusion_store *store, int axis) {
    ir_context *context = store->value->graph->context;
    const ir_size *run = ir_shape_product(context, &store->domain, axis, store->domain.rank);
    return run->range.high < LOOP_ALIGNMENT / (int64_t)wf_dtype_size(store->value->dtype);
}

// Whether two pieces of a concat share cache lines in each of the same rows, even if other pieces
// lie before or after those rows.
static bool fill_the_same_rows(const fusion_store *a, const fusion_store *b) {
    const ir_node *whole = a->whole;
    if (whole == NULL || whole != b->whole || (whole->op != IR_CONCAT && whole->op != IR_NEXT)) {
        return false;
    }
    int axis = 0;
    while (axis < whole->shape.rank && a->offset.sizes[axis] == b->offset.sizes[axis] &&
           a->domain.sizes[axis] == b->domain.sizes[axis]) {
        axis++;
    }
    const ir_size *row =
        ir_shape_product(whole->graph->context, &whole->shape, axis, whole->shape.rank);
    const ir_size *rows = ir_shape_product(whole->graph->context, &a->domain, 0, axis);
    bool has_edge = ir_size_estimate(rows) >= MIN_ROWS && a->products + b->products == 0 &&
                    (is_an_edge(a, axis) || is_an_edge(b, axis));
    return axis > 0 && (row->range.high <= MAX_INTERLEAVED_ROW || has_edge);
}

// Siblings share their passes over memory: readers of one input, and pieces of one concat.
static void unite_sibling(grouper *state, const fusion_store *store, const fusion_access *access,
                          bool writes) {
    const fusion_store **last = &facts_of(state, access->home)->last_user;
    bool is_shared = *last != NULL && access->home->place != FUSION_CONSTANT;
    bool has_rows = writes && !ir_size_is(access->rows, 1) && !has_long_pieces(state, access->home);
    if (is_shared && (have_same_domain(*last, store) || has_rows ||
                      (writes && fill_the_same_rows(*last, store)))) {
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

// A loop's body is first tried as one group, related or not. Returns why it is not one kernel.
static fusion_cause try_one_kernel(grouper *state) {
    const fusion_scope *scope = state->scope;
    if (!state->fuses) {
        return (fusion_cause){FUSION_OFF};
    }
    if (scope->sizes.count > 0) {
        return (fusion_cause){FUSION_BODY_DEFINES_SIZE,
                              .size = ir_defined_size(scope->sizes.items[0])};
    }
    if (scope->condition != NULL) {
        return (fusion_cause){FUSION_BODY_CHECKS_SIZES, .condition = scope->condition};
    }
    for (size_t id = 0; id < scope->stores.count; id++) {
        if (fusion_is_whole(scope->stores.items[id])) {
            return (fusion_cause){FUSION_BODY_HAS_WHOLE, scope->stores.items[id]};
        }
        state->members[id] = (member){scope->stores.items[id]};
    }
    cut_into_kernels(state);
    return scope->kernels.count == 0 ? (fusion_cause){FUSION_BODY_IS_EMPTY}
                                     : scope->kernels.items[0]->why_ends;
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
    if (scope->loop != NULL) {
        scope->why_not_in_tiles = try_one_kernel(state);
        scope->runs_in_tiles = scope->why_not_in_tiles.reason == FUSION_NO_REASON;
    }
    if (!scope->runs_in_tiles) {
        assign_levels(state);
        if (state->fuses) {
            form_groups(state);
        }
        cut_into_kernels(state);
    }
}
