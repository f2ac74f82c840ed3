#include <immintrin.h>

#include "runtime/cpu.h"

#define REAL double
#define VECTOR_BYTES 32
#define TARGET RT_AVX2
#define SUBTRACT_PRODUCT(c, a, b) _mm256_fnmadd_pd(a, b, c)
#define SWAP_PARTS(x) _mm256_permute_pd(x, 0x5)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_avx2_64 = MATRIX_KERNELS;
