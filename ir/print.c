// An attribute at its default value is left out, and so is an origin that only repeats the node's
// primitive, so that a graph written by hand prints much as it was written.
#include "ir/print.h"

#include <string.h>

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/loops.h"
#include "ir/rewrite.h"

enum {
    // A person can read a list of this many elements. A longer one is written as base64.
    MAX_LISTED_ELEMENTS = 32,
};

typedef struct graph_printer {
    ir_text *text;
    const size_t *numbers; // by the id of a node's twin, or NULL to show ids
    const bool *is_text; // by id, or NULL: whether a routine reads the node as the bytes of strings
    bool is_exact;       // or else large constants are cut short
    bool needs_comma;
} graph_printer;

const char *const ir_window_keys[IR_WINDOW_SIZES] = {"count", "length", "stride", "dilation"};

const char *const ir_input_role_words[IR_INPUT_ROLE_COUNT] = {
    [IR_STORED] = "variable", [IR_STORED_PAIRS] = "complex_variable", [IR_MISSING] = "missing"};

const char *ir_size_key(ir_op op) {
    if (op == IR_CALL || op == IR_REDUCE) {
        return op == IR_CALL ? "size" : "block";
    }
    return op == IR_ELEMENT ? "total" : "symbol";
}

const char *ir_flag_word(ir_op op) {
    if (op == IR_CHECK) {
        return "placed";
    }
    if (op == IR_CALLBACK || op == IR_VARIABLE) {
        return op == IR_CALLBACK ? "stateful" : "trainable";
    }
    return "exclusive";
}

// Starts the next argument, and returns the text to write it to.
static ir_text *argument(graph_printer *printer, const char *prefix) {
    ir_write(printer->text, "%s%s", printer->needs_comma ? ", " : "", prefix);
    printer->needs_comma = true;
    return printer->text;
}

static size_t number_of(const graph_printer *printer, const ir_node *node) {
    return printer->numbers == NULL ? node->id : printer->numbers[node->twin->id];
}

static void print_elements(ir_text *text, const ir_node *node) {
    wf_dtype part = ir_dtype_part(node->dtype);
    ir_write(text, "[");
    for (int64_t i = 0; i < ir_fixed_count(node); i++) {
        ir_write(text, "%s", i == 0 ? "" : ", ");
        if (part == node->dtype) {
            ir_print_scalar(text, part, ir_bits_load(part, node->data, i));
        } else {
            ir_write(text, "(");
            ir_print_scalar(text, part, ir_bits_load(part, node->data, 2 * i));
            ir_write(text, ", ");
            ir_print_scalar(text, part, ir_bits_load(part, node->data, (2 * i) + 1));
            ir_write(text, ")");
        }
    }
    ir_write(text, "]");
}

static void print_data(graph_printer *printer, const ir_node *node) {
    size_t count = (size_t)ir_fixed_count(node);
    if (printer->is_text != NULL && printer->is_text[node->id]) {
        ir_print_bytes(argument(printer, ""), node->data, count);
    } else if (count <= MAX_LISTED_ELEMENTS) {
        print_elements(argument(printer, ""), node);
    } else if (!printer->is_exact) {
        argument(printer, "...");
    } else {
        ir_print_base64(argument(printer, "base64=\""), node->data,
                        count * wf_dtype_size(node->dtype));
        ir_write(printer->text, "\"");
    }
}

static void print_cause(graph_printer *printer, const char *cause, const ir_size *const *values,
                        size_t count) {
    ir_print_string(argument(printer, ""), cause);
    if (count > 0) {
        ir_print_sizes(argument(printer, "values="), values, count);
    }
}

// As in `equal(n, m), "the sizes {} and {} differ", values=[n, m]`.
static void print_condition(graph_printer *printer, const ir_condition *condition) {
    ir_context *context = printer->text->context;
    ir_write(argument(printer, ir_relation_names[condition->relation]), "(%s, %s)",
             ir_spell_size(context, condition->left), ir_spell_size(context, condition->right));
    print_cause(printer, condition->cause, condition->values, condition->value_count);
}

static void print_slice(graph_printer *printer, const ir_node *node) {
    size_t rank = (size_t)node->shape.rank;
    ir_print_sizes(argument(printer, "starts="), node->sizes, rank);
    bool has_steps = false;
    for (size_t axis = 0; axis < rank; axis++) {
        has_steps |= !ir_size_is(node->sizes[rank + axis], 1);
    }
    if (has_steps) {
        ir_print_sizes(argument(printer, "steps="), node->sizes + rank, rank);
    }
}

static void print_windows(graph_printer *printer, const ir_node *node) {
    for (int i = 0; i < IR_WINDOW_SIZES; i++) {
        if (i < IR_WINDOW_STRIDE || !ir_size_is(node->sizes[i], 1)) {
            ir_write(argument(printer, ir_window_keys[i]), "=%s",
                     ir_spell_size(printer->text->context, node->sizes[i]));
        }
    }
}

static void print_callback(graph_printer *printer, const ir_node *node) {
    ir_print_string(argument(printer, ""), node->text);
    for (size_t i = 0; i < node->size_count; i++) {
        ir_write(argument(printer, i == 0 ? "outputs=[" : ""), "%s%s",
                 ir_size_is(node->sizes[i], 1) ? "decided" : "declared",
                 i + 1 == node->size_count ? "]" : "");
    }
    const char *opening = "complex=[";
    for (int i = 0; i < IR_MAX_COMPLEX_ARGUMENTS; i++) {
        unsigned rest = (unsigned)node->part >> i;
        if ((rest & 1) != 0) {
            ir_write(argument(printer, opening), "%d%s", i, rest == 1 ? "]" : "");
            opening = "";
        }
    }
}

static void print_limit(graph_printer *printer, const ir_size *limit) {
    if (!ir_size_is(limit, IR_NO_LIMIT)) {
        ir_write(argument(printer, "limit="), "%s", ir_spell_size(printer->text->context, limit));
    }
}

static void print_size_attributes(graph_printer *printer, const ir_node *node) {
    if (node->op == IR_SIZES) {
        ir_print_sizes(argument(printer, ""), node->sizes, node->size_count);
    } else if (node->op == IR_SLICE) {
        print_slice(printer, node);
    } else if (node->op == IR_WINDOWS) {
        print_windows(printer, node);
    } else if (node->op == IR_REQUIRE) {
        print_condition(printer,
                        &(ir_condition){node->relation, node->sizes[0], node->sizes[1], node->text,
                                        node->size_count - 2, node->sizes + 2});
    } else if (node->op == IR_CHECK || node->op == IR_CUSTOM_GRADIENT) {
        print_cause(printer, node->text, node->sizes, node->size_count);
    } else if (node->op == IR_CALLBACK) {
        print_callback(printer, node);
    } else if (node->op == IR_LOOP) {
        print_limit(printer, ir_loop_limit(node));
    } else if (node->size_count > 0) {
        ir_write(argument(printer, ir_size_key(node->op)), "=%s",
                 ir_spell_size(printer->text->context, node->sizes[0]));
    }
}

static void print_attributes(graph_printer *printer, const ir_node *node) {
    if (ir_op_has(node->op, IR_HAS_COMBINER)) {
        argument(printer, ir_combiners[node->combiner].name);
    }
    if (ir_op_has(node->op, IR_HAS_ROUTINE)) {
        argument(printer, ir_routines[node->routine].name);
    }
    if (ir_op_has(node->op, IR_HAS_AXIS) && (node->op != IR_CHECK || node->axis != 0)) {
        ir_write(argument(printer, "axis="), "%d", node->axis);
    }
    if (node->op == IR_INPUT && node->part != IR_GIVEN) {
        argument(printer, ir_input_role_words[node->part]);
    } else if (node->part != 0 && node->op != IR_CARRIED && node->op != IR_CALLBACK) {
        ir_write(argument(printer, "part="), "%d", node->part);
    }
    if (node->exclusive) {
        argument(printer, ir_flag_word(node->op));
    }
    if (ir_op_has(node->op, IR_HAS_PERMUTATION)) {
        argument(printer, "[");
        for (int axis = 0; axis < node->shape.rank; axis++) {
            ir_write(printer->text, "%s%d", axis == 0 ? "" : ", ", node->permutation[axis]);
        }
        ir_write(printer->text, "]");
    }
    print_size_attributes(printer, node);
    if (node->op == IR_INPUT || node->op == IR_VARIABLE || node->op == IR_ASSIGNED) {
        ir_print_string(argument(printer, ""), node->text);
    }
    if (node->op == IR_CONSTANT) {
        print_data(printer, node);
    }
}

void ir_print_attributes(ir_text *text, const ir_node *node) {
    print_attributes(&(graph_printer){text}, node);
}

void ir_print_type(ir_text *text, wf_dtype dtype, const ir_shape *shape) {
    ir_write(text, "%s", wf_dtype_name(dtype));
    ir_print_sizes(text, shape->sizes, (size_t)shape->rank);
}

static void print_node(graph_printer *printer, const ir_node *node) {
    ir_text *text = printer->text;
    ir_write(text, "%%%zu: ", number_of(printer, node));
    ir_print_type(text, node->dtype, &node->shape);
    ir_write(text, " = %s(", ir_ops[node->op].name);
    printer->needs_comma = false;
    for (size_t i = node->op == IR_RESULT; i < node->operand_count; i++) {
        ir_write(argument(printer, "%"), "%zu", number_of(printer, node->operands[i]));
    }
    print_attributes(printer, node);
    ir_write(text, ")");
}

void ir_print_node(ir_text *text, const ir_node *node) {
    print_node(&(graph_printer){text}, node);
}

// A name such as "%y" is that of a value in another text, and this one numbers its values anew.
static void print_origin(ir_text *text, const ir_origin *origin, const char *statement) {
    bool is_named =
        origin != NULL && origin->name != NULL && origin->name[0] != '\0' && origin->name[0] != '%';
    if (is_named || (origin != NULL && strcmp(origin->op, statement) != 0)) {
        ir_write(text, " from %s", ir_spell_name(text->context, origin->op));
    }
    if (is_named) {
        ir_write(text, " ");
        ir_print_string(text, origin->name);
    }
}

// The statements of one scope. A loop comes where its end does, after the nodes that left its body.
typedef struct text_block {
    IR_ARRAY(const ir_node *) nodes;
    IR_ARRAY(const ir_condition *) conditions;
} text_block;

typedef struct text_layout {
    text_block top;
    text_block **bodies; // by the loop's id
    bool *is_text;
} text_layout;

static text_block *block_of(text_layout *layout, const ir_scope *scope) {
    return scope == NULL ? &layout->top : layout->bodies[scope->loop->id];
}

static void mark_text(text_layout *layout, const ir_node *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        layout->is_text[call->operands[i]->id] |= ir_routines[call->routine].signature[i] == 'y';
    }
}

static void lay_out(text_layout *layout, ir_context *context, const ir_graph *graph) {
    ir_graph borrowed = *graph;
    borrowed.context = context;
    const bool *live = ir_live_nodes(&borrowed);
    bool shows_all = graph->outputs.count == 0 && graph->effects == NULL &&
                     graph->updates.count == 0 && !ir_graph_has(graph, IR_ASSIGNED);
    bool *is_shown = IR_NEW_ARRAY(context, bool, graph->nodes.count);
    layout->bodies = IR_NEW_ARRAY(context, text_block *, graph->nodes.count);
    layout->is_text = IR_NEW_ARRAY(context, bool, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        const ir_node *node = graph->nodes.items[id];
        if (node->op == IR_LOOP) {
            layout->bodies[id] = IR_NEW(context, text_block);
        } else if ((live[id] || node->op == IR_INPUT || shows_all) && !is_shown[node->twin->id]) {
            is_shown[node->twin->id] = true;
            text_block *block = block_of(layout, node->scope);
            IR_PUSH(context, &block->nodes, node->op == IR_END ? node->operands[0] : node);
            if (node->op == IR_CALL) {
                mark_text(layout, node);
            }
        }
    }
    for (size_t i = 0; i < graph->conditions.count; i++) {
        text_block *block = block_of(layout, graph->conditions.items[i].scope);
        IR_PUSH(context, &block->conditions, &graph->conditions.items[i]);
    }
}

static void write_indent(ir_text *text, const ir_scope *scope) {
    for (int depth = scope == NULL ? 0 : scope->depth; depth >= 0; depth--) {
        ir_write(text, "  ");
    }
}

static void print_block(graph_printer *printer, text_layout *layout, const ir_scope *scope) {
    ir_text *text = printer->text;
    const text_block *block = block_of(layout, scope);
    for (size_t i = 0; i < block->nodes.count; i++) {
        const ir_node *node = block->nodes.items[i];
        write_indent(text, scope);
        print_node(printer, node);
        print_origin(text, node->origin, ir_ops[node->op].name);
        if (node->op == IR_LOOP) {
            ir_write(text, " {\n");
            print_block(printer, layout, node->scope);
            write_indent(text, scope);
            ir_write(text, "}");
        }
        ir_write(text, "\n");
    }
    for (size_t i = 0; i < block->conditions.count; i++) {
        write_indent(text, scope);
        ir_write(text, "condition(");
        printer->needs_comma = false;
        print_condition(printer, block->conditions.items[i]);
        ir_write(text, ")");
        print_origin(text, block->conditions.items[i]->origin, "condition");
        ir_write(text, "\n");
    }
}

// Returns the next number.
static size_t number_block(text_layout *layout, const ir_scope *scope, size_t *numbers,
                           size_t next) {
    const text_block *block = block_of(layout, scope);
    for (size_t i = 0; i < block->nodes.count; i++) {
        const ir_node *node = block->nodes.items[i];
        numbers[node->twin->id] = next++;
        next = node->op == IR_LOOP ? number_block(layout, node->scope, numbers, next) : next;
    }
    return next;
}

size_t *ir_number_nodes(ir_context *context, const ir_graph *graph) {
    text_layout layout = {0};
    lay_out(&layout, context, graph);
    size_t *numbers = IR_NEW_ARRAY(context, size_t, graph->nodes.count);
    for (size_t id = 0; id < graph->nodes.count; id++) {
        numbers[id] = IR_NOT_PRINTED;
    }
    number_block(&layout, NULL, numbers, 0);
    return numbers;
}

static void print_graph(graph_printer printer, const ir_graph *graph) {
    ir_text *text = printer.text;
    text_layout layout = {0};
    lay_out(&layout, text->context, graph);
    printer.is_text = layout.is_text;
    ir_write(text, "weft %d\ngraph {\n", IR_TEXT_VERSION);
    print_block(&printer, &layout, NULL);
    for (size_t i = 0; i < graph->variables.count; i++) {
        const ir_variable *variable = graph->variables.items[i];
        if (variable->value != variable->node) {
            ir_write(text, "  last %%%zu = %%%zu\n", number_of(&printer, variable->node),
                     number_of(&printer, variable->value));
        }
    }
    if (graph->effects != NULL) {
        ir_write(text, "  effects = %%%zu\n", number_of(&printer, graph->effects));
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        ir_write(text, "  output ");
        ir_print_string(text, graph->outputs.items[i].name);
        ir_write(text, " = %%%zu\n", number_of(&printer, graph->outputs.items[i].node));
    }
    ir_write(text, "}\n");
}

void ir_print_graph(ir_text *text, const ir_graph *graph) {
    print_graph((graph_printer){text, ir_number_nodes(text->context, graph), .is_exact = true},
                graph);
}

void ir_print_numbered_graph(ir_text *text, const ir_graph *graph, const size_t *numbers) {
    print_graph((graph_printer){text, numbers}, graph);
}
