#include "passes/loops/scan_lanes.h"

#include "passes/loops/interleave.h"

// Part of a product of floats may overflow where no running product does, as after a zero.
static bool can_regroup(const loop_carry *carry) {
    bool is_one_step = false;
    for (int i = 0; i < LOOP_MAX_OPERANDS; i++) {
        is_one_step |= carry->next[0]->is.operands[i] == carry->carried[0];
    }
    bool is_exact = !ir_dtype_is(carry->next[0]->is.dtype, IR_FLOAT);
    return is_one_step && (carry->combiner == IR_COMBINE_SUM ||
                           (carry->combiner == IR_COMBINE_PRODUCT && is_exact));
}

static void find_ordered(const loop_value *value, void *is_found) {
    *(bool *)is_found |= value->is.order == LOOP_ORDERED;
}

bool can_scan_lanes(const loop_for *loop) {
    bool can = loop->kind == LOOP_SEQUENTIAL && loop->carries.count > 0;
    for (size_t i = 0; i < loop->carries.count; i++) {
        can = can && can_regroup(&loop->carries.items[i]);
    }
    bool scatters = false;
    loop_visit(loop->body, find_ordered, &scatters);
    return can && !scatters;
}

typedef IR_ARRAY(const loop_value *) value_list;

static bool uses_any(const loop_value *value, const value_list *others) {
    bool uses = false;
    for (size_t i = 0; i < others->count; i++) {
        for (int j = 0; j < LOOP_MAX_OPERANDS; j++) {
            uses |= value->is.operands[j] == others->items[i];
        }
    }
    return uses;
}

static bool is_step(const loop_for *scan, const loop_value *value) {
    bool is = false;
    for (size_t i = 0; i < scan->carries.count; i++) {
        is |= scan->carries.items[i].next[0] == value;
    }
    return is;
}

// Only a step gives each lane the total before it. So what uses that, as an exclusive scan's store
// does, moves to the end of the body.
static loop_block *steps_first(ir_context *context, const loop_for *scan) {
    value_list late = {0};
    for (size_t i = 0; i < scan->carries.count; i++) {
        IR_PUSH(context, &late, scan->carries.items[i].carried[0]);
    }
    loop_block *body = IR_NEW(context, loop_block);
    for (size_t i = 0; i < scan->body->values.count; i++) {
        const loop_value *value = scan->body->values.items[i];
        if (!is_step(scan, value) && uses_any(value, &late)) {
            IR_PUSH(context, &late, value);
        } else {
            IR_PUSH(context, &body->values, value);
        }
    }
    for (size_t i = scan->carries.count; i < late.count; i++) {
        IR_PUSH(context, &body->values, late.items[i]);
    }
    return body;
}

const loop_for *without_steps(ir_context *context, const loop_for *scan) {
    loop_for *loop = ir_copy(context, scan, sizeof(*scan));
    loop->body = steps_first(context, scan);
    loop->carries.items =
        ir_copy(context, scan->carries.items, scan->carries.count * sizeof(loop_carry));
    for (size_t i = 0; i < loop->carries.count; i++) {
        loop->carries.items[i].next[0] = loop->carries.items[i].result[0];
    }
    return loop;
}

static void take_step(loop_builder *builder, loop_copy *copy, const loop_carry *carry,
                      const loop_value *mask) {
    loop_parts before = loop_accumulator(copy, carry);
    int lanes = before.part[0]->is.lanes;
    const loop_value *identity = combine_identity_like(builder, carry->combiner, before).part[0];
    const loop_value **carried = &copy->values[carry->carried[0]->id];
    // A step from the identity gives the element.
    *carried = identity;
    loop_instruction step = loop_copy_instruction(copy, carry->next[0]);
    const loop_value *elements = loop_emit(builder, &step);
    elements = mask == NULL ? elements : loop_select(builder, mask, elements, identity);
    const loop_value *prefixes = combine_prefixes(builder, carry->combiner, elements);
    const loop_value *totals =
        combine_merge(builder, carry->combiner, before, (loop_parts){{prefixes}}).part[0];
    copy->values[carry->next[0]->id] = totals;
    *carried = slice_lanes(builder, before.part[0], totals, lanes - 1, 1, lanes);
    loop_parts last = {{slice_lanes(builder, prefixes, prefixes, lanes - 1, 0, lanes)}};
    loop_set_accumulator(copy, carry, combine_merge(builder, carry->combiner, before, last));
}

bool scan_lanes(loop_builder *builder, loop_copy *copy, const loop_for *scan, const loop_value *old,
                const loop_value *mask) {
    for (size_t i = 0; i < scan->carries.count; i++) {
        if (scan->carries.items[i].next[0] == old) {
            take_step(builder, copy, &scan->carries.items[i], mask);
            return true;
        }
    }
    return false;
}
