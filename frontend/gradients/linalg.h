// The gradients of linear algebra. They are stated for whole operations, so both of linalg_methods
// get the same ones. The arguments are the matrix and then any right-hand side, with one batch.
#ifndef FRONTEND_GRADIENTS_LINALG_H
#define FRONTEND_GRADIENTS_LINALG_H

#include "frontend/gradients/custom.h"

extern const custom_rule determinant_rule; // for a result of shape [..., 1, 1]
extern const custom_rule inverse_rule, solve_rule, solve_lower_rule, cholesky_rule;

#endif
