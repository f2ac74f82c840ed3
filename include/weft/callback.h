// C functions as operations. weft/runtime.h has what such a function sees and may call.
#ifndef WEFT_CALLBACK_H
#define WEFT_CALLBACK_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One output of a callback. With only a dtype, it is a scalar.
typedef struct wf_callback_output {
    wf_dtype dtype;
    /// Its sizes, which may be symbolic, as in WF_SIZES(wf_dim(x, 0), 2).
    wf_sizes sizes;
    /// In place of `sizes`: the number of axes whose sizes the function gives, in each call, with
    /// wf_call_set_shape().
    int decided_rank;
} wf_callback_output;

/// The zero value, or NULL, means the defaults.
typedef struct wf_callback_options {
    /// Passed to the function. It must outlive every run that calls the function.
    void *context;
    /// The outputs depend only on the inputs, and a call has no other effect, so calls may be
    /// merged, moved or dropped. Default: stateful, which is called in every run and in the order
    /// built, even if nothing uses its outputs.
    bool pure;
} wf_callback_options;

/// Adds a call of `function` on the inputs, and returns its outputs. There may be none of either.
/// The function is called on the thread that started the run: once for each element in a map, and
/// in a branch only if that is taken.
///
/// In a graph, a name stands for one function and one context, and giving it another fails with
/// WF_ALREADY_EXISTS. A run's options may supply a function for the name in place of this one. They
/// must if `function` is NULL, or if the graph was compiled ahead of time.
WF_API wf_list wf_callback(wf_graph *graph, const char *name, wf_callback_function *function,
                           wf_list inputs, const wf_callback_output *outputs, size_t output_count,
                           const wf_callback_options *options);

#ifdef __cplusplus
}
#endif

#endif
