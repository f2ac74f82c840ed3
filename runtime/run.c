#include "runtime/run.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/array.h"
#include "runtime/cpu.h"
#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/quote.h"
#include "runtime/string_arrays.h"
#include "runtime/variables.h"

enum {
    // Scratch on the stack for a caller that gives none, so that a small model allocates nothing.
    LOCAL_SCRATCH_BYTES = 8192,
    // A run with more outputs keeps track of them in a temporary.
    LOCAL_OUTPUTS = 64,
};

// Heads a temporary that came from the allocator.
typedef struct rt_temporary {
    alignas(RT_ALIGNMENT) struct rt_temporary *previous;
    size_t bytes;
} rt_temporary;

// An output of strings while the entry runs.
typedef struct rt_held_views {
    int64_t index;
    wf_shape shape;
    const rt_string *views;
    int64_t count;
    const struct rt_held_views *next;
} rt_held_views;

// Failures --------------------------------------------------------------------------------------

wf_status rt_port_error(wf_error *error, wf_status code, const char *role, const rt_port *port,
                        const char *format, ...) {
    char cause[sizeof(error->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    char node[sizeof(error->node)];
    snprintf(node, sizeof(node), "%s = %s(%s)", port->name, role, port->type);
    return rt_error_of(error, code, (rt_culprit){role, port->name, node}, cause);
}

// The next "{}", or "{_}" if that comes first.
static const char *next_hole(const char *text) {
    const char *shown = strstr(text, "{}");
    const char *skipped = strstr(text, "{_}");
    return skipped != NULL && (shown == NULL || skipped < shown) ? skipped : shown;
}

void rt_format_cause(char *text, size_t capacity, const rt_site *site, const int64_t *values) {
    const char *rest = site->cause;
    size_t length = 0;
    for (int64_t index = 0; index < site->value_count && length < capacity; index++) {
        const char *hole = next_hole(rest);
        if (hole == NULL) {
            break;
        }
        length +=
            (size_t)snprintf(text + length, capacity - length, "%.*s", (int)(hole - rest), rest);
        bool is_shown = hole[1] == '}' && length < capacity;
        if (is_shown && index + 1 == site->string_value) {
            length += (size_t)snprintf(text + length, capacity - length, "%s",
                                       rt_quote(rt_bytes_of_string((rt_string)values[index])).text);
        } else if (is_shown) {
            length += (size_t)snprintf(text + length, capacity - length, "%" PRId64, values[index]);
        }
        rest = strchr(hole, '}') + 1;
    }
    if (length < capacity) {
        snprintf(text + length, capacity - length, "%s", rest);
    }
}

// Without the lock this may say yes wrongly, but never no: the position is written before the site
// and read after it, so it belongs to that site or to a lower one.
static bool precedes_failure(const rt_run *run, int64_t site, int64_t position) {
    int64_t failed_site = atomic_load(&run->failed_site);
    return site < failed_site ||
           (site == failed_site && position < atomic_load(&run->failed_position));
}

void wf_rt_fail(rt_run *run, int64_t site, int64_t position, const int64_t *values) {
    // Every element of a large tensor may fail, and nearly all of them stop here.
    if (!precedes_failure(run, site, position)) {
        return;
    }
    pthread_mutex_lock(&run->failure_lock);
    if (precedes_failure(run, site, position)) {
        atomic_store(&run->failed_position, position);
        atomic_store(&run->failed_site, site);
        const rt_site *place = &run->model->sites[site];
        char cause[sizeof(run->error->message)];
        rt_format_cause(cause, sizeof(cause), place, values);
        run->status = rt_error_of(run->error, (wf_status)place->code,
                                  (rt_culprit){place->op, place->name, place->node}, cause);
    }
    pthread_mutex_unlock(&run->failure_lock);
}

void rt_fail_in_kernel(rt_run *run, wf_status code, const char *cause) {
    pthread_mutex_lock(&run->failure_lock);
    run->status = rt_error(run->error, code, "%s", cause);
    pthread_mutex_unlock(&run->failure_lock);
}

wf_status rt_scratch_is_unknown(wf_error *error) {
    return rt_error(error, WF_FAILED_PRECONDITION,
                    "the model's scratch depends on its inputs' values, not only their shapes");
}

bool rt_can_view(rt_run *run, const void *data, int64_t bytes) {
    if (!run->is_dry && ((uintptr_t)data + (uint64_t)bytes) >> RT_STRING_ADDRESS_BITS != 0) {
        run->status = rt_error(run->error, WF_UNIMPLEMENTED,
                               "strings must lie in the lowest 2^%d bytes of memory, unlike %p",
                               RT_STRING_ADDRESS_BITS, data);
    }
    return run->status == WF_OK;
}

// Temporaries -----------------------------------------------------------------------------------

// Rounds a request up to whole cache lines, or fails the run if its size overflowed.
static bool measure(rt_run *run, int64_t bytes, size_t *rounded) {
    if (bytes < 0 || bytes > INT64_MAX - 2 * (int64_t)RT_ALIGNMENT) {
        run->status = rt_error(run->error, WF_RESOURCE_EXHAUSTED,
                               "the size of a temporary overflows 64 bits");
    }
    *rounded = ((size_t)bytes + RT_ALIGNMENT - 1) / RT_ALIGNMENT * RT_ALIGNMENT;
    return run->status == WF_OK;
}

// The unused part of the scratch if it holds `bytes` bytes, otherwise NULL.
static void *unused_scratch(rt_run *run, size_t bytes) {
    if (bytes > run->scratch_bytes - run->scratch_used) {
        return NULL;
    }
    if (!run->is_dry) {
        return run->scratch + run->scratch_used;
    }
    if (run->scratch_peak < run->scratch_used + bytes) {
        run->scratch_peak = run->scratch_used + bytes;
    }
    return run->scratch;
}

static void *allocate(rt_run *run, size_t bytes) {
    void *block = NULL;
    run->status = rt_allocate(run->allocator, bytes, "a temporary", &block, run->error);
    return block;
}

static void *allocate_temporary(rt_run *run, size_t bytes) {
    rt_temporary *head = allocate(run, sizeof(*head) + bytes);
    if (head == NULL) {
        return NULL;
    }
    *head = (rt_temporary){.previous = run->temporaries, .bytes = sizeof(*head) + bytes};
    run->temporaries = head;
    return head + 1;
}

void *wf_rt_temporary(rt_run *run, int64_t bytes) {
    size_t rounded = 0;
    if (!measure(run, bytes, &rounded)) {
        return NULL;
    }
    void *unused = unused_scratch(run, rounded);
    if (unused != NULL) {
        run->scratch_used += rounded;
        return unused;
    }
    return allocate_temporary(run, rounded);
}

void *wf_rt_frame(rt_run *run, int64_t bytes) {
    void *frame = wf_rt_temporary(run, bytes);
    return frame != NULL && run->is_dry ? allocate_temporary(run, (size_t)bytes) : frame;
}

static void release_launch_block(rt_run *run) {
    if (run->launch_block != NULL) {
        run->allocator->release(run->allocator->context, run->launch_block,
                                run->launch_block_bytes);
    }
}

void *rt_launch_scratch(rt_run *run, int64_t bytes) {
    size_t rounded = 0;
    if (!measure(run, bytes, &rounded)) {
        return NULL;
    }
    void *unused = unused_scratch(run, rounded);
    if (unused != NULL) {
        return unused;
    }
    if (rounded > run->launch_block_bytes) {
        release_launch_block(run);
        run->launch_block = allocate(run, rounded);
        run->launch_block_bytes = rounded;
    }
    return run->launch_block;
}

static void release_temporaries(rt_run *run) {
    release_launch_block(run);
    while (run->temporaries != NULL) {
        rt_temporary *head = run->temporaries;
        run->temporaries = head->previous;
        run->allocator->release(run->allocator->context, head, head->bytes);
    }
}

// Outputs ---------------------------------------------------------------------------------------

void rt_set_shape(wf_shape *shape, int64_t rank, const int64_t *sizes) {
    shape->rank = (int)rank;
    for (int axis = 0; axis < WF_MAX_RANK; axis++) {
        shape->sizes[axis] = axis < rank ? sizes[axis] : 0;
    }
}

// `offsets` is 0 unless the output is of strings.
static wf_status make_room(rt_run *run, int64_t index, const wf_shape *shape, size_t bytes,
                           size_t offsets) {
    const rt_port *port = &run->model->outputs[index];
    wf_array *output = &run->outputs[index];
    bool has_memory = output->data != NULL || (offsets > 0 && output->offsets != NULL);
    bool lacks_bytes = bytes > output->capacity;
    if (has_memory && !lacks_bytes && offsets <= output->offset_capacity &&
        !rt_is_on_loan(output)) {
        return WF_OK;
    }
    if (has_memory && output->owner == NULL) {
        return rt_port_error(run->error, WF_INVALID_ARGUMENT, "output", port,
                             "%s needs %zu %s, but the buffer has %zu",
                             rt_describe_type((wf_dtype)port->dtype, shape).text,
                             lacks_bytes ? bytes : offsets, lacks_bytes ? "bytes" : "offsets",
                             lacks_bytes ? output->capacity : output->offset_capacity);
    }
    wf_array_release(output);
    run->is_new[index] = true;
    wf_status status = rt_array_reserve(output, bytes, run->allocator, "an output", run->error);
    return status != WF_OK || offsets == 0
               ? status
               : rt_array_reserve_offsets(output, (int64_t)offsets - 1, "an output", run->error);
}

static bool prepare_output(rt_run *run, int64_t index, const wf_shape *shape, size_t bytes,
                           size_t offsets) {
    run->status = make_room(run, index, shape, bytes, offsets);
    if (run->status != WF_OK) {
        return false;
    }
    run->outputs[index].dtype = (wf_dtype)run->model->outputs[index].dtype;
    rt_set_shape(&run->outputs[index].shape, shape->rank, shape->sizes);
    return true;
}

// The entry writes views, and their bytes are known only when it returns.
static void *hold_views(rt_run *run, int64_t index, const wf_shape *shape, int64_t bytes) {
    rt_held_views *held = wf_rt_temporary(run, sizeof(*held));
    rt_string *views = wf_rt_temporary(run, bytes);
    if (views != NULL && !run->is_dry) {
        *held =
            (rt_held_views){index, *shape, views, bytes / (int64_t)sizeof(*views), run->held_views};
        run->held_views = held;
    }
    return views;
}

void rt_pack_string_outputs(rt_run *run) {
    for (const rt_held_views *held = run->held_views; held != NULL && run->status == WF_OK;
         held = held->next) {
        rt_string_pieces pieces;
        if (rt_cut_strings((rt_team){run, false}, held->views, held->count, &pieces) &&
            prepare_output(run, held->index, &held->shape, (size_t)rt_total_bytes(&pieces),
                           (size_t)held->count + 1)) {
            rt_pack_strings(run, held->views, &pieces, &run->outputs[held->index]);
        }
    }
    run->held_views = NULL;
}

void *wf_rt_output(rt_run *run, int64_t index, const int64_t *sizes) {
    if (run->status != WF_OK) {
        return NULL;
    }
    const rt_port *port = &run->model->outputs[index];
    wf_dtype dtype = (wf_dtype)port->dtype;
    wf_shape shape;
    rt_set_shape(&shape, port->rank, sizes);
    int64_t bytes = rt_array_bytes(dtype, &shape);
    if (bytes < 0) {
        run->status = rt_port_error(run->error, WF_RESOURCE_EXHAUSTED, "output", port,
                                    "%s is too large", rt_describe_type(dtype, &shape).text);
        return NULL;
    }
    if (dtype == WF_STRING) {
        return hold_views(run, index, &shape, bytes);
    }
    if (run->is_dry) {
        return run->scratch;
    }
    return prepare_output(run, index, &shape, (size_t)bytes, 0) ? run->outputs[index].data : NULL;
}

static void release_new_outputs(rt_run *run) {
    for (int64_t index = 0; index < run->model->output_count; index++) {
        if (run->is_new[index]) {
            wf_array_release(&run->outputs[index]);
        }
    }
}

// The run ---------------------------------------------------------------------------------------

static void choose_scratch(rt_run *run, char *local) {
    const wf_run_options *options = run->options;
    size_t padding = -(uintptr_t)options->scratch % RT_ALIGNMENT;
    if (run->is_dry) {
        run->scratch = local;
        run->scratch_bytes = INT64_MAX;
    } else if (options->scratch_bytes > padding) {
        run->scratch = (char *)options->scratch + padding;
        run->scratch_bytes = options->scratch_bytes - padding;
    } else {
        run->scratch = local;
        run->scratch_bytes = LOCAL_SCRATCH_BYTES;
    }
}

static void enter(rt_run *run, const wf_array *arrays) {
    run->callers_float_mode = rt_set_float_mode();
    run->model->entry(run, arrays);
    rt_restore_float_mode(run->callers_float_mode);
    rt_pack_string_outputs(run);
}

static void call_entry(rt_run *run, const wf_array *inputs) {
    int64_t count = run->model->output_count;
    bool local_is_new[LOCAL_OUTPUTS] = {false};
    run->is_new = count <= LOCAL_OUTPUTS ? local_is_new : wf_rt_temporary(run, count);
    if (run->is_new == NULL) {
        return;
    }
    if (count > LOCAL_OUTPUTS && !run->is_dry) {
        memset(run->is_new, 0, (size_t)count);
    }
    inputs = rt_view_string_inputs(run, inputs);
    if (run->status == WF_OK && run->model->variable_count > 0) {
        rt_with_variables(run, inputs, enter);
    } else if (run->status == WF_OK) {
        enter(run, inputs);
    }
    if (run->status != WF_OK && !run->is_dry) {
        release_new_outputs(run);
    }
    run->is_new = NULL;
}

wf_status rt_execute(const rt_request *request, size_t *scratch_bytes) {
    const wf_allocator *allocator = request->options->allocator;
    rt_run run = {
        .model = request->model,
        .options = request->options,
        .allocator = allocator != NULL ? allocator : &rt_heap,
        .outputs = request->outputs,
        .cancel = request->is_dry ? NULL : request->options->cancel,
        .is_dry = request->is_dry,
        .cpu_level = rt_host_cpu_level(),
        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
        .error = request->error,
        .failed_site = INT64_MAX,
    };
    alignas(RT_ALIGNMENT) char local_scratch[LOCAL_SCRATCH_BYTES];
    choose_scratch(&run, local_scratch);
    call_entry(&run, request->inputs);
    release_temporaries(&run);
    if (run.status != WF_OK) {
        return run.status;
    }
    if (run.is_dry) {
        // The caller's scratch may start anywhere.
        *scratch_bytes = run.scratch_peak == 0 ? 0 : run.scratch_peak + RT_ALIGNMENT - 1;
    }
    return rt_succeed(run.error);
}
