#include "runtime/cpu.h"

#include <cpuid.h>
#include <fpu_control.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <xmmintrin.h>

enum {
    // Bits of XCR0: the registers that the operating system saves.
    SAVES_YMM = 0x06,
    SAVES_ZMM = 0xe0,
    // Bits of MXCSR. The flags only record past exceptions, so they are no part of the mode.
    X87_SHIFT = 16,
    EXCEPTION_FLAGS = 0x3f,
    IEEE_MODE = 0x1f80,
};

typedef struct cpuid_leaf {
    unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

// A leaf that the processor lacks reads as zero.
static cpuid_leaf read_leaf(unsigned number) {
    cpuid_leaf leaf = {0};
    __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
}

static unsigned saved_registers(void) {
    unsigned low = 0;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
}

static bool has(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static rt_cpu_level detect_level(void) {
    unsigned basic = read_leaf(1).ecx;
    unsigned structured = read_leaf(7).ebx;
    unsigned extended = read_leaf(0x80000001).ecx;
    if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
        !has(extended, bit_LAHF_LM)) {
        return RT_CPU_BASELINE;
    }
    if (!has(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE) ||
        !has(structured, bit_AVX2 | bit_BMI | bit_BMI2) || !has(extended, bit_ABM) ||
        !has(saved_registers(), SAVES_YMM)) {
        return RT_CPU_SSE4;
    }
    if (!has(structured, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) ||
        !has(saved_registers(), SAVES_ZMM)) {
        return RT_CPU_AVX2;
    }
    return RT_CPU_AVX512;
}

rt_cpu_level rt_host_cpu_level(void) {
    // In a virtual machine each cpuid takes microseconds, and every run asks.
    static atomic_int known;
    int level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level == 0) {
        level = detect_level();
        atomic_store_explicit(&known, level, memory_order_relaxed);
    }
    return (rt_cpu_level)level;
}

// The x87 unit, which computes long doubles, has a mode of its own. It goes in the upper half.
static unsigned read_modes(void) {
    fpu_control_t x87 = 0;
    _FPU_GETCW(x87);
    return ((unsigned)x87 << X87_SHIFT) | _mm_getcsr();
}

static void write_modes(unsigned modes) {
    fpu_control_t x87 = modes >> X87_SHIFT;
    // An exception that is pending there would trap as soon as the mode allowed it.
    __asm__ volatile("fnclex");
    _FPU_SETCW(x87);
    _mm_setcsr(modes & ((1U << X87_SHIFT) - 1));
}

static const unsigned ieee_modes = ((unsigned)_FPU_DEFAULT << X87_SHIFT) | IEEE_MODE;

static bool is_ieee_mode(unsigned modes) {
    return (modes & ~(unsigned)EXCEPTION_FLAGS) == ieee_modes;
}

// Writing the registers is slow, and the mode is nearly always right already.
unsigned rt_set_float_mode(void) {
    unsigned saved = read_modes();
    if (!is_ieee_mode(saved)) {
        write_modes(ieee_modes);
    }
    return saved;
}

void rt_restore_float_mode(unsigned saved) {
    if (!is_ieee_mode(saved)) {
        write_modes(saved);
    }
}

void rt_pause(void) {
    _mm_pause();
}
