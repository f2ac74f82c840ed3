// What a program with a model in it costs: its size, its libraries, its memory and its threads.
#include <sys/stat.h>

#include "tests/support/commands.h"
#include "tests/support/folder.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    MOST_CODE_BYTES = 150 * 1000
};

static const int64_t widths[] = {784, 256, 128, 10};

// Returns the probabilities of ten classes.
static wf_tensor *build_mlp(const char *sizes) {
    wf_tensor *x = float_input("x", sizes);
    for (size_t i = 1; i < IR_COUNT(widths); i++) {
        wf_array weights = sample_floats(WF_SHAPE(widths[i - 1], widths[i]));
        x = wf_matmul(i == 1 ? x : wf_relu(x), wf_convert_to_tensor(graph, weights), NULL);
        x = wf_add(x, wf_convert_to_tensor(graph, sample_floats(WF_SHAPE(widths[i]))));
    }
    return wf_softmax(x);
}

// The sanitizers replace malloc(), and add libraries and code.
static void skip_if_sanitized(void) {
    if (IS_SANITIZED) {
        skip();
    }
}

TEST(a_stripped_mlp_program_is_small_and_needs_only_the_c_library) {
    skip_if_sanitized();
    wf_output("y", build_mlp("batch, 784"));
    write_object("libmlp.a", NULL);
    write_text("user.c", "#include \"mlp.h\"\nstatic float x[784], y[10];\n"
                         "int main(void) { return mlp_run(1, x, y, NULL, NULL) || y[9] <= 0; }\n");
    assert_succeeds(C_COMPILER, "-s", "user.c", "libmlp.a", "-lm", "-pthread", "-o", "user");
    assert_succeeds("./user");
    size_t weight_bytes = 0;
    for (size_t i = 1; i < IR_COUNT(widths); i++) {
        weight_bytes += (size_t)((widths[i - 1] + 1) * widths[i]) * sizeof(float);
    }
    struct stat facts;
    assert_int_equal(stat("user", &facts), 0);
    print_message("%zu bytes beside the weights\n", (size_t)facts.st_size - weight_bytes);
    assert_in_range(facts.st_size, weight_bytes, weight_bytes + MOST_CODE_BYTES);
    assert_succeeds(
        "sh", "-c",
        "readelf -d user | grep NEEDED | grep -v 'lib[cm].so\\|ld-linux' | cat > others");
    assert_string_equal(read_text("others"), "");
}

static void assert_takes_nothing(wf_tensor *result) {
    wf_output("y", result);
    write_object("libmlp.a", &(wf_compile_options){.cpu = "native"});
    assert_succeeds(C_COMPILER, "-include", "mlp.h", "-I", INCLUDE_FOLDER, COUNT_SOURCE, "libmlp.a",
                    "-lm", "-pthread", "-o", "count");
    assert_succeeds("./count");
    assert_string_equal(read_text("counts"), "0 allocations and 0 threads, then some and some");
    restart_graph();
}

TEST(with_scratch_and_one_thread_a_fixed_size_model_takes_no_memory_and_no_thread) {
    skip_if_sanitized();
    assert_takes_nothing(build_mlp("256, 784"));
    wf_tensor *x = float_input("x", "500, 500");
    wf_tensor *shuffled = wf_gather(wf_sort(x, 1, NULL), wf_argmax(x, 0, NULL), 0, NULL);
    wf_tensor *noise = wf_random_normal(graph, WF_SIZES(500, 500), NULL);
    assert_takes_nothing(wf_matmul(wf_cumsum(shuffled, 0, NULL), noise, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_stripped_mlp_program_is_small_and_needs_only_the_c_library),
        PROGRAM_TEST(with_scratch_and_one_thread_a_fixed_size_model_takes_no_memory_and_no_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
