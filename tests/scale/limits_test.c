// What is at a limit works on a small stack. What is past one is refused at once, which here means
// within a cap on memory that would stop any attempt to go ahead.
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "runtime/error.h"
#include "tests/support/children.h"
#include "tests/support/folder.h"
#include "tests/support/graphdef_writer.h"

enum {
    CAP_MEGABYTES = 1024,
    // LLVM's own pages count, and a sanitizer adds to them.
    MOST_MEGABYTES_TO_REFUSE = 200,
    MOST_INPUTS = 2,
    WORDS_BYTES = 64
};

static const int64_t HUGE_SIZE = (int64_t)1 << 40;

// Builds something `count` deep or large. Each input is given one element, which is 1.
typedef wf_tensor *builder(wf_graph *graph, int64_t count);

typedef struct attempt {
    builder *build;
    int64_t count;
} attempt;

static void build_and_run(const void *argument, wf_error *error) {
    const attempt *job = argument;
    wf_graph *graph = wf_graph_new();
    wf_output("y", job->build(graph, job->count));
    wf_program *program = wf_compile(graph, NULL, error);
    static wf_array inputs[MOST_INPUTS];
    static const float one = 1;
    size_t count = wf_model_input_count(wf_program_model(program));
    for (size_t i = 0; i < count; i++) {
        int rank = wf_model_input(wf_program_model(program), i).shape.rank;
        inputs[i] = wf_array_wrap(WF_FLOAT32, (wf_shape){rank, {1, 1, 1, 1, 1, 1, 1, 1}}, &one);
    }
    wf_array output = {0};
    if (program != NULL && wf_run(program, inputs, count, &output, 1, NULL, error) == WF_OK &&
        (wf_array_count(&output) != 1 || *(const float *)output.data != 1)) {
        rt_error(error, WF_INTERNAL, "the result is not 1");
    }
}

static child_report under_cap(child_action *action, const void *argument) {
    return run_in_child(action, argument, (child_limits){5, CAP_MEGABYTES});
}

static void assert_works(builder *build, int64_t count) {
    child_report report = under_cap(build_and_run, &(attempt){build, count});
    assert_string_equal(report.error.message, "");
}

static void assert_refusal(child_report report, const char *part) {
    assert_contains(report.error.message, part);
    assert_in_range(report.megabytes, 0, MOST_MEGABYTES_TO_REFUSE);
}

static void assert_refused(builder *build, int64_t count, const char *part) {
    assert_refusal(under_cap(build_and_run, &(attempt){build, count}), part);
}

static void assert_limit(builder *build, int64_t limit, const char *part) {
    assert_works(build, limit);
    assert_refused(build, limit + 1, part);
}

static wf_tensor *input(wf_graph *graph, const char *sizes) {
    return wf_input(graph, "x", WF_FLOAT32, sizes);
}

// Nesting ---------------------------------------------------------------------------------------

static wf_tensor *axes(wf_graph *graph, int64_t count) {
    wf_tensor *x = input(graph, "n");
    for (int64_t rank = 1; rank < count; rank++) {
        x = wf_expand_dims(x, 0);
    }
    return wf_square(x);
}

static wf_tensor *ragged_axes(wf_graph *graph, int64_t count) {
    wf_tensor *x = input(graph, "n");
    for (int64_t i = 0; i < count; i++) {
        x = wf_ragged_from_row_splits(x, wf_nested_constant(graph, WF_INT64, "[0, 1]"));
    }
    return wf_ragged_to_dense(wf_square(x), NULL);
}

typedef struct nest {
    wf_tensor *x;
    int64_t depth;
} nest;

static wf_tensor *mapped(wf_tensor *element, void *context) {
    const nest *outer = context;
    if (outer->depth == 0) {
        return element;
    }
    nest inner = {outer->x, outer->depth - 1};
    wf_tensor *all = wf_map_fn(mapped, wf_multiply(outer->x, element), &(wf_map_options){&inner});
    return wf_reduce_sum(all, WF_ALL_AXES, NULL);
}

static wf_tensor *maps(wf_graph *graph, int64_t depth) {
    return mapped(wf_scalar(graph, 1), &(nest){input(graph, "n"), depth});
}

static wf_tensor *folded(wf_tensor *total, wf_tensor *element, void *context) {
    const nest *outer = context;
    total = wf_multiply(total, element);
    return outer->depth == 0
               ? total
               : wf_foldl(folded, outer->x, total, &(nest){outer->x, outer->depth - 1});
}

static wf_tensor *loops(wf_graph *graph, int64_t depth) {
    wf_tensor *x = input(graph, "n");
    return folded(wf_index(x, "0"), wf_scalar(graph, 1), &(nest){x, depth});
}

static wf_tensor *negated(__attribute__((unused)) wf_graph *graph, void *context) {
    return wf_negative(((const nest *)context)->x);
}

static wf_tensor *branched(wf_graph *graph, void *context) {
    const nest *outer = context;
    wf_tensor *x = wf_square(outer->x);
    wf_tensor *is_large = wf_greater(x, wf_scalar(graph, (double)-outer->depth));
    return outer->depth == 0 ? x
                             : wf_cond(is_large, branched, negated, &(nest){x, outer->depth - 1});
}

static wf_tensor *branches(wf_graph *graph, int64_t depth) {
    return branched(graph, &(nest){input(graph, ""), depth});
}

static wf_tensor *gradients(wf_graph *graph, int64_t order) {
    wf_tensor *x = input(graph, "n");
    wf_tensor *y = wf_exp(wf_subtract(x, wf_scalar(graph, 1)));
    for (int64_t i = 0; i < order; i++) {
        y = wf_gradient(y, x);
    }
    return y;
}

static wf_tensor *loop_gradient(wf_graph *graph, int64_t depth) {
    wf_tensor *x = input(graph, "n");
    wf_tensor *y = folded(wf_index(x, "0"), wf_scalar(graph, 1), &(nest){x, depth});
    return wf_divide(wf_gradient(y, x), wf_scalar(graph, (double)depth + 1));
}

TEST(ranks_have_a_limit) {
    assert_limit(axes, 8, "more than 8 axes");
    assert_limit(ragged_axes, 7, "8 axes");
}

TEST(bodies_nest_up_to_a_limit) {
    assert_limit(branches, 32, "32 deep");
    assert_limit(loops, 32, "32 deep");
    assert_limit(maps, 32, "32 deep");
}

TEST(gradients_have_any_order) {
    assert_works(gradients, 20);
    assert_works(loop_gradient, 4);
}

// Sizes -----------------------------------------------------------------------------------------

// Each step makes the size (2*n + 2)//3.
static wf_tensor *divisions(wf_graph *graph, int64_t count) {
    wf_tensor *x = input(graph, "n");
    wf_tensor *y = x;
    for (int64_t i = 0; i < count; i++) {
        y = wf_index(wf_tile(y, WF_SIZES(2)), "::3");
    }
    return wf_broadcast_to(wf_index(x, "0"), WF_SIZES(wf_dim(y, 0)));
}

static wf_tensor *parentheses(wf_graph *graph, int64_t count) {
    char text[1024] = "weft 1 graph { %x: float32[";
    size_t length = strlen(text);
    memset(text + length, '(', (size_t)count);
    text[length + (size_t)count] = 'n';
    memset(text + length + count + 1, ')', (size_t)count);
    length = strlen(text);
    snprintf(text + length, sizeof(text) - length, "] = input(\"unused\") }");
    wf_parse(graph, text, strlen(text), NULL);
    return input(graph, "n");
}

static void dump_rolls(const void *count, wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_tensor *y = input(graph, "n");
    for (int i = 0; i < *(const int *)count; i++) {
        y = wf_concat(WF_LIST(wf_index(y, "1:"), wf_index(y, ":1")), 0);
    }
    wf_output("y", y);
    free(wf_dump(graph, "graph", NULL, error));
}

TEST(symbolic_sizes_nest_up_to_a_limit) {
    assert_works(divisions, 250);
    assert_refused(divisions, 257, "more than 256");
    assert_limit(parentheses, 199, "too nested");
}

TEST(a_size_that_is_too_long_to_write_is_not_dumped) {
    assert_refusal(under_cap(dump_rolls, &(int){60}), "terms to write");
}

// Huge requests ---------------------------------------------------------------------------------

static wf_tensor *fill(wf_graph *graph, int64_t size) {
    return wf_exp(wf_ones(graph, WF_FLOAT32, WF_SIZES(size)));
}

static wf_tensor *range(wf_graph *graph, int64_t size) {
    wf_tensor *end = wf_scalar_int(graph, size);
    return wf_sort(wf_range(wf_scalar_int(graph, 0), end, wf_scalar_int(graph, 1)), 0, NULL);
}

static wf_tensor *tile(wf_graph *graph, int64_t size) {
    return wf_tile(wf_nested_constant(graph, WF_FLOAT32, "[1, 2]"), WF_SIZES(size));
}

static wf_tensor *one_hot(wf_graph *graph, int64_t size) {
    return wf_one_hot(wf_nested_constant(graph, WF_INT64, "[1, 2]"), WF_SIZE(size), NULL);
}

static wf_tensor *short_list(wf_graph *graph, int64_t size) {
    return wf_constant(graph, WF_FLOAT32, WF_SHAPE(size), (float[]){2, 1}, 2);
}

static wf_tensor *end_of_short_list(wf_graph *graph, int64_t size) {
    return wf_index(short_list(graph, size), "-1");
}

static wf_tensor *doubled(wf_graph *graph, int64_t size) {
    wf_tensor *y = wf_nested_constant(graph, WF_FLOAT32, "[1, 2]");
    for (int64_t count = 2; count < size; count *= 2) {
        y = wf_concat(WF_LIST(y, wf_negative(y)), 0);
    }
    return y;
}

static wf_tensor *imported(wf_graph *graph, graphdef def) {
    wf_tensor *y = NULL;
    wf_import_graphdef(graph, def.bytes, def.size,
                       &(wf_import_options){(const char *[]){"y"}, 1, &y}, NULL);
    free(def.bytes);
    return y;
}

static wf_tensor *graphdef_splat(wf_graph *graph, int64_t size) {
    graphdef def = {0};
    fields value = bytes_field(TENSOR_FLOATS, &(float){1}, sizeof(float));
    add_node(&def, "y Const", tensor_attribute(DT_FLOAT, WF_SHAPE(size), value));
    return imported(graph, def);
}

// Each function calls the next one twice.
static wf_tensor *doubling_calls(wf_graph *graph, int64_t depth) {
    graphdef def = {0};
    add_placeholder(&def, "x", WF_SHAPE(1));
    char signature[WORDS_BYTES];
    char callee[WORDS_BYTES];
    for (int i = 0; i < depth; i++) {
        snprintf(signature, sizeof(signature), "f%d a -> second:output:0", i);
        snprintf(callee, sizeof(callee), "f%d", i + 1);
        fields call = function_attribute(i + 1 < depth ? callee : "same");
        add_function(&def, signature,
                     join_fields(body_node("first PartitionedCall a", call),
                                 body_node("second PartitionedCall first:output:0", call)));
    }
    add_function(&def, "same a -> a", NO_FIELDS);
    add_node(&def, "y PartitionedCall x", function_attribute("f0"));
    return imported(graph, def);
}

TEST(a_huge_result_fails_only_the_run) {
    builder *const builders[] = {fill, range, tile, one_hot, short_list, doubled, graphdef_splat};
    for (size_t i = 0; i < sizeof(builders) / sizeof(builders[0]); i++) {
        assert_refused(builders[i], HUGE_SIZE, "for an output");
    }
    assert_works(end_of_short_list, 100000);
}

static wf_tensor *band_of_matrix(wf_graph *graph, int64_t count) {
    wf_tensor *x = wf_zeros(graph, WF_FLOAT32, WF_SIZES(count, count));
    return wf_matrix_diag_part(x, &(wf_matrix_diag_part_options){WF_SIZES(0, count - 1)});
}

static wf_tensor *matrix_of_band(wf_graph *graph, int64_t count) {
    wf_tensor *band = wf_zeros(graph, WF_FLOAT32, WF_SIZES(count, count));
    return wf_matrix_diag(band, &(wf_matrix_diag_options){WF_SIZES(0, count - 1)});
}

TEST(a_band_of_too_many_diagonals_is_refused) {
    assert_refused(band_of_matrix, 4097, "at most 4096 diagonals, not 0 to 4096");
    assert_refused(band_of_matrix, 1 << 30, "at most 4096 diagonals");
    assert_refused(matrix_of_band, 1 << 30, "at most 4096 diagonals");
}

TEST(calls_that_multiply_are_refused_before_they_are_inlined) {
    assert_works(doubling_calls, 10);
    assert_refused(doubling_calls, 20, "more than 1048576 nodes");
    assert_refused(doubling_calls, 2000, "more than 1048576 nodes");
}

static void load_npy(const void *path, wf_error *error) {
    wf_npy_load(path, &(wf_array){0}, error);
}

static void restore_store(const void *path, wf_error *error) {
    wf_store_restore(wf_store_new(), path, error);
}

// The header's length takes the last `width` bytes of the prefix.
static void write_file(const char *prefix, size_t prefix_size, size_t width, const char *header) {
    char bytes[256] = {0};
    memcpy(bytes, prefix, prefix_size);
    bytes[prefix_size] = (char)strlen(header);
    snprintf(bytes + prefix_size + width, sizeof(bytes) - prefix_size - width, "%s", header);
    write_bytes("huge", bytes, sizeof(bytes));
}

TEST(a_header_that_promises_terabytes_is_not_believed) {
    const char *const headers[] = {
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1099511627776,), }\n",
        "{'descr': '|S8', 'fortran_order': False, 'shape': (1099511627776,), }\n",
        "{'descr': '>f4', 'fortran_order': True, 'shape': (1048576, 1048576), }\n",
    };
    for (size_t i = 0; i < sizeof(headers) / sizeof(headers[0]); i++) {
        write_file("\x93NUMPY\1", 8, 2, headers[i]);
        assert_refusal(under_cap(load_npy, "huge"), "DATA_LOSS");
    }
    write_file(
        "", 0, 8,
        "{\"w\":{\"dtype\":\"U8\",\"shape\":[1099511627776],\"data_offsets\":[0,1099511627776]}}");
    assert_refusal(under_cap(restore_store, "huge"), "DATA_LOSS");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_have_a_limit),
        cmocka_unit_test(bodies_nest_up_to_a_limit),
        cmocka_unit_test(gradients_have_any_order),
        cmocka_unit_test(symbolic_sizes_nest_up_to_a_limit),
        cmocka_unit_test(a_size_that_is_too_long_to_write_is_not_dumped),
        cmocka_unit_test(a_huge_result_fails_only_the_run),
        cmocka_unit_test(a_band_of_too_many_diagonals_is_refused),
        cmocka_unit_test(calls_that_multiply_are_refused_before_they_are_inlined),
        FOLDER_TEST(a_header_that_promises_terabytes_is_not_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
