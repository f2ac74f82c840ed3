// Writes files so that a reader, even after a failure or a kill, finds each of them whole. The
// helpers that return an int return 0 or an errno value.
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/file.h"

enum {
    // As many as Linux follows.
    MOST_LINKS = 40
};

// All are NULL for a file that is written in place.
typedef struct replacement {
    char *target;
    char *temporary;
    char *backup; // another name for the old file, while a later rename may still fail
    bool is_new;
} replacement;

// Writing -----------------------------------------------------------------------------------------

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

// The path of `name` in the folder that holds `path`, or NULL if there is no memory.
static char *path_beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash == NULL || name[0] == '/' ? 0 : (int)(slash + 1 - path);
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

// Beside `path`, since a rename cannot cross file systems. mkstemp() would do, but its files are
// private whatever the umask says.
static char *temporary_name(const char *path) {
    static atomic_uint serial;
    char name[NAME_MAX];
    snprintf(name, sizeof(name), ".weft-%d-%u.tmp", (int)getpid(), atomic_fetch_add(&serial, 1));
    return path_beside(path, name);
}

static FILE *create_temporary(replacement *names) {
    for (;;) {
        char *name = temporary_name(names->target);
        FILE *file = name == NULL ? NULL : fopen(name, "wbxe");
        if (file != NULL) {
            names->temporary = name;
            return file;
        }
        free(name);
        if (errno != EEXIST) {
            return NULL;
        }
    }
}

// Unlike realpath(), this also follows a link to a file that doesn't exist yet.
static char *follow_links(const char *path) {
    char *current = strdup(path);
    for (int links = 0; current != NULL && links < MOST_LINKS; links++) {
        char text[PATH_MAX];
        ssize_t length = readlink(current, text, sizeof(text) - 1);
        if (length < 0) {
            break;
        }
        text[length] = '\0';
        char *next = path_beside(current, text);
        free(current);
        current = next;
    }
    return current;
}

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
    names->is_new = !exists;
    names->target = follow_links(path);
    FILE *file = names->target == NULL ? NULL : create_temporary(names);
    if (exists && file != NULL) {
        // The file stays its owner's, and a private one private, as far as the system allows.
        (void)!fchown(fileno(file), (uid_t)-1, facts.st_gid);
        fchmod(fileno(file), facts.st_mode & ACCESSPERMS);
        (void)!fchown(fileno(file), facts.st_uid, (gid_t)-1);
    }
    return file;
}

// A write past `ulimit -f`, or to a pipe that nothing reads, sends this thread a signal that would
// end the process. So that is held back and dropped, unless the caller was holding it back itself.
static int write_file(const rt_file_contents *contents, replacement *names) {
    FILE *file = open_output(contents->path, names);
    if (file == NULL) {
        return errno;
    }
    sigset_t signals;
    sigset_t callers;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, &callers);
    int failure = write_and_close(file, contents);
    int sent = failure == EFBIG ? SIGXFSZ : SIGPIPE;
    if ((failure == EFBIG || failure == EPIPE) && !sigismember(&callers, sent)) {
        sigemptyset(&signals);
        sigaddset(&signals, sent);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return failure;
}

// Renaming ----------------------------------------------------------------------------------------

static int keep_backup(replacement *names) {
    for (;;) {
        char *name = temporary_name(names->target);
        if (name != NULL && link(names->target, name) == 0) {
            names->backup = name;
            return 0;
        }
        free(name);
        if (errno != EEXIST) {
            // A file that cannot have a second name is still replaced, with no way back.
            // File systems refuse that with many different codes.
            return errno == ENOMEM || errno == ENOSPC || errno == EDQUOT ? errno : 0;
        }
    }
}

static int put_in_place(replacement *names) {
    if (names->temporary != NULL && rename(names->temporary, names->target) != 0) {
        return errno;
    }
    free(names->temporary);
    names->temporary = NULL;
    return 0;
}

static void take_back(const replacement *names) {
    if (names->backup != NULL) {
        (void)rename(names->backup, names->target);
    } else if (names->is_new) {
        unlink(names->target);
    }
}

static void remove_temporary(char *name) {
    if (name != NULL) {
        unlink(name);
        free(name);
    }
}

// After a failure, `*index` is that of the file at fault.
static int replace_all(const rt_file_contents *files, replacement *names, size_t count,
                       size_t *index) {
    for (*index = 0; *index < count; ++*index) {
        replacement *current = &names[*index];
        int failure = write_file(&files[*index], current);
        if (failure == 0 && *index + 1 < count && current->target != NULL && !current->is_new) {
            failure = keep_backup(current);
        }
        if (failure != 0) {
            return failure;
        }
    }
    for (*index = 0; *index < count; ++*index) {
        int failure = put_in_place(&names[*index]);
        if (failure != 0) {
            for (size_t i = 0; i < *index; i++) {
                take_back(&names[i]);
            }
            return failure;
        }
    }
    return 0;
}

wf_status rt_file_write_all(const rt_file_contents *files, size_t count, wf_error *error) {
    if (count == 0) {
        return rt_succeed(error);
    }
    replacement *names = calloc(count, sizeof(*names));
    if (names == NULL) {
        return rt_file_error(error, "write", files[0].path, ENOMEM);
    }
    size_t index = 0;
    int failure = replace_all(files, names, count, &index);
    for (size_t i = 0; i < count; i++) {
        remove_temporary(names[i].temporary);
        remove_temporary(names[i].backup);
        free(names[i].target);
    }
    free(names);
    return failure == 0 ? rt_succeed(error)
                        : rt_file_error(error, "write", files[index].path, failure);
}
