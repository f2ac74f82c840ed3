// TensorFlow's ops on the parts of ragged tensors.
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define LONGS(shape, ...) INPUT(WF_INT64, shape, __VA_ARGS__)

enum {
    MAX_FEEDS = 8
};

// Consumes the GraphDef, whose nodes "a", "b" and so on are the operands.
static wf_tensor *import(graphdef *def, const char *output, wf_list operands) {
    static const char *const names[MAX_FEEDS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    wf_feed feeds[MAX_FEEDS];
    for (size_t i = 0; i < operands.count; i++) {
        char words[sizeof("a Placeholder")];
        snprintf(words, sizeof(words), "%s Placeholder", names[i]);
        int type = wf_tensor_dtype(operands.items[i]) == WF_INT64 ? DT_INT64 : DT_INT32;
        add_node(def, words, type_attribute("dtype", type));
        feeds[i] = (wf_feed){names[i], operands.items[i]};
    }
    wf_tensor *result = NULL;
    wf_import_options options = {&output, 1, &result, feeds, operands.count};
    wf_import_graphdef(graph, def->bytes, def->size, &options, NULL);
    free(def->bytes);
    return result;
}

static wf_tensor *imported(const char *words, fields attributes, const char *output,
                           wf_list operands) {
    graphdef def = {0};
    add_node(&def, words, attributes);
    return import(&def, output, operands);
}

TEST(a_range_has_splits_of_the_dtype_asked_for) {
    fields narrow = type_attribute("Tsplits", DT_INT32);
    wf_list operands = WF_LIST(INTS("", 1), INTS("2", 3, 2), INTS("", 1));
    assert_tensor(imported("y RaggedRange a b c", narrow, "y:0", operands), "int32[3]", 0, 2, 3);
    assert_tensor(imported("y RaggedRange a b c", NO_FIELDS, "y:1", operands), "int32[3]", 1, 2, 1);
    operands = WF_LIST(LONGS("", 0), LONGS("", 1e10), LONGS("", 1));
    assert_fails(imported("y RaggedRange a b c", narrow, "y:1", operands), "too many for int32");
}

static fields gather_ranks(int output) {
    return join_fields(int_attribute("PARAMS_RAGGED_RANK", 1),
                       int_attribute("OUTPUT_RAGGED_RANK", output));
}

TEST(a_gather_has_splits_for_each_axis_of_its_indices) {
    static const char words[] = "y RaggedGather a b c";
    wf_list operands = WF_LIST(LONGS("3", 1, 2, 4), INTS("5", 0), INTS("1, 2", 1, 0));
    assert_tensor(imported(words, gather_ranks(2), "y:0", operands), "int64[2]", 0, 2);
    assert_tensor(imported(words, gather_ranks(2), "y:1", operands), "int64[3]", 0, 2, 3);
    assert_tensor(imported(words, gather_ranks(2), "y:2", operands), "int32[3]", 2, 3, 1);
    assert_fails(imported(words, gather_ranks(1), "y:1", operands), "OUTPUT_RAGGED_RANK is 1");
    operands = WF_LIST(LONGS("2", -1, 2), INTS("2", 0), INTS("1", 0));
    assert_fails(imported(words, gather_ranks(1), "y:1", operands), "row split 0 is -1");
    operands = WF_LIST(LONGS("2", 0, 3), INTS("2", 0), INTS("1", 0));
    assert_fails(imported(words, gather_ranks(1), "y:1", operands), "past the end of the 2 values");
}

TEST(a_function_finds_the_values_after_a_list_of_splits) {
    graphdef def = {0};
    add_function(&def, "pick s v i -> y:output_dense_values:0",
                 body_node("y RaggedGather s v i", gather_ranks(2)));
    add_node(&def, "z PartitionedCall a b c", function_attribute("pick"));
    wf_list operands = WF_LIST(LONGS("3", 0, 1, 3), INTS("3", 7), INTS("1, 1", 1));
    assert_tensor(import(&def, "z", operands), "int32[2]", 8, 9);
}

TEST(a_sparse_tensor_comes_as_its_parts) {
    static const char words[] = "y RaggedTensorToSparse a b";
    fields rank = int_attribute("RAGGED_RANK", 1);
    wf_list operands = WF_LIST(LONGS("3", 0, 0, 2), INTS("2", 7));
    assert_tensor(imported(words, rank, "y:0", operands), "int64[2, 2]", 1, 0, 1, 1);
    assert_tensor(imported(words, rank, "y:2", operands), "int64[2]", 2, 2);
    assert_fails(imported(words, int_attribute("RAGGED_RANK", 2), "y:0", operands), "needs 3");
    assert_fails(imported(words, rank, "y:0", WF_LIST(LONGS("2", 1, 2), INTS("2", 7))),
                 "the first must be 0");
}

static wf_tensor *to_dense(wf_tensor *shape, const char *types, wf_tensor *first,
                           wf_tensor *second) {
    fields attributes = join_fields(int_attribute("num_row_partition_tensors", 2),
                                    texts_attribute("row_partition_types", types));
    return imported("y RaggedTensorToTensor a b c d e", attributes, "y",
                    WF_LIST(shape, INTS("3", 1), INTS("", 9), first, second));
}

TEST(a_dense_tensor_comes_from_splits_or_ids) {
    static const char by_ids[] = "FIRST_DIM_SIZE VALUE_ROWIDS";
    wf_tensor *any = LONGS("", -1);
    assert_tensor(to_dense(any, by_ids, LONGS("", 3), LONGS("3", 0, 0, 1)), "int32[3, 2]", 1, 2, 3,
                  9, 9, 9);
    assert_tensor(to_dense(any, "ROW_SPLITS VALUE_ROWIDS", LONGS("2", 0, 2), LONGS("3", 0, 1, 1)),
                  "int32[1, 2, 2]", 1, 9, 2, 3);
    assert_tensor(
        to_dense(LONGS("3", -1, 2, 1), "ROW_SPLITS ROW_SPLITS", LONGS("2", 0, 1), LONGS("2", 0, 2)),
        "int32[1, 2, 1]", 1, 9);
    assert_fails(to_dense(any, by_ids, LONGS("", 2), LONGS("3", 0)), "row id 2 is 2");
    assert_fails(to_dense(LONGS("", 3), by_ids, LONGS("", 3), LONGS("3", 0)), "must be -1, not 3");
    assert_fails(
        to_dense(LONGS("", -1), "VALUE_ROWIDS ROW_SPLITS", LONGS("1", 0), LONGS("2", 0, 3)),
        "row partition 0 must be ROW_SPLITS");
}

static fields to_variant(int ragged_rank, bool is_batched) {
    return join_fields(int_attribute("RAGGED_RANK", ragged_rank),
                       bool_attribute("batched_input", is_batched));
}

static fields from_variant(int ragged_rank) {
    return join_fields(int_attribute("input_ragged_rank", -1),
                       int_attribute("output_ragged_rank", ragged_rank));
}

static wf_tensor *decoded(int ragged_rank, const char *output) {
    graphdef def = {0};
    add_node(&def, "v RaggedTensorToVariant a b", to_variant(1, true));
    add_node(&def, "y RaggedTensorFromVariant v", from_variant(ragged_rank));
    return import(&def, output, WF_LIST(LONGS("3", 0, 1, 3), INTS("3", 4)));
}

TEST(variants_give_back_the_rows_that_they_were_made_of) {
    assert_tensor(decoded(1, "y:0"), "int64[3]", 0, 1, 3);
    assert_tensor(decoded(1, "y:1"), "int32[3]", 4, 5, 6);
    assert_fails(decoded(2, "y:1"), "the ragged ranks -1 and 2 do not fit");
}

// What tf.map_fn writes for flat values that each element adds to themselves.
static wf_tensor *mapped_rows(int ragged_rank, const char *output, wf_list operands) {
    graphdef def = {0};
    add_function(&def, "more i n one rows out -> less:z:0", body_node("less Less i n", NO_FIELDS));
    fields body = body_node("next AddV2 i one", NO_FIELDS);
    body = join_fields(body, body_node("v TensorListGetItem rows i one", NO_FIELDS));
    body = join_fields(
        body, body_node("r RaggedTensorFromVariant v:item:0", from_variant(ragged_rank - 1)));
    body = join_fields(
        body, body_node("s AddV2 r:output_dense_values:0 r:output_dense_values:0", NO_FIELDS));
    body = join_fields(
        body, body_node(ragged_rank == 1 ? "w RaggedTensorToVariant s:z:0"
                                         : "w RaggedTensorToVariant r:output_nested_splits:0 s:z:0",
                        to_variant(ragged_rank - 1, false)));
    body = join_fields(body, body_node("set TensorListSetItem out i w:e:0", NO_FIELDS));
    add_function(&def, "step i n one rows out -> next:z:0 n one rows set:h:0", body);
    add_int(&def, "zero", 0);
    add_int(&def, "one", 1);
    add_node(&def,
             ragged_rank == 1 ? "v RaggedTensorToVariant a b" : "v RaggedTensorToVariant a b c",
             to_variant(ragged_rank, true));
    add_node(&def, "shape Shape v", NO_FIELDS);
    add_node(&def, "n Squeeze shape", NO_FIELDS);
    add_node(&def, "rows TensorListFromTensor v one", NO_FIELDS);
    add_node(&def, "out TensorListReserve one n", type_attribute("element_dtype", DT_VARIANT));
    add_node(&def, "loop While zero n one rows out",
             join_fields(body_attribute("cond", "more"), body_attribute("body", "step")));
    add_node(&def, "all TensorListStack loop:4 one", NO_FIELDS);
    add_node(&def, "y RaggedTensorFromVariant all", from_variant(ragged_rank));
    return import(&def, output, operands);
}

TEST(a_loop_over_variants_is_a_map_over_rows) {
    wf_list operands = WF_LIST(LONGS("4", 0, 1, 1, 3), INTS("3, 2", 1));
    assert_tensor(mapped_rows(1, "y:1", operands), "int32[3, 2]", 2, 4, 6, 8, 10, 12);
}

TEST(the_rows_in_variants_may_be_ragged) {
    wf_list operands = WF_LIST(LONGS("3", 0, 2, 3), LONGS("4", 0, 1, 1, 3), INTS("3", 1));
    assert_tensor(mapped_rows(2, "y:1", operands), "int64[4]", 0, 1, 1, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(a_range_has_splits_of_the_dtype_asked_for),
        WITH_FIXED_SIZES(a_gather_has_splits_for_each_axis_of_its_indices),
        WITH_FIXED_SIZES(a_function_finds_the_values_after_a_list_of_splits),
        WITH_FIXED_SIZES(a_sparse_tensor_comes_as_its_parts),
        WITH_FIXED_SIZES(a_dense_tensor_comes_from_splits_or_ids),
        WITH_ANY_SIZES(variants_give_back_the_rows_that_they_were_made_of),
        WITH_ANY_SIZES(a_loop_over_variants_is_a_map_over_rows),
        WITH_ANY_SIZES(the_rows_in_variants_may_be_ragged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
