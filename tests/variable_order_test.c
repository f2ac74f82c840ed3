// Reads and assignments happen in the order in which they were built, in bodies too.
#include "tests/support/bodies.h"
#include "tests/support/stores.h"

// Every test runs with and without optimisation.
static wf_compile_options options;

static void run_once(const wf_array *inputs, wf_array *outputs) {
    run_on_store(initialized(&options), inputs, outputs);
}

static wf_tensor *named(const char *name) {
    return wf_find_variable(graph, name);
}

TEST(reads_see_the_assignments_before_them) {
    wf_tensor *v = float_variable("v", "[1, 2]");
    wf_tensor *before = wf_read(v);
    wf_tensor *added = wf_assign_add(v, floats_of("[10, 20]"));
    wf_tensor *doubled = wf_add(v, v);
    wf_assign_sub(v, SCALAR(1));
    wf_output("before", before);
    wf_output("added", added);
    wf_output("doubled", doubled);
    wf_output("last", v);
    const wf_program *program = initialized(&options);
    wf_array outputs[4] = {0};
    run_on_store(program, NULL, outputs);
    // Outputs are copies, which later runs leave alone.
    run_on_store(program, NULL, NULL);
    assert_taken(&outputs[0], "float32[2] [1.0, 2.0]");
    assert_taken(&outputs[1], "float32[2] [11.0, 22.0]");
    assert_taken(&outputs[2], "float32[2] [22.0, 44.0]");
    assert_taken(&outputs[3], "float32[2] [10.0, 21.0]");
    assert_stored("v", "float32[2] [19.0, 40.0]");
}

TEST(updates_that_read_each_other_see_old_values) {
    wf_tensor *square = float_variable("square", "[[1, 2], [3, 4]]");
    wf_assign(square, wf_transpose(square, WF_ALL_AXES));
    wf_tensor *line = wf_variable("line", ints_of("[1, 2, 3]"), NULL);
    wf_assign(line, wf_reverse(line, WF_AXES(0)));
    wf_tensor *a = float_variable("a", "[1, 2]");
    wf_tensor *b = float_variable("b", "[3, 4]");
    wf_tensor *old_a = wf_read(a);
    wf_assign(a, b);
    wf_assign(b, old_a);
    wf_tensor *same = float_variable("same", "[5, 6]");
    wf_assign(same, same);
    wf_tensor *power = float_variable("power", "[[1, 1], [0, 2]]");
    wf_assign(power, wf_matmul(power, power, NULL));
    wf_tensor *centred = float_variable("centred", "[1, 2, 6]");
    wf_assign_sub(centred, wf_reduce_mean(centred, WF_ALL_AXES, NULL));
    run_once(NULL, NULL);
    assert_stored("square", "float32[2, 2] [[1.0, 3.0], [2.0, 4.0]]");
    assert_stored("line", "int32[3] [3, 2, 1]");
    assert_stored("a", "float32[2] [3.0, 4.0]");
    assert_stored("b", "float32[2] [1.0, 2.0]");
    assert_stored("same", "float32[2] [5.0, 6.0]");
    assert_stored("power", "float32[2, 2] [[1.0, 3.0], [0.0, 4.0]]");
    assert_stored("centred", "float32[3] [-2.0, -1.0, 3.0]");
}

TEST(a_large_variable_is_transposed_by_many_threads) {
    enum {
        SIDE = 700
    };
    wf_tensor *counted =
        wf_range(wf_scalar_int(graph, 0), wf_scalar_int(graph, (int64_t)SIDE * SIDE),
                 wf_scalar_int(graph, 1));
    wf_tensor *v = wf_variable("v", wf_reshape(counted, WF_SIZES(SIDE, SIDE)), NULL);
    wf_assign(v, wf_transpose(v, WF_ALL_AXES));
    run_once(NULL, NULL);
    wf_array value = {0};
    assert_int_equal(wf_store_get(store, "v", &value, NULL), WF_OK);
    for (int i = 0; i < SIDE * SIDE; i++) {
        assert_int_equal(((const int32_t *)value.data)[i], (i % SIDE * SIDE) + (i / SIDE));
    }
    wf_array_release(&value);
}

TEST(scatters_combine_rows_in_order) {
    typedef wf_tensor *scatter(wf_tensor *, wf_tensor *, wf_tensor *);
    static scatter *const scatters[] = {wf_scatter_update, wf_scatter_add, wf_scatter_sub,
                                        wf_scatter_min, wf_scatter_max};
    static const char *const names[] = {"update", "add", "sub", "min", "max"};
    wf_tensor *start = ints_of("[[1, 2], [3, 4], [5, 6]]");
    wf_tensor *rows = wf_input(graph, "rows", WF_INT32, "n");
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        scatters[i](wf_variable(names[i], start, NULL), rows, ints_of("[[9, 0], [1, 1], [4, 7]]"));
    }
    wf_tensor *twice = wf_variable("twice", start, NULL);
    wf_scatter_update(twice, ints_of("1"), wf_scalar_int(graph, 0));
    wf_scatter_add(twice, ints_of("[[0], [1]]"), wf_gather(twice, ints_of("[[1], [0]]"), 0, NULL));
    wf_array input = wf_array_wrap(WF_INT32, WF_SHAPE(3), (int32_t[]){2, 0, 2});
    run_once(&input, NULL);
    assert_stored("update", "int32[3, 2] [[1, 1], [3, 4], [4, 7]]");
    assert_stored("add", "int32[3, 2] [[2, 3], [3, 4], [18, 13]]");
    assert_stored("sub", "int32[3, 2] [[0, 1], [3, 4], [-8, -1]]");
    assert_stored("min", "int32[3, 2] [[1, 1], [3, 4], [4, 0]]");
    assert_stored("max", "int32[3, 2] [[1, 2], [3, 4], [9, 7]]");
    assert_stored("twice", "int32[3, 2] [[1, 2], [1, 2], [5, 6]]");
}

// Bodies ----------------------------------------------------------------------------------------

static wf_tensor *double_a(UNUSED wf_graph *in, UNUSED void *context) {
    return wf_assign_add(named("a"), named("a"));
}

static wf_tensor *move_a_to_b(UNUSED wf_graph *in, UNUSED void *context) {
    wf_assign(named("b"), named("a"));
    return wf_negative(named("a"));
}

TEST(only_the_taken_branch_assigns) {
    wf_tensor *a = float_variable("a", "[1, 2]");
    float_variable("b", "[0, 0]");
    wf_tensor *result = wf_cond(wf_input(graph, "p", WF_BOOL, ""), double_a, move_a_to_b, NULL);
    wf_output("sum", wf_add(result, a));
    const wf_program *program = initialized(&options);
    wf_array output = {0};
    run_on_store(program, (wf_array[]){wf_array_wrap(WF_BOOL, WF_SCALAR_SHAPE, &(bool){true})},
                 &output);
    assert_taken(&output, "float32[2] [4.0, 8.0]");
    assert_stored("b", "float32[2] [0.0, 0.0]");
    run_on_store(program, (wf_array[]){wf_array_wrap(WF_BOOL, WF_SCALAR_SHAPE, &(bool){false})},
                 &output);
    assert_taken(&output, "float32[2] [0.0, 0.0]");
    assert_stored("a", "float32[2] [2.0, 4.0]");
    assert_stored("b", "float32[2] [2.0, 4.0]");
}

static wf_tensor *a_is_small(UNUSED wf_list carried, UNUSED void *context) {
    wf_assign_add(named("tests"), SCALAR(1));
    return wf_less(wf_reduce_sum(named("a"), WF_ALL_AXES, NULL), SCALAR(20));
}

// Doubles `a` in every other iteration.
static wf_list sometimes_double_a(wf_list carried, UNUSED void *context) {
    wf_cond(wf_item(carried, 0), double_a, move_a_to_b, NULL);
    return WF_LIST(wf_logical_not(wf_item(carried, 0)));
}

TEST(a_while_loop_assigns_in_its_condition_and_in_branches) {
    float_variable("a", "[1, 2]");
    float_variable("b", "[0, 0]");
    float_variable("tests", "0");
    wf_while_loop(a_is_small, sometimes_double_a,
                  WF_LIST(wf_nested_constant(graph, WF_BOOL, "true")), NULL);
    run_once(NULL, NULL);
    assert_stored("a", "float32[2] [8.0, 16.0]");
    assert_stored("b", "float32[2] [4.0, 8.0]");
    assert_stored("tests", "float32[] 6.0");
}

static wf_tensor *append_digit(wf_tensor *digit, UNUSED void *context) {
    wf_tensor *before = wf_read(named("number"));
    wf_assign(named("number"), wf_add(wf_multiply(before, named("base")), digit));
    return before;
}

static wf_tensor *append_row(wf_tensor *row, UNUSED void *context) {
    wf_tensor *rows = wf_variable("rows", wf_scalar_int(graph, 0), NULL);
    wf_assign_add(rows, wf_scalar_int(graph, 1));
    return wf_map_fn(append_digit, row, NULL);
}

TEST(maps_that_assign_run_in_order) {
    float_variable("number", "0");
    float_variable("base", "10");
    wf_output("before", wf_map_fn(append_row, float_input("digits", "n, 2"), NULL));
    const wf_program *program = initialized(&options);
    wf_array input = wf_array_wrap(WF_FLOAT32, WF_SHAPE(2, 2), (float[]){1, 2, 3, 4});
    wf_array output = {0};
    run_on_store(program, &input, &output);
    assert_taken(&output, "float32[2, 2] [[0.0, 1.0], [12.0, 123.0]]");
    input.shape.sizes[0] = 0;
    run_on_store(program, &input, NULL);
    assert_stored("number", "float32[] 1234.0");
    assert_stored("rows", "int32[] 2");
    assert_false(wf_model_variable(wf_program_model(program), 1).updated);
}

static wf_tensor *turn_and_count(wf_tensor *total, wf_tensor *row, UNUSED void *context) {
    wf_tensor *z = named("z");
    wf_assign(z, wf_multiply(z, named("i")));
    wf_scatter_add(named("counts"), row, SCALAR(1));
    return wf_add(total, wf_reduce_sum(wf_real(z), WF_ALL_AXES, NULL));
}

TEST(a_scan_carries_complex_and_scattered_variables) {
    wf_tensor *z = wf_variable("z", wf_complex(floats_of("[1, 2]"), floats_of("[3, 4]")), NULL);
    wf_variable("i", wf_complex(floats_of("0"), floats_of("1")), NULL);
    float_variable("counts", "[0, 0, 0]");
    wf_output("totals", wf_scan(turn_and_count, ints_of("[2, 0, 2]"), floats_of("0"), NULL));
    wf_scatter_sub(z, ints_of("[0]"), named("i"));
    wf_array output = {0};
    run_once(NULL, &output);
    assert_taken(&output, "float32[3] [-7.0, -10.0, -3.0]");
    assert_stored("z", "complex64[2] [3.0-2.0j, 4.0-2.0j]");
    assert_stored("counts", "float32[3] [1.0, 0.0, 2.0]");
}

static wf_tensor *add_and_double_a(wf_tensor *total, wf_tensor *element, void *context) {
    double_a(graph, context);
    return wf_add(total, element);
}

TEST(a_loop_takes_its_operands_before_its_body_assigns_them) {
    wf_tensor *a = float_variable("a", "[1, 2, 3]");
    wf_output("scanned", wf_scan(add_and_double_a, a, NULL, NULL));
    wf_output("folded", wf_foldr(add_and_double_a, a, a, NULL));
    wf_array outputs[2] = {0};
    run_once(NULL, outputs);
    assert_taken(&outputs[0], "float32[3] [1.0, 3.0, 6.0]");
    assert_taken(&outputs[1], "float32[3] [28.0, 32.0, 36.0]");
    assert_stored("a", "float32[3] [32.0, 64.0, 96.0]");
}

static wf_status log_digit(wf_call *call, void *log) {
    *(float *)log = (*(float *)log * 10) + *(const float *)call->inputs[0].data;
    return WF_OK;
}

static wf_tensor *count_and_log(wf_tensor *step, void *log) {
    wf_callback(graph, "log", log_digit, WF_LIST(named("count")), NULL, 0,
                &(wf_callback_options){.context = log});
    return wf_assign_add(named("count"), step);
}

TEST(callbacks_see_the_assignments_before_them) {
    float log = 0;
    float_variable("count", "1");
    count_and_log(SCALAR(1), &log);
    wf_map_fn(count_and_log, floats_of("[1, 2, 3]"), &(wf_map_options){.context = &log});
    count_and_log(SCALAR(1), &log);
    run_once(NULL, NULL);
    assert_int_equal((int)log, 12358);
    assert_stored("count", "float32[] 9.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(reads_see_the_assignments_before_them),
        STORE_TEST(updates_that_read_each_other_see_old_values),
        STORE_TEST(a_large_variable_is_transposed_by_many_threads),
        STORE_TEST(scatters_combine_rows_in_order),
        STORE_TEST(only_the_taken_branch_assigns),
        STORE_TEST(a_while_loop_assigns_in_its_condition_and_in_branches),
        STORE_TEST(maps_that_assign_run_in_order),
        STORE_TEST(a_scan_carries_complex_and_scattered_variables),
        STORE_TEST(a_loop_takes_its_operands_before_its_body_assigns_them),
        STORE_TEST(callbacks_see_the_assignments_before_them),
    };
    int failures = cmocka_run_group_tests_name("optimised", tests, NULL, NULL);
    options.unoptimized = true;
    return failures + cmocka_run_group_tests_name("unoptimised", tests, NULL, NULL);
}
