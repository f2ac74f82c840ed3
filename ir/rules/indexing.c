// The rules of gathers, scatters, segments and routines. The values of indices are no concern of
// theirs: each primitive stays in bounds whatever those are.
#include <limits.h>

#include "ir/rules/rule.h"

static void expect_alike_but_for(const rule_state *rule, const ir_node *a, const ir_node *b,
                                 int axis) {
    bool is_alike = a->shape.rank == b->shape.rank;
    for (int i = 0; is_alike && i < a->shape.rank; i++) {
        is_alike = i == axis || a->shape.sizes[i] == b->shape.sizes[i];
    }
    EXPECT(rule, is_alike, "the shapes may only differ along axis %d, unlike %s and %s", axis,
           type_of(a), type_of(b));
}

static void expect_indices(const rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_node *indices = node->operands[1];
    rule_expect_axis(rule);
    EXPECT(rule, indices->dtype == WF_INT32 || indices->dtype == WF_INT64,
           "the indices must be int32 or int64, not %s", type_of(indices));
    expect_alike_but_for(rule, node->operands[0], indices, node->axis);
}

void gather_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_shape *from = &node->operands[0]->shape;
    expect_indices(rule);
    node->shape = node->operands[1]->shape;
    if (ir_size_at_most(node->shape.sizes[node->axis], from->sizes[node->axis])) {
        return;
    }
    const ir_size *any = ir_size_minimum(ir_shape_count(rule->context, &node->shape), rule->one);
    rule_demand(rule, any, IR_RELATION_AT_MOST, from->sizes[node->axis],
                &(complaint){"cannot gather # from #: every index is out of range of an empty axis",
                             {&node->shape, from}});
}

void scatter_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_combiner_info *combiner = &ir_combiners[node->combiner];
    expect_indices(rule);
    rule_expect_same_shapes(rule, 1, node->operand_count);
    rule_expect_same_dtype(rule, node->operands[0], node->operands[2]);
    bool has_two_parts = combiner->parts > 1 || (node->combiner == IR_COMBINE_PRODUCT &&
                                                 ir_dtype_is(node->dtype, IR_COMPLEX));
    EXPECT(rule, !has_two_parts && ir_dtype_is(node->dtype, combiner->dtypes),
           "a scatter by %s is not defined for %s", combiner->name, type_of(node));
}

void segment_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const size_t bound_count = 2;
    rule_apply_combiner(rule, bound_count);
    size_t first_bound = node->operand_count - bound_count;
    for (size_t i = first_bound; i < node->operand_count; i++) {
        EXPECT(rule, node->operands[i]->dtype == WF_INT64,
               "the starts and the ends must be int64, not %s", type_of(node->operands[i]));
    }
    rule_expect_same_shapes(rule, first_bound, node->operand_count);
    expect_alike_but_for(rule, node->operands[0], node->operands[first_bound], node->axis);
    node->shape = node->operands[first_bound]->shape;
}

// The one dtype that a letter of a signature stands for, or WF_NO_DTYPE.
static wf_dtype dtype_of_letter(const ir_node *call, char letter) {
    static const wf_dtype dtypes[CHAR_MAX] = {
        ['b'] = WF_BOOL,  ['y'] = WF_UINT8,  ['4'] = WF_INT32,
        ['i'] = WF_INT64, ['u'] = WF_UINT64, ['s'] = WF_STRING};
    return letter == '=' ? call->operands[0]->dtype : dtypes[(size_t)letter];
}

static bool letter_takes(const ir_node *call, char letter, wf_dtype dtype) {
    static const unsigned classes[CHAR_MAX] = {
        ['k'] = IR_UNSIGNED, ['n'] = IR_INTEGER, ['x'] = IR_SIGNED,
        ['f'] = IR_FLOAT,    ['r'] = IR_REAL,    ['a'] = IR_ORDERED};
    bool is_wide_enough = letter == 'a' || wf_dtype_size(dtype) >= sizeof(uint32_t);
    return dtype == dtype_of_letter(call, letter) ||
           (is_wide_enough && ir_dtype_is(dtype, classes[(size_t)letter]));
}

const ir_size *ir_spectrum_length(const ir_size *length) {
    const ir_size *half = ir_size_floor_divide(length, ir_size_constant(length->context, 2));
    return ir_size_add(half, ir_size_minimum(length, ir_size_constant(length->context, 1)));
}

static void expect_transformable(rule_state *rule, const ir_size *length) {
    const ir_node *call = rule->node;
    if (!WEFT_FFTW) {
        ir_fail(rule->context, WF_UNIMPLEMENTED,
                "Fourier transforms need FFTW, and this Weft was built with WEFT_FFTW=OFF");
    }
    if (call->routine != IR_ROUTINE_RFFT) {
        const ir_size *pairs =
            call->routine == IR_ROUTINE_IRFFT
                ? ir_spectrum_length(call->sizes[0])
                : ir_size_floor_divide(length, ir_size_constant(rule->context, 2));
        rule_demand(rule, length, IR_RELATION_EQUAL, ir_size_scale(pairs, 2),
                    &(complaint){"the rows of # are not the complex parts that # needs",
                                 {&call->operands[0]->shape, &call->shape}});
    }
}

// The length of each row of the result, given that of the last operand's rows.
static const ir_size *result_length(const ir_node *call, const ir_size *length) {
    if (call->routine == IR_ROUTINE_UNIQUE) {
        return ir_size_offset(ir_size_scale(length, 2), 1);
    }
    if (call->routine == IR_ROUTINE_RFFT) {
        return ir_size_scale(ir_spectrum_length(length), 2);
    }
    return call->size_count > 0 ? call->sizes[0] : length;
}

void call_rule(rule_state *rule) {
    ir_node *node = rule->node;
    rule_expect_size_count(rule, ir_routines[node->routine].takes_size);
    const char *signature = ir_routines[node->routine].signature;
    node->dtype = dtype_of_letter(node, signature[node->operand_count + 1]);
    if (node->operand_count == 0) {
        return;
    }
    const ir_node *first = node->operands[0];
    const ir_node *last = node->operands[node->operand_count - 1];
    int axis = first->shape.rank - 1;
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_node *operand = node->operands[i];
        if (signature[i] == '=') {
            rule_expect_same_dtype(rule, first, operand);
        }
        EXPECT(rule, axis >= 0 && letter_takes(node, signature[i], operand->dtype),
               "%s is not defined for %s", rule->name, type_of(operand));
        expect_alike_but_for(rule, first, operand, axis);
    }
    node->shape.sizes[axis] = result_length(node, last->shape.sizes[axis]);
    if (node->size_count > 0) {
        rule_demand_valid_shape(rule);
    }
    if (ir_routines[node->routine].library == IR_LIBRARY_FFTW) {
        expect_transformable(rule, first->shape.sizes[axis]);
    }
    if (node->routine == IR_ROUTINE_ROW_IDS) {
        rule_demand(rule, rule->one, IR_RELATION_AT_MOST, first->shape.sizes[axis],
                    &(complaint){"the row splits # are empty", {&first->shape}});
    }
    if (node->routine == IR_ROUTINE_ORDER) {
        rule_demand(rule, node->sizes[0], IR_RELATION_AT_MOST, first->shape.sizes[axis],
                    &(complaint){"cannot pick # of #: the rows are too short",
                                 {&node->shape, &first->shape}});
    }
}
