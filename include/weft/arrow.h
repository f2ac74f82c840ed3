// Exchanging numbers, strings and ragged values through Arrow's C data interface, without a copy
// where the layouts agree. It needs only libweft_runtime.
//
// A column is one or more *parts*, in the order of a model's ports: the values, and then for a
// ragged column the int64 row splits of each axis from the second to the last ragged one.
#ifndef WEFT_ARROW_H
#define WEFT_ARROW_H

#include <weft/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

// The interface fixes these definitions, and this guard lets any number of headers hold them.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

/// Makes the parts of a column, which Weft never writes. A list is a ragged axis, and a fixed-size
/// list a dense one. A record batch gives the parts of each of its columns in turn. `part_count`
/// must be the number of parts. Nulls, and types that Weft lacks, give WF_UNIMPLEMENTED.
///
/// The schema stays yours. The array is always taken, and marked as released. Its callback is
/// called once: when wf_array_release() has released each part that shares its memory, or at once
/// after a failure. A failure leaves the parts zeroed.
WF_API wf_status wf_arrow_import(const struct ArrowSchema *schema, struct ArrowArray *array,
                                 wf_array *parts, size_t part_count, wf_error *error);

/// The zero value, or NULL, means the defaults.
typedef struct wf_arrow_export_options {
    /// Strings become large_utf8, and are checked to be that. Default: large_binary.
    bool utf8;
} wf_arrow_export_options;

/// Moves the parts into a new column, and zeroes them. Only bools are copied. A ragged axis becomes
/// a large list, any other after the first a fixed-size list, and a scalar a column of one. Release
/// the schema and the array through their callbacks, on any thread and at any time. Complex numbers
/// give WF_UNIMPLEMENTED. A failure leaves the parts as they were, and nothing to release.
WF_API wf_status wf_arrow_export(wf_array *parts, size_t part_count, struct ArrowSchema *schema,
                                 struct ArrowArray *array, const wf_arrow_export_options *options,
                                 wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
