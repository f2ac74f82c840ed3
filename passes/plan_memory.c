#include "passes/plan_memory.h"

// Looking further for a free slot that fits would make long programs quadratic.
enum {
    SLOTS_SEARCHED = 64
};

typedef struct slot {
    const ir_size *offset;
    const ir_size *bytes;
} slot;

typedef IR_ARRAY(slot) slot_list;
typedef IR_ARRAY(const fusion_home *) home_list;

typedef struct lifetimes {
    home_list *born;  // by a kernel's position: it is the first to use them
    home_list *dying; // it is the last to read them
} lifetimes;

static void extend_life(const fusion_scope *scope, fusion_store *const *users, size_t count,
                        size_t *first, size_t *last) {
    for (size_t i = 0; i < count; i++) {
        size_t kernel = fusion_store_in(users[i], scope)->stage->kernel->position;
        *first = kernel < *first ? kernel : *first;
        *last = kernel > *last ? kernel : *last;
    }
}

// Homes that trade places live as long as any of them does. Returns NULL after the last.
static const fusion_home *next_in_ring(const fusion_home *first, const fusion_home *member) {
    return member->next_swapped == first ? NULL : member->next_swapped;
}

static const fusion_scope *lasting_scope(const fusion_home *home) {
    const fusion_scope *scope = home->scope;
    for (const fusion_home *member = home; member != NULL; member = next_in_ring(home, member)) {
        scope = member->scope->id < scope->id ? member->scope : scope;
    }
    while (scope->runs_in_tiles) {
        scope = scope->store->scope;
    }
    return scope;
}

// By scope id. A whole loop counts as one kernel of the scope around it.
static lifetimes *find_lifetimes(const fusion_plan *plan, home_life *noted) {
    ir_context *context = plan->graph->context;
    lifetimes *lives = IR_NEW_ARRAY(context, lifetimes, plan->scopes.count);
    for (size_t id = 0; id < plan->scopes.count; id++) {
        size_t count = plan->scopes.items[id]->kernels.count;
        lives[id] = (lifetimes){IR_NEW_ARRAY(context, home_list, count),
                                IR_NEW_ARRAY(context, home_list, count)};
    }
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place != FUSION_MEMORY || home->writers.count + home->readers.count == 0) {
            continue;
        }
        const fusion_scope *scope = lasting_scope(home);
        size_t first = SIZE_MAX;
        size_t last = 0;
        for (const fusion_home *member = home; member != NULL;
             member = next_in_ring(home, member)) {
            extend_life(scope, member->writers.items, member->writers.count, &first, &last);
            extend_life(scope, member->readers.items, member->readers.count, &first, &last);
        }
        IR_PUSH(context, &lives[scope->id].born[first], home);
        // The entry itself reads a size, after the epoch's last kernel.
        bool dies = home->node->op != IR_DEFINE_SIZE;
        if (dies) {
            IR_PUSH(context, &lives[scope->id].dying[last], home);
        }
        noted[id] =
            (home_life){scope->kernels.items[first], dies ? scope->kernels.items[last] : NULL};
    }
    return lives;
}

// Takes the smallest free slot that provably fits, or else extends the segment.
static slot take_slot(slot_list *unused, const ir_size *bytes, const ir_size **segment_bytes) {
    slot *best = NULL;
    for (size_t i = unused->count, searched = 0; i-- > 0 && searched < SLOTS_SEARCHED; searched++) {
        slot *candidate = &unused->items[i];
        if (ir_size_at_most(bytes, candidate->bytes) &&
            (best == NULL || ir_size_estimate(candidate->bytes) < ir_size_estimate(best->bytes))) {
            best = candidate;
        }
    }
    if (best == NULL) {
        slot added = {*segment_bytes, bytes};
        *segment_bytes = ir_size_add(*segment_bytes, bytes);
        return added;
    }
    slot taken = *best;
    *best = unused->items[--unused->count];
    return taken;
}

static memory_segment *plan_scope(lowering *shared, const fusion_scope *scope, lifetimes lives,
                                  size_t first_block, slot *slots) {
    ir_context *context = shared->program->context;
    size_t epoch_count = scope->sizes.count + 1;
    memory_segment *segments = IR_NEW_ARRAY(context, memory_segment, epoch_count);
    for (size_t epoch = 0; epoch < epoch_count; epoch++) {
        segments[epoch] = (memory_segment){first_block + epoch, ir_size_constant(context, 0)};
    }
    slot_list *unused = IR_NEW_ARRAY(context, slot_list, epoch_count);
    for (size_t k = 0; k < scope->kernels.count; k++) {
        size_t epoch = scope->kernels.items[k]->epoch;
        for (size_t i = 0; i < lives.born[k].count; i++) {
            size_t id = lives.born[k].items[i]->id;
            loop_buffer *buffer = shared->buffers[id];
            slots[id] = take_slot(&unused[epoch], loop_align(loop_buffer_bytes(buffer)),
                                  &segments[epoch].bytes);
            buffer->place = segments[epoch].block;
            buffer->offset = slots[id].offset;
            IR_PUSH(context, &shared->program->temporaries, buffer);
            buffer->is_swapped = lives.born[k].items[i]->next_swapped != NULL;
            if (buffer->is_swapped) {
                IR_PUSH(context, &segments[epoch].swapped, buffer);
            }
        }
        for (size_t i = 0; i < lives.dying[k].count; i++) {
            size_t id = lives.dying[k].items[i]->id;
            IR_PUSH(context, &unused[shared->buffers[id]->place - first_block], slots[id]);
        }
    }
    return segments;
}

memory_segment **plan_memory(lowering *shared) {
    const fusion_plan *plan = shared->plan;
    ir_context *context = plan->graph->context;
    memory_segment **segments = IR_NEW_ARRAY(context, memory_segment *, plan->scopes.count);
    slot *slots = IR_NEW_ARRAY(context, slot, plan->homes.count);
    const lifetimes *lives = find_lifetimes(plan, shared->notes->lives);
    size_t block_count = plan->block_count;
    for (size_t id = 0; id < plan->scopes.count; id++) {
        segments[id] = plan_scope(shared, plan->scopes.items[id], lives[id], block_count, slots);
        block_count += plan->scopes.items[id]->sizes.count + 1;
    }
    return segments;
}
