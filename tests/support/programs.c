#include "tests/support/programs.h"

#include <stdlib.h>

#include "tests/support/folder.h"

enum {
    MAX_RESULTS = 128,
    MAX_INPUTS = 4
};

typedef struct result {
    wf_program *program;
    char *text;
    wf_array array;
} result;

static result results[MAX_RESULTS];
static size_t result_count;

static result kept(result made) {
    assert_true(result_count < MAX_RESULTS);
    return results[result_count++] = made;
}

int start_programs(void **state) {
    return use_fixed_sizes(state) || enter_folder(state);
}

int free_programs(void **state) {
    while (result_count > 0) {
        result *last = &results[--result_count];
        wf_program_free(last->program);
        free(last->text);
        wf_array_release(&last->array);
    }
    return free_graph(state) || leave_folder(state);
}

void restart_graph(void) {
    free_graph(NULL);
    assert_int_equal(use_fixed_sizes(NULL), 0);
}

wf_tensor *float_input(const char *name, const char *sizes) {
    return wf_input(graph, name, WF_FLOAT32, sizes);
}

const wf_program *compiled(const wf_compile_options *options) {
    wf_error error;
    result made = kept((result){.program = wf_compile(graph, options, &error)});
    assert_string_equal(error.message, "");
    return made.program;
}

void write_object(const char *path, const wf_compile_options *options) {
    wf_error error;
    wf_compile_to_object(graph, path, options, &error);
    assert_string_equal(error.message, "");
}

const char *kept_text(char *text, const wf_error *error) {
    kept((result){.text = text});
    assert_string_equal(error->message, "");
    return text;
}

const char *dumped(const char *stage, const wf_compile_options *options) {
    wf_error error;
    return kept_text(wf_dump(graph, stage, options, &error), &error);
}

wf_array sample_floats(wf_shape shape) {
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, WF_FLOAT32, shape, NULL), WF_OK);
    int64_t count = wf_array_count(&array);
    for (int64_t i = 0; i < count; i++) {
        // Two primes give a long cycle in no order.
        ((float *)array.data)[i] = (float)(i * 7919 % 10007) / 10007;
    }
    return kept((result){.array = array}).array;
}

wf_array run_on(const wf_program *program, wf_array input, const wf_run_options *options) {
    wf_array output = {0};
    wf_error error;
    wf_run(program, &input, 1, &output, 1, options, &error);
    assert_string_equal(error.message, "");
    return kept((result){.array = output}).array;
}

size_t scratch_bytes(const wf_program *program, const wf_shape *shapes) {
    const wf_model *model = wf_program_model(program);
    size_t count = wf_model_input_count(model);
    assert_true(count <= MAX_INPUTS);
    wf_array inputs[MAX_INPUTS];
    for (size_t i = 0; i < count; i++) {
        inputs[i] = wf_array_wrap(WF_FLOAT32, shapes[i], NULL);
    }
    size_t bytes = 0;
    wf_error error;
    wf_model_scratch_bytes(model, inputs, count, &(wf_run_options){.threads = 1}, &bytes, &error);
    assert_string_equal(error.message, "");
    return bytes;
}
