#include "frontend/summary.h"

#include <string.h>

#include "frontend/compilation.h"
#include "frontend/graph.h"
#include "passes/infer_shapes.h"

typedef struct summary_job {
    ir_context *context;
    graph_summary *summary;
    const ir_graph *graph; // with its variables
    const ir_graph *bound; // with its outputs chosen and its shapes bound
} summary_job;

summary_value summarize_node(ir_context *context, const char *name, const ir_node *node) {
    summary_value value = {ir_format(context, "%s", name), wf_dtype_name(node->dtype), true,
                           node->shape.rank};
    for (int axis = 0; axis < value.rank; axis++) {
        value.sizes[axis] = ir_format(context, "%s", ir_size_text(node->shape.sizes[axis]));
    }
    return value;
}

static void add_ports(const summary_job *job) {
    const ir_graph *graph = job->bound;
    const bool *is_live = ir_live_nodes(graph);
    for (size_t i = 0; i < ir_given_input_count(graph); i++) {
        const ir_node *input = graph->inputs.items[i];
        summary_value value = summarize_node(job->context, input->text, input);
        value.note = is_live[input->id] ? NULL : "not needed";
        IR_PUSH(job->context, &job->summary->inputs, value);
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        ir_output output = graph->outputs.items[i];
        summary_value value = summarize_node(job->context, output.name, output.node);
        IR_PUSH(job->context, &job->summary->outputs, value);
    }
}

static void summarize(void *argument) {
    const summary_job *job = argument;
    add_ports(job);
    ir_map updates = {0};
    for (size_t id = 0; id < job->graph->nodes.count; id++) {
        const ir_node *node = job->graph->nodes.items[id];
        if (node->op == IR_VARIABLE || ir_is_stored(node)) {
            summary_value value = summarize_node(job->context, node->text, node);
            value.note = node->exclusive ? "trainable" : NULL;
            IR_PUSH(job->context, &job->summary->variables, value);
        } else if (node->op == IR_ASSIGNED &&
                   ir_map_get(&updates, node->text, strlen(node->text)) == NULL) {
            ir_map_put(job->context, &updates, node->text, strlen(node->text), node);
            IR_PUSH(job->context, &job->summary->updates, node->text);
        }
    }
}

static void summarize_bound(const compilation *bound, void *argument) {
    summary_job *job = argument;
    pass_options options = bound->options;
    options.target = bound->targets.items[0];
    job->bound = infer_shapes(bound->graph, &options);
    ir_try(job->context, summarize, job);
}

wf_status summarize_graph(wf_graph *graph, const wf_compile_options *options,
                          graph_summary *summary, wf_error *error) {
    summary_job job = {graph->ir->context, summary, graph->ir, graph->ir};
    wf_compile_options chosen = *options;
    chosen.no_updates = options->output_count > 0;
    if (options->output_count == 0 && options->shape_count == 0) {
        ir_try(job.context, summarize, &job);
    } else {
        wf_status status = with_compilation(graph->ir, &chosen, summarize_bound, &job, error);
        if (status != WF_OK) {
            return status;
        }
    }
    return wf_graph_status(graph, error);
}
