#include "tests/support/ops.h"

static wf_tensor *ragged(wf_dtype dtype, const char *text) {
    return wf_ragged_constant(graph, dtype, text, NULL);
}

static wf_tensor *with_ragged_rank(const char *text, int rank) {
    return wf_ragged_constant(graph, WF_INT32, text, &(wf_ragged_constant_options){rank});
}

TEST(nested_lists_make_a_dense_constant) {
    assert_tensor(wf_nested_constant(graph, WF_INT8, " [[1, -2],\n [+3, 4,]] "), "int8[2, 2]", 1,
                  -2, 3, 4);
    assert_tensor(wf_nested_constant(graph, WF_FLOAT64, "1e-3"), "float64[]", 1e-3);
    assert_empty(wf_nested_constant(graph, WF_BOOL, "[[], []]"), "bool[2, 0]");
}

TEST(values_that_are_not_rectangular_point_to_ragged_tensors) {
    assert_fails(wf_nested_constant(graph, WF_INT32, "[[1, 2], [3, 4], [5]]"),
                 "along axis 1, list 0 has length 2 and list 2 has length 1; for a ragged tensor, "
                 "use wf_ragged_constant()");
}

TEST(every_dtype_has_a_literal) {
    assert_printed(ragged(WF_BOOL, "[[true], [false, true]]"),
                   "bool[2, None] [[true], [false, true]]");
    assert_printed(ragged(WF_FLOAT32, "[[], [0.5, -inf, nan]]"),
                   "float32[2, None] [[], [0.5, -inf, nan]]");
    assert_printed(ragged(WF_COMPLEX64, "[[1+2j, -3j], [4, 1e+1-5e-1j]]"),
                   "complex64[2, None] [[1.0+2.0j, 0.0-3.0j], [4.0+0.0j, 10.0-0.5j]]");
    assert_printed(ragged(WF_STRING, "[['a, ]', \"it's\"], ['', '\\x00\\n\\xFf']]"),
                   "string[2, None] [[\"a, ]\", \"it's\"], [\"\", \"\\x00\\n\\xff\"]]");
}

TEST(the_ragged_rank_is_the_depth_unless_it_is_given) {
    assert_printed(ragged(WF_INT32, "[[], [[], [7]]]"), "int32[2, None, None] [[], [[], [7]]]");
    assert_printed(ragged(WF_INT32, "[1, 2]"), "int32[2] [1, 2]");
    assert_printed(with_ragged_rank("[[], [[1, 2], [3, 4]]]", 1),
                   "int32[2, None, 2] [[], [[1, 2], [3, 4]]]");
    assert_printed(with_ragged_rank("[]", 2), "int32[0, None, None] []");
    assert_fails(with_ragged_rank("[[[1], []]]", 1), "give a greater ragged rank");
    assert_fails(with_ragged_rank("[[1]]", 2), "the ragged rank is 2, but the values have rank 2");
}

TEST(a_mistake_in_the_text_is_located) {
    assert_fails(ragged(WF_INT8, "[[1], [300]]"), "at byte 7 of the text: \"300\" is not a value");
    assert_fails(ragged(WF_INT8, "[[1], 2]"), "at byte 6 of the text: values and lists cannot");
    assert_fails(ragged(WF_INT8, "[1, []]"), "at byte 4 of the text: values and lists cannot");
    assert_fails(ragged(WF_INT8, "[[1 2]]"), "expected \",\" or \"]\"");
    assert_fails(ragged(WF_INT8, "[[1],"), "at byte 5");
    assert_fails(ragged(WF_INT8, "[,]"), "expected a value or a list");
    assert_fails(ragged(WF_INT8, "[1]]"), "expected the end of the text");
    assert_fails(ragged(WF_INT8, "[[[[[[[[[1]]]]]]]]]"), "at most 8 axes");
    assert_fails(ragged(WF_INT8, NULL), "the text is NULL");
    assert_fails(ragged(WF_STRING, "[a]"), "expected a string in quotes");
    assert_fails(ragged(WF_STRING, "['a]"), "no closing quote");
    assert_fails(ragged(WF_STRING, "['\\x1"), "an escape is");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(nested_lists_make_a_dense_constant),
        WITH_FIXED_SIZES(values_that_are_not_rectangular_point_to_ragged_tensors),
        WITH_FIXED_SIZES(every_dtype_has_a_literal),
        WITH_FIXED_SIZES(the_ragged_rank_is_the_depth_unless_it_is_given),
        WITH_FIXED_SIZES(a_mistake_in_the_text_is_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
