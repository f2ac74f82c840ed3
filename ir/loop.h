// Loop IR: structured SSA. A block is a list of values, and a `for` value holds a block and the
// values that it carries from one iteration to the next. Indices and bounds are ir_sizes.
// Operations are the machine's own, and code generation translates them one to one.
#ifndef IR_LOOP_H
#define IR_LOOP_H

#include "ir/graph.h"

// X(enumerator, text, rough cost in quarters of a cycle for one register's worth of lanes)
#define LOOP_OPS(X)                                                                                \
    X(LOOP_CONSTANT, "constant", 0) /* `bits` in every lane */                                     \
    X(LOOP_SIZE, "size", 1)         /* `index`, as a scalar int64 */                               \
    X(LOOP_NEGATE, "negate", 1)                                                                    \
    X(LOOP_ABS, "abs", 1)                                                                          \
    X(LOOP_SQRT, "sqrt", 20)                                                                       \
    X(LOOP_FLOOR, "floor", 2) /* these three need has_rounding */                                  \
    X(LOOP_CEIL, "ceil", 2)                                                                        \
    X(LOOP_ROUND, "round", 2)                                                                      \
    X(LOOP_ADD, "add", 2)                                                                          \
    X(LOOP_SUBTRACT, "subtract", 2)                                                                \
    X(LOOP_MULTIPLY, "multiply", 2)                                                                \
    X(LOOP_DIVIDE, "divide", 16) /* integers truncate; 0 and lowest / -1 must not reach it */      \
    X(LOOP_FMA, "fma", 2)                                                                          \
    X(LOOP_SCALE, "scale", 2)       /* a * 2^b for a whole float b; needs has_scaling */           \
    X(LOOP_EXPONENT, "exponent", 2) /* logb(a); needs has_scaling */                               \
    X(LOOP_MANTISSA, "mantissa", 2) /* a * 2^n in [3/4, 3/2), or NaN if a < 0; likewise */         \
    X(LOOP_MAXIMUM, "maximum", 2)   /* a > b ? a : b, so b if either is NaN */                     \
    X(LOOP_MINIMUM, "minimum", 2)   /* a < b ? a : b */                                            \
    X(LOOP_AND, "and", 1)                                                                          \
    X(LOOP_OR, "or", 1)                                                                            \
    X(LOOP_XOR, "xor", 1)                                                                          \
    X(LOOP_SHIFT_LEFT, "shift_left", 2)   /* the count must be less than the width */              \
    X(LOOP_SHIFT_RIGHT, "shift_right", 2) /* arithmetic for signed dtypes */                       \
    X(LOOP_EQUAL, "equal", 2)                                                                      \
    X(LOOP_NOT_EQUAL, "not_equal", 2) /* the only comparison that NaN makes true */                \
    X(LOOP_LESS, "less", 2)                                                                        \
    X(LOOP_LESS_EQUAL, "less_equal", 2)                                                            \
    X(LOOP_SELECT, "select", 1)                                                                    \
    X(LOOP_CAST, "cast", 2) /* as in C, but a float out of range gives some integer */             \
    X(LOOP_BITCAST, "bitcast", 0)                                                                  \
    X(LOOP_CALL, "call", 4)       /* when, otherwise, arguments: see loop_call() */                \
    X(LOOP_CHECK, "check", 4)     /* ok, position, value: fails at `site` where ok is false */     \
    X(LOOP_SPLAT, "splat", 1)     /* a scalar in every lane */                                     \
    X(LOOP_RAMP, "ramp", 0)       /* 0, 1, 2, ... */                                               \
    X(LOOP_PREFIX, "prefix", 6)   /* true in the first `index` lanes */                            \
    X(LOOP_SHUFFLE, "shuffle", 3) /* picks `picks` from a's lanes followed by b's */               \
    X(LOOP_SLOT, "slot", 4)       /* a copy of a vector on the stack, for a load's LOOP_INSTEAD */ \
    X(LOOP_LOAD, "load", 2)                                                                        \
    X(LOOP_STORE, "store", 4)                                                                      \
    X(LOOP_PREFETCH, "prefetch", 2)                                                                \
    X(LOOP_FOR, "for", 4)                                                                          \
    X(LOOP_CARRIED, "carried", 0) /* what an iteration receives */                                 \
    X(LOOP_RESULT, "result", 0)   /* what the last iteration leaves */

typedef enum loop_op {
#define X(enumerator, ...) enumerator,
    LOOP_OPS(X)
#undef X
    LOOP_OP_COUNT
} loop_op;

typedef struct loop_op_info {
    const char *name;
    int cost;
} loop_op_info;

extern const loop_op_info loop_ops[LOOP_OP_COUNT];

// Lane n of a load or a store is element index + n * stride + offsets[n] of its buffer.
// These are its operands. All but a store's value may be NULL, and offsets may be one scalar.
enum {
    LOOP_STORED = 0,  // the value that a store writes
    LOOP_INSTEAD = 0, // for a load whose stride is 0 or 1: the slot to read when it is 0
    LOOP_MASK = 1,    // only these lanes touch memory
    LOOP_OFFSETS = 2,
    LOOP_MAX_OPERANDS = 4,
    LOOP_MAX_LANES = 64,
};

typedef struct loop_buffer loop_buffer;
typedef struct loop_site loop_site;
typedef struct loop_block loop_block;
typedef struct loop_for loop_for;
typedef struct loop_value loop_value;

// Which loops a load or a check may leave, of those whose variables it doesn't use. Where a loop
// doesn't run, the element that it would have read or checked may not exist.
typedef enum loop_order {
    LOOP_CAUTIOUS, // only those that are known to run
    LOOP_PROVED,   // any: see loop_order_of()
    LOOP_ORDERED,  // none, and it is not shared: its stage also stores there, with this mark too
} loop_order;

// Everything that decides a value. Equal instructions share one value, so there is no padding.
typedef struct loop_instruction {
    loop_op op;
    wf_dtype dtype; // never complex
    int lanes;      // 1 for a scalar
    int16_t order;  // a loop_order
    // A store that may bypass the cache when its buffer is large, or a prefetch that stops short of
    // the first-level cache.
    int16_t streams;
    const loop_value *operands[LOOP_MAX_OPERANDS];
    const ir_size *index;
    const ir_size *stride;
    const loop_buffer *buffer;
    uint64_t bits;
    const char *function;
    const loop_site *site;
    const int *picks;
    loop_for *loop;
} loop_instruction;

struct loop_value {
    loop_instruction is;
    size_t id; // dense within one builder
    loop_block *block;
};

struct loop_block {
    IR_ARRAY(const loop_value *) values;
    int depth;
    bool is_open;
};

// One accumulator of a loop, of one part or two.
typedef struct loop_carry {
    ir_combiner combiner;
    const loop_value *initial[IR_MAX_PARTS];
    const loop_value *carried[IR_MAX_PARTS];
    const loop_value *next[IR_MAX_PARTS];
    const loop_value *result[IR_MAX_PARTS];
} loop_carry;

typedef enum loop_kind {
    LOOP_INDEPENDENT, // iterations may run in any order, and nothing is carried
    LOOP_REDUCTION,   // iterations may be regrouped, and their accumulators merged
    LOOP_SEQUENTIAL,
    // Runs once, with its variable set to the loop's operand, a scalar: this makes a value the
    // bound of an inner loop. The end of its range is that value's usual size.
    LOOP_LET,
} loop_kind;

typedef struct loop_range {
    const ir_size *start;
    const ir_size *end;
    int64_t step;
} loop_range;

struct loop_for {
    loop_kind kind;
    const ir_size *variable;
    loop_range range;
    const loop_value *operand;
    bool is_tail;         // it runs once or not at all, as for what another loop left over
    bool is_known_to_run; // whenever it is reached
    loop_block *body;
    IR_ARRAY(loop_carry) carries;
};

// Finished code. A variable that none of its loops binds is bound around it.
typedef struct loop_nest {
    loop_block *block;
    size_t value_count;
} loop_nest;

// From 0 up to the variable's extent.
loop_range loop_range_of(const ir_size *variable);

const ir_size *loop_range_trips(loop_range range);

// Tile number `tile` of a range with step 1. The last tile may be shorter than `size`.
loop_range loop_range_tile(loop_range range, const ir_size *tile, const ir_size *size);

// LOOP_PROVED if the position is one of `count` for all values that its own variables can take.
loop_order loop_order_of(const ir_size *position, const ir_size *count);

// Whether the instruction may only leave loops that are known to run.
bool loop_is_cautious(const loop_instruction *instruction);

// Calls `visit` for each value of the block and of the loops in it, in order.
typedef void loop_visitor(const loop_value *value, void *argument);
void loop_visit(const loop_block *block, loop_visitor *visit, void *argument);

// Whether the value is a load or a store.
bool loop_is_access(const loop_value *value);

// Whether an access has an offset for each lane.
bool loop_is_scattered(const loop_instruction *access);

// Whether the value is there for what it does, and has no result.
bool loop_is_effect(const loop_value *value);

#endif
