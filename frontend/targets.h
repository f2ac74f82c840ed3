// The processors that a compilation is for, from the options `target` and `cpu`.
#ifndef FRONTEND_TARGETS_H
#define FRONTEND_TARGETS_H

#include <weft/program.h>

#include "ir/containers.h"
#include "ir/target.h"

// At least one, all of one architecture, in rising order of level.
typedef IR_ARRAY(const ir_target *) target_list;

target_list choose_targets(ir_context *context, const wf_compile_options *options);

// The one whose code a run would choose here. Fails if they are for another architecture.
target_list best_for_host(ir_context *context, target_list targets);

#endif
