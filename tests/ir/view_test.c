// Views as index arithmetic.
#include "tests/support/graph_text.h"

// The operand's index for the output's element [i, j, k].
static const char *index_of(const char *body) {
    static const char *const names[] = {"i", "j", "k"};
    const ir_node *view = parse_body(body)->outputs.items[0].node;
    ir_shape index = {0};
    for (; index.rank < view->shape.rank && index.rank < (int)IR_COUNT(names); index.rank++) {
        index.sizes[index.rank] =
            ir_size_variable(names[index.rank], view->shape.sizes[index.rank]);
    }
    index = ir_view_index(view, &index);
    return ir_shape_text(view->graph->context, &index);
}

#define X "%x: float32[n, 1, 6] = input(\"x\")\n"

TEST(a_transpose_permutes_the_index) {
    assert_string_equal(index_of(X "%y = transpose(%x, [2, 0, 1])"), "[j, k, i]");
}

TEST(a_slice_scales_and_shifts_the_index) {
    assert_string_equal(
        index_of(X "%y: float32[n, 1, 2] = slice(%x, starts=[n - 1, 0, 1], steps=[-1, 1, 3])"),
        "[n - i - 1, j, 3*k + 1]");
}

TEST(a_broadcast_ignores_the_index_of_a_size_that_is_or_may_be_1) {
    assert_string_equal(index_of(X "%y: float32[n, 4, 6] = broadcast(%x)"), "[i, 0, k]");
    assert_string_equal(index_of(X "%y: float32[5, 1, 6] = broadcast(%x)"),
                        "[i*min(1, max(0, n - 1)), 0, k]");
}

TEST(a_reshape_divides_only_inside_a_group_of_axes) {
    assert_string_equal(index_of(X "%y: float32[1, n, 6] = reshape(%x)"), "[j, 0, k]");
    assert_string_equal(index_of(X "%y: float32[n, 2, 3] = reshape(%x)"), "[i, 0, 3*j + k]");
    assert_string_equal(index_of(X "%y: float32[6*n] = reshape(%x)"), "[i//6, 0, i - 6*(i//6)]");
    assert_string_equal(index_of(X "%y: float32[5, 6] = reshape(%x)"), "[i, 0, j]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transpose_permutes_the_index),
        cmocka_unit_test(a_slice_scales_and_shifts_the_index),
        cmocka_unit_test(a_broadcast_ignores_the_index_of_a_size_that_is_or_may_be_1),
        cmocka_unit_test(a_reshape_divides_only_inside_a_group_of_axes),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
