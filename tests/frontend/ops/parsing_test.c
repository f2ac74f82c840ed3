// Splitting strings, and turning them into numbers and ids.
#include <stdlib.h>
#include <string.h>

#include "tests/support/graphdef_writer.h"
#include "tests/support/ops.h"

#define TEXT(literal) wf_string(graph, literal)

static wf_tensor *tokens(wf_tensor *x) {
    return wf_ragged_flat_values(x);
}

static wf_tensor *animals(void) {
    return wf_constant(graph, WF_STRING, WF_SHAPE(4), (const char *[]){"cat", "", "dog", "cat"}, 4);
}

TEST(strings_split_matches_the_whole_separator) {
    wf_tensor *split = wf_strings_split(STRING_INPUT("3", "a<>b<><>c\0||<d>"), TEXT("<>"), -1);
    assert_joined(tokens(split), "string[6]", "a|b||c\0||<d>");
    assert_tensor(wf_ragged_row_splits(split), "int64[4]", 0, 4, 5, 6);
    assert_fails(wf_strings_split(FLOATS("1", 1), NULL, -1), "float32");
    assert_fails(wf_strings_split(TEXT("a"), animals(), -1), "the separator");
}

TEST(strings_split_stops_at_maxsplit) {
    wf_tensor *x = STRING_INPUT("3", " a\tb  c | |d");
    assert_joined(tokens(wf_strings_split(x, NULL, -1)), "string[4]", "a|b|c|d");
    assert_joined(tokens(wf_strings_split(x, NULL, 1)), "string[4]", "a|b  c |d|");
    assert_joined(tokens(wf_strings_split(x, NULL, 0)), "string[3]", " a\tb  c | |d");
}

TEST(splitting_adds_an_axis_at_any_rank) {
    assert_joined(wf_strings_split(TEXT("a b"), NULL, -1), "string[2]", "a|b");
    wf_tensor *words = wf_strings_split(STRING_INPUT("2, 2", "ab c||d|e f"), NULL, -1);
    assert_tensor(wf_ragged_bounding_shape(words), "int64[3]", 2, 2, 2);
    assert_tensor(wf_ragged_bounding_shape(wf_bytes_split(words)), "int64[4]", 2, 2, 2, 2);
    assert_joined(tokens(wf_bytes_split(words)), "string[6]", "a|b|c|d|e|f");
}

TEST(string_split_takes_a_set_of_bytes) {
    wf_tensor *x = STRING_INPUT("3", ",a b||c");
    wf_tensor *split = wf_string_split(x, TEXT(", "), NULL);
    assert_joined(wf_sparse_values(split), "string[3]", "a|b|c");
    assert_tensor(wf_sparse_indices(split), "int64[3, 2]", 0, 0, 0, 1, 2, 0);
    split = wf_string_split(x, TEXT(", "), &(wf_string_split_options){.keep_empty = true});
    assert_tensor(wf_sparse_dense_shape(split), "int64[2]", 3, 3);
    assert_joined(wf_sparse_values(wf_string_split(x, NULL, NULL)), "string[3]", ",a|b|c");
    assert_fails(wf_string_split(TEXT("a"), NULL, NULL), "x");
}

TEST(a_bad_field_is_quoted_or_replaced) {
    wf_tensor *x = STRING_INPUT("2, 2", " 1.5|-2|1.5kg|");
    wf_string_to_number_options options = {.fallback = SCALAR(9)};
    assert_tensor(wf_string_to_number(x, WF_FLOAT64, &options), "float64[2, 2]", 1.5, -2, 9, 9);
    options.fallback = INTS("2", 7, 8);
    assert_tensor(wf_string_to_number(x, WF_INT32, &options), "int32[2, 2]", 7, -2, 7, 8);
    assert_fails(wf_string_to_number(x, WF_FLOAT32, NULL),
                 "string 2 is \"1.5kg\", which is not a valid float32");
    assert_fails(wf_string_to_number(STRING_INPUT("2", "1|-1"), WF_UINT64, NULL),
                 "string 1 is \"-1\"");
    assert_fails(wf_string_to_number(TEXT("1"), WF_INT8, NULL), "not int8");
}

TEST(no_number_is_mistaken_for_the_mark_of_a_bad_field) {
    assert_tensor(wf_string_to_number(STRING_INPUT("2", "2143346349|1"), WF_INT32, NULL),
                  "int32[2]", 0x7fc0dead, 1);
    assert_tensor(
        wf_is_nan(wf_string_to_number(STRING_INPUT("1", "nan(0xdead)"), WF_FLOAT32, NULL)),
        "bool[1]", 1);
}

TEST(decode_raw_reads_either_byte_order) {
    wf_tensor *x = STRING_INPUT("2", "\1\0\0\2|\xff\xff\3\0");
    assert_tensor(wf_decode_raw(x, WF_INT16, NULL), "int16[2, 2]", 1, 512, -1, 3);
    assert_tensor(wf_decode_raw(x, WF_UINT16, &(wf_decode_raw_options){.big_endian = true}),
                  "uint16[2, 2]", 256, 2, 65535, 768);
    assert_tensor(wf_decode_raw(x, WF_BOOL, NULL), "bool[2, 4]", 1, 0, 0, 1, 1, 1, 1, 0);
    assert_tensor(wf_decode_raw(STRING_INPUT("1", "\0\0\x80\x3f\0\0\0\xc0"), WF_COMPLEX64, NULL),
                  "complex64[1, 1]", 1, -2);
}

TEST(decode_raw_needs_one_length) {
    wf_tensor *x = STRING_INPUT("3", "|\1|\2\3\4");
    assert_tensor(wf_decode_raw(x, WF_UINT8, &(wf_decode_raw_options){.fixed_length = 2}),
                  "uint8[3, 2]", 0, 0, 1, 0, 2, 3);
    assert_fails(wf_decode_raw(x, WF_UINT8, NULL), "string 1 has 1 bytes");
    assert_fails(wf_decode_raw(STRING_INPUT("1", "abc"), WF_INT16, NULL), "each int16 takes 2");
}

// The buckets are TensorFlow's, for lengths on both sides of each change of method.
TEST(hashes_never_change) {
    char bytes[1000];
    for (size_t i = 0; i < sizeof(bytes); i++) {
        bytes[i] = (char)((i * 37) + 200);
    }
    const size_t lengths[] = {0, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 128, 129, 1000};
    const int64_t expected[] = {1936946117179621456, 1010542969477184064, 2256577247449438114,
                                4634709650993766565, 8121874216627290008, 7145200960942211006,
                                6751853584145396544, 622557809015112618,  5354989697483262740,
                                8959537801350723994, 410766537214418625,  8178104703002641525,
                                4522106414910011323, 9202087808096577218};
    const char *strings[14];
    for (size_t i = 0; i < 14; i++) {
        strings[i] = bytes;
    }
    wf_tensor *x = wf_string_constant(graph, WF_SHAPE(14), strings, lengths, 14);
    wf_array buckets = {0};
    assert_int_equal(wf_eval(wf_string_to_hash_bucket(x, INT64_MAX), &buckets, NULL), WF_OK);
    assert_memory_equal(buckets.data, expected, sizeof(expected));
    wf_array_release(&buckets);
    assert_fails(wf_string_to_hash_bucket(x, 0), "must be at least 1");
}

TEST(lookup_gives_the_first_position) {
    wf_tensor *x = STRING_INPUT("2, 2", "dog|cat|cat\0|");
    assert_tensor(wf_lookup(x, animals(), NULL), "int64[2, 2]", 2, 0, -1, 1);
    wf_lookup_options options = {.unknown_id = wf_scalar_int(graph, 9)};
    assert_tensor(wf_lookup(x, STRING_INPUT("2", "cat\0|dog"), &options), "int64[2, 2]", 1, 9, 0,
                  9);
    assert_tensor(wf_lookup(x, wf_zeros(graph, WF_STRING, WF_SIZES(0)), &options), "int64[2, 2]", 9,
                  9, 9, 9);
    assert_tensor(wf_lookup(STRING_INPUT("2", "dog|"), wf_expand_dims(TEXT("dog"), 0),
                            &(wf_lookup_options){.unknown_buckets = 1000}),
                  "int64[2]", 0, 1 + 263);
    options.unknown_buckets = 2;
    assert_fails(wf_lookup(x, animals(), &options), "not both");
}

static wf_tensor *look_up_animal(wf_tensor *word, void *context) {
    (void)context;
    return wf_lookup(word, animals(), NULL);
}

TEST(a_constant_vocabulary_is_one_table_built_when_compiling) {
    wf_tensor *ids = wf_map_fn(look_up_animal, STRING_INPUT("3", "dog|cow|cat"), NULL);
    assert_tensor(ids, "int64[3]", 2, -1, 0);
    wf_output("ids", ids);
    char *text =
        wf_dump(graph, "fold_constants",
                &(wf_compile_options){.outputs = (const char *[]){"ids"}, .output_count = 1}, NULL);
    assert_contains(text, "look_up");
    assert_contains(text, "uint64[8] = constant");
    assert_null(strstr(text, "vocabulary_table"));
    free(text);
}

// The node "y" may read the strings x and the scalar s.
static wf_tensor *imported(const char *words, fields attributes, const char *output, wf_tensor *x) {
    graphdef def = {0};
    add_node(&def, "x Placeholder", type_attribute("dtype", DT_STRING));
    add_node(&def, "s Placeholder", type_attribute("dtype", DT_STRING));
    add_int(&def, "four", 4);
    add_node(&def, words, attributes);
    return import_output(graph, def, output, (wf_feed[]){{"x", x}, {"s", TEXT(",")}}, 2);
}

TEST(tensorflows_ops_import_with_their_attributes) {
    wf_tensor *x = STRING_INPUT("2", "1,,2|3");
    assert_tensor(imported("y StringSplit x s", bool_attribute("skip_empty", false), "y:2", x),
                  "int64[2]", 2, 3);
    assert_joined(imported("y StringSplitV2 x s", int_attribute("maxsplit", 1), "y:1", x),
                  "string[3]", "1|,2|3");
    fields as_int32 = type_attribute("out_type", DT_INT32);
    assert_tensor(imported("y StringToNumber x", as_int32, "y", TEXT("12")), "int32[]", 12);
    assert_tensor(
        imported("y StringToHashBucketFast x", int_attribute("num_buckets", 1000), "y", TEXT("")),
        "int64[]", 263);
    assert_tensor(imported("y DecodeRaw x", as_int32, "y", TEXT("\1\1\1\2")), "int32[1]",
                  0x02010101);
    fields big_endian = join_fields(as_int32, bool_attribute("little_endian", false));
    assert_tensor(imported("y DecodePaddedRaw x four", big_endian, "y", TEXT("\1")), "int32[1]",
                  1 << 24);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_CODE(strings_split_matches_the_whole_separator),
        WITH_FIXED_SIZES(strings_split_stops_at_maxsplit),
        WITH_ANY_SIZES(splitting_adds_an_axis_at_any_rank),
        WITH_ANY_SIZES(string_split_takes_a_set_of_bytes),
        WITH_ANY_CODE(a_bad_field_is_quoted_or_replaced),
        WITH_FIXED_SIZES(no_number_is_mistaken_for_the_mark_of_a_bad_field),
        WITH_ANY_SIZES(decode_raw_reads_either_byte_order),
        WITH_ANY_CODE(decode_raw_needs_one_length),
        WITH_FIXED_SIZES(hashes_never_change),
        WITH_ANY_CODE(lookup_gives_the_first_position),
        WITH_ANY_SIZES(a_constant_vocabulary_is_one_table_built_when_compiling),
        WITH_FIXED_SIZES(tensorflows_ops_import_with_their_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
