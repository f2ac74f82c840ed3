#define KEY_BITS 32
#include "runtime/x86_64/sorter_avx512.h"

#include "runtime/routines/sorters/quicksort.h"

const rt_sorter rt_sorter_avx512_32 = {sort, partition, find_minima, list_candidates};
