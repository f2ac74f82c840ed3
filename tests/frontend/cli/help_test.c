// --help, the man page and docs/cli.md all say what the tables of commands and options do.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/cli/options.h"
#include "runtime/file.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"

static char *read_whole(const char *path) {
    char *text = NULL;
    size_t size = 0;
    assert_int_equal(rt_file_read(path, &text, &size, NULL), WF_OK);
    return text;
}

// As in "--cpu=NAME" and "-o FILE".
static void write_option(FILE *stream, const cli_option *option) {
    fputs(option->name, stream);
    if (option->value != NULL) {
        fprintf(stream, "%c%s", option->name[1] == '-' ? '=' : ' ', option->value);
    }
}

TEST(the_overview_lists_each_command) {
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        assert_contains(succeed("--help"), cli_commands[command].summary);
    }
    assert_contains(succeed("help"), "Commands:");
    assert_contains(succeed("help dump"), "Usage: weft dump GRAPH");
    assert_contains(succeed("--version"), "weft 0.");
}

TEST(a_command_lists_its_own_options_within_80_columns) {
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        char line[64];
        snprintf(line, sizeof(line), "%s -h", cli_commands[command].name);
        succeed(line);
        char *help = read_whole("stdout");
        int unlisted = 0;
        for (const cli_option *option = cli_options; option->name != NULL; option++) {
            snprintf(line, sizeof(line), "\n  %s", option->name);
            assert_true(!cli_takes(command, option) || strstr(help, line) != NULL);
            unlisted += cli_takes(command, option);
        }
        for (const char *at = help; *at != '\0'; at += strcspn(at, "\n") + 1) {
            assert_in_range(strcspn(at, "\n"), 0, 80);
            unlisted -= strncmp(at, "  -", strlen("  -")) == 0;
        }
        assert_int_equal(unlisted, 0);
        free(help);
    }
}

TEST(each_example_is_good_usage) {
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        for (const char *at = cli_commands[command].examples; *at != '\0';
             at += strcspn(at, "\n") + 1) {
            if (*at != '#') {
                char *line = strndup(at + strlen("weft "), strcspn(at, "|>\n") - strlen("weft "));
                assert_weft_fails(line, 1, "NOT_FOUND: cannot read");
                free(line);
            }
        }
    }
}

TEST(the_man_page_renders_without_warnings) {
    succeed("--man-page");
    assert_succeeds("sh", "-c", "groff -man -ww -Tascii -P-cbou stdout >page 2>warnings");
    assert_string_equal(read_text("warnings"), "");
    char *page = read_whole("page");
    for (const cli_option *option = cli_options; option->name != NULL; option++) {
        assert_contains(page, option->name);
    }
    free(page);
}

TEST(the_manual_has_a_row_for_each_option_and_no_other) {
    char *manual = read_whole(DOCS "/cli.md");
    int unlisted = 0;
    for (const cli_option *option = cli_options; option->name != NULL; option++, unlisted++) {
        char row[256];
        FILE *stream = fmemopen(row, sizeof(row), "w");
        fputs("\n| `", stream);
        write_option(stream, option);
        const char *separator = "` | ";
        for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
            if (cli_takes(command, option)) {
                fprintf(stream, "%s%s", separator, cli_commands[command].name);
                separator = ", ";
            }
        }
        fputs(" |", stream);
        fclose(stream);
        if (strstr(manual, row) == NULL) {
            fail_msg("docs/cli.md lacks a row that starts:%s", row);
        }
    }
    for (const char *at = manual; (at = strstr(at, "\n| `-")) != NULL; at++) {
        unlisted--;
    }
    assert_int_equal(unlisted, 0);
    for (cli_command command = 0; command < CLI_COMMAND_COUNT; command++) {
        assert_contains(manual, cli_commands[command].usage);
    }
    free(manual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(the_overview_lists_each_command),
        FOLDER_TEST(a_command_lists_its_own_options_within_80_columns),
        FOLDER_TEST(each_example_is_good_usage),
        FOLDER_TEST(the_man_page_renders_without_warnings),
        cmocka_unit_test(the_manual_has_a_row_for_each_option_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
