#include "tests/support/graph_text.h"

#include <string.h>
#include <weft/text.h>

#include "frontend/graph.h"
#include "ir/print.h"

static ir_context *scratch;
static IR_ARRAY(wf_graph *) graphs;

static wf_graph *new_graph(void) {
    scratch = scratch == NULL ? ir_context_new() : scratch;
    wf_graph *graph = wf_graph_new();
    IR_PUSH(scratch, &graphs, graph);
    return graph;
}

int free_graph_texts(void **state) {
    (void)state;
    while (graphs.count > 0) {
        wf_graph_free(graphs.items[--graphs.count]);
    }
    ir_context_free(scratch);
    scratch = NULL;
    memset(&graphs, 0, sizeof(graphs));
    return 0;
}

ir_context *new_test_context(void) {
    return new_graph()->ir->context;
}

static const char *whole_text(const char *body) {
    return ir_format(new_test_context(), "weft 1 graph {\n%s\n}", body);
}

static ir_graph *parse_text(const char *text) {
    wf_graph *graph = new_graph();
    wf_error error;
    if (wf_parse(graph, text, strlen(text), &error) != WF_OK) {
        fail_msg("%s\nin:\n%s", error.message, text);
    }
    return graph->ir;
}

ir_graph *parse_body(const char *body) {
    return parse_text(whole_text(body));
}

const char *parse_failure(const char *body) {
    const char *text = whole_text(body);
    wf_error error;
    wf_status status = wf_parse(new_graph(), text, strlen(text), &error);
    return ir_format(scratch, "%s", status == WF_OK ? "" : error.message);
}

static const char *print(const ir_graph *graph) {
    ir_text text = {new_test_context()};
    ir_print_graph(&text, graph);
    return ir_text_string(&text);
}

const char *text_of(const ir_graph *graph) {
    const char *text = print(graph);
    assert_string_equal(print(parse_text(text)), text);
    return text;
}

const char *result_of(const char *body) {
    const ir_graph *graph = parse_body(body);
    ir_text text = {graph->context};
    ir_print_node(&text, graph->outputs.items[graph->outputs.count - 1].node);
    return strchr(ir_text_string(&text), ' ') + 1;
}

typedef struct pass_job {
    const char *name;
    const ir_graph *graph;
    pass_options options;
} pass_job;

static void run_passes(void *argument) {
    pass_job *job = argument;
    for (size_t i = 0; !job->options.optimize; i++) {
        assert_non_null(pass_at(i));
        job->options.optimize = strcmp(pass_at(i)->name, job->name) == 0;
        job->graph = pass_run(pass_at(i), job->graph, &job->options);
    }
}

const char *after_pass(const char *name, const char *body, const pass_options *options) {
    pass_job job = {name, parse_body(body), options == NULL ? (pass_options){0} : *options};
    ir_context *context = job.options.context = new_test_context();
    if (ir_try(context, run_passes, &job) != WF_OK) {
        return ir_format(context, "%s: %s", wf_status_name(context->status), context->cause);
    }
    return text_of(job.graph);
}

const char *without_origins(const char *text) {
    ir_text result = {new_test_context()};
    for (const char *found = strstr(text, ") from "); found; found = strstr(text, ") from ")) {
        ir_write(&result, "%.*s)", (int)(found - text), text);
        text = found + strcspn(found, "\n");
        text -= text[-1] == '{' ? strlen(" {") : 0;
    }
    ir_write(&result, "%s", text);
    return ir_text_string(&result);
}

size_t count_occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (text = strstr(text, part); text != NULL; text = strstr(text + 1, part)) {
        count++;
    }
    return count;
}
