// Checks that Weft has everything that an import needs, so that one error can name all it lacks.
#ifndef FRONTEND_GRAPHDEF_SUPPORT_H
#define FRONTEND_GRAPHDEF_SUPPORT_H

#include "frontend/graphdef/plan.h"

typedef enum graphdef_lack {
    GRAPHDEF_LACKS_OP,
    GRAPHDEF_LACKS_DTYPE
} graphdef_lack;

// Calls `visit` for each use of an op or a dtype that Weft lacks, in the bodies too.
typedef void graphdef_lack_visitor(void *argument, graphdef_lack lack, const char *name,
                                   const Pb__Node *node);
void graphdef_visit_missing(const graphdef_plan *plan, graphdef_lack_visitor *visit,
                            void *argument);

bool graphdef_declares_variable(const char *op);

// Fails with WF_UNIMPLEMENTED, naming each missing op and dtype and blaming the first such node.
void graphdef_check_support(const graphdef_plan *plan);

#endif
