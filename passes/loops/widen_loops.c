// Inside a vector loop its variable stands for the first lane. Only sizes and memory accesses see
// the variable, so only they need a rule: the builder widens whatever has a vector operand.
#include "ir/loop_program.h"
#include "passes/loops/copy.h"
#include "passes/loops/expand_size.h"
#include "passes/loops/interleave.h"
#include "passes/loops/scan_lanes.h"
#include "passes/loops/transforms.h"
#include "passes/loops/widen_arithmetic.h"

// Whole vectors cover records of up to this many fields, in place of gathers.
enum {
    MAX_RECORD_FIELDS = 8
};

typedef struct widener {
    const loop_schedule *schedule;
    const ir_size *variable; // NULL outside vector loops
    const loop_value *mask;  // NULL in full vectors
    const loop_for *scan;    // the vector loop, if it is a scan
} widener;

typedef struct lane_view {
    loop_builder *builder;
    const loop_copy *copy;
    const widener *state;
} lane_view;

static const loop_value *steps_in_lanes(lane_view view, const ir_size *stride) {
    const loop_value *ramp = loop_ramp(view.builder, WF_INT64, view.state->schedule->lanes);
    const loop_value *step = loop_size(view.builder, loop_copy_size(view.copy, stride));
    return ir_size_is(stride, 1) ? ramp : loop_binary(view.builder, LOOP_MULTIPLY, step, ramp);
}

static const loop_value *linear_size_in_lanes(const ir_size *size, void *argument) {
    const lane_view *view = argument;
    const ir_size *stride = ir_size_stride(size, view->state->variable);
    if (stride == NULL) {
        return NULL;
    }
    const loop_value *first = loop_size(view->builder, loop_copy_size(view->copy, size));
    return ir_size_is(stride, 0)
               ? first
               : loop_binary(view->builder, LOOP_ADD, first, steps_in_lanes(*view, stride));
}

static const loop_value *size_in_lanes(lane_view view, const ir_size *size) {
    return expand_size(view.builder, size, linear_size_in_lanes, &view);
}

bool loop_masks_elements(const ir_target *target, size_t bytes) {
    return target->least_masked_bytes > 0 && (size_t)target->least_masked_bytes <= bytes;
}

static const loop_value *slot_of(loop_builder *builder, const loop_value *value) {
    return loop_emit(builder, &(loop_instruction){LOOP_SLOT, value->is.dtype, value->is.lanes,
                                                  .operands = {value}});
}

// What every lane of a load reads if its stride turns out to be 0, as on an axis that broadcasts.
static const loop_value *broadcast_element(lane_view view, const loop_value *old,
                                           const ir_size *stride) {
    const ir_size *zero = ir_size_constant(view.builder->context, 0);
    loop_instruction first = loop_copy_instruction(view.copy, old);
    first.index =
        loop_copy_size(view.copy, ir_size_substitute(old->is.index, view.state->variable, zero));
    // This load reads only an element that is wanted and exists, so it can leave the loop.
    first.stride = ir_size_equal(stride, zero);
    if (first.operands[LOOP_OFFSETS] == NULL) {
        const ir_size *exists = ir_size_minimum(ir_size_less(ir_size_offset(zero, -1), first.index),
                                                ir_size_less(first.index, first.buffer->count));
        first.stride = ir_size_minimum(first.stride, exists);
        first.order = LOOP_PROVED;
    } else {
        first.order = LOOP_CAUTIOUS;
    }
    first.operands[LOOP_INSTEAD] = slot_of(view.builder, loop_bits(view.builder, first.dtype, 0));
    return loop_splat(view.builder, loop_emit(view.builder, &first), view.state->schedule->lanes);
}

// A load along an axis that may broadcast has a stride of either 0 or some constant. If that is 1,
// a stride of 0 sends it to a splat on the stack. For short records, it masks off all lanes but the
// first, which pack_accesses() needs to be on.
static const loop_value *load_with_stride(lane_view view, const loop_value *old,
                                          loop_instruction load) {
    loop_builder *builder = view.builder;
    ir_range range = load.stride->range;
    if (range.low != 0 || range.high < 1 || range.high > MAX_RECORD_FIELDS) {
        return loop_emit(builder, &load);
    }
    if (range.high == 1) {
        load.operands[LOOP_INSTEAD] = slot_of(builder, broadcast_element(view, old, load.stride));
        return loop_emit(builder, &load);
    }
    const ir_size *fields = ir_size_constant(builder->context, range.high);
    const ir_size *moves = ir_size_exact_divide(load.stride, fields);
    if (moves == NULL || load.order == LOOP_ORDERED ||
        !loop_masks_elements(builder->target, wf_dtype_size(load.dtype))) {
        return loop_emit(builder, &load);
    }
    const loop_value *tail = view.state->mask;
    const ir_size *count =
        tail != NULL ? tail->is.index : ir_size_constant(builder->context, load.lanes);
    const ir_size *later_lanes = ir_size_multiply(ir_size_offset(count, -1), moves);
    const loop_value *mask = loop_prefix(builder, ir_size_offset(later_lanes, 1), load.lanes);
    const loop_value *element = broadcast_element(view, old, moves);
    load.stride = fields;
    load.operands[LOOP_MASK] = mask;
    return loop_select(builder, mask, loop_emit(builder, &load), element);
}

static void add_offsets(lane_view view, loop_instruction *access, const loop_value *added) {
    const loop_value **offsets = &access->operands[LOOP_OFFSETS];
    *offsets = *offsets == NULL ? added : loop_binary(view.builder, LOOP_ADD, *offsets, added);
}

// Returns NULL for an access that is the same in every lane.
static const loop_value *widen_access(lane_view view, const loop_value *old) {
    loop_instruction access = loop_copy_instruction(view.copy, old);
    access.lanes = view.state->schedule->lanes;
    access.operands[LOOP_MASK] = view.state->mask;
    const ir_size *stride = ir_size_stride(old->is.index, view.state->variable);
    if (stride == NULL) {
        add_offsets(view, &access, size_in_lanes(view, old->is.index));
        access.index = ir_size_constant(view.builder->context, 0);
    } else if (ir_size_is(stride, 0)) {
        if (!loop_is_scattered(&access)) {
            return NULL;
        }
    } else if (loop_is_scattered(&access)) {
        add_offsets(view, &access, steps_in_lanes(view, stride));
    } else {
        access.stride = loop_copy_size(view.copy, stride);
        if (access.op == LOOP_LOAD) {
            return load_with_stride(view, old, access);
        }
    }
    return loop_emit(view.builder, &access);
}

// Lanes past the end hold anything, and must neither fail nor make a call.
static const loop_value *mask_effect(lane_view view, const loop_value *old) {
    loop_builder *builder = view.builder;
    loop_instruction effect = loop_copy_instruction(view.copy, old);
    const loop_value *mask = view.state->mask;
    const loop_value **condition = &effect.operands[0];
    if (*condition != NULL && (*condition)->is.lanes > 1) {
        *condition = effect.op == LOOP_CHECK
                         ? loop_binary(builder, LOOP_OR, *condition, loop_not(builder, mask))
                         : loop_binary(builder, LOOP_AND, *condition, mask);
    }
    return loop_emit(builder, &effect);
}

// Returns NULL if the value needs no rule.
static const loop_value *widen_value(lane_view view, const loop_value *old) {
    if (old->is.index != NULL) {
        return old->is.op == LOOP_SIZE ? size_in_lanes(view, old->is.index)
                                       : widen_access(view, old);
    }
    if (old->is.op == LOOP_CHECK || old->is.op == LOOP_CALL) {
        return view.state->mask != NULL ? mask_effect(view, old) : NULL;
    }
    return widen_arithmetic(view.builder, view.copy, old, view.state->variable,
                            view.state->schedule->lanes);
}

static void widen_inner_loop(loop_copier *copier, loop_copies copies, const loop_for *old) {
    const widener *state = copier->state;
    loop_copy_start(copies, old);
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_parts initial = loop_accumulator(copies.items, carry);
        loop_set_accumulator(copies.items, carry,
                             splat_parts(copier->builder, initial, state->schedule->lanes));
    }
    loop_copy_over(copier, copies, old, loop_copy_range(copies.items, old->range), NULL);
}

static void emit_masked_tail(loop_copier *copier, loop_copies copies, const loop_for *old,
                             loop_range range) {
    widener *state = copier->state;
    if (loop_range_is_empty(range)) {
        return;
    }
    state->mask = loop_prefix(copier->builder, ir_size_subtract(range.end, range.start),
                              state->schedule->lanes);
    loop_opening tail = loop_copy_open(copier, copies, old, old->variable, range);
    if (tail.loop != NULL) {
        tail.loop->is_tail = true;
    }
    loop_copies before = loop_fork(copier, copies, 1);
    loop_copy_body(copier, copies, old, tail.index, NULL);
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_set_accumulator(copies.items, carry,
                             select_parts(copier->builder, state->mask,
                                          loop_accumulator(copies.items, carry),
                                          loop_accumulator(before.items, carry)));
    }
    loop_copy_close(copier, copies, old, tail);
    state->mask = NULL;
}

static void find_narrowest_access(const loop_value *value, void *argument) {
    size_t *bytes = argument;
    if (loop_is_access(value) && wf_dtype_size(value->is.dtype) < *bytes) {
        *bytes = wf_dtype_size(value->is.dtype);
    }
}

static bool can_mask(const ir_target *target, const loop_for *loop) {
    size_t bytes = SIZE_MAX;
    loop_visit(loop->body, find_narrowest_access, &bytes);
    return loop_masks_elements(target, bytes);
}

// Without masked memory operations, the last elements go one at a time. Their loop has a variable
// of its own, which has no marks.
static void emit_scalar_tail(loop_copier *copier, loop_copies copies, const loop_for *old,
                             loop_range range) {
    range.step = 1;
    if (!loop_range_is_empty(range)) {
        const char *name =
            ir_format(old->variable->context, "%s_rest", ir_size_text(old->variable));
        const ir_size *variable = ir_size_variable(name, loop_range_of(old->variable).end);
        loop_opening tail = loop_copy_open(copier, copies, old, variable, range);
        loop_copy_body(copier, copies, old, tail.index, NULL);
        loop_copy_close(copier, copies, old, tail);
    }
}

static void widen_loop(loop_copier *copier, loop_copies copies, const loop_for *old) {
    widener *state = copier->state;
    loop_builder *builder = copier->builder;
    int lanes = state->schedule->lanes;
    loop_range range = loop_copy_range(copies.items, old->range);
    const ir_size *rest =
        ir_size_modulo(loop_range_trips(range), ir_size_constant(builder->context, lanes));
    loop_range whole = {range.start, ir_size_subtract(range.end, rest), lanes};
    loop_range tail = {whole.end, range.end, lanes};

    bool is_scan = old->kind == LOOP_SEQUENTIAL;
    IR_ASSERT(builder->context, !is_scan || can_scan_lanes(old));
    loop_copy_start(copies, old);
    loop_copies vectors = loop_fork(copier, copies, 1);
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_parts initial = splat_parts(builder, loop_accumulator(copies.items, carry), lanes);
        loop_set_accumulator(vectors.items, carry,
                             is_scan ? initial
                                     : combine_identity_like(builder, carry->combiner, initial));
    }
    state->variable = old->variable;
    state->scan = is_scan ? old : NULL;
    const loop_for *widened = is_scan ? without_steps(builder->context, old) : old;
    loop_copy_over(copier, vectors, widened, whole, NULL);
    bool is_masked = can_mask(builder->target, old);
    if (is_masked) {
        emit_masked_tail(copier, vectors, widened, tail);
    }
    state->variable = NULL;
    for (size_t i = 0; i < old->carries.count; i++) {
        const loop_carry *carry = &old->carries.items[i];
        loop_parts vector = splat_parts(builder, loop_accumulator(vectors.items, carry), lanes);
        loop_parts result =
            is_scan ? (loop_parts){{slice_lanes(builder, vector.part[0], vector.part[0], 0, 1, 1)}}
                    : combine_merge(builder, carry->combiner, loop_accumulator(copies.items, carry),
                                    combine_lanes(builder, carry->combiner, vector));
        loop_set_accumulator(copies.items, carry, result);
    }
    if (!is_masked) {
        emit_scalar_tail(copier, copies, old, tail);
    }
}

static bool widen_rule(loop_copier *copier, loop_copies copies, const loop_value *old) {
    const widener *state = copier->state;
    if (old->is.op == LOOP_FOR && state->variable != NULL) {
        widen_inner_loop(copier, copies, old->is.loop);
        return true;
    }
    if (old->is.op == LOOP_FOR && loop_mark_of(state->schedule, old->is.loop->variable).is_vector) {
        widen_loop(copier, copies, old->is.loop);
        return true;
    }
    if (state->variable == NULL) {
        return false;
    }
    if (state->scan != NULL &&
        scan_lanes(copier->builder, copies.items, state->scan, old, state->mask)) {
        return true;
    }
    const loop_value *widened = widen_value((lane_view){copier->builder, copies.items, state}, old);
    copies.items->values[old->id] = widened;
    return widened != NULL;
}

loop_nest widen_loops(const loop_schedule *schedule, loop_nest nest) {
    return loop_transform(schedule->context, schedule->target, nest, widen_rule,
                          &(widener){schedule});
}
