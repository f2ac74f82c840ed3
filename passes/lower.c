#include "passes/lower.h"

#include <string.h>

#include "ir/loops.h"
#include "passes/data_index.h"
#include "passes/elementwise.h"
#include "passes/fusion/ragged_rows.h"
#include "passes/loops/combine.h"
#include "passes/sites.h"

// It serves until `block` closes: the innermost that holds the value or one of its node's checks.
typedef struct known_value {
    const loop_value *value;
    const loop_block *block;
} known_value;

typedef struct lowerer {
    lowering *shared;
    loop_builder *builder;
    ir_context *context;
    ir_map values;  // from a node and an index to a known_value
    ir_map folds;   // from a fold_key to its loop_parts
    ir_map written; // from a home's id to what this stage wrote there
    ir_map fold_variables;
    int fold_depth;
    ragged_row row;
    data_indices data;
    const loop_block *needed_block; // so far, by the value at hand
} lowerer;

static const loop_value *value_at(lowerer *state, const ir_node *node, const ir_shape *index);

static void need_block(lowerer *state, const loop_block *block) {
    const loop_block *needed = state->needed_block;
    if (block->is_open && (!needed->is_open || block->depth > needed->depth)) {
        state->needed_block = block;
    }
}

static const ir_size *position_in(const ir_node *node, const ir_shape *index) {
    return ir_shape_flatten(node->graph->context, &node->shape, index);
}

static const loop_value *size_as(lowerer *state, const ir_size *size, wf_dtype dtype) {
    const loop_value *value = data_size_value(&state->data, size);
    return expand_elementwise(state->builder, IR_CAST, dtype, &value);
}

static const loop_value *lower_sizes(lowerer *state, const ir_node *node, const ir_shape *index) {
    loop_builder *builder = state->builder;
    const loop_value *position = data_size_value(&state->data, position_in(node, index));
    const loop_value *value = size_as(state, node->sizes[0], node->dtype);
    for (size_t i = 1; i < node->size_count; i++) {
        const loop_value *is_here =
            loop_binary(builder, LOOP_EQUAL, position, loop_integer(builder, WF_INT64, (int64_t)i));
        value = loop_select(builder, is_here, size_as(state, node->sizes[i], node->dtype), value);
    }
    return value;
}

static const loop_value *lower_check(lowerer *state, const ir_node *node, const ir_shape *index) {
    lowering *shared = state->shared;
    const loop_site *site = ir_map_get(&shared->sites, &node->id, sizeof(node->id));
    if (site == NULL) {
        site = site_of_check(shared->program, node);
        ir_map_put(state->context, &shared->sites, &node->id, sizeof(node->id), site);
    }
    loop_instruction check = {LOOP_CHECK, WF_BOOL, .site = site};
    check.operands[0] = value_at(state, node->operands[0], index);
    const loop_value *value = value_at(state, node->operands[1], index);
    const ir_size *position = position_in(node, index);
    check.operands[1] = data_size_value(&state->data, position);
    check.operands[2] = loop_cast(state->builder, value, WF_INT64);
    check.order =
        (int16_t)data_order(&state->data, position, ir_shape_count(state->context, &node->shape));
    need_block(state, loop_emit(state->builder, &check)->block);
    return value_at(state, node->operands[ir_passed_operand(node)], index);
}

static const loop_value *lower_elementwise(lowerer *state, const ir_node *node,
                                           const ir_shape *index) {
    const loop_value *operands[LOOP_MAX_OPERANDS] = {0};
    for (size_t i = 0; i < node->operand_count; i++) {
        operands[i] = value_at(state, node->operands[i], index);
    }
    return expand_elementwise(state->builder, node->op, node->dtype, operands);
}

// A scan cannot be summed in blocks, so it keeps its running sum in float64.
static wf_dtype accumulator_dtype(const ir_node *node, size_t part) {
    wf_dtype dtype = node->operands[part]->dtype;
    bool is_running_sum = node->op == IR_SCAN && node->combiner == IR_COMBINE_SUM;
    return is_running_sum && dtype == WF_FLOAT32 ? WF_FLOAT64 : dtype;
}

static void write_result(lowerer *state, const fusion_store *store, const ir_shape *index,
                         const loop_value *value) {
    const fusion_home *home = store->home;
    ir_map_put(state->builder->context, &state->written, &home->id, sizeof(home->id), value);
    if (home->place != FUSION_REGISTERS) {
        loop_instruction write =
            data_access(&state->data, LOOP_STORE, state->shared->buffers[home->id],
                        fusion_write_position(store, index));
        write.operands[LOOP_STORED] = value;
        loop_emit(state->builder, &write);
    }
}

// Adds the fold's element to the accumulator. A scan writes one of the two to `scanned`.
static loop_parts lower_step(lowerer *state, const ir_node *node, const fusion_fold *fold,
                             loop_parts accumulator, const fusion_store *scanned) {
    loop_parts element = {0};
    state->fold_depth++;
    for (size_t part = 0; part < (size_t)ir_combiners[node->combiner].parts; part++) {
        const loop_value *value = value_at(state, node->operands[part], &fold->operand_index);
        element.part[part] = loop_cast(state->builder, value, accumulator_dtype(node, part));
    }
    state->fold_depth--;
    loop_parts next = combine_step(state->builder, node->combiner, accumulator, element);
    if (scanned != NULL) {
        const loop_value *value = (node->exclusive ? accumulator : next).part[node->part];
        write_result(state, scanned, &fold->operand_index,
                     loop_cast(state->builder, value, node->dtype));
    }
    return next;
}

static loop_parts identity_of(lowerer *state, const ir_node *node) {
    wf_dtype dtypes[] = {accumulator_dtype(node, 0),
                         accumulator_dtype(node, (size_t)ir_combiners[node->combiner].parts - 1)};
    return combine_identity(state->builder, node->combiner, dtypes);
}

static loop_parts close_with(lowerer *state, loop_carry *carry, loop_parts next) {
    memcpy((void *)carry->next, (const void *)next.part, sizeof(carry->next));
    loop_close(state->builder);
    return (loop_parts){{carry->result[0], carry->result[1]}};
}

static loop_parts run_fold(lowerer *state, const ir_node *node, const fusion_fold *fold,
                           const fusion_store *scanned) {
    loop_parts identity = identity_of(state, node);
    if (ir_size_is(fold->length, 0)) {
        return identity;
    }
    if (ir_size_is(fold->length, 1)) {
        return lower_step(state, node, fold, identity, scanned);
    }
    loop_open(state->builder, scanned == NULL ? LOOP_REDUCTION : LOOP_SEQUENTIAL, fold->variable,
              (loop_range){ir_size_constant(state->context, 0), fold->length, 1});
    loop_carry *carry = loop_add_carry(state->builder, node->combiner, identity.part);
    loop_parts carried = {{carry->carried[0], carry->carried[1]}};
    return close_with(state, carry, lower_step(state, node, fold, carried, scanned));
}

static fusion_fold fold_of(lowerer *state, const ir_node *node, const ir_shape *index) {
    return fusion_fold_of(node, index, state->fold_depth, &state->fold_variables);
}

static loop_parts lower_fold(lowerer *state, const ir_node *node, const ir_shape *index,
                             const fusion_store *scanned) {
    fusion_fold fold = fold_of(state, node, index);
    return run_fold(state, node, &fold, scanned);
}

static const loop_value *clamp(loop_builder *builder, const loop_value *value,
                               const loop_value *low, const loop_value *high) {
    return loop_binary(builder, LOOP_MINIMUM, loop_binary(builder, LOOP_MAXIMUM, value, low), high);
}

// The part of an axis between two loaded bounds, which is one of `count`.
typedef struct loaded_range {
    const loop_value *start;
    const loop_value *end;
    const ir_size *whole;
    const ir_size *count;
    ragged_row row;
} loaded_range;

// Opens the loop that gives the range's length a variable, and moves the fold into the range.
static void open_range(lowerer *state, loaded_range range, fusion_fold *fold, int axis) {
    loop_builder *builder = state->builder;
    const loop_value *limit = loop_size(builder, range.whole);
    const loop_value *start =
        clamp(builder, range.start, loop_integer(builder, WF_INT64, 0), limit);
    const loop_value *end = clamp(builder, range.end, start, limit);
    const ir_size *usual = fusion_usual_length(range.whole, range.count);
    fold->length =
        ir_size_typical_variable("length", ir_size_offset(range.whole, 1), ir_size_estimate(usual));
    const ir_size **position = &fold->operand_index.sizes[axis];
    // An empty range may start at the end, where nothing can be loaded.
    const ir_size *starts = ir_size_offset(range.whole, 1);
    *position = ir_size_add(*position, data_variable(&state->data, start, starts));
    state->row = range.row;
    state->row.position = *position;
    const loop_value *length = loop_binary(builder, LOOP_SUBTRACT, end, start);
    loop_range typical = {ir_size_constant(state->context, 0), usual, 1};
    loop_open(builder, LOOP_LET, fold->length, typical)->operand = length;
}

// A reduction whose bounds are loaded.
static loop_parts lower_segment(lowerer *state, const ir_node *node, const ir_shape *index) {
    const ir_node *const *bounds = node->operands + ir_combiners[node->combiner].parts;
    loaded_range range = {value_at(state, bounds[0], index), NULL,
                          node->operands[0]->shape.sizes[node->axis], node->shape.sizes[node->axis],
                          row_of_segment(node, index)};
    range.end = value_at(state, bounds[1], index);
    ragged_row outer = state->row;
    fusion_fold fold = fold_of(state, node, index);
    open_range(state, range, &fold, node->axis);
    loop_carry *carry =
        loop_add_carry(state->builder, node->combiner, identity_of(state, node).part);
    loop_parts result = close_with(state, carry, run_fold(state, node, &fold, NULL));
    state->row = outer;
    return result;
}

// All that decides a reduction's loop, which then serves the nodes of both its parts.
typedef struct fold_key {
    const ir_node *operands[IR_MAX_PARTS + 2];
    const ir_size *index[IR_MAX_RANK];
    const ir_size *block;
    int axis;
    int combiner;
} fold_key;

static const loop_value *lower_reduction(lowerer *state, const ir_node *node,
                                         const ir_shape *index) {
    fold_key key = {.block = node->size_count > 0 ? node->sizes[0] : NULL,
                    .axis = node->axis,
                    .combiner = node->combiner};
    memcpy((void *)key.operands, (const void *)node->operands,
           node->operand_count * sizeof(*key.operands));
    memcpy((void *)key.index, (const void *)index->sizes, (size_t)index->rank * sizeof(*key.index));
    const loop_parts *known = ir_map_get(&state->folds, &key, sizeof(key));
    if (known != NULL && known->part[0]->is.op == LOOP_RESULT && known->part[0]->block->is_open) {
        return known->part[node->part];
    }
    loop_parts result = node->op == IR_SEGMENT ? lower_segment(state, node, index)
                                               : lower_fold(state, node, index, NULL);
    ir_context *context = state->builder->context;
    ir_map_put(context, &state->folds, &key, sizeof(key),
               ir_copy(context, &result, sizeof(result)));
    return result.part[node->part];
}

static const loop_value *lower_gather(lowerer *state, const ir_node *node, const ir_shape *index) {
    const ir_node *values = node->operands[0];
    const ir_size *extent = values->shape.sizes[node->axis];
    if (gathers_own_row(&state->row, node, index)) {
        ir_shape own = ir_shape_replace(index, node->axis, state->row.row);
        return value_at(state, values, &own);
    }
    const loop_value *chosen = value_at(state, node->operands[1], index);
    ir_shape source = ir_shape_replace(index, node->axis,
                                       ir_size_is(extent, 1)
                                           ? ir_size_constant(state->context, 0)
                                           : clamped_data_variable(&state->data, chosen, extent));
    return value_at(state, values, &source);
}

// The home already holds the initial values. An update that is dropped rewrites the last element
// with its own value, so the loop has no branch.
static void lower_scatter(lowerer *state, const fusion_store *store, const ir_shape *index) {
    loop_builder *builder = state->builder;
    const ir_node *node = store->value;
    const ir_size *extent = node->shape.sizes[node->axis];
    fusion_fold fold = fold_of(state, node, index);
    const ir_size *has_room = ir_size_minimum(extent, ir_size_constant(state->context, 1));
    loop_open(builder, LOOP_SEQUENTIAL, fold.variable,
              (loop_range){ir_size_constant(state->context, 0),
                           ir_size_multiply(fold.length, has_room), 1});
    state->fold_depth++;
    const loop_value *chosen = value_at(state, node->operands[1], &fold.operand_index);
    loop_parts update = {{value_at(state, node->operands[2], &fold.operand_index)}};
    state->fold_depth--;
    ir_shape target =
        ir_shape_replace(index, node->axis, clamped_data_variable(&state->data, chosen, extent));
    loop_instruction access =
        data_access(&state->data, LOOP_LOAD, state->shared->buffers[store->home->id],
                    position_in(node, &target));
    access.order = LOOP_ORDERED;
    loop_parts old = {{loop_emit(builder, &access)}};
    loop_parts combined = combine_step(builder, node->combiner, old, update);
    access.op = LOOP_STORE;
    access.operands[LOOP_STORED] =
        select_parts(builder, is_in_range(builder, chosen, extent), combined, old).part[0];
    loop_emit(builder, &access);
    loop_close(builder);
}

static const loop_value *compute(lowerer *state, const ir_node *node, const ir_shape *index) {
    if (fusion_is_view(node)) {
        ir_shape operand_index = fusion_view_index(node, index);
        return value_at(state, node->operands[0], &operand_index);
    }
    switch (node->op) {
    case IR_UNSET:
        return loop_bits(state->builder, node->dtype, 0);
    case IR_IOTA:
        return size_as(state, index->sizes[0], node->dtype);
    case IR_SIZES:
        return lower_sizes(state, node, index);
    case IR_CHECK:
        return lower_check(state, node, index);
    case IR_REDUCE:
    case IR_SEGMENT:
        return lower_reduction(state, node, index);
    case IR_GATHER:
        return lower_gather(state, node, index);
    case IR_DEFINE_SIZE:
        return value_at(state, node->operands[0], index);
    default:
        IR_ASSERT(state->context, ir_ops[node->op].kind == IR_ELEMENTWISE);
        return lower_elementwise(state, node, index);
    }
}

static const loop_value *read_home(lowerer *state, const fusion_home *home,
                                   const ir_size *position) {
    // Fusion lets a stage read its own results only at the point where it wrote them.
    const loop_value *value = ir_map_get(&state->written, &home->id, sizeof(home->id));
    if (value != NULL) {
        return value;
    }
    loop_instruction load =
        data_access(&state->data, LOOP_LOAD, state->shared->buffers[home->id], position);
    return loop_emit(state->builder, &load);
}

static const known_value *find_value(lowerer *state, const ir_node *node, const ir_shape *index) {
    const loop_block *users_block = state->needed_block;
    state->needed_block = state->builder->root;
    const fusion_home *home = state->shared->plan->home_of[node->id];
    const loop_value *value = home == NULL ? compute(state, node, index)
                                           : read_home(state, home, position_in(node, index));
    need_block(state, value->block);
    known_value known = {value, state->needed_block};
    state->needed_block = users_block;
    return ir_copy(state->builder->context, &known, sizeof(known));
}

static const loop_value *value_at(lowerer *state, const ir_node *node, const ir_shape *index) {
    // An empty node is reached only from a loop that never runs.
    if (ir_size_is(ir_shape_count(state->context, &node->shape), 0)) {
        return loop_bits(state->builder, node->dtype, 0);
    }
    if (is_row_number(&state->row, node, index)) {
        return data_size_value(&state->data, state->row.row);
    }
    const void *key[IR_MAX_RANK + 1] = {node};
    memcpy((void *)&key[1], (const void *)index->sizes, sizeof(index->sizes));
    size_t key_size = (size_t)(index->rank + 1) * sizeof(key[0]);
    const known_value *known = ir_map_get(&state->values, key, key_size);
    if (known == NULL || !known->block->is_open) {
        known = find_value(state, node, index);
        ir_map_put(state->builder->context, &state->values, key, key_size, known);
    }
    need_block(state, known->block);
    return known->value;
}

// The values of a row don't depend on each other, so their loop is a reduction of nothing.
static void lower_row(lowerer *state, const fusion_store *store, const ir_shape *index) {
    const ir_node *splits = store->home->splits;
    const ir_size *row = index->sizes[0];
    loaded_range range = {value_at(state, splits, &(ir_shape){1, {row}}),
                          NULL,
                          store->value->shape.sizes[0],
                          store->domain.sizes[0],
                          {splits, row}};
    range.end = value_at(state, splits, &(ir_shape){1, {ir_size_offset(row, 1)}});
    fusion_fold fold = fusion_fold_of_row(store->value, index, &state->fold_variables);
    open_range(state, range, &fold, 0);
    loop_open(state->builder, LOOP_REDUCTION, fold.variable,
              (loop_range){ir_size_constant(state->context, 0), fold.length, 1});
    state->fold_depth++;
    write_result(state, store, &fold.operand_index,
                 compute(state, store->value, &fold.operand_index));
    state->fold_depth--;
    loop_close(state->builder);
    loop_close(state->builder);
    state->row = (ragged_row){0};
}

static void lower_store(lowerer *state, const fusion_store *store, const ir_size *position) {
    const ir_node *node = store->value;
    ir_shape index = ir_shape_unflatten(&store->domain, position);
    state->context->origin = node->origin;
    if (!store->computes) {
        write_result(state, store, &index, value_at(state, node, &index));
    } else if (fusion_is_ragged(store)) {
        lower_row(state, store, &index);
    } else if (node->op == IR_SCATTER) {
        lower_scatter(state, store, &index);
    } else if (node->op == IR_SCAN) {
        lower_fold(state, node, &index, store);
    } else {
        write_result(state, store, &index, compute(state, node, &index));
    }
    state->context->origin = NULL;
}

loop_nest lower_stage(lowering *shared, ir_context *context, const fusion_stage *stage,
                      const ir_size *position) {
    const loop_program *program = shared->program;
    lowerer state = {shared, loop_builder_new(context, program->target), program->context};
    state.data.builder = state.builder;
    state.needed_block = state.builder->root;
    bool has_code = stage->stores.items[0]->body == NULL && !fusion_is_call(stage->stores.items[0]);
    for (size_t i = 0; has_code && i < stage->stores.count; i++) {
        lower_store(&state, stage->stores.items[i], position);
    }
    return loop_finish(state.builder);
}

loop_repeat *repeat_of(const lowering *shared, const fusion_scope *body) {
    ir_context *context = shared->program->context;
    loop_repeat repeat = {ir_loop_iteration(body->loop), ir_loop_limit(body->loop),
                          body->go == NULL ? NULL : shared->buffers[body->go->id],
                          ir_size_constant(context, 0),
                          ir_shape_count(context, &body->loop->shape)};
    return ir_copy(context, &repeat, sizeof(repeat));
}
