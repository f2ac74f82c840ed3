// Builds loop IR. Equal values are shared, and each value is placed in the outermost open block
// that has all it needs, so common and loop-invariant work disappears as it is built. Loads and
// checks move only as far as their loop_order allows.
#ifndef IR_LOOP_BUILDER_H
#define IR_LOOP_BUILDER_H

#include "ir/loop.h"
#include "ir/target.h"

typedef struct loop_builder {
    ir_context *context;
    const ir_target *target;
    loop_block *root;
    IR_ARRAY(loop_for *) open_loops; // outermost first
    size_t value_count;
    ir_context *workspace; // holds the two maps, which finished code doesn't need
    ir_map shared;
    ir_map shared_picks;
} loop_builder;

loop_builder *loop_builder_new(ir_context *context, const ir_target *target);

loop_nest loop_finish(const loop_builder *builder);

// Where some operands of an arithmetic instruction are vectors, the scalars are splatted.
const loop_value *loop_emit(loop_builder *builder, const loop_instruction *instruction);

// Scalar constants.
const loop_value *loop_bits(loop_builder *builder, wf_dtype dtype, uint64_t bits);
const loop_value *loop_integer(loop_builder *builder, wf_dtype dtype, int64_t value);
const loop_value *loop_float(loop_builder *builder, wf_dtype dtype, double value);

const loop_value *loop_size(loop_builder *builder, const ir_size *size);

// Operands share a dtype.
const loop_value *loop_unary(loop_builder *builder, loop_op op, const loop_value *x);
const loop_value *loop_binary(loop_builder *builder, loop_op op, const loop_value *x,
                              const loop_value *y);
const loop_value *loop_select(loop_builder *builder, const loop_value *condition,
                              const loop_value *yes, const loop_value *no);
const loop_value *loop_not(loop_builder *builder, const loop_value *x);
const loop_value *loop_cast(loop_builder *builder, const loop_value *x, wf_dtype dtype);
const loop_value *loop_bitcast(loop_builder *builder, const loop_value *x, wf_dtype dtype);

// An int64 index, or the last one within `extent` if it is out of range on either side.
const loop_value *loop_clamp_index(loop_builder *builder, const loop_value *index,
                                   const ir_size *extent);

// x * y + z, rounded once if the target has the instruction and twice if it doesn't.
const loop_value *loop_fma(loop_builder *builder, const loop_value *x, const loop_value *y,
                           const loop_value *z);

// A call to the C math library, one lane at a time.
typedef struct loop_library_call {
    const char *function; // a string constant, such as "sinf"
    const loop_value *x;
    const loop_value *y; // NULL for a function of one argument
    // If set, only lanes where `when` is true make the call, on a cold path, and the others take
    // `otherwise`.
    const loop_value *when;
    const loop_value *otherwise;
} loop_library_call;

const loop_value *loop_call(loop_builder *builder, loop_library_call call);

const loop_value *loop_splat(loop_builder *builder, const loop_value *x, int lanes);
const loop_value *loop_ramp(loop_builder *builder, wf_dtype dtype, int lanes);

// True in the first `count` lanes.
const loop_value *loop_prefix(loop_builder *builder, const ir_size *count, int lanes);

// Lane n is lane picks[n] of x followed by y, or anything where it is -1. One lane gives a scalar.
const loop_value *loop_shuffle(loop_builder *builder, const loop_value *x, const loop_value *y,
                               const int *picks, int lanes);

// Opens a loop, whose body receives the values built until it is closed.
loop_for *loop_open(loop_builder *builder, loop_kind kind, const ir_size *variable,
                    loop_range range);

// Adds an accumulator to the innermost open loop. Set its `next` before closing the loop. The
// pointer is valid until the loop's next accumulator is added.
loop_carry *loop_add_carry(loop_builder *builder, ir_combiner combiner,
                           const loop_value *const *initial);

// Closes the innermost open loop, and sets the `result` of its accumulators.
void loop_close(loop_builder *builder);

#endif
