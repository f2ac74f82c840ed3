// The routines against plain reference code, at each CPU level and at several thread counts.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/routines/sort.h"
#include "runtime/routines/unique.h"
#include "tests/support/fake_model.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum {
    // Enough to be cut into several pieces.
    LONG_ROW = 4 * RT_LEAST_PIECE + 37,
    GUARD_BYTES = 64,
    GUARD = 0xa5,
};

// Running a routine -----------------------------------------------------------------------------

typedef struct call {
    rt_routine *routine;
    rt_rows arrays[3];
    rt_cpu_level level; // or 0 for the host's
    int repeats;
} call;

// The call travels as the data of an input that the runtime doesn't check.
static void call_entry(rt_run *run, const wf_array *inputs) {
    const call *work = inputs[0].data;
    run->cpu_level = work->level != 0 ? work->level : run->cpu_level;
    for (int repeat = 0; repeat <= work->repeats; repeat++) {
        int64_t goes_on = work->routine(run, work->arrays);
        assert_int_equal(goes_on, run->status == WF_OK);
    }
}

static const wf_model call_model = {
    .abi_version = WF_RUNTIME_VERSION,
    .input_count = 1,
    .inputs = (const rt_port[]){{.name = "call"}},
    .entry = call_entry,
};

static wf_status run_call(call work, wf_run_options options) {
    return wf_model_run(&call_model, &(wf_array){.data = &work}, 1, NULL, 0, &options, NULL);
}

static wf_status measure_call(call work, wf_run_options *options) {
    for (int index = 0; index < 3; index++) {
        work.arrays[index].data = NULL;
    }
    return wf_model_scratch_bytes(&call_model, &(wf_array){.data = &work}, 1, options,
                                  &options->scratch_bytes, NULL);
}

static size_t bytes_in(rt_rows rows) {
    return rows.count * rows.length * wf_dtype_size((wf_dtype)rows.dtype);
}

// The rows are only naturally aligned, and a guard follows them.
static rt_rows new_rows(wf_dtype dtype, int64_t count, int64_t length) {
    rt_rows rows = {NULL, dtype, count, length};
    if (bytes_in(rows) > 0) {
        size_t bytes = wf_dtype_size(dtype) + bytes_in(rows) + GUARD_BYTES;
        rows.data = (char *)memset(test_malloc(bytes), GUARD, bytes) + wf_dtype_size(dtype);
    }
    return rows;
}

static void free_rows(rt_rows rows) {
    if (rows.data != NULL) {
        unsigned char *start = (unsigned char *)rows.data - wf_dtype_size((wf_dtype)rows.dtype);
        assert_int_equal(((unsigned char *)rows.data)[-1], GUARD);
        for (int index = 0; index < GUARD_BYTES; index++) {
            assert_int_equal(((unsigned char *)rows.data)[bytes_in(rows) + index], GUARD);
        }
        test_free(start);
    }
}

// What follows the first positions of unique is unspecified.
static size_t specified_bytes(const call *work, rt_rows expected, int64_t row) {
    if (work->routine != wf_rt_unique) {
        return bytes_in(expected) / expected.count;
    }
    return (expected.length / 2 + row_of_results(&expected, row)[expected.length - 1]) *
           sizeof(int64_t);
}

// Runs the call in each setting, with exactly the scratch that a dry run asks for. Frees
// `expected`.
static void check(call work, rt_rows expected) {
    static const struct {
        rt_cpu_level level;
        int threads;
    } settings[] = {{RT_CPU_AVX512, 1}, {RT_CPU_AVX2, 2}, {RT_CPU_BASELINE, 2}, {RT_CPU_AVX512, 5}};
    rt_rows *result = &work.arrays[work.arrays[1].dtype == 0 ? 1 : 2];
    for (int index = 0; index < COUNT_OF(settings); index++) {
        *result = new_rows((wf_dtype)expected.dtype, expected.count, expected.length);
        work.level = (rt_cpu_level)least(settings[index].level, rt_host_cpu_level());
        counting_allocator counter;
        counting_allocator_init(&counter);
        wf_run_options options = {.threads = settings[index].threads,
                                  .allocator = &counter.allocator};
        assert_int_equal(measure_call(work, &options), WF_OK);
        rt_rows scratch = new_rows(WF_UINT8, 1, (int64_t)options.scratch_bytes);
        options.scratch = scratch.data;
        assert_int_equal(run_call(work, options), WF_OK);
        assert_int_equal(counter.calls, 0);
        for (int64_t row = 0; row < expected.count && expected.length > 0; row++) {
            rt_keys got = row_of_keys(result, row);
            rt_keys wanted = row_of_keys(&expected, row);
            assert_true(got.data != NULL && wanted.data != NULL);
            assert_true(memcmp(got.data, wanted.data, specified_bytes(&work, expected, row)) == 0);
            assert_int_equal(key_at(got, expected.length - 1), key_at(wanted, expected.length - 1));
        }
        free_rows(scratch);
        free_rows(*result);
    }
    free_rows(expected);
}

// Keys ------------------------------------------------------------------------------------------

typedef enum pattern {
    RANDOM,
    RISING,
    FALLING,
    ALL_ZERO,
    ALL_GREATEST,
    ORGAN_PIPE,
    FEW_VALUES,
    REPEATED_VALUES,
    HIGH_BITS_ONLY,
    ANY_MAGNITUDE,
    CLUSTERS,
    RARE_VALUES,
    COLLIDING,
    BYTES,
    NEARLY_BYTES,
    PATTERN_COUNT
} pattern;

// By Newton's method, which doubles the correct bits each time.
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++) {
        inverse *= 2 - odd * inverse;
    }
    return inverse;
}

static uint64_t make_key(pattern kind, uint64_t index, uint64_t length, int bits, uint64_t random) {
    switch (kind) {
    case RISING:
        return index;
    case FALLING:
        return ~index;
    case ALL_ZERO:
        return 0;
    case ALL_GREATEST:
        return UINT64_MAX;
    case ORGAN_PIPE:
        return index < length / 2 ? index : length - index;
    case FEW_VALUES:
        return random % 3 - 1;
    case REPEATED_VALUES:
        return random % (length / 20 + 1) * UINT64_C(0xd1342543de82ef95);
    case HIGH_BITS_ONLY:
        return random % 4096 << (bits - 12);
    case ANY_MAGNITUDE:
        return random >> random % 64;
    case CLUSTERS: // long ties in the leading bits
        return random % 2 << (bits - 1) | random >> 55;
    case RARE_VALUES: // more values than a sample suggests
        return random % 8 == 0 ? random : random % 500;
    case COLLIDING:
        return random % 1000 * inverse_of(RT_HASH_MULTIPLIER);
    case BYTES: // whose lowest bytes wrap around
        return (UINT64_C(1) << (bits - 1)) - 100 + random % 256;
    case NEARLY_BYTES: // which a sample takes for bytes
        return index == length - 2 ? 256 : random % 256;
    default:
        return random;
    }
}

static void set_key(rt_rows rows, int64_t index, uint64_t key) {
    assert_non_null(rows.data);
    memcpy(keys_from(row_of_keys(&rows, 0), index).data, &key, key_width(&rows));
}

static rt_rows new_keys(wf_dtype dtype, int64_t count, int64_t length, pattern kind) {
    rt_rows rows = new_rows(dtype, count, length);
    uint64_t state = UINT64_C(88172645463325252) + length;
    for (int64_t index = 0; index < count * length; index++) {
        set_key(
            rows, index,
            make_key(kind, index % length, length, 8 * (int)key_width(&rows), random_bits(&state)));
    }
    return rows;
}

// References ------------------------------------------------------------------------------------

typedef struct item {
    uint64_t key;
    int64_t position;
} item;

static int compare_items(const void *first, const void *second) {
    const item *a = first;
    const item *b = second;
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

// Each row in order of key and then of position.
static item *new_sorted_items(rt_rows keys) {
    item *items = test_calloc(keys.count * keys.length + 1, sizeof(item));
    for (int64_t row = 0; row < keys.count; row++) {
        for (int64_t index = 0; index < keys.length; index++) {
            items[row * keys.length + index] =
                (item){key_at(row_of_keys(&keys, row), index), index};
        }
        qsort(items + row * keys.length, keys.length, sizeof(item), compare_items);
    }
    return items;
}

static rt_rows expect_sort(rt_rows keys, const item *items) {
    rt_rows sorted = new_rows((wf_dtype)keys.dtype, keys.count, keys.length);
    for (int64_t index = 0; index < keys.count * keys.length; index++) {
        set_key(sorted, index, items[index].key);
    }
    return sorted;
}

static rt_rows expect_order(rt_rows keys, const item *items, int64_t wanted) {
    rt_rows positions = new_rows(WF_INT64, keys.count, wanted);
    for (int64_t index = 0; index < keys.count * wanted; index++) {
        set_key(positions, index, items[index / wanted * keys.length + index % wanted].position);
    }
    return positions;
}

static rt_rows expect_unique(rt_rows keys, const item *items) {
    int64_t length = keys.length;
    rt_rows expected = new_rows(WF_INT64, keys.count, 2 * length + 1);
    for (int64_t row = 0; row < keys.count; row++, items += length) {
        int64_t *results = row_of_results(&expected, row);
        for (int64_t rank = 0, first = 0; rank < length; rank++) {
            first = items[rank].key == items[first].key ? first : rank;
            results[items[rank].position] = items[first].position;
        }
        int64_t count = 0;
        for (int64_t index = 0; index < length; index++) {
            bool is_first = results[index] == index;
            results[length + count] = index;
            results[index] = is_first ? count++ : results[results[index]];
        }
        results[2 * length] = count;
    }
    return expected;
}

// Walks the sorted keys and the sorted queries together.
static rt_rows expect_counts(rt_rows sorted, rt_rows queries, bool counts_equal) {
    rt_rows counts = new_rows(WF_INT64, queries.count, queries.length);
    item *items = new_sorted_items(queries);
    for (int64_t row = 0; row < queries.count; row++) {
        int64_t count = 0;
        for (int64_t rank = 0; rank < queries.length; rank++) {
            item query = items[row * queries.length + rank];
            for (; count < sorted.length; count++) {
                uint64_t key = key_at(row_of_keys(&sorted, row), count);
                if (key > query.key || (key == query.key && !counts_equal)) {
                    break;
                }
            }
            row_of_results(&counts, row)[query.position] = count;
        }
    }
    test_free(items);
    return counts;
}

// Checks ----------------------------------------------------------------------------------------

typedef void key_check(rt_rows keys, const item *items);

static void check_sort(rt_rows keys, const item *items) {
    check((call){wf_rt_sort, {keys}}, expect_sort(keys, items));
}

static void check_order(rt_rows keys, const item *items) {
    check((call){wf_rt_order, {keys}}, expect_order(keys, items, keys.length));
}

static void check_least(rt_rows keys, const item *items) {
    const int64_t wanted[] = {0, 1, 10, keys.length / 6, keys.length / 2};
    for (int index = 0; index < COUNT_OF(wanted); index++) {
        check((call){wf_rt_order, {keys}},
              expect_order(keys, items, least(wanted[index], keys.length)));
    }
}

static void check_unique(rt_rows keys, const item *items) {
    check((call){wf_rt_unique, {keys}}, expect_unique(keys, items));
}

static void check_counts(rt_rows keys, const item *items) {
    wf_dtype dtype = (wf_dtype)keys.dtype;
    rt_rows sorted = expect_sort(keys, items);
    const rt_rows few[] = {new_keys(dtype, keys.count, 1100, RISING),
                           new_keys(dtype, keys.count, 3, FEW_VALUES),
                           new_rows(dtype, keys.count, 0)};
    const rt_rows queries[] = {few[0], few[1], few[2], keys, sorted};
    for (int index = 0; index < COUNT_OF(queries); index++) {
        check((call){wf_rt_count_below, {sorted, queries[index]}},
              expect_counts(sorted, queries[index], false));
        check((call){wf_rt_count_up_to, {sorted, queries[index]}},
              expect_counts(sorted, queries[index], true));
    }
    for (int index = 0; index < COUNT_OF(few); index++) {
        free_rows(few[index]);
    }
    free_rows(sorted);
}

static void check_pattern(key_check *check_keys, int64_t count, int64_t length, pattern kind) {
    const wf_dtype dtypes[] = {WF_UINT32, WF_UINT64};
    for (int index = 0; index < COUNT_OF(dtypes); index++) {
        rt_rows keys = new_keys(dtypes[index], count, length, kind);
        item *items = new_sorted_items(keys);
        check_keys(keys, items);
        test_free(items);
        free_rows(keys);
    }
}

static void check_patterns(key_check *check_keys, int64_t longest) {
    const int64_t shapes[][2] = {{0, 5},    {0, LONG_ROW}, {3, 0},    {3, 1},
                                 {40, 100}, {3, 1000},     {2, 5000}, {1, longest}};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        for (pattern kind = 0; kind < PATTERN_COUNT; kind++) {
            check_pattern(check_keys, shapes[shape][0], shapes[shape][1], kind);
        }
    }
}

// Tests -----------------------------------------------------------------------------------------

TEST(sort_puts_any_pattern_in_rising_order) {
    check_patterns(check_sort, LONG_ROW);
    check_pattern(check_sort, 2, 8192, BYTES);
}

TEST(order_breaks_ties_by_position) {
    check_patterns(check_order, LONG_ROW);
}

TEST(order_finds_the_least_keys_of_any_pattern) {
    check_patterns(check_least, 2 * RT_LEAST_PIECE + 5);
}

TEST(unique_numbers_any_pattern_in_order_of_first_appearance) {
    check_patterns(check_unique, LONG_ROW);
}

TEST(counts_are_right_for_rising_and_for_scattered_queries) {
    check_patterns(check_counts, 2049);
}

TEST(every_length_of_the_last_vector_is_sorted) {
    for (int64_t length = 1; length < 400; length++) {
        check_pattern(check_sort, 2, length, RANDOM);
        check_pattern(check_least, 2, length, ANY_MAGNITUDE);
    }
}

TEST(several_long_rows_share_the_threads_and_the_memory) {
    check_pattern(check_sort, 4, 2 * RT_LEAST_PIECE + 1, RANDOM);
    check_pattern(check_least, 4, 2 * RT_LEAST_PIECE + 1, RANDOM);
    check_pattern(check_unique, 4, 2 * RT_LEAST_PIECE + 1, RARE_VALUES);
}

TEST(a_sort_that_has_given_up_on_samples_still_finishes) {
    for (pattern kind = 0; kind < PATTERN_COUNT; kind++) {
        rt_rows keys = new_keys(WF_UINT64, 1, 3000, kind);
        item *items = new_sorted_items(keys);
        rt_span span = rt_whole_span(row_of_keys(&keys, 0), keys.length);
        span.patience = 0;
        rt_sorter_for(&(rt_run){.cpu_level = rt_host_cpu_level()}, sizeof(uint64_t))
            ->sort(keys.data, &span);
        for (int64_t index = 0; index < keys.length; index++) {
            assert_int_equal(key_at(span.keys, index), items[index].key);
        }
        test_free(items);
        free_rows(keys);
    }
}

static int64_t try_hashing(rt_run *run, const rt_rows *arrays) {
    int64_t *results = arrays[1].data;
    rt_numbering row = {
        {run, true}, row_of_keys(arrays, 0), arrays->length, results, results + arrays->length};
    results[2 * arrays->length] =
        rt_number_by_hashing(&row, rt_launch_scratch(run, rt_hashing_bytes(arrays->length)));
    return true;
}

TEST(hashing_gives_up_on_keys_that_collide_and_only_on_those) {
    const int64_t lengths[] = {1000, 30000};
    for (int index = 0; index < COUNT_OF(lengths); index++) {
        for (pattern kind = 0; kind < PATTERN_COUNT; kind++) {
            rt_rows keys = new_keys(WF_INT64, 1, lengths[index], kind);
            rt_rows results = new_rows(WF_INT64, 1, 2 * keys.length + 1);
            assert_int_equal(run_call((call){try_hashing, {keys, results}}, (wf_run_options){0}),
                             WF_OK);
            assert_int_equal(row_of_results(&results, 0)[2 * keys.length], kind != COLLIDING);
            free_rows(results);
            free_rows(keys);
        }
    }
}

TEST(unique_takes_signed_integers_and_more_values_than_its_table_holds) {
    rt_rows keys = new_keys(WF_INT32, 1, 3 * (int64_t)LONG_ROW, ORGAN_PIPE);
    item *items = new_sorted_items(keys);
    check_unique(keys, items);
    test_free(items);
    free_rows(keys);
}

TEST(keys_that_are_not_sorted_give_counts_in_range_at_any_thread_count) {
    rt_rows keys = new_keys(WF_UINT32, 1, 3000, ANY_MAGNITUDE);
    rt_rows queries = new_keys(WF_UINT32, 1, LONG_ROW, RISING);
    rt_rows counts = new_rows(WF_INT64, 1, LONG_ROW);
    assert_int_equal(
        run_call((call){wf_rt_count_below, {keys, queries, counts}}, (wf_run_options){0}), WF_OK);
    for (int64_t index = 0; index < LONG_ROW; index++) {
        assert_in_range(row_of_results(&counts, 0)[index], 0, keys.length);
    }
    check((call){wf_rt_count_below, {keys, queries}}, counts);
    free_rows(queries);
    free_rows(keys);
}

static void check_nonzero(int64_t count, int64_t length, uint64_t percent, int64_t wanted) {
    rt_rows flags = new_rows(WF_BOOL, count, length);
    rt_rows expected = new_rows(WF_INT64, count, wanted);
    uint64_t state = 1;
    for (int64_t row = 0; row < count; row++) {
        int64_t found = 0;
        for (int64_t index = 0; index < length; index++) {
            bool is_true = random_bits(&state) % 100 < percent;
            ((bool *)flags.data)[row * length + index] = is_true;
            if (is_true && found < wanted) {
                row_of_results(&expected, row)[found++] = index;
            }
        }
        while (found < wanted) {
            row_of_results(&expected, row)[found++] = 0;
        }
    }
    check((call){wf_rt_nonzero, {flags}}, expected);
    free_rows(flags);
}

TEST(nonzero_lists_the_first_positions_and_pads_with_zeros) {
    const int64_t shapes[][2] = {{0, 9}, {2, 0}, {5, 63}, {5, 64}, {3, 1000}, {2, LONG_ROW}};
    const uint64_t percents[] = {0, 3, 40, 100};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        int64_t length = shapes[shape][1];
        const int64_t wanted[] = {0, 1, length / 3, length, length + 70};
        for (int percent = 0; percent < COUNT_OF(percents); percent++) {
            for (int index = 0; index < COUNT_OF(wanted); index++) {
                check_nonzero(shapes[shape][0], length, percents[percent], wanted[index]);
            }
        }
    }
}

// The pages that are never written take no memory, and a search reads few of them.
TEST(a_search_counts_past_32_bits) {
    rt_rows keys = {NULL, WF_UINT32, 1, (INT64_C(1) << 32) + 5};
    keys.data = mmap(NULL, bytes_in(keys), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(keys.data != MAP_FAILED);
    set_key(keys, keys.length - 1, 7);
    rt_rows expected = new_rows(WF_INT64, 1, 2);
    set_key(expected, 0, keys.length - 1);
    set_key(expected, 1, keys.length);
    check((call){wf_rt_count_below, {keys, {(uint32_t[]){7, 8}, WF_UINT32, 1, 2}}}, expected);
    munmap(keys.data, bytes_in(keys));
}

// A pool that cancels the run at one of its loops.
typedef struct canceller {
    int loops_left;
    int cancel;
} canceller;

static void run_and_cancel(void *context, int count, void (*work)(void *, int), void *closure) {
    canceller *pool = context;
    assert_false(pool->cancel);
    pool->cancel = pool->loops_left-- == 0;
    for (int index = 0; index < count; index++) {
        work(closure, index);
    }
}

TEST(a_cancellation_at_any_stage_ends_the_routine) {
    rt_rows keys = new_keys(WF_UINT64, 1, LONG_ROW, COLLIDING);
    rt_rows results = new_rows(WF_INT64, 1, 2 * LONG_ROW + 1);
    rt_rows some = {results.data, WF_INT64, 1, 9};
    rt_rows all = {results.data, WF_INT64, 1, LONG_ROW};
    const call calls[] = {
        {wf_rt_sort, {keys, all}},       {wf_rt_order, {keys, all}},
        {wf_rt_order, {keys, some}},     {wf_rt_count_up_to, {keys, keys, all}},
        {wf_rt_unique, {keys, results}}, {wf_rt_nonzero, {{keys.data, WF_BOOL, 1, LONG_ROW}, all}},
    };
    for (int index = 0; index < COUNT_OF(calls); index++) {
        canceller pool = {.cancel = true};
        for (int loops = 0; pool.cancel; loops++) {
            pool = (canceller){loops};
            wf_pool threads = {.parallel_for = run_and_cancel, .context = &pool};
            wf_status status =
                run_call(calls[index],
                         (wf_run_options){.threads = 2, .pool = &threads, .cancel = &pool.cancel});
            assert_int_equal(status, pool.cancel ? WF_CANCELLED : WF_OK);
            assert_true(pool.cancel || loops > 0);
        }
    }
    free_rows(results);
    free_rows(keys);
}

TEST(calls_reuse_one_block_of_memory_and_fail_without_it) {
    rt_rows keys = new_keys(WF_UINT32, 1, LONG_ROW, FEW_VALUES);
    call work = {wf_rt_unique, {keys, new_rows(WF_INT64, 1, 2 * LONG_ROW + 1)}, .repeats = 3};
    counting_allocator counter;
    counting_allocator_init(&counter);
    assert_int_equal(run_call(work, (wf_run_options){.allocator = &counter.allocator}), WF_OK);
    assert_int_equal(counter.calls, 1);
    assert_int_equal(counter.live_bytes, 0);
    counter.failing_call = 2;
    assert_int_equal(run_call(work, (wf_run_options){.allocator = &counter.allocator}),
                     WF_RESOURCE_EXHAUSTED);
    free_rows(work.arrays[1]);
    free_rows(keys);
}

TEST(a_dry_run_measures_rows_that_no_memory_holds) {
    const int64_t length = INT64_MAX / 4;
    rt_rows keys = {NULL, WF_UINT32, 1, length};
    wf_run_options options = {.threads = 2};
    assert_int_equal(measure_call((call){wf_rt_sort, {keys, keys}}, &options), WF_OK);
    assert_int_equal(options.scratch_bytes, 0);
    assert_int_equal(
        measure_call((call){wf_rt_order, {keys, {NULL, WF_INT64, 1, length / 2}}}, &options),
        WF_RESOURCE_EXHAUSTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sort_puts_any_pattern_in_rising_order),
        cmocka_unit_test(order_breaks_ties_by_position),
        cmocka_unit_test(order_finds_the_least_keys_of_any_pattern),
        cmocka_unit_test(unique_numbers_any_pattern_in_order_of_first_appearance),
        cmocka_unit_test(counts_are_right_for_rising_and_for_scattered_queries),
        cmocka_unit_test(every_length_of_the_last_vector_is_sorted),
        cmocka_unit_test(several_long_rows_share_the_threads_and_the_memory),
        cmocka_unit_test(a_sort_that_has_given_up_on_samples_still_finishes),
        cmocka_unit_test(hashing_gives_up_on_keys_that_collide_and_only_on_those),
        cmocka_unit_test(unique_takes_signed_integers_and_more_values_than_its_table_holds),
        cmocka_unit_test(keys_that_are_not_sorted_give_counts_in_range_at_any_thread_count),
        cmocka_unit_test(nonzero_lists_the_first_positions_and_pads_with_zeros),
        cmocka_unit_test(a_search_counts_past_32_bits),
        cmocka_unit_test(a_cancellation_at_any_stage_ends_the_routine),
        cmocka_unit_test(calls_reuse_one_block_of_memory_and_fail_without_it),
        cmocka_unit_test(a_dry_run_measures_rows_that_no_memory_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
