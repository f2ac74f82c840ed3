// Adds nodes to a graph. Every node in a graph is a fixed point of ir_add_node(): it has passed its
// shape rule, it doesn't fold, and the fields that its primitive doesn't read are zero.
#include "ir/graph.h"

#include <string.h>

#include "ir/build.h"
#include "ir/condition.h"
#include "ir/fold.h"
#include "ir/loops.h"
#include "ir/rules.h"

enum {
    HAS_TYPE = IR_HAS_DTYPE | IR_HAS_SHAPE,
    HAS_FOLD = IR_HAS_AXIS | IR_HAS_COMBINER | IR_HAS_PART,
    // The key of most nodes fits in this many words, and then needs no allocation.
    SHORT_KEY_WORDS = 64,
};

static const unsigned attributes[IR_OP_COUNT] = {
    [IR_INPUT] = HAS_TYPE | IR_HAS_TEXT | IR_HAS_PART,
    [IR_CONSTANT] = HAS_TYPE | IR_HAS_DATA,
    [IR_SIZES] = HAS_TYPE | IR_HAS_SIZES,
    [IR_IOTA] = HAS_TYPE,
    [IR_UNSET] = HAS_TYPE,
    [IR_RESHAPE] = IR_HAS_SHAPE,
    [IR_TRANSPOSE] = IR_HAS_PERMUTATION,
    [IR_SLICE] = IR_HAS_SHAPE | IR_HAS_SIZES,
    [IR_BROADCAST] = IR_HAS_SHAPE,
    [IR_WINDOWS] = IR_HAS_AXIS | IR_HAS_SIZES,
    [IR_REQUIRE] = IR_HAS_RELATION | IR_HAS_TEXT | IR_HAS_SIZES,
    [IR_IDENTITY] = IR_HAS_PART,
    [IR_CUSTOM_GRADIENT] = IR_HAS_TEXT | IR_HAS_SIZES,
    [IR_CUSTOM_RESULT] = IR_HAS_PART,
    [IR_CAST] = IR_HAS_DTYPE,
    [IR_BITCAST] = IR_HAS_DTYPE,
    [IR_CHECK] = IR_HAS_AXIS | IR_HAS_EXCLUSIVE | IR_HAS_TEXT | IR_HAS_SIZES,
    [IR_GATHER] = IR_HAS_AXIS,
    [IR_SCATTER] = IR_HAS_AXIS | IR_HAS_COMBINER,
    [IR_SEGMENT] = HAS_FOLD,
    [IR_CALL] = IR_HAS_ROUTINE | IR_HAS_SIZES,
    [IR_CONCAT] = IR_HAS_AXIS,
    [IR_REDUCE] = HAS_FOLD | IR_HAS_SIZES,
    [IR_SCAN] = HAS_FOLD | IR_HAS_EXCLUSIVE,
    [IR_LOOP] = IR_HAS_SIZES,
    [IR_ELEMENT] = IR_HAS_AXIS | IR_HAS_SIZES,
    [IR_CARRIED] = IR_HAS_PART | IR_HAS_SIZES,
    [IR_STACK] = IR_HAS_AXIS,
    [IR_RESULT] = IR_HAS_SIZES,
    [IR_CALLBACK] = IR_HAS_TEXT | IR_HAS_PART | IR_HAS_EXCLUSIVE | IR_HAS_SIZES,
    [IR_RETURNED] = IR_HAS_PART | IR_HAS_SIZES,
    [IR_DEFINE_SIZE] = IR_HAS_SIZES,
    [IR_VARIABLE] = IR_HAS_TEXT | IR_HAS_EXCLUSIVE,
    [IR_ASSIGNED] = IR_HAS_TEXT,
};

bool ir_op_has(ir_op op, unsigned wanted) {
    return (attributes[op] & wanted) != 0;
}

ir_graph *ir_graph_new(ir_context *context) {
    ir_graph *graph = IR_NEW(context, ir_graph);
    graph->context = context;
    return graph;
}

// The draft with only the fields that its primitive reads.
static ir_node clean(ir_graph *graph, const ir_node *draft) {
    ir_op op = draft->op;
    ir_node node = {
        .op = op,
        .operand_count = draft->operand_count,
        .operands = draft->operands,
        .dtype = ir_op_has(op, IR_HAS_DTYPE) ? draft->dtype : WF_NO_DTYPE,
        .axis = ir_op_has(op, IR_HAS_AXIS) ? draft->axis : 0,
        .part = ir_op_has(op, IR_HAS_PART) ? draft->part : 0,
        .exclusive = ir_op_has(op, IR_HAS_EXCLUSIVE) && draft->exclusive,
        .combiner = ir_op_has(op, IR_HAS_COMBINER) ? draft->combiner : IR_COMBINE_SUM,
        .relation = ir_op_has(op, IR_HAS_RELATION) ? draft->relation : IR_RELATION_EQUAL,
        .routine = ir_op_has(op, IR_HAS_ROUTINE) ? draft->routine : IR_ROUTINE_SORT,
        .size_count = ir_op_has(op, IR_HAS_SIZES) ? draft->size_count : 0,
        .sizes = ir_op_has(op, IR_HAS_SIZES) ? draft->sizes : NULL,
        .text = ir_op_has(op, IR_HAS_TEXT) ? draft->text : NULL,
        .data = ir_op_has(op, IR_HAS_DATA) ? draft->data : NULL,
        .graph = graph,
        .origin = graph->context->origin,
        .generation = graph->generation,
    };
    if (ir_op_has(op, IR_HAS_SHAPE)) {
        node.shape.rank = draft->shape.rank;
        for (int axis = 0; axis < node.shape.rank; axis++) {
            node.shape.sizes[axis] = draft->shape.sizes[axis];
        }
    }
    if (ir_op_has(op, IR_HAS_PERMUTATION) && draft->operand_count > 0) {
        memcpy(node.permutation, draft->permutation, (size_t)draft->operands[0]->shape.rank);
    }
    return node;
}

// A small constant is known by its elements. A large one is known by their address.
static size_t small_constant_bytes(const ir_node *node) {
    int64_t count = node->op == IR_CONSTANT ? ir_fixed_count(node) : 0;
    return count <= IR_MAX_FOLDED_ELEMENTS ? (size_t)count * wf_dtype_size(node->dtype) : 0;
}

typedef struct node_key {
    ir_context *context;
    IR_ARRAY(char) bytes;
} node_key;

static void append(node_key *key, const void *bytes, size_t size) {
    if (size > 0) {
        key->bytes.items = ir_reserve(key->context, key->bytes.items, &key->bytes.capacity,
                                      key->bytes.count + size, 1);
        memcpy(key->bytes.items + key->bytes.count, bytes, size);
        key->bytes.count += size;
    }
}

static void write_key(node_key *key, const ir_node *node) {
    uint8_t scalars[] = {node->op,        node->dtype,    node->shape.rank, node->axis,
                         node->exclusive, node->combiner, node->relation,   node->routine};
    append(key, scalars, sizeof(scalars));
    append(key, &node->part, sizeof(node->part));
    append(key, (const void *)&node->scope, sizeof(void *));
    append(key, &node->size_count, sizeof(node->size_count));
    append(key, node->permutation, (size_t)node->shape.rank);
    append(key, (const void *)node->shape.sizes, (size_t)node->shape.rank * sizeof(void *));
    append(key, (const void *)node->sizes, node->size_count * sizeof(void *));
    for (size_t i = 0; i < node->operand_count; i++) {
        append(key, (const void *)&node->operands[i]->twin, sizeof(void *));
    }
    if (node->text != NULL) {
        append(key, node->text, strlen(node->text));
    }
    if (node->op == IR_CONSTANT && ir_fixed_count(node) > IR_MAX_FOLDED_ELEMENTS) {
        append(key, (const void *)&node->data, sizeof(node->data));
    }
    append(key, node->data, small_constant_bytes(node));
}

bool ir_symbol_is_computed(const ir_atom *symbol) {
    return symbol->name[0] == '$';
}

const ir_size *ir_defined_size(const ir_node *node) {
    bool defines = node->op == IR_DEFINE_SIZE || node->op == IR_CARRIED || node->op == IR_RESULT ||
                   node->op == IR_RETURNED;
    return defines && node->size_count > 0 ? node->sizes[0] : NULL;
}

const ir_node *ir_symbol_definition(const ir_graph *graph, const ir_atom *symbol) {
    return ir_map_get(&graph->definitions, &symbol->id, sizeof(symbol->id));
}

static void define_symbol(const ir_atom *symbol, void *node) {
    ir_graph *graph = ((ir_node *)node)->graph;
    if (ir_symbol_definition(graph, symbol) == NULL) {
        ir_map_put(graph->context, &graph->definitions, &symbol->id, sizeof(symbol->id), node);
    } else if (ir_symbol_is_computed(symbol)) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "the size %s is defined twice", symbol->name);
    }
}

static void expect_defined(const ir_atom *symbol, void *argument) {
    const ir_graph *graph = argument;
    if (ir_symbol_is_computed(symbol) && ir_symbol_definition(graph, symbol) == NULL) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT, "the size %s is used before it is defined",
                symbol->name);
    }
}

static const ir_node *store(ir_graph *graph, const ir_node *draft) {
    ir_context *context = graph->context;
    ir_node *node = ir_copy(context, draft, sizeof(*draft));
    node->id = graph->nodes.count;
    node->twin = draft->twin != NULL ? draft->twin : node;
    node->operands = (const ir_node *const *)ir_copy(context, (const void *)draft->operands,
                                                     draft->operand_count * sizeof(void *));
    node->sizes = (const ir_size *const *)ir_copy(context, (const void *)draft->sizes,
                                                  draft->size_count * sizeof(void *));
    if (draft->text != NULL) {
        node->text = ir_copy(context, draft->text, strlen(draft->text) + 1);
    }
    if (draft->op == IR_CONSTANT && ir_fixed_count(draft) <= IR_MAX_FOLDED_ELEMENTS) {
        node->data = ir_copy(context, draft->data, small_constant_bytes(draft));
    }
    ir_note_loop_node(node);
    if (ir_defined_size(node) != NULL) {
        define_symbol(ir_size_atom(ir_defined_size(node)), node);
    }
    if (node->op == IR_DEFINE_SIZE) {
        const size_t *id = &node->operands[0]->id;
        ir_map_put(context, &graph->size_symbols, id, sizeof(*id), node->sizes[0]);
    }
    if (node->op == IR_INPUT) {
        ir_visit_node_symbols(node, define_symbol, node);
        IR_PUSH(context, &graph->inputs, node);
        ir_map_put(context, &graph->inputs_by_name, node->text, strlen(node->text), node);
    }
    if (node->op == IR_VARIABLE) {
        ir_variable *variable = IR_NEW(context, ir_variable);
        *variable = (ir_variable){node, node, graph->variables.count};
        IR_PUSH(context, &graph->variables, variable);
        ir_map_put(context, &graph->variables_by_name, node->text, strlen(node->text), variable);
    }
    IR_PUSH(context, &graph->nodes, node);
    return node;
}

bool ir_keeps_identity(const ir_node *node) {
    return node->generation != node->graph->generation &&
           ir_dtype_is(node->dtype, IR_FLOAT | IR_COMPLEX);
}

static const ir_node *intern(const node_key *key, const ir_node *node) {
    ir_graph *graph = node->graph;
    const ir_node *result = ir_map_get(&graph->interned, key->bytes.items, key->bytes.count);
    if (result == NULL) {
        result = store(graph, node);
        ir_map_put(graph->context, &graph->interned, key->bytes.items, key->bytes.count, result);
    }
    return result;
}

// Whether a gradient could tell the node from its twin. The parts of a loop are no user's tensors.
static bool differs_from(const ir_node *node, const ir_node *twin) {
    bool differs = ir_keeps_identity(twin) && !ir_op_shapes_a_loop(node->op);
    for (size_t i = 0; i < node->operand_count; i++) {
        differs = differs || node->operands[i] != twin->operands[i];
    }
    return differs && node->op != IR_INPUT && ir_dtype_is(node->dtype, IR_FLOAT | IR_COMPLEX);
}

const ir_node *ir_add_node(ir_graph *graph, const ir_node *draft) {
    ir_node node = clean(graph, draft);
    ir_apply_rule(&node);
    if (ir_defined_size(&node) == NULL) {
        ir_visit_node_symbols(&node, expect_defined, graph);
    }
    node.scope = ir_choose_scope(&node);
    const ir_node *result = ir_fold(&node);
    if (result != NULL) {
        return result;
    }
    uint64_t words[SHORT_KEY_WORDS];
    node_key key = {graph->context, {(char *)words, 0, sizeof(words)}};
    write_key(&key, &node);
    node.twin = intern(&key, &node);
    if (!differs_from(&node, node.twin)) {
        return node.twin;
    }
    size_t generation = ir_op_shapes_a_loop(node.op) ? 0 : node.generation;
    append(&key, &generation, sizeof(generation));
    append(&key, (const void *)node.operands, node.operand_count * sizeof(void *));
    return intern(&key, &node);
}

ir_variable *ir_find_variable(const ir_graph *graph, const char *name) {
    return ir_map_get(&graph->variables_by_name, name, strlen(name));
}

bool ir_is_stored(const ir_node *node) {
    return node->op == IR_INPUT && (node->part == IR_STORED || node->part == IR_STORED_PAIRS);
}

size_t ir_given_input_count(const ir_graph *graph) {
    size_t count = graph->inputs.count;
    while (count > 0 && graph->inputs.items[count - 1]->part != IR_GIVEN) {
        count--;
    }
    return count;
}

void ir_add_condition(ir_graph *graph, const ir_condition *condition) {
    ir_visit_condition_symbols(condition, expect_defined, graph);
    if (!ir_scope_sees_condition(graph, condition->scope, condition)) {
        ir_fail(graph->context, WF_INVALID_ARGUMENT,
                "a size is used outside the body that it belongs to");
    }
    bool fails_if_run = condition->scope != NULL && ir_condition_is_disproved(condition);
    if (fails_if_run || ir_condition_is_open(condition)) {
        IR_PUSH(graph->context, &graph->conditions, *condition);
    }
}

void ir_add_output(ir_graph *graph, const char *name, const ir_node *node) {
    ir_context *context = graph->context;
    IR_ASSERT(context, node != NULL && node->graph == graph);
    const ir_node *namesake = ir_map_get(&graph->outputs_by_name, name, strlen(name));
    if (node->scope != NULL || node->op == IR_END) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the output \"%s\" belongs to the body of a map, a branch or a loop", name);
    }
    if (namesake != NULL && namesake != node) {
        ir_fail(context, WF_ALREADY_EXISTS, "the graph already has an output named \"%s\"", name);
    }
    if (node->shape.rank > WF_MAX_RANK) {
        ir_fail(context, WF_UNIMPLEMENTED, "the output \"%s\" has %d axes, and the most is %d",
                name, node->shape.rank, WF_MAX_RANK);
    }
    ir_map_put(context, &graph->outputs_by_name, name, strlen(name), node);
    IR_PUSH(context, &graph->outputs, (ir_output){ir_copy(context, name, strlen(name) + 1), node});
}

ir_callback_type ir_callback_operand_type(const ir_node *callback, size_t operand) {
    const ir_node *node = callback->operands[operand];
    size_t position = operand - 1;
    if (position >= IR_MAX_COMPLEX_ARGUMENTS || ((unsigned)callback->part >> position & 1) == 0) {
        return (ir_callback_type){node->dtype, node->shape.rank};
    }
    return (ir_callback_type){ir_dtype_of(IR_COMPLEX, 2 * wf_dtype_size(node->dtype)),
                              node->shape.rank - 1};
}

const ir_node *ir_callback_output(const ir_node *callback, size_t position) {
    return callback->operands[callback->operand_count - callback->size_count + position];
}

size_t ir_passed_operand(const ir_node *check) {
    return check->operands[1]->dtype == WF_STRING ? 0 : 1;
}
