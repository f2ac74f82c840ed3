#include "passes/loops/expand_size.h"

#include "passes/elementwise.h"

static const loop_value *expand_atom(loop_builder *builder, const ir_atom *atom,
                                     size_expander *direct, void *argument) {
    const loop_value *left = expand_size(builder, atom->left, direct, argument);
    const loop_value *right = expand_size(builder, atom->right, direct, argument);
    if (atom->kind != IR_ATOM_FLOOR_DIVIDE) {
        IR_ASSERT(builder->context, atom->kind != IR_ATOM_BROADCAST);
        return loop_binary(builder, atom->kind == IR_ATOM_MINIMUM ? LOOP_MINIMUM : LOOP_MAXIMUM,
                           left, right);
    }
    int64_t divisor = 0;
    if (ir_size_is_constant(atom->right, &divisor) && divisor > 0 &&
        (divisor & (divisor - 1)) == 0) {
        int shift = __builtin_ctzll((uint64_t)divisor);
        return loop_binary(builder, LOOP_SHIFT_RIGHT, left, loop_integer(builder, WF_INT64, shift));
    }
    return expand_elementwise(builder, IR_FLOOR_DIVIDE, WF_INT64,
                              (const loop_value *[]){left, right});
}

static const loop_value *join(loop_builder *builder, loop_op op, const loop_value *so_far,
                              const loop_value *next) {
    return so_far == NULL ? next : loop_binary(builder, op, so_far, next);
}

const loop_value *expand_size(loop_builder *builder, const ir_size *size, size_expander *direct,
                              void *argument) {
    const loop_value *sum = direct(size, argument);
    if (sum != NULL || ir_size_atom(size) != NULL) {
        return sum != NULL ? sum : expand_atom(builder, ir_size_atom(size), direct, argument);
    }
    for (size_t i = 0; i < size->term_count; i++) {
        const ir_term *term = &size->terms[i];
        bool is_scaled = term->coefficient != 1 || term->factor_count == 0;
        const loop_value *product =
            is_scaled ? loop_integer(builder, WF_INT64, term->coefficient) : NULL;
        for (size_t j = term->factor_count; j-- > 0;) {
            product = join(builder, LOOP_MULTIPLY, product,
                           expand_size(builder, term->factors[j]->size, direct, argument));
        }
        sum = join(builder, LOOP_ADD, sum, product);
    }
    return sum;
}
