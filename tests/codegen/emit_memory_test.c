#include <string.h>
#include <weft/weft.h>

#include "tests/support/test.h"

// The gather keeps a vector to one register. The last has one lane, and its mask is a constant.
TEST(a_narrowed_tail_writes_nothing_past_the_output) {
    enum {
        COUNT = 65,
        UNTOUCHED = 0x5a
    };
    const int32_t wide[COUNT] = {0};
    uint8_t narrow[COUNT + sizeof(int32_t)];
    memset(narrow, UNTOUCHED, sizeof(narrow));
    wf_graph *graph = wf_graph_new();
    wf_tensor *x = wf_input(graph, "x", WF_INT32, "65");
    wf_output("y", wf_cast(wf_gather(x, x, 0, NULL), WF_UINT8));
    wf_program *program = wf_compile(graph, NULL, NULL);
    assert_non_null(program);

    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(COUNT), wide);
    wf_array output = wf_array_buffer(narrow, COUNT);
    assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, NULL), WF_OK);
    for (size_t i = 0; i < sizeof(narrow); i++) {
        assert_int_equal(narrow[i], i < COUNT ? 0 : UNTOUCHED);
    }
    wf_program_free(program);
    wf_graph_free(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_narrowed_tail_writes_nothing_past_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
