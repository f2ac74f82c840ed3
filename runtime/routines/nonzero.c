// The positions that are true.
#include "runtime/abi.h"

static void list_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                      void *scratch) {
    (void)run;
    (void)scratch;
    const rt_rows *arrays = arguments;
    for (int64_t row = first; row < last; row++) {
        int64_t position = 0;
        for (int64_t index = 0; index < arrays[1].length; index++, position++) {
            while (position < arrays->length &&
                   !((const uint8_t *)arrays->data)[row * arrays->length + position]) {
                position++;
            }
            ((int64_t *)arrays[1].data)[row * arrays[1].length + index] =
                position < arrays->length ? position : 0;
        }
    }
}

int64_t wf_rt_nonzero(rt_run *run, const rt_rows *arrays) {
    return wf_rt_launch(run, list_rows, arrays, arrays->count, arrays->length, 0);
}
