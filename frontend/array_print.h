// What the printers of dense, ragged and sparse values share.
#ifndef FRONTEND_ARRAY_PRINT_H
#define FRONTEND_ARRAY_PRINT_H

#include <weft/eval.h>

#include "ir/containers.h"

enum {
    // In a larger value, an axis shows only this many items at each end.
    MOST_ELEMENTS_IN_FULL = 1000,
    EDGE_ITEMS = 3,
    LINE_WIDTH = 100,
};

// Appends one element, counting in row-major order.
void write_array_element(ir_text *text, const wf_array *array, int64_t position);

// Fails unless there is an array whose elements can be read, and a file.
wf_status check_printable(const wf_array *array, const FILE *file, wf_error *error);

// Prints a value of any kind from the arrays of its ports: see frontend/ports.h.
wf_status print_ports(wf_kind kind, const wf_array *ports, size_t count, FILE *file,
                      wf_error *error);

#endif
