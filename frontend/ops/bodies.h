// Tracing the body of a branch or a loop.
#ifndef FRONTEND_OPS_BODIES_H
#define FRONTEND_OPS_BODIES_H

#include "frontend/ops/control.h"

// A uint64 scalar that counts the iterations of the body's loop from 0.
const ir_node *iteration_number(open_body *body);

#endif
