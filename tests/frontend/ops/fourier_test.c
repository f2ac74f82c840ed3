// Fourier transforms: their values, their errors and their import.
#include <stdlib.h>

#include "tests/support/graph_text.h"
#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define COMPLEX(shape, ...) INPUT(WF_COMPLEX64, shape, __VA_ARGS__)
#define LENGTH(size) (&(wf_rfft_options){WF_SIZES(size)})

TEST(fft_and_ifft_transform_each_row) {
    wf_tensor *x = COMPLEX("2, 4", 1, 0, 2, 0, 3, 0, 4, 0, 0, 0, 0, 1, 0, 0, 0, 0);
    assert_tensor(wf_fft(x), "complex64[2, 4]", 10, 0, -2, 2, -2, 0, -2, -2, 0, 1, 1, 0, 0, -1, -1,
                  0);
    wf_tensor *spectrum = INPUT(WF_COMPLEX128, "4", 10, 0, -2, 2, -2, 0, -2, -2);
    assert_tensor(wf_ifft(spectrum), "complex128[4]", 1, 0, 2, 0, 3, 0, 4, 0);
    assert_tensor(wf_ifft(wf_fft(COMPLEX("2, 1", 5))), "complex64[2, 1]", 5, 6, 7, 8);
}

TEST(rfft_gives_half_of_the_spectrum_of_a_cropped_or_padded_row) {
    wf_tensor *x = FLOATS("4", 1);
    assert_tensor(wf_rfft(x, NULL), "complex64[3]", 10, 0, -2, 2, -2, 0);
    assert_tensor(wf_rfft(x, LENGTH(3)), "complex64[2]", 6, 0, -1.5, sqrtl(3) / 2);
    assert_tensor(wf_rfft(x, LENGTH(1)), "complex64[1]", 1, 0);
    assert_tensor(wf_rfft(INPUT(WF_FLOAT64, "2, 2", 1), LENGTH(4)), "complex128[2, 3]", 3, 0, 1, -2,
                  -1, 0, 7, 0, 3, -4, -1, 0);
}

TEST(irfft_ignores_the_parts_that_a_real_signal_cannot_have) {
    wf_tensor *x = COMPLEX("3", 10, 99, -2, 2, -2, 99);
    assert_tensor(wf_irfft(x, NULL), "float32[4]", 1, 2, 3, 4);
    assert_tensor(wf_irfft(x, LENGTH(2)), "float32[2]", 4, 6);
    wf_tensor *odd = INPUT(WF_COMPLEX128, "2", 6, 99, -1.5, sqrtl(3) / 2);
    assert_tensor(wf_irfft(odd, LENGTH(3)), "float64[3]", 1, 2, 3);
    assert_tensor(wf_irfft(COMPLEX("2, 1", 4, 0, 8, 0), LENGTH(4)), "float32[2, 4]", 1, 1, 1, 1, 2,
                  2, 2, 2);
}

TEST(the_length_may_come_from_data) {
    wf_tensor *x = FLOATS("3", 1);
    wf_tensor *four = INTS("", 4);
    assert_tensor(wf_rfft(x, LENGTH(INTS("", 2))), "complex64[2]", 3, 0, -1, 0);
    assert_tensor(wf_irfft(wf_rfft(x, LENGTH(four)), LENGTH(four)), "float32[4]", 1, 2, 3, 0);
    assert_empty(wf_rfft(x, LENGTH(INTS("", 0))), "complex64[0]");
    assert_fails(wf_rfft(x, LENGTH(INTS("", -3))), "rfft: fft_length is -3, but must not be");
    assert_fails(wf_irfft(COMPLEX("3", 0), LENGTH(INTS("", -1))), "irfft: fft_length is -1");
}

TEST(empty_rows_and_empty_batches_work) {
    assert_empty(wf_ifft(COMPLEX("2, 0", 0)), "complex64[2, 0]");
    assert_empty(wf_fft(COMPLEX("0, 3", 0)), "complex64[0, 3]");
    assert_empty(wf_rfft(FLOATS("2, 0", 0), NULL), "complex64[2, 0]");
    assert_empty(wf_irfft(COMPLEX("2, 0", 0), NULL), "float32[2, 0]");
    assert_empty(wf_irfft(COMPLEX("2, 1", 0), NULL), "float32[2, 0]");
    assert_tensor(wf_rfft(FLOATS("0", 0), LENGTH(2)), "complex64[2]", 0, 0, 0, 0);
    assert_tensor(wf_irfft(COMPLEX("0", 0), LENGTH(3)), "float32[3]", 0, 0, 0);
}

TEST(a_wrong_operand_is_refused) {
    assert_fails(wf_fft(FLOATS("4", 0)), "not float32");
    assert_fails(wf_rfft(COMPLEX("4", 0), NULL), "not complex64");
    assert_fails(wf_irfft(INTS("4", 0), NULL), "not int32");
    assert_fails(wf_ifft(COMPLEX("", 0)), "rank 1 or more, but is complex64[]");
    assert_fails(wf_rfft(FLOATS("4", 0), &(wf_rfft_options){WF_SIZES(2, 2)}),
                 "fft_length must have 1 element, not 2");
}

static wf_tensor *convolve(wf_tensor *row, void *filter) {
    return wf_irfft(wf_multiply(wf_rfft(row, LENGTH(4)), wf_rfft(filter, LENGTH(4))), NULL);
}

TEST(transforms_work_inside_a_map) {
    wf_map_options options = {.context = FLOATS("2", 1, -1)};
    assert_tensor(wf_map_fn(convolve, FLOATS("2, 3", 1), &options), "float32[2, 4]", 1, 1, 1, -3, 4,
                  1, 1, -6);
}

TEST(a_routine_refuses_rows_that_do_not_fit_it) {
    assert_contains(parse_failure("%x: float32[3] = input(\"x\")\n%y = call(%x, fft)"),
                    "the rows of [3] are not");
    assert_contains(parse_failure("%x: float32[4] = input(\"x\")\n%y = call(%x, irfft, size=8)"),
                    "the rows of [4] are not the complex parts that [8] needs");
}

// `words` are as for add_node(), and may use the inputs x and length.
static wf_tensor *imported(const char *words, wf_tensor *x, int length) {
    graphdef def = {0};
    int type = wf_tensor_dtype(x) == WF_FLOAT32 ? DT_FLOAT : DT_COMPLEX64;
    add_node(&def, "x Placeholder", type_attribute("dtype", type));
    add_node(&def, "length Placeholder", type_attribute("dtype", DT_INT32));
    add_node(&def, words, NO_FIELDS);
    return import_output(graph, def, "y", (wf_feed[]){{"x", x}, {"length", INTS("1", length)}}, 2);
}

TEST(an_imported_transform_crops_a_row_but_does_not_pad_it) {
    wf_tensor *z = COMPLEX("2", 1);
    assert_tensor(imported("y FFT x", z, 0), "complex64[2]", 4, 6, -2, -2);
    assert_tensor(imported("y IFFT x", z, 0), "complex64[2]", 2, 3, -1, -1);
    assert_tensor(imported("y RFFT x length", FLOATS("3", 1), 2), "complex64[2]", 3, 0, -1, 0);
    assert_tensor(imported("y IRFFT x length", z, 2), "float32[2]", 2, -1);
    assert_fails(imported("y IRFFT x length", z, 4), "at least 3, unlike complex64[2]");
    assert_fails(imported("y RFFT x length", FLOATS("3", 1), 4), "at least 4, unlike float32[3]");
}

TEST(a_build_without_fftw_refuses_transforms) {
    wf_error error;
    wf_rfft(FLOATS("4", 0), NULL);
    assert_int_equal(wf_graph_status(graph, &error), WF_UNIMPLEMENTED);
    assert_contains(error.message, "rfft: Fourier transforms need FFTW");
}

int main(void) {
    const struct CMUnitTest without_fftw[] = {
        WITH_FIXED_SIZES(a_build_without_fftw_refuses_transforms),
    };
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(fft_and_ifft_transform_each_row),
        WITH_ANY_SIZES(rfft_gives_half_of_the_spectrum_of_a_cropped_or_padded_row),
        WITH_ANY_SIZES(irfft_ignores_the_parts_that_a_real_signal_cannot_have),
        WITH_ANY_SIZES(the_length_may_come_from_data),
        WITH_ANY_SIZES(empty_rows_and_empty_batches_work),
        WITH_FIXED_SIZES(a_wrong_operand_is_refused),
        WITH_ANY_SIZES(transforms_work_inside_a_map),
        cmocka_unit_test(a_routine_refuses_rows_that_do_not_fit_it),
        WITH_ANY_SIZES(an_imported_transform_crops_a_row_but_does_not_pad_it),
    };
    return WEFT_FFTW ? cmocka_run_group_tests(tests, NULL, free_graph_texts)
                     : cmocka_run_group_tests(without_fftw, NULL, NULL);
}
