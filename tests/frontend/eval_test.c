#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#include <weft/weft.h>

#include "frontend/eval_cache.h"
#include "frontend/graph.h"
#include "tests/support/test.h"

static wf_graph *graph;
static wf_error error;

static int reset(void **state) {
    (void)state;
    wf_eval_clear_cache();
    wf_graph_free(graph);
    graph = wf_graph_new();
    return 0;
}

static wf_tensor *pair(wf_graph *owner, int32_t first, int32_t second) {
    return wf_constant(owner, WF_INT32, WF_SHAPE(2), (int32_t[]){first, second}, 2);
}

// Small integers would be folded as the graph is built, and floats are not.
static wf_tensor *float_pair(wf_graph *owner, float first, float second) {
    return wf_constant(owner, WF_FLOAT32, WF_SHAPE(2), (float[]){first, second}, 2);
}

static bool evaluates_to(wf_tensor *tensor, float first, float second) {
    float values[2] = {0};
    wf_array result = wf_array_buffer(values, sizeof(values));
    return wf_eval(tensor, &result, NULL) == WF_OK && values[0] == first && values[1] == second;
}

static void assert_fails(wf_tensor *tensor, wf_status code, const char *cause) {
    wf_array result = {0};
    assert_int_equal(wf_eval(tensor, &result, &error), code);
    assert_contains(error.message, cause);
    assert_null(result.data);
}

TEST(the_result_outlives_the_graph_and_the_cache) {
    wf_array result = {0};
    assert_int_equal(wf_eval(wf_sqrt(float_pair(graph, 4, 9)), &result, &error), WF_OK);
    reset(NULL);
    assert_true(result.dtype == WF_FLOAT32 && result.shape.rank == 1 && result.shape.sizes[0] == 2);
    assert_memory_equal(result.data, ((float[]){2, 3}), 2 * sizeof(float));
    wf_array_release(&result);
}

TEST(the_graph_is_left_unchanged) {
    wf_tensor *sum = wf_add(float_pair(graph, 1, 2), wf_scalar(graph, 0.5));
    size_t nodes = graph->ir->nodes.count;
    assert_true(evaluates_to(sum, 1.5F, 2.5F));
    assert_int_equal(graph->ir->nodes.count, nodes);
    assert_int_equal(graph->ir->inputs.count + graph->ir->outputs.count, 0);
}

TEST(new_values_reuse_the_program_and_new_structure_does_not) {
    assert_true(evaluates_to(wf_multiply(float_pair(graph, 1, 2), wf_scalar(graph, 3)), 3, 6));
    wf_exp(wf_input(graph, "unrelated", WF_FLOAT32, "n"));
    assert_true(evaluates_to(wf_multiply(float_pair(graph, 4, 5), wf_scalar(graph, 2)), 8, 10));
    assert_int_equal(eval_cache_count(), 1);
    assert_true(evaluates_to(wf_subtract(float_pair(graph, 4, 5), wf_scalar(graph, 2)), 2, 3));
    assert_true(evaluates_to(wf_subtract(wf_scalar(graph, 2), float_pair(graph, 4, 5)), -2, -3));
    assert_int_equal(eval_cache_count(), 3);
}

TEST(each_scalar_exponent_has_a_program_of_its_own) {
    assert_true(evaluates_to(wf_pow(float_pair(graph, 1, 2), wf_scalar(graph, 3)), 1, 8));
    assert_true(evaluates_to(wf_pow(float_pair(graph, 1, 2), wf_scalar(graph, 4)), 1, 16));
    assert_int_equal(eval_cache_count(), 2);
}

TEST(every_scalar_of_a_long_expression_counts) {
    for (int last = 200; last <= 201; last++) {
        wf_tensor *total = float_pair(graph, 0, 1);
        for (int term = 1; term < 100; term++) {
            total = wf_add(total, wf_scalar(graph, term));
        }
        total = wf_add(total, wf_scalar(graph, last));
        assert_true(evaluates_to(total, (float)(4950 + last), (float)(4951 + last)));
    }
}

TEST(a_cached_program_never_reports_another_operations_name) {
    const char *names[] = {"first", "second"};
    for (int index = 0; index < 2; index++) {
        wf_tensor *divisors = wf_to_int32(float_pair(graph, (float)index + 1, 0));
        assert_fails(wf_named(wf_floordiv(pair(graph, 1, 2), divisors), names[index]),
                     WF_INVALID_ARGUMENT, names[index]);
    }
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
}

TEST(a_size_may_be_computed_from_constants) {
    wf_tensor *count = wf_to_int32(wf_reduce_sum(float_pair(graph, 0.5F, 1.5F), WF_ALL_AXES, NULL));
    assert_true(evaluates_to(wf_fill(WF_SIZES(count), wf_scalar(graph, 7)), 7, 7));
}

TEST(a_tensor_that_depends_on_an_input_or_on_its_size_is_refused) {
    wf_tensor *x = wf_input(graph, "x", WF_FLOAT32, "n");
    assert_fails(x, WF_FAILED_PRECONDITION, "depends on the input \"x\"");
    assert_fails(wf_exp(x), WF_FAILED_PRECONDITION, "depends on the input \"x\"");
    assert_fails(wf_ones(graph, WF_INT8, WF_SIZES(wf_dim(x, 0))), WF_FAILED_PRECONDITION,
                 "depends on the input \"x\"");
    assert_int_equal(wf_graph_status(graph, NULL), WF_OK);
}

static wf_tensor *try_to_evaluate(wf_tensor *element, void *context) {
    (void)context;
    assert_fails(element, WF_FAILED_PRECONDITION, "made in the body of a map");
    return wf_square(element);
}

TEST(a_map_has_a_value_but_its_element_has_none) {
    assert_true(evaluates_to(wf_map_fn(try_to_evaluate, float_pair(graph, 2, 3), NULL), 4, 9));
}

static wf_tensor *add_element(wf_tensor *total, wf_tensor *element, void *context) {
    (void)context;
    return wf_add(total, element);
}

static wf_tensor *running_sums(float first, float second, bool reverse) {
    wf_graph_free(graph);
    graph = wf_graph_new();
    return wf_scan(add_element, float_pair(graph, first, second),
                   wf_zeros(graph, WF_FLOAT32, WF_SIZES(1)),
                   &(wf_scan_options){.reverse = reverse});
}

TEST(a_loop_shares_a_program_only_with_the_same_loop) {
    assert_true(evaluates_to(running_sums(1, 2, false), 1, 3));
    assert_true(evaluates_to(running_sums(4, 5, false), 4, 9));
    assert_int_equal(eval_cache_count(), 1);
    assert_true(evaluates_to(running_sums(4, 5, true), 9, 5));
    assert_int_equal(eval_cache_count(), 2);
}

TEST(bad_arguments_and_the_graphs_own_error_are_reported) {
    assert_fails(NULL, WF_INVALID_ARGUMENT, "the tensor to evaluate is NULL");
    assert_int_equal(wf_eval(pair(graph, 1, 2), NULL, NULL), WF_INVALID_ARGUMENT);
    assert_fails(wf_exp(wf_add(pair(graph, 1, 2), float_pair(graph, 1, 2))), WF_INVALID_ARGUMENT,
                 "add");
}

// Each length is another structure.
static bool sums_ones(int length) {
    wf_graph *own = wf_graph_new();
    wf_tensor *ones = wf_broadcast_to(float_pair(own, 1, 2), WF_SIZES(length, 2));
    bool is_right =
        evaluates_to(wf_reduce_sum(ones, WF_AXES(0), NULL), (float)length, 2 * (float)length);
    wf_graph_free(own);
    return is_right;
}

TEST(the_cache_is_bounded) {
    for (int length = 1; length <= EVAL_CACHE_CAPACITY + 3; length++) {
        assert_true(sums_ones(length));
    }
    assert_int_equal(eval_cache_count(), EVAL_CACHE_CAPACITY);
    assert_true(sums_ones(1));
}

static void *evaluate_and_clear(void *failures) {
    for (int round = 0; round < 20; round++) {
        *(atomic_int *)failures += !sums_ones(2 + round % 2);
        if (round % 8 == 7) {
            wf_eval_clear_cache();
        }
    }
    return NULL;
}

TEST(threads_share_the_cache_even_while_it_is_cleared) {
    atomic_int failures = 0;
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) {
        assert_int_equal(pthread_create(&threads[index], NULL, evaluate_and_clear, &failures), 0);
    }
    for (int index = 0; index < 4; index++) {
        pthread_join(threads[index], NULL);
    }
    assert_int_equal(failures, 0);
}

// What wf_print() writes to one of the standard streams.
static const char *shown_on(FILE *stream, wf_tensor *tensor, wf_status expected) {
    static char text[256];
    FILE *capture = tmpfile();
    assert_non_null(capture);
    fflush(stream);
    int saved = dup(fileno(stream));
    assert_true(saved >= 0);
    dup2(fileno(capture), fileno(stream));
    wf_status status = wf_print(tensor);
    fflush(stream);
    dup2(saved, fileno(stream));
    close(saved);
    ssize_t length = pread(fileno(capture), text, sizeof(text) - 1, 0);
    fclose(capture);
    assert_int_equal(status, expected);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

TEST(printing_shows_the_value_or_the_error) {
    assert_string_equal(shown_on(stdout, wf_negative(float_pair(graph, 0.1F, -2)), WF_OK),
                        "float32[2]\n[-0.1,  2.0]\n");
    assert_string_equal(shown_on(stderr, NULL, WF_INVALID_ARGUMENT),
                        "INVALID_ARGUMENT: the tensor to evaluate is NULL\n");
}

TEST(ragged_and_sparse_tensors_are_printed_but_not_evaluated) {
    wf_tensor *rows = wf_ragged_constant(graph, WF_STRING, "[[], ['a']]", NULL);
    wf_tensor *sparse = wf_ragged_to_sparse(rows);
    assert_string_equal(shown_on(stdout, rows, WF_OK), "string[2, None]\n[[], [\"a\"]]\n");
    assert_string_equal(shown_on(stdout, sparse, WF_OK),
                        "sparse string[2, 1] with 1 value\n[1, 0]: \"a\"\n");
    assert_fails(rows, WF_INVALID_ARGUMENT, "evaluate wf_ragged_flat_values()");
    assert_fails(sparse, WF_INVALID_ARGUMENT, "evaluate wf_sparse_values()");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_result_outlives_the_graph_and_the_cache, reset),
        cmocka_unit_test_setup(the_graph_is_left_unchanged, reset),
        cmocka_unit_test_setup(ragged_and_sparse_tensors_are_printed_but_not_evaluated, reset),
        cmocka_unit_test_setup(new_values_reuse_the_program_and_new_structure_does_not, reset),
        cmocka_unit_test_setup(each_scalar_exponent_has_a_program_of_its_own, reset),
        cmocka_unit_test_setup(every_scalar_of_a_long_expression_counts, reset),
        cmocka_unit_test_setup(a_cached_program_never_reports_another_operations_name, reset),
        cmocka_unit_test_setup(a_size_may_be_computed_from_constants, reset),
        cmocka_unit_test_setup(a_tensor_that_depends_on_an_input_or_on_its_size_is_refused, reset),
        cmocka_unit_test_setup(a_map_has_a_value_but_its_element_has_none, reset),
        cmocka_unit_test_setup(a_loop_shares_a_program_only_with_the_same_loop, reset),
        cmocka_unit_test_setup(bad_arguments_and_the_graphs_own_error_are_reported, reset),
        cmocka_unit_test_setup(the_cache_is_bounded, reset),
        cmocka_unit_test_setup(threads_share_the_cache_even_while_it_is_cleared, reset),
        cmocka_unit_test_setup(printing_shows_the_value_or_the_error, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
