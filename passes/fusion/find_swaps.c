// In a loop around kernels, a copy whose source is finished with need move nothing: the two homes
// can trade places.
//
//     next = stencil(u); u = copy(next)  ->  next = stencil(u); swap u and next
#include "passes/fusion/fusion.h"

typedef IR_ARRAY(const fusion_store *) store_list;

static bool are_all_before(fusion_store *const *users, size_t count, const fusion_store *copy) {
    bool are = true;
    for (size_t i = 0; are && i < count; i++) {
        const fusion_store *user = fusion_store_in(users[i], copy->scope);
        are = user->stage->kernel->position <= copy->stage->kernel->position;
    }
    return are;
}

// Whether nothing reads the source of the first of these copies, which end a kernel, after it.
static bool ends_its_source(const fusion_plan *plan, const fusion_store *const *copies,
                            size_t count) {
    const fusion_home *source = fusion_copied_home(plan, copies[0]);
    for (size_t i = 1; i < count; i++) {
        if (copies[i]->home == source || fusion_copied_home(plan, copies[i]) == source) {
            return copies[i]->home == source;
        }
    }
    return source->scope == copies[0]->scope &&
           are_all_before(source->readers.items, source->readers.count, copies[0]) &&
           are_all_before(source->writers.items, source->writers.count, copies[0]);
}

static bool are_alike(const fusion_home *a, const fusion_home *b) {
    ir_context *context = a->node->graph->context;
    return a->place == FUSION_MEMORY && b->place == FUSION_MEMORY &&
           ir_shape_count(context, &a->node->shape) == ir_shape_count(context, &b->node->shape);
}

static void join_rings(fusion_home *a, fusion_home *b) {
    a->next_swapped = a->next_swapped != NULL ? a->next_swapped : a;
    b->next_swapped = b->next_swapped != NULL ? b->next_swapped : b;
    const fusion_home *member = a->next_swapped;
    while (member != a && member != b) {
        member = member->next_swapped;
    }
    if (member != b) {
        fusion_home *after_a = a->next_swapped;
        a->next_swapped = b->next_swapped;
        b->next_swapped = after_a;
    }
}

static void try_swaps(const fusion_plan *plan, fusion_kernel *kernel) {
    store_list copies = {0};
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_home *source = fusion_copied_home(plan, stage->stores.items[i]);
            if (source == NULL || !are_alike(source, stage->stores.items[i]->home)) {
                return;
            }
            IR_PUSH(plan->graph->context, &copies, stage->stores.items[i]);
        }
    }
    kernel->swaps = true;
    for (size_t i = 0; i < copies.count; i++) {
        kernel->swaps = kernel->swaps && ends_its_source(plan, copies.items + i, copies.count - i);
    }
    for (size_t i = 0; kernel->swaps && i < copies.count; i++) {
        join_rings(copies.items[i]->home, fusion_copied_home(plan, copies.items[i]));
    }
}

void find_swaps(const fusion_plan *plan) {
    for (size_t s = 1; s < plan->scopes.count; s++) {
        const fusion_scope *body = plan->scopes.items[s];
        for (size_t k = 0; !body->runs_in_tiles && k < body->kernels.count; k++) {
            try_swaps(plan, body->kernels.items[k]);
        }
    }
}
