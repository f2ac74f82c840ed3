#include "runtime/overlaps.h"

#include "tests/support/test.h"

enum {
    COUNT = 600, // more than two batches
    STRIDE = 7,  // so that the buffers are in no order
    BYTES = 8
};

static char memory[(COUNT + 1) * BYTES];
static wf_array outputs[COUNT];

// The buffers touch each other, and the input comes last.
static bool are_apart_after_moving(size_t moved, void *data, bool is_input_needed) {
    for (size_t i = 0; i < COUNT; i++) {
        outputs[i] = wf_array_buffer(&memory[(i * STRIDE % COUNT) * BYTES], BYTES);
    }
    outputs[moved].data = data;
    wf_array input = wf_array_buffer(&memory[(size_t)COUNT * BYTES], BYTES);
    wf_model model = {
        .input_count = 1, .output_count = COUNT, .inputs = &(rt_port){.needed = is_input_needed}};
    return rt_outputs_are_apart(&(rt_request){&model, &input, outputs});
}

TEST(one_shared_byte_is_found_among_many_outputs) {
    assert_true(are_apart_after_moving(0, memory, true));
    for (size_t moved = 1; moved < COUNT; moved += STRIDE) {
        char *own = &memory[(moved * STRIDE % COUNT) * BYTES];
        assert_false(are_apart_after_moving(moved, own - 1, true));
        assert_false(are_apart_after_moving(moved, own + 1, true));
    }
}

TEST(only_an_input_that_is_needed_counts) {
    char *input = &memory[(size_t)COUNT * BYTES];
    assert_false(are_apart_after_moving(COUNT - 1, input, true));
    assert_true(are_apart_after_moving(COUNT - 1, input, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_shared_byte_is_found_among_many_outputs),
        cmocka_unit_test(only_an_input_that_is_needed_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
