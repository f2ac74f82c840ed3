// Writes a store to its file, straight from the variables' own memory.
#include "runtime/safetensors/save.h"

#include <errno.h>
#include <stdlib.h>

#include "runtime/array.h"
#include "runtime/error.h"
#include "runtime/safetensors/header.h"

enum {
    // The most that an element needs, so a reader that maps the file finds every tensor aligned.
    DATA_ALIGNMENT = 8
};

typedef struct contents {
    char *header;
    rt_variable *variables; // borrowed from the store
    size_t count;
} contents;

// Wide elements come first, which keeps every tensor aligned with no gaps. The order of adding
// plays no part, so equal stores give equal files.
static int compare_variables(const void *left, const void *right) {
    const rt_variable *a = left;
    const rt_variable *b = right;
    int widths = (int)wf_dtype_size(b->value.dtype) - (int)wf_dtype_size(a->value.dtype);
    return widths != 0 ? widths : strcmp(a->name, b->name);
}

static bool write_contents(FILE *file, const void *argument) {
    const contents *saved = argument;
    uint64_t length =
        (strlen(saved->header) + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    bool written = fwrite(&length, sizeof(length), 1, file) == 1 &&
                   fprintf(file, "%-*s", (int)length, saved->header) >= 0;
    for (size_t i = 0; i < saved->count && written; i++) {
        const wf_array *value = &saved->variables[i].value;
        size_t bytes = (size_t)rt_array_bytes(value->dtype, &value->shape);
        written = fwrite(value->data, 1, bytes, file) == bytes;
    }
    return written;
}

static wf_status save_variables(const wf_store *store, const char *path, rt_file_writer *write,
                                void *context, wf_error *error) {
    contents saved = {.count = wf_store_count(store)};
    saved.variables = calloc(saved.count + 1, sizeof(*saved.variables));
    if (saved.variables == NULL) {
        return rt_file_error(error, "write", path, ENOMEM);
    }
    for (size_t i = 0; i < saved.count; i++) {
        saved.variables[i] = *rt_store_at(store, i);
    }
    qsort(saved.variables, saved.count, sizeof(*saved.variables), compare_variables);
    wf_status status =
        rt_write_saved_header(path, saved.variables, saved.count, &saved.header, error);
    if (status == WF_OK) {
        rt_file_contents file = {path, .body = &saved, .write_body = write_contents,
                                 .is_durable = true};
        status = write(&file, context, error);
    }
    free(saved.header);
    free(saved.variables);
    return status;
}

wf_status rt_store_save_by(const wf_store *store, const char *path, rt_file_writer *write,
                           void *context, wf_error *error) {
    if (store == NULL || path == NULL) {
        return rt_error(error, WF_INVALID_ARGUMENT, "wf_store_save needs a store and a path");
    }
    rt_hold hold;
    wf_status status = rt_store_enter(&hold, store, RT_READS, NULL, error);
    if (status == WF_OK) {
        status = save_variables(store, path, write, context, error);
        rt_store_leave(&hold);
    }
    return status;
}

static wf_status write_alone(const rt_file_contents *file, void *unused, wf_error *error) {
    (void)unused;
    return rt_file_write_all(file, 1, error);
}

wf_status wf_store_save(const wf_store *store, const char *path, wf_error *error) {
    return rt_store_save_by(store, path, write_alone, NULL, error);
}
