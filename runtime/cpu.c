#include "runtime/cpu.h"

rt_cpu_level rt_host_cpu_level(void) {
    if (__builtin_cpu_supports("x86-64-v4")) {
        return RT_CPU_AVX512;
    }
    if (__builtin_cpu_supports("x86-64-v3")) {
        return RT_CPU_AVX2;
    }
    return __builtin_cpu_supports("x86-64-v2") ? RT_CPU_SSE4 : RT_CPU_BASELINE;
}
