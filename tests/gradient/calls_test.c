// wf_gradients() and wf_custom_gradient(): their arguments, which tensors count as one, and errors.
#include <pthread.h>
#include <string.h>

#include "frontend/graph.h"
#include "tests/support/gradients.h"
#include "tests/support/graph_text.h"
#include "tests/support/programs.h"

static wf_tensor *stacked_gradients(wf_tensor *y, wf_list xs) {
    return wf_stack(wf_gradients(WF_LIST(y), xs, NULL), 0);
}

static wf_tensor *constant(const char *text) {
    return wf_nested_constant(graph, WF_FLOAT32, text);
}

TEST(several_ys_are_weighted_and_summed) {
    wf_tensor *x = FLOATS("2", 1, 2);
    wf_tensor *unused = FLOATS("2", 5, 6);
    wf_tensor *weights[] = {FLOATS("2", 10, 100), NULL, SCALAR(0.5)};
    wf_list gradients = wf_gradients(WF_LIST(wf_square(x), wf_negative(x), x),
                                     WF_LIST(x, unused, x), &(wf_gradients_options){{3, weights}});
    assert_tensor(wf_stack(gradients, 0), "float32[3, 2]", 19.5, 399.5, 0, 0, 19.5, 399.5);
}

TEST(an_x_may_depend_on_another) {
    wf_tensor *x = FLOATS("", 3);
    wf_tensor *square = wf_square(x);
    assert_tensor(stacked_gradients(wf_multiply(square, x), WF_LIST(x, square)), "float32[2]", 27,
                  3);
}

TEST(equal_tensors_have_their_own_gradients) {
    wf_tensor *x = FLOATS("2", 1, 2);
    wf_list xs = WF_LIST(constant("[1, 1]"), constant("[1, 1]"), wf_negative(x), wf_negative(x),
                         wf_zeros_like(x), wf_zeros_like(x), wf_identity(x), wf_watch(x),
                         wf_reshape(x, WF_SIZES(2)), x);
    wf_tensor *y = SCALAR(0);
    for (size_t i = 0; i < xs.count; i++) {
        y = wf_add(y, wf_multiply(xs.items[i], SCALAR((double)i + 1)));
    }
    assert_tensor(wf_index(stacked_gradients(y, xs), ":, 0"), "float32[10]", 1, 2, 3, 4, 5, 6, 7, 8,
                  9, 10 + 9 + 8 + 7 - 4 - 3);
}

TEST(a_variable_and_its_reads_have_one_gradient) {
    wf_tensor *variable = wf_variable("v", constant("3"), NULL);
    wf_tensor *y = wf_multiply(wf_read(variable), variable);
    wf_tensor *gradient = wf_gradient(y, variable);
    assert_ptr_equal(wf_gradient(y, wf_read(variable))->node->twin, gradient->node->twin);
    assert_int_equal(gradient->node->op, IR_ADD);
}

TEST(a_constant_is_not_the_scalar_that_an_operation_makes_for_itself) {
    wf_tensor *one = constant("1");
    wf_tensor *two = wf_watch(SCALAR(2));
    wf_tensor *y = wf_add(wf_multiply(wf_reciprocal(two), one), SCALAR(2));
    assert_tensor(stacked_gradients(y, WF_LIST(one, two)), "float32[2]", 0.5, -0.25);
}

TEST(views_that_cancel_still_have_gradients) {
    wf_tensor *x = FLOATS("2, 2", 1);
    wf_tensor *turned = wf_transpose(x, WF_ALL_AXES);
    wf_tensor *square = wf_reshape(wf_reshape(x, WF_SIZES(4)), WF_SIZES(2, 2));
    wf_tensor *fixed = wf_reshape(constant("[1, 2, 3, 4]"), WF_SIZES(2, 2));
    wf_list ys = WF_LIST(wf_square(wf_transpose(turned, WF_ALL_AXES)),
                         wf_square(wf_reshape(square, WF_SIZES(4))),
                         wf_square(wf_reshape(fixed, WF_SIZES(1, 4))));
    assert_tensor(wf_stack(wf_gradients(ys, WF_LIST(turned, square, fixed), NULL), 0),
                  "float32[3, 2, 2]", 2, 6, 4, 8, 2, 4, 6, 8, 2, 4, 6, 8);
}

TEST(a_convolution_that_a_normalisation_is_folded_into_has_a_gradient) {
    wf_tensor *features = wf_conv2d(FLOATS("1, 1, 1, 2", 1), constant("[[[[1], [2]]]]"), NULL);
    wf_tensor *y = wf_batch_normalization(features, constant("[0]"), constant("[4]"),
                                          constant("[0]"), constant("[3]"), 0, NULL);
    assert_tensor(wf_gradient(y, features), "float32[1, 1, 1, 1]", 1.5);
}

static wf_tensor *gradient_for_example(wf_tensor *example, void *weights) {
    return wf_gradient(
        wf_square(wf_reduce_sum(wf_multiply(example, wf_square(weights)), WF_ALL_AXES, NULL)),
        weights);
}

TEST(in_a_map_each_example_has_its_own_gradient) {
    wf_map_options options = {.context = FLOATS("2", 1, 2)};
    assert_tensor(wf_map_fn(gradient_for_example, FLOATS("2, 2", 1, 0, 1, 1), &options),
                  "float32[2, 2]", 4, 0, 20, 40);
}

// Custom gradients --------------------------------------------------------------------------------

static wf_list clip_gradient(const wf_gradient_arguments *arguments) {
    const double *bound = arguments->context;
    return WF_LIST(wf_clip_by_value(arguments->grad_ys.items[0], SCALAR(-*bound), SCALAR(*bound)));
}

TEST(a_custom_gradient_replaces_that_of_the_operations) {
    static double bound = 5;
    wf_tensor *x = FLOATS("2", 1.2, 6.9);
    wf_tensor *y =
        wf_item(wf_custom_gradient(WF_LIST(wf_round(x)), WF_LIST(x), clip_gradient, &bound), 0);
    assert_tensor(wf_stack(WF_LIST(y, wf_gradient(wf_square(y), x)), 0), "float32[2, 2]", 1, 7, 2,
                  5);
}

// For ys = (sin x, cos x) and xs = (x, an integer).
static wf_list turn_gradient(const wf_gradient_arguments *arguments) {
    static wf_tensor *gradients[2];
    wf_tensor *const *ys = arguments->ys.items;
    wf_tensor *const *grad_ys = arguments->grad_ys.items;
    gradients[0] = wf_subtract(wf_multiply(grad_ys[0], ys[1]), wf_multiply(grad_ys[1], ys[0]));
    return (wf_list){2, gradients};
}

static wf_list sine_and_cosine(wf_tensor *x) {
    wf_tensor *hidden = wf_stop_gradient(x);
    return wf_custom_gradient(WF_LIST(wf_sin(hidden), wf_cos(hidden)), WF_LIST(x, wf_size_of(x)),
                              turn_gradient, NULL);
}

TEST(a_custom_gradient_with_several_results_is_differentiated_again) {
    wf_list both = sine_and_cosine(ANY_DOUBLES("3"));
    assert_gradients(wf_item(both, 0), wf_item(both, 1),
                     wf_item(sine_and_cosine(ANY_DOUBLES("2")), 1));
}

TEST(marks_are_printed_and_cost_nothing_when_compiled) {
    wf_output("y", wf_relu(wf_watch(wf_item(sine_and_cosine(float_input("x", "4")), 1))));
    const char *text = dumped("graph", NULL);
    assert_contains(text, "custom_gradient(");
    restart_graph();
    assert_int_equal(wf_parse(graph, text, strlen(text), NULL), WF_OK);
    assert_string_equal(dumped("graph", NULL), text);
    text = dumped("infer_shapes", NULL);
    assert_int_equal(count_occurrences(text, "= custom_") + count_occurrences(text, "= identity"),
                     0);
    assert_int_equal(count_occurrences(dumped("simplify", NULL), "sin("), 0);
}

static wf_list return_context(const wf_gradient_arguments *arguments) {
    return *(const wf_list *)arguments->context;
}

static wf_tensor *gradient_given(wf_tensor *x, wf_list given) {
    wf_list ys = wf_custom_gradient(WF_LIST(wf_negative(x)), WF_LIST(x), return_context, &given);
    return wf_gradient(wf_item(ys, 0), x);
}

TEST(a_custom_gradient_must_fit_its_xs) {
    assert_fails(gradient_given(FLOATS("2", 1), WF_LIST(FLOATS("3", 1))),
                 "the custom gradient for xs[0] is float32[3], but must be float32[2]");
    assert_fails(gradient_given(FLOATS("2", 1), WF_LIST(DOUBLES("2", 1))),
                 "is float64[2], but must be float32");
    assert_fails(gradient_given(FLOATS("2", 1), (wf_list){0}), "returned 0 gradients for 1 xs");
    wf_tensor *x = FLOATS("2", 1);
    assert_fails(wf_item(wf_custom_gradient(WF_LIST(x), WF_LIST(x), NULL, NULL), 0), "is NULL");
    x = FLOATS("2", 1);
    wf_tensor *weight = FLOATS("", 2);
    wf_list ys =
        wf_custom_gradient(WF_LIST(wf_multiply(x, weight)), WF_LIST(x), clip_gradient, NULL);
    assert_fails(wf_gradient(wf_item(ys, 0), weight),
                 "depend on float32[] other than through its xs");
}

// Errors and scale --------------------------------------------------------------------------------

TEST(bad_arguments_are_named) {
    assert_fails(wf_gradient(FLOATS("2", 1), INTS("2", 1)), "xs[0] is int32[2], but only float");
    assert_fails(wf_gradient(INTS("2", 1), FLOATS("2", 1)), "ys[0] is int32[2], but only float");
    assert_fails(wf_gradient(FLOATS("2", 1), SCALAR(1)), "xs[0] is a weak scalar");
    assert_fails(wf_gradient(FLOATS("2", 1), NULL), "an operand is NULL");
    wf_list one = WF_LIST(FLOATS("2", 1));
    wf_gradients_options options = {WF_LIST(SCALAR(1), SCALAR(1))};
    assert_fails(wf_item(wf_gradients(one, one, &options), 0), "there are 2 grad_ys for 1 ys");
    one = WF_LIST(FLOATS("2", 1));
    options.grad_ys = WF_LIST(FLOATS("3", 1));
    assert_fails(wf_item(wf_gradients(one, one, &options), 0),
                 "the weights float32[3] do not fit float32[2]");
}

static wf_tensor *through_callback(wf_tensor *x) {
    wf_list outputs =
        wf_callback(graph, "oracle", NULL, WF_LIST(x), &(wf_callback_output){WF_FLOAT32}, 1,
                    &(wf_callback_options){.pure = true});
    return wf_item(outputs, 0);
}

TEST(an_operation_with_no_gradient_is_named_only_if_it_is_on_the_way) {
    wf_tensor *x = FLOATS("", 1);
    assert_tensor(wf_gradient(wf_add(x, through_callback(wf_stop_gradient(x))), x), "float32[]", 1);
    assert_fails(wf_gradient(wf_named(through_callback(x), "answer"), x),
                 "there is no gradient for answer = callback(");
}

static wf_list straight_through(const wf_gradient_arguments *arguments) {
    return arguments->grad_ys;
}

static wf_tensor *rounded_square(wf_tensor *x, __attribute__((unused)) void *context) {
    return wf_square(
        wf_item(wf_custom_gradient(WF_LIST(wf_round(x)), WF_LIST(x), straight_through, NULL), 0));
}

TEST(a_custom_gradient_serves_a_callback_and_works_in_a_body) {
    wf_tensor *x = FLOATS("", 1);
    wf_list ys =
        wf_custom_gradient(WF_LIST(through_callback(x)), WF_LIST(x), straight_through, NULL);
    assert_tensor(wf_gradient(wf_negative(wf_item(ys, 0)), x), "float32[]", -1);
    wf_tensor *rows = FLOATS("2", 1.2, 2.7);
    assert_tensor(wf_gradient(wf_map_fn(rounded_square, rows, NULL), rows), "float32[2]", 2, 6);
}

static wf_tensor *hessian_row(wf_tensor *direction, void *x) {
    wf_list slope = WF_LIST(wf_gradient(wf_reduce_prod(wf_square(x), WF_ALL_AXES, NULL), x));
    return wf_item(wf_gradients(slope, WF_LIST(x), &(wf_gradients_options){WF_LIST(direction)}), 0);
}

TEST(a_map_over_directions_gives_a_hessian) {
    wf_map_options options = {.context = FLOATS("2", 1, 3)};
    assert_tensor(wf_map_fn(hessian_row, constant("[[1, 0], [0, 1]]"), &options), "float32[2, 2]",
                  18, 12, 12, 2);
}

static wf_tensor *gradient_for_all_rows(wf_tensor *row, void *rows) {
    return wf_gradient(row, rows);
}

TEST(a_body_cannot_differentiate_through_its_own_boundary) {
    wf_tensor *rows = FLOATS("2, 2", 1);
    assert_fails(wf_map_fn(gradient_for_all_rows, rows, &(wf_map_options){.context = rows}),
                 "differentiate with respect to the body's argument");
}

static void *differentiate_chain(void *x) {
    wf_tensor *y = x;
    for (int i = 0; i < 20000; i++) {
        y = wf_add(y, y);
    }
    return wf_gradient(y, x);
}

TEST(a_long_chain_is_swept_on_a_small_stack) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, differentiate_chain, FLOATS("2", 1)), 0);
    void *gradient = NULL;
    pthread_join(thread, &gradient);
    pthread_attr_destroy(&attributes);
    assert_int_equal(wf_tensor_rank(gradient), 1);
}

TEST(many_slices_of_a_tensor_share_one_concat) {
    wf_tensor *x = float_input("x", "50, 8");
    wf_output("gradient", wf_item(wf_gradients(wf_unstack(x, 0, NULL), WF_LIST(x), NULL), 0));
    assert_int_equal(count_occurrences(dumped("graph", NULL), "concat("), 1);
    assert_int_equal(count_occurrences(dumped("graph", NULL), "add("), 0);
}

TEST(a_cross_entropy_and_its_gradient_are_one_kernel_with_one_exponential) {
    wf_tensor *logits = float_input("logits", "batch, 100");
    wf_tensor *labels = wf_input(graph, "labels", WF_INT32, "batch");
    wf_tensor *loss = wf_sparse_softmax_cross_entropy_with_logits(labels, logits).loss;
    wf_output("loss", loss);
    wf_output("gradient", wf_gradient(loss, logits));
    assert_int_equal(count_occurrences(dumped("simplify", NULL), "exp("), 1);
    assert_null(strstr(dumped("kernels", NULL), "kernel1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_ANY_SIZES(several_ys_are_weighted_and_summed),
        WITH_FIXED_SIZES(an_x_may_depend_on_another),
        WITH_FIXED_SIZES(equal_tensors_have_their_own_gradients),
        WITH_FIXED_SIZES(a_variable_and_its_reads_have_one_gradient),
        WITH_FIXED_SIZES(a_constant_is_not_the_scalar_that_an_operation_makes_for_itself),
        WITH_FIXED_SIZES(views_that_cancel_still_have_gradients),
        WITH_FIXED_SIZES(a_convolution_that_a_normalisation_is_folded_into_has_a_gradient),
        WITH_ANY_SIZES(in_a_map_each_example_has_its_own_gradient),
        WITH_FIXED_SIZES(a_custom_gradient_replaces_that_of_the_operations),
        WITH_ANY_SIZES(a_custom_gradient_with_several_results_is_differentiated_again),
        PROGRAM_TEST(marks_are_printed_and_cost_nothing_when_compiled),
        WITH_FIXED_SIZES(a_custom_gradient_must_fit_its_xs),
        WITH_FIXED_SIZES(bad_arguments_are_named),
        WITH_FIXED_SIZES(an_operation_with_no_gradient_is_named_only_if_it_is_on_the_way),
        WITH_FIXED_SIZES(a_custom_gradient_serves_a_callback_and_works_in_a_body),
        WITH_ANY_SIZES(a_map_over_directions_gives_a_hessian),
        WITH_FIXED_SIZES(a_body_cannot_differentiate_through_its_own_boundary),
        WITH_FIXED_SIZES(a_long_chain_is_swept_on_a_small_stack),
        PROGRAM_TEST(many_slices_of_a_tensor_share_one_concat),
        PROGRAM_TEST(a_cross_entropy_and_its_gradient_are_one_kernel_with_one_exponential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
