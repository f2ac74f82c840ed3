// Imports every op, and compares it with the answer that TensorFlow left beside it in the fixture.
#include <math.h>
#include <string.h>
#include <weft/graphdef.h>
#include <weft/program.h>

#include "ir/dtype.h"
#include "tests/support/test.h"

enum {
    MAX_OUTPUTS = 1024
};

// Some ten ULP of a float32, which covers TensorFlow's own rounding errors too.
static const double tolerance = 1e-6;

static bool strings_match(const wf_array *actual, const wf_array *expected) {
    for (int64_t i = 0; i < wf_array_count(actual); i++) {
        size_t lengths[2] = {0};
        const char *bytes = wf_array_string(actual, i, &lengths[0]);
        const char *expected_bytes = wf_array_string(expected, i, &lengths[1]);
        if (lengths[0] != lengths[1] || memcmp(bytes, expected_bytes, lengths[0]) != 0) {
            return false;
        }
    }
    return true;
}

static bool match(const wf_array *actual, const wf_array *expected) {
    if (actual->dtype != expected->dtype || actual->shape.rank != expected->shape.rank ||
        memcmp(actual->shape.sizes, expected->shape.sizes, actual->shape.rank * sizeof(int64_t)) !=
            0) {
        return false;
    }
    if (actual->dtype == WF_STRING) {
        return strings_match(actual, expected);
    }
    wf_dtype part = ir_dtype_part(actual->dtype);
    for (int64_t i = 0; i < wf_array_count(actual) * (part == actual->dtype ? 1 : 2); i++) {
        uint64_t bits = ir_bits_load(part, actual->data, i);
        uint64_t expected_bits = ir_bits_load(part, expected->data, i);
        double value = ir_bits_to_double(part, expected_bits);
        double found = ir_bits_to_double(part, bits);
        bool is_close =
            isnan(value) ? isnan(found) : fabs(found - value) <= tolerance * fmax(fabs(value), 1);
        if (bits != expected_bits && !(ir_dtype_is(part, IR_FLOAT) && is_close)) {
            return false;
        }
    }
    return true;
}

static void assert_answers(const char *fixture, size_t least_outputs) {
    wf_graph *graph = wf_graph_new();
    wf_import_graphdef_file(graph, fixture, NULL, NULL);
    wf_error error;
    wf_program *program = wf_compile(graph, NULL, &error);
    assert_string_equal(error.message, "");
    const wf_model *model = wf_program_model(program);
    size_t count = wf_model_output_count(model);
    assert_in_range(count, least_outputs, MAX_OUTPUTS);
    static wf_array outputs[MAX_OUTPUTS];
    assert_int_equal(wf_run(program, NULL, 0, outputs, count, NULL, NULL), WF_OK);
    for (size_t i = 0; i < count; i += 2) {
        assert_contains(wf_model_output(model, i + 1).name, "/expected");
        if (!match(&outputs[i], &outputs[i + 1])) {
            fail_msg("%s differs", wf_model_output(model, i).name);
        }
        wf_array_release(&outputs[i]);
        wf_array_release(&outputs[i + 1]);
    }
    wf_program_free(program);
    wf_graph_free(graph);
}

TEST(every_op_gives_tensorflows_answer) {
    assert_answers(FIXTURES "/every_op.pb", 400);
}

TEST(unusual_arguments_give_tensorflows_answers) {
    assert_answers(FIXTURES "/unusual_ops.pb", 50);
}

TEST(transforms_of_two_axes_give_tensorflows_answers) {
    if (!WEFT_FFTW) {
        skip();
    }
    assert_answers(FIXTURES "/fourier_ops.pb", 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_gives_tensorflows_answer),
        cmocka_unit_test(unusual_arguments_give_tensorflows_answers),
        cmocka_unit_test(transforms_of_two_axes_give_tensorflows_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
