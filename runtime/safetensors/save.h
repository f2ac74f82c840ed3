#ifndef RUNTIME_SAFETENSORS_SAVE_H
#define RUNTIME_SAFETENSORS_SAVE_H

#include "runtime/file.h"

typedef wf_status rt_file_writer(const rt_file_contents *file, void *context, wf_error *error);

// As wf_store_save(), but `write` writes the file, and so may do that together with others.
wf_status rt_store_save_by(const wf_store *store, const char *path, rt_file_writer *write,
                           void *context, wf_error *error);

#endif
