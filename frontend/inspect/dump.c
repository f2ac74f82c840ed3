// wf_dump() and its kin.
#include <stdlib.h>
#include <string.h>

#include "frontend/graph.h"
#include "frontend/inspect/views.h"
#include "ir/spelling.h"
#include "runtime/quote.h"

typedef struct dumper {
    stage_view view;
    const char *stage;
    char *result;
    ir_text text;
    stage_range shown;
    bool names_targets;
} dumper;

static void write_heading(dumper *state, size_t index, const ir_target *target) {
    bool has_several = state->view == VIEW_TEXT && state->shown.first < state->shown.last;
    bool names_target = state->names_targets && target != NULL;
    if (has_several || (state->names_targets && state->view == VIEW_TEXT) ||
        (names_target && state->view != VIEW_REPORT)) {
        ir_write(&state->text, "# ==== %s%s%s ====\n", wf_dump_stage(index),
                 names_target ? " for " : "", names_target ? target->name : "");
    }
}

static void write_part(dumper *state, size_t index, const ir_target *target, const char *part) {
    if (part[0] != '\0') {
        ir_write(&state->text, "%s", state->text.bytes.count == 0 ? "" : "\n");
        write_heading(state, index, target);
        ir_write(&state->text, "%s", part);
    }
}

static void write_stage(const ended_stage *ended, void *argument) {
    dumper *state = argument;
    if (ended->index >= state->shown.first) {
        ir_text part = {state->text.context};
        write_view(&part, ended, state->view);
        write_part(state, ended->index, ended->target, ir_text_string(&part));
    }
}

static stage_range find_stages(ir_context *context, const char *name, stage_view view) {
    static const char *const lacks[] = {
        [VIEW_CHANGES] = "is not a pass", [VIEW_PICTURE] = "has no picture"};
    stage_range possible = stages_with(view);
    bool takes_all = view != VIEW_PICTURE;
    if (takes_all && strcmp(name, "all") == 0) {
        return possible;
    }
    ir_text choices = {context};
    ir_spelling spelling = {.typed = name};
    bool is_known = strcmp(name, "all") == 0;
    for (size_t index = 0; wf_dump_stage(index) != NULL; index++) {
        bool is_possible = index >= possible.first && index <= possible.last;
        bool is_named = strcmp(wf_dump_stage(index), name) == 0;
        if (is_named && is_possible) {
            return (stage_range){index, index};
        }
        is_known |= is_named;
        if (is_possible) {
            ir_write(&choices, "%s%s", index == possible.first ? "" : ", ", wf_dump_stage(index));
            ir_spelling_offer(&spelling, wf_dump_stage(index));
        }
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "%s %s%s%s; the choices are %s%s",
            is_known ? "the stage" : "unknown stage", rt_quote_text(name).text, is_known ? " " : "",
            is_known ? lacks[view] : ir_suggestion(context, &spelling), ir_text_string(&choices),
            takes_all ? ", and all" : "");
}

static void dump(const compilation *job, void *argument) {
    dumper *state = argument;
    ir_context *context = job->options.context;
    state->text.context = context;
    state->shown = find_stages(context, state->stage, state->view);
    state->names_targets = job->targets.count > 1;
    compilation quiet = *job;
    quiet.folder = NULL;
    const loop_model *model =
        lower_graph(&quiet, &(stage_observer){write_stage, state, state->shown.last});
    for (late_stage late = STAGE_LLVM_IR; late <= STAGE_ASSEMBLY; late++) {
        size_t index = stage_index(late);
        if (index >= state->shown.first && index <= state->shown.last) {
            write_part(state, index, NULL, code_text(model, late, job->options.optimize));
        }
    }
    state->result = strdup(ir_text_string(&state->text));
    if (state->result == NULL) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "out of memory");
    }
}

static char *dump_view(const wf_graph *graph, dumper state, const wf_compile_options *options,
                       wf_error *error) {
    if (wf_graph_status(graph, error) == WF_OK) {
        with_compilation(graph->ir, options, dump, &state, error);
    }
    return state.result;
}

char *wf_dump(const wf_graph *graph, const char *stage, const wf_compile_options *options,
              wf_error *error) {
    // The first pass is the one that freezes.
    const char *by_default = wf_dump_stage(options != NULL && options->frozen != NULL ? 1 : 0);
    return dump_view(graph, (dumper){VIEW_TEXT, stage == NULL ? by_default : stage}, options,
                     error);
}

char *wf_dump_diff(const wf_graph *graph, const char *pass_name, const wf_compile_options *options,
                   wf_error *error) {
    return dump_view(graph, (dumper){VIEW_CHANGES, pass_name == NULL ? "all" : pass_name}, options,
                     error);
}

char *wf_dump_dot(const wf_graph *graph, const char *stage, const wf_compile_options *options,
                  wf_error *error) {
    return dump_view(graph, (dumper){VIEW_PICTURE, stage == NULL ? "kernels" : stage}, options,
                     error);
}

char *wf_dump_report(const wf_graph *graph, const wf_compile_options *options, wf_error *error) {
    return dump_view(graph, (dumper){VIEW_REPORT, "all"}, options, error);
}
