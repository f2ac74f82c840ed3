#include "tests/support/cpu_levels.h"

#include <string.h>

#include "ir/target.h"
#include "runtime/cpu.h"
#include "tests/support/test.h"

const char *runnable_cpu(int index) {
    return index < (int)rt_host_cpu_level() ? ir_host_architecture()->targets[index].name : NULL;
}

wf_status run_on_cpu(const wf_graph *graph, const char *cpu, const wf_array *inputs,
                     wf_array *outputs) {
    wf_error error;
    wf_program *program = wf_compile(graph, &(wf_compile_options){.cpu = cpu}, &error);
    if (program == NULL) {
        fail_msg("%s", error.message);
    }
    const wf_model *model = wf_program_model(program);
    wf_status status = wf_run(program, inputs, wf_model_input_count(model), outputs,
                              wf_model_output_count(model), NULL, NULL);
    wf_program_free(program);
    return status;
}

wf_array new_vector(wf_dtype dtype, int64_t count) {
    wf_array array = {0};
    assert_int_equal(wf_array_allocate(&array, dtype, WF_SHAPE(count), NULL), WF_OK);
    return array;
}

void store_bits(wf_array *array, int64_t index, uint64_t bits) {
    size_t size = wf_dtype_size(array->dtype);
    memcpy((char *)array->data + ((size_t)index * size), &bits, size);
}
