// Puts the gradients of a tensor's slices back where the slices came from.
#ifndef FRONTEND_GRADIENTS_UNSLICE_H
#define FRONTEND_GRADIENTS_UNSLICE_H

#include "frontend/gradients/sum.h"

// Adds the terms to the sum, which may gain scattered terms as well as dense ones.
void add_unsliced(gradient_sum *sum, const sliced_term *terms, size_t count);

#endif
