// What gdb and perf see of compiled code.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/abi.h"
#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static char map_path[sizeof("/tmp/perf-2147483647.map")];

static int remove_map(void **state) {
    unsetenv("WEFT_PERF_MAP");
    unlink(map_path);
    return free_programs(state);
}

TEST(a_kernel_is_named_after_its_operations_with_the_named_ones_first) {
    wf_tensor *x =
        wf_named(wf_exp(wf_negative(float_input("x", "n"))), "net/l\"1\n*/\xc3\xa9\xff/exp");
    wf_output("y", wf_named(wf_tanh(x), "net/out"));
    assert_contains(dumped("llvm", NULL),
                    "define internal void @kernel0_net_l_1_exp_out_negative(");
}

TEST(a_long_name_is_cut) {
    char name[300] = "";
    memset(name, 'a', sizeof(name) - 1);
    wf_output("y", wf_negative(wf_named(wf_exp(float_input("x", "n")), name)));
    const char *symbol = strstr(dumped("llvm", NULL), "@kernel0_aaaa");
    assert_non_null(symbol);
    assert_in_range(strcspn(symbol, "(,"), 90, 100);
}

TEST(shared_code_and_each_cpu_level_say_so) {
    wf_output("a", wf_named(wf_exp(float_input("x", "m")), "left"));
    wf_output("b", wf_named(wf_exp(float_input("y", "n")), "right"));
    const char *code = dumped(
        "llvm", &(wf_compile_options){.cpu = "x86-64,x86-64-v3", .target = "x86_64-linux-gnu"});
    assert_int_equal(count_occurrences(code, "define internal void @kernel"), 2);
    assert_contains(code, "@kernel0_left__x86_64__shared(");
    assert_contains(code, "@kernel0_left__x86_64_v3__shared(");
}

TEST(gdb_stops_in_a_kernel_by_name_and_its_backtrace_reaches_the_caller) {
    write_text("g.weft", "weft 1 graph { %x: int32[300] = iota()\n"
                         "%y = multiply(%x, %x) from multiply \"my/square\" output \"y\" = %y }");
    // LeakSanitizer cannot work under a debugger, but the run is killed before it would start.
    const char *session = "gdb -nx -batch -iex 'set debuginfod enabled off' "
                          "-ex 'set breakpoint pending on' -ex 'break kernel0_my_square' -ex run "
                          "-ex 'stepi 8' -ex backtrace --args \"$0\" run -O0 g.weft >gdb.txt 2>&1";
    assert_succeeds("sh", "-c", session, WEFT_COMMAND);
    const char *trace = strstr(read_text("gdb.txt"), "\n#0 ");
    assert_non_null(trace);
    assert_contains(trace, " kernel0_my_square ()\n#1 ");
    assert_contains(trace, " wf_model_run (");
    assert_contains(trace, " main (");
}

static unsigned long long address_of_a_freed_entry(void) {
    wf_program *program = wf_compile(graph, NULL, NULL);
    assert_non_null(program);
    unsigned long long entry = (uintptr_t)wf_program_model(program)->entry;
    wf_program_free(program);
    return entry;
}

TEST(the_perf_map_is_written_only_when_asked_for_and_never_reuses_an_address) {
    wf_output("y", wf_named(wf_exp(float_input("x", "n")), "grow"));
    unlink(map_path); // an earlier process with this number may have left one
    setenv("WEFT_PERF_MAP", "0", true);
    compiled(NULL);
    assert_int_not_equal(access(map_path, F_OK), 0);
    setenv("WEFT_PERF_MAP", "1", true);
    unsigned long long entries[] = {address_of_a_freed_entry(), address_of_a_freed_entry()};
    assert_true(entries[0] != entries[1]);
    const char *map = read_text(map_path);
    assert_int_equal(count_occurrences(map, " kernel0_grow\n"), 2);
    for (size_t i = 0; i < 2; i++) {
        char start[sizeof("ffffffffffffffff ")];
        snprintf(start, sizeof(start), "%llx ", entries[i]);
        const char *line = strstr(map, start);
        assert_non_null(line);
        assert_memory_equal(strchr(line + strlen(start), ' '), " entry\n", strlen(" entry\n"));
    }
}

TEST(a_perf_map_that_cannot_be_written_fails_the_compilation) {
    wf_output("y", wf_exp(float_input("x", "n")));
    unlink(map_path);
    assert_int_equal(mkdir(map_path, S_IRWXU), 0);
    setenv("WEFT_PERF_MAP", "1", true);
    wf_error error;
    const wf_program *program = wf_compile(graph, NULL, &error);
    rmdir(map_path);
    assert_null(program);
    assert_contains(error.message, "WEFT_PERF_MAP is set, but cannot write /tmp/perf-");
}

int main(void) {
    snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_kernel_is_named_after_its_operations_with_the_named_ones_first),
        PROGRAM_TEST(a_long_name_is_cut),
        PROGRAM_TEST(shared_code_and_each_cpu_level_say_so),
        PROGRAM_TEST(gdb_stops_in_a_kernel_by_name_and_its_backtrace_reaches_the_caller),
        cmocka_unit_test_setup_teardown(
            the_perf_map_is_written_only_when_asked_for_and_never_reuses_an_address, start_programs,
            remove_map),
        cmocka_unit_test_setup_teardown(a_perf_map_that_cannot_be_written_fails_the_compilation,
                                        start_programs, remove_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
