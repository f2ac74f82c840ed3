// The header of a safetensors file. The file is the header's length in 8 bytes, the header, which
// is JSON, and then the tensors' data with no gaps. Numbers are little-endian, as in memory.
//
// Weft adds two things, both in the metadata, and every later release must read them:
//
//     "weft.format": "1"
//     "weft.dtype.NAME": "complex128"      where the tensor NAME is F64 with a last axis of 2
#ifndef RUNTIME_SAFETENSORS_HEADER_H
#define RUNTIME_SAFETENSORS_HEADER_H

#include "runtime/store.h"
#include "runtime/strings.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files hold values as memory does");

#define RT_METADATA_KEY "__metadata__"
#define RT_VERSION_KEY "weft.format"
#define RT_FORMAT_VERSION "1"

enum {
    RT_MOST_HEADER_BYTES = 100000000 // the format's own limit
};

// How a file holds each element.
typedef enum rt_encoding {
    RT_AS_IN_MEMORY,
    RT_FLOAT16,  // for a float32
    RT_BFLOAT16, // likewise
} rt_encoding;

typedef struct rt_file_dtype {
    const char *name;
    wf_dtype dtype;
    rt_encoding encoding;
} rt_file_dtype;

// A dtype is written as its first row says. The last row's name is NULL.
extern const rt_file_dtype rt_file_dtypes[];

// The metadata's key for a tensor's true dtype, to free with free(), or NULL if there is no memory.
char *rt_true_dtype_key(const char *name);

// Writing ---------------------------------------------------------------------------------------

// The JSON for variables whose data follows in this order. Free it with free(), even after a
// failure. `path` is for messages.
wf_status rt_write_saved_header(const char *path, const rt_variable *variables, size_t count,
                                char **text, wf_error *error);

// Reading ---------------------------------------------------------------------------------------

typedef struct rt_restoring {
    const char *path;
    wf_error *error;
    const char *tensor; // the name of the one that is being read, or NULL
} rt_restoring;

// Fails with the path and the cause. If there is a tensor, it is the subject of the cause.
wf_status rt_refuse_file(const rt_restoring *in, wf_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

typedef struct rt_saved_tensor {
    char *name;
    wf_dtype dtype;
    wf_shape shape;
    rt_encoding encoding;
    int64_t start; // from the end of the header
    int64_t bytes;
} rt_saved_tensor;

// The tensors are in the order of their data, and each starts where the one before it ends.
typedef struct rt_saved_header {
    rt_saved_tensor *tensors;
    size_t count;
    int64_t data_bytes;
} rt_saved_header;

// Checks all that can be checked without the data. Release the header even after a failure.
wf_status rt_parse_saved_header(rt_restoring in, rt_bytes text, rt_saved_header *header);
void rt_release_saved_header(rt_saved_header *header);

#endif
