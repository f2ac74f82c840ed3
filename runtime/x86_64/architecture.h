// The macros that runtime/cpu.h takes from each architecture.
#ifndef RUNTIME_X86_64_ARCHITECTURE_H
#define RUNTIME_X86_64_ARCHITECTURE_H

// Each marks a function that is called only at that level or above.
#define RT_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define RT_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")))

// The first form, which exists only on x86-64, if the level can run it, and otherwise the second.
#define RT_AVX2_OR(level, form, otherwise) ((level) >= RT_CPU_AVX2 ? (form) : (otherwise))
#define RT_AVX512_OR(level, form, otherwise) ((level) >= RT_CPU_AVX512 ? (form) : (otherwise))

#define RT_BYTE_BITS_HEADER "runtime/x86_64/byte_bits.h"

#endif
