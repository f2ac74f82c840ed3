// A lifted map gives what the same loop gives when it runs one element at a time.
#include <string.h>
#include <weft/text.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

// A body makes %v from %row, which are both float32[4]. %a is the row's first number, from 0 to 1.
static const char program_format[] =
    "weft 1 graph { %%x: float32[n, 4] = input(\"x\")\n"
    "%%true: bool[] = constant([true]) %%none: float32[4] = unset()\n"
    "%%half: float32[] = constant([0.5]) %%one: float32[] = constant([1])\n"
    "%%table: float32[4] = constant([3, 5, 7, 11])\n"
    "%%map = loop(limit=n) { %s\n"
    "  %%x1 = element(%%x, axis=0) %%row: float32[4] = reshape(%%x1)\n"
    "  %%a1: float32[1] = slice(%%row, starts=[0]) %%a: float32[] = reshape(%%a1)\n"
    "  %%low = less(%%a, %%half)\n"
    "  %s\n"
    "  %%piece: float32[1, 4] = reshape(%%v) %%all = stack(%%piece, axis=0) }\n"
    "%%y = result(%%all) output \"y\" = %%y %s }";

// A loop that carries something is no map.
static void build(const char *body, bool is_sequential) {
    const char *carry = "%odd = carried(%true) %even = not(%odd) %parity = next(%odd, %even)";
    const char *keep = "%order = result(%parity) effects = %order";
    const char *text = ir_format(new_test_context(), program_format, is_sequential ? carry : "",
                                 body, is_sequential ? keep : "");
    wf_error error;
    restart_graph();
    wf_parse(graph, text, strlen(text), &error);
    assert_string_equal(error.message, "");
}

static void assert_as_in_sequence(const char *body) {
    const int64_t length = 37;
    const float tolerance = 1e-4F;
    wf_array x = sample_floats((wf_shape){2, {length, 4}});
    build(body, true);
    const float *expected =
        run_on(compiled(&(wf_compile_options){.unoptimized = true}), x, NULL).data;
    build(body, false);
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        const wf_program *program = compiled(&(wf_compile_options){.unoptimized = unoptimized});
        const float *actual = run_on(program, x, NULL).data;
        for (int64_t i = 0; i < 4 * length; i++) {
            assert_true(fabsf(actual[i] - expected[i]) <= tolerance * fabsf(expected[i]));
        }
        assert_int_equal(run_on(program, sample_floats((wf_shape){2, {0, 4}}), NULL).shape.sizes[0],
                         0);
    }
}

// The message with which a run on so many elements fails, or "".
static const char *failure_of(const char *body, int64_t length) {
    build(body, false);
    wf_array x = sample_floats((wf_shape){2, {length, 4}});
    wf_array y = {0};
    wf_error error;
    wf_run(compiled(NULL), &x, 1, &y, 1, NULL, &error);
    wf_array_release(&y);
    return ir_format(new_test_context(), "%s", error.message);
}

#define IF(go, body)                                                                        \
    "%if = loop(" go ", limit=1) { %c = carried(%row)\n" body "\n%out = next(%c, %yes) }\n" \
    "%v = result(%out)"

// %doubled: the row, doubled as often as `count` must be to reach 1.
#define DOUBLINGS(go, count)                                                   \
    "%while = loop(" go ") { %w = carried(%row) %k = carried(" count ")\n"     \
    "  %w2 = add(%w, %w) %k2 = add(%k, %k) %again = less(%k2, %one)\n"         \
    "  %wn = next(%w, %w2) %kn = next(%k, %k2) %on = next(%while, %again) }\n" \
    "%doubled = result(%wn)\n"

TEST(each_element_leaves_a_loop_in_its_own_time) {
    assert_as_in_sequence("%zero = subtract(%one, %one) %go = less(%zero, %a)\n" DOUBLINGS(
        "%go", "%a") "%v = negate(%doubled)");
}

// The count is never positive in an element that skips the branch, and so never reaches 1.
TEST(an_idle_element_cannot_keep_a_loop_going) {
    assert_as_in_sequence(IF("%low", "%count = subtract(%half, %a)\n" DOUBLINGS(
                                         "%true", "%count") "%yes = negate(%doubled)"));
}

TEST(a_scan_runs_inside_a_branch) {
    assert_as_in_sequence(
        IF("%low", "%scan = loop(limit=4) { %item = element(%table, axis=0) %s = carried(%a1)\n"
                   "  %p = multiply(%s, %item) %sn = next(%s, %p) %ps = stack(%p, axis=0) }\n"
                   "%yes = result(%ps)"));
}

// %index is in range exactly where %low holds.
#define LOOK_UP                                                                          \
    "%eight: float32[] = constant([8]) %four: int32[] = constant([4])\n"                 \
    "%scaled = multiply(%a, %eight) %i: int32[] = cast(%scaled) %ok = less(%i, %four)\n" \
    "%safe = check(%ok, %i, \"out of range\") %i1: int32[1] = reshape(%safe)\n"          \
    "%index: int32[4] = broadcast(%i1) %found = gather(%table, %index, axis=0)\n"

TEST(a_check_fails_only_in_an_active_element) {
    assert_as_in_sequence(IF("%low", LOOK_UP "%yes = negate(%found)"));
    assert_as_in_sequence(IF("%low", LOOK_UP "%yes = scatter(%c, %index, %found, sum, axis=0)"));
    assert_contains(
        failure_of("%high = not(%low)\n" IF("%high", LOOK_UP "%yes = negate(%found)"), 9),
        "out of range");
}

#define ALWAYS_FAILS                                                                       \
    "%total = reduce(%x, sum, axis=0) %t: int32[1, 4] = cast(%total) %ok = less(%t, %t)\n" \
    "%safe = check(%ok, %t, \"never\") %f: float32[1, 4] = cast(%safe)\n"                  \
    "%yes: float32[4] = reshape(%f)\n"

TEST(a_check_that_elements_share_needs_one_that_is_active) {
    assert_string_equal(failure_of(ALWAYS_FAILS "%v = negate(%yes)", 0), "");
    assert_contains(failure_of(ALWAYS_FAILS "%v = negate(%yes)", 1), "never");
    assert_string_equal(failure_of("%go = less(%one, %a)\n" IF("%go", ALWAYS_FAILS), 9), "");
    assert_contains(failure_of(IF("%low", ALWAYS_FAILS), 9), "never");
}

TEST(a_loop_of_scatters_leaves_idle_elements_alone) {
    assert_as_in_sequence(
        "%at: int32[4] = constant([1, 1, 3, 0])\n"
        "%while = loop(%low, limit=6) { %w = carried(%row) %k = carried(%a)\n"
        "  %s = scatter(%w, %at, %table, sum, axis=0) %k2 = add(%k, %k) %again = less(%k2, %one)\n"
        "  %wn = next(%w, %s) %kn = next(%k, %k2) %on = next(%while, %again) }\n"
        "%v = result(%wn)");
}

TEST(masks_of_nested_maps_combine) {
    assert_as_in_sequence(
        IF("%low",
           "%inner = loop(limit=4) { %t1 = element(%table, axis=0) %t: float32[] = reshape(%t1)\n"
           "  %gap = subtract(%half, %a) %count = divide(%gap, %t)\n" DOUBLINGS(
               "%true", "%count") "  %sum = reduce(%doubled, sum, axis=0)\n"
                                  "  %sums = stack(%sum, axis=0) }\n"
                                  "%yes = result(%sums)"));
}

TEST(merged_dots_keep_their_elements_apart) {
    assert_as_in_sequence(
        "%w: float32[2, 2] = reshape(%table) %m: float32[2, 2] = reshape(%row)\n"
        "%right = dot(%m, %w) %both = dot(%w, %right)\n"
        "%ws: float32[2, 2, 2] = constant([1, 2, 3, 4, 5, 6, 7, 8])\n"
        "%rows: float32[2, 1, 2] = reshape(%both) %batched = dot(%rows, %ws)\n"
        "%columns: float32[2, 2, 1] = reshape(%batched) %swapped = dot(%ws, %columns)\n"
        "%v: float32[4] = reshape(%swapped)");
}

static wf_tensor *look_up_rows(wf_tensor *ids, void *table) {
    return wf_gather(table, ids, 0, NULL);
}

TEST(a_table_that_elements_share_is_not_copied) {
    wf_map_options options = {.context = float_input("table", "1000, 64")};
    wf_output("rows", wf_map_fn(look_up_rows, wf_input(graph, "ids", WF_INT32, "n, 5"), &options));
    const char *kernels = dumped("kernels", NULL);
    assert_int_equal(count_occurrences(kernels, " in memory "), 1);
    assert_int_equal(count_occurrences(kernels, "1000"), 0);
}

// Gives the sum of all the inputs that it has had.
static wf_status add_to_total(wf_call *call, void *total) {
    *(float *)total += *(const float *)call->inputs[0].data;
    *(float *)call->outputs[0].data = *(float *)total;
    return WF_OK;
}

typedef struct tally {
    float total;
    wf_tensor *number;
} tally;

static wf_tensor *running_total(wf_graph *owner, void *context) {
    tally *state = context;
    return wf_callback(owner, "total", add_to_total, WF_LIST(state->number),
                       &(wf_callback_output){WF_FLOAT32}, 1,
                       &(wf_callback_options){.context = &state->total})
        .items[0];
}

static wf_tensor *number_itself(__attribute__((unused)) wf_graph *owner, void *context) {
    return ((tally *)context)->number;
}

static wf_tensor *total_if_positive(wf_tensor *number, void *context) {
    ((tally *)context)->number = number;
    return wf_cond(wf_greater(number, SCALAR(0)), running_total, number_itself, context);
}

static wf_tensor *totals_of_row(wf_tensor *row, void *context) {
    return wf_map_fn(total_if_positive, row, &(wf_map_options){.context = context});
}

TEST(a_callback_sees_only_active_elements_and_in_order) {
    tally seen = {0};
    wf_output("y", wf_map_fn(totals_of_row, float_input("x", "n, 3"),
                             &(wf_map_options){.context = &seen}));
    float x[] = {1, -2, 3, -4, 5, 6};
    const float expected[] = {1, -2, 4, -4, 9, 15};
    wf_array y = run_on(compiled(NULL), wf_array_wrap(WF_FLOAT32, (wf_shape){2, {2, 3}}, x), NULL);
    assert_memory_equal(y.data, expected, sizeof(expected));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(each_element_leaves_a_loop_in_its_own_time),
        PROGRAM_TEST(an_idle_element_cannot_keep_a_loop_going),
        PROGRAM_TEST(a_scan_runs_inside_a_branch),
        PROGRAM_TEST(a_check_fails_only_in_an_active_element),
        PROGRAM_TEST(a_check_that_elements_share_needs_one_that_is_active),
        PROGRAM_TEST(a_loop_of_scatters_leaves_idle_elements_alone),
        PROGRAM_TEST(masks_of_nested_maps_combine),
        PROGRAM_TEST(merged_dots_keep_their_elements_apart),
        PROGRAM_TEST(a_table_that_elements_share_is_not_copied),
        PROGRAM_TEST(a_callback_sees_only_active_elements_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
