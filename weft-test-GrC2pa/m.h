// The model "m", compiled by Weft.
//
// Target: x86_64-linux-gnu
// Processors: x86-64, x86-64-v3, x86-64-v4
// Libraries: -lweft_runtime -lm -pthread
#ifndef WEFT_MODEL_m_H
#define WEFT_MODEL_m_H

#include <weft/runtime.h>

#if WF_RUNTIME_VERSION != 6
#error "m was compiled for version 6 of Weft's runtime: compile it again"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// Runs the model, and may be called from many threads at once.
///
///   input   x  float32[n]
///   output  y  float32[n]
///
/// Elements are dense and in row-major order. No output may overlap another argument.
/// `options` and `error` may be NULL.
WF_API wf_status m_run(int64_t n, const float *x, float *y, const wf_run_options *options,
                       wf_error *error);

/// Finds how much `scratch` in the options lets such a run allocate no temporaries.
/// That depends on the processor and on the options' `threads`.
WF_API wf_status m_scratch_bytes(int64_t n, const wf_run_options *options, size_t *bytes,
                                 wf_error *error);

/// For wf_model_run(), which takes a wf_array for every input and output above, in that order.
WF_API extern const wf_model m_model;

#ifdef __cplusplus
}
#endif

#endif
