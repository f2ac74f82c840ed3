// Branches and loops that the compiled program decides. Each function that is passed here builds
// part of the graph, before the call returns, under the rules for the body of wf_map_fn().
#ifndef WEFT_CONTROL_FLOW_H
#define WEFT_CONTROL_FLOW_H

#include <weft/map_fn.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Builds what one branch gives.
typedef wf_tensor *wf_branch(wf_graph *graph, void *context);
typedef wf_list wf_list_branch(wf_graph *graph, void *context);

/// true_fn() if the bool scalar `pred` is true, and otherwise false_fn(). What the other branch
/// builds neither fails nor has effects. The two must agree in dtype, rank and fixed sizes. Any
/// other size is that of the branch that was taken.
WF_API wf_tensor *wf_cond(wf_tensor *pred, wf_branch *true_fn, wf_branch *false_fn, void *context);

/// The same for branches that give any number of tensors.
WF_API wf_list wf_cond_list(wf_tensor *pred, wf_list_branch *true_fn, wf_list_branch *false_fn,
                            void *context);

/// Builds the bool scalar that says whether a loop goes on.
typedef wf_tensor *wf_loop_condition(wf_list loop_vars, void *context);

/// The zero value, or NULL, means the defaults.
typedef struct wf_while_options {
    /// Passed to the condition and the body.
    void *context;
    /// An integer scalar. The loop stops after this many iterations. Default: no limit.
    wf_tensor *maximum_iterations;
    /// One for each of loop_vars: the axes whose sizes the body may change. Default: none.
    const wf_axes *changing_axes;
} wf_while_options;

/// While cond(loop_vars), replaces loop_vars by body(loop_vars), and returns their last values.
/// There must be at least one, and each keeps its dtype and its shape. `cond` is called twice, to
/// build the test before the loop and the test after each iteration.
WF_API wf_list wf_while_loop(wf_loop_condition *cond, wf_list_body *body, wf_list loop_vars,
                             const wf_while_options *options);

/// Builds the next accumulator, which must have the dtype and the shape of the present one.
typedef wf_tensor *wf_fold_body(wf_tensor *accumulator, wf_tensor *element, void *context);
typedef wf_list wf_list_fold_body(wf_list accumulators, wf_list elements, void *context);

/// body(... body(body(initializer, elems[0]), elems[1]) ..., elems[n - 1]). If `initializer` is
/// NULL, the first element takes its place, and so there must be one. A weak scalar takes the dtype
/// of elems.
WF_API wf_tensor *wf_foldl(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer,
                           void *context);

/// The same from the last element to the first.
WF_API wf_tensor *wf_foldr(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer,
                           void *context);

/// The zero value, or NULL, means the defaults.
typedef struct wf_scan_options {
    /// Passed to the body.
    void *context;
    /// Goes from the last element to the first, as wf_foldr() does.
    bool reverse;
} wf_scan_options;

/// Like wf_foldl(), but row i of the result is the accumulator once it has taken in elems[i].
WF_API wf_tensor *wf_scan(wf_fold_body *body, wf_tensor *elems, wf_tensor *initializer,
                          const wf_scan_options *options);

/// The same three for one or more tensors of one length, and any number of accumulators. An empty
/// `initializers` stands for the first element of each of elems. If the two lists are equally long,
/// a weak scalar takes the dtype at its position in elems.
WF_API wf_list wf_foldl_list(wf_list_fold_body *body, wf_list elems, wf_list initializers,
                             void *context);
WF_API wf_list wf_foldr_list(wf_list_fold_body *body, wf_list elems, wf_list initializers,
                             void *context);
WF_API wf_list wf_scan_list(wf_list_fold_body *body, wf_list elems, wf_list initializers,
                            const wf_scan_options *options);

#ifdef __cplusplus
}
#endif

#endif
