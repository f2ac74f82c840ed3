// The ways to look at a stage. wf_dump() and its kin return them, and WEFT_DUMP saves them.
#ifndef FRONTEND_INSPECT_VIEWS_H
#define FRONTEND_INSPECT_VIEWS_H

#include "frontend/stages.h"

typedef enum stage_view {
    VIEW_TEXT,
    VIEW_CHANGES,
    VIEW_PICTURE,
    VIEW_REPORT,
    VIEW_COUNT
} stage_view;

// The stages that have a view, by their indices.
typedef struct stage_range {
    size_t first;
    size_t last;
} stage_range;

stage_range stages_with(stage_view view);

// Writes nothing for a pass that changed nothing. `text` may be in a context of its own, and then
// the compilation goes on exactly as it would have.
void write_view(ir_text *text, const ended_stage *ended, stage_view view);

// The text of the "llvm" or the "asm" stage.
const char *code_text(const loop_model *model, late_stage stage, bool optimize);

#endif
