#include "frontend/text/nodes.h"

#include <string.h>

#include "frontend/text/arguments.h"
#include "frontend/text/operands.h"
#include "ir/build.h"
#include "ir/spelling.h"

ir_op parse_primitive(text_parser *parser) {
    ir_context *context = parser->lexer.context;
    const char *name = lexer_take(&parser->lexer, TOKEN_WORD, "a primitive, such as add");
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (op != IR_END && strcmp(name, ir_ops[op].name) == 0) {
            return op;
        }
    }
    for (ir_combiner combiner = 0; combiner < IR_COMBINER_COUNT; combiner++) {
        if (strcmp(name, ir_combiners[combiner].name) == 0) {
            ir_fail(context, WF_INVALID_ARGUMENT,
                    "%s is a combiner, as in reduce(%%x, sum, axis=0)", name);
        }
    }
    ir_spelling spelling = {.typed = name};
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (op != IR_END) {
            ir_spelling_offer(&spelling, ir_ops[op].name);
        }
    }
    ir_fail(context, WF_UNIMPLEMENTED, "there is no primitive named %s%s", name,
            spelling.nearest != NULL
                ? ir_suggestion(context, &spelling)
                : "; docs/text-format.md lists them, and shows how to write other operations");
}

ir_origin *parse_origin(text_parser *parser, const char *statement) {
    ir_origin *origin = IR_NEW(parser->lexer.context, ir_origin);
    origin->op = statement;
    if (lexer_accept(&parser->lexer, "from")) {
        origin->op = parse_name(parser, "the name of an operation");
        if (parser->lexer.kind == TOKEN_STRING) {
            origin->name = parse_name(parser, "a name");
        }
    }
    return origin;
}

// Statements are one operation if they give it one name, or follow each other and give it none.
static ir_origin *share_origin(text_parser *parser, ir_origin *origin, ir_op op) {
    ir_context *context = parser->lexer.context;
    ir_origin *previous = parser->open_origin;
    parser->open_origin = NULL;
    if (origin->name == NULL) {
        bool is_given = strcmp(origin->op, ir_ops[op].name) != 0;
        origin = previous != NULL && strcmp(previous->op, origin->op) == 0 ? previous : origin;
        parser->open_origin = is_given ? origin : NULL;
        return origin;
    }
    const char *key = ir_format(context, "%zu %s %s", strlen(origin->op), origin->op, origin->name);
    ir_origin *known = ir_map_get(&parser->named_origins, key, strlen(key));
    if (known != NULL) {
        return known;
    }
    ir_map_put(context, &parser->named_origins, key, strlen(key), origin);
    return origin;
}

static const char *operand_types(ir_context *context, const ir_node *draft) {
    ir_text text = {context};
    for (size_t i = draft->op == IR_RESULT; i < draft->operand_count; i++) {
        const ir_node *operand = draft->operands[i];
        ir_write(&text, "%s%s", text.bytes.count == 0 ? "" : ", ",
                 ir_type_text(context, operand->dtype, &operand->shape));
    }
    return ir_text_string(&text);
}

void expect_type(const ir_node *node, wf_dtype dtype, const ir_shape *shape) {
    ir_context *context = node->graph->context;
    if (node->dtype != dtype || !ir_shape_equal(&node->shape, shape)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the result is %s, not %s",
                ir_type_text(context, node->dtype, &node->shape),
                ir_type_text(context, dtype, shape));
    }
}

const ir_node *parse_node(text_parser *parser, ir_node *draft, declared_type declared,
                          const char *start) {
    ir_context *context = parser->lexer.context;
    ir_shape shape = draft->shape;
    parse_arguments(parser, draft);
    ir_origin *origin =
        share_origin(parser, parse_origin(parser, ir_ops[draft->op].name), draft->op);
    origin->operands = operand_types(context, draft);
    parser->lexer.blamed = start;
    context->origin = origin;
    bool needs_name =
        draft->op == IR_VARIABLE || (draft->op == IR_INPUT && draft->part != IR_MISSING);
    if (needs_name && draft->text[0] == '\0') {
        ir_fail(context, WF_INVALID_ARGUMENT, "the name is empty");
    }
    broadcast_operands(context, draft);
    const ir_node *node = ir_add_node(parser->graph, draft);
    if (draft->op == IR_CONSTANT && draft->shape.rank != shape.rank) {
        node = ir_broadcast(node, &shape);
    }
    if (declared != NO_TYPE) {
        expect_type(node, draft->dtype, declared == WHOLE_TYPE ? &shape : &node->shape);
    }
    // Until now an error has had a line and a column, and needed no name.
    if (origin->name == NULL && origin->op == ir_ops[draft->op].name) {
        origin->name = parser->value_name;
    }
    context->origin = NULL;
    return node;
}
