// The polynomials that the math functions evaluate. coefficients.c says what each one fits.
#ifndef PASSES_MATH_COEFFICIENTS_H
#define PASSES_MATH_COEFFICIENTS_H

enum {
    MAX_COEFFICIENTS = 19
};

// From the constant term up.
typedef struct coefficient_list {
    int count;
    double values[MAX_COEFFICIENTS];
} coefficient_list;

typedef struct coefficients {
    coefficient_list float32;
    coefficient_list float64;
} coefficients;

extern const coefficients exp_coefficients;
extern const coefficients expm1_coefficients;
extern const coefficients tanh_coefficients;
extern const coefficients sigmoid_coefficients;
extern const coefficients log_coefficients;
extern const coefficients atanh_coefficients;
extern const coefficients sin_coefficients;
extern const coefficients tan_coefficients;
extern const coefficients atan_coefficients;
extern const coefficients asin_coefficients;
extern const coefficients erf_coefficients;
extern const coefficients erf_denominator;
extern const coefficients erfc_coefficients;
extern const coefficients erfc_denominator;

#endif
