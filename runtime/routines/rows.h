#ifndef RUNTIME_ROUTINES_ROWS_H
#define RUNTIME_ROUTINES_ROWS_H

#include <stdint.h>

// How many ragged rows begin before this much work is done, where each value counts as 1 and each
// row as `row_work`.
int64_t rt_rows_before(const int64_t *splits, int64_t rows, int64_t work, int64_t row_work);

#endif
