#include <stdlib.h>
#include <string.h>

#include "codegen/generate.h"
#include "frontend/compilation.h"
#include "frontend/graph.h"
#include "ir/print.h"

// The stages after the passes.
enum {
    KERNELS,
    LOOPS,
    LLVM_IR,
    ASSEMBLY
};

static const char *const late_stages[] = {
    [KERNELS] = "kernels", [LOOPS] = "loops", [LLVM_IR] = "llvm", [ASSEMBLY] = "asm"};

static size_t count_passes(void) {
    size_t count = 0;
    while (pass_at(count) != NULL) {
        count++;
    }
    return count;
}

const char *wf_dump_stage(size_t index) {
    if (index <= count_passes()) {
        return index == 0 ? "graph" : pass_at(index - 1)->name;
    }
    index -= count_passes() + 1;
    return index < IR_COUNT(late_stages) ? late_stages[index] : NULL;
}

typedef struct dumper {
    const char *stage;
    char *result;
    // What the stages so far have made.
    const ir_graph *graph;
    const fusion_plan *plan;
    const loop_program *program;
} dumper;

static void write_code(ir_text *text, const compilation *job, const dumper *state,
                       codegen_format format) {
    codegen_options options = {format, "model", .optimize = job->options.optimize};
    ir_write(text, "%s", generate_code(state->program, &options).bytes);
}

static void run_stage(const compilation *job, dumper *state, size_t index) {
    size_t late = count_passes() + 1;
    if (index > 0 && index < late) {
        state->graph = pass_run(pass_at(index - 1), state->graph, &job->options);
    } else if (index == late + KERNELS) {
        state->plan = fuse(state->graph, &job->options);
    } else if (index == late + LOOPS) {
        state->program = build_program(state->plan, &job->options);
    }
}

static void write_stage(ir_text *text, const compilation *job, const dumper *state, size_t index) {
    size_t late = count_passes() + 1;
    if (index < late) {
        ir_print_graph(text, state->graph);
    } else if (index == late + KERNELS) {
        fusion_print(text, state->plan);
    } else if (index == late + LOOPS) {
        loop_print_program(text, state->program);
    } else {
        write_code(text, job, state, index == late + LLVM_IR ? CODEGEN_LLVM_IR : CODEGEN_ASSEMBLY);
    }
}

static size_t find_stage(ir_context *context, const char *stage) {
    ir_text names = {context};
    for (size_t index = 0; wf_dump_stage(index) != NULL; index++) {
        if (strcmp(wf_dump_stage(index), stage) == 0) {
            return index;
        }
        ir_write(&names, "%s, ", wf_dump_stage(index));
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "unknown stage \"%s\"; the choices are %sand all", stage,
            ir_text_string(&names));
}

static void dump(const compilation *job, void *argument) {
    dumper *state = argument;
    ir_context *context = job->options.context;
    bool shows_all = strcmp(state->stage, "all") == 0;
    size_t last = shows_all ? SIZE_MAX : find_stage(context, state->stage);
    ir_text text = {context};
    for (size_t index = 0; index <= last && wf_dump_stage(index) != NULL; index++) {
        run_stage(job, state, index);
        if (shows_all) {
            ir_write(&text, "%s# ==== %s ====\n", index == 0 ? "" : "\n", wf_dump_stage(index));
        }
        if (shows_all || index == last) {
            write_stage(&text, job, state, index);
        }
    }
    state->result = strdup(ir_text_string(&text));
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
    dumper state = {stage == NULL ? wf_dump_stage(by_default) : stage, .graph = graph->ir};
    with_compilation(graph->ir, options, dump, &state, error);
    return state.result;
}
