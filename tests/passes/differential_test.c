// Random programs give the same results with and without optimisation, at every CPU level, and
// touch no memory but their own. Those with control flow also agree with a plainer form of
// themselves. `passes_differential_test FIRST COUNT [PATTERN]` tries other seeds, in the tests that
// match.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "frontend/graph.h"
#include "ir/dtype.h"
#include "ir/target.h"
#include "runtime/cpu.h"
#include "tests/support/random_program.h"
#include "tests/support/test.h"

enum {
    DEFAULT_SEEDS = 64,
    DEFAULT_CONTROL_SEEDS = 24,
    DEFAULT_UPDATE_SEEDS = 12,
    PAGE_BYTES = 4096,
    ALLOCATOR_ALIGNMENT = 64,
    // Fills new memory, so that an element that is never written doesn't pass for a zero.
    POISON = 0x5a
};

static uint64_t first_seed;
static uint64_t seed_count; // or 0 for the default
static uint64_t seed;
static random_program sample;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

// Memory that starts or ends right at a page that faults.
static void *allocate_guarded(size_t bytes, bool guards_end) {
    size_t inner = round_up(bytes, PAGE_BYTES);
    char *pages =
        mmap(NULL, PAGE_BYTES + inner + PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + PAGE_BYTES, inner, PROT_READ | PROT_WRITE), 0);
    memset(pages + PAGE_BYTES, POISON, inner);
    return pages + PAGE_BYTES + (guards_end ? inner - bytes : 0);
}

static void release_guarded(__attribute__((unused)) void *context, void *block, size_t bytes) {
    char *pages = (char *)block - (uintptr_t)block % PAGE_BYTES - PAGE_BYTES;
    munmap(pages, PAGE_BYTES + round_up(bytes, PAGE_BYTES) + PAGE_BYTES);
}

static void *allocate_temporary(void *guards_end, size_t bytes) {
    return allocate_guarded(round_up(bytes, ALLOCATOR_ALIGNMENT), *(bool *)guards_end);
}

static wf_array guarded_like(const wf_array *array, bool guards_end) {
    size_t bytes = (size_t)wf_array_count(array) * wf_dtype_size(array->dtype);
    return wf_array_wrap(array->dtype, array->shape, allocate_guarded(bytes, guards_end));
}

static void assert_same_shape(wf_shape actual, wf_shape expected) {
    assert_int_equal(actual.rank, expected.rank);
    assert_memory_equal(actual.sizes, expected.sizes, (size_t)actual.rank * sizeof(int64_t));
}

// The signs of zeros and of NaNs depend on the order of operations, and are not compared.
static bool is_same_number(wf_dtype dtype, uint64_t a, uint64_t b) {
    if (a == b || !ir_dtype_is(dtype, IR_FLOAT)) {
        return a == b;
    }
    double x = ir_bits_to_double(dtype, a);
    double y = ir_bits_to_double(dtype, b);
    return x == y || (isnan(x) && isnan(y));
}

static void assert_same_array(const wf_array *actual, const wf_array *expected, const char *cpu) {
    assert_same_shape(actual->shape, expected->shape);
    wf_dtype part = ir_dtype_part(actual->dtype);
    for (int64_t i = 0; i < wf_array_count(actual) * (part == actual->dtype ? 1 : 2); i++) {
        uint64_t a = ir_bits_load(part, actual->data, i);
        uint64_t b = ir_bits_load(part, expected->data, i);
        if (!is_same_number(part, a, b)) {
            fail_msg("on %s, %s number %lld has the bits %llx, not %llx", cpu, wf_dtype_name(part),
                     (long long)i, (unsigned long long)a, (unsigned long long)b);
        }
    }
}

static void check_run(const wf_program *program, const wf_array *expected, const char *cpu,
                      bool guards_end) {
    wf_array inputs[RANDOM_MAX_INPUTS] = {0};
    wf_array outputs[RANDOM_MAX_OUTPUTS];
    for (size_t i = 0; i < sample.input_count; i++) {
        inputs[i] = guarded_like(&sample.inputs[i], guards_end);
        if (inputs[i].capacity > 0) {
            memcpy(inputs[i].data, sample.inputs[i].data, inputs[i].capacity);
        }
    }
    for (size_t i = 0; i < sample.output_count; i++) {
        outputs[i] = guarded_like(&expected[i], guards_end);
    }
    wf_allocator allocator = {allocate_temporary, release_guarded, &guards_end};
    wf_run_options options = {.threads = guards_end ? 1 : 3, .allocator = &allocator};
    wf_error error;
    wf_run(program, inputs, sample.input_count, outputs, sample.output_count, &options, &error);
    assert_string_equal(error.message, "");
    for (size_t i = 0; i < sample.output_count; i++) {
        assert_same_array(&outputs[i], &expected[i], cpu);
        release_guarded(NULL, outputs[i].data, outputs[i].capacity);
    }
    for (size_t i = 0; i < sample.input_count; i++) {
        release_guarded(NULL, inputs[i].data, inputs[i].capacity);
    }
}

static wf_program *compile_sample(wf_compile_options options) {
    wf_error error;
    wf_program *program = wf_compile(sample.graph, &options, &error);
    assert_string_equal(error.message, "");
    return program;
}

static void run_on_one_thread(const wf_program *program, wf_array *outputs) {
    wf_error error;
    wf_run(program, sample.inputs, sample.input_count, outputs, sample.output_count,
           &(wf_run_options){.threads = 1}, &error);
    assert_string_equal(error.message, "");
}

// With fractions, the order of a sum shows in its result.
static void make_inputs_inexact(void) {
    for (size_t i = 0; i < sample.input_count; i++) {
        const wf_array *input = &sample.inputs[i];
        for (int64_t j = 0; input->dtype == WF_FLOAT32 && j < wf_array_count(input); j++) {
            ((float *)input->data)[j] /= 7;
        }
    }
}

// Runs the seed's program in one style without optimisation, and holds another style to that.
static void check_seed(random_style reference, random_style style) {
    wf_array expected[RANDOM_MAX_OUTPUTS] = {0};
    random_program_make(&sample, seed, reference);
    wf_program *program = compile_sample((wf_compile_options){.unoptimized = true});
    run_on_one_thread(program, expected);
    if (style != reference) {
        wf_program_free(program);
        random_program_free(&sample);
        random_program_make(&sample, seed, style);
        program = compile_sample((wf_compile_options){.unoptimized = true});
    }
    check_run(program, expected, "unoptimised code", true);
    for (int level = 1; level <= (int)rt_host_cpu_level(); level++) {
        const char *cpu = ir_target_of_level(ir_host_architecture(), level)->name;
        wf_program_free(program);
        program = compile_sample((wf_compile_options){.cpu = cpu});
        check_run(program, expected, cpu, true);
        check_run(program, expected, cpu, false);
    }
    make_inputs_inexact();
    run_on_one_thread(program, expected);
    check_run(program, expected, "several threads", false);
    wf_program_free(program);
    for (size_t i = 0; i < sample.output_count; i++) {
        assert_same_shape(expected[i].shape, sample.output_shapes[i]);
        wf_array_release(&expected[i]);
    }
    random_program_free(&sample);
}

static void check_seeds(uint64_t usual_count, random_style reference, random_style style) {
    uint64_t end = first_seed + (seed_count > 0 ? seed_count : usual_count);
    for (seed = first_seed; seed < end; seed++) {
        check_seed(reference, style);
    }
}

TEST(neither_optimisation_nor_threads_change_a_result) {
    check_seeds(DEFAULT_SEEDS, RANDOM_OPERATIONS, RANDOM_OPERATIONS);
}

TEST(control_flow_gives_what_its_plain_form_gives) {
    check_seeds(DEFAULT_CONTROL_SEEDS, RANDOM_PLAIN_CONTROL, RANDOM_CONTROL);
}

// Each output is also assigned to a variable of its name.
static void assign_outputs(const wf_array *like) {
    for (size_t i = 0; i < sample.output_count; i++) {
        ir_output output = sample.graph->ir->outputs.items[i];
        wf_sizes sizes = {like[i].shape.rank};
        for (int axis = 0; axis < sizes.count; axis++) {
            sizes.items[axis] = WF_SIZE(like[i].shape.sizes[axis]);
        }
        wf_assign(wf_variable(output.name, wf_ones(sample.graph, like[i].dtype, sizes), NULL),
                  &(wf_tensor){sample.graph, output.node});
    }
}

static void check_as_updates(random_style style) {
    wf_array expected[RANDOM_MAX_OUTPUTS] = {0};
    random_program_make(&sample, seed, style);
    wf_program *program = compile_sample((wf_compile_options){.unoptimized = true});
    run_on_one_thread(program, expected);
    wf_program_free(program);
    assign_outputs(expected);
    wf_run_options options = {.store = wf_store_new()};
    assert_int_equal(wf_store_initialize(options.store, sample.graph, NULL), WF_OK);
    program = compile_sample((wf_compile_options){.no_outputs = true});
    assert_int_equal(wf_run(program, sample.inputs, sample.input_count, NULL, 0, &options, NULL),
                     WF_OK);
    for (size_t i = 0; i < sample.output_count; i++) {
        wf_array value = {0};
        wf_store_get(options.store, sample.graph->ir->outputs.items[i].name, &value, NULL);
        assert_same_array(&value, &expected[i], "a variable");
        wf_array_release(&value);
        wf_array_release(&expected[i]);
    }
    wf_program_free(program);
    wf_store_free(options.store);
    random_program_free(&sample);
}

TEST(every_pass_keeps_the_updates_of_variables) {
    uint64_t end = first_seed + (seed_count > 0 ? seed_count : DEFAULT_UPDATE_SEEDS);
    for (seed = first_seed; seed < end; seed++) {
        check_as_updates(seed % 2 == 0 ? RANDOM_OPERATIONS : RANDOM_CONTROL);
    }
}

static int show_failed_sample(__attribute__((unused)) void **state) {
    if (sample.graph != NULL) {
        char *text = wf_dump(sample.graph, "graph", NULL, NULL);
        print_error("seed %llu failed\n", (unsigned long long)seed);
        fputs(text == NULL ? "" : text, stderr);
        free(text);
        random_program_free(&sample);
    }
    return 0;
}

int main(int argument_count, char **arguments) {
    if (argument_count >= 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    if (argument_count == 4) {
        cmocka_set_test_filter(arguments[3]);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(neither_optimisation_nor_threads_change_a_result,
                                  show_failed_sample),
        cmocka_unit_test_teardown(control_flow_gives_what_its_plain_form_gives, show_failed_sample),
        cmocka_unit_test_teardown(every_pass_keeps_the_updates_of_variables, show_failed_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
