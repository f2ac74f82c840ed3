// Choosing a target, and the code for AArch64. tests/aarch64/ runs that code.
#include <elf.h>
#include <string.h>

#include "ir/target.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static const wf_compile_options aarch64 = {.target = "aarch64-linux-gnu"};

static int machine_of_object(const char *target) {
    wf_compile_options options = {.target = target};
    assert_int_equal(wf_compile_to_object(graph, "model.o", &options, NULL), WF_OK);
    Elf64_Ehdr header;
    memcpy(&header, read_text("model.o"), sizeof(header));
    return header.e_machine;
}

TEST(a_triple_chooses_the_machine_and_may_name_a_vendor) {
    wf_output("y", wf_negative(float_input("x", "n")));
    assert_int_equal(machine_of_object("aarch64-linux-gnu"), EM_AARCH64);
    assert_int_equal(machine_of_object("aarch64-unknown-linux-gnu"), EM_AARCH64);
    assert_int_equal(machine_of_object("x86_64-pc-linux-gnu"), EM_X86_64);
}

static void assert_refused(const char *target, const char *cpu, wf_status code, const char *part) {
    wf_error error;
    wf_compile_options options = {.target = target, .cpu = cpu};
    assert_int_equal(wf_compile_to_object(graph, "model.o", &options, &error), code);
    assert_contains(error.message, part);
}

static const char *foreign_triple(void) {
    return strcmp(ir_host_architecture()->triple, aarch64.target) == 0 ? "x86_64-linux-gnu"
                                                                       : aarch64.target;
}

TEST(an_unknown_target_or_another_target_s_cpu_is_refused) {
    wf_output("y", wf_negative(float_input("x", "n")));
    assert_refused("aarch64-apple-darwin", NULL, WF_UNIMPLEMENTED,
                   "\"aarch64-apple-darwin\"; the choices are x86_64-linux-gnu, aarch64-linux-gnu");
    assert_refused(aarch64.target, "x86-64-v3", WF_INVALID_ARGUMENT,
                   "\"x86-64-v3\" belongs to x86_64-linux-gnu, but the target is aarch64");
    assert_refused("x86_64-linux-gnu", "armv8-a", WF_INVALID_ARGUMENT, "belongs to aarch64");
    assert_refused(foreign_triple(), "native", WF_INVALID_ARGUMENT, "\"native\" belongs to");
    assert_refused(aarch64.target, "z80", WF_INVALID_ARGUMENT, "armv8-a");
}

TEST(the_jit_takes_only_this_machine) {
    wf_output("y", wf_negative(float_input("x", "n")));
    compiled(&(wf_compile_options){.target = ir_host_architecture()->triple});
    wf_error error;
    assert_null(wf_compile(graph, &(wf_compile_options){.target = foreign_triple()}, &error));
    assert_contains(error.message, "cannot run on this machine");
}

TEST(softmax_is_vector_code_with_no_call_of_exp) {
    wf_output("y", wf_softmax(float_input("x", "n, 1024")));
    const char *code = dumped("asm", &aarch64);
    assert_contains(code, "fmla\tv");
    assert_int_equal(count_occurrences(code, "expf"), 0);
}

// A tile that overflowed the registers would move or spill its sums at each step.
TEST(the_sums_of_a_matmul_stay_in_registers) {
    wf_output("y", wf_matmul(float_input("x", "96, 256"), float_input("w", "256, 64"), NULL));
    const char *code = dumped("asm", &aarch64);
    assert_true(count_occurrences(code, "fmla\tv") >= 16);
    assert_int_equal(count_occurrences(code, "mov\tv"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_triple_chooses_the_machine_and_may_name_a_vendor),
        PROGRAM_TEST(an_unknown_target_or_another_target_s_cpu_is_refused),
        PROGRAM_TEST(the_jit_takes_only_this_machine),
        PROGRAM_TEST(softmax_is_vector_code_with_no_call_of_exp),
        PROGRAM_TEST(the_sums_of_a_matmul_stay_in_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
