#include "frontend/graphdef/control_ops.h"

#include "frontend/builder.h"
#include "frontend/graphdef/assertions.h"
#include "frontend/graphdef/ops.h"

wf_tensor *control_truth(const graphdef_node *node, graphdef_value condition) {
    graphdef_expect_kind(node->context, condition, GRAPHDEF_TENSOR, "the condition");
    wf_tensor *tensor = condition.tensor;
    if (tensor->node->shape.rank > 0) {
        const ir_size *count = ir_shape_count(node->context, &tensor->node->shape);
        tensor = size_tensor(node->graph, WF_INT64, count);
    }
    return tensor->node->dtype == WF_BOOL ? tensor : wf_not_equal(tensor, wf_zeros_like(tensor));
}

void control_expect_signature(const graphdef_node *node, const graphdef_plan *body,
                              size_t argument_count, size_t result_count) {
    const Pb__Signature *signature = body->signature;
    if (signature->n_input != argument_count || signature->n_output != result_count) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "the function \"%s\" must take %zu values and give %zu, not %zu and %zu",
                signature->name, argument_count, result_count, signature->n_input,
                signature->n_output);
    }
}

const wf_shape **control_stated_shapes(graphdef_node *node, size_t count) {
    const wf_shape **shapes = IR_NEW_ARRAY(node->context, const wf_shape *, count);
    const Pb__Value *value = attribute_find(node, "output_shapes");
    size_t listed = value == NULL || value->list == NULL ? 0 : value->list->n_shape;
    if (listed != 0 && listed != count) {
        ir_fail(node->context, WF_INVALID_ARGUMENT,
                "the attribute \"output_shapes\" lists %zu shapes for %zu results", listed, count);
    }
    for (size_t i = 0; i < listed; i++) {
        wf_shape *shape = IR_NEW(node->context, wf_shape);
        shapes[i] = graphdef_shape(node->context, value->list->shape[i], shape) ? shape : NULL;
    }
    return shapes;
}

graphdef_value control_ensure_shape(graphdef_value value, const wf_shape *stated) {
    if (value.kind == GRAPHDEF_TENSOR && stated != NULL) {
        value.tensor = ensure_shape(value.tensor, stated);
    }
    return value;
}

static const char *const branches_of_if[] = {"then_branch", "else_branch", NULL};
static const char *const branches_of_case[] = {"branches", NULL};
static const char *const parts_of_while[] = {"cond", "body", NULL};

const graphdef_op graphdef_control_ops[] = {
    {"Assert", .value_adapter = import_assertion},
    {"If", .value_adapter = import_if, .result = "Tout", .bodies = branches_of_if},
    {"StatelessIf", .value_adapter = import_if, .result = "Tout", .bodies = branches_of_if},
    {"Case", .value_adapter = import_case, .result = "Tout", .bodies = branches_of_case},
    {"StatelessCase", .value_adapter = import_case, .result = "Tout", .bodies = branches_of_case},
    {"While", .value_adapter = import_while, .result = "T", .bodies = parts_of_while},
    {"StatelessWhile", .value_adapter = import_while, .result = "T", .bodies = parts_of_while},
    {0},
};
