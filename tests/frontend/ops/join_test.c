// Joining strings, element by element and along axes.
#include "tests/support/ops.h"

#define DASH (&(wf_reduce_join_options){.separator = "-"})
#define KEEP (&(wf_reduce_join_options){.keepdims = true})

static wf_tensor *join_row(wf_tensor *row, __attribute__((unused)) void *context) {
    return wf_string_join(WF_LIST(wf_reduce_join(row, WF_AXES(0), DASH), wf_string(graph, "!")),
                          NULL);
}

// [[a, b], [], [c]]
static wf_tensor *rows(void) {
    return wf_ragged_from_row_lengths(STRING_INPUT("3", "a|b|c"), INTS("3", 2, 0, 1));
}

TEST(elements_are_joined_with_broadcasting) {
    wf_list inputs =
        WF_LIST(STRING_INPUT("2, 1", "a\0|"), wf_string(graph, "é"), STRING_INPUT("2", "x|y"));
    assert_joined(wf_string_join(inputs, &(wf_string_join_options){", "}), "string[2, 2]",
                  "a\0, é, x|a\0, é, y|, é, x|, é, y");
    assert_joined(wf_string_join(WF_LIST(STRING_INPUT("", "a")), NULL), "string[]", "a");
    assert_fails(
        wf_string_join(WF_LIST(STRING_INPUT("2", "a|b"), STRING_INPUT("3", "a|b|c")), NULL),
        "broadcast");
    assert_fails(wf_string_join(WF_LIST(STRING_INPUT("", "a"), INTS("", 1)), NULL), "int32[]");
}

TEST(the_first_axis_given_varies_fastest) {
    wf_tensor *x = STRING_INPUT("2, 2, 2", "a|b|c|d|e|f|g|h");
    assert_joined(wf_reduce_join(x, WF_AXES(0, 1), DASH), "string[2]", "a-e-c-g|b-f-d-h");
    assert_joined(wf_reduce_join(x, WF_AXES(-1, 0), KEEP), "string[1, 2, 1]", "abef|cdgh");
    assert_joined(wf_reduce_join(x, WF_ALL_AXES, NULL), "string[]", "abcdefgh");
    assert_joined(wf_reduce_join(x, WF_NO_AXES, DASH), "string[2, 2, 2]", "a|b|c|d|e|f|g|h");
    assert_joined(wf_reduce_join(wf_index(x, "0, :, :0"), WF_AXES(1), DASH), "string[2]", "|");
    assert_fails(wf_reduce_join(x, WF_AXES(0, -3), NULL), "axis");
}

TEST(maps_join_each_element) {
    assert_joined(wf_map_fn(join_row, STRING_INPUT("2, 2", "a|b||d"), NULL), "string[2]",
                  "a-b!|-d!");
}

TEST(ragged_axes_are_joined) {
    assert_joined(wf_reduce_join(rows(), WF_AXES(1), DASH), "string[3]", "a-b||c");
    assert_joined(wf_reduce_join(rows(), WF_AXES(0, 1), DASH), "string[]", "a-b--c");
    assert_joined(wf_reduce_join(rows(), WF_ALL_AXES, DASH), "string[]", "a-b-c");
    assert_joined(wf_reduce_join(rows(), WF_AXES(1), KEEP), "string[3, 1]", "ab||c");
    wf_tensor *pairs = wf_ragged_with_flat_values(rows(), STRING_INPUT("3, 2", "a|b|c|d|e|f"));
    assert_joined(wf_reduce_join(pairs, WF_AXES(1), NULL), "string[3, 2]", "ac|bd|||e|f");
    assert_joined(wf_ragged_flat_values(wf_reduce_join(pairs, WF_AXES(2), NULL)), "string[3]",
                  "ab|cd|ef");
}

TEST(an_outer_axis_joins_the_strings_at_each_position) {
    assert_joined(wf_reduce_join(rows(), WF_AXES(0), DASH), "string[2]", "a-c|b");
    wf_tensor *nested = wf_ragged_from_row_lengths(rows(), INTS("2", 0, 3));
    assert_joined(wf_ragged_to_dense(wf_reduce_join(nested, WF_AXES(1), DASH), NULL),
                  "string[2, 2]", "||a-c|b");
}

TEST(ragged_inputs_broadcast_too) {
    wf_list inputs = WF_LIST(STRING_INPUT("3, 1", "x|y|z"), rows(), wf_string(graph, "."));
    assert_joined(wf_ragged_flat_values(wf_string_join(inputs, NULL)), "string[3]", "xa.|xb.|zc.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(elements_are_joined_with_broadcasting),
        WITH_ANY_SIZES(the_first_axis_given_varies_fastest),
        WITH_ANY_CODE(maps_join_each_element),
        WITH_ANY_SIZES(ragged_axes_are_joined),
        WITH_ANY_SIZES(an_outer_axis_joins_the_strings_at_each_position),
        WITH_FIXED_SIZES(ragged_inputs_broadcast_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
