// Static and shared libraries, which a program uses with no other file of Weft's.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

#define LINK(...)                                                                              \
    assert_succeeds(C_COMPILER, SANITIZER_FLAG, "-std=c99", "-Wall", "-Wextra", "-pedantic",   \
                    "-Werror", "user.c", __VA_ARGS__, "-Wl,-rpath,$ORIGIN", "-lm", "-pthread", \
                    "-o", "user")

static void build_negation(void) {
    wf_output("y", wf_negative(float_input("x", "n")));
}

static void write_two_models(const char *first, const char *second) {
    build_negation();
    write_object(first, &(wf_compile_options){.name = "negate"});
    restart_graph();
    wf_output("y", wf_sort(float_input("x", "n"), 0, NULL));
    write_object(second, &(wf_compile_options){.name = "order"});
    write_text("user.c",
               "#include <assert.h>\n#include \"one.h\"\n#include \"two.h\"\nint main(void) {\n"
               "float x[] = {1, 3, 2}, y[3], z[3];\n"
               "assert(!negate_run(3, x, y, NULL, NULL) && !order_run(3, y, z, NULL, NULL));\n"
               "assert(z[0] == -3 && z[1] == -2 && z[2] == -1);\n"
               "wf_array in = wf_array_wrap(WF_FLOAT32, WF_SHAPE(3), x), out = {0};\n"
               "assert(!wf_model_run(&order_model, &in, 1, &out, 1, NULL, NULL));\n"
               "assert(((float *)out.data)[2] == 3);\nwf_array_release(&out);\n}\n");
}

TEST(two_objects_link_into_one_program) {
    write_two_models("one.o", "two.o");
    LINK("-I", INCLUDE_FOLDER, "one.o", "two.o", RUNTIME_LIBRARY);
    assert_succeeds("./user");
    assert_succeeds("sh", "-c", "nm -g --defined-only --format=just-symbols one.o > symbols");
    assert_string_equal(read_text("symbols"), "negate_model\nnegate_run\nnegate_scratch_bytes\n");
}

TEST(two_static_libraries_link_into_one_program) {
    write_two_models("libone.a", "libtwo.a");
    assert_contains(read_text("one.h"), "// Libraries: -lm -pthread\n");
    LINK("-L.", "-lone", "-ltwo");
    assert_succeeds("./user");
}

TEST(two_shared_libraries_link_into_one_program) {
    write_two_models("libone.so", "libtwo.so");
    LINK("-L.", "-lone", "-ltwo");
    assert_succeeds("./user");
    write_text("user.cpp", "#include \"one.h\"\n#include <weft/runtime.h>\n#include \"two.h\"\n");
    assert_succeeds(C_COMPILER, "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror",
                    "-fsyntax-only", "-I", INCLUDE_FOLDER, "user.cpp");
}

TEST(a_static_and_a_shared_library_link_into_one_program) {
    write_two_models("one.a", "two.so");
    LINK("one.a", "two.so");
    assert_succeeds("./user");
}

TEST(a_shared_library_exports_its_entry_and_the_runtimes_header_alone) {
    build_negation();
    write_object("lib-odd, name.so", NULL);
    void *library = dlopen("./lib-odd, name.so", RTLD_NOW);
    assert_non_null(library);
    wf_status (*run)(int64_t, const float *, float *, const wf_run_options *, wf_error *) = NULL;
    *(void **)&run = dlsym(library, "odd_name_run");
    assert_true(run != NULL);
    float y = 0;
    assert_int_equal(run(1, &(float){2}, &y, NULL, NULL), WF_OK);
    assert_true(y == -2);
    assert_non_null(dlsym(library, "wf_weights_map"));
    assert_null(dlsym(library, "wf_rt_launch"));
    assert_null(dlsym(library, "wf_store_save"));
    dlclose(library);
    assert_succeeds("sh", "-c", "readelf -d lib*.so > facts");
    assert_contains(read_text("facts"), "[lib-odd, name.so]");
    assert_int_equal(count_occurrences(read_text("facts"), "jansson"), 0);
}

TEST(a_shared_library_brings_the_libraries_that_its_model_needs) {
    wf_tensor *scale = wf_variable("scale", wf_ones(graph, WF_FLOAT32, WF_NO_SIZES), NULL);
    wf_output("y", wf_multiply(scale, wf_matrix_determinant(float_input("x", "n, n"))));
    write_object("libm1.so", &(wf_compile_options){.cpu = "x86-64"});
    write_text("user.c",
               "#include <assert.h>\n#include \"m1.h\"\nint main(void) {\n"
               "wf_run_options options = {.store = wf_store_new()};\nfloat x[] = {2, 0, 0, 3}, y;\n"
               "wf_array scale = wf_array_wrap(WF_FLOAT32, WF_SCALAR_SHAPE, x);\n"
               "assert(!wf_store_set(options.store, \"scale\", &scale, NULL));\n"
               "assert(!wf_store_save(options.store, \"saved\", NULL));\n"
               "assert(!m1_run(2, x, &y, &options, NULL) && y == 12);\n"
               "wf_store_free(options.store);\n}\n");
    LINK("libm1.so");
    assert_succeeds("./user");
}

TEST(the_command_writes_the_same_bytes_from_any_folder) {
    build_negation();
    write_text("g.weft", dumped("graph", NULL));
    assert_int_equal(mkdir("here", S_IRWXU) | mkdir("-tmp", S_IRWXU) | mkdir("there", S_IRWXU), 0);
    succeed("compile g.weft --name=net -o here/liba.a");
    succeed("compile g.weft --name=net -o here/libb.so");
    setenv("TMPDIR", "-tmp", true);
    write_object("there/liba.a", &(wf_compile_options){.name = "net"});
    write_object("there/libb.so", &(wf_compile_options){.name = "net"});
    unsetenv("TMPDIR");
    assert_succeeds("diff", "-r", "here", "there");
    assert_int_equal(count_entries("here"), 4);
    assert_int_equal(count_entries("-tmp"), 0);
}

static void assert_fails_with(const char *variable, const char *value, const char *path,
                              const char *message) {
    setenv(variable, value, true);
    wf_error error;
    wf_compile_to_object(graph, path, NULL, &error);
    unsetenv(variable);
    assert_contains(error.message, message);
}

TEST(a_missing_or_failing_tool_is_named_and_leaves_the_earlier_library) {
    build_negation();
    write_text("libm.so", "earlier");
    write_text("broken", "#!/bin/sh\necho first; echo second >&2; exit 1\n");
    assert_int_equal(chmod("broken", S_IRWXU), 0);
    assert_fails_with("TMPDIR", "absent", "libm.so",
                      "NOT_FOUND: cannot create a temporary folder in \"absent\"");
    setenv("TMPDIR", ".", true);
    assert_fails_with("WEFT_CC", "absent-cc", "libm.so",
                      "FAILED_PRECONDITION: cannot run \"absent-cc\" to make the library");
    assert_fails_with("WEFT_AR", "./absent", "libm.a", "name another program in WEFT_AR");
    assert_fails_with("WEFT_CC", "./broken", "libm.so", "failed to make the library: first second");
    unsetenv("TMPDIR");
    assert_string_equal(read_text("libm.so"), "earlier");
    assert_int_equal(count_entries("."), 2);
}

TEST(a_process_that_ignores_its_children_can_make_a_library) {
    build_negation();
    signal(SIGCHLD, SIG_IGN);
    wf_status status = wf_compile_to_object(graph, "libm.so", NULL, NULL);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(status, WF_OK);
    assert_memory_equal(read_text("libm.so"), "\177ELF", 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(two_objects_link_into_one_program),
        PROGRAM_TEST(two_static_libraries_link_into_one_program),
        PROGRAM_TEST(two_shared_libraries_link_into_one_program),
        PROGRAM_TEST(a_static_and_a_shared_library_link_into_one_program),
        PROGRAM_TEST(a_shared_library_exports_its_entry_and_the_runtimes_header_alone),
        PROGRAM_TEST(a_shared_library_brings_the_libraries_that_its_model_needs),
        PROGRAM_TEST(the_command_writes_the_same_bytes_from_any_folder),
        PROGRAM_TEST(a_missing_or_failing_tool_is_named_and_leaves_the_earlier_library),
        PROGRAM_TEST(a_process_that_ignores_its_children_can_make_a_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
