// Turns each input that holds a variable into a constant, which the passes then fold and pack like
// any other.
#ifndef FRONTEND_FREEZE_H
#define FRONTEND_FREEZE_H

#include "ir/graph.h"

// `graph` is from resolve_variables(), and has no updates. The constants borrow the store's memory,
// so the thread must stay in the store while it uses them. A variable that the store lacks, or has
// with another type, fails with WF_FAILED_PRECONDITION.
const ir_graph *freeze_variables(const ir_graph *graph, const wf_store *store);

#endif
