// String constants, and the ordinary operations on strings.
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "tests/support/ops.h"

#define TEXTS(...) ((const char *[]){__VA_ARGS__})

static wf_tensor *text(const char *string) {
    return wf_string(graph, string);
}

TEST(constants_hold_any_bytes_and_repeat_their_last) {
    assert_joined(text("caf\xc3\xa9"), "string[]", "caf\xc3\xa9");
    assert_joined(wf_constant(graph, WF_STRING, WF_SHAPE(2, 2), TEXTS("a", "bc"), 2),
                  "string[2, 2]", "a|bc|bc|bc");
    assert_joined(wf_string_constant(graph, WF_SHAPE(3), TEXTS("a\0b\0", NULL, "\xff"),
                                     (size_t[]){4, 0, 1}, 3),
                  "string[3]", "a\0b\0||\xff");
    assert_joined(wf_zeros(graph, WF_STRING, WF_SIZES(2)), "string[2]", "|");
    assert_joined(wf_constant(graph, WF_STRING, WF_SHAPE(0, 2), NULL, 0), "string[0, 2]", "");
    wf_array array = array_of_joined(WF_SHAPE(2), JOINED("x\0|y"));
    wf_tensor *converted = wf_convert_to_tensor(graph, array);
    wf_array_release(&array);
    assert_joined(converted, "string[2]", "x\0|y");
}

TEST(a_wrong_constant_is_refused) {
    assert_fails(text(NULL), "string 0 is NULL");
    assert_fails(wf_string_constant(graph, WF_SHAPE(1), TEXTS("a", "b"), NULL, 2), "too many");
    assert_fails(wf_string_constant(graph, WF_SHAPE(1), NULL, NULL, 1), "are NULL");
    assert_fails(
        wf_convert_to_tensor(graph, wf_array_wrap_strings(WF_SHAPE(1), "ab", 2, (int64_t[]){0, 3})),
        "offsets past its 2 bytes: offset 1 is 3");
}

TEST(shape_operations_move_strings) {
    wf_tensor *x = STRING_INPUT("2, 2", "a||c\0c|dddd");
    assert_joined(wf_transpose(x, WF_AXES(1, 0)), "string[2, 2]", "a|c\0c||dddd");
    assert_joined(wf_tile(wf_index(x, "::-1, 0"), WF_SIZES(2)), "string[4]", "c\0c|a|c\0c|a");
    wf_tensor *row = wf_fill(WF_SIZES(1, 2), text("z"));
    assert_joined(wf_concat(WF_LIST(row, x, wf_zeros_like(row)), 0), "string[4, 2]",
                  "z|z|a||c\0c|dddd||");
    wf_tensor *padded = wf_pad(wf_index(x, "1"), WF_SIZES(1, 0), &(wf_pad_options){text("-")});
    assert_joined(wf_pad(padded, WF_SIZES(0, 1), NULL), "string[4]", "-|c\0c|dddd|");
}

TEST(indices_and_masks_choose_strings) {
    wf_tensor *x = STRING_INPUT("3", "a|bb|ccc");
    wf_tensor *mask = BOOLS("3", 1, 0, 1);
    assert_joined(wf_gather(x, INTS("2", 2, 0), 0, NULL), "string[2]", "ccc|a");
    assert_joined(wf_where(mask, x, text("?")), "string[3]", "a|?|ccc");
    assert_joined(wf_boolean_mask(x, mask, 0), "string[2]", "a|ccc");
    assert_joined(
        wf_tensor_scatter_nd_update(x, INTS("2, 1", 1, 1), STRING_INPUT("2", "old|new"), NULL),
        "string[3]", "a|new|ccc");
    wf_one_hot_options options = {.on_value = text("yes")};
    assert_joined(wf_one_hot(INTS("", 1), WF_SIZE(3), &options), "string[3]", "|yes|");
    assert_fails(wf_gather(x, INTS("1", 3), 0, NULL), "index 0 is 3");
}

TEST(equality_compares_bytes_and_broadcasts) {
    wf_tensor *x = STRING_INPUT("4", "a\0b|a\0c||a");
    assert_tensor(wf_equal(x, STRING_INPUT("2, 1", "a\0c|")), "bool[2, 4]", 0, 1, 0, 0, 0, 0, 1, 0);
    assert_tensor(wf_not_equal(text("a"), x), "bool[4]", 1, 1, 1, 0);
    assert_tensor(wf_equal(text("a"), text("a")), "bool[]", 1);
    assert_tensor(wf_count_nonzero(x, WF_ALL_AXES, NULL), "int64[]", 3);
    assert_empty(wf_equal(STRING_INPUT("0", ""), text("a")), "bool[0]");
    assert_fails(wf_equal(x, STRING_INPUT("3", "||")), "cannot broadcast");
}

TEST(adding_joins_each_pair) {
    assert_joined(wf_add(STRING_INPUT("2, 1", "a|"), STRING_INPUT("2", "\0|yz")), "string[2, 2]",
                  "a\0|ayz|\0|yz");
}

TEST(sets_of_strings_keep_the_order_of_first_appearance) {
    wf_tensor *x = STRING_INPUT("6", "b||a|b|b\0|");
    wf_values_indices_and_counts found = wf_unique_with_counts(x, NULL);
    assert_joined(found.values, "string[4]", "b||a|b\0");
    assert_tensor(found.indices, "int32[6]", 0, 1, 2, 0, 3, 1);
    assert_tensor(found.counts, "int32[4]", 2, 2, 1, 1);
    assert_joined(wf_setdiff1d(x, STRING_INPUT("2", "|a"), NULL).values, "string[3]", "b|b|b\0");
    assert_joined(wf_unique(STRING_INPUT("0", ""), NULL).values, "string[0]", "");
}

TEST(many_strings_are_numbered_as_their_numbers_are) {
    wf_tensor *range = wf_range(INTS("", 0), INTS("", 200000), INTS("", 1));
    wf_tensor *values = wf_floormod(wf_multiply(range, range), SCALAR(50021));
    wf_tensor *agrees = wf_equal(wf_unique(wf_as_string(values, NULL), NULL).indices,
                                 wf_unique(values, NULL).indices);
    assert_tensor(wf_reduce_all(agrees, WF_ALL_AXES, NULL), "bool[]", 1);
}

TEST(operations_on_numbers_refuse_strings) {
    assert_fails(wf_less(text("a"), text("b")), "expected integers or floats, not string[]");
    assert_fails(wf_sort(STRING_INPUT("1", "a"), 0, NULL), "not string[1]");
    assert_fails(wf_ones_like(text("a")), "not string[]");
    assert_fails(wf_where_indices(STRING_INPUT("1", "a")), "not string[1]");
    assert_fails(wf_equal(text("a"), SCALAR(0)), "strings cannot be combined with numbers");
    assert_fails(wf_one_hot(INTS("", 0), WF_SIZE(2), &(wf_one_hot_options){.dtype = WF_STRING}),
                 "strings cannot be combined with numbers");
    assert_fails(wf_to_int64(text("1")), "UNIMPLEMENTED: to_int64: cannot cast string[] to int64");
    assert_fails(wf_cast(INTS("", 1), WF_STRING), "use wf_as_string()");
    assert_fails(wf_bitcast(INPUT(WF_INT64, "", 1), WF_STRING), "as strings");
    assert_fails(wf_bitcast(text("12345678"), WF_INT64), "not string[]");
    assert_fails(wf_scatter_nd(INTS("1, 1", 0), STRING_INPUT("1", "a"), WF_SIZES(2), NULL),
                 "string[");
}

// Control flow ----------------------------------------------------------------------------------

static wf_tensor *give_context(wf_graph *body, void *context) {
    (void)body;
    return context;
}

static wf_tensor *double_context(wf_graph *body, void *context) {
    (void)body;
    return wf_add(context, context);
}

static wf_tensor *double_unless_b(wf_tensor *element, void *context) {
    (void)context;
    return wf_cond(wf_equal(element, text("b")), give_context, double_context, element);
}

static wf_tensor *append(wf_tensor *accumulator, wf_tensor *element, void *context) {
    (void)context;
    return wf_add(accumulator, element);
}

static wf_tensor *keep_unless_empty(wf_tensor *accumulator, wf_tensor *element, void *context) {
    (void)context;
    return wf_where(wf_equal(element, wf_zeros_like(element)), accumulator, element);
}

static wf_tensor *is_short(wf_list variables, void *context) {
    (void)context;
    return wf_less(wf_string_length(variables.items[0], NULL), SCALAR(4));
}

static wf_list add_a_dot(wf_list variables, void *context) {
    (void)context;
    return WF_LIST(wf_add(variables.items[0], text(".")));
}

static wf_tensor *pad_with_dots(wf_tensor *element, void *context) {
    (void)context;
    return wf_item(wf_while_loop(is_short, add_a_dot, WF_LIST(element), NULL), 0);
}

static wf_tensor *count_distinct(wf_tensor *row, void *context) {
    (void)context;
    return wf_reduce_max(wf_unique(row, NULL).indices, WF_ALL_AXES, NULL);
}

TEST(maps_branches_and_loops_carry_strings) {
    wf_tensor *x = STRING_INPUT("4", "a|b||cdefg");
    assert_joined(wf_cond(BOOLS("", 0), give_context, double_context, x), "string[4]",
                  "aa|bb||cdefgcdefg");
    assert_joined(wf_map_fn(double_unless_b, x, NULL), "string[4]", "aa|b||cdefgcdefg");
    assert_joined(wf_map_fn(pad_with_dots, x, NULL), "string[4]", "a...|b...|....|cdefg");
    assert_joined(wf_scan(append, x, text(">"), NULL), "string[4]", ">a|>ab|>ab|>abcdefg");
    assert_joined(wf_scan(keep_unless_empty, x, NULL, NULL), "string[4]", "a|b|b|cdefg");
    assert_tensor(wf_map_fn(count_distinct, STRING_INPUT("2, 3", "a|b|c|c|c|a"), NULL), "int32[2]",
                  2, 1);
}

// Checks and bytes ------------------------------------------------------------------------------

static wf_tensor *refuse_all_but_ok(wf_tensor *x, void *context) {
    (void)context;
    return tensor_new(
        graph, check_strings(wf_equal(x, text("ok"))->node, x->node, "field {} is {}", x->node));
}

TEST(a_check_quotes_its_string) {
    assert_joined(refuse_all_but_ok(STRING_INPUT("2", "ok|ok"), NULL), "string[2]", "ok|ok");
    assert_fails(refuse_all_but_ok(STRING_INPUT("3", "ok|{}%s\"\0\xff|no"), NULL),
                 "field 1 is \"{}%s\\\"\\x00\\xff\"");
    assert_fails(wf_map_fn(refuse_all_but_ok, STRING_INPUT("2, 2", "ok|ok|no|ok"), NULL),
                 "in element 1: field 0 is \"no\"");
}

static wf_tensor *spell_successor(wf_tensor *previous, wf_tensor *byte, void *context) {
    (void)previous;
    const ir_node *bytes = ir_insert_axis(wf_add(byte, SCALAR(1))->node, 0);
    return tensor_new(graph,
                      ir_remove_axis(strings_of_bytes(bytes, ((wf_tensor *)context)->node), 0));
}

TEST(strings_outlast_the_temporary_that_held_their_bytes) {
    wf_scan_options options = {wf_constant(graph, WF_INT64, WF_SHAPE(2), (int64_t[]){0, 1}, 2)};
    assert_joined(wf_scan(spell_successor, INPUT(WF_UINT8, "3", 'a'), text(""), &options),
                  "string[3]", "b|c|d");
}

TEST(any_offsets_give_strings_within_the_bytes) {
    wf_tensor *offsets = INPUT(WF_INT64, "5", -5, 2, 1, INT64_MAX, INT64_MIN);
    assert_joined(
        tensor_new(graph, strings_of_bytes(INPUT(WF_UINT8, "3", 'a')->node, offsets->node)),
        "string[4]", "ab||bc|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(constants_hold_any_bytes_and_repeat_their_last),
        WITH_FIXED_SIZES(a_wrong_constant_is_refused),
        WITH_ANY_CODE(shape_operations_move_strings),
        WITH_ANY_CODE(indices_and_masks_choose_strings),
        WITH_ANY_CODE(equality_compares_bytes_and_broadcasts),
        WITH_ANY_SIZES(adding_joins_each_pair),
        WITH_ANY_SIZES(sets_of_strings_keep_the_order_of_first_appearance),
        WITH_FIXED_SIZES(many_strings_are_numbered_as_their_numbers_are),
        WITH_FIXED_SIZES(operations_on_numbers_refuse_strings),
        WITH_ANY_CODE(maps_branches_and_loops_carry_strings),
        WITH_ANY_CODE(a_check_quotes_its_string),
        WITH_ANY_CODE(strings_outlast_the_temporary_that_held_their_bytes),
        WITH_ANY_SIZES(any_offsets_give_strings_within_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
