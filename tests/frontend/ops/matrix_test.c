// Diagonals and bands.
#include "tests/support/ops.h"

TEST(diag_and_diag_part_are_inverses) {
    wf_tensor *x = wf_diag(INTS("1, 2", 1));
    assert_tensor(x, "int32[1, 2, 1, 2]", 1, 0, 0, 2);
    assert_tensor(wf_diag_part(INTS("2, 1, 2, 1", 1)), "int32[2, 1]", 1, 4);
    assert_fails(wf_diag_part(INTS("2, 3", 0)),
                 "the two halves of the shape of int32[2, 3] differ");
    assert_fails(wf_diag_part(INTS("2", 0)), "is not even and positive");
}

TEST(trace_sums_each_main_diagonal) {
    assert_tensor(wf_trace(INTS("2, 2, 3", 1)), "int32[2]", 6, 18);
    assert_tensor(wf_trace(INTS("0, 3", 1)), "int32[]", 0);
}

TEST(matrix_diag_places_one_diagonal) {
    wf_tensor *x = INTS("2", 1);
    assert_tensor(wf_matrix_diag(x, &(wf_matrix_diag_options){.k = WF_SIZES(1)}), "int32[3, 3]", 0,
                  1, 0, 0, 0, 2, 0, 0, 0);
    wf_matrix_diag_options options = {
        .k = WF_SIZES(INTS("", -1)), .num_rows = WF_SIZE(3), .padding_value = SCALAR(9)};
    assert_tensor(wf_matrix_diag(x, &options), "int32[3, 2]", 9, 9, 1, 9, 9, 2);
    options = (wf_matrix_diag_options){.num_rows = WF_SIZE(3), .num_cols = WF_SIZE(4)};
    assert_fails(wf_matrix_diag(x, &options),
                 "int32[2] does not fill diagonals 0 to 0 of a matrix of shape [3, 4]");
}

TEST(matrix_diag_reads_a_band_in_each_alignment) {
    wf_tensor *x = INTS("3, 2", 1);
    wf_matrix_diag_options options = {.k = WF_SIZES(-1, 1)};
    assert_tensor(wf_matrix_diag(x, &options), "int32[2, 2]", 3, 2, 5, 4);
    options.align = WF_ALIGN_LEFT_RIGHT;
    assert_tensor(wf_matrix_diag(x, &options), "int32[2, 2]", 3, 1, 6, 4);
    options.k = WF_SIZES(0, 1);
    assert_fails(wf_matrix_diag(x, &options), "int32[3, 2] does not hold 2 diagonals");
}

TEST(matrix_diag_part_pads_the_shorter_diagonals) {
    wf_tensor *x = INTS("2, 3", 1);
    wf_matrix_diag_part_options options = {
        .k = WF_SIZES(-1, 2), .padding_value = SCALAR(9), .align = WF_ALIGN_LEFT_LEFT};
    assert_tensor(wf_matrix_diag_part(x, &options), "int32[4, 2]", 3, 9, 2, 6, 1, 5, 4, 9);
    options.align = WF_ALIGN_RIGHT_RIGHT;
    assert_tensor(wf_matrix_diag_part(x, &options), "int32[4, 2]", 9, 3, 2, 6, 1, 5, 9, 4);
    assert_fails(wf_matrix_diag_part(x, &(wf_matrix_diag_part_options){.k = WF_SIZES(-2)}),
                 "int32[2, 3] has no diagonal -2");
    assert_fails(
        wf_matrix_diag_part(INTS("2, 2", 0), &(wf_matrix_diag_part_options){.k = WF_SIZES(1, 0)}),
        "the lowest diagonal, 1, is above the highest, 0");
}

TEST(band_part_keeps_diagonals_on_either_side) {
    wf_tensor *x = INTS("3, 3", 1);
    assert_tensor(wf_matrix_band_part(x, WF_SIZE(-1), WF_SIZE(0)), "int32[3, 3]", 1, 0, 0, 4, 5, 0,
                  7, 8, 9);
    assert_tensor(wf_matrix_band_part(x, WF_SIZE(INTS("", 1)), WF_SIZE(INTS("", -1))),
                  "int32[3, 3]", 1, 2, 3, 4, 5, 6, 0, 8, 9);
    assert_fails(wf_matrix_band_part(x, WF_SIZE(4), WF_SIZE(0)),
                 "num_lower is 4, more than the rows of int32[3, 3]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(diag_and_diag_part_are_inverses),
        WITH_ANY_SIZES(trace_sums_each_main_diagonal),
        WITH_ANY_SIZES(matrix_diag_places_one_diagonal),
        WITH_ANY_SIZES(matrix_diag_reads_a_band_in_each_alignment),
        WITH_ANY_SIZES(matrix_diag_part_pads_the_shorter_diagonals),
        WITH_ANY_SIZES(band_part_keeps_diagonals_on_either_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
