#include <arm_neon.h>

#define REAL double
#define VECTOR_BYTES 16
#define TARGET
#define SUBTRACT_PRODUCT(c, a, b) vfmsq_f64(c, a, b)
#define SWAP_PARTS(x) vextq_f64(x, x, 1)
#include "runtime/routines/matrices/kernels.h"

const rt_matrix_kernels rt_matrices_baseline_64 = MATRIX_KERNELS;
