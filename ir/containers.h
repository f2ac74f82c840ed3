// The project's growable array, hash map and text buffer. Each starts as its zero value and lives
// in a context's arena.
#ifndef IR_CONTAINERS_H
#define IR_CONTAINERS_H

#include "ir/context.h"

#define IR_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Returns `items`, or a larger copy of it, with room for `needed` elements.
void *ir_reserve(ir_context *context, void *items, size_t *capacity, size_t needed, size_t size);

// Appends a value, whose expression must not itself change the array.
#define IR_PUSH(context, array, ...)                                                              \
    ((array)->items = ir_reserve(context, (array)->items, &(array)->capacity, (array)->count + 1, \
                                 sizeof(*(array)->items)),                                        \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

// Maps strings of bytes to pointers. A struct used as a key must have no padding.
typedef struct ir_map {
    struct ir_map_entry *entries;
    size_t count;
    size_t capacity;
} ir_map;

// The key's value, or NULL.
void *ir_map_get(const ir_map *map, const void *key, size_t key_size);

// Sets the key's value. The map keeps its own copy of the key.
void ir_map_put(ir_context *context, ir_map *map, const void *key, size_t key_size,
                const void *value);

uint64_t ir_hash(const void *bytes, size_t size);

typedef struct ir_text {
    ir_context *context;
    IR_ARRAY(char) bytes;
} ir_text;

void ir_write(ir_text *text, const char *format, ...) IR_PRINTF(2);

// The text so far, NUL-terminated. It is valid until the next write.
const char *ir_text_string(const ir_text *text);

#endif
