// Work that is written twice: as a map over one element's body, and batched by hand.
#ifndef BENCH_MAP_CASES_H
#define BENCH_MAP_CASES_H

#include <weft/weft.h>

typedef struct map_case {
    const char *name;
    // Both are float32, from 0 to 1. The map is over x's first axis, and its body may capture w.
    wf_shape x;
    wf_shape w;
    wf_map_body *body; // whose context is w
    wf_tensor *(*batched)(wf_tensor *x, wf_tensor *w);
} map_case;

extern const map_case map_cases[];
extern const size_t map_case_count;

#endif
