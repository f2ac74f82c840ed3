// A process that compiles and runs for ever doesn't grow. A leak checker misses what this sees:
// memory that LLVM or a cache still points to, and mappings.
//
//     scale_steady_memory_test [COMPILES RUNS]
#include <malloc.h>
#include <stdlib.h>
#include <weft/weft.h>

#include "tests/support/children.h"
#include "tests/support/test.h"

enum {
    // More than wf_eval() keeps.
    WARM_UP_CYCLES = 80,
    MOST_NEW_MAPPINGS = 4,
    MOST_NEW_MEGABYTES = 8,
    MOST_NEW_HEAP_BYTES = 64 << 10,
};

static long compile_count = 40;
static long run_count = 20000;

static double heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)heap.uordblks + (double)heap.hblkhd;
}

static void assert_steady(void (*cycle)(long number), long count) {
    for (long i = 0; i < WARM_UP_CYCLES; i++) {
        cycle(i);
    }
    memory_use before = memory_in_use();
    double heap = -heap_bytes();
    for (long i = 0; i < count; i++) {
        cycle(WARM_UP_CYCLES + i);
    }
    heap += heap_bytes();
    memory_use after = memory_in_use();
    double resident = after.resident_megabytes - before.resident_megabytes;
    printf("%ld cycles: %+.0f bytes of heap, %+.1f MB resident, %+d mappings\n", count, heap,
           resident, after.mappings - before.mappings);
    if (!is_sanitized()) {
        assert_true(heap < MOST_NEW_HEAP_BYTES && resident < MOST_NEW_MEGABYTES);
        assert_true(after.mappings - before.mappings <= MOST_NEW_MAPPINGS);
    }
}

static bool stop_in_back_end(const wf_progress *progress, __attribute__((unused)) void *context) {
    return progress->stage[0] != 'a';
}

// No two have the same names, constants or code.
static wf_graph *graph_number(long number) {
    char name[32];
    snprintf(name, sizeof(name), "x%ld", number);
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, name, WF_INT32, "n");
    wf_tensor *scaled = wf_multiply(x, wf_scalar_int(graph, number + 2));
    wf_output("y", wf_gather(wf_sort(scaled, 0, NULL), x, 0, NULL));
    return graph;
}

// One run in four fails.
static void run_program(const wf_program *program, long number) {
    static int32_t indices[3000];
    indices[0] = number % 4 == 0 ? -1 : 0;
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(number % 64 == 1 ? 3000 : 8), indices);
    wf_array output = {0};
    assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, NULL),
                     indices[0] < 0 ? WF_INVALID_ARGUMENT : WF_OK);
    wf_array_release(&output);
}

// One in four is cancelled, and one in four is refused.
static void compile_and_free(long number) {
    wf_graph *graph = graph_number(number);
    wf_compile_options options = {.progress = number % 4 == 2 ? stop_in_back_end : NULL,
                                  .shapes = &(wf_shape_binding){"absent", "1"},
                                  .shape_count = number % 4 == 3};
    wf_program *program = wf_compile(graph, &options, NULL);
    assert_true((program != NULL) == (number % 4 < 2));
    if (program != NULL) {
        run_program(program, number);
    }
    wf_program_free(program);
    wf_graph_free(graph);
}

static void evaluate(long number) {
    wf_graph *graph = wf_graph_new();
    wf_array value = {0};
    assert_int_equal(wf_eval(wf_ones(graph, WF_INT32, WF_SIZES(1000 + number)), &value, NULL),
                     WF_OK);
    wf_array_release(&value);
    wf_graph_free(graph);
}

static wf_program *shared_program;

static void run_shared_program(long number) {
    run_program(shared_program, number);
}

TEST(compiling_and_freeing_keeps_memory_flat) {
    assert_steady(compile_and_free, compile_count);
}

TEST(evaluating_new_graphs_keeps_memory_flat) {
    assert_steady(evaluate, compile_count / 4);
    wf_eval_clear_cache();
}

TEST(running_keeps_memory_flat) {
    wf_graph *graph = graph_number(0);
    shared_program = wf_compile(graph, NULL, NULL);
    assert_steady(run_shared_program, run_count);
    wf_program_free(shared_program);
    wf_graph_free(graph);
}

int main(int count, char **words) {
    if (count == 3) {
        compile_count = strtol(words[1], NULL, 10);
        run_count = strtol(words[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiling_and_freeing_keeps_memory_flat),
        cmocka_unit_test(evaluating_new_graphs_keeps_memory_flat),
        cmocka_unit_test(running_keeps_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
