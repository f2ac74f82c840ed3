// The rows of the ops that take ragged tensors as their parts, or return them so.
#include <string.h>

#include "frontend/graphdef/ops.h"
#include "frontend/ops/indices.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/sparse.h"
#include "ir/build.h"

// Parts -----------------------------------------------------------------------------------------

// The length of the node's one list of operands, beside which it has `others`.
static int list_length(graphdef_node *node, const char *attribute, size_t others) {
    int length = attribute_required_int(node, attribute);
    if (length < 1) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" must be at least 1",
                attribute);
    }
    if (node->operands.count != others + (size_t)length) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has %zu inputs, but needs %zu",
                node->operands.count, others + (size_t)length);
    }
    if (length > WF_MAX_RANK) {
        ir_fail(node->context, WF_UNIMPLEMENTED, "a tensor can have at most %d axes", WF_MAX_RANK);
    }
    return length;
}

static void check_dtypes(graphdef_node *node, const char *attribute, int first, int count) {
    graphdef_check_dtypes(node, attribute,
                          (graphdef_values){(size_t)count, node->values.items + first});
}

static const ir_node *vector_operand(const graphdef_node *node, int index, const char *what) {
    return index_operand(operand_of_rank(node, (size_t)index, 1, what), what);
}

// The tensor whose splits are the first `count` operands, and whose flat values are the next.
static wf_tensor *ragged_operand(graphdef_node *node, int count, const char *values_attribute,
                                 unsigned freedoms) {
    check_dtypes(node, "Tsplits", 0, count);
    check_dtypes(node, values_attribute, count, 1);
    wf_tensor *x = node->in[count];
    expect_rank_at_least(x, 1, "the values");
    for (int i = count - 1; i >= 0; i--) {
        const ir_node *splits = vector_operand(node, i, "the row splits");
        x = ragged_from_splits(x,
                               check_splits_within(splits, axis_size(x, 0), "row split", freedoms));
    }
    return x;
}

// The splits of x in the dtype that the node asks for, and then its flat values.
static wf_list ragged_results(graphdef_node *node, wf_tensor *x) {
    static const char too_many[] = "%Z values are too many for int32 row splits";
    wf_dtype dtype = attribute_dtype(node, "Tsplits", WF_INT64);
    if (dtype != WF_INT32 && dtype != WF_INT64) {
        FAIL_INVALID(x, "row splits cannot be %s", wf_dtype_name(dtype));
    }
    const ir_size *most = ir_size_constant(node->context, INT32_MAX);
    wf_tensor *parts[WF_MAX_RANK] = {0};
    const ir_node *values = x->node;
    for (int i = 0; i < ragged_rank(x); i++) {
        const ir_node *splits = ir_cast(x->ragged->axes[i].splits, dtype);
        const ir_size *count = item_count(x, i + 1);
        if (dtype == WF_INT32) {
            splits = require_at_most(splits, count, most, too_many, count);
            values = require_at_most(values, count, most, too_many, count);
        }
        parts[i] = tensor_new(node->graph, splits);
    }
    parts[ragged_rank(x)] = tensor_new(node->graph, values);
    return wf_list_of((size_t)ragged_rank(x) + 1, parts);
}

// Ranges, gathers and sparse tensors ------------------------------------------------------------

static wf_list import_range(graphdef_node *node) {
    return ragged_results(node, wf_ragged_range(node->in[0], node->in[1], node->in[2]));
}

static wf_list import_gather(graphdef_node *node) {
    int count = list_length(node, "PARAMS_RAGGED_RANK", 2);
    check_dtypes(node, "Tindices", count + 1, 1);
    // TensorFlow allows values outside every row, which no gather reads.
    wf_tensor *params =
        ragged_operand(node, count, "Tvalues", SPLITS_MAY_START_LATE | SPLITS_MAY_END_EARLY);
    wf_tensor *result = wf_ragged_gather(params, node->in[count + 1]);
    int asked = attribute_required_int(node, "OUTPUT_RAGGED_RANK");
    if (asked != ragged_rank(result)) {
        FAIL_INVALID(result, "OUTPUT_RAGGED_RANK is %d, but the result has %d vectors of splits",
                     asked, ragged_rank(result));
    }
    return ragged_results(node, result);
}

static wf_list import_to_sparse(graphdef_node *node) {
    wf_tensor *x = ragged_operand(node, list_length(node, "RAGGED_RANK", 1), "T", 0);
    sparse_parts parts = sparse_parts_of(wf_ragged_to_sparse(x));
    return WF_LIST(tensor_new(node->graph, parts.indices), tensor_new(node->graph, parts.values),
                   tensor_new(node->graph, sparse_shape_vector(&parts)));
}

// Dense tensors ---------------------------------------------------------------------------------

enum {
    SHAPE_OPERAND,
    VALUES_OPERAND,
    DEFAULT_OPERAND,
    FIRST_PARTITION
};

static bool partition_is(graphdef_node *node, int operand, const char *type) {
    const Pb__List *types = attribute_required(node, "row_partition_types")->list;
    if (types == NULL || types->n_text != node->operands.count - FIRST_PARTITION) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "the attribute \"row_partition_types\" must have a type for each partition");
    }
    ProtobufCBinaryData text = types->text[operand - FIRST_PARTITION];
    return text.len == strlen(type) && memcmp(text.data, type, text.len) == 0;
}

// How many items the partition that is this operand divides, or NULL if only its values tell.
static const ir_size *items_after(graphdef_node *node, int operand) {
    if ((size_t)operand + 1 == node->operands.count) {
        return axis_size(node->in[VALUES_OPERAND], 0);
    }
    return partition_is(node, operand + 1, "ROW_SPLITS")
               ? row_count(vector_operand(node, operand + 1, "the row splits"))
               : NULL;
}

// `rows` is NULL if nothing has said how many there are. As in TensorFlow, the rows may end before
// the items do, and no more of those are read.
static wf_tensor *partitioned_values(graphdef_node *node, int first, const ir_size *rows) {
    expect_rank_at_least(node->in[VALUES_OPERAND], 1, "the values");
    ragged_layout layout = {0};
    for (int i = first; (size_t)i < node->operands.count; i++) {
        const ir_size *items = items_after(node, i);
        const ir_node *splits = NULL;
        if (partition_is(node, i, "ROW_SPLITS")) {
            splits = check_splits_within(vector_operand(node, i, "the row splits"), items,
                                         "row split", SPLITS_MAY_END_EARLY);
            rows = items == NULL ? last_split(node->graph, splits) : items;
        } else if (partition_is(node, i, "VALUE_ROWIDS") && rows != NULL) {
            const ir_node *ids = vector_operand(node, i, "the row ids");
            const ir_size *count = ids->shape.sizes[0];
            splits = check_row_ids(ids, rows);
            splits = require_at_most(splits, count, items == NULL ? count : items,
                                     "there are %Z row ids for %Z values", count, items);
            rows = count;
        } else {
            ir_fail(node->context, WF_INVALID_ARGUMENT,
                    "row partition %d must be ROW_SPLITS, or VALUE_ROWIDS after another partition",
                    i - FIRST_PARTITION);
        }
        layout.axes[layout.count++] = (ragged_axis){splits};
    }
    return ragged_new(node->graph, node->in[VALUES_OPERAND]->node, &layout);
}

// `rows`, unless it is NULL, is the default for the first size.
static wf_sizes asked_shape(graphdef_node *node, const wf_tensor *x, const ir_size *rows) {
    wf_tensor *shape = node->in[SHAPE_OPERAND];
    size_vector sizes = tensor_sizes(shape, "the shape");
    bool is_unknown = wf_tensor_rank(shape) == 0;
    wf_sizes asked = {wf_tensor_rank(x)};
    if (!is_unknown && (wf_tensor_rank(shape) != 1 || sizes.count != (size_t)asked.count)) {
        FAIL_INVALID(x, "the shape must be -1 or have %d sizes for %s, but is %s", asked.count,
                     type_of(x), type_of(shape));
    }
    for (int axis = 0; axis < asked.count; axis++) {
        const ir_size *size = is_unknown ? ir_size_constant(node->context, -1) : sizes.items[axis];
        size = axis == 0 && rows != NULL ? size_or_default(node->graph, size, rows) : size;
        asked.items[axis] = WF_SIZE(size_tensor(node->graph, WF_INT64, size));
    }
    return asked;
}

static wf_tensor *import_to_dense(graphdef_node *node) {
    int count = list_length(node, "num_row_partition_tensors", FIRST_PARTITION);
    check_dtypes(node, "Tshape", SHAPE_OPERAND, 1);
    check_dtypes(node, "T", VALUES_OPERAND, 2);
    check_dtypes(node, "Tindex", FIRST_PARTITION, count);
    const ir_size *rows = NULL;
    if (partition_is(node, FIRST_PARTITION, "FIRST_DIM_SIZE")) {
        rows = resolve_size(node->graph, WF_SIZE(node->in[FIRST_PARTITION]), "the number of rows");
    }
    wf_tensor *x = partitioned_values(node, FIRST_PARTITION + (rows != NULL), rows);
    wf_ragged_to_dense_options options = {node->in[DEFAULT_OPERAND], asked_shape(node, x, rows)};
    const ir_node *dense = wf_ragged_to_dense(x, &options)->node;
    if (wf_tensor_rank(node->in[SHAPE_OPERAND]) == 0) {
        const ir_size *size =
            resolve_size(node->graph, WF_SIZE(node->in[SHAPE_OPERAND]), "the shape");
        dense = require_equal(dense, size, ir_size_constant(node->context, -1),
                              "a shape that is a scalar must be -1, not %Z", size);
    }
    return tensor_new(node->graph, dense);
}

// Variants --------------------------------------------------------------------------------------

static graphdef_values import_to_variant(graphdef_node *node) {
    for (size_t i = 0; i < node->values.count; i++) {
        operand_tensor(node, i);
    }
    bool has_splits = attribute_required_int(node, "RAGGED_RANK") != 0 || node->values.count != 1;
    wf_tensor *x = NULL;
    if (has_splits) {
        x = ragged_operand(node, list_length(node, "RAGGED_RANK", 1), "Tvalues", 0);
    } else {
        attribute_find(node, "Tsplits");
        check_dtypes(node, "Tvalues", 0, 1);
        x = node->in[0];
    }
    if (!attribute_bool(node, "batched_input", false)) {
        return graphdef_one_value(node->context, (graphdef_value){GRAPHDEF_ENCODED, x});
    }
    expect_rank_at_least(x, 1, "batched values");
    x = wf_tensor_rank(x) > 1 ? with_ragged_rank(x, 1) : x;
    return graphdef_one_value(node->context, (graphdef_value){GRAPHDEF_ENCODED_ROWS, x});
}

static graphdef_values import_from_variant(graphdef_node *node) {
    graphdef_value encoded = node->values.items[0];
    bool is_vector = encoded.kind == GRAPHDEF_ENCODED_ROWS;
    if (!is_vector) {
        graphdef_expect_kind(node->context, encoded, GRAPHDEF_ENCODED, "input 0");
    }
    wf_tensor *x = encoded.tensor;
    int output_rank = attribute_required_int(node, "output_ragged_rank");
    int input_rank = attribute_required_int(node, "input_ragged_rank");
    if (output_rank != ragged_rank(x) ||
        (input_rank != -1 && input_rank != output_rank - is_vector)) {
        FAIL_INVALID(x, "the ragged ranks %d and %d do not fit %s of %s", input_rank, output_rank,
                     is_vector ? "the rows" : "a variant", type_of(x));
    }
    graphdef_check_dtypes(node, "Tvalues", graphdef_tensor_values(node->context, WF_LIST(x)));
    return graphdef_tensor_values(node->context, ragged_results(node, x));
}

const graphdef_op graphdef_ragged_ops[] = {
    {"RaggedTensorToVariant", .value_adapter = import_to_variant},
    {"RaggedTensorFromVariant", "_", .value_adapter = import_from_variant,
     .outputs = "output_nested_splits output_dense_values",
     .first_output_count = "output_ragged_rank"},
    {"RaggedRange", "T T T", .list_adapter = import_range,
     .outputs = "rt_nested_splits rt_dense_values"},
    {"RaggedGather", .list_adapter = import_gather,
     .outputs = "output_nested_splits output_dense_values",
     .first_output_count = "OUTPUT_RAGGED_RANK"},
    {"RaggedTensorToSparse", .list_adapter = import_to_sparse,
     .outputs = "sparse_indices sparse_values sparse_dense_shape"},
    {"RaggedTensorToTensor", .adapter = import_to_dense},
    {0},
};
