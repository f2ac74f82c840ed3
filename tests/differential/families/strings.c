// Strings, dense or ragged, of valid and broken UTF-8. Most steps can check an identity.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/differential/structured.h"

enum {
    MOST_PIECES = 4,
    PIECE_BYTES = 5,
    WORD_BYTES = MOST_PIECES * PIECE_BYTES,
    MOST_WORDS = 12,
    // A 64-bit integer, or a float of up to 8 digits with 6 more after the point, twice.
    NUMBER_BYTES = 48,
    // Mapping the case of a character, or replacing a broken one, makes it at most so much longer.
    MOST_GROWTH = 4,
    // Each byte of a string costs about what an element of a number does.
    LEAST_ROOM = 8,
};

static bool is_text(__attribute__((unused)) const generator *g, value x) {
    return dtype_of(x) == WF_STRING && wf_tensor_kind(x.tensor) != WF_SPARSE;
}

static bool can_become_text(const generator *g, value x) {
    return (is_dense(g, x) || (wf_tensor_kind(x.tensor) == WF_RAGGED && !is_text(g, x))) &&
           x.shape.rank + g->map_depth <= MAX_AXES && room_for(g, x.shape) >= LEAST_ROOM;
}

static bool can_lengthen(const generator *g, value x) {
    return is_text(g, x) && (double)(LEAST_ROOM * room_for(g, x.shape)) > x.bound;
}

static bool can_split(const generator *g, value x) {
    return can_lengthen(g, x) && x.shape.rank + g->map_depth <= MAX_AXES;
}

static bool is_dense_text(const generator *g, value x) {
    return is_text(g, x) && wf_tensor_kind(x.tensor) == WF_DENSE && x.shape.rank > 0;
}

static bool has_text_axes(const generator *g, value x) {
    return is_text(g, x) && x.shape.rank > 0;
}

static wf_tensor *flat(wf_tensor *x) {
    return wf_tensor_kind(x) == WF_RAGGED ? wf_ragged_flat_values(x) : x;
}

static wf_tensor *in_order(wf_tensor *x) {
    return wf_reshape(flat(x), WF_SIZES(wf_size_of(x)));
}

static value given_same(generator *g, value x, wf_tensor *left, wf_tensor *right,
                        const char *claim) {
    return checks_itself(g) ? given_equal(x, in_order(left), in_order(right), claim) : x;
}

// Making ----------------------------------------------------------------------------------------

// A vector of words, some empty, as an input or a constant.
static wf_tensor *any_words(generator *g, int64_t count) {
    // The empty piece stands for a NUL.
    static const char pieces[][PIECE_BYTES + 1] = {
        "a",        " ",        ",",        "12",           "-",
        ".5",       "Zq",       "\t",       ", ",           "e3",
        "",         "\xc3\xa9", "\xc3\x9f", "\xe2\x82\xac", "\xf0\x9f\x98\x80",
        "\xc3",     "\x80",     "\xe2\x82", "\xed\xa0\x80", "\xff",
        "\xc0\xaf", "inf",      "0x1p2"};
    char bytes[MOST_WORDS][WORD_BYTES];
    const char *words[MOST_WORDS];
    size_t lengths[MOST_WORDS] = {0};
    int64_t variety = 1 + below(g, IR_COUNT(pieces));
    uint64_t noise = new_noise(g);
    for (int64_t i = 0; i < count; i++) {
        words[i] = bytes[i];
        for (int64_t left = noise_below(&noise, MOST_PIECES + 1); left > 0; left--) {
            const char *piece = pieces[noise_below(&noise, variety)];
            size_t length = piece[0] == '\0' ? 1 : strlen(piece);
            memcpy(bytes[i] + lengths[i], piece, length);
            lengths[i] += length;
        }
    }
    wf_array array = {0};
    if (wf_array_from_strings(&array, vector_shape(count), words, lengths, NULL) != WF_OK) {
        abort();
    }
    wf_tensor *input = input_of(g, array);
    return chance(g, 30) ? wf_convert_to_tensor(g->program->graph, array) : input;
}

static value words_step(generator *g, value x) {
    int64_t count = 1 + below(g, MOST_WORDS);
    wf_tensor *words = any_words(g, count);
    return excursion(g,
                     (value){wf_gather(words, residues(x, count), 0, NULL), x.shape, WORD_BYTES});
}

static value format_step(generator *g, value x) {
    x = limited(x, EXACT);
    wf_as_string_options options = {0};
    if (is_inexact(dtype_of(x))) {
        // This leaves no zero negative.
        x.tensor = wf_add(x.tensor, wf_zeros_like(x.tensor));
        options.precision = chance(g, 50) ? some_number(g, below(g, 7)) : NULL;
    }
    if (dtype_of(x) != WF_BOOL && chance(g, 40)) {
        options.width = (int)below(g, WORD_BYTES);
        options.fill = "0- +"[below(g, 4)];
    }
    value text = {wf_as_string(x.tensor, &options), x.shape, NUMBER_BYTES};
    if (ir_dtype_is(dtype_of(x), IR_REAL) && wf_dtype_size(dtype_of(x)) >= sizeof(int32_t)) {
        text = given_same(g, text, wf_string_to_number(text.tensor, dtype_of(x), NULL), x.tensor,
                          "parsing undoes formatting");
    }
    return excursion(g, text);
}

// Strings from strings --------------------------------------------------------------------------

static wf_tensor *length_of(wf_tensor *x) {
    return wf_string_length(x, NULL);
}

static value join_step(generator *g, value x) {
    wf_tensor *word = wf_index(any_words(g, 1), "0");
    value result = {wf_string_join(WF_LIST(x.tensor, word), &(wf_string_join_options){","}),
                    x.shape, x.bound + 1 + WORD_BYTES};
    return given_same(g, result, wf_subtract(length_of(result.tensor), length_of(x.tensor)),
                      wf_add(wf_ones_like(length_of(x.tensor)), length_of(word)), "lengths add up");
}

static value reduce_join_step(generator *g, value x) {
    int axis = any_axis(g, x);
    bool has_separator = chance(g, 50);
    value result = {wf_reduce_join(x.tensor, WF_AXES(axis),
                                   &(wf_reduce_join_options){has_separator ? " " : NULL}),
                    without_axis(x.shape, axis), (x.bound + 1) * (double)x.shape.sizes[axis]};
    if (!has_separator) {
        result = given_same(g, result, length_of(result.tensor),
                            wf_reduce_sum(length_of(x.tensor), WF_AXES(axis), NULL),
                            "lengths add up along an axis");
    }
    return axis == 0 && wf_tensor_kind(x.tensor) == WF_RAGGED ? filled_out(result) : result;
}

static wf_tensor *with_flat(wf_tensor *like, wf_tensor *values) {
    return wf_tensor_kind(like) == WF_RAGGED ? wf_ragged_with_flat_values(like, values) : values;
}

static value substring_step(generator *g, value x) {
    wf_tensor *text = flat(x.tensor);
    wf_tensor *middle = wf_floordiv(length_of(text), int32_constant(g, 2));
    wf_tensor *zero = int32_constant(g, 0);
    if (plants_fault(g)) {
        middle = wf_add(length_of(text), int32_constant(g, 1));
    }
    wf_tensor *front =
        wf_substr(text, zero, middle, &(wf_string_unit_options){(wf_string_unit)below(g, 2)});
    wf_tensor *back = wf_substr(text, middle, int32_constant(g, -1), NULL);
    value result = with_tensor(x, with_flat(x.tensor, chance(g, 50) ? front : back));
    return given_same(g, result,
                      wf_string_join(WF_LIST(wf_substr(text, zero, middle, NULL), back), NULL),
                      text, "two halves make the whole");
}

static value edit_step(generator *g, value x) {
    wf_tensor *lower = wf_string_lower(x.tensor, NULL);
    switch (below(g, 3)) {
    case 0:
        return with_tensor(x, wf_string_strip(x.tensor));
    case 1:
        return given_same(g, with_tensor(x, lower),
                          wf_string_lower(wf_string_upper(x.tensor, NULL), NULL), lower,
                          "the case in between doesn't matter");
    default:
        return (value){wf_string_upper(x.tensor, &(wf_case_options){true}), x.shape,
                       x.bound * MOST_GROWTH};
    }
}

static value move_step(generator *g, value x) {
    int axis = any_axis(g, x);
    int64_t length = x.shape.sizes[axis];
    wf_tensor *reversed = wf_reverse(x.tensor, WF_AXES(axis));
    switch (below(g, length > 0 ? 4 : 2)) {
    case 0:
        return with_tensor(
            x, wf_where(wf_less(length_of(x.tensor), length_of(reversed)), x.tensor, reversed));
    case 1:
        x.shape.sizes[axis] *= 2;
        return with_tensor(x, wf_concat(WF_LIST(reversed, x.tensor), axis));
    case 2:
        return with_tensor(
            x, wf_gather(x.tensor, integers_below(g, vector_shape(length), length), axis, NULL));
    default:
        return excursion(
            g, with_tensor(x, x.shape.rank == 1
                                  ? reversed
                                  : wf_ragged_from_dense(
                                        x.tensor, &(wf_ragged_from_dense_options){
                                                      .padding = wf_string(g->program->graph, ""),
                                                      x.shape.rank - 1})));
    }
}

// Splitting -------------------------------------------------------------------------------------

// The parts of each string along a new axis, of which there is at most one more than its bytes.
static value as_parts(value x, wf_tensor *parts, double bound) {
    value result = {parts, with_axis(x.shape, x.shape.rank, (int64_t)x.bound + 1), bound};
    return x.shape.rank == 0 ? filled_out(result) : result;
}

static wf_tensor *rejoined(wf_tensor *parts, const char *separator) {
    return wf_reduce_join(parts, WF_AXES(-1), &(wf_reduce_join_options){separator});
}

static value split_step(generator *g, value x) {
    static const char *const separators[] = {",", " ", ", ", "\xc3", "aa"};
    const char *separator = PICK(g, separators);
    wf_tensor *tensor = wf_string(g->program->graph, separator);
    int64_t most = below(g, 4) - 1;
    int64_t which = below(g, 4);
    if (which == 3) {
        return as_parts(x, wf_strings_split(x.tensor, NULL, most), x.bound);
    }
    wf_tensor *parts =
        which == 0 ? wf_bytes_split(x.tensor) : wf_strings_split(x.tensor, tensor, most);
    return given_same(g, as_parts(x, parts, which == 0 ? 1 : x.bound),
                      rejoined(parts, which == 0 ? NULL : separator), x.tensor,
                      "joining undoes splitting");
}

static value sparse_split_step(generator *g, value x) {
    wf_tensor *lines = wf_reshape(padded(x), WF_SIZES(count_of(x.shape)));
    wf_tensor *tokens = wf_string_split(lines, wf_string(g->program->graph, ", "),
                                        &(wf_string_split_options){chance(g, 50)});
    value result = {wf_sparse_tensor_to_dense(tokens, NULL),
                    WF_SHAPE(count_of(x.shape), (int64_t)x.bound + 1), x.bound};
    return filled_out(result);
}

static value unicode_step(generator *g, value x) {
    wf_unicode_options options = {.errors = chance(g, 30) ? WF_ERRORS_IGNORE : WF_ERRORS_REPLACE};
    options.replace_control_characters = chance(g, 20);
    wf_codes_and_offsets decoded = wf_unicode_decode_with_offsets(x.tensor, &options);
    wf_unicode_options other = {(wf_encoding)below(g, 3)};
    wf_tensor *encoded = wf_unicode_encode(decoded.codes, &other);
    value results[] = {
        as_parts(x, wf_unicode_decode(x.tensor, &options), 0),
        as_parts(x, decoded.offsets, 0),
        as_parts(x, wf_unicode_split(x.tensor, &options), MOST_GROWTH),
        {encoded, x.shape, x.bound * MOST_GROWTH},
    };
    // Splitting a noncharacter can leave one, which encoding replaces.
    wf_tensor *again = wf_unicode_encode(wf_unicode_decode(encoded, &other), &other);
    return given_same(g, PICK(g, results), again, encoded, "encoding undoes decoding");
}

// Numbers from strings --------------------------------------------------------------------------

static value parse_step(generator *g, value x) {
    static const wf_dtype dtypes[] = {WF_FLOAT32, WF_INT32, WF_FLOAT64, WF_INT64};
    wf_dtype dtype = PICK(g, dtypes);
    wf_string_to_number_options options = {new_input(g, dtype, WF_SCALAR_SHAPE).tensor};
    if (plants_fault(g)) {
        options.fallback = NULL;
    }
    return (value){wf_string_to_number(x.tensor, dtype, &options), x.shape, INFINITY};
}

static value lookup_step(generator *g, value x) {
    wf_tensor *words = any_words(g, below(g, MOST_WORDS));
    wf_tensor *ids =
        wf_lookup(x.tensor, words, &(wf_lookup_options){.unknown_buckets = below(g, 3)});
    wf_tensor *is_known = wf_logical_and(wf_less(ids, wf_dim(words, 0)),
                                         wf_greater_equal(ids, constant_like(ids, 0)));
    wf_tensor *is_listed =
        wf_reduce_any(wf_equal(wf_expand_dims(flat(x.tensor), -1), words), WF_AXES(-1), NULL);
    return given_same(g, (value){ids, x.shape}, is_known, is_listed,
                      "a lookup finds what is listed");
}

static value measure_step(generator *g, value x) {
    if (chance(g, 30) && x.shape.rank + g->map_depth <= MAX_AXES) {
        wf_decode_raw_options options = {chance(g, 50), 2 * sizeof(int16_t)};
        return (value){wf_decode_raw(padded(x), WF_INT16, &options),
                       with_axis(x.shape, x.shape.rank, 2)};
    }
    return (value){
        wf_string_length(x.tensor, &(wf_string_unit_options){(wf_string_unit)below(g, 2)}),
        x.shape};
}

static const step steps[] = {
    {words_step, can_become_text}, {measure_step, is_text},       {format_step, can_become_text},
    {join_step, can_lengthen},     {words_step, can_become_text}, {reduce_join_step, has_text_axes},
    {substring_step, is_text},     {edit_step, can_lengthen},     {move_step, is_dense_text},
    {split_step, can_split},       {split_step, can_split},       {sparse_split_step, can_split},
    {unicode_step, can_split},     {unicode_step, can_split},     {parse_step, is_text},
    {lookup_step, is_text},        {dense_form, is_text},         {words_step, can_become_text},
};

DEFINE_FAMILY(strings, steps);
