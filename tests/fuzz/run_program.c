// Runs a program on inputs that nothing has validated: any sizes, unsorted splits, extreme indices
// and broken UTF-8. It may fail, but must stay in bounds, and must stop when it is cancelled.
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "runtime/routines/strings/fingerprint.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/guarded_memory.h"

enum {
    // A run costs far less than compiling.
    RUNS = 12,
    MOST_HELD_BYTES = 1 << 22,
    MOST_RUN_MICROSECONDS = 20000,
    ALIGNMENT = 64,
    // As a string, a word of these is a view of no memory, and as an index it is far outside.
    POISON = 0x5a,
};

static volatile int is_cancelled;

static void cancel(int signal_number) {
    (void)signal_number;
    is_cancelled = 1;
}

static void cancel_after(int microseconds) {
    is_cancelled = 0;
    signal(SIGVTALRM, cancel);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

// A guard page catches generated code, and on the heap a sanitizer catches a routine's every byte.
typedef struct capped_memory {
    const wf_allocator *source;
    size_t held;
} capped_memory;

static void *allocate_capped(void *context, size_t bytes) {
    capped_memory *memory = context;
    if (bytes > MOST_HELD_BYTES - memory->held) {
        return NULL;
    }
    memory->held += bytes;
    return memory->source->allocate(memory->source->context, bytes);
}

static void release_capped(void *context, void *block, size_t bytes) {
    capped_memory *memory = context;
    memory->held -= bytes;
    memory->source->release(memory->source->context, block, bytes);
}

static void *allocate_on_heap(void *context, size_t bytes) {
    (void)context;
    void *block = NULL;
    return posix_memalign(&block, ALIGNMENT, bytes) == 0 ? memset(block, POISON, bytes) : NULL;
}

static void release_on_heap(void *context, void *block, size_t bytes) {
    (void)context;
    (void)bytes;
    free(block);
}

// Inputs ----------------------------------------------------------------------------------------

// Sizes with one name are equal, and in some runs all are, since unrelated ones often must be.
static wf_shape choose_shape(wf_port port, uint64_t salt) {
    static const int64_t usual[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 9, 17, 33, 70};
    // An empty array may have any other sizes.
    static const int64_t extreme[] = {0, 0, 1, 300, (int64_t)1 << 32, INT64_MAX / 2, INT64_MAX};
    const char *name = strchr(port.type, '[');
    for (int axis = 0; axis < port.shape.rank; axis++) {
        name += name[0] != '\0';
        name += name[0] == ' ';
        rt_bytes text = {name, (int64_t)strcspn(name, ",]")};
        name += text.length;
        if (port.shape.sizes[axis] == WF_UNKNOWN_SIZE) {
            uint64_t mixed = (salt % 4 == 0 ? 1 : rt_fingerprint(NULL, text)) * (salt | 1);
            port.shape.sizes[axis] = salt % 4 == 1 ? extreme[(mixed >> 32) % IR_COUNT(extreme)]
                                                   : usual[(mixed >> 32) % IR_COUNT(usual)];
        }
    }
    return port.shape;
}

static void fill_numbers(wf_array *array) {
    static const double floats[] = {NAN, INFINITY, -INFINITY, -0.0, 0.5, 1e30, -1e-40};
    bool has_doubles = array->dtype == WF_FLOAT64 || array->dtype == WF_COMPLEX128;
    bool has_floats = array->dtype == WF_FLOAT32 || array->dtype == WF_COMPLEX64;
    size_t width = has_doubles || has_floats ? 4U << has_doubles : wf_dtype_size(array->dtype);
    size_t bytes = (size_t)wf_array_count(array) * wf_dtype_size(array->dtype);
    size_t calm = (size_t)1 << (2 * fuzz_below(5)); // one in this many is wild
    bool rises = fuzz_one_in(2);
    int64_t tame = 0;
    for (size_t at = 0; at < bytes; at += width) {
        bool is_wild = fuzz_one_in(calm);
        int64_t integer = is_wild ? fuzz_integer(tame) : tame;
        double real = is_wild ? FUZZ_PICK(floats) : (double)tame;
        float narrow = (float)real;
        integer = array->dtype == WF_BOOL ? integer & 1 : integer;
        const void *bits = has_doubles ? (void *)&real : &integer;
        memcpy((char *)array->data + at, has_floats ? &narrow : bits, width);
        tame = (rises ? tame : 0) + (int64_t)fuzz_below(3);
    }
}

static void make_strings(wf_array *array, wf_shape shape, size_t count) {
    static const char *const texts[] = {"",
                                        " ",
                                        "a b",
                                        "12",
                                        "-1.5e3",
                                        ",",
                                        "a,,b, c d,",
                                        "\xc3\xa9",
                                        "ß",
                                        "\xf0\x9f\x98",
                                        "\xff",
                                        "\xd8\x01",
                                        "İ ǅ\t😀 and more than thirty-two bytes"};
    const char **strings = (const char **)calloc(count + 1, sizeof(*strings));
    for (size_t i = 0; strings != NULL && i < count; i++) {
        strings[i] = FUZZ_PICK(texts);
    }
    wf_array_from_strings(array, shape, strings, NULL, NULL);
    free((void *)strings);
}

// One that would be too large is left zeroed, and the run refuses it.
static wf_array make_input(wf_port port, uint64_t salt) {
    wf_array array = {0};
    wf_shape shape = choose_shape(port, salt);
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        count *= (double)shape.sizes[axis];
    }
    if (count > (double)MOST_HELD_BYTES / ALIGNMENT) {
        return array;
    }
    if (port.dtype == WF_STRING) {
        make_strings(&array, shape, (size_t)count);
    } else if (wf_array_allocate(&array, port.dtype, shape, NULL) == WF_OK) {
        fill_numbers(&array);
    }
    return array;
}

// Running ---------------------------------------------------------------------------------------

static wf_status leave_zeros(wf_call *call, void *context) {
    (void)context;
    for (size_t i = 0; i < call->input_count; i++) {
        fuzz_arrays_equal(&call->inputs[i], &call->inputs[i]);
    }
    return WF_OK;
}

static wf_store *make_store(const wf_model *model, uint64_t salt) {
    wf_store *store = wf_store_new();
    for (size_t i = 0; i < wf_model_variable_count(model); i++) {
        wf_port port = wf_model_variable(model, i);
        wf_array value = make_input(port, salt);
        wf_store_set(store, port.name, &value, NULL);
        wf_array_release(&value);
    }
    return store;
}

static wf_status run_once(const wf_program *program, ir_context *arena, wf_run_options options) {
    static const wf_allocator heap = {allocate_on_heap, release_on_heap};
    const wf_model *model = wf_program_model(program);
    size_t input_count = wf_model_input_count(model);
    size_t output_count = wf_model_output_count(model);
    wf_array *made = IR_NEW_ARRAY(arena, wf_array, input_count);
    wf_array *guarded = IR_NEW_ARRAY(arena, wf_array, input_count);
    wf_array *outputs = IR_NEW_ARRAY(arena, wf_array, output_count);
    uint64_t salt = fuzz_below(SIZE_MAX);
    bool is_guarded = !fuzz_one_in(3);
    guard_side side = fuzz_one_in(3) ? GUARD_START : GUARD_END;
    for (size_t i = 0; i < input_count; i++) {
        made[i] = make_input(wf_model_input(model, i), salt);
        guarded[i] = is_guarded ? guarded_copy(&made[i], side) : made[i];
    }
    capped_memory memory = {is_guarded ? guarded_allocator(side) : &heap};
    options.allocator = &(wf_allocator){allocate_capped, release_capped, &memory};
    // With no scratch at all, small temporaries would be on the stack, unguarded and unpoisoned.
    _Alignas(ALIGNMENT) char scratch[1];
    options.scratch = scratch;
    options.scratch_bytes = sizeof(scratch);
    options.store = make_store(model, salt);
    wf_error error;
    cancel_after(MOST_RUN_MICROSECONDS);
    wf_status status =
        wf_run(program, guarded, input_count, outputs, output_count, &options, &error);
    cancel_after(0);
    fuzz_accepts("running", status, &error);
    for (size_t i = 0; i < output_count; i++) {
        wf_array_release(&outputs[i]);
    }
    fuzz_expect(memory.held == 0, "a run leaked %zu bytes", memory.held);
    for (size_t i = 0; i < input_count; i++) {
        if (is_guarded) {
            release_guarded_copy(&guarded[i]);
        }
        wf_array_release(&made[i]);
    }
    wf_store_free(options.store);
    return status;
}

bool fuzz_run_program(const wf_program *program) {
    const wf_model *model = wf_program_model(program);
    ir_context *arena = ir_context_new();
    size_t count = wf_model_callback_count(model);
    wf_named_callback *callbacks = IR_NEW_ARRAY(arena, wf_named_callback, count);
    for (size_t i = 0; i < count; i++) {
        callbacks[i] = (wf_named_callback){wf_model_callback(model, i).name, leave_zeros};
    }
    wf_run_options options = {
        .threads = 1, .cancel = &is_cancelled, .callbacks = callbacks, .callback_count = count};
    bool has_run = false;
    wf_status status = WF_OK;
    for (int run = 0; run < RUNS && status != WF_CANCELLED; run++) {
        status = run_once(program, arena, options);
        has_run |= status == WF_OK;
    }
    ir_context_free(arena);
    return has_run;
}
