#include "frontend/graphdef/ops.h"

#include <stdio.h>
#include <string.h>

#include "frontend/builder.h"

enum {
    // Longer than the name of every attribute in a row.
    WORD_CAPACITY = 32
};

const graphdef_op *const graphdef_families[] = {graphdef_elementwise_ops,
                                                graphdef_shape_ops,
                                                graphdef_reduction_ops,
                                                graphdef_contraction_ops,
                                                graphdef_random_ops,
                                                graphdef_indexing_ops,
                                                graphdef_selection_ops,
                                                graphdef_parsing_ops,
                                                graphdef_sparse_ops,
                                                graphdef_convolution_ops,
                                                graphdef_linalg_ops,
                                                graphdef_fourier_ops,
                                                graphdef_control_ops,
                                                graphdef_list_ops,
                                                graphdef_ragged_ops,
                                                graphdef_string_ops,
                                                NULL};

const graphdef_op *graphdef_find_op(const char *name) {
    for (size_t i = 0; graphdef_families[i] != NULL; i++) {
        for (const graphdef_op *op = graphdef_families[i]; op->name != NULL; op++) {
            if (strcmp(op->name, name) == 0) {
                return op;
            }
        }
    }
    return NULL;
}

bool graphdef_find_port(const graphdef_op *op, graphdef_node *node, const char *output,
                        size_t length, size_t *port) {
    if (op->list_adapter == NULL && op->outputs == NULL) {
        return true;
    }
    size_t index = *port;
    const char *at = op->outputs == NULL ? "output" : op->outputs;
    size_t count = 1;
    if (op->first_output_count != NULL) {
        int stated = attribute_required_int(node, op->first_output_count);
        count = stated < 0 ? 0 : (size_t)stated;
    }
    for (; *at != '\0'; at += strspn(at, " "), *port += count, count = 1) {
        size_t word = strcspn(at, " ");
        if (word == length && memcmp(at, output, length) == 0) {
            return op->outputs == NULL || index < count;
        }
        at += word;
    }
    return false;
}

void graphdef_check_dtypes(graphdef_node *node, const char *attribute, graphdef_values values) {
    const Pb__Value *value = attribute_find(node, attribute);
    if (value == NULL) {
        return;
    }
    const Pb__List *list = value->list;
    if (list != NULL && list->n_type != values.count) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "the attribute \"%s\" lists %zu dtypes for %zu tensors", attribute, list->n_type,
                values.count);
    }
    if (list == NULL && !value->has_type) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "the attribute \"%s\" must be a dtype",
                attribute);
    }
    for (size_t i = 0; i < values.count; i++) {
        graphdef_expect_type(node->context, values.items[i],
                             list == NULL ? value->type : list->type[i], attribute);
    }
}

// The number of operands that each starred word of the row stands for.
static size_t list_length(const graphdef_op *op, graphdef_node *node) {
    size_t words = op->operands[0] != '\0';
    size_t lists = 0;
    for (const char *at = op->operands; *at != '\0'; at++) {
        words += *at == ' ';
        lists += *at == '*';
    }
    size_t given = node->operands.count;
    int64_t length = 1;
    if (lists > 0) {
        length = attribute_int(node, "N", (int)((given + lists - words) / lists));
        length = length < 1 ? 1 : length;
    }
    size_t expected = words + (lists * (size_t)(length - 1));
    if (given != expected) {
        ir_fail(node->context, WF_INVALID_ARGUMENT, "has %zu inputs, but needs %zu", given,
                expected);
    }
    return (size_t)length;
}

static void check_operands(const graphdef_op *op, graphdef_node *node) {
    size_t list_count = list_length(op, node);
    graphdef_values group = {0, node->values.items};
    for (const char *at = op->operands; *at != '\0'; at += strspn(at, " *")) {
        int length = (int)strcspn(at, " *");
        char attribute[WORD_CAPACITY];
        snprintf(attribute, sizeof(attribute), "%.*s", length, at);
        at += length;
        group = (graphdef_values){*at == '*' ? list_count : 1, group.items + group.count};
        if (strcmp(attribute, "_") != 0) {
            graphdef_check_dtypes(node, attribute, group);
        }
    }
}

static wf_tensor *build_one(const graphdef_op *op, graphdef_node *node) {
    wf_tensor *const *in = node->in;
    if (op->unary != NULL) {
        return op->unary(in[0]);
    }
    if (op->binary != NULL) {
        return op->binary(in[0], in[1]);
    }
    if (op->ternary != NULL) {
        return op->ternary(in[0], in[1], in[2]);
    }
    if (op->reduction != NULL) {
        wf_reduce_options options = {.keepdims = attribute_bool(node, "keep_dims", false)};
        return op->reduction(in[0], tensor_known_axes(in[1], "the axes"), &options);
    }
    return op->adapter(node);
}

static graphdef_values build_tensors(const graphdef_op *op, graphdef_node *node) {
    for (size_t i = 0; i < node->values.count; i++) {
        operand_tensor(node, i);
    }
    return graphdef_tensor_values(node->context, op->list_adapter != NULL
                                                     ? op->list_adapter(node)
                                                     : WF_LIST(build_one(op, node)));
}

graphdef_values graphdef_build(const graphdef_op *op, graphdef_node *node) {
    if (op->operands != NULL) {
        check_operands(op, node);
    }
    for (const char *const *body = op->bodies; body != NULL && *body != NULL; body++) {
        attribute_find(node, *body); // the plan has read it
    }
    graphdef_values results =
        op->value_adapter != NULL ? op->value_adapter(node) : build_tensors(op, node);
    if (op->result != NULL) {
        graphdef_check_dtypes(node, op->result, results);
    }
    return results;
}

wf_tensor *operand_tensor(const graphdef_node *node, size_t index) {
    if (node->in[index] == NULL) {
        graphdef_expect_kind(node->context, node->values.items[index], GRAPHDEF_TENSOR,
                             ir_format(node->context, "input %zu", index));
    }
    return node->in[index];
}

wf_tensor *operand_of_rank(const graphdef_node *node, size_t index, int rank, const char *what) {
    expect_rank(operand_tensor(node, index), rank, what);
    return node->in[index];
}

wf_tensor *ensure_shape(wf_tensor *x, const wf_shape *shape) {
    wf_sizes sizes = {.count = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++) {
        sizes.items[axis] = WF_SIZE(shape->sizes[axis]);
    }
    return wf_ensure_shape(x, sizes);
}

wf_tensor *import_shape_check(graphdef_node *node) {
    wf_shape shape;
    return attribute_shape(node, "shape", &shape) ? ensure_shape(node->in[0], &shape) : node->in[0];
}
