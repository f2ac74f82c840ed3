// The layouts and the numbers that DLPack 1 specifies. Debian's dlpack.h is older than that
// version, and the names are Weft's so that the tests can include both.
#ifndef RUNTIME_EXCHANGE_DLPACK_H
#define RUNTIME_EXCHANGE_DLPACK_H

#include <weft/dlpack.h>

enum {
    RT_DL_MAJOR_VERSION = 1,
    RT_DL_READ_ONLY = 1 << 0,
};

// The devices whose memory is the host's.
enum {
    RT_DL_CPU = 1,
    RT_DL_CUDA_HOST = 3,
    RT_DL_ROCM_HOST = 11,
};

enum {
    RT_DL_INT = 0,
    RT_DL_UINT = 1,
    RT_DL_FLOAT = 2,
    RT_DL_HANDLE = 3,
    RT_DL_BFLOAT = 4,
    RT_DL_COMPLEX = 5,
    RT_DL_BOOL = 6,
};

typedef struct rt_dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    int64_t *sizes;
    int64_t *strides; // in elements of all the lanes, or NULL for row-major order
    uint64_t byte_offset;
} rt_dl_tensor;

// DLManagedTensor.
typedef struct rt_dl_legacy {
    rt_dl_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} rt_dl_legacy;

// DLManagedTensorVersioned. In another major version, only the deleter may be used.
typedef struct rt_dl_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    rt_dl_tensor tensor;
} rt_dl_versioned;

#endif
