#ifndef RUNTIME_NPY_SAVE_H
#define RUNTIME_NPY_SAVE_H

#include "runtime/file.h"

// As wf_npy_save_all(), together with one more file, which may be NULL and is replaced last.
wf_status rt_npy_save_with(const char *const *paths, const wf_array *arrays, size_t count,
                           const rt_file_contents *other, wf_error *error);

#endif
