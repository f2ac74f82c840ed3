#include "frontend/text/operands.h"

#include <string.h>

#include "frontend/text/nodes.h"
#include "ir/build.h"
#include "ir/loops.h"
#include "ir/spelling.h"

enum {
    // Primitives are parsed by recursion, which must fit a small stack.
    MAX_NESTING = 32
};

// A number has no node until the other operands have given it a dtype.
typedef struct operand {
    const ir_node *node;
    const char *number;
    const char *position;
} operand;

static _Noreturn void fail_undefined(const text_parser *parser, const char *name) {
    ir_spelling spelling = {.typed = name};
    for (size_t i = 0; i < parser->values.count; i++) {
        ir_spelling_offer(&spelling, parser->values.items[i]->name);
    }
    ir_context *context = parser->lexer.context;
    if (spelling.nearest == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%%%s is not defined", name);
    }
    ir_fail(context, WF_INVALID_ARGUMENT, "%%%s is not defined (did you mean %%%s?)", name,
            spelling.nearest);
}

static const named_value *parse_name_anywhere(text_parser *parser) {
    const char *name = lexer_take(&parser->lexer, TOKEN_VALUE, "a value, such as %x");
    named_value *value = ir_map_get(&parser->values_by_name, name, strlen(name));
    if (value == NULL) {
        fail_undefined(parser, name);
    }
    value->is_used = true;
    return value;
}

static const ir_node *parse_nested(text_parser *parser) {
    ir_context *context = parser->lexer.context;
    const char *start = parser->lexer.position;
    ir_node draft = {.op = parse_primitive(parser)};
    if (ir_op_has(draft.op, IR_HAS_DTYPE | IR_HAS_SHAPE) || draft.op == IR_LOOP ||
        ir_op_is_sink(draft.op)) {
        ir_fail(context, WF_INVALID_ARGUMENT, "%s needs %s, and so a statement of its own",
                ir_ops[draft.op].name, ir_op_shapes_a_loop(draft.op) ? "a name" : "a type");
    }
    if (++parser->nesting > MAX_NESTING) {
        ir_fail(context, WF_UNIMPLEMENTED, "primitives nest at most %d deep: name some values",
                MAX_NESTING);
    }
    const ir_node *node = parse_node(parser, &draft, NO_TYPE, start);
    parser->nesting--;
    return node;
}

static const ir_node *parse_name_in_scope(text_parser *parser) {
    const named_value *value = parse_name_anywhere(parser);
    if (!ir_scope_is_within(parser->graph->scope, value->scope)) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "%%%s is used outside its loop, which only a result can leave", value->name);
    }
    return value->node;
}

const ir_node *parse_value(text_parser *parser) {
    const ir_node *node =
        lexer_is_at_call(&parser->lexer) ? parse_nested(parser) : parse_name_in_scope(parser);
    // Passes drop the definitions of sizes that they no longer need, so no node may read one.
    return node->op == IR_DEFINE_SIZE ? node->operands[0] : node;
}

// The text leaves out the end of the loop.
static void result_operands(text_parser *parser, ir_node *draft) {
    ir_context *context = parser->lexer.context;
    const named_value *sink = parse_name_anywhere(parser);
    const ir_scope *body = sink->node->scope;
    if (!ir_op_is_sink(sink->node->op) || body == NULL || body->end == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "%%%s is not a next, a stack or an append of a loop that has ended", sink->name);
    }
    lexer_end_argument(&parser->lexer);
    const ir_node **operands = IR_NEW_ARRAY(context, const ir_node *, 2);
    operands[0] = body->end;
    operands[1] = sink->node;
    draft->operands = operands;
    draft->operand_count = 2;
}

static bool is_at_number(const text_lexer *lexer) {
    return lexer->kind == TOKEN_NUMBER || lexer_is_at(lexer, "-") || lexer_is_at(lexer, "inf") ||
           lexer_is_at(lexer, "nan") || lexer_is_at(lexer, "true") || lexer_is_at(lexer, "false");
}

// A number takes the dtype of the first operand that has one, apart from a condition.
static const ir_node *number_operand(text_parser *parser, ir_op op, const operand *operands,
                                     size_t count, size_t position) {
    size_t first_value = op == IR_SELECT || op == IR_CHECK;
    wf_dtype dtype = position < first_value ? WF_BOOL : WF_NO_DTYPE;
    for (size_t i = first_value; i < count && dtype == WF_NO_DTYPE; i++) {
        dtype = operands[i].node == NULL ? WF_NO_DTYPE : operands[i].node->dtype;
    }
    parser->lexer.blamed = operands[position].position;
    if (dtype == WF_NO_DTYPE) {
        ir_fail(parser->lexer.context, WF_INVALID_ARGUMENT,
                "no other operand gives %s a dtype: name it, as in %%c: float32[] = constant(%s)",
                operands[position].number, operands[position].number);
    }
    return ir_scalar(parser->graph, dtype,
                     scalar_bits(parser, operands[position].number, ir_dtype_part(dtype)));
}

void parse_operands(text_parser *parser, ir_node *draft) {
    text_lexer *lexer = &parser->lexer;
    if (draft->op == IR_RESULT) {
        result_operands(parser, draft);
        return;
    }
    const ir_op_info *info = &ir_ops[draft->op];
    IR_ARRAY(operand) operands = {0};
    if (draft->op == IR_LOOP && lexer->kind != TOKEN_VALUE && !lexer_is_at_call(lexer)) {
        IR_PUSH(lexer->context, &operands, (operand){ir_scalar(parser->graph, WF_BOOL, true)});
    }
    for (;;) {
        // A require's relation looks like a primitive.
        bool may_nest = draft->op != IR_REQUIRE;
        bool is_due = operands.count == 0 && info->operand_count != 0 && draft->op != IR_CALL;
        operand next = {.position = lexer->position};
        if (info->kind == IR_ELEMENTWISE && is_at_number(lexer)) {
            next.number = parse_number(parser);
        } else if (is_due || lexer->kind == TOKEN_VALUE || (may_nest && lexer_is_at_call(lexer))) {
            next.node = parse_value(parser);
        } else {
            break;
        }
        IR_PUSH(lexer->context, &operands, next);
        lexer_end_argument(lexer);
    }
    const ir_node **nodes = IR_NEW_ARRAY(lexer->context, const ir_node *, operands.count);
    for (size_t i = 0; i < operands.count; i++) {
        nodes[i] = operands.items[i].node != NULL
                       ? operands.items[i].node
                       : number_operand(parser, draft->op, operands.items, operands.count, i);
    }
    draft->operands = nodes;
    draft->operand_count = operands.count;
}

// Returns false unless the sizes on each axis are the same or 1.
static bool find_common_shape(const ir_node *draft, ir_shape *common) {
    for (size_t i = 0; i < draft->operand_count; i++) {
        if (draft->operands[i]->shape.rank >= common->rank) {
            *common = draft->operands[i]->shape;
        }
    }
    for (size_t i = 0; i < draft->operand_count; i++) {
        const ir_shape *shape = &draft->operands[i]->shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            const ir_size **size = &common->sizes[common->rank - shape->rank + axis];
            if (ir_size_is(*size, 1)) {
                *size = shape->sizes[axis];
            } else if (shape->sizes[axis] != *size && !ir_size_is(shape->sizes[axis], 1)) {
                return false;
            }
        }
    }
    return true;
}

void broadcast_operands(ir_context *context, ir_node *draft) {
    ir_shape shape = {0};
    if (ir_ops[draft->op].kind != IR_ELEMENTWISE || !find_common_shape(draft, &shape)) {
        return;
    }
    const ir_node **operands = IR_NEW_ARRAY(context, const ir_node *, draft->operand_count);
    for (size_t i = 0; i < draft->operand_count; i++) {
        const ir_node *given = draft->operands[i];
        operands[i] = ir_shape_equal(&given->shape, &shape) ? given : ir_broadcast(given, &shape);
    }
    draft->operands = operands;
}
