// Arrays, errors and running compiled code. This header stands alone: with libweft_runtime, it is
// all that a program needs to run an object that was compiled ahead of time.
#ifndef WEFT_RUNTIME_H
#define WEFT_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// The version of the contract between compiled objects and the runtime, which includes the structs
/// here. A runtime refuses an object that was compiled for another.
#define WF_RUNTIME_VERSION 6

#define WF_API __attribute__((visibility("default")))

// GCC takes a const pointer to be read, and would warn when an output's unset memory is wrapped.
#if __GNUC__ >= 11 && !defined(__clang__)
#define WF_NOT_READ(parameter) __attribute__((access(none, parameter)))
#else
#define WF_NOT_READ(parameter)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Errors ----------------------------------------------------------------------------------------

/// TensorFlow's status codes, with TensorFlow's numbers.
typedef enum wf_status {
    WF_OK = 0,
    WF_CANCELLED = 1,
    WF_UNKNOWN = 2,
    WF_INVALID_ARGUMENT = 3,
    WF_DEADLINE_EXCEEDED = 4,
    WF_NOT_FOUND = 5,
    WF_ALREADY_EXISTS = 6,
    WF_PERMISSION_DENIED = 7,
    WF_RESOURCE_EXHAUSTED = 8,
    WF_FAILED_PRECONDITION = 9,
    WF_ABORTED = 10,
    WF_OUT_OF_RANGE = 11,
    WF_UNIMPLEMENTED = 12,
    WF_INTERNAL = 13,
    WF_UNAVAILABLE = 14,
    WF_DATA_LOSS = 15,
    WF_UNAUTHENTICATED = 16,
} wf_status;

/// What went wrong. It owns no memory. Every function that takes one also accepts NULL.
typedef struct wf_error {
    wf_status code;
    /// One line for a person: `INVALID_ARGUMENT: add "total": cannot broadcast ...`.
    char message[1024];
    /// The operation that failed, such as "add", or "" if the failure is not an operation's.
    char op[64];
    /// The failing node in text form, such as `total = add(float32[3], float32[4])`, or "".
    char node[512];
} wf_error;

/// The code's name without its prefix, such as "INVALID_ARGUMENT".
WF_API const char *wf_status_name(wf_status status);

// Arrays ----------------------------------------------------------------------------------------

/// Element types. Zero is no type, so that in an options struct it means "the default".
/// A bool is one byte, and a complex number is its real part followed by its imaginary part.
/// A string is any number of any bytes.
typedef enum wf_dtype {
    WF_NO_DTYPE = 0,
    WF_BOOL,
    WF_INT8,
    WF_INT16,
    WF_INT32,
    WF_INT64,
    WF_UINT8,
    WF_UINT16,
    WF_UINT32,
    WF_UINT64,
    WF_FLOAT32,
    WF_FLOAT64,
    WF_COMPLEX64,
    WF_COMPLEX128,
    WF_STRING,
} wf_dtype;

/// The dtype's name, such as "float32", or NULL if `dtype` is not one.
WF_API const char *wf_dtype_name(wf_dtype dtype);

/// The bytes in one element, or 0 if `dtype` is not one. For a string, those of its offset.
WF_API size_t wf_dtype_size(wf_dtype dtype);

enum {
    WF_MAX_RANK = 8,
    /// Stands in a described shape for a size that is known only when running.
    WF_UNKNOWN_SIZE = -1,
};

/// The sizes of an array, outermost first. The zero value is the shape of a scalar.
typedef struct wf_shape {
    int rank;
    int64_t sizes[WF_MAX_RANK];
} wf_shape;

/// A source of memory. `allocate` returns a block aligned to 64 bytes, or NULL.
typedef struct wf_allocator {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *block, size_t bytes);
    void *context;
} wf_allocator;

/// Dense values in row-major order, at any natural alignment.
///
/// Strings have the layout of Arrow's large binary arrays: element `i` is the bytes of `data` from
/// `offsets[i]` up to `offsets[i + 1]`, with no NUL after it.
///
/// As an output of a run, an array is in one of three states:
/// - Zeroed: Weft allocates it, and you call wf_array_release().
/// - From wf_array_wrap() or wf_array_buffer(): Weft writes into your memory, and fails if the
///   result needs more than `capacity` bytes, or if the array has a dtype other than the result's.
///   Strings need wf_array_wrap_strings().
/// - Left from an earlier run: Weft reuses its memory, or replaces it if it is too small. An array
///   that shares memory from DLPack or Arrow is never written, but always released and replaced.
typedef struct wf_array {
    wf_dtype dtype;
    wf_shape shape;
    void *data;
    /// The bytes at `data` that may be used.
    size_t capacity;
    /// The allocator that `data` and `offsets` go back to, or NULL if the caller owns them. One
    /// with no `allocate` only lends them to be read, and its `release` is called once for both.
    const wf_allocator *owner;
    /// Only for strings: one more than there are elements. None may be negative, less than the one
    /// before, or more than `capacity`.
    int64_t *offsets;
    /// How many `offsets` may be used.
    size_t offset_capacity;
} wf_array;

/// An array that borrows `data`, without a copy.
WF_API wf_array wf_array_wrap(wf_dtype dtype, wf_shape shape, const void *data) WF_NOT_READ(3);

/// An output that a run writes into `data`. The run sets its dtype and shape.
WF_API wf_array wf_array_buffer(void *data, size_t capacity);

/// Allocates an array, with its values unset or its strings empty. Release it with
/// wf_array_release().
WF_API wf_status wf_array_allocate(wf_array *array, wf_dtype dtype, wf_shape shape,
                                   wf_error *error);

/// An array of strings that borrows `byte_count` bytes and its offsets, without a copy. As an
/// output, it takes any result that has no more strings than `shape` and no more bytes than that.
WF_API wf_array wf_array_wrap_strings(wf_shape shape, const void *bytes, size_t byte_count,
                                      const int64_t *offsets) WF_NOT_READ(2) WF_NOT_READ(4);

/// Allocates an array of strings, with `byte_count` unset bytes and every offset 0.
WF_API wf_status wf_array_allocate_strings(wf_array *array, wf_shape shape, size_t byte_count,
                                           wf_error *error);

/// Allocates an array with a copy of one string for each element. If `lengths` is NULL, each string
/// ends at its first NUL.
WF_API wf_status wf_array_from_strings(wf_array *array, wf_shape shape, const char *const *strings,
                                       const size_t *lengths, wf_error *error);

/// The bytes of one string, counting in row-major order, and their number. No NUL follows them.
/// The result is NULL, and the length 0, if the array has no such string or its offsets are wrong.
WF_API const char *wf_array_string(const wf_array *array, int64_t index, size_t *length);

/// The number of elements in the array. A zeroed array has none.
WF_API int64_t wf_array_count(const wf_array *array);

/// Frees the memory if Weft allocated it, and zeroes the array. Accepts NULL and a zeroed array.
WF_API void wf_array_release(wf_array *array);

// Callbacks -------------------------------------------------------------------------------------

/// One call of a callback. It and its arrays last until the function returns.
typedef struct wf_call {
    /// Their elements must not be written.
    const wf_array *inputs;
    size_t input_count;
    /// Their elements start as zeros, for the function to write. One whose sizes the function
    /// decides has no data until wf_call_set_shape(). Strings start empty, and are written only
    /// with wf_call_set_string().
    const wf_array *outputs;
    size_t output_count;
} wf_call;

/// A C function that a program calls: see wf_callback(). Any status but WF_OK fails the run.
typedef wf_status wf_callback_function(wf_call *call, void *context);

/// The function that a callback's name stands for.
typedef struct wf_named_callback {
    const char *name;
    wf_callback_function *function;
    void *context;
} wf_named_callback;

/// Gives an output its sizes and its memory. It may be called again: the data may then move, but
/// the bytes that still fit are kept, and any more are zeros. An output with declared sizes accepts
/// only those. A failure fails the run, and the function should return it.
WF_API wf_status wf_call_set_shape(wf_call *call, size_t output, wf_shape shape);

/// Sets one element of an output of strings, counting in row-major order, to a copy of the bytes.
/// A failure fails the run, and the function should return it.
WF_API wf_status wf_call_set_string(wf_call *call, size_t output, int64_t index, const void *bytes,
                                    size_t length);

/// Fails the run with this code and a copy of the message, which is text and not a format. Returns
/// the code, for the function to return. A code that is not a failure's becomes WF_UNKNOWN.
WF_API wf_status wf_call_fail(wf_call *call, wf_status code, const char *message);

// Stores ----------------------------------------------------------------------------------------

/// The values of variables, by name. Any number of programs and threads may share one: a run or a
/// call that changes it waits for all others, and they for it. A callback whose run uses a store
/// never waits for one, but gets WF_ABORTED. It must not wait for another thread that does.
typedef struct wf_store wf_store;

/// An empty store, or NULL if there is no memory.
WF_API wf_store *wf_store_new(void);

/// Frees the store, which nothing may be using. Accepts NULL.
WF_API void wf_store_free(wf_store *store);

/// The number of variables in the store.
WF_API size_t wf_store_count(const wf_store *store);

/// A variable in a store. None of this ever changes, and the name lives as long as the store.
typedef struct wf_stored_variable {
    const char *name;
    wf_dtype dtype;
    wf_shape shape;
} wf_stored_variable;

/// Describes a variable, in the order of their adding. Past the last one, the result is zeroed.
WF_API wf_stored_variable wf_store_variable(const wf_store *store, size_t index);

/// Copies a variable into `value`, which is an output as wf_array describes. Fails with
/// WF_NOT_FOUND if the store has none of this name.
WF_API wf_status wf_store_get(const wf_store *store, const char *name, wf_array *value,
                              wf_error *error);

/// Copies `value` into a variable, which must have its dtype and shape, or else into a new one.
WF_API wf_status wf_store_set(wf_store *store, const char *name, const wf_array *value,
                              wf_error *error);

/// Writes every variable to a safetensors file. Equal stores give equal bytes. A save that fails or
/// is killed leaves an earlier file whole. A complex128 is written as two float64s on a last axis.
/// With libweft_runtime, this function and the next need Jansson: link with -ljansson.
WF_API wf_status wf_store_save(const wf_store *store, const char *path, wf_error *error);

/// Sets a variable from each tensor of a safetensors file, and adds those that the store lacks. F16
/// and BF16 become float32. The file must have every variable that the store has already, or this
/// fails with WF_NOT_FOUND, and with the same type, or it fails with WF_FAILED_PRECONDITION. A
/// truncated file gives WF_DATA_LOSS. A failure leaves the store as it was.
WF_API wf_status wf_store_restore(wf_store *store, const char *path, wf_error *error);

// Running ---------------------------------------------------------------------------------------

/// A host's own threads, to be used in place of Weft's.
typedef struct wf_pool {
    /// Calls `work(closure, index)` once for each index below `count`, on any threads and in any
    /// order, and returns when all the calls have returned.
    void (*parallel_for)(void *context, int count, void (*work)(void *closure, int index),
                         void *closure);
    void *context;
} wf_pool;

/// What lasts from one run to the next. The zero value is the start, and any number of runs may
/// share one at once.
typedef struct wf_state {
    /// How many runs have drawn seeded random numbers. With the seeds, it decides the next draws.
    uint64_t run_count;
} wf_state;

/// The bytes of the file that a model was compiled with as its `weights_file`, aligned to 64.
typedef struct wf_weights {
    const void *data;
    size_t bytes;
} wf_weights;

/// Maps the file into memory, which processes share and which is read as it is needed. Nothing may
/// write into the file until it is unmapped. Compiling again is safe, since that replaces the file.
WF_API wf_status wf_weights_map(wf_weights *weights, const char *path, wf_error *error);

/// Undoes wf_weights_map(), and zeroes `weights`. Accepts NULL and the zero value.
WF_API void wf_weights_unmap(wf_weights *weights);

/// The time that runs have spent in each kernel: see profile.h.
typedef struct wf_profile wf_profile;

/// The zero value, or NULL, means the defaults.
typedef struct wf_run_options {
    /// The most threads to use. Default: one for each CPU that the process may run on, up to the
    /// CPU quota of its control group.
    int threads;
    /// Default: Weft's own pool.
    const wf_pool *pool;
    /// For outputs and temporaries. It must outlive the outputs. Default: the C library's heap.
    const wf_allocator *allocator;
    /// Memory for temporaries, used before the allocator. See wf_model_scratch_bytes().
    void *scratch;
    size_t scratch_bytes;
    /// When another thread sets this to a value other than 0, the run ends with WF_CANCELLED.
    const volatile int *cancel;
    /// Default: the model's own.
    wf_state *state;
    /// Functions by name, used before those given to wf_callback(). Names that the model doesn't
    /// call are ignored. An object compiled ahead of time has no functions but these.
    const wf_named_callback *callbacks;
    size_t callback_count;
    /// Holds the model's variables, if it has any. A run that fails leaves them as they were.
    wf_store *store;
    /// Only for a model that was compiled with a `weights_file`, which needs them.
    wf_weights weights;
    /// From wf_profile_new() for this model. The run adds its times to it.
    wf_profile *profile;
} wf_run_options;

/// Compiled code with its description: a symbol in an object compiled ahead of time, or the result
/// of wf_program_model(). It never changes, and may be run from many threads at once.
typedef struct wf_model wf_model;

/// An input, an output or a variable of a model. The strings live as long as the model.
typedef struct wf_port {
    const char *name;
    wf_dtype dtype;
    /// WF_UNKNOWN_SIZE stands for each size that is known only when running.
    wf_shape shape;
    /// The dtype and the symbolic shape, such as "float32[batch, 128]".
    const char *type;
    /// False for an input that no output depends on. Any array may stand for it, even a zeroed one.
    bool needed;
    /// True for a variable that a run may change.
    bool updated;
} wf_port;

/// The number of inputs: all that the graph declares.
WF_API size_t wf_model_input_count(const wf_model *model);

/// The number of outputs.
WF_API size_t wf_model_output_count(const wf_model *model);

/// Describes an input, in the order of declaration. Past the last one, the result is zeroed.
WF_API wf_port wf_model_input(const wf_model *model, size_t index);

/// Describes an output. Past the last one, the result is zeroed.
WF_API wf_port wf_model_output(const wf_model *model, size_t index);

/// The number of variables that the model reads or updates. They are not among its inputs.
WF_API size_t wf_model_variable_count(const wf_model *model);

/// Describes a variable, in the order of declaration. Past the last one, the result is zeroed.
WF_API wf_port wf_model_variable(const wf_model *model, size_t index);

/// The number of different callbacks that the model may call.
WF_API size_t wf_model_callback_count(const wf_model *model);

/// A callback's name, and its default function if it has one. Past the last, the result is zeroed.
WF_API wf_named_callback wf_model_callback(const wf_model *model, size_t index);

/// Runs the model. Inputs are borrowed and never written; outputs must not overlap them or each
/// other. After a failure, the outputs that this call allocated have been released.
WF_API wf_status wf_model_run(const wf_model *model, const wf_array *inputs, size_t input_count,
                              wf_array *outputs, size_t output_count, const wf_run_options *options,
                              wf_error *error);

/// Finds how much `scratch` lets a run with inputs of these shapes, and these options, allocate no
/// temporaries. The inputs' data is not read, and may be NULL. Fails with WF_FAILED_PRECONDITION if
/// a size depends on the inputs' values, as that of new strings does.
WF_API wf_status wf_model_scratch_bytes(const wf_model *model, const wf_array *inputs,
                                        size_t input_count, const wf_run_options *options,
                                        size_t *bytes, wf_error *error);

#ifdef __cplusplus
}

template <typename... Sizes> inline wf_shape wf_make_shape(Sizes... sizes) {
    return wf_shape{sizeof...(sizes), {static_cast<int64_t>(sizes)...}};
}
#define WF_SHAPE(...) wf_make_shape(__VA_ARGS__)
#define WF_SCALAR_SHAPE (wf_shape{})
#else
/// A wf_shape from one or more sizes, as in WF_SHAPE(rows, 128).
#define WF_SHAPE(...) \
    ((wf_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
/// The wf_shape of a scalar.
#define WF_SCALAR_SHAPE ((wf_shape){0})
#endif

#endif
