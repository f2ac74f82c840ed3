// Slices that move towards the inputs, and those that must stay.
#include "tests/support/graph_text.h"

#define X "%x: float32[n, 64] = input(\"x\")\n"
#define W "%w: float32[64, 64] = input(\"w\")\n"
#define LEFT_HALF(name, of) name ": float32[n, 32] = slice(" of ", starts=[0, 0], steps=[1, 1])\n"

TEST(a_slice_moves_through_elementwise_ops_and_broadcasts) {
    assert_pass("hoist_slices",
                X "%b: float32[1, 64] = input(\"b\")\n"
                  "%wide: float32[n, 64] = broadcast(%b)\n"
                  "%sum = add(%x, %wide)\n"
                  "%y: float32[n//2, 8] = slice(%sum, starts=[0, 63], steps=[2, -3])",
                X "%b: float32[1, 64] = input(\"b\")\n"
                  "%few: float32[1, 8] = slice(%b, starts=[0, 63], steps=[1, -3])\n"
                  "%wide: float32[n//2, 8] = broadcast(%few)\n"
                  "%s: float32[n//2, 8] = slice(%x, starts=[0, 63], steps=[2, -3])\n"
                  "%y = add(%s, %wide)");
}

TEST(a_slice_stops_at_a_value_with_another_user) {
    assert_pass("hoist_slices",
                X "%e = exp(%x) %sums = reduce(%e, sum, axis=1) %l = log(%e)\n" LEFT_HALF(
                    "%s", "%l") "%y = concat(%s, %sums, axis=1)",
                X "%e = exp(%x) %sums = reduce(%e, sum, axis=1)\n" LEFT_HALF(
                    "%s", "%e") "%l = log(%s) %y = concat(%l, %sums, axis=1)");
}

TEST(different_slices_of_one_value_stay) {
    assert_pass_keeps(
        "hoist_slices",
        X "%e = exp(%x)\n" LEFT_HALF(
            "%a", "%e") "%b: float32[n, 32] = slice(%e, starts=[0, 32], steps=[1, 1])\n"
                        "%y = add(%a, %b)");
}

TEST(a_slice_that_saves_little_stays) {
    assert_pass_keeps("hoist_slices",
                      X "%e = exp(%x)\n"
                        "%y: float32[n, 63] = slice(%e, starts=[0, 1], steps=[1, 1])");
}

TEST(two_slices_become_one) {
    assert_pass("hoist_slices",
                X "%e = exp(%x)\n"
                  "%a: float32[n, 30] = slice(%e, starts=[0, 1], steps=[1, 2])\n"
                  "%y: float32[n, 4] = slice(%a, starts=[0, 2], steps=[1, 3])",
                X "%s: float32[n, 4] = slice(%x, starts=[0, 5], steps=[1, 6]) %y = exp(%s)");
}

TEST(rows_go_to_the_left_operand_of_a_dot_and_columns_to_the_right) {
    assert_pass("hoist_slices",
                X W "%d = dot(%x, %w)\n"
                    "%y: float32[n//2, 16] = slice(%d, starts=[0, 8], steps=[2, 1])",
                X W "%rows: float32[n//2, 64] = slice(%x, starts=[0, 0], steps=[2, 1])\n"
                    "%columns: float32[64, 16] = slice(%w, starts=[0, 8], steps=[1, 1])\n"
                    "%y = dot(%rows, %columns)");
}

TEST(the_columns_of_a_dot_stay_adjacent) {
    assert_pass_keeps("hoist_slices",
                      X W "%d = dot(%x, %w)\n"
                          "%y: float32[n, 32] = slice(%d, starts=[0, 0], steps=[1, 2])");
}

TEST(a_convolution_takes_the_stride_of_the_unit_windows_that_read_it) {
    assert_pass("hoist_slices",
                "%x: float32[n, 10, 4] = input(\"x\") %w: float32[12, 5] = input(\"w\")\n"
                "%v = windows(%x, axis=1, count=8, length=3)\n"
                "%rows: float32[8*n, 12] = reshape(%v)\n"
                "%d = dot(%rows, %w)\n"
                "%image: float32[n, 8, 5] = reshape(%d)\n"
                "%y = windows(%image, axis=1, count=4, length=1, stride=2)",
                "%x: float32[n, 10, 4] = input(\"x\") %w: float32[12, 5] = input(\"w\")\n"
                "%v = windows(%x, axis=1, count=4, length=3, stride=2)\n"
                "%rows: float32[4*n, 12] = reshape(%v)\n"
                "%d = dot(%rows, %w)\n"
                "%image: float32[n, 4, 5] = reshape(%d)\n"
                "%y = windows(%image, axis=1, count=4, length=1)");
}

TEST(later_windows_start_later_in_their_operand) {
    assert_pass("hoist_slices",
                X "%v = windows(%x, axis=1, count=31, length=3, stride=2)\n"
                  "%most = reduce(%v, maximum, axis=2)\n"
                  "%y: float32[n, 5, 1] = slice(%most, starts=[0, 4, 0], steps=[1, 3, 1])",
                X "%s: float32[n, 56] = slice(%x, starts=[0, 8], steps=[1, 1])\n"
                  "%v = windows(%s, axis=1, count=5, length=3, stride=6)\n"
                  "%y = reduce(%v, maximum, axis=2)");
}

TEST(a_slice_of_a_merged_axis_splits_with_it) {
    assert_pass("hoist_slices",
                X "%e = exp(%x) %flat: float32[64*n] = reshape(%e)\n"
                  "%y: float32[16*n] = slice(%flat, starts=[3], steps=[4])",
                X "%s: float32[n, 16] = slice(%x, starts=[0, 3], steps=[1, 4])\n"
                  "%e = exp(%s) %y: float32[16*n] = reshape(%e)");
    assert_pass_keeps("hoist_slices", X "%e = exp(%x) %flat: float32[64*n] = reshape(%e)\n"
                                        "%y: float32[n] = slice(%flat, starts=[0], steps=[3])");
}

TEST(a_check_keeps_its_positions) {
    assert_pass_keeps("hoist_slices", "%ok: bool[8] = input(\"ok\") %i: int32[8] = input(\"i\")\n"
                                      "%c = check(%ok, %i, \"at {}: {}\")\n"
                                      "%y: int32[2] = slice(%c, starts=[4], steps=[1])");
}

TEST(an_axis_that_may_be_repeated_stays_whole) {
    const char *text = after_pass("hoist_slices",
                                  "%x: float32[n] = input(\"x\") %z: float32[m] = input(\"z\")\n"
                                  "%wide: float32[m] = broadcast(%x) %sum = add(%wide, %z)\n"
                                  "%y: float32[m//2] = slice(%sum, starts=[0], steps=[2])",
                                  NULL);
    assert_int_equal(count_occurrences(text, "float32[m] = broadcast(%0)"), 1);
    assert_int_equal(count_occurrences(text, "float32[m//2] = add("), 1);
}

TEST(a_slice_stays_after_the_size_that_it_uses) {
    const char *text = after_pass("hoist_slices",
                                  X "%k: int64[] = input(\"k\") %e = exp(%x)\n"
                                    "%size = define_size(%k, symbol=$k) %l = log(%e)\n"
                                    "%y: float32[n, 2] = slice(%l, starts=[0, $k], steps=[1, 1])",
                                  NULL);
    assert_int_equal(count_occurrences(text, "float32[n, 64] = exp("), 1);
    assert_int_equal(count_occurrences(text, "float32[n, 2] = log("), 1);
}

TEST(an_empty_slice_stays) {
    assert_pass_keeps("hoist_slices",
                      X "%e = exp(%x)\n"
                        "%y: float32[n, 0] = slice(%e, starts=[0, 99], steps=[1, 1])");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_moves_through_elementwise_ops_and_broadcasts),
        cmocka_unit_test(a_slice_stops_at_a_value_with_another_user),
        cmocka_unit_test(different_slices_of_one_value_stay),
        cmocka_unit_test(a_slice_that_saves_little_stays),
        cmocka_unit_test(two_slices_become_one),
        cmocka_unit_test(rows_go_to_the_left_operand_of_a_dot_and_columns_to_the_right),
        cmocka_unit_test(the_columns_of_a_dot_stay_adjacent),
        cmocka_unit_test(a_convolution_takes_the_stride_of_the_unit_windows_that_read_it),
        cmocka_unit_test(later_windows_start_later_in_their_operand),
        cmocka_unit_test(a_slice_of_a_merged_axis_splits_with_it),
        cmocka_unit_test(a_check_keeps_its_positions),
        cmocka_unit_test(an_axis_that_may_be_repeated_stays_whole),
        cmocka_unit_test(a_slice_stays_after_the_size_that_it_uses),
        cmocka_unit_test(an_empty_slice_stays),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
