// All of Weft's API.
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/arguments.h>
#include <weft/arrow.h>
#include <weft/callback.h>
#include <weft/contraction_ops.h>
#include <weft/control_flow.h>
#include <weft/convolution_ops.h>
#include <weft/creation_ops.h>
#include <weft/dlpack.h>
#include <weft/eval.h>
#include <weft/fourier_ops.h>
#include <weft/gradients.h>
#include <weft/graph.h>
#include <weft/graphdef.h>
#include <weft/indexing_ops.h>
#include <weft/linalg_ops.h>
#include <weft/logic_ops.h>
#include <weft/map_fn.h>
#include <weft/math_ops.h>
#include <weft/matrix_ops.h>
#include <weft/nn_ops.h>
#include <weft/npy.h>
#include <weft/optimizers.h>
#include <weft/order_ops.h>
#include <weft/parsing_ops.h>
#include <weft/profile.h>
#include <weft/program.h>
#include <weft/ragged.h>
#include <weft/random_ops.h>
#include <weft/reduction_ops.h>
#include <weft/runtime.h>
#include <weft/segment_ops.h>
#include <weft/selection_ops.h>
#include <weft/shape_ops.h>
#include <weft/sparse_ops.h>
#include <weft/string_ops.h>
#include <weft/text.h>
#include <weft/unicode_ops.h>
#include <weft/variables.h>

#endif
