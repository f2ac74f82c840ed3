#include "frontend/graphdef/value_kinds.h"

#include "frontend/builder.h"
#include "frontend/ops/indices.h"
#include "ir/build.h"
#include "ir/loops.h"

static const char *const kind_names[] = {[GRAPHDEF_TENSOR] = "a tensor",
                                         [GRAPHDEF_LIST] = "a list",
                                         [GRAPHDEF_ENCODED] = "a variant",
                                         [GRAPHDEF_ENCODED_ROWS] = "a vector of variants",
                                         [GRAPHDEF_REPEATED_AXES] = "a list of axes"};

graphdef_values graphdef_new_values(ir_context *context, size_t count) {
    return (graphdef_values){count, IR_NEW_ARRAY(context, graphdef_value, count)};
}

graphdef_values graphdef_one_value(ir_context *context, graphdef_value value) {
    return (graphdef_values){1, ir_copy(context, &value, sizeof(value))};
}

graphdef_values graphdef_tensor_values(ir_context *context, wf_list tensors) {
    graphdef_values values = graphdef_new_values(context, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        values.items[i].tensor = tensors.items[i];
    }
    return values;
}

const ir_node *graphdef_unset_items(ir_graph *graph, wf_dtype dtype, const ir_shape *shape) {
    const ir_size *length = shape->sizes[0];
    return ir_broadcast(require_at_least(ir_scalar(graph, dtype, 0), length, 0,
                                         "a list cannot have %Z items", length),
                        shape);
}

void graphdef_expect_kind(ir_context *context, graphdef_value value, graphdef_kind kind,
                          const char *what) {
    if (value.kind == GRAPHDEF_REPEATED_AXES && kind != value.kind) {
        size_is_one(value.tensor->graph, value.undecided); // which says what to bind
    }
    if (value.kind != kind) {
        // TensorFlow has tensors of lists.
        ir_fail(context, kind != GRAPHDEF_LIST ? WF_UNIMPLEMENTED : WF_INVALID_ARGUMENT,
                "%s must be %s, not %s", what, kind_names[kind], kind_names[value.kind]);
    }
}

void graphdef_expect_type(ir_context *context, graphdef_value value, int32_t type,
                          const char *attribute) {
    if (value.kind != GRAPHDEF_TENSOR && value.kind != GRAPHDEF_REPEATED_AXES) {
        if (type != GRAPHDEF_VARIANT) {
            ir_fail(context, WF_INVALID_ARGUMENT, "the attribute \"%s\" does not fit %s", attribute,
                    kind_names[value.kind]);
        }
        return;
    }
    wf_dtype stated = graphdef_dtype(context, type);
    wf_dtype actual = wf_tensor_dtype(value.tensor);
    if (stated != actual) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the attribute \"%s\" says %s, but the tensor is %s",
                attribute, wf_dtype_name(stated), wf_dtype_name(actual));
    }
}

graphdef_value graphdef_carried_by(graphdef_value form, wf_tensor *carrier) {
    form.tensor = carrier;
    form.list.rows = NULL;
    return form;
}

bool graphdef_refines(graphdef_value value, graphdef_value form) {
    return value.kind == GRAPHDEF_LIST && value.list.state == LIST_FILLED &&
           form.kind == GRAPHDEF_LIST && form.list.state == LIST_BLANK;
}

static void expect_visible(const ir_atom *symbol, void *argument) {
    const ir_graph *graph = argument;
    const ir_node *definition = ir_symbol_definition(graph, symbol);
    if (definition != NULL && !ir_scope_is_within(graph->scope, definition->scope)) {
        ir_fail(graph->context, WF_UNIMPLEMENTED,
                "the items of a list must have one shape, but theirs is computed in the body");
    }
}

// A list of zeros that is as long as `list`, with items like those of `form`.
static graphdef_value zeros_in_form(graphdef_value list, graphdef_value form) {
    const ir_node *items = list.tensor->node;
    ir_node like = {.shape = join_shapes(&items->shape, 1, &form.tensor->node->shape, 1)};
    ir_visit_node_symbols(&like, expect_visible, items->graph);
    list.list.state = form.list.state;
    items = graphdef_unset_items(items->graph, items->dtype, &like.shape);
    return graphdef_carried_by(list, tensor_new(list.tensor->graph, items));
}

graphdef_value graphdef_in_form(ir_context *context, graphdef_value value, graphdef_value form) {
    if (value.kind == GRAPHDEF_REPEATED_AXES) {
        graphdef_expect_kind(context, value, GRAPHDEF_TENSOR, "a result");
    }
    if (value.list.is_encoded || (value.kind != GRAPHDEF_TENSOR && value.kind != GRAPHDEF_LIST)) {
        ir_fail(
            context, WF_UNIMPLEMENTED,
            "variants of ragged tensors can only leave a loop that sets one item after another");
    }
    const ir_node *wanted = form.tensor->node;
    graphdef_expect_kind(context, value, form.kind, "a result");
    if (value.kind == GRAPHDEF_LIST && value.list.state != form.list.state) {
        value = zeros_in_form(value, form);
    }
    const ir_node *given = value.tensor->node;
    if (given->dtype != wanted->dtype) {
        ir_fail(context, WF_INVALID_ARGUMENT, "a result cannot be both %s and %s",
                type_of(form.tensor), type_of(value.tensor));
    }
    if (given->shape.rank != wanted->shape.rank) {
        ir_fail(context, WF_UNIMPLEMENTED, "a result must have one rank, but is both %s and %s",
                type_of(form.tensor), type_of(value.tensor));
    }
    return value;
}
