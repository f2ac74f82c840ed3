// The statements of the text form.
#include "frontend/text/parse.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/graph_file.h"
#include "frontend/text/arguments.h"
#include "frontend/text/nodes.h"
#include "frontend/text/operands.h"
#include "frontend/variables.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "ir/print.h"

typedef struct text_job {
    text_parser parser;
    wf_graph *graph;
    const char *path; // or NULL
    bool reads_file;
    char *file;
    rt_bytes text;
    text_position failed_at;
    bool has_started; // with "weft"
    bool has_outputs; // or effects, or updates
} text_job;

static void parse_header(text_job *job) {
    text_lexer *lexer = &job->parser.lexer;
    job->has_started = lexer_is_at(lexer, "weft");
    if (!lexer_accept(lexer, "weft")) {
        lexer_fail_expecting(lexer, "\"weft\" and a version, as in \"weft 1\", to start the text");
    }
    const char *version = lexer_take(lexer, TOKEN_NUMBER, "the format's version");
    if (version[0] == '0' || version[strspn(version, "0123456789")] != '\0') {
        ir_fail(lexer->context, WF_INVALID_ARGUMENT,
                "a format version is a whole number from 1, as in \"weft %d\", not %s",
                IR_TEXT_VERSION, version);
    }
    if (strtoull(version, NULL, 10) > IR_TEXT_VERSION) {
        ir_fail(lexer->context, WF_UNIMPLEMENTED,
                "the text has format version %s and needs a newer Weft: this one reads up to "
                "version %d",
                version, IR_TEXT_VERSION);
    }
    lexer_expect(lexer, "graph");
    lexer_expect(lexer, "{");
}

static void name_value(text_parser *parser, const char *name, ir_op op, const ir_node *node) {
    ir_context *context = parser->lexer.context;
    named_value *value = IR_NEW(context, named_value);
    *value = (named_value){name, node, parser->graph->scope};
    value->may_be_output =
        op != IR_INPUT && op != IR_VARIABLE && op != IR_DEFINE_SIZE && value->scope == NULL;
    ir_map_put(context, &parser->values_by_name, name, strlen(name), value);
    IR_PUSH(context, &parser->values, value);
}

static void parse_statements(text_job *job);

// The loop's end takes every sink in the body. The loop's rule limits the depth of this recursion.
static void parse_body(text_job *job, const ir_node *loop, const char *start) {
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
    const char *start = lexer->position;
    const char *name =
        lexer_take(lexer, TOKEN_VALUE, "a statement, such as %y = exp(%x), or \"}\"");
    if (ir_map_get(&parser->values_by_name, name, strlen(name)) != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%%%s is defined twice", name);
    }
    ir_node draft = {0};
    declared_type declared = lexer_accept(lexer, ":") ? parse_type(parser, &draft) : NO_TYPE;
    lexer_expect(lexer, "=");
    draft.op = parse_primitive(parser);
    if ((declared == NO_TYPE && ir_op_has(draft.op, IR_HAS_DTYPE)) ||
        (declared != WHOLE_TYPE && ir_op_has(draft.op, IR_HAS_SHAPE))) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s needs a type, as in %%%s: float32[2, 3] = ...",
                ir_ops[draft.op].name, name);
    }
    bool is_number = name[strspn(name, "0123456789")] == '\0';
    parser->value_name = is_number ? NULL : ir_format(context, "%%%s", name);
    const ir_node *node = parse_node(parser, &draft, declared, start);
    parser->value_name = NULL;
    name_value(parser, name, draft.op, node);
    job->has_outputs |= draft.op == IR_NEXT && node->scope == NULL;
    if (draft.op == IR_LOOP) {
        parse_body(job, node, start);
    }
}

static void parse_graph_condition(text_parser *parser) {
    const char *start = parser->lexer.blamed;
    ir_condition condition = parse_condition(parser);
    condition.origin = parse_origin(parser, "condition");
    condition.scope = parser->graph->scope;
    parser->lexer.blamed = start;
    ir_add_condition(parser->graph, &condition);
}

static void parse_output(text_job *job) {
    text_parser *parser = &job->parser;
    const char *start = parser->lexer.blamed;
    const char *name = parse_name(parser, "the output's name, as in output \"y\" = %y");
    if (name[0] == '\0') {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT, "the output's name is empty");
    }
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
    expect_type(value, node->dtype, &node->shape);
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
    for (size_t i = 0; i < job->parser.values.count; i++) {
        const named_value *value = job->parser.values.items[i];
        if (value->may_be_output && !value->is_used) {
            ir_add_output(job->parser.graph, value->name, value->node);
        }
    }
}

static void parse_text(void *argument) {
    text_job *job = argument;
    text_lexer *lexer = &job->parser.lexer;
    lexer_start(lexer, job->text);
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

static _Noreturn void fail_with_position(text_job *job) {
    const text_lexer *lexer = &job->parser.lexer;
    ir_context *context = lexer->context;
    const char *file = job->path == NULL ? "" : ir_format(context, "\"%s\"", job->path);
    // Only a text that fails at its first token may be something else altogether.
    bool may_be_foreign = !job->has_started && context->status == WF_INVALID_ARGUMENT;
    const char *kind = may_be_foreign ? recognize_file(job->text) : NULL;
    if (may_be_foreign && kind == NULL && resembles_graphdef(job->text)) {
        kind = "a binary GraphDef, which needs a file name that doesn't end in .weft";
    }
    if (kind != NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s is not in Weft's text form: it is %s",
                job->path == NULL ? "the text" : file, kind);
    }
    job->failed_at = text_locate(job->text, lexer->blamed);
    context->origin = context->failed_origin;
    ir_fail(context, context->status, "%s%sline %zu, column %zu: %s", file,
            job->path == NULL ? "" : ", ", job->failed_at.line, job->failed_at.column,
            context->cause);
}

static void read_and_parse(void *argument) {
    text_job *job = argument;
    ir_context *context = job->parser.lexer.context;
    if (job->reads_file && job->path != NULL) {
        size_t size = 0;
        read_graph_file_or_fail(context, job->path, &job->file, &size);
        job->text = (rt_bytes){job->file, (int64_t)size};
    }
    if (job->text.data == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the %s is NULL", job->reads_file ? "path" : "text");
    }
    if (job->parser.graph->scope != NULL) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "cannot parse text into the body of a map, a branch or a loop");
    }
    if (ir_try(context, parse_text, job) != WF_OK) {
        fail_with_position(job);
    }
}

static wf_status run_job(text_job *job, wf_error *error) {
    if (wf_graph_status(job->graph, NULL) == WF_OK) {
        ir_graph *graph = job->graph->ir;
        job->parser = (text_parser){.lexer = {graph->context}, .graph = graph};
        ir_try(graph->context, read_and_parse, job);
    }
    free(job->file);
    return wf_graph_status(job->graph, error);
}

wf_status text_parse(wf_graph *graph, const char *path, rt_bytes text, text_position *failed_at,
                     wf_error *error) {
    text_job job = {.graph = graph, .path = path, .text = text};
    wf_status status = run_job(&job, error);
    *failed_at = job.failed_at;
    return status;
}

wf_status wf_parse(wf_graph *graph, const char *text, size_t size, wf_error *error) {
    return run_job(&(text_job){.graph = graph, .text = {text, (int64_t)size}}, error);
}

wf_status wf_parse_file(wf_graph *graph, const char *path, wf_error *error) {
    return run_job(&(text_job){.graph = graph, .path = path, .reads_file = true}, error);
}
