#include "ir/context.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Blocks double from the first size to the last, so a small graph stays small and a large one makes
// few allocations.
enum {
    FIRST_BLOCK_BYTES = 8 << 10,
    LAST_BLOCK_BYTES = 1 << 20
};

struct ir_arena_block {
    struct ir_arena_block *next;
    size_t used;
    size_t capacity;
    alignas(max_align_t) char bytes[];
};

ir_context *ir_context_new(void) {
    return calloc(1, sizeof(ir_context));
}

static void free_blocks(struct ir_arena_block *block) {
    while (block != NULL) {
        struct ir_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void ir_context_free(ir_context *context) {
    if (context == NULL) {
        return;
    }
    for (const ir_context *inner = context->scratch; inner != NULL; inner = inner->scratch) {
        free_blocks(inner->blocks);
    }
    free_blocks(context->blocks);
    free(context);
}

ir_context *ir_scratch(ir_context *context) {
    if (context->scratch == NULL) {
        ir_context *owner = context->owner != NULL ? context->owner : context;
        context->scratch = IR_NEW(owner, ir_context);
        context->scratch->owner = owner;
    }
    struct ir_arena_block *kept = context->scratch->blocks;
    if (kept != NULL) {
        free_blocks(kept->next);
        memset(kept->bytes, 0, kept->used);
        kept->next = NULL;
        kept->used = 0;
    }
    return context->scratch;
}

static struct ir_arena_block *add_block(ir_context *context, size_t needed) {
    struct ir_arena_block *current = context->blocks;
    size_t usual = current == NULL ? FIRST_BLOCK_BYTES : 2 * current->capacity;
    usual = usual < LAST_BLOCK_BYTES ? usual : LAST_BLOCK_BYTES;
    size_t capacity = needed > usual ? needed : usual;
    struct ir_arena_block *block = calloc(1, sizeof(*block) + capacity);
    if (block == NULL) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory: cannot allocate %zu bytes", needed);
    }
    block->capacity = capacity;
    // A block made for one large request goes second, and leaves the current one in use.
    struct ir_arena_block **link =
        current != NULL && needed > usual ? &current->next : &context->blocks;
    block->next = *link;
    *link = block;
    return block;
}

void *ir_allocate(ir_context *context, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "cannot allocate %zu elements of %zu bytes", count,
                size);
    }
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct ir_arena_block *block = context->blocks;
    if (block == NULL || block->capacity - block->used < bytes) {
        block = add_block(context, bytes);
    }
    void *memory = block->bytes + block->used;
    block->used += bytes;
    return memory;
}

void *ir_copy(ir_context *context, const void *bytes, size_t size) {
    void *copy = ir_allocate(context, size, 1);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

char *ir_format(ir_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ir_allocate(context, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void ir_fail(ir_context *context, wf_status code, const char *format, ...) {
    context = context->owner != NULL ? context->owner : context;
    // An argument may be the previous cause.
    char cause[sizeof(context->cause)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    memcpy(context->cause, cause, strlen(cause) + 1);
    context->status = code;
    context->failed_origin = context->origin;
    longjmp(*context->handler, 1);
}

wf_status ir_try(ir_context *context, void (*action)(void *argument), void *argument) {
    jmp_buf handler;
    jmp_buf *outer_handler = context->handler;
    const ir_origin *outer_origin = context->origin;
    volatile bool succeeded = false;
    context->handler = &handler;
    if (setjmp(handler) == 0) {
        action(argument);
        succeeded = true;
    }
    context->handler = outer_handler;
    context->origin = outer_origin;
    return succeeded ? WF_OK : context->status;
}

void ir_origin_describe(const ir_origin *origin, char *text, size_t capacity) {
    if (origin == NULL) {
        text[0] = '\0';
        return;
    }
    bool is_named = origin->name != NULL && origin->name[0] != '\0';
    snprintf(text, capacity, "%s%s%s(%s)", is_named ? origin->name : "", is_named ? " = " : "",
             origin->op, origin->operands == NULL ? "" : origin->operands);
}
