#define KEY_BITS 32
#include "runtime/x86_64/sorter_avx2.h"

#include "runtime/routines/sorters/quicksort.h"

const rt_sorter rt_sorter_avx2_32 = {sort, partition, find_minima, list_candidates};
