#ifndef FRONTEND_OPS_TOKENS_H
#define FRONTEND_OPS_TOKENS_H

#include "frontend/ops/sparse.h"

// What wf_strings_split() gives for a vector, as the parts of a sparse matrix.
sparse_parts split_as_sparse(wf_tensor *x, wf_tensor *separator, int64_t maxsplit);

#endif
