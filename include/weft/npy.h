// Arrays in NumPy's .npy files. It needs only libweft_runtime.
#ifndef WEFT_NPY_H
#define WEFT_NPY_H

#include <weft/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Reads a file of any format version, axis order and byte order into a new array, which you
/// release with wf_array_release(). After a failure the array is zeroed. A dtype that Weft lacks
/// gives WF_UNIMPLEMENTED, a truncated file WF_DATA_LOSS, and a foreign one WF_INVALID_ARGUMENT.
/// The dtypes S and U give strings, the second as UTF-8, without the NULs that pad them.
WF_API wf_status wf_npy_load(const char *path, wf_array *array, wf_error *error);

/// The same, but numbers of 16 MB or more, in native C order, are mapped and not copied. Writing to
/// the array never changes the file, and the file may be deleted, or replaced as wf_npy_save()
/// does. But it must not be written in place until the array is released: cutting it short raises
/// SIGBUS.
WF_API wf_status wf_npy_map(const char *path, wf_array *array, wf_error *error);

/// Writes the array. A failure leaves no half-written file, and an older file as it was. Strings
/// get the dtype S, which pads each to the longest, so NULs at their ends do not come back.
WF_API wf_status wf_npy_save(const char *path, const wf_array *array, wf_error *error);

/// Writes `arrays[n]` to `paths[n]`. No file appears, or is replaced, until all are complete.
WF_API wf_status wf_npy_save_all(const char *const *paths, const wf_array *arrays, size_t count,
                                 wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
