// The statements of the text form. Every node goes through ir_add_node(), so text that was edited
// by hand meets the same rules as any other graph.
#include <string.h>
#include <weft/text.h>

#include "frontend/text/arguments.h"
#include "frontend/variables.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "ir/print.h"

typedef struct text_job {
    text_parser parser;
    wf_graph *graph;
    const char *text;
    size_t size;
    IR_ARRAY(const named_value *) results; // those that may become outputs
    bool has_outputs;                      // or effects, or updates
    ir_map named_origins;
    ir_origin *open_origin; // the last statement's, if it gave an operation and no name
} text_job;

static void parse_header(text_job *job) {
    text_lexer *lexer = &job->parser.lexer;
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

// Statements are one operation if they give it one name, or follow each other and give it none.
static ir_origin *share_origin(text_job *job, ir_origin *origin, ir_op op) {
    ir_context *context = job->parser.lexer.context;
    ir_origin *previous = job->open_origin;
    job->open_origin = NULL;
    if (origin->name == NULL) {
        bool is_given = strcmp(origin->op, ir_ops[op].name) != 0;
        origin = previous != NULL && strcmp(previous->op, origin->op) == 0 ? previous : origin;
        job->open_origin = is_given ? origin : NULL;
        return origin;
    }
    ir_origin *known = ir_map_get(&job->named_origins, origin->name, strlen(origin->name));
    if (known != NULL && strcmp(known->op, origin->op) == 0) {
        return known;
    }
    ir_map_put(context, &job->named_origins, origin->name, strlen(origin->name), origin);
    return origin;
}

static ir_op parse_op(text_lexer *lexer) {
    const char *name = lexer_take(lexer, TOKEN_WORD, "a primitive, such as add");
    for (ir_op op = 0; op < IR_OP_COUNT; op++) {
        if (op != IR_END && strcmp(name, ir_ops[op].name) == 0) {
            return op;
        }
    }
    ir_fail(lexer->context, WF_UNIMPLEMENTED, "there is no primitive named %s", name);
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

static void expect_declared_type(const ir_node *node, const ir_node *draft) {
    ir_context *context = node->graph->context;
    if (node->dtype != draft->dtype || !ir_shape_equal(&node->shape, &draft->shape)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the result is %s, not %s",
                ir_type_text(context, node->dtype, &node->shape),
                ir_type_text(context, draft->dtype, &draft->shape));
    }
}

static void name_value(text_job *job, const char *name, ir_op op, const ir_node *node) {
    text_parser *parser = &job->parser;
    ir_context *context = parser->lexer.context;
    named_value *value = IR_NEW(context, named_value);
    *value = (named_value){name, node, parser->graph->scope};
    ir_map_put(context, &parser->values, name, strlen(name), value);
    if (op != IR_INPUT && op != IR_VARIABLE && op != IR_DEFINE_SIZE && value->scope == NULL) {
        IR_PUSH(context, &job->results, value);
    }
}

static void parse_statements(text_job *job);

// The loop's end takes every sink in the body. The loop's rule limits the depth of this recursion.
static void parse_body(text_job *job, const ir_node *loop, text_position start) {
    text_lexer *lexer = &job->parser.lexer;
    const ir_graph *graph = loop->graph;
    lexer_expect(lexer, "{");
    parse_statements(job);
    IR_ARRAY(const ir_node *) sinks = {0};
    for (size_t id = loop->id; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (node->scope == loop->scope && ir_op_is_sink(node->op)) {
            IR_PUSH(lexer->context, &sinks, node);
        }
    }
    lexer->blamed = start;
    lexer->context->origin = loop->origin;
    ir_end_loop(loop, sinks.items, sinks.count);
    lexer->context->origin = NULL;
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
    ir_origin *origin = share_origin(job, parse_origin(parser, ir_ops[draft.op].name), draft.op);
    origin->operands = operand_types(context, &draft);
    lexer->blamed = start;
    context->origin = origin;
    const ir_node *node = ir_add_node(parser->graph, &draft);
    if (has_type) {
        expect_declared_type(node, &draft);
    }
    context->origin = NULL;
    name_value(job, name, draft.op, node);
    job->has_outputs |= draft.op == IR_NEXT && node->scope == NULL;
    if (draft.op == IR_LOOP) {
        parse_body(job, node, start);
    }
}

static void parse_graph_condition(text_parser *parser) {
    text_position start = parser->lexer.blamed;
    ir_condition condition = parse_condition(parser);
    condition.origin = parse_origin(parser, "condition");
    condition.scope = parser->graph->scope;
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

static void parse_effects(text_job *job) {
    ir_graph *graph = job->parser.graph;
    lexer_expect(&job->parser.lexer, "=");
    const ir_node *node = parse_value(&job->parser);
    if (node->dtype != WF_BOOL || node->shape.rank != 0) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "the effects are a bool scalar, unlike %s",
                ir_type_text(graph->context, node->dtype, &node->shape));
    }
    graph->effects = graph->effects == NULL ? node : ir_binary(IR_AND, graph->effects, node);
    job->has_outputs = true;
}

// last %variable = %value
static void parse_last_value(text_job *job) {
    text_parser *parser = &job->parser;
    ir_context *context = parser->lexer.context;
    const ir_node *node = parse_value(parser);
    ir_variable *variable =
        node->op == IR_VARIABLE ? ir_find_variable(parser->graph, node->text) : NULL;
    if (variable == NULL || variable->value != node) {
        ir_fail(context, WF_INVALID_ARGUMENT, "\"last\" takes a variable, and each only once");
    }
    lexer_expect(&parser->lexer, "=");
    const ir_node *value = parse_value(parser);
    if (value->op != IR_ASSIGNED && value->op != IR_RESULT && value->op != IR_PACK_COMPLEX) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "a variable's last value comes from an assigned, or from a loop that has one");
    }
    expect_declared_type(value, node);
    variable->value = value;
    job->has_outputs = true;
}

static bool accept_outside_loops(text_parser *parser, const char *statement) {
    bool is_there = lexer_accept(&parser->lexer, statement);
    if (is_there && parser->graph->scope != NULL) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "\"%s\" cannot be inside a loop: end the loop with \"}\"", statement);
    }
    return is_there;
}

// Also takes the closing brace.
static void parse_statements(text_job *job) {
    text_parser *parser = &job->parser;
    while (!lexer_accept(&parser->lexer, "}")) {
        if (accept_outside_loops(parser, "output")) {
            parse_output(job);
        } else if (accept_outside_loops(parser, "effects")) {
            parse_effects(job);
        } else if (accept_outside_loops(parser, "last")) {
            parse_last_value(job);
        } else if (lexer_accept(&parser->lexer, "condition")) {
            parse_graph_condition(parser);
        } else {
            parse_definition(job);
        }
    }
}

static void add_unused_values_as_outputs(const text_job *job) {
    for (size_t i = 0; i < job->results.count; i++) {
        const named_value *value = job->results.items[i];
        if (!value->is_used) {
            ir_add_output(job->parser.graph, value->name, value->node);
        }
    }
}

static void parse_text(void *argument) {
    text_job *job = argument;
    text_lexer *lexer = &job->parser.lexer;
    lexer_start(lexer, job->text, job->size);
    parse_header(job);
    parse_statements(job);
    if (lexer->kind != TOKEN_END) {
        lexer_fail_expecting(lexer, "the end of the text");
    }
    if (!job->has_outputs) {
        add_unused_values_as_outputs(job);
    }
    adopt_variables(job->graph);
}

static void parse_with_positions(void *argument) {
    text_job *job = argument;
    const text_lexer *lexer = &job->parser.lexer;
    ir_context *context = lexer->context;
    if (job->text == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the text is NULL");
    }
    if (job->parser.graph->scope != NULL) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "cannot parse text into the body of a map, a branch or a loop");
    }
    if (ir_try(context, parse_text, job) != WF_OK) {
        context->origin = context->failed_origin;
        ir_fail(context, context->status, "line %zu, column %zu: %s", lexer->blamed.line,
                lexer->blamed.column, context->cause);
    }
}

wf_status wf_parse(wf_graph *graph, const char *text, size_t size, wf_error *error) {
    if (wf_graph_status(graph, NULL) == WF_OK) {
        text_job job = {{.lexer = {graph->ir->context}, .graph = graph->ir}, graph, text, size};
        ir_try(graph->ir->context, parse_with_positions, &job);
    }
    return wf_graph_status(graph, error);
}
