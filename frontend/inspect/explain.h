// Fusion's causes as sentences, from the table in passes/fusion/reasons.c.
#ifndef FRONTEND_INSPECT_EXPLAIN_H
#define FRONTEND_INSPECT_EXPLAIN_H

#include "frontend/inspect/plan_words.h"

// The cause as a clause, in which "it" is `subject` if that isn't NULL.
const char *explain(const plan_reader *reader, const fusion_cause *cause,
                    const fusion_home *subject);

// What the user could do about the cause, or NULL.
const char *advise(const plan_reader *reader, const fusion_cause *cause);

#endif
