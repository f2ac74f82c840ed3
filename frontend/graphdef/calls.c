#include "frontend/graphdef/calls.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/graphdef/ops.h"

enum {
    // Functions that each run the next twice make a few bytes stand for any number of nodes.
    MAX_INLINED_NODES = 1 << 20
};

// One call, while it is inlined.
typedef struct call_site {
    ir_context *context;
    const Pb__Node *call;
    const Pb__Function *function;
    const char *name; // the function's
    const char *prefix;
    ir_map arguments; // the caller's tensor, by the argument's name
    ir_map nodes;     // the function's, by name
} call_site;

typedef IR_ARRAY(char *) input_list;

static void put(ir_context *context, ir_map *map, const char *name, const void *value) {
    ir_map_put(context, map, name, strlen(name), value);
}

graphdef_library *graphdef_index_library(ir_context *context, const Pb__Library *proto) {
    graphdef_library *library = IR_NEW(context, graphdef_library);
    library->context = context;
    for (size_t i = 0; proto != NULL && i < proto->n_function; i++) {
        graphdef_function *function = IR_NEW(context, graphdef_function);
        function->proto = proto->function[i];
        if (function->proto->signature != NULL) {
            put(context, &library->by_name, function->proto->signature->name, function);
        }
    }
    return library;
}

bool graphdef_is_call(const Pb__Node *proto) {
    return strcmp(proto->op, "PartitionedCall") == 0 ||
           strcmp(proto->op, "StatefulPartitionedCall") == 0;
}

// Names inside a function -----------------------------------------------------------------------

static bool is_number(const char *text) {
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

// `output` is what follows the node's name, as in ":indices:0".
static char *result_of(const call_site *site, const Pb__Node *node, const char *output) {
    const char *colon = output[0] == ':' ? strchr(output + 1, ':') : NULL;
    if (colon == NULL || !is_number(colon + 1)) {
        ir_fail(site->context, WF_UNIMPLEMENTED,
                "the function \"%s\" uses \"%s%s\", which is not of the form node:output:index",
                site->name, node->name, output);
    }
    size_t port = strtoul(colon + 1, NULL, 10);
    const graphdef_op *op = graphdef_find_op(node->op);
    graphdef_node attributes = graphdef_node_attributes(site->context, node);
    if (op != NULL &&
        !graphdef_find_port(op, &attributes, output + 1, (size_t)(colon - output) - 1, &port)) {
        ir_fail(site->context, WF_INVALID_ARGUMENT,
                "the function \"%s\" uses \"%s%s\", but %s has no such output", site->name,
                node->name, output, node->op);
    }
    return ir_format(site->context, "%s%s:%zu", site->prefix, node->name, port);
}

// Turns "argument", "node:output:0" or "^name" into an input of the caller's graph.
static char *translate(const call_site *site, const char *input) {
    bool is_control = input[0] == '^';
    const char *name = input + is_control;
    const char *argument = ir_map_get(&site->arguments, name, strlen(name));
    if (argument != NULL) {
        return ir_format(site->context, "%s%s", is_control ? "^" : "", argument);
    }
    size_t length = strcspn(name, ":");
    const Pb__Node *node = ir_map_get(&site->nodes, name, length);
    if (node == NULL) {
        ir_fail(site->context, WF_INVALID_ARGUMENT,
                "the function \"%s\" uses \"%s\", which is not in it", site->name, input);
    }
    return is_control ? ir_format(site->context, "^%s%s", site->prefix, node->name)
                      : result_of(site, node, name + length);
}

// Inlining --------------------------------------------------------------------------------------

static void expect_room(const graphdef_library *library, double count) {
    if (count > MAX_INLINED_NODES) {
        ir_fail(library->context, WF_RESOURCE_EXHAUSTED,
                "inlining the calls, branches and loops needs more than %d nodes",
                MAX_INLINED_NODES);
    }
}

void graphdef_count_nodes(graphdef_library *library, size_t count) {
    library->node_count += count;
    expect_room(library, (double)library->node_count);
}

// A function that is being measured, and those that it names and that are still to be added.
typedef struct measurement {
    graphdef_function *function;
    IR_ARRAY(const Pb__Named *) named;
} measurement;

static measurement begin_measuring(ir_context *context, graphdef_function *function) {
    measurement begun = {function};
    function->is_measured = true;
    function->inlined_count = (double)function->proto->n_node;
    for (size_t i = 0; i < function->proto->n_node; i++) {
        const Pb__Node *node = function->proto->node[i];
        for (size_t j = 0; j < node->n_attribute; j++) {
            const Pb__Value *value = node->attribute[j]->value;
            if (value != NULL && value->function != NULL) {
                IR_PUSH(context, &begun.named, value->function);
            }
            for (size_t k = 0; value != NULL && value->list != NULL && k < value->list->n_function;
                 k++) {
                IR_PUSH(context, &begun.named, value->list->function[k]);
            }
        }
    }
    return begun;
}

// Refuses a function that is too large before any of it is copied. One that is recursive or
// missing counts for little here, and is refused when it is reached.
static void measure_function(const graphdef_library *library, graphdef_function *function) {
    IR_ARRAY(measurement) stack = {0};
    if (!function->is_measured) {
        IR_PUSH(library->context, &stack, begin_measuring(library->context, function));
    }
    while (stack.count > 0) {
        measurement *top = &stack.items[stack.count - 1];
        if (top->named.count == 0) {
            stack.count--;
            continue;
        }
        const char *name = top->named.items[top->named.count - 1]->name;
        graphdef_function *callee = ir_map_get(&library->by_name, name, strlen(name));
        if (callee != NULL && !callee->is_measured) {
            IR_PUSH(library->context, &stack, begin_measuring(library->context, callee));
            continue;
        }
        top->function->inlined_count += callee == NULL ? 0 : callee->inlined_count;
        top->named.count--;
    }
    expect_room(library, function->inlined_count);
}

graphdef_function *graphdef_find_function(const graphdef_library *library, const char *name) {
    ir_context *context = library->context;
    graphdef_function *function = ir_map_get(&library->by_name, name, strlen(name));
    if (function == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT,
                "the function \"%s\" is not in the GraphDef's library", name);
    }
    if (function->is_open) {
        ir_fail(context, WF_UNIMPLEMENTED, "the function \"%s\" is recursive", name);
    }
    if (function->proto->signature->n_attribute > 0) {
        ir_fail(context, WF_UNIMPLEMENTED, "the function \"%s\" takes attributes", name);
    }
    return function;
}

static void bind_arguments(call_site *site) {
    const Pb__Signature *signature = site->function->signature;
    size_t given = 0;
    for (size_t i = 0; i < site->call->n_input; i++) {
        const char *input = site->call->input[i];
        if (input[0] != '^' && given < signature->n_input) {
            put(site->context, &site->arguments, signature->input[given]->name, input);
        }
        given += input[0] != '^';
    }
    if (given != signature->n_input) {
        ir_fail(site->context, WF_INVALID_ARGUMENT,
                "has %zu inputs, but the function \"%s\" takes %zu", given, site->name,
                signature->n_input);
    }
}

static Pb__Node *copy_body(call_site *site) {
    const Pb__Function *function = site->function;
    for (size_t i = 0; i < function->n_node; i++) {
        put(site->context, &site->nodes, function->node[i]->name, function->node[i]);
    }
    Pb__Node *body = IR_NEW_ARRAY(site->context, Pb__Node, function->n_node);
    for (size_t i = 0; i < function->n_node; i++) {
        const Pb__Node *node = function->node[i];
        body[i] = *node;
        body[i].name = ir_format(site->context, "%s%s", site->prefix, node->name);
        body[i].input = IR_NEW_ARRAY(site->context, char *, node->n_input);
        for (size_t j = 0; j < node->n_input; j++) {
            body[i].input[j] = translate(site, node->input[j]);
        }
    }
    return body;
}

static input_list list_results(const call_site *site) {
    const Pb__Function *function = site->function;
    ir_map tensors = {0};
    for (size_t i = 0; i < function->n_result; i++) {
        put(site->context, &tensors, function->result[i]->key, function->result[i]->value);
    }
    input_list results = {0};
    for (size_t i = 0; i < function->signature->n_output; i++) {
        const char *name = function->signature->output[i]->name;
        const char *tensor = ir_map_get(&tensors, name, strlen(name));
        if (tensor == NULL || tensor[0] == '^') {
            ir_fail(site->context, WF_INVALID_ARGUMENT,
                    "the function \"%s\" gives no tensor for its output \"%s\"", site->name, name);
        }
        IR_PUSH(site->context, &results, translate(site, tensor));
    }
    return results;
}

static char *as_control(ir_context *context, const char *input) {
    return ir_format(context, "^%s", input + (input[0] == '^'));
}

// TensorFlow runs these even if the function doesn't list them as control outputs.
static bool may_assert(const Pb__Node *node) {
    static const char *const ops[] = {"Assert", "If", "Case", "While", "StatefulPartitionedCall"};
    for (size_t i = 0; i < IR_COUNT(ops); i++) {
        if (strcmp(node->op, ops[i]) == 0) {
            return true;
        }
    }
    return false;
}

static const Pb__Node *make_replacement(const call_site *site) {
    ir_context *context = site->context;
    input_list inputs = list_results(site);
    Pb__Node *node = IR_NEW(context, Pb__Node);
    node->name = site->call->name;
    node->op = ir_format(context, "%s", inputs.count > 0 ? "IdentityN" : "NoOp");
    for (size_t i = 0; i < site->function->n_control_result; i++) {
        const char *effect = as_control(context, site->function->control_result[i]->value);
        IR_PUSH(context, &inputs, translate(site, effect));
    }
    for (size_t i = 0; i < site->function->n_node; i++) {
        const Pb__Node *inner = site->function->node[i];
        if (may_assert(inner)) {
            IR_PUSH(context, &inputs, ir_format(context, "^%s%s", site->prefix, inner->name));
        }
    }
    for (size_t i = 0; i < site->call->n_input; i++) {
        IR_PUSH(context, &inputs, as_control(context, site->call->input[i]));
    }
    node->input = inputs.items;
    node->n_input = inputs.count;
    return node;
}

graphdef_inlined graphdef_inline(graphdef_library *library, const Pb__Node *call) {
    // The body states its own dtypes, and the rest say only how TensorFlow would run it.
    static const char *const unused[] = {"Tin", "Tout", "config", "config_proto", "executor_type"};
    ir_context *context = library->context;
    graphdef_blame(context, call);
    graphdef_node node = graphdef_node_attributes(context, call);
    const Pb__Value *callee = attribute_find(&node, "f");
    if (callee == NULL || callee->function == NULL) {
        ir_fail(context, WF_INVALID_ARGUMENT, "the attribute \"f\" must be a function");
    }
    graphdef_function *function = graphdef_find_function(library, callee->function->name);
    for (size_t i = 0; i < IR_COUNT(unused); i++) {
        attribute_find(&node, unused[i]);
    }
    graphdef_node_end(&node);
    return graphdef_inline_function(library, function, call);
}

graphdef_inlined graphdef_inline_function(graphdef_library *library, graphdef_function *function,
                                          const Pb__Node *call) {
    ir_context *context = library->context;
    measure_function(library, function);
    graphdef_count_nodes(library, function->proto->n_node);
    call_site site = {context, call, function->proto, function->proto->signature->name};
    site.prefix = ir_format(context, "%s#%zu/", site.name, ++library->call_count);
    bind_arguments(&site);
    Pb__Node *body = copy_body(&site);
    return (graphdef_inlined){function, body, make_replacement(&site)};
}
