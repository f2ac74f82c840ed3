// Routines whose rows vary. Each becomes one call on the rows of all the elements, end to end.
#include <string.h>

#include "ir/axes.h"
#include "ir/build.h"
#include "ir/rows.h"
#include "passes/flattening/flattener.h"

// For the routines that work item by item, a letter for each operand:
//
//   p  a parameter, which must be the same in all elements
//   i  the items. Without this letter, there is one for each result.
//   e  something for each item, or one thing for all of them
//   s  splits that say where each item's results go
static const char *const roles_of[IR_ROUTINE_COUNT] = {
    [IR_ROUTINE_COUNT_BELOW] = "pi",    [IR_ROUTINE_COUNT_UP_TO] = "pi",
    [IR_ROUTINE_COUNT_TOKENS] = "ppi",  [IR_ROUTINE_TOKENS] = "ppis",
    [IR_ROUTINE_PARSE_NUMBERS] = "ei",  [IR_ROUTINE_FINGERPRINT] = "i",
    [IR_ROUTINE_LOOK_UP] = "pppi",      [IR_ROUTINE_EQUAL_STRINGS] = "ee",
    [IR_ROUTINE_COUNT_BYTES] = "i",     [IR_ROUTINE_COUNT_CHARACTERS] = "i",
    [IR_ROUTINE_FIND_CHARACTER] = "ee", [IR_ROUTINE_SUBSTRING] = "eee",
    [IR_ROUTINE_STRIP] = "i",           [IR_ROUTINE_LOWER_ASCII] = "i",
    [IR_ROUTINE_UPPER_ASCII] = "i",     [IR_ROUTINE_LOWER_UTF8] = "i",
    [IR_ROUTINE_UPPER_UTF8] = "i",      [IR_ROUTINE_FORMAT] = "ep",
    [IR_ROUTINE_COUNT_DECODED] = "pi",  [IR_ROUTINE_COUNT_BROKEN] = "pi",
    [IR_ROUTINE_DECODE] = "pis",        [IR_ROUTINE_DECODE_OFFSETS] = "pis",
    [IR_ROUTINE_DECODE_VIEWS] = "pisp",
};

static const ir_node *items_of(const ir_node *call) {
    const char *roles = roles_of[call->routine];
    const char *items = strchr(roles, 'i');
    return items == NULL ? call : call->operands[items - roles];
}

static bool has_one_for_each_item(const ir_node *call, const ir_node *operand) {
    return ir_shape_equal(&operand->shape, &items_of(call)->shape);
}

static bool plays_role(const size_tensors *sizes, const ir_node *call, const ir_node *operand,
                       char role) {
    if (role == 's') {
        return operand->shape.sizes[0] == ir_size_offset(items_of(call)->shape.sizes[0], 1);
    }
    if (role == 'p') {
        return !sizes->is_demoted[operand->id];
    }
    return has_one_for_each_item(call, operand) || ir_fixed_count(operand) == 1;
}

static bool works_item_by_item(const size_tensors *sizes, const ir_node *call) {
    bool does = roles_of[call->routine] != NULL && call->shape.rank == 1;
    for (size_t i = 0; does && i < call->operand_count; i++) {
        does = plays_role(sizes, call, call->operands[i], roles_of[call->routine][i]);
    }
    return does;
}

static const ir_node *joined(flattener *state, flat_value vector) {
    return merge_axes(aligned_with(state, vector, &vector.shape), 0, 2);
}

// The places in the pool of `vector` that positions in it stand for, end to end.
static const ir_node *joined_places(flattener *state, flat_value positions, const ir_node *vector) {
    return joined(state, in_pool(state, positions, &(flat_value){.shape = vector->shape}, 0));
}

static const ir_node *split_up(flattener *state, const ir_node *all, const ir_node *vector) {
    ir_shape shape = flat_shape(state, &vector->shape);
    return ir_reshape(all, &shape);
}

static const ir_size *joined_length(flattener *state, const ir_node *vector) {
    ir_shape shape = flat_shape(state, &vector->shape);
    return ir_shape_count(state->context, &shape);
}

static const ir_node *followed_by(const ir_node *vector, const ir_size *last) {
    const ir_node *end = ir_insert_axis(ir_size_scalar(vector->graph, WF_INT64, last), 0);
    return ir_concat((const ir_node *[]){vector, end}, 2, 0);
}

// Each element's last split is left out, since it is the next element's first.
static const ir_node *joined_splits(flattener *state, const ir_node *call, const ir_node *splits) {
    const ir_shape *shape = &items_of(call)->shape;
    flat_value positions = {positions_along(state, shape, 0), *shape};
    flat_value starts = {gather_along(state, value_of(state, splits), positions, 0), *shape};
    return followed_by(joined_places(state, starts, call), joined_length(state, call));
}

static const ir_node *flatten_item_by_item(flattener *state, const ir_node *call) {
    const ir_node **operands = IR_NEW_ARRAY(state->context, const ir_node *, call->operand_count);
    for (size_t i = 0; i < call->operand_count; i++) {
        char role = roles_of[call->routine][i];
        flat_value operand = value_of(state, call->operands[i]);
        bool is_single = !has_one_for_each_item(call, call->operands[i]);
        if (role == 's') {
            operands[i] = joined_splits(state, call, call->operands[i]);
        } else if (role == 'p' || (is_single && operand.is_shared)) {
            operands[i] = operand.node;
        } else {
            const ir_shape *items = &items_of(call)->shape;
            ir_shape shape = flat_shape(state, items);
            operands[i] =
                merge_axes(ir_broadcast(aligned_with(state, operand, items), &shape), 0, 2);
        }
    }
    const ir_size *size = call->size_count > 0 ? joined_length(state, call) : NULL;
    return split_up(state, ir_call_with(call->routine, operands, size), call);
}

// Routines that give positions --------------------------------------------------------------------

// Whether a nonzero asks for as many positions as its mask has. Only then do the elements'
// positions follow each other in those of all the masks.
static bool finds_every_position(const size_tensors *sizes, const ir_node *call) {
    const ir_node *mask = call->operands[0];
    const ir_size *count = call->sizes[0];
    for (size_t i = 0; i < count->leaf_count; i++) {
        const ir_node *sum = ir_symbol_definition(sizes->graph, count->leaves[i]);
        while (sum->op == IR_DEFINE_SIZE || sum->op == IR_RESHAPE) {
            sum = sum->operands[0];
        }
        const ir_size *least = ir_size_constant(count->context, 0);
        if (sum->op == IR_REDUCE && sum->combiner == IR_COMBINE_SUM &&
            sum->operands[0]->op == IR_CAST && sum->operands[0]->operands[0] == mask &&
            ir_bits_highest(sum->dtype) >= (uint64_t)mask->shape.sizes[0]->range.high) {
            return count == ir_size_minimum(ir_size_maximum(count->leaves[i]->size, least),
                                            mask->shape.sizes[0]);
        }
    }
    return false;
}

// Each result of a call on pools, as a position in its own element's operand.
static const ir_node *as_own_positions(flattener *state, const ir_node *call, const ir_node *all) {
    all = split_up(state, all, call);
    flat_value starts = in_pool(state, (flat_value){ir_splat_like(all, 0), call->shape},
                                &(flat_value){.shape = call->operands[0]->shape}, 0);
    return ir_binary(IR_SUBTRACT, all, starts.node);
}

// Between the last row of one element and the first of the next, these calls have an empty one.
static const ir_node *flatten_positions(flattener *state, const ir_node *call) {
    flat_value operand = value_of(state, call->operands[0]);
    const ir_size *length = joined_length(state, call);
    const ir_node *all = NULL;
    if (call->routine == IR_ROUTINE_NONZERO) {
        all = ir_call_with(call->routine, (const ir_node *[]){joined(state, operand)}, length);
    } else if (call->routine == IR_ROUTINE_ROW_IDS) {
        all = row_ids(followed_by(joined_places(state, operand, call), length), length);
    } else {
        all = row_starts(splits_of_ids(joined_places(state, operand, call), length));
    }
    return as_own_positions(state, call, all);
}

// Any call ----------------------------------------------------------------------------------------

static bool has_varying_rows(const size_tensors *sizes, const ir_node *call) {
    int last = call->shape.rank - 1;
    bool has = varying_axis(sizes, &call->shape) == last;
    for (size_t i = 0; i < call->operand_count; i++) {
        has |= varying_axis(sizes, &call->operands[i]->shape) == last;
    }
    return has;
}

bool can_flatten_call(const size_tensors *sizes, const ir_node *old) {
    if (!has_varying_rows(sizes, old) || works_item_by_item(sizes, old)) {
        return true;
    }
    return old->shape.rank == 1 &&
           (old->routine == IR_ROUTINE_ROW_IDS || old->routine == IR_ROUTINE_ROW_SPLITS ||
            (old->routine == IR_ROUTINE_NONZERO && finds_every_position(sizes, old)));
}

const ir_node *flatten_call(flattener *state, const ir_node *old) {
    if (works_item_by_item(&state->sizes, old)) {
        return flatten_item_by_item(state, old);
    }
    return has_varying_rows(&state->sizes, old) ? flatten_positions(state, old)
                                                : flatten_plainly(state, old);
}
