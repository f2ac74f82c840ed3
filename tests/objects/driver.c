// Runs the model that it is linked with as `weft run` runs a graph, and fails in the same way.
// Usage: driver NAME=FILE.npy ...     It writes each output to NAME.npy in the working folder.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/npy.h>

extern const wf_model model_model;

// An input that no argument names stays zeroed, which the run refuses if it is needed.
static wf_status load_input(const char *name, char **arguments, wf_array *input, wf_error *error) {
    size_t length = strlen(name);
    for (; *arguments != NULL; arguments++) {
        if (strncmp(*arguments, name, length) == 0 && (*arguments)[length] == '=') {
            return wf_npy_load(*arguments + length + 1, input, error);
        }
    }
    return WF_OK;
}

static wf_status save_output(const char *name, const wf_array *output, wf_error *error) {
    char path[FILENAME_MAX];
    snprintf(path, sizeof(path), "%s.npy", name);
    return wf_npy_save(path, output, error);
}

int main(__attribute__((unused)) int argument_count, char **arguments) {
    const wf_model *model = &model_model;
    size_t input_count = wf_model_input_count(model);
    size_t output_count = wf_model_output_count(model);
    wf_array *inputs = calloc(input_count + output_count + 1, sizeof(wf_array));
    if (inputs == NULL) {
        return EXIT_FAILURE;
    }
    wf_array *outputs = inputs + input_count;
    wf_error error;
    wf_status status = WF_OK;
    for (size_t i = 0; i < input_count && status == WF_OK; i++) {
        status = load_input(wf_model_input(model, i).name, arguments + 1, &inputs[i], &error);
    }
    if (status == WF_OK) {
        status = wf_model_run(model, inputs, input_count, outputs, output_count, NULL, &error);
    }
    for (size_t i = 0; i < output_count && status == WF_OK; i++) {
        status = save_output(wf_model_output(model, i).name, &outputs[i], &error);
    }
    if (status != WF_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    for (size_t i = 0; i < input_count + output_count; i++) {
        wf_array_release(&inputs[i]);
    }
    free(inputs);
    return status == WF_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
