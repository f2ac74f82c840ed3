// Summarises a GraphDef, whether or not it can be imported. Missing ops and dtypes are all found
// from the nodes alone. Any other problem shows only when its node is built, so the import goes on
// past each failure, with every node that doesn't depend on it.
#ifndef FRONTEND_GRAPHDEF_SURVEY_H
#define FRONTEND_GRAPHDEF_SURVEY_H

#include <weft/graphdef.h>

#include "frontend/summary.h"
#include "runtime/strings.h"

// `graph` must be new, and afterwards is good only for holding the summary.
wf_status graphdef_survey(wf_graph *graph, rt_bytes bytes, const wf_import_options *options,
                          graph_summary *summary, wf_error *error);

#endif
