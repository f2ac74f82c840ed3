#include <pthread.h>
#include <string.h>

#include "tests/support/fake_model.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define FLOAT_VECTOR(...)                                                               \
    wf_array_wrap(WF_FLOAT32, WF_SHAPE(sizeof((float[]){__VA_ARGS__}) / sizeof(float)), \
                  (float[]){__VA_ARGS__})

static void assert_same_floats(wf_array actual, wf_array expected) {
    assert_int_equal(wf_array_count(&actual), wf_array_count(&expected));
    assert_memory_equal(actual.data, expected.data, expected.capacity);
}

static void assert_refused(wf_compile_options options, wf_status code, const char *part) {
    wf_error error;
    assert_null(wf_compile(graph, &options, &error));
    assert_contains(error.message, part);
    assert_int_equal(error.code, code);
    assert_null(wf_compile(graph, &options, NULL));
}

static void assert_is_softmax(const float *result, const float *logits, int width) {
    double total = 0;
    for (int i = 0; i < width; i++) {
        total += exp(logits[i]);
    }
    for (int i = 0; i < width; i++) {
        assert_true(fabs(result[i] - exp(logits[i]) / total) < 1e-7);
    }
}

TEST(one_program_serves_every_batch_size) {
    enum {
        WIDTH = 10
    };
    wf_output("y", wf_softmax(float_input("x", "batch, 10")));
    const wf_program *program = compiled(NULL);
    static const int64_t batches[] = {0, 1, 7, 100000};
    for (size_t i = 0; i < IR_COUNT(batches); i++) {
        wf_array x = sample_floats(WF_SHAPE(batches[i], WIDTH));
        wf_array y = run_on(program, x, NULL);
        assert_int_equal(y.shape.sizes[0], batches[i]);
        assert_int_equal(y.shape.sizes[1], WIDTH);
        for (int64_t at = 0; at < batches[i] * WIDTH; at += WIDTH) {
            assert_is_softmax((float *)y.data + at, (float *)x.data + at, WIDTH);
        }
    }
}

TEST(outputs_are_chosen_and_ordered_by_name) {
    wf_tensor *x = float_input("x", "2");
    wf_output("negated", wf_negative(x));
    wf_output("unwanted", wf_exp(x));
    wf_output("squared", wf_square(x));
    assert_int_equal(wf_model_output_count(wf_program_model(compiled(NULL))), 3);
    const char *names[] = {"squared", "negated"};
    const wf_program *program = compiled(&(wf_compile_options){names, 2});
    assert_string_equal(wf_model_output(wf_program_model(program), 0).name, "squared");
    wf_array input = FLOAT_VECTOR(2, 3);
    wf_array outputs[] = {FLOAT_VECTOR(0, 0), FLOAT_VECTOR(0, 0)};
    assert_int_equal(wf_run(program, &input, 1, outputs, 2, NULL, NULL), WF_OK);
    assert_same_floats(outputs[0], FLOAT_VECTOR(4, 9));
    assert_same_floats(outputs[1], FLOAT_VECTOR(-2, -3));
}

TEST(an_input_that_no_output_needs_may_be_zeroed) {
    wf_output("a", wf_negative(float_input("x", "n")));
    wf_output("b", wf_negative(float_input("y", "n")));
    const wf_program *program = compiled(&(wf_compile_options){(const char *[]){"b"}, 1});
    assert_false(wf_model_input(wf_program_model(program), 0).needed);
    assert_true(wf_model_input(wf_program_model(program), 1).needed);
    wf_array inputs[] = {{0}, FLOAT_VECTOR(1, 2)};
    wf_array output = FLOAT_VECTOR(0, 0);
    assert_int_equal(wf_run(program, inputs, 2, &output, 1, NULL, NULL), WF_OK);
    assert_same_floats(output, FLOAT_VECTOR(-1, -2));
}

TEST(shapes_fix_sizes_and_leave_the_graph_as_it_was) {
    wf_output("y", wf_negative(float_input("x", "rows, columns")));
    const wf_program *program =
        compiled(&(wf_compile_options){.shapes = &(wf_shape_binding){"x", "?, 3"}, 1});
    assert_string_equal(wf_model_output(wf_program_model(program), 0).type, "float32[rows, 3]");
    assert_int_equal(run_on(program, sample_floats(WF_SHAPE(5, 3)), NULL).shape.sizes[0], 5);
    wf_array wide = sample_floats(WF_SHAPE(5, 4));
    wf_error error;
    assert_int_equal(wf_run(program, &wide, 1, &(wf_array){0}, 1, NULL, &error),
                     WF_INVALID_ARGUMENT);
    assert_contains(error.message, "[5, 4]");
    assert_int_equal(run_on(compiled(NULL), wide, NULL).shape.sizes[1], 4);
}

TEST(sizes_with_one_name_must_agree) {
    wf_tensor *x = float_input("x", "length");
    wf_output("sum", wf_add(x, float_input("y", "length")));
    wf_array inputs[] = {FLOAT_VECTOR(1, 2), FLOAT_VECTOR(1, 2, 3)};
    wf_array output = {0};
    wf_error error;
    assert_int_equal(wf_run(compiled(NULL), inputs, 2, &output, 1, NULL, &error),
                     WF_INVALID_ARGUMENT);
    assert_contains(error.message, "length");
    assert_null(output.data);
    wf_shape_binding shapes[] = {{"x", "2"}, {"y", "3"}};
    assert_refused((wf_compile_options){.shapes = shapes, 2}, WF_INVALID_ARGUMENT, "\"y\"");
}

TEST(other_code_gives_the_same_values) {
    wf_output("y", wf_floor(float_input("x", "n")));
    static const wf_compile_options options[] = {
        {.unoptimized = true}, {.cpu = "x86-64"}, {.cpu = "x86-64-v2"}, {.cpu = "native"}};
    for (size_t i = 0; i < IR_COUNT(options); i++) {
        assert_same_floats(run_on(compiled(&options[i]), FLOAT_VECTOR(1.5F, -1.5F, 3), NULL),
                           FLOAT_VECTOR(1, -2, 3));
    }
}

TEST(bad_options_are_named) {
    wf_output("y", wf_negative(float_input("x", "n, 2")));
    const struct {
        wf_compile_options options;
        const char *part;
    } cases[] = {
        {{.cpu = "z80"}, "unknown CPU \"z80\"; the choices are all, native, "},
        {{NULL, 1}, "output 0 is NULL"},
        {{.shape_count = 1}, "binding 0 holds NULL"},
        {{.shapes = &(wf_shape_binding){"x", "1, -2"}, 1}, "\"1, -2\""},
        {{.shapes = &(wf_shape_binding){"x", "1, two"}, 1}, "the size two to axis 1"},
        {{.shapes = &(wf_shape_binding){"x", "4"}, 1}, "float32[n, 2]"},
        {{.shapes = &(wf_shape_binding){"x", "4, 3"}, 1}, "the size 3 to axis 1"},
    };
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        assert_refused(cases[i].options, WF_INVALID_ARGUMENT, cases[i].part);
    }
    assert_refused((wf_compile_options){(const char *[]){"z"}, 1}, WF_NOT_FOUND, "\"z\"");
    assert_refused((wf_compile_options){.shapes = &(wf_shape_binding){"w", "4"}, 1}, WF_NOT_FOUND,
                   "\"w\"");
}

TEST(a_mistake_in_the_graph_fails_the_compilation) {
    wf_output("sum", wf_add(float_input("x", "2"), float_input("y", "3")));
    assert_refused((wf_compile_options){0}, WF_INVALID_ARGUMENT, "float32[3]");
}

TEST(a_missing_graph_or_program_is_an_error) {
    assert_null(wf_compile(NULL, NULL, NULL));
    assert_null(wf_program_model(NULL));
    assert_int_equal(wf_run(NULL, NULL, 0, NULL, 0, NULL, NULL), WF_INVALID_ARGUMENT);
    wf_program_free(NULL);
}

TEST(a_program_outlives_its_graph_and_an_output_its_program) {
    wf_tensor *weights = wf_convert_to_tensor(graph, FLOAT_VECTOR(1, 2, 3));
    wf_output("y", wf_multiply(float_input("x", "3"), weights));
    wf_program *program = wf_compile(graph, NULL, NULL);
    restart_graph();
    assert_string_equal(wf_model_input(wf_program_model(program), 0).name, "x");
    wf_array output = run_on(program, FLOAT_VECTOR(4, 5, 6), NULL);
    wf_program_free(program);
    assert_same_floats(output, FLOAT_VECTOR(4, 10, 18));
}

typedef struct caller {
    const wf_program *program;
    wf_array input;
    wf_array expected;
    int wrong_runs;
} caller;

static void *call_repeatedly(void *argument) {
    caller *self = argument;
    wf_array output = {0};
    for (int i = 0; i < 50; i++) {
        self->wrong_runs +=
            wf_run(self->program, &self->input, 1, &output, 1, NULL, NULL) != WF_OK ||
            memcmp(output.data, self->expected.data,
                   (size_t)wf_array_count(&output) * sizeof(float)) != 0;
    }
    wf_array_release(&output);
    return NULL;
}

TEST(a_program_runs_from_several_threads_at_once) {
    wf_output("y", wf_softmax(float_input("x", "rows, columns")));
    const wf_program *program = compiled(NULL);
    caller callers[4];
    pthread_t threads[IR_COUNT(callers)];
    for (size_t i = 0; i < IR_COUNT(callers); i++) {
        wf_array input = sample_floats(WF_SHAPE(300, 200 + (int64_t)i));
        callers[i] = (caller){program, input, run_on(program, input, NULL)};
        assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]), 0);
    }
    for (size_t i = 0; i < IR_COUNT(callers); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(callers[i].wrong_runs, 0);
    }
}

TEST(a_small_sum_into_the_callers_output_allocates_nothing) {
    wf_output("sum", wf_add(float_input("x", "n"), float_input("y", "n")));
    wf_array inputs[] = {sample_floats(WF_SHAPE(16)), sample_floats(WF_SHAPE(16))};
    float sums[16];
    wf_array output = wf_array_buffer(sums, sizeof(sums));
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_run_options options = {.allocator = &counter.allocator};
    assert_int_equal(wf_run(compiled(NULL), inputs, 2, &output, 1, &options, NULL), WF_OK);
    assert_int_equal(counter.calls, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_small_sum_into_the_callers_output_allocates_nothing),
        PROGRAM_TEST(one_program_serves_every_batch_size),
        PROGRAM_TEST(outputs_are_chosen_and_ordered_by_name),
        PROGRAM_TEST(an_input_that_no_output_needs_may_be_zeroed),
        PROGRAM_TEST(shapes_fix_sizes_and_leave_the_graph_as_it_was),
        PROGRAM_TEST(sizes_with_one_name_must_agree),
        PROGRAM_TEST(other_code_gives_the_same_values),
        PROGRAM_TEST(bad_options_are_named),
        PROGRAM_TEST(a_mistake_in_the_graph_fails_the_compilation),
        PROGRAM_TEST(a_missing_graph_or_program_is_an_error),
        PROGRAM_TEST(a_program_outlives_its_graph_and_an_output_its_program),
        PROGRAM_TEST(a_program_runs_from_several_threads_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
