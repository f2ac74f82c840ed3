#include "tests/support/commands.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/folder.h"

enum {
    MAX_WORDS = 16
};

int run_command(const char **arguments) {
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ),
                     0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

int weft(const char *line) {
    char *words = strdup(line);
    char *argv[MAX_WORDS + 1] = {"weft"};
    char *rest = NULL;
    for (int i = 1; i < MAX_WORDS; i++) {
        argv[i] = strtok_r(i == 1 ? words : NULL, " ", &rest);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", flags, DEFFILEMODE);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "stderr", flags, DEFFILEMODE);
    pid_t child = 0;
    assert_int_equal(posix_spawn(&child, WEFT_COMMAND, &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    free(words);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

const char *succeed(const char *line) {
    int status = weft(line);
    assert_string_equal(read_text("stderr"), "");
    assert_int_equal(status, 0);
    return read_text("stdout");
}

void assert_weft_fails(const char *line, int status, const char *cause) {
    int actual = weft(line);
    assert_contains(read_text("stderr"), cause);
    assert_int_equal(actual, status);
    assert_string_equal(read_text("stdout"), "");
}
