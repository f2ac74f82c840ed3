// `weft bench --profile`, and the progress line.
#include <fcntl.h>
#include <jansson.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/npy.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"

static void write_files(void) {
    write_text("g.weft", "weft 1 graph { %x: float32[n] = input(\"x\")\n"
                         "%y = multiply(%x, %x) from multiply \"a\\\"\\x0a\xc3\xa9\\xff\"\n"
                         "output \"y\" = %y }");
    wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3), (float[]){1, 2, 3});
    assert_int_equal(wf_npy_save("x.npy", &x, NULL), WF_OK);
}

TEST(the_table_follows_the_times) {
    write_files();
    const char *text = succeed("bench g.weft --input=x=x.npy --profile");
    assert_contains(text, "\n\n    us/run ");
    assert_contains(text, "  kernel0: \"a\\\"\\n\xc3\xa9\\xff\"\n");
    assert_contains(text, "  outside kernels\n");
}

TEST(the_json_is_valid_whatever_the_names) {
    write_files();
    json_t *whole = json_loads(succeed("bench g.weft --input=x=x.npy --profile --json"), 0, NULL);
    double median = 0;
    double compile = 0;
    double bytes = 0;
    double flops = 0;
    const char *name = NULL;
    assert_int_equal(json_unpack(whole, "{sF sF s{s[{sF sF s[{ss}]}!]}}", "median_us", &median,
                                 "compile_ms", &compile, "profile", "kernels", "bytes", &bytes,
                                 "flops", &flops, "ops", "name", &name),
                     0);
    assert_true(median > 0 && compile > 0 && bytes == 24 && flops == 3);
    assert_string_equal(name, "a\"\n\xc3\xa9\xef\xbf\xbd");
    json_decref(whole);
}

// Adds to `shown` until it holds `wanted`, or the terminal closes.
static void read_until(int terminal, char *shown, size_t capacity, const char *wanted) {
    size_t length = strlen(shown);
    for (ssize_t got = 1; got > 0 && (wanted == NULL || strstr(shown, wanted) == NULL);) {
        got = read(terminal, shown + length, capacity - 1 - length);
        length += got > 0 ? (size_t)got : 0;
        shown[length] = '\0';
    }
}

// The graph comes through a pipe, so the compilation takes as long as this test likes.
TEST(a_long_compilation_shows_a_line_on_a_terminal_and_erases_it) {
    assert_int_equal(mkfifo("g.weft", S_IRWXU), 0);
    int terminal = 0;
    pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){24, 24});
    if (child == 0) {
        setenv("TERM", "xterm", true);
        execl(WEFT_COMMAND, "weft", "run", "g.weft", NULL);
        _exit(EXIT_FAILURE);
    }
    static char shown[1 << 16];
    read_until(terminal, shown, sizeof(shown), "\033[K");
    write_text("g.weft", "weft 1 graph { %y: int32[2] = iota() output \"y\" = %y }");
    read_until(terminal, shown, sizeof(shown), NULL);
    close(terminal);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_contains(shown, "\rcompiling, 0.3 s: readi\033[K"); // cut to the window's width
    assert_contains(shown, "\r\033[Ky: int32[2]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(the_table_follows_the_times),
        FOLDER_TEST(the_json_is_valid_whatever_the_names),
        FOLDER_TEST(a_long_compilation_shows_a_line_on_a_terminal_and_erases_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
