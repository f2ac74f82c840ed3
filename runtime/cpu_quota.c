#include "runtime/cpu_quota.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/integers.h"

enum {
    // A longer line, such as that of an overlay's mount, is cut short.
    LINE_BYTES = 1024,
    VERSION_COUNT = 2,
};

// Reading ---------------------------------------------------------------------------------------

typedef void line_visitor(char *line, void *argument);

// fopen() would allocate.
static void visit_lines(const char *path, line_visitor *visit, void *argument) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    char chunk[LINE_BYTES];
    char line[LINE_BYTES];
    size_t length = 0;
    for (ssize_t count = 0; (count = read(file, chunk, sizeof(chunk))) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                visit(line, argument);
                length = 0;
            } else if (length + 1 < sizeof(line)) {
                line[length++] = chunk[i];
            }
        }
    }
    close(file);
}

// Takes the text up to the next separator, which is empty once none is left.
static char *take_field(char **rest, const char *separator) {
    static char none[] = "";
    return *rest == NULL ? none : strsep(rest, separator);
}

static bool lists_cpu(char *names) {
    while (names != NULL) {
        if (strcmp(take_field(&names, ","), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

// The table of mounts writes a space in a path as \040.
static char *unescape(char *path) {
    for (char *at = strchr(path, '\\'); at != NULL && strnlen(at, 4) == 4;
         at = strchr(at + 1, '\\')) {
        *at = (char)(((at[1] - '0') * 64) + ((at[2] - '0') * 8) + (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

// Quotas ----------------------------------------------------------------------------------------

typedef struct search {
    char groups[VERSION_COUNT][LINE_BYTES]; // the process's, in versions 1 and 2, or ""
    int64_t cpus;
} search;

// A word, such as "max", gives 0.
static void parse_two_numbers(char *line, void *argument) {
    int64_t *numbers = argument;
    numbers[0] = strtoll(line, &line, 10);
    numbers[1] = strtoll(line, NULL, 10);
}

static void read_numbers(const char *folder, const char *name, int64_t *numbers) {
    char path[3 * LINE_BYTES];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    visit_lines(path, parse_two_numbers, numbers);
}

static int64_t quota_in(const char *folder, bool is_version_2) {
    int64_t numbers[3] = {0}; // the quota, its period, and room for the reading of that
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", numbers);
    if (!is_version_2 && numbers[0] > 0) {
        read_numbers(folder, "cpu.cfs_period_us", &numbers[1]);
    }
    return numbers[0] > 0 && numbers[1] > 0 ? ((numbers[0] - 1) / numbers[1]) + 1 : INT_MAX;
}

// As in "4:cpu,cpuacct:/a/b", or "0::/a/b" for version 2.
static void note_group(char *line, void *argument) {
    search *state = argument;
    take_field(&line, ":");
    char *controllers = take_field(&line, ":");
    bool is_version_2 = *controllers == '\0';
    if (line != NULL && (is_version_2 || lists_cpu(controllers))) {
        snprintf(state->groups[is_version_2], LINE_BYTES, "%s", line);
    }
}

// The mount shows the group `root` at `point`.
static void climb(search *state, bool is_version_2, const char *root, const char *point) {
    const char *group = state->groups[is_version_2];
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (*group == '\0' || strncmp(group, root, hidden) != 0 ||
        (group[hidden] != '/' && group[hidden] != '\0')) {
        return;
    }
    char folder[2 * LINE_BYTES];
    snprintf(folder, sizeof(folder), "%s%s", point, group + hidden);
    char *below = folder + strlen(point);
    for (char *end = strchr(below, '\0'); end != NULL; end = strrchr(below, '/')) {
        *end = '\0';
        state->cpus = least(state->cpus, quota_in(folder, is_version_2));
    }
}

// As in "33 24 0:28 ROOT POINT rw shared:9 - cgroup cgroup rw,cpu,cpuacct".
static void visit_mount(char *line, void *argument) {
    char *system = strstr(line, " - ");
    if (system == NULL) {
        return;
    }
    system += strlen(" - ");
    const char *type = take_field(&system, " ");
    take_field(&system, " ");
    bool is_version_2 = strcmp(type, "cgroup2") == 0;
    if (is_version_2 || (strcmp(type, "cgroup") == 0 && lists_cpu(system))) {
        for (int skipped = 0; skipped < 3; skipped++) {
            take_field(&line, " ");
        }
        const char *root = unescape(take_field(&line, " "));
        climb(argument, is_version_2, root, unescape(take_field(&line, " ")));
    }
}

int rt_cpu_quota(const char *groups_path, const char *mounts_path) {
    int callers_errno = errno;
    search state = {.cpus = INT_MAX};
    visit_lines(groups_path, note_group, &state);
    visit_lines(mounts_path, visit_mount, &state);
    errno = callers_errno;
    return (int)state.cpus;
}
