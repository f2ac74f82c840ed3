// The rows of the ops that join, measure, cut and make strings, and of those for Unicode.
#include <string.h>

#include "frontend/graphdef/ops.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/join.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"

static const ir_node *separator_attribute(graphdef_node *node) {
    byte_span separator = attribute_bytes(node, "separator");
    return string_scalar(node->graph->ir, separator.data, separator.length);
}

// TensorFlow's op broadcasts only scalars, and may have no inputs at all.
static wf_tensor *import_string_join(graphdef_node *node) {
    const ir_node *separator = separator_attribute(node);
    int64_t stated = attribute_int64(node, "N", (int64_t)node->operands.count);
    if (stated != (int64_t)node->operands.count) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has %zu inputs, but needs %lld",
                node->operands.count, (long long)stated);
    }
    if (stated == 0) {
        return tensor_new(node->graph, string_scalar(node->graph->ir, NULL, 0));
    }
    wf_tensor **inputs = IR_NEW_ARRAY(node->context, wf_tensor *, node->operands.count);
    const ir_node *first = NULL;
    for (size_t i = 0; i < node->operands.count; i++) {
        const ir_node *input = node->in[i]->node;
        if (input->shape.rank > 0) {
            first = first != NULL ? first : input;
            input = require_shape(input, &first->shape, "shapes differ: %T and %T", first, input);
        }
        inputs[i] = tensor_new(node->graph, input);
    }
    return join_tensors((wf_list){node->operands.count, inputs}, separator);
}

static wf_tensor *import_reduce_join(graphdef_node *node) {
    return join_axes(node->in[0], tensor_known_axes(node->in[1], "the axes"),
                     separator_attribute(node), attribute_bool(node, "keep_dims", false));
}

// For each segment and column, how many empty strings come before any other.
static wf_tensor *count_leading_blanks(wf_tensor *strings, wf_tensor *ids, wf_size count) {
    wf_tensor *positions =
        tensor_new(ids->graph, axis_indices(ids->graph->ir, WF_INT64, &strings->node->shape, 0));
    wf_tensor *is_blank = wf_equal(wf_string_length(strings, NULL), number(ids, 0));
    wf_tensor *first =
        wf_unsorted_segment_min(wf_where(is_blank, wf_dim(strings, 0), positions), ids, count);
    wf_tensor *leads = wf_less(positions, wf_gather(first, ids, 0, NULL));
    return wf_unsorted_segment_sum(wf_to_int64(leads), ids, count);
}

static wf_tensor *import_segment_join(graphdef_node *node) {
    const ir_node *ids = index_operand(node->in[1], "the segment ids");
    const ir_node *strings = node->in[0]->node;
    int rank = ids->shape.rank;
    expect_dtype(node->in[0], IR_STRING);
    expect_rank_at_least(node->in[1], 1, "the segment ids");
    expect_rank_at_least(node->in[0], rank, "the input");
    ir_shape shape = join_shapes(&ids->shape, rank, &strings->shape, rank);
    strings = require_shape(strings, &shape, "the ids %T do not match the input %T", ids, strings);
    wf_size segments = WF_SIZE(operand_of_rank(node, 2, 0, "num_segments"));
    const ir_size *count = resolve_size(node->graph, segments, "num_segments");
    strings = merge_axes(strings, 0, rank);
    ids = require_at_least(merge_axes(ids, 0, rank), count, 0, "num_segments is %Z", count);
    ids = check_in_range(ids, count, "segment id {}");
    wf_tensor *separator = tensor_new(node->graph, separator_attribute(node));
    wf_tensor *joined = tensor_new(node->graph, join_groups(strings, ids, count, separator->node));
    // TensorFlow writes no separator until a segment has a byte.
    wf_tensor *blanks = count_leading_blanks(tensor_new(node->graph, strings),
                                             tensor_new(node->graph, ids), segments);
    wf_tensor *length = wf_to_int64(wf_string_length(joined, NULL));
    wf_tensor *excess = wf_multiply(blanks, wf_to_int64(wf_string_length(separator, NULL)));
    return wf_substr(joined, wf_minimum(excess, length), length, NULL);
}

static wf_string_unit_options unit_options(graphdef_node *node) {
    static const char *const units[] = {[WF_UNIT_BYTE] = "BYTE", [WF_UNIT_UTF8_CHAR] = "UTF8_CHAR"};
    return (wf_string_unit_options){attribute_choice(node, "unit", units, IR_COUNT(units))};
}

static wf_tensor *import_string_length(graphdef_node *node) {
    wf_string_unit_options options = unit_options(node);
    return wf_string_length(node->in[0], &options);
}

static wf_tensor *import_substr(graphdef_node *node) {
    wf_string_unit_options options = unit_options(node);
    const ir_node *position = node->in[1]->node;
    const ir_node *length = node->in[2]->node;
    require_same_shape(&position, &length);
    return wf_substr(node->in[0], tensor_new(node->graph, position),
                     tensor_new(node->graph, length), &options);
}

static wf_case_options case_options(graphdef_node *node) {
    static const char *const encodings[] = {"", "utf-8"};
    return (wf_case_options){attribute_choice(node, "encoding", encodings, IR_COUNT(encodings))};
}

static wf_tensor *import_string_lower(graphdef_node *node) {
    wf_case_options options = case_options(node);
    return wf_string_lower(node->in[0], &options);
}

static wf_tensor *import_string_upper(graphdef_node *node) {
    wf_case_options options = case_options(node);
    return wf_string_upper(node->in[0], &options);
}

// A negative precision or width is none.
static wf_tensor *import_as_string(graphdef_node *node) {
    int precision = attribute_int(node, "precision", -1);
    int width = attribute_int(node, "width", -1);
    byte_span fill = attribute_bytes(node, "fill");
    if (fill.length > 1) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "the fill has %zu bytes, but can have only one",
                fill.length);
    }
    wf_as_string_options options = {
        .precision = precision < 0 ? NULL : wf_scalar_int(node->graph, precision),
        .scientific = attribute_bool(node, "scientific", false),
        .shortest = attribute_bool(node, "shortest", false),
        .width = width < 0 ? 0 : width,
        .fill = (char)(fill.length == 0 ? '\0' : fill.data[0]),
    };
    return wf_as_string(node->in[0], &options);
}

// Unicode ---------------------------------------------------------------------------------------

// As in ICU, only the letters and digits of a name count, and not their case.
static bool names_match(const char *name, const char *plain) {
    for (; *name != '\0'; name++) {
        char letter = (char)(*name >= 'a' && *name <= 'z' ? *name - 'a' + 'A' : *name);
        if (strchr("-_ ", letter) == NULL && letter != *plain++) {
            return false;
        }
    }
    return *plain == '\0';
}

static wf_encoding encoding_attribute(graphdef_node *node, const char *attribute) {
    static const char *const names[] = {
        [WF_UTF8] = "UTF8", [WF_UTF16_BE] = "UTF16BE", [WF_UTF32_BE] = "UTF32BE"};
    const char *name = attribute_text(node, attribute);
    for (size_t i = 0; i < IR_COUNT(names); i++) {
        if (names_match(name, names[i])) {
            return (wf_encoding)i;
        }
    }
    ir_fail(node->context, WF_UNIMPLEMENTED,
            "the encoding \"%s\" is not supported: only UTF-8, UTF-16-BE and UTF-32-BE are", name);
}

static wf_unicode_options unicode_options(graphdef_node *node, const char *encoding) {
    static const char *const errors[] = {[WF_ERRORS_REPLACE] = "replace",
                                         [WF_ERRORS_IGNORE] = "ignore",
                                         [WF_ERRORS_STRICT] = "strict"};
    wf_unicode_options options = {encoding_attribute(node, encoding),
                                  attribute_choice(node, "errors", errors, IR_COUNT(errors))};
    if (attribute_find(node, "replacement_char") != NULL) {
        options.replacement_char =
            wf_scalar_int(node->graph, attribute_int64(node, "replacement_char", 0));
    }
    return options;
}

// The splits, the code points and the offsets of all the strings, whatever their shape.
static wf_list import_decode_with_offsets(graphdef_node *node) {
    wf_unicode_options options = unicode_options(node, "input_encoding");
    options.replace_control_characters = attribute_bool(node, "replace_control_characters", false);
    wf_codes_and_offsets rows =
        wf_unicode_decode_with_offsets(wf_reshape(node->in[0], WF_SIZES(-1)), &options);
    const ir_node *splits = cast_indices(rows.codes->ragged->axes[0].splits,
                                         ir_size_offset(item_count(rows.codes, 1), 1),
                                         attribute_dtype(node, "Tsplits", WF_INT64), WF_INT64);
    return WF_LIST(tensor_new(node->graph, splits), flat_values(rows.codes),
                   flat_values(rows.offsets));
}

static wf_list import_decode(graphdef_node *node) {
    return (wf_list){2, import_decode_with_offsets(node).items};
}

static wf_tensor *import_encode(graphdef_node *node) {
    wf_unicode_options options = unicode_options(node, "output_encoding");
    wf_tensor *codes = operand_of_rank(node, 0, 1, "the code points");
    const ir_node *splits =
        check_splits(index_operand(operand_of_rank(node, 1, 1, "the splits"), "the splits"),
                     item_count(codes, 0), "split");
    return wf_unicode_encode(ragged_from_splits(codes, splits), &options);
}

const graphdef_op graphdef_string_ops[] = {
    {"StringJoin", NULL, .adapter = import_string_join},
    {"ReduceJoin", "_ _", .adapter = import_reduce_join},
    {"UnsortedSegmentJoin", "_ Tindices Tnumsegments", .adapter = import_segment_join},
    {"StringLength", "_", .adapter = import_string_length},
    {"Substr", "_ T T", .adapter = import_substr},
    {"StringStrip", "_", .unary = wf_string_strip},
    {"StringLower", "_", .adapter = import_string_lower},
    {"StringUpper", "_", .adapter = import_string_upper},
    {"AsString", "T", .adapter = import_as_string},
    {"UnicodeDecode", "_", .list_adapter = import_decode, .outputs = "row_splits char_values"},
    {"UnicodeDecodeWithOffsets", "_", .list_adapter = import_decode_with_offsets,
     .outputs = "row_splits char_values char_to_byte_starts"},
    {"UnicodeEncode", "_ Tsplits", .adapter = import_encode},
    {0},
};
