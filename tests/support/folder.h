// An empty working folder for each test that writes files.
#ifndef TESTS_SUPPORT_FOLDER_H
#define TESTS_SUPPORT_FOLDER_H

#include "tests/support/test.h"

// Lists a test that runs in a new folder, which is removed afterwards.
#define FOLDER_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

// The start of the file, which is valid until the next call.
const char *read_text(const char *path);

// The number of files and folders in a folder, hidden ones included.
int count_entries(const char *folder);

#endif
