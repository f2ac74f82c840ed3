// Parsing the text form, for a caller that shows where it failed.
#ifndef FRONTEND_TEXT_PARSE_H
#define FRONTEND_TEXT_PARSE_H

#include <weft/text.h>

#include "frontend/text/position.h"

// As wf_parse(). An error names `path`, unless that is NULL, and sets `failed_at` if it has a
// place.
wf_status text_parse(wf_graph *graph, const char *path, rt_bytes text, text_position *failed_at,
                     wf_error *error);

#endif
