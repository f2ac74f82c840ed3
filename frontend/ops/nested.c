// Constants from nested lists in text, as in "[[1, 2], [], [3]]".
#include <inttypes.h>
#include <string.h>

#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "ir/number.h"

static const char spaces[] = " \t\r\n";

typedef struct nested_lists {
    ir_context *context;
    wf_dtype dtype;
    const char *text;
    const char *next;
    int rank; // how deep the lists seen so far go
    // For each depth, 0 and then where each list ends among the items of all lists that deep.
    IR_ARRAY(int64_t) splits[WF_MAX_RANK];
    size_t count;
    void *numbers;
    size_t number_capacity;
    IR_ARRAY(byte_span) strings;
} nested_lists;

// Reading ---------------------------------------------------------------------------------------

static _Noreturn void fail_here(const nested_lists *lists, const char *cause) {
    ir_fail(lists->context, WF_INVALID_ARGUMENT, "at byte %td of the text: %s",
            lists->next - lists->text, cause);
}

static bool accept(nested_lists *lists, char mark) {
    lists->next += strspn(lists->next, spaces);
    bool is_there = *lists->next == mark;
    lists->next += is_there;
    return is_there;
}

static void store_part(nested_lists *lists, const char *word, int64_t position) {
    wf_dtype part = ir_dtype_part(lists->dtype);
    uint64_t bits = 0;
    if (!ir_parse_scalar(lists->context, word + (word[0] == '+' && word[1] != '-'), part, &bits)) {
        fail_here(lists, ir_format(lists->context, "\"%s\" is not a value of %s", word,
                                   wf_dtype_name(part)));
    }
    ir_bits_store(part, lists->numbers, position, bits);
}

// Where the imaginary part starts in a word such as "1e-3+2j", "2j" or "1".
static int imaginary_start(const char *word, int length) {
    if (word[length - 1] != 'j') {
        return length;
    }
    int start = length - 1;
    while (start > 0 && (strchr("+-", word[start]) == NULL || strchr("eE", word[start - 1]))) {
        start--;
    }
    return start;
}

static void read_number(nested_lists *lists) {
    ir_context *context = lists->context;
    const char *word = lists->next;
    int length = (int)strcspn(word, "[], \t\r\n");
    if (length <= 0) {
        fail_here(lists, "expected a value or a list");
    }
    lists->numbers = ir_reserve(context, lists->numbers, &lists->number_capacity, lists->count + 1,
                                wf_dtype_size(lists->dtype));
    int64_t position = (int64_t)lists->count;
    if (ir_dtype_is(lists->dtype, IR_COMPLEX)) {
        int start = imaginary_start(word, length);
        store_part(lists, start == 0 ? "0" : ir_format(context, "%.*s", start, word), 2 * position);
        store_part(lists,
                   start == length ? "0"
                                   : ir_format(context, "%.*s", length - start - 1, word + start),
                   (2 * position) + 1);
    } else {
        store_part(lists, ir_format(context, "%.*s", length, word), position);
    }
    lists->next += length;
}

// The position of a character in a set, or -1.
static int position_in(const char *set, char character) {
    const char *found = character == '\0' ? NULL : strchr(set, character);
    return found == NULL ? -1 : (int)(found - set);
}

// What follows a backslash.
static char read_escape(nested_lists *lists) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const int base = sizeof(digits) / 2;
    int letter = position_in("tnr\"'\\", *lists->next);
    if (letter >= 0) {
        lists->next++;
        return "\t\n\r\"'\\"[letter];
    }
    int high = *lists->next == 'x' ? position_in(digits, lists->next[1]) : -1;
    int low = high >= 0 ? position_in(digits, lists->next[2]) : -1;
    if (low < 0) {
        fail_here(lists, "an escape is \\t, \\n, \\r, \\\", \\', \\\\, or from \\x00 to \\xff");
    }
    lists->next += strlen("xff");
    return (char)((high % base * base) + (low % base));
}

static void read_string(nested_lists *lists) {
    char quote = *lists->next;
    if (quote != '\'' && quote != '"') {
        fail_here(lists, "expected a string in quotes, or a list");
    }
    IR_ARRAY(char) bytes = {0};
    for (lists->next++; *lists->next != quote;) {
        if (*lists->next == '\0') {
            fail_here(lists, "a string has no closing quote");
        }
        char byte = *lists->next++;
        if (byte == '\\') {
            byte = read_escape(lists);
        }
        IR_PUSH(lists->context, &bytes, byte);
    }
    lists->next++;
    IR_PUSH(lists->context, &lists->strings, (byte_span){bytes.items, bytes.count});
}

static void read_item(nested_lists *lists, int depth);

static void read_list(nested_lists *lists, int depth) {
    if (depth == WF_MAX_RANK) {
        ir_fail(lists->context, WF_UNIMPLEMENTED, "a tensor can have at most %d axes", WF_MAX_RANK);
    }
    if (depth == lists->rank) {
        IR_PUSH(lists->context, &lists->splits[depth], 0);
        lists->rank++;
    }
    int64_t end = lists->splits[depth].items[lists->splits[depth].count - 1];
    for (bool may_go_on = true; !accept(lists, ']'); may_go_on = accept(lists, ',')) {
        if (!may_go_on) {
            fail_here(lists, "expected \",\" or \"]\"");
        }
        read_item(lists, depth + 1);
        end++;
    }
    IR_PUSH(lists->context, &lists->splits[depth], end);
}

static void read_item(nested_lists *lists, int depth) {
    bool is_list = accept(lists, '[');
    if (is_list ? lists->count > 0 && depth == lists->rank : depth < lists->rank) {
        lists->next -= is_list;
        fail_here(lists, "values and lists cannot be mixed at one depth");
    }
    if (is_list) {
        read_list(lists, depth);
        return;
    }
    if (lists->dtype == WF_STRING) {
        read_string(lists);
    } else {
        read_number(lists);
    }
    lists->count++;
}

static nested_lists read_lists(ir_context *context, wf_dtype dtype, const char *text) {
    expect_known_dtype(context, dtype);
    if (text == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the text is NULL");
    }
    nested_lists lists = {context, dtype, text, text};
    read_item(&lists, 0);
    if (!accept(&lists, '\0')) {
        fail_here(&lists, "expected the end of the text");
    }
    return lists;
}

// Building --------------------------------------------------------------------------------------

// The one length of the lists along an axis. `remedy` follows the error if they have several.
static const ir_size *uniform_size(const nested_lists *lists, int axis, const char *remedy) {
    const int64_t *splits = lists->splits[axis].items;
    for (size_t i = 1; i + 1 < lists->splits[axis].count; i++) {
        if (splits[i + 1] - splits[i] != splits[1]) {
            ir_fail(lists->context, WF_INVALID_ARGUMENT,
                    "the values are not rectangular: along axis %d, list 0 has length %" PRId64
                    " and list %zu has length %" PRId64 "; %s",
                    axis, splits[1], i, splits[i + 1] - splits[i], remedy);
        }
    }
    return ir_size_constant(lists->context, splits[1]);
}

static wf_tensor *build_lists(wf_graph *graph, const nested_lists *lists, int ragged_axes,
                              const char *remedy) {
    ir_context *context = lists->context;
    ragged_layout layout = {0};
    ir_shape shape = {0};
    for (int axis = 0; axis < lists->rank; axis++) {
        const int64_t *splits = lists->splits[axis].items;
        size_t count = lists->splits[axis].count;
        if (axis > ragged_axes) {
            shape = ir_shape_insert(&shape, shape.rank, uniform_size(lists, axis, remedy));
            continue;
        }
        shape = (ir_shape){1, {ir_size_constant(context, splits[count - 1])}};
        if (axis > 0) {
            ir_shape vector = {1, {ir_size_constant(context, (int64_t)count)}};
            layout.axes[layout.count++].splits = ir_constant(graph->ir, WF_INT64, &vector, splits);
        }
    }
    const ir_node *values = NULL;
    if (lists->count == 0) {
        values = ir_splat(graph->ir, lists->dtype, &shape, 0);
    } else if (lists->dtype == WF_STRING) {
        values = string_constant(graph->ir, &shape, lists->strings.items, lists->count);
    } else {
        values = ir_constant(graph->ir, lists->dtype, &shape, lists->numbers);
    }
    return ragged_new(graph, values, &layout);
}

wf_tensor *wf_nested_constant(wf_graph *graph, wf_dtype dtype, const char *text) {
    BEGIN_OP_IN(graph);
    nested_lists lists = read_lists(graph->ir->context, dtype, text);
    return build_lists(graph, &lists, 0, "for a ragged tensor, use wf_ragged_constant()");
}

wf_tensor *wf_ragged_constant(wf_graph *graph, wf_dtype dtype, const char *text,
                              const wf_ragged_constant_options *options) {
    BEGIN_OP_IN(graph);
    nested_lists lists = read_lists(graph->ir->context, dtype, text);
    int asked = options != NULL ? options->ragged_rank : 0;
    // With no values, nothing says that the lists go no deeper.
    while (lists.count == 0 && lists.rank <= asked && lists.rank < WF_MAX_RANK) {
        IR_PUSH(lists.context, &lists.splits[lists.rank], 0);
        lists.rank++;
    }
    if (asked != 0 && (asked < 0 || asked >= lists.rank)) {
        ir_fail(lists.context, WF_INVALID_ARGUMENT,
                "the ragged rank is %d, but the values have rank %d", asked, lists.rank);
    }
    return build_lists(graph, &lists, asked != 0 ? asked : lists.rank - 1,
                       "give a greater ragged rank");
}
