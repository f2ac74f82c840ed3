// The contract between compiled code and the runtime. Code generation writes these structs as
// constants, so each field is eight bytes wide: an int64_t or a pointer.
// Raise WF_RUNTIME_VERSION whenever anything here changes.
#ifndef RUNTIME_ABI_H
#define RUNTIME_ABI_H

#include <weft/profile.h>
#include <weft/runtime.h>

// Every block that the runtime hands to compiled code is aligned to a cache line, except an output
// that the caller supplied.
enum {
    RT_ALIGNMENT = 64
};

// The state of one run.
typedef struct rt_run rt_run;

typedef struct rt_port {
    const char *name;
    const char *type;
    int64_t dtype;
    int64_t needed;
    int64_t rank;
    const int64_t *sizes; // WF_UNKNOWN_SIZE where symbolic
    int64_t updated;
} rt_port;

// A place where a run can fail.
typedef struct rt_site {
    int64_t code;
    const char *op;
    const char *name; // the user's name for the operation, or ""
    const char *node;
    const char *cause; // each "{}" takes the next of the failure's values, and "{_}" skips one
    int64_t value_count;
    int64_t string_value; // which value is a string, counting from 1, or 0 if none is
} rt_site;

// A step that a profiled model times. The fields are those of wf_profile_entry.
typedef struct rt_measure {
    const char *kernel;
    const char *kind;
    const char *callee;
    const wf_profile_op *ops;
    int64_t op_count;
} rt_measure;

typedef struct rt_measures {
    int64_t count;
    const rt_measure *items;
} rt_measures;

struct wf_model {
    int64_t abi_version;
    int64_t cpu_level; // the rt_cpu_level that the code needs
    int64_t input_count;
    const rt_port *inputs;
    int64_t output_count;
    const rt_port *outputs;
    const rt_site *sites;
    int64_t has_data_dependent_sizes;
    // The runtime has checked each needed input's dtype, rank and fixed sizes. The entry checks the
    // symbolic sizes, and returns as soon as a call to the runtime reports a failure.
    // wf_model_scratch_bytes() calls it with no memory behind the inputs, the outputs or the
    // temporaries, so unless a size depends on the data, only kernels may touch their elements.
    void (*entry)(rt_run *run, const wf_array *inputs);
    // Compiled code gives only the names. A program in this process adds its graph's functions.
    int64_t callback_count;
    const wf_named_callback *callbacks;
    // The entry takes these after its inputs, and reads only their `data`.
    int64_t variable_count;
    const rt_port *variables;
    // If 1, it then takes a bool for each: whether the store lacked it, so that it holds no values.
    int64_t initializes;
    // The same graph for a lower level, or NULL. It has the same ports, callbacks and weights.
    const wf_model *fallback;
    const void *weights;
    int64_t weight_bytes;
    // If the weights are in a file, a hash of the code that is never 0, and that the file repeats.
    int64_t code_id;
    wf_state *state;             // for a run whose options have none
    const rt_measures *measures; // NULL unless it is profiled
};

// What a typed entry point got for one port.
typedef struct rt_argument {
    void *pointer;        // the elements, or a wf_array, or NULL for a port that is no parameter
    const int64_t *sizes; // NULL unless `pointer` is the elements
} rt_argument;

// As wf_model_run() and wf_model_scratch_bytes(). `arguments` holds the inputs and then the
// outputs, and `arrays` has room for as many.
WF_API int64_t wf_rt_run_typed(const wf_model *model, const rt_argument *arguments,
                               wf_array *arrays, const wf_run_options *options, wf_error *error);
WF_API int64_t wf_rt_measure_typed(const wf_model *model, const rt_argument *arguments,
                                   wf_array *arrays, const wf_run_options *options, size_t *bytes,
                                   wf_error *error);

// Computes the tiles from `first` up to `last`, with `scratch` to itself.
typedef void rt_kernel(rt_run *run, const void *arguments, int64_t first, int64_t last,
                       void *scratch);

// The model's own, or else those of the run's options.
WF_API const void *wf_rt_weights(const rt_run *run);

// Gives the output its sizes and returns its memory: NULL on failure, and never for an empty one.
WF_API void *wf_rt_output(rt_run *run, int64_t index, const int64_t *sizes);

// Returns memory that lasts until the run ends, or NULL on failure. A negative `bytes` stands for
// a size that overflowed.
WF_API void *wf_rt_temporary(rt_run *run, int64_t bytes);

// The same for an entry's frame that is too large for the stack. Even a dry run may write to it.
WF_API void *wf_rt_frame(rt_run *run, int64_t bytes);

// Memory that a loop uses again in each iteration, or whose size the entry cannot know beforehand.
// It starts zeroed, and what it points to lasts until the run ends.
typedef struct rt_block {
    void *data;
    int64_t bytes;
    int64_t capacity;
} rt_block;

// Gives the block this many bytes, with any values, and returns them: NULL on failure, and never
// for none. However often it grows, it takes memory in proportion to the most that it has held.
WF_API void *wf_rt_resize(rt_run *run, rt_block *block, int64_t bytes);

// Copies bytes into the block, after those that it has if `appends` is set, and otherwise in their
// place. Returns as wf_rt_resize() does.
WF_API void *wf_rt_copy(rt_run *run, rt_block *block, const void *data, int64_t bytes,
                        int64_t appends);

// Whether any of the bools is true.
WF_API int64_t wf_rt_any(const void *bools, int64_t count);

// Whether a loop of the entry runs this iteration, given its `go`, which is NULL for true: 1 or 0,
// or -1 if the run was cancelled. A dry run takes each loop once.
WF_API int64_t wf_rt_iterates(rt_run *run, const void *go, int64_t count, int64_t iteration,
                              int64_t limit);

// Where to read a size that a kernel has written. A dry run runs no kernels, and reads 0.
WF_API const void *wf_rt_size_source(const rt_run *run, const void *written);

// Whether the run goes on after the loop in whose body it has just failed. Only a dry run does,
// since a real one may never enter that body.
WF_API int64_t wf_rt_skips_body(rt_run *run);

// The run's cancel flag, or else one that stays 0, for the loops in kernels to watch.
WF_API const volatile int *wf_rt_cancel_flag(rt_run *run);

// Says, from any thread, that work was left undone because the flag was set.
WF_API void wf_rt_abandon(rt_run *run);

// An input or an output of a callback.
typedef struct rt_tensor {
    // An input's elements, which may be NULL if there are none, or an output's rt_block.
    void *memory;
    int64_t dtype;
    int64_t rank;
    const int64_t *sizes;
    int64_t is_decided; // for an output: the function gives its sizes
} rt_tensor;

typedef struct rt_callback {
    const char *name;
    // For errors. Its cause precedes the message, and says which element or iteration this is.
    int64_t site;
    const int64_t *site_values;
    int64_t input_count;
    int64_t output_count;
    const rt_tensor *tensors; // the inputs, and then the outputs
    int64_t *result;          // see the callback primitive in ir/graph.h
} rt_callback;

// Calls the user's function, and resizes each output's block for it. Returns 0 if the run has
// failed.
WF_API int64_t wf_rt_callback(rt_run *run, const rt_callback *call);

// Runs the kernel over all its tiles, on as many threads as repay a hand-off. `tile_cycles` is an
// estimate of one tile's time. Returns 0 if the run has failed or was cancelled.
WF_API int64_t wf_rt_launch(rt_run *run, rt_kernel *kernel, const void *arguments, int64_t tiles,
                            int64_t tile_cycles, int64_t scratch_bytes);

// Passes the point after which the run overwrites variables, and so must finish: it is no longer
// cancelled, and launches with up to this much scratch cannot fail. Returns as wf_rt_launch() does.
WF_API int64_t wf_rt_commit(rt_run *run, int64_t scratch_bytes);

// Records a failure, from any thread. The lowest site wins, and then the lowest position. Two
// failures with the same site and position must have the same values.
WF_API void wf_rt_fail(rt_run *run, int64_t site, int64_t position, const int64_t *values);

// For `tiles` that each take as many ragged rows: the one that comes after `share` out of `tiles`
// parts of the values. Whatever the `count` splits are, it rises with `share` from 0 to `tiles`.
WF_API int64_t wf_rt_balance(const int64_t *splits, int64_t count, int64_t share, int64_t tiles);

// A profiled model calls these around each step that it times. They do nothing unless the run has a
// profile. `start` is what the first returned, and a negative count is one that the plan
// doesn't know.
WF_API int64_t wf_rt_begin_measure(rt_run *run);
WF_API void wf_rt_end_measure(const rt_run *run, int64_t measure, int64_t start, int64_t bytes,
                              int64_t flops);

// An operand or the result of a routine, as rows along its last axis. A scalar is one row of one.
typedef struct rt_rows {
    void *data;
    int64_t dtype;
    int64_t count;
    int64_t length;
    int64_t lasts; // whether the elements stay as they are until the run ends
} rt_rows;

// What the separator means to the routines on tokens.
typedef enum rt_split_kind {
    RT_SPLIT_AT_SEPARATOR,     // as in wf_strings_split()
    RT_SPLIT_AT_BYTES,         // as in wf_string_split(), keeping empty tokens
    RT_SPLIT_AT_RUNS_OF_BYTES, // the same, without them
} rt_split_kind;

// The routines that ir/op.h describes. `arrays` holds the operands and then the result. Each
// returns 0 if the run has failed or was cancelled.
typedef int64_t rt_routine(rt_run *run, const rt_rows *arrays);
WF_API rt_routine wf_rt_sort;
WF_API rt_routine wf_rt_order;
WF_API rt_routine wf_rt_count_below;
WF_API rt_routine wf_rt_count_up_to;
WF_API rt_routine wf_rt_unique;
WF_API rt_routine wf_rt_nonzero;
WF_API rt_routine wf_rt_row_splits;
WF_API rt_routine wf_rt_row_ids;
WF_API rt_routine wf_rt_strings;
WF_API rt_routine wf_rt_equal_strings;
WF_API rt_routine wf_rt_first_equal;
WF_API rt_routine wf_rt_count_tokens;
WF_API rt_routine wf_rt_tokens;
WF_API rt_routine wf_rt_parse_numbers;
WF_API rt_routine wf_rt_unpack_strings;
WF_API rt_routine wf_rt_fingerprint;
WF_API rt_routine wf_rt_vocabulary_table;
WF_API rt_routine wf_rt_look_up;
WF_API rt_routine wf_rt_join;
WF_API rt_routine wf_rt_count_bytes;
WF_API rt_routine wf_rt_count_characters;
WF_API rt_routine wf_rt_find_character;
WF_API rt_routine wf_rt_substring;
WF_API rt_routine wf_rt_strip;
WF_API rt_routine wf_rt_lower_ascii;
WF_API rt_routine wf_rt_upper_ascii;
WF_API rt_routine wf_rt_lower_utf8;
WF_API rt_routine wf_rt_upper_utf8;
WF_API rt_routine wf_rt_format;
WF_API rt_routine wf_rt_count_decoded;
WF_API rt_routine wf_rt_count_broken;
WF_API rt_routine wf_rt_decode;
WF_API rt_routine wf_rt_decode_offsets;
WF_API rt_routine wf_rt_decode_views;
WF_API rt_routine wf_rt_encode;
WF_API rt_routine wf_rt_determinant;
WF_API rt_routine wf_rt_solve;
WF_API rt_routine wf_rt_solve_lower;
WF_API rt_routine wf_rt_cholesky;
WF_API rt_routine wf_rt_run_count;
WF_API rt_routine wf_rt_entropy;

// The routines that a kernel calls for the rows of one tile. `scratch` has room for one row of each
// array, each from a multiple of RT_ALIGNMENT.
typedef void rt_tile_routine(rt_run *run, const rt_rows *arrays, void *scratch);
WF_API rt_tile_routine wf_rt_fft;
WF_API rt_tile_routine wf_rt_ifft;
WF_API rt_tile_routine wf_rt_rfft;
WF_API rt_tile_routine wf_rt_irfft;

// X(symbol, signature): the result and then the parameters, as p (pointer), i (int64_t), v (void).
#define RT_FUNCTIONS(X)               \
    X(wf_rt_run_typed, "ippppp")      \
    X(wf_rt_measure_typed, "ipppppp") \
    X(wf_rt_weights, "pp")            \
    X(wf_rt_output, "ppip")           \
    X(wf_rt_temporary, "ppi")         \
    X(wf_rt_frame, "ppi")             \
    X(wf_rt_resize, "pppi")           \
    X(wf_rt_copy, "ppppii")           \
    X(wf_rt_any, "ipi")               \
    X(wf_rt_iterates, "ippiii")       \
    X(wf_rt_size_source, "ppp")       \
    X(wf_rt_skips_body, "ip")         \
    X(wf_rt_cancel_flag, "pp")        \
    X(wf_rt_abandon, "vp")            \
    X(wf_rt_callback, "ipp")          \
    X(wf_rt_launch, "ipppiii")        \
    X(wf_rt_commit, "ipi")            \
    X(wf_rt_fail, "vpiip")            \
    X(wf_rt_begin_measure, "ip")      \
    X(wf_rt_end_measure, "vpiiii")    \
    X(wf_rt_fft, "vppp")              \
    X(wf_rt_ifft, "vppp")             \
    X(wf_rt_rfft, "vppp")             \
    X(wf_rt_irfft, "vppp")            \
    X(wf_rt_sort, "ipp")              \
    X(wf_rt_order, "ipp")             \
    X(wf_rt_count_below, "ipp")       \
    X(wf_rt_count_up_to, "ipp")       \
    X(wf_rt_unique, "ipp")            \
    X(wf_rt_nonzero, "ipp")           \
    X(wf_rt_balance, "ipiii")         \
    X(wf_rt_row_splits, "ipp")        \
    X(wf_rt_row_ids, "ipp")           \
    X(wf_rt_equal_strings, "ipp")     \
    X(wf_rt_first_equal, "ipp")       \
    X(wf_rt_strings, "ipp")           \
    X(wf_rt_count_tokens, "ipp")      \
    X(wf_rt_tokens, "ipp")            \
    X(wf_rt_parse_numbers, "ipp")     \
    X(wf_rt_unpack_strings, "ipp")    \
    X(wf_rt_fingerprint, "ipp")       \
    X(wf_rt_vocabulary_table, "ipp")  \
    X(wf_rt_look_up, "ipp")           \
    X(wf_rt_join, "ipp")              \
    X(wf_rt_count_bytes, "ipp")       \
    X(wf_rt_count_characters, "ipp")  \
    X(wf_rt_find_character, "ipp")    \
    X(wf_rt_substring, "ipp")         \
    X(wf_rt_strip, "ipp")             \
    X(wf_rt_lower_ascii, "ipp")       \
    X(wf_rt_upper_ascii, "ipp")       \
    X(wf_rt_lower_utf8, "ipp")        \
    X(wf_rt_upper_utf8, "ipp")        \
    X(wf_rt_format, "ipp")            \
    X(wf_rt_count_decoded, "ipp")     \
    X(wf_rt_count_broken, "ipp")      \
    X(wf_rt_decode, "ipp")            \
    X(wf_rt_decode_offsets, "ipp")    \
    X(wf_rt_decode_views, "ipp")      \
    X(wf_rt_encode, "ipp")            \
    X(wf_rt_determinant, "ipp")       \
    X(wf_rt_solve, "ipp")             \
    X(wf_rt_solve_lower, "ipp")       \
    X(wf_rt_cholesky, "ipp")          \
    X(wf_rt_run_count, "ipp")         \
    X(wf_rt_entropy, "ipp")

#endif
