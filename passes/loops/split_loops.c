#include "passes/loops/copy.h"
#include "passes/loops/transforms.h"

typedef struct split_search {
    const ir_size *variable;
    int most_left_over;
    const ir_size *factor; // the largest so far
    bool is_partial;       // some loop covers only a part of the variable's extent
} split_search;

static void search_size(split_search *search, const ir_size *size);

static void search_atom(split_search *search, const ir_atom *atom) {
    if (atom->right == NULL) {
        return;
    }
    search_size(search, atom->left);
    search_size(search, atom->right);
    const ir_size *stride =
        atom->kind == IR_ATOM_FLOOR_DIVIDE ? ir_size_stride(atom->left, search->variable) : NULL;
    if (stride == NULL || ir_size_is(stride, 0)) {
        return;
    }
    // The quotient changes once in this many iterations.
    stride = stride->range.high < 0 ? ir_size_scale(stride, -1) : stride;
    const ir_size *factor = ir_size_exact_divide(atom->right, stride);
    const ir_size *extent = loop_range_of(search->variable).end;
    if (factor == NULL || ir_size_is(factor, 1) || factor == extent) {
        return;
    }
    bool leaves_few =
        ir_size_is_constant(factor, NULL) && factor->range.high - 1 <= search->most_left_over;
    if ((leaves_few || ir_size_exact_divide(extent, factor) != NULL) &&
        ir_size_estimate(factor) > 0 &&
        (search->factor == NULL || ir_size_estimate(factor) > ir_size_estimate(search->factor))) {
        search->factor = factor;
    }
}

static void search_size(split_search *search, const ir_size *size) {
    if (size == NULL || !ir_size_uses(size, search->variable)) {
        return;
    }
    for (size_t i = 0; i < size->term_count; i++) {
        for (size_t j = 0; j < size->terms[i].factor_count; j++) {
            search_atom(search, size->terms[i].factors[j]);
        }
    }
}

static void search_value(const loop_value *value, void *argument) {
    split_search *search = argument;
    search_size(search, value->is.index);
    if (value->is.op == LOOP_FOR) {
        const loop_for *loop = value->is.loop;
        search_size(search, loop->range.end);
        search->is_partial |= loop->variable == search->variable &&
                              loop->range.end != loop_range_of(loop->variable).end;
    }
}

bool find_split(loop_nest nest, const ir_size *variable, int most_left_over, loop_split *split) {
    split_search search = {variable, most_left_over};
    loop_visit(nest.block, search_value, &search);
    if (search.factor == NULL || search.is_partial) {
        return false;
    }
    const char *name = ir_size_text(variable);
    const ir_size *extent = loop_range_of(variable).end;
    const ir_size *count = ir_size_exact_divide(extent, search.factor);
    count = count != NULL ? count : ir_size_floor_divide(extent, search.factor);
    *split =
        (loop_split){variable, ir_size_variable(ir_format(variable->context, "%sa", name), count),
                     ir_size_variable(ir_format(variable->context, "%sb", name), search.factor)};
    return true;
}

static const ir_size *joined(const loop_split *split) {
    return ir_size_add(ir_size_multiply(split->outer, loop_range_of(split->inner).end),
                       split->inner);
}

static bool split_rule(loop_copier *copier, loop_copies copies, const loop_value *value) {
    const loop_split *split = copier->state;
    const loop_for *old = value->is.loop;
    if (value->is.op != LOOP_FOR || old->variable != split->variable) {
        return false;
    }
    loop_copy_start(copies, old);
    loop_opening outer =
        loop_copy_open(copier, copies, old, split->outer, loop_range_of(split->outer));
    loop_opening inner =
        loop_copy_open(copier, copies, old, split->inner, loop_range_of(split->inner));
    loop_copy_body(copier, copies, old, joined(split), NULL);
    loop_copy_close(copier, copies, old, inner);
    loop_copy_close(copier, copies, old, outer);
    return true;
}

loop_nest split_loops(const loop_schedule *schedule, loop_nest nest, const loop_split *split) {
    loop_builder *builder = loop_builder_new(schedule->context, schedule->target);
    loop_copier copier = loop_copier_new(builder, nest, split_rule, (void *)split);
    loop_copy_nest(&copier, &(loop_binding){split->variable, joined(split)});
    return loop_finish(builder);
}
