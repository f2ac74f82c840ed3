// Compiled code and routines stay in bounds at the sizes and on the data where they might not.
#include <string.h>

#include "codegen/jit.h"
#include "frontend/graph.h"
#include "frontend/stages.h"
#include "ir/containers.h"
#include "tests/guards/guards.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/programs.h"
#include "tests/support/random_bits.h"

enum {
    MOST_ARRAYS = 8,
    // Past two of the widest vectors of bytes.
    LONGEST = 131
};

// The symbols that inputs may use. Any other is 1. A string has `m` bytes.
typedef struct sizes {
    int64_t n;
    int64_t m;
    bool is_forged; // whether integers are far out of range, and otherwise 0 or 1
} sizes;

static wf_shape shape_at(wf_port port, sizes at) {
    const char *size = strchr(port.type, '[') + 1;
    for (int axis = 0; axis < port.shape.rank; axis++) {
        if (port.shape.sizes[axis] == WF_UNKNOWN_SIZE) {
            int64_t other = *size == 'm' ? at.m : 1;
            port.shape.sizes[axis] = *size == 'n' ? at.n : other;
        }
        size += strcspn(size, " ") + 1;
    }
    return port.shape;
}

// Digits, spaces and the halves of a character, which may be cut off.
static wf_array new_strings(wf_shape shape, int64_t length, uint64_t *noise) {
    static const char bytes[] = "0123456789012345 A.\xc3\xa9";
    wf_array array;
    int64_t count = shape.sizes[0];
    assert_int_equal(wf_array_allocate_strings(&array, shape, (size_t)(count * length), NULL), 0);
    for (int64_t i = 0; i < count * length; i++) {
        ((char *)array.data)[i] = bytes[random_bits(noise) % (sizeof(bytes) - 1)];
    }
    for (int64_t i = 0; i <= count; i++) {
        array.offsets[i] = i * length;
    }
    return array;
}

static wf_array new_input(wf_port port, sizes at, uint64_t *noise) {
    const int64_t forged[] = {-1, INT64_MIN, INT64_MAX, at.n, at.m + 1, 1LL << 40, 0, 1};
    if (port.dtype == WF_STRING) {
        return new_strings(shape_at(port, at), at.m, noise);
    }
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, port.dtype, shape_at(port, at), NULL), WF_OK);
    for (int64_t i = 0; i < wf_array_count(&array); i++) {
        uint64_t bits = random_bits(noise);
        if (port.dtype == WF_FLOAT32) {
            ((float *)array.data)[i] = (float)(bits % 100);
        } else {
            store_bits(&array, i,
                       at.is_forged ? (uint64_t)forged[bits % IR_COUNT(forged)] : bits % 2);
        }
    }
    return array;
}

static void assert_same_bits(const wf_array *a, const wf_array *b) {
    assert_int_equal(a->capacity, b->capacity);
    assert_true(a->capacity == 0 || memcmp(a->data, b->data, a->capacity) == 0);
}

// Runs with the guards on each side, and so with each poison.
static wf_status run_at(const wf_program *program, sizes at) {
    const wf_model *model = wf_program_model(program);
    wf_array inputs[MOST_ARRAYS] = {0};
    wf_array outputs[GUARD_SIDE_COUNT][MOST_ARRAYS] = {0};
    wf_status statuses[GUARD_SIDE_COUNT];
    uint64_t noise = (uint64_t)(1 + at.n * LONGEST + at.m);
    for (size_t i = 0; i < wf_model_input_count(model); i++) {
        inputs[i] = new_input(wf_model_input(model, i), at, &noise);
    }
    for (guard_side side = 0; side < GUARD_SIDE_COUNT; side++) {
        guarded_run run = {model,
                           inputs,
                           wf_model_input_count(model),
                           outputs[side],
                           wf_model_output_count(model),
                           {.state = &(wf_state){0}},
                           side,
                           true};
        statuses[side] = run_guarded(&run, NULL);
    }
    assert_int_equal(statuses[GUARD_START], statuses[GUARD_END]);
    for (size_t i = 0; i < MOST_ARRAYS; i++) {
        assert_same_bits(&outputs[GUARD_START][i], &outputs[GUARD_END][i]);
        wf_array_release(&outputs[GUARD_START][i]);
        wf_array_release(&outputs[GUARD_END][i]);
        wf_array_release(&inputs[i]);
    }
    return statuses[GUARD_END];
}

typedef void sweeper(const wf_program *program);

static void sweep_compiled(sweeper *sweep, wf_compile_options options) {
    wf_error error;
    wf_program *program = compile_apart(graph, &options, NULL, &error);
    assert_string_equal(error.message, "");
    sweep(program);
    wf_program_free(program);
}

// LLVM's optimiser may hide a stray load, by sinking it to its use.
static void at_every_level(sweeper *sweep) {
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        sweep_compiled(sweep,
                       (wf_compile_options){.cpu = runnable_cpu(level), .unoptimized = true});
        sweep_compiled(sweep, (wf_compile_options){.cpu = runnable_cpu(level)});
    }
}

static const int64_t EDGES[] = {0, 1, 2, 3, 4, 15, 16, 17, 65};

// Returns how many runs failed.
static int count_failures(const wf_program *program, bool is_forged) {
    int failures = 0;
    for (size_t i = 0; i < IR_COUNT(EDGES) * IR_COUNT(EDGES); i++) {
        sizes at = {EDGES[i / IR_COUNT(EDGES)], EDGES[i % IR_COUNT(EDGES)], is_forged};
        failures += run_at(program, at) != WF_OK;
    }
    return failures;
}

static void succeeds_at_edges(const wf_program *program) {
    assert_int_equal(count_failures(program, false), 0);
}

static void fails_on_forged_data(const wf_program *program) {
    count_failures(program, false);
    assert_true(count_failures(program, true) > 0);
}

static void succeeds_at_every_n(const wf_program *program) {
    for (int64_t n = 0; n <= LONGEST; n++) {
        assert_int_equal(run_at(program, (sizes){n, 2}), WF_OK);
    }
}

static void succeeds_at_every_m(const wf_program *program) {
    for (int64_t m = 0; m <= LONGEST; m++) {
        assert_int_equal(run_at(program, (sizes){1 + m % 3 * 4, m}), WF_OK);
    }
}

static wf_tensor *integers(const char *name, const char *shape) {
    return wf_input(graph, name, WF_INT64, shape);
}

static wf_tensor *row_sums(wf_tensor *x) {
    return wf_reduce_sum(x, WF_AXES(-1), NULL);
}

// A view, whose index is divided by `times`.
static wf_tensor *repeated(wf_tensor *vector, int times) {
    return wf_reshape(wf_tile(wf_expand_dims(vector, 1), WF_SIZES(1, times)), WF_SIZES(-1));
}

// With Weft's fusion but not LLVM's optimiser, a load may come just before the select that uses it.
static void run_without_optimizer(const compilation *job, void *argument) {
    jit_program *loaded = argument;
    jit_load(loaded, lower_graph(job, NULL), false);
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, &(float){1});
    wf_array y = wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, &(float){2});
    wf_array chosen = wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, &(float){3});
    wf_array result = {0};
    guarded_run run = {loaded->model, (wf_array[]){x, y, chosen}, 3, &result, 1, .side = GUARD_END};
    assert_int_equal(run_guarded(&run, NULL), WF_OK);
    assert_true(*(float *)result.data == 3);
    wf_array_release(&result);
}

TEST(choosing_a_float_reads_only_that_float) {
    wf_tensor *x = float_input("x", "");
    wf_tensor *is_less = wf_less(x, float_input("y", ""));
    wf_output("result", wf_where(is_less, float_input("chosen", ""), x));
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        jit_program loaded = {0};
        wf_compile_options options = {.cpu = runnable_cpu(level)};
        assert_int_equal(
            with_compilation(graph->ir, &options, run_without_optimizer, &loaded, NULL), WF_OK);
        jit_unload(&loaded);
    }
}

// The loop has 3 iterations or none, so its variable divided by 3 is the constant 0.
TEST(a_load_whose_index_has_no_variable_stays_in_a_reduction_that_may_be_empty) {
    wf_tensor *first = repeated(wf_index(float_input("x", "n"), ":1"), 3);
    wf_output("sum", row_sums(wf_multiply(first, wf_cumsum(wf_ones_like(first), 0, NULL))));
    const char *loops = dumped("loops", NULL);
    assert_contains(loops, " r0 from");
    assert_true(strstr(loops, " r0 from") < strstr(loops, "load float32 input0["));
    at_every_level(succeeds_at_edges);
}

TEST(a_load_stays_in_an_axis_that_may_be_empty) {
    wf_tensor *first = repeated(wf_index(float_input("x", "m"), ":1"), 3);
    wf_output("y", wf_multiply(wf_expand_dims(float_input("scales", "n"), 1), first));
    at_every_level(succeeds_at_edges);
}

TEST(an_empty_row_after_the_only_value_reads_nothing) {
    wf_tensor *ids = wf_minimum(integers("id", "1"), SCALAR(0));
    wf_ragged_row_ids_options options = {wf_add(wf_size_of(float_input("rows", "n")), SCALAR(1))};
    wf_output("sums", row_sums(wf_ragged_from_row_ids(float_input("x", "1"), ids, &options)));
    wf_program *program =
        compile_apart(graph, &(wf_compile_options){.unoptimized = true}, NULL, NULL);
    assert_non_null(program);
    succeeds_at_edges(program);
    wf_program_free(program);
}

TEST(what_groups_leave_over_reads_no_further_group) {
    wf_output("y", wf_index(repeated(float_input("x", "n"), 4), ":1001"));
    const char *left_over = strstr(dumped("loops", NULL), "stage 1");
    assert_non_null(left_over);
    assert_true(strstr(left_over, "tail once") < strstr(left_over, "load"));
    assert_contains(left_over, "tail once");
    at_every_level(succeeds_at_edges);
}

TEST(a_load_that_is_proved_in_bounds_leaves_a_reduction_that_may_be_empty) {
    wf_tensor *scales = wf_expand_dims(float_input("scales", "n"), 1);
    wf_output("sums", row_sums(wf_abs(wf_add(scales, float_input("x", "n, m")))));
    const char *reduction = strstr(dumped("loops", NULL), "for r0");
    assert_non_null(reduction);
    assert_null(strstr(reduction, "input0["));
    at_every_level(succeeds_at_edges);
}

TEST(an_axis_that_may_broadcast_reads_no_first_element_that_it_lacks) {
    wf_tensor *x = float_input("x", "n, m");
    wf_output("y", wf_softmax(wf_add(x, float_input("bias", "k"))));
    at_every_level(succeeds_at_edges);
}

TEST(bad_indices_stay_in_bounds) {
    wf_tensor *table = float_input("table", "m, m");
    wf_tensor *ids = integers("ids", "n");
    wf_tensor *rows = wf_gather(table, ids, 0, NULL);
    wf_output("rows", rows);
    wf_output("sums", row_sums(wf_gather(wf_index(table, "1:"), ids, 0, NULL)));
    wf_output("scattered", wf_unsorted_segment_sum(rows, ids, WF_SIZE(wf_size_of(ids))));
    at_every_level(fails_on_forged_data);
}

TEST(bad_splits_stay_in_bounds) {
    wf_tensor *rows = wf_ragged_from_row_splits(float_input("x", "n"), integers("splits", "m"));
    wf_output("sums", row_sums(rows));
    wf_output("values", wf_ragged_values(wf_softmax(rows)));
    at_every_level(fails_on_forged_data);
}

TEST(forged_sizes_stay_in_bounds) {
    wf_tensor *x = float_input("x", "n");
    wf_output("repeated", wf_repeat(x, integers("counts", "n"), NULL));
    wf_output("sums", row_sums(wf_reshape(x, WF_SIZES(integers("rows", ""), -1))));
    at_every_level(fails_on_forged_data);
}

static void fails_at_some_edges(const wf_program *program) {
    int failures = count_failures(program, false);
    assert_in_range(failures, 1, IR_COUNT(EDGES) * IR_COUNT(EDGES) - 1);
}

// The records are longer than some vectors, and only a part of each is read.
TEST(fields_of_a_record_that_is_broadcast_stay_in_bounds) {
    wf_tensor *scale = wf_input(graph, "scale", WF_FLOAT64, "m, 1");
    wf_tensor *records = wf_multiply(wf_input(graph, "x", WF_FLOAT64, "n, 6"), scale);
    wf_output("y", wf_add(wf_index(records, ":, 0"), wf_index(records, ":, 1")));
    at_every_level(fails_at_some_edges);
}

// Its first size is known only after the rows have been counted.
static wf_tensor *some_rows(wf_tensor *x) {
    return wf_boolean_mask(x, wf_greater(row_sums(x), wf_scalar(graph, 9)), 0);
}

TEST(a_size_is_checked_before_its_use_though_the_message_has_a_later_one) {
    wf_tensor *rows = some_rows(float_input("x", "n, m"));
    wf_output("product", wf_matmul(rows, float_input("weights", "17, 2"), NULL));
    at_every_level(fails_at_some_edges);
}

TEST(a_repeated_condition_is_checked_before_its_first_use) {
    wf_tensor *x = float_input("x", "n, m");
    wf_output("late", wf_slice(some_rows(x), WF_SIZES(0, 0), WF_SIZES(-1, 16)));
    wf_output("early", wf_exp(wf_slice(x, WF_SIZES(0, 0), WF_SIZES(-1, 16))));
    at_every_level(fails_at_some_edges);
}

TEST(an_equality_through_a_computed_size_is_checked_before_its_use) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *positive = wf_boolean_mask(x, wf_greater_equal(x, wf_scalar(graph, 0)), 0);
    wf_tensor *counted = wf_ensure_shape(positive, WF_SIZES(wf_dim(x, 0)));
    wf_output("both", wf_stack(WF_LIST(counted, wf_ensure_shape(positive, WF_SIZES(17))), 0));
    at_every_level(fails_at_some_edges);
}

TEST(sorters_and_nonzero_stay_in_bounds) {
    wf_tensor *x = float_input("x", "n");
    wf_output("sorted", wf_sort(x, 0, NULL));
    wf_output("wide", wf_sort(wf_to_int64(x), 0, NULL));
    wf_output("order", wf_argsort(x, 0, NULL));
    wf_output("unique", wf_unique(x, NULL).values);
    wf_output("kept", wf_boolean_mask(x, wf_input(graph, "mask", WF_BOOL, "n"), 0));
    at_every_level(succeeds_at_every_n);
}

TEST(routines_on_strings_stay_in_bounds) {
    wf_tensor *x = wf_input(graph, "x", WF_STRING, "n");
    wf_tensor *tokens = wf_ragged_values(wf_strings_split(x, NULL, -1));
    wf_string_to_number_options lenient = {wf_to_float(SCALAR(0))};
    wf_output("tokens", tokens);
    wf_output("numbers", wf_string_to_number(tokens, WF_FLOAT32, &lenient));
    wf_output("whole", wf_string_to_number(x, WF_FLOAT32, &lenient));
    wf_output("codes", wf_ragged_values(wf_unicode_decode(x, NULL)));
    wf_output("lower", wf_string_lower(wf_string_strip(x), NULL));
    wf_output("hashes", wf_string_to_hash_bucket(x, 1000));
    at_every_level(succeeds_at_every_m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(choosing_a_float_reads_only_that_float),
        PROGRAM_TEST(a_load_whose_index_has_no_variable_stays_in_a_reduction_that_may_be_empty),
        PROGRAM_TEST(a_load_stays_in_an_axis_that_may_be_empty),
        PROGRAM_TEST(a_load_that_is_proved_in_bounds_leaves_a_reduction_that_may_be_empty),
        PROGRAM_TEST(an_empty_row_after_the_only_value_reads_nothing),
        PROGRAM_TEST(what_groups_leave_over_reads_no_further_group),
        PROGRAM_TEST(an_axis_that_may_broadcast_reads_no_first_element_that_it_lacks),
        PROGRAM_TEST(bad_indices_stay_in_bounds),
        PROGRAM_TEST(bad_splits_stay_in_bounds),
        PROGRAM_TEST(forged_sizes_stay_in_bounds),
        PROGRAM_TEST(fields_of_a_record_that_is_broadcast_stay_in_bounds),
        PROGRAM_TEST(a_size_is_checked_before_its_use_though_the_message_has_a_later_one),
        PROGRAM_TEST(a_repeated_condition_is_checked_before_its_first_use),
        PROGRAM_TEST(an_equality_through_a_computed_size_is_checked_before_its_use),
        PROGRAM_TEST(sorters_and_nonzero_stay_in_bounds),
        PROGRAM_TEST(routines_on_strings_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
