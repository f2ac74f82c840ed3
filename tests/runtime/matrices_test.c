// The routines of linear algebra at each CPU level, checked by what is left of their equations.
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "runtime/integers.h"
#include "runtime/run.h"
#include "tests/support/random_bits.h"
#include "tests/support/test.h"

typedef struct setting {
    rt_cpu_level level;
    wf_dtype dtype;
    int64_t parts; // 2 if complex
} setting;

static setting now;
static rt_routine *routine;
static rt_rows arrays[3];
static rt_cpu_level running_level;

static void call_routine(rt_run *run, const wf_array *inputs) {
    (void)inputs;
    run->cpu_level = running_level;
    routine(run, arrays);
}

static rt_rows new_matrix(int64_t count) {
    int64_t length = count * now.parts;
    return (rt_rows){test_calloc((size_t)length, wf_dtype_size(now.dtype)), now.dtype, 1, length};
}

static double complex get(rt_rows a, int64_t index) {
    double parts[2] = {0};
    for (int64_t i = 0; i < now.parts; i++) {
        int64_t at = index * now.parts + i;
        parts[i] = now.dtype == WF_FLOAT32 ? ((float *)a.data)[at] : ((double *)a.data)[at];
    }
    return parts[0] + parts[1] * I;
}

static void set(rt_rows a, int64_t index, double complex value) {
    for (int64_t i = 0; i < now.parts; i++) {
        double part = i == 0 ? creal(value) : cimag(value);
        if (now.dtype == WF_FLOAT32) {
            ((float *)a.data)[index * now.parts + i] = (float)part;
        } else {
            ((double *)a.data)[index * now.parts + i] = part;
        }
    }
}

static rt_rows noise(int64_t count) {
    uint64_t state = UINT64_C(88172645463325252) + (uint64_t)count;
    rt_rows a = new_matrix(count);
    for (int64_t i = 0; i < count; i++) {
        double real = (double)(random_bits(&state) % 2001) / 1000 - 1;
        set(a, i, real + ((double)(random_bits(&state) % 2001) / 1000 - 1) * I);
    }
    return a;
}

// `b` has no data if the routine takes none. One thread at the model's level, and three at the
// processor's, must give the same bits.
static rt_rows result_of(rt_routine *wanted, rt_rows a, rt_rows b, int64_t count) {
    wf_model model = {
        .abi_version = WF_RUNTIME_VERSION, .cpu_level = now.level, .entry = call_routine};
    rt_rows results[] = {new_matrix(count), new_matrix(count)};
    routine = wanted;
    for (int i = 0; i < 2; i++) {
        arrays[0] = a;
        arrays[1] = b;
        arrays[b.data == NULL ? 1 : 2] = results[i];
        running_level = i == 0 ? now.level : rt_host_cpu_level();
        wf_run_options options = {.threads = 1 + 2 * i};
        assert_int_equal(wf_model_run(&model, NULL, 0, NULL, 0, &options, NULL), WF_OK);
    }
    assert_memory_equal(results[0].data, results[1].data,
                        (size_t)results[0].length * wf_dtype_size(now.dtype));
    test_free(results[1].data);
    return results[0];
}

// `scale` is the sum of the magnitudes of the terms that made `got`.
static void assert_near(double complex got, double complex expected, double scale) {
    assert_true(cabs(got - expected) <= scale * (now.dtype == WF_FLOAT32 ? 1e-5 : 2e-14));
}

static void for_each_setting(void (*check)(int64_t n, int64_t k)) {
    static const int64_t sizes[][2] = {{1, 1},   {3, 2},   {4, 3},   {9, 17},
                                       {16, 65}, {33, 40}, {197, 1}, {203, 330}};
    for (int kind = 0; kind < 12; kind++) {
        rt_cpu_level level = (rt_cpu_level)least(RT_CPU_SSE4 + (kind / 4), rt_host_cpu_level());
        now = (setting){level, kind % 2 == 0 ? WF_FLOAT32 : WF_FLOAT64, 1 + (kind / 2 % 2)};
        for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
            check(sizes[i][0], sizes[i][1]);
        }
    }
}

static void add_to_diagonal(rt_rows a, int64_t n, bool spoils_upper_triangle) {
    for (int64_t i = 0; i < n; i++) {
        set(a, i * n + i, creal(get(a, i * n + i)) + 2 * (double)n);
        for (int64_t row = 0; spoils_upper_triangle && row < i; row++) {
            set(a, i * n + row, NAN);
        }
    }
}

// Of many columns, it checks the last and every 13th before it.
static void check_system(int64_t n, int64_t k, bool is_lower) {
    rt_rows a = noise(n * n);
    rt_rows b = noise(n * k);
    int64_t stride = is_lower ? n : n + 1;
    if (is_lower) {
        add_to_diagonal(a, n, true);
    }
    rt_rows x = result_of(is_lower ? wf_rt_solve_lower : wf_rt_solve, a, b, stride * k);
    for (int64_t column = k - 1; column >= 0; column -= k > 100 ? 13 : 1) {
        assert_true(is_lower || get(x, column * stride + n) == 0);
        for (int64_t row = 0; row < n; row++) {
            double complex sum = 0;
            double scale = 0;
            for (int64_t i = 0; i < (is_lower ? row + 1 : n); i++) {
                double complex term = get(a, i * n + row) * get(x, column * stride + i);
                sum += term;
                scale += fabs(creal(term)) + fabs(cimag(term));
            }
            assert_near(sum, get(b, column * n + row), scale);
        }
    }
    test_free(a.data);
    test_free(b.data);
    test_free(x.data);
}

static void check_systems(int64_t n, int64_t k) {
    check_system(n, k, false);
    check_system(n, k, true);
}

TEST(solutions_meet_their_equations) {
    for_each_setting(check_systems);
}

static void check_cholesky(int64_t n, int64_t k) {
    (void)k;
    rt_rows a = noise(n * n);
    add_to_diagonal(a, n, true);
    rt_rows factor = result_of(wf_rt_cholesky, a, (rt_rows){0}, n * n);
    for (int64_t at = 0; at < n * n; at += n > 100 ? 5 : 1) {
        int64_t row = at % n;
        double complex sum = 0;
        for (int64_t i = 0; i <= at / n; i++) {
            sum += get(factor, i * n + row) * conj(get(factor, i * n + at / n));
        }
        assert_true(row >= at / n || get(factor, at) == 0);
        assert_near(sum, row >= at / n ? get(a, at) : sum, row == at / n ? (double)n : 1);
    }
    test_free(factor.data);
    set(a, n * n - 1, 0);
    factor = result_of(wf_rt_cholesky, a, (rt_rows){0}, n * n);
    assert_true(isnan(creal(get(factor, 0))) && isnan(creal(get(factor, n - 1))));
    test_free(factor.data);
    test_free(a.data);
}

TEST(a_cholesky_factor_gives_its_matrix_again_or_is_nan) {
    for_each_setting(check_cholesky);
}

static void check_repeated_row(int64_t n, int64_t k) {
    if (n == 1 || now.parts == 2) {
        return;
    }
    rt_rows a = noise(n * n);
    rt_rows b = noise(n * k);
    for (int64_t column = 0; column < n; column++) {
        set(a, column * n + n - 1, get(a, column * n));
    }
    rt_rows x = result_of(wf_rt_solve, a, b, (n + 1) * k);
    assert_true(get(x, n) == 1 && get(x, (n + 1) * k - 1) == 1);
    test_free(a.data);
    test_free(b.data);
    test_free(x.data);
}

TEST(a_repeated_row_cancels_exactly) {
    for_each_setting(check_repeated_row);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solutions_meet_their_equations),
        cmocka_unit_test(a_cholesky_factor_gives_its_matrix_again_or_is_nan),
        cmocka_unit_test(a_repeated_row_cancels_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
