// Each body must leave no loop, and give what the loop gives without optimisation: the same
// results, or the same failure.
#include <string.h>

#include "tests/support/bodies.h"
#include "tests/support/programs.h"

enum {
    HUGE_ROW = 30000,
    MOST_OUTPUTS = 3,
};

typedef struct rows {
    int64_t count;
    int64_t splits[8];
} rows;

static const rows samples[] = {
    {6, {0, 0, 3, 4, 4, 13, 13}}, {3, {0, 2, 6, 12}}, {0}, {2}, {3, {0, 2, HUGE_ROW, HUGE_ROW + 4}},
};

typedef struct outcome {
    wf_error error;
    wf_array outputs[MOST_OUTPUTS];
} outcome;

static outcome run_rows(const wf_program *program, const rows *sample) {
    wf_array inputs[] = {sample_floats(WF_SHAPE(sample->splits[sample->count])),
                         wf_array_wrap(WF_INT64, WF_SHAPE(sample->count + 1), sample->splits)};
    outcome result = {0};
    wf_run(program, inputs, 2, result.outputs, wf_model_output_count(wf_program_model(program)),
           NULL, &result.error);
    return result;
}

static void assert_same_array(const wf_array *actual, const wf_array *expected) {
    int64_t count = wf_array_count(expected);
    assert_int_equal(wf_array_count(actual), count);
    for (int64_t i = 0; i < count && expected->dtype == WF_INT64; i++) {
        assert_int_equal(((int64_t *)actual->data)[i], ((int64_t *)expected->data)[i]);
    }
    for (int64_t i = 0; i < count && expected->dtype == WF_FLOAT32; i++) {
        float got = ((float *)actual->data)[i];
        float wanted = ((float *)expected->data)[i];
        assert_true(got == wanted || fabsf(got - wanted) <= 1e-4F * fabsf(wanted) ||
                    (isnan(got) && isnan(wanted)));
    }
}

// A flat form shows "?" for some sizes, so the messages are compared up to the first.
static void assert_same_outcome(outcome actual, outcome expected) {
    size_t shown = strcspn(actual.error.message, "?");
    if (actual.error.message[shown] == '?' && strstr(actual.error.message, "in element") != NULL) {
        actual.error.message[shown] = expected.error.message[shown] = '\0';
    }
    assert_string_equal(actual.error.message, expected.error.message);
    for (size_t i = 0; i < MOST_OUTPUTS; i++) {
        if (expected.outputs[i].dtype != WF_NO_DTYPE) {
            assert_same_array(&actual.outputs[i], &expected.outputs[i]);
        }
        wf_array_release(&actual.outputs[i]);
        wf_array_release(&expected.outputs[i]);
    }
}

static wf_tensor *ragged_floats(void) {
    wf_tensor *values = float_input("values", "n");
    return wf_ragged_from_row_splits(values, wf_input(graph, "splits", WF_INT64, "m"));
}

static wf_tensor *mapped(wf_map_body *body, wf_tensor *elems) {
    return wf_map_fn(body, elems, &(wf_map_options){.ragged = true});
}

// Returns how many of the samples fail.
static int compare_with_loop(wf_tensor *result) {
    wf_output("y", result);
    assert_null(strstr(dumped("lift_maps", NULL), "loop("));
    const wf_program *flat = compiled(NULL);
    const wf_program *loop = compiled(&(wf_compile_options){.unoptimized = true});
    int failures = 0;
    for (size_t i = 0; i < sizeof(samples) / sizeof(*samples); i++) {
        outcome expected = run_rows(loop, &samples[i]);
        failures += expected.error.message[0] != '\0';
        assert_same_outcome(run_rows(flat, &samples[i]), expected);
    }
    return failures;
}

#define BODY(name, expression)                                   \
    static wf_tensor *name(wf_tensor *x, UNUSED void *context) { \
        return expression;                                       \
    }

// The body maps the rows of floats, and so many samples fail.
#define FLATTENS(name, failures, expression)                                                 \
    BODY(name##_body, expression)                                                            \
    TEST(name) {                                                                             \
        assert_int_equal(compare_with_loop(mapped(name##_body, ragged_floats())), failures); \
    }

static wf_tensor *sum(wf_tensor *x) {
    return wf_reduce_sum(x, WF_ALL_AXES, NULL);
}

static wf_tensor *ids(wf_tensor *x, int bound) {
    return wf_to_int64(multiple_of(x, bound));
}

static wf_tensor *count_to(wf_tensor *limit) {
    return wf_range(SCALAR(0), limit, SCALAR(1));
}

static wf_tensor *table(void) {
    return wf_reshape(wf_to_float(count_to(wf_scalar_int(graph, 12))), WF_SIZES(4, 3));
}

static wf_tensor *embedded(wf_tensor *x) {
    return wf_gather(table(), ids(x, 4), 0, NULL);
}

static wf_tensor *as_line(wf_tensor *x) {
    return wf_as_string(sum(x), NULL);
}

static wf_tensor *fields(wf_tensor *line) {
    return wf_strings_split(line, wf_string(graph, "."), -1);
}

FLATTENS(a_softmax, 0, wf_softmax(x))
FLATTENS(a_mean, 0, wf_reduce_mean(x, WF_ALL_AXES, NULL))
FLATTENS(positions_and_argmax, 0,
         wf_add(wf_to_int64(count_to(wf_dim(x, 0))),
                wf_argmax(wf_pad(x, WF_SIZES(1, 0), NULL), 0, NULL)))
FLATTENS(slices_and_a_concat, 0, wf_concat(WF_LIST(wf_index(x, "::-2"), wf_index(x, "1:")), 0))
FLATTENS(a_mask, 0, wf_boolean_mask(x, wf_greater(x, SCALAR(0.5)), 0))
FLATTENS(a_range_of_the_sum, 0, count_to(ids(sum(x), 2)))
FLATTENS(an_embedding_and_a_dot, 0, wf_matmul(embedded(x), wf_index(table(), ":3"), NULL))
FLATTENS(a_dot_along_the_row, 0, wf_matmul(wf_expand_dims(x, 0), embedded(x), NULL))
FLATTENS(a_transpose_and_a_reshape, 0,
         wf_add(wf_reshape(embedded(x), WF_SIZES(-1)),
                sum(wf_reduce_max(wf_transpose(embedded(x), WF_AXES(1, 0)), WF_AXES(0), NULL))))
FLATTENS(a_gather_from_the_row, 0,
         wf_gather(x, wf_floordiv(count_to(wf_dim(x, 0)), wf_scalar_int(graph, 2)), 0, NULL))
FLATTENS(counts_and_running_sums, 0,
         wf_cumsum(wf_to_int64(wf_bincount(wf_to_int32(ids(x, 5)), NULL)), 0, NULL))
FLATTENS(text_is_split_and_parsed, 0, sum(wf_string_to_number(fields(as_line(x)), WF_INT64, NULL)))
FLATTENS(a_bad_index_names_its_element, 3, wf_gather(wf_index(table(), ":3"), ids(x, 4), 0, NULL))
FLATTENS(a_bad_index_shows_its_own_bound, 3, wf_gather(x, ids(x, 4), 0, NULL))
FLATTENS(a_bad_field_is_quoted, 3, wf_string_to_number(wf_as_string(x, NULL), WF_INT64, NULL))
FLATTENS(an_empty_row_has_no_first_value, 2, wf_index(x, "0"))
FLATTENS(an_odd_row_has_no_pairs, 1, wf_reshape(x, WF_SIZES(-1, 2)))

BODY(square, wf_square(x))
FLATTENS(a_map_over_the_values_of_each_row, 0, wf_map_fn(square, x, NULL))

static wf_tensor *rows_of_rows(void) {
    wf_tensor *inner = ragged_floats();
    wf_tensor *count = wf_ragged_nrows(inner);
    wf_tensor *half = wf_floordiv(count, wf_scalar_int(graph, 2));
    wf_tensor *lengths = wf_stack(WF_LIST(half, wf_zeros_like(half), wf_subtract(count, half)), 0);
    return wf_ragged_from_row_lengths(inner, lengths);
}

TEST(elements_that_are_ragged) {
    assert_int_equal(compare_with_loop(mapped(a_softmax_body, rows_of_rows())), 0);
}

BODY(each_softmax, mapped(a_softmax_body, x))

TEST(nested_maps) {
    assert_int_equal(compare_with_loop(mapped(each_softmax, rows_of_rows())), 0);
}

static wf_tensor *scaled_softmaxes(wf_tensor *factor, void *all) {
    return wf_ragged_flat_values(mapped(a_softmax_body, wf_multiply(all, factor)));
}

TEST(an_ordinary_map_around_a_flattened_one_is_lifted) {
    wf_map_options options = {.context = ragged_floats()};
    wf_tensor *factors = wf_index(table(), ":, 0");
    assert_int_equal(compare_with_loop(wf_map_fn(scaled_softmaxes, factors, &options)), 0);
}

FLATTENS(strings_are_stripped_and_hashed, 0,
         wf_string_to_hash_bucket(wf_bytes_split(wf_string_strip(as_line(x))), 100))

TEST(a_row_that_is_surely_empty_fails_only_the_run) {
    wf_tensor *empty = wf_ragged_from_row_splits(FLOATS("0", 0), INTS("3", 0, 0, 0));
    wf_tensor *firsts = mapped(an_empty_row_has_no_first_value_body, empty);
    assert_fails(firsts, "in element 0");
}

TEST(a_softmax_reads_the_values_where_they_are) {
    wf_output("y", mapped(a_softmax_body, ragged_floats()));
    const char *text = dumped("fold_constants", NULL);
    assert_null(strstr(text, "$"));
    assert_null(strstr(text, "scan("));
}

BODY(sorted, wf_sort(x, 0, NULL))

TEST(a_sort_keeps_its_loop) {
    wf_output("y", mapped(sorted, ragged_floats()));
    assert_non_null(strstr(dumped("lift_maps", NULL), "loop("));
}

TEST(a_body_may_read_its_loop) {
    const char *text = "weft 1 graph { %x: int64[n] = input(\"x\")\n"
                       "%l = loop(limit=n) { %e = element(%x, axis=0) %one: int64[] = cast(%l)\n"
                       "%all = append(add(%e, %one)) } %y = result(%all, symbol=$all) }";
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_null(strstr(dumped("flatten_maps", NULL), "loop("));
    wf_array x = wf_array_wrap(WF_INT64, WF_SHAPE(2), (int64_t[]){5, 7});
    wf_array y = {0};
    assert_int_equal(wf_run(compiled(NULL), &x, 1, &y, 1, NULL, NULL), WF_OK);
    wf_array expected = wf_array_wrap(WF_INT64, WF_SHAPE(2), (int64_t[]){6, 8});
    assert_same_array(&y, &expected);
    wf_array_release(&y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_softmax),
        PROGRAM_TEST(a_mean),
        PROGRAM_TEST(positions_and_argmax),
        PROGRAM_TEST(slices_and_a_concat),
        PROGRAM_TEST(a_mask),
        PROGRAM_TEST(a_range_of_the_sum),
        PROGRAM_TEST(an_embedding_and_a_dot),
        PROGRAM_TEST(a_dot_along_the_row),
        PROGRAM_TEST(a_transpose_and_a_reshape),
        PROGRAM_TEST(a_gather_from_the_row),
        PROGRAM_TEST(counts_and_running_sums),
        PROGRAM_TEST(text_is_split_and_parsed),
        PROGRAM_TEST(a_bad_index_names_its_element),
        PROGRAM_TEST(a_bad_index_shows_its_own_bound),
        PROGRAM_TEST(a_bad_field_is_quoted),
        PROGRAM_TEST(an_empty_row_has_no_first_value),
        PROGRAM_TEST(an_odd_row_has_no_pairs),
        PROGRAM_TEST(a_map_over_the_values_of_each_row),
        PROGRAM_TEST(elements_that_are_ragged),
        PROGRAM_TEST(nested_maps),
        PROGRAM_TEST(an_ordinary_map_around_a_flattened_one_is_lifted),
        PROGRAM_TEST(strings_are_stripped_and_hashed),
        PROGRAM_TEST(a_row_that_is_surely_empty_fails_only_the_run),
        PROGRAM_TEST(a_softmax_reads_the_values_where_they_are),
        PROGRAM_TEST(a_sort_keeps_its_loop),
        PROGRAM_TEST(a_body_may_read_its_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
