// A byte that cannot stay is escaped as in a URL, and so is '%', so that the name can be recovered.
#include "frontend/cli/output_path.h"

#include <limits.h>

#include "frontend/cli/display.h"
#include "frontend/cli/memory.h"

static const char extension[] = ".npy";

enum {
    // Of a name that is too long for a path. It leaves room in NAME_MAX for the position.
    KEPT_BYTES = 200,
    // Of a name in a path. It leaves most of PATH_MAX for the folder.
    MAX_NAME_BYTES = 1024,
};

// Whether a folder of this name lies inside its parent, and cannot be some output's file.
static bool is_safe_folder(const char *name) {
    const char *dot = strrchr(name, '.');
    return strcmp(name, "") != 0 && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           (dot == NULL || strcmp(dot, extension) != 0);
}

// Writes into zeroed memory. Returns false if it stops short, where a limit of the file system
// would be passed or, without folders, after KEPT_BYTES.
static bool write_name(char *start, const char *name, bool makes_folders) {
    char *end = start;
    const char *component = start;
    ptrdiff_t most = makes_folders ? NAME_MAX - (ptrdiff_t)strlen(extension) : KEPT_BYTES;
    for (rt_bytes rest = cli_bytes_of(name); rest.length > 0;) {
        rt_escaped next = rt_escape_first(rest, RT_BARE);
        char first = *rest.data;
        bool is_folder = first == '/' && makes_folders && is_safe_folder(component);
        if (first == '%' || (first == '/' && !is_folder) || next.text[0] != first) {
            snprintf(next.text, sizeof(next.text), "%%%02X", (unsigned char)first);
        }
        if ((!is_folder && end - component + (ptrdiff_t)strlen(next.text) > most) ||
            end - start >= MAX_NAME_BYTES) {
            return false;
        }
        end = stpcpy(end, next.text);
        component = is_folder ? end : component;
        rest = (rt_bytes){rest.data + next.byte_count, rest.length - next.byte_count};
    }
    return true;
}

char *cli_output_path(const char *folder, const char *name, size_t position) {
    const size_t room = MAX_NAME_BYTES + NAME_MAX;
    char *path = CLI_NEW_ARRAY(char, strlen(folder) + strlen("/") + room);
    char *start = stpcpy(stpcpy(path, folder), "/");
    if (write_name(start, name, true)) {
        memcpy(start + strlen(start), extension, sizeof(extension));
        return path;
    }
    // No escape starts with "%~", so no other name gives this file.
    memset(start, 0, room);
    write_name(start, name, false);
    snprintf(start + strlen(start), room - strlen(start), "%%~%zu%s", position, extension);
    return path;
}
