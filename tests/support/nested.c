#include "tests/support/nested.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_NUMBERS = 1024,
    TEXT_BYTES = 128
};

typedef struct number_list {
    long double items[MAX_NUMBERS];
    size_t count;
} number_list;

typedef struct nested_lists {
    int rank;
    number_list lengths[WF_MAX_RANK]; // of the lists at each depth
    number_list elements;
} nested_lists;

static void append(number_list *list, long double number) {
    assert_true(list->count < MAX_NUMBERS);
    list->items[list->count++] = number;
}

static void parse_nested(const char *text, nested_lists *lists) {
    int depth = 0;
    while (*text != '\0') {
        char *end = NULL;
        long double number = strtold(text, &end);
        if (depth > 0 && (end != text || *text == '[')) {
            number_list *open = &lists->lengths[depth - 1];
            open->items[open->count - 1]++;
        }
        if (end != text) {
            append(&lists->elements, number);
        } else if (*text == '[') {
            append(&lists->lengths[depth++], 0);
            lists->rank = depth > lists->rank ? depth : lists->rank;
        } else if (*text == ']') {
            depth--;
        }
        text = end != text ? end : text + 1;
    }
}

wf_tensor *nested_input(wf_dtype dtype, int ragged_rank, const char *text) {
    nested_lists lists = {0};
    parse_nested(text, &lists);
    char shape[TEXT_BYTES];
    bool has_dense_axes = lists.rank > ragged_rank + 1;
    int used =
        snprintf(shape, sizeof(shape), "%zu",
                 (has_dense_axes ? &lists.lengths[ragged_rank + 1] : &lists.elements)->count);
    for (int axis = ragged_rank + 1; axis < lists.rank; axis++) {
        used += snprintf(shape + used, sizeof(shape) - (size_t)used, ",%d",
                         (int)lists.lengths[axis].items[0]);
    }
    wf_tensor *x = fed_input(dtype, shape, (numbers){lists.elements.items, lists.elements.count});
    for (int axis = ragged_rank; axis > 0; axis--) {
        number_list splits = {.count = 1};
        for (size_t row = 0; row < lists.lengths[axis].count; row++) {
            append(&splits, splits.items[row] + lists.lengths[axis].items[row]);
        }
        snprintf(shape, sizeof(shape), "%zu", splits.count);
        x = wf_ragged_from_row_splits(
            x, fed_input(WF_INT64, shape, (numbers){splits.items, splits.count}));
    }
    return x;
}

wf_tensor *elements_of(wf_tensor *tensor) {
    return wf_ragged_merge_dims(wf_expand_dims(tensor, 0), 0, -1);
}

// The lengths of the lists at one depth, as a vector.
static wf_tensor *lengths_along(wf_tensor *x, int axis) {
    if (axis == 0) {
        return wf_expand_dims(wf_dim(x, 0), 0);
    }
    wf_tensor *rows = wf_ragged_merge_dims(x, 0, axis - 1);
    return wf_tensor_kind(rows) == WF_RAGGED ? wf_ragged_row_lengths(rows, 1)
                                             : wf_fill(WF_SIZES(wf_dim(rows, 0)), wf_dim(rows, 1));
}

// One program computes one vector: the lengths at each depth, and then the elements.
void check_nested(wf_tensor *tensor, const char *text, const char *file, int line) {
    wf_error error;
    wf_graph_status(graph, &error);
    _assert_string_equal(error.message, "", file, line);
    nested_lists lists = {0};
    parse_nested(text, &lists);
    int rank = wf_tensor_rank(tensor);
    wf_dtype dtype = wf_tensor_dtype(tensor) == WF_FLOAT32 ? WF_FLOAT32 : WF_FLOAT64;
    wf_tensor *parts[WF_MAX_RANK + 1];
    number_list expected = {0};
    for (int axis = 0; axis <= rank; axis++) {
        const number_list *list = axis < rank ? &lists.lengths[axis] : &lists.elements;
        for (size_t i = 0; i < list->count; i++) {
            append(&expected, list->items[i]);
        }
        wf_tensor *part = axis < rank ? lengths_along(tensor, axis) : elements_of(tensor);
        parts[axis] = wf_cast(part, dtype);
    }
    char type[TEXT_BYTES];
    snprintf(type, sizeof(type), "%s[%zu]", wf_dtype_name(dtype), expected.count);
    check_tensor(wf_concat(wf_list_of((size_t)rank + 1, parts), 0), type,
                 (numbers){expected.items, expected.count}, file, line);
}
