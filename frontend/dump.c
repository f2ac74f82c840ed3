#include <stdlib.h>
#include <string.h>

#include "codegen/generate.h"
#include "frontend/graph.h"
#include "frontend/stages.h"
#include "ir/print.h"

typedef struct dumper {
    const char *stage;
    char *result;
    ir_text text;
    size_t first; // of the stages that are shown
    bool has_headings;
    bool names_targets;
} dumper;

static void write_heading(dumper *state, size_t index, const ir_target *target) {
    if (state->has_headings) {
        ir_write(&state->text, "%s# ==== %s%s%s ====\n", state->text.bytes.count == 0 ? "" : "\n",
                 wf_dump_stage(index), target == NULL ? "" : " for ",
                 target == NULL ? "" : target->name);
    }
}

static void write_stage(const ended_stage *ended, void *argument) {
    dumper *state = argument;
    if (ended->index < state->first) {
        return;
    }
    write_heading(state, ended->index, state->names_targets ? ended->target : NULL);
    if (ended->program != NULL) {
        loop_print_program(&state->text, ended->program);
    } else if (ended->plan != NULL) {
        fusion_print(&state->text, ended->plan);
    } else {
        ir_print_graph(&state->text, ended->graph);
    }
}

static size_t find_stage(ir_context *context, const char *name) {
    ir_text names = {context};
    for (size_t index = 0; wf_dump_stage(index) != NULL; index++) {
        if (strcmp(wf_dump_stage(index), name) == 0) {
            return index;
        }
        ir_write(&names, "%s, ", wf_dump_stage(index));
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "unknown stage \"%s\"; the choices are %sand all", name,
            ir_text_string(&names));
}

static void dump(const compilation *job, void *argument) {
    dumper *state = argument;
    ir_context *context = job->options.context;
    bool shows_all = strcmp(state->stage, "all") == 0;
    state->text.context = context;
    state->first = shows_all ? 0 : find_stage(context, state->stage);
    state->names_targets = job->targets.count > 1;
    state->has_headings = shows_all || state->names_targets;
    size_t last = shows_all ? stage_index(STAGE_ASSEMBLY) : state->first;
    const loop_model *model = lower_graph(job, &(stage_observer){write_stage, state, last});
    for (size_t index = state->first; index <= last; index++) {
        if (index >= stage_index(STAGE_LLVM_IR)) {
            codegen_format format =
                index == stage_index(STAGE_LLVM_IR) ? CODEGEN_LLVM_IR : CODEGEN_ASSEMBLY;
            codegen_options options = {format, "model", .optimize = job->options.optimize};
            write_heading(state, index, NULL);
            ir_write(&state->text, "%s", generate_code(model, &options).bytes);
        }
    }
    state->result = strdup(ir_text_string(&state->text));
    if (state->result == NULL) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
}

char *wf_dump(const wf_graph *graph, const char *stage, const wf_compile_options *options,
              wf_error *error) {
    if (wf_graph_status(graph, error) != WF_OK) {
        return NULL;
    }
    // The first pass is the one that freezes.
    size_t by_default = options != NULL && options->frozen != NULL ? 1 : 0;
    dumper state = {stage == NULL ? wf_dump_stage(by_default) : stage};
    with_compilation(graph->ir, options, dump, &state, error);
    return state.result;
}
