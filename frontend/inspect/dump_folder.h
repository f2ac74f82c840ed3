// WEFT_DUMP=FOLDER: each compilation saves its stages, as they end, in a new folder inside that
// one.
#ifndef FRONTEND_INSPECT_DUMP_FOLDER_H
#define FRONTEND_INSPECT_DUMP_FOLDER_H

#include "frontend/stages.h"

// NULL unless the variable is set. Nothing is created until there is something to save. Each
// function below accepts NULL, and the two that save fail the compilation if they cannot.
dump_folder *dump_folder_open(ir_context *context, bool names_targets);

void dump_folder_save(dump_folder *folder, const ended_stage *ended);
void dump_folder_save_code(dump_folder *folder, const loop_model *model, bool optimize);

// Saves the error too, if the compilation has failed.
void dump_folder_close(dump_folder *folder);

#endif
