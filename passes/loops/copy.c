#include "passes/loops/copy.h"

#include <string.h>

#include "ir/loop_program.h"

static void mark_parts(bool *live, const loop_value *const *parts) {
    for (int i = 0; i < IR_MAX_PARTS && parts[i] != NULL; i++) {
        live[parts[i]->id] = true;
    }
}

static void mark_live(bool *live, const loop_block *block) {
    for (size_t i = block->values.count; i-- > 0;) {
        const loop_value *value = block->values.items[i];
        if (value->is.op == LOOP_FOR) {
            const loop_for *loop = value->is.loop;
            for (size_t c = 0; c < loop->carries.count; c++) {
                mark_parts(live, loop->carries.items[c].initial);
                mark_parts(live, loop->carries.items[c].next);
            }
            mark_live(live, loop->body);
        }
        live[value->id] |= value->is.op == LOOP_FOR || loop_is_effect(value);
        for (int j = 0; live[value->id] && j < LOOP_MAX_OPERANDS; j++) {
            if (value->is.operands[j] != NULL) {
                live[value->is.operands[j]->id] = true;
            }
        }
    }
}

loop_copier loop_copier_new(loop_builder *builder, loop_nest old, loop_rule *rule, void *state) {
    bool *live = IR_NEW_ARRAY(builder->context, bool, old.value_count);
    mark_live(live, old.block);
    return (loop_copier){builder, old, live, rule, state};
}

static const ir_size *look_up(const ir_atom *leaf, void *bindings) {
    for (const loop_binding *binding = bindings; binding != NULL; binding = binding->outer) {
        if (binding->variable == leaf->size) {
            return binding->value;
        }
    }
    return NULL;
}

const ir_size *loop_copy_size(const loop_copy *copy, const ir_size *size) {
    void *bindings = (void *)copy->bindings;
    for (size_t i = 0; size != NULL && bindings != NULL && i < size->leaf_count; i++) {
        if (look_up(size->leaves[i], bindings) != NULL) {
            return ir_size_rewrite(size->context, size, look_up, bindings);
        }
    }
    return size;
}

loop_range loop_copy_range(const loop_copy *copy, loop_range range) {
    return (loop_range){loop_copy_size(copy, range.start), loop_copy_size(copy, range.end),
                        range.step};
}

// Whether the copy of a size has lost a variable to simplification, as (4*a + b) // 4 loses b.
static bool loses_a_variable(const loop_copy *copy, const ir_size *old, const ir_size *copied) {
    for (size_t i = 0; copied != old && i < old->leaf_count; i++) {
        const ir_size *value = look_up(old->leaves[i], (void *)copy->bindings);
        value = value != NULL ? value : old->leaves[i]->size;
        for (size_t j = 0; j < value->leaf_count; j++) {
            const ir_atom *leaf = value->leaves[j];
            if (leaf->kind == IR_ATOM_VARIABLE && !ir_size_uses(copied, leaf->size)) {
                return true;
            }
        }
    }
    return false;
}

// A proof may have rested on a lost variable's loop running. A simpler index may also gain one.
static loop_order order_of_copy(const loop_copy *copy, const loop_instruction *old,
                                const loop_instruction *copied) {
    if (old->op == LOOP_CHECK && old->operands[1]->is.op == LOOP_SIZE) {
        const ir_size *position = old->operands[1]->is.index;
        bool is_lost = loses_a_variable(copy, position, loop_copy_size(copy, position));
        return is_lost ? LOOP_CAUTIOUS : (loop_order)old->order;
    }
    if (old->op != LOOP_LOAD || old->order == LOOP_ORDERED ||
        !loses_a_variable(copy, old->index, copied->index)) {
        return (loop_order)old->order;
    }
    bool is_one_element = old->lanes == 1 && old->operands[LOOP_OFFSETS] == NULL;
    return is_one_element ? loop_order_of(copied->index, old->buffer->count) : LOOP_CAUTIOUS;
}

loop_instruction loop_copy_instruction(const loop_copy *copy, const loop_value *old) {
    loop_instruction instruction = old->is;
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        if (instruction.operands[i] != NULL) {
            instruction.operands[i] = copy->values[instruction.operands[i]->id];
        }
    }
    instruction.index = loop_copy_size(copy, instruction.index);
    instruction.stride = loop_copy_size(copy, instruction.stride);
    instruction.order = (int16_t)order_of_copy(copy, &old->is, &instruction);
    return instruction;
}

static void copy_value(loop_copier *copier, loop_copies copies, const loop_value *old) {
    if (old->is.op == LOOP_FOR) {
        const loop_for *loop = old->is.loop;
        loop_copy_start(copies, loop);
        loop_copy_over(copier, copies, loop, loop_copy_range(copies.items, loop->range), NULL);
        return;
    }
    for (size_t i = 0; i < copies.count; i++) {
        loop_instruction instruction = loop_copy_instruction(&copies.items[i], old);
        copies.items[i].values[old->id] = loop_emit(copier->builder, &instruction);
    }
}

static void copy_block(loop_copier *copier, loop_copies copies, const loop_block *block) {
    for (size_t i = 0; i < block->values.count; i++) {
        const loop_value *old = block->values.items[i];
        if (copier->live[old->id] && (copier->rule == NULL || !copier->rule(copier, copies, old))) {
            copy_value(copier, copies, old);
        }
    }
}

void loop_copy_nest(loop_copier *copier, const loop_binding *bindings) {
    ir_context *context = copier->builder->context;
    loop_copy copy = {IR_NEW_ARRAY(context, const loop_value *, copier->old.value_count), bindings};
    copy_block(copier, (loop_copies){&copy, 1}, copier->old.block);
}

loop_nest loop_transform(ir_context *context, const ir_target *target, loop_nest old,
                         loop_rule *rule, void *state) {
    loop_copier copier = loop_copier_new(loop_builder_new(context, target), old, rule, state);
    loop_copy_nest(&copier, NULL);
    return loop_finish(copier.builder);
}

static bool keep_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    if (old->is.op != LOOP_SHUFFLE) {
        return false;
    }
    loop_instruction is = loop_copy_instruction(copies.items, old);
    copies.items->values[old->id] =
        loop_shuffle(copier->builder, is.operands[0], is.operands[1], is.picks, is.lanes);
    return true;
}

loop_nest loop_keep(ir_context *scratch, const ir_target *target, loop_nest old) {
    loop_builder *builder = loop_builder_new(scratch->owner, target);
    builder->workspace = scratch;
    loop_copier copier = loop_copier_new(builder, old, keep_rule, NULL);
    loop_copy_nest(&copier, NULL);
    return loop_finish(builder);
}

loop_copies loop_fork(const loop_copier *copier, loop_copies copies, size_t factor) {
    ir_context *context = copier->builder->context;
    loop_copies forks = {IR_NEW_ARRAY(context, loop_copy, copies.count * factor),
                         copies.count * factor};
    size_t bytes = copier->old.value_count * sizeof(const loop_value *);
    for (size_t i = 0; i < forks.count; i++) {
        const loop_copy *parent = &copies.items[i / factor];
        forks.items[i] = (loop_copy){ir_copy(context, parent->values, bytes), parent->bindings};
    }
    return forks;
}

static loop_parts get_parts(const loop_copy *copy, const loop_value *const *old) {
    return (loop_parts){
        {copy->values[old[0]->id], old[1] == NULL ? NULL : copy->values[old[1]->id]}};
}

static void set_parts(loop_copy *copy, const loop_value *const *old,
                      const loop_value *const *parts) {
    for (int i = 0; i < IR_MAX_PARTS && old[i] != NULL; i++) {
        copy->values[old[i]->id] = parts[i];
    }
}

loop_parts loop_accumulator(const loop_copy *copy, const loop_carry *old) {
    return get_parts(copy, old->result);
}

void loop_set_accumulator(loop_copy *copy, const loop_carry *old, loop_parts parts) {
    set_parts(copy, old->result, parts.part);
}

// Visits each accumulator of each copy, always in the same order.
// NOLINTBEGIN(bugprone-macro-parentheses): `copy` and `carry` are names that it declares.
#define FOR_EACH_ACCUMULATOR(copy, carry, copies, old)                                         \
    for (loop_copy *copy = (copies).items; (copy) < (copies).items + (copies).count; (copy)++) \
        for (const loop_carry *carry = (old)->carries.items;                                   \
             (carry) != NULL && (carry) < (old)->carries.items + (old)->carries.count; (carry)++)
// NOLINTEND(bugprone-macro-parentheses)

void loop_copy_start(loop_copies copies, const loop_for *old) {
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        loop_set_accumulator(copy, carry, get_parts(copy, carry->initial));
    }
}

loop_opening loop_copy_open(loop_copier *copier, loop_copies copies, const loop_for *old,
                            const ir_size *variable, loop_range range) {
    if (old->kind != LOOP_LET && ir_size_is(loop_range_trips(range), 1)) {
        return (loop_opening){NULL, range.start};
    }
    loop_for *loop = loop_open(copier->builder, old->kind, variable, range);
    loop->is_tail = old->is_tail;
    if (old->kind == LOOP_LET) {
        loop->operand = copies.items->values[old->operand->id];
        IR_ASSERT(copier->builder->context, loop->operand->is.lanes == 1);
    }
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        loop_parts initial = loop_accumulator(copy, carry);
        set_parts(copy, carry->result,
                  loop_add_carry(copier->builder, carry->combiner, initial.part)->carried);
    }
    return (loop_opening){loop, variable};
}

void loop_copy_close(loop_copier *copier, loop_copies copies, const loop_for *old,
                     loop_opening opening) {
    if (opening.loop == NULL) {
        return;
    }
    size_t position = 0;
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        loop_carry *added = &opening.loop->carries.items[position++];
        loop_parts next = splat_parts(copier->builder, loop_accumulator(copy, carry),
                                      added->carried[0]->is.lanes);
        memcpy((void *)added->next, (const void *)next.part, sizeof(next.part));
    }
    loop_close(copier->builder);
    position = 0;
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        set_parts(copy, carry->result, opening.loop->carries.items[position++].result);
    }
}

void loop_copy_body(loop_copier *copier, loop_copies copies, const loop_for *old,
                    const ir_size *index, const int64_t *shifts) {
    loop_copies inner = {IR_NEW_ARRAY(copier->builder->context, loop_copy, copies.count),
                         copies.count};
    for (size_t i = 0; i < copies.count; i++) {
        loop_binding binding = {old->variable, ir_size_offset(index, shifts ? shifts[i] : 0),
                                copies.items[i].bindings};
        inner.items[i] = copies.items[i];
        if (binding.value != binding.variable) {
            inner.items[i].bindings = ir_copy(copier->builder->context, &binding, sizeof(binding));
        }
    }
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        set_parts(copy, carry->carried, loop_accumulator(copy, carry).part);
    }
    copy_block(copier, inner, old->body);
    FOR_EACH_ACCUMULATOR(copy, carry, copies, old) {
        loop_set_accumulator(copy, carry, get_parts(copy, carry->next));
    }
}

bool loop_range_is_empty(loop_range range) {
    return loop_range_trips(range)->range.high <= 0;
}

void loop_copy_over(loop_copier *copier, loop_copies copies, const loop_for *old, loop_range range,
                    const int64_t *shifts) {
    if (old->kind == LOOP_LET || !loop_range_is_empty(range)) {
        loop_opening opening = loop_copy_open(copier, copies, old, old->variable, range);
        loop_copy_body(copier, copies, old, opening.index, shifts);
        loop_copy_close(copier, copies, old, opening);
    }
}
