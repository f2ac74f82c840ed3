#include "runtime/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/folder.h"

static bool close_reader(__attribute__((unused)) FILE *file, const void *reader) {
    return close(*(const int *)reader) == 0;
}

static bool make_folder(__attribute__((unused)) FILE *file, const void *path) {
    return mkdir(path, S_IRWXU) == 0;
}

TEST(a_file_is_its_head_then_its_body) {
    rt_file_contents files[] = {{"a", "head ", 5, "body", 4}, {"empty"}};
    assert_int_equal(rt_file_write_all(files, 2, NULL), WF_OK);
    assert_int_equal(count_entries("."), 2);

    char *bytes = NULL;
    size_t size = 0;
    assert_int_equal(rt_file_read("a", &bytes, &size, NULL), WF_OK);
    assert_int_equal(size, 9);
    assert_string_equal(bytes, "head body");
    free(bytes);
    assert_int_equal(rt_file_read("empty", &bytes, &size, NULL), WF_OK);
    assert_int_equal(size, 0);
    assert_string_equal(bytes, "");
    free(bytes);
}

TEST(a_failed_read_names_the_path_and_the_cause) {
    char *bytes = NULL;
    size_t size = 0;
    wf_error error;
    assert_int_equal(rt_file_read("absent", &bytes, &size, &error), WF_NOT_FOUND);
    assert_string_equal(error.message,
                        "NOT_FOUND: cannot read \"absent\": No such file or directory");
    assert_int_equal(rt_file_read(".", &bytes, &size, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "Is a directory");
    assert_null(bytes);
}

TEST(each_cause_has_its_status) {
    assert_int_equal(rt_file_error(NULL, "write", "a", EACCES), WF_PERMISSION_DENIED);
    assert_int_equal(rt_file_error(NULL, "write", "a", ENOSPC), WF_RESOURCE_EXHAUSTED);
    assert_int_equal(rt_file_error(NULL, "write", "a", ENAMETOOLONG), WF_INVALID_ARGUMENT);
    assert_int_equal(rt_file_error(NULL, "write", "a", EIO), WF_UNKNOWN);
}

TEST(one_failure_keeps_every_file_as_it_was) {
    write_text("old", "before");
    rt_file_contents files[] = {{"old", "after", 5}, {"new", "x", 1}, {"absent/last", "x", 1}};
    wf_error error;
    assert_int_equal(rt_file_write_all(files, 3, &error), WF_NOT_FOUND);
    assert_contains(error.message, "cannot write \"absent/last\"");
    assert_string_equal(read_text("old"), "before");
    assert_int_equal(count_entries("."), 1);
}

TEST(running_out_of_room_is_an_error_and_leaves_nothing) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    wf_status status = rt_file_write_all(&(rt_file_contents){"a", "head ", 5, "body", 4}, 1, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, WF_RESOURCE_EXHAUSTED);
    assert_int_equal(count_entries("."), 0);
}

TEST(a_new_file_follows_the_umask) {
    mode_t usual = umask(S_IWGRP | S_IRWXO);
    assert_int_equal(rt_file_write_all(&(rt_file_contents){"a"}, 1, NULL), WF_OK);
    umask(usual);
    struct stat facts;
    assert_int_equal(stat("a", &facts), 0);
    assert_int_equal(facts.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR | S_IRGRP);
}

TEST(a_replaced_file_keeps_its_permissions) {
    write_text("a", "before");
    assert_int_equal(chmod("a", S_IRUSR | S_IWUSR), 0);
    rt_file_contents file = {"a", "after", 5, .is_durable = true};
    assert_int_equal(rt_file_write_all(&file, 1, NULL), WF_OK);
    assert_string_equal(read_text("a"), "after");
    struct stat facts;
    assert_int_equal(stat("a", &facts), 0);
    assert_int_equal(facts.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

TEST(a_pipe_is_written_to_and_not_replaced) {
    assert_int_equal(mkfifo("pipe", S_IRUSR | S_IWUSR), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    rt_file_contents file = {"pipe", "text", 4, .is_durable = true};
    assert_int_equal(rt_file_write_all(&file, 1, NULL), WF_OK);
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof(text)), 4);
    assert_string_equal(text, "text");
    close(reader);
}

TEST(a_pipe_that_loses_its_reader_is_an_error_and_not_a_signal) {
    assert_int_equal(mkfifo("pipe", S_IRUSR | S_IWUSR), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    rt_file_contents file = {"pipe", "text", 4, &reader, .write_body = close_reader};
    wf_error error;
    assert_int_equal(rt_file_write_all(&file, 1, &error), WF_FAILED_PRECONDITION);
    assert_contains(error.message, "Broken pipe");
}

TEST(a_full_device_is_an_error) {
    assert_int_equal(rt_file_write_all(&(rt_file_contents){"/dev/full", "text", 4}, 1, NULL),
                     WF_RESOURCE_EXHAUSTED);
}

TEST(links_are_followed_even_to_a_file_that_is_not_there_yet) {
    assert_int_equal(mkdir("folder", S_IRWXU), 0);
    assert_int_equal(symlink("folder/second", "first") | symlink("real", "folder/second"), 0);
    for (size_t size = 1; size <= 2; size++) {
        assert_int_equal(rt_file_write_all(&(rt_file_contents){"first", "ab", size}, 1, NULL), 0);
        assert_int_equal(strlen(read_text("folder/real")), size);
    }
    assert_int_equal(count_entries("folder"), 2);
}

TEST(a_failed_rename_undoes_those_before_it) {
    write_text("old", "before");
    rt_file_contents files[] = {
        {"old", "after", 5}, {"new", "x", 1}, {"last", .body = "last", .write_body = make_folder}};
    assert_int_equal(rt_file_write_all(files, 3, NULL), WF_FAILED_PRECONDITION);
    assert_string_equal(read_text("old"), "before");
    assert_int_equal(count_entries("."), 2);
}

static int link_failure;

// In place of the C library's.
int link(const char *from, const char *to) {
    errno = link_failure;
    return link_failure != 0 ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

TEST(files_are_replaced_on_a_file_system_without_hard_links) {
    const int refusals[] = {EPERM, EOPNOTSUPP, ENOSYS, EACCES, EXDEV};
    for (size_t i = 0; i < sizeof(refusals) / sizeof(*refusals); i++) {
        write_text("old", "before");
        link_failure = refusals[i];
        rt_file_contents files[] = {{"old", "after", 5}, {"last"}};
        wf_status status = rt_file_write_all(files, 2, NULL);
        link_failure = 0;
        assert_int_equal(status, WF_OK);
        assert_string_equal(read_text("old"), "after");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_file_is_its_head_then_its_body),
        FOLDER_TEST(a_failed_read_names_the_path_and_the_cause),
        FOLDER_TEST(each_cause_has_its_status),
        FOLDER_TEST(one_failure_keeps_every_file_as_it_was),
        FOLDER_TEST(running_out_of_room_is_an_error_and_leaves_nothing),
        FOLDER_TEST(a_new_file_follows_the_umask),
        FOLDER_TEST(a_replaced_file_keeps_its_permissions),
        FOLDER_TEST(a_pipe_is_written_to_and_not_replaced),
        FOLDER_TEST(a_pipe_that_loses_its_reader_is_an_error_and_not_a_signal),
        FOLDER_TEST(a_full_device_is_an_error),
        FOLDER_TEST(links_are_followed_even_to_a_file_that_is_not_there_yet),
        FOLDER_TEST(a_failed_rename_undoes_those_before_it),
        FOLDER_TEST(files_are_replaced_on_a_file_system_without_hard_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
