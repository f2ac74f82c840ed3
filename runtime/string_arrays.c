#include "runtime/string_arrays.h"

#include <string.h>

#include "runtime/array.h"
#include "runtime/routines/strings/slots.h"

enum {
    // The strings that callbacks return go into chunks that double between these sizes.
    LEAST_CHUNK_BYTES = 1024,
    MOST_CHUNK_BYTES = 4 << 20,
};

// Into a run ------------------------------------------------------------------------------------

typedef struct view_job {
    const wf_array *array;
    rt_string *views;
    rt_long_strings room;
    _Atomic bool has_bad_offsets;
} view_job;

// It has no branches, and so becomes vector code. Returns false if a length is long or negative.
static bool view_short_strings(const view_job *job, rt_piece piece) {
    const int64_t *restrict offsets = job->array->offsets;
    rt_string *restrict views = job->views;
    uintptr_t base = (uintptr_t)job->array->data;
    uint64_t bits = 0;
    for (int64_t index = piece.start; index < piece.end; index++) {
        uint64_t length = (uint64_t)offsets[index + 1] - (uint64_t)offsets[index];
        views[index] = (base + (uint64_t)offsets[index]) | (length << RT_STRING_ADDRESS_BITS);
        bits |= length | (length + 1);
    }
    return bits <= RT_LONG_STRING;
}

// The piece's first and last offsets are known to be in order, so its strings overlap no other's.
static void view_piece(void *argument, rt_piece piece) {
    view_job *job = argument;
    if (view_short_strings(job, piece)) {
        return;
    }
    const int64_t *offsets = job->array->offsets;
    for (int64_t index = piece.start; index < piece.end; index++) {
        if (offsets[index + 1] < offsets[index] || offsets[index + 1] > offsets[piece.end]) {
            job->has_bad_offsets = true;
            return;
        }
        int64_t length = offsets[index + 1] - offsets[index];
        const char *start = length == 0 ? NULL : (const char *)job->array->data + offsets[index];
        job->views[index] = rt_string_of(&job->room, (rt_bytes){start, length});
    }
}

static bool pieces_are_in_order(const wf_array *array, rt_pieces pieces) {
    const int64_t *offsets = array->offsets;
    for (int64_t index = 0; index < pieces.count; index++) {
        rt_piece piece = rt_piece_at(pieces, index);
        if (offsets[piece.end] < offsets[piece.start]) {
            return false;
        }
    }
    return offsets[0] >= 0 && (size_t)offsets[pieces.length] <= array->capacity;
}

static rt_string *view_input(rt_run *run, const rt_port *port, const wf_array *array) {
    rt_team team = {run, false};
    int64_t count = wf_array_count(array);
    view_job job = {array, wf_rt_temporary(run, count * (int64_t)sizeof(rt_string))};
    if (run->is_dry) {
        rt_reserve_long_strings(run, &job.room, count, 0);
    }
    if (job.views == NULL || count == 0 || run->is_dry) {
        return job.views;
    }
    rt_pieces pieces = rt_cut(team, count, RT_LEAST_PIECE);
    job.has_bad_offsets = !pieces_are_in_order(array, pieces);
    if (!job.has_bad_offsets && rt_can_view(run, array->data, array->offsets[count]) &&
        rt_reserve_long_strings(run, &job.room, count, array->offsets[count])) {
        rt_share(team, view_piece, &job, pieces, 1);
    }
    rt_fault_text fault;
    if (job.has_bad_offsets && !rt_is_readable(array, &fault)) {
        run->status = rt_port_error(run->error, WF_INVALID_ARGUMENT, "input", port, "%s %s",
                                    rt_describe_type(WF_STRING, &array->shape).text, fault.text);
    }
    return job.views;
}

// A dry run's temporaries have no memory behind them, and its entry reads only the shapes.
const wf_array *rt_view_string_inputs(rt_run *run, const wf_array *inputs) {
    const wf_model *model = run->model;
    int64_t bytes = model->input_count * (int64_t)sizeof(wf_array);
    wf_array *copies = NULL;
    for (int64_t index = 0; index < model->input_count; index++) {
        const rt_port *port = &model->inputs[index];
        if (port->dtype != WF_STRING || !port->needed) {
            continue;
        }
        if (copies == NULL) {
            copies = wf_rt_temporary(run, bytes);
            if (copies != NULL && !run->is_dry) {
                memcpy(copies, inputs, (size_t)bytes);
            }
        }
        rt_string *views = view_input(run, port, &inputs[index]);
        if (copies == NULL || run->status != WF_OK) {
            return NULL;
        }
        if (!run->is_dry) {
            copies[index].data = views;
        }
    }
    return copies == NULL || run->is_dry ? inputs : copies;
}

// Each chunk is a temporary, so the earlier ones stay.
static char *take_returned_bytes(rt_run *run, int64_t bytes) {
    rt_block *chunk = &run->returned_bytes;
    if (bytes > chunk->capacity - chunk->bytes) {
        int64_t capacity = greatest(
            bytes, least(greatest(2 * chunk->capacity, LEAST_CHUNK_BYTES), MOST_CHUNK_BYTES));
        void *data = wf_rt_temporary(run, capacity);
        if (data == NULL || !rt_can_view(run, data, capacity)) {
            return NULL;
        }
        *chunk = (rt_block){data, 0, capacity};
    }
    chunk->bytes += bytes;
    return (char *)chunk->data + (chunk->bytes - bytes);
}

rt_string rt_keep_string(rt_run *run, rt_bytes bytes) {
    char *copy = bytes.length == 0 ? NULL : take_returned_bytes(run, bytes.length);
    rt_long_strings room;
    if (copy == NULL || !rt_reserve_long_strings(run, &room, 1, bytes.length)) {
        return 0;
    }
    memcpy(copy, bytes.data, (size_t)bytes.length);
    return rt_string_of(&room, (rt_bytes){copy, bytes.length});
}

// Out of a run ----------------------------------------------------------------------------------

bool rt_pack_strings(rt_run *run, const rt_string *views, const rt_string_pieces *pieces,
                     const wf_array *array) {
    rt_team team = {run, false};
    return rt_fit_slots(team, views, pieces, array->offsets) &&
           rt_fill_slots(team, (rt_slots){views, array->offsets, pieces->starts[pieces->count],
                                          array->data, rt_total_bytes(pieces)});
}

// A block that grows leaves its old memory in place, and so the earlier arrays too.
static char *extend_callback_strings(rt_run *run, int64_t bytes) {
    rt_block *block = &run->callback_strings;
    int64_t used = block->bytes;
    char *data =
        rt_resize_keeping(run, block, used + (divide_up(bytes, RT_ALIGNMENT) * RT_ALIGNMENT), 0);
    return data == NULL ? NULL : data + used;
}

bool rt_pack_callback_inputs(rt_run *run, wf_array *arrays, int64_t count) {
    run->callback_strings.bytes = 0;
    for (wf_array *array = arrays; array < arrays + count; array++) {
        if (array->dtype != WF_STRING) {
            continue;
        }
        const rt_string *views = array->data;
        rt_string_pieces pieces;
        if (!rt_cut_strings((rt_team){run, false}, views, wf_array_count(array), &pieces)) {
            return false;
        }
        int64_t offset_bytes = (wf_array_count(array) + 1) * (int64_t)sizeof(int64_t);
        char *memory = extend_callback_strings(run, offset_bytes + rt_total_bytes(&pieces));
        if (memory == NULL) {
            return false;
        }
        *array = wf_array_wrap_strings(array->shape, memory + offset_bytes,
                                       (size_t)rt_total_bytes(&pieces), (void *)memory);
        if (!rt_pack_strings(run, views, &pieces, array)) {
            return false;
        }
    }
    return true;
}
