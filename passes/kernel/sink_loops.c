// A counted loop whose one stage walks along rows moves inside that stage's axes. What it carries
// then stays in registers, and the scheduler can transpose its elements as it does a scan's.
//
//     for t: for i: c[i] = f(c[i], x[i, t])  ->  for i: for t: a = f(a, x[i, t])
#include "ir/loops.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel/stage_survey.h"
#include "passes/loops/copy.h"

typedef struct sinker {
    IR_ARRAY(const loop_value *) stores; // of the carried values
    loop_for *loop;                      // which has a carry for each
} sinker;

static void find_check(const loop_value *value, void *is_found) {
    *(bool *)is_found |= value->is.op == LOOP_CHECK;
}

static bool is_loaded(const stage_survey *survey, const loop_buffer *buffer) {
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_instruction *access = &survey->accesses.items[i]->is;
        if (access->op == LOOP_LOAD && access->buffer == buffer) {
            return true;
        }
    }
    return false;
}

// Whether each point uses one element of the store's buffer, the same in every iteration.
static bool carries_own_element(const stage_survey *survey, const loop_value *store,
                                const ir_size *iteration) {
    bool does = store->block->depth == 0 && !ir_size_uses(store->is.index, iteration);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_value *other = survey->accesses.items[i];
        does = does &&
               (other->is.buffer != store->is.buffer ||
                (other->is.index == store->is.index && other->is.operands[LOOP_OFFSETS] == NULL &&
                 (other == store || (other->is.op == LOOP_LOAD && other->id < store->id))));
    }
    return does;
}

// Lists the carried values. Returns false if one point's iterations may depend on another's.
static bool find_carried(ir_context *context, sinker *state, const stage_survey *survey,
                         const ir_size *iteration) {
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const loop_value *access = survey->accesses.items[i];
        bool is_stacked =
            ir_size_uses(access->is.index, iteration) && !is_loaded(survey, access->is.buffer);
        if (access->is.op == LOOP_STORE && !is_stacked) {
            if (!carries_own_element(survey, access, iteration)) {
                return false;
            }
            IR_PUSH(context, &state->stores, access);
        }
    }
    return state->stores.count > 0;
}

static bool carry_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    const sinker *state = copier->state;
    for (size_t i = 0; loop_is_access(old) && i < state->stores.count; i++) {
        loop_carry *carry = &state->loop->carries.items[i];
        if (old == state->stores.items[i]) {
            carry->next[0] = copies.items->values[old->is.operands[LOOP_STORED]->id];
            return true;
        }
        if (old->is.buffer == state->stores.items[i]->is.buffer) {
            copies.items->values[old->id] = carry->carried[0];
            return true;
        }
    }
    return false;
}

static loop_nest with_loop(const loop_schedule *plain, sinker *state, loop_nest point,
                           const ir_node *loop) {
    loop_builder *builder = loop_builder_new(plain->context, plain->target);
    const loop_value **initial =
        IR_NEW_ARRAY(plain->context, const loop_value *, state->stores.count);
    for (size_t i = 0; i < state->stores.count; i++) {
        const loop_instruction *store = &state->stores.items[i]->is;
        initial[i] =
            loop_emit(builder, &(loop_instruction){LOOP_LOAD, store->dtype, 1,
                                                   .index = store->index, .buffer = store->buffer});
    }
    const ir_size *step = ir_size_variable("step", ir_loop_limit(loop));
    state->loop = loop_open(builder, LOOP_SEQUENTIAL, step, loop_range_of(step));
    for (size_t i = 0; i < state->stores.count; i++) {
        loop_add_carry(builder, IR_COMBINE_LAST, &initial[i]);
    }
    loop_copier copier = loop_copier_new(builder, point, carry_rule, state);
    loop_copy_nest(&copier, &(loop_binding){ir_loop_iteration(loop), step});
    loop_close(builder);
    for (size_t i = 0; i < state->stores.count; i++) {
        loop_instruction store = state->stores.items[i]->is;
        store.operands[LOOP_STORED] = state->loop->carries.items[i].result[0];
        loop_emit(builder, &store);
    }
    return loop_finish(builder);
}

static void sink_loop(kernel_builder *state, kernel_stage *head, kernel_stage *stage) {
    const ir_size *iteration = ir_loop_iteration(head->loop->loop);
    stage_survey survey = survey_stage(state->plain.context, stage->body.point);
    // A failure names its iteration, and the earliest must win.
    bool may_fail = false;
    loop_visit(stage->body.point.block, find_check, &may_fail);
    sinker found = {0};
    if (!may_fail && survey.loops.count == 0 && is_contiguous_along(&survey, iteration, 1, NULL) &&
        find_carried(state->plain.context, &found, &survey, iteration)) {
        stage->body.point = with_loop(&state->plain, &found, stage->body.point, head->loop->loop);
        stage->trips = head->trips;
        head->is_sunk = true;
    }
}

void sink_loops(kernel_builder *state) {
    for (size_t s = 0; s < state->stage_count; s++) {
        kernel_stage *head = &state->stages[s];
        if (head->loop != NULL && head->loop->go == NULL && head->loop_end == s + 2) {
            sink_loop(state, head, head + 1);
        }
    }
}
