// The options of `weft dump`.
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/programs.h"

TEST(the_command_gives_each_view_and_refuses_two) {
    wf_output("y", wf_softmax(float_input("x", "n, 100")));
    write_text("g.weft", dumped("graph", NULL));
    assert_contains(succeed("dump g.weft --report"), "kernel0: softmax\n");
    assert_contains(succeed("dump g.weft --dot"), "<b>kernel0</b>");
    assert_contains(succeed("dump g.weft --dot --stage=graph"), "<b>stop_gradient</b>");
    assert_contains(succeed("dump g.weft --diff"), "--- graph\n+++ infer_shapes\n");
    assert_string_equal(succeed("dump g.weft --diff --stage=lift_maps"), "");
    assert_weft_fails("dump g.weft --diff --dot", 2, "exclude each other");
    assert_weft_fails("dump g.weft --report --stage=loops", 2, "takes no --stage");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(the_command_gives_each_view_and_refuses_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
