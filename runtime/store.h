// The inside of a store, for runs and for whatever reads or writes several variables at once.
// A variable is never removed, and keeps its dtype, its shape and its name's address.
#ifndef RUNTIME_STORE_H
#define RUNTIME_STORE_H

#include "runtime/store_lock.h"

typedef struct rt_variable {
    const char *name;
    wf_array value;
} rt_variable;

// These need access -----------------------------------------------------------------------------

// `index` is below wf_store_count().
const rt_variable *rt_store_at(const wf_store *store, size_t index);

// NULL if there is none.
const rt_variable *rt_store_find(const wf_store *store, const char *name);

// Fails with WF_FAILED_PRECONDITION, naming both types, unless the variable has this one.
wf_status rt_expect_variable_type(const rt_variable *variable, wf_dtype dtype,
                                  const wf_shape *shape, wf_error *error);

// With RT_WRITES, sets all of the variables or none. Their names are copied, and must differ. Their
// values come from wf_array_allocate() and are no strings: on success the store takes them over and
// zeroes the arrays. A variable that the store has must keep its dtype and its shape.
wf_status rt_store_adopt(wf_store *store, rt_variable *variables, size_t count, wf_error *error);

#endif
