// What would fail in a body fails only the runs that enter it, however early it is known.
#include <string.h>

#include "tests/support/programs.h"

// Carries x through statements that take %c to %v, unless its first element is 0.
#define GUARDED(length, limit, statements)                                                       \
    "weft 1 graph { %x: float32[" length "] = input(\"x\")\n"                                    \
    "%head: float32[1] = slice(%x, starts=[0]) %first: float32[] = reshape(%head)\n"             \
    "%go: bool[] = cast(%first) %l = loop(%go, limit=" limit ") { %c = carried(%x)\n" statements \
    "%n = next(%c, %v) } %y = result(%n) }"

#define READS_A_MILLION                                           \
    "%e = exp(%c) %s: float32[1000000] = slice(%e, starts=[0])\n" \
    "%t = reduce(%s, sum, axis=0) %v: float32[n] = broadcast(%t)\n"

static void assert_fails_only_if_entered(const char *text, wf_compile_options options,
                                         const char *cause) {
    restart_graph();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    const wf_program *program = compiled(&options);
    float values[] = {0, 2, 3, 4};
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(4), values);
    assert_memory_equal(run_on(program, input, NULL).data, values, sizeof(values));
    values[0] = 1;
    wf_array output = {0};
    wf_error error;
    assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, &error), WF_INVALID_ARGUMENT);
    assert_contains(error.message, cause);
}

TEST(sizes_that_do_not_fit) {
    const char *texts[] = {GUARDED("n", "1", READS_A_MILLION), GUARDED("n", "3", READS_A_MILLION)};
    const wf_shape_binding four = {"x", "4"};
    for (size_t i = 0; i < 4; i++) {
        wf_compile_options options = {.shapes = &four, .shape_count = i / 2};
        assert_fails_only_if_entered(texts[i % 2], options, "reaches outside [4]");
    }
}

TEST(a_check_of_constants) {
    const char *text = GUARDED("4", "1",
                               "%i: int32[300] = iota() %s = reduce(%i, sum, axis=0)\n"
                               "%ok = less(%s, %s) %k = check(%ok, %s, \"at {} is {}\")\n"
                               "%f: float32[1] = cast(%k) %v: float32[4] = broadcast(%f)\n");
    assert_fails_only_if_entered(text, (wf_compile_options){0}, "is 44850");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(sizes_that_do_not_fit),
        PROGRAM_TEST(a_check_of_constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
