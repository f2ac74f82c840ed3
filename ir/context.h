// The memory and the error state of one graph or one compilation.
//
// Everything is allocated from the context's arena and freed with it, so the compiler contains no
// frees. A failure, running out of memory included, jumps to the innermost handler, so the compiler
// contains no error paths either. Code that holds any other resource puts a handler around its use.
#ifndef IR_CONTEXT_H
#define IR_CONTEXT_H

#include <setjmp.h>
#include <weft/runtime.h>

#define IR_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define IR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// The user's operation that some nodes came from.
typedef struct ir_origin {
    const char *op;       // "softmax"
    const char *name;     // the user's name for it, or NULL
    const char *operands; // "float32[batch, 10]", or NULL
} ir_origin;

typedef struct ir_context {
    struct ir_arena_block *blocks;
    struct ir_size_table *sizes;
    // See ir_scratch().
    struct ir_context *scratch;
    struct ir_context *owner;
    // The operation being built or compiled. New nodes and failures take it. May be NULL.
    const ir_origin *origin;
    jmp_buf *handler;
    // The last failure. `cause` is its message without the code and the operation.
    wf_status status;
    char cause[sizeof(((wf_error *)0)->message)];
    const ir_origin *failed_origin;
} ir_context;

// Returns NULL if there is no memory.
ir_context *ir_context_new(void);
void ir_context_free(ir_context *context);

// An empty arena for work that is thrown away, which lasts until the next call. Its failures and
// its constant sizes are those of its owner: `context`, or the owner of that if it is scratch too.
ir_context *ir_scratch(ir_context *context);

// Zeroed memory, aligned for any type.
void *ir_allocate(ir_context *context, size_t count, size_t size);
#define IR_NEW(context, type) ((type *)ir_allocate(context, 1, sizeof(type)))
#define IR_NEW_ARRAY(context, type, count) ((type *)ir_allocate(context, count, sizeof(type)))

void *ir_copy(ir_context *context, const void *bytes, size_t size);
char *ir_format(ir_context *context, const char *format, ...) IR_PRINTF(2);

// Records a failure of the current operation and jumps to the handler.
_Noreturn void ir_fail(ir_context *context, wf_status code, const char *format, ...) IR_PRINTF(3);

// Fails with WF_INTERNAL: a broken invariant is Weft's fault, never the user's.
#define IR_ASSERT(context, condition) \
    ((condition) ? (void)0 : ir_fail(context, WF_INTERNAL, "%s: expected %s", __func__, #condition))

// Calls `action(argument)` under a handler, and returns WF_OK or the code that it failed with.
wf_status ir_try(ir_context *context, void (*action)(void *argument), void *argument);

// Writes the operation as wf_error's `node` shows it: `total = add(float32[3], float32[4])`.
void ir_origin_describe(const ir_origin *origin, char *text, size_t capacity);

#endif
