#include "tests/support/stores.h"

#include <ctype.h>
#include <stdio.h>

enum {
    MOST_OUTPUTS = 8,
    MOST_TEXT = 1024
};

wf_store *store;

int start_store(void **state) {
    store = wf_store_new();
    return start_programs(state);
}

int free_store(void **state) {
    wf_store_free(store);
    return free_programs(state);
}

wf_tensor *floats_of(const char *lists) {
    return wf_nested_constant(graph, WF_FLOAT32, lists);
}

wf_tensor *ints_of(const char *lists) {
    return wf_nested_constant(graph, WF_INT32, lists);
}

wf_tensor *float_variable(const char *name, const char *lists) {
    return wf_variable(name, floats_of(lists), NULL);
}

const wf_program *initialized(const wf_compile_options *options) {
    wf_error error;
    wf_store_initialize(store, graph, &error);
    assert_string_equal(error.message, "");
    return compiled(options);
}

const char *failure_on_store(const wf_program *program, const wf_array *inputs, wf_array *outputs,
                             wf_run_options options) {
    static wf_error error;
    const wf_model *model = wf_program_model(program);
    wf_array dropped[MOST_OUTPUTS] = {0};
    assert_true(outputs != NULL || wf_model_output_count(model) <= MOST_OUTPUTS);
    options.store = store;
    wf_run(program, inputs, wf_model_input_count(model), outputs != NULL ? outputs : dropped,
           wf_model_output_count(model), &options, &error);
    for (size_t i = 0; i < MOST_OUTPUTS; i++) {
        wf_array_release(&dropped[i]);
    }
    return error.message;
}

void run_on_store(const wf_program *program, const wf_array *inputs, wf_array *outputs) {
    assert_string_equal(failure_on_store(program, inputs, outputs, (wf_run_options){0}), "");
}

const char *take_text(wf_array *array) {
    static char text[MOST_TEXT];
    FILE *file = fmemopen(text, sizeof(text), "w");
    assert_non_null(file);
    assert_int_equal(wf_array_print(array, file, NULL), WF_OK);
    fclose(file);
    wf_array_release(array);
    size_t length = 0;
    for (const char *next = text; *next != '\0'; next++) {
        if (!isspace((unsigned char)*next)) {
            text[length++] = *next;
        } else if (length > 0 && next[1] != '\0' && text[length - 1] != ' ' &&
                   text[length - 1] != '[') {
            text[length++] = ' ';
        }
    }
    text[length] = '\0';
    return text;
}

const char *stored_text(const char *name) {
    wf_array value = {0};
    wf_error error;
    wf_store_get(store, name, &value, &error);
    assert_string_equal(error.message, "");
    return take_text(&value);
}
