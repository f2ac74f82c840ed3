// Stores in safetensors files. make_files.py among the fixtures does Python's half of the exchange.
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/file.h"
#include "runtime/store.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/threads.h"

#define VERSION_1 FIXTURES "/version_1.safetensors"

static void set(wf_store *store, const char *name, wf_dtype dtype, wf_shape shape,
                const void *data) {
    wf_array value = wf_array_wrap(dtype, shape, data);
    assert_int_equal(wf_store_set(store, name, &value, NULL), WF_OK);
}

static wf_store *fill_store(wf_store *store) {
    set(store, "int8", WF_INT8, WF_SHAPE(3), (int8_t[]){INT8_MIN, 1, INT8_MAX});
    set(store, "int16", WF_INT16, WF_SHAPE(3), (int16_t[]){INT16_MIN, 1, INT16_MAX});
    set(store, "int32", WF_INT32, WF_SHAPE(3), (int32_t[]){INT32_MIN, 1, INT32_MAX});
    set(store, "int64", WF_INT64, WF_SHAPE(3), (int64_t[]){INT64_MIN, 1, INT64_MAX});
    set(store, "uint8", WF_UINT8, WF_SHAPE(3), (uint8_t[]){0, 1, UINT8_MAX});
    set(store, "uint16", WF_UINT16, WF_SHAPE(3), (uint16_t[]){0, 1, UINT16_MAX});
    set(store, "uint32", WF_UINT32, WF_SHAPE(3), (uint32_t[]){0, 1, UINT32_MAX});
    set(store, "uint64", WF_UINT64, WF_SHAPE(3), (uint64_t[]){0, 1, UINT64_MAX});
    set(store, "bool", WF_BOOL, WF_SHAPE(3), (bool[]){true, false, true});
    set(store, "float32", WF_FLOAT32, WF_SHAPE(2, 3),
        (float[]){1.5F, -0.0F, INFINITY, NAN, 1e-45F, 3});
    set(store, "float64", WF_FLOAT64, WF_SHAPE(1), (double[]){0.1});
    set(store, "complex64", WF_COMPLEX64, WF_SHAPE(2), (float[]){1, 2, 3, -4});
    set(store, "scalar", WF_FLOAT32, WF_SCALAR_SHAPE, (float[]){7});
    set(store, "empty", WF_FLOAT32, WF_SHAPE(2, 0), NULL);
    set(store, "a \"b\"\\/\n\tc", WF_UINT8, WF_SHAPE(1), (uint8_t[]){1});
    set(store, "größe/層/\U0001f600", WF_UINT8, WF_SHAPE(1), (uint8_t[]){2});
    return store;
}

static wf_store *version_1_store(void) {
    wf_store *store = wf_store_new();
    set(store, "complex128", WF_COMPLEX128, WF_SHAPE(2), (double[]){1, 2, 3, -4});
    return fill_store(store);
}

// Holds "a", a uint8[2] that is `value` twice.
static wf_store *small_store(uint8_t value) {
    wf_store *store = wf_store_new();
    set(store, "a", WF_UINT8, WF_SHAPE(2), (uint8_t[]){value, value});
    return store;
}

static wf_store *restored(const char *path) {
    wf_store *store = wf_store_new();
    wf_error error;
    wf_store_restore(store, path, &error);
    assert_string_equal(error.message, "");
    return store;
}

static void save_and_free(wf_store *store, const char *path) {
    wf_error error;
    wf_store_save(store, path, &error);
    assert_string_equal(error.message, "");
    wf_store_free(store);
}

// Frees both.
static void assert_same_stores(wf_store *actual, wf_store *expected) {
    assert_int_equal(wf_store_count(actual), wf_store_count(expected));
    for (size_t i = 0; i < wf_store_count(expected); i++) {
        const char *name = wf_store_variable(expected, i).name;
        wf_array a = {0};
        wf_array b = {0};
        assert_int_equal(wf_store_get(actual, name, &a, NULL), WF_OK);
        assert_int_equal(wf_store_get(expected, name, &b, NULL), WF_OK);
        assert_int_equal(a.dtype, b.dtype);
        assert_int_equal(a.shape.rank, b.shape.rank);
        assert_memory_equal(a.shape.sizes, b.shape.sizes, b.shape.rank * sizeof(int64_t));
        assert_memory_equal(a.data, b.data, wf_array_count(&b) * wf_dtype_size(b.dtype));
        wf_array_release(&a);
        wf_array_release(&b);
    }
    wf_store_free(actual);
    wf_store_free(expected);
}

// Writes the file "f". A ' in the header stands for a ".
static void write_file(const char *header, const char *data) {
    uint64_t length = strlen(header);
    FILE *file = fopen("f", "wb");
    assert_non_null(file);
    fwrite(&length, sizeof(length), 1, file);
    for (const char *at = header; *at != '\0'; at++) {
        fputc(*at == '\'' ? '"' : *at, file);
    }
    fputs(data, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_refused(const char *path, wf_status code, const char *cause) {
    wf_store *store = small_store(9);
    wf_error error;
    wf_status status = wf_store_restore(store, path, &error);
    assert_contains(error.message, cause);
    assert_contains(error.message, path);
    assert_int_equal(status, code);
    assert_int_equal(wf_store_restore(store, path, NULL), code);
    assert_same_stores(store, small_store(9));
}

TEST(a_file_of_version_1_opens_and_is_written_byte_for_byte) {
    assert_same_stores(restored(VERSION_1), version_1_store());
    save_and_free(version_1_store(), "f");
    assert_succeeds("cmp", "f", VERSION_1);
    // Restoring adds the variables in another order.
    save_and_free(restored(VERSION_1), "f");
    assert_succeeds("cmp", "f", VERSION_1);
}

TEST(a_file_from_python_restores) {
    assert_same_stores(restored(FIXTURES "/python.safetensors"), fill_store(wf_store_new()));
}

TEST(floats_of_16_bits_become_float32) {
    float values[] = {1.5F, -0.0F, 0x1p-24F, 0x1p-14F, 57344, -INFINITY, NAN};
    wf_store *expected = wf_store_new();
    set(expected, "f16", WF_FLOAT32, WF_SHAPE(7), values);
    set(expected, "bf16", WF_FLOAT32, WF_SHAPE(7), values);
    wf_store *store = wf_store_new();
    set(store, "f16", WF_FLOAT32, WF_SHAPE(7), (float[7]){0});
    assert_int_equal(wf_store_restore(store, FIXTURES "/python_narrow.safetensors", NULL), WF_OK);
    assert_same_stores(store, expected);
}

static wf_store *store_of_extreme_ranks(void) {
    wf_store *store = wf_store_new();
    set(store, "deep", WF_COMPLEX128, WF_SHAPE(1, 1, 1, 1, 1, 1, 1, 1), (double[]){1, 2});
    set(store, "scalar", WF_COMPLEX128, WF_SCALAR_SHAPE, (double[]){3, 4});
    return store;
}

TEST(empty_stores_and_extreme_ranks_come_back) {
    save_and_free(wf_store_new(), "f");
    assert_same_stores(restored("f"), wf_store_new());
    save_and_free(store_of_extreme_ranks(), "f");
    assert_same_stores(restored("f"), store_of_extreme_ranks());
}

#define A "'a':{'dtype':'U8','shape':[2],'data_offsets':[0,2]}"
#define B(dtype, shape, offsets) \
    "'b':{'dtype':'" dtype "','shape':[" shape "],'data_offsets':[" offsets "]}"

TEST(what_other_writers_may_add_is_accepted) {
    const char *headers[] = {
        "{" A "}   ",
        " {\n" A "\n}\n",
        "{'__metadata__':null," A "}",
        "{" A ",'__metadata__':{'a':'\\u0000'}}",
        "{'\\u0061':{'note':[],'data_offsets':[0,2],'shape':[2],'dtype':'U8'}}",
    };
    for (size_t i = 0; i < sizeof(headers) / sizeof(headers[0]); i++) {
        write_file(headers[i], "\5\5");
        assert_same_stores(restored("f"), small_store(5));
    }
}

TEST(restoring_replaces_values_and_adds_new_variables) {
    write_file("{" B("I8", "", "2,3") "," A "}", "\5\5\7");
    wf_store *store = small_store(9);
    assert_int_equal(wf_store_restore(store, "f", NULL), WF_OK);
    wf_store *expected = small_store(5);
    set(expected, "b", WF_INT8, WF_SCALAR_SHAPE, (int8_t[]){7});
    assert_same_stores(store, expected);
}

TEST(a_malformed_file_is_refused_with_its_fault) {
    const char *cases[][3] = {
        {"", "", "JSON is wrong at byte 0"},
        {"{" A, "aa", "JSON is wrong at byte"},
        {"{" A "}x", "aa", "JSON is wrong at byte"},
        {"{'\xff':1}", "", "JSON is wrong at byte"},
        {"[]", "", "its header is not a JSON object"},
        {"{" A "," A "}", "aa", "the key \"a\" twice"},
        {"{'':1,'':1}", "", "the key \"\" twice"},
        {"{'a':{'shape':[2],'shape':[2]}}", "aa", "the key \"shape\" twice"},
        {"{'__metadata__':[]," A "}", "aa", "its metadata is not a JSON object"},
        {"{'__metadata__':{'n':1}," A "}", "aa", "\"n\" in its metadata is not a string"},
        {"{'__metadata__':{'weft.dtype.a':'complex128'}," A "}", "aa", "cannot be \"complex128\""},
        {"{" A ",'b':7}", "aa", "the tensor \"b\" needs a \"dtype\""},
        {"{" A "," B("U8", "-1", "2,3") "}", "aab", "\"b\" needs a \"shape\""},
        {"{" A "," B("U8", "1.0", "2,3") "}", "aab", "\"b\" needs a \"shape\""},
        {"{" A "," B("U8", "18446744073709551616", "2,2") "}", "aa", "too big integer"},
        {"{" A "," B("F32", "4294967296,4294967296", "2,2") "}", "aa", "product overflows"},
        {"{" A "," B("U8", "1", "2") "}", "aab", "\"b\" needs \"data_offsets\""},
        {"{" A "," B("U8", "1", "-1,0") "}", "aab", "\"b\" needs \"data_offsets\""},
        {"{" A "," B("U8", "1", "3,2") "}", "aab", "needs 1 bytes, but its offsets are 3 and 2"},
        {"{" A "," B("F16", "1", "2,6") "}", "aabbbb", "needs 2 bytes, but its offsets are 2 and"},
        {"{" A "," B("U8", "2", "1,3") "}", "aab", "\"b\" overlaps \"a\""},
        {"{" A "," B("U8", "1", "3,4") "}", "aa.b", "offset 3, but the data before it ends at 2"},
        {"{" A "}", "aa.", "it goes on after its last tensor"},
        {"{" A "," B("BOOL", "2", "2,4") "}", "aa\1\2", "\"b\" has the bool 2 at position 1"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        write_file(cases[i][0], cases[i][1]);
        assert_refused("f", WF_INVALID_ARGUMENT, cases[i][2]);
    }
    write_bytes("f", &(uint64_t){UINT64_MAX}, sizeof(uint64_t));
    assert_refused("f", WF_INVALID_ARGUMENT, "its header would have 18446744073709551615 bytes");
}

TEST(what_weft_lacks_is_unimplemented) {
    const char *cases[][2] = {
        {"{" B("F8_E4M3", "1", "0,1") "}", "\"b\" has the dtype \"F8_E4M3\""},
        {"{" B("U8", "1,1,1,1,1,1,1,1,1", "0,1") "}", "\"b\" has 9 axes"},
        {"{'a\\u0000':{}}", "holds a NUL"},
        {"{'':{'dtype':'U8','shape':[1],'data_offsets':[0,1]}}", "is an empty name"},
        {"{'__metadata__':{'weft.format':'2'}}", "its format version is \"2\""},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        write_file(cases[i][0], "b");
        assert_refused("f", WF_UNIMPLEMENTED, cases[i][1]);
    }
}

TEST(a_missing_name_or_another_type_is_named) {
    write_file("{" B("U8", "2", "0,2") "}", "bb");
    assert_refused("f", WF_NOT_FOUND, "it lacks the variable \"a\" (uint8[2])");
    write_file("{'a':{'dtype':'U8','shape':[1,2],'data_offsets':[0,2]}}", "aa");
    assert_refused("f", WF_FAILED_PRECONDITION,
                   "\"a\" is uint8[1, 2], but its variable is uint8[2]");
    write_file("{'a':{'dtype':'I8','shape':[2],'data_offsets':[0,2]}}", "aa");
    assert_refused("f", WF_FAILED_PRECONDITION, "\"a\" is int8[2], but its variable is uint8[2]");
    assert_refused("absent", WF_NOT_FOUND, "No such file");
    assert_refused(".", WF_FAILED_PRECONDITION, "Is a directory");
}

// The path lasts until the pipe's descriptor, which is returned, is closed.
static int pipe_of(const char *bytes, size_t size, char *path) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes, size), size);
    close(ends[1]);
    sprintf(path, "/dev/fd/%d", ends[0]);
    return ends[0];
}

TEST(a_file_or_a_pipe_cut_at_any_byte_is_truncated) {
    save_and_free(small_store(5), "whole");
    char *bytes = NULL;
    size_t size = 0;
    assert_int_equal(rt_file_read("whole", &bytes, &size, NULL), WF_OK);
    wf_store *store = small_store(9);
    for (size_t cut = 0; cut <= size; cut++) {
        char path[32];
        int end = pipe_of(bytes, cut, path);
        assert_int_equal(wf_store_restore(store, path, NULL), cut < size ? WF_DATA_LOSS : WF_OK);
        close(end);
        if (cut < size) {
            write_bytes("f", bytes, cut);
            assert_refused("f", WF_DATA_LOSS, "it is truncated");
        }
    }
    assert_same_stores(store, small_store(5));
    free(bytes);
    write_file("{" B("U8", "9223372036854775807", "0,9223372036854775807") "}", "b");
    assert_refused("f", WF_DATA_LOSS, "it has 98 bytes, but needs at least 9223372036854775904");
}

TEST(a_name_that_the_format_cannot_hold_fails_the_save) {
    const char *cases[][2] = {{"__metadata__", "\"__metadata__\" is reserved"},
                              {"b\xff", "\"b\\xff\" is not UTF-8"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        wf_store *store = small_store(5);
        set(store, cases[i][0], WF_UINT8, WF_SHAPE(1), (uint8_t[]){1});
        wf_error error;
        assert_int_equal(wf_store_save(store, "f", &error), WF_INVALID_ARGUMENT);
        assert_contains(error.message, cases[i][1]);
        assert_int_equal(count_entries("."), 0);
        wf_store_free(store);
    }
}

TEST(null_arguments_are_errors) {
    wf_store *store = wf_store_new();
    assert_int_equal(wf_store_save(NULL, "f", NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_save(store, NULL, NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_restore(NULL, "f", NULL), WF_INVALID_ARGUMENT);
    assert_int_equal(wf_store_restore(store, NULL, NULL), WF_INVALID_ARGUMENT);
    wf_store_free(store);
}

// Saves in a process that has room for only part of the file. Returns how that process ended.
static int save_without_room(void) {
    wf_store *store = version_1_store();
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
        _exit((int)wf_store_save(store, "f", NULL));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    wf_store_free(store);
    return status;
}

TEST(a_save_that_fails_leaves_the_earlier_file) {
    save_and_free(small_store(5), "f");
    assert_int_equal(WEXITSTATUS(save_without_room()), WF_RESOURCE_EXHAUSTED);
    assert_int_equal(count_entries("."), 1);
    assert_same_stores(restored("f"), small_store(5));
}

typedef struct waiter {
    wf_store *store;
    bool saves;
    atomic_bool is_done;
} waiter;

static void *save_or_restore(void *argument) {
    waiter *task = argument;
    wf_status status = task->saves ? wf_store_save(task->store, "f", NULL)
                                   : wf_store_restore(task->store, "f", NULL);
    task->is_done = status == WF_OK;
    return NULL;
}

static void assert_waits_for(rt_access access, waiter *task) {
    rt_hold hold;
    assert_int_equal(rt_store_enter(&hold, task->store, access, NULL, NULL), WF_OK);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, save_or_restore, task), 0);
    usleep(20000); // long enough for one that didn't wait to finish
    bool was_done = task->is_done;
    rt_store_leave(&hold);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_false(was_done);
    assert_true(task->is_done);
}

TEST(a_save_waits_for_a_writer_and_a_restore_for_a_reader) {
    wf_store *store = small_store(5);
    assert_waits_for(RT_WRITES, &(waiter){store, .saves = true});
    assert_waits_for(RT_READS, &(waiter){store, .saves = false});
    wf_store_free(store);
}

// A mapping at the end of the heap makes malloc() set errno each time that it grows another way.
static bool restores_with_a_blocked_heap(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *end = sbrk(0);
    end += (page - ((uintptr_t)end % page)) % page;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    bool is_blocked = mmap(end, page, PROT_NONE, flags, -1, 0) != MAP_FAILED || errno == EEXIST;
    return is_blocked && wf_store_restore(wf_store_new(), "f", NULL) == WF_OK;
}

static bool saves_many_variables(void) {
    wf_store *store = wf_store_new();
    for (int i = 0; i < 10000; i++) {
        char name[16];
        snprintf(name, sizeof(name), "v%d", i);
        set(store, name, WF_INT32, WF_SCALAR_SHAPE, &i);
    }
    return wf_store_save(store, "f", NULL) == WF_OK;
}

TEST(a_long_header_restores_when_the_heap_cannot_grow_in_place) {
    assert_true(holds_in_child(saves_many_variables));
    assert_true(holds_in_child(restores_with_a_blocked_heap));
}

TEST(the_runtime_and_jansson_are_enough_to_restore_and_save) {
    const char *source = FIXTURES "/copy_store.c";
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-I", INCLUDE_FOLDER, source, RUNTIME_LIBRARY,
                    "-ljansson", "-lm", "-pthread", "-o", "copy_store");
    assert_succeeds("./copy_store", VERSION_1, "f");
    assert_succeeds("cmp", "f", VERSION_1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_file_of_version_1_opens_and_is_written_byte_for_byte),
        FOLDER_TEST(a_file_from_python_restores),
        FOLDER_TEST(floats_of_16_bits_become_float32),
        FOLDER_TEST(empty_stores_and_extreme_ranks_come_back),
        FOLDER_TEST(what_other_writers_may_add_is_accepted),
        FOLDER_TEST(restoring_replaces_values_and_adds_new_variables),
        FOLDER_TEST(a_malformed_file_is_refused_with_its_fault),
        FOLDER_TEST(what_weft_lacks_is_unimplemented),
        FOLDER_TEST(a_missing_name_or_another_type_is_named),
        FOLDER_TEST(a_file_or_a_pipe_cut_at_any_byte_is_truncated),
        FOLDER_TEST(a_name_that_the_format_cannot_hold_fails_the_save),
        FOLDER_TEST(null_arguments_are_errors),
        FOLDER_TEST(a_save_that_fails_leaves_the_earlier_file),
        FOLDER_TEST(a_save_waits_for_a_writer_and_a_restore_for_a_reader),
        FOLDER_TEST(a_long_header_restores_when_the_heap_cannot_grow_in_place),
        FOLDER_TEST(the_runtime_and_jansson_are_enough_to_restore_and_save),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
