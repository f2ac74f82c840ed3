// Reads an equation, checks the operands against it, and deals with its ellipses and diagonals, so
// that what is left is a plain contraction.
#include <string.h>

#include "frontend/builder.h"
#include "frontend/ops/contraction.h"
#include "ir/build.h"

// The labels before the letters' are for the axes of "...", which end at FIRST_LETTER.
enum {
    FIRST_LETTER = WF_MAX_RANK
};

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static const char ellipsis[] = "...";
static const char arrow[] = "->";

typedef struct einsum_call {
    ir_context *context;
    const char *equation;
    const char *next; // in a copy without spaces
    int broadcast_rank;
    int uses[LABEL_COUNT];
    const ir_size *sizes[LABEL_COUNT];
    // For messages: the first operand with each label, and the last that changed its size.
    const ir_node *firsts[LABEL_COUNT];
    const ir_node *owners[LABEL_COUNT];
} einsum_call;

#define FAIL_EQUATION(einsum, format, ...)                                         \
    ir_fail((einsum)->context, WF_INVALID_ARGUMENT, "the equation \"%s\" " format, \
            (einsum)->equation, __VA_ARGS__)

// Reading the equation --------------------------------------------------------------------------

static const char *without_spaces(ir_context *context, const char *text) {
    char *copy = IR_NEW_ARRAY(context, char, strlen(text) + 1);
    for (char *end = copy; *text != '\0'; text++) {
        if (*text != ' ') {
            *end++ = *text;
        }
    }
    return copy;
}

static bool accept(einsum_call *einsum, const char *token) {
    bool is_there = strncmp(einsum->next, token, strlen(token)) == 0;
    einsum->next += is_there ? strlen(token) : 0;
    return is_there;
}

// The letters of one operand or of the result.
typedef struct subscripts {
    const char *before;
    size_t before_count;
    bool has_ellipsis;
    const char *after;
    size_t after_count;
} subscripts;

static subscripts read_subscripts(einsum_call *einsum) {
    subscripts read = {einsum->next, strspn(einsum->next, letters)};
    einsum->next += read.before_count;
    read.has_ellipsis = accept(einsum, ellipsis);
    read.after = einsum->next;
    read.after_count = strspn(read.after, letters);
    einsum->next += read.after_count;
    const char *rest = einsum->next;
    if (*rest != '\0' && *rest != ',' && strncmp(rest, arrow, strlen(arrow)) != 0) {
        FAIL_EQUATION(einsum, "needs a letter, \",\", \"->\" or a first \"...\" at \"%s\"", rest);
    }
    return read;
}

static void append_letters(label_list *labels, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) {
        labels->items[labels->count++] =
            (uint8_t)(FIRST_LETTER + strchr(letters, text[i]) - letters);
    }
}

static label_list labels_of(const subscripts *read, int broadcast_rank) {
    label_list labels = {0};
    append_letters(&labels, read->before, read->before_count);
    for (int back = broadcast_rank; back > 0; back--) {
        labels.items[labels.count++] = (uint8_t)(FIRST_LETTER - back);
    }
    append_letters(&labels, read->after, read->after_count);
    return labels;
}

static label_list read_operand_labels(einsum_call *einsum, const wf_tensor *operand, size_t index) {
    subscripts read = read_subscripts(einsum);
    size_t named = read.before_count + read.after_count;
    size_t rank = (size_t)operand->node->shape.rank;
    if (read.has_ellipsis ? named > rank : named != rank) {
        FAIL_EQUATION(einsum, "has %zu labels for operand %zu, which is %s", named, index,
                      type_of(operand));
    }
    int others = (int)(rank - named);
    einsum->broadcast_rank = others > einsum->broadcast_rank ? others : einsum->broadcast_rank;
    return labels_of(&read, others);
}

// The subscripts of a result that the equation leaves out.
static const char *implicit_result(const einsum_call *einsum) {
    ir_text text = {einsum->context};
    ir_write(&text, "%s", ellipsis);
    for (size_t i = 0; letters[i] != '\0'; i++) {
        ir_write(&text, "%.*s", einsum->uses[FIRST_LETTER + i] == 1, &letters[i]);
    }
    return ir_text_string(&text);
}

static label_list read_result_labels(einsum_call *einsum) {
    if (!accept(einsum, arrow)) {
        einsum->next = implicit_result(einsum);
    }
    subscripts read = read_subscripts(einsum);
    if (*einsum->next != '\0') {
        FAIL_EQUATION(einsum, "must end before \"%s\"", einsum->next);
    }
    if (!read.has_ellipsis && einsum->broadcast_rank > 0) {
        FAIL_EQUATION(einsum, "needs \"...\" in its result, for %d axes", einsum->broadcast_rank);
    }
    if (read.before_count + read.after_count + (size_t)einsum->broadcast_rank > WF_MAX_RANK) {
        ir_fail(einsum->context, WF_UNIMPLEMENTED, "the result of \"%s\" has more than %d axes",
                einsum->equation, WF_MAX_RANK);
    }
    label_list labels = labels_of(&read, einsum->broadcast_rank);
    for (int i = 0; i < labels.count; i++) {
        if (einsum->uses[labels.items[i]] == 0) {
            FAIL_EQUATION(einsum, "has the label %c in its result, but in no operand",
                          letters[labels.items[i] - FIRST_LETTER]);
        }
    }
    return labels;
}

static void expect_operand_count(const einsum_call *einsum, size_t given) {
    size_t listed = 1;
    for (const char *at = einsum->next; *at != '\0' && *at != arrow[0]; at++) {
        listed += *at == ',';
    }
    if (listed != given) {
        FAIL_EQUATION(einsum, "takes %zu operands, not %zu", listed, given);
    }
}

// Sizes -----------------------------------------------------------------------------------------

static void note_sizes(einsum_call *einsum, const labelled *term) {
    for (int axis = 0; axis < term->labels.count; axis++) {
        int label = term->labels.items[axis];
        const ir_size *known = einsum->sizes[label];
        const ir_size *size = term->node->shape.sizes[axis];
        if (einsum->uses[label]++ == 0) {
            einsum->firsts[label] = term->node;
        } else {
            size = label < FIRST_LETTER ? ir_size_broadcast(known, size) : merge_sizes(known, size);
        }
        einsum->sizes[label] = size;
        einsum->owners[label] = size != known ? term->node : einsum->owners[label];
    }
}

// The term with the sizes of its labels. It drops an axis of size 1 that would only be repeated.
static labelled with_label_sizes(const einsum_call *einsum, const labelled *term) {
    labelled result = {term->node};
    for (int i = 0; i < term->labels.count; i++) {
        int label = term->labels.items[i];
        int axis = result.labels.count;
        const ir_node *owner = einsum->owners[label];
        const ir_node *first = einsum->firsts[label];
        const ir_node *one = term->node == first || term->node == owner ? first : owner;
        const ir_node *other = term->node == first ? owner : term->node;
        const ir_size *size = result.node->shape.sizes[axis];
        ir_shape shape = ir_shape_replace(&result.node->shape, axis, einsum->sizes[label]);
        if (label >= FIRST_LETTER) {
            char name[] = {letters[label - FIRST_LETTER], '\0'};
            result.node = require_shape(result.node, &shape, "the sizes of %s differ: %T and %T",
                                        name, one, other);
        } else if (ir_size_is(size, 1) && size != shape.sizes[axis]) {
            result.node = ir_remove_axis(result.node, axis);
            continue;
        } else {
            result.node = require_broadcast(
                result.node, &shape, "cannot broadcast the \"...\" of %T and %T", one, other);
        }
        result.labels.items[result.labels.count++] = (uint8_t)label;
    }
    return result;
}

// Diagonals -------------------------------------------------------------------------------------

static label_list moved_to_end(label_list labels, int position) {
    uint8_t label = labels.items[position];
    memmove(&labels.items[position], &labels.items[position + 1],
            (size_t)(labels.count - position - 1));
    labels.items[labels.count - 1] = label;
    return labels;
}

// The first position whose label also comes earlier, or -1.
static int first_repeat(const label_list *labels) {
    for (int i = 0; i < labels->count; i++) {
        if (label_position(labels, labels->items[i]) < i) {
            return i;
        }
    }
    return -1;
}

// The labels with the two of a repeat at the end.
static label_list with_repeat_last(const label_list *labels, int repeat) {
    return moved_to_end(moved_to_end(*labels, repeat),
                        label_position(labels, labels->items[repeat]));
}

static labelled take_diagonals(wf_graph *graph, labelled term) {
    for (int repeat = 0; (repeat = first_repeat(&term.labels)) >= 0; term.labels.count--) {
        label_list order = with_repeat_last(&term.labels, repeat);
        wf_tensor *matrices = tensor_new(graph, in_label_order(&term, &order));
        term = (labelled){wf_matrix_diag_part(matrices, NULL)->node, order};
    }
    return term;
}

// A result with a repeated label is 0 but on that diagonal.
static const ir_node *contract_onto_diagonals(wf_graph *graph, labelled *terms, size_t count,
                                              const label_list *result) {
    int repeat = first_repeat(result);
    if (repeat < 0) {
        return contract(terms, count, result);
    }
    label_list order = with_repeat_last(result, repeat);
    label_list fewer = order;
    fewer.count--;
    wf_tensor *diagonals = tensor_new(graph, contract_onto_diagonals(graph, terms, count, &fewer));
    return in_label_order(&(labelled){wf_matrix_diag(diagonals, NULL)->node, order}, result);
}

wf_tensor *wf_einsum(const char *equation, wf_list operands) {
    BEGIN_OP_RETURNING(call_failure(&call), NULL, operands);
    einsum_call einsum = {call.graph->ir->context, equation};
    if (equation == NULL) {
        ir_fail(einsum.context, WF_INVALID_ARGUMENT, "the equation is NULL");
    }
    einsum.next = without_spaces(einsum.context, equation);
    expect_operand_count(&einsum, operands.count);
    wf_dtype dtype = common_dtype(operands);
    labelled *terms = IR_NEW_ARRAY(einsum.context, labelled, operands.count);
    for (size_t i = 0; i < operands.count; i++) {
        wf_tensor *operand = with_dtype(operands.items[i], dtype);
        expect_dtype(operand, IR_NUMBER);
        terms[i] = (labelled){operand->node, read_operand_labels(&einsum, operand, i)};
        note_sizes(&einsum, &terms[i]);
        accept(&einsum, ",");
    }
    label_list result = read_result_labels(&einsum);
    for (size_t i = 0; i < operands.count; i++) {
        terms[i] = take_diagonals(call.graph, with_label_sizes(&einsum, &terms[i]));
    }
    return tensor_new(call.graph,
                      contract_onto_diagonals(call.graph, terms, operands.count, &result));
}
