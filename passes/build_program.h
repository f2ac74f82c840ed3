// Lowers a fusion plan to a whole program. Its entry reads the inputs' sizes, and then, for each
// epoch, checks what can be checked, allocates, launches the kernels and reads the next size.
// The body of a loop that doesn't run in tiles has epochs of its own.
#ifndef PASSES_BUILD_PROGRAM_H
#define PASSES_BUILD_PROGRAM_H

#include "ir/loop_model.h"
#include "passes/fusion/fusion.h"

// The program joins the model, and so do its weights.
const loop_program *build_program(loop_model *model, const fusion_plan *plan,
                                  const pass_options *options);

#endif
