// Changes a token of the text form into another of its kind, or moves whole statements. The words
// come from the tables of primitives, routines, combiners and dtypes.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/op.h"
#include "tests/fuzz/weft.h"

enum {
    PHRASE_BYTES = 256,
    MOST_ATTEMPTS = 64,
};

static rt_bytes text_of(const fuzz_input *input) {
    return (rt_bytes){input->data, (int64_t)input->size};
}

// A token that starts with one of these bytes, or an empty one.
static rt_bytes pick_token_like(rt_bytes text, const char *starts) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        rt_bytes token = fuzz_pick_token(text);
        if (token.length > 0 && strchr(starts, token.data[0]) != NULL) {
            return token;
        }
    }
    return (rt_bytes){text.data, 0};
}

static bool replace_token(fuzz_input *input, rt_bytes token, rt_bytes by) {
    return token.length > 0 && by.length > 0 &&
           fuzz_replace(input, (size_t)(token.data - input->data), (size_t)token.length, by);
}

// At times everywhere, which keeps sizes and dtypes in agreement.
static bool replace_tokens(fuzz_input *input, rt_bytes token, const char *by) {
    if (token.length == 0 || token.length >= PHRASE_BYTES || fuzz_one_in(2)) {
        return replace_token(input, token, fuzz_text(by));
    }
    char old[PHRASE_BYTES];
    memcpy(old, token.data, (size_t)token.length);
    for (size_t at = strcspn(input->data, "{"); at < input->size;) {
        rt_bytes next = fuzz_token_at(text_of(input), at);
        bool is_replaced = rt_bytes_equal(next, (rt_bytes){old, token.length}) &&
                           replace_token(input, next, fuzz_text(by));
        at = (size_t)(next.data - input->data) + (is_replaced ? strlen(by) : (size_t)next.length);
    }
    return true;
}

// A primitive with as many operands, or NULL if the word is in no table.
static const char *similar_word(rt_bytes word) {
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (rt_bytes_equal(word, fuzz_text(ir_ops[op].name))) {
            const ir_op_info *other = &FUZZ_PICK(ir_ops);
            while (other->operand_count != ir_ops[op].operand_count ||
                   other->kind != ir_ops[op].kind) {
                other = &FUZZ_PICK(ir_ops);
            }
            return word.data[word.length] == '(' ? other->name : FUZZ_PICK(ir_combiners).name;
        }
    }
    for (size_t i = 0; i < IR_ROUTINE_COUNT; i++) {
        if (rt_bytes_equal(word, fuzz_text(ir_routines[i].name))) {
            return FUZZ_PICK(ir_routines).name;
        }
    }
    for (size_t i = 0; i < IR_COMBINER_COUNT; i++) {
        if (rt_bytes_equal(word, fuzz_text(ir_combiners[i].name))) {
            return FUZZ_PICK(ir_combiners).name;
        }
    }
    for (wf_dtype dtype = WF_BOOL; dtype <= WF_STRING; dtype++) {
        if (rt_bytes_equal(word, fuzz_text(wf_dtype_name(dtype)))) {
            return wf_dtype_name((wf_dtype)(WF_BOOL + fuzz_below(WF_STRING)));
        }
    }
    return NULL;
}

static bool change_word(fuzz_input *input) {
    rt_bytes word = pick_token_like(text_of(input), "abcdefghijklmnopqrstuvwxyz$");
    const char *other = similar_word(word);
    if (other != NULL) {
        return replace_tokens(input, word, other);
    }
    // What is left before a bracket or a comma is most likely a size.
    char size[PHRASE_BYTES];
    snprintf(size, sizeof(size), "%" PRId64, fuzz_integer(0));
    return strchr(",])", word.data[word.length]) != NULL && replace_tokens(input, word, size);
}

static bool change_number(fuzz_input *input) {
    static const char *const operators[] = {"+", "-", "*", "//"};
    rt_bytes number = pick_token_like(text_of(input), "0123456789");
    int64_t other = fuzz_integer(strtoll(number.data, NULL, 10));
    char phrase[PHRASE_BYTES];
    if (fuzz_one_in(6)) {
        snprintf(phrase, sizeof(phrase), "n%zu", fuzz_below(2));
    } else if (fuzz_one_in(12)) {
        snprintf(phrase, sizeof(phrase), "(n0 %s %" PRId64 ")", FUZZ_PICK(operators), other);
    } else {
        snprintf(phrase, sizeof(phrase), "%" PRId64, other);
    }
    return number.data - input->data > (int64_t)strlen("weft ") &&
           replace_tokens(input, number, phrase);
}

// Gives a primitive another operand, or the same one with other values.
static bool change_operand(fuzz_input *input) {
    static const char *const binary[] = {"add", "multiply", "subtract", "xor", "divide"};
    rt_bytes operand = pick_token_like(text_of(input), "%");
    if (operand.length == 0 || strchr(",)", operand.data[operand.length]) == NULL) {
        return false;
    }
    if (fuzz_one_in(2)) {
        rt_bytes before = {input->data, operand.data - input->data};
        return replace_token(input, operand, pick_token_like(before, "%"));
    }
    char phrase[PHRASE_BYTES];
    snprintf(phrase, sizeof(phrase), "%s(%.*s, %" PRId64 ")", FUZZ_PICK(binary),
             (int)operand.length, operand.data, fuzz_integer(0));
    return replace_token(input, operand, fuzz_text(phrase));
}

// With its line end.
static rt_bytes pick_line(rt_bytes text) {
    const char *start = text.data + fuzz_below((size_t)text.length);
    while (start > text.data && start[-1] != '\n') {
        start--;
    }
    const char *end = memchr(start, '\n', (size_t)(text.data + text.length - start));
    return (rt_bytes){start, end != NULL ? end + 1 - start : 0};
}

// Only a run then knows the values, or nothing does.
static bool change_source(fuzz_input *input) {
    rt_bytes line = pick_line(text_of(input));
    const char *source = memmem(line.data, (size_t)line.length, "] = ", strlen("] = "));
    char phrase[PHRASE_BYTES];
    snprintf(phrase, sizeof(phrase), "] = input(\"x%zu\")\n", input->size);
    return source != NULL &&
           replace_token(input, (rt_bytes){source, line.data + line.length - source},
                         fuzz_text(fuzz_one_in(4) ? "] = unset()\n" : phrase));
}

// The statement takes the place and the name of one here, with operands from before that. Or it
// follows that one, whose value it then stands for.
static bool borrow_statement(fuzz_input *input, rt_bytes from) {
    static fuzz_input statement;
    rt_bytes place = pick_line(text_of(input));
    rt_bytes before = {input->data, place.data - input->data};
    fuzz_set(&statement, pick_line(from));
    if (place.length == 0 || place.data[0] != '%' || statement.data[0] != '%') {
        return false;
    }
    bool follows = !fuzz_one_in(4);
    char name[PHRASE_BYTES];
    snprintf(name, sizeof(name), "%%v%zu", input->size);
    for (size_t at = statement.size; at-- > 0;) {
        // A token that was replaced may have begun earlier, and left the statement shorter.
        if (at < statement.size && statement.data[at] == '%') {
            rt_bytes operand =
                follows && !fuzz_one_in(3) ? fuzz_text(name) : pick_token_like(before, "%");
            replace_token(&statement, fuzz_token_at(text_of(&statement), at),
                          at == 0 ? fuzz_token_at(place, 0) : operand);
        }
    }
    if (!follows) {
        return replace_token(input, place, text_of(&statement));
    }
    rt_bytes old_name = fuzz_token_at(place, 0);
    return fuzz_replace(input, (size_t)(before.length + place.length), 0, text_of(&statement)) &&
           replace_token(input, old_name, fuzz_text(name));
}

static bool move_line(fuzz_input *input) {
    static fuzz_input moved;
    rt_bytes line = pick_line(text_of(input));
    fuzz_set(&moved, line);
    fuzz_replace(input, (size_t)(line.data - input->data), (size_t)line.length, (rt_bytes){0});
    size_t place = (size_t)(pick_line(text_of(input)).data - input->data);
    return fuzz_one_in(3) || fuzz_replace(input, place, 0, text_of(&moved));
}

// Another value is then read by more than its users, and an inner one must be kept.
static bool add_output(fuzz_input *input) {
    rt_bytes value = pick_token_like(text_of(input), "%");
    const char *end = strrchr(input->data, '}');
    char phrase[PHRASE_BYTES];
    snprintf(phrase, sizeof(phrase), "output y%zu = %.*s\n", input->size, (int)value.length,
             value.data);
    return end != NULL && fuzz_replace(input, (size_t)(end - input->data), 0, fuzz_text(phrase));
}

bool fuzz_mutate_weft(fuzz_input *input, const fuzz_seeds *seeds) {
    static bool (*const changes[])(fuzz_input *) = {
        change_word,   change_word,    change_word,    change_number, change_number, change_number,
        change_number, change_operand, change_operand, change_source, add_output};
    switch (fuzz_below(24)) {
    case 0:
        return fuzz_mutate_tokens(input, seeds);
    case 1:
        return move_line(input);
    case 2:
    case 3:
    case 4:
    case 5:
    case 6:
    case 7:
        return borrow_statement(input, fuzz_one_in(4) ? text_of(input) : fuzz_pick_seed(seeds));
    default:
        return FUZZ_PICK(changes)(input);
    }
}
