// How many threads a kernel is thought to repay.
#include "tests/support/programs.h"

static const char *report(void) {
    wf_error error;
    return kept_text(wf_dump_report(graph, &(wf_compile_options){.cpu = "x86-64-v4"}, &error),
                     &error);
}

TEST(moving_data_is_work_even_with_no_arithmetic) {
    wf_output("y", wf_negative(float_input("x", "90000")));
    assert_contains(report(), "threads: up to 2");
}

TEST(only_the_part_of_an_input_that_is_read_counts) {
    wf_tensor *x = float_input("x", "1000000");
    wf_output("y", wf_negative(wf_slice(x, WF_SIZES(0), WF_SIZES(50000))));
    assert_contains(report(), "too little work");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(moving_data_is_work_even_with_no_arithmetic),
        PROGRAM_TEST(only_the_part_of_an_input_that_is_read_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
