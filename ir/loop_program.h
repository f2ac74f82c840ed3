// A whole lowered program: its buffers, its kernels, and the steps of its entry point.
#ifndef IR_LOOP_PROGRAM_H
#define IR_LOOP_PROGRAM_H

#include "ir/loop.h"
#include "ir/target.h"

// Buffers start on cache lines, apart from inputs and outputs that the caller supplies.
enum {
    LOOP_ALIGNMENT = 64
};

typedef enum loop_buffer_kind {
    LOOP_BUFFER_INPUT,     // input number `place`
    LOOP_BUFFER_OUTPUT,    // output number `place`
    LOOP_BUFFER_WEIGHTS,   // `data`, at `offset` in the weights
    LOOP_BUFFER_TEMPORARY, // at `offset`, if it has one, in block number `place`
    LOOP_BUFFER_SCRATCH,   // one tile's part, at `offset` in the thread's scratch
} loop_buffer_kind;

struct loop_buffer {
    loop_buffer_kind kind;
    const char *name;
    wf_dtype dtype;
    const ir_size *count; // of the whole value, even in scratch
    size_t place;
    const ir_size *offset; // in bytes
    const ir_size *first;  // in scratch, the index of the tile's first element
    const void *data;
    bool is_swapped; // a temporary that only starts at its place
};

// A place where a run can fail.
struct loop_site {
    size_t index;
    wf_status code;
    const ir_origin *origin; // may be NULL
    const char *cause;       // each "{}" takes the next value
    size_t value_count;
    const ir_size *const *values;
    size_t string_value; // which value is a string, counting from 1, or 0 if none is
    // In a kernel, the symbols that stand in the values for the position and the element that fail.
    const ir_size *position;
    const ir_size *element;
};

// An operand or the result of a routine.
typedef struct loop_rows {
    const loop_buffer *buffer; // NULL if there are no elements
    wf_dtype dtype;
    const ir_size *count;
    const ir_size *length;
    const ir_size *start; // the index of the first element
} loop_rows;

// Runs the `length` stages or steps that follow it, up to `limit` times, while any of `go` is true.
typedef struct loop_repeat {
    const ir_size *iteration; // a symbol
    const ir_size *limit;
    const loop_buffer *go; // NULL for true
    const ir_size *go_start;
    const ir_size *go_count;
    size_t length;
} loop_repeat;

// Loops, or else a call of `routine`, or else a repeat.
typedef struct loop_stage {
    loop_nest nest;
    ir_routine routine;
    const loop_rows *arrays;       // the tile's part of each operand and of the result, or NULL
    const ir_size *scratch_offset; // of the routine's own scratch
    loop_repeat *repeat;
} loop_stage;

typedef IR_ARRAY(const ir_origin *) loop_origins;

// A parallel loop over tiles. For each tile, the stages run in order.
typedef struct loop_kernel {
    const char *name;
    const ir_size *tile; // the variable, whose extent is the number of tiles
    const ir_size *tile_cycles;
    const ir_size *scratch_bytes;
    // If the tiles take ragged rows in order: their splits, by which threads share the tiles out.
    const loop_buffer *splits;
    IR_ARRAY(loop_stage) stages;
    const char *symbol; // its function's name, which has the user's operations in it
    // An earlier kernel that differs only in its buffers, and whose stages it shares. May be NULL.
    const struct loop_kernel *original;
    ir_map own_buffers; // by the address of each of the original's
} loop_kernel;

// The buffer that the kernel uses where its stages name `buffer`.
const loop_buffer *loop_kernel_buffer(const loop_kernel *kernel, const loop_buffer *buffer);

// What one call of a step does. Either is NULL if it depends on data that the entry never sees.
typedef struct loop_work {
    const ir_size *bytes;
    const ir_size *flops;
} loop_work;

// A step that a profiled program times. The texts are those of wf_profile_entry.
typedef struct loop_measure {
    size_t index;
    const char *kernel;
    const char *kind;
    const char *callee;
    loop_origins origins;
    loop_work work;
} loop_measure;

typedef enum loop_step_kind {
    LOOP_STEP_BIND,    // `size`, a symbol, is axis `axis` of input number `place`
    LOOP_STEP_READ,    // `size`, a symbol, is the int64 in `buffer`
    LOOP_STEP_MEASURE, // `size`, a symbol, is the number of elements in the block of `buffer`
    LOOP_STEP_CHECK,   // fail at `site` unless `condition` holds
    LOOP_STEP_OUTPUT,  // allocate output number `place`
    LOOP_STEP_SEGMENT, // allocate `size` bytes as block number `place`
    LOOP_STEP_RESIZE,  // the same, for a step that may run again
    LOOP_STEP_COPY,    // block number `place` takes `size` bytes of `buffer`, which may be NULL
    LOOP_STEP_APPEND,  // the same, after those that it has
    LOOP_STEP_PLACE,   // `buffer`, which is swapped, goes to its place
    LOOP_STEP_SWAP,    // `buffer` and `other` trade addresses
    LOOP_STEP_COMMIT,  // only launches follow, which need at most `size` bytes of scratch
    LOOP_STEP_REPEAT,
    LOOP_STEP_LAUNCH, // run `kernel`
    LOOP_STEP_CALL,   // call `routine` with `arrays`: its operands, and then its result
    // Call `callback` with `arrays`: its inputs, and then its result. Its outputs' blocks start at
    // `place`, and it fails at `site`.
    LOOP_STEP_CALLBACK,
} loop_step_kind;

typedef struct loop_step {
    loop_step_kind kind;
    size_t place;
    int axis;
    const ir_size *size;
    const loop_buffer *buffer;
    const loop_buffer *other;
    const ir_condition *condition;
    const loop_site *site;
    const loop_kernel *kernel;
    ir_routine routine;
    const loop_rows *arrays;
    const ir_node *callback;
    const loop_repeat *repeat;
    const loop_measure *measure; // NULL unless it is timed
} loop_step;

typedef struct loop_port {
    const char *name;
    const ir_node *node; // for its dtype and shape
    bool is_needed;
    bool is_updated;  // a variable that the run overwrites
    bool holds_pairs; // a complex variable
} loop_port;

typedef struct loop_program {
    ir_context *context;
    const ir_target *target;
    IR_ARRAY(loop_port) inputs; // the caller's, the variables, and any that says which are missing
    size_t given_count;
    size_t variable_count;
    IR_ARRAY(loop_port) outputs;
    IR_ARRAY(const char *) callbacks; // the name of each function that it may call, once
    ir_map callbacks_by_name;
    IR_ARRAY(loop_step) steps;
    IR_ARRAY(const loop_site *) sites;
    const loop_site *overflow_site; // for any size that the entry cannot compute
    IR_ARRAY(const loop_buffer *) temporaries;
    bool is_profiled;
    IR_ARRAY(const loop_measure *) measures;
    const struct program_notes *notes; // for the report: see passes/program_notes.h
} loop_program;

// As the caller sees it, for whom a complex variable is not pairs.
typedef struct loop_port_type {
    wf_dtype dtype;
    ir_shape shape;
} loop_port_type;
loop_port_type loop_type_of_port(const loop_port *port);

const loop_port *loop_variables(const loop_program *program);
bool loop_initializes(const loop_program *program);

const loop_site *loop_add_site(loop_program *program, loop_site site);

void loop_add_callback(loop_program *program, const char *name);

// Whether a size from data may decide how much memory a run takes, or whether it fails. One that
// only limits a loop does not.
bool loop_memory_depends_on_data(const loop_program *program);

const ir_size *loop_buffer_bytes(const loop_buffer *buffer);

// Rounds a number of bytes up to LOOP_ALIGNMENT.
const ir_size *loop_align(const ir_size *bytes);

void loop_print_program(ir_text *text, const loop_program *program);

#endif
