// The state of translation to LLVM IR, and the helpers that make it read as arithmetic.
#ifndef CODEGEN_EMITTER_H
#define CODEGEN_EMITTER_H

#include <llvm-c/Core.h>

#include "codegen/signature.h"
#include "ir/loop_model.h"

// Values emitted in a scope may be used until it closes.
typedef struct emit_scope {
    bool is_open;
} emit_scope;

typedef struct emitter emitter;

// Something that a kernel gets from the entry: a size's value or a buffer's address.
typedef struct kernel_argument {
    const ir_size *size;
    const loop_buffer *buffer;
} kernel_argument;

// The sums of the pieces of a long concat differ from one another by a term or two. So the entry
// keeps each in its frame, and takes the next from the latest.
typedef struct kept_sums {
    ir_map by_id;
    const ir_size *latest;
} kept_sums;

// The function being written.
typedef struct emit_function {
    LLVMValueRef value;
    LLVMValueRef run;
    // The first block holds stack slots and arguments. It gets its terminator last.
    LLVMBasicBlockRef prologue;
    LLVMBasicBlockRef start;
    emit_scope *scope;
    ir_map sizes;
    // Gives a symbol that the function doesn't bind. In a kernel it gives any size of such symbols.
    LLVMValueRef (*load_symbol)(emitter *out, const ir_size *symbol);
    // In the entry, sizes are computed with checks, and this bool says whether one overflowed.
    bool checks_overflow;
    LLVMValueRef overflowed;
    size_t check_count;
    LLVMBasicBlockRef on_overflow; // where to go then, or NULL to end the run
    // The long sums that are in the frame, and the scope of a part in which more may join.
    kept_sums *kept;
    const emit_scope *keeping_scope;
    // In a kernel.
    LLVMValueRef *values; // by the id of a value in the current stage
    IR_ARRAY(kernel_argument) arguments;
    ir_map argument_values; // by the address of the size or the buffer
    bool streams;
    // If it has long loops: the cancel flag, and where to go once that is set.
    LLVMValueRef cancel;
    LLVMBasicBlockRef cancelled;
    // If it has loops of stages: a slot that says whether the tile has failed.
    LLVMValueRef has_failed;
    // The buffers that are on the stack for the present loop, and their slots: see emit_held.c.
    bool has_one_tile;
    IR_ARRAY(const loop_buffer *) held;
    ir_map held_slots;
} emit_function;

struct emitter {
    ir_context *context;
    const loop_program *program; // the one being written
    LLVMContextRef llvm;
    LLVMModuleRef module;
    LLVMModuleRef drafts; // holds one kernel at a time
    LLVMBuilderRef builder;
    LLVMTypeRef int64;
    LLVMTypeRef pointer;
    ir_map *constants; // from a value to the private global that holds it
    ir_map frame_slots;
    size_t frame_words;
    bool has_blocks;
    // The program's kernels so far, each an emitted_kernel: see share_kernels.c.
    ir_map kernels; // by the address of the loop_kernel
    ir_map kernels_by_outline;
    ir_map kernels_by_text;
    char *kernel_text; // LLVM owns it
    emit_function *function;
    const ir_progress *progress;
    bool has_levels; // more than one
    bool is_optimized;
};

// Starts a private function whose first parameter is the run. `signature` is as in RT_FUNCTIONS.
void begin_function(emitter *out, emit_function *function, const char *name, const char *signature);
void begin_typed_function(emitter *out, emit_function *function, const char *name,
                          LLVMTypeRef type);
void end_function(emitter *out);

LLVMTypeRef register_type(const emitter *out, wf_dtype dtype, int lanes);
LLVMTypeRef memory_type(const emitter *out, wf_dtype dtype, int lanes); // a bool is a byte
LLVMValueRef emit_integer(const emitter *out, int64_t value);
LLVMValueRef emit_int32(const emitter *out, int value);
LLVMValueRef emit_splat(const emitter *out, LLVMValueRef scalar, int lanes);
LLVMValueRef emit_compare(const emitter *out, LLVMIntPredicate predicate, LLVMValueRef a,
                          int64_t b);
LLVMValueRef emit_offset(const emitter *out, LLVMValueRef pointer, LLVMTypeRef element,
                         LLVMValueRef index);
LLVMValueRef emit_stack_slot(const emitter *out, LLVMTypeRef type);

// An array of int64s or pointers on the stack.
LLVMValueRef emit_array(const emitter *out, const LLVMValueRef *items, size_t count);

typedef struct value_list {
    unsigned count;
    LLVMValueRef items[6];
} value_list;

#define VALUES(...) ((value_list){IR_COUNT(((LLVMValueRef[]){__VA_ARGS__})), {__VA_ARGS__}})

// The intrinsic is overloaded on the types of `overloads`.
LLVMValueRef emit_intrinsic(const emitter *out, const char *name, value_list overloads,
                            value_list arguments);
LLVMValueRef emit_call(const emitter *out, LLVMValueRef function, value_list arguments);
LLVMValueRef declare_function(const emitter *out, const char *name, LLVMTypeRef type);
LLVMValueRef emit_runtime_call(const emitter *out, const char *name, value_list arguments);
void add_attribute(const emitter *out, LLVMValueRef function, const char *name, const char *value);
void add_metadata(const emitter *out, LLVMValueRef instruction, const char *kind, value_list items);

LLVMBasicBlockRef new_block(const emitter *out, const char *name);
LLVMBasicBlockRef current_block(const emitter *out);
void move_to(const emitter *out, LLVMBasicBlockRef block);
void add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from);

// Returns the scope that was current, to give to leave_scope().
emit_scope *enter_scope(const emitter *out);
void leave_scope(const emitter *out, emit_scope *outer);

// Moves into a block that runs only if the condition holds, which is rare. Returns the block that
// follows otherwise.
LLVMBasicBlockRef begin_cold_path(const emitter *out, LLVMValueRef condition);

// A loop is guarded at the top and tested at the bottom.
typedef struct open_loop {
    LLVMBasicBlockRef before;
    LLVMBasicBlockRef body;
    LLVMBasicBlockRef last; // the block that ends the body
    LLVMBasicBlockRef after;
    LLVMValueRef index;
    LLVMValueRef end;
    emit_scope *outer;
} open_loop;

open_loop begin_loop(emitter *out, const ir_size *variable, LLVMValueRef start, LLVMValueRef end);
// With a step of 0, the body runs once.
void end_loop(emitter *out, open_loop *loop, int64_t step);
// For a loop that carries nothing.
void leave_loop_if(const emitter *out, const open_loop *loop, LLVMValueRef condition);

// Reports the first lane that fails.
void emit_check(emitter *out, const loop_instruction *check);

LLVMValueRef emit_library_call(emitter *out, const loop_instruction *call);
// How many of the values, from the first, are conditional calls with no operand among them. Those
// can share one cold path.
size_t count_rare_calls(const loop_value *const *values, size_t limit);
void emit_rare_calls(emitter *out, const loop_value *const *calls, size_t count);

// Whether a loop of a kernel must look at the cancel flag.
bool may_last_long(const loop_for *loop);
// Leaves the kernel if the flag is set, for the place of emit_cancel_exit().
void emit_cancel_check(emitter *out);
void emit_cancel_exit(emitter *out);

// Moves the small buffers that these stages write to the stack, and then back. held_address() is
// NULL for any other.
void hold_buffers(emitter *out, const loop_stage *stages, size_t count);
void release_buffers(emitter *out);
LLVMValueRef held_address(const emitter *out, const loop_buffer *buffer);

LLVMValueRef *emit_sizes(emitter *out, const ir_size *const *sizes, size_t count);
LLVMValueRef emit_size(emitter *out, const ir_size *size);

// Gives a variable its value in the current scope.
void bind_size(const emitter *out, const ir_size *size, LLVMValueRef value);

// One instruction that has a result and doesn't touch memory.
LLVMValueRef emit_arithmetic(emitter *out, const loop_instruction *instruction);

// A load, a store, a slot or a prefetch.
LLVMValueRef emit_memory(emitter *out, const loop_instruction *instruction);

// How many of the values, from the first, are streaming stores to one buffer with one alignment.
// Those are emitted together, and not by emit_memory().
size_t count_streaming_stores(const emitter *out, const loop_value *const *values, size_t count);
void emit_streaming_stores(emitter *out, const loop_value *const *stores, size_t count);

// The value of an instruction's operand, or NULL if it has none.
LLVMValueRef operand_of(const emitter *out, const loop_instruction *instruction, int position);

const char *routine_symbol(const emitter *out, ir_routine routine);

// An rt_rows for each of the routine's arrays. `locate` gives the address of a buffer.
typedef LLVMValueRef buffer_locator(emitter *out, const loop_buffer *buffer);
// NULL for a NULL buffer.
LLVMValueRef emit_element_address(emitter *out, const loop_buffer *buffer, const ir_size *index,
                                  buffer_locator *locate);
LLVMValueRef emit_rows(emitter *out, ir_routine routine, const loop_rows *arrays,
                       buffer_locator *locate);

// An rt_callback. `blocks` are those of the outputs.
LLVMValueRef emit_callback(emitter *out, const loop_step *step, const LLVMValueRef *blocks,
                           buffer_locator *locate);

LLVMValueRef emit_text(const emitter *out, const char *text);

// An rt_kernel, and what the entry must pass to it.
typedef struct emitted_kernel {
    const loop_kernel *source;
    LLVMValueRef function;
    size_t argument_count;
    const kernel_argument *arguments;
} emitted_kernel;

// Writes a new function in `module`.
emitted_kernel write_kernel(const emitter *out, LLVMModuleRef module, const loop_kernel *kernel);

// The same in the emitter's module, unless an earlier function has the same code. It leaves the
// builder where it was, and may be called again for the same kernel.
const emitted_kernel *emit_kernel(emitter *out, const loop_kernel *kernel);

LLVMValueRef kernel_buffer(emitter *out, const loop_buffer *buffer);

// Calls `emit`, and times what it writes if the step has a measure.
typedef void step_emitter(emitter *out, const loop_step *step);
void emit_measured(emitter *out, const loop_step *step, step_emitter *emit);

// Stores a size in the entry's frame, from where `load_symbol` gives it.
void store_in_frame(emitter *out, const ir_size *size, LLVMValueRef value);

LLVMValueRef emit_entry(emitter *out);

// In a part of the entry: ends the run, or goes to `on_overflow`, if a size has overflowed since
// the last call.
void stop_on_overflow(const emitter *out);

// The fields of a wf_model that every level shares.
typedef struct shared_fields {
    LLVMValueRef weights; // or NULL if the object doesn't hold them
    size_t weight_bytes;
    int64_t code_id;
    LLVMValueRef state; // or NULL
} shared_fields;

// The code of one program, and the constants that it needs.
typedef struct emitted_level {
    const loop_program *program;
    LLVMValueRef entry;
    LLVMValueRef inputs;
    LLVMValueRef outputs;
    LLVMValueRef variables;
    LLVMValueRef callbacks;
    LLVMValueRef sites;
    LLVMValueRef measures;
} emitted_level;

emitted_level emit_level(emitter *out, const loop_program *program);

// A private wf_model. `fallback` is that of the level below, or NULL.
LLVMValueRef emit_model(const emitter *out, const emitted_level *level, LLVMValueRef fallback,
                        const shared_fields *shared);

// The functions that the header declares, which run `model`.
void emit_typed_entries(emitter *out, const entry_signature *signature, LLVMValueRef model);

#endif
