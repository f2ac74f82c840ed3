// Where the time of a model's runs goes. It needs only runtime.h and libweft_runtime, so it serves
// objects compiled ahead of time as it does programs.
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include <weft/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /// Stands for a number of bytes or operations that depends on the data.
    WF_UNKNOWN_COUNT = -1
};

/// One of the user's operations.
typedef struct wf_profile_op {
    /// Such as "matmul", or a GraphDef's "MatMul".
    const char *op;
    /// From wf_named() or the GraphDef's node, or "".
    const char *name;
} wf_profile_op;

/// A part of a model, and the sums over its calls. The strings live as long as the model.
typedef struct wf_profile_entry {
    /// As in the "kernels" dump, such as "kernel3". A debugger's name for its code starts so too.
    const char *kernel;
    /// "kernel" for generated code, "routine" or "callback" for a call, or "copy".
    const char *kind;
    /// The routine's or the callback's name, or else "".
    const char *callee;
    /// The operations that it computes, in the graph's order.
    const wf_profile_op *ops;
    size_t op_count;
    int64_t calls;
    /// As a clock shows it, however many threads worked.
    int64_t nanoseconds;
    /// The bytes read and written in memory, or WF_UNKNOWN_COUNT.
    int64_t bytes;
    /// The floating-point operations, or WF_UNKNOWN_COUNT.
    int64_t flops;
} wf_profile_entry;

/// The sums over the runs so far.
typedef struct wf_profile_report {
    int64_t runs;
    int64_t nanoseconds;
    /// The part of that time which no entry has: checks, allocation, and the measuring itself.
    int64_t outside_nanoseconds;
    /// Slowest first.
    const wf_profile_entry *entries;
    size_t entry_count;
} wf_profile_report;

/// An empty profile, to give to runs as their `profile` option. Any number may share it at once.
/// The model must have been compiled with `profile`, and outlive this. Returns NULL on failure.
WF_API wf_profile *wf_profile_new(const wf_model *model, wf_error *error);

/// Accepts NULL.
WF_API void wf_profile_free(wf_profile *profile);

/// Forgets the runs so far, such as those of a warm-up. Accepts NULL.
WF_API void wf_profile_reset(wf_profile *profile);

/// What the runs have added up. The entries last until the next call of this function, which is for
/// one thread at a time. A run that is under way is partly counted. For NULL, the result is zeroed.
WF_API wf_profile_report wf_profile_read(wf_profile *profile);

/// The report as a table, with the means for one run. Free it with free(). Returns NULL if there is
/// no memory.
WF_API char *wf_profile_text(wf_profile_report report);

#ifdef __cplusplus
}
#endif

#endif
