// Strings on their way into and out of a run, and through callbacks.
#include <stdlib.h>
#include <string.h>

#include "runtime/routines/strings/pieces.h"
#include "tests/support/programs.h"

enum {
    MANY = 100 * 1000,
    LONG_BYTES = RT_LONG_STRING + 10,
};

static const wf_program *reversal(void) {
    wf_output("y", wf_reverse(wf_input(graph, "x", WF_STRING, "n"), WF_AXES(0)));
    return compiled(NULL);
}

static void assert_refused(const wf_program *program, wf_array input, wf_array output,
                           wf_status code, const char *cause) {
    wf_error error;
    wf_run(program, &input, 1, &output, 1, NULL, &error);
    assert_contains(error.message, cause);
    assert_int_equal(error.code, code);
    assert_null(output.owner);
}

// Arrays ----------------------------------------------------------------------------------------

TEST(arrays_are_made_from_c_strings_or_bytes) {
    wf_array array;
    const char *strings[] = {"ab\0c", "", "d"};
    assert_int_equal(wf_array_from_strings(&array, WF_SHAPE(3), strings, NULL, NULL), WF_OK);
    assert_array_joined(&array, "string[3]", "ab||d");
    wf_array_release(&array);
    wf_array_from_strings(&array, WF_SHAPE(1, 2), strings, (size_t[]){4, 0}, NULL);
    assert_array_joined(&array, "string[1, 2]", "ab\0c|");
    wf_array_release(&array);
    assert_int_equal(wf_array_allocate(&array, WF_STRING, WF_SHAPE(2), NULL), WF_OK);
    assert_array_joined(&array, "string[2]", "|");
    wf_array_release(&array);
    wf_error error;
    wf_array_from_strings(&array, WF_SHAPE(2), (const char *[]){"a", NULL}, NULL, &error);
    assert_contains(error.message, "string 1 is NULL");
    wf_array_from_strings(&array, WF_SHAPE(-1), strings, NULL, &error);
    assert_contains(error.message, "negative size");
}

TEST(a_string_that_is_not_there_reads_as_null) {
    int64_t offsets[] = {1, 2, 1, 9};
    wf_array array = wf_array_wrap_strings(WF_SHAPE(3), "abc", 3, offsets);
    size_t length = 0;
    assert_memory_equal(wf_array_string(&array, 0, &length), "b", 1);
    assert_int_equal(length, 1);
    const int64_t absent[] = {-1, 1, 2, 3};
    for (size_t i = 0; i < sizeof(absent) / sizeof(absent[0]); i++) {
        assert_null(wf_array_string(&array, absent[i], &length));
        assert_int_equal(length, 0);
    }
    array = wf_array_wrap(WF_INT64, WF_SHAPE(4), offsets);
    assert_null(wf_array_string(&array, 0, NULL));
    assert_null(wf_array_string(NULL, 0, NULL));
}

// Inputs ----------------------------------------------------------------------------------------

TEST(an_input_may_be_a_slice_or_have_no_bytes) {
    const wf_program *program = reversal();
    wf_array result = run_on(
        program, wf_array_wrap_strings(WF_SHAPE(2), "abcdef", 6, (int64_t[]){1, 2, 5}), NULL);
    assert_array_joined(&result, "string[2]", "cde|b");
    result = run_on(program, wf_array_wrap_strings(WF_SHAPE(2), NULL, 0, (int64_t[3]){0}), NULL);
    assert_array_joined(&result, "string[2]", "|");
    result = run_on(program, wf_array_wrap_strings(WF_SHAPE(0), NULL, 0, NULL), NULL);
    assert_array_joined(&result, "string[0]", "");
}

TEST(wrong_offsets_are_errors) {
    const wf_program *program = reversal();
    const struct {
        int64_t offsets[4];
        const char *cause;
    } cases[] = {{{-1, 0, 1, 2}, "input \"x\": string[3] has offsets that are negative: offset 0"},
                 {{0, 2, 1, 3}, "that decrease: offset 2 is 1"},
                 {{0, 1, 2, 4}, "past its 3 bytes: offset 3 is 4"},
                 {{0, INT64_MAX, INT64_MIN, 3}, "past its 3 bytes: offset 1"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_refused(program, wf_array_wrap_strings(WF_SHAPE(3), "abc", 3, cases[i].offsets),
                       (wf_array){0}, WF_INVALID_ARGUMENT, cases[i].cause);
    }
    assert_refused(program, wf_array_wrap(WF_STRING, WF_SHAPE(1), "12345678"), (wf_array){0},
                   WF_INVALID_ARGUMENT, "NULL offsets");
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const void *high = (const void *)((uintptr_t)1 << RT_STRING_ADDRESS_BITS);
    assert_refused(program, wf_array_wrap_strings(WF_SHAPE(1), high, 1, (int64_t[]){0, 1}),
                   (wf_array){0}, WF_UNIMPLEMENTED, "lowest 2^48 bytes");
}

// Short strings, and a few that are about as long as a word can say.
static wf_array uneven_strings(void) {
    wf_array array;
    assert_int_equal(wf_array_allocate_strings(&array, WF_SHAPE(MANY), (size_t)20 * MANY, NULL),
                     WF_OK);
    for (int64_t i = 0; i < MANY; i++) {
        int64_t length = i % 9000 == 1 ? RT_LONG_STRING - 2 + (i / 9000) : i % 7;
        memset((char *)array.data + array.offsets[i], (int)(i % 251), (size_t)length);
        array.offsets[i + 1] = array.offsets[i] + length;
    }
    return array;
}

TEST(many_and_long_strings_pass_at_any_thread_count) {
    const wf_program *program = reversal();
    wf_array input = uneven_strings();
    for (int threads = 1; threads <= 3; threads += 2) {
        wf_array result = run_on(program, input, &(wf_run_options){threads});
        for (int64_t i = 0; i < MANY; i++) {
            size_t lengths[2];
            const char *given = wf_array_string(&input, i, &lengths[0]);
            const char *returned = wf_array_string(&result, MANY - 1 - i, &lengths[1]);
            assert_int_equal(lengths[0], lengths[1]);
            assert_memory_equal(given, returned, lengths[0]);
        }
    }
    input.offsets[MANY - 5] = input.offsets[MANY / 2] = 0;
    assert_refused(program, input, (wf_array){0}, WF_INVALID_ARGUMENT, "offset 50000 is 0");
    wf_array_release(&input);
}

// Outputs ---------------------------------------------------------------------------------------

TEST(an_output_is_reused_while_it_has_room) {
    const wf_program *program = reversal();
    wf_array output;
    wf_array_allocate(&output, WF_FLOAT32, WF_SHAPE(100), NULL);
    const int64_t offsets[] = {0, 1, 3, 3, 3};
    const int64_t counts[] = {3, 2, 4};
    const void *earlier = NULL;
    for (size_t i = 0; i < 3; i++) {
        wf_array input = wf_array_wrap_strings(WF_SHAPE(counts[i]), "abc", 3, offsets);
        assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, NULL), WF_OK);
        assert_true(i != 1 || output.offsets == earlier);
        earlier = output.offsets;
    }
    assert_array_joined(&output, "string[4]", "||bc|a");
    wf_array_release(&output);
}

TEST(an_output_may_be_the_callers_memory) {
    const wf_program *program = reversal();
    char given[] = "abc";
    int64_t given_offsets[] = {0, 1, 3};
    wf_array input = wf_array_wrap_strings(WF_SHAPE(2), given, 3, given_offsets);
    char bytes[8];
    int64_t offsets[6];
    wf_array output = wf_array_wrap_strings(WF_SHAPE(5), bytes, 3, offsets);
    assert_int_equal(wf_run(program, &input, 1, &output, 1, NULL, NULL), WF_OK);
    assert_array_joined(&output, "string[2]", "bc|a");
    assert_ptr_equal(output.data, bytes);
    const struct {
        wf_array output;
        const char *cause;
    } cases[] = {
        {wf_array_wrap_strings(WF_SHAPE(2), bytes, 2, offsets),
         "needs 3 bytes, but the buffer has"},
        {wf_array_wrap_strings(WF_SHAPE(1), bytes, 3, offsets), "needs 3 offsets, but the buffer"},
        {wf_array_buffer(bytes, sizeof(bytes)), "has no offsets"},
        {wf_array_wrap_strings(WF_SHAPE(2), given, 3, offsets), "overlaps that of \"x\""},
        {wf_array_wrap_strings(WF_SHAPE(2), bytes, 3, given_offsets), "overlaps that of \"x\""},
        {wf_array_wrap_strings(WF_SHAPE(2), offsets, 3, offsets), "overlaps that of \"y\""}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_refused(program, input, cases[i].output, WF_INVALID_ARGUMENT, cases[i].cause);
    }
}

// Memory ----------------------------------------------------------------------------------------

static void *refuse_to_allocate(void *context, size_t bytes) {
    (void)context;
    (void)bytes;
    return NULL;
}

static void release_nothing(void *context, void *block, size_t bytes) {
    (void)context;
    (void)block;
    (void)bytes;
}

TEST(inputs_and_constants_are_viewed_in_scratch_that_shapes_decide) {
    wf_array input = uneven_strings();
    wf_tensor *x = wf_input(graph, "x", WF_STRING, "n");
    wf_tensor *constant = wf_string_constant(graph, WF_SCALAR_SHAPE, &(const char *){input.data},
                                             &(size_t){(size_t)input.offsets[MANY]}, 1);
    wf_output("y", wf_index(wf_where(wf_equal(x, constant), constant, x), "2:3"));
    const wf_program *program = compiled(NULL);
    wf_run_options options = {.allocator = &(wf_allocator){refuse_to_allocate, release_nothing}};
    wf_array shape_only = {WF_STRING, WF_SHAPE(3)};
    assert_int_equal(wf_model_scratch_bytes(wf_program_model(program), &shape_only, 1, &options,
                                            &options.scratch_bytes, NULL),
                     WF_OK);
    assert_true(options.scratch_bytes < LONG_BYTES / 10);
    options.scratch = malloc(options.scratch_bytes);
    wf_array first = wf_array_wrap_strings(WF_SHAPE(3), input.data, input.capacity, input.offsets);
    wf_array output = wf_array_wrap_strings(WF_SHAPE(1), (char[2]){0}, 2, (int64_t[2]){0});
    wf_status status = wf_run(program, &first, 1, &output, 1, &options, NULL);
    free(options.scratch);
    wf_array_release(&input);
    assert_int_equal(status, WF_OK);
    assert_array_joined(&output, "string[1]", "\2\2");
}

TEST(the_scratch_for_new_bytes_is_unknown) {
    wf_tensor *x = wf_input(graph, "x", WF_STRING, "n");
    wf_output("y", wf_add(x, x));
    size_t bytes = 0;
    assert_int_equal(wf_model_scratch_bytes(wf_program_model(compiled(NULL)),
                                            &(wf_array){WF_STRING, WF_SHAPE(3)}, 1, NULL, &bytes,
                                            NULL),
                     WF_FAILED_PRECONDITION);
}

TEST(pieces_have_about_equal_bytes_wherever_the_long_strings_are) {
    static int64_t lengths[MANY];
    enum {
        HEAVY = 200,
        HEAVY_BYTES = 1 << 20
    };
    for (int64_t i = 0; i < HEAVY; i++) {
        lengths[i] = HEAVY_BYTES;
    }
    static rt_string_pieces pieces;
    char scratch[1];
    rt_run run = {.options = &(wf_run_options){1}, .scratch = scratch};
    assert_true(rt_cut_lengths((rt_team){&run, false}, lengths, MANY, &pieces));
    assert_int_equal(pieces.starts[pieces.count], MANY);
    assert_int_equal(rt_total_bytes(&pieces), (int64_t)HEAVY * HEAVY_BYTES);
    for (int64_t i = 0; i < pieces.count; i++) {
        assert_true(pieces.bytes_before[i + 1] - pieces.bytes_before[i] <= HEAVY_BYTES);
    }
}

// Callbacks -------------------------------------------------------------------------------------

// Gives the strings of all the inputs that aren't empty, the last first.
static wf_status gather_backwards(wf_call *call, void *context) {
    (void)context;
    int64_t kept = 0;
    for (const wf_array *input = call->inputs + call->input_count; input-- > call->inputs;) {
        for (int64_t i = wf_array_count(input); i-- > 0;) {
            size_t length = 0;
            const char *bytes = wf_array_string(input, i, &length);
            if (length > 0) {
                wf_call_set_shape(call, 0, WF_SHAPE(kept + 1));
                wf_call_set_string(call, 0, kept++, bytes, length);
            }
        }
    }
    return wf_call_set_shape(call, 0, WF_SHAPE(kept + 1));
}

// Gives the first half of a string.
static wf_status halve(wf_call *call, void *context) {
    (void)context;
    size_t length = 0;
    const char *bytes = wf_array_string(&call->inputs[0], 0, &length);
    return wf_call_set_string(call, 0, 0, bytes, length / 2);
}

static wf_tensor *halved(wf_tensor *x, void *context) {
    (void)context;
    return wf_item(
        wf_callback(graph, "halve", halve, WF_LIST(x), &(wf_callback_output){WF_STRING}, 1, NULL),
        0);
}

TEST(callbacks_take_and_give_strings) {
    wf_tensor *x = STRING_INPUT("3", "a\0cd||ef");
    wf_callback_output output = {WF_STRING, .decided_rank = 1};
    wf_list inputs = WF_LIST(x, STRING_INPUT("0", ""), wf_string(graph, "g"));
    assert_joined(wf_item(wf_callback(graph, "f", gather_backwards, inputs, &output, 1, NULL), 0),
                  "string[4]", "g|ef|a\0cd|");
    assert_joined(wf_map_fn(halved, x, NULL), "string[3]", "a\0||e");
    wf_tensor *huge =
        wf_reduce_join(wf_fill(WF_SIZES(LONG_BYTES), wf_string(graph, "ab")), WF_ALL_AXES, NULL);
    assert_tensor(wf_string_length(halved(huge, NULL), NULL), "int32[]", LONG_BYTES);
}

typedef struct wrong_string {
    size_t output;
    int64_t index;
    const char *bytes;
    const char *cause;
} wrong_string;

static wf_status set_wrongly(wf_call *call, void *context) {
    const wrong_string *wrong = context;
    return wf_call_set_string(call, wrong->output, wrong->index, wrong->bytes, 1);
}

TEST(a_string_that_a_callback_cannot_set_fails_the_run) {
    const wf_callback_output outputs[] = {{WF_STRING}, {WF_INT64}, {WF_STRING, .decided_rank = 1}};
    wrong_string cases[] = {{0, 1, "a", "output 0 is string[], which has no string 1"},
                            {0, 0, NULL, "string 0 of output 0 is NULL"},
                            {1, 0, "a", "output 1 is int64[], which has no string 0"},
                            {2, 0, "a", "output 2 needs wf_call_set_shape() first"},
                            {3, 0, "a", "there is no output 3"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        wf_list results = wf_callback(graph, "f", set_wrongly, (wf_list){0}, outputs, 3,
                                      &(wf_callback_options){&cases[i]});
        assert_fails(wf_item(results, 0), cases[i].cause);
    }
    assert_int_equal(wf_call_set_string(NULL, 0, 0, "", 0), WF_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_are_made_from_c_strings_or_bytes),
        cmocka_unit_test(a_string_that_is_not_there_reads_as_null),
        PROGRAM_TEST(an_input_may_be_a_slice_or_have_no_bytes),
        PROGRAM_TEST(wrong_offsets_are_errors),
        PROGRAM_TEST(many_and_long_strings_pass_at_any_thread_count),
        PROGRAM_TEST(an_output_is_reused_while_it_has_room),
        PROGRAM_TEST(an_output_may_be_the_callers_memory),
        PROGRAM_TEST(inputs_and_constants_are_viewed_in_scratch_that_shapes_decide),
        PROGRAM_TEST(the_scratch_for_new_bytes_is_unknown),
        cmocka_unit_test(pieces_have_about_equal_bytes_wherever_the_long_strings_are),
        WITH_ANY_CODE(callbacks_take_and_give_strings),
        WITH_FIXED_SIZES(a_string_that_a_callback_cannot_set_fails_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
