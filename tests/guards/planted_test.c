// The guards can fail: they catch an overrun of one element in each kind of buffer.
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ir/loop_program.h"
#include "tests/guards/guards.h"
#include "tests/support/programs.h"

// No buffer's size is then a multiple of a cache line.
enum {
    LENGTH = 37
};

static struct {
    loop_buffer_kind kind;
    int64_t shift;
    bool skips_stores;
} planted;

// Loads and stores move alike, so a temporary still gives the right values.
static void move_access(const loop_value *value, __attribute__((unused)) void *unused) {
    loop_instruction *access = (loop_instruction *)&value->is;
    if (!loop_is_access(value) || access->buffer->kind != planted.kind) {
        return;
    }
    access->index = ir_size_offset(access->index, planted.shift);
    if (planted.skips_stores && access->op == LOOP_STORE) {
        *access = (loop_instruction){LOOP_CONSTANT, WF_INT64, 1};
    }
}

static void plant(const loop_program *program) {
    for (size_t i = 0; i < program->steps.count; i++) {
        const loop_kernel *kernel = program->steps.items[i].kernel;
        for (size_t s = 0; kernel != NULL && s < kernel->stages.count; s++) {
            loop_visit(kernel->stages.items[s].nest.block, move_access, NULL);
        }
    }
}

// It has every kind of buffer.
static wf_program *compile_with_bug(void) {
    restart_graph();
    wf_tensor *weights = wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(LENGTH)));
    wf_tensor *rows = wf_softmax(wf_multiply(float_input("x", "3, 37"), weights));
    wf_output("y", wf_add(wf_sort(rows, 1, NULL), SCALAR(1)));
    wf_program *program = compile_apart(graph, NULL, plant, NULL);
    assert_non_null(program);
    return program;
}

static wf_array run_on_side(const wf_program *program, guard_side side) {
    wf_array input = sample_floats(WF_SHAPE(3, LENGTH));
    wf_array output = {0};
    guarded_run run = {wf_program_model(program), &input, 1, &output, 1, {0}, side, true};
    assert_int_equal(run_guarded(&run, NULL), WF_OK);
    return output;
}

static bool faults(loop_buffer_kind kind, int64_t shift) {
    planted.kind = kind;
    planted.shift = shift;
    planted.skips_stores = false;
    wf_program *program = compile_with_bug();
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        run_on_side(program, shift < 0 ? GUARD_START : GUARD_END);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    wf_program_free(program);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

TEST(one_element_past_either_end_of_any_buffer_faults) {
    assert_false(faults(LOOP_BUFFER_INPUT, 0));
    for (loop_buffer_kind kind = LOOP_BUFFER_INPUT; kind <= LOOP_BUFFER_SCRATCH; kind++) {
        assert_true(faults(kind, -1));
        assert_true(faults(kind, 1));
    }
}

TEST(the_poisons_show_memory_that_is_never_written) {
    planted.shift = 0;
    planted.skips_stores = true;
    for (planted.kind = LOOP_BUFFER_TEMPORARY; planted.kind <= LOOP_BUFFER_SCRATCH;
         planted.kind++) {
        wf_program *program = compile_with_bug();
        wf_array first = run_on_side(program, GUARD_START);
        wf_array second = run_on_side(program, GUARD_END);
        assert_memory_not_equal(first.data, second.data, first.capacity);
        wf_array_release(&first);
        wf_array_release(&second);
        wf_program_free(program);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(one_element_past_either_end_of_any_buffer_faults),
        PROGRAM_TEST(the_poisons_show_memory_that_is_never_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
