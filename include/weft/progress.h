// Watching and cancelling a compilation: see `progress` in wf_compile_options.
#ifndef WEFT_PROGRESS_H
#define WEFT_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Where a compilation is. The strings last for ever.
typedef struct wf_progress {
    /// The stage that is under way, as wf_dump_stage() names it. "asm" is LLVM's back end.
    const char *stage;
    /// The CPU level that it is for, or NULL if it serves them all.
    const char *cpu;
    /// How much of the stage is done, out of `total`, which is 0 if that cannot be told. The unit
    /// differs between stages.
    size_t done;
    size_t total;
} wf_progress;

/// Called on the compiling thread as each stage begins, and as a long one goes on. Return false to
/// end the compilation with WF_CANCELLED. "asm" cannot be interrupted, and so first runs to its
/// end.
typedef bool wf_progress_function(const wf_progress *progress, void *context);

#ifdef __cplusplus
}
#endif

#endif
