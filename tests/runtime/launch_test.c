// How a launch divides its tiles.
#include <stdatomic.h>
#include <string.h>

#include "tests/support/fake_model.h"
#include "tests/support/float_mode.h"
#include "tests/support/test.h"

enum {
    TILES = 1001,
};

// What the kernel saw at each tile.
static struct {
    atomic_int visits;
    void *scratch;
    float subnormal;
    float rounded;
} seen[TILES];
static atomic_int chunks;
static int pool_threads;

static int reset(void **state) {
    (void)state;
    memset(seen, 0, sizeof(seen));
    chunks = 0;
    pool_threads = 0;
    return 0;
}

static void observe(rt_run *run, const void *arguments, int64_t first, int64_t last,
                    void *scratch) {
    (void)run;
    (void)arguments;
    volatile float tiny = 0x1p-140F;
    chunks++;
    for (int64_t tile = first; tile < last; tile++) {
        seen[tile].visits++;
        seen[tile].scratch = scratch;
        seen[tile].subnormal = tiny * 2;
        seen[tile].rounded = 1 + tiny;
    }
}

static void assert_each_tile_ran_once(void) {
    for (int tile = 0; tile < TILES; tile++) {
        assert_int_equal(seen[tile].visits, 1);
    }
}

// A host's pool whose threads have a mode of their own, and whose last thread comes first.
static void run_backwards(void *context, int count, void (*work)(void *, int), void *closure) {
    *(int *)context = count;
    unsigned saved = float_mode();
    set_float_mode(HOSTILE_MODE);
    for (int index = count - 1; index >= 0; index--) {
        work(closure, index);
        assert_int_equal(float_mode(), HOSTILE_MODE);
    }
    set_float_mode(saved);
}

static const wf_pool backwards = {.parallel_for = run_backwards, .context = &pool_threads};

TEST(every_tile_runs_once_at_any_thread_count_and_cost) {
    const int threads[] = {0, 1, 2, 5, 1000};
    const int64_t costs[] = {0, 30, 3000, SLOW_TILE_CYCLES, INT64_MAX};
    for (int count = 0; count < 5; count++) {
        for (int cost = 0; cost < 5; cost++) {
            reset(NULL);
            fake_launch launch = {.kernel = observe, .tiles = TILES, .tile_cycles = costs[cost]};
            assert_int_equal(run_launch(launch, &(wf_run_options){.threads = threads[count]}, NULL),
                             WF_OK);
            assert_each_tile_ran_once();
        }
    }
}

TEST(little_work_stays_on_the_calling_thread_in_one_piece) {
    wf_run_options options = {.threads = 4, .pool = &backwards};
    run_launch((fake_launch){.kernel = observe, .tiles = TILES, .tile_cycles = 2}, &options, NULL);
    run_launch((fake_launch){.kernel = observe, .tile_cycles = SLOW_TILE_CYCLES}, &options, NULL);
    assert_each_tile_ran_once();
    assert_int_equal(chunks, 1);
    assert_int_equal(pool_threads, 0);
}

TEST(a_thread_that_comes_first_does_the_work_of_the_late_ones_in_few_chunks) {
    fake_launch launch = {
        .kernel = observe, .tiles = TILES, .tile_cycles = 100, .scratch_bytes = 8};
    assert_int_equal(run_launch(launch, &(wf_run_options){.threads = 4, .pool = &backwards}, NULL),
                     WF_OK);
    assert_int_equal(pool_threads, 4);
    assert_each_tile_ran_once();
    assert_ptr_equal(seen[0].scratch, seen[TILES - 1].scratch);
    assert_in_range(chunks, 4, 24);
}

static void assert_ieee_results(void) {
    for (int tile = 0; tile < TILES; tile++) {
        assert_true(seen[tile].subnormal == 0x1p-139F && seen[tile].rounded == 1);
    }
}

TEST(kernels_run_in_ieee_mode_and_every_thread_gets_its_own_back) {
    fake_launch launch = {.kernel = observe, .tiles = TILES, .tile_cycles = SLOW_TILE_CYCLES};
    const wf_run_options options[] = {
        {.threads = 1}, {.threads = 5}, {.threads = 2, .pool = &backwards}};
    for (int index = 0; index < 3; index++) {
        unsigned saved = float_mode();
        set_float_mode(HOSTILE_MODE);
        run_launch(launch, &options[index], NULL);
        unsigned after = float_mode();
        set_float_mode(saved);
        assert_int_equal(after, HOSTILE_MODE);
        assert_ieee_results();
    }
}

static void fail_often(rt_run *run, const void *arguments, int64_t first, int64_t last,
                       void *scratch) {
    (void)arguments;
    (void)scratch;
    for (int64_t tile = first; tile < last; tile++) {
        int64_t position = TILES - tile;
        wf_rt_fail(run, 1, tile, &tile);
        if (tile % 7 == 5) {
            wf_rt_fail(run, 0, position, &position);
        }
    }
}

TEST(the_lowest_site_and_position_win_at_any_thread_count) {
    fake_launch launch = {.kernel = fail_often, .tiles = TILES, .tile_cycles = SLOW_TILE_CYCLES};
    for (int threads = 1; threads <= 8; threads++) {
        wf_error error;
        assert_int_equal(run_launch(launch, &(wf_run_options){.threads = threads}, &error),
                         WF_OUT_OF_RANGE);
        assert_string_equal(error.message, "OUT_OF_RANGE: first: at 2");
        assert_int_equal(run_launch(launch, &(wf_run_options){.threads = threads}, NULL),
                         WF_OUT_OF_RANGE);
    }
}

static int cancel;

static void ask_to_cancel(rt_run *run, const void *arguments, int64_t first, int64_t last,
                          void *scratch) {
    __atomic_store_n(&cancel, 1, __ATOMIC_SEQ_CST);
    observe(run, arguments, first, last, scratch);
}

TEST(cancelling_stops_each_thread_after_its_chunk) {
    fake_launch launch = {.kernel = ask_to_cancel, .tiles = TILES, .tile_cycles = SLOW_TILE_CYCLES};
    for (int threads = 1; threads <= 3; threads++) {
        cancel = 0;
        chunks = 0;
        wf_error error;
        wf_run_options options = {.threads = threads, .cancel = &cancel};
        assert_int_equal(run_launch(launch, &options, &error), WF_CANCELLED);
        assert_string_equal(error.message, "CANCELLED: the run was cancelled");
        assert_in_range(chunks, 1, threads);
        assert_int_equal(seen[TILES - 1].visits, 0);
    }
}

static void launch_with_growing_scratch(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    const int64_t sizes[] = {20000, 10000, 30000, 30000};
    for (int index = 0; index < 4; index++) {
        assert_true(wf_rt_launch(run, observe, NULL, 1, 1, sizes[index]));
        memset(seen[0].scratch, 0, (size_t)sizes[index]);
    }
}

TEST(launches_share_one_block_of_scratch_that_grows) {
    counting_allocator counter;
    counting_allocator_init(&counter);
    wf_model model = {.abi_version = WF_RUNTIME_VERSION, .entry = launch_with_growing_scratch};
    wf_run_options options = {.allocator = &counter.allocator};
    assert_int_equal(wf_model_run(&model, NULL, 0, NULL, 0, &options, NULL), WF_OK);
    assert_int_equal(counter.calls, 2);
    assert_int_equal(counter.live_bytes, 0);
}

TEST(scratch_that_overflows_across_threads_is_an_error) {
    fake_launch launch = {observe, NULL, TILES, SLOW_TILE_CYCLES, INT64_MAX / 2};
    assert_int_equal(run_launch(launch, &(wf_run_options){.threads = 4}, NULL),
                     WF_RESOURCE_EXHAUSTED);
    assert_int_equal(chunks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_tile_runs_once_at_any_thread_count_and_cost, reset),
        cmocka_unit_test_setup(little_work_stays_on_the_calling_thread_in_one_piece, reset),
        cmocka_unit_test_setup(
            a_thread_that_comes_first_does_the_work_of_the_late_ones_in_few_chunks, reset),
        cmocka_unit_test_setup(kernels_run_in_ieee_mode_and_every_thread_gets_its_own_back, reset),
        cmocka_unit_test_setup(the_lowest_site_and_position_win_at_any_thread_count, reset),
        cmocka_unit_test_setup(cancelling_stops_each_thread_after_its_chunk, reset),
        cmocka_unit_test_setup(launches_share_one_block_of_scratch_that_grows, reset),
        cmocka_unit_test_setup(scratch_that_overflows_across_threads_is_an_error, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
