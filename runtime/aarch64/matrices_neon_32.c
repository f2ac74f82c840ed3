#include <arm_neon.h>

#define REAL float
#define VECTOR_BYTES 16
#define TARGET
#define SUBTRACT_PRODUCT(c, a, b) vfmsq_f32(c, a, b)
#define SWAP_PARTS(x) vrev64q_f32(x)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_baseline_32 = MATRIX_KERNELS;
