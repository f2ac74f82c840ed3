// The rows of the ops that read shapes, and that make, rearrange, cut and join tensors.
#include "frontend/builder.h"
#include "frontend/graphdef/ops.h"
#include "frontend/ops/pieces.h"
#include "ir/build.h"

static wf_size size_operand(const graphdef_node *node, size_t index, const char *what) {
    return wf_size_from_tensor(operand_of_rank(node, index, 0, what));
}

static wf_sizes sizes_of(wf_tensor *vector) {
    return WF_SIZES(vector);
}

static wf_sizes sizes_operand(const graphdef_node *node, size_t index, const char *what) {
    return sizes_of(operand_of_rank(node, index, 1, what));
}

static wf_axes axes_operand(const graphdef_node *node, size_t index, const char *what) {
    return tensor_known_axes(operand_of_rank(node, index, 1, what), what);
}

// Reading shapes --------------------------------------------------------------------------------

static wf_dtype out_type(graphdef_node *node) {
    return attribute_dtype(node, "out_type", WF_INT32);
}

static wf_list import_shapes(graphdef_node *node) {
    wf_dtype dtype = out_type(node);
    wf_tensor **shapes = IR_NEW_ARRAY(node->context, wf_tensor *, node->operands.count);
    for (size_t i = 0; i < node->operands.count; i++) {
        shapes[i] = wf_cast(wf_shape_of(node->in[i]), dtype);
    }
    return (wf_list){node->operands.count, shapes};
}

// tf.map_fn asks a vector of variants for its length.
static graphdef_values import_shape(graphdef_node *node) {
    graphdef_value x = node->values.items[0];
    wf_tensor *shape =
        x.kind == GRAPHDEF_ENCODED_ROWS
            ? wf_expand_dims(size_tensor(node->graph, WF_INT64, axis_size(x.tensor, 0)), 0)
            : wf_shape_of(operand_tensor(node, 0));
    return graphdef_tensor_values(node->context, WF_LIST(wf_cast(shape, out_type(node))));
}

static wf_tensor *import_size(graphdef_node *node) {
    return wf_cast(wf_size_of(node->in[0]), out_type(node));
}

static wf_tensor *import_rank(graphdef_node *node) {
    return wf_to_int32(wf_rank_of(node->in[0]));
}

static ir_shape shape_operand(const graphdef_node *node, size_t index) {
    wf_sizes sizes = sizes_operand(node, index, "a shape");
    return resolve_shape(node->graph, &sizes, "a shape");
}

// If only a run can tell the axes, each result stands for its shape, which is all that a Sum needs.
static graphdef_values import_broadcast_gradient_args(graphdef_node *node) {
    ir_shape shapes[] = {shape_operand(node, 0), shape_operand(node, 1)};
    ir_shape result = broadcast_shape(&shapes[0], &shapes[1]);
    const ir_size *one = ir_size_constant(node->context, 1);
    const ir_size *undecided = NULL;
    for (ir_shape *shape = shapes; shape < shapes + IR_COUNT(shapes); shape++) {
        while (shape->rank < result.rank) {
            *shape = ir_shape_insert(shape, 0, one);
        }
        for (int axis = 0; axis < result.rank && undecided == NULL; axis++) {
            const ir_size *size = shape->sizes[axis];
            bool is_known = ir_size_is_constant(ir_size_equal(size, one), NULL);
            undecided = is_known || size == result.sizes[axis] ? NULL : size;
        }
    }
    if (undecided == NULL) {
        return graphdef_tensor_values(node->context,
                                      wf_broadcast_gradient_args(node->in[0], node->in[1]));
    }
    graphdef_values axes = graphdef_new_values(node->context, IR_COUNT(shapes));
    for (size_t i = 0; i < axes.count; i++) {
        ir_shape vector = {1, {ir_size_constant(node->context, result.rank)}};
        const ir_node *sizes =
            ir_sizes(node->graph->ir, wf_tensor_dtype(node->in[i]), &vector, shapes[i].sizes);
        axes.items[i] = (graphdef_value){GRAPHDEF_REPEATED_AXES, tensor_new(node->graph, sizes),
                                         .undecided = undecided};
    }
    return axes;
}

// Making ----------------------------------------------------------------------------------------

static wf_tensor *import_fill(graphdef_node *node) {
    // TensorFlow still takes a vector of one element for a scalar here.
    wf_tensor *value = node->in[1];
    return wf_fill(sizes_of(node->in[0]),
                   wf_tensor_rank(value) == 1 ? wf_squeeze(value, WF_AXES(0)) : value);
}

static wf_tensor *import_linspace(graphdef_node *node) {
    return wf_linspace(node->in[0], node->in[1], size_operand(node, 2, "the count"));
}

static wf_tensor *import_one_hot(graphdef_node *node) {
    wf_one_hot_options options = {.on_value = node->in[2],
                                  .off_value = node->in[3],
                                  .axis = WF_AXES(attribute_int(node, "axis", -1))};
    return wf_one_hot(node->in[0], size_operand(node, 1, "the depth"), &options);
}

// Rearranging -----------------------------------------------------------------------------------

static wf_tensor *import_reshape(graphdef_node *node) {
    return wf_reshape(node->in[0], sizes_of(node->in[1]));
}

static wf_tensor *import_expand_dims(graphdef_node *node) {
    return wf_expand_dims(node->in[0], tensor_known_axis(node->in[1], "the axis"));
}

static wf_tensor *import_squeeze(graphdef_node *node) {
    wf_axes axes = attribute_axes(node, "squeeze_dims");
    return wf_squeeze(node->in[0], axes.count == 0 ? WF_ALL_AXES : axes);
}

static wf_tensor *import_transpose(graphdef_node *node) {
    return wf_transpose(node->in[0], axes_operand(node, 1, "the permutation"));
}

static wf_tensor *import_conjugate_transpose(graphdef_node *node) {
    if (wf_tensor_dtype(node->in[0]) == WF_STRING) {
        return import_transpose(node);
    }
    return wf_conjugate_transpose(node->in[0], axes_operand(node, 1, "the permutation"));
}

static wf_tensor *import_reverse(graphdef_node *node) {
    return wf_reverse(node->in[0], axes_operand(node, 1, "the list of axes"));
}

static wf_tensor *import_broadcast_to(graphdef_node *node) {
    return wf_broadcast_to(node->in[0], sizes_operand(node, 1, "the shape"));
}

static wf_tensor *import_tile(graphdef_node *node) {
    return wf_tile(node->in[0], sizes_operand(node, 1, "the list of multiples"));
}

// Cutting ---------------------------------------------------------------------------------------

static wf_tensor *import_slice(graphdef_node *node) {
    wf_sizes begin = sizes_operand(node, 1, "begin");
    return wf_slice(node->in[0], begin, sizes_operand(node, 2, "size"));
}

static wf_tensor *import_strided_slice(graphdef_node *node) {
    wf_strided_slice_options options = {
        .begin_mask = (uint32_t)attribute_int(node, "begin_mask", 0),
        .end_mask = (uint32_t)attribute_int(node, "end_mask", 0),
        .ellipsis_mask = (uint32_t)attribute_int(node, "ellipsis_mask", 0),
        .new_axis_mask = (uint32_t)attribute_int(node, "new_axis_mask", 0),
        .shrink_axis_mask = (uint32_t)attribute_int(node, "shrink_axis_mask", 0)};
    wf_sizes begin = sizes_operand(node, 1, "begin");
    wf_sizes end = sizes_operand(node, 2, "end");
    return wf_strided_slice(node->in[0], begin, end, sizes_operand(node, 3, "strides"), &options);
}

static wf_list import_split(graphdef_node *node) {
    int count = attribute_required_int(node, "num_split");
    return wf_split(node->in[1], count, tensor_known_axis(node->in[0], "the axis"));
}

static wf_list import_split_sizes(graphdef_node *node) {
    int count = attribute_required_int(node, "num_split");
    wf_tensor *sizes = ensure_shape(node->in[1], &WF_SHAPE(count));
    wf_tensor *x = node->in[0];
    if (count == 1) {
        const ir_size *size = tensor_sizes(sizes, "the sizes").items[0];
        x = tensor_new(node->graph, require_at_least(x->node, size, 0,
                                                     "a single size must be given, not %Z", size));
    }
    return wf_split_sizes(x, sizes_of(sizes), tensor_known_axis(node->in[2], "the axis"));
}

static wf_list import_unpack(graphdef_node *node) {
    wf_unstack_options options = {.num = attribute_required_int(node, "num")};
    wf_list pieces = wf_unstack(node->in[0], attribute_int(node, "axis", 0), &options);
    // To the builder, 0 means any number.
    if (pieces.count != (size_t)options.num) {
        FAIL_INVALID(node->in[0], "cannot unstack %s into 0 tensors", type_of(node->in[0]));
    }
    return pieces;
}

// Joining ---------------------------------------------------------------------------------------

static wf_tensor *import_concat(graphdef_node *node) {
    wf_list pieces = {node->operands.count - 1, node->in};
    return wf_concat(pieces, tensor_known_axis(node->in[pieces.count], "the axis"));
}

static wf_tensor *import_pack(graphdef_node *node) {
    return wf_stack(node->operands, attribute_int(node, "axis", 0));
}

static wf_sizes paddings_operand(const graphdef_node *node) {
    int64_t rank = wf_tensor_rank(node->in[0]);
    wf_tensor *pairs = ensure_shape(node->in[1], &WF_SHAPE(rank, 2));
    return sizes_of(wf_reshape(pairs, WF_SIZES(2 * rank)));
}

static wf_tensor *import_pad(graphdef_node *node) {
    wf_pad_options options = {.constant_value = node->operands.count > 2 ? node->in[2] : NULL};
    return wf_pad(node->in[0], paddings_operand(node), &options);
}

static wf_tensor *import_mirror_pad(graphdef_node *node) {
    static const char *const modes[] = {"REFLECT", "SYMMETRIC"};
    attribute_required(node, "mode");
    bool repeats_edges = attribute_choice(node, "mode", modes, IR_COUNT(modes)) == 1;
    return pad_by_mirroring(node->in[0], paddings_operand(node), repeats_edges);
}

// Diagonals -------------------------------------------------------------------------------------

static wf_diagonal_alignment alignment(graphdef_node *node) {
    static const char *const names[] = {[WF_ALIGN_RIGHT_LEFT] = "RIGHT_LEFT",
                                        [WF_ALIGN_LEFT_RIGHT] = "LEFT_RIGHT",
                                        [WF_ALIGN_LEFT_LEFT] = "LEFT_LEFT",
                                        [WF_ALIGN_RIGHT_RIGHT] = "RIGHT_RIGHT"};
    return (wf_diagonal_alignment)attribute_choice(node, "align", names, IR_COUNT(names));
}

static wf_tensor *import_matrix_diag(graphdef_node *node) {
    wf_matrix_diag_options options = {.k = sizes_of(node->in[1]),
                                      .num_rows = size_operand(node, 2, "num_rows"),
                                      .num_cols = size_operand(node, 3, "num_cols"),
                                      .padding_value = node->in[4],
                                      .align = alignment(node)};
    return wf_matrix_diag(node->in[0], &options);
}

static wf_tensor *import_matrix_diag_part(graphdef_node *node) {
    wf_matrix_diag_part_options options = {
        .k = sizes_of(node->in[1]), .padding_value = node->in[2], .align = alignment(node)};
    return wf_matrix_diag_part(node->in[0], &options);
}

static wf_tensor *import_matrix_band_part(graphdef_node *node) {
    wf_size lower = size_operand(node, 1, "num_lower");
    return wf_matrix_band_part(node->in[0], lower, size_operand(node, 2, "num_upper"));
}

const graphdef_op graphdef_shape_ops[] = {
    {"Shape", "T", .value_adapter = import_shape},
    {"ShapeN", "T*", .list_adapter = import_shapes},
    {"Size", "T", .adapter = import_size},
    {"Rank", "T", .adapter = import_rank},
    {"BroadcastArgs", "T T", .binary = wf_broadcast_args},
    {"BroadcastGradientArgs", "T T", .value_adapter = import_broadcast_gradient_args,
     .outputs = "r0 r1"},
    {"EnsureShape", "T", .adapter = import_shape_check},

    {"Fill", "index_type T", .adapter = import_fill},
    {"Range", "Tidx Tidx Tidx", .ternary = wf_range},
    {"LinSpace", "T T Tidx", .adapter = import_linspace},
    {"OneHot", "TI _ T T", .adapter = import_one_hot},

    {"Reshape", "T Tshape", .adapter = import_reshape},
    {"ExpandDims", "T Tdim", .adapter = import_expand_dims},
    {"Squeeze", "T", .adapter = import_squeeze},
    {"Transpose", "T Tperm", .adapter = import_transpose},
    {"ConjugateTranspose", "T Tperm", .adapter = import_conjugate_transpose},
    {"ReverseV2", "T Tidx", .adapter = import_reverse},
    {"BroadcastTo", "T Tidx", .adapter = import_broadcast_to},
    {"Tile", "T Tmultiples", .adapter = import_tile},

    {"Slice", "T Index Index", .adapter = import_slice},
    {"StridedSlice", "T Index Index Index", .adapter = import_strided_slice},
    {"Split", "_ T", .list_adapter = import_split},
    {"SplitV", "T Tlen _", .list_adapter = import_split_sizes},
    {"Unpack", "T", .list_adapter = import_unpack},

    {"ConcatV2", "T* Tidx", .adapter = import_concat},
    {"Pack", "T*", .adapter = import_pack},
    {"Pad", "T Tpaddings", .adapter = import_pad},
    {"PadV2", "T Tpaddings T", .adapter = import_pad},
    {"MirrorPad", "T Tpaddings", .adapter = import_mirror_pad},

    {"Diag", "T", .unary = wf_diag},
    {"DiagPart", "T", .unary = wf_diag_part},
    {"MatrixDiagV3", "T _ _ _ T", .adapter = import_matrix_diag},
    {"MatrixDiagPartV3", "T _ T", .adapter = import_matrix_diag_part},
    {"MatrixBandPart", "T Tindex Tindex", .adapter = import_matrix_band_part},
    {0},
};
