// The rows of the ops that split strings, and turn them into numbers.
#include "frontend/graphdef/ops.h"
#include "frontend/ops/tokens.h"

static wf_list parts_as_list(wf_graph *graph, sparse_parts parts) {
    return WF_LIST(tensor_new(graph, parts.indices), tensor_new(graph, parts.values),
                   tensor_new(graph, sparse_shape_vector(&parts)));
}

static wf_list import_split(graphdef_node *node) {
    wf_string_split_options options = {.keep_empty = !attribute_bool(node, "skip_empty", true)};
    return parts_as_list(node->graph,
                         sparse_parts_of(wf_string_split(node->in[0], node->in[1], &options)));
}

static wf_list import_split_v2(graphdef_node *node) {
    int64_t maxsplit = attribute_int64(node, "maxsplit", -1);
    return parts_as_list(node->graph, split_as_sparse(node->in[0], node->in[1], maxsplit));
}

static wf_tensor *import_to_number(graphdef_node *node) {
    return wf_string_to_number(node->in[0], attribute_dtype(node, "out_type", WF_FLOAT32), NULL);
}

static wf_tensor *import_to_hash_bucket(graphdef_node *node) {
    attribute_required(node, "num_buckets");
    return wf_string_to_hash_bucket(node->in[0], attribute_int64(node, "num_buckets", 0));
}

static wf_tensor *decode(graphdef_node *node, int64_t fixed_length) {
    wf_decode_raw_options options = {!attribute_bool(node, "little_endian", true), fixed_length};
    return wf_decode_raw(node->in[0], attribute_dtype(node, "out_type", WF_NO_DTYPE), &options);
}

static wf_tensor *import_decode_raw(graphdef_node *node) {
    return decode(node, 0);
}

static wf_tensor *import_decode_padded_raw(graphdef_node *node) {
    int64_t length = tensor_known_integer(node->in[1], "the fixed length");
    if (length <= 0) {
        FAIL_INVALID(node->in[1], "the fixed length must be positive");
    }
    return decode(node, length);
}

const graphdef_op graphdef_parsing_ops[] = {
    {"StringSplit", "_ _", .list_adapter = import_split, .outputs = "indices values shape"},
    {"StringSplitV2", "_ _", .list_adapter = import_split_v2, .outputs = "indices values shape"},
    {"StringToNumber", "_", .adapter = import_to_number},
    {"StringToHashBucketFast", "_", .adapter = import_to_hash_bucket},
    {"DecodeRaw", "_", .adapter = import_decode_raw},
    {"DecodePaddedRaw", "_ _", .adapter = import_decode_padded_raw},
    {0},
};
