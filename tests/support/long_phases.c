#include "tests/support/long_phases.h"

#include <math.h>
#include <string.h>

#define PHASE(name, result)                \
    static wf_tensor *name(wf_tensor *x) { \
        return result;                     \
    }
#define NUMBER(value) wf_scalar(wf_graph_of(x), value)
#define WHOLE(value) wf_scalar_int(wf_graph_of(x), value)
#define TEXT(text) wf_string(wf_graph_of(x), text)

static wf_tensor *one_row(wf_tensor *x) {
    return wf_ragged_from_row_lengths(x, wf_shape_of(x));
}

static wf_tensor *decay(wf_tensor *total, wf_tensor *x, void *context) {
    (void)context;
    return wf_add(wf_multiply(total, NUMBER(0.5)), x);
}

static wf_tensor *square_of_columns(wf_tensor *x) {
    wf_tensor *columns = wf_reshape(x, WF_SIZES(-1, 32));
    return wf_matmul(columns, columns, &(wf_matmul_options){.transpose_a = true});
}

static const wf_string_unit_options in_characters = {WF_UNIT_UTF8_CHAR};

PHASE(elementwise, wf_exp(x))
PHASE(cumulative_sum, wf_cumsum(x, 0, NULL))
PHASE(sum, wf_reduce_sum(wf_tanh(x), WF_ALL_AXES, NULL))
PHASE(argmax, wf_argmax(x, 0, NULL))
PHASE(softmax_of_one_row, wf_softmax(x))
PHASE(library_function, wf_cumsum(wf_sin(wf_multiply(x, NUMBER(1e30))), 0, NULL))
PHASE(ragged_row_sum, wf_reduce_sum(wf_exp(one_row(x)), WF_AXES(1), NULL))
PHASE(fold, wf_foldl(decay, x, wf_cast(NUMBER(0), WF_FLOAT32), NULL))
PHASE(scatter, wf_unsorted_segment_max(x, x, WF_SIZE(PHASE_ID_COUNT)))
PHASE(one_segment, wf_segment_sum(wf_cast(x, WF_FLOAT32), x))
PHASE(square, wf_matmul(x, x, NULL))
PHASE(sort, wf_sort(x, 0, NULL))
PHASE(argsort, wf_argsort(x, 0, NULL))
PHASE(top_k, wf_top_k(x, WF_SIZE(1000), NULL).values)
PHASE(search, wf_searchsorted(x, x, NULL))
PHASE(unique, wf_unique(x, NULL).indices)
PHASE(nonzero, wf_where_indices(x))
PHASE(determinant, wf_matrix_determinant(x))
PHASE(inverse, wf_matrix_inverse(x, NULL))
PHASE(cholesky, wf_cholesky(wf_cast(x, WF_COMPLEX64)))
PHASE(triangular_solve, wf_matrix_triangular_solve(x, x, NULL))
PHASE(transform_of_rows, wf_rfft(wf_reshape(x, WF_SIZES(-1, 1024)), NULL))
PHASE(transform_of_one_row, wf_rfft(x, NULL))
PHASE(copy_string, x)
PHASE(join, wf_string_join(WF_LIST(x, x), NULL))
PHASE(upper_ascii, wf_string_upper(x, NULL))
PHASE(lower_utf8, wf_string_lower(x, &(wf_case_options){.utf8 = true}))
PHASE(count_characters, wf_string_length(x, &in_characters))
PHASE(find_character, wf_substr(x, WHOLE(0), WHOLE(INT32_MAX), &in_characters))
PHASE(strip, wf_string_strip(x))
PHASE(split, wf_ragged_values(wf_strings_split(x, TEXT(" "), -1)))
PHASE(split_with_limit, wf_ragged_values(wf_strings_split(x, TEXT(" "), INT32_MAX)))
PHASE(find_separator, wf_ragged_row_splits(wf_strings_split(x, TEXT("a,"), -1)))
PHASE(find_first_separator, wf_ragged_row_splits(wf_strings_split(x, TEXT("a,a"), 1)))
PHASE(rejoin, wf_reduce_join(wf_strings_split(x, TEXT(" "), -1), WF_AXES(1), NULL))
PHASE(decode, wf_ragged_values(wf_unicode_decode(x, NULL)))
PHASE(encode, wf_unicode_encode(one_row(x), NULL))
PHASE(hash, wf_string_to_hash_bucket(x, 10))
PHASE(parse, wf_string_to_number(x, WF_FLOAT32, NULL))

#define ROW(name, input, order) {#name, PHASE_##input, PHASE_##order, name}
#define UNOPTIMIZED(name, input, order) {#name "_O0", PHASE_##input, PHASE_##order, name, true}

const long_phase long_phases[] = {
    ROW(elementwise, FLOATS, IN_ORDER),
    ROW(cumulative_sum, FLOATS, IN_ORDER),
    ROW(sum, FLOATS, IN_ORDER),
    ROW(argmax, FLOATS, IN_ORDER),
    ROW(softmax_of_one_row, FLOATS, IN_ORDER),
    ROW(library_function, FLOATS, IN_ORDER),
    ROW(ragged_row_sum, FLOATS, IN_ORDER),
    ROW(fold, FLOATS, IN_ORDER),
    ROW(square_of_columns, FLOATS, IN_ORDER),
    ROW(scatter, IDS, IN_ORDER),
    ROW(one_segment, ZEROS, ANY_ORDER),
    ROW(square, MATRIX, ANY_ORDER),
    UNOPTIMIZED(sum, FLOATS, IN_ORDER),
    UNOPTIMIZED(argmax, FLOATS, IN_ORDER),
    UNOPTIMIZED(cumulative_sum, FLOATS, IN_ORDER),
    UNOPTIMIZED(square_of_columns, FLOATS, IN_ORDER),
    UNOPTIMIZED(scatter, IDS, IN_ORDER),
    UNOPTIMIZED(square, MATRIX, ANY_ORDER),
    ROW(sort, FLOATS, IN_ORDER),
    ROW(argsort, FLOATS, IN_ORDER),
    ROW(top_k, FLOATS, IN_ORDER),
    ROW(search, IDS, ANY_ORDER),
    ROW(unique, IDS, ANY_ORDER),
    ROW(unique, FLOATS, ANY_ORDER),
    ROW(nonzero, FLOATS, IN_ORDER),
    ROW(determinant, MATRIX, ANY_ORDER),
    ROW(inverse, MATRIX, ANY_ORDER),
    ROW(cholesky, MATRIX, ANY_ORDER),
    ROW(triangular_solve, MATRIX, ANY_ORDER),
    ROW(transform_of_rows, FLOATS, IN_ORDER),
    ROW(transform_of_one_row, FLOATS, UNBROKEN),
    ROW(copy_string, WORDS, IN_ORDER),
    ROW(join, WORDS, IN_ORDER),
    ROW(upper_ascii, WORDS, IN_ORDER),
    ROW(lower_utf8, WORDS, IN_ORDER),
    ROW(count_characters, WORDS, IN_ORDER),
    ROW(find_character, WORDS, IN_ORDER),
    ROW(strip, SPACES, IN_ORDER),
    ROW(split, WORDS, ANY_ORDER),
    ROW(split_with_limit, WORDS, IN_ORDER),
    ROW(find_separator, WORDS, ANY_ORDER),
    ROW(find_first_separator, WORDS, IN_ORDER),
    ROW(rejoin, WORDS, ANY_ORDER),
    ROW(decode, WORDS, IN_ORDER),
    ROW(encode, IDS, IN_ORDER),
    ROW(hash, WORDS, IN_ORDER),
    ROW(parse, DIGITS, IN_ORDER),
    {NULL},
};

static wf_tensor *declare_input(wf_graph *graph, phase_input input) {
    if (input >= PHASE_WORDS) {
        return wf_input(graph, "x", WF_STRING, "1");
    }
    return wf_input(graph, "x", input == PHASE_IDS || input == PHASE_ZEROS ? WF_INT32 : WF_FLOAT32,
                    input == PHASE_MATRIX ? "n, n" : "n");
}

wf_program *compile_phase(const long_phase *phase, wf_error *error) {
    wf_graph *graph = wf_graph_new();
    wf_output("y", phase->build(declare_input(graph, phase->input)));
    wf_program *program =
        wf_compile(graph, &(wf_compile_options){.unoptimized = phase->is_unoptimized}, error);
    wf_graph_free(graph);
    return program;
}

static wf_array fill_string(phase_input input, char *text, size_t bytes, int64_t *offsets) {
    const size_t word_bytes = 8;
    const char fillers[] = {[PHASE_WORDS] = 'a', [PHASE_SPACES] = ' ', [PHASE_DIGITS] = '0'};
    memset(text, fillers[input], bytes);
    for (size_t i = word_bytes; input == PHASE_WORDS && i < bytes; i += word_bytes) {
        text[i] = ' ';
    }
    offsets[0] = 0;
    offsets[1] = (int64_t)bytes;
    return wf_array_wrap_strings(WF_SHAPE(1), text, bytes, offsets);
}

wf_array fill_phase_input(phase_input input, void *memory, size_t bytes, int64_t *offsets) {
    if (input >= PHASE_WORDS) {
        return fill_string(input, memory, bytes, offsets);
    }
    int64_t count = (int64_t)(bytes / sizeof(float));
    int64_t side = (int64_t)sqrt((double)count);
    bool is_integer = input == PHASE_IDS || input == PHASE_ZEROS;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = (uint32_t)(((uint64_t)i * 0x9e3779b97f4a7c15) >> 32);
        if (is_integer) {
            ((int32_t *)memory)[i] = input == PHASE_IDS ? (int32_t)(bits % PHASE_ID_COUNT) : 0;
        } else {
            ((float *)memory)[i] = (float)bits * 0x1p-32F;
        }
    }
    if (input != PHASE_MATRIX) {
        return wf_array_wrap(is_integer ? WF_INT32 : WF_FLOAT32, WF_SHAPE(count), memory);
    }
    for (int64_t i = 0; i < side; i++) {
        ((float *)memory)[i * (side + 1)] = (float)side;
    }
    return wf_array_wrap(WF_FLOAT32, WF_SHAPE(side, side), memory);
}
