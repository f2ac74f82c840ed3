// Trying things out: a tensor's value now, with no program to manage.
#ifndef WEFT_EVAL_H
#define WEFT_EVAL_H

#include <stdio.h>
#include <weft/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Computes the tensor into `result`, which is an output as wf_array describes: usually zeroed
/// before, and given to wf_array_release() after. It adds nothing to the graph, but counts as one
/// of the graph's runs: each call draws its random numbers afresh, and calls the stateful callbacks
/// built so far.
///
/// The compiled code stays in a small cache, so the same operations on the same shapes compile
/// once, in any graph and whatever the values of their constant arrays and of most scalars. Fails
/// with WF_FAILED_PRECONDITION if the tensor depends on a wf_input(): compile such a graph instead.
/// The tensor must be dense: of a ragged or a sparse one, evaluate the parts.
WF_API wf_status wf_eval(const wf_tensor *tensor, wf_array *result, wf_error *error);

/// As wf_eval(), for a tensor that may read variables. Each has its value in the store: as with
/// `no_updates`, no assignment happens, not even one that was built before the read.
WF_API wf_status wf_eval_with(const wf_tensor *tensor, const wf_store *store, wf_array *result,
                              wf_error *error);

/// Frees the code that wf_eval() has kept. It may be called at any time, from any thread.
WF_API void wf_eval_clear_cache(void);

/// Evaluates the tensor and shows it on standard output, as the function below for its kind does.
/// If that fails, it shows the error's message on standard error instead.
WF_API wf_status wf_print(const wf_tensor *tensor);

/// As wf_print(), with the variables of wf_eval_with().
WF_API wf_status wf_print_with(const wf_tensor *tensor, const wf_store *store);

/// Writes the dtype, the shape and the values, ending with a newline:
///
///     float32[2, 3]
///     [[ 0.1,  2.0,  3.0],
///      [ 4.5, -1.0,  nan]]
///
/// A scalar takes one line, as in `int32[] 7`. In an array of more than 1,000 elements, each long
/// axis shows only its ends. A float has the fewest digits that read back as the same value,
/// whatever the locale. A string is quoted and escaped, and after 80 bytes only its length is
/// given.
WF_API wf_status wf_array_print(const wf_array *array, FILE *file, wf_error *error);

/// The same for a ragged value, from its flat values and `count` vectors of row splits, the
/// outermost first. If it doesn't fit on a line, each row has its own.
///
///     int32[3, None]
///     [[1, 2], [], [3]]
WF_API wf_status wf_ragged_print(const wf_array *values, const wf_array *row_splits, size_t count,
                                 FILE *file, wf_error *error);

/// The same for a sparse value:
///
///     sparse int32[3, 6] with 2 values
///     [0, 5]: 2
///     [1, 2]: 3
WF_API wf_status wf_sparse_print(const wf_array *values, const wf_array *indices,
                                 const wf_array *dense_shape, FILE *file, wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
