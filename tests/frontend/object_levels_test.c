// Objects with code for several CPU levels, and with their weights in a file.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/abi.h"
#include "runtime/cpu.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    WIDTH = 300,
    WEIGHT_BYTES = sizeof(float) * WIDTH * WIDTH,
    ROWS = 37,
};

static void *library;

static int unload(void **state) {
    if (library != NULL) {
        dlclose(library);
        library = NULL;
    }
    return free_programs(state);
}

#define OBJECT_TEST(name) cmocka_unit_test_setup_teardown(name, start_programs, unload)

static void build_layer(wf_tensor *(*make_weights)(wf_tensor *),
                        wf_tensor *(*finish)(wf_tensor *)) {
    restart_graph();
    wf_tensor *weights = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(WIDTH, WIDTH)));
    wf_output("y", finish(wf_matmul(float_input("x", "n, 300"), make_weights(weights), NULL)));
}

static const wf_model *load_model(const wf_compile_options *options) {
    write_object("layer.o", options);
    assert_succeeds(C_COMPILER, "-shared", "layer.o", RUNTIME_LIBRARY, "-lm", "-o", "layer.so");
    library = dlopen("./layer.so", RTLD_NOW);
    assert_non_null(library);
    return dlsym(library, "layer_model");
}

static wf_error run_model(const wf_model *model, wf_weights weights, wf_array *output) {
    wf_array input = sample_floats(WF_SHAPE(ROWS, WIDTH));
    wf_run_options options = {.threads = 1, .weights = weights};
    wf_error error;
    wf_model_run(model, &input, 1, output, 1, &options, &error);
    return error;
}

static void assert_runs_as_the_graph(const wf_model *model, wf_weights weights, const char *cpu) {
    const wf_program *program = compiled(&(wf_compile_options){.cpu = cpu});
    wf_array expected = run_on(program, sample_floats(WF_SHAPE(ROWS, WIDTH)), NULL);
    wf_array output = {0};
    assert_string_equal(run_model(model, weights, &output).message, "");
    assert_memory_equal(output.data, expected.data, sizeof(float) * ROWS * WIDTH);
    wf_array_release(&output);
}

static void assert_refuses(const wf_model *model, wf_weights weights, const char *cause) {
    wf_array output = {0};
    wf_error error = run_model(model, weights, &output);
    assert_contains(error.message, cause);
    assert_null(output.data);
}

static off_t size_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_size;
}

static wf_weights mapped(const char *path) {
    wf_weights weights;
    assert_int_equal(wf_weights_map(&weights, path, NULL), WF_OK);
    return weights;
}

TEST(each_level_of_a_default_object_gives_the_bits_of_that_cpu) {
    build_layer(wf_identity, wf_tanh);
    const wf_model *model = load_model(NULL);
    assert_runs_as_the_graph(model, (wf_weights){0}, "all");
    const char *names[] = {"x86-64-v4", "x86-64-v3", "x86-64"};
    const int levels[] = {4, 3, 1};
    for (size_t i = 0; i < IR_COUNT(levels); i++, model = model->fallback) {
        assert_int_equal(model->cpu_level, levels[i]);
        if (levels[i] <= (int)rt_host_cpu_level()) {
            assert_runs_as_the_graph(model, (wf_weights){0}, names[i]);
        }
    }
    assert_null(model);
}

TEST(a_run_passes_over_the_levels_that_its_processor_lacks) {
    build_layer(wf_identity, wf_tanh);
    wf_model newer = *load_model(&(wf_compile_options){.cpu = "x86-64-v2,x86-64"});
    assert_int_equal(newer.cpu_level, 2);
    newer.cpu_level = rt_host_cpu_level() + 1;
    newer.entry = NULL;
    assert_runs_as_the_graph(&newer, (wf_weights){0}, "x86-64");
    newer.fallback = NULL;
    assert_refuses(&newer, (wf_weights){0}, "FAILED_PRECONDITION: the model needs");
}

TEST(the_levels_share_one_copy_of_the_weights) {
    build_layer(wf_negative, wf_tanh);
    write_object("one.o", &(wf_compile_options){.cpu = "x86-64-v4"});
    write_object("all.o", NULL);
    assert_in_range(size_of("one.o"), WEIGHT_BYTES, 3 * WEIGHT_BYTES / 2);
    assert_in_range(size_of("all.o") - size_of("one.o"), 1, WEIGHT_BYTES / 4);
}

TEST(weights_in_a_file_are_mapped_and_stay_out_of_the_object) {
    build_layer(wf_identity, wf_tanh);
    const wf_model *model = load_model(&(wf_compile_options){.weights_file = "layer.weights"});
    assert_in_range(size_of("layer.o"), 1, WEIGHT_BYTES / 4);
    wf_weights weights = mapped("layer.weights");
    assert_int_equal(weights.bytes, size_of("layer.weights"));
    assert_runs_as_the_graph(model, weights, NULL);
    wf_weights_unmap(&weights);
    assert_null(weights.data);
    wf_weights_unmap(&weights);
    wf_weights_unmap(NULL);
}

TEST(retrained_weights_fit_the_same_code_and_no_other) {
    build_layer(wf_identity, wf_tanh);
    const wf_model *model = load_model(&(wf_compile_options){.weights_file = "layer.weights"});
    build_layer(wf_identity, wf_sigmoid);
    write_object("layer.o", &(wf_compile_options){.weights_file = "other.weights"});
    wf_weights other = mapped("other.weights");
    assert_refuses(model, other, "FAILED_PRECONDITION: the weights were compiled for other code");
    wf_weights_unmap(&other);
    restart_graph();
    wf_array values = sample_floats(WF_SHAPE(WIDTH, WIDTH));
    ((float *)values.data)[5] = -3;
    wf_tensor *retrained = wf_identity(wf_convert_to_tensor(graph, values));
    wf_output("y", wf_tanh(wf_matmul(float_input("x", "n, 300"), retrained, NULL)));
    write_object("layer.o", &(wf_compile_options){.weights_file = "retrained.weights"});
    wf_weights weights = mapped("retrained.weights");
    assert_runs_as_the_graph(model, weights, NULL);
    wf_weights_unmap(&weights);
}

TEST(wrong_weights_are_refused) {
    build_layer(wf_identity, wf_tanh);
    wf_compile_options options = {.cpu = "x86-64", .weights_file = "layer.weights"};
    const wf_model *model = load_model(&options);
    wf_weights weights = mapped("layer.weights");
    const char *bytes = weights.data;
    assert_refuses(model, (wf_weights){0}, "the run's options have no `weights`");
    assert_refuses(model, (wf_weights){bytes, weights.bytes - 1}, "DATA_LOSS");
    assert_refuses(model, (wf_weights){bytes, 10}, "are not a file that was written with");
    assert_refuses(model, (wf_weights){bytes + 64, 640}, "are not a file that was written with");
    assert_refuses(model, (wf_weights){bytes + 8, 640}, "not aligned to 64 bytes");
    assert_refuses(wf_program_model(compiled(NULL)), weights, "the model holds its own");
    wf_weights_unmap(&weights);
}

TEST(a_file_of_weights_that_cannot_be_mapped_or_written_is_named) {
    wf_weights weights;
    wf_error error;
    assert_int_equal(wf_weights_map(&weights, "missing", &error), WF_NOT_FOUND);
    assert_contains(error.message, "\"missing\"");
    assert_int_equal(wf_weights_map(&weights, ".", &error), WF_FAILED_PRECONDITION);
    assert_int_equal(wf_weights_map(&weights, NULL, &error), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_weights_map(NULL, "missing", &error), WF_INVALID_ARGUMENT);
    build_layer(wf_identity, wf_tanh);
    wf_compile_options options = {.cpu = "x86-64", .weights_file = "./layer.h"};
    assert_int_equal(wf_compile_to_object(graph, "layer.o", &options, &error), WF_INVALID_ARGUMENT);
    options.weights_file = "missing/layer.weights";
    assert_int_equal(wf_compile_to_object(graph, "layer.o", &options, &error), WF_NOT_FOUND);
    assert_int_equal(count_entries("."), 0);
    assert_null(wf_compile(graph, &options, &error));
    assert_contains(error.message, "only for wf_compile_to_object()");
}

TEST(constants_fold_to_the_same_bits_whatever_processor_compiles_them) {
    wf_array values = sample_floats(WF_SHAPE(WIDTH, WIDTH));
    wf_output("y", wf_tanh(float_input("x", "300, 300")));
    wf_array lowest = run_on(compiled(&(wf_compile_options){.cpu = "x86-64"}), values, NULL);
    restart_graph();
    wf_tensor *folded = wf_tanh(wf_convert_to_tensor(graph, values));
    wf_output("y", wf_minimum(folded, float_input("x", "300, 300")));
    wf_array ones = sample_floats(WF_SHAPE(WIDTH, WIDTH));
    for (int i = 0; i < WIDTH * WIDTH; i++) {
        ((float *)ones.data)[i] = 1;
    }
    assert_memory_equal(run_on(compiled(NULL), ones, NULL).data, lowest.data, WEIGHT_BYTES);
}

TEST(one_model_s_runs_leave_another_s_draws_alone) {
    wf_tensor *x = float_input("x", "n, 300");
    wf_uniform_options seeded = {.seed = WF_SEED(1)};
    wf_output("y", wf_add(x, wf_random_uniform(graph, WF_SIZES(WIDTH), &seeded)));
    const wf_model *model = load_model(NULL);
    wf_array output = {0};
    assert_int_equal(run_model(wf_program_model(compiled(NULL)), (wf_weights){0}, &output).code,
                     WF_OK);
    wf_array_release(&output);
    assert_runs_as_the_graph(model, (wf_weights){0}, NULL);
    assert_int_equal(model->state->run_count, 1);
    assert_ptr_equal(model->fallback->state, model->state);
}

TEST(a_dump_for_several_levels_names_each) {
    build_layer(wf_identity, wf_tanh);
    const char *text = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v3,x86-64"});
    assert_contains(text, "# ==== loops for x86-64 ====");
    assert_contains(text, "# ==== loops for x86-64-v3 ====");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OBJECT_TEST(each_level_of_a_default_object_gives_the_bits_of_that_cpu),
        OBJECT_TEST(a_run_passes_over_the_levels_that_its_processor_lacks),
        OBJECT_TEST(the_levels_share_one_copy_of_the_weights),
        OBJECT_TEST(weights_in_a_file_are_mapped_and_stay_out_of_the_object),
        OBJECT_TEST(retrained_weights_fit_the_same_code_and_no_other),
        OBJECT_TEST(wrong_weights_are_refused),
        OBJECT_TEST(a_file_of_weights_that_cannot_be_mapped_or_written_is_named),
        OBJECT_TEST(constants_fold_to_the_same_bits_whatever_processor_compiles_them),
        OBJECT_TEST(one_model_s_runs_leave_another_s_draws_alone),
        OBJECT_TEST(a_dump_for_several_levels_names_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
