// Random tensors. Each call is one draw, however often its result is used, and each run, each
// element of a map and each iteration of a loop draws afresh. With the seeds of a TensorFlow graph,
// the first run of wf_random_uniform(), wf_random_normal() and wf_random_crop() gives TensorFlow's
// values. With neither the graph's seed nor the operation's, the system's entropy decides them.
#ifndef WEFT_RANDOM_OPS_H
#define WEFT_RANDOM_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// An operation's own seed, as in WF_SEED(42). The zero value is none, and WF_SEED(0) is a seed.
typedef struct wf_seed {
    int64_t value;
    bool is_set;
} wf_seed;

/// Seeds the random operations that are built after this call. Those without a seed of their own
/// are numbered in the order in which they are built, so build them in separate statements.
WF_API void wf_set_random_seed(wf_graph *graph, int64_t seed);

/// The zero value, or NULL, means the defaults.
typedef struct wf_uniform_options {
    /// Floats broadcast against the shape, and default to 0 and 1. Integers are scalars, and need a
    /// `maxval` above `minval` unless the shape is empty.
    wf_tensor *minval;
    wf_tensor *maxval;
    /// float32, float64, int32 or int64. Default: that of the bounds, or float32 if they have none
    /// but that of a wf_scalar() or a wf_scalar_int().
    wf_dtype dtype;
    wf_seed seed;
} wf_uniform_options;

/// Values spread evenly from `minval` up to `maxval`, which only rounding can reach.
WF_API wf_tensor *wf_random_uniform(wf_graph *graph, wf_sizes shape,
                                    const wf_uniform_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_normal_options {
    /// They broadcast against the shape. Default: 0 and 1.
    wf_tensor *mean;
    wf_tensor *stddev;
    /// float32 or float64. Default: as in wf_uniform_options.
    wf_dtype dtype;
    wf_seed seed;
} wf_normal_options;

/// Normally distributed values.
WF_API wf_tensor *wf_random_normal(wf_graph *graph, wf_sizes shape,
                                   const wf_normal_options *options);

/// The part of the normal distribution that is less than two deviations from the mean.
WF_API wf_tensor *wf_truncated_normal(wf_graph *graph, wf_sizes shape,
                                      const wf_normal_options *options);

/// The zero value, or NULL, means the defaults.
typedef struct wf_random_options {
    wf_seed seed;
} wf_random_options;

/// A slice of `value` at a uniformly chosen place. `size` has a size for each axis, which is at
/// most that of `value`.
WF_API wf_tensor *wf_random_crop(wf_tensor *value, wf_sizes size, const wf_random_options *options);

/// `value` with its first axis in a uniformly chosen order. A scalar stays as it is.
WF_API wf_tensor *wf_random_shuffle(wf_tensor *value, const wf_random_options *options);

#ifdef __cplusplus
}

#define WF_SEED(value) (wf_seed{static_cast<int64_t>(value), true})
#else
/// The wf_seed with this value.
#define WF_SEED(value) ((wf_seed){value, true})
#endif

#endif
