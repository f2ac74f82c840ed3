#include "tests/support/fake_model.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/cpu.h"

typedef struct halves_frame {
    const int32_t *x;
    int32_t *temporary;
    int32_t *half;
    int32_t *sum;
} halves_frame;

static void halve(rt_run *run, const void *arguments, int64_t first, int64_t last, void *scratch) {
    const halves_frame *frame = arguments;
    memset(scratch, 0, HALVES_SCRATCH_BYTES);
    for (int64_t index = 2 * first; index < 2 * last; index++) {
        if (frame->x[index] % 2 != 0) {
            wf_rt_fail(run, 0, index, (int64_t[]){index, frame->x[index]});
        }
        frame->temporary[index] = frame->x[index] / 2;
        frame->half[index] = frame->x[index] / 2;
    }
}

static void add_rows(rt_run *run, const void *arguments, int64_t first, int64_t last,
                     void *scratch) {
    (void)run;
    (void)scratch;
    const halves_frame *frame = arguments;
    for (int64_t row = first; row < last; row++) {
        frame->sum[row] = frame->temporary[2 * row] + frame->temporary[2 * row + 1];
    }
}

static void halves_entry(rt_run *run, const wf_array *inputs) {
    const int64_t *sizes = inputs[0].shape.sizes;
    const int64_t row_cycles = 1000;
    halves_frame frame = {.x = inputs[0].data};
    frame.half = wf_rt_output(run, 0, sizes);
    if (frame.half == NULL) {
        return;
    }
    frame.temporary = wf_rt_temporary(run, sizes[0] * 2 * (int64_t)sizeof(int32_t));
    if (frame.temporary == NULL ||
        !wf_rt_launch(run, halve, &frame, sizes[0], row_cycles, HALVES_SCRATCH_BYTES)) {
        return;
    }
    frame.sum = wf_rt_output(run, 1, sizes);
    if (frame.sum != NULL) {
        wf_rt_launch(run, add_rows, &frame, sizes[0], row_cycles, 0);
    }
}

static const int64_t rows_by_two[] = {WF_UNKNOWN_SIZE, 2};

const wf_model halves_model = {
    .abi_version = WF_RUNTIME_VERSION,
    .cpu_level = RT_CPU_BASELINE,
    .input_count = 2,
    .inputs = (const rt_port[]){{"x", "int32[rows, 2]", WF_INT32, true, 2, rows_by_two},
                                {"unused", "float64[]", WF_FLOAT64, false, 0, NULL}},
    .output_count = 2,
    .outputs = (const rt_port[]){{"half", "int32[rows, 2]", WF_INT32, true, 2, rows_by_two},
                                 {"sum", "int32[rows]", WF_INT32, true, 1, rows_by_two}},
    .sites =
        (const rt_site[]){{WF_INVALID_ARGUMENT, "halve", "half", "half = halve(int32[rows, 2])",
                           "element {} is {}, which is odd", 2}},
    .entry = halves_entry,
};

// The launch travels as the data of an input that the runtime doesn't check.
static void launch_entry(rt_run *run, const wf_array *inputs) {
    const fake_launch *launch = inputs[0].data;
    wf_rt_launch(run, launch->kernel, launch->arguments, launch->tiles, launch->tile_cycles,
                 launch->scratch_bytes);
}

wf_status run_launch(fake_launch launch, const wf_run_options *options, wf_error *error) {
    static const rt_port input = {.name = "launch"};
    static const rt_site sites[] = {{WF_OUT_OF_RANGE, "first", "", "", "at {}", 1},
                                    {WF_ABORTED, "second", "", "", "at {}", 1}};
    static const wf_model model = {
        .abi_version = WF_RUNTIME_VERSION,
        .input_count = 1,
        .inputs = &input,
        .sites = sites,
        .entry = launch_entry,
    };
    return wf_model_run(&model, &(wf_array){.data = &launch}, 1, NULL, 0, options, error);
}

static void *counted_allocate(void *context, size_t bytes) {
    counting_allocator *counter = context;
    void *block = NULL;
    if (++counter->calls == counter->failing_call ||
        posix_memalign(&block, RT_ALIGNMENT, bytes) != 0) {
        return NULL;
    }
    counter->live_bytes += bytes;
    counter->total_bytes += bytes;
    return block;
}

static void counted_release(void *context, void *block, size_t bytes) {
    counting_allocator *counter = context;
    counter->live_bytes -= bytes;
    free(block);
}

void counting_allocator_init(counting_allocator *counter) {
    *counter = (counting_allocator){.allocator = {counted_allocate, counted_release, counter}};
}
