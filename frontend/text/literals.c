// Sizes have Python's operators and precedence.
#include "frontend/text/literals.h"

#include <inttypes.h>
#include <string.h>

#include "ir/number.h"

enum {
    // Sizes are parsed by recursion, which must fit a small stack.
    MAX_SIZE_DEPTH = 200,
    // Multiplying sums out takes time that is exponential in the length of the text.
    MAX_SIZE_TERMS = 1024,
};

const char *parse_name(text_parser *parser, const char *wanted) {
    text_lexer *lexer = &parser->lexer;
    return lexer_take(lexer, lexer->kind == TOKEN_STRING ? TOKEN_STRING : TOKEN_WORD, wanted);
}

static const char *parse_unsigned_number(text_parser *parser, bool is_negative) {
    text_lexer *lexer = &parser->lexer;
    const char *word =
        lexer_take(lexer, lexer->kind == TOKEN_WORD ? TOKEN_WORD : TOKEN_NUMBER, "a number");
    return is_negative ? ir_format(lexer->context, "-%s", word) : word;
}

const char *parse_number(text_parser *parser) {
    bool is_negative = !lexer_accept(&parser->lexer, "+") && lexer_accept(&parser->lexer, "-");
    return parse_unsigned_number(parser, is_negative);
}

uint64_t scalar_bits(const text_parser *parser, const char *number, wf_dtype dtype) {
    uint64_t bits = 0;
    if (dtype == WF_STRING || !ir_parse_scalar(parser->lexer.context, number, dtype, &bits)) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT, "%s is not a value of %s", number,
                wf_dtype_name(dtype));
    }
    return bits;
}

static uint64_t parse_signed_scalar(text_parser *parser, wf_dtype dtype) {
    return scalar_bits(parser, parse_number(parser), dtype);
}

int parse_axis(text_parser *parser, int rank) {
    if (!lexer_accept(&parser->lexer, "-")) {
        return parse_small_integer(parser, IR_MAX_RANK - 1);
    }
    int from_end = parse_small_integer(parser, IR_MAX_RANK);
    if (from_end == 0 || from_end > rank) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "there is no axis -%d: the operand's rank is %d", from_end, rank);
    }
    return rank - from_end;
}

int parse_small_integer(text_parser *parser, int most) {
    int64_t value = (int64_t)parse_signed_scalar(parser, WF_INT64);
    if (value < 0 || value > most) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "expected a number from 0 to %d, but found %" PRId64, most, value);
    }
    return (int)value;
}

static const ir_size *symbol_named(text_parser *parser, const char *name) {
    ir_context *context = parser->lexer.context;
    if (name[0] != '$') {
        return ir_size_symbol(context, name);
    }
    const ir_size *symbol = ir_map_get(&parser->computed_symbols, name, strlen(name));
    if (symbol == NULL) {
        symbol = ir_size_has_symbol(context, name) ? ir_size_fresh_symbol(context, "$")
                                                   : ir_size_symbol(context, name);
        ir_map_put(context, &parser->computed_symbols, name, strlen(name), symbol);
    }
    return symbol;
}

static const ir_size *parse_call(text_parser *parser, const char *name) {
    static const struct {
        const char *name;
        const ir_size *(*build)(const ir_size *a, const ir_size *b);
    } functions[] = {
        {"min", ir_size_minimum}, {"max", ir_size_maximum}, {"broadcast", ir_size_broadcast}};
    for (size_t i = 0; i < IR_COUNT(functions); i++) {
        if (strcmp(name, functions[i].name) == 0) {
            lexer_expect(&parser->lexer, "(");
            const ir_size *a = parse_size(parser);
            lexer_expect(&parser->lexer, ",");
            const ir_size *b = parse_size(parser);
            lexer_expect(&parser->lexer, ")");
            return functions[i].build(a, b);
        }
    }
    ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
            "the functions of sizes are min, max and broadcast");
}

static const ir_size *parse_factor(text_parser *parser) {
    text_lexer *lexer = &parser->lexer;
    bool is_negative = lexer_accept(lexer, "-");
    if (lexer->kind == TOKEN_NUMBER) {
        const char *number = parse_unsigned_number(parser, is_negative);
        return ir_size_constant(lexer->context, (int64_t)scalar_bits(parser, number, WF_INT64));
    }
    const ir_size *size = NULL;
    if (lexer_accept(lexer, "(")) {
        size = parse_size(parser);
        lexer_expect(lexer, ")");
    } else {
        const char *name = parse_name(parser, "a size");
        size = lexer_is_at(lexer, "(") ? parse_call(parser, name) : symbol_named(parser, name);
    }
    return is_negative ? ir_size_scale(size, -1) : size;
}

static void expect_simple(const text_parser *parser, bool is_simple) {
    if (!is_simple) {
        ir_fail(parser->lexer.context, WF_UNIMPLEMENTED, "this size is too long or too nested");
    }
}

static const ir_size *parse_product(text_parser *parser) {
    int outer_depth = parser->depth;
    const ir_size *size = parse_factor(parser);
    for (;;) {
        bool divides = lexer_accept(&parser->lexer, "//");
        if (!divides && !lexer_accept(&parser->lexer, "*")) {
            parser->depth = outer_depth;
            return size;
        }
        expect_simple(parser, ++parser->depth <= MAX_SIZE_DEPTH);
        const ir_size *factor = parse_factor(parser);
        if (divides && ir_size_is(factor, 0)) {
            ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT, "a size is divided by 0");
        }
        expect_simple(parser, size->term_count * factor->term_count <= MAX_SIZE_TERMS);
        size = divides ? ir_size_floor_divide(size, factor) : ir_size_multiply(size, factor);
    }
}

const ir_size *parse_size(text_parser *parser) {
    expect_simple(parser, ++parser->depth <= MAX_SIZE_DEPTH);
    const ir_size *size = parse_product(parser);
    for (;;) {
        if (lexer_accept(&parser->lexer, "+")) {
            size = ir_size_add(size, parse_product(parser));
        } else if (lexer_accept(&parser->lexer, "-")) {
            size = ir_size_subtract(size, parse_product(parser));
        } else {
            parser->depth--;
            return size;
        }
    }
}

parsed_sizes parse_size_list(text_parser *parser) {
    parsed_sizes sizes = {0};
    lexer_expect(&parser->lexer, "[");
    while (lexer_has_item(&parser->lexer, sizes.count, "]")) {
        const ir_size *size = parse_size(parser);
        IR_PUSH(parser->lexer.context, &sizes, size);
    }
    return sizes;
}

static wf_dtype parse_dtype(text_lexer *lexer) {
    ir_text names = {lexer->context};
    for (wf_dtype dtype = WF_BOOL; wf_dtype_name(dtype) != NULL; dtype++) {
        if (lexer_accept(lexer, wf_dtype_name(dtype))) {
            return dtype;
        }
    }
    for (wf_dtype dtype = WF_BOOL; wf_dtype_name(dtype) != NULL; dtype++) {
        ir_write(&names, "%s%s", dtype == WF_BOOL ? "a dtype (" : ", ", wf_dtype_name(dtype));
    }
    ir_write(&names, ")");
    lexer_fail_expecting(lexer, ir_text_string(&names));
}

declared_type parse_type(text_parser *parser, ir_node *draft) {
    draft->dtype = parse_dtype(&parser->lexer);
    if (lexer_is_at(&parser->lexer, "=")) {
        return ONLY_DTYPE;
    }
    parsed_sizes sizes = parse_size_list(parser);
    for (size_t i = 0; i < sizes.count; i++) {
        draft->shape = ir_shape_insert(&draft->shape, draft->shape.rank, sizes.items[i]);
    }
    return WHOLE_TYPE;
}

// The draft has not met its shape rule yet, so the count may be nonsense. The rule refuses those.
static size_t element_count(const text_parser *parser, const ir_node *draft) {
    ir_context *context = parser->lexer.context;
    int64_t count = 0;
    if (!ir_size_is_constant(ir_shape_count(context, &draft->shape), &count) || count < 0) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a constant cannot have the type %s",
                ir_type_text(context, draft->dtype, &draft->shape));
    }
    return (size_t)count;
}

static uint64_t parse_empty_string(text_parser *parser) {
    if (lexer_take(&parser->lexer, TOKEN_STRING, "the empty string")[0] != '\0') {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "a constant string is empty: the routine \"strings\" makes others from bytes");
    }
    return 0;
}

static const void *parse_bytes(text_parser *parser, const ir_node *draft, size_t wanted) {
    ir_context *context = parser->lexer.context;
    size_t count = 0;
    const char *bytes = lexer_take_bytes(&parser->lexer, &count);
    if (count != wanted) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s has %zu elements, but the string has %zu bytes",
                ir_type_text(context, draft->dtype, &draft->shape), wanted, count);
    }
    return bytes;
}

// `count` is in elements.
typedef IR_ARRAY(char) element_list;

static void parse_element(text_parser *parser, wf_dtype dtype, element_list *data) {
    text_lexer *lexer = &parser->lexer;
    wf_dtype part = ir_dtype_part(dtype);
    data->items = ir_reserve(lexer->context, data->items, &data->capacity, data->count + 1,
                             wf_dtype_size(dtype));
    int64_t i = (int64_t)data->count++;
    if (part == WF_STRING) {
        ir_bits_store(part, data->items, i, parse_empty_string(parser));
    } else if (part == dtype) {
        ir_bits_store(part, data->items, i, parse_signed_scalar(parser, part));
    } else {
        lexer_expect(lexer, "(");
        ir_bits_store(part, data->items, 2 * i, parse_signed_scalar(parser, part));
        lexer_expect(lexer, ",");
        ir_bits_store(part, data->items, (2 * i) + 1, parse_signed_scalar(parser, part));
        lexer_expect(lexer, ")");
    }
}

// Goes on from the opening bracket of a list that has a list for each axis after this one.
static void parse_rows(text_parser *parser, const ir_node *draft, int axis, element_list *data) {
    text_lexer *lexer = &parser->lexer;
    size_t count = 0;
    for (; lexer_has_item(lexer, count, "]"); count++) {
        if (axis + 1 == draft->shape.rank) {
            parse_element(parser, draft->dtype, data);
        } else {
            lexer_expect(lexer, "[");
            parse_rows(parser, draft, axis + 1, data);
        }
    }
    if (!ir_size_is(draft->shape.sizes[axis], (int64_t)count)) {
        ir_fail(lexer->context, WF_INVALID_ARGUMENT,
                "this list has %zu items, but axis %d of %s has %s", count, axis,
                ir_type_text(lexer->context, draft->dtype, &draft->shape),
                ir_size_text(draft->shape.sizes[axis]));
    }
}

const void *parse_elements(text_parser *parser, ir_node *draft) {
    text_lexer *lexer = &parser->lexer;
    ir_context *context = lexer->context;
    if (draft->dtype == WF_UINT8 && lexer->kind == TOKEN_STRING) {
        return parse_bytes(parser, draft, element_count(parser, draft));
    }
    element_list data = {0};
    if (!lexer_accept(lexer, "[")) {
        parse_element(parser, draft->dtype, &data);
        draft->shape = (ir_shape){0};
        return data.items;
    }
    size_t wanted = element_count(parser, draft);
    if (draft->shape.rank > 1 && lexer_is_at(lexer, "[")) {
        parse_rows(parser, draft, 0, &data);
        return data.items;
    }
    while (lexer_has_item(lexer, data.count, "]")) {
        parse_element(parser, draft->dtype, &data);
    }
    if (data.count != wanted) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s has %zu elements, but the list has %zu",
                ir_type_text(context, draft->dtype, &draft->shape), wanted, data.count);
    }
    return data.items;
}

const void *parse_base64(text_parser *parser, const ir_node *draft) {
    ir_context *context = parser->lexer.context;
    size_t count = element_count(parser, draft);
    const char *string = lexer_take(&parser->lexer, TOKEN_STRING, "a string of base64");
    void *data = NULL;
    bool is_valid = count <= strlen(string) &&
                    ir_parse_base64(context, string, count * wf_dtype_size(draft->dtype), &data);
    for (size_t i = 0; is_valid && draft->dtype == WF_BOOL && i < count; i++) {
        is_valid = ((const uint8_t *)data)[i] <= 1;
    }
    if (!is_valid) {
        ir_fail(context, WF_INVALID_ARGUMENT, "this is not base64 for the elements of %s",
                ir_type_text(context, draft->dtype, &draft->shape));
    }
    return data;
}
