// Computes with pairs of real tensors in place of complex ones. Only complex inputs remain, each
// read by unpack_complex, and a pack_complex for each complex output.
//
//     real(multiply(z, w))  ->  subtract(multiply(z_real, w_real), multiply(z_imag, w_imag))
#ifndef PASSES_SPLIT_COMPLEX_H
#define PASSES_SPLIT_COMPLEX_H

#include "passes/pipeline.h"

const ir_graph *split_complex(const ir_graph *graph, const pass_options *options);

#endif
