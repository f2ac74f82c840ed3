// The rows of gathers, scatters and segment reductions.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"

// Gathers and scatters --------------------------------------------------------------------------

static bool ignores_bad_indices(graphdef_node *node) {
    static const char *const policies[] = {"DEFAULT", "ERROR", "IGNORE"};
    static const char name[] = "bad_indices_policy";
    const Pb__Value *value = attribute_find(node, name);
    if (value != NULL && value->has_text && value->text.len == 0) {
        return false;
    }
    return attribute_choice(node, name, policies, IR_COUNT(policies)) == IR_COUNT(policies) - 1;
}

static wf_tensor *import_gather_rows(graphdef_node *node) {
    // TensorFlow always validates, whatever this says.
    attribute_bool(node, "validate_indices", true);
    return wf_gather(node->in[0], node->in[1], 0, NULL);
}

static wf_tensor *import_gather(graphdef_node *node) {
    int axis = tensor_known_axis(operand_of_rank(node, 2, 0, "the axis"), "the axis");
    wf_gather_options options = {.batch_dims = attribute_int(node, "batch_dims", 0)};
    return wf_gather(node->in[0], node->in[1], axis, &options);
}

static wf_tensor *import_gather_nd(graphdef_node *node) {
    wf_gather_nd_options options = {.ignore_bad_indices = ignores_bad_indices(node)};
    return wf_gather_nd(node->in[0], node->in[1], &options);
}

static wf_tensor *import_scatter_nd(graphdef_node *node) {
    if (wf_tensor_dtype(node->in[1]) == WF_STRING) {
        ir_fail(node->context, WF_UNIMPLEMENTED, "adding up strings is not supported");
    }
    wf_scatter_options options = {.ignore_bad_indices = ignores_bad_indices(node)};
    wf_tensor *shape = operand_of_rank(node, 2, 1, "the shape");
    return wf_scatter_nd(node->in[0], node->in[1], WF_SIZES(shape), &options);
}

static wf_tensor *import_scatter_update(graphdef_node *node) {
    wf_scatter_options options = {.ignore_bad_indices = ignores_bad_indices(node)};
    return wf_tensor_scatter_nd_update(node->in[0], node->in[1], node->in[2], &options);
}

static wf_tensor *import_scatter_add(graphdef_node *node) {
    wf_scatter_options options = {.ignore_bad_indices = ignores_bad_indices(node)};
    return wf_tensor_scatter_nd_add(node->in[0], node->in[1], node->in[2], &options);
}

static wf_tensor *import_dynamic_stitch(graphdef_node *node) {
    size_t count = node->operands.count / 2;
    return wf_dynamic_stitch((wf_list){count, node->in}, (wf_list){count, node->in + count});
}

static wf_tensor *import_bincount(graphdef_node *node) {
    wf_bincount_options options = {.weights = wf_reshape(node->in[2], WF_SIZES(-1)),
                                   .minlength = node->in[1],
                                   .maxlength = node->in[1]};
    return wf_bincount(wf_reshape(node->in[0], WF_SIZES(-1)), &options);
}

static wf_tensor *import_dense_bincount(graphdef_node *node) {
    wf_tensor *values = node->in[0];
    if (wf_tensor_rank(values) > 2) {
        FAIL_INVALID(values, "the values must have rank 2 or less, but are %s", type_of(values));
    }
    bool is_binary = attribute_bool(node, "binary_output", false);
    wf_bincount_options options = {.weights = is_binary ? NULL : node->in[2],
                                   .minlength = node->in[1],
                                   .maxlength = node->in[1],
                                   .dtype = wf_tensor_dtype(node->in[2]),
                                   .axis = -1,
                                   .binary_output = is_binary};
    return wf_bincount(values, &options);
}

// Segments --------------------------------------------------------------------------------------

// TensorFlow holds the number of unsorted segments in the dtype of the ids, so it must fit that.
static wf_size segment_count(const graphdef_node *node) {
    wf_tensor *count = node->in[2];
    if (wf_tensor_dtype(node->in[1]) != WF_INT32 || wf_tensor_dtype(count) != WF_INT64) {
        return WF_SIZE(count);
    }
    const ir_size *size = resolve_size(node->graph, WF_SIZE(count), "num_segments");
    const ir_size *most = ir_size_constant(node->context, INT32_MAX);
    return WF_SIZE(tensor_new(
        node->graph, require_at_most(count->node, size, most,
                                     "num_segments is %Z, which is too many for int32 ids", size)));
}

static wf_tensor *import_unsorted_sum(graphdef_node *node) {
    return wf_unsorted_segment_sum(node->in[0], node->in[1], segment_count(node));
}

static wf_tensor *import_unsorted_prod(graphdef_node *node) {
    return wf_unsorted_segment_prod(node->in[0], node->in[1], segment_count(node));
}

static wf_tensor *import_unsorted_min(graphdef_node *node) {
    return wf_unsorted_segment_min(node->in[0], node->in[1], segment_count(node));
}

static wf_tensor *import_unsorted_max(graphdef_node *node) {
    return wf_unsorted_segment_max(node->in[0], node->in[1], segment_count(node));
}

static wf_sparse_segment_options sparse_options(graphdef_node *node) {
    // It only chooses the form of TensorFlow's gradient.
    attribute_bool(node, "sparse_gradient", false);
    return (wf_sparse_segment_options){node->operands.count > 3 ? node->in[3] : NULL};
}

static wf_tensor *import_sparse_sum(graphdef_node *node) {
    wf_sparse_segment_options options = sparse_options(node);
    return wf_sparse_segment_sum(node->in[0], node->in[1], node->in[2], &options);
}

static wf_tensor *import_sparse_mean(graphdef_node *node) {
    wf_sparse_segment_options options = sparse_options(node);
    return wf_sparse_segment_mean(node->in[0], node->in[1], node->in[2], &options);
}

const graphdef_op graphdef_indexing_ops[] = {
    {"Gather", "Tparams Tindices", .adapter = import_gather_rows},
    {"GatherV2", "Tparams Tindices Taxis", .adapter = import_gather},
    {"GatherNd", "Tparams Tindices", .adapter = import_gather_nd},
    {"ScatterNd", "Tindices T Tindices", .adapter = import_scatter_nd},
    {"TensorScatterUpdate", "T Tindices T", .adapter = import_scatter_update},
    {"TensorScatterAdd", "T Tindices T", .adapter = import_scatter_add},
    {"DynamicStitch", "_* T*", .adapter = import_dynamic_stitch},
    {"InvertPermutation", "T", .unary = wf_invert_permutation},
    {"Bincount", "_ _ T", .adapter = import_bincount},
    {"DenseBincount", "Tidx Tidx T", .adapter = import_dense_bincount},

    {"SegmentSum", "T Tindices", .binary = wf_segment_sum},
    {"SegmentProd", "T Tindices", .binary = wf_segment_prod},
    {"SegmentMin", "T Tindices", .binary = wf_segment_min},
    {"SegmentMax", "T Tindices", .binary = wf_segment_max},
    {"SegmentMean", "T Tindices", .binary = wf_segment_mean},
    {"UnsortedSegmentSum", "T Tindices Tnumsegments", .adapter = import_unsorted_sum},
    {"UnsortedSegmentProd", "T Tindices Tnumsegments", .adapter = import_unsorted_prod},
    {"UnsortedSegmentMin", "T Tindices Tnumsegments", .adapter = import_unsorted_min},
    {"UnsortedSegmentMax", "T Tindices Tnumsegments", .adapter = import_unsorted_max},
    {"SparseSegmentSum", "T Tidx Tsegmentids", .adapter = import_sparse_sum},
    {"SparseSegmentMean", "T Tidx Tsegmentids", .adapter = import_sparse_mean},
    {"SparseSegmentSumWithNumSegments", "T Tidx Tsegmentids Tnumsegments",
     .adapter = import_sparse_sum},
    {"SparseSegmentMeanWithNumSegments", "T Tidx Tsegmentids Tnumsegments",
     .adapter = import_sparse_mean},
    {0},
};
