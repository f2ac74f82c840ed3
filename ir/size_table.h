// Interning of atoms and polynomials: what the size*.c files share.
#ifndef IR_SIZE_TABLE_H
#define IR_SIZE_TABLE_H

#include "ir/size.h"

struct ir_size_table {
    ir_map sizes;
    ir_map monomials;
    ir_map atoms;
    ir_map symbols;
    size_t fresh_symbol_count;
    IR_ARRAY(size_t) last_listed_by; // for each atom, by id: the last size to list it as a leaf
    // Workspaces.
    IR_ARRAY(ir_term) terms;
    IR_ARRAY(const ir_atom *) factors;
    // During a proof, an overflow abandons the proof and is no failure.
    bool is_proving;
    bool proof_overflowed;
};

struct ir_size_table *ir_size_table(ir_context *context);

// An atom of two operands, with no simplification.
const ir_size *ir_size_compound(ir_atom_kind kind, const ir_size *left, const ir_size *right);

// dividend = quotient * divisor + remainder, by long division of polynomials.
typedef struct ir_division {
    const ir_size *quotient;
    const ir_size *remainder;
} ir_division;

ir_division ir_size_long_divide(const ir_size *dividend, const ir_size *divisor);

// Interval arithmetic.
ir_range ir_range_of_terms(const ir_term *terms, size_t count);
ir_range ir_range_of_atom(const ir_atom *atom);

#endif
