// Turns a fused kernel into a parallel loop over tiles of its rows, with its stages inside.
//
// Rows and the rest of each stage's domain start as one flat axis each, and are split only where
// an index needs it, so contiguous axes stay merged.
#ifndef PASSES_KERNEL_BUILD_KERNEL_H
#define PASSES_KERNEL_BUILD_KERNEL_H

#include "passes/lower.h"

// Also places the kernel's scratch buffers.
const loop_kernel *build_kernel(lowering *shared, const fusion_kernel *fused, bool optimize);

#endif
