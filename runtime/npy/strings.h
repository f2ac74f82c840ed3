// NumPy's strings, which are padded with zeros to one width: bytes for the dtype S, and 32-bit
// code points for U. So a string loses any NULs at its end.
#ifndef RUNTIME_NPY_STRINGS_H
#define RUNTIME_NPY_STRINGS_H

#include <stdio.h>

#include "runtime/npy/header.h"

// Makes an array from the file's items, which are in row-major order. Code points become UTF-8.
wf_status rt_npy_strings_decode(const rt_npy_header *header, const void *items, const char *path,
                                wf_array *array, wf_error *error);

// The width of an S array that holds the strings, whose offsets must be valid.
size_t rt_npy_strings_width(const wf_array *array);

// Writes a wf_array's strings at that width, with no padded copy in memory. One long string among
// many makes nearly all of the file padding, so wide padding is left as holes.
bool rt_npy_strings_write(FILE *file, const void *array);

#endif
