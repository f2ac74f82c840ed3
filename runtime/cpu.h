// What the processor can run, and its floating-point mode. Code that is particular to an
// architecture is in x86_64/ or aarch64/, and a build compiles only one of those folders.
#ifndef RUNTIME_CPU_H
#define RUNTIME_CPU_H

// The x86-64 micro-architecture levels. Each includes the ones before it. AArch64 has only the
// baseline, which includes NEON.
typedef enum rt_cpu_level {
    RT_CPU_BASELINE = 1,
    RT_CPU_SSE4 = 2,
    RT_CPU_AVX2 = 3,
    RT_CPU_AVX512 = 4,
} rt_cpu_level;

rt_cpu_level rt_host_cpu_level(void);

#if defined(__x86_64__)
#include "runtime/x86_64/architecture.h"
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#include "runtime/aarch64/architecture.h"
#else
#error "Weft runs on x86-64 and on little-endian AArch64"
#endif

// Gives this thread the mode that compiled code assumes: round to nearest, subnormals kept and no
// traps. Returns the thread's own mode, for rt_restore_float_mode().
unsigned rt_set_float_mode(void);
void rt_restore_float_mode(unsigned saved);

// Tells the processor that this thread is spinning.
void rt_pause(void);

#endif
