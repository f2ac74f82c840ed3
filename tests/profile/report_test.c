// Profiles from C, and the progress of a compilation.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    THREADS = 4,
    RUNS_EACH = 50
};

static const wf_compile_options profiled = {.profile = true};

static void build_layers(void) {
    wf_tensor *x = wf_named(wf_exp(float_input("x", "n, 40")), "first/exp");
    wf_output("y", wf_negative(wf_named(wf_sort(x, 1, NULL), "in order")));
}

static wf_profile *profile_of(const wf_program *program) {
    wf_error error;
    wf_profile *profile = wf_profile_new(wf_program_model(program), &error);
    assert_string_equal(error.message, "");
    return profile;
}

static const wf_profile_entry *find_kernel(wf_profile_report report, const char *kernel) {
    size_t i = 0;
    while (i < report.entry_count && strcmp(report.entries[i].kernel, kernel) != 0) {
        i++;
    }
    assert_true(i < report.entry_count);
    return &report.entries[i];
}

TEST(a_report_names_the_operations_and_accounts_for_all_the_time) {
    build_layers();
    const wf_program *program = compiled(&profiled);
    wf_profile *profile = profile_of(program);
    run_on(program, sample_floats(WF_SHAPE(30, 40)), &(wf_run_options){.profile = profile});
    wf_profile_report report = wf_profile_read(profile);
    assert_int_equal(report.runs, 1);
    const wf_profile_entry *first = find_kernel(report, "kernel0");
    assert_string_equal(first->kind, "kernel");
    assert_string_equal(first->ops[0].op, "exp");
    assert_string_equal(first->ops[0].name, "first/exp");
    assert_string_equal(find_kernel(report, "kernel1")->ops[0].name, "in order");
    int64_t sum = report.outside_nanoseconds;
    for (size_t i = 0; i < report.entry_count; i++) {
        assert_true(i == 0 || report.entries[i].nanoseconds <= report.entries[i - 1].nanoseconds);
        sum += report.entries[i].nanoseconds;
    }
    assert_true(sum > 0 && sum == report.nanoseconds);
    wf_profile_free(profile);
}

TEST(a_gradient_is_listed_apart_under_its_operations_name) {
    wf_tensor *x = float_input("x", "n");
    wf_output("y", wf_gradient(wf_named(wf_tanh(x), "gate"), x));
    wf_profile *profile = profile_of(compiled(&profiled));
    const wf_profile_entry *kernel = find_kernel(wf_profile_read(profile), "kernel0");
    assert_int_equal(kernel->op_count, 2);
    assert_string_equal(kernel->ops[0].name, "gate");
    assert_string_equal(kernel->ops[1].name, "gate (gradient)");
    wf_profile_free(profile);
}

TEST(only_real_runs_with_the_profile_count_until_it_is_reset) {
    build_layers();
    const wf_program *program = compiled(&profiled);
    wf_run_options options = {.profile = profile_of(program)};
    wf_array x = sample_floats(WF_SHAPE(3, 40));
    run_on(program, x, &options);
    wf_profile_reset(options.profile);
    run_on(program, x, NULL);
    size_t bytes = 0;
    wf_model_scratch_bytes(wf_program_model(program), &x, 1, &options, &bytes, NULL);
    run_on(program, x, &options);
    run_on(program, sample_floats(WF_SHAPE(5, 40)), &options);
    wf_profile_report report = wf_profile_read(options.profile);
    assert_int_equal(report.runs, 2);
    assert_int_equal(find_kernel(report, "kernel1")->calls, 2);
    assert_int_equal(find_kernel(report, "kernel1")->bytes, 2 * sizeof(float) * (3 + 5) * 40);
    wf_profile_free(options.profile);
}

typedef struct shared_run {
    const wf_program *program;
    wf_array input;
    wf_run_options options;
} shared_run;

static void *run_often(void *argument) {
    const shared_run *shared = argument;
    wf_array output = {0};
    for (int i = 0; i < RUNS_EACH; i++) {
        wf_run(shared->program, &shared->input, 1, &output, 1, &shared->options, NULL);
    }
    wf_array_release(&output);
    return NULL;
}

static void on_many_threads(void *(*work)(void *), void *argument) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, work, argument), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
}

TEST(threads_may_share_a_profile) {
    build_layers();
    shared_run shared = {compiled(&profiled), sample_floats(WF_SHAPE(1, 40))};
    shared.options.profile = profile_of(shared.program);
    on_many_threads(run_often, &shared);
    wf_profile_report report = wf_profile_read(shared.options.profile);
    assert_int_equal(report.runs, THREADS * RUNS_EACH);
    assert_int_equal(report.entries[0].calls, THREADS * RUNS_EACH);
    wf_profile_free(shared.options.profile);
}

static void *compile_run_and_free(void *argument) {
    bool is_right = true;
    for (int i = 0; i < THREADS; i++) {
        wf_program *program = wf_compile(graph, NULL, NULL);
        float y = 0;
        wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(1), (float[]){(float)i});
        wf_array output = wf_array_buffer(&y, sizeof(y));
        is_right &= wf_run(program, &input, 1, &output, 1, NULL, NULL) == WF_OK && y == (float)-i;
        wf_program_free(program);
    }
    return is_right ? NULL : argument;
}

TEST(threads_may_register_and_withdraw_code_at_once) {
    wf_output("y", wf_negative(float_input("x", "1")));
    on_many_threads(compile_run_and_free, graph);
}

static wf_status do_nothing(wf_call *call, void *context) {
    (void)call, (void)context;
    return WF_OK;
}

TEST(a_callback_is_listed_by_its_name) {
    wf_callback_output output = {WF_FLOAT32, WF_SIZES(2)};
    wf_output("y", wf_callback(graph, "fetch", do_nothing, WF_LIST(float_input("x", "2")), &output,
                               1, NULL)
                       .items[0]);
    const wf_program *program = compiled(&profiled);
    wf_profile *profile = profile_of(program);
    run_on(program, sample_floats(WF_SHAPE(2)), &(wf_run_options){.profile = profile});
    char *text = wf_profile_text(wf_profile_read(profile));
    assert_contains(text, "1         -         -  kernel0 (callback fetch)");
    free(text);
    wf_profile_free(profile);
}

TEST(the_table_gives_the_means_for_a_run) {
    const wf_profile_op ops[] = {
        {"matmul", "my_model/layers/dense"}, {"add", "my_model/layers/a\nb"}, {"relu", ""}};
    const wf_profile_entry entries[] = {
        {"kernel1", "kernel", "", ops, 3, 4, 6000, 9000, 120000},
        {"kernel0", "routine", "sort", ops + 2, 1, 1, 1000, 500, WF_UNKNOWN_COUNT},
    };
    char *text = wf_profile_text((wf_profile_report){2, 8000, 1000, entries, 2});
    assert_string_equal(
        text,
        "    us/run   share % calls/run      GB/s   GFLOP/s  kernel: operations in "
        "\"my_model/layers/\"\n"
        "      3.00      75.0         2       1.5      20.0  kernel1: dense, \"a\\nb\", relu\n"
        "      0.50      12.5      0.50       0.5         -  kernel0 (routine sort): relu\n"
        "      0.50      12.5                                outside kernels\n"
        "      4.00     100.0                                total, over 2 runs\n");
    free(text);
}

TEST(a_profile_needs_its_own_profiled_model) {
    build_layers();
    const wf_program *plain = compiled(NULL);
    wf_error error;
    assert_null(wf_profile_new(wf_program_model(plain), &error));
    assert_contains(error.message, "FAILED_PRECONDITION: the model measures nothing");
    assert_null(wf_profile_new(NULL, &error));
    assert_contains(error.message, "the model is NULL");
    wf_run_options options = {.profile = profile_of(compiled(&profiled))};
    wf_array x = sample_floats(WF_SHAPE(1, 40));
    wf_run(plain, &x, 1, &(wf_array){0}, 1, &options, &error);
    assert_contains(error.message, "INVALID_ARGUMENT: the profile was made for another model");
    wf_profile_free(options.profile);
    wf_profile_reset(NULL);
    wf_profile_free(NULL);
    assert_int_equal(wf_profile_read(NULL).entry_count, 0);
}

TEST(profiling_changes_no_kernel_and_otherwise_leaves_no_trace) {
    build_layers();
    const char *plain = dumped("llvm", NULL);
    const char *measured = dumped("llvm", &profiled);
    assert_null(strstr(plain, "measure"));
    const char *start = strstr(plain, "define internal void @kernel0_first_exp");
    assert_non_null(start);
    char *kernel = strndup(start, (size_t)(strstr(start, "\n}\n") - start));
    assert_contains(measured, kernel);
    free(kernel);
}

// Progress --------------------------------------------------------------------------------------

typedef struct watcher {
    const char *cancels_at; // as it begins, or with `cancels_late`, once some of it is done
    bool cancels_late;
    bool has_cancelled;
    size_t stages;
    size_t partial_reports;
    wf_progress last;
} watcher;

static bool watch(const wf_progress *now, void *argument) {
    watcher *state = argument;
    assert_false(state->has_cancelled);
    if (state->last.stage == NULL || strcmp(state->last.stage, now->stage) != 0) {
        assert_string_equal(now->stage, wf_dump_stage(++state->stages));
    } else {
        assert_true(now->done > state->last.done && now->done <= now->total);
        state->partial_reports += strcmp(now->stage, "asm") == 0;
    }
    state->last = *now;
    state->has_cancelled = state->cancels_at != NULL &&
                           strcmp(now->stage, state->cancels_at) == 0 &&
                           (now->done > 0) == state->cancels_late;
    return !state->has_cancelled;
}

TEST(progress_passes_every_stage_and_follows_the_back_end_to_its_end) {
    build_layers();
    watcher seen = {0};
    compiled(&(wf_compile_options){.progress = watch, .progress_context = &seen});
    assert_string_equal(seen.last.stage, "asm");
    assert_true(seen.partial_reports >= 2);
    assert_int_equal(seen.last.done, seen.last.total);
}

TEST(watching_changes_no_code) {
    build_layers();
    wf_compile_options watched = {.progress = watch, .progress_context = &(watcher){0}};
    assert_string_equal(dumped("asm", &watched), dumped("asm", NULL));
}

TEST(progress_may_cancel_at_any_stage) {
    build_layers();
    watcher cases[] = {{"simplify"}, {"loops", true}, {"llvm"}, {"asm"}, {"asm", true}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        wf_error error;
        wf_compile_options options = {.progress = watch, .progress_context = &cases[i]};
        assert_null(wf_compile(graph, &options, &error));
        assert_string_equal(error.message, "CANCELLED: the compilation was cancelled");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_report_names_the_operations_and_accounts_for_all_the_time),
        PROGRAM_TEST(a_gradient_is_listed_apart_under_its_operations_name),
        PROGRAM_TEST(only_real_runs_with_the_profile_count_until_it_is_reset),
        PROGRAM_TEST(threads_may_share_a_profile),
        PROGRAM_TEST(threads_may_register_and_withdraw_code_at_once),
        PROGRAM_TEST(a_callback_is_listed_by_its_name),
        PROGRAM_TEST(the_table_gives_the_means_for_a_run),
        PROGRAM_TEST(a_profile_needs_its_own_profiled_model),
        PROGRAM_TEST(profiling_changes_no_kernel_and_otherwise_leaves_no_trace),
        PROGRAM_TEST(progress_passes_every_stage_and_follows_the_back_end_to_its_end),
        PROGRAM_TEST(watching_changes_no_code),
        PROGRAM_TEST(progress_may_cancel_at_any_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
