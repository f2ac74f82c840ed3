// The algebra of sizes: its canonical forms, and random expressions against direct evaluation.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/graph_text.h"

static const ir_size *parse_size(const char *text) {
    const char *body = ir_format(new_test_context(), "%%s: int64[2] = sizes([%s, unknown])", text);
    return parse_body(body)->outputs.items[0].node->sizes[0];
}

#define assert_simplifies(text, expected) \
    assert_string_equal(ir_size_text(parse_size(text)), expected)

TEST(polynomials_have_one_form) {
    assert_simplifies("(n + m)*(n - m) + m*m", "n*n");
    assert_simplifies("n*3 + 1 - n - 1", "2*n");
    assert_simplifies("-(2 - n)", "n - 2");
}

TEST(division_takes_out_what_divides) {
    assert_simplifies("(8*n + 3)//4", "2*n");
    assert_simplifies("(m*n)//n", "m");
    assert_simplifies("n//2//3", "n//6");
    assert_simplifies("-7//2", "-4");
}

TEST(bounds_decide_minimum_maximum_and_broadcast) {
    assert_simplifies("max(n, -1) + min(m, m + 1)", "m + n");
    assert_simplifies("min(n//2, n)", "n//2");
    assert_simplifies("broadcast(n, 1) + broadcast(m, 5)", "n + 5");
    assert_simplifies("broadcast(broadcast(n, m), n) - broadcast(m, n)", "0");
}

TEST(a_broadcast_of_many_sizes_has_one_shallow_form) {
    enum {
        COUNT = 1000,
        STRIDE = 37 // visits them all
    };
    ir_context *context = new_test_context();
    const ir_size *symbols[COUNT];
    const ir_size *in_order = ir_size_constant(context, 1);
    const ir_size *halves[] = {in_order, in_order};
    for (int i = 0; i < COUNT; i++) {
        symbols[i] = ir_size_fresh_symbol(context, "n");
        in_order = ir_size_broadcast(in_order, symbols[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        halves[i % 2] = ir_size_broadcast(symbols[(i * STRIDE) % COUNT], halves[i % 2]);
    }
    assert_ptr_equal(ir_size_broadcast(halves[0], halves[1]), in_order);
    assert_int_equal(in_order->leaf_count, COUNT);
    assert_in_range(in_order->depth, 10, 16);
    assert_string_equal(ir_size_text(in_order), "...");
}

// As in a chain of reshapes and transposes.
TEST(an_index_that_is_shuffled_again_and_again_stays_within_64_bits) {
    ir_context *context = new_test_context();
    const ir_size *rows = ir_size_constant(context, 30000);
    const ir_size *position = ir_size_variable("p", ir_size_scale(rows, 30001));
    for (int i = 0; i < 6; i++) {
        position = ir_size_add(ir_size_scale(ir_size_modulo(position, rows), 30001),
                               ir_size_floor_divide(position, rows));
        assert_true(position->range.low > INT64_MIN);
    }
}

TEST(splitting_an_index_and_joining_it_cancels) {
    ir_context *context = new_test_context();
    ir_shape shape = {
        3,
        {ir_size_symbol(context, "n"), ir_size_constant(context, 3), ir_size_symbol(context, "m")}};
    const ir_size *position = ir_size_variable("p", ir_shape_count(context, &shape));
    ir_shape index = ir_shape_unflatten(&shape, position);
    assert_ptr_equal(ir_shape_flatten(context, &shape, &index), position);
    for (int axis = 0; axis < shape.rank; axis++) {
        index.sizes[axis] = ir_size_variable("i", shape.sizes[axis]);
    }
    ir_shape again = ir_shape_unflatten(&shape, ir_shape_flatten(context, &shape, &index));
    assert_true(ir_shape_equal(&again, &index));
}

TEST(a_stride_exists_only_where_the_size_is_linear) {
    ir_context *context = new_test_context();
    const ir_size *n = ir_size_symbol(context, "n");
    const ir_size *i = ir_size_variable("i", n);
    assert_ptr_equal(ir_size_stride(ir_size_offset(ir_size_multiply(i, n), 2), i), n);
    assert_null(ir_size_stride(ir_size_floor_divide(i, ir_size_constant(context, 2)), i));
    assert_null(ir_size_exact_divide(ir_size_offset(n, 1), n));
}

TEST(constants_that_overflow_are_an_error) {
    assert_contains(parse_failure("%s: int64[] = sizes([9223372036854775807 + 1])"), "overflows");
}

TEST(a_size_that_is_clamped_again_and_again_stays_small) {
    ir_context *context = new_test_context();
    const ir_size *size = ir_size_symbol(context, "n");
    for (int i = 0; i < 1000; i++) {
        size = ir_size_maximum(ir_size_offset(size, -1), ir_size_constant(context, 0));
    }
    assert_string_equal(ir_size_text(size), "max(0, n - 1000)");
}

static void nest_without_end(void *context) {
    const ir_size *size = ir_size_symbol(context, "n");
    for (int i = 0; i < 1000; i++) {
        size = ir_size_floor_divide(ir_size_scale(size, 2), ir_size_constant(context, 3));
    }
}

TEST(sizes_nested_too_deeply_are_refused) {
    ir_context *context = new_test_context();
    assert_int_equal(ir_try(context, nest_without_end, context), WF_UNIMPLEMENTED);
}

// Random expressions ----------------------------------------------------------------------------

enum {
    ROUNDS = 400,
    STEPS = 12,
    LEAVES = 4,
    SMALL = 7,
    LARGEST_VALUE = 10000,
    LONGEST_TEXT = 400,
};

// A size, and its value computed directly.
typedef struct sample {
    const ir_size *size;
    int64_t value;
} sample;

static int64_t random_below(unsigned *seed, int64_t limit) {
    return rand_r(seed) % limit;
}

static int64_t floor_quotient(int64_t a, int64_t b) {
    return (a / b) - (a % b != 0 && (a < 0) != (b < 0));
}

static sample combine(unsigned *seed, sample a, sample b) {
    int64_t x = a.value;
    int64_t y = b.value;
    bool can_divide = y != 0;
    int64_t divisor = can_divide ? y : 1;
    const struct {
        const ir_size *(*build)(const ir_size *a, const ir_size *b);
        bool applies;
        int64_t value;
    } ops[] = {
        {ir_size_add, true, x + y},
        {ir_size_subtract, true, x - y},
        {ir_size_multiply, true, x * y},
        {ir_size_floor_divide, can_divide, floor_quotient(x, divisor)},
        {ir_size_ceil_divide, can_divide, -floor_quotient(-x, divisor)},
        {ir_size_modulo, can_divide, x - (y * floor_quotient(x, divisor))},
        {ir_size_minimum, true, x < y ? x : y},
        {ir_size_maximum, true, x < y ? y : x},
        {ir_size_broadcast, x == 1 || y == 1 || x == y, x == 1 ? y : x},
        {ir_size_less, true, x < y},
        {ir_size_equal, true, x == y},
    };
    int64_t choice = random_below(seed, IR_COUNT(ops));
    if (!ops[choice].applies || llabs(ops[choice].value) > LARGEST_VALUE) {
        return a;
    }
    sample result = {ops[choice].build(a.size, b.size), ops[choice].value};
    return strlen(ir_size_text(result.size)) > LONGEST_TEXT ? a : result;
}

static const ir_size *value_of_leaf(const ir_atom *leaf, void *argument) {
    const sample *samples = argument;
    while (samples->size != leaf->size) {
        samples++;
    }
    return ir_size_constant(leaf->size->context, samples->value);
}

static void check_sample(sample *samples, size_t position) {
    sample own = samples[position];
    const ir_size *value =
        ir_size_rewrite(samples[0].size->context, own.size, value_of_leaf, samples);
    if (!ir_size_is(value, own.value)) {
        fail_msg("%s is %s, not %" PRId64, ir_size_text(own.size), ir_size_text(value), own.value);
    }
    assert_true(own.size->range.low <= own.value && own.value <= own.size->range.high);
    for (size_t i = 0; i < position; i++) {
        assert_true(!ir_size_at_most(own.size, samples[i].size) || own.value <= samples[i].value);
        assert_true(!ir_size_at_most(samples[i].size, own.size) || samples[i].value <= own.value);
    }
}

static void check_random_expressions(unsigned seed) {
    ir_context *context = ir_context_new();
    sample *samples = IR_NEW_ARRAY(context, sample, LEAVES + STEPS);
    samples[0] = (sample){ir_size_symbol(context, "n"), 1 + random_below(&seed, SMALL)};
    samples[1] = (sample){ir_size_symbol(context, "m"), random_below(&seed, SMALL)};
    samples[2] = (sample){ir_size_symbol(context, "$0"), random_below(&seed, SMALL) - (SMALL / 2)};
    samples[3] =
        (sample){ir_size_variable("i", samples[0].size), random_below(&seed, samples[0].value)};
    for (int64_t count = LEAVES; count < LEAVES + STEPS; count++) {
        sample a = samples[random_below(&seed, count)];
        sample b = samples[random_below(&seed, count)];
        if (random_below(&seed, 3) == 0) {
            b.value = random_below(&seed, SMALL) - 2;
            b.size = ir_size_constant(context, b.value);
        }
        samples[count] = combine(&seed, a, b);
        check_sample(samples, (size_t)count);
    }
    ir_context_free(context);
}

TEST(random_expressions_keep_their_values_ranges_and_order) {
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        check_random_expressions(seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polynomials_have_one_form),
        cmocka_unit_test(division_takes_out_what_divides),
        cmocka_unit_test(bounds_decide_minimum_maximum_and_broadcast),
        cmocka_unit_test(a_broadcast_of_many_sizes_has_one_shallow_form),
        cmocka_unit_test(an_index_that_is_shuffled_again_and_again_stays_within_64_bits),
        cmocka_unit_test(splitting_an_index_and_joining_it_cancels),
        cmocka_unit_test(a_stride_exists_only_where_the_size_is_linear),
        cmocka_unit_test(constants_that_overflow_are_an_error),
        cmocka_unit_test(a_size_that_is_clamped_again_and_again_stays_small),
        cmocka_unit_test(sizes_nested_too_deeply_are_refused),
        cmocka_unit_test(random_expressions_keep_their_values_ranges_and_order),
    };
    return cmocka_run_group_tests(tests, NULL, free_graph_texts);
}
