#include "frontend/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frontend/graph.h"
#include "runtime/file.h"

static const char *setting(const char *variable, const char *otherwise) {
    const char *value = secure_getenv(variable);
    return value != NULL && value[0] != '\0' ? value : otherwise;
}

// The folder --------------------------------------------------------------------------------------

typedef struct visit {
    workshop shop;
    workshop_action *action;
    void *argument;
} visit;

static void work(void *argument) {
    const visit *asked = argument;
    asked->action(&asked->shop, asked->argument);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *facts,
                        __attribute__((unused)) int kind,
                        __attribute__((unused)) struct FTW *place) {
    return remove(path);
}

void with_workshop(ir_context *context, workshop_action *action, void *argument) {
    const char *parent = setting("TMPDIR", P_tmpdir);
    // A tool would take a path that starts with "-" or "@" for an option.
    char *folder = ir_format(context, "%s%s/weft-XXXXXX", parent[0] == '/' ? "" : "./", parent);
    if (mkdtemp(folder) == NULL) {
        wf_error error;
        rt_file_error(&error, "create a temporary folder in", parent, errno);
        fail_as(context, &error);
    }
    wf_status status = ir_try(context, work, &(visit){{context, folder}, action, argument});
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    if (status != WF_OK) {
        ir_fail(context, status, "%s", context->cause);
    }
}

const char *workshop_path(const workshop *shop, const char *name) {
    return ir_format(shop->context, "%s/%s", shop->folder, name);
}

const char *workshop_write(const workshop *shop, const char *name, const void *bytes, size_t size) {
    rt_file_contents file = {workshop_path(shop, name), bytes, size};
    wf_error error;
    if (rt_file_write_all(&file, 1, &error) != WF_OK) {
        fail_as(shop->context, &error);
    }
    return file.path;
}

typedef struct file_copy {
    ir_context *context;
    char *bytes;
    size_t size;
    const char *copy;
} file_copy;

static void copy_to_arena(void *argument) {
    file_copy *file = argument;
    file->copy = ir_copy(file->context, file->bytes, file->size + 1);
}

const char *workshop_read(const workshop *shop, const char *path, size_t *size) {
    file_copy file = {shop->context};
    wf_error error;
    if (rt_file_read(path, &file.bytes, &file.size, &error) != WF_OK) {
        fail_as(shop->context, &error);
    }
    wf_status status = ir_try(shop->context, copy_to_arena, &file);
    free(file.bytes);
    if (status != WF_OK) {
        ir_fail(shop->context, status, "%s", shop->context->cause);
    }
    *size = file.size;
    return file.copy;
}

// Tools -------------------------------------------------------------------------------------------

// Returns 0 or an errno value.
static int start(pid_t *child, const char *const *words, const char *log) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY, 0) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) != 0) {
        posix_spawn_file_actions_destroy(&actions);
        return ENOMEM;
    }
    // The tool must be able to wait for its own children, even if this process ignores them.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int failure =
        posix_spawnp(child, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static const char *on_one_line(ir_context *context, const char *text, size_t size) {
    char *line =
        ir_format(context, "%.*s", (int)(size - (size > 0 && text[size - 1] == '\n')), text);
    for (char *end = strchr(line, '\n'); end != NULL; end = strchr(end, '\n')) {
        *end = ' ';
    }
    return line;
}

void workshop_run(const workshop *shop, workshop_tool tool, const tool_arguments *arguments) {
    ir_context *context = shop->context;
    const char **words = IR_NEW_ARRAY(context, const char *, arguments->count + 2);
    words[0] = setting(tool.variable, tool.program);
    memcpy((void *)(words + 1), (const void *)arguments->items, arguments->count * sizeof(*words));
    const char *log = workshop_write(shop, "log", NULL, 0);
    pid_t child = 0;
    int failure = start(&child, words, log);
    if (failure == ENOMEM || failure == EAGAIN || failure == EMFILE || failure == ENFILE) {
        ir_fail(context, WF_RESOURCE_EXHAUSTED, "cannot run \"%s\" to make the library: %s",
                words[0], strerrordesc_np(failure));
    }
    if (failure != 0) {
        ir_fail(context, WF_FAILED_PRECONDITION,
                "cannot run \"%s\" to make the library: %s. Install it, name another program in "
                "%s, or write a .o, which needs no tool",
                words[0], strerrordesc_np(failure), tool.variable);
    }
    int status = 0;
    pid_t ended = 0;
    do {
        ended = waitpid(child, &status, 0);
    } while (ended < 0 && errno == EINTR);
    size_t size = 0;
    const char *printed = workshop_read(shop, log, &size);
    // A process that ignores SIGCHLD, or reaps every child, loses the status. Success is silent.
    if (ended < 0 ? size > 0 : status != 0) {
        ir_fail(context, WF_FAILED_PRECONDITION, "\"%s\" failed to make the library%s%s", words[0],
                size > 0 ? ": " : "", on_one_line(context, printed, size));
    }
}
