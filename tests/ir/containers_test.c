#include "ir/containers.h"

#include <stdint.h>

#include "tests/support/graph_text.h"

TEST(text_is_written_as_printf_writes_it) {
    ir_text text = {new_test_context()};
    ir_write(&text, "%s", "");
    assert_string_equal(ir_text_string(&text), "");
    ir_write(&text, "%%%zu: %s%c|%zu|", (size_t)0, "a%sb", '!', SIZE_MAX);
    ir_write(&text, "%s %3d %s %zu%%", "before", -7, "after", (size_t)10);
    assert_string_equal(ir_text_string(&text),
                        "%0: a%sb!|18446744073709551615|before  -7 after 10%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_written_as_printf_writes_it),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
