// Math functions beside the C library's, complex numbers and casts.
#include <complex.h>

#include "tests/support/ops.h"

static long double rsqrtl(long double x) {
    return 1 / sqrtl(x);
}

static long double sigmoidl(long double x) {
    return 1 / (1 + expl(-x));
}

static long double complex crsqrtl(long double complex z) {
    return 1 / csqrtl(z);
}

static long double complex cexpm1l(long double complex z) {
    return cexpl(z) - 1;
}

static long double complex clog1pl(long double complex z) {
    return clogl(1 + z);
}

static long double complex csigmoidl(long double complex z) {
    return 1 / (1 + cexpl(-z));
}

static const struct {
    wf_tensor *(*op)(wf_tensor *);
    long double (*real)(long double);
    long double complex (*of_complex)(long double complex);
} functions[] = {
    {wf_sqrt, sqrtl, csqrtl},
    {wf_rsqrt, rsqrtl, crsqrtl},
    {wf_exp, expl, cexpl},
    {wf_expm1, expm1l, cexpm1l},
    {wf_log, logl, clogl},
    {wf_log1p, log1pl, clog1pl},
    {wf_sigmoid, sigmoidl, csigmoidl},
    {wf_sin, sinl, csinl},
    {wf_cos, cosl, ccosl},
    {wf_tan, tanl, ctanl},
    {wf_asin, asinl, casinl},
    {wf_acos, acosl, cacosl},
    {wf_atan, atanl, catanl},
    {wf_sinh, sinhl, csinhl},
    {wf_cosh, coshl, ccoshl},
    {wf_tanh, tanhl, ctanhl},
    {wf_asinh, asinhl, casinhl},
    {wf_acosh, acoshl, cacoshl},
    {wf_atanh, atanhl, catanhl},
};

TEST(functions_of_floats_agree_with_the_c_library) {
    wf_tensor *x = INPUT(WF_FLOAT64, "3", -0.25, 0.75, 3);
    for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++) {
        long double (*real)(long double) = functions[i].real;
        assert_tensor(functions[i].op(x), "float64[3]", real(-0.25), real(0.75), real(3));
    }
    assert_tensor(wf_erf(x), "float64[3]", erfl(-0.25), erfl(0.75), erfl(3));
    assert_tensor(wf_erfc(x), "float64[3]", erfcl(-0.25), erfcl(0.75), erfcl(3));
    assert_tensor(wf_atan2(x, SCALAR(-2)), "float64[3]", atan2l(-0.25, -2), atan2l(0.75, -2),
                  atan2l(3, -2));
    assert_tensor(wf_pow(x, SCALAR(3)), "float64[3]", -0.015625, 0.421875, 27);
}

TEST(functions_of_complex_numbers_agree_in_every_quadrant) {
    const long double points[] = {0.5, 0.25, -2, 0.75, -0.125, -2, 3, -0.5, 0x1p-20, 0x1p-21};
    enum {
        COUNT = sizeof(points) / sizeof(points[0])
    };
    wf_tensor *z = fed_input(WF_COMPLEX64, "5", (numbers){points, COUNT});
    for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++) {
        long double expected[COUNT];
        for (size_t j = 0; j < COUNT; j += 2) {
            long double complex value = functions[i].of_complex(points[j] + points[j + 1] * I);
            expected[j] = creall(value);
            expected[j + 1] = cimagl(value);
        }
        check_tensor(functions[i].op(z), "complex64[5]", (numbers){expected, COUNT}, __FILE__,
                     __LINE__);
    }
}

TEST(complex_functions_hold_on_cuts_and_at_extremes) {
    assert_tensor(wf_sqrt(INPUT(WF_COMPLEX64, "3", -4, 0.0, -4, -0.0, 0, 0)), "complex64[3]", 0, 2,
                  0, -2, 0, 0);
    assert_tensor(wf_tanh(INPUT(WF_COMPLEX64, "", -200, 1)), "complex64[]", -1, 0);
    assert_tensor(wf_sigmoid(INPUT(WF_COMPLEX64, "2", -200, 1, 200, 1)), "complex64[2]", 0, 0, 1,
                  0);
    assert_tensor(wf_exp(INPUT(WF_COMPLEX64, "", 200, 0)), "complex64[]", INFINITY, 0);
    wf_tensor *base = INPUT(WF_COMPLEX128, "3", 2, 1, 0, 0, 0, 0);
    assert_tensor(wf_pow(base, INPUT(WF_COMPLEX128, "3", 2, 0, 2, 0, 0, 0)), "complex128[3]", 3, 4,
                  0, 0, 1, 0);
    assert_tensor(wf_pow(base, SCALAR(5)), "complex128[3]", -38, 41, 0, 0, 0, 0);
    wf_tensor *two = wf_constant(graph, WF_COMPLEX64, WF_SHAPE(1, 1), (float[]){2, 0}, 1);
    assert_tensor(wf_pow(INPUT(WF_COMPLEX64, "", 2, 1), two), "complex64[1, 1]", 3, 4);
}

TEST(complex_numbers_come_apart_and_together) {
    wf_tensor *z = wf_complex(FLOATS("2", 3, 0), SCALAR(4));
    assert_tensor(wf_conj(z), "complex64[2]", 3, -4, 0, -4);
    assert_tensor(wf_concat(WF_LIST(wf_real(z), wf_imag(z), wf_complex_abs(z), wf_angle(z)), 0),
                  "float32[8]", 3, 0, 4, 4, 5, 4, atan2(4, 3), M_PI / 2);
    wf_tensor *x = FLOATS("2", -1, 2);
    assert_tensor(wf_concat(WF_LIST(wf_real(x), wf_imag(x), wf_conj(x), wf_angle(x)), 0),
                  "float32[8]", -1, 2, 0, 0, -1, 2, M_PI, 0);
}

TEST(casts_truncate_saturate_and_drop_imaginary_parts) {
    wf_tensor *x = FLOATS("4", -1.75, 1e20, NAN, 0);
    assert_tensor(wf_to_int32(x), "int32[4]", -1, INT32_MAX, 0, 0);
    assert_tensor(wf_to_int64(x), "int64[4]", -1, INT64_MAX, 0, 0);
    assert_tensor(wf_cast(x, WF_BOOL), "bool[4]", 1, 1, 1, 0);
    assert_tensor(wf_to_float(INPUT(WF_COMPLEX128, "", 1.5, 2)), "float32[]", 1.5);
    assert_tensor(wf_cast(INPUT(WF_COMPLEX64, "", 1.5, 2), WF_COMPLEX128), "complex128[]", 1.5, 2);
    assert_tensor(wf_cast(BOOLS("", 1), WF_COMPLEX64), "complex64[]", 1, 0);
    assert_fails(wf_cast(x, WF_NO_DTYPE), "0 is not a dtype");
}

TEST(a_bitcast_between_widths_adds_or_takes_an_axis) {
    assert_tensor(wf_bitcast(FLOATS("1", 1), WF_UINT32), "uint32[1]", 0x3f800000);
    assert_tensor(wf_bitcast(INTS("2", 0x04030201, -2), WF_INT8), "int8[2, 4]", 1, 2, 3, 4, -2, -1,
                  -1, -1);
    assert_tensor(wf_bitcast(INPUT(WF_INT8, "2, 2", 1, 2, -1, 0), WF_INT16), "int16[2]", 0x0201,
                  255);
    assert_tensor(wf_bitcast(FLOATS("2, 2", 1), WF_COMPLEX64), "complex64[2]", 1, 2, 3, 4);
    assert_tensor(wf_bitcast(INPUT(WF_COMPLEX64, "1", 0, 1), WF_UINT64), "uint64[1]",
                  UINT64_C(0x3f80000000000000));
    assert_fails(wf_bitcast(INTS("3", 0), WF_FLOAT64),
                 "to be read as float64, int32[3] needs a last size of 2");
    assert_fails(wf_bitcast(INTS("3", 0), WF_BOOL), "as bools");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(functions_of_floats_agree_with_the_c_library),
        WITH_FIXED_SIZES(functions_of_complex_numbers_agree_in_every_quadrant),
        WITH_FIXED_SIZES(complex_functions_hold_on_cuts_and_at_extremes),
        WITH_FIXED_SIZES(complex_numbers_come_apart_and_together),
        WITH_FIXED_SIZES(casts_truncate_saturate_and_drop_imaginary_parts),
        WITH_ANY_SIZES(a_bitcast_between_widths_adds_or_takes_an_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
