// Discrete Fourier transforms along the last axis, of any length. Other axes are a batch.
//
// They run on FFTW, which is under the GPL. In a Weft that was built without it, each fails with
// WF_UNIMPLEMENTED.
#ifndef WEFT_FOURIER_OPS_H
#define WEFT_FOURIER_OPS_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The spectrum of a complex signal of length n: element k is the sum of x[j] exp(-2 pi i j k / n).
WF_API wf_tensor *wf_fft(wf_tensor *x);

/// The inverse of wf_fft(), which includes the division by n.
WF_API wf_tensor *wf_ifft(wf_tensor *x);

/// The zero value, or NULL, means the defaults.
typedef struct wf_rfft_options {
    /// The length n of the real signal, as in WF_SIZES(512). The input is cropped, or padded with
    /// zeros at its end, to what that length needs. Default: for wf_rfft() the input's last size,
    /// and for wf_irfft() twice one less than that.
    wf_sizes fft_length;
} wf_rfft_options;

/// The first n / 2 + 1 elements of the complex spectrum of a float signal, or none if n is 0. The
/// rest would be their conjugates.
WF_API wf_tensor *wf_rfft(wf_tensor *x, const wf_rfft_options *options);

/// The inverse of wf_rfft(). It ignores the imaginary parts that a real signal cannot have: that of
/// element 0, and for an even n that of element n / 2.
WF_API wf_tensor *wf_irfft(wf_tensor *x, const wf_rfft_options *options);

#ifdef __cplusplus
}
#endif

#endif
