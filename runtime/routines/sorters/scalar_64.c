#define KEY_BITS 64
#include "runtime/routines/sorters/scalar.h"

#include "runtime/routines/sorters/quicksort.h"

const rt_sorter rt_sorter_baseline_64 = {sort, partition, find_minima, list_candidates};
