// Matrix products, beside plain loops. Their elements are small whole numbers, so that every order
// of adding gives the same result.
#include <stdio.h>

#include "ir/containers.h"
#include "ir/dtype.h"
#include "tests/support/cpu_levels.h"
#include "tests/support/ops.h"
#include "tests/support/random_bits.h"

typedef enum product_form {
    TRANSPOSE_A = 1,
    TRANSPOSE_B = 2,
    CONSTANT_B = 4,
    SYMBOLIC = 8, // the sizes of the inputs
    SHARED_B = 16,
    MAPPED = 32, // over the batch of a, with b shared
} product_form;

typedef struct product {
    int64_t batch;
    int64_t rows;
    int64_t inner;
    int64_t columns;
    unsigned form;
    wf_dtype dtype;
} product;

static wf_array operand_of(const product *p, bool is_b) {
    int64_t outer = is_b ? p->columns : p->rows;
    bool outer_is_first = is_b ? (p->form & TRANSPOSE_B) != 0 : (p->form & TRANSPOSE_A) == 0;
    int64_t first = outer_is_first ? outer : p->inner;
    int64_t second = outer_is_first ? p->inner : outer;
    bool is_shared = is_b && (p->form & (SHARED_B | MAPPED)) != 0;
    wf_shape shape = is_shared ? WF_SHAPE(first, second) : WF_SHAPE(p->batch, first, second);
    wf_array array;
    assert_int_equal(wf_array_allocate(&array, p->dtype, shape, NULL), WF_OK);
    uint64_t seed = 1 + is_b;
    for (int64_t i = 0; i < wf_array_count(&array); i++) {
        store_bits(&array, i,
                   ir_bits_from_integer(p->dtype, (int64_t)(random_bits(&seed) % 7) - 3));
    }
    return array;
}

static wf_tensor *input_like(const char *name, const wf_array *array, bool is_symbolic) {
    char sizes[64] = "";
    char *end = sizes;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        end += sprintf(end, "%s", axis == 0 ? "" : ",");
        end += is_symbolic ? sprintf(end, "?") : sprintf(end, "%d", (int)array->shape.sizes[axis]);
    }
    return wf_input(graph, name, array->dtype, sizes);
}

typedef struct right_factor {
    wf_tensor *b;
    wf_matmul_options options;
} right_factor;

static wf_tensor *multiply_by(wf_tensor *a, void *context) {
    const right_factor *factor = context;
    return wf_matmul(a, factor->b, &factor->options);
}

static wf_program *compile_product(const product *p, const char *cpu) {
    wf_array operands[] = {operand_of(p, false), operand_of(p, true)};
    wf_tensor *a = input_like("a", &operands[0], p->form & SYMBOLIC);
    right_factor factor = {p->form & CONSTANT_B ? wf_convert_to_tensor(graph, operands[1])
                                                : input_like("b", &operands[1], p->form & SYMBOLIC),
                           {p->form & TRANSPOSE_A, p->form & TRANSPOSE_B}};
    wf_output("c", p->form & MAPPED
                       ? wf_map_fn(multiply_by, a, &(wf_map_options){.context = &factor})
                       : multiply_by(a, &factor));
    wf_error error;
    wf_program *program = wf_compile(graph, &(wf_compile_options){.cpu = cpu}, &error);
    wf_array_release(&operands[0]);
    wf_array_release(&operands[1]);
    free_graph(NULL);
    use_fixed_sizes(NULL);
    assert_string_equal(error.message, "");
    return program;
}

static int64_t element(const wf_array *array, int64_t matrix, int64_t row, int64_t column,
                       bool is_transposed) {
    const int64_t *sizes = &array->shape.sizes[array->shape.rank - 2];
    int64_t first = array->shape.rank == 2 ? 0 : matrix * sizes[0] * sizes[1];
    int64_t offset = is_transposed ? column * sizes[1] + row : row * sizes[1] + column;
    uint64_t bits = ir_bits_load(array->dtype, array->data, first + offset);
    return (int64_t)ir_bits_to_double(array->dtype, bits);
}

static void check_run(const wf_program *program, const product *p, const char *cpu) {
    wf_array inputs[] = {operand_of(p, false), operand_of(p, true)};
    wf_array result = {0};
    wf_error error;
    wf_run(program, inputs, p->form & CONSTANT_B ? 1 : 2, &result, 1, NULL, &error);
    assert_string_equal(error.message, "");
    wf_shape shape = WF_SHAPE(p->batch, p->rows, p->columns);
    assert_memory_equal(result.shape.sizes, shape.sizes, 3 * sizeof(int64_t));
    for (int64_t at = 0; at < wf_array_count(&result); at++) {
        int64_t matrix = at / p->columns / p->rows;
        int64_t sum = 0;
        for (int64_t k = 0; k < p->inner; k++) {
            sum +=
                element(&inputs[0], matrix, at / p->columns % p->rows, k, p->form & TRANSPOSE_A) *
                element(&inputs[1], matrix, k, at % p->columns, p->form & TRANSPOSE_B);
        }
        if (ir_bits_load(p->dtype, result.data, at) != ir_bits_from_integer(p->dtype, sum)) {
            fail_msg("on %s, element %d of the %s product %d x %d x %d x %d of form %u is wrong",
                     cpu, (int)at, wf_dtype_name(p->dtype), (int)p->batch, (int)p->rows,
                     (int)p->inner, (int)p->columns, p->form);
        }
    }
    wf_array_release(&inputs[0]);
    wf_array_release(&inputs[1]);
    wf_array_release(&result);
}

static void check_product(product p, const char *cpu) {
    wf_program *program = compile_product(&p, cpu);
    check_run(program, &p, cpu);
    wf_program_free(program);
}

// Each level in turn.
static const char *some_cpu(size_t turn) {
    int count = 1;
    while (runnable_cpu(count) != NULL) {
        count++;
    }
    return runnable_cpu(count - 1 - (int)(turn % (size_t)count));
}

TEST(every_transposition_is_right_at_every_level) {
    for (int level = 0; runnable_cpu(level) != NULL; level++) {
        for (unsigned form = 0; form <= (TRANSPOSE_A | TRANSPOSE_B | CONSTANT_B); form++) {
            check_product((product){1, 25, 70, 129, form, WF_FLOAT32}, runnable_cpu(level));
        }
    }
}

TEST(fixed_sizes_on_either_side_of_a_vector_a_tile_and_a_panel_are_right) {
    static const int64_t sizes[][4] = {
        {1, 1, 1, 1},    {1, 1, 130, 200},  {1, 200, 33, 1},  {1, 5, 3, 7},     {1, 6, 8, 16},
        {1, 7, 17, 15},  {1, 13, 9, 17},    {1, 24, 140, 63}, {1, 23, 140, 64}, {1, 31, 140, 65},
        {1, 3, 90, 128}, {1, 70, 130, 131}, {1, 9, 4200, 18}, {37, 3, 2, 3},    {3, 26, 20, 33}};
    for (size_t i = 0; i < IR_COUNT(sizes); i++) {
        product p = {sizes[i][0], sizes[i][1], sizes[i][2], sizes[i][3], .dtype = WF_FLOAT32};
        check_product(p, some_cpu(0));
        p.form = 1 + i % (TRANSPOSE_A | TRANSPOSE_B | CONSTANT_B);
        check_product(p, some_cpu(i));
    }
}

TEST(one_program_serves_every_size) {
    static const int64_t sizes[] = {0, 1, 5, 6, 7, 16, 17, 63, 64, 65};
    for (unsigned form = 0; form <= (TRANSPOSE_A | TRANSPOSE_B); form++) {
        product p = {2, .form = form | SYMBOLIC, WF_FLOAT32};
        wf_program *program = compile_product(&p, some_cpu(form));
        for (size_t i = 0; i < IR_COUNT(sizes) * IR_COUNT(sizes); i++) {
            p.rows = sizes[i / IR_COUNT(sizes)];
            p.columns = sizes[i % IR_COUNT(sizes)];
            p.inner = sizes[(i / IR_COUNT(sizes) + 3 * i) % IR_COUNT(sizes)];
            check_run(program, &p, some_cpu(form));
        }
        wf_program_free(program);
    }
}

TEST(other_dtypes_are_right_and_integers_wrap) {
    static const wf_dtype dtypes[] = {WF_FLOAT64, WF_INT8, WF_UINT16, WF_INT32, WF_INT64};
    for (size_t i = 0; i < IR_COUNT(dtypes); i++) {
        unsigned form = i % 2 == 0 ? CONSTANT_B : TRANSPOSE_B;
        check_product((product){1, 25, 130, 270, form, dtypes[i]}, some_cpu(i));
    }
}

TEST(a_batch_or_a_map_shares_its_right_operand) {
    static const unsigned forms[] = {SHARED_B, MAPPED | CONSTANT_B,
                                     MAPPED | TRANSPOSE_A | SYMBOLIC};
    for (size_t i = 0; i < IR_COUNT(forms); i++) {
        check_product((product){5, 7, 130, 67, forms[i], WF_FLOAT32}, some_cpu(i));
    }
    check_product((product){50, 1, 130, 67, MAPPED | TRANSPOSE_B, WF_FLOAT32}, some_cpu(0));
}

TEST(batches_broadcast) {
    assert_tensor(wf_matmul(INTS("2, 1, 1, 2", 1), INTS("3, 2, 1", 1), NULL), "int32[2, 3, 1, 1]",
                  5, 11, 17, 11, 25, 39);
    assert_tensor(wf_matmul(FLOATS("2, 2", 1), FLOATS("3, 2, 1", 1), NULL), "float32[3, 2, 1]", 5,
                  11, 11, 25, 17, 39);
}

TEST(an_adjoint_is_conjugated_and_a_transpose_is_not) {
    wf_tensor *z = INPUT(WF_COMPLEX64, "2, 1", 1, 2, 3, 4);
    assert_tensor(wf_matmul(z, z, &(wf_matmul_options){.transpose_a = true}), "complex64[1, 1]",
                  -10, 28);
    assert_tensor(wf_matmul(z, z, &(wf_matmul_options){.adjoint_a = true}), "complex64[1, 1]", 30,
                  0);
    assert_tensor(wf_matmul(z, z, &(wf_matmul_options){.adjoint_b = true}), "complex64[2, 2]", 5, 0,
                  11, 2, 11, -2, 25, 0);
}

TEST(a_sum_of_no_products_is_zero) {
    assert_tensor(wf_matmul(FLOATS("2, 0", 0), FLOATS("0, 1", 0), NULL), "float32[2, 1]", 0, 0);
    assert_empty(wf_matmul(FLOATS("0, 2", 0), FLOATS("2, 3", 0), NULL), "float32[0, 3]");
    assert_empty(wf_matmul(FLOATS("0, 1, 2", 0), FLOATS("2, 3", 0), NULL), "float32[0, 1, 3]");
}

TEST(a_zero_does_not_hide_an_infinity) {
    wf_tensor *zeros = wf_zeros(graph, WF_FLOAT32, WF_SIZES(2, 1));
    assert_tensor(wf_matmul(FLOATS("2, 2", INFINITY, 1, 2, 3), zeros, NULL), "float32[2, 1]", NAN,
                  0);
}

TEST(operands_that_do_not_fit_are_both_named) {
    assert_fails(wf_matmul(FLOATS("2, 3", 0), FLOATS("4, 5", 0), NULL),
                 "inner sizes differ: float32[2, 3] times float32[4, 5]");
    assert_fails(
        wf_matmul(FLOATS("2, 3", 0), FLOATS("3, 1", 0), &(wf_matmul_options){.transpose_b = true}),
        "inner sizes differ: float32[2, 3] times float32[3, 1] transposed");
    assert_fails(wf_matmul(FLOATS("2, 1, 1", 0), FLOATS("3, 1, 1", 0), NULL),
                 "cannot broadcast the batches of float32[2, 1, 1] and float32[3, 1, 1]");
    assert_fails(wf_matmul(FLOATS("2, 3", 0), FLOATS("3", 0), NULL), "b must have rank 2 or more");
    assert_fails(wf_matmul(FLOATS("1, 1", 0), INTS("1, 1", 0), NULL), "dtypes differ");
    assert_fails(wf_matmul(BOOLS("1, 1", 0), BOOLS("1, 1", 0), NULL),
                 "expected integers or floats");
    wf_tensor *x = FLOATS("1, 1", 0);
    assert_fails(wf_matmul(x, x, &(wf_matmul_options){.transpose_a = true, .adjoint_a = true}),
                 "a cannot be both transposed and adjoint");
}

TEST(tensordot_pairs_the_listed_axes) {
    wf_tensor *a = INTS("2, 2, 3", 0);
    wf_tensor *b = INTS("3, 2", 1);
    assert_tensor(wf_tensordot(a, b, WF_AXES(-1, 0), WF_AXES(0, 1)), "int32[2]", 101, 164);
    assert_tensor(wf_tensordot(b, a, WF_AXES(0), WF_AXES(2)), "int32[2, 2, 2]", 13, 40, 67, 94, 16,
                  52, 88, 124);
    assert_tensor(wf_tensordot(b, b, WF_ALL_AXES, WF_ALL_AXES), "int32[]", 91);
    assert_tensor(wf_tensordot(INTS("2", 1), INTS("2", 3), WF_NO_AXES, WF_NO_AXES), "int32[2, 2]",
                  3, 4, 6, 8);
}

TEST(tensordot_needs_pairs_of_equal_sizes) {
    assert_fails(wf_tensordot(INTS("2, 3", 0), INTS("1, 2", 0), WF_AXES(1), WF_AXES(0)),
                 "inner sizes differ: int32[2, 3] and int32[1, 2], along axes 1 and 0");
    assert_fails(wf_tensordot(INTS("2, 3", 0), INTS("2, 3", 0), WF_AXES(0, 1), WF_AXES(0)),
                 "cannot pair 2 axes");
    assert_fails(wf_tensordot(INTS("2", 0), INTS("2, 2", 0), WF_AXES(0, 0), WF_AXES(0, 1)),
                 "listed twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXED_SIZES(every_transposition_is_right_at_every_level),
        WITH_FIXED_SIZES(fixed_sizes_on_either_side_of_a_vector_a_tile_and_a_panel_are_right),
        WITH_FIXED_SIZES(one_program_serves_every_size),
        WITH_FIXED_SIZES(other_dtypes_are_right_and_integers_wrap),
        WITH_FIXED_SIZES(a_batch_or_a_map_shares_its_right_operand),
        WITH_ANY_SIZES(batches_broadcast),
        WITH_FIXED_SIZES(an_adjoint_is_conjugated_and_a_transpose_is_not),
        WITH_ANY_SIZES(a_sum_of_no_products_is_zero),
        WITH_FIXED_SIZES(a_zero_does_not_hide_an_infinity),
        WITH_ANY_SIZES(operands_that_do_not_fit_are_both_named),
        WITH_ANY_SIZES(tensordot_pairs_the_listed_axes),
        WITH_ANY_SIZES(tensordot_needs_pairs_of_equal_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
