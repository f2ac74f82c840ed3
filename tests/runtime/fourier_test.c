// Fourier transforms in kernels: their tiles, their plans and their memory.
#include <complex.h>
#include <pthread.h>
#include <string.h>

#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

enum {
    // More lengths than there are kept plans.
    LONGEST = 100,
    CALLERS = 3,
};

static const wf_program *power_spectrum(const char *sizes, bool optimize) {
    restart_graph();
    wf_tensor *x = float_input("x", sizes);
    wf_tensor *positions = wf_range(SCALAR(0), wf_dim(x, -1), SCALAR(1));
    wf_tensor *window = wf_add(wf_to_float(positions), SCALAR(1));
    wf_tensor *spectrum = wf_fft(wf_complex(wf_divide(x, window), SCALAR(0)));
    wf_output("y", wf_square(wf_abs(spectrum)));
    return compiled(&(wf_compile_options){.unoptimized = !optimize});
}

// Straight from the definition.
static bool is_power_spectrum(const float *signal, const float *powers, int length) {
    for (int k = 0; k < length; k++) {
        double complex sum = 0;
        for (int j = 0; j < length; j++) {
            sum += (double)signal[j] / (j + 1) * cexp(-2 * M_PI * I * j * k / length);
        }
        if (!(fabs(powers[k] - pow(cabs(sum), 2)) < 1e-4)) {
            return false;
        }
    }
    return true;
}

TEST(every_tile_transforms_its_own_rows) {
    static const char *const sizes[] = {"37, 29, 7", "a, 29, 7", "a, b, n"};
    wf_array x = sample_floats(WF_SHAPE(37, 29, 7));
    for (size_t i = 0; i < 2 * IR_COUNT(sizes); i++) {
        wf_array y = run_on(power_spectrum(sizes[i / 2], i % 2 == 0), x, NULL);
        for (int64_t at = 0; at < wf_array_count(&x); at += 7) {
            assert_true(is_power_spectrum((float *)x.data + at, (float *)y.data + at, 7));
        }
    }
}

TEST(a_power_spectrum_is_one_kernel_whose_memory_does_not_grow_with_the_batch) {
    const wf_program *program = power_spectrum("n, 1024", true);
    assert_int_equal(count_occurrences(dumped("kernels", NULL), "kernel"), 1);
    assert_contains(dumped("loops", NULL), " = fft(t");
    assert_int_equal(SCRATCH_BYTES(program, WF_SHAPE(100000, 1024)),
                     SCRATCH_BYTES(program, WF_SHAPE(100, 1024)));
}

TEST(complex_inputs_and_outputs_are_not_copied) {
    wf_output("y", wf_fft(wf_input(graph, "x", WF_COMPLEX64, "rows, n")));
    assert_contains(dumped("loops", NULL), "output0 = fft(input0)");
    assert_int_equal(count_occurrences(dumped("loops", NULL), "stage"), 1);
}

// Runs the graph on `count` floats, with its input and its output at each alignment.
static void assert_repeatable(wf_dtype dtype, wf_shape shape, size_t count) {
    const wf_program *program = compiled(NULL);
    const size_t bytes = count * sizeof(float);
    wf_shape roomy = WF_SHAPE(2 * (int64_t)count);
    const float *original = sample_floats(roomy).data;
    float *from = sample_floats(roomy).data;
    float *to = sample_floats(roomy).data;
    wf_array expected = run_on(program, wf_array_wrap(dtype, shape, from), &(wf_run_options){1});
    size_t result_bytes = (size_t)wf_array_count(&expected) * wf_dtype_size(expected.dtype);
    for (size_t i = 0; i < 4; i++) {
        wf_array x = wf_array_wrap(dtype, shape, memcpy(from + (i / 2 * 2), original, bytes));
        wf_array y = wf_array_buffer(to + (i % 2 * 2), result_bytes);
        assert_int_equal(wf_run(program, &x, 1, &y, 1, &(wf_run_options){(int)i + 1}, NULL), WF_OK);
        assert_memory_equal(y.data, expected.data, result_bytes);
        assert_memory_equal(x.data, original, bytes);
    }
}

TEST(bits_depend_on_neither_threads_nor_alignment_and_inputs_are_kept) {
    static const char *const sizes[] = {"100, 256", "4001, 6", "1003, 32"};
    const wf_shape shapes[] = {WF_SHAPE(100, 256), WF_SHAPE(4001, 6), WF_SHAPE(1003, 32)};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        size_t count = (size_t)(shapes[i].sizes[0] * shapes[i].sizes[1]);
        restart_graph();
        wf_output("y", wf_rfft(float_input("x", sizes[i]), NULL));
        assert_repeatable(WF_FLOAT32, shapes[i], count);
        restart_graph();
        wf_output("y", wf_fft(wf_input(graph, "x", WF_COMPLEX64, sizes[i])));
        assert_repeatable(WF_COMPLEX64, shapes[i], 2 * count);
        restart_graph();
        wf_output("y", wf_irfft(wf_input(graph, "x", WF_COMPLEX64, sizes[i]), NULL));
        assert_repeatable(WF_COMPLEX64, shapes[i], 2 * count);
    }
}

TEST(a_short_row_has_the_same_bits_at_any_place_in_its_group) {
    wf_output("y", wf_fft(wf_input(graph, "x", WF_COMPLEX64, "rows, n")));
    const wf_program *program = compiled(NULL);
    const float *signals = sample_floats(WF_SHAPE(2, 19, 33)).data;
    for (int64_t n = 1; n <= 33; n++) {
        wf_array all = run_on(program, wf_array_wrap(WF_COMPLEX64, WF_SHAPE(19, n), signals), NULL);
        for (int64_t at = 0; at < n * 2 * 19; at += 2 * n) {
            wf_array row = wf_array_wrap(WF_COMPLEX64, WF_SHAPE(1, n), signals + at);
            float spectrum[2 * 33];
            wf_array y = wf_array_buffer(spectrum, sizeof(spectrum));
            assert_int_equal(wf_run(program, &row, 1, &y, 1, NULL, NULL), WF_OK);
            assert_memory_equal(spectrum, (float *)all.data + at, 2 * n * sizeof(float));
        }
    }
}

typedef struct caller {
    const wf_program *program;
    const float *signal;
    int step;
    int right_count;
} caller;

static void *run_every_length(void *argument) {
    caller *self = argument;
    float powers[LONGEST];
    for (int i = 0; i < LONGEST; i++) {
        int length = 1 + (i * self->step % LONGEST);
        wf_array x = wf_array_wrap(WF_FLOAT32, WF_SHAPE(length), self->signal);
        wf_array y = wf_array_buffer(powers, sizeof(powers));
        self->right_count += wf_run(self->program, &x, 1, &y, 1, NULL, NULL) == WF_OK &&
                             is_power_spectrum(self->signal, powers, length);
    }
    return NULL;
}

TEST(callers_at_the_same_time_may_need_more_plans_than_are_kept) {
    static const int steps[CALLERS] = {1, 3, 7};
    const wf_program *program = power_spectrum("n", true);
    caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){program, sample_floats(WF_SHAPE(LONGEST)).data, steps[i]};
        assert_int_equal(pthread_create(&threads[i], NULL, run_every_length, &callers[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(callers[i].right_count, LONGEST);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(every_tile_transforms_its_own_rows),
        PROGRAM_TEST(a_power_spectrum_is_one_kernel_whose_memory_does_not_grow_with_the_batch),
        PROGRAM_TEST(complex_inputs_and_outputs_are_not_copied),
        PROGRAM_TEST(bits_depend_on_neither_threads_nor_alignment_and_inputs_are_kept),
        PROGRAM_TEST(a_short_row_has_the_same_bits_at_any_place_in_its_group),
        PROGRAM_TEST(callers_at_the_same_time_may_need_more_plans_than_are_kept),
    };
    return WEFT_FFTW ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
}
