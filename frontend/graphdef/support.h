// Checks that Weft has everything that an import needs, so that one error can name all it lacks.
#ifndef FRONTEND_GRAPHDEF_SUPPORT_H
#define FRONTEND_GRAPHDEF_SUPPORT_H

#include "frontend/graphdef/plan.h"

// Fails with WF_UNIMPLEMENTED, naming each missing op and dtype and blaming the first such node.
void graphdef_check_support(const graphdef_plan *plan);

#endif
