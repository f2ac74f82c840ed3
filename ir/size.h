// Symbolic integers: the sizes of tensors, and the indices of loops.
//
// A size is a polynomial over atoms, in a canonical form and interned, so two sizes that the
// algebra can show to be equal are the same pointer. There is no modulo atom: a % b is
// a - b * (a // b), so splitting an index into axes and joining it again cancels by itself.
// Arithmetic on constants that overflows 64 bits fails with WF_INVALID_ARGUMENT, and atoms nested
// some hundreds deep fail with WF_UNIMPLEMENTED.
#ifndef IR_SIZE_H
#define IR_SIZE_H

#include "ir/containers.h"

typedef struct ir_size ir_size;

typedef enum ir_atom_kind {
    IR_ATOM_SYMBOL,       // fixed for a run; see ir_size_symbol()
    IR_ATOM_VARIABLE,     // a loop's index, from 0 up to `left`
    IR_ATOM_FLOOR_DIVIDE, // left // right, where dividing by 0 gives some harmless value
    IR_ATOM_MINIMUM,
    IR_ATOM_MAXIMUM,
    IR_ATOM_BROADCAST, // right if left is 1, otherwise left
} ir_atom_kind;

// Inclusive bounds. INT64_MIN and INT64_MAX mean that there is none.
typedef struct ir_range {
    int64_t low;
    int64_t high;
} ir_range;

typedef struct ir_atom {
    ir_atom_kind kind;
    size_t id;
    const char *name;
    const ir_size *left;
    const ir_size *right;
    const ir_size *size; // this atom alone, as a size
    ir_range range;
    double estimate;
    int depth; // of the atoms nested in it
} ir_atom;

// coefficient * factors[0] * factors[1] * ..., with the factors in falling order of id.
typedef struct ir_term {
    int64_t coefficient;
    size_t factor_count;
    const ir_atom *const *factors;
} ir_term;

struct ir_size {
    ir_context *context;
    size_t id;
    size_t term_count;
    const ir_term *terms; // a constant term comes last; zero has no terms
    ir_range range;
    double estimate;
    int depth;
    double length; // the terms in its text, where a part that it uses twice is written twice
    size_t leaf_count;
    const ir_atom *const *leaves; // each symbol and variable in it, once
};

const ir_size *ir_size_constant(ir_context *context, int64_t value);

// The symbol with this name. One whose name starts with '$' is defined by a node while running,
// and may be negative. Any other is a size of an input, and is not negative.
const ir_size *ir_size_symbol(ir_context *context, const char *name);

bool ir_size_has_symbol(ir_context *context, const char *name);

// A symbol that the context has not seen before, named `prefix` and a number.
const ir_size *ir_size_fresh_symbol(ir_context *context, const char *prefix);

// A new loop index that runs from 0 up to `extent`.
const ir_size *ir_size_variable(const char *name, const ir_size *extent);

// The same for a variable that counts as `estimate` in cost models.
const ir_size *ir_size_typical_variable(const char *name, const ir_size *extent, double estimate);

const ir_size *ir_size_add(const ir_size *a, const ir_size *b);
const ir_size *ir_size_sum(ir_context *context, const ir_size *const *sizes, size_t count);
const ir_size *ir_size_subtract(const ir_size *a, const ir_size *b);
const ir_size *ir_size_multiply(const ir_size *a, const ir_size *b);
const ir_size *ir_size_offset(const ir_size *a, int64_t addend);
const ir_size *ir_size_scale(const ir_size *a, int64_t factor);
const ir_size *ir_size_floor_divide(const ir_size *a, const ir_size *b);
const ir_size *ir_size_ceil_divide(const ir_size *a, const ir_size *b);
const ir_size *ir_size_modulo(const ir_size *a, const ir_size *b);
const ir_size *ir_size_minimum(const ir_size *a, const ir_size *b);
const ir_size *ir_size_maximum(const ir_size *a, const ir_size *b);

// The size that two axes broadcast to, given that they do.
const ir_size *ir_size_broadcast(const ir_size *a, const ir_size *b);

// Conditions are sizes too: 1 where they hold and 0 where they don't.
const ir_size *ir_size_less(const ir_size *a, const ir_size *b);
const ir_size *ir_size_equal(const ir_size *a, const ir_size *b);
const ir_size *ir_size_select(const ir_size *condition, const ir_size *yes, const ir_size *no);

// The sum of some terms of a size, each without its first `skipped` factors.
const ir_size *ir_size_of_terms(ir_context *context, const ir_term *terms, size_t count,
                                size_t skipped);

// a - b if that only leaves out terms of a, and keeps at most `most_terms`. Otherwise NULL.
const ir_size *ir_size_short_difference(const ir_size *a, const ir_size *b, size_t most_terms);

// a / b if the polynomial b divides a, otherwise NULL.
const ir_size *ir_size_exact_divide(const ir_size *a, const ir_size *b);

// A polynomial that divides both: the greatest, unless that is a sum that neither of them is.
const ir_size *ir_size_common_divisor(const ir_size *a, const ir_size *b);

// `value` may be NULL.
bool ir_size_is_constant(const ir_size *size, int64_t *value);
bool ir_size_is(const ir_size *size, int64_t value);

// The constant term.
int64_t ir_size_constant_part(const ir_size *size);

// The atom if the size is exactly one atom, otherwise NULL.
const ir_atom *ir_size_atom(const ir_size *size);

// Whether a <= b can be proved.
bool ir_size_at_most(const ir_size *a, const ir_size *b);

// Whether `leaf`, a symbol or a variable, occurs in the size.
bool ir_size_uses(const ir_size *size, const ir_size *leaf);

// The s for which size = s * variable + rest, with s and rest free of the variable, or NULL.
const ir_size *ir_size_stride(const ir_size *size, const ir_size *variable);

// Rebuilds the size in `context`, with each symbol and variable replaced by what `replace` returns.
// Where it returns NULL, or is NULL, the leaf stays; in another context, a symbol keeps its name.
typedef const ir_size *ir_size_replacer(const ir_atom *leaf, void *argument);
const ir_size *ir_size_rewrite(ir_context *context, const ir_size *size, ir_size_replacer *replace,
                               void *argument);

// The same for many sizes that share their parts. `parts` remembers those that have been rebuilt,
// and must be emptied when `replace` would give other answers.
typedef struct ir_size_rewriter {
    ir_context *context;
    ir_size_replacer *replace;
    void *argument;
    ir_map *parts;
} ir_size_rewriter;
const ir_size *ir_size_rewrite_with(const ir_size_rewriter *state, const ir_size *size);

// The size with one symbol or variable replaced.
const ir_size *ir_size_substitute(const ir_size *size, const ir_size *leaf, const ir_size *value);

// A guess at the value, for cost models: symbols count as fairly large, and variables as 0.
double ir_size_estimate(const ir_size *size);

// The same if each symbol is 1, as a batch often is.
double ir_size_low_estimate(const ir_size *size);

// As in "2*n + max(m - 1, 0)//4". The text doesn't depend on the order in which sizes were made.
// It is for people, so a size that would fill a screen is just "...".
const char *ir_size_text(const ir_size *size);

// The same in full. Sizes share their parts, so that the text can be exponentially long: then this
// fails with WF_UNIMPLEMENTED.
const char *ir_size_full_text(const ir_size *size);

#endif
