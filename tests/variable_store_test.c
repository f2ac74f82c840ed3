// Stores: the host's access, sharing, failure, threads and memory.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/store.h"
#include "tests/support/bodies.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/stores.h"

enum {
    MANY_VARIABLES = 100,
    MANY_RUNS = 2000,
    TABLE_ROWS = 1 << 14,
    WIDTH = 16,
};

static wf_error error;

static wf_array int_scalar(const int32_t *value) {
    return wf_array_wrap(WF_INT32, WF_SCALAR_SHAPE, value);
}

static wf_tensor *counter(const char *name) {
    wf_tensor *count = wf_variable(name, wf_scalar_int(graph, 0), NULL);
    wf_assign_add(count, wf_scalar_int(graph, 1));
    return count;
}

// The host --------------------------------------------------------------------------------------

TEST(the_host_lists_sets_and_gets_variables) {
    char name[16];
    for (int32_t i = 0; i < 2 * MANY_VARIABLES; i++) {
        snprintf(name, sizeof(name), "v%d", i % MANY_VARIABLES);
        assert_int_equal(wf_store_set(store, name, (wf_array[]){int_scalar(&i)}, NULL), WF_OK);
    }
    assert_int_equal(wf_store_count(store), MANY_VARIABLES);
    for (int32_t i = 0; i < MANY_VARIABLES; i++) {
        wf_stored_variable variable = wf_store_variable(store, (size_t)i);
        assert_true(variable.dtype == WF_INT32 && variable.shape.rank == 0);
        int32_t value = 0;
        wf_array buffer = wf_array_buffer(&value, sizeof(value));
        assert_int_equal(wf_store_get(store, variable.name, &buffer, NULL), WF_OK);
        assert_int_equal(value, MANY_VARIABLES + i);
    }
    assert_null(wf_store_variable(store, MANY_VARIABLES).name);
}

TEST(the_host_is_told_what_is_wrong) {
    float pair[2] = {1, 2};
    wf_array value = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2), pair);
    assert_int_equal(wf_store_set(store, "v", &value, NULL), WF_OK);
    assert_int_equal(wf_store_set(NULL, "v", &value, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_set(store, NULL, &value, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_set(store, "w", &(wf_array){0}, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_set(store, "w", &(wf_array){WF_STRING}, NULL), WF_UNIMPLEMENTED);
    assert_int_equal(wf_store_get(store, "v", NULL, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_get(store, "w", &value, NULL), WF_NOT_FOUND);
    value = wf_array_wrap(WF_FLOAT32, WF_SHAPE(1), pair);
    wf_store_set(store, "v", &value, &error);
    assert_contains(error.message, "is float32[2] in the store, and so cannot be float32[1]");
    wf_store_get(store, "v", &value, &error);
    assert_contains(error.message, "in 8 bytes, but the buffer has 4 bytes of float32");
    assert_stored("v", "float32[2] [1.0, 2.0]");
}

// Runs ------------------------------------------------------------------------------------------

TEST(a_run_needs_each_variable_with_its_type) {
    counter("first");
    counter("second");
    const wf_program *program = compiled(NULL);
    assert_int_equal(wf_run(program, NULL, 0, NULL, 0, NULL, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "have no `store`");
    wf_store_set(store, "first", (wf_array[]){int_scalar(&(int32_t){5})}, NULL);
    assert_contains(failure_on_store(program, NULL, NULL, (wf_run_options){0}),
                    "variable \"second\": the store lacks it");
    wf_store_set(store, "second", (wf_array[]){wf_array_wrap(WF_INT32, WF_SHAPE(0), NULL)}, NULL);
    assert_contains(failure_on_store(program, NULL, NULL, (wf_run_options){0}),
                    "expected int32[], but the store has int32[0]");
    assert_stored("first", "int32[] 5");
}

static wf_status cancel_if_negative(wf_call *call, void *cancel) {
    *(int *)cancel = *(const int32_t *)call->inputs[0].data < 0;
    return WF_OK;
}

static wf_tensor *count_again(wf_tensor *element, void *count) {
    return wf_assign_add(count, element);
}

TEST(a_run_that_fails_or_is_cancelled_changes_nothing) {
    int cancel = 0;
    wf_tensor *count = counter("count");
    wf_map_fn(count_again, ints_of("[1, 2]"), &(wf_map_options){.context = count});
    wf_tensor *row = wf_input(graph, "row", WF_INT32, "");
    wf_scatter_add(float_variable("table", "[1, 2]"),
                   wf_stack(WF_LIST(ints_of("0"), wf_abs(row)), 0), SCALAR(1));
    wf_callback(graph, "cancel", cancel_if_negative, WF_LIST(row), NULL, 0,
                &(wf_callback_options){.context = &cancel});
    wf_output("text", wf_as_string(count, NULL));
    const wf_program *program = initialized(NULL);
    wf_run_options options = {.cancel = &cancel};
    int32_t value = 2;
    wf_array input = int_scalar(&value);
    assert_contains(failure_on_store(program, &input, NULL, options), "index 1 is 2");
    value = -1;
    assert_contains(failure_on_store(program, &input, NULL, options), "CANCELLED");
    value = 1;
    cancel = 0;
    wf_array no_room = wf_array_wrap_strings(WF_SCALAR_SHAPE, NULL, 0, (int64_t[2]){0});
    assert_contains(failure_on_store(program, &input, &no_room, options), "the buffer has 0");
    assert_stored("count", "int32[] 0");
    assert_stored("table", "float32[2] [1.0, 2.0]");
    wf_array text = {0};
    run_on_store(program, &input, &text);
    assert_taken(&text, "string[] \"4\"");
    assert_stored("table", "float32[2] [2.0, 3.0]");
}

TEST(objects_and_programs_share_a_store) {
    wf_tensor *z = wf_variable("z", wf_complex(floats_of("[1]"), floats_of("[2]")), NULL);
    wf_output("real", wf_real(z));
    counter("count");
    assert_int_equal(wf_compile_to_object(graph, "step.o", NULL, NULL), WF_OK);
    assert_int_equal(
        wf_compile_to_object(graph, "start.o", &(wf_compile_options){.initializer = true}, NULL),
        WF_OK);
    assert_contains(read_text("step.h"), "must hold these variables:\n///   \"z\"  complex64[1]\n"
                                         "///   \"count\"  int32[], updated\n");
    assert_contains(read_text("start.h"), "gains those of these variables that it lacks");
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, RUN_VARIABLES_SOURCE,
                    "step.o", "start.o", RUNTIME_LIBRARY, "-lm", "-pthread", "-o", "run_variables");
    assert_succeeds("./run_variables");
    assert_succeeds(C_COMPILER, "-shared", "step.o", "-o", "step.so");
    void *library = dlopen("./step.so", RTLD_NOW);
    assert_non_null(library);
    run_on_store(initialized(NULL), NULL, NULL);
    wf_array real = {0};
    assert_int_equal(wf_model_run(dlsym(library, "step_model"), NULL, 0, &real, 1,
                                  &(wf_run_options){.store = store}, NULL),
                     WF_OK);
    dlclose(library);
    assert_taken(&real, "float32[1] [1.0]");
    assert_stored("count", "int32[] 2");
}

// Threads ---------------------------------------------------------------------------------------

typedef struct worker {
    const wf_program *program;
    pthread_t thread;
    int fault_count;
} worker;

// Any output is a difference that every finished update leaves at 0.
static void *run_often(void *argument) {
    worker *self = argument;
    size_t output_count = wf_model_output_count(wf_program_model(self->program));
    for (int i = 0; i < MANY_RUNS; i++) {
        int32_t difference = 0;
        wf_array output = wf_array_buffer(&difference, sizeof(difference));
        wf_status status = wf_run(self->program, NULL, 0, &output, output_count,
                                  &(wf_run_options){.store = store}, NULL);
        self->fault_count += status != WF_OK || difference != 0;
    }
    return NULL;
}

TEST(every_concurrent_update_takes_effect_and_readers_see_whole_ones) {
    wf_tensor *wide = wf_variable("wide", wf_zeros(graph, WF_INT32, WF_SIZES(1024)), NULL);
    wf_assign_add(wide, wf_scalar_int(graph, 1));
    wf_output("difference", wf_subtract(wf_reduce_min(wide, WF_ALL_AXES, NULL), counter("count")));
    const wf_program *add = initialized(&(wf_compile_options){.no_outputs = true});
    worker workers[] = {{add}, {add}, {compiled(&(wf_compile_options){.no_updates = true})}};
    for (size_t i = 0; i < sizeof(workers) / sizeof(*workers); i++) {
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_often, &workers[i]), 0);
    }
    for (size_t i = 0; i < sizeof(workers) / sizeof(*workers); i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].fault_count, 0);
    }
    assert_stored("count", "int32[] 4000");
}

typedef struct reentry {
    const wf_program *add;
    wf_status of_get;
    wf_status of_add;
} reentry;

static wf_status use_the_store(UNUSED wf_call *call, void *context) {
    reentry *statuses = context;
    int32_t count = 0;
    statuses->of_get = wf_store_get(store, "count", (wf_array[]){int_scalar(&count)}, NULL);
    statuses->of_add =
        wf_run(statuses->add, NULL, 0, NULL, 0, &(wf_run_options){.store = store}, NULL);
    return wf_store_count(store) == 1 ? WF_OK : WF_INTERNAL;
}

TEST(a_callback_that_would_wait_for_its_own_run_is_refused) {
    wf_tensor *count = counter("count");
    reentry statuses = {initialized(NULL)};
    wf_callback(graph, "use", use_the_store, WF_LIST(count), NULL, 0,
                &(wf_callback_options){.context = &statuses});
    run_on_store(compiled(&(wf_compile_options){.no_updates = true}), NULL, NULL);
    assert_true(statuses.of_get == WF_OK && statuses.of_add == WF_ABORTED);
    run_on_store(compiled(NULL), NULL, NULL);
    assert_true(statuses.of_get == WF_ABORTED && statuses.of_add == WF_ABORTED);
    assert_stored("count", "int32[] 1");
}

static int waiters_cancel;

static void *run_until_cancelled(void *program) {
    wf_run(program, NULL, 0, NULL, 0, &(wf_run_options){.cancel = &waiters_cancel, .store = store},
           &error);
    return NULL;
}

TEST(a_run_that_waits_for_the_store_can_be_cancelled) {
    counter("count");
    const wf_program *program = initialized(NULL);
    rt_hold hold;
    assert_int_equal(rt_store_enter(&hold, store, RT_READS, NULL, NULL), WF_OK);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_until_cancelled, (void *)program), 0);
    usleep(5000);
    __atomic_store_n(&waiters_cancel, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    rt_store_leave(&hold);
    assert_int_equal(error.code, WF_CANCELLED);
    run_on_store(program, NULL, NULL);
    assert_stored("count", "int32[] 1");
}

// Memory ----------------------------------------------------------------------------------------

static void *refuse(UNUSED void *context, UNUSED size_t bytes) {
    return NULL;
}

static void release_nothing(UNUSED void *context, UNUSED void *block, UNUSED size_t bytes) {
}

TEST(updates_need_no_copy_of_a_table_and_memory_stays_flat) {
    wf_tensor *ones = wf_ones(graph, WF_FLOAT32, WF_SIZES(TABLE_ROWS, WIDTH));
    wf_tensor *table = wf_variable("table", ones, NULL);
    wf_tensor *rows = wf_input(graph, "rows", WF_INT32, "n");
    wf_scatter_sub(table, rows, wf_gather(table, rows, 0, NULL));
    wf_assign_add(wf_variable("dense", wf_zeros(graph, WF_FLOAT32, WF_SIZES(TABLE_ROWS)), NULL),
                  SCALAR(1));
    const wf_program *program = initialized(NULL);
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(3), (int32_t[]){7, 9, TABLE_ROWS - 1});
    wf_run_options options = {1, .allocator = &(wf_allocator){refuse, release_nothing}};
    assert_int_equal(wf_model_scratch_bytes(wf_program_model(program), &input, 1, &options,
                                            &options.scratch_bytes, NULL),
                     WF_OK);
    assert_true(options.scratch_bytes > 0 && options.scratch_bytes < TABLE_ROWS);
    options.scratch = malloc(options.scratch_bytes);
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < MANY_RUNS; i++) {
        assert_string_equal(failure_on_store(program, &input, NULL, options), "");
    }
    assert_int_equal(mallinfo2().uordblks, before);
    free(options.scratch);
    assert_contains(stored_text("table"), "[1.0, 1.0, 1.0, ..., 1.0, 1.0, 1.0], [0.0, 0.0,");
    assert_contains(stored_text("dense"), "[2000.0, 2000.0,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_host_lists_sets_and_gets_variables),
        STORE_TEST(the_host_is_told_what_is_wrong),
        STORE_TEST(a_run_needs_each_variable_with_its_type),
        STORE_TEST(a_run_that_fails_or_is_cancelled_changes_nothing),
        STORE_TEST(objects_and_programs_share_a_store),
        STORE_TEST(every_concurrent_update_takes_effect_and_readers_see_whole_ones),
        STORE_TEST(a_callback_that_would_wait_for_its_own_run_is_refused),
        STORE_TEST(a_run_that_waits_for_the_store_can_be_cancelled),
        STORE_TEST(updates_need_no_copy_of_a_table_and_memory_stays_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
