// What pyarrow cannot show: counts of releases, and arrays that it would never make.
#include <weft/arrow.h>

#include <string.h>

#include "tests/support/test.h"

static int releases;

static void count_release(struct ArrowArray *array) {
    array->release = NULL;
    releases++;
}

static void keep_schema(struct ArrowSchema *schema) {
    (void)schema;
    fail();
}

typedef struct column {
    struct ArrowSchema schema;
    struct ArrowArray array;
} column;

#define BUFFERS(...) \
    (const void *[]){__VA_ARGS__}, sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *)

static column make(const char *format, int64_t length, const void **buffers, int64_t count) {
    releases = 0;
    return (column){
        {.format = format, .release = keep_schema},
        {.length = length, .n_buffers = count, .buffers = buffers, .release = count_release}};
}

// A parent has one child at a time.
static void adopt(column *parent, column *child) {
    static struct ArrowSchema *schema;
    static struct ArrowArray *array;
    schema = &child->schema;
    array = &child->array;
    parent->schema.n_children = parent->array.n_children = 1;
    parent->schema.children = &schema;
    parent->array.children = &array;
}

// Takes a copy, so that the column can be imported again.
static wf_status import(column given, wf_array *parts, size_t count, wf_error *error) {
    releases = 0;
    wf_status status = wf_arrow_import(&given.schema, &given.array, parts, count, error);
    assert_null(given.array.release);
    return status;
}

static void assert_refused(column given, size_t count, wf_status code, const char *cause) {
    wf_array parts[3];
    wf_error error;
    assert_int_equal(import(given, parts, count, &error), code);
    assert_contains(error.message, cause);
    assert_int_equal(releases, 1);
    assert_null(parts[0].data);
}

static const int16_t numbers[] = {0, 1, 2, 3, 4, 5};
static const int64_t splits[] = {0, 2, 2, 5};

TEST(the_array_is_released_with_the_last_part_that_shares_it) {
    column values = make("s", 5, BUFFERS(NULL, numbers));
    column lists = make("+L", 3, BUFFERS(NULL, splits));
    values.array.offset = 1;
    adopt(&lists, &values);
    wf_array parts[2];
    assert_int_equal(import(lists, parts, 2, NULL), WF_OK);
    assert_true(parts[0].data == numbers + 1 && wf_array_count(&parts[0]) == 5);
    assert_true(parts[1].data == splits && wf_array_count(&parts[1]) == 4);
    wf_array_release(&parts[0]);
    assert_int_equal(releases, 0);
    wf_array_release(&parts[1]);
    assert_int_equal(releases, 1);
}

TEST(strings_of_no_bytes_release_it_too_and_a_copy_releases_it_at_once) {
    wf_array part;
    assert_int_equal(import(make("u", 1, BUFFERS(NULL, (int32_t[]){0, 0}, NULL)), &part, 1, NULL),
                     WF_OK);
    assert_string_equal(wf_array_string(&part, 0, NULL), "");
    wf_array_release(&part);
    assert_int_equal(releases, 1);
    assert_int_equal(import(make("s", 1, BUFFERS(NULL, (const char *)numbers + 1)), &part, 1, NULL),
                     WF_OK);
    assert_int_equal(releases, 1);
    assert_int_equal(*(int16_t *)part.data, 256);
    wf_array_release(&part);
}

TEST(an_empty_array_needs_no_buffers) {
    column strings = make("U", 0, BUFFERS(NULL, NULL, NULL));
    column lists = make("+L", 0, BUFFERS(NULL, NULL));
    adopt(&lists, &strings);
    wf_array parts[2];
    assert_int_equal(import(lists, parts, 2, NULL), WF_OK);
    assert_true(parts[0].dtype == WF_STRING && wf_array_count(&parts[0]) == 0);
    assert_true(wf_array_count(&parts[1]) == 1 && *(int64_t *)parts[1].data == 0);
    wf_array_release(&parts[0]);
    wf_array_release(&parts[1]);
}

TEST(nulls_that_are_not_counted_are_looked_for) {
    column values = make("s", 3, BUFFERS(&(uint8_t){0x1d}, numbers));
    values.array.null_count = -1;
    assert_refused(values, 1, WF_UNIMPLEMENTED, "a null, at element 1 of its int16");
    wf_array part;
    values.array.offset = 2;
    assert_int_equal(import(values, &part, 1, NULL), WF_OK);
    wf_array_release(&part);
    values.array.buffers[0] = NULL;
    assert_int_equal(import(values, &part, 1, NULL), WF_OK);
    wf_array_release(&part);
    values.array.null_count = 1;
    assert_refused(values, 1, WF_INVALID_ARGUMENT, "wrong buffers");
}

TEST(a_malformed_array_is_refused_and_released) {
    assert_refused(make("s", -1, BUFFERS(NULL, numbers)), 1, WF_INVALID_ARGUMENT, "negative");
    assert_refused(make("s", 1, BUFFERS(NULL, NULL)), 1, WF_INVALID_ARGUMENT, "wrong buffers");
    assert_refused(make("z", 1, BUFFERS(NULL, splits)), 1, WF_INVALID_ARGUMENT, "wrong buffers");
    assert_refused(make("Z", 1, BUFFERS(NULL, splits, NULL)), 1, WF_INVALID_ARGUMENT, "no bytes");
    assert_refused(make("z", 1, BUFFERS(NULL, (int32_t[]){1, 0}, "a")), 1, WF_INVALID_ARGUMENT,
                   "decrease");
    assert_refused(make("+L", 1, BUFFERS(NULL, splits)), 2, WF_INVALID_ARGUMENT, "wrong children");
    assert_refused(make(NULL, 1, BUFFERS(NULL, splits)), 1, WF_INVALID_ARGUMENT, "schema is NULL");
    assert_refused(make("+w:x", 1, BUFFERS(NULL)), 1, WF_UNIMPLEMENTED, "unknown type \"+w:x\"");
    assert_refused(make("s", 1, BUFFERS(NULL, numbers)), 2, WF_INVALID_ARGUMENT, "has 1 part, but");
    assert_int_equal(wf_arrow_import(NULL, &(struct ArrowArray){0}, NULL, 0, NULL),
                     WF_INVALID_ARGUMENT);
}

TEST(nothing_is_read_outside_a_child_a_dictionary_or_a_viewed_buffer) {
    column values = make("s", 4, BUFFERS(NULL, numbers));
    column lists = make("+L", 3, BUFFERS(NULL, splits));
    adopt(&lists, &values);
    assert_refused(lists, 2, WF_INVALID_ARGUMENT, "fewer elements than its parent");
    column codes = make("c", 2, BUFFERS(NULL, (int8_t[]){3, 4}));
    codes.schema.dictionary = &values.schema;
    codes.array.dictionary = &values.array;
    assert_refused(codes, 1, WF_INVALID_ARGUMENT, "element 1 lies outside its dictionary");
    const int32_t view[] = {13, 0, 0, 1};
    assert_refused(make("vz", 1, BUFFERS(NULL, view, "thirteen more", &(int64_t){13})), 1,
                   WF_INVALID_ARGUMENT, "element 0 lies outside its buffers");
}

TEST(an_exported_child_outlives_its_parent) {
    wf_array parts[2] = {[1] = wf_array_wrap(WF_INT64, WF_SHAPE(4), splits)};
    assert_int_equal(import(make("s", 5, BUFFERS(NULL, numbers)), parts, 1, NULL), WF_OK);
    column lists;
    assert_int_equal(wf_arrow_export(parts, 2, &lists.schema, &lists.array, NULL, NULL), WF_OK);
    assert_true(parts[0].data == NULL && parts[1].data == NULL);
    assert_string_equal(lists.schema.format, "+L");
    assert_true(lists.array.length == 3 && lists.array.buffers[1] == splits);

    column child = {*lists.schema.children[0], *lists.array.children[0]};
    lists.schema.children[0]->release = NULL;
    lists.array.children[0]->release = NULL;
    lists.schema.release(&lists.schema);
    lists.array.release(&lists.array);
    assert_true(lists.schema.release == NULL && lists.array.release == NULL && releases == 0);
    assert_string_equal(child.schema.format, "s");
    assert_ptr_equal(child.array.buffers[1], numbers);
    child.schema.release(&child.schema);
    child.array.release(&child.array);
    assert_int_equal(releases, 1);
}

static void assert_comes_back(wf_array array, const wf_arrow_export_options *options,
                              const char *format) {
    wf_array part = array;
    column exported;
    assert_int_equal(wf_arrow_export(&part, 1, &exported.schema, &exported.array, options, NULL),
                     WF_OK);
    assert_string_equal(exported.schema.format, format);
    assert_int_equal(import(exported, &part, 1, NULL), WF_OK);
    exported.schema.release(&exported.schema);
    assert_int_equal(part.dtype, array.dtype);
    assert_memory_equal(part.shape.sizes, array.shape.sizes, sizeof(array.shape.sizes));
    assert_memory_equal(part.data, array.data, array.capacity);
    assert_ptr_equal(part.offsets, array.offsets);
    wf_array_release(&part);
}

TEST(what_is_exported_comes_back) {
    wf_array text = wf_array_wrap_strings(WF_SHAPE(3), "\xc3\xa9...", 5, splits);
    assert_comes_back(text, NULL, "Z");
    assert_comes_back(text, &(wf_arrow_export_options){.utf8 = true}, "U");
    assert_comes_back(wf_array_wrap(WF_BOOL, WF_SHAPE(9), (bool[9]){1, [6] = 1, [8] = 1}), NULL,
                      "b");
    assert_comes_back(wf_array_wrap(WF_INT16, WF_SHAPE(1, 3, 2), numbers), NULL, "+w:3");
    assert_comes_back(wf_array_wrap(WF_INT16, WF_SHAPE(2, 0), NULL), NULL, "+w:0");
}

static void assert_not_exported(wf_array *parts, size_t count, wf_status code, const char *cause) {
    column exported;
    wf_error error;
    wf_dtype dtype = parts->dtype;
    assert_int_equal(wf_arrow_export(parts, count, &exported.schema, &exported.array,
                                     &(wf_arrow_export_options){.utf8 = true}, &error),
                     code);
    assert_contains(error.message, cause);
    assert_true(exported.schema.release == NULL && exported.array.release == NULL);
    assert_int_equal(parts->dtype, dtype);
}

TEST(a_failed_export_leaves_the_parts) {
    wf_array parts[] = {wf_array_wrap(WF_INT16, WF_SHAPE(6), numbers),
                        wf_array_wrap(WF_INT64, WF_SHAPE(4), splits)};
    assert_not_exported(parts, 2, WF_INVALID_ARGUMENT, "row splits that rise from 0 to 6");
    assert_not_exported(parts, 0, WF_INVALID_ARGUMENT, "needs parts");
    parts[0] = wf_array_wrap(WF_INT16, WF_SHAPE(5, 1, 1, 1, 1, 1, 1, 1), numbers);
    assert_not_exported(parts, 2, WF_UNIMPLEMENTED, "more axes");
    parts[0] = wf_array_wrap(WF_COMPLEX64, WF_SHAPE(1), splits);
    assert_not_exported(parts, 1, WF_UNIMPLEMENTED, "Arrow has no complex64");
    parts[0] = wf_array_wrap_strings(WF_SHAPE(3), "a\xc3\xa9..", 5, splits);
    assert_not_exported(parts, 1, WF_INVALID_ARGUMENT, "string 0 is not UTF-8");
    parts[0].capacity = 4;
    assert_not_exported(parts, 1, WF_INVALID_ARGUMENT, "offsets past its 4 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_array_is_released_with_the_last_part_that_shares_it),
        cmocka_unit_test(strings_of_no_bytes_release_it_too_and_a_copy_releases_it_at_once),
        cmocka_unit_test(an_empty_array_needs_no_buffers),
        cmocka_unit_test(nulls_that_are_not_counted_are_looked_for),
        cmocka_unit_test(a_malformed_array_is_refused_and_released),
        cmocka_unit_test(nothing_is_read_outside_a_child_a_dictionary_or_a_viewed_buffer),
        cmocka_unit_test(an_exported_child_outlives_its_parent),
        cmocka_unit_test(what_is_exported_comes_back),
        cmocka_unit_test(a_failed_export_leaves_the_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
