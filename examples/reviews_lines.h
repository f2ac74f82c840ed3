// Runs the model of reviews_jit.c on some lines, however it was compiled.
#ifndef EXAMPLES_REVIEWS_LINES_H
#define EXAMPLES_REVIEWS_LINES_H

#include <stdio.h>
#include <weft/runtime.h>

static bool print_predictions(const wf_model *model) {
    enum {
        LINES = 5
    };
    static const char *const lines[LINES] = {"5,19.99,great value, really great!",
                                             "1,250,Broke in a week. Bad", "n/a,12.5,Good\r",
                                             "3,80,slow, but it works", "4,7"};
    static const bool expected[LINES] = {true, false, true, false, true};
    wf_array input = {0};
    wf_array output = {0};
    wf_error error;
    bool is_right = wf_array_from_strings(&input, WF_SHAPE(LINES), lines, NULL, &error) == WF_OK &&
                    wf_model_run(model, &input, 1, &output, 1, NULL, &error) == WF_OK;
    if (!is_right) {
        fprintf(stderr, "%s\n", error.message);
    }
    for (int line = 0; line < LINES && is_right; line++) {
        float chance = ((const float *)output.data)[line];
        printf("%-12.9g %s\n", chance, lines[line]);
        is_right = (chance > 0.5F) == expected[line];
    }
    wf_array_release(&input);
    wf_array_release(&output);
    return is_right;
}

#endif
