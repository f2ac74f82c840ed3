// The places where a run can fail. Inside maps and loops, each says first which element failed:
//
//     in element 3, in iteration 7: index 9 is out of range
#ifndef PASSES_SITES_H
#define PASSES_SITES_H

#include "ir/loop_program.h"

const loop_site *site_of_condition(loop_program *program, const ir_condition *condition);
const loop_site *site_of_check(loop_program *program, const ir_node *check);

// The function's own message follows its cause.
const loop_site *site_of_callback(loop_program *program, const ir_node *callback);

#endif
