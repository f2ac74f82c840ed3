#include "frontend/inspect/views.h"

#include "codegen/generate.h"
#include "frontend/inspect/diff.h"
#include "frontend/inspect/pictures.h"
#include "frontend/inspect/report.h"
#include "ir/print.h"

stage_range stages_with(stage_view view) {
    switch (view) {
    case VIEW_CHANGES:
        return (stage_range){1, stage_index(STAGE_KERNELS) - 1};
    case VIEW_PICTURE:
        return (stage_range){0, stage_index(STAGE_KERNELS)};
    case VIEW_REPORT:
        return (stage_range){stage_index(STAGE_LOOPS), stage_index(STAGE_LOOPS)};
    default:
        return (stage_range){0, stage_index(STAGE_ASSEMBLY)};
    }
}

static void write_text(ir_text *text, const ended_stage *ended) {
    if (ended->program != NULL) {
        loop_print_program(text, ended->program);
    } else if (ended->plan != NULL) {
        fusion_print(text, ended->plan);
    } else {
        ir_print_graph(text, ended->graph);
    }
}

void write_view(ir_text *text, const ended_stage *ended, stage_view view) {
    if (view == VIEW_TEXT) {
        write_text(text, ended);
    } else if (view == VIEW_CHANGES) {
        write_graph_diff(text, (named_graph){wf_dump_stage(ended->index - 1), ended->earlier_graph},
                         (named_graph){wf_dump_stage(ended->index), ended->graph});
    } else if (view == VIEW_REPORT) {
        write_report(text, ended->plan, ended->program);
    } else if (ended->plan != NULL) {
        draw_kernels(text, ended->plan);
    } else {
        draw_graph(text, ended->graph);
    }
}

const char *code_text(const loop_model *model, late_stage stage, bool optimize) {
    codegen_options options = {stage == STAGE_LLVM_IR ? CODEGEN_LLVM_IR : CODEGEN_ASSEMBLY, "model",
                               .optimize = optimize};
    return generate_code(model, &options).bytes;
}
