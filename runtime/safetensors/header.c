// What reading and writing a header share.
#include "runtime/safetensors/header.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/error.h"
#include "runtime/quote.h"

const rt_file_dtype rt_file_dtypes[] = {
    {"BOOL", WF_BOOL},
    {"I8", WF_INT8},
    {"I16", WF_INT16},
    {"I32", WF_INT32},
    {"I64", WF_INT64},
    {"U8", WF_UINT8},
    {"U16", WF_UINT16},
    {"U32", WF_UINT32},
    {"U64", WF_UINT64},
    {"F32", WF_FLOAT32},
    {"F64", WF_FLOAT64},
    {"C64", WF_COMPLEX64},
    {"F16", WF_FLOAT32, RT_FLOAT16},
    {"BF16", WF_FLOAT32, RT_BFLOAT16},
    {NULL},
};

char *rt_true_dtype_key(const char *name) {
    char *key = NULL;
    return asprintf(&key, "weft.dtype.%s", name) < 0 ? NULL : key;
}

wf_status rt_refuse_file(const rt_restoring *in, wf_status code, const char *format, ...) {
    char cause[sizeof(in->error->message)];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof(cause), format, values);
    va_end(values);
    // A long path must not crowd out the cause.
    if (in->tensor == NULL) {
        return rt_error(in->error, code, "cannot restore \"%.300s\": %s", in->path, cause);
    }
    return rt_error(in->error, code, "cannot restore \"%.300s\": the tensor %s %s", in->path,
                    rt_quote_text(in->tensor).text, cause);
}
