// How a transformation builds a new loop nest from an old one: it walks the live values in order,
// for one or more copies of the code at once, and a rule takes over wherever it has a change to
// make. Copies go through inner loops together, which is all that jamming is.
#ifndef PASSES_LOOPS_COPY_H
#define PASSES_LOOPS_COPY_H

#include "passes/loops/combine.h"

typedef struct loop_binding {
    const ir_size *variable;
    const ir_size *value;
    const struct loop_binding *outer;
} loop_binding;

// While a loop is being copied, the entries for its results hold its accumulators so far.
typedef struct loop_copy {
    const loop_value **values; // by old id
    const loop_binding *bindings;
} loop_copy;

typedef struct loop_copies {
    loop_copy *items;
    size_t count;
} loop_copies;

typedef struct loop_copier loop_copier;

// Returns false to have the value copied as it is.
typedef bool loop_rule(loop_copier *copier, loop_copies copies, const loop_value *old);

struct loop_copier {
    loop_builder *builder;
    loop_nest old;
    const bool *live; // by old id
    loop_rule *rule;  // may be NULL
    void *state;      // the rule's own
};

loop_copier loop_copier_new(loop_builder *builder, loop_nest old, loop_rule *rule, void *state);

// Copies the whole nest into the builder's innermost open block.
void loop_copy_nest(loop_copier *copier, const loop_binding *bindings);

// Both of the above, with a new builder.
loop_nest loop_transform(ir_context *context, const ir_target *target, loop_nest old,
                         loop_rule *rule, void *state);

// Copies code that was made in an ir_scratch() to the context that owns that.
loop_nest loop_keep(ir_context *scratch, const ir_target *target, loop_nest old);

// `factor` copies of each copy, next to each other.
loop_copies loop_fork(const loop_copier *copier, loop_copies copies, size_t factor);

const ir_size *loop_copy_size(const loop_copy *copy, const ir_size *size);
loop_range loop_copy_range(const loop_copy *copy, loop_range range);

// The old value's instruction, with the copy's operands and indices.
loop_instruction loop_copy_instruction(const loop_copy *copy, const loop_value *old);

loop_parts loop_accumulator(const loop_copy *copy, const loop_carry *old);
void loop_set_accumulator(loop_copy *copy, const loop_carry *old, loop_parts parts);

// Sets the loop's accumulators to their initial values.
void loop_copy_start(loop_copies copies, const loop_for *old);

// A new loop that carries an old loop's accumulators.
typedef struct loop_opening {
    loop_for *loop;       // NULL where the range has one iteration, and so needs no loop
    const ir_size *index; // the variable, or that iteration
} loop_opening;

loop_opening loop_copy_open(loop_copier *copier, loop_copies copies, const loop_for *old,
                            const ir_size *variable, loop_range range);
void loop_copy_close(loop_copier *copier, loop_copies copies, const loop_for *old,
                     loop_opening opening);

// One iteration of the old body, at `index`. A copy's index is further on by its entry in `shifts`,
// if that is not NULL.
void loop_copy_body(loop_copier *copier, loop_copies copies, const loop_for *old,
                    const ir_size *index, const int64_t *shifts);

// Opens, copies the body and closes, unless the range is empty.
void loop_copy_over(loop_copier *copier, loop_copies copies, const loop_for *old, loop_range range,
                    const int64_t *shifts);

bool loop_range_is_empty(loop_range range);

#endif
