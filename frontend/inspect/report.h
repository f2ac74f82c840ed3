// The report for users: what fused, why anything didn't, how each kernel runs, and where memory
// goes.
#ifndef FRONTEND_INSPECT_REPORT_H
#define FRONTEND_INSPECT_REPORT_H

#include "frontend/inspect/plan_words.h"
#include "passes/program_notes.h"

void write_report(ir_text *text, const fusion_plan *plan, const loop_program *program);

// What its parts share.
typedef struct reporter {
    ir_context *context;
    ir_text *text;
    const plan_reader *reader;
    const loop_program *program;
    int indent;
} reporter;

// Writes a label and then words, which wrap to where they start.
void report_line(const reporter *out, const char *label, const char *words);

reporter indented(const reporter *out);

// How the stage uses vectors, or why it doesn't.
const char *vector_words(const reporter *out, const fusion_stage *stage, const stage_notes *notes);

// How the kernel is cut into tiles, and how threads share those.
const char *tile_words(const reporter *out, const kernel_notes *notes);
const char *thread_words(const reporter *out, const kernel_notes *notes);

void report_memory(const reporter *out);

// An upper bound, if a run's sizes can only make the number smaller.
const char *bounded_bytes_words(ir_context *context, const ir_size *bytes);

#endif
