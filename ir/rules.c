// One rule for each kind of primitive.
#include "ir/rules.h"

#include <string.h>

#include "ir/build.h"
#include "ir/condition.h"

typedef struct rule_state {
    ir_context *context;
    ir_node *node;
    const char *name; // the primitive's
    const ir_size *zero;
    const ir_size *one;
    IR_ARRAY(ir_condition) conditions;
} rule_state;

// The message's arguments are only evaluated on failure.
#define EXPECT(rule, holds, ...) \
    ((holds) ? (void)0 : ir_fail((rule)->context, WF_INVALID_ARGUMENT, __VA_ARGS__))

static const char *type_of(const ir_node *node) {
    return ir_type_text(node->graph->context, node->dtype, &node->shape);
}

// Conditions ------------------------------------------------------------------------------------

enum {
    MAX_SHOWN_SHAPES = 4
};

// The cause of a failed condition. Each '#' in the text stands for the next shape.
typedef struct complaint {
    const char *text;
    const ir_shape *shapes[MAX_SHOWN_SHAPES];
} complaint;

static void write_cause(ir_context *context, const complaint *why, ir_condition *condition) {
    ir_text cause = {context};
    IR_ARRAY(const ir_size *) values = {0};
    const char *rest = why->text;
    for (size_t i = 0; i < MAX_SHOWN_SHAPES && why->shapes[i] != NULL; i++) {
        size_t length = strcspn(rest, "#");
        ir_write(&cause, "%.*s[", (int)length, rest);
        rest += length + 1;
        for (int axis = 0; axis < why->shapes[i]->rank; axis++) {
            const ir_size *size = why->shapes[i]->sizes[axis];
            bool is_fixed = ir_size_is_constant(size, NULL);
            ir_write(&cause, "%s%s", axis == 0 ? "" : ", ", is_fixed ? ir_size_text(size) : "{}");
            if (!is_fixed) {
                IR_PUSH(context, &values, size);
            }
        }
        ir_write(&cause, "]");
    }
    ir_write(&cause, "%s", rest);
    condition->cause = ir_text_string(&cause);
    condition->values = values.items;
    condition->value_count = values.count;
}

static void add_condition(rule_state *rule, ir_condition condition) {
    condition.origin = rule->node->origin;
    if (ir_condition_is_open(&condition)) {
        IR_PUSH(rule->context, &rule->conditions, condition);
    }
}

static void demand(rule_state *rule, const ir_size *left, ir_relation relation,
                   const ir_size *right, const complaint *why) {
    if (!ir_relation_is_proved(relation, left, right)) {
        ir_condition condition = {relation, left, right};
        write_cause(rule->context, why, &condition);
        add_condition(rule, condition);
    }
}

// Checks that several rules share ---------------------------------------------------------------

static void expect_dtype(const rule_state *rule, const ir_node *value, unsigned classes) {
    EXPECT(rule, ir_dtype_is(value->dtype, classes), "%s is not defined for %s", rule->name,
           type_of(value));
}

static void expect_same_dtype(const rule_state *rule, const ir_node *a, const ir_node *b) {
    EXPECT(rule, a->dtype == b->dtype, "the dtypes differ: %s and %s", type_of(a), type_of(b));
}

static void expect_same_shapes(const rule_state *rule) {
    const ir_node *const *operands = rule->node->operands;
    for (size_t i = 1; i < rule->node->operand_count; i++) {
        EXPECT(rule, ir_shape_equal(&operands[0]->shape, &operands[i]->shape),
               "the shapes differ: %s and %s", type_of(operands[0]), type_of(operands[i]));
    }
}

static void expect_axis(const rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->axis >= 0 && node->axis < node->operands[0]->shape.rank, "%s has no axis %d",
           type_of(node->operands[0]), node->axis);
}

static void expect_size_count(const rule_state *rule, size_t count) {
    EXPECT(rule, rule->node->size_count == count, "%s needs %zu sizes here, not %zu", rule->name,
           count, rule->node->size_count);
}

static void expect_operand_rank(const rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->shape.rank == node->operands[0]->shape.rank,
           "%s keeps the rank, and cannot turn %s into %s", rule->name, type_of(node->operands[0]),
           type_of(node));
}

static void expect_addressable(const rule_state *rule) {
    const ir_node *node = rule->node;
    int64_t bytes = (int64_t)wf_dtype_size(node->dtype);
    bool overflows = false;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int64_t size = 1;
        if (ir_size_is_constant(node->shape.sizes[axis], &size) && size == 0) {
            return;
        }
        overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    }
    if (overflows) {
        ir_fail(rule->context, WF_RESOURCE_EXHAUSTED, "%s is too large: its bytes overflow 64 bits",
                type_of(node));
    }
}

static void demand_valid_shape(rule_state *rule) {
    const ir_shape *shape = &rule->node->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        demand(rule, rule->zero, IR_RELATION_AT_MOST, shape->sizes[axis],
               &(complaint){"the shape # has a negative size", {shape}});
    }
    expect_addressable(rule);
}

// Sources ---------------------------------------------------------------------------------------

static void input_rule(const rule_state *rule) {
    const ir_node *node = rule->node;
    if (ir_map_get(&node->graph->inputs_by_name, node->text, strlen(node->text)) != NULL) {
        ir_fail(rule->context, WF_ALREADY_EXISTS, "the graph already has an input named \"%s\"",
                node->text);
    }
    if (node->shape.rank > WF_MAX_RANK) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "the input \"%s\" has %d axes, and the most is %d",
                node->text, node->shape.rank, WF_MAX_RANK);
    }
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const ir_size *size = node->shape.sizes[axis];
        const ir_atom *atom = ir_size_atom(size);
        bool is_name = atom != NULL && atom->kind == IR_ATOM_SYMBOL && !ir_symbol_is_computed(atom);
        EXPECT(rule, is_name || ir_size_is_constant(size, NULL),
               "each size of an input is a number or a name, unlike %s", ir_size_text(size));
    }
}

static void source_rule(const rule_state *rule) {
    const ir_node *node = rule->node;
    expect_dtype(rule, node, ir_ops[node->op].dtypes);
    if (node->op == IR_INPUT) {
        input_rule(rule);
    } else if (node->op == IR_IOTA) {
        EXPECT(rule, node->shape.rank == 1, "iota has one axis, unlike %s", type_of(node));
    } else {
        EXPECT(rule, ir_fixed_count(node) >= 0, "%s needs a fixed shape, unlike %s", rule->name,
               type_of(node));
    }
    if (node->op == IR_SIZES) {
        expect_size_count(rule, (size_t)ir_fixed_count(node));
    }
}

// Views -----------------------------------------------------------------------------------------

static void reshape_rule(rule_state *rule) {
    const ir_shape *from = &rule->node->operands[0]->shape;
    const ir_shape *to = &rule->node->shape;
    demand(rule, ir_shape_count(rule->context, from), IR_RELATION_EQUAL,
           ir_shape_count(rule->context, to),
           &(complaint){"cannot reshape # to #: the numbers of elements differ", {from, to}});
}

static void transpose_rule(const rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *operand = node->operands[0];
    unsigned seen = 0;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int from = node->permutation[axis];
        EXPECT(rule, from < node->shape.rank && (seen & (1U << from)) == 0,
               "the permutation does not name each axis of %s once", type_of(operand));
        seen |= 1U << from;
        node->shape.sizes[axis] = operand->shape.sizes[from];
    }
}

static void demand_at_most_unless_empty(rule_state *rule, const ir_size *left, const ir_size *right,
                                        const ir_size *length, const complaint *why) {
    if (!ir_size_at_most(left, right)) {
        const ir_size *any = ir_size_minimum(length, rule->one);
        demand(rule, ir_size_multiply(any, left), IR_RELATION_AT_MOST, ir_size_multiply(any, right),
               why);
    }
}

static void slice_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    const ir_shape *from = &node->operands[0]->shape;
    int rank = from->rank;
    expect_operand_rank(rule);
    expect_size_count(rule, 2 * (size_t)rank);
    ir_shape starts = {rank};
    ir_shape steps = {rank};
    for (int axis = 0; axis < rank; axis++) {
        starts.sizes[axis] = node->sizes[axis];
        steps.sizes[axis] = node->sizes[rank + axis];
    }
    complaint why = {"a slice of shape # from # in steps of # reaches outside #",
                     {&node->shape, &starts, &steps, from}};
    bool is_empty = ir_size_is(ir_shape_count(rule->context, &node->shape), 0);
    for (int axis = 0; axis < rank && !is_empty; axis++) {
        const ir_size *length = node->shape.sizes[axis];
        const ir_size *step = steps.sizes[axis];
        const ir_size *first = starts.sizes[axis];
        const ir_size *last =
            ir_size_add(first, ir_size_multiply(step, ir_size_offset(length, -1)));
        const ir_size *low = step->range.low >= 0 ? first : last;
        const ir_size *high = step->range.low >= 0 ? last : first;
        if (step->range.low < 0 && step->range.high > 0) {
            low = ir_size_minimum(first, last);
            high = ir_size_maximum(first, last);
        }
        demand_at_most_unless_empty(rule, rule->zero, low, length, &why);
        demand_at_most_unless_empty(rule, high, ir_size_offset(from->sizes[axis], -1), length,
                                    &why);
    }
}

static void broadcast_rule(rule_state *rule) {
    const ir_shape *from = &rule->node->operands[0]->shape;
    const ir_shape *to = &rule->node->shape;
    expect_operand_rank(rule);
    for (int axis = 0; axis < to->rank; axis++) {
        demand(rule, from->sizes[axis], IR_RELATION_BROADCASTS, to->sizes[axis],
               &(complaint){"cannot broadcast # to #", {from, to}});
    }
}

static void require_rule(rule_state *rule) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->size_count >= 2, "require needs two sizes to compare");
    size_t count = node->size_count - 2;
    const void *values =
        ir_copy(rule->context, (const void *)(node->sizes + 2), count * sizeof(void *));
    add_condition(rule, (ir_condition){node->relation, node->sizes[0], node->sizes[1],
                                       ir_format(rule->context, "%s", node->text), count,
                                       (const ir_size *const *)values});
}

// Elementwise -----------------------------------------------------------------------------------

static wf_dtype elementwise_dtype(const rule_state *rule, const ir_node *value) {
    const ir_node *node = rule->node;
    switch (node->op) {
    case IR_CAST:
    case IR_BITCAST:
        expect_dtype(rule, node, ir_ops[node->op].dtypes);
        EXPECT(rule,
               node->op == IR_CAST || wf_dtype_size(node->dtype) == wf_dtype_size(value->dtype),
               "cannot bitcast %s to %s: the widths differ", type_of(value), type_of(node));
        return node->dtype;
    case IR_MAKE_COMPLEX:
        return ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(value->dtype));
    case IR_REAL_PART:
    case IR_IMAGINARY_PART:
        return ir_dtype_part(value->dtype);
    case IR_EQUAL:
    case IR_NOT_EQUAL:
    case IR_LESS:
    case IR_LESS_EQUAL:
        return WF_BOOL;
    default:
        return value->dtype;
    }
}

static void elementwise_rule(const rule_state *rule) {
    ir_node *node = rule->node;
    size_t first_value = node->op == IR_SELECT || node->op == IR_CHECK;
    EXPECT(rule, first_value == 0 || node->operands[0]->dtype == WF_BOOL,
           "the condition must be bool, not %s", type_of(node->operands[0]));
    const ir_node *value = node->operands[first_value];
    expect_same_dtype(rule, value, node->operands[node->operand_count - 1]);
    expect_dtype(rule, value, ir_ops[node->op].dtypes);
    expect_same_shapes(rule);
    node->dtype = elementwise_dtype(rule, value);
}

// Structured ------------------------------------------------------------------------------------

static void concat_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_node *first = node->operands[0];
    expect_axis(rule);
    for (size_t i = 1; i < node->operand_count; i++) {
        const ir_node *piece = node->operands[i];
        expect_same_dtype(rule, first, piece);
        EXPECT(rule, piece->shape.rank == first->shape.rank,
               "cannot concatenate %s and %s: the ranks differ", type_of(first), type_of(piece));
        complaint why = {"cannot concatenate # and #: they differ along another axis",
                         {&first->shape, &piece->shape}};
        for (int axis = 0; axis < node->shape.rank; axis++) {
            const ir_size **size = &node->shape.sizes[axis];
            const ir_size *other = piece->shape.sizes[axis];
            if (axis == node->axis) {
                *size = ir_size_add(*size, other);
            } else {
                demand(rule, *size, IR_RELATION_EQUAL, other, &why);
                *size = ir_size_is_constant(other, NULL) ? other : *size;
            }
        }
    }
}

static void combiner_rule(const rule_state *rule) {
    ir_node *node = rule->node;
    const ir_combiner_info *combiner = &ir_combiners[node->combiner];
    const ir_node *first = node->operands[0];
    expect_axis(rule);
    EXPECT(rule, node->operand_count == (size_t)combiner->parts, "%s takes %d operands, not %zu",
           combiner->name, combiner->parts, node->operand_count);
    EXPECT(rule, node->part >= 0 && node->part < combiner->parts, "%s has no part %d",
           combiner->name, node->part);
    EXPECT(rule, ir_dtype_is(first->dtype, combiner->dtypes), "%s is not defined for %s",
           combiner->name, type_of(first));
    expect_same_shapes(rule);
    if (node->combiner == IR_COMBINE_COMPLEX_PRODUCT) {
        expect_same_dtype(rule, first, node->operands[1]);
    } else if (combiner->parts == 2) {
        EXPECT(rule, ir_dtype_is(node->operands[1]->dtype, IR_INTEGER),
               "the positions must be integers, not %s", type_of(node->operands[1]));
    }
    node->dtype = node->operands[node->part]->dtype;
}

static void reduce_rule(rule_state *rule) {
    ir_node *node = rule->node;
    combiner_rule(rule);
    const ir_size **size = &node->shape.sizes[node->axis];
    if (node->size_count == 0) {
        *size = rule->one;
        return;
    }
    expect_size_count(rule, 1);
    demand(rule, rule->one, IR_RELATION_AT_MOST, node->sizes[0],
           &(complaint){"a block must hold at least one element"});
    *size = ir_size_ceil_divide(*size, node->sizes[0]);
}

static void scan_rule(const rule_state *rule) {
    ir_combiner combiner = rule->node->combiner;
    EXPECT(rule,
           combiner == IR_COMBINE_SUM || combiner == IR_COMBINE_PRODUCT ||
               combiner == IR_COMBINE_COMPLEX_PRODUCT,
           "a scan is a sum or a product, not %s", ir_combiners[combiner].name);
    combiner_rule(rule);
}

static void define_size_rule(const rule_state *rule) {
    const ir_node *node = rule->node;
    expect_size_count(rule, 1);
    const ir_atom *atom = ir_size_atom(node->sizes[0]);
    EXPECT(rule, atom != NULL && atom->kind == IR_ATOM_SYMBOL && ir_symbol_is_computed(atom),
           "define_size defines a name that starts with '$', unlike %s",
           ir_size_text(node->sizes[0]));
    EXPECT(rule, node->shape.rank == 0, "a size is a scalar, unlike %s", type_of(node));
}

static void pack_complex_rule(const rule_state *rule) {
    ir_node *node = rule->node;
    int last = node->shape.rank - 1;
    EXPECT(rule, last >= 0 && ir_size_is(node->shape.sizes[last], 2),
           "the last axis must hold the 2 parts, unlike that of %s", type_of(node));
    node->shape = ir_shape_remove(&node->shape, last);
    node->dtype = ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(node->dtype));
}

// Maps ------------------------------------------------------------------------------------------

static void join_level(const rule_state *rule, ir_maps *maps, int level, const ir_size *length) {
    const ir_size *known = maps->lengths[level];
    EXPECT(rule, known == NULL || known == length,
           "a value is used outside its map: the maps' lengths are %s and %s", ir_size_text(known),
           ir_size_text(length));
    maps->lengths[level] = length;
}

static void inherit_maps(const rule_state *rule) {
    ir_node *node = rule->node;
    for (size_t i = 0; i < node->operand_count; i++) {
        const ir_maps *other = node->operands[i]->maps;
        if (node->maps == NULL || other == NULL || other == node->maps) {
            node->maps = node->maps == NULL ? other : node->maps;
            continue;
        }
        ir_maps *joined = ir_copy(rule->context, node->maps, sizeof(ir_maps));
        for (int level = 0; level < IR_MAX_MAP_DEPTH; level++) {
            if (other->lengths[level] != NULL) {
                join_level(rule, joined, level, other->lengths[level]);
            }
        }
        node->maps = joined;
    }
}

// A copy of the node's maps, which must all lie outside `depth`.
static ir_maps *enclosing_maps(const rule_state *rule, int depth) {
    const ir_node *node = rule->node;
    EXPECT(rule, node->level >= 0, "a map's level cannot be %d", node->level);
    if (node->level >= IR_MAX_MAP_DEPTH) {
        ir_fail(rule->context, WF_UNIMPLEMENTED, "maps nest at most %d deep", IR_MAX_MAP_DEPTH);
    }
    ir_maps *maps = IR_NEW(rule->context, ir_maps);
    for (int level = 0; level < IR_MAX_MAP_DEPTH && node->maps != NULL; level++) {
        maps->lengths[level] = node->maps->lengths[level];
        EXPECT(rule, level < depth || maps->lengths[level] == NULL,
               "a value is used outside its map: %s at level %d reads one from level %d",
               rule->name, node->level, level);
    }
    return maps;
}

static void element_rule(const rule_state *rule) {
    ir_node *node = rule->node;
    EXPECT(rule, node->shape.rank > 0, "cannot map over %s: it has no axes", type_of(node));
    ir_maps *maps = enclosing_maps(rule, node->level);
    maps->lengths[node->level] = node->shape.sizes[0];
    node->maps = maps;
    node->shape = ir_shape_remove(&node->shape, 0);
}

static void map_rule(rule_state *rule) {
    ir_node *node = rule->node;
    expect_size_count(rule, 1);
    ir_maps *maps = enclosing_maps(rule, node->level < IR_MAX_MAP_DEPTH ? node->level + 1 : 0);
    join_level(rule, maps, node->level, node->sizes[0]);
    maps->lengths[node->level] = NULL;
    node->maps = NULL;
    for (int level = 0; level < node->level; level++) {
        node->maps = maps->lengths[level] != NULL ? maps : node->maps;
    }
    node->shape = ir_shape_insert(&node->shape, 0, node->sizes[0]);
    demand_valid_shape(rule);
}

// Every rule starts from the first operand's dtype and shape, unless the draft gives its own.
static void begin_rule(rule_state *rule) {
    ir_node *node = rule->node;
    const ir_op_info *info = &ir_ops[node->op];
    bool is_variadic = info->operand_count == IR_VARIADIC;
    size_t wanted = is_variadic ? 1 : (size_t)info->operand_count;
    EXPECT(rule, is_variadic ? node->operand_count >= wanted : node->operand_count == wanted,
           "%s has %zu operands, and takes %s%zu", rule->name, node->operand_count,
           is_variadic ? "at least " : "", wanted);
    for (size_t i = 0; i < node->operand_count; i++) {
        IR_ASSERT(rule->context, node->operands[i]->graph == node->graph);
    }
    if (!ir_op_has(node->op, IR_HAS_DTYPE)) {
        node->dtype = node->operands[0]->dtype;
    }
    EXPECT(rule, wf_dtype_name(node->dtype) != NULL, "%d is not a dtype", (int)node->dtype);
    EXPECT(rule, node->text != NULL || !ir_op_has(node->op, IR_HAS_TEXT), "%s needs a string",
           rule->name);
    if (ir_op_has(node->op, IR_HAS_SHAPE)) {
        demand_valid_shape(rule);
    } else {
        node->shape = node->operands[0]->shape;
    }
    if (info->kind == IR_STRUCTURED) {
        expect_dtype(rule, node->operands[0], info->dtypes);
    }
    inherit_maps(rule);
}

static void apply(rule_state *rule) {
    ir_node *node = rule->node;
    switch (node->op) {
    case IR_RESHAPE:
        reshape_rule(rule);
        break;
    case IR_TRANSPOSE:
        transpose_rule(rule);
        break;
    case IR_SLICE:
        slice_rule(rule);
        break;
    case IR_BROADCAST:
        broadcast_rule(rule);
        break;
    case IR_REQUIRE:
        require_rule(rule);
        break;
    case IR_CONCAT:
        concat_rule(rule);
        break;
    case IR_REDUCE:
        reduce_rule(rule);
        break;
    case IR_SCAN:
        scan_rule(rule);
        break;
    case IR_ELEMENT:
        element_rule(rule);
        break;
    case IR_MAP:
        map_rule(rule);
        break;
    case IR_DEFINE_SIZE:
        define_size_rule(rule);
        break;
    case IR_UNPACK_COMPLEX:
        node->shape =
            ir_shape_insert(&node->shape, node->shape.rank, ir_size_constant(rule->context, 2));
        node->dtype = ir_dtype_part(node->dtype);
        break;
    case IR_PACK_COMPLEX:
        pack_complex_rule(rule);
        break;
    default:
        if (ir_ops[node->op].kind == IR_SOURCE) {
            source_rule(rule);
        } else if (ir_ops[node->op].kind == IR_ELEMENTWISE) {
            elementwise_rule(rule);
        }
    }
}

void ir_apply_rule(ir_node *node) {
    ir_context *context = node->graph->context;
    rule_state rule = {context, node, ir_ops[node->op].name, ir_size_constant(context, 0),
                       ir_size_constant(context, 1)};
    begin_rule(&rule);
    apply(&rule);
    expect_addressable(&rule);
    node->conditions = rule.conditions.items;
    node->condition_count = rule.conditions.count;
}
