// The file that keeps a model's weights apart from its code, as runtime/weights.h lays it out.
#ifndef FRONTEND_WEIGHTS_FILE_H
#define FRONTEND_WEIGHTS_FILE_H

#include "ir/loop_model.h"
#include "runtime/file.h"

rt_file_contents weights_file_of(const loop_model *model, int64_t code_id, const char *path);

#endif
