// The distributions. Every draw is seeded, and the exact values are TensorFlow 2.19's.
#include <float.h>

#include "ir/containers.h"
#include "tests/support/draws.h"
#include "tests/support/graph_text.h"

enum {
    SAMPLES = 400001,
    BINS = 50,
};

static const wf_dtype float_dtypes[] = {WF_FLOAT32, WF_FLOAT64};

#define UNIFORM(shape, ...) \
    wf_random_uniform(graph, shape, &(wf_uniform_options){.seed = WF_SEED(2), __VA_ARGS__})
#define NORMAL(draw, shape, ...) \
    draw(graph, shape, &(wf_normal_options){.seed = WF_SEED(2), __VA_ARGS__})

static const wf_random_options seeded = {{2, true}};

#define assert_elements(array, type, ...) \
    assert_memory_equal((array).data, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

typedef struct summary {
    double least;
    double greatest;
    double mean;
    double deviation;
} summary;

static summary summarise(wf_array draw) {
    summary result = {INFINITY, -INFINITY};
    double squares = 0;
    for (int64_t i = 0; i < SAMPLES; i++) {
        double value = element_of(draw, i);
        result.least = fmin(result.least, value);
        result.greatest = fmax(result.greatest, value);
        result.mean += value / SAMPLES;
        squares += value * value / SAMPLES;
    }
    result.deviation = sqrt(squares - (result.mean * result.mean));
    return result;
}

// The moments must be within four standard errors, and the cumulative distribution must spread the
// values evenly.
static summary assert_distribution(wf_array draw, double mean, double deviation,
                                   double (*share_below)(double)) {
    summary found = summarise(draw);
    assert_true(fabs(found.mean - mean) < 4 * deviation / sqrt(SAMPLES));
    assert_true(fabs(found.deviation - deviation) < 4 * deviation / sqrt(2 * SAMPLES));
    int64_t counts[BINS] = {0};
    for (int64_t i = 0; i < SAMPLES; i++) {
        double share = share_below(element_of(draw, i));
        assert_true(share >= 0 && share < 1);
        counts[(int)(share * BINS)]++;
    }
    assert_even_counts(counts, BINS);
    return found;
}

static double share_from_minus_3_to_97(double x) {
    return (floor(x) + 3.5) / 100;
}

static double share_of_normal_5_by_3(double x) {
    return erfc((5 - x) / 3 / M_SQRT2) / 2;
}

static double share_of_truncated(double x) {
    return (1 + (erf(x / M_SQRT2) / erf(M_SQRT2))) / 2;
}

// Uniform -----------------------------------------------------------------------------------------

TEST(uniform_floats_have_tensorflows_bits) {
    wf_set_random_seed(graph, 1);
    assert_elements(first_draw(UNIFORM(WF_SIZES(2, 3), .dtype = WF_FLOAT32)), float, 0.40639675F,
                    0.8575996F, 0.05539584F, 0.08587229F, 0.4121536F, 0.03663087F);
    wf_set_random_seed(graph, 1);
    assert_elements(first_draw(UNIFORM(WF_SIZES(3), .dtype = WF_FLOAT64)), double,
                    0.2511744980841868, 0.44316677020093853, 0.2972296290781924);
    wf_set_random_seed(graph, 1);
    assert_elements(first_draw(UNIFORM(WF_SIZES(3), .minval = SCALAR(2), .maxval = SCALAR(5))),
                    float, 3.2191901F, 4.5727987F, 2.1661875F);
}

TEST(uniform_integers_are_tensorflows) {
    wf_set_random_seed(graph, 1);
    assert_tensor(UNIFORM(WF_SIZES(5), .minval = INTS("", -5), .maxval = SCALAR(1000)), "int32[5]",
                  759, 765, 457, 234, 816);
    assert_tensor(UNIFORM(WF_SIZES(3), .minval = SCALAR(-0x1p62),
                          .maxval = wf_scalar_int(graph, INT64_MAX), .dtype = WF_INT64),
                  "int64[3]", 5543304230270665935, -3888016201593972938, -2664811210180607628);
}

TEST(uniform_floats_spread_evenly_between_their_bounds) {
    for (size_t i = 0; i < IR_COUNT(float_dtypes); i++) {
        wf_array draw = first_draw(UNIFORM(WF_SIZES(SAMPLES), .minval = SCALAR(-3),
                                           .maxval = SCALAR(97), .dtype = float_dtypes[i]));
        assert_distribution(draw, 47, 100 / sqrt(12), share_from_minus_3_to_97);
    }
}

TEST(uniform_integers_reach_minval_and_stop_before_maxval) {
    static const wf_dtype dtypes[] = {WF_INT32, WF_INT64};
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        wf_array draw = first_draw(UNIFORM(WF_SIZES(SAMPLES), .minval = SCALAR(-3),
                                           .maxval = SCALAR(97), .dtype = dtypes[i]));
        summary found =
            assert_distribution(draw, 46.5, sqrt(9999.0 / 12), share_from_minus_3_to_97);
        assert_true(found.least == -3 && found.greatest == 96);
    }
}

TEST(parameters_broadcast_and_give_their_dtype) {
    wf_tensor *bounds = INPUT(WF_FLOAT64, "2", 7, 9);
    assert_tensor(UNIFORM(WF_SIZES(2, 2), .minval = bounds, .maxval = bounds), "float64[2, 2]", 7,
                  9, 7, 9);
    assert_tensor(NORMAL(wf_random_normal, WF_SIZES(2), .mean = bounds, .stddev = SCALAR(0)),
                  "float64[2]", 7, 9);
    assert_int_equal(wf_tensor_dtype(UNIFORM(WF_NO_SIZES, .maxval = wf_scalar_int(graph, 9))),
                     WF_FLOAT32);
    assert_empty(wf_random_normal(graph, WF_SIZES(INTS("", 3), 0), NULL), "float32[3, 0]");
}

TEST(integer_bounds_must_rise_unless_nothing_is_drawn) {
    UNIFORM(WF_SIZES(2), .minval = SCALAR(5), .maxval = SCALAR(5), .dtype = WF_INT32);
    assert_int_equal(wf_graph_status(graph, NULL), WF_INVALID_ARGUMENT);
    assert_fails(SCALAR(0), "random_uniform: maxval is 5, which is not above minval, 5");
    assert_fails(UNIFORM(WF_SIZES(99), .maxval = INTS("", -1)),
                 "INVALID_ARGUMENT: random_uniform: cannot draw element 0: maxval is -1, which is "
                 "not above minval, 0");
    assert_fails(UNIFORM(WF_SIZES(2), .minval = INTS("", 4), .maxval = INTS("", 4)), "maxval is 4");
    assert_fails(UNIFORM(WF_SIZES(INTS("", 2)), .maxval = SCALAR(0), .dtype = WF_INT64),
                 "maxval is 0");
    assert_empty(UNIFORM(WF_SIZES(INTS("", 0)), .maxval = INTS("", 0)), "int32[0]");
    assert_empty(UNIFORM(WF_SIZES(0), .maxval = SCALAR(0), .dtype = WF_INT32), "int32[0]");
}

TEST(a_draw_needs_a_shape_and_a_dtype_that_it_can_have) {
    assert_fails(UNIFORM(WF_SIZES(2), .dtype = WF_INT32), "a draw of int32 needs a maxval");
    assert_fails(UNIFORM(WF_SIZES(2), .maxval = INTS("2", 1)), "maxval must have rank 0");
    assert_fails(UNIFORM(WF_SIZES(2), .maxval = SCALAR(3), .dtype = WF_INT8), "values of int8");
    assert_fails(UNIFORM(WF_SIZES(2), .minval = INTS("", 1), .dtype = WF_FLOAT32),
                 "expected float32, not int32[]");
    assert_fails(NORMAL(wf_random_normal, WF_SIZES(2), .dtype = WF_INT32), "values of int32");
    assert_fails(NORMAL(wf_truncated_normal, WF_SIZES(2), .dtype = 99), "99 is not a dtype");
    assert_fails(UNIFORM(WF_SIZES(-2, -3), .dtype = WF_FLOAT32), "[-2, -3]");
    assert_fails(UNIFORM(WF_SIZES(INTS("2", 2, -9)), .dtype = WF_FLOAT32), "[2, -9]");
    assert_fails(UNIFORM(WF_SIZES(INPUT(WF_INT64, "", 0x1p60)), .dtype = WF_FLOAT32),
                 "RESOURCE_EXHAUSTED");
}

// Normal ------------------------------------------------------------------------------------------

TEST(normal_values_are_tensorflows) {
    wf_set_random_seed(graph, 1);
    assert_tensor(NORMAL(wf_random_normal, WF_SIZES(5), .dtype = WF_FLOAT32), "float32[5]",
                  -1.0467793, 0.8397046, 1.2358364, 2.0637853, 0.3037427);
    assert_tensor(NORMAL(wf_random_normal, WF_SIZES(3), .dtype = WF_FLOAT64), "float64[3]",
                  0.58105877128258, -1.557429113677359, 1.555896998265924);
}

TEST(normal_values_have_their_mean_and_deviation) {
    for (size_t i = 0; i < IR_COUNT(float_dtypes); i++) {
        wf_array draw = first_draw(NORMAL(wf_random_normal, WF_SIZES(SAMPLES), .mean = SCALAR(5),
                                          .stddev = SCALAR(3), .dtype = float_dtypes[i]));
        summary found = assert_distribution(draw, 5, 3, share_of_normal_5_by_3);
        assert_true(found.least < 5 - 12 && found.greatest > 5 + 12);
    }
}

TEST(truncated_values_fill_two_deviations_and_stay_inside) {
    double deviation = sqrt(1 - (4 * exp(-2) / sqrt(2 * M_PI) / erf(M_SQRT2)));
    for (size_t i = 0; i < IR_COUNT(float_dtypes); i++) {
        wf_array draw =
            first_draw(NORMAL(wf_truncated_normal, WF_SIZES(SAMPLES), .dtype = float_dtypes[i]));
        summary found = assert_distribution(draw, 0, deviation, share_of_truncated);
        assert_true(found.least > -2 && found.least < -1.999);
        assert_true(found.greatest < 2 && found.greatest > 1.999);
    }
    summary moved = summarise(first_draw(
        NORMAL(wf_truncated_normal, WF_SIZES(SAMPLES), .mean = SCALAR(9), .stddev = SCALAR(0.5))));
    assert_true(fabs(moved.least - 8) < 0.001 && fabs(moved.greatest - 10) < 0.001);
}

TEST(truncated_values_are_the_quantiles_of_the_uniform_ones) {
    for (size_t i = 0; i < IR_COUNT(float_dtypes); i++) {
        wf_dtype dtype = float_dtypes[i];
        wf_array shares = first_draw(UNIFORM(WF_SIZES(SAMPLES), .dtype = dtype));
        wf_array draw = first_draw(NORMAL(wf_truncated_normal, WF_SIZES(SAMPLES), .dtype = dtype));
        double epsilon = dtype == WF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
        for (int64_t k = 0; k < SAMPLES; k++) {
            double share = share_of_truncated(element_of(draw, k));
            assert_true(fabs(share - element_of(shares, k)) < 4 * epsilon);
        }
    }
}

// Choices -----------------------------------------------------------------------------------------

// Counts upwards in row-major order.
static wf_tensor *counting(int rows, int columns) {
    wf_tensor *limit = wf_scalar_int(graph, (int64_t)rows * columns);
    return wf_reshape(wf_range(wf_scalar_int(graph, 0), limit, wf_scalar_int(graph, 1)),
                      WF_SIZES(rows, columns));
}

static wf_tensor *crop_2_by_3(wf_tensor *element, void *whole) {
    (void)element;
    return wf_random_crop(whole, WF_SIZES(2, 3), &seeded);
}

static wf_tensor *shuffle_again(wf_tensor *element, void *rows) {
    (void)element;
    return wf_random_shuffle(rows, &seeded);
}

static wf_array draw_many_times(wf_map_body *body, wf_tensor *operand) {
    wf_tensor *trials = wf_zeros(graph, WF_BOOL, WF_SIZES(SAMPLES / 10));
    return first_draw(wf_map_fn(body, trials, &(wf_map_options){operand}));
}

TEST(a_crop_is_tensorflows) {
    wf_set_random_seed(graph, 1);
    assert_tensor(wf_random_crop(INTS("20, 30", 0), WF_SIZES(1, 2), &seeded), "int32[1, 2]", 387,
                  388);
    assert_tensor(wf_random_crop(INTS("20, 30", 0), WF_SIZES(1, INTS("", 2)), &seeded),
                  "int32[1, 2]", 387, 388);
}

TEST(a_crop_may_take_everything_or_nothing) {
    assert_tensor(wf_random_crop(INTS("2, 2", 1), WF_SIZES(2, 2), NULL), "int32[2, 2]", 1, 2, 3, 4);
    assert_tensor(wf_random_crop(INTS("", 7), WF_NO_SIZES, NULL), "int32[]", 7);
    assert_empty(wf_random_crop(INTS("2, 3", 1), WF_SIZES(0, 2), NULL), "int32[0, 2]");
    assert_empty(wf_random_crop(INTS("0, 3", 1), WF_SIZES(0, 2), NULL), "int32[0, 2]");
}

TEST(a_crop_must_fit) {
    assert_fails(wf_random_crop(INTS("2, 3", 1), WF_SIZES(2, 4), NULL),
                 "INVALID_ARGUMENT: random_crop: cannot crop int32[2, 3] to [2, 4]");
    assert_fails(wf_random_crop(INTS("2, 3", 1), WF_SIZES(INTS("", 3), 1), NULL),
                 "cannot crop int32[2, 3] to [3, 1]");
    assert_fails(wf_random_crop(INTS("2, 3", 1), WF_SIZES(INTS("", -1), 1), NULL), "[-1, 1]");
    assert_fails(wf_random_crop(INTS("2, 3", 1), WF_SIZES(2), NULL), "an item for each axis");
}

TEST(crops_are_whole_and_start_anywhere_that_fits) {
    wf_array crops = draw_many_times(crop_2_by_3, counting(5, 7));
    int64_t counts[4 * 5] = {0};
    for (int64_t trial = 0; trial < crops.shape.sizes[0]; trial++) {
        const int32_t *crop = (const int32_t *)crops.data + (trial * 6);
        for (int i = 0; i < 6; i++) {
            assert_int_equal(crop[i], crop[0] + (i / 3 * 7) + (i % 3));
        }
        assert_true(crop[0] / 7 < 4 && crop[0] % 7 < 5);
        counts[(crop[0] / 7 * 5) + (crop[0] % 7)]++;
    }
    assert_even_counts(counts, IR_COUNT(counts));
}

TEST(a_crop_loads_whole_vectors) {
    wf_output("y", wf_random_crop(float_input("x", "n, 256, 3"), WF_SIZES(224, 224, 3), &seeded));
    const char *loops = dumped("loops", &(wf_compile_options){.cpu = "x86-64-v4"});
    assert_contains(loops, "load float32x16 input0");
    assert_int_equal(count_occurrences(loops, "int64x"), 0);
}

TEST(the_gradient_of_a_crop_marks_its_place) {
    wf_tensor *x = wf_reshape(wf_range(SCALAR(0), SCALAR(20), SCALAR(1)), WF_SIZES(4, 5));
    x = wf_add(x, FLOATS("", 0));
    wf_tensor *crop = wf_random_crop(x, WF_SIZES(2, 3), &seeded);
    wf_tensor *marked = wf_reduce_sum(wf_multiply(wf_gradient(crop, x), x), WF_ALL_AXES, NULL);
    assert_tensor(wf_subtract(marked, wf_reduce_sum(crop, WF_ALL_AXES, NULL)), "float32[]", 0);
}

TEST(every_order_of_a_shuffle_is_as_likely) {
    wf_array orders = draw_many_times(shuffle_again, counting(4, 1));
    int64_t counts[4 * 3 * 2] = {0};
    for (int64_t trial = 0; trial < orders.shape.sizes[0]; trial++) {
        const int32_t *order = (const int32_t *)orders.data + (trial * 4);
        int number = 0;
        unsigned unused = 0xf;
        for (int i = 0; i < 4; i++) {
            number = (number * (4 - i)) + __builtin_popcount(unused & ((1U << order[i]) - 1));
            unused &= ~(1U << order[i]);
        }
        assert_int_equal(unused, 0);
        counts[number]++;
    }
    assert_even_counts(counts, IR_COUNT(counts));
}

TEST(a_shuffle_moves_whole_rows) {
    enum {
        ROWS = 1001
    };
    wf_array shuffled = first_draw(wf_random_shuffle(counting(ROWS, 2), &seeded));
    bool seen[ROWS] = {false};
    int in_place = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        const int32_t *pair = (const int32_t *)shuffled.data + (2 * row);
        assert_true(pair[0] % 2 == 0 && pair[1] == pair[0] + 1 && !seen[pair[0] / 2]);
        seen[pair[0] / 2] = true;
        in_place += pair[0] / 2 == row;
    }
    assert_true(in_place < 10);
}

TEST(there_may_be_nothing_to_shuffle) {
    assert_tensor(wf_random_shuffle(INTS("", 7), NULL), "int32[]", 7);
    assert_tensor(wf_random_shuffle(INTS("1, 2", 7), NULL), "int32[1, 2]", 7, 8);
    assert_empty(wf_random_shuffle(INTS("0, 2", 7), NULL), "int32[0, 2]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(uniform_floats_have_tensorflows_bits),
        WITH_ANY_SIZES(uniform_integers_are_tensorflows),
        PROGRAM_TEST(uniform_floats_spread_evenly_between_their_bounds),
        PROGRAM_TEST(uniform_integers_reach_minval_and_stop_before_maxval),
        WITH_ANY_SIZES(parameters_broadcast_and_give_their_dtype),
        WITH_FIXED_SIZES(integer_bounds_must_rise_unless_nothing_is_drawn),
        WITH_FIXED_SIZES(a_draw_needs_a_shape_and_a_dtype_that_it_can_have),
        WITH_FIXED_SIZES(normal_values_are_tensorflows),
        PROGRAM_TEST(normal_values_have_their_mean_and_deviation),
        PROGRAM_TEST(truncated_values_fill_two_deviations_and_stay_inside),
        PROGRAM_TEST(truncated_values_are_the_quantiles_of_the_uniform_ones),
        WITH_ANY_SIZES(a_crop_is_tensorflows),
        WITH_ANY_SIZES(a_crop_may_take_everything_or_nothing),
        WITH_ANY_SIZES(a_crop_must_fit),
        PROGRAM_TEST(crops_are_whole_and_start_anywhere_that_fits),
        PROGRAM_TEST(a_crop_loads_whole_vectors),
        WITH_ANY_SIZES(the_gradient_of_a_crop_marks_its_place),
        PROGRAM_TEST(every_order_of_a_shuffle_is_as_likely),
        PROGRAM_TEST(a_shuffle_moves_whole_rows),
        WITH_ANY_SIZES(there_may_be_nothing_to_shuffle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
