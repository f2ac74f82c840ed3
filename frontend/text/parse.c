// The statements of the text form. Every node goes through ir_add_node(), so text that was edited
// by hand meets the same rules as any other graph.
#include <string.h>
#include <weft/text.h>

#include "frontend/graph.h"
#include "frontend/text/arguments.h"
#include "ir/print.h"

typedef struct text_job {
    text_parser parser;
    const char *text;
    size_t size;
    IR_ARRAY(ir_output) results; // the values that may be sinks, with their names
    bool has_outputs;
} text_job;

static void parse_header(text_lexer *lexer) {
    if (!lexer_accept(lexer, "weft")) {
        lexer_fail_expecting(lexer, "\"weft\" and a version, with which a graph's text starts");
    }
    const char *version = lexer_take(lexer, TOKEN_NUMBER, "the format's version");
    if (strcmp(version, ir_format(lexer->context, "%d", IR_TEXT_VERSION)) != 0) {
        ir_fail(lexer->context, WF_UNIMPLEMENTED,
                "the text has format version %s, and this Weft reads version %d", version,
                IR_TEXT_VERSION);
    }
    lexer_expect(lexer, "graph");
    lexer_expect(lexer, "{");
}

static ir_origin *parse_origin(text_parser *parser, const char *statement) {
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

static ir_op parse_op(text_lexer *lexer) {
    const char *name = lexer_take(lexer, TOKEN_WORD, "a primitive, such as add");
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (strcmp(name, ir_ops[op].name) == 0) {
            return op;
        }
    }
    ir_fail(lexer->context, WF_UNIMPLEMENTED, "there is no primitive named %s", name);
}

static const char *operand_types(ir_context *context, const ir_node *draft) {
    ir_text text = {context};
    for (size_t i = 0; i < draft->operand_count; i++) {
        const ir_node *operand = draft->operands[i];
        ir_write(&text, "%s%s", i == 0 ? "" : ", ",
                 ir_type_text(context, operand->dtype, &operand->shape));
    }
    return ir_text_string(&text);
}

static void expect_declared_type(const ir_node *node, const ir_node *draft) {
    ir_context *context = node->graph->context;
    if (node->dtype != draft->dtype || !ir_shape_equal(&node->shape, &draft->shape)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the result is %s, not %s",
                ir_type_text(context, node->dtype, &node->shape),
                ir_type_text(context, draft->dtype, &draft->shape));
    }
}

// %name: type = primitive(arguments) from operation "name"
static void parse_definition(text_job *job) {
    text_parser *parser = &job->parser;
    text_lexer *lexer = &parser->lexer;
    ir_context *context = lexer->context;
    text_position start = lexer->position;
    const char *name = lexer_take(lexer, TOKEN_VALUE, "a value, a condition, an output or \"}\"");
    if (ir_map_get(&parser->values, name, strlen(name)) != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%%%s is defined twice", name);
    }
    ir_node draft = {0};
    bool has_type = lexer_accept(lexer, ":");
    if (has_type) {
        parse_type(parser, &draft);
    }
    lexer_expect(lexer, "=");
    draft.op = parse_op(lexer);
    if (!has_type && ir_op_has(draft.op, IR_HAS_DTYPE | IR_HAS_SHAPE)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s needs a type, as in %%%s: float32[2, 3] = ...",
                ir_ops[draft.op].name, name);
    }
    parse_arguments(parser, &draft);
    ir_origin *origin = parse_origin(parser, ir_ops[draft.op].name);
    origin->operands = operand_types(context, &draft);
    lexer->blamed = start;
    context->origin = origin;
    const ir_node *node = ir_add_node(parser->graph, &draft);
    if (has_type) {
        expect_declared_type(node, &draft);
    }
    context->origin = NULL;
    ir_map_put(context, &parser->values, name, strlen(name), node);
    if (draft.op != IR_INPUT && draft.op != IR_DEFINE_SIZE) {
        IR_PUSH(context, &job->results, (ir_output){name, node});
    }
}

static void parse_graph_condition(text_parser *parser) {
    text_position start = parser->lexer.blamed;
    ir_condition condition = parse_condition(parser);
    condition.origin = parse_origin(parser, "condition");
    parser->lexer.blamed = start;
    ir_add_condition(parser->graph, &condition);
}

static void parse_output(text_job *job) {
    text_parser *parser = &job->parser;
    text_position start = parser->lexer.blamed;
    const char *name = parse_name(parser, "the output's name");
    lexer_expect(&parser->lexer, "=");
    const ir_node *node = parse_value(parser);
    parser->lexer.blamed = start;
    ir_add_output(parser->graph, name, node);
    job->has_outputs = true;
}

static void add_sinks_as_outputs(const text_job *job) {
    const text_parser *parser = &job->parser;
    for (size_t i = 0; i < job->results.count; i++) {
        ir_output value = job->results.items[i];
        if (ir_map_get(&parser->used_values, value.name, strlen(value.name)) == NULL) {
            ir_add_output(parser->graph, value.name, value.node);
        }
    }
}

static void parse_text(void *argument) {
    text_job *job = argument;
    text_lexer *lexer = &job->parser.lexer;
    lexer_start(lexer, job->text, job->size);
    parse_header(lexer);
    while (!lexer_accept(lexer, "}")) {
        if (lexer_accept(lexer, "output")) {
            parse_output(job);
        } else if (lexer_accept(lexer, "condition")) {
            parse_graph_condition(&job->parser);
        } else {
            parse_definition(job);
        }
    }
    if (lexer->kind != TOKEN_END) {
        lexer_fail_expecting(lexer, "the end of the text");
    }
    if (!job->has_outputs) {
        add_sinks_as_outputs(job);
    }
}

static void parse_with_positions(void *argument) {
    text_job *job = argument;
    const text_lexer *lexer = &job->parser.lexer;
    ir_context *context = lexer->context;
    if (job->text == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the text is NULL");
    }
    if (ir_try(context, parse_text, job) != WF_OK) {
        context->origin = context->failed_origin;
        ir_fail(context, context->status, "line %zu, column %zu: %s", lexer->blamed.line,
                lexer->blamed.column, context->cause);
    }
}

wf_status wf_parse(wf_graph *graph, const char *text, size_t size, wf_error *error) {
    if (wf_graph_status(graph, NULL) == WF_OK) {
        text_job job = {{.lexer = {graph->ir->context}, .graph = graph->ir}, text, size};
        ir_try(graph->ir->context, parse_with_positions, &job);
    }
    return wf_graph_status(graph, error);
}
