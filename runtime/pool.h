// Weft's own threads.
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include <weft/runtime.h>

// The most threads in one parallel loop, the caller included.
enum {
    RT_MAX_THREADS = 256
};

// The calling thread takes index 0, and then each index that no worker has begun. While one thread
// uses the pool, an index goes to the same worker in every loop.
extern const wf_pool rt_default_pool;

// The number of CPUs in the process's affinity mask, as of a few milliseconds ago, or as many as
// its control group's quota keeps busy if that is fewer.
int rt_cpu_count(void);

#endif
