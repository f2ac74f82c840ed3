// Evaluates routines on small constants, straight from their definitions in ir/op.h.
#include "ir/build.h"
#include "ir/fold.h"

typedef struct row {
    uint64_t *items;
    size_t length;
} row;

static size_t count_below(row keys, uint64_t key, bool counts_equal) {
    size_t count = 0;
    for (size_t i = 0; i < keys.length; i++) {
        count += keys.items[i] < key || (counts_equal && keys.items[i] == key);
    }
    return count;
}

static void sort(row keys, bool gives_positions, row result) {
    for (size_t i = 0; i < keys.length; i++) {
        uint64_t key = keys.items[i];
        size_t rank = count_below((row){keys.items, i}, key, true) +
                      count_below((row){keys.items + i, keys.length - i}, key, false);
        if (rank < result.length) {
            result.items[rank] = gives_positions ? i : key;
        }
    }
}

static void unique(row values, row result) {
    uint64_t *firsts = result.items + values.length;
    uint64_t *count = firsts + values.length;
    for (size_t i = 0; i < values.length; i++) {
        uint64_t number = 0;
        while (number < *count && values.items[firsts[number]] != values.items[i]) {
            number++;
        }
        if (number == *count) {
            firsts[(*count)++] = i;
        }
        result.items[i] = number;
    }
}

// The result starts as zeros.
static void evaluate_row(ir_routine routine, row first, row last, row result) {
    size_t count = 0;
    switch (routine) {
    case IR_ROUTINE_SORT:
    case IR_ROUTINE_ORDER:
        sort(first, routine == IR_ROUTINE_ORDER, result);
        break;
    case IR_ROUTINE_UNIQUE:
        unique(first, result);
        break;
    case IR_ROUTINE_NONZERO:
        for (size_t i = 0; i < first.length && count < result.length; i++) {
            if (first.items[i] != 0) {
                result.items[count++] = i;
            }
        }
        break;
    default:
        for (size_t i = 0; i < last.length; i++) {
            result.items[i] = count_below(first, last.items[i], routine == IR_ROUTINE_COUNT_UP_TO);
        }
    }
}

static bool read_constants(const ir_node *node, uint64_t *items) {
    const ir_size *const *elements = ir_known_elements(node);
    for (int64_t i = 0; i < ir_fixed_count(node); i++) {
        if (!ir_size_is_constant(elements[i], NULL)) {
            return false;
        }
        items[i] = (uint64_t)ir_size_constant_part(elements[i]);
    }
    return true;
}

static row row_of(const ir_node *node, uint64_t *items, size_t number) {
    size_t length = (size_t)ir_size_constant_part(node->shape.sizes[node->shape.rank - 1]);
    return (row){items + (number * length), length};
}

// These are the ones that imported graphs compute their axes with.
static bool is_evaluated(ir_routine routine) {
    return routine == IR_ROUTINE_SORT || routine == IR_ROUTINE_ORDER ||
           routine == IR_ROUTINE_UNIQUE || routine == IR_ROUTINE_NONZERO ||
           routine == IR_ROUTINE_COUNT_BELOW || routine == IR_ROUTINE_COUNT_UP_TO;
}

bool ir_fold_routine(const ir_node *call, const ir_size **results) {
    const ir_node *first = call->operands[0];
    const ir_node *last = call->operands[call->operand_count - 1];
    uint64_t first_items[IR_MAX_FOLDED_ELEMENTS] = {0};
    uint64_t last_items[IR_MAX_FOLDED_ELEMENTS] = {0};
    uint64_t items[IR_MAX_FOLDED_ELEMENTS] = {0};
    if (!is_evaluated(call->routine) || !read_constants(first, first_items) ||
        !read_constants(last, last_items)) {
        return false;
    }
    size_t count = (size_t)ir_fixed_count(call);
    size_t length = row_of(call, items, 0).length;
    for (size_t i = 0; i * length < count; i++) {
        evaluate_row(call->routine, row_of(first, first_items, i), row_of(last, last_items, i),
                     row_of(call, items, i));
    }
    for (size_t i = 0; i < count; i++) {
        results[i] = ir_size_constant(call->graph->context, (int64_t)items[i]);
    }
    return true;
}
