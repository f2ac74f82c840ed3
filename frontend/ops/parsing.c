// Numbers from strings: read as text, read as binary data, hashed, or looked up.
#include <inttypes.h>

#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"

// x's layout, whatever its kind, around a value for each of its own.
static wf_tensor *laid_out_as(const wf_tensor *x, const ir_node *values) {
    return with_flat_values(x, tensor_new(x->graph, values));
}

static const ir_node *has_bits(const ir_node *x, uint64_t bits) {
    x = ir_bitcast(x, ir_dtype_of(IR_UNSIGNED, wf_dtype_size(x->dtype)));
    return ir_binary(IR_EQUAL, x, ir_splat(x->graph, x->dtype, &x->shape, bits));
}

// Text --------------------------------------------------------------------------------------------

static const ir_node *parse_or(const ir_node *strings, const ir_node *fallback) {
    return call_per_string(IR_ROUTINE_PARSE_NUMBERS, (const ir_node *[]){fallback, strings},
                           &strings->shape);
}

// Where the numbers are a mark that stands for bad text. For a float that is a NaN which no text
// gives. Any integer may be meant, so the strings are read again, with another fallback, where they
// gave the mark.
static const ir_node *is_bad_text(const ir_node *strings, const ir_node *numbers, uint64_t mark) {
    const ir_node *is_marked = has_bits(numbers, mark);
    if (ir_dtype_is(numbers->dtype, IR_FLOAT)) {
        return is_marked;
    }
    const ir_node *empty = ir_splat(strings->graph, WF_STRING, &strings->shape, 0);
    const ir_node *again = parse_or(ir_select(is_marked, strings, empty),
                                    ir_scalar(strings->graph, numbers->dtype, 1));
    return ir_binary(IR_AND, is_marked, has_bits(again, 1));
}

static const ir_node *parse_or_fail(const ir_node *strings, wf_dtype dtype) {
    ir_graph *graph = strings->graph;
    uint64_t mark = wf_dtype_size(dtype) == sizeof(uint32_t) ? 0x7fc0dead : 0x7ff8deaddeaddead;
    const ir_node *numbers = parse_or(strings, ir_scalar(graph, dtype, mark));
    const ir_node *is_bad = is_bad_text(strings, numbers, mark);
    const char *cause =
        ir_format(graph->context, "string {} is {}, which is not a valid %s", wf_dtype_name(dtype));
    return check_strings(ir_unary(IR_NOT, is_bad), strings, cause, numbers);
}

wf_tensor *wf_string_to_number(wf_tensor *x, wf_dtype dtype,
                               const wf_string_to_number_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    expect_dtype(x, IR_STRING);
    expect_known_dtype(context_of(x), dtype);
    if (!ir_dtype_is(dtype, IR_REAL) || wf_dtype_size(dtype) < sizeof(uint32_t)) {
        FAIL_INVALID(x, "the dtype must be a float or an integer of 32 or 64 bits, not %s",
                     wf_dtype_name(dtype));
    }
    if (options == NULL || options->fallback == NULL) {
        return laid_out_as(x, parse_or_fail(x->node, dtype));
    }
    tensor_check(x->graph, options->fallback);
    const ir_node *fallback = with_dtype(options->fallback, dtype)->node;
    if (fallback->shape.rank > 0) {
        fallback = require_broadcast(fallback, &x->node->shape,
                                     "the fallback %T does not broadcast to %T", fallback, x->node);
    }
    return laid_out_as(x, parse_or(x->node, fallback));
}

// Binary data -------------------------------------------------------------------------------------

// A vector of `count` elements, in which each string has the bytes between two splits.
static const ir_node *unpack(const ir_node *strings, const ir_node *splits, wf_dtype dtype,
                             bool is_big_endian, const ir_size *count) {
    const ir_node *flag = ir_insert_axis(ir_scalar(strings->graph, dtype, is_big_endian), 0);
    return ir_call_with(IR_ROUTINE_UNPACK_STRINGS, (const ir_node *[]){flag, splits, strings},
                        count);
}

// The bytes in each of a vector of strings, checked to be the same whole number of elements.
static const ir_size *common_length(wf_graph *graph, const ir_node *strings, wf_dtype dtype) {
    ir_context *context = graph->ir->context;
    const ir_size *zero = ir_size_constant(context, 0);
    const ir_size *one = ir_size_constant(context, 1);
    const ir_node *lengths = count_bytes(strings);
    const ir_node *first = ir_slice_axis(
        pad_axis(lengths, 0, zero, one, ir_scalar(graph->ir, WF_INT64, 0)), 0, zero, one, NULL);
    lengths = ir_check(ir_binary(IR_EQUAL, lengths, ir_broadcast(first, &lengths->shape)), lengths,
                       "string {} has {} bytes, which the first does not", NULL);
    size_t width = wf_dtype_size(dtype);
    const ir_node *excess = ir_binary(IR_AND, lengths, ir_splat_like(lengths, (double)width - 1));
    lengths = ir_check(has_bits(excess, 0), lengths,
                       ir_format(context, "string {} has {} bytes, but each %s takes %zu",
                                 wf_dtype_name(dtype), width),
                       NULL);
    return count_as_size(tensor_new(graph, ir_reduce(lengths, IR_COMBINE_MAXIMUM, 0)), NULL);
}

static const ir_node *complex_of_parts(const ir_node *parts, const ir_size *count) {
    ir_context *context = count->context;
    const ir_size *step = ir_size_constant(context, 2);
    return ir_binary(IR_MAKE_COMPLEX,
                     ir_slice_axis(parts, 0, ir_size_constant(context, 0), count, step),
                     ir_slice_axis(parts, 0, ir_size_constant(context, 1), count, step));
}

static const ir_node *decode_vector(const ir_node *strings, const ir_size *length, wf_dtype dtype,
                                    bool is_big_endian, const ir_size *count) {
    const ir_node *numbers =
        ir_iota(strings->graph, WF_INT64, ir_size_offset(strings->shape.sizes[0], 1));
    const ir_node *splits = ir_binary(IR_MULTIPLY, numbers, splat_size(numbers, length));
    if (dtype == WF_BOOL) {
        return ir_unary(IR_NOT, has_bits(unpack(strings, splits, WF_UINT8, false, count), 0));
    }
    if (ir_dtype_is(dtype, IR_COMPLEX)) {
        return complex_of_parts(
            unpack(strings, splits, ir_dtype_part(dtype), is_big_endian, ir_size_scale(count, 2)),
            count);
    }
    return unpack(strings, splits, dtype, is_big_endian, count);
}

wf_tensor *wf_decode_raw(wf_tensor *x, wf_dtype dtype, const wf_decode_raw_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    ir_context *context = context_of(x);
    options = options != NULL ? options : &(wf_decode_raw_options){0};
    expect_dtype(x, IR_STRING);
    expect_known_dtype(context, dtype);
    if (dtype == WF_STRING) {
        FAIL_INVALID(x, "the dtype must be a number or bool, not string");
    }
    int64_t width = (int64_t)wf_dtype_size(dtype);
    if (options->fixed_length < 0 || options->fixed_length % width != 0) {
        FAIL_INVALID(x, "the fixed length is %" PRId64 " bytes, but each %s takes %" PRId64,
                     options->fixed_length, wf_dtype_name(dtype), width);
    }
    const ir_node *strings = merge_axes(x->node, 0, x->node->shape.rank);
    const ir_size *length = options->fixed_length > 0
                                ? ir_size_constant(context, options->fixed_length)
                                : common_length(x->graph, strings, dtype);
    ir_shape shape =
        ir_shape_insert(&x->node->shape, x->node->shape.rank,
                        ir_size_floor_divide(length, ir_size_constant(context, width)));
    const ir_node *elements =
        decode_vector(strings, length, dtype, options->big_endian, ir_shape_count(context, &shape));
    return laid_out_as(x, ir_reshape(elements, &shape));
}

// Ids ---------------------------------------------------------------------------------------------

static const ir_node *hash_to_buckets(const ir_node *strings, int64_t buckets) {
    if (buckets < 1) {
        ir_fail(strings->graph->context, WF_INVALID_ARGUMENT,
                "the number of buckets is %" PRId64 ", but must be at least 1", buckets);
    }
    const ir_node *hashes = call_per_string(IR_ROUTINE_FINGERPRINT, &strings, &strings->shape);
    const ir_node *divisor = ir_splat(strings->graph, WF_UINT64, &hashes->shape, (uint64_t)buckets);
    return ir_bitcast(ir_binary(IR_REMAINDER, hashes, divisor), WF_INT64);
}

wf_tensor *wf_string_to_hash_bucket(wf_tensor *x, int64_t buckets) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x);
    expect_dtype(x, IR_STRING);
    return laid_out_as(x, hash_to_buckets(x->node, buckets));
}

typedef struct packed_strings {
    const ir_node *bytes;
    const ir_node *offsets;
} packed_strings;

// A constant is made from these, so a run need not even make its strings.
static packed_strings pack(const wf_tensor *vector) {
    const ir_node *strings = vector->node;
    if (strings->op == IR_CALL && strings->routine == IR_ROUTINE_STRINGS &&
        strings->shape.sizes[0] == row_count(strings->operands[1])) {
        return (packed_strings){strings->operands[0], strings->operands[1]};
    }
    const ir_node *lengths = count_bytes(strings);
    const ir_node *offsets = splits_of_lengths(lengths);
    const ir_size *total =
        count_as_size(tensor_new(vector->graph, ir_reduce(lengths, IR_COMBINE_SUM, 0)), NULL);
    return (packed_strings){unpack(strings, offsets, WF_UINT8, false, total), offsets};
}

// Each string's position in the vocabulary, or -1.
static const ir_node *look_up(const ir_node *strings, const wf_tensor *vocabulary) {
    const ir_size *count = vocabulary->node->shape.sizes[0];
    packed_strings words = pack(vocabulary);
    const ir_node *offsets =
        require_at_most(words.offsets, count, ir_size_constant(count->context, INT32_MAX),
                        "the vocabulary has %Z words, but must have fewer than 2^31", count);
    // Half the slots stay free, which keeps searches short.
    const ir_node *table =
        ir_call_with(IR_ROUTINE_VOCABULARY_TABLE, (const ir_node *[]){words.bytes, offsets},
                     ir_size_scale(count, 2));
    return call_per_string(IR_ROUTINE_LOOK_UP,
                           (const ir_node *[]){words.bytes, offsets, table, strings},
                           &strings->shape);
}

wf_tensor *wf_lookup(wf_tensor *x, wf_tensor *vocabulary, const wf_lookup_options *options) {
    BEGIN_OP_ACCEPTING(ACCEPT_ANY, x, vocabulary);
    options = options != NULL ? options : &(wf_lookup_options){0};
    expect_dtype(x, IR_STRING);
    expect_dtype(vocabulary, IR_STRING);
    expect_kind(vocabulary, WF_DENSE, "the vocabulary");
    expect_rank(vocabulary, 1, "the vocabulary");
    if (options->unknown_id != NULL && options->unknown_buckets != 0) {
        FAIL_INVALID(x, "give an id or buckets for unknown strings, not both");
    }
    const ir_node *ids = look_up(x->node, vocabulary);
    const ir_node *others = ids;
    if (options->unknown_id != NULL) {
        others =
            ir_broadcast(optional_scalar(x->graph, options->unknown_id, WF_INT64, "the unknown id"),
                         &ids->shape);
    } else if (options->unknown_buckets != 0) {
        others = ir_binary(IR_ADD, hash_to_buckets(x->node, options->unknown_buckets),
                           splat_size(ids, vocabulary->node->shape.sizes[0]));
    }
    return laid_out_as(x, ir_select(has_bits(ids, UINT64_MAX), others, ids));
}
