// Reading and writing whole files, with errors that name the path and the cause.
#ifndef RUNTIME_FILE_H
#define RUNTIME_FILE_H

#include <stdio.h>
#include <weft/runtime.h>

// Reports that `action`, such as "read", failed on `path` with the errno value `number`.
wf_status rt_file_error(wf_error *error, const char *action, const char *path, int number);

// Reads the file into memory that the caller frees with free(). A NUL follows the last byte.
wf_status rt_file_read(const char *path, char **bytes, size_t *size, wf_error *error);

// A file made of a head and then a body. Either may be empty.
typedef struct rt_file_contents {
    const char *path;
    const void *head;
    size_t head_size;
    const void *body;
    size_t body_size;
    // If set, this writes the body from `body`. It returns false, with errno set, if it fails.
    bool (*write_body)(FILE *file, const void *body);
    // Waits for the disk before the rename, so that even a power cut leaves a whole file.
    bool is_durable;
} rt_file_contents;

// Writes each file under a temporary name, and renames them once all are complete. If a rename
// fails, those before it are undone.
wf_status rt_file_write_all(const rt_file_contents *files, size_t count, wf_error *error);

// Creates the folders that lead to `path`, which is changed meanwhile.
wf_status rt_file_make_folders(char *path, wf_error *error);

#endif
