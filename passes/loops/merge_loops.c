// A value's level is the longest chain of loops that it waits for in its block. Loops of one level
// are independent, so once a block is sorted by level, any of them can share a body.
#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

typedef struct leveller {
    ir_context *context;
    size_t *levels; // by id; zero outside the block at hand
    size_t level;   // the highest that the value at hand uses
} leveller;

static void note_uses(leveller *state, const loop_value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && state->levels[values[i]->id] > state->level) {
            state->level = state->levels[values[i]->id];
        }
    }
}

static void note_operands(const loop_value *value, void *argument) {
    note_uses(argument, value->is.operands, LOOP_MAX_OPERANDS);
    for (size_t i = 0; value->is.op == LOOP_FOR && i < value->is.loop->carries.count; i++) {
        note_uses(argument, value->is.loop->carries.items[i].initial, IR_MAX_PARTS);
        note_uses(argument, value->is.loop->carries.items[i].next, IR_MAX_PARTS);
    }
}

static void set_level(leveller *state, const loop_value *value, size_t level, size_t after) {
    state->levels[value->id] = level;
    for (size_t i = 0; value->is.op == LOOP_FOR && i < value->is.loop->carries.count; i++) {
        const loop_value *const *results = value->is.loop->carries.items[i].result;
        for (int part = 0; part < IR_MAX_PARTS && results[part] != NULL; part++) {
            state->levels[results[part]->id] = after;
        }
    }
}

// Other values have even levels and loops have odd ones. Returns the highest.
static size_t assign_levels(leveller *state, const loop_block *block) {
    size_t highest = 0;
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *value = block->values.items[i];
        state->level = 0;
        note_operands(value, state);
        if (value->is.op == LOOP_FOR) {
            loop_visit(value->is.loop->body, note_operands, state);
            state->level++;
        }
        // A store may overwrite what an earlier loop loads.
        if (value->is.op == LOOP_STORE && state->level < highest) {
            state->level = highest + (highest % 2);
        }
        set_level(state, value, state->level, state->level + 1);
        highest = state->level > highest ? state->level : highest;
    }
    return highest;
}

static bool absorb(ir_context *context, loop_for *loop, const loop_for *other) {
    if (loop->kind != other->kind || loop->operand != other->operand ||
        loop->variable != other->variable || loop->range.start != other->range.start ||
        loop->range.end != other->range.end) {
        return false;
    }
    for (size_t i = 0; i < other->body->values.count; i++) {
        IR_PUSH(context, &loop->body->values, other->body->values.items[i]);
    }
    for (size_t i = 0; i < other->carries.count; i++) {
        IR_PUSH(context, &loop->carries, other->carries.items[i]);
    }
    return true;
}

// This leaves values with the wrong `block`, and with duplicates. Copying the nest mends both.
static void merge_in_place(leveller *state, loop_block *block) {
    loop_block old = *block;
    size_t highest = assign_levels(state, &old);
    *block = (loop_block){0};
    for (size_t level = 0; level <= highest; level++) {
        size_t first = block->values.count;
        for (size_t i = 0; i < old.values.count; i++) {
            const loop_value *value = old.values.items[i];
            bool is_placed = state->levels[value->id] != level;
            for (size_t j = first;
                 !is_placed && value->is.op == LOOP_FOR && j < block->values.count; j++) {
                is_placed = absorb(state->context, block->values.items[j]->is.loop, value->is.loop);
            }
            if (!is_placed) {
                IR_PUSH(state->context, &block->values, value);
            }
        }
    }
    for (size_t i = 0; i < old.values.count; i++) {
        set_level(state, old.values.items[i], 0, 0);
    }
    for (size_t i = 0; i < block->values.count; i++) {
        if (block->values.items[i]->is.op == LOOP_FOR) {
            merge_in_place(state, block->values.items[i]->is.loop->body);
        }
    }
}

loop_nest merge_loops(const loop_schedule *schedule, loop_nest nest) {
    ir_context *context = schedule->context;
    loop_nest spare = loop_transform(context, schedule->target, nest, NULL, NULL);
    merge_in_place(&(leveller){context, IR_NEW_ARRAY(context, size_t, spare.value_count)},
                   spare.block);
    return loop_transform(context, schedule->target, spare, NULL, NULL);
}
