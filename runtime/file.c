#include "runtime/file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

// Each helper below returns 0 or an errno value.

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

static bool write_part(FILE *file, const void *bytes, size_t size) {
    return size == 0 || fwrite(bytes, 1, size, file) == size;
}

static bool reach_disk(FILE *file) {
    // EINVAL is from a pipe or a device, which has no disk to reach.
    return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
}

static int write_and_close(FILE *file, const rt_file_contents *contents) {
    bool written =
        write_part(file, contents->head, contents->head_size) &&
        (contents->write_body != NULL ? contents->write_body(file, contents->body)
                                      : write_part(file, contents->body, contents->body_size)) &&
        (!contents->is_durable || reach_disk(file));
    int failure = written ? 0 : errno;
    // A full disk may show only when the last buffer is flushed.
    return fclose(file) != 0 && written ? errno : failure;
}

// Creates a file beside `path`, since a rename cannot cross file systems. mkstemp() would do, but
// its files are private whatever the umask says.
static FILE *create_temporary(const char *path, char **temporary) {
    static atomic_uint serial;
    const char *slash = strrchr(path, '/');
    int folder_length = slash == NULL ? 0 : (int)(slash + 1 - path);
    for (;;) {
        char *name = NULL;
        if (asprintf(&name, "%.*s.weft-%d-%u.tmp", folder_length, path, (int)getpid(),
                     atomic_fetch_add(&serial, 1)) < 0) {
            return NULL;
        }
        FILE *file = fopen(name, "wbxe");
        if (file != NULL) {
            *temporary = name;
            return file;
        }
        free(name);
        if (errno != EEXIST) {
            return NULL;
        }
    }
}

// Both are NULL for a file that is written in place.
typedef struct replacement {
    char *target;
    char *temporary;
} replacement;

// A rename would replace a device, a pipe or a link. So the first two are written in place, and a
// link is followed: /dev/stdout is one.
static FILE *open_output(const char *path, replacement *names) {
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (!exists && errno != ENOENT) {
        return NULL;
    }
    if (exists && (!S_ISREG(facts.st_mode) || facts.st_nlink == 0)) {
        return fopen(path, "wbe");
    }
    struct stat entry;
    bool is_link = exists && lstat(path, &entry) == 0 && S_ISLNK(entry.st_mode);
    names->target = is_link ? realpath(path, NULL) : strdup(path);
    FILE *file = names->target == NULL ? NULL : create_temporary(names->target, &names->temporary);
    if (exists && file != NULL) {
        // A private file stays private. This fails only on a file system without permissions.
        fchmod(fileno(file), facts.st_mode & ACCESSPERMS);
    }
    return file;
}

static int write_file(const rt_file_contents *contents, replacement *names) {
    FILE *file = open_output(contents->path, names);
    return file == NULL ? errno : write_and_close(file, contents);
}

wf_status rt_file_write_all(const rt_file_contents *files, size_t count, wf_error *error) {
    wf_status status = rt_succeed(error);
    if (count == 0) {
        return status;
    }
    replacement *names = calloc(count, sizeof(*names));
    if (names == NULL) {
        return rt_file_error(error, "write", files[0].path, ENOMEM);
    }
    for (size_t i = 0; i < count && status == WF_OK; i++) {
        int failure = write_file(&files[i], &names[i]);
        if (failure != 0) {
            status = rt_file_error(error, "write", files[i].path, failure);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const char *temporary = names[i].temporary;
        if (temporary != NULL && status == WF_OK && rename(temporary, names[i].target) != 0) {
            status = rt_file_error(error, "write", files[i].path, errno);
        }
        if (temporary != NULL && status != WF_OK) {
            unlink(temporary);
        }
        free(names[i].temporary);
        free(names[i].target);
    }
    free(names);
    return status;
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
