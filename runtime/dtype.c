#include "runtime/dtype.h"

static const struct {
    const char *name;
    size_t size;
    rt_kind kind;
} dtypes[] = {
    [WF_BOOL] = {"bool", 1, RT_BOOLEAN_KIND},
    [WF_INT8] = {"int8", 1, RT_SIGNED_KIND},
    [WF_INT16] = {"int16", 2, RT_SIGNED_KIND},
    [WF_INT32] = {"int32", 4, RT_SIGNED_KIND},
    [WF_INT64] = {"int64", 8, RT_SIGNED_KIND},
    [WF_UINT8] = {"uint8", 1, RT_UNSIGNED_KIND},
    [WF_UINT16] = {"uint16", 2, RT_UNSIGNED_KIND},
    [WF_UINT32] = {"uint32", 4, RT_UNSIGNED_KIND},
    [WF_UINT64] = {"uint64", 8, RT_UNSIGNED_KIND},
    [WF_FLOAT32] = {"float32", 4, RT_FLOAT_KIND},
    [WF_FLOAT64] = {"float64", 8, RT_FLOAT_KIND},
    [WF_COMPLEX64] = {"complex64", 8, RT_COMPLEX_KIND},
    [WF_COMPLEX128] = {"complex128", 16, RT_COMPLEX_KIND},
    [WF_STRING] = {"string", 8, RT_STRING_KIND},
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

rt_kind rt_kind_of(wf_dtype dtype) {
    return dtypes[dtype].kind;
}

wf_dtype rt_dtype_of(rt_kind kind, size_t bytes) {
    for (wf_dtype dtype = WF_BOOL; is_listed(dtype); dtype++) {
        if (dtypes[dtype].kind == kind && dtypes[dtype].size == bytes) {
            return dtype;
        }
    }
    return WF_NO_DTYPE;
}

size_t rt_part_size(wf_dtype dtype) {
    return dtypes[dtype].size / (dtypes[dtype].kind == RT_COMPLEX_KIND ? 2 : 1);
}
