// The Fourier transforms of a build without FFTW. Its compiler refuses them, so only an object that
// another build compiled gets here.
#include "runtime/run.h"

static void refuse(rt_run *run, const rt_rows *arrays, void *scratch) {
    (void)arrays;
    (void)scratch;
    rt_fail_in_kernel(run, WF_UNIMPLEMENTED,
                      "the model has a Fourier transform, but this runtime was built without FFTW");
}

void wf_rt_fft(rt_run *run, const rt_rows *arrays, void *scratch) {
    refuse(run, arrays, scratch);
}

void wf_rt_ifft(rt_run *run, const rt_rows *arrays, void *scratch) {
    refuse(run, arrays, scratch);
}

void wf_rt_rfft(rt_run *run, const rt_rows *arrays, void *scratch) {
    refuse(run, arrays, scratch);
}

void wf_rt_irfft(rt_run *run, const rt_rows *arrays, void *scratch) {
    refuse(run, arrays, scratch);
}
