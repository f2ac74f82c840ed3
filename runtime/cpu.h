// What the processor can run, and its floating-point mode.
#ifndef RUNTIME_CPU_H
#define RUNTIME_CPU_H

// The x86-64 micro-architecture levels. Each includes the ones before it.
typedef enum rt_cpu_level {
    RT_CPU_BASELINE = 1,
    RT_CPU_SSE4 = 2,
    RT_CPU_AVX2 = 3,
    RT_CPU_AVX512 = 4,
} rt_cpu_level;

rt_cpu_level rt_host_cpu_level(void);

// Each marks a function that is called only at that level or above.
#define RT_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define RT_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")))

// Gives this thread the mode that compiled code assumes: round to nearest, subnormals kept and no
// traps. Returns the thread's own mode, for rt_restore_float_mode().
unsigned rt_set_float_mode(void);
void rt_restore_float_mode(unsigned saved);

// Tells the processor that this thread is spinning.
void rt_pause(void);

#endif
