// Keeps a map's failures, and the element that each names. The body's conditions become checks
// along the elements. The new nodes have conditions of their own, which keep them in bounds
// whatever the data, but which hold if those checks pass.
#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "passes/flattening/flattener.h"

// Conditions --------------------------------------------------------------------------------------

typedef struct condition_key {
    size_t relation;
    size_t left;
    size_t right;
} condition_key;

static condition_key key_of(const ir_condition *condition) {
    return (condition_key){condition->relation, condition->left->id, condition->right->id};
}

void imply_conditions(flattener *state, const ir_node *old) {
    for (size_t i = 0; i < old->condition_count; i++) {
        condition_key key = key_of(&old->conditions[i]);
        ir_map_put(state->context, &state->implied, &key, sizeof(key), old);
    }
}

void adopt_conditions(flattener *state, const ir_size *after) {
    ir_graph *graph = state->sizes.rewriter->graph;
    for (; state->first_unseen < graph->nodes.count; state->first_unseen++) {
        const ir_node *node = graph->nodes.items[state->first_unseen];
        for (size_t i = 0; i < node->condition_count; i++) {
            ir_condition condition = node->conditions[i];
            if (after != NULL) {
                condition.right = ir_size_add(condition.right, after);
            }
            ir_add_condition(graph, &condition);
        }
    }
}

static const ir_node *all_of(const ir_node *flags) {
    return ir_remove_axis(ir_reduce(flags, IR_COMBINE_MINIMUM, 0), 0);
}

static void check_due_conditions(flattener *state) {
    const ir_origin *origin = state->context->origin;
    const ir_node *checked = NULL;
    for (size_t i = 0; i < state->due.count; i++) {
        condition_key key = key_of(state->due.items[i]);
        if (ir_map_get(&state->implied, &key, sizeof(key)) == NULL) {
            const ir_node *next = after_checking(&state->sizes, state->due.items[i]);
            checked = checked == NULL ? next : ir_binary(IR_AND, checked, next);
        }
    }
    state->due.count = 0;
    state->context->origin = origin;
    if (checked != NULL) {
        IR_PUSH(state->context, &state->checked, all_of(checked));
    }
}

const ir_size *finish_checks(flattener *state) {
    check_due_conditions(state);
    if (state->checked.count == 0) {
        return state->after_checks;
    }
    const ir_node *checked = state->checked.items[0];
    for (size_t i = 1; i < state->checked.count; i++) {
        checked = ir_binary(IR_AND, checked, state->checked.items[i]);
    }
    state->checked.count = 0;
    state->after_checks = ir_as_size(ir_cast(ir_unary(IR_NOT, checked), WF_INT64));
    // This never fails. It keeps the checks live.
    ir_add_condition(checked->graph,
                     &(ir_condition){IR_RELATION_AT_MOST, ir_size_constant(state->context, 0),
                                     state->after_checks, "a check in the map failed",
                                     .origin = state->context->origin,
                                     .scope = checked->graph->scope});
    return state->after_checks;
}

// Checks on flat values ---------------------------------------------------------------------------
//
// These only look for the first value that fails. Finding its element and reporting it is work on
// tensors that are empty if there is none.

typedef struct first_failure {
    const ir_size *any;      // 1 if there is one, and otherwise 0
    const ir_size *position; // among all the flat values
    const ir_size *element;
    const ir_size *start; // of that element's row
} first_failure;

static const ir_size *size_up_to(const ir_node *number, const ir_size *most) {
    const ir_size *zero = ir_size_constant(most->context, 0);
    return ir_size_minimum(ir_size_maximum(ir_as_size(number), zero), most);
}

static const ir_node *first_of(const ir_node *vector, const ir_size *count) {
    return ir_slice_axis(vector, 0, ir_size_constant(count->context, 0), count, NULL);
}

static first_failure find_failure(const ir_node *ok, const value_rows *rows, const ir_size *inner) {
    const ir_size *count = ok->shape.sizes[0];
    const ir_node *positions = ir_iota(ok->graph, WF_INT64, count);
    positions = ir_select(ok, splat_size(positions, count), positions);
    first_failure found = {.position =
                               size_up_to(ir_reduce(positions, IR_COMBINE_MINIMUM, 0), count)};
    found.any = ir_size_minimum(ir_size_subtract(count, found.position),
                                ir_size_constant(count->context, 1));
    const ir_size *elements = row_count(rows->splits);
    const ir_node *ends = first_of(row_ends(rows->splits), ir_size_multiply(elements, found.any));
    const ir_node *is_before = ir_binary(
        IR_LESS_EQUAL, ends, splat_size(ends, ir_size_floor_divide(found.position, inner)));
    found.element =
        size_up_to(ir_reduce(ir_cast(is_before, WF_INT64), IR_COMBINE_SUM, 0), elements);
    ends = ir_select(is_before, ends, ir_splat_like(ends, 0));
    found.start = size_up_to(ir_reduce(ends, IR_COMBINE_MAXIMUM, 0), rows->total);
    return found;
}

// The value that a size has in the element that failed.
static const ir_size *size_at(flattener *state, const first_failure *found, const ir_size *size) {
    if (!uses_demoted(&state->sizes, size)) {
        return size;
    }
    const ir_node *sizes =
        first_of(tensor_of(&state->sizes, size), ir_size_multiply(state->sizes.count, found->any));
    const ir_node *elements = ir_iota(sizes->graph, WF_INT64, sizes->shape.sizes[0]);
    sizes = ir_select(ir_binary(IR_EQUAL, elements, splat_size(elements, found->element)), sizes,
                      ir_splat_like(sizes, 0));
    return ir_as_size(ir_reduce(sizes, IR_COMBINE_SUM, 0));
}

// The failure's position in its element's own shape.
static const ir_size *position_in_element(flattener *state, const first_failure *found,
                                          const ir_shape *shape, int axis) {
    const ir_size *before = ir_shape_product(state->context, shape, 0, axis);
    const ir_size *after = ir_shape_product(state->context, shape, axis + 1, shape->rank);
    const ir_size *inner = ir_size_multiply(before, after);
    const ir_size *position =
        ir_size_subtract(found->position, ir_size_multiply(found->start, inner));
    if (ir_size_is(before, 1)) {
        return position;
    }
    const ir_size *length = size_at(state, found, shape->sizes[axis]);
    ir_shape index = ir_shape_unflatten(&(ir_shape){3, {length, before, after}}, position);
    return ir_shape_flatten(state->context, &(ir_shape){3, {before, length, after}},
                            &(ir_shape){3, {index.sizes[1], index.sizes[0], index.sizes[2]}});
}

static const ir_node *report_failure(flattener *state, const ir_node *old, const ir_node *ok,
                                     const ir_node *values) {
    int axis = varying_axis(&state->sizes, &old->shape);
    first_failure found =
        find_failure(merge_axes(ok, 0, ok->shape.rank), rows_of(state, old->shape.sizes[axis]),
                     ir_shape_product(state->context, &ok->shape, 1, ok->shape.rank));
    const ir_size **sizes = IR_NEW_ARRAY(state->context, const ir_size *, old->size_count + 1);
    for (size_t i = 0; i < old->size_count; i++) {
        sizes[i] = size_at(state, &found, old->sizes[i]);
    }
    sizes[old->size_count] = position_in_element(state, &found, &old->shape, axis);
    const ir_node *elements =
        ir_iota(ok->graph, WF_INT64, ir_size_multiply(ir_size_offset(found.element, 1), found.any));
    values = ir_slice_axis(merge_axes(values, 0, values->shape.rank), 0, found.position, found.any,
                           NULL);
    const ir_node *operands[] = {ir_binary(IR_LESS, elements, splat_size(elements, found.element)),
                                 ir_broadcast(values, &elements->shape)};
    const ir_node *checked =
        ir_add_node(ok->graph, &(ir_node){IR_CHECK, 2, operands, .axis = 1, .exclusive = true,
                                          .size_count = old->size_count + 1, .sizes = sizes,
                                          .text = old->text});
    return all_of(ir_binary(IR_EQUAL, checked, operands[ir_passed_operand(old)]));
}

const ir_node *flatten_check(flattener *state, const ir_node *old) {
    const ir_node *operands[] = {
        aligned_with(state, value_of(state, old->operands[0]), &old->shape),
        aligned_with(state, value_of(state, old->operands[1]), &old->shape)};
    if (varying_axis(&state->sizes, &old->shape) == NO_AXIS) {
        ir_node draft = *old;
        draft.operands = operands;
        draft.axis++;
        return demote_check(&state->sizes, draft);
    }
    const ir_node *checked = report_failure(state, old, operands[0], operands[1]);
    IR_PUSH(state->context, &state->checked, checked);
    return operands[ir_passed_operand(old)];
}
