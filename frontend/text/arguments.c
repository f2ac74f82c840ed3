// Operands come first, and then the primitive's attributes in a fixed order.
#include "frontend/text/arguments.h"

#include <limits.h>
#include <string.h>

#include "frontend/text/operands.h"
#include "ir/condition.h"
#include "ir/loops.h"
#include "ir/print.h"
#include "ir/spelling.h"

static bool accept_key(text_parser *parser, const char *key) {
    bool is_there = lexer_accept(&parser->lexer, key);
    if (is_there) {
        lexer_expect(&parser->lexer, "=");
    }
    return is_there;
}

static void expect_key(text_parser *parser, const char *key) {
    if (!accept_key(parser, key)) {
        lexer_fail_expecting(&parser->lexer, ir_format(parser->lexer.context, "\"%s=\"", key));
    }
}

static int integer_argument(text_parser *parser, int most) {
    int value = parse_small_integer(parser, most);
    lexer_end_argument(&parser->lexer);
    return value;
}

static const char *string_argument(text_parser *parser) {
    const char *string = lexer_take(&parser->lexer, TOKEN_STRING, "a string");
    lexer_end_argument(&parser->lexer);
    return string;
}

static parsed_sizes list_argument(text_parser *parser) {
    parsed_sizes sizes = parse_size_list(parser);
    lexer_end_argument(&parser->lexer);
    return sizes;
}

static void push_all(text_parser *parser, parsed_sizes *sizes, const ir_size *const *more,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        IR_PUSH(parser->lexer.context, sizes, more[i]);
    }
}

static parsed_sizes values_argument(text_parser *parser) {
    return accept_key(parser, "values") ? list_argument(parser) : (parsed_sizes){0};
}

static ir_condition condition_arguments(text_parser *parser) {
    text_lexer *lexer = &parser->lexer;
    ir_condition condition = {0};
    while (!lexer_accept(lexer, ir_relation_names[condition.relation])) {
        if ((int)++condition.relation == IR_RELATION_COUNT) {
            lexer_fail_expecting(lexer, "equal, at_most or broadcasts");
        }
    }
    lexer_expect(lexer, "(");
    condition.left = parse_size(parser);
    lexer_expect(lexer, ",");
    condition.right = parse_size(parser);
    lexer_expect(lexer, ")");
    lexer_end_argument(&parser->lexer);
    condition.cause = string_argument(parser);
    parsed_sizes values = values_argument(parser);
    condition.values = values.items;
    condition.value_count = values.count;
    return condition;
}

ir_condition parse_condition(text_parser *parser) {
    lexer_expect(&parser->lexer, "(");
    ir_condition condition = condition_arguments(parser);
    lexer_expect(&parser->lexer, ")");
    return condition;
}

static parsed_sizes require_arguments(text_parser *parser, ir_node *draft) {
    ir_condition condition = condition_arguments(parser);
    draft->relation = condition.relation;
    draft->text = condition.cause;
    parsed_sizes sizes = {0};
    push_all(parser, &sizes, (const ir_size *[]){condition.left, condition.right}, 2);
    push_all(parser, &sizes, condition.values, condition.value_count);
    return sizes;
}

static parsed_sizes axis_list_argument(text_parser *parser, const ir_node *draft) {
    parsed_sizes sizes = list_argument(parser);
    if (sizes.count != (size_t)draft->shape.rank) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "the list has %zu items, and needs one for each of %d axes", sizes.count,
                draft->shape.rank);
    }
    return sizes;
}

static parsed_sizes slice_arguments(text_parser *parser, const ir_node *draft) {
    expect_key(parser, "starts");
    parsed_sizes sizes = axis_list_argument(parser, draft);
    if (accept_key(parser, "steps")) {
        parsed_sizes steps = axis_list_argument(parser, draft);
        push_all(parser, &sizes, steps.items, steps.count);
    }
    const ir_size *one = ir_size_constant(parser->lexer.context, 1);
    while (sizes.count < 2 * (size_t)draft->shape.rank) {
        push_all(parser, &sizes, &one, 1);
    }
    return sizes;
}

static parsed_sizes windows_arguments(text_parser *parser) {
    parsed_sizes sizes = {0};
    for (int i = 0; i < IR_WINDOW_SIZES; i++) {
        const ir_size *size = ir_size_constant(parser->lexer.context, 1);
        if (i < IR_WINDOW_STRIDE || lexer_is_at(&parser->lexer, ir_window_keys[i])) {
            expect_key(parser, ir_window_keys[i]);
            size = parse_size(parser);
            lexer_end_argument(&parser->lexer);
        }
        push_all(parser, &sizes, &size, 1);
    }
    return sizes;
}

static parsed_sizes loop_arguments(text_parser *parser) {
    ir_context *context = parser->lexer.context;
    parsed_sizes sizes = {0};
    // The prefix keeps it from taking a name that a dump uses further on.
    IR_PUSH(context, &sizes, ir_size_fresh_symbol(context, "$iteration"));
    const ir_size *limit = ir_size_constant(context, IR_NO_LIMIT);
    if (accept_key(parser, "limit")) {
        limit = parse_size(parser);
        lexer_end_argument(&parser->lexer);
    }
    IR_PUSH(context, &sizes, limit);
    return sizes;
}

static parsed_sizes callback_arguments(text_parser *parser, ir_node *draft) {
    text_lexer *lexer = &parser->lexer;
    parsed_sizes sizes = {0};
    draft->text = string_argument(parser);
    if (accept_key(parser, "outputs")) {
        lexer_expect(lexer, "[");
        while (lexer_has_item(lexer, sizes.count, "]")) {
            bool is_decided = lexer_accept(lexer, "decided");
            if (!is_decided && !lexer_accept(lexer, "declared")) {
                lexer_fail_expecting(lexer, "declared or decided");
            }
            IR_PUSH(lexer->context, &sizes, ir_size_constant(lexer->context, is_decided));
        }
        lexer_end_argument(&parser->lexer);
    }
    if (accept_key(parser, "complex")) {
        lexer_expect(lexer, "[");
        for (size_t count = 0; lexer_has_item(lexer, count, "]"); count++) {
            draft->part |= 1 << parse_small_integer(parser, IR_MAX_COMPLEX_ARGUMENTS - 1);
        }
        lexer_end_argument(&parser->lexer);
    }
    return sizes;
}

static parsed_sizes optional_size_argument(text_parser *parser, const char *key) {
    parsed_sizes sizes = {0};
    if (accept_key(parser, key)) {
        push_all(parser, &sizes, (const ir_size *[]){parse_size(parser)}, 1);
        lexer_end_argument(&parser->lexer);
    }
    return sizes;
}

static parsed_sizes size_arguments(text_parser *parser, ir_node *draft) {
    switch (draft->op) {
    case IR_SIZES:
        return list_argument(parser);
    case IR_SLICE:
        return slice_arguments(parser, draft);
    case IR_WINDOWS:
        return windows_arguments(parser);
    case IR_REQUIRE:
        return require_arguments(parser, draft);
    case IR_CHECK:
    case IR_CUSTOM_GRADIENT:
        draft->text = string_argument(parser);
        return values_argument(parser);
    case IR_LOOP:
        return loop_arguments(parser);
    case IR_CALLBACK:
        return callback_arguments(parser, draft);
    default:
        return optional_size_argument(parser, ir_size_key(draft->op));
    }
}

static ir_combiner combiner_argument(text_parser *parser) {
    for (ir_combiner combiner = 0; combiner < IR_COMBINER_COUNT; combiner++) {
        if (lexer_accept(&parser->lexer, ir_combiners[combiner].name)) {
            lexer_end_argument(&parser->lexer);
            return combiner;
        }
    }
    ir_text names = {parser->lexer.context};
    for (ir_combiner combiner = 0; combiner < IR_COMBINER_COUNT; combiner++) {
        ir_write(&names, "%s%s", combiner == 0 ? "a combiner (" : ", ",
                 ir_combiners[combiner].name);
    }
    ir_write(&names, ")");
    lexer_fail_expecting(&parser->lexer, ir_text_string(&names));
}

static ir_routine routine_argument(text_parser *parser) {
    const char *name = lexer_take(&parser->lexer, TOKEN_WORD, "a routine, such as sort");
    for (ir_routine routine = 0; routine < IR_ROUTINE_COUNT; routine++) {
        if (strcmp(name, ir_routines[routine].name) == 0) {
            lexer_end_argument(&parser->lexer);
            return routine;
        }
    }
    ir_spelling spelling = {.typed = name};
    for (ir_routine routine = 0; routine < IR_ROUTINE_COUNT; routine++) {
        ir_spelling_offer(&spelling, ir_routines[routine].name);
    }
    ir_fail(parser->lexer.context, WF_UNIMPLEMENTED, "there is no routine named %s%s", name,
            ir_suggestion(parser->lexer.context, &spelling));
}

static ir_input_role role_argument(text_parser *parser) {
    for (ir_input_role role = IR_STORED; role < IR_INPUT_ROLE_COUNT; role++) {
        if (lexer_accept(&parser->lexer, ir_input_role_words[role])) {
            lexer_end_argument(&parser->lexer);
            return role;
        }
    }
    return IR_GIVEN;
}

static void permutation_argument(text_parser *parser, ir_node *draft) {
    size_t rank = (size_t)draft->operands[0]->shape.rank;
    size_t count = 0;
    lexer_expect(&parser->lexer, "[");
    for (; lexer_has_item(&parser->lexer, count, "]"); count++) {
        uint8_t axis = (uint8_t)parse_axis(parser, (int)rank);
        if (count < rank) {
            draft->permutation[count] = axis;
        }
    }
    if (count != rank) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "the permutation has %zu axes, but the operand has %zu", count, rank);
    }
    lexer_end_argument(&parser->lexer);
}

static void scalar_arguments(text_parser *parser, ir_node *draft) {
    ir_op op = draft->op;
    if (ir_op_has(op, IR_HAS_COMBINER)) {
        draft->combiner = combiner_argument(parser);
    }
    if (ir_op_has(op, IR_HAS_ROUTINE)) {
        draft->routine = routine_argument(parser);
    }
    if (op == IR_CHECK) {
        draft->axis = accept_key(parser, "axis") ? integer_argument(parser, IR_MAX_RANK) : 0;
    } else if (ir_op_has(op, IR_HAS_AXIS)) {
        expect_key(parser, "axis");
        draft->axis = parse_axis(parser, draft->operands[0]->shape.rank);
        lexer_end_argument(&parser->lexer);
    }
    if (op == IR_INPUT) {
        draft->part = (int)role_argument(parser);
    } else if (op == IR_CARRIED) {
        draft->part = (int)parser->graph->nodes.count;
    } else if (op != IR_CALLBACK && ir_op_has(op, IR_HAS_PART) && accept_key(parser, "part")) {
        draft->part = integer_argument(parser, INT_MAX);
    }
    if (ir_op_has(op, IR_HAS_EXCLUSIVE) && lexer_accept(&parser->lexer, ir_flag_word(op))) {
        draft->exclusive = true;
        lexer_end_argument(&parser->lexer);
    }
}

void parse_arguments(text_parser *parser, ir_node *draft) {
    lexer_expect(&parser->lexer, "(");
    parse_operands(parser, draft);
    scalar_arguments(parser, draft);
    if (ir_op_has(draft->op, IR_HAS_PERMUTATION) && draft->operand_count > 0) {
        permutation_argument(parser, draft);
    }
    if (ir_op_has(draft->op, IR_HAS_SIZES)) {
        parsed_sizes sizes = size_arguments(parser, draft);
        draft->sizes = sizes.items;
        draft->size_count = sizes.count;
    }
    if (ir_op_has(draft->op, IR_HAS_TEXT) && draft->text == NULL) {
        draft->text = string_argument(parser);
    }
    if (ir_op_has(draft->op, IR_HAS_DATA)) {
        draft->data = accept_key(parser, "base64") ? parse_base64(parser, draft)
                                                   : parse_elements(parser, draft);
        lexer_end_argument(&parser->lexer);
    }
    lexer_expect(&parser->lexer, ")");
}
