// Keeps a batch of the outputs' spans in order, and looks up every other span in it.
#include "runtime/overlaps.h"

#include <string.h>

enum {
    BATCH_OUTPUTS = 256 // whose spans take 8 KB of the stack
};

typedef struct span {
    uintptr_t start;
    size_t bytes;
} span;

// They are disjoint, and in rising order.
typedef struct batch {
    size_t count;
    span spans[2 * BATCH_OUTPUTS];
} batch;

// Whether the span misses all in the batch. If so, it may join them.
static bool misses(batch *known, span given, bool joins) {
    if (given.bytes == 0) {
        return true;
    }
    size_t place = 0;
    for (size_t end = known->count; place < end;) {
        size_t middle = (place + end) / 2;
        if (known->spans[middle].start <= given.start) {
            place = middle + 1;
        } else {
            end = middle;
        }
    }
    span *after = &known->spans[place];
    if ((place > 0 && given.start - after[-1].start < after[-1].bytes) ||
        (place < known->count && after->start - given.start < given.bytes)) {
        return false;
    }
    if (joins) {
        memmove(after + 1, after, (known->count++ - place) * sizeof(span));
        *after = given;
    }
    return true;
}

static bool array_misses(batch *known, const wf_array *array, bool joins) {
    size_t offset_bytes = array->offsets == NULL ? 0 : array->offset_capacity * sizeof(int64_t);
    return misses(known, (span){(uintptr_t)array->data, array->capacity}, joins) &&
           misses(known, (span){(uintptr_t)array->offsets, offset_bytes}, joins);
}

bool rt_outputs_are_apart(const rt_request *request) {
    const wf_model *model = request->model;
    bool are_apart = true;
    batch known;
    for (int64_t first = 0; are_apart && first < model->output_count; first += BATCH_OUTPUTS) {
        known.count = 0;
        for (int64_t i = first; are_apart && i < model->output_count; i++) {
            are_apart = array_misses(&known, &request->outputs[i], i < first + BATCH_OUTPUTS);
        }
        for (int64_t i = 0; are_apart && known.count > 0 && i < model->input_count; i++) {
            are_apart =
                !model->inputs[i].needed || array_misses(&known, &request->inputs[i], false);
        }
    }
    return are_apart;
}
