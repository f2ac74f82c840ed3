// Calls that become nodes, against the routines that -O0 still calls.
#include <math.h>
#include <stdio.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const wf_compile_options unoptimized = {.unoptimized = true};

static wf_tensor *new_input(int64_t rows, int64_t length) {
    char sizes[sizeof("rows, 9223372036854775807")];
    snprintf(sizes, sizeof(sizes), "%s, %ld", rows == 1 ? "1" : "rows", (long)length);
    restart_graph();
    return float_input("x", sizes);
}

static size_t count_calls(void) {
    return count_occurrences(dumped("expand_calls", NULL), "call(");
}

// Few values, so there are ties, and some of them NaN.
static wf_tensor *with_ties(wf_tensor *x) {
    wf_tensor *whole = wf_round(wf_multiply(wf_sin(wf_multiply(x, SCALAR(999))), SCALAR(3)));
    return wf_where(wf_equal(whole, SCALAR(2)), SCALAR(NAN), whole);
}

static void assert_same_floats(wf_shape shape) {
    wf_array x = sample_floats(shape);
    wf_array expected = run_on(compiled(&unoptimized), x, NULL);
    assert_memory_equal(run_on(compiled(NULL), x, NULL).data, expected.data,
                        (size_t)wf_array_count(&expected) * sizeof(float));
}

TEST(rows_of_up_to_eight_keys_are_sorted_stably_with_no_call) {
    static const int64_t lengths[] = {1, 2, 5, 8, 9};
    for (size_t i = 0; i < IR_COUNT(lengths); i++) {
        wf_tensor *x = with_ties(new_input(301, lengths[i]));
        wf_tensor *best = wf_top_k(x, WF_SIZE((lengths[i] + 1) / 2), NULL).indices;
        wf_output("y", wf_concat(WF_LIST(wf_sort(x, 1, NULL), wf_to_float(wf_argsort(x, 1, NULL)),
                                         wf_to_float(best)),
                                 1));
        assert_int_equal(count_calls() == 0, lengths[i] <= 8);
        assert_same_floats(WF_SHAPE(301, lengths[i]));
    }
}

TEST(a_search_for_few_values_has_no_call) {
    static const int64_t lengths[] = {8191, 8192, 65535, 65536};
    for (size_t i = 0; i < IR_COUNT(lengths); i++) {
        wf_tensor *x = with_ties(new_input(5, lengths[i]));
        wf_tensor *sought = wf_multiply(wf_index(x, ":, :4"), SCALAR(1.5));
        wf_tensor *rows = wf_sort(x, 1, NULL);
        wf_tensor *right = wf_searchsorted(rows, sought, &(wf_searchsorted_options){WF_SIDE_RIGHT});
        wf_output("y",
                  wf_to_float(wf_stack(WF_LIST(wf_searchsorted(rows, sought, NULL), right), 0)));
        assert_int_equal(count_calls(), lengths[i] < 8192 ? 3 : 1);
        assert_same_floats(WF_SHAPE(5, lengths[i]));
    }
}

// All four transforms, scaled to results of about 1. The imaginary parts that irfft ignores are
// huge.
static void add_transforms(wf_tensor *x, int64_t length) {
    x = wf_divide(wf_sin(wf_square(wf_multiply(x, SCALAR(999)))), SCALAR(sqrt((double)length)));
    wf_tensor *z = wf_complex(x, wf_reverse(x, WF_AXES(1)));
    wf_tensor *n = SCALAR((double)length);
    wf_tensor *first =
        wf_cast(wf_one_hot(wf_zeros(graph, WF_INT32, WF_NO_SIZES), WF_SIZE(length), NULL),
                wf_tensor_dtype(x));
    wf_tensor *spoiled = wf_complex(x, wf_add(x, wf_multiply(first, SCALAR(1e20))));
    wf_tensor *signal = wf_multiply(wf_irfft(spoiled, &(wf_rfft_options){WF_SIZES(length)}), n);
    wf_tensor *all = wf_concat(WF_LIST(wf_fft(z), wf_multiply(wf_ifft(z), n), wf_rfft(x, NULL)), 1);
    wf_output("y", wf_cast(wf_concat(WF_LIST(wf_real(all), wf_imag(all), signal), 1), WF_FLOAT64));
}

static void assert_transforms(wf_dtype dtype, int64_t rows, int64_t length, size_t calls) {
    add_transforms(wf_cast(new_input(rows, length), dtype), length);
    assert_int_equal(count_calls(), calls);
    wf_array x = sample_floats(WF_SHAPE(rows, length));
    const wf_program *program = compiled(NULL);
    const double *expected = run_on(compiled(&unoptimized), x, NULL).data;
    wf_array alone = run_on(program, x, &(wf_run_options){.threads = 1});
    const double *got = run_on(program, x, &(wf_run_options){.threads = 3}).data;
    assert_memory_equal(got, alone.data, (size_t)wf_array_count(&alone) * sizeof(double));
    for (int64_t i = 0; i < wf_array_count(&alone); i++) {
        double tolerance = (dtype == WF_FLOAT32 ? 4e-6 : 1e-14) * (1 + fabs(expected[i]));
        if (!(fabs(got[i] - expected[i]) < tolerance)) {
            fail_msg("element %ld is %.17g, not %.17g", (long)i, got[i], expected[i]);
        }
    }
}

// A convolution calls two transforms, and one for a filter, which folds.
TEST(a_length_with_a_large_prime_factor_is_a_convolution) {
    if (!WEFT_FFTW) {
        skip();
    }
    assert_transforms(WF_FLOAT32, 3, 13, 4);
    assert_transforms(WF_FLOAT32, 70, 17, 12);
    assert_transforms(WF_FLOAT64, 1, 502, 12);
}

TEST(a_long_transform_is_split) {
    if (!WEFT_FFTW) {
        skip();
    }
    assert_transforms(WF_FLOAT32, 1, 131072, 8);
    assert_transforms(WF_FLOAT64, 2, 105105, 8); // 3 * 5 * 7 * 7 * 11 * 13
}

static size_t count_constants(int64_t length, int transforms) {
    wf_tensor *x = new_input(1, length);
    wf_tensor *z = wf_complex(x, x);
    for (int i = 0; i < transforms; i++) {
        z = wf_fft(z);
    }
    wf_output("y", z);
    return count_occurrences(dumped("expand_calls", NULL), "constant(");
}

TEST(transforms_of_one_length_share_their_tables) {
    if (!WEFT_FFTW) {
        skip();
    }
    assert_int_equal(count_constants(1009, 3), count_constants(1009, 1));
    assert_int_equal(count_constants(65536, 3), count_constants(65536, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(rows_of_up_to_eight_keys_are_sorted_stably_with_no_call),
        PROGRAM_TEST(a_search_for_few_values_has_no_call),
        PROGRAM_TEST(a_length_with_a_large_prime_factor_is_a_convolution),
        PROGRAM_TEST(a_long_transform_is_split),
        PROGRAM_TEST(transforms_of_one_length_share_their_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
