#include "runtime/cpu.h"

#include <fpu_control.h>

enum {
    // Every bit of FPCR asks for a departure from IEEE 754. The flags are in another register.
    IEEE_MODE = 0
};

rt_cpu_level rt_host_cpu_level(void) {
    return RT_CPU_BASELINE;
}

// Writing the register is slow, and the mode is nearly always right already.
unsigned rt_set_float_mode(void) {
    fpu_control_t saved = 0;
    _FPU_GETCW(saved);
    if (saved != IEEE_MODE) {
        _FPU_SETCW(IEEE_MODE);
    }
    return saved;
}

void rt_restore_float_mode(unsigned saved) {
    if (saved != IEEE_MODE) {
        _FPU_SETCW(saved);
    }
}

// `yield` does nothing on a core with one thread. This waits for the pipeline to empty.
void rt_pause(void) {
    __asm__ volatile("isb");
}
