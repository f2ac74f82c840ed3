#include <emmintrin.h>

#define REAL float
#define VECTOR_BYTES 16
#define TARGET
#define SUBTRACT_PRODUCT(c, a, b) ((c) - (a) * (b))
#define SWAP_PARTS(x) _mm_shuffle_ps(x, x, 0xb1)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_baseline_32 = MATRIX_KERNELS;
