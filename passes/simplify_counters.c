// Each loop is planned when the rewrite reaches it, from the old graph's nodes.
#include "passes/simplify_counters.h"

#include "ir/build.h"
#include "ir/fold.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

enum {
    // TensorFlow adds one test to the user's few. Looking no further keeps the pass linear.
    MOST_TESTS = 8
};

// Old bools that are all true exactly when some other is.
typedef struct conjunction {
    const ir_node *tests[MOST_TESTS];
    size_t count;
} conjunction;

typedef struct loop_plan {
    const ir_size *limit;
    bool has_new_limit;
    conjunction others; // with a new limit, the tests that remain
    bool is_counted;
} loop_plan;

// A test of a counter's next value. `first` has its operands before the first iteration.
typedef struct counter_test {
    ir_op op;
    int64_t step;
    const ir_node *first[2]; // the lesser and the greater: the start and the bound, in some order
} counter_test;

// Counters --------------------------------------------------------------------------------------

// What each iteration adds to a carried value, or 0 if it is no counter.
static int64_t step_of(const ir_node *carried) {
    bool is_scalar = carried->op == IR_CARRIED && carried->shape.rank == 0 &&
                     ir_dtype_is(carried->dtype, IR_INTEGER);
    const ir_node *next = is_scalar ? ir_next_of(carried) : NULL;
    const ir_node *sum = next == NULL ? NULL : next->operands[1];
    if (sum == NULL || (sum->op != IR_ADD && sum->op != IR_SUBTRACT)) {
        return 0;
    }
    bool is_second = sum->op == IR_ADD && sum->operands[1] == carried;
    uint64_t bits = 0;
    if (sum->operands[is_second] != carried || !ir_is_splat(sum->operands[!is_second], &bits)) {
        return 0;
    }
    int64_t step = ir_bits_to_integer(carried->dtype, bits);
    if (step < -MOST_COUNTED_ITERATIONS || step > MOST_COUNTED_ITERATIONS) {
        return 0;
    }
    return sum->op == IR_ADD ? step : -step;
}

// The loop's counter whose next value this is, or NULL.
static const ir_node *counter_before(const ir_node *loop, const ir_node *value) {
    for (size_t i = 0; i < value->operand_count && i < 2; i++) {
        const ir_node *carried = value->operands[i];
        if (carried->scope == loop->scope && step_of(carried) != 0 &&
            ir_next_of(carried)->operands[1] == value) {
            return carried;
        }
    }
    return NULL;
}

// start + step * iterations, in the dtype of `iterations` and then in that of the counter.
static const ir_node *counter_after(const ir_rewriter *rewriter, const ir_node *carried,
                                    const ir_node *iterations) {
    wf_dtype dtype = iterations->dtype;
    const ir_node *start = ir_rewritten(rewriter, carried->operands[0]);
    const ir_node *value = iterations;
    if (step_of(carried) != 1) {
        uint64_t step = ir_bits_from_integer(dtype, step_of(carried));
        value = ir_binary(IR_MULTIPLY, value, ir_scalar(rewriter->graph, dtype, step));
    }
    value = ir_is_splat_of(start, 0) ? value : ir_binary(IR_ADD, value, ir_cast(start, dtype));
    return ir_cast(value, carried->dtype);
}

// Tests -----------------------------------------------------------------------------------------

static conjunction split_tests(const ir_node *go) {
    conjunction result = {{go}, 1};
    for (size_t i = 0; i < result.count;) {
        const ir_node *test = result.tests[i];
        if (test->op == IR_AND && result.count < MOST_TESTS) {
            result.tests[i] = test->operands[0];
            result.tests[result.count++] = test->operands[1];
        } else {
            i++;
        }
    }
    return result;
}

static const ir_size *known_value(const ir_node *node) {
    const ir_size *const *known = ir_known_elements(node);
    return known == NULL ? NULL : known[0];
}

static bool is_from_data(const ir_node *node) {
    const ir_size *known = known_value(node);
    for (size_t i = 0; known != NULL && i < known->leaf_count; i++) {
        if (ir_symbol_is_computed(known->leaves[i])) {
            return true;
        }
    }
    return known == NULL;
}

// Whether the value can be part of the loop's limit.
static bool is_settled(const ir_node *loop, const ir_node *node) {
    const ir_size *known = known_value(node);
    int64_t constant = known == NULL ? 0 : ir_size_constant_part(known);
    return node->scope == NULL && (node->id < loop->id || !is_from_data(node)) &&
           constant > -MOST_COUNTED_ITERATIONS / 2 && constant < MOST_COUNTED_ITERATIONS / 2;
}

// Whether the counter could step over the end of its dtype, and so never meet the bound. As
// everywhere, the sizes of inputs count as far from that.
static bool may_wrap(const counter_test *test) {
    bool rises = test->step > 0;
    const ir_node *bound = test->first[rises];
    int64_t overshoot = (rises ? test->step : -test->step) - (test->op == IR_LESS);
    int64_t value = 0;
    if (is_from_data(bound)) {
        return overshoot > 0;
    }
    if (!ir_size_is_constant(known_value(bound), &value)) {
        return overshoot > INT16_MAX;
    }
    int64_t last = rises ? value + overshoot : value - overshoot;
    return last != ir_bits_to_integer(bound->dtype, ir_bits_from_integer(bound->dtype, last));
}

// Whether 64 bits might not hold the distance from the start to the bound.
static bool may_be_too_far(const counter_test *test) {
    wf_dtype dtype = test->first[0]->dtype;
    bool is_arbitrary = is_from_data(test->first[0]) || is_from_data(test->first[1]);
    bool is_plain = ir_is_splat_of(test->first[0], 0) && test->op == IR_LESS &&
                    (test->step == 1 || test->step == -1);
    return dtype == WF_UINT64 || (dtype == WF_INT64 && is_arbitrary && !is_plain);
}

static bool match_test(const ir_node *loop, const ir_node *node, counter_test *test) {
    if (node->op != IR_LESS && node->op != IR_LESS_EQUAL) {
        return false;
    }
    bool falls = counter_before(loop, node->operands[0]) == NULL;
    const ir_node *counter = counter_before(loop, node->operands[falls]);
    if (counter == NULL || (step_of(counter) < 0) != falls) {
        return false;
    }
    *test = (counter_test){node->op, step_of(counter), {node->operands[0], node->operands[1]}};
    test->first[falls] = counter->operands[0];
    return is_settled(loop, test->first[0]) && is_settled(loop, test->first[1]) &&
           !may_wrap(test) && !may_be_too_far(test);
}

// The test's first result as a size, or NULL if that isn't known.
static const ir_size *known_first_result(const counter_test *test) {
    const ir_size *operands[] = {known_value(test->first[0]), known_value(test->first[1])};
    return operands[0] == NULL || operands[1] == NULL
               ? NULL
               : ir_fold_element(test->op, test->first[0]->dtype, WF_BOOL, operands);
}

static bool is_first_result(const ir_node *node, const counter_test *test) {
    return node->op == test->op && node->operands[0] == test->first[0] &&
           node->operands[1] == test->first[1];
}

// Whether the loop only starts if the test holds.
static bool starts_only_if(const conjunction *go, const counter_test *test) {
    const ir_size *result = known_first_result(test);
    bool follows = result != NULL && ir_size_is(result, 1);
    for (size_t i = 0; i < go->count; i++) {
        const ir_size *known = known_value(go->tests[i]);
        follows |= is_first_result(go->tests[i], test) ||
                   (known != NULL && result != NULL && ir_size_at_most(known, result));
    }
    return follows;
}

// Whether a part of the first `go` is true whenever all the tests hold.
static bool follows_from(const ir_node *part, const counter_test *tests, size_t count) {
    const ir_size *all = ir_size_constant(part->graph->context, 1);
    for (size_t i = 0; i < count; i++) {
        const ir_size *result = known_first_result(&tests[i]);
        if (is_first_result(part, &tests[i])) {
            return true;
        }
        all = result == NULL ? all : ir_size_minimum(all, result);
    }
    return known_value(part) != NULL && ir_size_at_most(all, known_value(part));
}

// Limits ----------------------------------------------------------------------------------------

static const ir_size *as_top_level_size(const ir_rewriter *rewriter, const ir_node *old) {
    if (known_value(old) != NULL) {
        return known_value(old);
    }
    ir_scope *scope = rewriter->graph->scope;
    rewriter->graph->scope = NULL;
    const ir_size *size = ir_as_size(ir_rewritten(rewriter, old));
    rewriter->graph->scope = scope;
    return size;
}

static const ir_size *iterations_of(const ir_rewriter *rewriter, const counter_test *test) {
    const ir_size *lesser = as_top_level_size(rewriter, test->first[0]);
    const ir_size *greater = as_top_level_size(rewriter, test->first[1]);
    const ir_size *span = ir_size_offset(ir_size_subtract(greater, lesser), test->op != IR_LESS);
    int64_t stride = test->step > 0 ? test->step : -test->step;
    return ir_size_maximum(ir_size_ceil_divide(span, ir_size_constant(rewriter->context, stride)),
                           ir_size_constant(rewriter->context, 0));
}

static void plan_limit(const ir_rewriter *rewriter, const ir_node *loop, loop_plan *plan) {
    conjunction first = split_tests(loop->operands[0]);
    conjunction next = split_tests(ir_next_of(loop)->operands[1]);
    counter_test tests[MOST_TESTS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < next.count; i++) {
        if (match_test(loop, next.tests[i], &tests[count]) &&
            starts_only_if(&first, &tests[count])) {
            const ir_size *iterations = iterations_of(rewriter, &tests[count++]);
            plan->limit = ir_size_is(plan->limit, IR_NO_LIMIT)
                              ? iterations
                              : ir_size_minimum(plan->limit, iterations);
        } else if (!ir_is_splat_of(next.tests[i], true)) {
            plan->others.tests[plan->others.count++] = next.tests[i];
        }
    }
    plan->has_new_limit = count > 0;
    plan->is_counted = count > 0 && plan->others.count == 0;
    for (size_t i = 0; i < first.count; i++) {
        plan->is_counted &= follows_from(first.tests[i], tests, count);
    }
}

static const ir_node *rewrite_loop(ir_rewriter *rewriter, const ir_node *old, loop_plan *plan) {
    const ir_node *next_go = ir_next_of(old);
    plan->limit = ir_loop_limit(old);
    plan->is_counted =
        ir_loop_is_counted(old) && ir_size_constant_part(plan->limit) <= MOST_COUNTED_ITERATIONS;
    // The end is the one user of a `go` whose last value nothing reads.
    if (old->shape.rank == 0 && next_go != NULL && rewriter->uses[next_go->id] == 1) {
        plan_limit(rewriter, old, plan);
    }
    const ir_node *go = plan->is_counted ? ir_scalar(rewriter->graph, WF_BOOL, true)
                                         : ir_rewritten(rewriter, old->operands[0]);
    const ir_size *sizes[] = {ir_loop_iteration(old), plan->limit};
    return ir_add_node(rewriter->graph,
                       &(ir_node){IR_LOOP, 1, &go, .size_count = 2, .sizes = sizes});
}

// The rewrite -----------------------------------------------------------------------------------

static const ir_node *next_of_other_tests(const ir_rewriter *rewriter, const ir_node *loop,
                                          const conjunction *others) {
    const ir_node *go = NULL;
    for (size_t i = 0; i < others->count; i++) {
        const ir_node *test = ir_rewritten(rewriter, others->tests[i]);
        go = go == NULL ? test : ir_binary(IR_AND, go, test);
    }
    return go == NULL ? NULL : ir_next(ir_rewritten(rewriter, loop), go);
}

static const ir_node *rewrite_counter(ir_rewriter *rewriter, const ir_node *old,
                                      const ir_node *counter, const ir_size *limit) {
    if (old->op == IR_RESULT) {
        // Arithmetic on a uint64 wraps, where that on an int32 or an int64 would fold into a size.
        return counter_after(rewriter, counter, ir_size_scalar(rewriter->graph, WF_UINT64, limit));
    }
    const ir_node *loop = ir_rewritten(rewriter, counter->scope->loop);
    const ir_node *iteration = ir_element(loop, ir_iota(rewriter->graph, WF_INT64, limit), 0);
    return counter_after(rewriter, counter, ir_cast(ir_remove_axis(iteration, 0), counter->dtype));
}

static const ir_node *rewrite_node(ir_rewriter *rewriter, const ir_node *old) {
    loop_plan **plans = (loop_plan **)rewriter->state;
    if (old->op == IR_LOOP) {
        plans[old->id] = IR_NEW(rewriter->context, loop_plan);
        return rewrite_loop(rewriter, old, plans[old->id]);
    }
    const ir_node *sink = old->op == IR_RESULT ? old->operands[1] : old;
    const ir_node *carried = sink->op == IR_NEXT ? sink->operands[0] : sink;
    if (carried->op == IR_LOOP && plans[carried->id]->has_new_limit) {
        return next_of_other_tests(rewriter, carried, &plans[carried->id]->others);
    }
    const loop_plan *plan = step_of(carried) == 0 ? NULL : plans[carried->scope->loop->id];
    if (plan != NULL && plan->is_counted) {
        return old->op == IR_NEXT ? NULL : rewrite_counter(rewriter, old, carried, plan->limit);
    }
    return ir_rewrite_copy(rewriter, old);
}

const ir_graph *simplify_counters(const ir_graph *graph) {
    loop_plan **plans = IR_NEW_ARRAY(graph->context, loop_plan *, graph->nodes.count);
    return ir_rewrite(graph, rewrite_node, (void *)plans);
}
