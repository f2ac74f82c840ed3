#include "frontend/gradients/loop_sums.h"

#include "frontend/gradients/body_copy.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "passes/merge_sums.h"
#include "passes/simplify_views.h"

enum {
    // How many nodes of a share are looked at for terms. It keeps the recursion shallow, and stops
    // it from following every way through additions that share their operands.
    MOST_VISITS = 128
};

// The linear nodes of one operand between a term and the share, innermost first.
typedef struct linear_step {
    const ir_node *node;
    const struct linear_step *outer;
} linear_step;

typedef struct sent_term {
    const linear_step *steps;
    const ir_node *dot; // or NULL for a scatter
    scattered_term scatter;
    const ir_node *sinks[2]; // of the dot's operands, or of the indices and the updates
} sent_term;

struct loop_sum {
    backward_loop *back;
    int visits;
    IR_ARRAY(sent_term) terms;
    gradient_sum rest;
    const ir_node *rest_sink;
};

// Crossing the boundary ---------------------------------------------------------------------------

static const ir_node *as_reals(const ir_node *x) {
    return ir_dtype_is(x->dtype, IR_COMPLEX) ? ir_unary(IR_UNPACK_COMPLEX, x) : x;
}

static const ir_node *from_reals(const ir_node *x, wf_dtype dtype) {
    return ir_dtype_is(dtype, IR_COMPLEX) ? ir_unary(IR_PACK_COMPLEX, x) : x;
}

const ir_node *reordered(const backward_loop *back, const ir_node *rows, int axis) {
    return back->form == BACKWARD_SCAN ? reverse_axis(rows, axis) : rows;
}

const ir_node *send_rows(backward_loop *back, const ir_node *value, int axis) {
    size_t first_new = value->graph->nodes.count;
    const ir_node *sink = ir_stack(as_reals(value), axis);
    if (sink->id >= first_new) {
        send_sink(&back->edge, sink);
    }
    return sink;
}

const ir_node *received(const backward_loop *back, const ir_node *sink, wf_dtype dtype) {
    const ir_node *result = ir_result(back->edge.end, sink);
    return from_reals(sink->op == IR_STACK ? reordered(back, result, sink->axis) : result, dtype);
}

// A carried value that starts with `value` in every element.
static const ir_node *carry_splat(const backward_loop *back, const ir_node *like, double value) {
    ir_graph *graph = like->graph;
    graph->scope = back->edge.loop->scope->outer;
    const ir_node *initial = ir_splat_like(like, value);
    graph->scope = back->edge.loop->scope;
    return ir_carried(back->edge.loop, initial);
}

// Sends a row for each iteration. A branch that isn't taken gives one row of `idle`.
static const ir_node *send_each(backward_loop *back, const ir_node *value, double idle) {
    const ir_node *row = ir_insert_axis(value, 0);
    if (back->form != BACKWARD_BRANCH) {
        return send_rows(back, row, 0);
    }
    row = as_reals(row);
    return send_next_node(&back->edge, carry_splat(back, row, idle), row);
}

// In the body -------------------------------------------------------------------------------------

static bool is_linear(const ir_node *node) {
    bool is_sum = node->op == IR_REDUCE && node->combiner == IR_COMBINE_SUM;
    return is_sum || node->op == IR_RESHAPE || node->op == IR_TRANSPOSE || node->op == IR_NEGATE;
}

static const ir_node *take_steps(const ir_node *x, const linear_step *steps) {
    for (; steps != NULL; steps = steps->outer) {
        ir_node draft = *steps->node;
        draft.operands = &x;
        x = ir_add_node(x->graph, &draft);
    }
    return x;
}

// A branch outside every loop keeps its dots, which cost nothing there unless it is taken.
static bool is_worth_delaying(const backward_loop *back, const ir_node *dot) {
    const ir_node *loop = back->edge.loop;
    const ir_node *x = dot->operands[0];
    return (back->form != BACKWARD_BRANCH || loop->scope->outer != NULL) &&
           keeps_its_shape(x, loop) &&
           ir_estimated_count(x) + ir_estimated_count(dot->operands[1]) <= ir_estimated_count(dot);
}

// The left operand is a transpose, and is stacked in the order in which its elements lie.
static void send_dot(loop_sum *sum, const ir_node *dot, const linear_step *steps) {
    sent_term term = {steps, dot};
    term.sinks[0] = send_each(sum->back, ir_transpose_matrices(dot->operands[0]), 0);
    term.sinks[1] = send_each(sum->back, dot->operands[1], 0);
    IR_PUSH(dot->graph->context, &sum->terms, term);
}

static void send_scatter(loop_sum *sum, scattered_term scatter, const linear_step *steps) {
    const int dropped_index = -1;
    const ir_node *indices = before_broadcast(scatter.indices);
    indices = keeps_its_shape(indices, sum->back->edge.loop) ? indices : scatter.indices;
    sent_term term = {steps, .scatter = scatter};
    term.sinks[0] = send_each(sum->back, indices, dropped_index);
    term.sinks[1] = send_each(sum->back, scatter.updates, 0);
    IR_PUSH(indices->graph->context, &sum->terms, term);
}

// x keeps its shape.
static void send_terms(loop_sum *sum, const ir_node *x, const linear_step *steps) {
    const ir_node *loop = sum->back->edge.loop;
    bool looks_inside = x->scope == loop->scope && ++sum->visits <= MOST_VISITS;
    if (looks_inside && x->op == IR_ADD) {
        send_terms(sum, x->operands[0], steps);
        send_terms(sum, x->operands[1], steps);
    } else if (looks_inside && is_linear(x) && keeps_its_shape(x->operands[0], loop)) {
        linear_step step = {x, steps};
        send_terms(sum, x->operands[0], ir_copy(x->graph->context, &step, sizeof(step)));
    } else if (looks_inside && x->op == IR_DOT && is_worth_delaying(sum->back, x)) {
        send_dot(sum, x, steps);
    } else if (looks_inside && x->op == IR_SCATTER && x->combiner == IR_COMBINE_SUM &&
               keeps_its_shape(x->operands[2], loop)) {
        send_terms(sum, x->operands[0], steps);
        send_scatter(sum, (scattered_term){x->operands[1], x->operands[2], x->axis}, steps);
    } else if (!ir_is_splat_of(x, 0)) {
        add_dense_term(&sum->rest, take_steps(x, steps));
    }
}

// Scatters of changing lengths go straight into a carried sum.
static const ir_node *send_rest(const loop_sum *sum) {
    backward_loop *back = sum->back;
    bool is_carried = back->is_sequential || sum->rest.scattered.count > 0;
    if (back->form == BACKWARD_BRANCH || !is_carried) {
        return send_each(back, dense_sum(&sum->rest), 0);
    }
    const ir_node *total = carry_splat(back, as_reals(sum->rest.node), 0);
    gradient_sum next = sum->rest;
    add_dense_term(&next, from_reals(total, sum->rest.node->dtype));
    return send_next_node(&back->edge, total, as_reals(dense_sum(&next)));
}

loop_sum *send_sum(backward_loop *back, const gradient_sum *share) {
    ir_context *context = share->node->graph->context;
    loop_sum *sum = ir_copy(context, &(loop_sum){back, .rest = {share->node}}, sizeof(loop_sum));
    if (share->dense != NULL) {
        send_terms(sum, share->dense, NULL);
    }
    for (size_t i = 0; i < share->scattered.count; i++) {
        scattered_term term = share->scattered.items[i];
        if (keeps_its_shape(term.updates, back->edge.loop)) {
            send_scatter(sum, term, NULL);
        } else {
            IR_PUSH(context, &sum->rest.scattered, term);
        }
    }
    sum->rest_sink = sum_is_zero(&sum->rest) ? NULL : send_rest(sum);
    return sum;
}

// After the loop ----------------------------------------------------------------------------------

static const ir_node *receive_dot(const backward_loop *back, const sent_term *term) {
    const ir_node *x = received(back, term->sinks[0], term->dot->dtype);
    const ir_node *y = received(back, term->sinks[1], term->dot->dtype);
    return sum_of_dots(ir_transpose_matrices(x), y, 0);
}

static scattered_term receive_scatter(const backward_loop *back, const sent_term *term) {
    scattered_term each = term->scatter;
    const ir_node *indices = received(back, term->sinks[0], each.indices->dtype);
    const ir_node *updates = received(back, term->sinks[1], each.updates->dtype);
    ir_shape shape = ir_shape_insert(&each.indices->shape, 0, indices->shape.sizes[0]);
    int index_axis = each.indices->shape.rank == 1 ? 0 : each.axis;
    return (scattered_term){fold_batch_into(ir_broadcast(indices, &shape), 0, index_axis + 1),
                            fold_batch_into(updates, 0, each.axis + 1), each.axis};
}

static void receive_term(gradient_sweep *sweep, const backward_loop *back, const sent_term *term,
                         const ir_node *captured) {
    if (term->dot != NULL) {
        add_gradient(sweep, captured, take_steps(receive_dot(back, term), term->steps));
        return;
    }
    scattered_term scatter = receive_scatter(back, term);
    if (term->steps == NULL) {
        add_scattered_gradient(sweep, captured, scatter);
        return;
    }
    gradient_sum alone = {term->steps->node->operands[0], .scattered = {&scatter, 1}};
    add_gradient(sweep, captured, take_steps(dense_sum(&alone), term->steps));
}

void receive_sum(gradient_sweep *sweep, const loop_sum *sum, const ir_node *captured) {
    const backward_loop *back = sum->back;
    for (size_t i = 0; i < sum->terms.count; i++) {
        receive_term(sweep, back, &sum->terms.items[i], captured);
    }
    if (sum->rest_sink != NULL) {
        const ir_node *rest = received(back, sum->rest_sink, captured->dtype);
        rest = sum->rest_sink->op == IR_STACK ? ir_reduce(rest, IR_COMBINE_SUM, 0) : rest;
        add_gradient(sweep, captured, ir_reshape(rest, &captured->shape));
    }
}
