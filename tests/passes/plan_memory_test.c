#include "tests/support/programs.h"

enum {
    LENGTH = 100000,
    VALUE_BYTES = LENGTH * sizeof(float)
};

// Without fusion, every intermediate value is a temporary.
static const wf_compile_options unfused = {.unoptimized = true};

static wf_tensor *squared_repeatedly(wf_tensor *x, int times) {
    for (int i = 0; i < times; i++) {
        x = wf_sqrt(wf_multiply(x, x));
    }
    return x;
}

TEST(a_chain_of_temporaries_takes_the_memory_of_two) {
    static const char *const sizes[] = {"100000", "n"};
    for (size_t i = 0; i < 2; i++) {
        restart_graph();
        wf_output("y", squared_repeatedly(float_input("x", sizes[i]), 10));
        assert_in_range(SCRATCH_BYTES(compiled(&unfused), WF_SHAPE(LENGTH)), VALUE_BYTES,
                        3 * VALUE_BYTES - 1);
    }
}

TEST(a_temporary_keeps_its_memory_until_its_last_use) {
    wf_tensor *x = float_input("x", "n");
    wf_tensor *early = wf_negative(x);
    wf_output("y", wf_subtract(squared_repeatedly(early, 5), early));
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3), (float[]){1, 2, 3});
    wf_array output = run_on(compiled(&unfused), input, NULL);
    assert_memory_equal(output.data, ((float[]){2, 4, 6}), 3 * sizeof(float));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_chain_of_temporaries_takes_the_memory_of_two),
        PROGRAM_TEST(a_temporary_keeps_its_memory_until_its_last_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
