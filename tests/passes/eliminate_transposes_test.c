// Transposes that meet and cancel, and those that must stay.
#include "tests/support/graph_text.h"

#define X "%x: float32[n, m] = input(\"x\")\n"
#define T X "%t = transpose(%x, [1, 0])\n"

TEST(a_pair_cancels_across_elementwise_ops) {
    assert_pass("eliminate_transposes",
                T "%e = exp(%t)\n"
                  "%c: float32[1, 1] = constant([1])\n"
                  "%one: float32[m, n] = broadcast(%c)\n"
                  "%sum = add(%e, %one)\n"
                  "%y = transpose(%sum, [1, 0])",
                X "%e = exp(%x)\n"
                  "%c: float32[1, 1] = constant([1])\n"
                  "%one: float32[n, m] = broadcast(%c)\n"
                  "%y = add(%e, %one)");
}

TEST(a_pair_cancels_across_a_value_with_several_uses) {
    assert_pass("eliminate_transposes",
                T "%most = reduce(%t, maximum, axis=1)\n"
                  "%wide: float32[m, n] = broadcast(%most)\n"
                  "%d = subtract(%t, %wide)\n"
                  "%y = transpose(%d, [1, 0])",
                X "%most = reduce(%x, maximum, axis=0)\n"
                  "%wide: float32[n, m] = broadcast(%most)\n"
                  "%y = subtract(%x, %wide)");
}

TEST(a_rotation_cancels_across_slices_concats_and_scans) {
    assert_pass("eliminate_transposes",
                "%x: float32[2, 3, 4] = input(\"x\")\n"
                "%t = transpose(%x, [1, 2, 0])\n"
                "%s: float32[3, 2, 2] = slice(%t, starts=[0, 1, 0], steps=[1, 2, 1])\n"
                "%c = concat(%s, %t, axis=1)\n"
                "%sums = scan(%c, sum, axis=0)\n"
                "%y = transpose(%sums, [2, 0, 1])",
                "%x: float32[2, 3, 4] = input(\"x\")\n"
                "%s: float32[2, 3, 2] = slice(%x, starts=[0, 0, 1], steps=[1, 1, 2])\n"
                "%c = concat(%s, %x, axis=2)\n"
                "%y = scan(%c, sum, axis=1)");
}

TEST(a_pair_cancels_across_an_axis_that_a_reduction_drops) {
    assert_pass("eliminate_transposes",
                "%x: float32[2, 3, 4] = input(\"x\")\n"
                "%t = transpose(%x, [2, 1, 0])\n"
                "%sum = reduce(%t, sum, axis=1)\n"
                "%flat: float32[4, 2] = reshape(%sum)\n"
                "%e = exp(%flat)\n"
                "%y = transpose(%e, [1, 0])",
                "%x: float32[2, 3, 4] = input(\"x\")\n"
                "%sum = reduce(%x, sum, axis=1)\n"
                "%flat: float32[2, 4] = reshape(%sum)\n"
                "%y = exp(%flat)");
}

TEST(two_transposes_become_one_on_the_other_operand) {
    assert_pass("eliminate_transposes",
                T "%z: float32[m, n] = input(\"z\")\n"
                  "%sum = add(%t, %z)\n"
                  "%y = transpose(%sum, [1, 0])",
                X "%z: float32[m, n] = input(\"z\")\n"
                  "%t = transpose(%z, [1, 0])\n"
                  "%y = add(%x, %t)");
}

TEST(a_reshape_that_joins_axes_reads_its_operand_in_the_old_order) {
    assert_pass("eliminate_transposes",
                T "%e = exp(%t)\n"
                  "%back = transpose(%e, [1, 0])\n"
                  "%y: float32[m*n] = reshape(%back)",
                X "%e = exp(%x) %y: float32[m*n] = reshape(%e)");
}

TEST(a_transpose_stays_where_moving_it_gains_nothing) {
    assert_pass_keeps("eliminate_transposes", T "%y = exp(%t)");
    assert_pass_keeps("eliminate_transposes", T "%y = exp(%t) %z = sin(%t)");
    assert_pass_keeps("eliminate_transposes", "%x: float32[n, n] = input(\"x\")\n"
                                              "%e = exp(%x)\n"
                                              "%t = transpose(%e, [1, 0])\n"
                                              "%y = add(%e, %t)");
}

#define IDS "%i: int64[m] = input(\"i\")\n"
#define CHECKED "%ok = less(%i, %i) %c = check(%ok, %i, \"{} {} {}\", values=[m])\n"

TEST(a_pair_cancels_across_a_scatter_into_zeros) {
    assert_pass(
        "eliminate_transposes",
        IDS T CHECKED "%z: float32[1, 1] = constant([0]) %zeros: float32[3, n] = broadcast(%z)\n"
                      "%r: int64[m, 1] = reshape(%c) %w: int64[m, n] = broadcast(%r)\n"
                      "%s = scatter(%zeros, %w, %t, sum, axis=0)\n"
                      "%y = transpose(%s, [1, 0])",
        IDS X CHECKED "%z: float32[1, 1] = constant([0]) %zeros: float32[n, 3] = broadcast(%z)\n"
                      "%r: int64[1, m] = reshape(%c) %w: int64[n, m] = broadcast(%r)\n"
                      "%y = scatter(%zeros, %w, %x, sum, axis=1)");
}

TEST(a_pair_cancels_across_gathers_and_segments) {
    assert_pass("eliminate_transposes",
                IDS T "%r: int64[m, 1] = reshape(%i) %w: int64[m, n] = broadcast(%r)\n"
                      "%g = gather(%t, %w, axis=0)\n"
                      "%s = segment(%g, %w, %w, maximum, axis=0)\n"
                      "%y = transpose(%s, [1, 0])",
                IDS X "%r: int64[1, m] = reshape(%i) %w: int64[n, m] = broadcast(%r)\n"
                      "%g = gather(%x, %w, axis=1)\n"
                      "%y = segment(%g, %w, %w, maximum, axis=1)");
}

TEST(a_pair_cancels_across_the_unit_axes_around_a_gather) {
    assert_pass("eliminate_transposes",
                IDS T "%u: float32[1, m, n] = reshape(%t)\n"
                      "%r: int64[1, m, 1] = reshape(%i) %w: int64[1, m, n] = broadcast(%r)\n"
                      "%g = gather(%u, %w, axis=1)\n"
                      "%f: float32[m, n] = reshape(%g)\n"
                      "%y = transpose(%f, [1, 0])",
                IDS X "%u: float32[1, n, m] = reshape(%x)\n"
                      "%r: int64[1, 1, m] = reshape(%i) %w: int64[1, n, m] = broadcast(%r)\n"
                      "%g = gather(%u, %w, axis=2)\n"
                      "%y: float32[n, m] = reshape(%g)");
}

TEST(a_routine_keeps_its_rows_last) {
    assert_pass_keeps("eliminate_transposes",
                      "%k: uint32[n, m] = input(\"k\")\n"
                      "%t = transpose(%k, [1, 0]) %s = call(%t, sort) %y = transpose(%s, [1, 0])");
}

TEST(windows_read_their_operand_in_the_old_order) {
    assert_pass_keeps("eliminate_transposes",
                      T "%w = windows(%t, axis=0, count=m//2, length=2, stride=2)\n"
                        "%y = transpose(%w, [2, 0, 1])");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pair_cancels_across_elementwise_ops),
        cmocka_unit_test(a_pair_cancels_across_a_value_with_several_uses),
        cmocka_unit_test(a_rotation_cancels_across_slices_concats_and_scans),
        cmocka_unit_test(a_pair_cancels_across_an_axis_that_a_reduction_drops),
        cmocka_unit_test(two_transposes_become_one_on_the_other_operand),
        cmocka_unit_test(a_reshape_that_joins_axes_reads_its_operand_in_the_old_order),
        cmocka_unit_test(a_transpose_stays_where_moving_it_gains_nothing),
        cmocka_unit_test(a_pair_cancels_across_a_scatter_into_zeros),
        cmocka_unit_test(a_pair_cancels_across_gathers_and_segments),
        cmocka_unit_test(a_pair_cancels_across_the_unit_axes_around_a_gather),
        cmocka_unit_test(a_routine_keeps_its_rows_last),
        cmocka_unit_test(windows_read_their_operand_in_the_old_order),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
