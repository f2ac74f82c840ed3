// Copies the bytes of strings into their slots of an array. Threads share the array, so one huge
// string is copied by all of them.
#include <string.h>

#include "runtime/routines/rows.h"
#include "runtime/routines/strings/each.h"

enum {
    IS_BIG_ENDIAN,
    SPLITS,
    STRINGS,
    RESULT
};

typedef struct unpack_job {
    const rt_rows *arrays;
    int64_t row;
    int64_t width; // of an element
} unpack_job;

static void reverse_elements(char *bytes, int64_t length, int64_t width) {
    for (char *element = bytes; element < bytes + length; element += width) {
        for (int64_t i = 0; i < width / 2; i++) {
            char first = element[i];
            element[i] = element[width - 1 - i];
            element[width - 1 - i] = first;
        }
    }
}

static bool is_big_endian(const unpack_job *job) {
    const rt_rows *flag = &job->arrays[IS_BIG_ENDIAN];
    uint64_t bits = 0;
    if (flag->length > 0) {
        memcpy(&bits, rt_row_of(flag, job->row, job->width), (size_t)job->width);
    }
    return bits != 0;
}

static void unpack_piece(void *argument, rt_piece piece) {
    const unpack_job *job = argument;
    const rt_rows *arrays = job->arrays;
    char *bytes = rt_row_of(&arrays[RESULT], job->row, job->width);
    int64_t start = piece.start * job->width;
    int64_t end = piece.end * job->width;
    memset(bytes + start, 0, (size_t)(end - start));
    int64_t count = least(arrays[STRINGS].length, arrays[SPLITS].length - 1);
    if (count <= 0) {
        return;
    }
    const int64_t *splits = rt_row_of(&arrays[SPLITS], job->row, sizeof(int64_t));
    for (int64_t index = rt_rows_before(splits + 1, count, start + 1, 0);
         index < count && splits[index] >= 0 && splits[index] < end; index++) {
        rt_bytes text = rt_string_at(&arrays[STRINGS], job->row, index);
        int64_t from = greatest(splits[index], start);
        int64_t to = least(least(splits[index] + text.length, splits[index + 1]), end);
        if (from < to) {
            memcpy(bytes + from, text.data + (from - splits[index]), (size_t)(to - from));
        }
    }
    if (is_big_endian(job)) {
        reverse_elements(bytes + start, end - start, job->width);
    }
}

static bool unpack_row(rt_team team, const rt_rows *arrays, int64_t row, void *memory) {
    (void)memory;
    unpack_job job = {arrays, row, (int64_t)wf_dtype_size((wf_dtype)arrays[RESULT].dtype)};
    return rt_share(team, unpack_piece, &job, rt_cut(team, arrays[RESULT].length, RT_LEAST_PIECE),
                    1);
}

int64_t wf_rt_unpack_strings(rt_run *run, const rt_rows *arrays) {
    return rt_for_each_row(run, (rt_row_work){unpack_row, arrays, arrays[RESULT].length, 1});
}
