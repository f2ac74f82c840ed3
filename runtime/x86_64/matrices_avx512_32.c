#include <immintrin.h>

#include "runtime/cpu.h"

#define REAL float
#define VECTOR_BYTES 64
#define TARGET RT_AVX512
#define SUBTRACT_PRODUCT(c, a, b) _mm512_fnmadd_ps(a, b, c)
#define SWAP_PARTS(x) _mm512_permute_ps(x, 0xb1)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_avx512_32 = MATRIX_KERNELS;
