// The blocks and the tests that the entry's loops use.
#include <string.h>

#include "tests/support/fake_model.h"
#include "tests/support/test.h"

typedef void model_entry(rt_run *run, const wf_array *inputs);

static wf_status run_entry(model_entry *entry, const wf_run_options *options) {
    wf_model model = {.abi_version = WF_RUNTIME_VERSION, .entry = entry};
    return wf_model_run(&model, NULL, 0, NULL, 0, options, NULL);
}

#define ENTRY(name) static void name(rt_run *run, __attribute__((unused)) const wf_array *inputs)

ENTRY(resize_up_and_down) {
    rt_block block = {0};
    assert_non_null(wf_rt_resize(run, &block, 0));
    void *first = wf_rt_resize(run, &block, 100);
    assert_int_equal(block.capacity, 100);
    assert_ptr_equal(wf_rt_resize(run, &block, 7), first);
    assert_int_equal(block.bytes, 7);
    assert_ptr_equal(wf_rt_resize(run, &block, 100), first);
    assert_ptr_not_equal(wf_rt_resize(run, &block, 101), first);
    assert_int_equal(block.capacity, 200);
    assert_int_equal(block.bytes, 101);
}

TEST(a_block_starts_at_the_size_asked_for_and_then_doubles) {
    assert_int_equal(run_entry(resize_up_and_down, NULL), WF_OK);
}

enum {
    APPENDS = 100 * 1000
};

ENTRY(append_one_at_a_time) {
    rt_block block = {0};
    const int32_t *values = wf_rt_copy(run, &block, NULL, 0, true);
    assert_non_null(values);
    for (int32_t value = 0; value < APPENDS; value++) {
        values = wf_rt_copy(run, &block, &value, sizeof(value), true);
    }
    assert_int_equal(block.bytes, APPENDS * sizeof(int32_t));
    for (int32_t index = 0; index < APPENDS; index++) {
        assert_int_equal(values[index], index);
    }
}

TEST(appending_keeps_the_values_and_takes_memory_in_proportion) {
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_run_options options = {.allocator = &counter.allocator};
    assert_int_equal(run_entry(append_one_at_a_time, &options), WF_OK);
    assert_in_range(counter.total_bytes, 1, sizeof(int32_t) * APPENDS * 4);
    assert_int_equal(counter.live_bytes, 0);
}

ENTRY(copy_from_the_block_itself) {
    rt_block block = {0};
    const char *text = wf_rt_copy(run, &block, "abcd", 4, false);
    text = wf_rt_copy(run, &block, text, 4, true);
    assert_memory_equal(text, "abcdabcd", 8);
    text = wf_rt_copy(run, &block, text + 1, 6, false);
    assert_memory_equal(text, "bcdabc", 6);
    assert_int_equal(block.bytes, 6);
}

TEST(a_block_may_be_given_a_part_of_itself) {
    assert_int_equal(run_entry(copy_from_the_block_itself, NULL), WF_OK);
}

static int64_t excessive_bytes;

ENTRY(resize_too_far) {
    rt_block block = {0};
    wf_rt_resize(run, &block, 8);
    assert_null(wf_rt_resize(run, &block, excessive_bytes));
}

ENTRY(append_too_much) {
    rt_block block = {0};
    wf_rt_resize(run, &block, 8);
    assert_null(wf_rt_copy(run, &block, "", excessive_bytes, true));
}

TEST(a_size_that_overflows_fails_the_run) {
    const int64_t sizes[] = {-1, INT64_MIN, INT64_MAX, INT64_MAX / 2};
    for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++) {
        excessive_bytes = sizes[i];
        assert_int_equal(run_entry(resize_too_far, NULL), WF_RESOURCE_EXHAUSTED);
        assert_int_equal(run_entry(append_too_much, NULL), WF_RESOURCE_EXHAUSTED);
    }
}

TEST(any_finds_a_true_bool_at_each_place_and_none_past_the_end) {
    for (int count = 0; count < 20; count++) {
        for (int place = 0; place < 20; place++) {
            unsigned char bools[21] = {0};
            bools[1 + place] = 1;
            assert_int_equal(wf_rt_any(bools + 1, count), place < count);
        }
    }
}

static volatile int cancel;

ENTRY(iterate_until_cancelled) {
    assert_ptr_equal(wf_rt_cancel_flag(run), &cancel);
    assert_int_equal(wf_rt_iterates(run, NULL, 0, 5, 9), 1);
    assert_int_equal(wf_rt_iterates(run, NULL, 0, 9, 9), 0);
    assert_int_equal(wf_rt_iterates(run, (bool[]){false, true}, 2, 5, 9), 1);
    assert_int_equal(wf_rt_iterates(run, (bool[]){false, true}, 1, 0, 9), 0);
    cancel = 1;
    assert_int_equal(wf_rt_iterates(run, NULL, 0, 6, 9), -1);
}

ENTRY(watch_the_flag) {
    assert_int_equal(*wf_rt_cancel_flag(run), 0);
}

TEST(a_loop_goes_on_while_any_bool_is_true_and_the_run_is_not_cancelled) {
    wf_run_options options = {.cancel = &cancel};
    assert_int_equal(run_entry(iterate_until_cancelled, &options), WF_CANCELLED);
    assert_int_equal(run_entry(watch_the_flag, NULL), WF_OK);
}

enum {
    LARGE_BYTES = 1 << 20
};

ENTRY(copy_in_an_endless_loop) {
    rt_block block = {0};
    for (int64_t iteration = 0; wf_rt_iterates(run, &(bool){false}, 1, iteration, 9); iteration++) {
        wf_rt_copy(run, &block, NULL, LARGE_BYTES, false);
        wf_rt_copy(run, &block, NULL, LARGE_BYTES, true);
    }
}

TEST(a_dry_run_takes_each_loop_once_and_copies_nothing) {
    wf_model model = {.abi_version = WF_RUNTIME_VERSION, .entry = copy_in_an_endless_loop};
    size_t bytes = 0;
    assert_int_equal(wf_model_scratch_bytes(&model, NULL, 0, NULL, &bytes, NULL), WF_OK);
    assert_int_equal(bytes, 3 * LARGE_BYTES + RT_ALIGNMENT - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_starts_at_the_size_asked_for_and_then_doubles),
        cmocka_unit_test(appending_keeps_the_values_and_takes_memory_in_proportion),
        cmocka_unit_test(a_block_may_be_given_a_part_of_itself),
        cmocka_unit_test(a_size_that_overflows_fails_the_run),
        cmocka_unit_test(any_finds_a_true_bool_at_each_place_and_none_past_the_end),
        cmocka_unit_test(a_loop_goes_on_while_any_bool_is_true_and_the_run_is_not_cancelled),
        cmocka_unit_test(a_dry_run_takes_each_loop_once_and_copies_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
