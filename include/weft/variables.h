// Variables: named tensors whose values last from one run to the next, in a wf_store.
//
// Reads and assignments happen in the order in which they were built, also in the body of a branch,
// a loop or a map. C leaves the order of arguments open, so give each assignment a statement.
#ifndef WEFT_VARIABLES_H
#define WEFT_VARIABLES_H

#include <weft/arguments.h>

#ifdef __cplusplus
extern "C" {
#endif

// Declaring -------------------------------------------------------------------------------------

/// The zero value, or NULL, means the defaults.
typedef struct wf_variable_options {
    /// Leaves it out of wf_trainable_variables(), as integers and bools always are.
    bool untrainable;
} wf_variable_options;

/// Declares a variable, whose name must be new among the graph's variables and inputs. It has the
/// dtype and the shape of `initial_value`, whose sizes must be known. That may be any expression,
/// and is computed only by wf_store_initialize().
///
/// As an operand, the result stands for the variable's value at that point in the building.
WF_API wf_tensor *wf_variable(const char *name, wf_tensor *initial_value,
                              const wf_variable_options *options);

/// The graph's variables, in the order of declaration.
WF_API wf_list wf_variables(wf_graph *graph);

/// Those of them that are trainable.
WF_API wf_list wf_trainable_variables(wf_graph *graph);

/// The graph's variable of this name, or NULL if it has none.
WF_API wf_tensor *wf_find_variable(const wf_graph *graph, const char *name);

/// The variable's name, which lives as long as the graph, or NULL if the tensor is no variable.
WF_API const char *wf_variable_name(const wf_tensor *variable);

// Reading and assigning -------------------------------------------------------------------------

/// The variable's present value, as a tensor that later assignments don't change.
WF_API wf_tensor *wf_read(wf_tensor *variable);

/// Gives the variable a value of its dtype, which is broadcast to its shape. Like the functions
/// below, it returns what wf_read() then would, and happens whether or not that is used.
WF_API wf_tensor *wf_assign(wf_tensor *variable, wf_tensor *value);

/// Adds to the variable.
WF_API wf_tensor *wf_assign_add(wf_tensor *variable, wf_tensor *value);

/// Subtracts from the variable.
WF_API wf_tensor *wf_assign_sub(wf_tensor *variable, wf_tensor *value);

/// Replaces the variable's rows at `indices`, and touches no others. `updates` are broadcast to
/// indices.shape + variable.shape[1:]. Of repeated indices the last wins, and one out of range is
/// an error.
WF_API wf_tensor *wf_scatter_update(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates);

/// As wf_scatter_update(), but every update is added to its row.
WF_API wf_tensor *wf_scatter_add(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates);

/// As wf_scatter_update(), but every update is subtracted from its row.
WF_API wf_tensor *wf_scatter_sub(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates);

/// As wf_scatter_update(), but each element becomes the least of itself and its updates.
WF_API wf_tensor *wf_scatter_min(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates);

/// As wf_scatter_update(), but each element becomes the greatest of itself and its updates.
WF_API wf_tensor *wf_scatter_max(wf_tensor *variable, wf_tensor *indices, wf_tensor *updates);

/// Makes the assignments that are built from now on part of the update of this name, until the next
/// call. Before the first, they are part of "update". wf_compile_options choose among the updates,
/// and an assignment that is not chosen doesn't happen.
WF_API void wf_begin_update(wf_graph *graph, const char *name);

// Initialising ----------------------------------------------------------------------------------

/// Adds the graph's variables that the store lacks, with their initial values. In those, another
/// variable stands for its value in the store. A failure leaves the store as it was. If an initial
/// value depends on an input, compile with `initializer` set instead, and run that program.
WF_API wf_status wf_store_initialize(wf_store *store, const wf_graph *graph, wf_error *error);

#ifdef __cplusplus
}
#endif

#endif
