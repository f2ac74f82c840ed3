// The header of a .npy file: a magic string, a version, a length, and then a Python dictionary.
//
//     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
#ifndef RUNTIME_NPY_HEADER_H
#define RUNTIME_NPY_HEADER_H

#include <weft/runtime.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = sizeof(NPY_MAGIC) - 1,
    // Holds any header that Weft writes, even one with WF_MAX_RANK sizes of 19 digits.
    NPY_HEADER_CAPACITY = 256,
};

typedef struct rt_npy_header {
    wf_dtype dtype;
    wf_shape shape;
    size_t item_size;
    bool has_code_points; // its strings are of the dtype U
    bool fortran_order;
    bool swapped; // the file's byte order is not this machine's
} rt_npy_header;

// Parses the dictionary. `path` is for messages.
wf_status rt_npy_header_parse(const char *text, const char *path, rt_npy_header *header,
                              wf_error *error);

// Writes everything that comes before the array's data, and returns its size.
size_t rt_npy_header_write(const wf_array *array, size_t item_size,
                           char bytes[NPY_HEADER_CAPACITY]);

#endif
