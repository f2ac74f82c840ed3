// The macros that runtime/cpu.h takes from each architecture. x86_64/architecture.h explains them.
#ifndef RUNTIME_AARCH64_ARCHITECTURE_H
#define RUNTIME_AARCH64_ARCHITECTURE_H

#define RT_AVX2_OR(level, form, otherwise) ((void)(level), (otherwise))
#define RT_AVX512_OR(level, form, otherwise) ((void)(level), (otherwise))

#define RT_BYTE_BITS_HEADER "runtime/aarch64/byte_bits.h"

#endif
