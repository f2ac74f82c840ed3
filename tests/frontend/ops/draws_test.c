// Which draws are the same and which are fresh, and the code that they compile to.
#include "tests/support/draws.h"

#include <pthread.h>
#include <string.h>

#include "tests/support/cpu_levels.h"
#include "tests/support/graph_text.h"

enum {
    NO_SEED = -1,
    COUNT = 67,
    // Fresh draws of that many floats agree at more positions than this once in 10^21 times.
    CHANCE_MATCHES = 3,
};

#define assert_same(a, b) assert_int_equal(count_matches(a, b), wf_array_count(&(a)))
#define assert_fresh(a, b) assert_true(count_matches(a, b) <= CHANCE_MATCHES)

static wf_array row_of(wf_array rows, int64_t row) {
    return wf_array_wrap(WF_FLOAT32, WF_SHAPE(COUNT), (const float *)rows.data + (row * COUNT));
}

static void assert_all_rows_fresh(wf_array rows) {
    for (int64_t row = 0; row < wf_array_count(&rows) / COUNT; row++) {
        for (int64_t earlier = 0; earlier < row; earlier++) {
            assert_fresh(row_of(rows, row), row_of(rows, earlier));
        }
    }
}

// Seeds -------------------------------------------------------------------------------------------

// The values are those of TensorFlow 2.19.
TEST(seeds_pair_as_in_a_tensorflow_graph) {
    assert_tensor(seeded_uniform(WF_SIZES(2), 0), "float32[2]", 0.10086262, 0.9701668);
    wf_set_random_seed(graph, 7);
    assert_tensor(seeded_uniform(WF_SIZES(2), NO_SEED), "float32[2]", 0.7537285, 0.0779376);
    assert_tensor(seeded_uniform(WF_SIZES(2), 9), "float32[2]", 0.5363449, 0.47323656);
    assert_tensor(seeded_uniform(WF_SIZES(2), NO_SEED), "float32[2]", 0.46037483, 0.9285182);
    wf_set_random_seed(graph, -3);
    assert_tensor(seeded_uniform(WF_SIZES(2), 1LL << 40), "float32[2]", 0.23384082, 0.4361807);
    wf_set_random_seed(graph, 0);
    assert_tensor(seeded_uniform(WF_SIZES(2), 0), "float32[2]", 0.019757032, 0.0070421696);
}

TEST(two_calls_without_their_own_seeds_are_two_draws) {
    wf_tensor *draws[6];
    for (size_t i = 0; i < IR_COUNT(draws); i++) {
        if (i == 2 || i == 4) {
            wf_set_random_seed(graph, 1);
        }
        draws[i] = seeded_uniform(WF_SIZES(COUNT), NO_SEED);
    }
    assert_all_rows_fresh(first_draw(wf_stack(wf_list_of(IR_COUNT(draws), draws), 0)));
}

TEST(one_node_is_one_draw_wherever_it_is_inlined) {
    for (int64_t seed = NO_SEED; seed <= 0; seed++) {
        wf_tensor *noise = seeded_uniform(WF_SIZES(COUNT), seed);
        wf_tensor *backwards = wf_reverse(wf_negative(noise), WF_ALL_AXES);
        wf_array both = first_draw(wf_stack(WF_LIST(noise, backwards), 0));
        for (int i = 0; i < COUNT; i++) {
            assert_true(element_of(both, i) == -element_of(both, (2 * COUNT) - 1 - i));
        }
    }
}

TEST(without_seeds_no_two_runs_or_programs_agree) {
    const wf_program *program = compiled_draw(seeded_uniform(WF_SIZES(COUNT), NO_SEED), NULL);
    wf_array first = next_draw(program, NULL);
    assert_fresh(first, next_draw(program, &(wf_run_options){.state = &(wf_state){0}}));
    assert_fresh(first, next_draw(compiled(NULL), NULL));
}

// Runs --------------------------------------------------------------------------------------------

TEST(each_program_counts_its_own_runs) {
    const wf_program *program = compiled_draw(seeded_uniform(WF_SIZES(COUNT), 1), NULL);
    const wf_program *twin = compiled(NULL);
    wf_array first = next_draw(program, NULL);
    wf_array second = next_draw(program, NULL);
    assert_fresh(first, second);
    assert_same(first, next_draw(twin, NULL));
    assert_same(second, next_draw(twin, NULL));
}

TEST(a_given_state_replaces_the_programs_and_counts_each_run_once) {
    wf_tensor *noise = seeded_uniform(WF_SIZES(COUNT), 1);
    const wf_program *program =
        compiled_draw(wf_add(noise, seeded_uniform(WF_SIZES(COUNT), 2)), NULL);
    wf_state own = {.run_count = 1};
    wf_run_options options = {.state = &own};
    size_t bytes = 0;
    assert_int_equal(wf_model_scratch_bytes(wf_program_model(program), &(wf_array){0}, 1, &options,
                                            &bytes, NULL),
                     WF_OK);
    wf_array second = next_draw(program, &options);
    assert_int_equal(own.run_count, 2);
    assert_fresh(second, next_draw(program, NULL));
    assert_same(second, next_draw(program, NULL));
}

TEST(a_model_without_a_state_still_draws_afresh) {
    const wf_model *model =
        wf_program_model(compiled_draw(seeded_uniform(WF_SIZES(COUNT), 1), NULL));
    wf_array rows = sample_floats(WF_SHAPE(3, COUNT));
    for (int run = 0; run < 3; run++) {
        wf_array output = row_of(rows, run);
        assert_int_equal(wf_model_run(model, &(wf_array){0}, 1, &output, 1, NULL, NULL), WF_OK);
    }
    assert_all_rows_fresh(rows);
}

enum {
    THREADS = 4,
    RUNS_EACH = 200
};

typedef struct runner {
    pthread_t thread;
    const wf_program *program;
    float *rows;
} runner;

static void *run_often(void *argument) {
    const runner *self = argument;
    for (size_t run = 0; run < RUNS_EACH; run++) {
        wf_array output = wf_array_buffer(self->rows + (run * COUNT), COUNT * sizeof(float));
        wf_run(self->program, &(wf_array){0}, 1, &output, 1, NULL, NULL);
    }
    return NULL;
}

TEST(concurrent_runs_take_distinct_counts) {
    const wf_program *program = compiled_draw(seeded_uniform(WF_SIZES(COUNT), 1), NULL);
    wf_array rows = sample_floats(WF_SHAPE(THREADS, RUNS_EACH, COUNT));
    runner runners[THREADS];
    for (int64_t i = 0; i < THREADS; i++) {
        runners[i] = (runner){.program = program, .rows = row_of(rows, i * RUNS_EACH).data};
        assert_int_equal(pthread_create(&runners[i].thread, NULL, run_often, &runners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(runners[i].thread, NULL), 0);
    }
    assert_all_rows_fresh(rows);
    wf_state after = {.run_count = (uint64_t)THREADS * RUNS_EACH};
    wf_array next = next_draw(program, &(wf_run_options){.state = &after});
    assert_same(next, next_draw(program, NULL));
}

TEST(evaluations_are_the_runs_of_their_graph) {
    const wf_program *program = compiled_draw(seeded_uniform(WF_SIZES(COUNT), 1), NULL);
    wf_array runs[] = {next_draw(program, NULL), {0}};
    runs[1] = next_draw(program, NULL);
    wf_array value = sample_floats(WF_SHAPE(COUNT));
    for (int graphs = 0; graphs < 2; graphs++) {
        restart_graph();
        wf_tensor *noise = seeded_uniform(WF_SIZES(COUNT), 1);
        for (size_t call = 0; call < IR_COUNT(runs); call++) {
            assert_int_equal(wf_eval(noise, &value, NULL), WF_OK);
            assert_same(value, runs[call]);
        }
    }
    wf_eval_clear_cache();
}

// Maps --------------------------------------------------------------------------------------------

static wf_tensor *draw_row(wf_tensor *element, void *seed) {
    (void)element;
    return seeded_uniform(WF_SIZES(COUNT), *(const int64_t *)seed);
}

static wf_tensor *draw_rows(wf_tensor *elements, void *seed) {
    return wf_map_fn(draw_row, elements, &(wf_map_options){seed});
}

static wf_tensor *just_context(wf_tensor *element, void *context) {
    (void)element;
    return context;
}

TEST(every_element_of_nested_maps_draws_afresh_in_every_run) {
    for (int64_t seed = NO_SEED; seed <= 0; seed++) {
        restart_graph();
        wf_output("y", wf_map_fn(draw_rows, float_input("x", "n, 5"), &(wf_map_options){&seed}));
        const wf_program *program = compiled(NULL);
        wf_array input = sample_floats(WF_SHAPE(5, 5));
        wf_array rows = sample_floats(WF_SHAPE(3, 25, COUNT));
        for (int64_t run = 0; run < 3; run++) {
            memcpy(row_of(rows, run * 25).data, run_on(program, input, NULL).data,
                   sizeof(float[25][COUNT]));
        }
        assert_all_rows_fresh(rows);
    }
}

TEST(a_draw_from_outside_a_map_is_the_same_for_every_element) {
    wf_map_options options = {seeded_uniform(WF_SIZES(COUNT), NO_SEED)};
    wf_array rows =
        first_draw(wf_map_fn(just_context, wf_zeros(graph, WF_BOOL, WF_SIZES(2)), &options));
    wf_array first = row_of(rows, 0);
    assert_same(first, row_of(rows, 1));
}

// Code --------------------------------------------------------------------------------------------

static void build_noisy_dropout(const char *sizes) {
    restart_graph();
    wf_set_random_seed(graph, 1);
    wf_tensor *x = float_input("x", sizes);
    wf_tensor *is_kept = wf_less(seeded_uniform(WF_SIZES(wf_shape_of(x)), NO_SEED), SCALAR(0.9));
    wf_tensor *noise = wf_random_normal(graph, WF_SIZES(wf_shape_of(x)), NULL);
    wf_output("y", wf_where(is_kept, wf_add(x, noise), SCALAR(0)));
}

TEST(noisy_dropout_is_one_kernel_that_stores_no_noise) {
    static const char *const cases[] = {"200", "100000", "100002", "100003", "n", "n, m"};
    for (size_t i = 0; i < IR_COUNT(cases); i++) {
        build_noisy_dropout(cases[i]);
        const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"});
        assert_int_equal(count_occurrences(loops, ": parallel tile"), 1);
        assert_contains(loops, "with 0 bytes of scratch");
        assert_contains(loops, "store float32x16 output0");
        assert_int_equal(count_occurrences(loops, "store "), count_occurrences(loops, " output0["));
        assert_int_equal(count_occurrences(loops, "load "),
                         count_occurrences(loops, " input0[") +
                             count_occurrences(loops, "load uint64 t"));
        // Two draws of twenty products at most, for each four vectors that are stored.
        assert_true(count_occurrences(loops, "multiply uint64x16") <=
                    10 * count_occurrences(loops, "store float32x16"));
    }
}

TEST(draws_do_not_depend_on_threads_or_optimisation) {
    static const int64_t counts[] = {0, 1, 2, 3, 4, 65, 8192, 8193, 100002, 100003};
    build_noisy_dropout("n");
    const wf_program *fused = compiled(NULL);
    const wf_program *plain = compiled(&(wf_compile_options){.unoptimized = true});
    for (size_t i = 0; i < IR_COUNT(counts); i++) {
        wf_array input = sample_floats(WF_SHAPE(counts[i]));
        wf_array expected = run_on(plain, input, &(wf_run_options){.state = &(wf_state){7}});
        for (int threads = 1; threads <= 5; threads += 2) {
            wf_run_options options = {.threads = threads, .state = &(wf_state){7}};
            assert_same(expected, run_on(fused, input, &options));
        }
    }
}

TEST(a_shorter_draw_is_the_start_of_a_longer_one_at_every_cpu_level) {
    wf_array longer = first_draw(seeded_uniform(WF_SIZES(20000), 1));
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        for (int64_t rows = 5997; rows < 6000; rows++) {
            restart_graph();
            wf_compile_options options = {.cpu = runnable_cpu(level)};
            wf_array draw =
                next_draw(compiled_draw(seeded_uniform(WF_SIZES(rows, 3), 1), &options), NULL);
            assert_memory_equal(draw.data, longer.data, sizeof(float[3]) * (size_t)rows);
        }
    }
}

// Philox ------------------------------------------------------------------------------------------

// The known answers that are published with the generator, as counter, key and result.
TEST(philox_gives_the_published_answers) {
    static const uint32_t answers[][10] = {
        {0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
        {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
        {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09,
         0x94fdcceb, 0x5001e420, 0x24126ea1},
    };
    static const char text[] = "weft 1\ngraph {\n"
                               "%low: uint64[n] = input(\"low\")\n"
                               "%high: uint64[n] = input(\"high\")\n"
                               "%key: uint64[n] = input(\"key\")\n"
                               "%word: uint64[n] = input(\"word\")\n"
                               "%y = philox(%low, %high, %key, %word)\n}\n";
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    uint64_t operands[4][COUNT];
    uint32_t expected[COUNT];
    wf_array inputs[4];
    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t *answer = answers[i % IR_COUNT(answers)];
        for (size_t operand = 0; operand < 3; operand++) {
            memcpy(&operands[operand][i], &answer[2 * operand], sizeof(uint64_t));
        }
        operands[3][i] = i % 4;
        expected[i] = answer[6 + (i % 4)];
    }
    for (size_t i = 0; i < IR_COUNT(inputs); i++) {
        inputs[i] = wf_array_wrap(WF_UINT64, WF_SHAPE(COUNT), operands[i]);
    }
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        uint32_t words[COUNT] = {0};
        wf_array output = wf_array_buffer(words, sizeof(words));
        assert_int_equal(run_on_cpu(graph, runnable_cpu(level), inputs, &output), WF_OK);
        assert_memory_equal(words, expected, sizeof(words));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(seeds_pair_as_in_a_tensorflow_graph),
        PROGRAM_TEST(two_calls_without_their_own_seeds_are_two_draws),
        PROGRAM_TEST(one_node_is_one_draw_wherever_it_is_inlined),
        PROGRAM_TEST(without_seeds_no_two_runs_or_programs_agree),
        PROGRAM_TEST(each_program_counts_its_own_runs),
        PROGRAM_TEST(a_given_state_replaces_the_programs_and_counts_each_run_once),
        PROGRAM_TEST(a_model_without_a_state_still_draws_afresh),
        PROGRAM_TEST(concurrent_runs_take_distinct_counts),
        PROGRAM_TEST(evaluations_are_the_runs_of_their_graph),
        PROGRAM_TEST(every_element_of_nested_maps_draws_afresh_in_every_run),
        PROGRAM_TEST(a_draw_from_outside_a_map_is_the_same_for_every_element),
        PROGRAM_TEST(noisy_dropout_is_one_kernel_that_stores_no_noise),
        PROGRAM_TEST(draws_do_not_depend_on_threads_or_optimisation),
        PROGRAM_TEST(a_shorter_draw_is_the_start_of_a_longer_one_at_every_cpu_level),
        WITH_FIXED_SIZES(philox_gives_the_published_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
