// `weft info`: what a graph takes and gives, and what in it Weft lacks, as a list or as JSON.
#include <jansson.h>
#include <stdlib.h>

#include "frontend/cli/commands.h"
#include "frontend/cli/display.h"
#include "frontend/cli/memory.h"
#include "frontend/cli/progress.h"
#include "frontend/graphdef/survey.h"

static bool is_error(const summary_problem *problem) {
    return strcmp(problem->kind, "error") == 0;
}

// For a person ----------------------------------------------------------------------------------

static void print_type(const summary_value *value) {
    fputs(value->dtype == NULL ? "unknown" : value->dtype, stdout);
    if (!value->has_rank) {
        fputs(value->dtype == NULL ? "" : " of unknown rank", stdout);
        return;
    }
    putchar('[');
    for (int axis = 0; axis < value->rank; axis++) {
        fputs(axis == 0 ? "" : ", ", stdout);
        cli_print_escaped(stdout, cli_bytes_of(value->sizes[axis]), RT_BARE);
    }
    putchar(']');
}

static void print_values(const char *heading, const summary_values *values) {
    printf("%s:%s\n", heading, values->count == 0 ? " none" : "");
    for (size_t i = 0; i < values->count; i++) {
        const summary_value *value = &values->items[i];
        fputs("  ", stdout);
        cli_print_name(stdout, cli_bytes_of(value->name));
        fputs(": ", stdout);
        print_type(value);
        if (value->note != NULL) {
            printf(" (%s)", value->note);
        }
        putchar('\n');
    }
}

static void print_problems(const graph_summary *summary, const char *kind, const char *heading) {
    for (size_t i = 0; i < summary->problems.count; i++) {
        const summary_problem *problem = summary->problems.items[i];
        if (strcmp(problem->kind, kind) == 0) {
            printf("%s  ", heading);
            heading = "";
            cli_print_escaped(stdout, cli_bytes_of(problem->what), RT_BARE);
            printf(" (%zu %s ", problem->count, problem->count == 1 ? "node:" : "nodes, such as");
            cli_print_name(stdout, cli_bytes_of(problem->node));
            puts(")");
        }
    }
}

static void print_summary(const graph_summary *summary) {
    print_values("inputs", &summary->inputs);
    print_values("outputs", &summary->outputs);
    if (summary->variables.count > 0) {
        print_values("variables", &summary->variables);
    }
    for (size_t i = 0; i < summary->updates.count; i++) {
        fputs(i == 0 ? "updates:\n  " : "  ", stdout);
        cli_print_name(stdout, cli_bytes_of(summary->updates.items[i]));
        putchar('\n');
    }
    print_problems(summary, "op", "unsupported ops:\n");
    print_problems(summary, "dtype", "unsupported dtypes:\n");
    print_problems(summary, "feature", "unsupported features:\n");
    print_problems(summary, "error", "errors:\n");
    if (summary->problems.count == 0) {
        puts("unsupported: none");
    }
}

// For a program ---------------------------------------------------------------------------------

// JSON can only hold UTF-8, so any other text gets the escapes that messages have.
static json_t *text_to_json(const char *text) {
    json_t *string = json_string(text);
    if (string == NULL) {
        size_t capacity = (strlen(text) + 1) * sizeof(((rt_escaped *)NULL)->text);
        char *escaped = CLI_NEW_ARRAY(char, capacity);
        rt_escape(escaped, capacity, text, RT_BARE);
        string = json_string(escaped);
        free(escaped);
    }
    return string;
}

static json_t *size_to_json(const char *size) {
    if (size[0] != '\0' && size[strspn(size, "0123456789")] == '\0') {
        return json_integer(strtoll(size, NULL, 10));
    }
    return strcmp(size, "?") == 0 ? json_null() : text_to_json(size);
}

static json_t *values_to_json(const summary_values *values) {
    json_t *list = json_array();
    for (size_t i = 0; i < values->count; i++) {
        const summary_value *value = &values->items[i];
        json_t *shape = value->has_rank ? json_array() : json_null();
        for (int axis = 0; axis < value->rank; axis++) {
            json_array_append_new(shape, size_to_json(value->sizes[axis]));
        }
        json_array_append_new(list, json_pack("{so ss? so ss*}", "name", text_to_json(value->name),
                                              "dtype", value->dtype, "shape", shape, "note",
                                              value->note));
    }
    return list;
}

static json_t *problems_to_json(const graph_summary *summary, bool wants_errors) {
    json_t *list = json_array();
    for (size_t i = 0; i < summary->problems.count; i++) {
        const summary_problem *problem = summary->problems.items[i];
        if (is_error(problem) == wants_errors) {
            json_array_append_new(list, json_pack("{ss so sI so}", "kind", problem->kind, "what",
                                                  text_to_json(problem->what), "count",
                                                  (json_int_t)problem->count, "node",
                                                  text_to_json(problem->node)));
        }
    }
    return list;
}

static void print_json(const graph_summary *summary) {
    json_t *updates = json_array();
    for (size_t i = 0; i < summary->updates.count; i++) {
        json_array_append_new(updates, text_to_json(summary->updates.items[i]));
    }
    json_t *root = json_pack(
        "{sb so so so so so so}", "ok", summary->problems.count == 0, "inputs",
        values_to_json(&summary->inputs), "outputs", values_to_json(&summary->outputs), "variables",
        values_to_json(&summary->variables), "updates", updates, "unsupported",
        problems_to_json(summary, false), "errors", problems_to_json(summary, true));
    char *text = cli_expect_memory(json_dumps(root, JSON_ENSURE_ASCII));
    json_decref(root);
    puts(text);
    free(text);
}

// The command -----------------------------------------------------------------------------------

static wf_status summarize(cli_job *job, graph_summary *summary) {
    const cli_arguments *arguments = job->arguments;
    if (cli_is_text_form(arguments->graph)) {
        return cli_build_graph(job) != WF_OK
                   ? job->error.code
                   : summarize_graph(job->graph, &job->options, summary, &job->error);
    }
    job->graph = cli_expect_memory(wf_graph_new());
    wf_import_options options = cli_import_options(arguments);
    return graphdef_survey(job->graph, (rt_bytes){job->source, (int64_t)job->source_size}, &options,
                           summary, &job->error);
}

wf_status cli_info(cli_job *job) {
    graph_summary summary = {0};
    if (summarize(job, &summary) != WF_OK) {
        return job->error.code;
    }
    cli_end_progress();
    if (job->arguments->json) {
        print_json(&summary);
    } else {
        print_summary(&summary);
    }
    return WF_OK;
}
