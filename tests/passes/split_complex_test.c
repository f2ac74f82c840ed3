// Complex values as pairs of reals.
#include "tests/support/graph_text.h"

#define PARTS                         \
    "%a: float32[n] = input(\"a\")\n" \
    "%b: float32[n] = input(\"b\")\n"
#define NUMBERS                    \
    PARTS "%z = complex(%a, %b)\n" \
          "%w = complex(%b, %a)\n"

TEST(an_input_is_unpacked_and_an_output_is_packed) {
    assert_pass("split_complex",
                "%z: complex64[] = input(\"z\")\n"
                "%y = negate(%z)",
                "%z: complex64[] = input(\"z\")\n"
                "%parts = unpack_complex(%z)\n"
                "%first: float32[1] = slice(%parts, starts=[0])\n"
                "%a: float32[] = reshape(%first)\n"
                "%second: float32[1] = slice(%parts, starts=[1])\n"
                "%b: float32[] = reshape(%second)\n"
                "%c = negate(%a)\n"
                "%d = negate(%b)\n"
                "%real: float32[1] = reshape(%c)\n"
                "%imaginary: float32[1] = reshape(%d)\n"
                "%pair = concat(%real, %imaginary, axis=0)\n"
                "%y = pack_complex(%pair)");
}

TEST(a_constant_keeps_its_data) {
    assert_pass("split_complex", "%y: complex128[2] = constant([(1, 2), (3, 4)])",
                "%parts: float64[2, 2] = constant([1, 2, 3, 4])\n"
                "%y = pack_complex(%parts)");
}

TEST(a_part_that_nothing_needs_is_not_computed) {
    assert_pass("split_complex", NUMBERS "%p = multiply(%z, %w) %y = imag(%p)",
                PARTS "%aa = multiply(%a, %a)\n"
                      "%bb = multiply(%b, %b)\n"
                      "%y = add(%aa, %bb)");
}

TEST(numbers_differ_where_either_part_does) {
    assert_pass("split_complex", NUMBERS "%y = not_equal(%z, %w)",
                PARTS "%real = not_equal(%a, %b)\n"
                      "%imaginary = not_equal(%b, %a)\n"
                      "%y = or(%real, %imaginary)");
}

TEST(a_product_along_an_axis_has_two_parts) {
    assert_pass("split_complex",
                PARTS
                "%z = complex(%a, %b) %p = scan(%z, product, axis=0, exclusive) %y = imag(%p)",
                PARTS "%y = scan(%a, %b, complex_product, axis=0, part=1, exclusive)");
}

TEST(a_select_applies_its_condition_to_each_part) {
    assert_pass("split_complex", NUMBERS "%c = less(%a, %b) %s = select(%c, %z, %w) %y = imag(%s)",
                PARTS "%c = less(%a, %b) %y = select(%c, %b, %a)");
}

#define IDS "%i: int64[n] = input(\"i\")\n"

TEST(both_parts_share_their_indices) {
    assert_pass("split_complex",
                IDS NUMBERS "%g = gather(%z, %i, axis=0)\n"
                            "%s = scatter(%w, %i, %g, sum, axis=0)\n"
                            "%l = scatter(%s, %i, %z, last, axis=0)\n"
                            "%t = segment(%l, %i, %i, sum, axis=0)\n"
                            "%y = imag(%t)",
                IDS PARTS "%g = gather(%b, %i, axis=0)\n"
                          "%s = scatter(%a, %i, %g, sum, axis=0)\n"
                          "%l = scatter(%s, %i, %b, last, axis=0)\n"
                          "%y = segment(%l, %i, %i, sum, axis=0)");
}

TEST(numbers_that_are_only_moved_stay_in_pairs) {
    assert_pass("split_complex",
                IDS "%z: complex64[n] = input(\"z\")\n"
                    "%g = gather(%z, %i, axis=0)\n"
                    "%s = scatter(%z, %i, %g, sum, axis=0)\n"
                    "%t: complex64[n] = slice(%s, starts=[n - 1], steps=[-1])\n"
                    "%y = concat(%t, %z, axis=0)",
                IDS "%z: complex64[n] = input(\"z\")\n"
                    "%pairs = unpack_complex(%z)\n"
                    "%column: int64[n, 1] = reshape(%i)\n"
                    "%both: int64[n, 2] = broadcast(%column)\n"
                    "%g = gather(%pairs, %both, axis=0)\n"
                    "%s = scatter(%pairs, %both, %g, sum, axis=0)\n"
                    "%t: float32[n, 2] = slice(%s, starts=[n - 1, 0], steps=[-1, 1])\n"
                    "%joined = concat(%t, %pairs, axis=0)\n"
                    "%y = pack_complex(%joined)");
}

TEST(a_product_of_segments_has_two_parts) {
    assert_pass("split_complex",
                IDS PARTS "%z = complex(%a, %b) %e = add(%i, %i)\n"
                          "%p = segment(%z, %i, %e, product, axis=0) %y = imag(%p)",
                IDS PARTS
                "%e = add(%i, %i) %y = segment(%a, %b, %i, %e, complex_product, axis=0, part=1)");
}

#define SQUARES "%a: float32[n, n] = input(\"a\") %b: float32[n, n] = input(\"b\")\n"

TEST(a_complex_dot_is_four_real_ones) {
    assert_pass("split_complex",
                SQUARES "%z = complex(%a, %b) %d = dot(%z, %z) %x = real(%d) %y = imag(%d)",
                SQUARES "%aa = dot(%a, %a) %bb = dot(%b, %b) %x = subtract(%aa, %bb)\n"
                        "%ab = dot(%a, %b) %ba = dot(%b, %a) %y = add(%ab, %ba)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_is_unpacked_and_an_output_is_packed),
        cmocka_unit_test(a_constant_keeps_its_data),
        cmocka_unit_test(a_part_that_nothing_needs_is_not_computed),
        cmocka_unit_test(numbers_differ_where_either_part_does),
        cmocka_unit_test(a_product_along_an_axis_has_two_parts),
        cmocka_unit_test(a_select_applies_its_condition_to_each_part),
        cmocka_unit_test(both_parts_share_their_indices),
        cmocka_unit_test(numbers_that_are_only_moved_stay_in_pairs),
        cmocka_unit_test(a_product_of_segments_has_two_parts),
        cmocka_unit_test(a_complex_dot_is_four_real_ones),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
