// The walk goes from a kernel's stores to their operands, with how many elements of each node are
// needed. Throughout, a NULL size is one that depends on data that the entry never sees.
#include "passes/count_work.h"

#include "ir/loops.h"
#include "passes/fusion/ragged_rows.h"
#include "passes/kernel_nodes.h"

// Users that take the node's own index need the same elements. Any others may need different ones.
typedef struct demand {
    const ir_size *pointwise;
    const ir_size *other;
} demand;

// The different elements of a home that the kernel moves.
typedef struct traffic {
    const fusion_home *home;
    bool is_written;
    bool is_loaded; // read before this kernel has written it
    const ir_size *read;
    const ir_size *written;
} traffic;

typedef struct counter {
    const fusion_plan *plan;
    const fusion_kernel *kernel;
    ir_context *context;
    const ir_size *zero;
    ir_map traffic_by_home;
    IR_ARRAY(traffic *) traffic;
    loop_work work;
} counter;

// The stages of a kernel, or of a loop in it.
typedef struct body_counter {
    counter *whole;
    const ir_size *trips;
    ir_map demands; // by node id
} body_counter;

static const ir_size *sum_of(const ir_size *a, const ir_size *b) {
    return a == NULL || b == NULL ? NULL : ir_size_add(a, b);
}

static const ir_size *product_of(const ir_size *a, const ir_size *b) {
    if (a != NULL && ir_size_is(a, 0)) {
        return a;
    }
    return a == NULL || b == NULL ? NULL : ir_size_multiply(a, b);
}

static const ir_size *count_of(const ir_node *node) {
    return ir_shape_count(node->graph->context, &node->shape);
}

// How many of the node's elements two sets of them have between them, at most.
static const ir_size *union_in(const ir_node *node, const ir_size *a, const ir_size *b) {
    const ir_size *all = count_of(node);
    if (a == all || b == all) {
        return all;
    }
    return a == NULL || b == NULL ? NULL : ir_size_minimum(all, ir_size_add(a, b));
}

static const ir_size *bytes_of(const ir_size *count, wf_dtype dtype) {
    return count == NULL ? NULL : ir_size_scale(count, (int64_t)wf_dtype_size(dtype));
}

// Memory ----------------------------------------------------------------------------------------

static traffic *traffic_of(counter *state, const fusion_home *home) {
    traffic *found = ir_map_get(&state->traffic_by_home, &home->id, sizeof(home->id));
    if (found == NULL) {
        found = IR_NEW(state->context, traffic);
        *found = (traffic){home, .read = state->zero, .written = state->zero};
        ir_map_put(state->context, &state->traffic_by_home, &home->id, sizeof(home->id), found);
        IR_PUSH(state->context, &state->traffic, found);
    }
    return found;
}

// A constant of one element is part of the code.
static bool is_in_memory(const fusion_home *home) {
    return home->place != FUSION_SCRATCH && home->place != FUSION_REGISTERS &&
           !(home->place == FUSION_CONSTANT && ir_size_is(count_of(home->node), 1));
}

static void add_traffic(body_counter *body, const ir_size **total, const ir_node *node,
                        const ir_size *count) {
    *total = union_in(node, *total, product_of(count, body->trips));
}

// Demands ---------------------------------------------------------------------------------------

static demand *demand_of(body_counter *body, const ir_node *node) {
    const counter *state = body->whole;
    demand *found = ir_map_get(&body->demands, &node->id, sizeof(node->id));
    if (found == NULL) {
        found = ir_copy(state->context, &(demand){state->zero, state->zero}, sizeof(demand));
        ir_map_put(state->context, &body->demands, &node->id, sizeof(node->id), found);
    }
    return found;
}

static void need(body_counter *body, const ir_node *node, const ir_size *count, bool is_pointwise) {
    demand *known = demand_of(body, node);
    if (!is_pointwise || count == NULL || count == count_of(node)) {
        known->other = union_in(node, known->other, count);
    } else {
        known->pointwise = ir_size_maximum(known->pointwise, count);
    }
}

static const ir_size *needed(body_counter *body, const ir_node *node) {
    const demand *known = demand_of(body, node);
    return union_in(node, known->pointwise, known->other);
}

// Whether the segments are the rows between some splits, which cover the whole axis.
static bool has_whole_rows(const ir_node *segment) {
    ir_shape index = segment->shape;
    for (int axis = 0; axis < index.rank; axis++) {
        index.sizes[axis] = ir_size_variable("i", segment->shape.sizes[axis]);
    }
    return row_of_segment(segment, &index).splits != NULL;
}

// The elements that a reduction, a scan, a segment or a scatter combines for `count` of its own.
static const ir_size *terms_of(const ir_node *node, const ir_size *count) {
    const ir_node *terms = node->operands[node->op == IR_SCATTER ? 1 : 0];
    if (node->op == IR_SEGMENT) {
        return count == count_of(node) && has_whole_rows(node) ? count_of(terms) : NULL;
    }
    if (count == count_of(node) || count == NULL) {
        return count == NULL ? NULL : count_of(terms);
    }
    const ir_size *each = node->size_count > 0 ? node->sizes[0] : terms->shape.sizes[node->axis];
    return ir_size_minimum(count_of(terms), ir_size_multiply(count, each));
}

static void need_operands(body_counter *body, const ir_node *node, const ir_size *count) {
    bool combines = ir_op_has(node->op, IR_HAS_COMBINER);
    size_t bounds = node->op == IR_SEGMENT ? 2 : 0;
    for (size_t i = node->op == IR_SCATTER; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        if (node->op == IR_CALL) {
            need(body, operand, count_of(operand), false);
        } else if (combines && i + bounds < node->operand_count) {
            need(body, operand, terms_of(node, count), false);
        } else {
            need(body, operand, count, ir_ops[node->op].kind == IR_ELEMENTWISE);
        }
    }
}

// Operations ------------------------------------------------------------------------------------

// Cutting a sum into blocks gives it no more terms.
static bool joins_blocks(const ir_node *node) {
    const ir_node *blocks = without_reshapes(node->operands[0]);
    return node->op == IR_REDUCE && blocks->op == IR_REDUCE && blocks->size_count > 0;
}

static const ir_size *operations_of(const counter *state, const ir_node *node,
                                    const ir_size *count) {
    if (node->operand_count == 0 || !ir_dtype_is(node->operands[0]->dtype, IR_FLOAT)) {
        return state->zero;
    }
    if (node->op == IR_CALL) {
        return NULL;
    }
    if (ir_op_has(node->op, IR_HAS_COMBINER)) {
        bool is_free = node->combiner == IR_COMBINE_LAST || joins_blocks(node);
        return is_free ? state->zero : terms_of(node, count);
    }
    bool is_arithmetic =
        ir_ops[node->op].kind == IR_ELEMENTWISE && node->op != IR_CAST && node->op != IR_BITCAST;
    return is_arithmetic ? count : state->zero;
}

// Kernels ---------------------------------------------------------------------------------------

static void count_store(body_counter *body, const fusion_store *store) {
    for (size_t i = 0; i < store->reads.count; i++) {
        traffic *source = traffic_of(body->whole, store->reads.items[i].home);
        source->is_loaded |= !source->is_written;
    }
    traffic *target = traffic_of(body->whole, store->home);
    const ir_size *count = count_of(store->value);
    if (store->computes && store->value->op == IR_SCATTER) {
        count = terms_of(store->value, count);
        add_traffic(body, &target->read, store->whole, count);
    }
    add_traffic(body, &target->written, store->whole, count);
    target->is_written = true;
    if (!store->computes) {
        need(body, store->value, count, true);
    }
    if (fusion_is_ragged(store)) {
        need(body, store->home->splits, count_of(store->home->splits), true);
    }
}

static void count_nodes(body_counter *body, const fusion_kernel *kernel) {
    counter *state = body->whole;
    kernel_node_list nodes = kernel_nodes(state->plan, kernel);
    for (size_t i = 0; i < nodes.computed.count; i++) {
        const ir_node *node = nodes.computed.items[i];
        bool is_stored = state->plan->home_of[node->id] != NULL;
        const ir_size *count = is_stored ? count_of(node) : needed(body, node);
        need_operands(body, node, count);
        state->work.flops =
            sum_of(state->work.flops, product_of(operations_of(state, node, count), body->trips));
    }
    for (size_t i = 0; i < nodes.read.count; i++) {
        const ir_node *node = nodes.read.items[i];
        traffic *source = traffic_of(state, state->plan->home_of[node->id]);
        add_traffic(body, &source->read, node, needed(body, node));
    }
}

static void count_body(counter *state, const fusion_kernel *kernel, const ir_size *trips) {
    body_counter body = {state, trips};
    for (size_t s = 0; s < kernel->stages.count; s++) {
        const fusion_stage *stage = kernel->stages.items[s];
        for (size_t i = 0; i < stage->stores.count; i++) {
            const fusion_scope *inner = stage->stores.items[i]->body;
            if (inner == NULL) {
                count_store(&body, stage->stores.items[i]);
                continue;
            }
            const ir_size *limit = ir_size_maximum(ir_loop_limit(inner->loop), state->zero);
            count_body(state, inner->kernels.items[0],
                       ir_loop_is_counted(inner->loop) ? product_of(trips, limit) : NULL);
        }
    }
    count_nodes(&body, kernel);
}

static void count_kernel(void *argument) {
    counter *state = argument;
    count_body(state, state->kernel, ir_size_constant(state->context, 1));
    for (size_t i = 0; i < state->traffic.count; i++) {
        const traffic *moved = state->traffic.items[i];
        if (is_in_memory(moved->home)) {
            const ir_size *count =
                sum_of(moved->is_loaded ? moved->read : state->zero, moved->written);
            state->work.bytes =
                sum_of(state->work.bytes, bytes_of(count, moved->home->node->dtype));
        }
    }
}

// A count may overflow, or nest too deeply, where the sizes of the kernel itself don't.
static loop_work try_counting(counter *state) {
    ir_context *context = state->context;
    wf_status status = ir_try(context, count_kernel, state);
    if (status != WF_OK && status != WF_INVALID_ARGUMENT && status != WF_UNIMPLEMENTED) {
        ir_fail(context, status, "%s", ir_format(context, "%s", context->cause));
    }
    context->status = WF_OK;
    return status == WF_OK ? state->work : (loop_work){0};
}

// Routines --------------------------------------------------------------------------------------

// The bytes of strings, and the part of a table that a search visits, depend on the data.
static const ir_size *bytes_of_routine(const counter *state, const loop_step *step) {
    const ir_size *bytes = ir_routine_searches(step->routine) ? NULL : state->zero;
    for (int i = 0; i <= ir_routine_operand_count(step->routine); i++) {
        const loop_rows *rows = &step->arrays[i];
        const ir_size *count = ir_size_multiply(rows->count, rows->length);
        bytes = sum_of(bytes, rows->dtype == WF_STRING ? NULL : bytes_of(count, rows->dtype));
    }
    return bytes;
}

// The one that formats numbers gets them as bits.
static bool uses_floats(const loop_step *step) {
    bool any = step->routine == IR_ROUTINE_FORMAT;
    for (int i = 0; i <= ir_routine_operand_count(step->routine); i++) {
        any |= ir_dtype_is(step->arrays[i].dtype, IR_FLOAT);
    }
    return any;
}

loop_work count_work(const fusion_plan *plan, const fusion_kernel *kernel, const loop_step *step) {
    ir_context *context = plan->graph->context;
    const ir_size *zero = ir_size_constant(context, 0);
    counter state = {plan, kernel, context, zero, .work = {zero, zero}};
    switch (step->kind) {
    case LOOP_STEP_LAUNCH:
        return try_counting(&state);
    case LOOP_STEP_CALL:
        return (loop_work){bytes_of_routine(&state, step), uses_floats(step) ? NULL : zero};
    case LOOP_STEP_CALLBACK:
        return (loop_work){0};
    default:
        return (loop_work){ir_size_scale(step->size, 2), zero};
    }
}
