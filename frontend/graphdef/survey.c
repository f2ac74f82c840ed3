#include "frontend/graphdef/survey.h"

#include "frontend/graphdef/build.h"
#include "frontend/graphdef/inputs.h"
#include "frontend/graphdef/support.h"
#include "frontend/graphdef/unpack.h"

typedef struct survey {
    wf_graph *graph;
    ir_context *context;
    rt_bytes bytes;
    const wf_import_options *options;
    graph_summary *summary;
    graphdef_plan plan;
    ir_map problems; // by kind and text
    ir_map culprits; // the names of nodes that have one
    ir_map symbols;
    // What the step in hand works on.
    graphdef_entry *entry;
    graphdef_cut *cut;
    summary_value value;
} survey;

static void add_problem(survey *job, const char *kind, const char *what, const char *node) {
    ir_context *context = job->context;
    const char *key = ir_format(context, "%s %s", kind, what);
    summary_problem *problem = ir_map_get(&job->problems, key, strlen(key));
    if (problem == NULL) {
        problem = IR_NEW(context, summary_problem);
        *problem = (summary_problem){kind, ir_format(context, "%s", what), .node = node};
        ir_map_put(context, &job->problems, key, strlen(key), problem);
        IR_PUSH(context, &job->summary->problems, problem);
    }
    // A node may name one dtype in several attributes, and a body may be built several times.
    if (ir_map_get(&job->culprits, node, strlen(node)) != problem) {
        problem->count++;
    }
    ir_map_put(context, &job->culprits, node, strlen(node), problem);
}

static void note_missing(void *job, graphdef_lack lack, const char *name, const Pb__Node *node) {
    add_problem(job, lack == GRAPHDEF_LACKS_OP ? "op" : "dtype", name, node->name);
}

// A lack of memory says nothing about the graph, and so ends the survey.
static wf_status try_step(survey *job, void (*step)(void *)) {
    wf_status status = ir_try(job->context, step, job);
    if (status == WF_RESOURCE_EXHAUSTED) {
        ir_fail(job->context, status, "%s", job->context->cause);
    }
    job->context->status = WF_OK;
    return status;
}

// Notes the step's failure, and lets building go on outside whatever bodies it had opened.
static bool attempt(survey *job, void (*step)(void *)) {
    ir_context *context = job->context;
    wf_status status = try_step(job, step);
    if (status == WF_OK) {
        return true;
    }
    job->graph->ir->scope = NULL;
    job->graph->ir->effects = NULL;
    job->graph->origin = NULL;
    job->graph->body = NULL;
    job->graph->frame = NULL;
    const ir_origin *origin = context->failed_origin;
    bool is_named = origin != NULL && origin->name != NULL;
    const char *node = is_named ? origin->name : job->entry->proto->name;
    if (ir_map_get(&job->culprits, node, strlen(node)) == NULL) {
        const char *op = is_named ? origin->op : job->entry->proto->op;
        add_problem(job, status == WF_UNIMPLEMENTED ? "feature" : "error",
                    ir_format(context, "%s: %s", op, context->cause), node);
    }
    return false;
}

// Inputs and variables --------------------------------------------------------------------------

static void read_declared_type(void *argument) {
    survey *job = argument;
    graphdef_node node = graphdef_node_attributes(job->context, job->entry->proto);
    const Pb__Value *dtype = attribute_find(&node, "dtype");
    if (dtype != NULL && dtype->has_type) {
        const char *missing = graphdef_missing_dtype(job->context, dtype->type);
        job->value.dtype =
            missing != NULL ? missing : wf_dtype_name(graphdef_dtype(job->context, dtype->type));
    }
    wf_shape shape = {0};
    job->value.has_rank = attribute_shape(&node, "shape", &shape);
    job->value.rank = shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
        job->value.sizes[axis] =
            graphdef_sizes_text(job->context, &(wf_shape){1, {shape.sizes[axis]}});
    }
}

static summary_value declared_value(survey *job) {
    job->value = (summary_value){job->entry->proto->name};
    // Binding a needed input has reported what is wrong, and an unneeded one may be anything.
    try_step(job, read_declared_type);
    return job->value;
}

static void add_variable(survey *job, summary_value variable) {
    variable.note = "must be frozen, as export_graph.py does";
    IR_PUSH(job->context, &job->summary->variables, variable);
}

static void bind_input(void *argument) {
    survey *job = argument;
    graphdef_bind_cut(job->graph, &job->symbols, job->entry, job->cut);
}

static void survey_input(survey *job) {
    job->cut = job->entry->cuts;
    bool is_needed = job->cut != NULL ? job->cut->is_needed : job->entry->state == ENTRY_LISTED;
    summary_value value =
        job->cut != NULL && is_needed && attempt(job, bind_input)
            ? summarize_node(job->context, job->entry->proto->name, job->cut->value.tensor->node)
            : declared_value(job);
    if (!is_needed || job->cut == NULL) {
        value.note = is_needed ? "has a default" : "not needed";
    }
    // A concrete function takes each variable that it captures as such a Placeholder.
    if (value.dtype != NULL && strcmp(value.dtype, "resource") == 0) {
        add_variable(job, value);
    } else {
        IR_PUSH(job->context, &job->summary->inputs, value);
    }
}

// The other nodes -------------------------------------------------------------------------------

static bool has_value(const graphdef_plan *plan, const char *name) {
    graphdef_reference at = graphdef_resolve(plan, name);
    return at.cut != NULL ? at.cut->value.tensor != NULL : at.entry->results.count > 0;
}

static bool has_operands(const graphdef_plan *plan, const Pb__Node *proto) {
    for (size_t i = 0; i < proto->n_input; i++) {
        if (proto->input[i][0] != '^' && !has_value(plan, proto->input[i])) {
            return false;
        }
    }
    return true;
}

static void build_entry(void *argument) {
    survey *job = argument;
    graphdef_build_entry(job->graph, &job->plan, job->entry);
}

static void survey_output(survey *job, const char *name) {
    const graphdef_plan *plan = &job->plan;
    if (!has_value(plan, name)) {
        IR_PUSH(job->context, &job->summary->outputs, (summary_value){name});
        return;
    }
    size_t count = plan->wants_sinks ? graphdef_resolve(plan, name).entry->results.count : 1;
    for (size_t port = 0; port == 0 || port < count; port++) {
        const char *result = graphdef_result_name(job->context, name, port);
        graphdef_value value = graphdef_find_value(plan, result);
        if (value.kind == GRAPHDEF_TENSOR) {
            summary_value output = summarize_node(job->context, result, value.tensor->node);
            IR_PUSH(job->context, &job->summary->outputs, output);
        }
    }
}

static void perform(void *argument) {
    survey *job = argument;
    graphdef_plan *plan = &job->plan;
    *plan =
        graphdef_make_plan(job->context, graphdef_unpack(job->context, job->bytes), job->options);
    graphdef_visit_missing(plan, note_missing, job);
    // The loops of TensorFlow 1 are valid cycles of ops that Weft lacks.
    if (plan->in_cycle != NULL && job->summary->problems.count == 0) {
        add_problem(job, "error", "a node depends on itself", plan->in_cycle->proto->name);
    }
    for (size_t i = 0; i < plan->entries.count; i++) {
        job->entry = plan->entries.items[i];
        if (graphdef_declares_input(job->entry)) {
            survey_input(job);
        } else if (graphdef_declares_variable(job->entry->proto->op)) {
            add_variable(job, declared_value(job));
        }
    }
    for (size_t i = 0; i < plan->order.count; i++) {
        job->entry = plan->order.items[i];
        if (has_operands(plan, job->entry->proto)) {
            attempt(job, build_entry);
        }
    }
    for (size_t i = 0; i < plan->wanted.count; i++) {
        survey_output(job, plan->wanted.items[i]);
    }
}

wf_status graphdef_survey(wf_graph *graph, rt_bytes bytes, const wf_import_options *options,
                          graph_summary *summary, wf_error *error) {
    survey job = {graph, graph->ir->context, bytes, options, summary};
    ir_try(job.context, perform, &job);
    return wf_graph_status(graph, error);
}
