// TensorLists. A list is one tensor with a row for each item, so its items have one shape, and one
// that was never set is zeros.
#ifndef FRONTEND_GRAPHDEF_LIST_OPS_H
#define FRONTEND_GRAPHDEF_LIST_OPS_H

#include "frontend/graphdef/value_kinds.h"

// The items that a loop visits: `count` neighbours from `first` on, which may lie anywhere if there
// are none.
typedef struct list_span {
    const ir_size *first;
    const ir_size *count;
    bool descends;
} list_span;

// The items of a filled list, in the order of the visits.
wf_tensor *list_read_span(graphdef_value list, list_span span);

// The list with those items replaced by `rows`. If it `grows`, they may lie past its end.
graphdef_value list_write_span(graphdef_value list, list_span span, wf_tensor *rows, bool grows);

#endif
