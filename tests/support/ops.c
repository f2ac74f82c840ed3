#include "tests/support/ops.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/array_print.h"
#include "frontend/graph.h"
#include "frontend/size_list.h"
#include "ir/dtype.h"

enum {
    MAX_INPUTS = 64,
    TEXT_BYTES = 128,
    PRINTED_BYTES = 4096,
    // Enough for a composition of a few math functions.
    TOLERANCE_IN_EPSILONS = 8
};

wf_graph *graph;
static bool sizes_are_symbolic;
static bool is_unoptimized;
static wf_array inputs[MAX_INPUTS];
static size_t input_count;
static int output_count;

static int start_graph(bool symbolic, bool unoptimized) {
    is_unoptimized = unoptimized;
    sizes_are_symbolic = symbolic;
    graph = wf_graph_new();
    return graph == NULL;
}

int use_fixed_sizes(__attribute__((unused)) void **state) {
    return start_graph(false, false);
}

int use_symbolic_sizes(__attribute__((unused)) void **state) {
    return start_graph(true, false);
}

int use_unoptimized_code(__attribute__((unused)) void **state) {
    return start_graph(true, true);
}

int free_graph(__attribute__((unused)) void **state) {
    while (input_count > 0) {
        wf_array_release(&inputs[--input_count]);
    }
    wf_graph_free(graph);
    graph = NULL;
    return 0;
}

static int64_t count_parts(const wf_array *array) {
    return wf_array_count(array) * (ir_dtype_is(array->dtype, IR_COMPLEX) ? 2 : 1);
}

static uint64_t to_bits(wf_dtype dtype, long double value) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return ir_bits_from_double(dtype, (double)value);
    }
    return dtype == WF_UINT64 ? (uint64_t)value : ir_bits_from_integer(dtype, (int64_t)value);
}

static long double from_bits(wf_dtype dtype, uint64_t bits) {
    if (ir_dtype_is(dtype, IR_FLOAT)) {
        return ir_bits_to_double(dtype, bits);
    }
    return dtype == WF_UINT64 ? (long double)bits : (long double)ir_bits_to_integer(dtype, bits);
}

// Declares the input that the last of `inputs` feeds.
static wf_tensor *declare_input(const char *shape) {
    const wf_array *array = &inputs[input_count - 1];
    char name[TEXT_BYTES];
    snprintf(name, sizeof(name), "input%zu", input_count);
    char unknown[] = "?,?,?,?,?,?,?,?";
    unknown[array->shape.rank == 0 ? 0 : 2 * array->shape.rank - 1] = '\0';
    return wf_input(graph, name, array->dtype, sizes_are_symbolic ? unknown : shape);
}

wf_array array_of_joined(wf_shape shape, joined_strings elements) {
    wf_array array;
    assert_int_equal(wf_array_allocate_strings(&array, shape, elements.size, NULL), WF_OK);
    int64_t count = wf_array_count(&array);
    int64_t index = 0;
    for (size_t i = 0; i < elements.size; i++) {
        assert_true(index + (elements.bytes[i] == '|') < count);
        if (elements.bytes[i] == '|') {
            index++;
            array.offsets[index + 1] = array.offsets[index];
        } else {
            ((char *)array.data)[array.offsets[index + 1]++] = elements.bytes[i];
        }
    }
    assert_true(count == 0 || index == count - 1);
    return array;
}

wf_tensor *fed_strings(const char *shape, joined_strings elements) {
    size_list sizes;
    assert_int_equal(size_list_parse(shape, &sizes).code, WF_OK);
    assert_true(input_count < MAX_INPUTS);
    inputs[input_count++] = array_of_joined(sizes.shape, elements);
    return declare_input(shape);
}

wf_tensor *fed_input(wf_dtype dtype, const char *shape, numbers elements) {
    size_list sizes;
    assert_int_equal(size_list_parse(shape, &sizes).code, WF_OK);
    assert_true(input_count < MAX_INPUTS);
    wf_array *array = &inputs[input_count++];
    assert_int_equal(wf_array_allocate(array, dtype, sizes.shape, NULL), WF_OK);
    wf_dtype part = ir_dtype_part(dtype);
    long double value = 0;
    for (int64_t i = 0; i < count_parts(array); i++) {
        value = (size_t)i < elements.count ? elements.items[i] : value + 1;
        ir_bits_store(part, array->data, i, to_bits(part, value));
    }
    return declare_input(shape);
}

static wf_tensor *fed_copy(wf_tensor *constant) {
    assert_true(input_count < MAX_INPUTS);
    wf_array *array = &inputs[input_count++];
    *array = (wf_array){0};
    assert_int_equal(wf_eval(constant, array, NULL), WF_OK);
    char sizes[TEXT_BYTES] = "";
    for (int axis = 0, length = 0; axis < array->shape.rank; axis++) {
        length += snprintf(sizes + length, sizeof(sizes) - (size_t)length,
                           sizes_are_symbolic ? "%s?" : "%s%lld", axis == 0 ? "" : ",",
                           (long long)array->shape.sizes[axis]);
    }
    char name[TEXT_BYTES];
    snprintf(name, sizeof(name), "input%zu", input_count);
    return wf_input(graph, name, array->dtype, sizes);
}

wf_tensor *fed_like(wf_tensor *constant) {
    if (wf_tensor_kind(constant) == WF_DENSE) {
        return fed_copy(constant);
    }
    wf_tensor *values = fed_like(wf_ragged_values(constant));
    return wf_ragged_from_row_splits(values, fed_copy(wf_ragged_row_splits(constant)));
}

fed_arrays fed_inputs(void) {
    return (fed_arrays){inputs, input_count, is_unoptimized};
}

// Computes each port of the tensor into one of `results`, and returns how many there are.
static size_t compute(wf_tensor *tensor, wf_array *results, wf_error *error) {
    char name[TEXT_BYTES];
    snprintf(name, sizeof(name), "output%d", output_count++);
    size_t first = graph->ir->outputs.count;
    wf_output(name, tensor);
    const char *names[WF_MAX_RANK] = {name};
    size_t count = graph->ir->outputs.count - first;
    for (size_t i = 0; i < count; i++) {
        names[i] = graph->ir->outputs.items[first + i].name;
    }
    wf_compile_options options = {
        .outputs = names, .output_count = count > 0 ? count : 1, .unoptimized = is_unoptimized};
    wf_program *program = wf_compile(graph, &options, error);
    if (program != NULL) {
        wf_run(program, inputs, input_count, results, count, NULL, error);
    }
    wf_program_free(program);
    return count;
}

static void release_all(wf_array *arrays, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wf_array_release(&arrays[i]);
    }
}

// Joins the lines, and drops the spaces that line values up.
static void flatten_text(char *text) {
    char *end = text;
    bool is_quoted = false;
    for (const char *next = text; *next != '\0'; next++) {
        is_quoted ^= *next == '"' && next[-1] != '\\';
        if (is_quoted || (*next != ' ' && *next != '\n')) {
            *end++ = *next;
        } else if (end[-1] != ' ' && end[-1] != '[' && next[1] != '\0') {
            *end++ = ' ';
        }
    }
    *end = '\0';
}

static void print_on_one_line(wf_tensor *tensor, char *text, const char *file, int line) {
    wf_array results[WF_MAX_RANK] = {0};
    wf_error error;
    size_t count = compute(tensor, results, &error);
    _assert_string_equal(error.message, "", file, line);
    FILE *stream = fmemopen(text, PRINTED_BYTES - 1, "w");
    assert_non_null(stream);
    print_ports(wf_tensor_kind(tensor), results, count, stream, &error);
    fclose(stream);
    release_all(results, count);
    _assert_string_equal(error.message, "", file, line);
    flatten_text(text);
}

void check_printed(wf_tensor *tensor, const char *expected, const char *file, int line) {
    char text[PRINTED_BYTES] = "";
    print_on_one_line(tensor, text, file, line);
    _assert_string_equal(text, expected, file, line);
}

static void write_type(const wf_array *array, char *text) {
    int length = snprintf(text, TEXT_BYTES, "%s[", wf_dtype_name(array->dtype));
    for (int axis = 0; axis < array->shape.rank; axis++) {
        length += snprintf(text + length, TEXT_BYTES - (size_t)length, "%s%lld",
                           axis == 0 ? "" : ", ", (long long)array->shape.sizes[axis]);
    }
    snprintf(text + length, TEXT_BYTES - (size_t)length, "]");
}

static bool is_close(wf_dtype dtype, long double actual, long double expected) {
    if (!ir_dtype_is(dtype, IR_FLOAT) || !isfinite(expected)) {
        return actual == expected || (isnan(actual) && isnan(expected));
    }
    long double epsilon = dtype == WF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    return fabsl(actual - expected) <= TOLERANCE_IN_EPSILONS * epsilon * fabsl(expected);
}

static bool reads_the_same(wf_dtype dtype, const char *actual, const char *expected) {
    while (*actual != '\0' && *expected != '\0') {
        char *actual_end = NULL;
        char *expected_end = NULL;
        long double number = strtold(actual, &actual_end);
        long double wanted = strtold(expected, &expected_end);
        bool are_numbers = actual_end != actual && expected_end != expected;
        if (are_numbers ? !is_close(dtype, number, wanted) : *actual != *expected) {
            return false;
        }
        actual = are_numbers ? actual_end : actual + 1;
        expected = are_numbers ? expected_end : expected + 1;
    }
    return *actual == *expected;
}

void check_nested(wf_tensor *tensor, const char *expected, const char *file, int line) {
    char text[PRINTED_BYTES] = "";
    print_on_one_line(tensor, text, file, line);
    const char *lists = strchr(text, ']') + strlen("] ");
    if (!reads_the_same(wf_tensor_dtype(tensor), lists, expected)) {
        _assert_string_equal(lists, expected, file, line);
    }
}

static bool has_elements(const wf_array *array, numbers expected) {
    wf_dtype part = ir_dtype_part(array->dtype);
    if (count_parts(array) != (int64_t)expected.count) {
        print_error("%zu numbers are given for the result\n", expected.count);
        return false;
    }
    for (size_t i = 0; i < expected.count; i++) {
        long double actual = from_bits(part, ir_bits_load(part, array->data, (int64_t)i));
        if (!is_close(part, actual, expected.items[i])) {
            print_error("number %zu is %.20Lg, not %.20Lg\n", i, actual, expected.items[i]);
            return false;
        }
    }
    return true;
}

void check_tensor(wf_tensor *tensor, const char *type, numbers expected, const char *file,
                  int line) {
    wf_array result = {0};
    wf_error error;
    compute(tensor, &result, &error);
    _assert_string_equal(error.message, "", file, line);
    char actual_type[TEXT_BYTES];
    write_type(&result, actual_type);
    bool is_right = strcmp(actual_type, type) == 0 && has_elements(&result, expected);
    wf_array_release(&result);
    _assert_string_equal(actual_type, type, file, line);
    if (!is_right) {
        _fail(file, line);
    }
}

void check_array_joined(const wf_array *array, const char *type, joined_strings expected,
                        const char *file, int line) {
    char actual_type[TEXT_BYTES];
    write_type(array, actual_type);
    _assert_string_equal(actual_type, type, file, line);
    wf_array wanted = array_of_joined(array->shape, expected);
    for (int64_t i = 0; i < wf_array_count(array); i++) {
        size_t lengths[2];
        const char *actual = wf_array_string(array, i, &lengths[0]);
        const char *bytes = wf_array_string(&wanted, i, &lengths[1]);
        if (actual == NULL || lengths[0] != lengths[1] || memcmp(actual, bytes, lengths[0]) != 0) {
            wf_array_print(array, stderr, NULL);
            _fail(file, line);
        }
    }
    wf_array_release(&wanted);
}

void check_joined(wf_tensor *tensor, const char *type, joined_strings expected, const char *file,
                  int line) {
    wf_array result = {0};
    wf_error error;
    compute(tensor, &result, &error);
    _assert_string_equal(error.message, "", file, line);
    check_array_joined(&result, type, expected, file, line);
    wf_array_release(&result);
}

void check_failure(wf_tensor *tensor, const char *part, const char *file, int line) {
    wf_array results[WF_MAX_RANK] = {0};
    wf_error error;
    release_all(results, compute(tensor, results, &error));
    free_graph(NULL);
    start_graph(sizes_are_symbolic, is_unoptimized);
    check_contains(error.message, part, file, line);
}
