// What the programs here share. They are all valid as C and as C++.
#ifndef GIVES_H
#define GIVES_H

#include <stdio.h>
#include <stdlib.h>
#include <weft/runtime.h>

// Whether a model turns a row of 1, 2, ... `count` into one that starts with `expected`.
static inline bool gives(const wf_model *model, int64_t count, const wf_run_options *options,
                         float expected) {
    const float row[] = {1, 2, 3, 4};
    float result[4] = {0};
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(1, count), row);
    wf_array output = wf_array_buffer(result, sizeof(result));
    wf_error error;
    if (wf_model_run(model, &input, 1, &output, 1, options, &error) != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
        return false;
    }
    printf("%g, expecting %g\n", result[0], expected);
    return result[0] == expected;
}

#endif
