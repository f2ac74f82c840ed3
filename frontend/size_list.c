#include "frontend/size_list.h"

#include <string.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static size_list_status invalid(const char *cause) {
    return (size_list_status){WF_INVALID_ARGUMENT, cause};
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// Appends the size at `*cursor` to the list, and moves the cursor past it.
static size_list_status parse_size(const char **cursor, size_list *list) {
    const char *next = *cursor;
    int axis = list->shape.rank++;
    int64_t size = WF_UNKNOWN_SIZE;
    if (is_digit(*next)) {
        for (size = 0; is_digit(*next); next++) {
            if (__builtin_mul_overflow(size, 10, &size) ||
                __builtin_add_overflow(size, *next - '0', &size)) {
                return invalid("a size is too large");
            }
        }
    } else if (*next == '?') {
        next++;
    } else if (*next != '_') {
        list->names[axis].start = next;
        list->names[axis].length = (int)strspn(next, name_characters);
        next += list->names[axis].length;
    }
    if (next == *cursor) {
        return invalid(*next == '-' ? "a size cannot be negative"
                                    : "a size is missing or malformed");
    }
    list->shape.sizes[axis] = size;
    *cursor = next;
    return (size_list_status){WF_OK};
}

size_list_status size_list_parse(const char *text, size_list *list) {
    *list = (size_list){0};
    if (text == NULL) {
        return invalid("the sizes are NULL");
    }
    for (text = skip_spaces(text); *text != '\0'; text = skip_spaces(text)) {
        if (list->shape.rank > 0) {
            if (*text != ',' && *text != 'x') {
                return invalid("sizes must be separated by commas");
            }
            text = skip_spaces(text + 1);
        }
        if (list->shape.rank == WF_MAX_RANK) {
            return (size_list_status){WF_UNIMPLEMENTED, "a tensor can have at most 8 axes"};
        }
        size_list_status status = parse_size(&text, list);
        if (status.code != WF_OK) {
            return status;
        }
    }
    return (size_list_status){WF_OK};
}

const char *size_list_name(ir_context *context, const size_list *list, int axis) {
    int length = list->names[axis].length;
    return length == 0 ? NULL : ir_format(context, "%.*s", length, list->names[axis].start);
}
