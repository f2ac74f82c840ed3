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
    home_list *born;  // by kernel id: it is the first to write them
    home_list *dying; // it is the last to read them
} lifetimes;

static lifetimes find_lifetimes(const fusion_plan *plan) {
    ir_context *context = plan->graph->context;
    lifetimes lives = {IR_NEW_ARRAY(context, home_list, plan->kernels.count),
                       IR_NEW_ARRAY(context, home_list, plan->kernels.count)};
    for (size_t id = 0; id < plan->homes.count; id++) {
        const fusion_home *home = plan->homes.items[id];
        if (home->place != FUSION_MEMORY) {
            continue;
        }
        size_t first = SIZE_MAX;
        size_t last = 0;
        for (size_t i = 0; i < home->writers.count; i++) {
            size_t kernel = home->writers.items[i]->stage->kernel->id;
            first = kernel < first ? kernel : first;
        }
        for (size_t i = 0; i < home->readers.count; i++) {
            size_t kernel = home->readers.items[i]->stage->kernel->id;
            last = kernel > last ? kernel : last;
        }
        IR_PUSH(context, &lives.born[first], home);
        // The entry itself reads a size, after the epoch's last kernel.
        if (home->node->op != IR_DEFINE_SIZE) {
            IR_PUSH(context, &lives.dying[last], home);
        }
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

const ir_size **plan_memory(lowering *shared) {
    const fusion_plan *plan = shared->plan;
    ir_context *context = plan->graph->context;
    size_t epoch_count = plan->sizes.count + 1;
    const ir_size **segments = IR_NEW_ARRAY(context, const ir_size *, epoch_count);
    for (size_t epoch = 0; epoch < epoch_count; epoch++) {
        segments[epoch] = ir_size_constant(context, 0);
    }
    slot_list *unused = IR_NEW_ARRAY(context, slot_list, epoch_count);
    slot *slots = IR_NEW_ARRAY(context, slot, plan->homes.count);
    lifetimes lives = find_lifetimes(plan);
    for (size_t k = 0; k < plan->kernels.count; k++) {
        size_t epoch = plan->kernels.items[k]->epoch;
        for (size_t i = 0; i < lives.born[k].count; i++) {
            size_t id = lives.born[k].items[i]->id;
            loop_buffer *buffer = shared->buffers[id];
            slots[id] =
                take_slot(&unused[epoch], loop_align(loop_buffer_bytes(buffer)), &segments[epoch]);
            buffer->place = epoch;
            buffer->offset = slots[id].offset;
            IR_PUSH(context, &shared->program->temporaries, buffer);
        }
        for (size_t i = 0; i < lives.dying[k].count; i++) {
            size_t id = lives.dying[k].items[i]->id;
            IR_PUSH(context, &unused[shared->buffers[id]->place], slots[id]);
        }
    }
    return segments;
}
