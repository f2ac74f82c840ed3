// Operands that are not small whole numbers: fractions, NaN, infinities, both zeros, subnormals and
// the ends of each integer dtype.
#ifndef TESTS_DIFFERENTIAL_EXTREMES_H
#define TESTS_DIFFERENTIAL_EXTREMES_H

#include "tests/differential/generator.h"

value extreme_input(generator *g, wf_dtype dtype, wf_shape shape);

// As partner(), but often such an input, or a constant that a rewrite may look for.
value any_partner(generator *g, wf_dtype dtype, wf_shape *shape);

// x, often with such values in place of some of its own.
value with_extremes(generator *g, value x);

// x in a dtype of one of these ir_dtype_classes.
value as_class(generator *g, value x, unsigned classes);

// x with zeros whose signs are the same however the program is run.
value with_firm_zeros(const generator *g, value x);

// The distance from 1 to the next number of this dtype, or of its parts.
double epsilon_of(wf_dtype dtype);

#endif
