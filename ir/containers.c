#include "ir/containers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

void *ir_reserve(ir_context *context, void *items, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) {
        return items;
    }
    size_t grown = *capacity == 0 ? FIRST_CAPACITY : 2 * *capacity;
    grown = grown > needed ? grown : needed;
    void *copy = ir_allocate(context, grown, size);
    if (*capacity > 0) {
        memcpy(copy, items, *capacity * size);
    }
    *capacity = grown;
    return copy;
}

// Folds in eight bytes at a time, with a multiplication by 2^64 over the golden ratio.
uint64_t ir_hash(const void *bytes, size_t size) {
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    const char *next = bytes;
    uint64_t hash = size;
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), next += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, next, sizeof(word));
        hash = (hash ^ word) * golden;
        hash ^= hash >> 29;
    }
    uint64_t rest = 0;
    if (size > 0) {
        memcpy(&rest, next, size);
    }
    hash = (hash ^ rest) * golden;
    return hash ^ (hash >> 32);
}

typedef struct map_item {
    const void *value;
    size_t key_size;
    char key[];
} map_item;

// The table is open-addressed and at most half full, so its entries are kept small.
struct ir_map_entry {
    uint64_t hash;
    map_item *item; // NULL if the entry is empty
};

static struct ir_map_entry *find_entry(const ir_map *map, uint64_t hash, const void *key,
                                       size_t key_size) {
    for (size_t position = hash;; position++) {
        struct ir_map_entry *entry = &map->entries[position & (map->capacity - 1)];
        if (entry->item == NULL ||
            (entry->hash == hash && entry->item->key_size == key_size &&
             (key_size == 0 || memcmp(entry->item->key, key, key_size) == 0))) {
            return entry;
        }
    }
}

void *ir_map_get(const ir_map *map, const void *key, size_t key_size) {
    if (map->count == 0) {
        return NULL;
    }
    const map_item *item = find_entry(map, ir_hash(key, key_size), key, key_size)->item;
    return item == NULL ? NULL : (void *)item->value;
}

static void grow_map(ir_context *context, ir_map *map) {
    size_t capacity = map->capacity == 0 ? FIRST_CAPACITY : 4 * map->capacity;
    struct ir_map_entry *entries = IR_NEW_ARRAY(context, struct ir_map_entry, capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].item == NULL) {
            continue;
        }
        size_t position = map->entries[i].hash;
        while (entries[position & (capacity - 1)].item != NULL) {
            position++;
        }
        entries[position & (capacity - 1)] = map->entries[i];
    }
    *map = (ir_map){entries, map->count, capacity};
}

void ir_map_put(ir_context *context, ir_map *map, const void *key, size_t key_size,
                const void *value) {
    if (2 * (map->count + 1) > map->capacity) {
        grow_map(context, map);
    }
    uint64_t hash = ir_hash(key, key_size);
    struct ir_map_entry *entry = find_entry(map, hash, key, key_size);
    if (entry->item == NULL) {
        *entry = (struct ir_map_entry){hash, ir_allocate(context, sizeof(map_item) + key_size, 1)};
        entry->item->key_size = key_size;
        if (key_size > 0) {
            memcpy(entry->item->key, key, key_size);
        }
        map->count++;
    }
    entry->item->value = value;
}

// Makes room for more bytes and a NUL, and returns where they go.
static char *extend_text(ir_text *text, size_t length) {
    text->bytes.items = ir_reserve(text->context, text->bytes.items, &text->bytes.capacity,
                                   text->bytes.count + length + 1, 1);
    text->bytes.count += length;
    text->bytes.items[text->bytes.count] = '\0';
    return text->bytes.items + text->bytes.count - length;
}

static void write_bytes(ir_text *text, const char *bytes, size_t length) {
    memcpy(extend_text(text, length), bytes, length);
}

static void write_number(ir_text *text, size_t number) {
    char digits[sizeof("18446744073709551615")];
    char *first = digits + sizeof(digits);
    do {
        *--first = (char)('0' + (number % 10));
        number /= 10;
    } while (number > 0);
    write_bytes(text, first, (size_t)(digits + sizeof(digits) - first));
}

// The commonest directives are handled here, since printf() takes 100 ns to start, and wf_eval()
// prints a graph at every call. From any other on, printf() does the rest.
void ir_write(ir_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    do {
        size_t length = strcspn(format, "%");
        write_bytes(text, format, length);
        format += length;
        if (strncmp(format, "%s", 2) == 0) {
            const char *string = va_arg(arguments, const char *);
            string = string != NULL ? string : "(null)";
            write_bytes(text, string, strlen(string));
            format += 2;
        } else if (strncmp(format, "%zu", 3) == 0) {
            write_number(text, va_arg(arguments, size_t));
            format += 3;
        } else if (strncmp(format, "%c", 2) == 0 || strncmp(format, "%%", 2) == 0) {
            *extend_text(text, 1) = (char)(format[1] == 'c' ? va_arg(arguments, int) : '%');
            format += 2;
        } else if (*format != '\0') {
            va_list measured;
            va_copy(measured, arguments);
            length = (size_t)vsnprintf(NULL, 0, format, measured);
            va_end(measured);
            vsnprintf(extend_text(text, length), length + 1, format, arguments);
            break;
        }
    } while (*format != '\0');
    va_end(arguments);
}

const char *ir_text_string(const ir_text *text) {
    return text->bytes.items == NULL ? "" : text->bytes.items;
}
