#include <emmintrin.h>

#define REAL double
#define VECTOR_BYTES 16
#define TARGET
#define SUBTRACT_PRODUCT(c, a, b) ((c) - (a) * (b))
#define SWAP_PARTS(x) _mm_shuffle_pd(x, x, 0x1)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_baseline_64 = MATRIX_KERNELS;
