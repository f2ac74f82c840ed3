// Gathers that become views, and those that must stay.
#include <string.h>

#include "tests/support/bodies.h"
#include "tests/support/programs.h"

static wf_tensor *counting(int length) {
    return wf_range(wf_scalar_int(graph, 0), wf_scalar_int(graph, length), wf_scalar_int(graph, 1));
}

static wf_tensor *frames(wf_tensor *x, int count, int hop) {
    wf_tensor *starts = wf_expand_dims(plus(multiple_of(counting(count), hop), 1), 1);
    return wf_gather(x, wf_add(starts, multiple_of(counting(3), 2)), -1, NULL);
}

static wf_tensor *chosen(wf_tensor *x, const char *indices) {
    return wf_gather(x, wf_ragged_constant(graph, WF_INT64, indices, NULL), -1, NULL);
}

static bool gathers(wf_tensor *y) {
    wf_output("y", y);
    bool does = strstr(dumped("simplify", NULL), "= gather(") != NULL;
    restart_graph();
    return does;
}

TEST(only_indices_in_fixed_steps_and_in_range_make_a_view) {
    assert_false(gathers(frames(float_input("x", "n, 1000"), 100, 3)));
    assert_false(gathers(frames(float_input("x", "n, 1000"), 995, 1)));
    assert_true(gathers(frames(float_input("x", "n, 1000"), 996, 1)));
    assert_true(gathers(frames(float_input("x", "n"), 100, 3)));
    assert_false(gathers(chosen(float_input("x", "10"), "[9, 6, 3]")));
    assert_true(gathers(chosen(float_input("x", "10"), "[9, 6, 2]")));
}

TEST(the_view_has_the_gathered_values) {
    assert_tensor(frames(INTS("2, 9", 0), 2, 3), "int32[2, 2, 3]", 1, 3, 5, 4, 6, 8, 10, 12, 14, 13,
                  15, 17);
    assert_tensor(wf_index(frames(INTS("1000", 0), 995, 1), "-1"), "int32[3]", 995, 997, 999);
    assert_tensor(wf_index(frames(INTS("2, 400", 0), 100, 3), "1, -1"), "int32[3]", 698, 700, 702);
    assert_tensor(chosen(INTS("10", 10), "[9, 6, 3]"), "int32[3]", 19, 16, 13);
    assert_tensor(chosen(INTS("10", 10), "[4, 4]"), "int32[2]", 14, 14);
}

TEST(an_index_out_of_range_still_fails) {
    assert_fails(frames(INTS("1000", 0), 996, 1), "is 1000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(only_indices_in_fixed_steps_and_in_range_make_a_view),
        WITH_ANY_CODE(the_view_has_the_gathered_values),
        WITH_ANY_CODE(an_index_out_of_range_still_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
