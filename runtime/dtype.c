#include <weft/runtime.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [WF_BOOL] = {"bool", 1},
    [WF_INT8] = {"int8", 1},
    [WF_INT16] = {"int16", 2},
    [WF_INT32] = {"int32", 4},
    [WF_INT64] = {"int64", 8},
    [WF_UINT8] = {"uint8", 1},
    [WF_UINT16] = {"uint16", 2},
    [WF_UINT32] = {"uint32", 4},
    [WF_UINT64] = {"uint64", 8},
    [WF_FLOAT32] = {"float32", 4},
    [WF_FLOAT64] = {"float64", 8},
    [WF_COMPLEX64] = {"complex64", 8},
    [WF_COMPLEX128] = {"complex128", 16},
    [WF_STRING] = {"string", 8},
};

static bool is_listed(wf_dtype dtype) {
    return (size_t)dtype < sizeof(dtypes) / sizeof(dtypes[0]);
}

const char *wf_dtype_name(wf_dtype dtype) {
    return is_listed(dtype) ? dtypes[dtype].name : NULL;
}

size_t wf_dtype_size(wf_dtype dtype) {
    return is_listed(dtype) ? dtypes[dtype].size : 0;
}
