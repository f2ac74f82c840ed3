#include "runtime/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/error.h"

enum {
    // The first guess at the size of a pipe, which doesn't tell its size.
    STREAM_CAPACITY = 1 << 16
};

static wf_status status_of_errno(int number) {
    switch (number) {
    case ENOENT:
        return WF_NOT_FOUND;
    case EEXIST:
        return WF_ALREADY_EXISTS;
    case EACCES:
    case EPERM:
    case EROFS:
        return WF_PERMISSION_DENIED;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case ENOMEM:
    case EMFILE:
    case ENFILE:
        return WF_RESOURCE_EXHAUSTED;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case EBADF:
    case EPIPE:
    case ETXTBSY:
        return WF_FAILED_PRECONDITION;
    case EINVAL:
    case ENAMETOOLONG:
        return WF_INVALID_ARGUMENT;
    default:
        return WF_UNKNOWN;
    }
}

wf_status rt_file_error(wf_error *error, const char *action, const char *path, int number) {
    // Unlike strerror(), this is the same in every locale. A long path must not crowd it out.
    const char *cause = strerrordesc_np(number);
    return rt_error(error, status_of_errno(number), "cannot %s \"%.800s\": %s", action, path,
                    cause == NULL ? "unknown error" : cause);
}

// Returns 0 or an errno value.
static int read_to_end(FILE *file, char **bytes, size_t *size) {
    struct stat facts;
    bool is_sized = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
    // The extra byte lets the first read find the end, and then holds the NUL.
    size_t capacity = is_sized ? (size_t)facts.st_size + 1 : STREAM_CAPACITY;
    for (;; capacity *= 2) {
        char *larger = realloc(*bytes, capacity);
        if (larger == NULL) {
            return ENOMEM;
        }
        *bytes = larger;
        *size += fread(larger + *size, 1, capacity - *size, file);
        if (ferror(file)) {
            return errno;
        }
        if (feof(file)) {
            larger[*size] = '\0';
            return 0;
        }
    }
}

wf_status rt_file_read(const char *path, char **bytes, size_t *size, wf_error *error) {
    *bytes = NULL;
    *size = 0;
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return rt_file_error(error, "read", path, errno);
    }
    int failure = read_to_end(file, bytes, size);
    fclose(file);
    if (failure != 0) {
        free(*bytes);
        *bytes = NULL;
        *size = 0;
        return rt_file_error(error, "read", path, failure);
    }
    return rt_succeed(error);
}

wf_status rt_file_make_folders(char *path, wf_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST) {
            return rt_file_error(error, "create the folder", path, errno);
        }
        *slash = '/';
    }
    return WF_OK;
}
