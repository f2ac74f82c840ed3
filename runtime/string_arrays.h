// Between the strings of a wf_array, which are bytes and offsets, and the views that compiled code
// works on. What returns false or NULL has failed the run.
#ifndef RUNTIME_STRING_ARRAYS_H
#define RUNTIME_STRING_ARRAYS_H

#include "runtime/routines/strings/pieces.h"

// The inputs as the entry takes them, with views as the data of any strings. It checks their
// offsets, and copies no bytes.
const wf_array *rt_view_string_inputs(rt_run *run, const wf_array *inputs);

// Copies the strings into an array that has room for them.
bool rt_pack_strings(rt_run *run, const rt_string *views, const rt_string_pieces *pieces,
                     const wf_array *array);

// Gives bytes and offsets, which last until the next call, to each array whose data is views.
bool rt_pack_callback_inputs(rt_run *run, wf_array *arrays, int64_t count);

// A view of a copy that lasts until the run ends. After a failure it is empty.
rt_string rt_keep_string(rt_run *run, rt_bytes bytes);

#endif
