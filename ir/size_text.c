// Prints sizes with Python's operators and precedence. Terms, factors and the operands of min, max
// and broadcast are sorted by their text, so equal sizes print alike in any context.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ir/size.h"

// In terms.
enum {
    MOST_SHOWN = 64,
    MOST_WRITTEN = 1 << 14
};

typedef IR_ARRAY(const char *) text_list;

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort(text_list *texts) {
    if (texts->count > 1) {
        qsort((void *)texts->items, texts->count, sizeof(*texts->items), compare_texts);
    }
}

static const char *operand_text(const ir_size *size) {
    const ir_atom *atom = ir_size_atom(size);
    bool is_primary = atom != NULL ? atom->kind != IR_ATOM_FLOOR_DIVIDE
                                   : ir_size_is_constant(size, NULL) && size->range.low >= 0;
    return is_primary ? ir_size_full_text(size)
                      : ir_format(size->context, "(%s)", ir_size_full_text(size));
}

// A broadcast of broadcasts is one set of operands.
static void list_operands(const ir_atom *atom, text_list *operands) {
    const ir_size *sides[] = {atom->left, atom->right};
    for (size_t i = 0; i < IR_COUNT(sides); i++) {
        const ir_atom *inner = ir_size_atom(sides[i]);
        if (atom->kind == IR_ATOM_BROADCAST && inner != NULL && inner->kind == atom->kind) {
            list_operands(inner, operands);
        } else {
            IR_PUSH(sides[i]->context, operands, ir_size_full_text(sides[i]));
        }
    }
}

static void write_calls(ir_text *text, const char *name, const char **operands, size_t count) {
    if (count == 1) {
        ir_write(text, "%s", operands[0]);
        return;
    }
    size_t first_count = (count + 1) / 2;
    ir_write(text, "%s(", name);
    write_calls(text, name, operands, first_count);
    ir_write(text, ", ");
    write_calls(text, name, operands + first_count, count - first_count);
    ir_write(text, ")");
}

static const char *function_text(const ir_atom *atom, const char *name) {
    text_list operands = {0};
    list_operands(atom, &operands);
    sort(&operands);
    ir_text text = {atom->size->context};
    write_calls(&text, name, operands.items, operands.count);
    return ir_text_string(&text);
}

static const char *atom_text(const ir_atom *atom, bool is_alone) {
    switch (atom->kind) {
    case IR_ATOM_FLOOR_DIVIDE:
        return ir_format(atom->size->context, is_alone ? "%s//%s" : "(%s//%s)",
                         operand_text(atom->left), operand_text(atom->right));
    case IR_ATOM_MINIMUM:
        return function_text(atom, "min");
    case IR_ATOM_MAXIMUM:
        return function_text(atom, "max");
    case IR_ATOM_BROADCAST:
        return function_text(atom, "broadcast");
    default:
        return atom->name;
    }
}

// As in "+ 2*m*n".
static const char *term_text(ir_context *context, const ir_term *term) {
    text_list factors = {0};
    bool is_alone = term->factor_count == 1 && term->coefficient == 1;
    for (size_t i = 0; i < term->factor_count; i++) {
        IR_PUSH(context, &factors, atom_text(term->factors[i], is_alone));
    }
    sort(&factors);
    ir_text text = {context};
    // The lowest number has no opposite that could be subtracted.
    bool is_subtracted = term->coefficient < 0 && term->coefficient != INT64_MIN;
    int64_t coefficient = is_subtracted ? -term->coefficient : term->coefficient;
    ir_write(&text, "%c ", is_subtracted ? '-' : '+');
    bool shows_coefficient = coefficient != 1 || factors.count == 0;
    if (shows_coefficient) {
        ir_write(&text, "%" PRId64, coefficient);
    }
    for (size_t i = 0; i < factors.count; i++) {
        ir_write(&text, "%s%s", i > 0 || shows_coefficient ? "*" : "", factors.items[i]);
    }
    return ir_text_string(&text);
}

const char *ir_size_full_text(const ir_size *size) {
    ir_context *context = size->context;
    ir_text text = {context};
    int64_t value = 0;
    if (ir_size_is_constant(size, &value)) {
        ir_write(&text, "%s%zu", value < 0 ? "-" : "", value < 0 ? -(size_t)value : (size_t)value);
        return ir_text_string(&text);
    }
    if (size->length > MOST_WRITTEN) {
        ir_fail(context, WF_UNIMPLEMENTED,
                "a symbolic size would take more than %d terms to write; fix the sizes of the "
                "inputs that it comes from",
                MOST_WRITTEN);
    }
    text_list terms = {0};
    for (size_t i = 0; i < size->term_count; i++) {
        if (size->terms[i].factor_count == 0) {
            sort(&terms);
        }
        IR_PUSH(context, &terms, term_text(context, &size->terms[i]));
    }
    if (ir_size_constant_part(size) == 0) {
        sort(&terms);
    }
    for (size_t i = 0; i < terms.count; i++) {
        const char *term = terms.items[i];
        const char *sign = term[0] == '-' ? "-" : "";
        ir_write(&text, "%s%s", i == 0 ? sign : " ", i == 0 ? term + strlen("+ ") : term);
    }
    return ir_text_string(&text);
}

const char *ir_size_text(const ir_size *size) {
    return size->length > MOST_SHOWN ? "..." : ir_size_full_text(size);
}
