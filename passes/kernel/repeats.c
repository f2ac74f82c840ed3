// Recognises a kernel that differs from an earlier one only in its buffers, so that it need not be
// scheduled or emitted again. A kernel's key holds all that the later steps look at. Variables and
// buffers are numbered as they first appear in it.
#include <string.h>

#include "ir/loop_program.h"
#include "passes/kernel/kernel_builder.h"

typedef IR_ARRAY(const loop_buffer *) buffer_list;

struct kernel_key {
    ir_context *context;
    IR_ARRAY(uint8_t) bytes;
    ir_map numbers; // by the address of a size or a buffer
    buffer_list buffers;
};

typedef struct first_kernel {
    const loop_kernel *kernel;
    const fusion_kernel *fused;
    const loop_buffer *const *buffers;
} first_kernel;

// Seven bits in each byte, since most words are small.
static void put(kernel_key *key, uint64_t word) {
    const uint8_t more = 0x80;
    for (; word >= more; word >>= 7) {
        IR_PUSH(key->context, &key->bytes, (uint8_t)(word | more));
    }
    IR_PUSH(key->context, &key->bytes, (uint8_t)word);
}

// Returns whether the thing is new, and so has still to be described.
static bool put_number(kernel_key *key, const void *thing) {
    const size_t *known = ir_map_get(&key->numbers, (const void *)&thing, sizeof(thing));
    size_t number = known != NULL ? *known : key->numbers.count + 1;
    put(key, thing == NULL ? 0 : number);
    if (thing == NULL || known != NULL) {
        return false;
    }
    ir_map_put(key->context, &key->numbers, (const void *)&thing, sizeof(thing),
               ir_copy(key->context, &number, sizeof(number)));
    return true;
}

static bool has_variable(const ir_size *size) {
    for (size_t i = 0; i < size->leaf_count; i++) {
        if (size->leaves[i]->kind == IR_ATOM_VARIABLE) {
            return true;
        }
    }
    return false;
}

static void put_size(kernel_key *key, const ir_size *size);

static void put_atom(kernel_key *key, const ir_atom *atom) {
    put(key, atom->kind);
    put_size(key, atom->left);
    put_size(key, atom->right);
    if (atom->kind == IR_ATOM_VARIABLE) {
        put(key, ir_bits_from_double(WF_FLOAT64, atom->estimate));
        put(key, ir_hash(atom->name, strlen(atom->name))); // which only dumps show
    }
}

static void put_size(kernel_key *key, const ir_size *size) {
    if (!put_number(key, size)) {
        return;
    }
    put(key, has_variable(size) ? 0 : size->id + 1);
    if (!has_variable(size)) {
        return;
    }
    if (ir_size_atom(size) != NULL) {
        put(key, 0);
        put_atom(key, ir_size_atom(size));
        return;
    }
    put(key, size->term_count);
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        put(key, (uint64_t)term->coefficient);
        put(key, term->factor_count);
        for (size_t j = 0; j < term->factor_count; j++) {
            put_size(key, term->factors[j]->size);
        }
    }
}

static void put_buffer(kernel_key *key, const loop_buffer *buffer) {
    if (put_number(key, buffer)) {
        IR_PUSH(key->context, &key->buffers, buffer);
        put(key, buffer->kind == LOOP_BUFFER_SCRATCH);
        put(key, buffer->dtype);
        put_size(key, buffer->count);
        put(key, (uintptr_t)buffer->data); // unrolling may bring some of it into the code
    }
}

static void put_values(kernel_key *key, const loop_value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        put(key, values[i] == NULL ? 0 : values[i]->id + 1);
    }
}

static void put_block(kernel_key *key, const loop_block *block);

static void put_loop(kernel_key *key, const loop_for *loop) {
    put(key, loop->kind);
    put_size(key, loop->variable);
    put_size(key, loop->range.start);
    put_size(key, loop->range.end);
    put(key, (uint64_t)loop->range.step);
    put(key, loop->is_tail);
    put(key, loop->is_known_to_run);
    put(key, loop->carries.count);
    for (size_t i = 0; i < loop->carries.count; i++) {
        const loop_carry *carry = &loop->carries.items[i];
        put(key, carry->combiner);
        put_values(key, carry->initial, IR_MAX_PARTS);
        put_values(key, carry->carried, IR_MAX_PARTS);
        put_values(key, carry->next, IR_MAX_PARTS);
        put_values(key, carry->result, IR_MAX_PARTS);
    }
    put_block(key, loop->body);
}

static void put_block(kernel_key *key, const loop_block *block) {
    put(key, block->values.count);
    for (size_t i = 0; i < block->values.count; i++) {
        // The copy has all the instruction's other fields, even those that are added later.
        loop_instruction rest = block->values.items[i]->is;
        put(key, block->values.items[i]->id);
        put_values(key, rest.operands, LOOP_MAX_OPERANDS);
        put_size(key, rest.index);
        put_size(key, rest.stride);
        put_buffer(key, rest.buffer);
        const loop_for *loop = rest.loop;
        memset((void *)rest.operands, 0, sizeof(rest.operands));
        rest.index = rest.stride = NULL;
        rest.buffer = NULL;
        rest.loop = NULL;
        uint64_t words[sizeof(rest) / sizeof(uint64_t)];
        memcpy(words, &rest, sizeof(words));
        for (size_t j = 0; j < IR_COUNT(words); j++) {
            put(key, words[j]);
        }
        if (rest.op == LOOP_FOR) {
            put_loop(key, loop);
        }
    }
}

static void put_sizes(kernel_key *key, const ir_size *const *sizes, size_t count) {
    put(key, count);
    for (size_t i = 0; i < count; i++) {
        put_size(key, sizes[i]);
    }
}

const kernel_key *key_of_kernel(const kernel_builder *state) {
    kernel_key *key = IR_NEW(state->plain.context, kernel_key);
    key->context = state->plain.context;
    put_size(key, state->fused->rows);
    put(key, state->stage_count);
    for (size_t s = 0; s < state->stage_count; s++) {
        const kernel_stage *stage = &state->stages[s];
        const fusion_store *first = stage->fused->stores.items[0];
        if (stage->call != NULL || stage->loop != NULL || first->splits != NULL) {
            return NULL;
        }
        put_sizes(key, first->domain.sizes, (size_t)first->domain.rank);
        put_sizes(key, stage->body.axes.items, stage->body.axes.count);
        put_block(key, stage->body.point.block);
    }
    for (size_t i = 0; i < state->scratch.count; i++) {
        put_buffer(key, state->scratch.items[i]);
    }
    return key;
}

void remember_kernel(const kernel_builder *state, const kernel_key *key,
                     const loop_kernel *kernel) {
    first_kernel first = {
        kernel, state->fused,
        (const loop_buffer *const *)ir_copy(state->context, (const void *)key->buffers.items,
                                            key->buffers.count * sizeof(const loop_buffer *))};
    ir_map_put(state->context, &state->shared->kernels, key->bytes.items, key->bytes.count,
               ir_copy(state->context, &first, sizeof(first)));
}

loop_kernel *repeat_kernel(const kernel_builder *state, const kernel_key *key) {
    ir_context *context = state->context;
    const first_kernel *first =
        ir_map_get(&state->shared->kernels, key->bytes.items, key->bytes.count);
    if (first == NULL) {
        return NULL;
    }
    loop_kernel *kernel = ir_copy(context, first->kernel, sizeof(*kernel));
    kernel->original = first->kernel;
    for (size_t i = 0; i < key->buffers.count; i++) {
        ir_map_put(context, &kernel->own_buffers, (const void *)&first->buffers[i],
                   sizeof(const loop_buffer *), key->buffers.items[i]);
    }
    note_repeat(state, first->fused, kernel);
    return kernel;
}
