// Exchanging arrays with NumPy, PyTorch, JAX and others through DLPack, without a copy. It needs
// only libweft_runtime. This header defines none of DLPack's types, so any version of dlpack.h may
// come before it or after it.
#ifndef WEFT_DLPACK_H
#define WEFT_DLPACK_H

#include <weft/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The tensor of DLPack 1.
struct DLManagedTensorVersioned;
/// The tensor of earlier versions, for the functions whose names end in "legacy".
struct DLManagedTensor;

/// Makes an array of the tensor's elements, which Weft never writes. They are copied only if they
/// are not dense and row-major, are not aligned, or are bools with a byte other than 0 and 1.
///
/// It always takes the tensor, and calls its deleter once: in wf_array_release(), or at once after
/// a copy or a failure. A failure leaves the array zeroed. Another major version, a device's memory
/// or a dtype that Weft lacks gives WF_UNIMPLEMENTED.
WF_API wf_status wf_dlpack_import(struct DLManagedTensorVersioned *tensor, wf_array *array,
                                  wf_error *error);

/// An output that a run writes straight into the tensor's memory, as with wf_array_wrap(). The
/// tensor stays yours. It must be dense, row-major, aligned and not read-only.
WF_API wf_status wf_dlpack_wrap(const struct DLManagedTensorVersioned *tensor, wf_array *output,
                                wf_error *error);

/// Moves the array into a new tensor, without a copy, and zeroes it. The tensor's deleter releases
/// it, on any thread and at any time. If Weft didn't allocate the memory, the tensor is read-only.
/// Strings give WF_UNIMPLEMENTED. A failure leaves the array as it was, and the tensor NULL.
WF_API wf_status wf_dlpack_export(wf_array *array, struct DLManagedTensorVersioned **tensor,
                                  wf_error *error);

/// As wf_dlpack_import().
WF_API wf_status wf_dlpack_import_legacy(struct DLManagedTensor *tensor, wf_array *array,
                                         wf_error *error);

/// As wf_dlpack_wrap().
WF_API wf_status wf_dlpack_wrap_legacy(const struct DLManagedTensor *tensor, wf_array *output,
                                       wf_error *error);

/// As wf_dlpack_export(). This tensor cannot be read-only, so it gets a copy of any memory that
/// Weft didn't allocate.
WF_API wf_status wf_dlpack_export_legacy(wf_array *array, struct DLManagedTensor **tensor,
                                         wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
