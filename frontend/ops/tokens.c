// Splitting strings. One routine counts each string's tokens, and another lists them. Row splits
// and indices follow from the counts alone, so those that nothing reads are never computed.
#include "frontend/ops/tokens.h"

#include "frontend/ops/ragged.h"
#include "frontend/ops/strings.h"
#include "ir/build.h"
#include "runtime/abi.h"

typedef struct split_rule {
    rt_split_kind kind;
    const ir_node *separator; // a scalar
    int64_t maxsplit;
} split_rule;

typedef struct tokens {
    const ir_node *counts;
    const ir_node *splits;
    const ir_node *values;
} tokens;

static const ir_node *count_tokens(const ir_node *strings, split_rule rule) {
    ir_context *context = strings->graph->context;
    const ir_size *numbers[] = {ir_size_constant(context, rule.kind),
                                ir_size_constant(context, rule.maxsplit < 0 ? -1 : rule.maxsplit)};
    const ir_node *parameters =
        ir_sizes(strings->graph, WF_INT64, &(ir_shape){1, {ir_size_constant(context, 2)}}, numbers);
    return ir_call_with(IR_ROUTINE_COUNT_TOKENS,
                        (const ir_node *[]){ir_insert_axis(rule.separator, 0), parameters, strings},
                        NULL);
}

static tokens split_vector(wf_tensor *x, split_rule rule) {
    const ir_node *counts = count_tokens(x->node, rule);
    const ir_node *splits = splits_of_lengths(counts);
    const ir_size *total =
        count_as_size(tensor_new(x->graph, ir_reduce(counts, IR_COMBINE_SUM, 0)), NULL);
    const ir_node *operands[] = {counts->operands[0], counts->operands[1], x->node, splits};
    return (tokens){counts, splits, ir_call_with(IR_ROUTINE_TOKENS, operands, total)};
}

static split_rule each_byte(ir_graph *graph) {
    return (split_rule){RT_SPLIT_AT_BYTES, ir_scalar(graph, WF_STRING, 0), -1};
}

static wf_tensor *split_to_ragged(wf_tensor *x, split_rule rule) {
    expect_dtype(x, IR_STRING);
    int rank = wf_tensor_rank(x);
    if (rank == 0) {
        return tensor_new(x->graph, split_vector(wf_expand_dims(x, 0), rule).values);
    }
    x = with_ragged_rank(x, rank - 1);
    tokens found = split_vector(flat_values(x), rule);
    return with_flat_values(x,
                            ragged_from_splits(tensor_new(x->graph, found.values), found.splits));
}

static sparse_parts split_to_sparse(wf_tensor *x, split_rule rule) {
    expect_dtype(x, IR_STRING);
    expect_rank(x, 1, "x");
    tokens found = split_vector(x, rule);
    const ir_size *count = found.values->shape.sizes[0];
    const ir_node *columns[] = {row_ids(found.splits, count),
                                positions_in_rows(found.splits, count)};
    const ir_size *width =
        count_as_size(tensor_new(x->graph, ir_reduce(found.counts, IR_COMBINE_MAXIMUM, 0)), NULL);
    return (sparse_parts){sparse_indices_of_columns(columns, 2),
                          found.values,
                          {2, {x->node->shape.sizes[0], width}},
                          .is_ordered = true};
}

static split_rule at_separator(wf_graph *graph, wf_tensor *separator, int64_t maxsplit) {
    return (split_rule){RT_SPLIT_AT_SEPARATOR,
                        optional_scalar(graph, separator, WF_STRING, "the separator"), maxsplit};
}

sparse_parts split_as_sparse(wf_tensor *x, wf_tensor *separator, int64_t maxsplit) {
    return split_to_sparse(x, at_separator(x->graph, separator, maxsplit));
}

wf_tensor *wf_strings_split(wf_tensor *x, wf_tensor *separator, int64_t maxsplit) {
    BEGIN_OP_BESIDE(ACCEPT_RAGGED, x, separator);
    return split_to_ragged(x, at_separator(x->graph, separator, maxsplit));
}

wf_tensor *wf_bytes_split(wf_tensor *x) {
    BEGIN_OP_ACCEPTING(ACCEPT_RAGGED, x);
    return split_to_ragged(x, each_byte(x->graph->ir));
}

wf_tensor *wf_string_split(wf_tensor *x, wf_tensor *delimiter,
                           const wf_string_split_options *options) {
    BEGIN_OP_BESIDE(ONLY_DENSE, x, delimiter);
    split_rule rule = {
        options != NULL && options->keep_empty ? RT_SPLIT_AT_BYTES : RT_SPLIT_AT_RUNS_OF_BYTES,
        delimiter == NULL ? string_scalar(x->graph->ir, " ", 1)
                          : optional_scalar(x->graph, delimiter, WF_STRING, "the delimiter"),
        -1};
    return sparse_new(x->graph, split_to_sparse(x, rule));
}
