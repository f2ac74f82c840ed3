#include "frontend/stages.h"

#include "frontend/inspect/dump_folder.h"

static const char *const late_names[] = {[STAGE_KERNELS] = "kernels",
                                         [STAGE_LOOPS] = "loops",
                                         [STAGE_LLVM_IR] = "llvm",
                                         [STAGE_ASSEMBLY] = "asm"};

size_t stage_index(late_stage late) {
    size_t pass_count = 0;
    while (pass_at(pass_count) != NULL) {
        pass_count++;
    }
    return 1 + pass_count + late;
}

const char *wf_dump_stage(size_t index) {
    if (index < stage_index(STAGE_KERNELS)) {
        return index == 0 ? "graph" : pass_at(index - 1)->name;
    }
    index -= stage_index(STAGE_KERNELS);
    return index < IR_COUNT(late_names) ? late_names[index] : NULL;
}

static size_t last_shared_stage(void) {
    size_t position = 0;
    while (pass_at(position) != NULL && !pass_at(position)->needs_target) {
        position++;
    }
    return position;
}

typedef struct driver {
    pass_options options;
    const stage_observer *observer;
    loop_model *model;
    dump_folder *folder;
} driver;

static void begin_stage(const driver *state, const ended_stage *next) {
    wf_progress progress = {wf_dump_stage(next->index),
                            next->target == NULL ? NULL : next->target->name};
    ir_report_progress(state->options.context, &state->options.progress, progress);
}

static void end_stage(const driver *state, const ended_stage *ended) {
    dump_folder_save(state->folder, ended);
    if (state->observer != NULL) {
        state->observer->notice(ended, state->observer->argument);
    }
}

static ended_stage run_stages(const driver *state, ended_stage latest, size_t last) {
    if (state->observer != NULL && state->observer->last < last) {
        last = state->observer->last;
    }
    latest.target = state->options.target;
    while (latest.index < last) {
        const pass *step = pass_at(latest.index++);
        begin_stage(state, &latest);
        latest.earlier_graph = latest.graph;
        if (step != NULL) {
            latest.graph = pass_run(step, latest.graph, &state->options);
        } else if (latest.index == stage_index(STAGE_KERNELS)) {
            latest.plan = fuse(latest.graph, &state->options);
        } else {
            latest.program = build_program(state->model, latest.plan, &state->options);
        }
        end_stage(state, &latest);
    }
    return latest;
}

const loop_model *lower_graph(const compilation *job, const stage_observer *observer) {
    driver state = {job->options, observer, IR_NEW(job->options.context, loop_model), job->folder};
    state.model->context = job->options.context;
    state.model->progress = job->options.progress;
    ended_stage built = {.graph = job->graph};
    end_stage(&state, &built);
    ended_stage shared = run_stages(&state, built, last_shared_stage());
    for (size_t i = 0; i < job->targets.count; i++) {
        state.options.target = job->targets.items[i];
        run_stages(&state, shared, stage_index(STAGE_LOOPS));
    }
    dump_folder_save_code(job->folder, state.model, job->options.optimize);
    return state.model;
}
