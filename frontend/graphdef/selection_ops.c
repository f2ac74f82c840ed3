// The rows of the ops that pick elements by their values.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

static wf_set_options set_options(graphdef_node *node) {
    return (wf_set_options){.out_idx = attribute_dtype(node, "out_idx", WF_INT32)};
}

static wf_list as_list(wf_values_and_indices result) {
    return WF_LIST(result.values, result.indices);
}

static wf_list import_unique(graphdef_node *node) {
    wf_set_options options = set_options(node);
    return as_list(wf_unique(node->in[0], &options));
}

static wf_list import_unique_with_counts(graphdef_node *node) {
    wf_set_options options = set_options(node);
    wf_values_indices_and_counts result = wf_unique_with_counts(node->in[0], &options);
    return WF_LIST(result.values, result.indices, result.counts);
}

static wf_list import_list_diff(graphdef_node *node) {
    wf_set_options options = set_options(node);
    return as_list(wf_setdiff1d(node->in[0], node->in[1], &options));
}

static wf_list import_top_k(graphdef_node *node) {
    // Without "sorted" any order will do.
    attribute_bool(node, "sorted", true);
    wf_top_k_options options = {.index_type = attribute_dtype(node, "index_type", WF_INT32)};
    return as_list(wf_top_k(node->in[0], wf_size_from_tensor(node->in[1]), &options));
}

const graphdef_op graphdef_selection_ops[] = {
    {"Where", "T", .unary = wf_where_indices},
    {"Unique", "T", .list_adapter = import_unique, .outputs = "y idx"},
    {"UniqueWithCounts", "T", .list_adapter = import_unique_with_counts, .outputs = "y idx count"},
    {"ListDiff", "T T", .list_adapter = import_list_diff, .outputs = "out idx"},
    {"TopKV2", "T Tk", .list_adapter = import_top_k, .outputs = "values indices"},
    {0},
};
